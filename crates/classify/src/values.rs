//! The values that a field has, and the ways in which two of them can be alike.

use plumb_value::{PropertyMap, Value, json};

use crate::document;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    /// The program at the last apply.
    Applied,
    /// The program now.
    Program,
    /// The object as last read.
    Remote,
    /// The object as the last apply returned it.
    Baseline,
    /// The object as this apply returned it.
    After,
}

/// One for each [`Side`], in its order.
pub(crate) type Sides<'a> = [Option<&'a Value>; 5];

/// Where bridged providers note which inputs they filled in, in objects at any depth.
pub(crate) const DEFAULTS_KEY: &str = "__defaults";

/// Comparing each element of a list with every other is given up beyond this length.
const LONGEST_SEARCHED_LIST: usize = 64;

/// The value beneath its marks, unless it is null.
pub(crate) fn given(value: Option<&Value>) -> Option<&Value> {
    value.map(Value::reveal).filter(|value| !value.is_null())
}

/// Absent, null or an empty collection: servers use these for one another.
pub(crate) fn is_void(value: Option<&Value>) -> bool {
    match given(value) {
        None => true,
        Some(Value::Array(items)) => items.is_empty(),
        Some(Value::Object(map)) => fields(map).all(|(_, item)| is_void(Some(item))),
        Some(_) => false,
    }
}

fn fields(map: &PropertyMap) -> impl Iterator<Item = (&String, &Value)> {
    map.iter().filter(|(key, _)| *key != DEFAULTS_KEY)
}

/// Equal as a program's values are: only null equals absent.
pub(crate) fn identical(a: Option<&Value>, b: Option<&Value>) -> bool {
    a.unwrap_or(&Value::Null).equivalent(b.unwrap_or(&Value::Null))
}

/// Equal as remote values are: whatever [`is_void`] equals absent.
pub(crate) fn same(a: Option<&Value>, b: Option<&Value>) -> bool {
    match (given(a), given(b)) {
        (Some(Value::Object(a)), Some(Value::Object(b))) => {
            fields(a).all(|(key, item)| same(Some(item), b.get(key)))
                && fields(b).all(|(key, item)| a.contains_key(key) || is_void(Some(item)))
        }
        (Some(Value::Array(a)), Some(Value::Array(b))) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(Some(a), Some(b)))
        }
        _ => (is_void(a) && is_void(b)) || identical(a, b),
    }
}

/// No leaf that both have differs.
pub(crate) fn agree(a: Option<&Value>, b: Option<&Value>) -> bool {
    match (given(a), given(b)) {
        (Some(Value::Object(a)), Some(Value::Object(b))) => {
            fields(a).all(|(key, item)| agree(Some(item), b.get(key)))
        }
        (Some(Value::Array(a)), Some(Value::Array(b))) if a.len() == b.len() => {
            a.iter().zip(b).all(|(a, b)| agree(Some(a), Some(b)))
        }
        _ => is_void(a) || is_void(b) || identical(a, b),
    }
}

/// The other forms in which a server may give a declared value back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Likeness {
    /// `1k` is `1000`. Elsewhere such strings are names or versions, and differ.
    pub has_quantities: bool,
}

impl Likeness {
    /// The server kept all that was declared, though it may have added fields, changed the order of
    /// a list, the type of a scalar or the layout of a document.
    pub fn keeps(self, remote: Option<&Value>, declared: Option<&Value>) -> bool {
        self.keeps_by(remote, declared, |a, b| a == b)
    }

    /// The same, but for case and outer white space.
    pub fn resembles(self, remote: Option<&Value>, declared: Option<&Value>) -> bool {
        self.keeps_by(remote, declared, |a, b| a.trim().to_lowercase() == b.trim().to_lowercase())
    }

    fn keeps_by(
        self,
        remote: Option<&Value>,
        declared: Option<&Value>,
        alike: fn(&str, &str) -> bool,
    ) -> bool {
        let kept =
            |remote: &Value, declared: &Value| self.keeps_by(Some(remote), Some(declared), alike);
        match (given(remote), given(declared)) {
            _ if is_void(declared) => true,
            // No server gives content back in the form in which it was sent.
            (_, Some(Value::Asset(_) | Value::Archive(_) | Value::Resource(_))) => true,
            (Some(Value::Object(remote)), Some(Value::Object(declared))) => fields(declared)
                .all(|(key, item)| self.keeps_by(remote.get(key), Some(item), alike)),
            (Some(Value::Array(remote)), Some(Value::Array(declared))) => {
                let anywhere = |item: &Value| remote.iter().any(|other| kept(other, item));
                remote.len() == declared.len()
                    && (remote.iter().zip(declared).all(|(remote, item)| kept(remote, item))
                        || (remote.len() <= LONGEST_SEARCHED_LIST && declared.iter().all(anywhere)))
            }
            (Some(remote), Some(declared))
                if self.has_quantities && crate::same_quantity(remote, declared) =>
            {
                true
            }
            (Some(Value::String(a)), Some(Value::String(b))) => {
                alike(a, b) || document::only_layout_differs(a, b)
            }
            (Some(Value::String(text)), Some(other)) | (Some(other), Some(Value::String(text))) => {
                alike(text, &json::to_revealed_text(other))
                    || other.as_number().is_some_and(|number| text.parse().as_ref() == Ok(number))
            }
            _ => identical(remote, declared),
        }
    }
}
