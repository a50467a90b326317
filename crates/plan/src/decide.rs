//! Chooses between create, same, update and replace for one resource.

use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{
    Cause, CheckRequest, Diff, DiffRequest, ProviderResult, Registered, Step, StepOp,
};
use plumb_state::{EntryId, ResourceState};
use plumb_value::PropertyMap;

use crate::drift::Verdicts;
use crate::providers::Handler;
use crate::register::{Job, answer};
use crate::run::{Fallible, Run};
use crate::{ProviderCall, diff, ignore, marks};

/// How an existing resource compares with the program.
#[derive(Default)]
pub(crate) struct Comparison {
    pub inputs: Arc<PropertyMap>,
    pub diff: Diff,
    pub verdicts: Box<Verdicts>,
}

impl Run {
    pub async fn decide(&self, job: &Job) -> Fallible<Registered> {
        let old = job.old.and_then(|entry| Some((entry, self.entry(entry)?)));
        if let Some(id) = &job.goal.import_id
            && let Some(registered) = Box::pin(self.import_option(job, id, old.as_ref())).await?
        {
            return Ok(registered);
        }
        match old {
            Some((entry, old)) if old.pending_replacement => {
                Box::pin(self.recreate(job, entry, old)).await
            }
            Some((_, old)) if old.external || old.custom != job.goal.custom => {
                Box::pin(self.replace(job, old, Comparison::default(), None)).await
            }
            Some((entry, old)) => self.reconcile(job, entry, old).await,
            None => {
                let new = self.fresh_state(job).await?;
                self.create(job, Step::new(StepOp::Create, new.urn.clone(), None, Some(new))).await
            }
        }
    }

    async fn reconcile(
        &self,
        job: &Job,
        entry: EntryId,
        old: Arc<ResourceState>,
    ) -> Fallible<Registered> {
        let cause = self.forced_replacement(job, entry, &old).await?;
        let same_package = old.type_token.package() == job.goal.type_token.package();
        if cause.is_some() && !same_package {
            return Box::pin(self.replace(job, old, Comparison::default(), cause)).await;
        }
        // Even a forced replacement is compared, since the provider knows which order is safe.
        let comparison = self.compare(job, &old).await?;
        let replaces = cause.is_some() || comparison.diff.replaces();
        if replaces && self.only_updates_providers() {
            let warning = "its new configuration would replace it, so the stored one is used";
            self.report(Diagnostic::warning(warning).on(&job.goal.urn));
            self.commit(job.rename().into_iter().collect());
            Ok(Registered { urn: job.goal.urn.clone(), ..answer(&old, false) })
        } else if replaces {
            Box::pin(self.replace(job, old, comparison, cause)).await
        } else if comparison.diff.changed == Some(true) || !old.init_errors.is_empty() {
            Box::pin(self.update(job, entry, old, comparison)).await
        } else {
            self.same(job, entry, old, comparison)
        }
    }

    async fn forced_replacement(
        &self,
        job: &Job,
        entry: EntryId,
        old: &ResourceState,
    ) -> Fallible<Option<Cause>> {
        let goal = &job.goal;
        let (leader, tainted) = {
            let registry = self.registry.borrow();
            let mut leaders = goal.replace_with.iter().chain(&goal.deleted_with);
            let leader =
                leaders.find(|urn| registry.get(urn).is_some_and(|declared| declared.replaced));
            (leader, old.taint && !registry.following.contains(&entry))
        };
        let (before, after) = (old.replacement_trigger.reveal(), goal.replacement_trigger.reveal());
        Ok(if self.selection.forces_replacement(&goal.urn) {
            Some(Cause::Requested)
        } else if let Some(leader) = leader {
            Some(Cause::DependencyReplaced(leader.clone()))
        } else if tainted {
            Some(Cause::Tainted)
        } else if !before.is_null() && !after.is_null() && !before.equivalent(after) {
            Some(Cause::TriggerChanged)
        } else if let (true, Some(from), Some(to)) = (goal.custom, &old.provider, &goal.provider) {
            self.move_replaces(from, to).await?.then(|| Cause::DependencyReplaced(to.urn.clone()))
        } else {
            None
        })
    }

    pub async fn compare(&self, job: &Job, old: &ResourceState) -> Fallible<Comparison> {
        let mut inputs = Arc::clone(&job.goal.inputs);
        let ignored = &job.options.ignore_changes;
        if !ignored.is_empty() {
            let unrestored = ignore::restore(Arc::make_mut(&mut inputs), &old.inputs, ignored);
            if !unrestored.is_empty() {
                let paths =
                    unrestored.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                let notice = format!(
                    "cannot ignore changes in added or removed elements of the path: {paths:?}"
                );
                self.report(Diagnostic::info(notice).on(&job.goal.urn));
            }
        }
        let unchecked = Arc::clone(&inputs);
        let inputs = self.check(job, inputs, Some(Arc::clone(&old.inputs))).await?;
        let mut diff = if self.settings.legacy_diff && inputs == old.inputs {
            diff::compare(&old.inputs, &inputs)
        } else {
            if matches!(job.handler, Handler::Unconfigured) {
                let warning =
                    "the provider's configuration is not known yet, so this step is a guess";
                self.report(Diagnostic::warning(warning).on(&job.goal.urn));
            }
            let request = DiffRequest {
                urn: job.goal.urn.clone(),
                ..diff::request(old, Arc::clone(&inputs), ignored)
            };
            let diff = self.diff(&job.handler, request).await;
            diff.map_err(|error| self.fail_on(&job.goal.urn, &job.source, error.diagnostics))?
        };
        diff::apply_replace_on_changes(&mut diff, &job.options.replace_on_changes, old, &inputs);
        let mut comparison = Comparison { inputs, diff, verdicts: Box::default() };
        Box::pin(self.judge(job, old, &unchecked, &mut comparison)).await?;
        Ok(comparison)
    }

    /// A diff that always says whether anything changed.
    pub async fn diff(&self, handler: &Handler, request: DiffRequest) -> ProviderResult<Diff> {
        let (old, new) = (Arc::clone(&request.old_inputs), Arc::clone(&request.inputs));
        match handler {
            Handler::None => Ok(diff::compare(&old, &new)),
            Handler::Plugin(package) => Box::pin(self.diff_config(package, request)).await,
            Handler::Instance(instance) => Ok(diff::settle(
                self.ask(*instance, ProviderCall::Diff(request)).await?,
                &old,
                &new,
            )),
            Handler::Unconfigured => Ok(Diff { changed: Some(true), ..diff::compare(&old, &new) }),
        }
    }

    async fn check(
        &self,
        job: &Job,
        inputs: Arc<PropertyMap>,
        old_inputs: Option<Arc<PropertyMap>>,
    ) -> Fallible<Arc<PropertyMap>> {
        let urn = &job.goal.urn;
        let request = || CheckRequest {
            urn: urn.clone(),
            old_inputs: old_inputs.clone(),
            inputs: Arc::clone(&inputs),
            random_seed: self.seed("name", urn),
        };
        let checked = match &job.handler {
            Handler::None | Handler::Unconfigured => Ok((*inputs).clone()),
            Handler::Plugin(package) => Box::pin(self.check_config(package, request())).await,
            Handler::Instance(instance) => {
                self.ask(*instance, ProviderCall::Check(request())).await
            }
        };
        let mut checked =
            checked.map_err(|error| self.fail_on(urn, &job.source, error.diagnostics))?;
        marks::copy_marks(&mut checked, &inputs);
        if !matches!(job.handler, Handler::Unconfigured) {
            let old = job.old.and_then(|entry| self.entry(entry));
            self.require_storable(
                &checked,
                old.as_ref().map(|old| &*old.inputs),
                urn,
                &job.source,
            )?;
        }
        if self.has_policies() {
            checked = Box::pin(self.inspect(job, checked)).await?;
        }
        // Sharing equal inputs saves memory, and lets a provider's instance be found again.
        Ok(old_inputs
            .into_iter()
            .chain([inputs])
            .find(|known| is_identical(known, &checked))
            .unwrap_or_else(|| checked.into()))
    }

    /// The entry for a new object, checked without old inputs so that automatic names are fresh.
    pub async fn fresh_state(&self, job: &Job) -> Fallible<Arc<ResourceState>> {
        self.profile_for(job).await?;
        let inputs = self.check(job, Arc::clone(&job.goal.inputs), None).await?;
        Ok(Arc::new(ResourceState { inputs, ..job.goal.clone() }))
    }
}

/// Assets are equal by content, but a provider must hear where the content is now.
pub(crate) fn is_identical(a: &PropertyMap, b: &PropertyMap) -> bool {
    use plumb_value::Value::{Archive, Asset};
    a == b
        && a.values()
            .all(|value| value.find(&|value| matches!(value, Asset(_) | Archive(_))).is_none())
}
