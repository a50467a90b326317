//! From the JSON shapes to the model.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_value::{TypeToken, json};

use crate::spec::{AliasSpec, FunctionSpec, Properties, ResourceSpec, TypeSpec};
use crate::{FunctionSchema, ObjectType, Property, ResourceSchema, Type};

/// Resolves the references in one package's definitions.
pub(crate) struct Binder<'a> {
    pub package: &'a str,
    pub defines_type: &'a dyn Fn(&str) -> bool,
}

impl Binder<'_> {
    pub(crate) fn resource(
        &self,
        token: &str,
        spec: ResourceSpec,
    ) -> Result<ResourceSchema, String> {
        let aliases = spec.aliases.into_iter().flatten().filter_map(|alias| match alias {
            AliasSpec::Token(token) => Some(token),
            AliasSpec::Object { token } => token,
        });
        Ok(ResourceSchema {
            token: token.to_owned(),
            inputs: self.object(spec.input_properties, spec.required_inputs)?,
            outputs: self.object(spec.properties, spec.required)?,
            state_inputs: (spec.state_inputs)
                .map(|state| self.object(state.properties, state.required))
                .transpose()?,
            is_component: spec.is_component.unwrap_or_default(),
            type_aliases: aliases.filter(|token| !token.is_empty()).collect(),
            deprecation: non_empty(spec.deprecation_message),
            description: non_empty(spec.description),
        })
    }

    pub(crate) fn function(
        &self,
        token: &str,
        spec: FunctionSpec,
    ) -> Result<FunctionSchema, String> {
        let inputs = spec.inputs.unwrap_or_default();
        let outputs = spec.outputs.unwrap_or_default();
        // `outputs` is either an object written in place or any other type.
        let names_a_type = outputs.reference.is_some()
            || outputs.one_of.is_some()
            || outputs.additional_properties.is_some()
            || outputs.kind.as_deref().is_some_and(|kind| kind != "object");
        let returns = if names_a_type && outputs.properties.is_none() {
            self.value_type(&outputs).map_err(|cause| format!("its result {cause}"))?
        } else {
            Type::Object(Arc::new(self.object(outputs.properties, outputs.required)?))
        };
        Ok(FunctionSchema {
            token: token.to_owned(),
            inputs: self.object(inputs.properties, inputs.required)?,
            returns,
            deprecation: non_empty(spec.deprecation_message),
            description: non_empty(spec.description),
        })
    }

    /// An entry of `types`: an enum or an object.
    pub(crate) fn definition(&self, spec: TypeSpec) -> Result<Type, String> {
        if let Some(members) = spec.members.as_ref().filter(|members| !members.is_empty()) {
            let underlying = spec.kind.as_deref().and_then(primitive);
            return Ok(Type::Enum {
                underlying: Box::new(underlying.ok_or("an enum must be of a primitive type")?),
                values: members.iter().map(|member| json::from_plain(&member.value)).collect(),
            });
        }
        match spec.kind.as_deref().and_then(primitive) {
            Some(primitive) => Ok(primitive),
            None => Ok(Type::Object(Arc::new(self.object(spec.properties, spec.required)?))),
        }
    }

    pub(crate) fn object(
        &self,
        properties: Option<Properties>,
        required: Option<Vec<String>>,
    ) -> Result<ObjectType, String> {
        let required: BTreeSet<String> = required.into_iter().flatten().collect();
        let bind = |(name, spec): (String, TypeSpec)| match self
            .property(spec, required.contains(&name))
        {
            Ok(property) => Ok((name, property)),
            Err(cause) => Err(format!("property `{name}` {cause}")),
        };
        Ok(ObjectType {
            properties: properties.into_iter().flatten().map(bind).collect::<Result<_, _>>()?,
        })
    }

    fn property(&self, spec: TypeSpec, required: bool) -> Result<Property, String> {
        Ok(Property {
            value_type: self.value_type(&spec)?,
            required,
            secret: spec.secret.unwrap_or_default(),
            replace_on_changes: spec.replace_on_changes.unwrap_or_default(),
            default: spec.default.as_ref().map(json::from_plain),
            default_from_environment: spec
                .default_info
                .and_then(|info| info.environment)
                .unwrap_or_default(),
            constant: spec.constant.as_ref().map(json::from_plain),
            deprecation: non_empty(spec.deprecation_message),
            description: non_empty(spec.description),
            terraform_name: None,
        })
    }

    /// `plain` only says whether an SDK accepts an output there, so it changes no type here.
    /// The JSON parser has already bounded the depth.
    fn value_type(&self, spec: &TypeSpec) -> Result<Type, String> {
        let declared = spec.kind.as_deref().and_then(primitive);
        if let Some(reference) = spec.reference.as_deref().filter(|text| !text.is_empty()) {
            return self.reference(reference, declared);
        }
        if let Some(choices) = &spec.one_of {
            return choices
                .iter()
                .map(|choice| self.value_type(choice))
                .collect::<Result<_, _>>()
                .map(Type::Union);
        }
        match (spec.kind.as_deref(), &spec.items, &spec.additional_properties) {
            (Some("array"), Some(items), _) => Ok(Type::Array(Box::new(self.value_type(items)?))),
            (Some("array"), None, _) => Err("is an array with no `items`".to_owned()),
            (Some("object"), _, Some(values)) => Ok(Type::Map(Box::new(self.value_type(values)?))),
            (Some("object"), _, None) => Ok(Type::Map(Box::new(Type::String))),
            (Some(kind), ..) => declared.ok_or_else(|| format!("has the unknown type `{kind}`")),
            (None, ..) => Err("has no `type`, `$ref` or `oneOf`".to_owned()),
        }
    }

    /// `declared` is the `type` written beside the reference.
    fn reference(&self, reference: &str, declared: Option<Type>) -> Result<Type, String> {
        let malformed = || format!("has the malformed reference `{reference}`");
        let (document, fragment) = reference.split_once('#').ok_or_else(malformed)?;
        let fragment = fragment.trim_start_matches('/');
        if document == "pulumi.json" {
            return match fragment {
                "Any" | "Json" => Ok(Type::Any),
                "Asset" => Ok(Type::Asset),
                "Archive" => Ok(Type::Archive),
                _ => Err(malformed()),
            };
        }
        // Another document is `<anything>/<package>/v<version>/schema.json`.
        let package = match document {
            "" => self.package,
            _ => document.rsplit('/').nth(2).ok_or_else(malformed)?,
        };
        let (section, token) = fragment.split_once('/').unwrap_or((fragment, ""));
        let token = percent_decode(token).ok_or_else(malformed)?;
        match section {
            "provider" => Ok(Type::Resource(TypeToken::provider_of(package).to_string())),
            "resources" => Ok(Type::Resource(token)),
            "types" if package == self.package && (self.defines_type)(&token) => {
                Ok(Type::Named(token))
            }
            // Published schemas refer to types that they never define, and checking another
            // package's type would mean starting its provider. The provider checks such values.
            "types" => Ok(declared.unwrap_or(Type::Any)),
            _ => Err(malformed()),
        }
    }
}

fn primitive(kind: &str) -> Option<Type> {
    match kind {
        "boolean" => Some(Type::Bool),
        "integer" => Some(Type::Integer),
        "number" => Some(Type::Number),
        "string" => Some(Type::String),
        _ => None,
    }
}

fn percent_decode(text: &str) -> Option<String> {
    percent_encoding::percent_decode_str(text).decode_utf8().ok().map(String::from)
}

fn non_empty(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
