//! Values as expressions see them: with their source text, secrecy and the resources behind them.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Span;
use plumb_model::Registered;
use plumb_schema::Type;
use plumb_value::{Number, ProviderRef, ResourceReference, Urn, Value};

use crate::packages::ResourceType;
use crate::types::Shape;

#[derive(Clone, Default)]
pub(crate) struct Datum {
    pub kind: Kind,
    pub secret: bool,
    /// The resources whose outputs decided this value as a whole. Its parts may have more.
    pub sources: Sources,
    /// The expression that gave it. The parts of a config value or of an output have none.
    pub span: Option<Span>,
    /// Whether the program spells it out, so that a fault in it is certainly a mistake.
    pub literal: bool,
}

#[derive(Clone, Default)]
pub(crate) enum Kind {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    Text(Arc<str>),
    Untyped(Arc<Untyped>),
    List(Arc<Group<Vec<Datum>>>),
    Object(Arc<Group<Fields>>),
    /// The checker knows the type of most of these.
    Unknown(Option<Arc<Shape>>),
    Resource(Arc<Handle>),
    /// Bytes, an asset, an archive, a sealed secret or a reference to another program's resource.
    Opaque(Arc<Value>),
}

/// Text that no declaration has given a type yet.
pub(crate) struct Untyped {
    pub text: Arc<str>,
    /// What it is where any type will do.
    pub meaning: Kind,
}

pub(crate) type Fields = BTreeMap<Arc<str>, Field>;

#[derive(Clone)]
pub(crate) struct Field {
    pub key_span: Option<Span>,
    pub value: Datum,
}

/// The parts of a list or an object, and what holds for them at any depth.
pub(crate) struct Group<T> {
    pub parts: T,
    summary: Summary,
}

#[derive(Clone, Default)]
pub(crate) struct Summary {
    pub sources: Sources,
    pub secret: bool,
    pub unknown: bool,
    pub depth: usize,
    /// Roughly the bytes that a copy with nothing shared would take.
    pub size: usize,
}

/// A resource of this program, once it is registered.
pub(crate) struct Handle {
    pub registered: Registered,
    /// `None` only in a program that fails its check.
    pub resource_type: Option<Arc<ResourceType>>,
    /// The providers that its children inherit, by package.
    pub providers: Arc<BTreeMap<String, ProviderRef>>,
}

/// A sorted set of URNs that is cheap to copy.
#[derive(Clone, Default)]
pub(crate) struct Sources(Option<Arc<[Urn]>>);

impl Sources {
    pub fn one(urn: &Urn) -> Self {
        Sources(Some(Arc::new([urn.clone()])))
    }

    pub fn urns(&self) -> &[Urn] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn union<'a>(sets: impl IntoIterator<Item = &'a Sources>) -> Sources {
        let mut sets: Vec<&Arc<[Urn]>> =
            sets.into_iter().filter_map(|set| set.0.as_ref()).collect();
        sets.dedup_by(|a, b| Arc::ptr_eq(a, b));
        if sets.len() <= 1 {
            return Sources(sets.pop().cloned());
        }
        let mut urns: Vec<Urn> = sets.iter().flat_map(|set| set.iter().cloned()).collect();
        urns.sort_unstable();
        urns.dedup();
        Sources(Some(urns.into()))
    }
}

impl Summary {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a Datum>) -> Summary {
        let mut all = Summary::default();
        let mut sources = Vec::new();
        for part in parts.into_iter().map(Datum::summary) {
            all.secret |= part.secret;
            all.unknown |= part.unknown;
            all.depth = all.depth.max(part.depth + 1);
            all.size = all.size.saturating_add(part.size);
            if !part.sources.is_empty() {
                sources.push(part.sources);
            }
        }
        Summary { sources: Sources::union(&sources), ..all }
    }
}

impl Handle {
    pub fn is_component(&self) -> bool {
        self.resource_type.as_ref().is_some_and(|found| found.schema.is_component)
    }

    /// The ID as a value. One that holds a secret is stored masked, and is then a secret output.
    pub fn id(&self) -> Option<Value> {
        let secret = self.registered.outputs.get("id").filter(|id| id.is_secret());
        self.stored_id().map(|stored| secret.cloned().unwrap_or(stored))
    }

    /// `None` for a component.
    pub fn stored_id(&self) -> Option<Value> {
        let id = self.registered.id.as_deref();
        (!self.is_component()).then(|| id.map_or(Value::Unknown, Value::from))
    }

    pub fn reference(&self) -> ResourceReference {
        ResourceReference {
            urn: self.registered.urn.clone(),
            id: self.stored_id(),
            package_version: None,
        }
    }
}

impl Kind {
    pub fn untyped(text: &str, meaning: Kind) -> Kind {
        Kind::Untyped(Arc::new(Untyped { text: text.into(), meaning }))
    }

    pub fn opaque(value: impl Into<Value>) -> Kind {
        Kind::Opaque(Arc::new(value.into()))
    }

    pub fn list(parts: Vec<Datum>) -> Kind {
        let summary = Summary::of(&parts);
        Kind::List(Arc::new(Group { parts, summary }))
    }

    pub fn object(parts: Fields) -> Kind {
        let mut summary = Summary::of(parts.values().map(|field| &field.value));
        summary.size = parts.keys().fold(summary.size, |size, key| size.saturating_add(key.len()));
        Kind::Object(Arc::new(Group { parts, summary }))
    }

    pub fn unknown_of(value_type: Type) -> Kind {
        Kind::Unknown(Some(Arc::new(Shape { value_type, package: None })))
    }

    /// With its article, for messages: "a string".
    pub fn describe(&self) -> String {
        match self {
            Kind::Null => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Number(_) => "a number",
            Kind::Text(_) => "a string",
            Kind::Untyped(untyped) => return untyped.meaning.describe(),
            Kind::List(_) => "a list",
            Kind::Object(_) => "an object",
            Kind::Unknown(Some(shape)) => return shape.describe(),
            Kind::Unknown(None) => "an unknown value",
            Kind::Resource(_) => "a resource",
            Kind::Opaque(value) => value.kind(),
        }
        .to_owned()
    }
}

impl From<Kind> for Datum {
    fn from(kind: Kind) -> Self {
        Datum { kind, ..Datum::default() }
    }
}

impl From<&Value> for Datum {
    fn from(value: &Value) -> Self {
        Datum::from(match value {
            Value::Null => Kind::Null,
            Value::Bool(flag) => Kind::Bool(*flag),
            Value::Number(number) => Kind::Number(number.clone()),
            Value::String(text) => Kind::Text(text.as_str().into()),
            Value::Array(items) => Kind::list(items.iter().map(Datum::from).collect()),
            Value::Object(map) => {
                return Datum::record(map.iter().map(|(key, item)| (key.as_str(), item.into())));
            }
            Value::Unknown => Kind::Unknown(None),
            Value::Secret(secret) => return Datum::from(secret.reveal()).secret_if(true),
            Value::Output(output) => return Datum::from(&output.value),
            Value::Sealed(_) => return Datum::from(Kind::opaque(value.clone())).secret_if(true),
            Value::Bytes(_) | Value::Asset(_) | Value::Archive(_) | Value::Resource(_) => {
                Kind::opaque(value.clone())
            }
        })
    }
}

impl Datum {
    pub fn unknown() -> Datum {
        Kind::Unknown(None).into()
    }

    pub fn text(text: impl Into<Arc<str>>) -> Datum {
        Kind::Text(text.into()).into()
    }

    /// An object that the program did not write.
    pub fn record<'a>(entries: impl IntoIterator<Item = (&'a str, Datum)>) -> Datum {
        let field = |(key, value): (&str, Datum)| (key.into(), Field { key_span: None, value });
        Kind::object(entries.into_iter().map(field).collect()).into()
    }

    pub fn secret_if(mut self, secret: bool) -> Datum {
        self.secret |= secret;
        self
    }

    pub fn depending_on(mut self, sources: &Sources) -> Datum {
        if !sources.is_empty() {
            self.sources = Sources::union([&self.sources, sources]);
        }
        self
    }

    /// Marks this as a part of `whole`.
    pub fn taken_from(self, whole: &Datum) -> Datum {
        self.secret_if(whole.secret).depending_on(&whole.sources)
    }

    /// Marks this as computed from everything in `inputs`.
    pub fn computed_from(self, inputs: &Summary) -> Datum {
        self.secret_if(inputs.secret).depending_on(&inputs.sources)
    }

    /// What it is where any type will do.
    pub fn meaning(&self) -> &Kind {
        match &self.kind {
            Kind::Untyped(untyped) => &untyped.meaning,
            other => other,
        }
    }

    /// What it is where a string is wanted.
    pub fn as_text(&self) -> Option<Arc<str>> {
        match &self.kind {
            Kind::Text(text) => Some(text.clone()),
            Kind::Untyped(untyped) => Some(untyped.text.clone()),
            Kind::Bool(flag) => Some(flag.to_string().into()),
            Kind::Number(number) => Some(number.to_string().into()),
            _ => None,
        }
    }

    /// What it is where a number is wanted.
    pub fn as_number(&self) -> Option<Number> {
        match (self.meaning(), &self.kind) {
            (Kind::Number(number), _) => Some(number.clone()),
            (_, Kind::Untyped(untyped)) => untyped.text.parse().ok(),
            _ => None,
        }
    }

    /// What it is where a boolean is wanted.
    pub fn as_bool(&self) -> Option<bool> {
        match (self.meaning(), &self.kind) {
            (Kind::Bool(flag), _) => Some(*flag),
            (Kind::Text(text), Kind::Untyped(_)) => parse_bool(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown(_))
    }

    /// Why this secret of another stack cannot be used.
    pub fn refusal(&self) -> Option<&str> {
        let Kind::Opaque(value) = &self.kind else { return None };
        let Value::Sealed(sealed) = &**value else { return None };
        Some(sealed.refusal.as_deref().unwrap_or("this secret has not been decrypted"))
    }

    pub fn summary(&self) -> Summary {
        const PART_SIZE: usize = size_of::<Value>();
        let mut summary = match self.meaning() {
            Kind::List(group) => group.summary.clone(),
            Kind::Object(group) => group.summary.clone(),
            Kind::Text(text) => Summary { size: text.len(), ..Summary::default() },
            Kind::Unknown(_) => Summary { unknown: true, ..Summary::default() },
            _ => Summary::default(),
        };
        summary.size = summary.size.saturating_add(PART_SIZE);
        summary.secret |= self.secret;
        if !self.sources.is_empty() {
            summary.sources = Sources::union([&self.sources, &summary.sources]);
        }
        summary
    }

    /// Visits this value and everything inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Datum)) {
        visit(self);
        match self.meaning() {
            Kind::List(group) => group.parts.iter().for_each(|part| part.walk(visit)),
            Kind::Object(group) => group.parts.values().for_each(|field| field.value.walk(visit)),
            _ => {}
        }
    }
}

/// The spellings that Go accepts, and therefore Pulumi's config.
pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
