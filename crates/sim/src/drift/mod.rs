//! Drift, in both directions. A server adds, rewrites, reorders and withholds fields, and a person
//! edits by hand: the second plan must be empty, and no edit to a declared value may be missed.

mod edits;
mod run;
mod server;

use std::sync::Arc;

use fastrand::Rng;
use plumb_drift::{Entry, Profile, RuleSet};
use plumb_model::{Operation, Settings, StepOp};
use plumb_value::{PropertyMap, Value, json};

use self::edits::{HAND_TAG, PASSWORD};
use self::run::{Report, Stack, TYPE};
use self::server::Habits;
use crate::world::{Violation, ensure};

/// Keeps these draws apart from those of the lifecycle case with the same seed.
const STREAM: u64 = 0x6472_6966_7400_0000;

struct Story {
    rng: Rng,
    stack: Stack,
    program: PropertyMap,
    keys_tasks: bool,
    holds_tags: bool,
    trace: Vec<String>,
}

/// Plays the drift story of this seed. A violation comes with the story so far.
pub fn check_drift_seed(seed: u64) -> Result<(), Violation> {
    let mut story = Story::generate(Rng::with_seed(seed ^ STREAM))?;
    story.play().map_err(|Violation(cause)| {
        Violation(format!("drift seed {seed}: {cause}\n{}", story.trace.join("\n")))
    })
}

fn show(properties: &PropertyMap) -> String {
    json::to_revealed_text(&properties.clone().into())
}

fn changes(report: &Report) -> bool {
    report.steps.iter().any(|step| step.op.is_change() && step.op != StepOp::Refresh)
}

fn entries(report: &Report) -> impl Iterator<Item = &Entry> {
    report.steps.iter().flat_map(|step| &step.reasons)
}

impl Story {
    fn generate(mut rng: Rng) -> Result<Self, Violation> {
        let (habits, keys_tasks, holds_tags) = (Habits::generate(&mut rng), rng.bool(), rng.bool());
        let keyed = if keys_tasks { "{path: tasks, key: key}" } else { "" };
        let held = if holds_tags { format!("{{path: tags.{HAND_TAG}}}") } else { String::new() };
        let rules = format!(
            "[{{type: '{TYPE}', keyed_lists: [{keyed}], ignore_remote_additions: [{held}]}}]"
        );
        let trace = vec![format!("{habits:?} {rules}")];
        let rules = RuleSet::from_mapping("sim", rules.into())
            .map_err(|errors| Violation(errors.to_string()))?;
        let profile = Arc::new(Profile::with_rules(rules));
        let stack = Stack {
            habits,
            profile,
            objects: Default::default(),
            state: Default::default(),
            created: 0,
        };
        Ok(Story {
            program: edits::first_program(&mut rng),
            rng,
            stack,
            keys_tasks,
            holds_tags,
            trace,
        })
    }

    fn play(&mut self) -> Result<(), Violation> {
        self.run(Operation::Update, false, false)?;
        self.has_converged()?;
        for _ in 0..self.rng.usize(1..6) {
            for _ in 0..self.rng.usize(..3) {
                self.edit_by_hand();
            }
            self.is_noticed()?;
            if self.rng.u8(..3) == 0 {
                self.run(Operation::Refresh, false, false)?;
            }
            let (tag, created, had_tags) =
                (self.hand_tag(), self.stack.created, self.program.contains_key("tags"));
            for _ in 0..self.rng.usize(..3) {
                let property = edits::any_property(&mut self.rng);
                edits::edit(&mut self.rng, &mut self.program, property);
            }
            // An update that reads nothing may leave an edit in place, but must not make it pass for normal.
            if self.rng.bool() {
                self.run(Operation::Update, false, false)?;
            }
            self.run(Operation::Update, false, true)?;
            self.has_converged()?;
            let is_released =
                created != self.stack.created || (had_tags && !self.program.contains_key("tags"));
            ensure(!self.holds_tags || is_released || self.hand_tag() == tag, || {
                "a held tag was lost".into()
            })?;
        }
        Ok(())
    }

    fn run(
        &mut self,
        operation: Operation,
        preview: bool,
        refresh: bool,
    ) -> Result<Report, Violation> {
        let mut inputs = self.program.clone();
        inputs.entry("password".into()).and_modify(|value| *value = value.clone().into_secret());
        self.trace
            .push(format!("{operation:?} preview={preview} refresh={refresh} {}", show(&inputs)));
        let random_seed = [self.trace.len() as u8; 32];
        let (project, stack) = ("sim".into(), "dev".into());
        let settings = Settings {
            project,
            stack,
            operation,
            preview,
            refresh,
            random_seed,
            ..Settings::default()
        };
        let report = self.stack.run(settings, &inputs)?;
        for step in &report.steps {
            let describe = |entry: &Entry| {
                format!("{} {} {}", entry.path, entry.action.as_str(), entry.reason.as_str())
            };
            let reasons: Vec<String> = step.reasons.iter().map(describe).collect();
            self.trace.push(format!("    {} {reasons:?}", step.op.as_str()));
            let is_explained = step.reasons.iter().any(|entry| !entry.is_skip());
            ensure(is_explained || matches!(step.op, StepOp::Same | StepOp::Refresh), || {
                "a step has no reason".into()
            })?;
            let baseline = step.new.as_ref().map(|new| &new.plumb.baseline);
            ensure(!format!("{:?}{baseline:?}", step.reasons).contains(PASSWORD), || {
                "a secret is in the clear".into()
            })?;
        }
        if !preview {
            self.trace.push(format!("    = {}", show(&self.object())));
        }
        Ok(report)
    }

    fn object(&self) -> PropertyMap {
        self.stack.objects.values().next().cloned().unwrap_or_default()
    }

    fn hand_tag(&self) -> Option<Value> {
        self.object().get("tags")?.as_object()?.get(HAND_TAG).cloned()
    }

    /// The person touches only what the program declares and a read can show, or adds a tag.
    fn edit_by_hand(&mut self) {
        let (property, habits) = (edits::any_property(&mut self.rng), self.stack.habits);
        let Some(object) = self.stack.objects.values_mut().next() else { return };
        // Where a provider overlooks a new zone, no replacement is forced on it.
        let is_hidden = property == "password"
            || (property == "zone" && habits.diff == server::DiffStyle::Inputs);
        if self.program.contains_key(property) && !is_hidden {
            edits::edit(&mut self.rng, object, property);
        } else if let Value::Object(tags) =
            object.entry("tags".into()).or_insert(PropertyMap::new().into())
        {
            tags.insert(HAND_TAG.into(), self.rng.i64(0..3).into());
        }
        *object = habits.store(object);
        self.trace.push(format!("by hand: {}", show(object)));
    }

    /// The declared properties in which the object is not what the program would make of it.
    fn deviations(&self) -> Vec<String> {
        let (object, wanted) = (self.object(), self.stack.habits.store(&self.program));
        let differs = |key: &&String| {
            !holds(
                object.get(*key),
                &wanted[*key],
                &self.program[*key],
                self.keys_tasks && *key == "tasks",
            )
        };
        self.program.keys().filter(differs).cloned().collect()
    }

    fn is_noticed(&mut self) -> Result<(), Violation> {
        let (drift, plan) =
            (self.run(Operation::Refresh, true, false)?, self.run(Operation::Update, true, true)?);
        for key in self.deviations() {
            let is_there = |entry: &Entry| entry.path.root_key() == Some(&key);
            ensure(entries(&drift).any(|entry| is_there(entry) && entry.is_drift()), || {
                format!("drift misses the edit of `{key}`")
            })?;
            let is_planned = entries(&plan).any(|entry| is_there(entry) && !entry.is_skip());
            ensure(changes(&plan) && is_planned, || {
                format!("the plan misses the edit of `{key}`")
            })?;
        }
        Ok(())
    }

    fn has_converged(&mut self) -> Result<(), Violation> {
        let deviations = self.deviations();
        ensure(deviations.is_empty(), || {
            format!("after `up`, the object differs in {deviations:?}")
        })?;
        let (object, wanted) = (self.object(), self.stack.habits.store(&self.program));
        let is_left_over = |key: &&String| {
            *key != "tags"
                && object.get(*key) != wanted.get(*key)
                && !self.program.contains_key(*key)
        };
        ensure(!object.keys().any(|key| is_left_over(&key)), || {
            "a removal from the program was skipped".into()
        })?;
        ensure(!changes(&self.run(Operation::Update, true, true)?), || {
            "the refreshed second plan is not empty".into()
        })?;
        let again = self.run(Operation::Update, false, false)?;
        ensure(!changes(&again), || "the second plan is not empty".into())?;
        ensure(again.reads == 0 && !again.wrote_state, || {
            "a run with no changes read or wrote".into()
        })
    }
}

/// Whether the object has every value that the program declares, as the server would store it.
fn holds(found: Option<&Value>, wanted: &Value, declared: &Value, is_keyed: bool) -> bool {
    let key = |task: &Value| task.as_object()?.get("key").cloned();
    match (found, wanted, declared) {
        (Some(Value::Object(found)), Value::Object(wanted), Value::Object(declared)) => {
            declared.keys().all(|key| found.get(key) == wanted.get(key))
        }
        (Some(Value::Array(found)), Value::Array(wanted), Value::Array(declared))
            if key(&wanted[0]).is_some() =>
        {
            let has = |(index, task): (usize, &Value)| {
                let found = if is_keyed {
                    found.iter().find(|other| key(other) == key(task))
                } else {
                    found.get(index)
                };
                declared.iter().any(|declared| {
                    key(declared) == key(task) && holds(found, task, declared, false)
                })
            };
            (is_keyed || found.len() == wanted.len()) && wanted.iter().enumerate().all(has)
        }
        _ => found == Some(wanted),
    }
}
