use std::collections::BTreeMap;

use plumb_value::{PropertyPath, Segment};

use crate::{Cty, Type};

/// Copies the prior state into `target` at each path, so that a remote edit there is left alone.
/// `target` is a configuration, or with `is_plan` the legacy SDK's plan. Paths into a set or a
/// dynamic value are skipped: the engine has already applied them to the inputs.
pub fn ignore_changes(
    ty: &Type,
    prior: &Cty,
    target: &mut Cty,
    paths: &[PropertyPath],
    is_plan: bool,
) {
    if paths.is_empty() {
        return;
    }
    let configurable;
    let source = if is_plan {
        prior
    } else {
        configurable = prior.to_config(ty, false);
        &configurable
    };
    for path in paths {
        copy(ty, source, target, &path.0);
    }
}

fn copy(ty: &Type, prior: &Cty, target: &mut Cty, path: &[Segment]) {
    let Some((segment, rest)) = path.split_first() else { return target.clone_from(prior) };
    let names = |key: &str| match segment {
        Segment::Key(name) => name == key,
        other => *other == Segment::Any,
    };
    if let (Cty::Null, Cty::Map(entries)) = (&*target, prior)
        && rest.is_empty()
        && entries.keys().any(|key| names(key))
    {
        *target = Cty::Map(BTreeMap::new());
    }
    match (prior, target) {
        (Cty::Object(priors), Cty::Object(items)) => {
            for ((field, prior), item) in ty.fields().iter().zip(priors).zip(items) {
                if !names(&field.property) || field.write_only || !field.is_configurable() {
                    continue;
                }
                match (field.single_item().filter(|_| !rest.is_empty()), item) {
                    (Some(ty), Cty::List(items) | Cty::Set(items)) => {
                        items.iter_mut().for_each(|item| copy(ty, prior.item(0), item, rest));
                    }
                    (_, item) => copy(&field.ty, prior, item, rest),
                }
            }
        }
        (Cty::List(priors), Cty::List(items)) => {
            for (index, (prior, item)) in priors.iter().zip(items).enumerate() {
                if segment.matches(&Segment::Index(index)) {
                    copy(ty.item(index), prior, item, rest);
                }
            }
        }
        (Cty::Map(_) | Cty::Null, Cty::Map(entries)) if rest.is_empty() => {
            entries.retain(|key, _| !names(key));
            if let Cty::Map(priors) = prior {
                let kept = priors.iter().filter(|(key, _)| names(key));
                entries.extend(kept.map(|(key, item)| (key.clone(), item.clone())));
            }
        }
        (Cty::Map(_), Cty::Map(entries)) => {
            for (key, item) in entries.iter_mut().filter(|(key, _)| names(key)) {
                copy(ty.item(0), prior.entry(key), item, rest);
            }
        }
        _ => {}
    }
}
