//! Rust values to and from property values.

use std::collections::BTreeMap;

use plumb_value::{Number, PropertyMap, Value};

use super::Kind;
use crate::{Error, Result};

/// A type that a field can have. Derive it for structs, and [`Choice`](crate::Choice) for enums.
pub trait Data: Sized + Send + Sync + 'static {
    /// Whether a field of this type may be left out.
    #[doc(hidden)]
    const OPTIONAL: bool = false;

    #[doc(hidden)]
    fn kind() -> Kind;

    /// Objects have Pulumi's names as keys, and none for a field that is `None`.
    fn to_value(&self) -> Value;

    /// Null gives `None`, or else the type's zero.
    fn from_value(value: &Value) -> Result<Self>;
}

/// What an object has at `key`; null if nothing.
pub(crate) fn child<'a>(value: &'a Value, key: &str) -> &'a Value {
    value.reveal().as_object().and_then(|map| map.get(key)).unwrap_or(&Value::Null)
}

pub(crate) fn into_map(value: Value) -> PropertyMap {
    match value {
        Value::Object(map) => map,
        _ => PropertyMap::new(),
    }
}

pub fn decode_field<T: Data>(object: &Value, key: &str) -> Result<T> {
    T::from_value(child(object, key)).map_err(|error| error.inside(key))
}

#[derive(Default)]
pub struct Encoder(PropertyMap);

impl Encoder {
    pub fn field(mut self, key: &str, data: &impl Data) -> Self {
        let value = data.to_value();
        if !value.is_null() {
            self.0.insert(key.to_owned(), value);
        }
        self
    }

    pub fn flatten(mut self, data: &impl Data) -> Self {
        self.0.append(&mut into_map(data.to_value()));
        self
    }

    pub fn finish(self) -> Value {
        Value::Object(self.0)
    }
}

/// Zero for null, and otherwise what `read` makes of the value.
pub(super) fn read_or_zero<T: Data + Default>(
    value: &Value,
    read: impl FnOnce(&Value) -> Option<T>,
) -> Result<T> {
    let expected = || Error::new(format!("expected {}", T::kind().expected()));
    if value.is_null() { Ok(T::default()) } else { read(value).ok_or_else(expected) }
}

/// Numbers go through their decimal text, in which the 32-bit 0.7 is 0.7.
macro_rules! numbers {
    ($($type:ty => $kind:expr,)*) => {$(
        impl Data for $type {
            fn kind() -> Kind {
                $kind
            }

            fn to_value(&self) -> Value {
                self.to_string().parse::<Number>().map_or(Value::Null, Value::Number)
            }

            fn from_value(value: &Value) -> Result<Self> {
                read_or_zero(value, |value| {
                    let number = value.as_number()?;
                    let read: Self = number.to_string().parse().ok()?;
                    // A number that is too large for a float parses as infinity.
                    ((read as f64).is_finite() == number.is_finite()).then_some(read)
                })
            }
        }
    )*};
}

numbers! {
    i32 => Kind::Integer(i32::MIN.into(), i32::MAX.into()),
    i64 => Kind::Integer(i64::MIN.into(), i64::MAX.into()),
    u32 => Kind::Integer(0, u32::MAX.into()),
    u64 => Kind::Integer(0, u64::MAX.into()),
    f32 => Kind::Float32,
    f64 => Kind::Float64,
}

impl Data for bool {
    fn kind() -> Kind {
        Kind::Bool
    }

    fn to_value(&self) -> Value {
        Value::Bool(*self)
    }

    fn from_value(value: &Value) -> Result<Self> {
        read_or_zero(value, Value::as_bool)
    }
}

impl Data for String {
    fn kind() -> Kind {
        Kind::Text(None)
    }

    fn to_value(&self) -> Value {
        self.as_str().into()
    }

    fn from_value(value: &Value) -> Result<Self> {
        read_or_zero(value, |value| value.as_str().map(str::to_owned))
    }
}

/// Anything at all.
impl Data for Value {
    fn kind() -> Kind {
        Kind::Any
    }

    fn to_value(&self) -> Value {
        self.clone()
    }

    fn from_value(value: &Value) -> Result<Self> {
        Ok(value.clone())
    }
}

/// The configuration of a provider that has none.
impl Data for () {
    fn kind() -> Kind {
        super::Structure::new("Nothing", "").into()
    }

    fn to_value(&self) -> Value {
        Encoder::default().finish()
    }

    fn from_value(_: &Value) -> Result<Self> {
        Ok(())
    }
}

impl<T: Data> Data for Option<T> {
    const OPTIONAL: bool = true;

    fn kind() -> Kind {
        T::kind()
    }

    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: &Value) -> Result<Self> {
        (!value.is_null()).then(|| T::from_value(value)).transpose()
    }
}

impl<T: Data> Data for Box<T> {
    const OPTIONAL: bool = T::OPTIONAL;

    fn kind() -> Kind {
        T::kind()
    }

    fn to_value(&self) -> Value {
        T::to_value(self)
    }

    fn from_value(value: &Value) -> Result<Self> {
        T::from_value(value).map(Box::new)
    }
}

impl<T: Data> Data for Vec<T> {
    const OPTIONAL: bool = true;

    fn kind() -> Kind {
        Kind::List(Box::new(T::kind()))
    }

    fn to_value(&self) -> Value {
        Value::Array(self.iter().map(T::to_value).collect())
    }

    fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Array(items) => items.iter().map(T::from_value).collect(),
            _ => read_or_zero(value, |_| None),
        }
    }
}

impl<T: Data> Data for BTreeMap<String, T> {
    const OPTIONAL: bool = true;

    fn kind() -> Kind {
        Kind::Map(Box::new(T::kind()))
    }

    fn to_value(&self) -> Value {
        Value::Object(self.iter().map(|(key, item)| (key.clone(), item.to_value())).collect())
    }

    fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Object(map) => {
                map.iter().map(|(key, item)| Ok((key.clone(), T::from_value(item)?))).collect()
            }
            _ => read_or_zero(value, |_| None),
        }
    }
}
