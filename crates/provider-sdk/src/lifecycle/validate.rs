//! Defaults, and all that can be said against inputs without asking the service.

use plumb_diag::{Diagnostic, Diagnostics, Severity};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use super::reconcile::{decodable, for_each_struct};
use crate::model::{Field, Kind, Protocol, Spelling, Structure, child};

/// Collects what a struct's own `check` finds. Fields go by their Rust names, with dots between
/// those of nested structs.
pub struct Check<'a> {
    pub(super) structure: &'a Structure,
    pub(super) value: &'a Value,
    /// With paths from the struct, and messages that follow the path's name.
    pub(super) problems: Vec<Diagnostic>,
}

impl Check<'_> {
    /// Unless `holds`, reports the first of `fields`, followed by `cause`. Name every field that the
    /// rule reads: while one of them is unknown, the rule is put off until the apply.
    pub fn require(&mut self, holds: bool, fields: &[&str], cause: impl Into<String>) {
        if !holds && fields.iter().all(|field| self.is_known(field)) {
            self.report(fields.first().unwrap_or(&""), Diagnostic::error(cause));
        }
    }

    pub fn warn(&mut self, field: &str, cause: impl Into<String>) {
        self.report(field, Diagnostic::warning(cause));
    }

    /// The struct has `None` or zero in place of a value that is not.
    pub fn is_known(&self, field: &str) -> bool {
        let mut value = self.value;
        for segment in self.structure.path_of(field).unwrap_or_default().0 {
            if !matches!(value.reveal(), Value::Unknown | Value::Array(_)) {
                value = segment.child_of(value).unwrap_or(&Value::Null);
            }
        }
        !value.contains_unknowns()
    }

    pub fn protocol(&self) -> Protocol {
        self.structure.protocol
    }

    pub(super) fn report(&mut self, field: &str, problem: Diagnostic) {
        self.problems.push(problem.for_path(self.structure.path_of(field).unwrap_or_default()));
    }
}

pub(crate) fn fill_defaults(structure: &Structure, inputs: &mut PropertyMap) {
    for field in &structure.fields {
        match (inputs.get_mut(field.name).filter(|it| !it.reveal().is_null()), &field.default) {
            (Some(value), _) => for_each_struct(&field.kind, value, &mut fill_defaults),
            (None, Some(default)) => _ = inputs.insert(field.name.to_owned(), default.clone()),
            (None, None) => {}
        }
    }
}

/// Errors and warnings. None quotes a value, which may be secret. `owner` names the whole.
pub(crate) fn validate(root: &Structure, owner: &str, inputs: &Value) -> Diagnostics {
    let mut walk = Walk::default();
    walk.object(root, inputs);
    walk.problems.into_iter().map(|problem| named(root, owner, problem)).collect()
}

/// Puts the name of the problem's place before its message.
pub(super) fn named(root: &Structure, owner: &str, mut problem: Diagnostic) -> Diagnostic {
    problem.path = problem.path.take().filter(|path| !path.0.is_empty());
    let place = problem.path.as_ref().map_or(owner.into(), |path| root.spell(path).to_string());
    problem.message = match problem.message.split_once(STRAY) {
        Some(("", key)) => stray(root, owner, &problem, key),
        _ => format!("`{place}` {}", problem.message),
    };
    problem
}

const STRAY: &str = "has no property ";

/// A stray key is blamed at its own path, but told of its parent.
fn stray(root: &Structure, owner: &str, problem: &Diagnostic, key: &str) -> String {
    let mut parent = problem.path.clone().unwrap_or_default();
    parent.0.pop();
    let place = if parent.0.is_empty() { owner.into() } else { root.spell(&parent).to_string() };
    format!("`{place}` {STRAY}{key}")
}

#[derive(Default)]
struct Walk {
    path: PropertyPath,
    problems: Vec<Diagnostic>,
    /// How many values were not of their type at all.
    misfits: usize,
}

impl Walk {
    fn report(&mut self, mut problem: Diagnostic) {
        let beneath = problem.path.take().unwrap_or_default().0;
        let path = PropertyPath(self.path.0.iter().cloned().chain(beneath).collect());
        self.problems.push(problem.for_path(path));
    }

    fn misfit(&mut self, problem: Diagnostic) {
        self.misfits += 1;
        self.report(problem);
    }

    fn within(&mut self, segment: Segment, visit: impl FnOnce(&mut Self)) {
        self.path.0.push(segment);
        visit(self);
        self.path.0.pop();
    }

    fn object(&mut self, structure: &Structure, value: &Value) {
        let misfits = self.misfits;
        let inputs = || structure.fields.iter().filter(|field| !field.output);
        for key in value.reveal().as_object().into_iter().flat_map(PropertyMap::keys) {
            if !inputs().any(|field| field.name == key) {
                let problem = Diagnostic::error(format!("{STRAY}`{key}`"));
                let problem = problem.suggesting(key, inputs().map(|field| field.name));
                self.report(problem.for_path(PropertyPath::key(key)));
            }
        }
        for field in inputs() {
            let value = child(value, field.name);
            self.within(Segment::Key(field.name.into()), |walk| walk.field(field, value));
        }
        if self.misfits == misfits && !structure.checks.is_empty() {
            let mut check = Check { structure, value, problems: Vec::new() };
            let known = decodable(structure, value);
            structure.checks.iter().for_each(|run| run(&known, &mut check));
            check.problems.into_iter().for_each(|problem| self.report(problem));
        }
    }

    fn field(&mut self, field: &Field, value: &Value) {
        if value.reveal().is_null() {
            let needs_items = field.min.is_some_and(|min| min > 0.0)
                && matches!(field.kind, Kind::List(_))
                && !field.defaulted;
            if field.required || needs_items {
                self.misfit(Diagnostic::error("is required"));
            }
            return;
        }
        // A value that is not known yet may turn out to be null.
        if !matches!(value.reveal(), Value::Unknown) {
            if let Some(hint) = field.refused {
                return self.report(Diagnostic::error("is not supported").with_hint(hint));
            }
            if let Some(advice) = field.deprecated {
                self.report(Diagnostic::new(Severity::Warning, format!("is deprecated: {advice}")));
            }
        }
        if let Some(cause) = out_of_bounds(field, value.reveal()) {
            self.report(Diagnostic::error(cause));
        }
        self.value(&field.kind, value);
    }

    fn value(&mut self, kind: &Kind, value: &Value) {
        match (kind, value.reveal()) {
            (Kind::Object(structure), Value::Object(_)) => self.object(structure, value),
            (Kind::List(item), Value::Array(items)) => {
                for (index, value) in items.iter().enumerate() {
                    self.within(Segment::Index(index), |walk| walk.value(item, value));
                }
            }
            (Kind::Map(item), Value::Object(map)) => {
                for (key, entry) in map {
                    // The keys of a secret map are secret too.
                    let segment =
                        if value.is_secret() { Segment::Any } else { Segment::Key(key.clone()) };
                    self.within(segment, |walk| walk.value(item, entry));
                }
            }
            (_, plain) => {
                let Some(cause) = mismatch(kind, plain) else { return };
                let problem = Diagnostic::error(format!("must be {cause}"));
                self.misfit(match (kind, value.as_str()) {
                    (Kind::Choice(all), Some(text)) => {
                        problem.suggesting(text, Spelling::accepted(all))
                    }
                    _ => problem,
                });
            }
        }
    }
}

/// What a value that is not taken apart must be, if it is not.
pub(super) fn mismatch(kind: &Kind, value: &Value) -> Option<String> {
    let fits = match (kind, value) {
        (Kind::Any, _) | (_, Value::Unknown) | (Kind::Bool, Value::Bool(_)) => true,
        (Kind::Text(None), Value::String(_) | Value::Bytes(_)) => true,
        (Kind::Text(Some(format)), Value::String(text)) => (format.meaning)(text).is_some(),
        (Kind::Choice(all), _) => Spelling::find(all, value).is_some(),
        (Kind::Float32, Value::Number(number)) => (number.to_f64() as f32).is_finite(),
        (Kind::Float64, Value::Number(number)) => number.to_f64().is_finite(),
        (Kind::Integer(min, max), Value::Number(number)) if number.is_integer() => {
            let fits = number.to_string().parse().is_ok_and(|it| (*min..=*max).contains(&it));
            return (!fits).then(|| format!("from {min} to {max}"));
        }
        (Kind::Integer(..), Value::Number(_)) => false,
        _ => return Some(format!("{}, not {}", kind.expected(), value.kind())),
    };
    (!fits).then(|| kind.expected())
}

fn out_of_bounds(field: &Field, value: &Value) -> Option<String> {
    let (size, unit) = match (&field.kind, value) {
        (_, Value::Number(number)) => (number.to_f64(), None),
        (_, Value::String(text)) => (text.chars().count() as f64, Some("character")),
        (_, Value::Array(items)) => (items.len() as f64, Some("item")),
        (Kind::Map(_), Value::Object(map)) => (map.len() as f64, Some("item")),
        _ => return None,
    };
    let is_outside =
        field.min.is_some_and(|min| size < min) || field.max.is_some_and(|max| size > max);
    let range = field.range().filter(|_| is_outside)?;
    Some(match unit {
        None => format!("must be {range}"),
        Some(unit) if range.ends_with(" 1") => format!("must have {range} {unit}"),
        Some(unit) => format!("must have {range} {unit}s"),
    })
}
