//! Evaluates one item. The check and the run share all of this: to the check, every output is an
//! unknown of the type that its schema declares.

mod access;
mod builtins;
mod config;
mod export;
mod invoke;
mod json;
mod options;
mod resource;

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_model::{PULUMI_VERSION, Registration, Request, parse_version};
use plumb_project::VersionRange;
use plumb_schema::Type;
use plumb_value::{PropertyMap, Urn, Value};

pub(crate) use config::undeclared_config;
pub(crate) use resource::Planned;

use crate::Linked;
use crate::datum::{Datum, Field, Fields, Kind, Summary};
use crate::syntax::{Expr, ExprKind, Item, ItemKind, Part};

/// Variables can nest and repeat each other, so a small program could otherwise build a value
/// that exhausts the stack or the memory.
const MAX_DEPTH: usize = 128;
const MAX_SIZE: usize = 400 << 20;
/// Computed texts of this size share one `MAX_SIZE`, since a chain of variables keeps them all.
const LARGE_TEXT: usize = 1 << 20;

/// Something that an expression needs from outside.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Question {
    /// By token use.
    Invoke(usize),
    File(Arc<str>),
    /// The state of a resource that an output refers to.
    Resource(Urn),
}

pub(crate) enum Answer {
    Invoked(Option<PropertyMap>),
    File(Result<Vec<u8>, String>),
}

pub(crate) enum Product {
    Value(Datum),
    /// `None` leaves the output out.
    Output(Option<Value>),
    Resource(Box<Registration>, Planned),
}

/// One try at an item. What is faulty or still unanswered evaluates to an unknown, so that the
/// rest is evaluated too; the product counts only if there are neither errors nor questions.
pub(crate) struct Attempt<'a> {
    program: &'a Linked,
    item: &'a Item,
    root: &'a Urn,
    values: &'a [Option<Box<Datum>>],
    answers: &'a BTreeMap<Question, Answer>,
    checking: bool,
    pub problems: Diagnostics,
    pub questions: BTreeMap<Question, Option<Request>>,
    /// Text that turned out to be secret.
    pub secrets: Vec<Span>,
    /// The bytes of the large texts that were computed for variables, and for this item.
    pub text_bytes: usize,
}

impl<'a> Attempt<'a> {
    pub fn new(
        program: &'a Linked,
        item: &'a Item,
        root: &'a Urn,
        values: &'a [Option<Box<Datum>>],
        answers: &'a BTreeMap<Question, Answer>,
        checking: bool,
    ) -> Self {
        let (problems, questions, secrets, text_bytes) = Default::default();
        Attempt {
            program,
            item,
            root,
            values,
            answers,
            checking,
            problems,
            questions,
            secrets,
            text_bytes,
        }
    }

    pub fn produce(&mut self) -> Product {
        match &self.item.kind {
            ItemKind::Config(declaration) => Product::Value(self.config(declaration)),
            ItemKind::Variable(expr) => Product::Value(self.eval(expr)),
            ItemKind::Resource(declaration) => self.resource(declaration),
            ItemKind::Output(expr) => {
                let datum = self.eval(expr);
                let value = self.export_any(&datum, &expr.span);
                Product::Output((!export::is_absent(&datum)).then_some(value))
            }
            ItemKind::RequiredVersion(expr) => {
                self.require_version(expr);
                Product::Value(Datum::default())
            }
        }
    }

    fn require_version(&mut self, expr: &Expr) {
        let datum = self.eval(expr);
        let Some(text) = self.text_of(&datum, "`requiredVersion`", &expr.span) else { return };
        let problem = match (VersionRange::parse(&text), parse_version(PULUMI_VERSION)) {
            (Some(range), Ok(matched)) if range.contains(&matched) => return,
            (Some(_), _) => Diagnostic::error(format!(
                "the program does not accept Pulumi {PULUMI_VERSION}, which this plumb matches"
            ))
            .with_hint("use another release of plumb, or change `requiredVersion`"),
            (None, _) => Diagnostic::error("`requiredVersion` is not a range of versions")
                .with_hint("write one such as \">=3.100.0 <4.0.0\""),
        };
        self.fail(problem, &expr.span);
    }

    /// Reports an error, and gives the value that stands in for the faulty one.
    fn fail(&mut self, problem: Diagnostic, span: &Span) -> Datum {
        self.problems.push(problem.at(span.clone()));
        Datum::unknown()
    }

    fn warn(&mut self, message: String, hint: &str, span: &Span) {
        self.problems.push(Diagnostic::warning(message).at(span.clone()).with_hint(hint));
    }

    /// Reports that `what` is not `wanted`, unless it is a secret that cannot be opened.
    fn mismatch(&mut self, what: &str, wanted: &str, datum: &Datum, span: &Span) -> Datum {
        let problem = match datum.refusal() {
            Some(refusal) => Diagnostic::error(refusal),
            None => export::mismatch(what, wanted, datum),
        };
        self.fail(problem, span)
    }

    /// Whether `datum` is an unknown that may turn out to be of this type.
    fn may_become(&self, datum: &Datum, wanted: &Type) -> bool {
        match &datum.kind {
            Kind::Unknown(shape) => shape.as_ref().is_none_or(|shape| shape.fits(wanted, None)),
            _ => false,
        }
    }

    /// `None` if it is unknown or faulty.
    fn text_of(&mut self, datum: &Datum, what: &str, span: &Span) -> Option<Arc<str>> {
        let text = datum.as_text();
        if text.is_none() && !self.may_become(datum, &Type::String) {
            self.mismatch(what, "a string", datum, span);
        }
        text
    }

    /// The answer, if it is in. Otherwise the question is noted.
    fn ask(
        &mut self,
        question: Question,
        request: impl FnOnce() -> Option<Request>,
    ) -> Option<&'a Answer> {
        let answer = self.answers.get(&question);
        if answer.is_none() {
            self.questions.entry(question).or_insert_with(request);
        }
        answer
    }

    fn eval(&mut self, expr: &Expr) -> Datum {
        let literal = |kind| Datum { kind, literal: true, ..Datum::default() };
        let mut datum = match &expr.kind {
            ExprKind::Scalar(kind) => literal(kind.clone()),
            ExprKind::Reference(reference) => self.reference(reference),
            ExprKind::Interpolation(parts) => self.interpolate(parts, &expr.span),
            ExprKind::List(items) => {
                literal(Kind::list(items.iter().map(|item| self.eval(item)).collect()))
            }
            ExprKind::Object(entries) => self.object(entries),
            ExprKind::Call(builtin, arguments) => self.call(*builtin, arguments),
            ExprKind::Invoke(invoke) => self.invoke(invoke),
            ExprKind::Invalid => Datum::unknown(),
        };
        if matches!(datum.kind, Kind::List(_) | Kind::Object(_)) {
            let Summary { depth, size, .. } = datum.summary();
            if depth > MAX_DEPTH || size > MAX_SIZE {
                datum = self.too_large(&expr.span);
            }
        }
        if let Kind::Text(text) = &datum.kind
            && text.len() >= LARGE_TEXT
            && Arc::strong_count(text) == 1
        {
            match self.text_bytes + text.len() {
                total if total > MAX_SIZE => datum = self.too_large(&expr.span),
                total => self.text_bytes = total,
            }
        }
        datum.span = Some(expr.span.clone());
        datum
    }

    fn too_large(&mut self, span: &Span) -> Datum {
        let megabytes = MAX_SIZE >> 20;
        let message =
            format!("this value is over {megabytes} MiB or nested over {MAX_DEPTH} levels deep");
        let hint = "look for variables that repeat or wrap each other many times; their large texts count together";
        self.fail(Diagnostic::error(message).with_hint(hint), span)
    }

    fn object(&mut self, entries: &[(Expr, Expr)]) -> Datum {
        let mut fields = Fields::new();
        let mut computed_keys = Vec::new();
        let mut complete = true;
        for (key_expr, value) in entries {
            let (key, value) = (self.eval(key_expr), self.eval(value));
            let field = Field { key_span: Some(key_expr.span.clone()), value };
            match self.text_of(&key, "a key", &key_expr.span) {
                Some(name) if fields.contains_key(&name) => {
                    self.fail(Diagnostic::error("the object already has this key"), &key_expr.span);
                }
                Some(name) => drop(fields.insert(name, field)),
                None => {
                    complete = false;
                    computed_keys.push(field.value);
                }
            }
            if !key.literal || key.secret {
                computed_keys.push(key);
            }
        }
        let object = Datum { kind: Kind::object(fields), literal: true, ..Datum::default() };
        match complete {
            true => object.computed_from(&Summary::of(&computed_keys)),
            false => {
                Datum::unknown().computed_from(&Summary::of(computed_keys.iter().chain([&object])))
            }
        }
    }

    fn interpolate(&mut self, parts: &[Part], span: &Span) -> Datum {
        let mut text = String::new();
        let mut inputs = Vec::new();
        let mut known = true;
        for part in parts {
            match part {
                Part::Text(piece) => text.push_str(piece),
                Part::Reference(reference) => {
                    let value = self.reference(reference);
                    let span = &self.program.template.mentions[reference.mention].span;
                    known &= self.interpolate_one(&value, span, &mut text);
                    inputs.push(value);
                }
            }
            if text.len() >= LARGE_TEXT && self.text_bytes + text.len() > MAX_SIZE {
                return self.too_large(span);
            }
        }
        let kind = if known { Kind::Text(text.into()) } else { Kind::unknown_of(Type::String) };
        Datum::from(kind).computed_from(&Summary::of(&inputs))
    }

    /// Appends a value, and says whether it is known.
    fn interpolate_one(&mut self, value: &Datum, span: &Span, text: &mut String) -> bool {
        if let Some(piece) = value.as_text() {
            text.push_str(&piece);
            return true;
        }
        if !self.may_become(value, &Type::String) {
            let kind = value.kind.describe();
            let hint = match value.kind {
                Kind::Null => "check that the value is set",
                Kind::Resource(_) => "name one of its outputs, such as `id`",
                _ => "make it text with `fn::toJSON` or `fn::join`",
            };
            // Pulumi prints these as Go does, and running stacks hold that text.
            if json::write_as_go(value, text).is_ok() || value.summary().unknown {
                self.warn(format!("{kind} is put into a string in Go's notation"), hint, span);
            } else {
                let mut problem = Diagnostic::error(format!("{kind} cannot be put into a string"))
                    .with_hint(hint);
                value.walk(&mut |part| {
                    if let Some(refusal) = part.refusal() {
                        problem = Diagnostic::error(refusal);
                    }
                });
                self.fail(problem, span);
                return false;
            }
        }
        !value.summary().unknown
    }
}
