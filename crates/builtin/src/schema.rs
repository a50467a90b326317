//! The schema of the `pulumi` package, and the checks that it implies.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_schema::{FunctionSchema, ObjectType, PackageSchema, Property, ResourceSchema, Type};
use plumb_value::{PropertyMap, PropertyPath, TypeToken, Value};

use crate::change::given;

/// The schema of a package that is written in Rust and has no configuration.
pub(crate) struct BuiltinSchema {
    name: &'static str,
    resources: BTreeMap<String, Arc<ResourceSchema>>,
    functions: BTreeMap<String, Arc<FunctionSchema>>,
}

impl BuiltinSchema {
    pub fn new(
        name: &'static str,
        resources: Vec<ResourceSchema>,
        functions: Vec<FunctionSchema>,
    ) -> Arc<Self> {
        Arc::new(BuiltinSchema {
            name,
            resources: resources
                .into_iter()
                .map(|item| (item.token.clone(), Arc::new(item)))
                .collect(),
            functions: functions
                .into_iter()
                .map(|item| (item.token.clone(), Arc::new(item)))
                .collect(),
        })
    }

    /// Unknown properties, missing ones and wrong types.
    pub fn check(&self, token: &str, inputs: &PropertyMap) -> Diagnostics {
        let declared = match (self.resources.get(token), self.functions.get(token)) {
            (Some(resource), _) => &resource.inputs.properties,
            (_, Some(function)) => &function.inputs.properties,
            _ => return self.no_such(token).into(),
        };
        let unknown = inputs.keys().filter(|key| !declared.contains_key(*key)).map(|key| {
            Diagnostic::error(format!("`{token}` has no property `{key}`"))
                .for_path(PropertyPath::key(key))
                .suggesting(key, declared.keys())
        });
        let wrong = declared.iter().filter_map(|(key, property)| {
            let cause = match given(inputs, key) {
                Some(value) => format!("must be {}", mismatch(&property.value_type, value)?),
                None if property.value_type == Type::Any && inputs.contains_key(key) => {
                    return None;
                }
                None => property.required.then(|| "is required".to_owned())?,
            };
            Some(invalid(key, &cause))
        });
        unknown.chain(wrong).collect()
    }

    pub fn no_such(&self, token: &str) -> Diagnostic {
        Diagnostic::error(format!("the package `{}` has no `{token}`", self.name))
            .suggesting(token, self.resources.keys().chain(self.functions.keys()))
    }
}

pub(crate) fn invalid(key: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(format!("`{key}` {cause}")).for_path(PropertyPath::key(key))
}

/// What was expected and what was found, if they differ.
fn mismatch(expected: &Type, value: &Value) -> Option<String> {
    let wanted = match (expected, value.reveal()) {
        (_, Value::Unknown) | (Type::String, Value::String(_) | Value::Bytes(_)) => return None,
        (Type::String, _) => "a string",
        _ => return None,
    };
    Some(format!("{wanted}, not {}", value.kind()))
}

pub(crate) fn object<const N: usize>(properties: [(&str, Property, &str); N]) -> ObjectType {
    let described = properties.map(|(name, property, description)| {
        (name.to_owned(), Property { description: Some(description.into()), ..property })
    });
    ObjectType { properties: described.into() }
}

/// A resource whose outputs are its inputs and the `added` ones.
pub(crate) fn resource(
    token: &str,
    description: &str,
    inputs: ObjectType,
    mut added: ObjectType,
) -> ResourceSchema {
    for (name, property) in &inputs.properties {
        added.properties.entry(name.clone()).or_insert_with(|| property.clone());
    }
    ResourceSchema {
        token: token.into(),
        description: Some(description.into()),
        inputs,
        outputs: added,
        ..ResourceSchema::default()
    }
}

impl PackageSchema for BuiltinSchema {
    fn name(&self) -> &str {
        self.name
    }

    fn version(&self) -> Option<&str> {
        None
    }

    fn provider(&self) -> Result<Arc<ResourceSchema>, String> {
        let token = TypeToken::provider_of(self.name).to_string();
        Ok(Arc::new(ResourceSchema { token, ..ResourceSchema::default() }))
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.resources.keys().cloned().collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        self.functions.keys().cloned().collect()
    }

    fn resource(&self, token: &str) -> Result<Option<Arc<ResourceSchema>>, String> {
        Ok(self.resources.get(token).cloned())
    }

    fn function(&self, token: &str) -> Result<Option<Arc<FunctionSchema>>, String> {
        Ok(self.functions.get(token).cloned())
    }

    fn named_type(&self, _token: &str) -> Result<Option<Type>, String> {
        Ok(None)
    }
}
