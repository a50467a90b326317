//! References, and the accessors that follow their name.

use std::sync::Arc;

use plumb_diag::{Diagnostic, Span};
use plumb_model::{Invocation, Request};
use plumb_schema::Type;
use plumb_value::{MASK, PropertyMap, ResourceReference, Value};

use super::{Answer, Attempt, Question};
use crate::datum::{Datum, Fields, Handle, Kind, Sources};
use crate::link::Target;
use crate::syntax::{Accessor, Reference, STACK_REFERENCE};
use crate::types::{Shape, offer_name, offer_property};

/// One step of an access, with what a message needs to know about it.
pub(super) struct Step<'a> {
    pub accessor: &'a Accessor,
    /// Whether the accessor was computed from a secret.
    pub secret: bool,
    pub receiver: &'a dyn Fn() -> String,
    pub span: &'a Span,
}

impl Step<'_> {
    fn lacks(&self, noun: &str) -> String {
        let name = match self.accessor {
            _ if self.secret => MASK.to_owned(),
            Accessor::Key(key) => format!("`{key}`"),
            Accessor::Index(index) => index.to_string(),
        };
        format!("{} has no {noun} {name}", (self.receiver)())
    }
}

impl Attempt<'_> {
    pub(super) fn reference(&mut self, reference: &Reference) -> Datum {
        let mention = &self.program.template.mentions[reference.mention];
        let mut datum = match &self.program.targets[reference.mention] {
            Target::Item(item) => {
                self.values[*item].as_deref().cloned().unwrap_or_else(Datum::unknown)
            }
            Target::Value(value) => Datum::clone(value),
            Target::Missing | Target::Unused => Datum::unknown(),
        };
        // Pulumi waits for a whole variable before it takes a part, and so depends on all of it.
        datum.sources = datum.summary().sources;
        let mut of_stack = false;
        for (position, accessor) in reference.accessors.iter().enumerate() {
            let receiver = || {
                let taken = reference.accessors[..position].iter().map(Accessor::to_string);
                format!("`{}{}`", mention.name, taken.collect::<String>())
            };
            let step = Step { accessor, secret: false, receiver: &receiver, span: &mention.span };
            if std::mem::replace(&mut of_stack, is_stack_reference(&datum)) {
                self.warn_of_missing_output(&datum, &step);
            }
            datum = self.access(&datum, &step);
        }
        datum
    }

    /// Pulumi gives null for an output that the other stack lacks, and programs rely on that.
    pub(super) fn warn_of_missing_output(&mut self, outputs: &Datum, step: &Step<'_>) {
        if let (Kind::Object(group), Accessor::Key(key)) = (&outputs.kind, step.accessor)
            && !group.parts.contains_key(key.as_str())
        {
            let problem = Diagnostic::warning(step.lacks("output") + ", so this is null");
            self.problems.push(offer_name(problem, key, group.parts.keys()).at(step.span.clone()));
        }
    }

    pub(super) fn access(&mut self, whole: &Datum, step: &Step<'_>) -> Datum {
        let part = match (whole.meaning(), step.accessor) {
            (Kind::Object(group), Accessor::Key(key)) => self.field(whole, &group.parts, key, step),
            (Kind::List(group), Accessor::Index(index)) => match group.parts.get(*index) {
                Some(part) => part.clone(),
                None => {
                    let hint =
                        format!("its length is {}, and indexes start at 0", group.parts.len());
                    self.fail(Diagnostic::error(step.lacks("item")).with_hint(hint), step.span)
                }
            },
            (Kind::Resource(handle), Accessor::Key(key)) => {
                self.output(handle, key, step).depending_on(&Sources::one(&handle.registered.urn))
            }
            (Kind::Unknown(None), _) => Datum::unknown(),
            (Kind::Unknown(Some(shape)), _) => match part_of_type(shape, step) {
                Ok(shape) => Kind::Unknown(Some(Arc::new(shape))).into(),
                Err(problem) => self.fail(problem, step.span),
            },
            (Kind::Opaque(value), Accessor::Key(key)) if let Value::Resource(other) = &**value => {
                self.foreign_output(other, key).depending_on(&Sources::one(&other.urn))
            }
            (kind, _) => {
                let problem = whole.refusal().map(Diagnostic::error);
                self.fail(
                    problem.unwrap_or_else(|| inaccessible(&kind.describe(), step)),
                    step.span,
                )
            }
        };
        part.taken_from(whole)
    }

    fn field(&mut self, whole: &Datum, fields: &Fields, key: &str, step: &Step<'_>) -> Datum {
        match fields.get(key) {
            Some(field) => field.value.clone(),
            None if whole.literal => {
                let names = fields.keys().filter(|_| !whole.secret);
                self.fail(offer_name(Diagnostic::error(step.lacks("key")), key, names), step.span)
            }
            // A provider may add keys to an object that it has only previewed.
            None if whole.summary().unknown => Datum::unknown(),
            None => Datum::default(),
        }
    }

    fn output(&mut self, handle: &Handle, name: &str, step: &Step<'_>) -> Datum {
        let registered = &handle.registered;
        match (name, handle.id()) {
            ("urn", _) => return Datum::text(registered.urn.as_str()),
            ("id", Some(Value::Unknown)) => return Kind::unknown_of(Type::String).into(),
            ("id", Some(id)) => return Datum::from(&id),
            _ => {}
        }
        let Some(resource_type) = &handle.resource_type else { return Datum::unknown() };
        let schema = &resource_type.schema;
        let declared = (schema.outputs.properties.get(name)).or_else(|| {
            schema.inputs.properties.get(name).filter(|_| registered.urn.is_provider())
        });
        let Some(property) = declared else {
            let problem = Diagnostic::error(step.lacks("output")).suggesting(name, ["id", "urn"]);
            let problem = match problem.hint {
                Some(_) if name != "id" => problem,
                _ => offer_property(Diagnostic::error(step.lacks("output")), name, &schema.outputs),
            };
            return self.fail(problem, step.span);
        };
        match registered.outputs.get(name) {
            _ if self.checking => {
                let package = Some(resource_type.package.clone());
                let shape = Shape { value_type: property.value_type.clone(), package };
                Datum::from(Kind::Unknown(Some(Arc::new(shape)))).secret_if(property.secret)
            }
            Some(value) => Datum::from(value).secret_if(property.secret),
            None if registered.incomplete => Datum::unknown().secret_if(property.secret),
            None => Datum::default(),
        }
    }

    /// An output of a resource that this program did not register, such as a component's child.
    fn foreign_output(&mut self, resource: &ResourceReference, name: &str) -> Datum {
        match (name, &resource.id) {
            ("urn", _) => return Datum::text(resource.urn.as_str()),
            ("id", Some(id)) => return id.into(),
            _ => {}
        }
        let request = || {
            Some(Request::Invoke(Box::new(Invocation {
                token: "pulumi:pulumi:getResource".into(),
                arguments: PropertyMap::from([("urn".into(), resource.urn.as_str().into())]),
                ..Invocation::default()
            })))
        };
        let Some(Answer::Invoked(Some(found))) =
            self.ask(Question::Resource(resource.urn.clone()), request)
        else {
            return Datum::unknown();
        };
        let Some(state) = found.get("state") else { return Datum::unknown() };
        match state.reveal().as_object().and_then(|outputs| outputs.get(name)) {
            Some(value) => Datum::from(value).secret_if(state.is_secret()),
            None if resource.id == Some(Value::Unknown) => Datum::unknown(),
            None if state.contains_unknowns() => Datum::unknown(),
            None => Datum::default(),
        }
    }
}

fn is_stack_reference(datum: &Datum) -> bool {
    matches!(&datum.kind, Kind::Resource(handle) if handle.registered.urn.type_token() == STACK_REFERENCE)
}

fn inaccessible(kind: &str, step: &Step<'_>) -> Diagnostic {
    let noun = if matches!(step.accessor, Accessor::Key(_)) { "key" } else { "item" };
    let problem = Diagnostic::error(format!("{}: it is {kind}", step.lacks(noun)));
    match step.accessor {
        Accessor::Key(_) if kind.starts_with("a list") => {
            problem.with_hint("take an item first, as in `[0]`")
        }
        Accessor::Index(_) if kind == "an object" => problem.with_hint("leave the index out"),
        _ => problem,
    }
}

fn part_of_type(shape: &Shape, step: &Step<'_>) -> Result<Shape, Diagnostic> {
    let value_type = match (&*shape.resolved(), step.accessor) {
        (Type::Any | Type::Union(_), _) | (Type::Resource(_), Accessor::Key(_)) => Type::Any,
        (Type::Array(element), Accessor::Index(_)) | (Type::Map(element), Accessor::Key(_)) => {
            Type::clone(element)
        }
        (Type::Object(object), Accessor::Key(key)) => match object.properties.get(key) {
            Some(property) => property.value_type.clone(),
            None => {
                return Err(offer_property(Diagnostic::error(step.lacks("property")), key, object));
            }
        },
        _ => return Err(inaccessible(&shape.describe(), step)),
    };
    Ok(Shape { value_type, package: shape.package.clone() })
}
