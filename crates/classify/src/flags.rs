//! A provider's verdict, as the paths that its diff names.

use std::collections::BTreeMap;
use std::ops::Bound;

use plumb_drift::Action;
use plumb_value::{PropertyPath, Segment};

/// Each path is to be updated or replaced, with everything beneath it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags(BTreeMap<Vec<Segment>, Action>);

impl Flags {
    /// The empty path names the whole resource.
    pub fn insert(&mut self, path: PropertyPath, action: Action) {
        let known = self.0.entry(path.0).or_insert(action);
        *known = action.max(*known);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (PropertyPath, Action)> {
        self.0.iter().map(|(path, action)| (PropertyPath(path.clone()), *action))
    }

    /// The gravest action at the path, above it or beneath it.
    pub(crate) fn at(&self, path: &[Segment]) -> Action {
        let above = (0..path.len()).filter_map(|length| self.0.get(&path[..length]).copied());
        above.chain([self.beneath(path)]).max().unwrap_or(Action::Skip)
    }

    /// The gravest action at the path or beneath it.
    pub(crate) fn beneath(&self, path: &[Segment]) -> Action {
        let from = self.0.range::<[Segment], _>((Bound::Included(path), Bound::Unbounded));
        let beneath = from.take_while(|(other, _)| other.starts_with(path));
        beneath.map(|(_, action)| *action).max().unwrap_or(Action::Skip)
    }
}

impl Extend<(PropertyPath, Action)> for Flags {
    fn extend<I: IntoIterator<Item = (PropertyPath, Action)>>(&mut self, flags: I) {
        flags.into_iter().for_each(|(path, action)| self.insert(path, action));
    }
}

impl FromIterator<(PropertyPath, Action)> for Flags {
    fn from_iter<I: IntoIterator<Item = (PropertyPath, Action)>>(flags: I) -> Self {
        let mut all = Flags::default();
        all.extend(flags);
        all
    }
}
