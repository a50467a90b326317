//! A deterministic simulator for the planning core, for development only.
//!
//! It plays program, providers and disk against the real [`plumb_plan::Deployment`]: it edits a
//! random program, reorders and fails calls, and crashes at any effect. Throughout, it holds the
//! journal against a model of the cloud. Each seed also has a story of drift.

mod audit;
mod case;
mod cloud;
mod drift;
mod edit;
mod player;
mod program;
mod provider;
mod session;
mod shrink;
mod world;

pub use case::{Case, Command, Fault, Pick, Round};
pub use drift::check_drift_seed;
pub use edit::{Edit, Setting};
pub use program::Kind;
pub use shrink::{Failure, check_seed};
pub use world::{Violation, simulate};
