//! What the classifier knows of one difference, beyond what a plan shows of it.

use std::rc::Rc;

use plumb_drift::{Action, Entry, Reason};
use plumb_value::{PropertyPath, Value};

use crate::outcome::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The engine skips it, whatever the provider said.
    Settled,
    /// The provider decides. The reasons are for when it flags the path, and when it does not.
    Open(Reason, Reason),
    /// An addition that is no longer protected: it goes if the resource is updated at all.
    Released,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub entry: Entry,
    pub verdict: Verdict,
    /// As much of the path as means the same to the provider.
    pub anchor: PropertyPath,
    /// The anchor is the whole path, and lies in no secret.
    pub is_exact: bool,
    /// What the provider's first diff said of it.
    pub flagged: Action,
    /// The program changed it.
    pub is_edit: bool,
    /// The program sets it, or did.
    pub is_declared: bool,
    /// The object differs here from what the last apply returned, or nobody knows.
    pub is_drift: bool,
    /// The server has the applied value and does not show it.
    pub is_withheld: bool,
    /// A rule or an option asks that an update leave the remote value alone.
    pub is_protected: bool,
    /// The remote value can stand in for the program's without disturbing a neighbour.
    pub is_patchable: bool,
    /// Not worth a line, though the provider must be spared it.
    pub is_silent: bool,
    pub baseline: Option<Value>,
    /// Inside a secret, the old, new and remote values of that whole secret.
    pub veil: Option<Rc<[Option<Value>; 3]>>,
    pub outcome: Outcome,
}

impl Finding {
    pub fn is_settled(&self) -> bool {
        self.verdict == Verdict::Settled
    }

    /// Whether the provider is to see the remote value on the program's side.
    pub fn yields(&self) -> bool {
        self.is_settled() && self.is_patchable
    }

    /// Other skipped values stay out of an update: the server supplies them again.
    pub fn is_held(&self) -> bool {
        self.yields() && ((self.is_protected && self.is_drift) || self.flagged == Action::Replace)
    }

    /// Takes the provider's word, where that decides.
    pub fn judge(&mut self, action: Action) {
        if let Verdict::Open(if_flagged, if_not) = self.verdict {
            self.entry.action = action;
            self.entry.reason = if action == Action::Skip { if_not } else { if_flagged };
        }
    }
}
