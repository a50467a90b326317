//! What programs, providers and displays exchange with the planning core.

mod delete_note;
mod event;
mod extension;
mod hook;
mod moves;
mod package;
mod plan;
mod policy;
mod program;
mod provider;
mod settings;

pub use delete_note::{delete_note, set_delete_note};
pub use event::*;
pub use extension::Extension;
pub use hook::*;
pub use moves::*;
pub use package::*;
pub use plan::PlannedStep;
pub use policy::*;
pub use program::*;
pub use provider::*;
pub use settings::*;

/// The Pulumi release whose behaviour and formats plumb matches.
pub const PULUMI_VERSION: &str = "3.260.0";
