//! Types and schemas in one tree: an object's fields carry what a block schema says of them.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_value::Value;

use crate::{Error, bridge, json};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bool,
    Number,
    String,
    /// The value brings its own type.
    Dynamic,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Arc<Object>),
}

/// A block, a nested attribute's object, or a plain object type.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    /// Sorted by name.
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub name: String,
    /// The name in programs and stored state. [`Object::new`] sets it.
    pub property: String,
    pub ty: Type,
    pub form: Form,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecation: Option<String>,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Configured or computed as a whole.
    Attribute,
    /// An attribute whose objects flag each of their fields.
    Nested,
    /// A maximum of zero is no limit.
    Block { min_items: usize, max_items: usize },
    /// A single block that is never null.
    Group,
}

impl Field {
    /// An optional attribute.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Field {
            name: name.into(),
            property: String::new(),
            ty,
            form: Form::Attribute,
            required: false,
            optional: true,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecation: None,
            description: None,
        }
    }

    pub fn is_configurable(&self) -> bool {
        self.required || self.optional
    }

    pub(crate) fn is_block(&self) -> bool {
        matches!(self.form, Form::Block { .. } | Form::Group)
    }

    /// The element type of a list or set block of at most one item, which programs write bare.
    pub(crate) fn single_item(&self) -> Option<&Type> {
        match (&self.ty, self.form) {
            (Type::List(item) | Type::Set(item), Form::Block { max_items: 1, .. }) => Some(item),
            _ => None,
        }
    }
}

impl Object {
    pub fn new(mut fields: Vec<Field>) -> Self {
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        fields.dedup_by(|a, b| a.name == b.name);
        let mut object = Object { fields };
        let mut taken = BTreeSet::new();
        for index in 0..object.fields.len() {
            let field = &object.fields[index];
            let usual = bridge::property_name(field, &object);
            object.fields[index].property =
                if taken.insert(usual.clone()) { usual } else { field.name.clone() };
        }
        object
    }

    /// In the order of an object value's items.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The position and the field with this Terraform name.
    pub fn field(&self, name: &str) -> Option<(usize, &Field)> {
        let index = self.fields.binary_search_by(|field| field.name.as_str().cmp(name)).ok()?;
        Some((index, &self.fields[index]))
    }

    pub(crate) fn by_property(&self, property: &str) -> Option<(usize, &Field)> {
        self.fields.iter().enumerate().find(|(_, field)| field.property == property)
    }
}

impl Type {
    pub fn object(fields: Vec<Field>) -> Type {
        Type::Object(Arc::new(Object::new(fields)))
    }

    /// Reads a type's JSON, such as `["list","string"]`.
    pub fn parse(text: &[u8]) -> Result<Type, Error> {
        Type::from_plain(&json::parse(text)?)
    }

    /// The fields of an object type; none for any other.
    pub fn fields(&self) -> &[Field] {
        match self {
            Type::Object(object) => &object.fields,
            _ => &[],
        }
    }

    /// The position and the field with this Terraform name, in an object type.
    pub fn field(&self, name: &str) -> Option<(usize, &Field)> {
        match self {
            Type::Object(object) => object.field(name),
            _ => None,
        }
    }

    /// The type of the item at `index` of a list, set, map, tuple or object.
    pub(crate) fn item(&self, index: usize) -> &Type {
        match self {
            Type::List(item) | Type::Set(item) | Type::Map(item) => Some(&**item),
            Type::Tuple(items) => items.get(index),
            Type::Object(object) => object.fields.get(index).map(|field| &field.ty),
            _ => None,
        }
        .unwrap_or(&Type::Dynamic)
    }

    /// Whether any field at any depth passes `test`.
    pub fn has_field(&self, test: &impl Fn(&Field) -> bool) -> bool {
        match self {
            Type::List(item) | Type::Set(item) | Type::Map(item) => item.has_field(test),
            _ => self.fields().iter().any(|field| test(field) || field.ty.has_field(test)),
        }
    }

    /// The kind of value that programs write, with its article.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Type::Bool => "a boolean",
            Type::Number => "a number",
            Type::String => "a string",
            Type::Dynamic => "a plain value",
            Type::List(_) | Type::Set(_) | Type::Tuple(_) => "a list",
            Type::Map(_) | Type::Object(_) => "an object",
        }
    }

    pub(crate) fn from_plain(plain: &Value) -> Result<Type, Error> {
        let malformed = || Error::new(format!("{} is not a type", json::write(plain)));
        let (kind, inner) = match plain {
            Value::String(kind) => (kind.as_str(), None),
            Value::Array(parts) => {
                (parts.first().and_then(Value::as_str).ok_or_else(malformed)?, parts.get(1))
            }
            _ => return Err(malformed()),
        };
        Ok(match (kind, inner) {
            ("bool", None) => Type::Bool,
            ("number", None) => Type::Number,
            ("string", None) => Type::String,
            ("dynamic", None) => Type::Dynamic,
            ("list", Some(item)) => Type::List(Type::from_plain(item)?.into()),
            ("set", Some(item)) => Type::Set(Type::from_plain(item)?.into()),
            ("map", Some(item)) => Type::Map(Type::from_plain(item)?.into()),
            ("tuple", Some(Value::Array(items))) => {
                Type::Tuple(items.iter().map(Type::from_plain).collect::<Result<_, _>>()?)
            }
            ("object", Some(Value::Object(fields))) => Type::object(
                fields
                    .iter()
                    .map(|(name, ty)| Ok(Field::new(name, Type::from_plain(ty)?)))
                    .collect::<Result<_, Error>>()?,
            ),
            _ => return Err(malformed()),
        })
    }

    pub(crate) fn to_plain(&self) -> Value {
        let (kind, inner) = match self {
            Type::Bool => return "bool".into(),
            Type::Number => return "number".into(),
            Type::String => return "string".into(),
            Type::Dynamic => return "dynamic".into(),
            Type::List(item) => ("list", item.to_plain()),
            Type::Set(item) => ("set", item.to_plain()),
            Type::Map(item) => ("map", item.to_plain()),
            Type::Tuple(items) => {
                ("tuple", Value::Array(items.iter().map(Type::to_plain).collect()))
            }
            Type::Object(object) => {
                let fields = object.fields.iter();
                let fields = fields.map(|field| (field.name.clone(), field.ty.to_plain()));
                ("object", Value::Object(fields.collect()))
            }
        };
        Value::Array(vec![kind.into(), inner])
    }
}
