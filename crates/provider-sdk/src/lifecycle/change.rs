//! What differs between a program and an object, and which of that is a change.

use plumb_classify::{Flags, Guide, Shortfall, Subject, Written, advance, classify};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_drift::{Action, Entry, Reason};
use plumb_model::DiffKind;
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use super::managed::overlaps;
use super::reconcile::{input_view, reconcile, respell};
use super::{Check, Memory, Record};
use crate::model::{Field, Kind, Structure, child, into_map};

/// What [`Resource::plan`](crate::Resource::plan) adds to a plan. Fields go by their Rust names.
pub struct Plan<'a> {
    pub(super) check: Check<'a>,
    pub(super) changes: &'a [Change],
    pub(super) deletes_first: bool,
    pub(super) warnings: Vec<String>,
    pub(super) replaced: Vec<PropertyPath>,
    pub(super) recomputed: Vec<PropertyPath>,
}

impl Plan<'_> {
    pub fn is_known(&self, field: &str) -> bool {
        self.check.is_known(field)
    }

    /// The top-level fields that change.
    pub fn changed(&self) -> Vec<&'static str> {
        let names = self.check.structure.fields.iter().map(|field| field.rust_name);
        names.filter(|name| self.changes(name)).collect()
    }

    /// Whether this field, or anything in it, changes.
    pub fn changes(&self, field: &str) -> bool {
        let Some(path) = self.check.structure.path_of(field) else { return false };
        self.changes.iter().any(|change| overlaps(&change.path, &path))
    }

    /// Fails the plan with the field's name, followed by `cause`, unless its value is unknown.
    pub fn refuse(&mut self, field: &str, cause: impl Into<String>) {
        self.check.require(false, &[field], cause);
    }

    pub fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    /// A change of this field replaces the resource this time.
    pub fn replace(&mut self, field: &str) {
        self.replaced.extend(self.check.structure.path_of(field));
    }

    /// Whether a change replaces the resource, by its field or by [`replace`](Self::replace).
    pub fn replaces(&self) -> bool {
        self.changes.iter().any(|change| self.is_replacing(change))
    }

    /// If this is a replacement, it deletes first. Terraform's protocol leaves that to the host,
    /// which does so unless it is told otherwise.
    pub fn delete_first(&mut self) {
        self.deletes_first = true;
    }

    pub(super) fn is_replacing(&self, change: &Change) -> bool {
        change.replaces || self.replaced.iter().any(|path| overlaps(path, &change.path))
    }

    /// This update changes an output that is otherwise stable.
    pub fn recompute(&mut self, output: &str) {
        self.recomputed.extend(self.check.structure.path_of(output));
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub path: PropertyPath,
    pub kind: DiffKind,
    pub replaces: bool,
}

/// The four values of the classifier, each spelt like the program wherever it means the same.
pub(super) struct Comparison<'a> {
    root: &'a Structure,
    guide: Guide<'a>,
    program: PropertyMap,
    applied: PropertyMap,
    remote: PropertyMap,
    baseline: Option<PropertyMap>,
    flags: Flags,
}

fn view(root: &Structure, found: &Value, wanted: &Value) -> PropertyMap {
    into_map(input_view(root, &reconcile(root, found, wanted), wanted))
}

impl<'a> Comparison<'a> {
    /// With no `old`, it is that of a create.
    pub fn new(
        root: &'a Structure,
        guide: Guide<'a>,
        old: Option<&Record>,
        inputs: &Value,
    ) -> Self {
        let view = |found: &Value| view(root, found, inputs);
        let (program, memory) = (view(inputs), old.and_then(|old| old.memory.as_ref()));
        let mut comparison = Comparison {
            applied: match (old, memory) {
                (_, Some(memory)) => {
                    into_map(input_view(root, &respell(root, &memory.applied, inputs), inputs))
                }
                (Some(_), None) => program.clone(),
                (None, None) => PropertyMap::new(),
            },
            remote: old.map(|old| view(&old.state)).unwrap_or_default(),
            baseline: memory.map(|memory| view(&memory.baseline)),
            flags: Flags::default(),
            root,
            guide,
            program,
        };
        if old.is_some() {
            comparison.flag_differences();
        }
        comparison
    }

    fn flag_differences(&mut self) {
        for field in &self.root.fields {
            let [new, remote, applied] = [&self.program, &self.remote, &self.applied]
                .map(|side| side.get(field.name).unwrap_or(&Value::Null));
            let mut walk = Walk { path: PropertyPath::default(), flags: &mut self.flags };
            walk.field(field, remote, new, false);
            walk.field(field, applied, new, false);
        }
    }

    fn subject(&self) -> Subject<'_> {
        let Comparison { applied, program, remote, baseline, .. } = self;
        Subject { applied, program, remote, baseline: baseline.as_ref() }
    }

    /// The changes, and the inputs with the remote values that an update must not undo.
    pub fn verdict(&self) -> (Vec<Change>, Value) {
        let classification = classify(self.subject(), &self.guide, &self.flags);
        // Flags here are bare differences, so one that the classifier skips requests nothing.
        let is_change =
            |entry: &&Entry| !entry.is_skip() && entry.reason != Reason::ProviderRequested;
        let change = |entry: &Entry| Change {
            path: entry.path.property_path(),
            replaces: entry.action == Action::Replace,
            kind: match (&entry.remote, &entry.new) {
                (_, None) => DiffKind::Delete,
                (None, _) => DiffKind::Add,
                _ => DiffKind::Update,
            },
        };
        let changes = classification.entries().iter().filter(is_change).map(change).collect();
        let sent = classification.update().map_or_else(|| self.program.clone(), |held| held.inputs);
        (changes, sent.into())
    }

    /// The memory of a write that gave `state`, and a warning for each value that it did not keep.
    pub fn conclude(&self, state: &Value) -> (Memory, Diagnostics) {
        let remote = view(self.root, state, &self.program.clone().into());
        let written = Written { remote: &remote, reply: None };
        let next = advance(self.subject(), &self.guide, &self.flags, written);
        let warnings = next.shortfalls.iter().map(|(shortfall, path)| {
            let outcome = match shortfall {
                Shortfall::Ignored => "ignored the new value of",
                Shortfall::NotRemoved => "did not remove",
                Shortfall::NotReturned => "did not return",
                Shortfall::Rewritten => "returned another value for",
            };
            // A map's keys may be secret, and the marks are off here.
            let mut path = path.property_path();
            let fields = self.root.fields_along(&path);
            path.0.truncate(fields.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
            Diagnostic::warning(format!("the service {outcome} `{}`", self.root.spell(&path)))
        });
        let warnings = warnings.collect();
        (Memory { applied: next.applied.into(), baseline: next.baseline.into() }, warnings)
    }
}

/// Flags each place where two views differ.
struct Walk<'a> {
    path: PropertyPath,
    flags: &'a mut Flags,
}

impl Walk<'_> {
    fn field(&mut self, field: &Field, old: &Value, new: &Value, replaces: bool) {
        // After an import, what the service never returns is missing, not different.
        if !(field.once && field.replace && old.is_null()) {
            let segment = Segment::Key(field.name.into());
            self.part(segment, &field.kind, [old, new], replaces || field.replace);
        }
    }

    fn part(&mut self, segment: Segment, kind: &Kind, [old, new]: [&Value; 2], replaces: bool) {
        if old.equivalent(new) {
            return;
        }
        self.path.0.push(segment);
        match (kind, old, new) {
            (Kind::Object(structure), Value::Object(_), Value::Object(_)) => {
                for field in &structure.fields {
                    self.field(field, child(old, field.name), child(new, field.name), replaces);
                }
            }
            (Kind::Map(item), Value::Object(a), Value::Object(b)) => {
                for key in Value::differing_keys(a, b) {
                    let sides = [child(old, key), child(new, key)];
                    self.part(Segment::Key(key.clone()), item, sides, replaces);
                }
            }
            (Kind::List(item), Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                for (index, (old, new)) in a.iter().zip(b).enumerate() {
                    self.part(Segment::Index(index), item, [old, new], replaces);
                }
            }
            _ => {
                let replaces = replaces || holds_replacing(kind, old) || holds_replacing(kind, new);
                let action = if replaces { Action::Replace } else { Action::Update };
                self.flags.insert(self.path.clone(), action);
            }
        }
        self.path.0.pop();
    }
}

/// Whether a value that comes or goes as a whole has, or may have, a field that replaces.
fn holds_replacing(kind: &Kind, value: &Value) -> bool {
    match (kind, value) {
        (_, Value::Unknown) => kind.structure().is_some_and(|it| it.has_field(&|it| it.replace)),
        (Kind::Object(structure), Value::Object(map)) => structure.fields.iter().any(|field| {
            map.get(field.name).is_some_and(|it| field.replace || holds_replacing(&field.kind, it))
        }),
        (Kind::List(item), Value::Array(items)) => items.iter().any(|it| holds_replacing(item, it)),
        (Kind::Map(item), Value::Object(map)) => map.values().any(|it| holds_replacing(item, it)),
        _ => false,
    }
}
