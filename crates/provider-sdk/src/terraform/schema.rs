//! The reply to `GetProviderSchema`.

use plumb_cty::Type;
use plumb_proto::tfplugin6::schema::{Attribute, Block, NestedBlock, NestingMode, Object};
use plumb_proto::tfplugin6::{Schema, ServerCapabilities, get_provider_schema};
use serde_json::{Value as Json, json};

use super::convert::{ID, OPERATIONS, TIMEOUTS, field_type, is_wrapped};
use crate::document::describe;
use crate::lifecycle::Session;
use crate::model::{Field, Form, Structure};
use crate::package::Behaviour;
use crate::{Protocol, Provider};

/// Which secrets the schema calls sensitive.
#[derive(Clone, Copy, PartialEq)]
enum Marks {
    All,
    /// Not those that are `unmarked_in_terraform`.
    Declared,
}

impl Marks {
    fn cover(self, field: &Field) -> bool {
        field.secret && (self == Marks::All || !field.unmarked_in_terraform)
    }
}

pub(super) fn of<P: Provider>(session: &Session<P>) -> get_provider_schema::Response {
    let package = &session.package;
    let marks = match (session.environment)("PLUMB_MARK_SECRETS").as_deref() {
        Some("true" | "1") => Marks::All,
        _ => Marks::Declared,
    };
    let block = |structure| block(structure, marks);
    let mut reply = get_provider_schema::Response {
        provider: Some(Schema { version: 0, block: Some(block(&session.settings)) }),
        server_capabilities: Some(ServerCapabilities {
            plan_destroy: true,
            get_provider_schema_optional: true,
            move_resource_state: false,
        }),
        ..Default::default()
    };
    for member in package.resources.iter().filter(|it| matches!(it.behaviour, Behaviour::Typed(_)))
    {
        let mut block = block(member.root(Protocol::Terraform));
        block.attributes.push(Attribute { computed: true, ..text(ID) });
        block.block_types.extend(member.description.timeout.map(|_| timeouts()));
        let schema = Schema { version: member.description.state_version, block: Some(block) };
        reply.resource_schemas.insert(package.name_of(member, Protocol::Terraform), schema);
    }
    for member in &package.data_sources {
        let schema = Schema { version: 0, block: Some(block(member.root(Protocol::Terraform))) };
        reply.data_source_schemas.insert(package.name_of(member, Protocol::Terraform), schema);
    }
    reply
}

fn text(name: &str) -> Attribute {
    Attribute { name: name.into(), r#type: br#""string""#.into(), ..Attribute::default() }
}

fn timeouts() -> NestedBlock {
    let attributes = OPERATIONS.map(|name| Attribute { optional: true, ..text(name) }).into();
    NestedBlock {
        type_name: TIMEOUTS.into(),
        block: Some(Block { attributes, ..Block::default() }),
        nesting: NestingMode::Single.into(),
        ..NestedBlock::default()
    }
}

fn block(structure: &Structure, marks: Marks) -> Block {
    let mut outer = Block { description: structure.about.into(), ..Block::default() };
    for field in &structure.fields {
        match field.kind.structure().zip(nesting(&field_type(field))) {
            Some((inner, nesting)) if field.form != Form::Attribute && !field.output => {
                let is_single = nesting == NestingMode::Single;
                outer.block_types.push(NestedBlock {
                    type_name: field.terraform.into(),
                    block: Some(Block { description: describe(field), ..block(inner, marks) }),
                    nesting: nesting.into(),
                    min_items: i64::from(field.required),
                    max_items: i64::from(is_wrapped(field) || (is_single && field.required)),
                });
            }
            _ => outer.attributes.push(attribute(field, marks)),
        }
    }
    outer
}

/// `None` for a type that does not hold objects directly.
fn nesting(ty: &Type) -> Option<NestingMode> {
    let (nesting, item) = match ty {
        Type::List(item) => (NestingMode::List, &**item),
        Type::Set(item) => (NestingMode::Set, &**item),
        Type::Map(item) => (NestingMode::Map, &**item),
        other => (NestingMode::Single, other),
    };
    matches!(item, Type::Object(_)).then_some(nesting)
}

fn attribute(field: &Field, marks: Marks) -> Attribute {
    let ty = field_type(field);
    let nested_type = field.kind.structure().zip(nesting(&ty)).map(|(inner, nesting)| Object {
        attributes: inner.fields.iter().map(|field| attribute(field, marks)).collect(),
        nesting: nesting.into(),
    });
    let hides_secret = field.kind.structure().is_some_and(|it| it.has_field(&|it| marks.cover(it)));
    Attribute {
        name: field.terraform.into(),
        r#type: if nested_type.is_some() { Vec::new() } else { spell(&ty).to_string().into() },
        description: describe(field),
        required: field.required,
        optional: !field.required && !field.output,
        computed: field.output
            || field.defaulted
            || field.default.is_some()
            || (field.has_backend_default && !field.required),
        sensitive: marks.cover(field) || (hides_secret && nested_type.is_none()),
        nested_type,
        ..Attribute::default()
    }
}

fn spell(ty: &Type) -> Json {
    match ty {
        Type::Bool => json!("bool"),
        Type::Number => json!("number"),
        Type::String => json!("string"),
        Type::List(item) => json!(["list", spell(item)]),
        Type::Set(item) => json!(["set", spell(item)]),
        Type::Map(item) => json!(["map", spell(item)]),
        Type::Object(_) => {
            let fields = ty.fields().iter().map(|field| (field.name.clone(), spell(&field.ty)));
            json!(["object", fields.collect::<Json>()])
        }
        Type::Dynamic | Type::Tuple(_) => json!("dynamic"),
    }
}
