//! The loop of one run: whatever happens becomes an input, and each effect becomes work.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::{LocalBoxFuture, join_all};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{Event, Refused, Request, Response};
use plumb_plan::{Deployment, Effect, Input, Outcome, Reply, RequestId, Status};
use plumb_ports::{Journal, LogMessage, Monitor, MonitorCall, Program, RunContext};
use plumb_state::{JournalEntry, ResourceState};
use plumb_value::PropertyMap;
use tokio::sync::oneshot;

use crate::dispatch::Dispatcher;
use crate::{Engine, Run};

/// How a piece of work ended.
enum Completion {
    Input(Input),
    Program(Result<(), Diagnostics>),
    Journal(Result<usize, Diagnostic>),
    Nothing,
}

pub(crate) struct Driver<'a> {
    engine: &'a Engine,
    dispatcher: &'a Dispatcher<'a>,
    program: Option<&'a dyn Program>,
    journal: Option<&'a dyn Journal>,
    on_event: &'a mut dyn FnMut(Event),
    work: FuturesUnordered<LocalBoxFuture<'a, Completion>>,
    responders: BTreeMap<RequestId, oneshot::Sender<Result<Response, Refused>>>,
    next_request: u64,
    /// Entries that gather while the journal is busy, to share the next sync.
    batch: Vec<JournalEntry>,
    journal_busy: bool,
}

impl<'a> Driver<'a> {
    pub async fn run(engine: &Engine, run: Run, on_event: &mut dyn FnMut(Event)) -> Outcome {
        let Run { settings, snapshot, program, journal, cancel } = run;
        let (settings, (monitor, mut requests)) = (Arc::new(settings), Monitor::channel());
        let mut logs = engine.log_messages.lock().await;
        let context = RunContext {
            settings: Arc::clone(&settings),
            monitor,
            log: engine.pool.log.clone(),
            schemas: engine.schemas(),
        };
        let dispatcher = Dispatcher::new(engine, context);
        let mut driver = Driver {
            engine,
            dispatcher: &dispatcher,
            program: program.as_deref(),
            journal: journal.as_deref(),
            on_event,
            work: FuturesUnordered::new(),
            responders: BTreeMap::new(),
            next_request: 0,
            batch: Vec::new(),
            journal_busy: false,
        };
        driver.learn(&settings.config);
        snapshot.resources.iter().for_each(|state| driver.learn_state(state));

        let checked = match driver.program {
            Some(program) => cancel.run_until_cancelled(program.check(&dispatcher.context)).await,
            None => Some(Ok(())),
        };
        let mut status = if checked.is_some() { Status::Succeeded } else { Status::Cancelled };
        while let Ok(message) = logs.try_recv() {
            status = driver.log(message).map_or(status, |_| Status::Failed);
        }
        if let Some(Err(diagnostics)) = checked {
            diagnostics
                .into_iter()
                .for_each(|diagnostic| driver.emit(Event::Diagnostic(diagnostic)));
            status = Status::Failed;
        }
        if status != Status::Succeeded {
            return Outcome {
                snapshot,
                changes: Default::default(),
                status,
                journal_written: false,
            };
        }

        let mut deployment = Deployment::new(settings, snapshot);
        let (mut input, mut cancelled) = (Some(Input::Start), false);
        let cancellation = cancel.cancelled();
        tokio::pin!(cancellation);
        loop {
            for effect in input.map(|input| deployment.handle(input)).unwrap_or_default() {
                if let Some(outcome) = driver.perform(effect) {
                    std::iter::from_fn(|| logs.try_recv().ok())
                        .for_each(|message| _ = driver.log(message));
                    return outcome;
                }
            }
            // In this order, so that the program's end comes after all that it sent, and a batch
            // is written only when nothing more is ready to join it.
            input = tokio::select! {
                biased;
                () = &mut cancellation, if !cancelled => {
                    cancelled = true;
                    Some(driver.cancel())
                }
                Some(message) = logs.recv() => driver.log(message),
                Some(call) = requests.recv() => Some(driver.accept(call)),
                Some(completion) = driver.work.next() => driver.complete(completion),
                () = std::future::ready(()), if !driver.journal_busy && !driver.batch.is_empty() => {
                    driver.write_batch();
                    None
                }
            };
        }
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
                if let Some(responder) = self.responders.remove(&id) {
                    let _ = responder.send(response);
                }
            }
            Effect::Call(id, call) => self.start(async move {
                Completion::Input(Input::Reply(id, dispatcher.call(call).await))
            }),
            Effect::Append(entry) => self.batch.push(entry),
            Effect::Emit(event) => self.emit(event),
            Effect::Finish(outcome) => return Some(outcome),
        }
        None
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
                    self.learn(properties);
                }
                Some(input)
            }
            Completion::Program(result) => {
                let complete = result.is_ok();
                result
                    .err()
                    .into_iter()
                    .flatten()
                    .for_each(|diagnostic| self.emit(Event::Diagnostic(diagnostic)));
                // One more turn of the loop takes in whatever the program sent as it ended.
                self.start(async move { Completion::Input(Input::ProgramEnded { complete }) });
                None
            }
            Completion::Journal(Ok(count)) => {
                self.journal_busy = false;
                Some(Input::Journalled(count))
            }
            // It stays busy for good: nothing may follow a batch that is not whole.
            Completion::Journal(Err(diagnostic)) => Some(Input::JournalFailed(diagnostic)),
            Completion::Nothing => None,
        }
    }

    fn accept(&mut self, call: MonitorCall) -> Input {
        match &call.request {
            Request::Register(registration) => self.learn(&registration.inputs),
            Request::RegisterOutputs { outputs, .. } => self.learn(outputs),
            Request::Invoke(invocation) => self.learn(&invocation.arguments),
        }
        let id = RequestId(self.next_request);
        self.next_request += 1;
        self.responders.insert(id, call.reply);
        Input::Request(id, call.request)
    }

    fn cancel(&mut self) -> Input {
        let providers = self.engine.pool.running();
        self.start(async move {
            join_all(providers.iter().map(|provider| provider.cancel())).await;
            Completion::Nothing
        });
        Input::Cancel
    }

    fn log(&mut self, message: LogMessage) -> Option<Input> {
        let is_error =
            matches!(&message, LogMessage::Diagnostic(diagnostic) if diagnostic.is_error());
        match message {
            LogMessage::Diagnostic(diagnostic) => self.emit(Event::Diagnostic(diagnostic)),
            LogMessage::Status { urn, message } => self.emit(Event::Status { urn, message }),
            LogMessage::Secret(value) => self.engine.redactor.borrow_mut().learn(&value),
        }
        is_error.then_some(Input::ErrorLogged)
    }

    /// All text passes here on its way out, and loses the secrets that it quotes.
    fn emit(&mut self, mut event: Event) {
        let redact = |text: &mut String| *text = self.engine.redactor.borrow().redact(text);
        match &mut event {
            Event::Diagnostic(diagnostic) => {
                redact(&mut diagnostic.message);
                diagnostic.hint.iter_mut().for_each(redact);
            }
            Event::Status { message, .. } => redact(message),
            Event::StepFinished(step) => step.new.iter().for_each(|state| self.learn_state(state)),
            _ => {}
        }
        (self.on_event)(event);
    }

    fn learn_state(&self, state: &ResourceState) {
        self.learn(&state.inputs);
        self.learn(&state.outputs);
    }

    fn learn(&self, properties: &PropertyMap) {
        let mut redactor = self.engine.redactor.borrow_mut();
        properties.values().for_each(|value| redactor.learn(value));
    }
}
