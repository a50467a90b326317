//! Whether an object is ready, by what it says of itself.

use serde_json::Value as Json;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Ready,
    /// Finishes the sentence "waiting for ...".
    Waiting(String),
    Failed(String),
}

pub(crate) fn progress(_object: &Json) -> Progress {
    Progress::Ready
}
