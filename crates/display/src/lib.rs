//! Turns engine events into frames, diffs and JSON.
//!
//! A [`Report`] records the events of one run and renders them as text or as one JSON document. An
//! [`EventEncoder`] writes each as a line of JSON. The time and the terminal's size are arguments.

mod alignment;
mod causes;
mod difference;
mod document;
mod drift;
mod fold;
mod forecast;
mod html;
mod json;
mod markdown;
pub mod policy;
mod progress;
mod properties;
mod reasons;
mod report;
mod setback;
mod sides;
mod step;
mod style;
mod summary;
mod tree;
mod verification;
mod why;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use plumb_model::ResourceChanges;
use plumb_value::Redactor;

pub use drift::judged_by_drift;
pub use forecast::Forecast;
pub use json::{EncodedEvent, EventEncoder};
pub use report::Report;
pub use why::{Origin, Tracer};

#[derive(Clone, Default)]
pub struct Options {
    pub action: Action,
    pub preview: bool,
    pub detail: Detail,
    pub color: bool,
    pub debug: bool,
    pub show_sames: bool,
    pub show_reads: bool,
    pub show_replacement_steps: bool,
    /// In text only.
    pub show_secrets: bool,
    /// Leaves long values uncut.
    pub full_output: bool,
    pub urns: bool,
    pub suppress_outputs: bool,
    /// The configuration's secrets, which are masked even in values that have lost their mark.
    pub known_secrets: Option<Arc<Redactor>>,
    /// The steps come with reasons: a preview says if it has not read the remote, and JSON has
    /// `reasons` even where there are none.
    pub classified: bool,
    /// Adds the fields that differ and are skipped.
    pub explain: bool,
    /// The run is a refresh whose events have been [`judged_by_drift`].
    pub drift: bool,
    /// The lines are for [`Report::markdown`]: without colour, and with signs in the first column.
    pub markdown: bool,
    /// The columns of the terminal that a person is watching. The tree is folded to fit them, and a
    /// long one is made easier to take in.
    pub width: Option<usize>,
}

/// The command that a run belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Update,
    Refresh,
    Destroy,
    Import,
}

/// How much the tree says about each step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// One line, for a run whose preview has shown the rest.
    Steps,
    /// Also the properties that an update, a replacement or a refresh changes.
    #[default]
    Changes,
    /// Also IDs, URNs and all inputs.
    Full,
}

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Conclusion {
    pub verdict: Verdict,
    pub changes: ResourceChanges,
    pub duration: Duration,
    /// The state has operations of unknown outcome.
    pub left_pending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Succeeded,
    Failed,
    Cancelled,
}

impl Action {
    pub fn noun(self) -> &'static str {
        match self {
            Action::Update => "update",
            Action::Refresh => "refresh",
            Action::Destroy => "destroy",
            Action::Import => "import",
        }
    }
}

impl Options {
    /// The text without known secrets.
    fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.known_secrets.as_ref().map_or(text.into(), |secrets| secrets.redact(text).into())
    }

    /// The text without known secrets, unless the user asked to see them.
    fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.show_secrets { text.into() } else { self.mask(text) }
    }
}
