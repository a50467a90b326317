use crate::{Cty, Field, Form, Type, bridge};

/// The configuration with the prior state's computed values filled in, for the provider to plan from.
pub fn proposed_new(ty: &Type, prior: &Cty, config: &Cty) -> Cty {
    match config {
        _ if prior.is_null() => config.clone(),
        Cty::Object(items) => Cty::Object(
            (ty.fields().iter().zip(items).enumerate())
                .map(|(index, (field, item))| propose_field(field, prior.item(index), item))
                .collect(),
        ),
        Cty::List(items) => Cty::List(
            (items.iter().enumerate())
                .map(|(index, item)| proposed_new(ty.item(index), prior.item(index), item))
                .collect(),
        ),
        Cty::Map(entries) => Cty::Map(
            (entries.iter())
                .map(|(key, item)| (key.clone(), proposed_new(ty.item(0), prior.entry(key), item)))
                .collect(),
        ),
        Cty::Set(items) => propose_set(ty.item(0), prior.items(), items),
        _ => config.clone(),
    }
}

fn propose_field(field: &Field, prior: &Cty, config: &Cty) -> Cty {
    if field.computed && config.is_null() {
        let was_configured =
            field.optional && field.form == Form::Nested && holds_configured(&field.ty, prior);
        return if was_configured { Cty::Null } else { prior.clone() };
    }
    match field.form {
        Form::Attribute => config.clone(),
        _ => proposed_new(&field.ty, prior, config),
    }
}

/// Whether some field in `value` can only have come from a configuration.
fn holds_configured(ty: &Type, value: &Cty) -> bool {
    match value {
        Cty::Object(items) => ty.fields().iter().zip(items).any(|(field, item)| {
            (!field.computed && !item.is_null())
                || (field.form == Form::Nested && holds_configured(&field.ty, item))
        }),
        Cty::Map(entries) => entries.values().any(|item| holds_configured(ty.item(0), item)),
        _ => value.items().iter().any(|item| holds_configured(ty.item(0), item)),
    }
}

fn propose_set(ty: &Type, priors: &[Cty], configs: &[Cty]) -> Cty {
    if !ty.has_field(&|field| field.computed) {
        return Cty::Set(configs.to_vec());
    }
    let mut unused: Vec<&Cty> = priors.iter().collect();
    let propose = |config: &Cty| match unused.iter().position(|prior| grew_from(ty, prior, config))
    {
        Some(index) => proposed_new(ty, unused.remove(index), config),
        None => config.clone(),
    };
    Cty::set(configs.iter().map(propose).collect())
}

/// Whether `prior` is `config` with computed fields filled in. Sets inside must match exactly.
fn grew_from(ty: &Type, prior: &Cty, config: &Cty) -> bool {
    match (prior, config) {
        (Cty::Object(priors), Cty::Object(configs)) => {
            ty.fields().iter().zip(priors).zip(configs).all(|((field, prior), config)| {
                (field.computed && config.is_null()) || grew_from(&field.ty, prior, config)
            })
        }
        (Cty::List(priors), Cty::List(configs)) => {
            priors.len() == configs.len()
                && (priors.iter().zip(configs).enumerate())
                    .all(|(index, (prior, config))| grew_from(ty.item(index), prior, config))
        }
        (Cty::Map(priors), Cty::Map(configs)) => {
            priors.keys().eq(configs.keys())
                && (priors.values().zip(configs.values()))
                    .all(|(prior, config)| grew_from(ty.item(0), prior, config))
        }
        _ => prior == config,
    }
}

/// A program cannot say whether a dynamic value is a list or a tuple, a map or an object. So
/// where it equals the prior value in all but type, it takes that type, and plans no change.
pub fn keep_dynamic_types(prior: &Cty, config: &mut Cty) {
    match config {
        Cty::Typed(_)
            if matches!(prior, Cty::Typed(_))
                && bridge::untyped(prior) == bridge::untyped(config) =>
        {
            config.clone_from(prior);
        }
        Cty::List(items) | Cty::Object(items) => {
            prior.items().iter().zip(items).for_each(|(old, new)| keep_dynamic_types(old, new));
        }
        Cty::Map(entries) => {
            entries.iter_mut().for_each(|(key, new)| keep_dynamic_types(prior.entry(key), new));
        }
        _ => {}
    }
}
