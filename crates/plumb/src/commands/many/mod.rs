//! `--all`: one command on every project under the working folder.
//!
//! Each stack is run by a plumb of its own, in its project's folder, so it behaves exactly as it
//! does alone. This module finds the stacks, orders them, and shows what becomes of them.

mod child;
mod declared;
mod estate;
mod flags;
mod floor;
mod order;
mod references;
mod scan;
mod schedule;
mod summary;
mod yaml;

pub use self::estate::Estate;
pub use self::flags::AllFlags;
pub use self::scan::read_sources;
pub use self::summary::show_layers;

/// The command that each stack gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Preview,
    Up,
    Drift,
    Destroy,
}

impl Verb {
    fn name(self) -> &'static str {
        match self {
            Verb::Preview => "preview",
            Verb::Up => "up",
            Verb::Drift => "drift",
            Verb::Destroy => "destroy",
        }
    }

    fn changes_resources(self) -> bool {
        matches!(self, Verb::Up | Verb::Destroy)
    }
}
