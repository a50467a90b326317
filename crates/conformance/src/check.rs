//! The names of the checks.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// The plan after a create is empty.
    Create,
    /// An update happens in place, and the plan after it is empty.
    Update,
    /// The plan after a refresh is empty.
    Refresh,
    /// An import gives what the create gave.
    Import,
    /// A change to an identity field plans a replacement.
    Identity,
    /// A preview writes nothing.
    Preview,
    /// A preview takes an unknown in each input.
    Unknowns,
    /// A read that cannot reach the service does not say that the object is gone.
    Outage,
    /// An object that was deleted elsewhere reads as gone.
    Gone,
    /// Deleting what is gone succeeds.
    DeleteTwice,
}

impl Check {
    pub(crate) const ALL: [Check; 10] = [
        Check::Create,
        Check::Update,
        Check::Refresh,
        Check::Import,
        Check::Identity,
        Check::Preview,
        Check::Unknowns,
        Check::Outage,
        Check::Gone,
        Check::DeleteTwice,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Check::Create => "create",
            Check::Update => "update",
            Check::Refresh => "refresh",
            Check::Import => "import",
            Check::Identity => "identity",
            Check::Preview => "preview",
            Check::Unknowns => "unknowns",
            Check::Outage => "outage",
            Check::Gone => "gone",
            Check::DeleteTwice => "delete-twice",
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
