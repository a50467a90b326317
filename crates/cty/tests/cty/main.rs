#![allow(clippy::unwrap_used, reason = "tests")]

mod codecs;
mod documents;
mod mapping;
mod planning;
mod round_trips;
mod stored;

use plumb_cty::bridge::{self, Definition, Kind, Origin};
use plumb_cty::{Cty, Field, Form, Type};
use plumb_value::{PropertyMap, Value};
use serde_json::Value as Json;

fn attribute(name: &str, ty: &str) -> Field {
    let quoted = if ty.starts_with('[') { ty.to_owned() } else { format!("\"{ty}\"") };
    Field::new(name, Type::parse(quoted.as_bytes()).unwrap())
}

fn computed(field: Field) -> Field {
    Field { computed: true, optional: false, ..field }
}

fn optional_computed(field: Field) -> Field {
    Field { computed: true, ..field }
}

fn required(field: Field) -> Field {
    Field { required: true, optional: false, ..field }
}

fn block(name: &str, nest: fn(Box<Type>) -> Type, max_items: usize, fields: Vec<Field>) -> Field {
    let form = Form::Block { min_items: 0, max_items };
    Field { form, ..Field::new(name, nest(Type::object(fields).into())) }
}

fn resource(name: &str, ty: Type) -> Definition {
    let (token, name) = (String::new(), name.to_owned());
    Definition {
        kind: Kind::Resource,
        token,
        name,
        version: 0,
        ty,
        deprecation: None,
        description: None,
    }
}

/// In `json`, `"?"` is an unknown and `{"secret": ..}` a secret.
fn properties(json: Json) -> PropertyMap {
    fn mark(value: &mut Value) {
        value.for_each_child_mut(mark);
        if value.as_str() == Some("?") {
            *value = Value::Unknown;
        } else if let Some(hidden) = value.as_object().and_then(|map| map.get("secret")) {
            *value = hidden.clone().into_secret();
        }
    }
    let mut value = plumb_value::json::from_plain(&json);
    mark(&mut value);
    value.as_object().unwrap().clone()
}

fn value(ty: &Type, json: Json) -> Cty {
    bridge::to_cty(ty, &properties(json), Origin::State).unwrap()
}
