//! A resource's schema in the place of the drift rules that the protocol has no slot for.

use plumb_drift::{Role, Shape};

use crate::{Field, Type};

impl Type {
    /// In a program's spelling.
    pub fn drift_shape(&self) -> Shape {
        let field = |field: &Field| {
            let shape = field.single_item().unwrap_or(&field.ty).drift_shape();
            (field.property.clone(), (role(field), shape))
        };
        match self {
            Type::Object(_) => Shape::Object(self.fields().iter().map(field).collect()),
            Type::List(item) => Shape::List(item.drift_shape().into()),
            Type::Set(item) => Shape::Set(item.drift_shape().into()),
            Type::Map(item) => Shape::Map(item.drift_shape().into()),
            _ => Shape::Any,
        }
    }
}

fn role(field: &Field) -> Role {
    match field {
        _ if field.write_only => Role::WriteOnly,
        _ if !field.is_configurable() => Role::Output,
        _ if field.computed => Role::Defaulted,
        _ => Role::Input,
    }
}
