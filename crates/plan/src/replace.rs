//! Replacement in both orders, and the dependents that deleting first takes along.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Cause, Diff, Registered, SourceMap, Step, StepOp};
use plumb_state::{EntryId, Link, ResourceState};
use plumb_value::{PropertyPath, Urn, Value};

use crate::decide::Comparison;
use crate::delete::Deleter;
use crate::identity::Standing;
use crate::register::Job;
use crate::run::{Fallible, Run};
use crate::sync::Lock;
use crate::{diff, ignore};

/// A dependent that cannot outlive the resource being replaced.
struct Condemned<'a> {
    entry: EntryId,
    cause: Urn,
    _lease: Lock<'a, EntryId>,
}

fn describe(diff: &Diff, cause: Option<&Cause>) -> String {
    match cause {
        Some(Cause::Requested) => "--replace names it".to_owned(),
        Some(Cause::Tainted) => "it is tainted".to_owned(),
        Some(Cause::TriggerChanged) => "its `replacementTrigger` changed".to_owned(),
        Some(Cause::DependencyReplaced(other)) => format!("`{}` is replaced", other.name()),
        _ if diff.replaces() => format!("{} changed", diff::name_properties(diff)),
        _ => "it now stands for another object".to_owned(),
    }
}

pub(crate) fn protected(state: &ResourceState, message: String) -> Diagnostic {
    let urn = &state.urn;
    let hint =
        format!("remove `protect` from the program and run `up`, or run `state unprotect '{urn}'`");
    Diagnostic::error(message).on(urn).with_hint(hint)
}

impl Run {
    pub fn require_unprotected(&self, job: &Job, old: &ResourceState, reason: &str) -> Fallible {
        // A read cannot carry `protect`, so it cannot lift it either.
        if old.protect
            && (job.goal.protect || job.goal.external)
            && !old.external
            && !self.settings.ignore_protect
        {
            let message = format!(
                "unable to replace `{}`, as it is marked for protection; {reason}",
                old.urn.name()
            );
            return Err(self.fail(
                protected(old, message).on(&job.goal.urn).at(job.source.declaration.clone()),
            ));
        }
        Ok(())
    }

    pub async fn replace(
        &self,
        job: &Job,
        old: Arc<ResourceState>,
        comparison: Comparison,
        cause: Option<Cause>,
    ) -> Fallible<Registered> {
        let Comparison { mut diff, verdicts, .. } = comparison;
        let reason = describe(&diff, cause.as_ref());
        self.require_unprotected(job, &old, &reason)?;
        if job.goal.import_id.is_some() {
            let message = format!(
                "previously-imported resources that still specify an ID may not be replaced; {reason}"
            );
            let mut refusal =
                job.error(message).with_hint("remove the `import` option from the program");
            if !self.settings.preview {
                return Err(self.fail(refusal));
            }
            refusal.severity = plumb_diag::Severity::Warning;
            self.report(refusal);
        }
        let new = self.fresh_state(job).await?;
        diff.changed = Some(true);
        diff.delete_before_replace = !old.external
            && job.options.delete_before_replace.unwrap_or(diff.delete_before_replace);
        let step = self.explained(Step {
            diff,
            cause,
            reasons: self.forgo_protected(job, *verdicts),
            ..Step::new(StepOp::Replace, new.urn.clone(), Some(old), Some(new))
        });
        self.gate(&step)?;
        let create = Step { op: StepOp::CreateReplacement, ..step.clone() };
        if let (true, Some(entry)) = (step.diff.delete_before_replace, job.old) {
            self.delete_first(job, entry, &step).await?;
            self.note_step(step);
            return self.create(job, create).await;
        }
        let registered = self.create(job, create).await?;
        self.note_step(step);
        Ok(registered)
    }

    /// Creates a resource whose old object is already deleted.
    pub async fn recreate(
        &self,
        job: &Job,
        entry: EntryId,
        old: Arc<ResourceState>,
    ) -> Fallible<Registered> {
        let new = self.fresh_state(job).await?;
        let condemned_for = self.registry.borrow().condemned.get(&entry).cloned();
        let Some(leader) = condemned_for else {
            // An earlier run did the deleting, so all that is left of the replacement is a create.
            let step = Step::new(StepOp::Create, new.urn.clone(), None, Some(new));
            return self.create(job, Step { cause: Some(Cause::Unfinished), ..step }).await;
        };
        let diff = Diff {
            changed: Some(true),
            delete_before_replace: true,
            ..diff::compare(&old.inputs, &new.inputs)
        };
        let cause = Some(Cause::DependencyReplaced(leader));
        let step = Step {
            reasons: self.input_reasons(&old, &new.inputs, &diff),
            diff,
            cause,
            ..Step::new(StepOp::Replace, new.urn.clone(), Some(old), Some(new))
        };
        self.gate(&step)?;
        self.note_step(step.clone());
        self.create(job, Step { op: StepOp::CreateReplacement, ..step }).await
    }

    async fn delete_first(&self, job: &Job, root: EntryId, step: &Step) -> Fallible {
        let condemned = self.condemn_dependents(root).await?;
        // Every refusal comes before the first delete.
        self.refuse_all(
            condemned.iter().filter_map(|dependent| self.refusal(job, step, dependent.entry)),
        )?;
        let doomed = condemned.iter().map(|dependent| dependent.entry).chain([root]).collect();
        let deleter = Deleter::for_replacement(self, doomed);
        for dependent in condemned.iter().rev() {
            if self.entry(dependent.entry).is_some_and(|state| !state.pending_replacement) {
                self.registry
                    .borrow_mut()
                    .condemned
                    .insert(dependent.entry, dependent.cause.clone());
            }
            let diff = Diff { delete_before_replace: true, ..Diff::default() };
            deleter
                .delete(
                    dependent.entry,
                    diff,
                    Some(Cause::DependencyReplaced(dependent.cause.clone())),
                )
                .await?;
        }
        deleter.delete(root, step.diff.clone(), step.cause.clone()).await
    }

    fn refusal(&self, job: &Job, step: &Step, entry: EntryId) -> Option<Diagnostic> {
        let state = self.entry(entry).filter(|state| !state.pending_replacement)?;
        let (name, reason) = (state.urn.name(), describe(&step.diff, step.cause.as_ref()));
        let context = format!("as part of replacing `{}` ({reason})", job.goal.urn.name());
        let standing = self.registry.borrow().standing_of(entry);
        let is_selected = self.selection.selects(&state.urn)
            || state.urn.is_provider()
            || standing == Some(Standing::Done);
        let refusal = if state.protect && !state.delete && !self.settings.ignore_protect {
            protected(
                &state,
                format!("unable to replace `{name}` {context}, as it is marked for protection"),
            )
        } else if !is_selected || matches!(standing, Some(Standing::Kept)) {
            Diagnostic::error(format!(
                "`{name}` would have to be deleted {context}, but it is not selected"
            ))
            .with_hint(format!(
                "add --target-dependents or --target '{}', and do not exclude it",
                state.urn
            ))
        } else if let Some(excluded) = self.unmatched_exclude(&state).filter(|_| standing.is_none())
        {
            Diagnostic::error(format!("`{name}` would have to be deleted {context}, and may be what --exclude '{excluded}' means"))
                .with_hint("rename resources in a run of their own, or correct the URN")
        } else if standing == Some(Standing::Failed) {
            Diagnostic::error(format!(
                "`{name}` would have to be deleted {context}, but it has failed in this run"
            ))
        } else {
            return None;
        };
        Some(refusal.on(&job.goal.urn).at(job.source.declaration.clone()))
    }

    /// Walks the old dependents in order, waiting for any that is in the middle of its own step.
    async fn condemn_dependents(&self, root: EntryId) -> Fallible<Vec<Condemned<'_>>> {
        let graph = self.graph();
        let (mut condemned, mut doomed) = (Vec::new(), BTreeSet::from([root]));
        let dependents = |entry| {
            graph.needed_by(entry).iter().map(|(_, dependent)| (graph.rank(*dependent), *dependent))
        };
        let mut queue: BTreeSet<(usize, EntryId)> = dependents(root).collect();
        while let Some((_, entry)) = queue.pop_first() {
            let lease = self.permits.lend_during(self.leases.lock(entry)).await;
            self.proceed()?;
            let Some(state) = self.entry(entry) else { continue };
            if state.external
                || (!state.delete
                    && self.registry.borrow().standing_of(entry) == Some(Standing::Done))
            {
                continue;
            }
            let links = graph.needs(entry).iter().filter(|(_, target)| doomed.contains(target));
            let links = links
                .filter_map(|(link, target)| Some((*link, self.entry(*target)?.urn.clone())))
                .collect();
            if let Some(cause) = self.cause_of_death(&state, &links).await? {
                doomed.insert(entry);
                queue.extend(dependents(entry));
                if self.outlives_refresh(entry).await? {
                    condemned.push(Condemned { entry, cause, _lease: lease });
                }
            }
        }
        Ok(condemned)
    }

    /// Which of the condemned resources that `state` refers to takes it along, if any does.
    async fn cause_of_death(
        &self,
        state: &ResourceState,
        links: &BTreeSet<(Link, Urn)>,
    ) -> Fallible<Option<Urn>> {
        let binds = |link| {
            matches!(link, Link::DeletedWith | Link::ReplaceWith)
                || (link == Link::Provider && state.custom)
        };
        if let Some((_, urn)) =
            links.iter().find(|(link, _)| binds(*link) || state.pending_replacement)
        {
            return Ok(Some(urn.clone()));
        }
        let mut inputs = (*state.inputs).clone();
        let mut cause = None;
        for (key, sources) in &state.property_dependencies {
            let source = sources
                .iter()
                .find(|urn| links.contains(&(Link::PropertyDependency, (*urn).clone())));
            if let (Some(source), Some(value)) = (source, inputs.get_mut(key)) {
                *value = Value::Unknown;
                cause = Some(source.clone());
            }
        }
        if cause.is_none() || !state.custom {
            return Ok(None);
        }
        let (ignored, source) = (parse_paths(&state.ignore_changes), SourceMap::default());
        ignore::restore(&mut inputs, &state.inputs, &ignored);
        let (handler, inputs) = (self.handler_for(state, &source).await?, Arc::new(inputs));
        let diff = self.diff(&handler, diff::request(state, Arc::clone(&inputs), &ignored)).await;
        let mut diff =
            diff.map_err(|error| self.fail_on(&state.urn, &source, error.diagnostics))?;
        diff::apply_replace_on_changes(
            &mut diff,
            &parse_paths(&state.replace_on_changes),
            state,
            &inputs,
        );
        Ok(cause.filter(|_| diff.replaces()).inspect(|_| self.note_condemning(state, &diff)))
    }
}

/// Stored paths were checked when they were written; Pulumi skips any that does not parse.
pub(crate) fn parse_paths(texts: &[String]) -> Vec<PropertyPath> {
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}
