//! Which resources `--target`, `--exclude` and `--replace` pick.

use std::cell::RefCell;
use std::collections::BTreeSet;

use plumb_diag::Diagnostic;
use plumb_state::{ResourceState, Snapshot};
use plumb_value::Urn;

use crate::run::{Fallible, Run};

pub(crate) struct Selection {
    targets: Picked,
    excludes: Picked,
    replace: Picked,
    /// The URNs of the state that the run began with, if any flag is given.
    known: Vec<Urn>,
}

/// What one flag picks: by pattern, and perhaps by depending on something picked.
struct Picked {
    flag: &'static str,
    patterns: Vec<String>,
    with_dependents: bool,
    members: RefCell<BTreeSet<Urn>>,
}

impl Picked {
    fn new(
        flag: &'static str,
        patterns: &[String],
        with_dependents: bool,
        snapshot: &Snapshot,
    ) -> Self {
        let picked = Picked {
            flag,
            patterns: patterns.to_vec(),
            with_dependents,
            members: RefCell::default(),
        };
        if !patterns.is_empty() {
            snapshot.resources.iter().for_each(|state| picked.consider(state, None));
            intents(snapshot).for_each(|state| picked.consider(state, state.aliases.first()));
        }
        picked
    }

    fn consider(&self, state: &ResourceState, alias: Option<&Urn>) {
        let picked = self.patterns.iter().any(|pattern| matches(pattern, state.urn.as_str()))
            || alias.is_some_and(|alias| self.contains(alias))
            || (self.with_dependents && state.links().any(|(_, urn)| self.contains(urn)));
        if picked {
            self.members.borrow_mut().insert(state.urn.clone());
        }
    }

    fn contains(&self, urn: &Urn) -> bool {
        self.members.borrow().contains(urn)
    }
}

impl Selection {
    pub fn new(flags: &plumb_model::Selection, snapshot: &Snapshot) -> Self {
        let any =
            !(flags.targets.is_empty() && flags.excludes.is_empty() && flags.replace.is_empty());
        Selection {
            targets: Picked::new("--target", &flags.targets, flags.target_dependents, snapshot),
            excludes: Picked::new("--exclude", &flags.excludes, flags.exclude_dependents, snapshot),
            replace: Picked::new("--replace", &flags.replace, false, snapshot),
            known: snapshot
                .resources
                .iter()
                .map(AsRef::as_ref)
                .chain(intents(snapshot))
                .filter(|_| any)
                .map(|state| state.urn.clone())
                .collect(),
        }
    }

    /// Takes in a resource as the program declares it, which may differ from its old entry.
    pub fn consider(&self, goal: &ResourceState, alias: Option<&Urn>) {
        for picked in [&self.targets, &self.excludes, &self.replace] {
            picked.consider(goal, alias);
        }
    }

    pub fn selects(&self, urn: &Urn) -> bool {
        (self.targets.patterns.is_empty() || self.targets.contains(urn)) && !self.is_excluded(urn)
    }

    pub fn is_excluded(&self, urn: &Urn) -> bool {
        self.excludes.contains(urn)
    }

    pub fn forces_replacement(&self, urn: &Urn) -> bool {
        self.replace.contains(urn) && !urn.is_root_stack()
    }
}

impl Run {
    /// An excluded URN of this entry's type that nothing has yet: the entry may be about to take it.
    pub fn unmatched_exclude(&self, state: &ResourceState) -> Option<Urn> {
        let mut excluded = self
            .selection
            .excludes
            .patterns
            .iter()
            .filter(|pattern| !pattern.contains('*'))
            .filter_map(|text| text.parse::<Urn>().ok());
        excluded.find(|urn| {
            urn.type_token() == state.type_token.as_str() && !self.selection.is_excluded(urn)
        })
    }

    /// A pattern that picks nothing is a mistake, and an `--exclude` that misses protects nothing.
    pub fn require_selection_matches(&self) -> Fallible {
        let (selection, registry) = (&self.selection, self.registry.borrow());
        let urns = || selection.known.iter().chain(registry.urns());
        let mut result = Ok(());
        for picked in [&selection.targets, &selection.excludes, &selection.replace] {
            if picked.with_dependents && picked.patterns.is_empty() {
                let flag = picked.flag;
                self.report(Diagnostic::warning(format!(
                    "{flag}-dependents has no effect without {flag}"
                )));
            }
            for pattern in picked
                .patterns
                .iter()
                .filter(|pattern| !urns().any(|urn| matches(pattern, urn.as_str())))
            {
                let message =
                    format!("{} '{pattern}' could not be found in the stack", picked.flag);
                if pattern.contains('*') {
                    self.report(Diagnostic::warning(message));
                    continue;
                }
                let named = urns().find(|urn| urn.name() == pattern);
                result = Err(self.fail(match named {
                    Some(urn) => Diagnostic::error(message).with_hint(format!("give the whole URN: '{urn}'")),
                    None => Diagnostic::error(message)
                        .with_hint("`stack --show-urns` lists the URNs; quote them, since `$` means something to a shell")
                        .suggesting(pattern, urns().map(Urn::as_str)),
                }));
            }
        }
        result
    }
}

/// The resources of pending operations, which recovery may add to the state.
fn intents(snapshot: &Snapshot) -> impl Iterator<Item = &ResourceState> {
    snapshot.pending_operations.iter().map(|operation| operation.resource.as_ref())
}

/// `*` matches any text without a colon, and `**` any text at all.
fn matches(pattern: &str, text: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == text;
    }
    let text = text.as_bytes();
    // Which prefixes of the text the pattern so far can match.
    let mut reached = vec![false; text.len() + 1];
    reached[0] = true;
    let mut rest = pattern.as_bytes();
    while let [first, after @ ..] = rest {
        rest = after;
        if *first == b'*' {
            let crosses_colons = rest.first() == Some(&b'*');
            for (position, byte) in text.iter().enumerate() {
                reached[position + 1] |= reached[position] && (crosses_colons || *byte != b':');
            }
        } else {
            for (position, byte) in text.iter().enumerate().rev() {
                reached[position + 1] = reached[position] && byte == first;
            }
            reached[0] = false;
        }
    }
    reached[text.len()]
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn one_star_stops_at_colons_and_two_do_not() {
        let urn = "urn:pulumi:dev::demo::random:index/pet:Pet::web-1";
        for pattern in [urn, "**", "**::web-*", "urn:pulumi:*::demo::random:*:Pet::*", "**Pet**"] {
            assert!(matches(pattern, urn), "{pattern}");
        }
        for pattern in ["*", "*::web-1", "**::web", "web-1", "urn:pulumi:dev::demo::*::web-1"] {
            assert!(!matches(pattern, urn), "{pattern}");
        }
    }
}
