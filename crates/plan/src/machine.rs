//! The machine's face: inputs in, effects out.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{Event, ProviderResult, Refused, Request, ResourceChanges, Response, Settings};
use plumb_state::{JournalEntry, Snapshot};

use crate::run::Run;
use crate::{Answer, Call, CallId, Errand, Reply};

/// Chosen by the driver, to match a response with its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(pub u64);

#[derive(Debug)]
pub enum Input {
    /// Comes first, once.
    Start,
    Request(RequestId, Request),
    /// `complete` promises that the program registered all of its resources.
    ProgramEnded {
        complete: bool,
    },
    Reply(CallId, ProviderResult<Reply>),
    /// This many more of the appended entries are durable.
    Journalled(usize),
    /// No further entry will become durable.
    JournalFailed(Diagnostic),
    /// A provider or the program logged an error, which fails the run.
    ErrorLogged,
    Cancel,
}

#[derive(Debug)]
pub enum Effect {
    RunProgram,
    Respond(RequestId, Result<Response, Refused>),
    Call(CallId, Call),
    Append(JournalEntry),
    Emit(Event),
    /// Comes last, once, when every call and request has been answered.
    Finish(Outcome),
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// What the base snapshot and the journal replay to.
    pub snapshot: Snapshot,
    pub changes: ResourceChanges,
    pub status: Status,
    /// Without any entry, the state is as it was.
    pub journal_written: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
    Cancelled,
}

/// What the driver and its program can do beyond effects and inputs.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Abilities {
    /// It takes errands after every step of the machine. Otherwise each counts as done at once.
    pub errands: bool,
    pub policies: bool,
    /// An unknown value can make the program skip code that registers resources.
    pub skips_code_on_unknowns: bool,
    /// Each write to the journal is a round trip over a network.
    pub distant_journal: bool,
}

/// One preview, update, refresh, destroy or import.
pub struct Deployment {
    run: Rc<Run>,
    tasks: FuturesUnordered<LocalBoxFuture<'static, ()>>,
    woken: Arc<Woken>,
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Deployment {
    /// `snapshot` must be valid, with its secrets decrypted.
    pub fn new(settings: Arc<Settings>, snapshot: Snapshot) -> Self {
        Deployment {
            run: Rc::new(Run::new(settings, snapshot)),
            tasks: FuturesUnordered::new(),
            woken: Arc::default(),
        }
    }

    pub fn with_abilities(self, abilities: Abilities) -> Self {
        self.run.abilities.set(abilities);
        self.run.outside.takes_errands.set(abilities.errands);
        self
    }

    /// The errands that came with the last effects. They go first.
    pub fn take_errands(&mut self) -> Vec<(CallId, Errand)> {
        self.run.outside.take_errands()
    }

    pub fn answer(&mut self, id: CallId, answer: Result<Answer, Diagnostics>) -> Vec<Effect> {
        self.run.outside.answer(id, answer);
        self.run_until_stalled();
        self.run.outside.take_effects()
    }

    /// Whether deletes may call hooks, so that they must start while the program still runs. Its
    /// driver then sends [`Input::ProgramEnded`] early, and again if the program fails after all.
    pub fn needs_program_for_deletes(&self) -> bool {
        self.run.needs_program_for_deletes()
    }

    pub fn handle(&mut self, input: Input) -> Vec<Effect> {
        let run = Rc::clone(&self.run);
        match input {
            Input::Start => self.tasks.push(async move { run.execute().await }.boxed_local()),
            Input::Request(id, request) => {
                self.tasks.push(async move { run.serve(id, request).await }.boxed_local())
            }
            Input::ProgramEnded { complete } => run.program_ended(complete),
            Input::Reply(id, reply) => run.outside.deliver(id, reply),
            Input::Journalled(count) => run.outside.acknowledge(count),
            Input::JournalFailed(diagnostic) => {
                run.abort(diagnostic);
                run.outside.lose_journal();
            }
            Input::ErrorLogged => run.note_failure(),
            Input::Cancel => run.cancel(),
        }
        self.run_until_stalled();
        self.run.outside.take_effects()
    }

    fn run_until_stalled(&mut self) {
        let waker = Waker::from(Arc::clone(&self.woken));
        loop {
            self.woken.0.store(false, Ordering::Relaxed);
            match self.tasks.poll_next_unpin(&mut Context::from_waker(&waker)) {
                Poll::Ready(Some(())) => {}
                Poll::Pending if self.woken.0.load(Ordering::Relaxed) => {}
                Poll::Pending | Poll::Ready(None) => return,
            }
        }
    }
}
