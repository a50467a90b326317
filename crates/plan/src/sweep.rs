//! The delete phase: works out what left the program, and refuses before it deletes anything.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Event, Operation, Step};
use plumb_state::{EntryId, Link, ResourceState};

use crate::delete::Deleter;
use crate::graph::Graph;
use crate::identity::Standing;
use crate::replace::protected;
use crate::run::{Fallible, Run};

/// What becomes of an entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Doomed,
    /// The program has it, and it refers only to what the program has.
    Current,
    /// `--target` leaves it out.
    Untargeted,
    /// Excluded, or needed by something that stays; so what it needs stays too.
    Spared,
    /// It failed, so it may still use replaced objects; they stay as well.
    Failed,
}

impl Run {
    pub async fn sweep(&self) -> Fallible {
        self.proceed()?;
        let nothing_left = self
            .ledger()
            .entries()
            .all(|(id, state)| !state.delete && self.registry.borrow().standing_of(id).is_some());
        if nothing_left {
            return Ok(());
        }
        let graph = Graph::for_deletion(&self.ledger());
        let doomed = self.choose_doomed(&graph)?;
        Deleter::new(self, &graph, doomed).delete_all().await;
        Ok(())
    }

    fn choose_doomed(&self, graph: &Graph) -> Fallible<BTreeSet<EntryId>> {
        let ledger = self.ledger();
        let mut fates = self.first_fates(graph);
        let mut refusals = Vec::new();
        for id in graph.order().iter().rev() {
            for (link, needed) in graph.needs(*id) {
                if fates[id] == Fate::Doomed || fates[needed] != Fate::Doomed {
                    continue;
                }
                let needed_state = ledger.get(*needed);
                let is_replaced = needed_state.is_some_and(|state| state.delete);
                let successor =
                    needed_state.filter(|_| is_replaced).and_then(|state| ledger.live(&state.urn));
                let is_succeeded =
                    successor.is_some_and(|(successor, _)| fates[&successor] != Fate::Doomed);
                let fate = match (fates[id], link) {
                    (Fate::Failed, _) => Fate::Failed,
                    (_, Link::Provider) if is_replaced => Fate::Spared,
                    (Fate::Current, _) => continue,
                    (_, Link::DeletedWith) if is_replaced => Fate::Spared,
                    _ if is_succeeded => continue,
                    (Fate::Untargeted, _) if !is_replaced => {
                        // A component's child may be targeted though others use the component.
                        let Some((state, needed_state)) = ledger.get(*id).zip(needed_state) else {
                            continue;
                        };
                        refusals.push(stranded(state, needed_state));
                        Fate::Spared
                    }
                    _ => Fate::Spared,
                };
                fates.insert(*needed, fate);
            }
        }
        fates.retain(|_, fate| *fate == Fate::Doomed);
        let doomed = fates.keys().filter_map(|id| ledger.get(*id));
        refusals.extend(
            doomed
                .filter(|_| self.enforces_protection())
                .filter_map(|state| protection_refusal(state)),
        );
        self.refuse_all(refusals)?;
        Ok(fates.into_keys().collect())
    }

    /// Each node's fate before the needs of those that stay are taken into account.
    fn first_fates(&self, graph: &Graph) -> BTreeMap<EntryId, Fate> {
        let mut unseen = self.registry.borrow().opaque.clone();
        let mut fate_of = |id| match self.entry(id) {
            None => Fate::Doomed,
            Some(state) if state.parent.as_ref().is_some_and(|parent| unseen.contains(parent)) => {
                unseen.insert(state.urn.clone());
                if self.settings.preview && self.registry.borrow().standing_of(id).is_none() {
                    let step = Arc::new(Step::unseen(state));
                    self.emit(Event::StepStarted(Arc::clone(&step)));
                    self.emit(Event::StepFinished(step));
                }
                Fate::Spared
            }
            Some(state) => self.first_fate(id, &state),
        };
        graph.order().iter().map(|id| (*id, fate_of(*id))).collect()
    }

    fn first_fate(&self, id: EntryId, state: &ResourceState) -> Fate {
        let standing = self.registry.borrow().standing_of(id);
        let successor_failed =
            state.delete && self.registry.borrow().standing(&state.urn) == Some(Standing::Failed);
        match standing {
            Some(Standing::Failed | Standing::Working) => Fate::Failed,
            _ if successor_failed => Fate::Failed,
            Some(Standing::Done) if state.delete => Fate::Doomed,
            Some(Standing::Done) => Fate::Current,
            _ if self.selection.is_excluded(&state.urn) => Fate::Spared,
            _ if self.settings.exclude_protected && state.protect => Fate::Spared,
            None if self.may_be_hidden(state) && self.selection.selects(&state.urn) => {
                self.report(kept_for_now(state));
                Fate::Spared
            }
            None if self.selection.selects(&state.urn) => Fate::Doomed,
            None if self.registry.borrow().condemned.contains_key(&id) => Fate::Doomed,
            _ => Fate::Untargeted,
        }
    }

    /// Whether code that would have registered it may have been skipped, for want of the outputs of
    /// a resource that failed or was left out.
    fn may_be_hidden(&self, state: &ResourceState) -> bool {
        self.abilities.get().skips_code_on_unknowns
            && !self.only_updates_providers()
            && !state.delete
            && !self.registry.borrow().withheld.is_empty()
            && !self.settings.selection.targets.iter().any(|target| target == state.urn.as_str())
    }

    fn enforces_protection(&self) -> bool {
        let settings = &self.settings;
        let is_deferred = settings.defers_protection
            && settings.preview
            && matches!(settings.operation, Operation::Update)
            && self.abilities.get().skips_code_on_unknowns;
        !settings.ignore_protect && !is_deferred
    }
}

/// The error for deleting this entry, if it is protected.
pub fn protection_refusal(state: &ResourceState) -> Option<Diagnostic> {
    let is_guarded =
        state.protect && !(state.delete || state.pending_replacement || state.external);
    is_guarded.then(|| {
        let name = state.urn.name();
        protected(state, format!("`{name}` cannot be deleted, as it is marked for protection"))
    })
}

fn kept_for_now(state: &ResourceState) -> Diagnostic {
    let message = "not deleted: the program may register it in an `apply` that could not run, \
                   because a resource failed or was left out";
    Diagnostic::warning(message)
        .on(&state.urn)
        .with_hint("a run in which no resource fails or is left out settles it")
}

fn stranded(dependent: &ResourceState, needed: &ResourceState) -> Diagnostic {
    let (urn, name) = (&dependent.urn, needed.urn.name());
    Diagnostic::error(format!(
        "deleting `{name}` would strand '{urn}', which depends on it and is not selected"
    ))
    .on(&needed.urn)
    .with_hint("add --target-dependents, or a --target for each dependent")
}
