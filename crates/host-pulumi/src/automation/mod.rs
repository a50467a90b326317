//! What an Automation API caller serves to plumb: an inline program, and a receiver of events.

mod events;
mod inline;

pub use events::EventStream;
pub use inline::InlineProgram;
