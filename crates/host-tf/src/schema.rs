//! From a schema on the wire to a type.

use plumb_cty::bridge::{Definition, Function, Kind};
use plumb_cty::{Field, Form, Type};
use plumb_proto::tfplugin6::schema::{Attribute, Block, NestedBlock, NestingMode};
use plumb_proto::{tfplugin5, tfplugin6};
use prost::Message;

use crate::plugin::Protocol;

pub(crate) fn decode(
    protocol: Protocol,
    kind: Kind,
    token: &str,
    name: &str,
    encoded: &[u8],
) -> Result<Definition, String> {
    let schema = match protocol {
        Protocol::V6 => tfplugin6::Schema::decode(encoded),
        Protocol::V5 => tfplugin5::Schema::decode(encoded).map(|schema| tfplugin6::Schema {
            version: schema.version,
            block: schema.block.map(upgrade),
        }),
    };
    let schema = schema.map_err(|error| malformed(name, error.to_string()))?;
    let block = schema.block.unwrap_or_default();
    Ok(Definition {
        kind,
        token: token.to_owned(),
        name: name.to_owned(),
        version: schema.version,
        ty: block_type(&block).map_err(|cause| malformed(name, cause))?,
        deprecation: deprecation(block.deprecated, &block.deprecation_message),
        description: text(&block.description),
    })
}

pub(crate) fn decode_function(token: &str, name: &str, encoded: &[u8]) -> Result<Function, String> {
    let decode = || {
        let wire = tfplugin6::Function::decode(encoded).map_err(|error| error.to_string())?;
        let parse = |ty: &[u8]| Type::parse(ty).map_err(|error| error.to_string());
        let field = |parameter: &tfplugin6::function::Parameter| {
            Ok::<_, String>(Field {
                required: !parameter.allow_null_value,
                optional: parameter.allow_null_value,
                description: text(&parameter.description),
                ..Field::new(&parameter.name, parse(&parameter.r#type)?)
            })
        };
        let mut function = Function::new(
            token.to_owned(),
            name.to_owned(),
            wire.parameters.iter().map(field).collect::<Result<_, _>>()?,
            wire.variadic_parameter.as_ref().map(field).transpose()?,
            parse(&wire.r#return.unwrap_or_default().r#type)?,
        );
        function.deprecation = text(&wire.deprecation_message);
        function.description = text(format!("{}\n\n{}", wire.summary, wire.description).trim());
        Ok(function)
    };
    decode().map_err(|cause| malformed(name, cause))
}

pub(crate) struct IdentitySchema {
    pub version: i64,
    /// An object type.
    pub ty: Type,
}

/// A resource works without an identity, so a malformed schema counts as none.
pub(crate) fn decode_identity(encoded: &[u8]) -> Option<IdentitySchema> {
    let wire = tfplugin6::ResourceIdentitySchema::decode(encoded).ok()?;
    let field = |attribute: &tfplugin6::resource_identity_schema::Attribute| {
        Some(Field {
            required: attribute.required_for_import,
            optional: !attribute.required_for_import,
            ..Field::new(&attribute.name, Type::parse(&attribute.r#type).ok()?)
        })
    };
    let fields = wire.identity_attributes.iter().map(field).collect::<Option<_>>()?;
    Some(IdentitySchema { version: wire.version, ty: Type::object(fields) })
}

fn malformed(name: &str, cause: String) -> String {
    format!("the provider's schema for `{name}` is malformed: {cause}")
}

fn upgrade(block: tfplugin5::schema::Block) -> Block {
    let attribute = |old: tfplugin5::schema::Attribute| Attribute {
        name: old.name,
        r#type: old.r#type,
        description: old.description,
        required: old.required,
        optional: old.optional,
        computed: old.computed,
        sensitive: old.sensitive,
        deprecated: old.deprecated,
        nested_type: None,
        write_only: old.write_only,
        deprecation_message: old.deprecation_message,
    };
    let nested = |old: tfplugin5::schema::NestedBlock| NestedBlock {
        type_name: old.type_name,
        block: old.block.map(upgrade),
        nesting: old.nesting,
        min_items: old.min_items,
        max_items: old.max_items,
    };
    Block {
        attributes: block.attributes.into_iter().map(attribute).collect(),
        block_types: block.block_types.into_iter().map(nested).collect(),
        description: block.description,
        deprecated: block.deprecated,
        deprecation_message: block.deprecation_message,
    }
}

fn block_type(block: &Block) -> Result<Type, String> {
    let fields = block
        .attributes
        .iter()
        .map(attribute_field)
        .chain(block.block_types.iter().map(block_field));
    Ok(Type::object(fields.collect::<Result<_, _>>()?))
}

fn attribute_field(attribute: &Attribute) -> Result<Field, String> {
    let (form, ty) = match &attribute.nested_type {
        Some(nested) => {
            let fields = nested.attributes.iter().map(attribute_field).collect::<Result<_, _>>()?;
            (Form::Nested, nest(nested.nesting(), Type::object(fields)))
        }
        None => {
            (Form::Attribute, Type::parse(&attribute.r#type).map_err(|error| error.to_string()))
        }
    };
    Ok(Field {
        form,
        required: attribute.required,
        optional: attribute.optional,
        computed: attribute.computed,
        sensitive: attribute.sensitive,
        write_only: attribute.write_only,
        deprecation: deprecation(attribute.deprecated, &attribute.deprecation_message),
        description: text(&attribute.description),
        ..Field::new(&attribute.name, ty.map_err(|cause| format!("{}: {cause}", attribute.name))?)
    })
}

fn block_field(nested: &NestedBlock) -> Result<Field, String> {
    let empty = Block::default();
    let block = nested.block.as_ref().unwrap_or(&empty);
    let ty = nest(nested.nesting(), block_type(block)?)
        .map_err(|cause| format!("{}: {cause}", nested.type_name))?;
    let count = |limit: i64| usize::try_from(limit).unwrap_or(0);
    Ok(Field {
        form: match nested.nesting() {
            NestingMode::Group => Form::Group,
            _ => Form::Block {
                min_items: count(nested.min_items),
                max_items: count(nested.max_items),
            },
        },
        required: nested.min_items > 0,
        optional: nested.min_items <= 0,
        deprecation: deprecation(block.deprecated, &block.deprecation_message),
        description: text(&block.description),
        ..Field::new(&nested.type_name, ty)
    })
}

fn nest(nesting: NestingMode, object: Type) -> Result<Type, String> {
    match nesting {
        NestingMode::Single | NestingMode::Group => Ok(object),
        NestingMode::List => Ok(Type::List(object.into())),
        NestingMode::Set => Ok(Type::Set(object.into())),
        NestingMode::Map => Ok(Type::Map(object.into())),
        NestingMode::Invalid => Err("its nesting mode is unknown".into()),
    }
}

fn deprecation(is_deprecated: bool, message: &str) -> Option<String> {
    is_deprecated.then(|| text(message).unwrap_or_else(|| "the provider has deprecated it".into()))
}

fn text(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_schemas_are_refused_or_can_be_named_and_described() {
        use plumb_cty::bridge::{PackageDocument, Parameters, Tokens};

        let attribute = |name: &str, ty: &str| Attribute {
            name: name.into(),
            r#type: ty.as_bytes().to_vec(),
            optional: true,
            ..Attribute::default()
        };
        let attributes = vec![
            attribute("id", r#""string""#),
            attribute("cors_indices", r#"["set",["object",{"é_mouse":["list","bool"]}]]"#),
        ];
        let inner = Block { attributes, ..Block::default() };
        let nested = NestedBlock {
            type_name: "rule".into(),
            block: Some(inner.clone()),
            nesting: NestingMode::List.into(),
            min_items: 0,
            max_items: 1,
        };
        let sample = tfplugin6::Schema {
            version: 1,
            block: Some(Block { block_types: vec![nested], ..inner }),
        };
        plumb_fuzz::bytes(2000, &[sample.encode_to_vec()], |bytes| {
            let decoded = decode(Protocol::V6, Kind::Resource, "a:index/b:B", "a_b", bytes);
            let Ok(mut definition) = decoded else { return false };
            definition.avoid_reserved_names("a", "a");
            definition.resource_schema();
            let names: Vec<_> = definition.ty.fields().iter().map(|field| &*field.name).collect();
            let parameters = Parameters::default();
            assert_eq!(Tokens::new("a", &parameters, &names, &[]).resources.len(), names.len());
            PackageDocument::new("a", "1.0.0", &parameters, "1.0.0").add(&definition);
            true
        });
    }
}
