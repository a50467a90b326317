//! Second thoughts on the deletes of a plan: is the resource really gone, or only out of sight, or
//! under a new name?
//!
//! A program cannot say that an unknown kept an `apply` from running. So when a preview that gave
//! it unknowns comes to deletes, the program is rehearsed on the stored outputs. What it registers
//! then has not left the program. A new resource has no stored outputs, so what waits for one is
//! looked for in the program's source.

mod deferred;
mod suspects;
mod tokens;

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_engine::{Outcome, Run, Status};
use plumb_model::{Event, Operation, Selection, Settings, Step, StepOp};
use plumb_ports::Journal;
use plumb_value::Urn;

use super::{Deployment, Mode, aliases};

/// More names than this would bury the warning, and the plan lists them all.
const MAX_NAMED: usize = 10;

/// What is kept of the events of one run.
#[derive(Default)]
struct Watch {
    is_preview: bool,
    /// Code runs that an unknown may cut short: the program's own, or a component's.
    may_skip: bool,
    held: Vec<Arc<Step>>,
    /// The steps that tell of renames.
    arrivals: Vec<Arc<Step>>,
    unseen: Vec<Urn>,
    /// The program got unknowns in place of outputs that the state has.
    gave_unknowns: bool,
    /// It got unknowns for which the state has nothing.
    has_newcomers: bool,
}

impl Watch {
    /// Returns whether the event may be shown now.
    fn passes(&mut self, event: &Event) -> bool {
        let (Event::StepStarted(step) | Event::StepFinished(step)) = event else { return true };
        // A provider may build it with code, whatever the language of the program.
        self.may_skip |=
            step.new.as_ref().is_some_and(|new| !new.custom && !new.urn.is_root_stack());
        let is_held =
            self.is_preview && self.may_skip && matches!(step.op, StepOp::Delete | StepOp::Discard);
        if matches!(event, Event::StepFinished(_)) {
            match step.op {
                _ if is_held => self.held.push(Arc::clone(step)),
                _ if step.is_unseen() => self.unseen.push(step.urn.clone()),
                StepOp::Create | StepOp::Delete => self.arrivals.push(Arc::clone(step)),
                StepOp::Refresh if step.new.is_none() => {
                    // It is created again, and its outputs are as unknown as a replacement's.
                    self.gave_unknowns = true;
                    self.arrivals.push(Arc::clone(step));
                }
                StepOp::Update | StepOp::Replace => self.gave_unknowns = true,
                _ => {}
            }
            self.gave_unknowns |= step.cause.is_some();
            self.has_newcomers |= step.old.is_none()
                && !step.urn.is_provider()
                && step.new.as_ref().is_some_and(|new| new.custom);
        }
        !is_held
    }
}

impl Deployment<'_> {
    /// [`drive`](Self::drive), with deletes that have been thought over.
    pub(super) async fn drive_with_foresight(
        &self,
        journal: Option<Arc<dyn Journal>>,
        show: &mut dyn FnMut(Event),
    ) -> Outcome {
        let is_first_look = journal.is_none() || self.request.mode == Mode::SkipPreview;
        if !is_first_look || !matches!(self.settings.operation, Operation::Update) {
            return self.drive(journal, show).await;
        }
        let may_skip = self.program_has_callbacks();
        let mut watch = Watch { is_preview: journal.is_none(), may_skip, ..Watch::default() };
        let mut filter = |event| {
            if watch.passes(&event) {
                show(event);
            }
        };
        let mut outcome = self.drive(journal, &mut filter).await;
        self.release_deletes(&mut watch, &mut outcome, show).await;
        let runtime = self.stack.session.project().ok().and_then(|file| file.runtime());
        let renames = aliases::advice(&watch.arrivals, runtime.unwrap_or_default());
        renames
            .into_iter()
            .chain(unseen_warning(&watch.unseen))
            .map(Event::Diagnostic)
            .for_each(show);
        outcome
    }

    async fn release_deletes(
        &self,
        watch: &mut Watch,
        outcome: &mut Outcome,
        show: &mut dyn FnMut(Event),
    ) {
        let mut declared = BTreeSet::new();
        if watch.gave_unknowns && !watch.held.is_empty() {
            declared = self.rehearse(show).await;
        }
        let (mut unseen, mut deletes): (Vec<_>, Vec<_>) =
            watch.held.drain(..).partition(|step| declared.contains(&step.urn));
        if watch.has_newcomers && !deletes.is_empty() {
            let suspects = self.suspects_among(&mut deletes);
            unseen.extend(deletes.extract_if(.., |step| suspects.contains(&step.urn)));
        }
        let refusals: Vec<_> = (deletes.iter().filter(|_| !self.settings.ignore_protect))
            .filter_map(|step| plumb_plan::protection_refusal(step.old.as_deref()?))
            .collect();
        // As in an update, one refusal stops all of the deletes.
        let (deletes, refused) =
            if refusals.is_empty() { (deletes, Vec::new()) } else { (Vec::new(), deletes) };
        for step in unseen.iter().chain(&refused).filter(|step| !step.urn.is_default_provider()) {
            outcome.changes.0.entry(step.op).and_modify(|count| *count = count.saturating_sub(1));
        }
        outcome.changes.0.retain(|_, count| *count > 0);
        let markers = unseen.iter().filter_map(|step| step.old.clone()).map(Step::unseen);
        for step in markers.map(Arc::new).chain(deletes.iter().cloned()) {
            show(Event::StepStarted(Arc::clone(&step)));
            show(Event::StepFinished(step));
        }
        watch.unseen.extend(unseen.iter().map(|step| step.urn.clone()));
        watch.arrivals.extend(deletes);
        if self.cancel.is_cancelled() {
            outcome.status = Status::Cancelled;
        } else if !refusals.is_empty() {
            outcome.status = Status::Failed;
        }
        refusals.into_iter().map(Event::Diagnostic).for_each(show);
    }

    fn suspects_among(&self, deletes: &mut [Arc<Step>]) -> BTreeSet<Urn> {
        let project = self.stack.session.project().ok();
        let sources = project.map_or_else(Vec::new, |project| {
            let folder = project.program_folder();
            let is_outside =
                folder.canonicalize().is_ok_and(|real| !real.starts_with(&project.dir));
            suspects::sources_in(if is_outside { &folder } else { &project.dir })
        });
        suspects::weigh(deletes, &self.snapshot, &sources, self.program_has_callbacks())
    }

    fn program_has_callbacks(&self) -> bool {
        self.program.as_ref().is_some_and(|program| program.skips_code_on_unknowns())
    }

    /// The stored resources that the program registers while every output is as stored.
    async fn rehearse(&self, show: &mut dyn FnMut(Event)) -> BTreeSet<Urn> {
        let settings = Settings {
            operation: Operation::Refresh,
            run_program: true,
            rehearsal: true,
            preview: true,
            plan: None,
            selection: Selection::default(),
            packages: self.packages().await.cloned().unwrap_or_default(),
            ..self.settings.clone()
        };
        let (snapshot, program) = (self.snapshot.clone(), self.program.clone());
        let run = Run { settings, snapshot, program, journal: None, cancel: self.cancel.clone() };
        let mut declared = BTreeSet::new();
        let mut note = |event| {
            if let Event::StepFinished(step) = event {
                declared.insert(step.urn.clone());
            }
        };
        let outcome = self.engine.run(run, &mut note).await;
        if outcome.status == Status::Failed {
            let doubt = "a resource that is to be deleted may only be inside an `apply` that could \
                         not run: the program fails on the stored outputs, which would have told";
            show(Event::Diagnostic(Diagnostic::warning(doubt)));
        }
        // A rehearsal deletes nothing, so a URN that it leaves behind was taken by an alias.
        let left: BTreeSet<&Urn> =
            outcome.snapshot.resources.iter().map(|state| &state.urn).collect();
        let stored = self.snapshot.resources.iter().map(|state| &state.urn);
        declared.extend(stored.filter(|urn| !left.contains(urn)).cloned());
        declared
    }
}

fn unseen_warning(unseen: &[Urn]) -> Option<Diagnostic> {
    let unseen: BTreeSet<&str> =
        unseen.iter().filter(|urn| !urn.is_default_provider()).map(Urn::name).collect();
    let mut names: Vec<String> =
        unseen.iter().take(MAX_NAMED).map(|name| format!("`{name}`")).collect();
    if unseen.len() > names.len() {
        names.push(format!("{} more", unseen.len() - names.len()));
    }
    let message = format!(
        "the update may keep, change or delete {}: the code that declares them waits for a value \
         that is not known yet",
        names.join(", ")
    );
    let hint = "to review them first, apply what they wait for with --target, and preview again";
    (!unseen.is_empty()).then(|| Diagnostic::warning(message).with_hint(hint))
}
