use std::collections::BTreeMap;
use std::fmt;

use crate::{Archive, Asset, MASK, Number, Urn};

pub type PropertyMap = BTreeMap<String, Value>;

/// An input or output. Absent (no key), null, empty, zero and unknown all differ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(String),
    /// A string that is not UTF-8.
    Bytes(Vec<u8>),
    Array(Vec<Value>),
    Object(PropertyMap),
    /// Not known until some step has run.
    Unknown,
    Secret(Secret),
    Sealed(Box<Sealed>),
    Asset(Box<Asset>),
    Archive(Box<Archive>),
    Resource(Box<ResourceReference>),
    Output(Box<OutputValue>),
}

/// A value that prints masked. Reading it takes a call to `reveal`, which is easy to search for.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Box<Value>);

/// A secret that has not been decrypted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sealed {
    pub ciphertext: String,
    /// Set when it belongs to another stack and cannot be opened: the error for whoever uses it.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceReference {
    pub urn: Urn,
    /// `None` for a component; otherwise a string or `Unknown`.
    pub id: Option<Value>,
    pub package_version: Option<String>,
}

/// A value that carries its dependencies, for remote components and method calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutputValue {
    /// Marked secret or unknown like any other value.
    pub value: Value,
    pub dependencies: Vec<Urn>,
}

impl Secret {
    pub fn reveal(&self) -> &Value {
        &self.0
    }

    pub fn reveal_mut(&mut self) -> &mut Value {
        &mut self.0
    }

    pub fn into_revealed(self) -> Value {
        *self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl Value {
    /// Marks the value secret, once.
    pub fn into_secret(self) -> Value {
        if self.is_secret() { self } else { Value::Secret(Secret(Box::new(self))) }
    }

    pub fn secret_if(self, secret: bool) -> Value {
        if secret { self.into_secret() } else { self }
    }

    pub fn is_secret(&self) -> bool {
        matches!(self, Value::Secret(_) | Value::Sealed(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// The value beneath its outermost secret mark or output wrapper.
    pub fn reveal(&self) -> &Value {
        match self {
            Value::Secret(secret) => secret.reveal().reveal(),
            Value::Output(output) => output.value.reveal(),
            other => other,
        }
    }

    /// Removes the secret marks at every depth.
    pub fn reveal_all(&mut self) {
        while let Value::Secret(secret) = self {
            *self = std::mem::take(secret.reveal_mut());
        }
        self.for_each_child_mut(Value::reveal_all);
    }

    /// Marks as secret each outermost value, this one or any inside it, for which `test` holds.
    pub fn mark_where(&mut self, test: &impl Fn(&Value) -> bool) {
        if self.is_secret() {
            return;
        }
        if test(self) {
            *self = std::mem::take(self).into_secret();
        } else {
            self.for_each_child_mut(|child| child.mark_where(test));
        }
    }

    /// Replaces every output wrapper by its value.
    pub fn flatten_outputs(&mut self) {
        while let Value::Output(output) = self {
            *self = std::mem::take(&mut output.value);
        }
        self.for_each_child_mut(Value::flatten_outputs);
    }

    /// Visits the values directly inside this one, that of a secret included.
    pub fn for_each_child_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Value::Array(items) => items.iter_mut().for_each(visit),
            Value::Object(map) => map.values_mut().for_each(visit),
            Value::Secret(secret) => visit(secret.reveal_mut()),
            Value::Output(output) => visit(&mut output.value),
            _ => {}
        }
    }

    /// The first value, this one or any inside it, for which `test` holds.
    pub fn find(&self, test: &impl Fn(&Value) -> bool) -> Option<&Value> {
        if test(self) {
            return Some(self);
        }
        match self {
            Value::Array(items) => items.iter().find_map(|item| item.find(test)),
            Value::Object(map) => map.values().find_map(|item| item.find(test)),
            Value::Secret(secret) => secret.reveal().find(test),
            Value::Output(output) => output.value.find(test),
            _ => None,
        }
    }

    pub fn contains_secrets(&self) -> bool {
        self.find(&Value::is_secret).is_some()
    }

    pub fn contains_unknowns(&self) -> bool {
        let is_unknown = |value: &Value| match value {
            Value::Resource(reference) => reference.id == Some(Value::Unknown),
            other => matches!(other, Value::Unknown),
        };
        self.find(&is_unknown).is_some()
    }

    /// Equality as a diff sees it: secret marks do not count, a null key equals an absent one,
    /// and an unknown equals nothing.
    pub fn equivalent(&self, other: &Value) -> bool {
        match (self.reveal(), other.reveal()) {
            (Value::Unknown, _) | (_, Value::Unknown) => false,
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.equivalent(b))
            }
            (Value::Object(a), Value::Object(b)) => Value::differing_keys(a, b).next().is_none(),
            (Value::Resource(a), Value::Resource(b)) => a.urn == b.urn && a.id == b.id,
            (a, b) => a == b,
        }
    }

    /// The keys whose values are not [equivalent](Value::equivalent): those of `a`, then the rest.
    pub fn differing_keys<'a>(
        a: &'a PropertyMap,
        b: &'a PropertyMap,
    ) -> impl Iterator<Item = &'a String> {
        let changed =
            a.iter().filter(|(key, value)| !value.equivalent(b.get(*key).unwrap_or(&Value::Null)));
        let added =
            b.iter().filter(|(key, value)| !a.contains_key(*key) && !value.reveal().is_null());
        changed.chain(added).map(|(key, _)| key)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Value::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<&Number> {
        match self {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Value]> {
        match self {
            Value::Array(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&PropertyMap> {
        match self {
            Value::Object(map) => Some(map),
            _ => None,
        }
    }

    /// The kind of value with its article, for messages: "a string".
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) | Value::Bytes(_) => "a string",
            Value::Array(_) => "a list",
            Value::Object(_) => "an object",
            Value::Unknown => "an unknown value",
            Value::Secret(secret) => secret.reveal().kind(),
            Value::Sealed(_) => "an encrypted secret",
            Value::Asset(_) => "an asset",
            Value::Archive(_) => "an archive",
            Value::Resource(_) => "a resource",
            Value::Output(output) => output.value.kind(),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                Value::$variant(source.into())
            }
        }
    )*};
}

value_from!(
    bool => Bool, i64 => Number, f64 => Number, Number => Number, &str => String, String => String,
    Vec<Value> => Array, PropertyMap => Object, Asset => Asset, Archive => Archive, ResourceReference => Resource
);

#[cfg(test)]
mod tests {
    use super::*;

    fn object(entries: &[(&str, Value)]) -> Value {
        Value::Object(
            entries.iter().map(|(key, value)| ((*key).to_owned(), value.clone())).collect(),
        )
    }

    #[test]
    fn a_secret_prints_masked() {
        let value = object(&[("password", Value::from("hunter2").into_secret())]);
        assert!(!format!("{value:?}").contains("hunter2"));
    }

    #[test]
    fn equivalence_ignores_marks_and_null_keys_but_not_empties() {
        let plain = object(&[("a", 1.into())]);
        assert!(
            plain.equivalent(&object(&[("a", Value::from(1).into_secret()), ("b", Value::Null)]))
        );
        assert!(!plain.equivalent(&object(&[("a", 1.into()), ("b", Value::Array(vec![]))])));
        assert!(!Value::Unknown.equivalent(&Value::Unknown));
    }
}
