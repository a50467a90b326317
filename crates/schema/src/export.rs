//! From the model back to Pulumi's JSON format, for packages that were never a document.

use plumb_value::{Value, json as plain};
use serde_json::{Map, Value as Json, json};

use crate::{ObjectType, PackageSchema, Property, ResourceSchema, Type};

pub(crate) fn document<S: PackageSchema + ?Sized>(schema: &S) -> Result<String, String> {
    let (mut resources, mut functions) = (Map::new(), Map::new());
    for token in schema.resource_tokens() {
        if let Some(found) = schema.resource(&token)? {
            resources.insert(token, resource(&found)?);
        }
    }
    for token in schema.function_tokens() {
        let Some(found) = schema.function(&token)? else { continue };
        let outputs = match &found.returns {
            Type::Object(outputs) => object(outputs)?,
            other => value_type(other)?,
        };
        let inputs = object(&found.inputs)?;
        let function =
            json!({"description": found.description, "inputs": inputs, "outputs": outputs});
        functions.insert(token, without_nulls(function));
    }
    let document = json!({
        "name": schema.name(),
        "version": schema.version(),
        "provider": resource(&*schema.provider()?)?,
        "resources": resources,
        "functions": functions,
    });
    Ok(without_nulls(document).to_string())
}

fn without_nulls(mut object: Json) -> Json {
    object.as_object_mut().into_iter().for_each(|map| map.retain(|_, value| !value.is_null()));
    object
}

fn resource(schema: &ResourceSchema) -> Result<Json, String> {
    let (inputs, outputs) = (object(&schema.inputs)?, object(&schema.outputs)?);
    Ok(without_nulls(json!({
        "description": schema.description,
        "deprecationMessage": schema.deprecation,
        "inputProperties": inputs["properties"],
        "requiredInputs": inputs["required"],
        "properties": outputs["properties"],
        "required": outputs["required"],
        "isComponent": schema.is_component.then_some(true),
    })))
}

fn object(object: &ObjectType) -> Result<Json, String> {
    let all = || object.properties.iter();
    let properties = all().map(|(name, one)| Ok((name.clone(), property(one)?)));
    let properties: Map<_, _> = properties.collect::<Result<_, String>>()?;
    let required: Vec<_> = all().filter(|(_, one)| one.required).map(|(name, _)| name).collect();
    Ok(json!({"properties": properties, "required": required}))
}

fn property(property: &Property) -> Result<Json, String> {
    let scalar = |value: &Value| plain::to_revealed_text(value).parse::<Json>().ok();
    let mut spec = value_type(&property.value_type)?;
    spec["description"] = json!(property.description);
    spec["deprecationMessage"] = json!(property.deprecation);
    spec["default"] = json!(property.default.as_ref().and_then(scalar));
    spec["secret"] = json!(property.secret.then_some(true));
    spec["replaceOnChanges"] = json!(property.replace_on_changes.then_some(true));
    Ok(without_nulls(spec))
}

fn value_type(of: &Type) -> Result<Json, String> {
    Ok(match of {
        Type::Any => json!({"$ref": "pulumi.json#/Any"}),
        Type::Asset => json!({"$ref": "pulumi.json#/Asset"}),
        Type::Archive => json!({"$ref": "pulumi.json#/Archive"}),
        Type::Bool => json!({"type": "boolean"}),
        Type::Integer => json!({"type": "integer"}),
        Type::Number => json!({"type": "number"}),
        Type::String => json!({"type": "string"}),
        Type::Array(element) => json!({"type": "array", "items": value_type(element)?}),
        Type::Map(element) => {
            json!({"type": "object", "additionalProperties": value_type(element)?})
        }
        Type::Union(members) => {
            json!({"oneOf": members.iter().map(value_type).collect::<Result<Vec<_>, _>>()?})
        }
        Type::Object(_) | Type::Enum { .. } | Type::Resource(_) | Type::Named(_) => {
            return Err("the package has types that only its own document can name".to_owned());
        }
    })
}
