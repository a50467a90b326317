//! Terraform's values to and from property values.

use std::time::Duration;

use plumb_cty::{Cty, Type, msgpack};
use plumb_diag::Diagnostic;
use plumb_proto::tfplugin6::DynamicValue;
use plumb_value::Value;

use crate::Description;
use crate::model::{Field, Form, Kind, Structure, child, parse_duration};

pub(super) const ID: &str = "id";
pub(super) const TIMEOUTS: &str = "timeouts";
pub(super) const OPERATIONS: [&str; 4] = ["create", "read", "update", "delete"];

/// A struct with its Terraform type, which for a resource also has `id` and perhaps `timeouts`.
pub(super) struct Layout<'a> {
    pub root: &'a Structure,
    pub ty: Type,
}

/// Whether a single struct is written as a list of at most one.
pub(super) fn is_wrapped(field: &Field) -> bool {
    field.form == Form::Block && matches!(field.kind, Kind::Object(_))
}

fn fields(structure: &Structure) -> Vec<plumb_cty::Field> {
    structure.fields.iter().map(|it| plumb_cty::Field::new(it.terraform, field_type(it))).collect()
}

pub(super) fn field_type(field: &Field) -> Type {
    match (type_of(&field.kind), is_wrapped(field), field.set) {
        (Type::List(item), _, true) => Type::Set(item),
        (item, true, true) => Type::Set(item.into()),
        (item, true, false) => Type::List(item.into()),
        (other, ..) => other,
    }
}

fn type_of(kind: &Kind) -> Type {
    match kind {
        Kind::Bool => Type::Bool,
        Kind::Integer(..) | Kind::Float32 | Kind::Float64 => Type::Number,
        Kind::Text(_) | Kind::Choice(_) => Type::String,
        // The elements of a collection must all have one type.
        _ if matches!(kind.element(), Kind::Any) => Type::Dynamic,
        Kind::List(item) => Type::List(type_of(item).into()),
        Kind::Map(item) => Type::Map(type_of(item).into()),
        _ => Type::object(kind.structure().map(fields).unwrap_or_default()),
    }
}

impl<'a> Layout<'a> {
    pub fn plain(root: &'a Structure) -> Self {
        Layout { root, ty: Type::object(fields(root)) }
    }

    pub fn resource(root: &'a Structure, description: &Description) -> Self {
        let text = |name| plumb_cty::Field::new(name, Type::String);
        let timeouts =
            |_| plumb_cty::Field::new(TIMEOUTS, Type::object(OPERATIONS.map(text).into()));
        let extra = description.timeout.map(timeouts).into_iter().chain([text(ID)]);
        Layout { root, ty: Type::object(fields(root).into_iter().chain(extra).collect()) }
    }

    pub fn decode(&self, value: Option<&DynamicValue>) -> Result<Cty, Diagnostic> {
        let decoded = match value {
            Some(value) if !value.msgpack.is_empty() => msgpack::decode(&self.ty, &value.msgpack),
            Some(value) if !value.json.is_empty() => plumb_cty::json::decode(&self.ty, &value.json),
            _ => Ok(Cty::Null),
        };
        decoded.map_err(|error| Diagnostic::error(format!("the host sent a bad value: {error}")))
    }

    pub fn encode(&self, value: &Cty) -> Option<DynamicValue> {
        Some(DynamicValue { msgpack: msgpack::encode(&self.ty, value), json: Vec::new() })
    }

    pub fn value(&self, object: &Cty) -> Value {
        read_object(self.root, &self.ty, object)
    }

    pub fn cty(&self, value: &Value) -> Cty {
        write_object(self.root, &self.ty, value)
    }

    pub fn id(&self, object: &Cty) -> String {
        text(member(&self.ty, object, ID)).unwrap_or_default().to_owned()
    }

    /// Adds the ID, and the `timeouts` of `like`.
    pub fn complete(&self, mut object: Cty, id: Cty, like: &Cty) -> Cty {
        for (name, value) in [(ID, id), (TIMEOUTS, member(&self.ty, like, TIMEOUTS).clone())] {
            let is_ours = self.root.fields.iter().all(|field| field.terraform != name);
            if let Some((index, _)) = self.ty.field(name).filter(|_| is_ours) {
                object.set_field(index, value);
            }
        }
        object
    }

    fn timeout_text<'v>(&self, object: &'v Cty, operation: &str) -> Option<&'v str> {
        let (index, field) = self.ty.field(TIMEOUTS)?;
        text(member(&field.ty, object.item(index), operation))
    }

    pub fn timeout(&self, object: &Cty, operation: &str) -> Option<Duration> {
        parse_duration(self.timeout_text(object, operation)?)
    }

    pub fn check_timeouts(&self, config: &Cty) -> Result<(), Diagnostic> {
        let is_malformed = |operation: &&str| {
            self.timeout_text(config, operation).is_some_and(|it| parse_duration(it).is_none())
        };
        OPERATIONS.into_iter().find(is_malformed).map_or(Ok(()), |operation| {
            Err(Diagnostic::error(format!(
                "`timeouts.{operation}` must be a duration such as `30m`"
            )))
        })
    }
}

fn member<'a>(ty: &Type, object: &'a Cty, name: &str) -> &'a Cty {
    ty.field(name).map_or(&Cty::Null, |(index, _)| object.item(index))
}

fn text(value: &Cty) -> Option<&str> {
    if let Cty::String(text) = value { Some(text) } else { None }
}

fn item_type(ty: &Type) -> &Type {
    match ty {
        Type::List(item) | Type::Set(item) | Type::Map(item) => item,
        _ => &Type::Dynamic,
    }
}

fn read_object(structure: &Structure, ty: &Type, object: &Cty) -> Value {
    let entry = |field: &Field| {
        let (index, typed) = ty.field(field.terraform)?;
        let value = match object.item(index) {
            // A configuration cannot tell no blocks from none.
            Cty::List(items) | Cty::Set(items) if field.form == Form::Block && items.is_empty() => {
                Value::Null
            }
            Cty::List(items) | Cty::Set(items) if is_wrapped(field) => {
                read(&field.kind, item_type(&typed.ty), items.first()?)
            }
            other => read(&field.kind, &typed.ty, other),
        };
        (!value.is_null()).then(|| (field.name.to_owned(), value))
    };
    Value::Object(structure.fields.iter().filter_map(entry).collect())
}

fn read(kind: &Kind, ty: &Type, value: &Cty) -> Value {
    let item = match kind {
        Kind::List(item) | Kind::Map(item) => item,
        _ => &Kind::Any,
    };
    match (kind, ty, value) {
        (.., Cty::Null) => Value::Null,
        (.., Cty::Unknown) => Value::Unknown,
        (.., Cty::Bool(flag)) => Value::Bool(*flag),
        (.., Cty::Number(number)) => Value::Number(number.clone()),
        (.., Cty::String(text)) => text.as_str().into(),
        (.., Cty::Typed(typed)) => read(&Kind::Any, &typed.0, &typed.1),
        (_, Type::Tuple(types), Cty::List(items)) => {
            Value::Array(types.iter().zip(items).map(|(ty, it)| read(item, ty, it)).collect())
        }
        (.., Cty::List(items) | Cty::Set(items)) => {
            Value::Array(items.iter().map(|it| read(item, item_type(ty), it)).collect())
        }
        (.., Cty::Map(entries)) => Value::Object(
            entries.iter().map(|(key, it)| (key.clone(), read(item, item_type(ty), it))).collect(),
        ),
        (Kind::Object(structure), _, Cty::Object(_)) => read_object(structure, ty, value),
        (.., Cty::Object(items)) => {
            let entry = |(field, it): (&plumb_cty::Field, _)| {
                (field.name.clone(), read(item, &field.ty, it))
            };
            Value::Object(ty.fields().iter().zip(items).map(entry).collect())
        }
    }
}

fn sequence(ty: &Type, items: Vec<Cty>) -> Cty {
    if matches!(ty, Type::Set(_)) { Cty::set(items) } else { Cty::List(items) }
}

fn write_object(structure: &Structure, ty: &Type, value: &Value) -> Cty {
    let mut object = Cty::blank(ty);
    for field in &structure.fields {
        let Some((index, plumb_cty::Field { ty, .. })) = ty.field(field.terraform) else {
            continue;
        };
        let written = match child(value, field.name) {
            Value::Null if field.form == Form::Block => sequence(ty, Vec::new()),
            single @ Value::Object(_) if is_wrapped(field) => {
                sequence(ty, vec![write(&field.kind, item_type(ty), single)])
            }
            other => write(&field.kind, ty, other),
        };
        object.set_field(index, written);
    }
    object
}

fn write(kind: &Kind, ty: &Type, value: &Value) -> Cty {
    match (kind, ty, value) {
        (.., Value::Null | Value::Unknown) => typed(value).1,
        (_, Type::Dynamic, _) => Cty::Typed(Box::new(typed(value))),
        (Kind::Object(structure), ..) => write_object(structure, ty, value),
        (Kind::List(item), _, Value::Array(items)) => {
            sequence(ty, items.iter().map(|it| write(item, item_type(ty), it)).collect())
        }
        (Kind::Map(item), _, Value::Object(map)) => Cty::Map(
            map.iter().map(|(key, it)| (key.clone(), write(item, item_type(ty), it))).collect(),
        ),
        _ => typed(value).1,
    }
}

/// A free-form value, with the type that it would have as a literal.
fn typed(value: &Value) -> (Type, Cty) {
    match value {
        Value::Bool(flag) => (Type::Bool, Cty::Bool(*flag)),
        Value::Number(number) => (Type::Number, Cty::Number(number.clone())),
        Value::String(text) => (Type::String, Cty::String(text.clone())),
        Value::Array(items) => {
            let (types, items) = items.iter().map(typed).unzip();
            (Type::Tuple(types), Cty::List(items))
        }
        Value::Object(map) => {
            let entry = |(key, value): (&String, &Value)| {
                let (ty, item) = typed(value);
                (plumb_cty::Field::new(key, ty), item)
            };
            let (fields, items) = map.iter().map(entry).unzip();
            (Type::object(fields), Cty::Object(items))
        }
        Value::Unknown => (Type::Dynamic, Cty::Unknown),
        _ => (Type::Dynamic, Cty::Null),
    }
}
