#![allow(clippy::unwrap_used, reason = "tests")]

use plumb_schema::{BasePlugin, JsonSchema, PackageSchema, Type};
use plumb_value::Value;
use serde_json::{Value as Json, json};

fn schema(mut document: Json) -> JsonSchema {
    document["name"] = "cloud".into();
    JsonSchema::parse(document.to_string()).unwrap()
}

fn input_type(spec: Json) -> Result<Type, String> {
    let package = schema(json!({
        "resources": {"cloud:index:Thing": {"inputProperties": {"it": spec}}},
        "types": {"cloud:net/rule:Rule": {"type": "object"}},
    }));
    Ok(package.resource("cloud:index:Thing")?.unwrap().inputs.properties["it"].value_type.clone())
}

#[test]
fn collections_and_unions_nest() {
    let choice =
        json!({"oneOf": [{"type": "integer"}, {"$ref": "pulumi.json#/Asset"}], "plain": true});
    assert_eq!(
        input_type(
            json!({"type": "array", "items": {"type": "object", "additionalProperties": choice}})
        ),
        Ok(Type::Array(Box::new(Type::Map(Box::new(Type::Union(vec![
            Type::Integer,
            Type::Asset
        ]))))))
    );
    assert_eq!(input_type(json!({"type": "object"})), Ok(Type::Map(Box::new(Type::String))));
}

#[test]
fn references_are_unescaped_and_may_leave_the_package() {
    let cases = [
        ("#/types/cloud:net%2Frule:Rule", Type::Named("cloud:net/rule:Rule".into())),
        ("#/types/cloud:net/rule:Rule", Type::Named("cloud:net/rule:Rule".into())),
        ("#/provider", Type::Resource("pulumi:providers:cloud".into())),
        ("/aws/v6.0.0/schema.json#/provider", Type::Resource("pulumi:providers:aws".into())),
        (
            "/aws/v6.0.0/schema.json#/resources/aws:s3%2Fbucket:Bucket",
            Type::Resource("aws:s3/bucket:Bucket".into()),
        ),
        ("/aws/v6.0.0/schema.json#/types/aws:s3%2FRule:Rule", Type::Any),
        ("pulumi.json#/Json", Type::Any),
    ];
    for (reference, expected) in cases {
        assert_eq!(input_type(json!({"$ref": reference})), Ok(expected), "{reference}");
    }
}

#[test]
fn a_reference_to_an_undefined_type_falls_back_to_the_type_beside_it() {
    assert_eq!(
        input_type(json!({"type": "string", "$ref": "#/types/cloud:index:ARN"})),
        Ok(Type::String)
    );
}

#[test]
fn a_malformed_definition_spoils_only_itself() {
    let package = schema(json!({"resources": {
        "cloud:index:Bad": {"inputProperties": {"size": {"type": "huge"}}},
        "cloud:index:Good": {},
    }}));
    assert_eq!(
        package.resource("cloud:index:Bad").unwrap_err(),
        "the schema of `cloud:index:Bad` is malformed: property `size` has the unknown type `huge`"
    );
    assert!(package.resource("cloud:index:Good").unwrap().is_some());
}

#[test]
fn endless_nesting_is_an_error() {
    let deep =
        format!("{}{{}}{}", r#"{"type":"array","items":"#.repeat(100_000), "}".repeat(100_000));
    let text = format!(r#"{{"name":"cloud","types":{{"cloud:index:Deep":{deep}}}}}"#);
    assert!(
        JsonSchema::parse(text).and_then(|package| package.named_type("cloud:index:Deep")).is_err()
    );
}

#[test]
fn a_resource_keeps_defaults_flags_and_both_forms_of_alias() {
    let package = schema(json!({"resources": {"cloud:index:Thing": {
        "isComponent": true,
        "aliases": ["cloud:old:A", {"type": "cloud:old:B"}, {"name": "ignored"}],
        "requiredInputs": ["size"],
        "inputProperties": {
            "size": {"type": "integer", "default": 0, "defaultInfo": {"environment": ["SIZE"]}},
            "kind": {"type": "string", "const": "thing", "secret": true, "replaceOnChanges": true},
        },
    }}}));
    let thing = package.resource("cloud:index:Thing").unwrap().unwrap();
    let (size, kind) = (&thing.inputs.properties["size"], &thing.inputs.properties["kind"]);
    assert!(
        thing.is_component
            && size.required
            && !kind.required
            && kind.secret
            && kind.replace_on_changes
    );
    assert_eq!(thing.type_aliases, ["cloud:old:A", "cloud:old:B"]);
    assert_eq!(
        (&size.default, &size.default_from_environment[..]),
        (&Some(0.into()), &["SIZE".to_owned()][..])
    );
    assert_eq!(kind.constant, Some("thing".into()));
}

#[test]
fn enums_list_their_values() {
    let package = schema(
        json!({"types": {"cloud:index:Tier": {"type": "number", "enum": [{"value": 1}, {"name": "Half", "value": 0.5}]}}}),
    );
    assert_eq!(
        package.named_type("cloud:index:Tier"),
        Ok(Some(Type::Enum {
            underlying: Box::new(Type::Number),
            values: vec![Value::from(1), Value::from(0.5)]
        }))
    );
}

#[test]
fn a_function_returns_an_object_or_any_other_type() {
    let package = schema(json!({"functions": {
        "cloud:index:object": {"outputs": {"properties": {"a": {"type": "string"}}, "required": ["a"], "plain": true}},
        "cloud:index:scalar": {"outputs": {"type": "number"}},
        "cloud:index:nothing": {},
    }}));
    let returns = |name: &str| {
        package.function(&format!("cloud:index:{name}")).unwrap().unwrap().returns.clone()
    };
    assert!(matches!(returns("object"), Type::Object(object) if object.properties["a"].required));
    assert_eq!(returns("scalar"), Type::Number);
    assert_eq!(returns("nothing"), Type::Object(Default::default()));
}

#[test]
fn the_module_format_shortens_tokens_unless_that_is_ambiguous() {
    let package = schema(json!({
        "meta": {"moduleFormat": "(.*)(?:/[^/]*)"},
        "resources": {"cloud:s3/v2:Bucket": {}, "cloud:index/key:Key": {}, "cloud:net/a:Rule": {}, "cloud:net/b:Rule": {}},
    }));
    let full = |token| package.resource(token).unwrap().map(|resource| resource.token.clone());
    assert_eq!(full("cloud:s3:Bucket").as_deref(), Some("cloud:s3/v2:Bucket"));
    assert_eq!(full("cloud:Key").as_deref(), Some("cloud:index/key:Key"));
    assert_eq!(full("cloud:net:Rule"), None);
}

#[test]
fn the_provider_takes_settings_from_both_places() {
    let package = schema(json!({
        "types": null,
        "config": {"variables": {"region": {"type": "string"}, "retries": {"type": "string"}}},
        "provider": {"inputProperties": {"retries": {"type": "integer"}}},
    }));
    let provider = package.provider().unwrap();
    assert_eq!(provider.token, "pulumi:providers:cloud");
    assert_eq!(provider.inputs.properties["region"].value_type, Type::String);
    assert_eq!(provider.inputs.properties["retries"].value_type, Type::Integer);
}

#[test]
fn a_parameterized_package_names_its_plugin() {
    let package = schema(
        json!({"parameterization": {"baseProvider": {"name": "base", "version": "1.0.0"}, "parameter": "e30="}}),
    );
    let expected =
        BasePlugin { name: "base".into(), version: Some("1.0.0".into()), parameter: "e30=".into() };
    assert_eq!(package.base_plugin(), Some(&expected));
}
