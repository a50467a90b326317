//! The deployment state machine.
//!
//! A [`Deployment`] turns inputs into effects and does nothing else: equal inputs in equal order
//! give equal effects. Inside, each resource's lifecycle is a straight-line `async` function that
//! is suspended until the input it waits for arrives.

mod adopt;
mod ahead;
mod binding;
mod call;
mod decide;
mod delete;
mod diff;
mod drift;
mod ephemeral;
mod errand;
mod existence;
mod extensions;
mod graph;
mod hooks;
mod identity;
mod ignore;
mod import;
mod invoke;
mod late_refresh;
mod machine;
mod marks;
mod moves;
mod outside;
mod overlap;
mod pasted;
mod policy;
mod providers;
mod recover;
mod refresh;
mod register;
mod renames;
mod replace;
mod run;
mod saved;
mod selection;
mod steps;
mod sweep;
mod sync;

pub use call::{Call, CallId, Found, ProviderCall, ProviderKey, Reply};
pub use errand::{Answer, Errand};
pub use machine::{Abilities, Deployment, Effect, Input, Outcome, RequestId, Status};
pub use renames::{Rename, likely_renames};
pub use saved::planned_steps;
pub use sweep::protection_refusal;
