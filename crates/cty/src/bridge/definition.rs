//! One resource type, data source or provider configuration, as programs see it.

use std::sync::Arc;

use plumb_schema::{self as schema, FunctionSchema, ObjectType, Property, ResourceSchema};

use super::names::camel_case;
use crate::{Cty, Field, Object, Type};

/// The input that lists which others were filled in for the program.
pub const AUTO_NAMED_KEY: &str = "__defaults";

/// The bridge's ID for an object that has none.
const MISSING_ID: &str = "missing ID";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Provider,
    Resource,
    DataSource,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub kind: Kind,
    pub token: String,
    /// Terraform's, such as `random_id`.
    pub name: String,
    pub version: i64,
    /// An object type.
    pub ty: Type,
    pub deprecation: Option<String>,
    pub description: Option<String>,
}

impl Definition {
    /// Renames the attributes of a resource that clash with the properties of every resource.
    /// `prefix` is what the package's Terraform names start with.
    pub fn avoid_reserved_names(&mut self, package: &str, prefix: &str) {
        let Type::Object(object) = &mut self.ty else { return };
        let object = Arc::make_mut(object);
        let stem = self.name.strip_prefix(prefix).filter(|stem| !stem.is_empty());
        let stem = stem.unwrap_or(&self.name).trim_start_matches('_');
        let package = package.replace('-', "_");
        if object.field("id").is_some_and(|(_, id)| id.is_configurable() || id.ty != Type::String) {
            let names = [stem, &format!("{package}_{stem}"), "resource", &package];
            rename(object, "id", &names.map(|name| format!("{name}_id")));
        }
        rename(object, "urn", &[format!("{package}_urn")]);
        rename(object, "pulumi", &["pulumi_info".to_owned()]);
    }

    /// The field that holds the resource's ID, with its position.
    pub fn id_field(&self) -> Option<(usize, &Field)> {
        (self.ty.field("id")).filter(|(_, id)| {
            id.required || (id.computed && (id.optional || id.ty == Type::String))
        })
    }

    pub fn id(&self, state: &Cty) -> String {
        match self.id_field().map(|(index, _)| state.item(index)) {
            Some(Cty::String(id)) if !id.is_empty() => id.clone(),
            Some(Cty::Number(id)) => id.to_string(),
            _ => MISSING_ID.to_owned(),
        }
    }

    /// Whether `name` gets a generated value when the program gives none.
    pub fn is_auto_named(&self) -> bool {
        self.kind == Kind::Resource
            && (self.ty.field("name"))
                .is_some_and(|(_, name)| name.is_configurable() && name.ty == Type::String)
    }

    pub fn resource_schema(&self) -> ResourceSchema {
        let mut inputs = object_type(&self.ty, Side::Input);
        if let Some(name) = inputs.properties.get_mut("name").filter(|_| self.is_auto_named()) {
            name.required = false;
        }
        let mut outputs = object_type(&self.ty, Side::Output);
        if self.kind == Kind::Resource {
            outputs.properties.remove("id");
        }
        let mut state_inputs = outputs.clone();
        state_inputs.properties.values_mut().for_each(|property| property.required = false);
        ResourceSchema {
            token: self.token.clone(),
            inputs,
            outputs,
            state_inputs: (self.kind == Kind::Resource).then_some(state_inputs),
            deprecation: self.deprecation.clone(),
            description: self.description.clone(),
            ..ResourceSchema::default()
        }
    }

    pub fn function_schema(&self) -> FunctionSchema {
        FunctionSchema {
            token: self.token.clone(),
            inputs: object_type(&self.ty, Side::Input),
            returns: schema_type(&self.ty, Side::Output),
            deprecation: self.deprecation.clone(),
            description: self.description.clone(),
        }
    }
}

fn rename(object: &mut Object, name: &str, candidates: &[String]) {
    let free = candidates.iter().find(|candidate| object.field(candidate).is_none());
    if let (Some((index, _)), Some(free)) = (object.field(name), free) {
        object.fields[index].property = camel_case(free);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Input,
    Output,
}

pub(super) fn object_type(ty: &Type, side: Side) -> ObjectType {
    let property = |field: &Field| Property {
        required: field.required || (side == Side::Output && field.computed),
        secret: field.sensitive || field.write_only,
        deprecation: field.deprecation.clone(),
        description: field.description.clone(),
        terraform_name: (field.name != field.property).then(|| field.name.clone()),
        ..Property::optional(schema_type(field.single_item().unwrap_or(&field.ty), side))
    };
    let fields = ty.fields().iter().filter(|field| side == Side::Output || field.is_configurable());
    ObjectType {
        properties: fields.map(|field| (field.property.clone(), property(field))).collect(),
    }
}

pub(super) fn schema_type(ty: &Type, side: Side) -> schema::Type {
    match ty {
        Type::Bool => schema::Type::Bool,
        Type::Number => schema::Type::Number,
        Type::String => schema::Type::String,
        Type::Dynamic | Type::Tuple(_) => schema::Type::Any,
        Type::List(item) | Type::Set(item) => schema::Type::Array(schema_type(item, side).into()),
        Type::Map(item) => schema::Type::Map(schema_type(item, side).into()),
        Type::Object(_) => schema::Type::Object(object_type(ty, side).into()),
    }
}
