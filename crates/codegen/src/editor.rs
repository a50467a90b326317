//! A JSON Schema with which an editor completes and checks a package's part of a YAML program.

use serde_json::{Map, Value as Json, json};

use crate::Files;
use crate::model::{Docs, Header, Kind, Package, Property, Type};

pub(crate) fn generate(package: &Package) -> Files {
    let mut definitions = Map::new();
    definitions.insert("expression".to_owned(), expression());
    for (index, object) in package.objects.iter().enumerate().filter(|(_, one)| one.is_input) {
        definitions.insert(format!("object{index}"), package.object_schema(&object.properties));
    }
    let resources = package.resources.iter().map(|one| (&one.header, &one.inputs[..]));
    let functions = package.functions.iter().map(|one| (&one.header, &one.inputs[..]));
    let invoke = package.choice("function", "arguments", functions);
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("A YAML program that uses {}", package.name),
        "type": "object",
        "properties": {
            "resources": {"additionalProperties": package.choice("type", "properties", resources)},
            "variables": {"additionalProperties": {"properties": {"fn::invoke": invoke}}},
        },
        "definitions": definitions,
    });
    Files::from([(format!("{}.schema.json", package.name), format!("{schema}\n"))])
}

/// What may stand for a value of any type: an interpolation, or a built-in function.
fn expression() -> Json {
    json!({"anyOf": [
        {"type": "null"},
        {"type": "string", "pattern": "\\$\\{"},
        {"type": "object", "minProperties": 1, "maxProperties": 1, "propertyNames": {"pattern": "^[fF][nN]::"}},
    ]})
}

/// The ways to write a token: in full, without its file, and without `index`.
pub(crate) fn spellings(header: &Header) -> Vec<String> {
    let mut spellings = vec![header.token.clone()];
    if let Some((package, _)) = header.token.split_once(':').filter(|(first, _)| *first != "pulumi")
    {
        let module = if header.module.is_empty() { "index" } else { &header.module };
        spellings.push(format!("{package}:{module}:{}", header.name));
        spellings.extend(header.module.is_empty().then(|| format!("{package}:{}", header.name)));
    }
    spellings.dedup();
    spellings.reverse();
    spellings
}

fn documented(mut schema: Json, docs: &Docs) -> Json {
    schema["description"] = docs.lines("Deprecated:").join("\n").into();
    if let Some(message) = &docs.deprecation {
        schema["deprecationMessage"] = message.as_str().into();
    }
    schema
}

impl Package {
    /// An object whose `selector` names one of `members`, and whose `inputs` are then that one's.
    fn choice<'a>(
        &self,
        selector: &str,
        inputs: &str,
        members: impl Iterator<Item = (&'a Header, &'a [Property])>,
    ) -> Json {
        // The types of other packages are not ours to judge.
        let mut tokens = vec![json!({"not": {"pattern": format!("^{}:", self.name)}})];
        let mut cases = vec![json!({"required": [selector]})];
        for (header, properties) in members {
            let spellings = json!({"enum": spellings(header)});
            let is_needed = properties.iter().any(Property::must_be_given);
            let mut then =
                json!({"properties": {inputs: or_expression(self.object_schema(properties))}});
            if is_needed {
                then["anyOf"] = json!([{"required": [inputs]}, {"required": ["get"]}]);
            }
            cases.push(json!({"if": {"properties": {selector: spellings}, "required": [selector]}, "then": then}));
            tokens.push(documented(spellings, &header.docs));
        }
        json!({"type": "object", "properties": {selector: {"type": "string", "anyOf": tokens}}, "allOf": cases})
    }

    fn object_schema(&self, properties: &[Property]) -> Json {
        let required = properties.iter().filter(|one| one.must_be_given()).map(|one| &one.name);
        let schema = |one: &Property| {
            (one.name.clone(), documented(self.value_schema(&one.value_type), &self.docs_of(one)))
        };
        json!({
            "type": "object",
            "properties": properties.iter().map(schema).collect::<Map<_, _>>(),
            "required": required.collect::<Vec<_>>(),
            "additionalProperties": false,
        })
    }

    fn value_schema(&self, value_type: &Type) -> Json {
        or_expression(match &value_type.kind {
            Kind::Any => return json!({}),
            Kind::Asset | Kind::Archive | Kind::Resource(_) | Kind::AnyResource => json!(false),
            Kind::Bool => json!({"type": "boolean"}),
            Kind::Integer => json!({"type": "integer"}),
            Kind::Number => json!({"type": "number"}),
            // A program's scalar keeps its text where a string is wanted.
            Kind::String => json!({"type": ["string", "number", "boolean"]}),
            Kind::Array(element) => json!({"type": "array", "items": self.value_schema(element)}),
            Kind::Map(element) => {
                json!({"type": "object", "additionalProperties": self.value_schema(element)})
            }
            Kind::Union(members) => {
                json!({"anyOf": members.iter().map(|one| self.value_schema(one)).collect::<Vec<_>>()})
            }
            Kind::Object(index) => json!({"$ref": format!("#/definitions/object{index}")}),
            Kind::Enum(index) => {
                json!({"enum": self.enums[*index].members.iter().map(|one| &one.value).collect::<Vec<_>>()})
            }
        })
    }
}

fn or_expression(schema: Json) -> Json {
    json!({"anyOf": [schema, {"$ref": "#/definitions/expression"}]})
}
