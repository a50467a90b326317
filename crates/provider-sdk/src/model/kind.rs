//! The tree that describes a type.

use std::sync::Arc;

use plumb_value::{PropertyPath, Segment, Value};

use super::{Field, Form, Format, Spelling};
use crate::Check;

/// The protocol by which the provider was reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Pulumi,
    Terraform,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    Bool,
    /// With its least and its greatest value.
    Integer(i128, i128),
    Float32,
    Float64,
    Text(Option<&'static Format>),
    Choice(&'static [Spelling]),
    List(Box<Kind>),
    Map(Box<Kind>),
    Object(Arc<Structure>),
    Any,
}

#[derive(Clone, Debug)]
pub struct Structure {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) fields: Vec<Field>,
    pub(crate) checks: Vec<fn(&Value, &mut Check)>,
    pub(crate) protocol: Protocol,
}

impl Kind {
    /// Completes "must be".
    pub(crate) fn expected(&self) -> String {
        match self {
            Kind::Bool => "a boolean".into(),
            Kind::Integer(..) => "a whole number".into(),
            Kind::Float32 | Kind::Float64 => "a number".into(),
            Kind::Text(format) => format.map_or("a string", |format| format.expected).into(),
            Kind::Choice(all) => format!("one of {}", Spelling::listed(all)),
            Kind::List(_) => "a list".into(),
            Kind::Map(_) | Kind::Object(_) => "an object".into(),
            Kind::Any => "any value".into(),
        }
    }

    /// What is left beneath all lists and maps.
    pub(crate) fn element(&self) -> &Kind {
        match self {
            Kind::List(item) | Kind::Map(item) => item.element(),
            other => other,
        }
    }

    pub(crate) fn structure(&self) -> Option<&Structure> {
        match self.element() {
            Kind::Object(structure) => Some(structure),
            _ => None,
        }
    }

    pub(super) fn resolved(&self, protocol: Protocol, in_output: bool) -> Kind {
        match self {
            Kind::List(item) => Kind::List(item.resolved(protocol, in_output).into()),
            Kind::Map(item) => Kind::Map(item.resolved(protocol, in_output).into()),
            Kind::Object(structure) => structure.resolved(protocol, in_output).into(),
            other => other.clone(),
        }
    }

    /// The struct as one protocol has it. Any other type has no fields.
    pub(crate) fn root(&self, protocol: Protocol) -> Structure {
        self.structure().unwrap_or(&Structure::new("", "")).resolved(protocol, false)
    }
}

impl From<Structure> for Kind {
    fn from(structure: Structure) -> Self {
        Kind::Object(Arc::new(structure))
    }
}

impl Structure {
    pub fn new(name: &'static str, about: &'static str) -> Self {
        Structure {
            name,
            about,
            fields: Vec::new(),
            checks: Vec::new(),
            protocol: Protocol::Pulumi,
        }
    }

    pub fn field(mut self, field: Field) -> Self {
        self.fields.push(field);
        self
    }

    pub fn flatten(mut self, outer: Field) -> Self {
        let Some(inner) = outer.kind.structure() else { return self.field(outer) };
        self.fields.extend(inner.fields.iter().map(|field| Field {
            output: field.output || outer.output,
            only: field.only.or(outer.only),
            ..field.clone()
        }));
        self.checks.extend(inner.checks.iter().filter(|_| !outer.output));
        self
    }

    pub fn blocks(mut self) -> Self {
        for field in &mut self.fields {
            let holds_objects =
                field.kind.structure().is_some() && !matches!(field.kind, Kind::Map(_));
            if holds_objects && field.form == Form::Attribute {
                field.form = Form::Block;
            }
        }
        self
    }

    pub fn check(mut self, check: fn(&Value, &mut Check)) -> Self {
        self.checks.push(check);
        self
    }

    fn resolved(&self, protocol: Protocol, in_output: bool) -> Structure {
        let fields = self.fields.iter().filter(|field| field.only.is_none_or(|it| it == protocol));
        Structure {
            fields: fields.map(|field| field.resolved(protocol, in_output)).collect(),
            checks: self.checks.clone(),
            protocol,
            ..*self
        }
    }

    pub(crate) fn by_name(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub(crate) fn by_rust_name(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.rust_name == name)
    }

    /// Whether a field at any depth passes `test`.
    pub(crate) fn has_field(&self, test: &impl Fn(&Field) -> bool) -> bool {
        let beneath = |field: &Field| field.kind.structure().is_some_and(|it| it.has_field(test));
        self.fields.iter().any(|field| test(field) || beneath(field))
    }

    /// The path that Rust names with dots between them stand for.
    pub(crate) fn path_of(&self, dotted: &str) -> Option<PropertyPath> {
        let mut structure = Some(self);
        let segment = |name: &str| {
            let field = structure?.by_rust_name(name)?;
            structure = field.kind.structure();
            Some(Segment::Key(field.name.into()))
        };
        dotted.split('.').map(segment).collect::<Option<_>>().map(PropertyPath)
    }

    /// For each segment of a path, the field that it names. An index or a map's key names none.
    pub(crate) fn fields_along(&self, path: &PropertyPath) -> Vec<Option<&Field>> {
        let (mut structure, mut kind) = (Some(self), &Kind::Any);
        let mut fields = Vec::new();
        for segment in &path.0 {
            let field = match segment {
                Segment::Key(key) => structure.and_then(|structure| structure.by_name(key)),
                _ => None,
            };
            kind = match (field, kind) {
                (Some(field), _) => &field.kind,
                (_, Kind::List(item) | Kind::Map(item)) => item,
                _ => &Kind::Any,
            };
            structure = if let Kind::Object(inner) = kind { Some(inner) } else { None };
            fields.push(field);
        }
        fields
    }

    /// The path as this protocol's users write it.
    pub(crate) fn spell(&self, path: &PropertyPath) -> PropertyPath {
        let spell = |(segment, field): (&Segment, Option<&Field>)| match field {
            Some(field) => Segment::Key(field.name_in(self.protocol).into()),
            None => segment.clone(),
        };
        PropertyPath(path.0.iter().zip(self.fields_along(path)).map(spell).collect())
    }
}
