//! Properties, and a name for each object type: that of its owner, then that of its property.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::{Section, describe, joined, object_spec, text};
use crate::bridge::singular::singular;
use crate::{Field, Object, Type};

pub(super) const ANY: &str = "pulumi.json#/Any";
const WRITE_ONLY: &str = "Write-only: it is sent to the provider and never stored.";

/// Where an object type is used, which decides its module and what it calls required.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Resource,
    Provider,
    Config,
    /// An argument of a data source, which is among its results too.
    Argument,
    Result,
    Function,
}

pub(super) fn is_needed_input(field: &Field) -> bool {
    !field.optional && !field.computed
}

pub(super) fn is_always_output(field: &Field) -> bool {
    !field.optional || field.computed
}

pub(super) fn names_where(fields: &[Field], test: impl Fn(&Field) -> bool) -> Vec<&str> {
    fields.iter().filter(|field| test(field)).map(|field| field.property.as_str()).collect()
}

pub(super) struct Types {
    package: String,
    /// What each token stands for.
    declared: BTreeMap<String, (Arc<Object>, Role)>,
    specs: Section,
}

impl Types {
    pub(super) fn new(package: &str) -> Self {
        Types { package: package.to_owned(), declared: BTreeMap::new(), specs: Section::new() }
    }

    pub(super) fn finish(self) -> Section {
        self.specs
    }

    pub(super) fn properties(
        &mut self,
        owner: &str,
        fields: &[Field],
        role: Role,
    ) -> Map<String, Json> {
        let entry =
            |field: &Field| (field.property.clone(), self.property(owner, field, fields, role));
        fields.iter().map(entry).collect()
    }

    pub(super) fn property(
        &mut self,
        owner: &str,
        field: &Field,
        siblings: &[Field],
        role: Role,
    ) -> Json {
        let ty = field.single_item().unwrap_or(&field.ty);
        let name = match ty {
            _ if owner.is_empty() => field.property.clone(),
            Type::List(_) | Type::Set(_) if role != Role::Function => {
                joined(owner, &singular(&field.property))
            }
            _ => joined(owner, &field.property),
        };
        let mut spec = self.reference(&name, ty, role);
        let own = field.description.as_deref().map(|text| in_our_names(text, siblings));
        let description = match own {
            Some(own) if field.write_only => Some(format!("{own}\n\n{WRITE_ONLY}")),
            own => own.or_else(|| field.write_only.then(|| WRITE_ONLY.to_owned())),
        };
        let deprecation = field.deprecation.as_deref().map(|text| in_our_names(text, siblings));
        describe(&mut spec, description.as_deref(), deprecation.as_deref());
        if field.sensitive || field.write_only {
            spec.insert("secret".into(), true.into());
        }
        spec.into()
    }

    /// `name` is for the object type in `ty`, if there is one.
    pub(super) fn reference(&mut self, name: &str, ty: &Type, role: Role) -> Map<String, Json> {
        let single = |key: &str, value: &str| Map::from_iter([(key.to_owned(), value.into())]);
        let (kind, key, item) = match ty {
            Type::Bool => return single("type", "boolean"),
            Type::Number => return single("type", "number"),
            Type::String => return single("type", "string"),
            Type::Dynamic | Type::Tuple(_) => return single("$ref", ANY),
            Type::Object(object) => {
                return single("$ref", &format!("#/types/{}", self.declare(name, object, role)));
            }
            Type::List(item) | Type::Set(item) => ("array", "items", item),
            Type::Map(item) => ("object", "additionalProperties", item),
        };
        let mut spec = single("type", kind);
        spec.insert(key.into(), self.reference(name, item, role).into());
        spec
    }

    /// The type's token. `FooBar` + `baz` and `Foo` + `barBaz` clash; the later one gets `V2`.
    fn declare(&mut self, usual: &str, object: &Arc<Object>, role: Role) -> String {
        let module = if role == Role::Config { "config" } else { "index" };
        let mut name = usual.to_owned();
        for variant in 2.. {
            let token = format!("{}:{module}/{name}:{name}", self.package);
            match self.declared.get(&token) {
                Some((earlier, its_role)) if earlier == object && *its_role == role => {
                    return token;
                }
                Some(_) => name = format!("{usual}V{variant}"),
                None => break,
            }
        }
        let token = format!("{}:{module}/{name}:{name}", self.package);
        self.declared.insert(token.clone(), (Arc::clone(object), role));
        let spec = self.object_type(&name, object.fields(), role);
        self.specs.insert(token.clone(), text(&spec));
        token
    }

    /// One type serves inputs and outputs. Where either needs other properties than `required`
    /// lists, the hints for Node.js say so.
    fn object_type(&mut self, name: &str, fields: &[Field], role: Role) -> Json {
        let (inputs, outputs) = match role {
            Role::Function => (names_where(fields, |_| true), names_where(fields, |_| true)),
            Role::Provider => (names_where(fields, is_needed_input), Vec::new()),
            Role::Config | Role::Result => (Vec::new(), names_where(fields, is_always_output)),
            Role::Resource | Role::Argument => {
                (names_where(fields, is_needed_input), names_where(fields, is_always_output))
            }
        };
        let (required, hint, mut others) = match role {
            Role::Resource | Role::Provider => (inputs, "requiredOutputs", outputs),
            _ => (outputs, "requiredInputs", inputs),
        };
        let differs = others != required;
        let mut spec = object_spec(self.properties(name, fields, role), required);
        if differs {
            others.sort_unstable();
            spec["language"] = json!({"nodejs": {hint: others}});
        }
        spec
    }
}

/// `text` with each sibling that it names in backticks spelled as programs do.
fn in_our_names(text: &str, siblings: &[Field]) -> String {
    let respell = |(index, part)| {
        let sibling = || siblings.iter().find(|field| field.name == part);
        (index % 2 == 1).then(sibling).flatten().map_or(part, |field| field.property.as_str())
    };
    text.split('`').enumerate().map(respell).collect::<Vec<&str>>().join("`")
}
