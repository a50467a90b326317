//! A whole package in Pulumi's schema format, from which SDKs and reference pages are made.

mod types;

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value as Json, json};

use super::names::capitalized;
use super::{Definition, Function, Kind, Parameters};
use crate::{Field, Type};
use types::{Role, Types, is_always_output, is_needed_input, names_where};

const BASE_PLUGIN: &str = "terraform-provider";

/// Takes a provider's definitions one by one. Each is kept as text, since all of a large
/// provider's would take gigabytes as a tree.
pub struct PackageDocument {
    name: String,
    header: Map<String, Json>,
    types: Types,
    resources: Section,
    functions: Section,
}

type Section = BTreeMap<String, Box<RawValue>>;

impl PackageDocument {
    /// `base_version` is that of Pulumi's `terraform-provider` plugin, for SDKs to name.
    pub fn new(name: &str, version: &str, parameters: &Parameters, base_version: &str) -> Self {
        let mut header = object(json!({
            "name": name,
            "version": version,
            "description": format!("The Terraform provider {name}."),
            "meta": {"moduleFormat": "(.*)(?:/[^/]*)"},
            "language": languages(name, version),
            "parameterization": {
                "baseProvider": {"name": BASE_PLUGIN, "version": base_version},
                "parameter": STANDARD.encode(parameters.encode()),
            },
        }));
        let address = parameters.remote.as_ref().map(|remote| remote.url.as_str());
        if let Some(namespace) = address.and_then(|address| address.rsplit('/').nth(1)) {
            header.insert("publisher".into(), namespace.into());
        }
        let (resources, functions) = Default::default();
        PackageDocument { name: name.into(), header, types: Types::new(name), resources, functions }
    }

    /// Of two object types that would get the same name, that of the earlier definition keeps it.
    pub fn add(&mut self, definition: &Definition) {
        let (section, mut spec) = match definition.kind {
            Kind::Provider => return self.add_provider(definition),
            Kind::Resource => (&mut self.resources, resource(&mut self.types, definition)),
            Kind::DataSource => (&mut self.functions, data_source(&mut self.types, definition)),
        };
        describe(&mut spec, definition.description.as_deref(), definition.deprecation.as_deref());
        section.insert(definition.token.clone(), text(&spec));
    }

    pub fn add_function(&mut self, function: &Function) {
        let member = member_of(&function.token);
        let mut spec = Map::new();
        if !function.parameters.is_empty() {
            let fixed = &function.parameters
                [..function.parameters.len() - usize::from(function.is_variadic)];
            // No language can have a required positional argument after an optional one.
            let needed = fixed.iter().rposition(|field| field.required).map_or(0, |last| last + 1);
            let properties = self.types.properties(member, &function.parameters, Role::Function);
            spec.insert(
                "inputs".into(),
                object_spec(properties, names_where(&fixed[..needed], |_| true)),
            );
            spec.insert(
                "multiArgumentInputs".into(),
                names_where(&function.parameters, |_| true).into(),
            );
        }
        let name = format!("{member}Result");
        let outputs = match &function.returns {
            Type::Object(result) => object_spec(
                self.types.properties(&name, result.fields(), Role::Function),
                names_where(result.fields(), |_| true),
            ),
            other => self.types.reference(&name, other, Role::Function).into(),
        };
        spec.insert("outputs".into(), outputs);
        describe(&mut spec, function.description.as_deref(), function.deprecation.as_deref());
        self.functions.insert(function.token.clone(), text(&spec));
    }

    fn add_provider(&mut self, definition: &Definition) {
        let fields = definition.ty.fields();
        let mut config = Map::new();
        if !fields.is_empty() {
            config
                .insert("variables".into(), self.types.properties("", fields, Role::Config).into());
            insert_names(&mut config, "defaults", names_where(fields, is_always_output));
        }
        self.header.insert("config".into(), config.into());

        let inputs = only(
            &self.types.properties("Provider", fields, Role::Provider),
            fields,
            Field::is_configurable,
        );
        let method = format!("{}/terraformConfig", definition.token);
        let mut provider = object(json!({
            "description": format!("An explicit configuration of the {} provider.", self.name),
            "properties": inputs,
            "inputProperties": inputs,
            "methods": {"terraformConfig": method},
        }));
        for key in ["required", "requiredInputs"] {
            insert_names(&mut provider, key, names_where(fields, is_needed_input));
        }
        self.header.insert("provider".into(), provider.into());

        let settings = json!({"type": "object", "additionalProperties": {"$ref": types::ANY}});
        let spec = json!({
            "description": "The provider's configuration, under Terraform's names.",
            "inputs": {
                "type": method,
                "properties": {"__self__": {"type": "ref", "$ref": "#/provider"}},
                "required": ["__self__"],
            },
            "outputs": {"type": "object", "properties": {"result": settings}, "required": ["result"]},
        });
        self.functions.insert(method, text(&spec));
    }

    /// The document as JSON.
    pub fn finish(self) -> String {
        #[derive(Serialize)]
        struct Whole {
            #[serde(flatten)]
            header: Map<String, Json>,
            types: Section,
            resources: Section,
            functions: Section,
        }
        let PackageDocument { header, types, resources, functions, .. } = self;
        let whole = Whole { header, types: types.finish(), resources, functions };
        // Maps with string keys always serialize.
        serde_json::to_string(&whole).unwrap_or_default()
    }
}

fn resource(types: &mut Types, definition: &Definition) -> Map<String, Json> {
    let fields = definition.ty.fields();
    let mut outputs = types.properties(member_of(&definition.token), fields, Role::Resource);
    outputs.shift_remove("id");
    let is_auto_named = |field: &Field| field.name == "name" && definition.is_auto_named();
    let mut spec = object(json!({
        "properties": outputs,
        "inputProperties": only(&outputs, fields, Field::is_configurable),
        "stateInputs": {"type": "object", "properties": outputs},
    }));
    let is_present = |field: &Field| is_always_output(field) || is_auto_named(field);
    insert_names(
        &mut spec,
        "required",
        names_where(fields, |field| field.property != "id" && is_present(field)),
    );
    let needed = names_where(fields, |field| is_needed_input(field) && !is_auto_named(field));
    insert_names(&mut spec, "requiredInputs", needed);
    spec
}

fn data_source(types: &mut Types, definition: &Definition) -> Map<String, Json> {
    let (member, fields) = (member_of(&definition.token), definition.ty.fields());
    let mut outputs = Map::new();
    for field in fields {
        let role = if field.is_configurable() { Role::Argument } else { Role::Result };
        outputs.insert(field.property.clone(), types.property(member, field, fields, role));
    }
    let mut spec = Map::new();
    let inputs = only(&outputs, fields, Field::is_configurable);
    if !inputs.is_empty() {
        spec.insert("inputs".into(), object_spec(inputs, names_where(fields, is_needed_input)));
    }
    if !outputs.is_empty() {
        spec.insert("outputs".into(), object_spec(outputs, names_where(fields, is_always_output)));
    }
    spec
}

/// The properties of the fields that pass `test`.
fn only(all: &Map<String, Json>, fields: &[Field], test: fn(&Field) -> bool) -> Map<String, Json> {
    let kept = fields.iter().filter(|field| test(field));
    kept.filter_map(|field| Some((field.property.clone(), all.get(&field.property)?.clone())))
        .collect()
}

/// What Pulumi's own generators need to lay an SDK out as they do for the bridge.
fn languages(name: &str, version: &str) -> Json {
    let major = version.split('.').next().filter(|major| !["0", "1"].contains(major));
    let major = major.map_or(String::new(), |major| format!("/v{major}"));
    let import_path =
        format!("github.com/pulumi/pulumi-terraform-provider/sdks/go/{name}{major}/{name}");
    json!({
        "csharp": {"compatibility": "tfbridge20", "liftSingleValueMethodReturns": true, "respectSchemaVersion": true},
        "go": {
            "importBasePath": import_path,
            "rootPackageName": name,
            "generateExtraInputTypes": true,
            "liftSingleValueMethodReturns": true,
            "respectSchemaVersion": true,
        },
        "nodejs": {
            "compatibility": "tfbridge20",
            "disableUnionOutputTypes": true,
            "liftSingleValueMethodReturns": true,
            "respectSchemaVersion": true,
        },
        "python": {"compatibility": "tfbridge20", "pyproject": {"enabled": true}, "respectSchemaVersion": true},
    })
}

fn member_of(token: &str) -> &str {
    token.rsplit(':').next().unwrap_or(token)
}

/// The name of the object type of the property `property` of `owner`.
fn joined(owner: &str, property: &str) -> String {
    format!("{owner}{}", capitalized(property))
}

fn object_spec(properties: Map<String, Json>, required: Vec<&str>) -> Json {
    let mut spec = Map::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    insert_names(&mut spec, "required", required);
    spec.into()
}

fn describe(spec: &mut Map<String, Json>, description: Option<&str>, deprecation: Option<&str>) {
    spec.extend(description.map(|text| ("description".into(), text.into())));
    spec.extend(deprecation.map(|text| ("deprecationMessage".into(), text.into())));
}

fn insert_names(spec: &mut Map<String, Json>, key: &str, names: Vec<&str>) {
    if !names.is_empty() {
        spec.insert(key.into(), names.into());
    }
}

fn object(json: Json) -> Map<String, Json> {
    if let Json::Object(map) = json { map } else { Map::new() }
}

fn text(spec: &impl Serialize) -> Box<RawValue> {
    // JSON values always serialize.
    serde_json::value::to_raw_value(spec).unwrap_or_default()
}
