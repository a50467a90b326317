//! The loop of one run: whatever happens becomes an input, and each effect becomes work.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{Event, Operation, PackageSpec, Refused, Request, Response};
use plumb_plan::{
    Abilities, Answer, Call, CallId, Deployment, Effect, Errand, Input, Outcome, ProviderCall,
    Reply, RequestId, Status,
};
use plumb_ports::{
    Control, Journal, LogMessage, Monitor, MonitorCall, Policy, Program, RunContext,
};
use plumb_state::{JournalEntry, Snapshot};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::dispatch::Dispatcher;
use crate::hooks::Hooks;
use crate::outlet::Outlet;
use crate::{Engine, Run};

/// How a piece of work ended.
enum Completion {
    Input(Input),
    Errand(CallId, Result<Answer, Diagnostics>),
    Program(Result<(), Diagnostics>),
    Journal(Result<usize, Diagnostic>),
    Nothing,
}

/// All that a run listens to, beside its own work.
struct Inbox<'a> {
    logs: &'a mut mpsc::UnboundedReceiver<LogMessage>,
    controls: mpsc::UnboundedReceiver<Control>,
    requests: mpsc::UnboundedReceiver<MonitorCall>,
    cancel: CancellationToken,
}

pub(crate) struct Driver<'a> {
    engine: &'a Engine,
    dispatcher: &'a Dispatcher<'a>,
    program: Option<&'a dyn Program>,
    policy: Option<&'a dyn Policy>,
    journal: Option<&'a dyn Journal>,
    outlet: Outlet<'a>,
    work: FuturesUnordered<LocalBoxFuture<'a, Completion>>,
    responders: BTreeMap<RequestId, oneshot::Sender<Result<Response, Refused>>>,
    /// Where the errors of invokes go that the program may catch.
    catchers: BTreeMap<RequestId, oneshot::Sender<Diagnostics>>,
    next_request: u64,
    hooks: Hooks,
    /// Keeps the program from exiting while deletes may still call its hooks.
    held_program: Vec<oneshot::Sender<()>>,
    /// Entries that gather while the journal is busy, to share the next sync.
    batch: Vec<JournalEntry>,
    journal_busy: bool,
}

impl<'a> Driver<'a> {
    pub async fn run(engine: &Engine, run: Run, on_event: &mut dyn FnMut(Event)) -> Outcome {
        let Run { settings, snapshot, program, journal, cancel } = run;
        let (settings, (mut monitor, requests)) = (Arc::new(settings), Monitor::channel());
        let mut logs = engine.log_messages.lock().await;
        let mut inbox =
            Inbox { logs: &mut logs, controls: monitor.open_controls(), requests, cancel };
        let context = RunContext {
            settings: Arc::clone(&settings),
            monitor,
            log: engine.pool.log.clone(),
            schemas: engine.schemas(),
        };
        let dispatcher = Dispatcher::new(engine, context);
        let is_update = matches!(settings.operation, Operation::Update);
        let mut driver = Driver {
            engine,
            dispatcher: &dispatcher,
            program: program.as_deref(),
            policy: engine.policy.as_deref().filter(|_| is_update),
            journal: journal.as_deref(),
            outlet: Outlet::new(&engine.redactor, on_event),
            work: FuturesUnordered::new(),
            responders: BTreeMap::new(),
            catchers: BTreeMap::new(),
            next_request: 0,
            hooks: Hooks::default(),
            held_program: Vec::new(),
            batch: Vec::new(),
            journal_busy: false,
        };
        driver.outlet.learn(&settings.config);
        snapshot.resources.iter().for_each(|state| driver.outlet.learn_state(state));

        let status = driver.prepare(&mut inbox).await;
        if status != Status::Succeeded {
            let changes = Default::default();
            return Outcome { snapshot, changes, status, journal_written: false };
        }
        if driver.program.is_some() {
            driver.start_providers_of(&snapshot);
        }
        let deployment = Deployment::new(settings, snapshot).with_abilities(driver.abilities());
        let mut outcome = driver.drive(deployment, &mut inbox).await;
        if !driver.release_program(&mut inbox).await && outcome.status == Status::Succeeded {
            outcome.status = Status::Failed;
        }
        driver.outlet.drain(inbox.logs);
        outcome
    }

    /// Finds what faults it can before anything is changed.
    async fn prepare(&mut self, inbox: &mut Inbox<'_>) -> Status {
        let (program, policy, context) = (self.program, self.policy, &self.dispatcher.context);
        let checks = async {
            let program = program.map(|program| program.check(context));
            let policy = policy.map(|policy| policy.begin(context));
            join_all(program.into_iter().chain(policy)).await
        };
        let checked = inbox.cancel.run_until_cancelled(checks).await;
        let mut status = if checked.is_some() { Status::Succeeded } else { Status::Cancelled };
        if self.outlet.drain(inbox.logs) {
            status = Status::Failed;
        }
        for problems in checked.into_iter().flatten().filter_map(Result::err) {
            self.outlet.report_all(problems);
            status = Status::Failed;
        }
        status
    }

    /// The program will most likely use them again, and takes about as long to start as they do.
    fn start_providers_of(&mut self, snapshot: &Snapshot) {
        let pool = &self.engine.pool;
        let packages = snapshot.resources.iter().filter_map(|state| {
            PackageSpec::read_from(state.type_token.provided_package()?, &state.inputs).ok()
        });
        for package in packages.collect::<BTreeSet<_>>() {
            self.start(async move {
                pool.start_early(&package).await;
                Completion::Nothing
            });
        }
    }

    fn abilities(&self) -> Abilities {
        let mut abilities = Abilities::default();
        abilities.errands = true;
        abilities.distant_journal = self.journal.is_some_and(Journal::is_distant);
        abilities.policies = self.policy.is_some();
        abilities.skips_code_on_unknowns =
            self.program.is_some_and(Program::skips_code_on_unknowns);
        abilities
    }

    async fn drive(&mut self, mut deployment: Deployment, inbox: &mut Inbox<'_>) -> Outcome {
        let (mut effects, mut cancelled) = (deployment.handle(Input::Start), false);
        let cancellation = inbox.cancel.cancelled();
        tokio::pin!(cancellation);
        loop {
            for (id, errand) in deployment.take_errands() {
                self.run_errand(id, errand);
            }
            if let Some(outcome) = effects.drain(..).find_map(|effect| self.perform(effect)) {
                return outcome;
            }
            // In this order, so that the program's end comes after all that it sent, and a batch
            // is written only when nothing more is ready to join it.
            let input = tokio::select! {
                biased;
                () = &mut cancellation, if !cancelled => {
                    cancelled = true;
                    Some(self.cancel())
                }
                Some(message) = inbox.logs.recv() => {
                    self.outlet.log(message).then_some(Input::ErrorLogged)
                }
                Some(control) = inbox.controls.recv() => self.control(control, &deployment),
                Some(call) = inbox.requests.recv() => Some(self.accept(call, None)),
                Some(completion) = self.work.next() => match completion {
                    Completion::Errand(id, answer) => {
                        effects = deployment.answer(id, answer);
                        None
                    }
                    other => self.complete(other),
                },
                () = std::future::ready(()), if !self.journal_busy && !self.batch.is_empty() => {
                    self.write_batch();
                    None
                }
            };
            if let Some(input) = input {
                effects = deployment.handle(input);
            }
        }
    }

    /// Lets a program exit that stayed for its delete hooks, and returns whether it ended well.
    async fn release_program(&mut self, inbox: &mut Inbox<'_>) -> bool {
        let was_held = !std::mem::take(&mut self.held_program).is_empty();
        self.responders.clear();
        self.catchers.clear();
        let mut failed = false;
        while was_held && !self.work.is_empty() {
            tokio::select! {
                biased;
                Some(message) = inbox.logs.recv() => failed |= self.outlet.log(message),
                Some(_refused) = inbox.controls.recv() => {}
                Some(_refused) = inbox.requests.recv() => {}
                Some(completion) = self.work.next() => if let Completion::Program(result) = completion {
                    failed |= result.map_err(|problems| self.outlet.report_all(problems)).is_err();
                    break;
                },
                () = inbox.cancel.cancelled() => break,
            }
        }
        !failed
    }

    fn perform(&mut self, effect: Effect) -> Option<Outcome> {
        let dispatcher = self.dispatcher;
        match effect {
            Effect::RunProgram => {
                let program = self.program;
                self.start(async move {
                    let missing = || {
                        Err(Diagnostic::error("internal error: an update needs a program").into())
                    };
                    Completion::Program(match program {
                        Some(program) => program.run(&dispatcher.context).await,
                        None => missing(),
                    })
                });
            }
            Effect::Respond(id, response) => {
                self.catchers.remove(&id);
                if let Some(responder) = self.responders.remove(&id) {
                    let _ = responder.send(response);
                }
            }
            Effect::Call(id, call) => {
                let creates = matches!(call, Call::Provider(_, ProviderCall::Create(_)));
                let journal = self.journal.filter(|_| creates);
                let reply = async move {
                    if let Some(journal) = journal {
                        journal.confirm().await?;
                    }
                    dispatcher.call(call).await
                };
                self.start(async move { Completion::Input(Input::Reply(id, reply.await)) });
            }
            Effect::Append(entry) => self.batch.push(entry),
            Effect::Emit(event) => self.outlet.emit(event),
            Effect::Finish(outcome) => return Some(outcome),
        }
        None
    }

    fn run_errand(&mut self, id: CallId, errand: Errand) {
        let (dispatcher, policy) = (self.dispatcher, self.policy);
        let answer = match errand {
            Errand::RunHook(call) => {
                let retry = self.hooks.run(call, &dispatcher.context);
                async move { Ok(Answer::Retry(retry.await?)) }.boxed_local()
            }
            Errand::PassOnError(request, errors) => {
                // Dropping the responder tells the program to look for the error.
                self.responders.remove(&request);
                let passed = match self.catchers.remove(&request) {
                    Some(catcher) => catcher.send(errors),
                    None => Err(errors),
                };
                std::future::ready(passed.map(|()| Answer::Done)).boxed_local()
            }
            other => dispatcher.consult(other, policy).boxed_local(),
        };
        self.start(async move { Completion::Errand(id, answer.await) });
    }

    fn start(&mut self, work: impl Future<Output = Completion> + 'a) {
        self.work.push(work.boxed_local());
    }

    fn write_batch(&mut self) {
        let (journal, entries) = (self.journal, std::mem::take(&mut self.batch));
        self.journal_busy = true;
        self.start(async move {
            let count = entries.len();
            Completion::Journal(match journal {
                Some(journal) => journal.append(entries).await.map(|()| count),
                None => Err(Diagnostic::error(
                    "internal error: only a preview may run without a journal",
                )),
            })
        });
    }

    fn complete(&mut self, completion: Completion) -> Option<Input> {
        match completion {
            Completion::Input(input) => {
                if let Input::Reply(_, Ok(Reply::Properties(properties))) = &input {
                    self.outlet.learn(properties);
                }
                Some(input)
            }
            Completion::Program(result) => {
                let complete = result.map_err(|problems| self.outlet.report_all(problems)).is_ok();
                self.held_program.clear();
                self.end_program(complete);
                None
            }
            Completion::Journal(Ok(count)) => {
                self.journal_busy = false;
                Some(Input::Journalled(count))
            }
            // It stays busy for good: nothing may follow a batch that is not whole.
            Completion::Journal(Err(diagnostic)) => Some(Input::JournalFailed(diagnostic)),
            Completion::Errand(..) | Completion::Nothing => None,
        }
    }

    /// One more turn of the loop takes in whatever the program sent as it ended.
    fn end_program(&mut self, complete: bool) {
        self.start(async move { Completion::Input(Input::ProgramEnded { complete }) });
    }

    fn control(&mut self, control: Control, deployment: &Deployment) -> Option<Input> {
        match control {
            Control::DefineHook(definition) => {
                let clash = self.hooks.define(definition).err()?;
                self.outlet.emit(Event::Diagnostic(clash));
                Some(Input::ErrorLogged)
            }
            Control::CatchableInvoke(call, catcher) => Some(self.accept(call, Some(catcher))),
            Control::Finish(release) if deployment.needs_program_for_deletes() => {
                self.held_program.push(release);
                self.end_program(true);
                None
            }
            _ => None,
        }
    }

    fn accept(
        &mut self,
        call: MonitorCall,
        catcher: Option<oneshot::Sender<Diagnostics>>,
    ) -> Input {
        match &call.request {
            Request::Register(registration) => self.outlet.learn(&registration.inputs),
            Request::RegisterOutputs { outputs, .. } => self.outlet.learn(outputs),
            Request::Invoke(invocation) => self.outlet.learn(&invocation.arguments),
        }
        let id = RequestId(self.next_request);
        self.next_request += 1;
        self.responders.insert(id, call.reply);
        self.catchers.extend(catcher.map(|catcher| (id, catcher)));
        Input::Request(id, call.request)
    }

    fn cancel(&mut self) -> Input {
        let providers = self.engine.pool.running();
        self.start(async move {
            join_all(providers.iter().map(|provider| provider.cancel())).await;
            Completion::Nothing
        });
        self.program.into_iter().for_each(Program::cancel);
        Input::Cancel
    }
}
