//! What all tasks of a run share, and the order of a run's phases.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use aws_lc_rs::digest::{self, SHA256};
use futures_channel::oneshot;
use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_model::{
    Event, Operation, Refused, Request, ResourceChanges, Response, Settings, SourceMap, Step,
    StepOp,
};
use plumb_state::{
    Change, EntryId, JournalEntry, Ledger, OperationId, OperationKind, PendingOperation,
    ResourceState, Snapshot,
};
use plumb_value::Urn;

use crate::ephemeral::Ephemerals;
use crate::extensions::Extensions;
use crate::graph::Graph;
use crate::identity::Registry;
use crate::outside::Outside;
use crate::overlap::Overlaps;
use crate::pasted::StackSecrets;
use crate::providers::Providers;
use crate::saved::Binding;
use crate::selection::Selection;
use crate::sync::{Locks, Semaphore};
use crate::{Abilities, Effect, Outcome, RequestId, Status};

/// The work was given up, and the user has been told why.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Halt;

pub(crate) type Fallible<T = ()> = Result<T, Halt>;

pub(crate) struct Run {
    pub settings: Arc<Settings>,
    pub abilities: Cell<Abilities>,
    pub outside: Outside,
    pub registry: RefCell<Registry>,
    pub providers: Providers,
    pub ephemerals: Ephemerals,
    pub secrets: StackSecrets,
    pub extensions: Extensions,
    pub selection: Selection,
    pub drift: crate::drift::Drift,
    pub overlaps: RefCell<Overlaps>,
    pub binding: RefCell<Option<Binding>>,
    /// One for each resource being worked on.
    pub permits: Rc<Semaphore>,
    /// Held by whoever may change an entry's object. A task that holds several took them in graph
    /// order, so no two wait for each other.
    pub leases: Locks<EntryId>,
    ledger: RefCell<Ledger>,
    /// Moves of unchanged entries, journalled only once something does change.
    unjournalled: RefCell<Vec<Change>>,
    graph: OnceCell<Graph>,
    changes: RefCell<ResourceChanges>,
    failed: Cell<bool>,
    stopped: Cell<bool>,
    cancelled: Cell<bool>,
    /// Some resource of the program may not have been registered, so absence proves nothing.
    incomplete: Cell<bool>,
    program_running: Cell<bool>,
    /// The program was started, so its hooks may call functions even after its last registration.
    program_started: Cell<bool>,
    open_requests: Cell<usize>,
    program_done: RefCell<Option<oneshot::Sender<()>>>,
}

impl Run {
    pub fn new(settings: Arc<Settings>, snapshot: Snapshot) -> Self {
        Run {
            abilities: Cell::default(),
            outside: Outside::default(),
            registry: RefCell::default(),
            providers: Providers::new(),
            drift: Default::default(),
            ephemerals: Ephemerals::default(),
            secrets: StackSecrets::default(),
            extensions: Extensions::new(&snapshot),
            selection: Selection::new(&settings.selection, &snapshot),
            permits: Semaphore::new(if settings.parallel == 0 {
                usize::MAX
            } else {
                settings.parallel
            }),
            leases: Locks::new(),
            overlaps: RefCell::default(),
            binding: RefCell::new(
                settings.plan.as_deref().map(|steps| Binding::new(steps, settings.preview)),
            ),
            ledger: RefCell::new(Ledger::new(snapshot)),
            unjournalled: RefCell::default(),
            graph: OnceCell::new(),
            changes: RefCell::default(),
            failed: Cell::new(false),
            stopped: Cell::new(false),
            cancelled: Cell::new(false),
            incomplete: Cell::new(false),
            program_running: Cell::new(false),
            program_started: Cell::new(false),
            open_requests: Cell::new(0),
            program_done: RefCell::new(None),
            settings,
        }
    }

    pub async fn execute(&self) {
        // A phase that gives up has already recorded why.
        let _ = self.run_phases().await;
        let _ = self.restore_lost().await;
        self.outside.flush().await;
        let status = match (self.cancelled.get(), self.failed.get()) {
            (true, _) => Status::Cancelled,
            (false, true) => Status::Failed,
            (false, false) => Status::Succeeded,
        };
        self.outside.push(Effect::Finish(Outcome {
            snapshot: self.ledger().snapshot(),
            changes: self.changes.take(),
            status,
            journal_written: self.outside.has_appended(),
        }));
    }

    async fn run_phases(&self) -> Fallible {
        if !matches!(self.settings.operation, Operation::Update) {
            self.require_selection_matches()?;
        }
        self.require_default_naming()?;
        if matches!(self.settings.operation, Operation::Destroy) && !self.settings.run_program {
            self.require_program_for_hooks()?;
        }
        self.check_rules().await?;
        self.add_missing_providers();
        self.recover().await?;
        if self.settings.run_program && self.only_updates_providers() {
            self.run_program().await?;
            if self.settings.rehearsal {
                return Ok(());
            }
            // The program has no say in what is refreshed or destroyed.
            self.registry.take();
        }
        if !self.refreshes_late() {
            self.refresh().await?;
        }
        match &self.settings.operation {
            Operation::Refresh => Ok(()),
            Operation::Import(specs) => self.import_all(specs).await,
            Operation::Destroy => self.sweep().await,
            Operation::Update => {
                self.run_program().await?;
                self.require_selection_matches()?;
                self.refresh_undeclared().await?;
                self.require_planned_steps(false)?;
                self.inspect_stack().await?;
                self.sweep().await?;
                self.settle_baselines().await;
                self.require_planned_steps(true)
            }
        }
    }

    /// Going on would give new objects names that the user has ruled out.
    fn require_default_naming(&self) -> Fallible {
        let is_naming = |key: &&String| key.split('.').next() == Some("pulumi:autonaming");
        let keys = self
            .settings
            .config
            .keys()
            .filter(is_naming)
            .filter(|_| matches!(self.settings.operation, Operation::Update));
        self.refuse_all(keys.map(|key| {
            Diagnostic::error(format!("the configuration key `{key}` is not supported"))
                .with_hint("remove it, and set the names that must not be random in the program")
        }))
    }

    /// Whether a program in this run serves only to configure providers.
    pub fn only_updates_providers(&self) -> bool {
        matches!(self.settings.operation, Operation::Refresh | Operation::Destroy)
    }

    async fn run_program(&self) -> Fallible {
        self.proceed()?;
        let (sender, done) = oneshot::channel();
        self.program_done.replace(Some(sender));
        self.program_running.set(true);
        self.program_started.set(true);
        self.outside.push(Effect::RunProgram);
        let _ = done.await;
        if self.incomplete.get() { Err(Halt) } else { self.proceed() }
    }

    pub fn program_ended(&self, complete: bool) {
        if !complete {
            self.note_failure();
            self.incomplete.set(true);
            // The deletes began on the program's word, which no longer holds.
            self.stopped.set(self.stopped.get() || self.program_done.borrow().is_none());
        }
        self.program_running.set(false);
        self.wake_if_program_done();
    }

    fn wake_if_program_done(&self) {
        if !self.program_running.get()
            && self.open_requests.get() == 0
            && let Some(sender) = self.program_done.take()
        {
            let _ = sender.send(());
        }
    }

    pub async fn serve(&self, id: RequestId, request: Request) {
        self.open_requests.set(self.open_requests.get() + 1);
        let is_late_invoke = self.program_started.get() && matches!(request, Request::Invoke(_));
        let response = match request {
            _ if self.program_done.borrow().is_none() && !is_late_invoke => {
                Err(self.abort(Diagnostic::error("a request arrived while no program was running")))
            }
            Request::Register(registration) => {
                self.register(registration).await.map(Response::Resource)
            }
            Request::RegisterOutputs { urn, outputs } => {
                Box::pin(self.register_outputs(&urn, outputs)).await.map(|()| Response::Done)
            }
            Request::Invoke(invocation) => {
                Box::pin(self.invoke(id, *invocation)).await.map(Response::Invoked)
            }
        };
        if response.is_err() {
            self.incomplete.set(true);
        }
        self.outside.push(Effect::Respond(id, response.map_err(|Halt| Refused)));
        self.open_requests.set(self.open_requests.get() - 1);
        self.wake_if_program_done();
    }

    pub fn cancel(&self) {
        self.stopped.set(true);
        if !self.cancelled.replace(true) {
            self.emit(Event::Cancelling);
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.get()
    }

    /// Asked before each new step.
    pub fn proceed(&self) -> Fallible {
        if self.stopped.get() { Err(Halt) } else { Ok(()) }
    }

    /// A preview goes on, to find all independent errors at once.
    pub fn note_failure(&self) {
        self.failed.set(true);
        if !self.settings.preview && !self.settings.continue_on_error {
            self.stopped.set(true);
        }
    }

    /// Keeps a run that goes on after a failure from its deletes.
    pub fn forgo_deletes(&self) {
        self.incomplete.set(true);
    }

    pub fn fail(&self, diagnostic: Diagnostic) -> Halt {
        self.report(diagnostic);
        self.note_failure();
        Halt
    }

    /// Fails with each of the errors, if there are any.
    pub fn refuse_all(&self, errors: impl IntoIterator<Item = Diagnostic>) -> Fallible {
        let mut result = Ok(());
        for error in errors {
            result = Err(self.fail(error));
        }
        result
    }

    /// Fails so that not even independent work goes on.
    pub fn abort(&self, diagnostic: Diagnostic) -> Halt {
        self.stopped.set(true);
        self.fail(diagnostic)
    }

    /// Fails with a provider's words, pointed at the resource and its source.
    pub fn fail_on(&self, urn: &Urn, source: &SourceMap, diagnostics: Diagnostics) -> Halt {
        for diagnostic in diagnostics {
            let span = diagnostic.span.clone().or_else(|| source.locate(diagnostic.path.as_ref()));
            self.report(diagnostic.on(urn).at(span));
        }
        self.note_failure();
        Halt
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        self.emit(Event::Diagnostic(diagnostic));
    }

    pub fn emit(&self, event: Event) {
        self.outside.push(Effect::Emit(event));
    }

    pub fn declaration_of(&self, urn: &Urn) -> Option<Span> {
        self.registry.borrow().get(urn)?.span.clone()
    }

    pub fn start_step(&self, mut step: Step) -> Arc<Step> {
        self.witness(&step);
        step.declared_at = self.declaration_of(&step.urn);
        let step = Arc::new(self.explained(step));
        self.emit(Event::StepStarted(Arc::clone(&step)));
        step
    }

    pub fn finish_step(&self, step: Arc<Step>) {
        if step.is_logical() && step.op != StepOp::Read {
            self.count(&step.urn, step.op);
        }
        self.emit(Event::StepFinished(step));
    }

    /// Reports a step that takes no time.
    pub fn note_step(&self, step: Step) {
        if step.op == StepOp::Same && self.only_updates_providers() && !self.settings.rehearsal {
            return;
        }
        self.finish_step(self.start_step(step));
    }

    pub fn count(&self, urn: &Urn, op: StepOp) {
        if !urn.is_default_provider() {
            *self.changes.borrow_mut().0.entry(op).or_default() += 1;
        }
    }

    pub fn ledger(&self) -> Ref<'_, Ledger> {
        self.ledger.borrow()
    }

    pub fn entry(&self, id: EntryId) -> Option<Arc<ResourceState>> {
        self.ledger().get(id).cloned()
    }

    /// The entry with this URN that is not pending deletion.
    pub fn live(&self, urn: &Urn) -> Option<(EntryId, Arc<ResourceState>)> {
        self.ledger().live(urn).map(|(entry, state)| (entry, Arc::clone(state)))
    }

    /// The entries as they stood when a replacement first asked. Most runs never do.
    pub fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| Graph::new(&self.ledger()))
    }

    pub fn commit(&self, changes: Vec<Change>) {
        let mut entry = JournalEntry(changes);
        if let Err(error) = self.ledger.borrow_mut().apply(&entry) {
            self.abort(Diagnostic::error(format!("internal error: {error}")));
            return;
        }
        if self.settings.preview {
            return;
        }
        let only_moves = entry.0.iter().all(|change| matches!(change, Change::Finish(_)));
        let mut unjournalled = self.unjournalled.borrow_mut();
        unjournalled.append(&mut entry.0);
        if !only_moves {
            self.outside.append(JournalEntry(std::mem::take(&mut unjournalled)));
        }
    }

    /// Makes the intent durable. Only then may the provider be asked.
    pub async fn begin(
        &self,
        kind: OperationKind,
        resource: Arc<ResourceState>,
    ) -> Fallible<OperationId> {
        self.proceed()?;
        let id = self.ledger().next_operation();
        self.commit(vec![Change::Begin(PendingOperation { kind, resource: resource.clone() })]);
        if !self.flush_intent(kind, &resource).await || self.stopped.get() {
            self.commit(vec![Change::End(id)]);
            return Err(Halt);
        }
        Ok(id)
    }

    /// Random bytes that are the same whenever this run, or its preview, asks for this resource.
    pub fn seed(&self, purpose: &str, urn: &Urn) -> [u8; 32] {
        let mut context = digest::Context::new(&SHA256);
        for part in [&self.settings.random_seed[..], purpose.as_bytes(), urn.as_str().as_bytes()] {
            context.update(part);
        }
        context.finish().as_ref().try_into().unwrap_or_default()
    }

    /// How many tasks a phase may run at once; `None` is no limit.
    pub fn parallel(&self) -> Option<usize> {
        Some(self.settings.parallel).filter(|limit| *limit > 0)
    }
}
