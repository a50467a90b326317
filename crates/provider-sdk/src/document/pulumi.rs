//! Pulumi's JSON schema.

use plumb_value::json::to_revealed_text;
use serde_json::{Map, Value as Json, json};

use super::describe;
use crate::lifecycle::{Session, drift_rules};
use crate::model::{Field, Kind, Structure};
use crate::package::{Behaviour, Member};
use crate::{Description, Package, Protocol, Provider};

/// The package's schema in Pulumi's format, from which SDKs are generated.
pub fn schema<P: Provider>() -> String {
    schema_of(&Session::<P>::new(Protocol::Pulumi))
}

pub(crate) fn schema_of<P: Provider>(session: &Session<P>) -> String {
    let package = &session.package;
    let mut writer = Writer { package, types: Map::new() };
    let (mut resources, mut functions) = (Map::new(), Map::new());
    for member in &package.resources {
        let resource = writer.resource(member, Side::Outputs);
        resources.insert(package.token(member.description.name), resource);
    }
    for member in &package.components {
        let mut component = writer.resource(member, Side::Results);
        component["isComponent"] = true.into();
        resources.insert(package.token(member.description.name), component);
    }
    for member in &package.data_sources {
        let root = member.root(Protocol::Pulumi);
        let mut function = heading(root, &member.description);
        function["inputs"] = writer.object(root, Side::Inputs);
        function["outputs"] = writer.object(root, Side::Outputs);
        functions.insert(package.token(member.description.name), function);
    }
    let (settings, required) = writer.properties(&session.settings, Side::Inputs);
    let mut document = json!({
        "name": package.name,
        "description": package.about,
        "config": {"variables": settings, "defaults": required},
        "provider": {"description": session.settings.about, "inputProperties": settings},
        "resources": resources,
        "functions": functions,
        "types": writer.types,
    });
    package.version.into_iter().for_each(|version| document["version"] = version.into());
    (package.amend_schema)(&mut document);
    format!("{document:#}")
}

/// The reply to `GetMapping` with the key `plumb/drift`.
pub(crate) fn rules_of<P: Provider>(session: &Session<P>) -> String {
    let package = &session.package;
    // A raw resource's fields imply no rules, since the SDK does not compare them.
    let no_fields = Structure::new("", "");
    let items = package.resources.iter().filter_map(|member| {
        let root = match member.behaviour {
            Behaviour::Typed(_) => member.root(Protocol::Pulumi),
            Behaviour::Raw(_) if member.description.rules.is_empty() => return None,
            Behaviour::Raw(_) => &no_fields,
        };
        Some(drift_rules(&package.token(member.description.name), &member.description, root))
    });
    items.collect::<Json>().to_string()
}

fn heading(root: &Structure, description: &Description) -> Json {
    let about = [root.about, description.on_delete.unwrap_or_default()].join("\n\n");
    let mut heading = json!({"description": about.trim()});
    description.deprecated.into_iter().for_each(|it| heading["deprecationMessage"] = it.into());
    heading
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Inputs,
    Outputs,
    /// The outputs of a component, which does not repeat its inputs.
    Results,
    /// A nested type, which both sides share.
    Both,
}

struct Writer<'a, P> {
    package: &'a Package<P>,
    types: Map<String, Json>,
}

impl<P> Writer<'_, P> {
    fn resource<B>(&mut self, member: &Member<B>, outputs: Side) -> Json {
        let root = member.root(Protocol::Pulumi);
        let mut resource = heading(root, &member.description);
        let (inputs, required) = self.properties(root, Side::Inputs);
        (resource["inputProperties"], resource["requiredInputs"]) = (inputs, required);
        (resource["properties"], resource["required"]) = self.properties(root, outputs);
        resource
    }

    fn object(&mut self, structure: &Structure, side: Side) -> Json {
        let (properties, required) = self.properties(structure, side);
        json!({"type": "object", "properties": properties, "required": required})
    }

    /// And the names of those that are always there.
    fn properties(&mut self, structure: &Structure, side: Side) -> (Json, Json) {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for field in &structure.fields {
            let (is_listed, is_required) = match side {
                Side::Inputs => (!field.output, field.required),
                Side::Outputs => (field.refused.is_none(), !field.is_optional_type),
                Side::Results => (field.output, !field.is_optional_type),
                Side::Both => (true, field.required),
            };
            if is_listed {
                properties.insert(field.name.into(), self.property(field, side));
                required.extend(is_required.then_some(field.name));
            }
        }
        (properties.into(), required.into())
    }

    fn property(&mut self, field: &Field, side: Side) -> Json {
        let mut property = self.type_of(&field.kind);
        property["description"] = describe(field).into();
        if field.secret {
            property["secret"] = true.into();
        }
        if let Some(message) = field.refused.or(field.deprecated) {
            property["deprecationMessage"] = message.into();
        }
        // An SDK fills in a default itself, which would then win over the environment.
        let is_scalar = !matches!(field.kind, Kind::List(_) | Kind::Map(_) | Kind::Object(_));
        let default = field.default.as_ref().filter(|_| is_scalar && field.env.is_none());
        if let Some(default) = default.filter(|_| side != Side::Outputs) {
            property["default"] =
                serde_json::from_str(&to_revealed_text(default)).unwrap_or_default();
        }
        property
    }

    fn type_of(&mut self, kind: &Kind) -> Json {
        match kind {
            Kind::Bool => json!({"type": "boolean"}),
            Kind::Integer(..) => json!({"type": "integer"}),
            Kind::Float32 | Kind::Float64 => json!({"type": "number"}),
            Kind::Text(_) | Kind::Choice(_) => json!({"type": "string"}),
            Kind::List(item) => json!({"type": "array", "items": self.type_of(item)}),
            Kind::Map(item) => {
                json!({"type": "object", "additionalProperties": self.type_of(item)})
            }
            Kind::Any => json!({"$ref": "pulumi.json#/Any"}),
            Kind::Object(structure) => {
                let token = self.package.type_token(structure);
                // One that is used both ways is described as an input.
                if !self.types.contains_key(&token) || structure.fields.iter().any(|it| !it.output)
                {
                    let mut object = self.object(structure, Side::Both);
                    object["description"] = structure.about.into();
                    self.types.insert(token.clone(), object);
                }
                json!({"$ref": format!("#/types/{token}")})
            }
        }
    }
}
