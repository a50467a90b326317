//! The life of one typed resource.

use std::sync::LazyLock;

use plumb_classify::Guide;
use plumb_diag::Diagnostics;
use plumb_drift::{Profile, RuleSet};
use plumb_model::{Aftermath, ProviderError};
use plumb_value::{PropertyPath, Segment, Value};

use super::change::Comparison;
use super::compare::is_unset;
use super::reconcile::{carry, declared, decodable, forget, reconcile};
use super::validate::named;
use super::{Change, Check, Memory, Operations, Plan, Session, fill_defaults, marked, validate};
use crate::error::Class;
use crate::model::{Field, Kind, Structure, child, into_map};
use crate::{Context, Description, Error, Provider, Readiness, Result};

const LOST_CREATE: &str =
    "the request was sent once; if it arrived, the object exists: look for it, and import it";

static NO_PROJECT_RULES: LazyLock<RuleSet> = LazyLock::new(RuleSet::default);

/// An object as the state holds it.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub id: String,
    pub state: Value,
    pub memory: Option<Memory>,
}

/// A failed write, and the object if it exists all the same.
pub(crate) struct Failure {
    pub error: ProviderError,
    pub left: Option<Box<Record>>,
}

impl<E: Into<ProviderError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Failure { error: error.into(), left: None }
    }
}

/// The plan for an object that exists.
pub(crate) struct Planned {
    pub changes: Vec<Change>,
    /// The Rust names of the top-level fields in `changes`.
    changed: Vec<&'static str>,
    pub deletes_first: bool,
    pub warnings: Vec<String>,
    /// What an update in place is known to give.
    pub state: Value,
    /// The inputs, with the values that drift rules hold.
    sent: Value,
    /// Whether all that changes lives in the state alone.
    is_local: bool,
}

pub(crate) struct Managed<'a, P> {
    pub session: &'a Session<P>,
    /// As the protocol in use names the type.
    pub name: &'a str,
    pub token: String,
    pub root: &'a Structure,
    pub description: &'a Description,
    pub profile: &'a Profile,
    pub operations: &'a dyn Operations<P>,
    pub ignore_changes: &'a [PropertyPath],
}

impl<P: Provider> Managed<'_, P> {
    fn compare(&self, old: Option<&Record>, inputs: &Value) -> Comparison<'_> {
        let mut guide = Guide::new(&NO_PROJECT_RULES, self.profile, &self.token, "");
        guide.ignore_changes = self.ignore_changes;
        Comparison::new(self.root, guide, old, inputs)
    }

    pub fn changes(&self, old: &Record, inputs: &Value) -> Vec<Change> {
        self.compare(Some(old), inputs).verdict().0
    }

    pub fn plan(&self, old: &Record, inputs: &Value) -> Result<Planned, ProviderError> {
        let (root, (found, sent)) = (self.root, self.compare(Some(old), inputs).verdict());
        let check = Check { structure: root, value: inputs, problems: Vec::new() };
        let mut plan = Plan {
            check,
            changes: &found,
            deletes_first: false,
            warnings: Vec::new(),
            replaced: Vec::new(),
            recomputed: Vec::new(),
        };
        let wanted = self.with_choices(old, &sent);
        if !found.is_empty() {
            let sides = [decodable(root, &old.state), decodable(root, &wanted)];
            self.operations.plan(sides.each_ref(), &mut plan)?;
        }
        let refined = |change| Change { replaces: plan.is_replacing(change), ..change.clone() };
        let (changes, changed) = (found.iter().map(refined).collect::<Vec<_>>(), plan.changed());
        // What an update cannot do, a replacement can.
        if !plan.check.problems.is_empty() && !changes.iter().any(|change| change.replaces) {
            let problems = plan.check.problems.into_iter().map(|it| named(root, self.name, it));
            return Err(problems.collect::<Diagnostics>().into());
        }
        let is_local = |change: &Change| {
            root.fields_along(&change.path).into_iter().flatten().any(|field| field.local)
        };
        let is_local =
            !changes.is_empty() && changes.iter().all(is_local) && plan.recomputed.is_empty();
        let mut state =
            into_map(overlay(root, &PropertyPath::default(), [&old.state, &wanted], &changes));
        if !changes.is_empty() && !is_local {
            forget(root, &mut state);
        }
        let mut state = Value::Object(state);
        plan.recomputed.iter().for_each(|path| make_unknown(&mut state, &path.0));
        let Plan { warnings, deletes_first, .. } = plan;
        Ok(Planned { changes, changed, deletes_first, warnings, state, sent, is_local })
    }

    /// Whether a replacement would have the key of the object that it replaces.
    pub fn keeps_identity(&self, changes: &[Change]) -> bool {
        let is_identity = |field: &Field| field.identity;
        let moves = |change: &Change| {
            self.root.fields_along(&change.path).into_iter().flatten().any(is_identity)
        };
        self.root.has_field(&is_identity) && !changes.iter().any(moves)
    }

    /// The inputs with the old outputs, and with what the service chose where they are silent.
    fn with_choices(&self, old: &Record, inputs: &Value) -> Value {
        let mut wanted = inputs.clone();
        carry(self.root, &mut wanted, &old.state, |field, value| {
            field.output || (field.defaulted && value.is_null())
        });
        wanted
    }

    /// Values that were unknown in the plan have not been validated yet.
    fn admit(&self, inputs: &Value, cx: &Context) -> Result<(), ProviderError> {
        self.learn(inputs, cx);
        let mut problems = validate(self.root, self.name, inputs);
        problems.retain(|problem| problem.is_error());
        if inputs.contains_unknowns() {
            problems
                .push(Error::new("an input is still unknown, though this is no preview").into());
        }
        if problems.is_empty() { Ok(()) } else { Err(problems.into()) }
    }

    fn learn(&self, value: &Value, cx: &Context) {
        cx.learn(&marked(self.root, value.clone(), &[]).into());
    }

    /// The state for an answer: spelt like `wanted`, with what the answer cannot hold from `earlier`.
    fn settle(&self, answer: &Value, earlier: &Value, wanted: &Value, cx: &Context) -> Value {
        let mut answer = answer.clone();
        carry(self.root, &mut answer, earlier, is_withheld);
        self.learn(&answer, cx);
        reconcile(self.root, &answer, wanted)
    }

    pub async fn create(&self, inputs: &Value, cx: &Context) -> Result<Record, Failure> {
        self.admit(inputs, cx)?;
        let (provider, wanted) = (self.session.provider()?, decodable(self.root, inputs));
        let written = match self.operations.create(&wanted, provider, cx).await {
            Ok((id, _)) if id.is_empty() => Err(Error::new("the service gave the object no ID")),
            other => other,
        };
        let is_lost = written.as_ref().is_err_and(|error| error.class == Class::Transient);
        self.finish(written, None, inputs, inputs, cx).await.map_err(|mut failure| {
            if is_lost && failure.left.is_none() {
                failure.error.aftermath = Aftermath::Unknown;
                for problem in failure.error.diagnostics.iter_mut() {
                    problem.hint.get_or_insert_with(|| LOST_CREATE.to_owned());
                }
            }
            failure
        })
    }

    pub async fn update(
        &self,
        old: &Record,
        inputs: &Value,
        cx: &Context,
    ) -> Result<Record, Failure> {
        self.admit(inputs, cx)?;
        self.learn(&old.state, cx);
        let planned = self.plan(old, inputs)?;
        if planned.is_local {
            let memory = self.compare(Some(old), inputs).conclude(&planned.state).0;
            return Ok(Record { id: old.id.clone(), state: planned.state, memory: Some(memory) });
        }
        _ = cx.changed.set(planned.changed);
        // plumb puts the values that it holds among the inputs, and names them in `ignoreChanges`.
        let mut declared = inputs.clone();
        self.ignore_changes.iter().for_each(|path| take_out(&mut declared, &path.0));
        _ = cx.declared.set(decodable(self.root, &declared));
        let mut wanted = self.with_choices(old, &planned.sent);
        let sides = [decodable(self.root, &old.state), decodable(self.root, &wanted)];
        let provider = self.session.provider()?;
        let written = match self.operations.update(&old.id, sides.each_ref(), provider, cx).await {
            // After a failed wait, Pulumi asks for an update that changes nothing.
            Err(error) if error.class == Class::NoUpdate && planned.changes.is_empty() => {
                Ok(sides[0].clone())
            }
            other => other,
        };
        keep_only_known(&mut wanted, &planned.state);
        self.finish(written.map(|it| (old.id.clone(), it)), Some(old), &wanted, inputs, cx).await
    }

    /// Waits for a written object, and records it however that ends.
    async fn finish(
        &self,
        written: Result<(String, Value)>,
        old: Option<&Record>,
        sent: &Value,
        inputs: &Value,
        cx: &Context,
    ) -> Result<Record, Failure> {
        let outcome = match written {
            Ok((id, answer)) => {
                self.wait(&id, self.settle(&answer, sent, inputs, cx), inputs, cx).await
            }
            Err(error) => Err(error),
        };
        let left = cx.take_saved().map(|(id, it)| (id, self.settle(&it, sent, inputs, cx)));
        match (outcome, left) {
            (Ok(()), Some((id, state))) => {
                let (memory, warnings) = self.compare(old, inputs).conclude(&state);
                warnings.into_iter().for_each(|warning| cx.report(warning));
                Ok(Record { id, state, memory: Some(memory) })
            }
            (outcome, left) => {
                // Half a write teaches nothing about the service.
                let memory = old.and_then(|old| old.memory.clone());
                let error = outcome.err().unwrap_or_else(|| Error::new("the object was lost"));
                let left = left.map(|(id, state)| Box::new(Record { id, state, memory }));
                Err(Failure { error: error.into(), left })
            }
        }
    }

    /// Saves each state that it sees.
    async fn wait(&self, id: &str, mut state: Value, inputs: &Value, cx: &Context) -> Result<()> {
        let provider = self.session.provider()?;
        loop {
            cx.save_value(id, state.clone());
            match self.operations.readiness(&decodable(self.root, &state), provider)? {
                Readiness::Ready => return Ok(()),
                Readiness::Failed(reason) => return Err(Error::new(reason)),
                Readiness::Pending(status, poll_every) => {
                    cx.status(&status);
                    let stopped = |error| Error::new(format!("{error}, while waiting: {status}"));
                    cx.sleep(poll_every).await.map_err(stopped)?;
                }
            }
            let found = self.fetch(id, &state, cx).await?;
            let found =
                found.ok_or_else(|| Error::new("the object vanished before it was ready"))?;
            state = self.settle(&found, &state, inputs, cx);
        }
    }

    async fn fetch(&self, id: &str, state: &Value, cx: &Context) -> Result<Option<Value>> {
        let (provider, known) = (self.session.provider()?, decodable(self.root, state));
        match cx.retry(|| self.operations.read(id, &known, provider, cx)).await {
            Err(error) if error.is_not_found() => Ok(None),
            other => other,
        }
    }

    pub async fn read(&self, old: Record, cx: &Context) -> Result<Option<Record>> {
        self.learn(&old.state, cx);
        let Some(found) = self.fetch(&old.id, &old.state, cx).await? else { return Ok(None) };
        let wanted = old.memory.as_ref().map_or(&old.state, |memory| &memory.applied);
        let state = self.settle(&found, &old.state, wanted, cx);
        // What has not changed keeps the spelling that the state has.
        Ok(Some(Record { state: reconcile(self.root, &state, &old.state), ..old }))
    }

    /// Also gives the inputs that describe the object. `given` is state that the program supplies.
    pub async fn import(
        &self,
        text: &str,
        given: &Value,
        cx: &Context,
    ) -> Result<Option<(Record, Value)>> {
        let (id, known) = self.description.split_import_id(text, self.root)?;
        let mut known = into_map(known);
        known.append(&mut into_map(given.clone()));
        let Some(found) = self.fetch(&id, &known.clone().into(), cx).await? else {
            return Ok(None);
        };
        fill_defaults(self.root, &mut known);
        let state = self.settle(&found, &known.into(), &Value::Null, cx);
        let inputs = declared(self.root, &state);
        Ok(Some((Record { id, state, memory: None }, inputs)))
    }

    pub async fn delete(&self, old: &Record, cx: &Context) -> Result<()> {
        self.learn(&old.state, cx);
        let (provider, known) = (self.session.provider()?, decodable(self.root, &old.state));
        match self.operations.delete(&old.id, &known, provider, cx).await {
            Err(error) if error.is_not_found() => Ok(()),
            other => other,
        }
    }
}

fn is_withheld(field: &Field, answer: &Value) -> bool {
    field.local || (field.once && is_unset(field, answer))
}

pub(super) fn overlaps(a: &PropertyPath, b: &PropertyPath) -> bool {
    a.contains(b) || b.contains(a)
}

/// The old state, with the wanted value wherever there is a change.
fn overlay(
    structure: &Structure,
    parent: &PropertyPath,
    sides: [&Value; 2],
    changes: &[Change],
) -> Value {
    let entries = structure.fields.iter().filter_map(|field| {
        let path = parent.join(Segment::Key(field.name.into()));
        let [old, wanted] = sides.map(|side| child(side, field.name));
        let value = match (&field.kind, old, wanted) {
            _ if !changes.iter().any(|change| overlaps(&change.path, &path)) => old.clone(),
            (Kind::Object(inner), Value::Object(_), Value::Object(_)) => {
                overlay(inner, &path, [old, wanted], changes)
            }
            _ => wanted.clone(),
        };
        (!value.is_null()).then(|| (field.name.to_owned(), value))
    });
    Value::Object(entries.collect())
}

/// The elements of a list keep their places.
fn take_out(value: &mut Value, path: &[Segment]) {
    match (value, path) {
        (Value::Object(map), [Segment::Key(key)]) => _ = map.remove(key),
        (Value::Object(map), [Segment::Key(key), rest @ ..]) => {
            map.get_mut(key).into_iter().for_each(|inner| take_out(inner, rest));
        }
        (Value::Array(items), [Segment::Index(at), rest @ ..]) => {
            items.get_mut(*at).into_iter().for_each(|inner| take_out(inner, rest));
        }
        _ => {}
    }
}

fn make_unknown(value: &mut Value, path: &[Segment]) {
    match (value, path) {
        (value, []) => *value = Value::Unknown,
        (Value::Object(map), [Segment::Key(key), rest @ ..])
            if rest.is_empty() || map.contains_key(key) =>
        {
            make_unknown(map.entry(key.clone()).or_default(), rest);
        }
        _ => {}
    }
}

/// An output that the plan gave up is not kept, even if the update's answer lacks it.
fn keep_only_known(wanted: &mut Value, planned: &Value) {
    if let Value::Object(map) = wanted {
        map.retain(|key, _| *child(planned, key) != Value::Unknown);
    }
}
