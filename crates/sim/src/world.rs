//! Plays a case's rounds, and checks what must hold between runs and at the end.

use std::sync::Arc;

use plumb_model::{Cause, Operation, Settings, Step, StepOp};
use plumb_plan::Status;
use plumb_state::{OperationKind, Snapshot};
use plumb_value::{Urn, Value};

use crate::audit::manages;
use crate::cloud::Cloud;
use crate::program::{Declaration, PROJECT, Program, STACK};
use crate::session::{Report, Session};
use crate::{Case, Command, Pick, Round};

/// A broken invariant.
#[derive(Debug)]
pub struct Violation(pub String);

pub fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err(Violation(otherwise())) }
}

#[derive(Default)]
pub struct World {
    pub program: Program,
    pub cloud: Cloud,
    pub state: Snapshot,
    pub trace: Option<Vec<String>>,
    runs: u8,
}

/// Plays the case. Whatever it left, an `up` must then converge and a `destroy` leave nothing.
pub fn simulate(case: &Case) -> Result<(), Violation> {
    World::default().play(case)
}

fn succeeded(report: &Report) -> bool {
    report.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Succeeded)
}

fn first_error(report: &Report) -> &str {
    report.errors.first().map_or("no error was reported", |error| &error.message)
}

impl World {
    pub fn traced() -> Self {
        World { trace: Some(Vec::new()), ..World::default() }
    }

    pub fn play(&mut self, case: &Case) -> Result<(), Violation> {
        for round in &case.rounds {
            for edit in &round.edits {
                edit.apply(&mut self.program, &mut self.cloud, &self.state);
            }
            self.run(round)?;
        }
        // What remains for a user to mend: options that name objects which are gone or differ.
        for declaration in &mut self.program.declarations {
            declaration.import = None;
            if let Some(id) = &mut declaration.external {
                *id = self.cloud.add_foreign(0);
            }
        }
        let last =
            Round { picks: vec![Pick::IgnoreProtect], settles_pending: true, ..Round::default() };
        for command in [Command::Up, Command::Destroy] {
            let report =
                self.run(&Round { command, refresh: self.cloud.has_drifted, ..last.clone() })?;
            ensure(succeeded(&report), || format!("the stack is stuck: {}", first_error(&report)))?;
        }
        let is_empty = self.state.resources.is_empty() && self.state.pending_operations.is_empty();
        ensure(is_empty && !self.cloud.objects.values().any(|object| object.is_ours), || {
            "destroy left something behind".into()
        })
    }

    fn run(&mut self, round: &Round) -> Result<Report, Violation> {
        let settings = self.settings(round);
        let (is_whole, is_update) = (is_whole(&settings), round.command == Command::Up);
        if let Some(trace) = &mut self.trace {
            trace.push(format!("  {:?} {:?}", round.command, settings.selection));
        }
        let previewed = round.preview.then(|| self.preview(settings.clone())).transpose()?;
        let had_pending = !self.state.pending_operations.is_empty();
        let had_drifted = std::mem::take(&mut self.cloud.has_drifted);
        let report = Session::run(self, settings, round.fault, round.schedule)?;
        self.state = report.state.clone();
        if let Some(trace) = &mut self.trace {
            let flags = |entry: &plumb_state::ResourceState| {
                [
                    (entry.delete, " delete"),
                    (entry.pending_replacement, " deleted"),
                    (entry.taint, " taint"),
                ]
            };
            for entry in &self.state.resources {
                let flags: String = flags(entry)
                    .into_iter()
                    .filter_map(|(set, word)| set.then_some(word))
                    .collect();
                let links: Vec<_> = entry
                    .links()
                    .filter(|(_, urn)| !urn.is_root_stack())
                    .map(|(link, urn)| (link, urn.name()))
                    .collect();
                trace.push(format!(
                    "    = {} {:.8}{flags} {links:?}",
                    entry.urn.name(),
                    entry.id.as_deref().unwrap_or("-")
                ));
            }
        }
        let is_silent_failure =
            report.outcome.as_ref().is_some_and(|outcome| outcome.status == Status::Failed)
                && report.errors.is_empty();
        ensure(!is_silent_failure || round.fault.is_some(), || {
            "the run failed and did not say why".into()
        })?;
        let has_refreshed =
            succeeded(&report) && is_whole && (round.refresh || round.command == Command::Refresh);
        self.cloud.has_drifted |= had_drifted && !has_refreshed;
        self.state_is_true()?;
        if let Some(preview) =
            previewed.filter(|preview| succeeded(preview) && round.fault.is_none() && !had_pending)
            && !report.steps.iter().any(|step| self.is_overtaken(step))
        {
            report.steps.iter().try_for_each(|step| was_previewed(step, &preview))?;
        }
        let mut read_ids = self
            .program
            .declarations
            .iter()
            .filter_map(|declaration| declaration.external.as_ref());
        let can_converge =
            !self.cloud.has_drifted && read_ids.all(|id| self.cloud.objects.contains_key(id));
        if succeeded(&report) && is_whole && is_update && can_converge {
            self.has_converged(round.refresh)?;
        }
        Ok(report)
    }

    /// A former dependent that a replacement deleted before the program had registered it anew.
    /// Whether that happens is a matter of timing, which no preview can promise.
    fn is_overtaken(&self, step: &Step) -> bool {
        let Some(Cause::DependencyReplaced(leader)) = &step.cause else { return false };
        let declared = |urn| {
            self.program.declarations.iter().find(|declaration| declaration.history.contains(urn))
        };
        let Some((follower, leader)) = declared(&step.urn).zip(declared(leader)) else {
            return false;
        };
        let mut links = follower.links().chain(self.program.container_of(follower));
        step.op == StepOp::DeleteReplaced && !links.any(|key| key == leader.key)
    }

    fn preview(&mut self, settings: Settings) -> Result<Report, Violation> {
        self.trace.iter_mut().for_each(|trace| trace.push("   preview:".to_owned()));
        let report =
            Session::run(self, Settings { preview: true, ..settings }, None, u64::from(self.runs));
        self.trace.iter_mut().for_each(|trace| trace.push("   end of preview".to_owned()));
        report
    }

    fn settings(&mut self, round: &Round) -> Settings {
        self.runs += 1;
        let config = [("sim:region", self.program.region), ("sim:size", self.program.token)];
        let mut settings = Settings {
            project: PROJECT.to_owned(),
            stack: STACK.to_owned(),
            operation: match round.command {
                Command::Up => Operation::Update,
                Command::Refresh => Operation::Refresh,
                Command::Destroy => Operation::Destroy,
            },
            refresh: round.refresh,
            run_program: round.run_program,
            continue_on_error: round.continue_on_error,
            parallel: round.parallel,
            config: Arc::new(
                config
                    .map(|(key, number)| (key.to_owned(), Value::from(number.to_string())))
                    .into(),
            ),
            random_seed: [self.runs; 32],
            ..Settings::default()
        };
        let declared = self.program.declarations.iter().map(Declaration::urn);
        let urns: Vec<&Urn> =
            declared.chain(self.state.resources.iter().map(|entry| &entry.urn)).collect();
        let urn = |index: usize| index.checked_rem(urns.len()).map(|index| urns[index].to_string());
        for pick in &round.picks {
            match *pick {
                Pick::Target(index) => settings.selection.targets.extend(urn(index)),
                Pick::Exclude(index) => settings.selection.excludes.extend(urn(index)),
                Pick::Replace(index) => settings
                    .selection
                    .replace
                    .extend(urn(index).filter(|_| round.command == Command::Up)),
                Pick::TargetDependents => settings.selection.target_dependents = true,
                Pick::ExcludeDependents => settings.selection.exclude_dependents = true,
                Pick::ExcludeProtected => {
                    settings.exclude_protected = round.command == Command::Destroy
                }
                Pick::IgnoreProtect => settings.ignore_protect = true,
            }
        }
        let creates = self
            .state
            .pending_operations
            .iter()
            .filter(|operation| operation.kind == OperationKind::Creating);
        for intent in creates.filter(|_| round.settles_pending).map(|operation| &operation.resource)
        {
            let is_unrecorded = |id: &&String| self.cloud.objects[*id].entry.is_none();
            match self.cloud.ours_named(intent.inputs.get("name")).filter(is_unrecorded) {
                Some(id) => {
                    drop(settings.pending_creates.import.insert(intent.urn.clone(), id.clone()))
                }
                None => settings.pending_creates.clear.push(intent.urn.clone()),
            }
        }
        settings
    }

    /// What the state calls alive is alive, unless the state itself says to doubt it.
    fn state_is_true(&self) -> Result<(), Violation> {
        if self.cloud.has_drifted || !self.state.pending_operations.is_empty() {
            return Ok(());
        }
        for entry in self
            .state
            .resources
            .iter()
            .filter(|entry| entry.custom && !entry.type_token.is_provider())
        {
            let id = entry.id.as_deref().unwrap_or_default();
            let is_alive = manages(entry, id) && !entry.delete && !entry.taint;
            ensure(!is_alive || self.cloud.objects.contains_key(id), || {
                format!("{id} is gone, and the state says it exists")
            })?;
        }
        Ok(())
    }

    fn has_converged(&mut self, refresh: bool) -> Result<(), Violation> {
        let settings = self.settings(&Round { refresh, ..Round::default() });
        let report = self.preview(settings)?;
        ensure(succeeded(&report), || {
            format!("the plan after a successful run fails: {}", first_error(&report))
        })?;
        if let Some(step) =
            report.steps.iter().find(|step| step.op.is_change() && step.op != StepOp::Refresh)
        {
            return Err(Violation(format!(
                "the plan after a successful run has {} {}",
                step.op.as_str(),
                step.urn
            )));
        }
        let id_of = |declaration: &Declaration| {
            self.state.resources.iter().find(|entry| entry.urn == *declaration.urn())?.id.as_deref()
        };
        let managed: Vec<_> = self
            .program
            .declarations
            .iter()
            .filter(|declaration| declaration.is_managed())
            .collect();
        for declaration in &managed {
            let object = id_of(declaration).and_then(|id| self.cloud.objects.get(id));
            let link = |key: Option<usize>| id_of(self.program.get(key?)?);
            let matches = object.is_some_and(|object| {
                let number = |key: &str| object.properties.get(key)?.as_number()?.as_i64();
                (number("zone"), object.text("peer"), object.text("note"))
                    == (Some(declaration.zone), link(declaration.peer), link(declaration.note))
                    && (declaration.ignores_size || number("size") == Some(declaration.size))
            });
            ensure(matches, || {
                format!("after a successful run, {} is {object:?}", declaration.urn())
            })?;
        }
        let ours = self.cloud.objects.values().filter(|object| object.is_ours).count();
        ensure(ours == managed.len(), || {
            format!("{ours} objects exist for {} resources", managed.len())
        })
    }
}

fn is_whole(settings: &Settings) -> bool {
    settings.selection.targets.is_empty() && settings.selection.excludes.is_empty()
}

/// An update may do less than its preview showed, once unknowns are known, but nothing graver.
fn was_previewed(step: &Step, preview: &Report) -> Result<(), Violation> {
    let gravity = |op| match op {
        StepOp::Update => 1,
        StepOp::Create | StepOp::CreateReplacement | StepOp::Delete | StepOp::DeleteReplaced => 2,
        _ => 0,
    };
    let names =
        |step: &Step| [Some(step.urn.clone()), step.old.as_ref().map(|old| old.urn.clone())];
    let covers = |shown: &Arc<Step>| {
        names(shown).contains(&Some(step.urn.clone())) && gravity(shown.op) >= gravity(step.op)
    };
    // With a provider's configuration unknown, the preview says that it is guessing.
    let is_guessed = || {
        preview.steps.iter().any(|shown| {
            shown.urn.is_provider()
                && shown.new.iter().any(|new| new.inputs.values().any(Value::contains_unknowns))
        })
    };
    let is_fine = gravity(step.op) == 0
        || step.cause == Some(Cause::Unfinished)
        || preview.steps.iter().any(covers)
        || is_guessed();
    ensure(is_fine, || format!("the preview did not show {} {}", step.op.as_str(), step.urn))
}
