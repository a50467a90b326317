//! A provider's plan as the engine's diff.

use std::collections::{BTreeMap, BTreeSet};

use plumb_cty::Cty;
use plumb_cty::bridge::{self, Marks, SecretTexts};
use plumb_cty::plan::{self, Change, ChangeKind};
use plumb_diag::Diagnostics;
use plumb_model::{Diff, DiffKind, DiffRequest, PropertyDiff};
use plumb_value::{PropertyMap, PropertyPath, Value};

use super::Resource;
use super::check::is_auto_named;
use crate::calls::Plan;
use crate::deferral::Patience;

type Detailed = BTreeMap<PropertyPath, PropertyDiff>;

impl Resource<'_> {
    /// Always asks the provider: its plan may depend on what earlier steps have done since the preview.
    pub(crate) async fn diff(self, request: &DiffRequest) -> Result<Diff, Diagnostics> {
        let plans = &self.calls.host.memory.update_plans;
        plans.take(self.urn);
        let (prior, config) = self.prior_and_config(request).await?;
        // These providers expect the old object to go first. The bridge has always created first.
        let delete_before_replace = prior.meta.created_by_plumb && !is_auto_named(&request.inputs);
        let plan =
            self.calls.try_to_plan(&prior, &config, &request.ignore_changes, None, Patience::Retry);
        let Some(mut plan) = plan.await? else {
            let changed_keys =
                Value::differing_keys(&request.old_inputs, &request.inputs).cloned().collect();
            return Ok(Diff {
                changed: Some(true),
                changed_keys,
                delete_before_replace,
                ..Diff::default()
            });
        };

        let mut detailed = self.changes(request, &prior.value, &config, &plan);
        if detailed.is_empty() {
            detailed = self.newly_secret(request, &prior.value);
        }
        let keys = |only_replacing: bool| {
            let entries = detailed.iter().filter(|(_, entry)| entry.replace || !only_replacing);
            let keys: BTreeSet<&str> = entries.filter_map(|(path, _)| path.root_key()).collect();
            keys.into_iter().map(str::to_owned).collect()
        };
        let mut diff = Diff {
            changed: Some(!detailed.is_empty()),
            changed_keys: keys(false),
            replace_keys: keys(true),
            stable_keys: Vec::new(),
            delete_before_replace,
            detailed: None,
        };
        if !detailed.is_empty() && plan.replace.is_empty() {
            let pairs = prior.value.items().iter().zip(plan.planned.items());
            let stable =
                self.calls.ty().fields().iter().zip(pairs).filter(|(_, (old, new))| old == new);
            diff.stable_keys = stable.map(|(field, _)| field.property.clone()).collect();
            // Its warnings have been shown.
            plan.answer.reply.diagnostics.clear();
            plans.keep(self.urn, plan.answer);
        }
        diff.detailed = Some(detailed);
        Ok(diff)
    }

    /// What the provider computes is a consequence, and is listed only where it is the sole cause.
    fn changes(self, request: &DiffRequest, prior: &Cty, config: &Cty, plan: &Plan) -> Detailed {
        let overlap = |a: &PropertyPath, b: &PropertyPath| a.contains(b) || b.contains(a);
        let replaces = |path: &PropertyPath| plan.replace.iter().any(|other| overlap(path, other));
        let was_set = |path: &PropertyPath| {
            path.get(&request.old_inputs).is_some_and(|old| !old.reveal().is_null())
        };
        let (causes, consequences): (Vec<Change>, Vec<Change>) =
            plan::changes(self.calls.ty(), prior, config, &plan.planned)
                .into_iter()
                .partition(|change| !change.is_computed || was_set(&change.path));

        let mut entries: Vec<(PropertyPath, DiffKind)> = Vec::new();
        for change in causes {
            entries.push((
                change.path,
                if change.is_computed { DiffKind::Delete } else { kind(change.kind) },
            ));
        }
        if !entries.iter().any(|(path, _)| replaces(path)) {
            entries.extend(plan.replace.iter().map(|path| (path.clone(), DiffKind::Update)));
        }
        if entries.is_empty() {
            entries.extend(consequences.into_iter().map(|change| (change.path, kind(change.kind))));
        }

        let mut detailed = Detailed::new();
        for (path, kind) in entries {
            let shown = outside_secrets(&path, &[&request.inputs, &request.old_outputs]);
            let kind = if shown == path { kind } else { DiffKind::Update };
            let entry = PropertyDiff {
                kind,
                replace: false,
                input_diff: is_rewritten_list(&shown, request),
            };
            let entry = detailed.entry(shown).or_insert(entry);
            entry.replace |= replaces(&path);
        }
        detailed
    }

    /// Outputs that are stored in the clear, though they repeat an input that has become secret.
    /// The update that follows rewrites the state and leaves the object alone.
    fn newly_secret(self, request: &DiffRequest, prior: &Cty) -> Detailed {
        if !request.inputs.values().any(Value::contains_secrets) {
            return Detailed::new();
        }
        let mut texts = SecretTexts::default();
        texts.learn(&request.inputs);
        let marks = Marks { like: &[&request.inputs], texts: Some(&texts) };
        let is_exposed =
            |key: &str| request.old_outputs.get(key).is_some_and(|old| !old.contains_secrets());
        let entry = PropertyDiff { kind: DiffKind::Update, replace: false, input_diff: false };
        bridge::to_properties(self.calls.ty(), prior, marks)
            .into_iter()
            .filter(|(key, output)| output.contains_secrets() && is_exposed(key))
            .map(|(key, _)| (PropertyPath::key(key), entry))
            .collect()
    }
}

fn kind(kind: ChangeKind) -> DiffKind {
    match kind {
        ChangeKind::Add => DiffKind::Add,
        ChangeKind::Delete => DiffKind::Delete,
        ChangeKind::Update => DiffKind::Update,
    }
}

/// A set is stored sorted and with its computed fields, so the program's old list compares better.
fn is_rewritten_list(path: &PropertyPath, request: &DiffRequest) -> bool {
    match (path.get(&request.old_inputs), path.get(&request.inputs)) {
        (Some(old), Some(new)) => old.reveal().as_array().is_some() && !old.equivalent(&new),
        _ => false,
    }
}

/// Cuts `path` where it enters a secret, whose keys are secret too.
fn outside_secrets(path: &PropertyPath, sides: &[&PropertyMap]) -> PropertyPath {
    let depth_of_secret = |side: &&PropertyMap| {
        let mut value = side.get(path.root_key()?)?;
        for (depth, segment) in path.0.iter().enumerate().skip(1) {
            if value.is_secret() {
                return Some(depth);
            }
            value = segment.child_of(value)?;
        }
        None
    };
    let depth = sides.iter().filter_map(depth_of_secret).min().unwrap_or(path.0.len());
    PropertyPath(path.0[..depth].to_vec())
}
