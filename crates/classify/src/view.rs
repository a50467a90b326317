//! A remote object in the shape of its inputs.

use plumb_drift::{Role, Shape};
use plumb_schema::ResourceSchema;
use plumb_value::{PropertyMap, Value};

use crate::kubernetes;
use crate::walk::is_internal;

/// The outputs that a program could have set. Without a `shape`, those are only the ones for which
/// `is_input` holds.
pub fn input_view_of<'a>(
    type_token: &str,
    outputs: impl IntoIterator<Item = (&'a String, &'a Value)>,
    shape: Option<&Shape>,
    is_input: impl Fn(&str) -> bool,
) -> PropertyMap {
    let mut view = settable(outputs, shape, is_input);
    if kubernetes::serves(type_token, shape) {
        kubernetes::drop_bookkeeping(&mut view);
    }
    view
}

/// As [`input_view_of`], where the type is not known: what looks like a Kubernetes object is taken
/// for one.
pub fn input_view<'a>(
    outputs: impl IntoIterator<Item = (&'a String, &'a Value)>,
    shape: Option<&Shape>,
    is_input: impl Fn(&str) -> bool,
) -> PropertyMap {
    let mut view = settable(outputs, shape, is_input);
    kubernetes::drop_bookkeeping(&mut view);
    view
}

fn settable<'a>(
    outputs: impl IntoIterator<Item = (&'a String, &'a Value)>,
    shape: Option<&Shape>,
    is_input: impl Fn(&str) -> bool,
) -> PropertyMap {
    let mut view = PropertyMap::new();
    for (key, value) in
        outputs.into_iter().filter(|(key, value)| !is_internal(key) && !value.is_null())
    {
        let (role, shape) = shape.map_or((Role::Output, &Shape::Any), |shape| shape.field(key));
        if role != Role::Output || is_input(key) {
            let mut value = value.clone();
            drop_outputs(&mut value, shape);
            view.insert(key.clone(), value);
        }
    }
    view
}

fn drop_outputs(value: &mut Value, shape: &Shape) {
    match (value, shape) {
        (_, Shape::Any) => {}
        (Value::Secret(secret), _) => drop_outputs(secret.reveal_mut(), shape),
        (Value::Array(items), _) => {
            items.iter_mut().for_each(|item| drop_outputs(item, shape.item()))
        }
        (Value::Object(map), _) => map.retain(|key, item| {
            let (role, shape) = shape.field(key);
            drop_outputs(item, shape);
            role != Role::Output
        }),
        _ => {}
    }
}

/// Which top-level properties of a Pulumi resource are inputs, and which of those never come back.
pub fn shape_of(resource: &ResourceSchema) -> Shape {
    let field = |key: &String| {
        let is_returned = resource.outputs.properties.contains_key(key);
        (key.clone(), (if is_returned { Role::Input } else { Role::WriteOnly }, Shape::Any))
    };
    Shape::Object(resource.inputs.properties.keys().map(field).collect())
}
