//! From a provider's value to properties, with the secret marks put back.

use plumb_value::{PropertyMap, Value};

use super::SecretTexts;
use crate::{Cty, Field, Type, json};

/// What makes part of a reply secret, beside the schema's sensitive flags.
#[derive(Clone, Copy, Default)]
pub struct Marks<'a> {
    /// Properties whose marks carry over to the same paths.
    pub like: &'a [&'a PropertyMap],
    /// Any string that holds one of these is secret, wherever the provider copied it.
    pub texts: Option<&'a SecretTexts>,
}

/// The fields of an object as properties. Null fields are left out.
pub fn to_properties(ty: &Type, value: &Cty, marks: Marks) -> PropertyMap {
    let exporter = Exporter { texts: marks.texts, in_dynamic: false };
    exporter.fields(ty, value, marks.like)
}

/// A provider's configuration under Terraform's names, each setting a secret.
pub fn to_terraform_settings(ty: &Type, config: &Cty) -> Value {
    let mut settings = json::to_plain(ty, config);
    settings.for_each_child_mut(|setting| *setting = std::mem::take(setting).into_secret());
    settings
}

/// A dynamic value without its type.
pub(crate) fn untyped(value: &Cty) -> Value {
    Exporter { texts: None, in_dynamic: true }.value(&Type::Dynamic, value, &[])
}

#[derive(Clone, Copy)]
struct Exporter<'a> {
    texts: Option<&'a SecretTexts>,
    /// Inside a dynamic value, names and nulls stay as they are.
    in_dynamic: bool,
}

impl Exporter<'_> {
    fn holds_secret(self, text: &str) -> bool {
        self.texts.is_some_and(|texts| texts.occur_in(text))
    }

    fn fields(self, ty: &Type, value: &Cty, like: &[&PropertyMap]) -> PropertyMap {
        let export = |(field, item): (&Field, &Cty)| {
            let key = if self.in_dynamic { &field.name } else { &field.property };
            let like: Vec<&Value> = marked(like.iter().map(|map| map.get(key)));
            let exported = match (field.single_item(), item) {
                (Some(ty), Cty::List(items) | Cty::Set(items)) if items.len() <= 1 => {
                    self.value(ty, item.item(0), &like)
                }
                _ => self.value(&field.ty, item, &like),
            };
            let is_kept = self.in_dynamic || !exported.is_null();
            is_kept.then(|| (key.clone(), exported.secret_if(field.sensitive)))
        };
        ty.fields().iter().zip(value.items()).filter_map(export).collect()
    }

    /// `like` holds the values at this path that contain secrets.
    fn value(self, ty: &Type, value: &Cty, like: &[&Value]) -> Value {
        let maps = || like.iter().filter_map(|like| like.as_object()).collect::<Vec<_>>();
        let keeps_paths = |like: &&Value| match value {
            Cty::List(_) => like.as_array().is_some(),
            Cty::Map(_) | Cty::Object(_) => like.as_object().is_some(),
            Cty::Null | Cty::Typed(_) => true,
            _ => false,
        };
        if !like.iter().all(keeps_paths) {
            // The whole was secret, or it is a set, where a secret element cannot be found again.
            return Exporter { texts: None, ..self }.value(ty, value, &[]).into_secret();
        }
        match value {
            Cty::Null => Value::Null,
            Cty::Unknown => Value::Unknown,
            Cty::Bool(flag) => Value::Bool(*flag),
            Cty::Number(number) => Value::Number(number.clone()),
            Cty::String(text) => Value::String(text.clone()).secret_if(self.holds_secret(text)),
            Cty::List(items) | Cty::Set(items) => {
                let items = items.iter().enumerate().map(|(index, item)| {
                    let like = marked(like.iter().map(|like| like.as_array()?.get(index)));
                    self.value(ty.item(index), item, &like)
                });
                if matches!(ty, Type::Tuple(_)) && !self.in_dynamic {
                    Value::Object(
                        items
                            .enumerate()
                            .map(|(index, item)| (format!("t{index}"), item))
                            .collect(),
                    )
                } else {
                    Value::Array(items.collect())
                }
            }
            Cty::Map(entries) => {
                let maps = maps();
                let export = |(key, item): (&String, &Cty)| {
                    (
                        key.clone(),
                        self.value(ty.item(0), item, &marked(maps.iter().map(|map| map.get(key)))),
                    )
                };
                Value::Object(entries.iter().map(export).collect())
                    .secret_if(entries.keys().any(|key| self.holds_secret(key)))
            }
            Cty::Object(_) => Value::Object(self.fields(ty, value, &maps())),
            Cty::Typed(typed) => {
                Exporter { in_dynamic: true, ..self }.value(&typed.0, &typed.1, like)
            }
        }
    }
}

fn marked<'a>(values: impl Iterator<Item = Option<&'a Value>>) -> Vec<&'a Value> {
    values.flatten().filter(|value| value.contains_secrets()).collect()
}
