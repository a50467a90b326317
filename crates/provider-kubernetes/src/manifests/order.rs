//! The order in which a set of manifests is applied.

use std::collections::BTreeMap;

use plumb_diag::{Diagnostic, Diagnostics};

use super::sources::Manifest;
use crate::objects::{defined_by, group_of};
use crate::tree::text_at;

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

/// Objects of one stage are applied together, but Pulumi's provider lists these kinds first.
const LISTED_FIRST: &str = "Namespace ResourceQuota StorageClass CustomResourceDefinition \
    MutatingWebhookConfiguration ServiceAccount Role ClusterRole RoleBinding ClusterRoleBinding \
    ConfigMap Secret Service LimitRange PriorityClass Deployment StatefulSet CronJob \
    PodDisruptionBudget";

/// Manifests by their index, each with those that it needs, all of which are in earlier stages.
type Stage = Vec<(usize, Vec<usize>)>;

pub(super) fn stages(manifests: &[Manifest]) -> Result<Vec<Stage>, Diagnostics> {
    let needs = needs(manifests)?;
    let mut missing: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); manifests.len()];
    for (index, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|need| dependents[*need].push(index));
    }
    let mut ready: Vec<usize> = (0..manifests.len()).filter(|index| missing[*index] == 0).collect();
    let mut stages = Vec::new();
    while !ready.is_empty() {
        ready.sort_by_cached_key(|index| rank(&manifests[*index]));
        let stage: Stage = ready.drain(..).map(|index| (index, needs[index].clone())).collect();
        for &dependent in stage.iter().flat_map(|(index, _)| &dependents[*index]) {
            missing[dependent] -= 1;
            ready.extend((missing[dependent] == 0).then_some(dependent));
        }
        stages.push(stage);
    }
    let stuck = manifests.iter().zip(missing).filter(|(_, missing)| *missing > 0);
    let stuck: Vec<_> =
        stuck.map(|(it, _)| format!("{} {} ({})", it.kind, it.id(), it.origin)).collect();
    if stuck.is_empty() {
        return Ok(stages);
    }
    Err(Diagnostic::error(format!("`{DEPENDS_ON}` makes a cycle among {}", stuck.join(", ")))
        .into())
}

fn rank(manifest: &Manifest) -> (usize, &str, &str, Option<&str>, &str) {
    let Manifest { api_version, kind, namespace, name, .. } = manifest;
    let rest = if kind == "ValidatingWebhookConfiguration" { usize::MAX } else { usize::MAX - 1 };
    let place = LISTED_FIRST.split(' ').position(|first| first == kind).unwrap_or(rest);
    (place, group_of(api_version), kind, namespace.as_deref(), name)
}

/// How `depends-on` names an object.
fn reference(manifest: &Manifest) -> String {
    let Manifest { api_version, kind, namespace, name, .. } = manifest;
    let namespace: String =
        namespace.iter().map(|namespace| format!("/namespaces/{namespace}")).collect();
    format!("{}{namespace}/{kind}/{name}", group_of(api_version))
}

/// An object needs its namespace, its CRD, and what it says that it depends on.
fn needs(manifests: &[Manifest]) -> Result<Vec<Vec<usize>>, Diagnostics> {
    let (mut problems, mut by_reference, mut by_kind) =
        (Diagnostics::default(), BTreeMap::new(), BTreeMap::new());
    for (index, manifest) in manifests.iter().enumerate() {
        by_kind.extend(defined_by(&manifest.object).map(|kind| (kind, index)));
        if let Some(earlier) = by_reference.insert(reference(manifest), index) {
            let (Manifest { origin, kind, .. }, first) = (manifest, &manifests[earlier].origin);
            problems.push(Diagnostic::error(format!(
                "{origin}: {kind} {} is already declared at {first}",
                manifest.id()
            )));
        }
    }
    let mut needs_of = |manifest: &Manifest| {
        let namespace = manifest
            .namespace
            .as_ref()
            .and_then(|name| by_reference.get(&format!("/Namespace/{name}")));
        let definition =
            by_kind.get(&(group_of(&manifest.api_version).to_owned(), manifest.kind.clone()));
        let mut needs: Vec<usize> = namespace.into_iter().chain(definition).copied().collect();
        let listed = text_at(&manifest.object, &["metadata", "annotations", DEPENDS_ON]);
        for name in listed.into_iter().flat_map(|list| list.split(',')).map(str::trim) {
            match by_reference.get(name) {
                Some(index) => needs.push(*index),
                None => problems.push(
                    Diagnostic::error(format!(
                        "{}: `{DEPENDS_ON}` names `{name}`, which is not among these objects",
                        manifest.origin
                    ))
                    .suggesting(name, by_reference.keys().collect::<Vec<_>>()),
                ),
            }
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    };
    let needs = manifests.iter().map(&mut needs_of).collect();
    if problems.is_empty() { Ok(needs) } else { Err(problems) }
}
