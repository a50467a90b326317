//! One run of the core, with everything that can happen next chosen at random.

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;
use plumb_diag::Diagnostic;
use plumb_model::{
    Aftermath, Event, Partial, ProviderError, ProviderResult, Settings, Step, StepOp,
};
use plumb_plan::{Call, CallId, Deployment, Effect, Input, Outcome, ProviderCall, Reply};
use plumb_state::{JournalEntry, Ledger, Snapshot};

use crate::Fault;
use crate::audit::Audit;
use crate::player::Player;
use crate::provider::{Providers, refuse};
use crate::world::{Violation, World, ensure};

pub struct Report {
    /// `None` after a crash.
    pub outcome: Option<Outcome>,
    /// What the next run finds.
    pub state: Snapshot,
    pub steps: Vec<Arc<Step>>,
    pub errors: Vec<Diagnostic>,
}

enum Action {
    Send(Input),
    Execute(CallId, Call),
    Sync,
}

pub struct Session<'a> {
    audit: Audit<'a>,
    player: Option<Player<'a>>,
    providers: Providers,
    fault: Option<Fault>,
    rng: Rng,
    actions: Vec<Action>,
    /// Appended, and not yet durable.
    unsynced: VecDeque<JournalEntry>,
    disk_is_full: bool,
    steps: Vec<Arc<Step>>,
    errors: Vec<Diagnostic>,
    trace: Option<&'a mut Vec<String>>,
}

impl<'a> Session<'a> {
    pub fn run(
        world: &'a mut World,
        settings: Settings,
        fault: Option<Fault>,
        schedule: u64,
    ) -> Result<Report, Violation> {
        let settings = Arc::new(settings);
        let deployment = Deployment::new(Arc::clone(&settings), world.state.clone());
        let durable = Ledger::new(world.state.clone());
        let session = Session {
            audit: Audit { settings, program: &world.program, cloud: &mut world.cloud, durable },
            player: None,
            providers: Providers::default(),
            fault,
            rng: Rng::with_seed(schedule),
            actions: Vec::new(),
            unsynced: VecDeque::new(),
            disk_is_full: false,
            steps: Vec::new(),
            errors: Vec::new(),
            trace: world.trace.as_mut(),
        };
        session.play(deployment)
    }

    fn note(&mut self, line: impl FnOnce() -> String) {
        self.trace.iter_mut().zip([line]).for_each(|(trace, line)| trace.push(line()));
    }

    fn play(mut self, mut deployment: Deployment) -> Result<Report, Violation> {
        let (mut input, mut moment) = (Input::Start, 0);
        loop {
            for effect in deployment.handle(input) {
                if let Some(outcome) = self.take(effect)? {
                    return self.finish(outcome);
                }
            }
            moment += 1;
            match self.fault {
                Some(Fault::Crash(at)) if at == moment => return self.crash(),
                Some(Fault::Cancel(at)) if at == moment => {
                    self.actions.push(Action::Send(Input::Cancel))
                }
                Some(Fault::DiskFull(at)) if at == moment => self.disk_is_full = true,
                Some(Fault::ProgramFails(at)) if at == moment => self.end_program(false),
                _ => {}
            }
            input = self.next_input()?;
        }
    }

    fn take(&mut self, effect: Effect) -> Result<Option<Outcome>, Violation> {
        match effect {
            Effect::RunProgram => {
                self.player = Some(Player::new(self.audit.program));
                self.advance_program();
            }
            Effect::Respond(id, response) => {
                self.player.iter_mut().for_each(|player| player.hear(id, response.clone()));
                self.advance_program();
            }
            Effect::Call(id, call) => {
                self.audit.call_is_allowed(&call)?;
                self.actions.push(Action::Execute(id, call));
            }
            Effect::Append(entry) => {
                ensure(!self.audit.settings.preview, || "a preview wrote to the journal".into())?;
                self.actions.extend(self.unsynced.is_empty().then_some(Action::Sync));
                self.unsynced.push_back(entry);
            }
            Effect::Emit(Event::StepStarted(step)) => {
                if !matches!(step.op, StepOp::Same | StepOp::Refresh) {
                    self.note(|| format!("    {} {}", step.op.as_str(), step.urn));
                }
                self.audit.step_is_allowed(&step)?;
                self.steps.push(step);
            }
            Effect::Emit(Event::Diagnostic(diagnostic)) => {
                self.note(|| format!("    {:?}: {}", diagnostic.severity, diagnostic.message));
                ensure(!diagnostic.message.contains("internal error"), || {
                    diagnostic.message.clone()
                })?;
                self.errors.extend(diagnostic.is_error().then_some(diagnostic));
            }
            Effect::Emit(_) => {}
            Effect::Finish(outcome) => return Ok(Some(outcome)),
        }
        Ok(None)
    }

    fn advance_program(&mut self) {
        let Some(player) = &mut self.player else { return };
        self.actions.extend(player.ready().into_iter().map(Action::Send));
        if let Some(complete) = player.ending() {
            self.end_program(complete);
        }
    }

    fn end_program(&mut self, complete: bool) {
        if self.player.take().is_some() {
            self.actions.retain(|action| !matches!(action, Action::Send(Input::Request(..))));
            self.actions.push(Action::Send(Input::ProgramEnded { complete }));
        }
    }

    fn next_input(&mut self) -> Result<Input, Violation> {
        loop {
            ensure(!self.actions.is_empty(), || {
                "the run waits for something that will never happen".into()
            })?;
            match self.actions.swap_remove(self.rng.usize(..self.actions.len())) {
                Action::Send(input) => return Ok(input),
                Action::Execute(id, call) => {
                    let reply = self.execute(&call)?;
                    self.actions.push(Action::Send(Input::Reply(id, reply)));
                }
                Action::Sync if self.disk_is_full => {
                    return Ok(Input::JournalFailed(Diagnostic::error("the disk is full")));
                }
                Action::Sync => {
                    let count = self.rng.usize(1..=self.unsynced.len());
                    self.persist(count)?;
                    self.actions.extend((!self.unsynced.is_empty()).then_some(Action::Sync));
                    return Ok(Input::Journalled(count));
                }
            }
        }
    }

    fn persist(&mut self, count: usize) -> Result<(), Violation> {
        self.unsynced.drain(..count).try_for_each(|entry| self.audit.replay(&entry))
    }

    fn execute(&mut self, call: &Call) -> Result<ProviderResult<Reply>, Violation> {
        let resource_call = if let Call::Provider(_, call) = call { Some(call) } else { None };
        let fails = match (self.fault, resource_call) {
            (Some(Fault::FailingCalls(percent)), _) => self.rng.u8(..100) < percent,
            (Some(Fault::FailingCreates), Some(ProviderCall::Create(_)))
            | (Some(Fault::FailingDeletes), Some(ProviderCall::Delete(_))) => {
                return Ok(Err(refuse("an injected failure")));
            }
            _ => false,
        };
        let is_write = self.audit.is_write(call);
        let lost =
            || ProviderError { aftermath: Aftermath::Unknown, ..refuse("the connection broke") };
        let manner = if fails { self.rng.u8(..if is_write { 4 } else { 1 }) } else { u8::MAX };
        match manner {
            0 => return Ok(Err(refuse("an injected failure"))),
            1 => return Ok(Err(lost())),
            _ => {}
        }
        if is_write {
            self.note(|| format!("      cloud: {}", describe(call)));
            self.audit.write_is_safe(call, &self.providers)?;
        }
        let reply = self.providers.answer(call, self.audit.cloud, self.audit.program);
        if is_write {
            self.audit.nothing_is_lost()?;
        }
        Ok(match (manner, reply) {
            (3, Ok(Reply::Object(object))) => {
                let taint =
                    matches!(resource_call, Some(ProviderCall::Create(_))) && self.rng.bool();
                let partial =
                    Partial { object, reasons: vec!["it is not ready".to_owned()], taint };
                Err(ProviderError {
                    aftermath: Aftermath::Partial(Box::new(partial)),
                    ..refuse("it half failed")
                })
            }
            (2 | 3, _) => Err(lost()),
            (_, reply) => reply,
        })
    }

    /// Calls in flight may still land, and any part of the unsynced journal may have reached the disk.
    fn crash(mut self) -> Result<Report, Violation> {
        self.note(|| "    crash".to_owned());
        for action in std::mem::take(&mut self.actions) {
            if let (Action::Execute(_, call), true) = (action, self.rng.bool()) {
                let _ = self.execute(&call)?;
            }
        }
        let count = self.rng.usize(..=self.unsynced.len());
        self.persist(count)?;
        Ok(Report {
            outcome: None,
            state: self.audit.durable.snapshot(),
            steps: self.steps,
            errors: self.errors,
        })
    }

    fn finish(mut self, outcome: Outcome) -> Result<Report, Violation> {
        let busy = |action: &Action| {
            matches!(
                action,
                Action::Execute(..) | Action::Send(Input::Reply(..) | Input::Request(..))
            )
        };
        ensure(!self.actions.iter().any(busy), || {
            "the run ended with a call or request unanswered".into()
        })?;
        let journal_failed = self.errors.iter().any(|error| error.message == "the disk is full");
        if journal_failed && self.rng.bool() {
            // The checkpoint cannot be written either.
            return self.crash();
        }
        if !journal_failed && !self.audit.settings.preview {
            ensure(self.unsynced.is_empty(), || {
                "the run ended before its journal was durable".into()
            })?;
            self.audit.journal_matches(&outcome.snapshot)?;
        }
        let state = if outcome.journal_written {
            outcome.snapshot.clone()
        } else {
            self.audit.durable.snapshot()
        };
        self.audit.checkpoint(&state)?;
        Ok(Report { outcome: Some(outcome), state, steps: self.steps, errors: self.errors })
    }
}

fn describe(call: &Call) -> String {
    match call {
        Call::Provider(_, ProviderCall::Create(request)) => {
            format!("create {} {:?}", request.urn.name(), request.inputs)
        }
        Call::Provider(_, ProviderCall::Update(request)) => {
            format!("update {} {:?}", request.change.id, request.change.inputs)
        }
        Call::Provider(_, ProviderCall::Delete(request)) => format!("delete {}", request.id),
        other => format!("{other:?}"),
    }
}
