//! The second diff, from which the skipped differences have been taken out.

use std::sync::Arc;

use plumb_classify::{Classification, Flags, Revision};
use plumb_diag::Diagnostic;
use plumb_drift::Action;
use plumb_model::{
    Aftermath, CheckRequest, Diff, DiffKind, DiffRequest, PropertyDiff, ProviderResult,
};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, PropertyPath};

use super::judge::flags_of;
use crate::decide::Comparison;
use crate::providers::Instance;
use crate::register::Job;
use crate::run::{Fallible, Run};
use crate::{ProviderCall, diff, marks};

impl Run {
    /// Asks the provider again without the skipped differences, and takes that answer.
    pub(super) async fn confirm(
        &self,
        job: &Job,
        instance: Instance,
        old: &ResourceState,
        classified: &mut Classification<'_>,
        change: &mut Comparison,
        exact_state: bool,
    ) -> Fallible {
        let mut probe = classified.overlooked().next().is_some();
        while let Some(revision) = classified.second_diff(probe) {
            let (mut second, flags) =
                match self.diff_again(job, instance, old, revision, exact_state).await {
                    Ok(answer) => answer,
                    // The first verdict is never acted on in doubt if it would destroy the object.
                    Err(error)
                        if change.diff.replaces()
                            || !matches!(error.aftermath, Aftermath::Unchanged) =>
                    {
                        return Err(self.fail_on(&job.goal.urn, &job.source, error.diagnostics));
                    }
                    Err(error) => {
                        let paths =
                            error.diagnostics.iter().filter_map(|error| error.path.as_ref());
                        change.verdicts.was_refused = true;
                        if !classified
                            .forfeit(&paths.filter_map(PropertyPath::root_key).collect::<Vec<_>>())
                        {
                            probe = false;
                        }
                        continue;
                    }
                };
            if probe && second.replaces() && !change.diff.replaces() {
                let paths: Vec<String> =
                    classified.overlooked().map(|path| format!("`{path}`")).collect();
                let warning = format!(
                    "{} differs from the program, but the provider plans no change, and only a replacement would make one",
                    paths.join(", ")
                );
                self.warn(
                    job,
                    Diagnostic::warning(warning)
                        .with_hint(format!("use --replace '{}'", job.goal.urn)),
                );
                probe = false;
                continue;
            }
            change.verdicts.second_answer = probe.then(|| flags.clone());
            keep_standing(&mut second, &change.diff, &classified.review(flags));
            change.diff = second;
            break;
        }
        Ok(())
    }

    async fn diff_again(
        &self,
        job: &Job,
        instance: Instance,
        old: &ResourceState,
        revision: Revision,
        exact_state: bool,
    ) -> ProviderResult<(Diff, Flags)> {
        let request = self.revised(job, instance, old, revision, exact_state).await?;
        let (inputs, old_inputs) = (Arc::clone(&request.inputs), Arc::clone(&request.old_inputs));
        let mut diff = self.diff(&job.handler, request).await?;
        let old = ResourceState { inputs: old_inputs, ..old.clone() };
        diff::apply_replace_on_changes(&mut diff, &job.options.replace_on_changes, &old, &inputs);
        let flags = flags_of(&diff, &old.inputs, &inputs);
        Ok((diff, flags))
    }

    /// The copies matter, since a provider may disregard `ignoreChanges`.
    pub(super) async fn revised(
        &self,
        job: &Job,
        instance: Instance,
        old: &ResourceState,
        revision: Revision,
        exact_state: bool,
    ) -> ProviderResult<DiffRequest> {
        let urn = &job.goal.urn;
        let mut request =
            diff::request(old, Arc::new(revision.inputs), &job.options.ignore_changes);
        request.urn = urn.clone();
        request.ignore_changes.extend(revision.ignore_changes);
        for (key, value) in revision.old {
            for side in [&mut request.old_inputs, &mut request.old_outputs] {
                match &value {
                    Some(value) => Arc::make_mut(side).insert(key.clone(), value.clone()),
                    None => Arc::make_mut(side).remove(&key),
                };
            }
        }
        if !exact_state {
            let check = CheckRequest {
                urn: urn.clone(),
                old_inputs: Some(Arc::clone(&request.old_inputs)),
                inputs: Arc::clone(&request.inputs),
                random_seed: self.seed("name", urn),
            };
            let mut checked: PropertyMap = self.ask(instance, ProviderCall::Check(check)).await?;
            marks::copy_marks(&mut checked, &request.inputs);
            request.inputs = Arc::new(checked);
        }
        Ok(request)
    }
}

/// Adds to the second diff the changes that only the first named.
fn keep_standing(second: &mut Diff, first: &Diff, standing: &Flags) {
    second.delete_before_replace |= first.delete_before_replace;
    let is_detailed = second.changed != Some(true)
        || second.detailed.as_ref().is_some_and(|paths| !paths.is_empty());
    for (path, action) in standing.iter() {
        let (key, replace) =
            (path.root_key().unwrap_or_default().to_owned(), action == Action::Replace);
        second.changed = Some(true);
        second.stable_keys.clear();
        for keys in [Some(&mut second.changed_keys), replace.then_some(&mut second.replace_keys)]
            .into_iter()
            .flatten()
        {
            if !keys.contains(&key) {
                keys.push(key.clone());
            }
        }
        if is_detailed {
            let property = PropertyDiff { kind: DiffKind::Update, replace, input_diff: false };
            second.detailed.get_or_insert_default().insert(path, property);
        }
    }
}
