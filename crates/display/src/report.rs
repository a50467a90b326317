//! What is known about one run so far.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use plumb_diag::{Diagnostic, Severity};
use plumb_model::{Event, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::Urn;

use crate::step::{may_change, shows_skip};
use crate::{Forecast, Options, causes};

/// How many finished steps the live display keeps in sight.
const RECENT_STEPS: usize = 5;

/// Collects the events of one run, and renders them at any point.
pub struct Report {
    pub(crate) options: Options,
    /// In the order of their starts.
    pub(crate) entries: Vec<Entry>,
    /// In the order of their first steps.
    pub(crate) rows: Vec<Row>,
    pub(crate) row_of: BTreeMap<Urn, usize>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Each resource's warnings so far. A provider that is asked again says the same again.
    warned: BTreeSet<(Urn, String)>,
    pub(crate) running: BTreeSet<usize>,
    pub(crate) recent: VecDeque<usize>,
    pub(crate) done: usize,
    pub(crate) failed: usize,
    /// When a step last ended.
    pub(crate) last_end: Duration,
    /// What the run waits for while it has no step, if the caller has said.
    pub(crate) awaited: Option<String>,
    pub(crate) forecast: Option<Forecast>,
    pub(crate) cancelling: bool,
    pub(crate) policies: crate::policy::Policies,
    /// The root stack with the outputs that this run gave it.
    pub(crate) stack_outputs: Option<Arc<ResourceState>>,
}

/// One step, in its latest form.
pub(crate) struct Entry {
    pub step: Arc<Step>,
    pub phase: Phase,
    pub started: Duration,
    pub took: Duration,
    pub status: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Running,
    Done,
    Failed,
}

/// The steps of one resource.
pub(crate) struct Row {
    pub urn: Urn,
    pub parent: Option<Urn>,
    pub entries: Vec<usize>,
}

impl Report {
    pub fn new(options: Options) -> Self {
        Report {
            options,
            entries: Vec::new(),
            rows: Vec::new(),
            row_of: BTreeMap::new(),
            diagnostics: Vec::new(),
            warned: BTreeSet::new(),
            running: BTreeSet::new(),
            recent: VecDeque::new(),
            done: 0,
            failed: 0,
            last_end: Duration::ZERO,
            awaited: None,
            forecast: None,
            cancelling: false,
            policies: Default::default(),
            stack_outputs: None,
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The diagnostics, in the order of their arrival.
    pub fn problems(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub fn options_mut(&mut self) -> &mut Options {
        &mut self.options
    }

    /// Every step in its latest form, in the order of their starts.
    pub fn steps(&self) -> impl Iterator<Item = &Step> + Clone {
        self.entries.iter().map(|entry| &*entry.step)
    }

    /// `now` is the time since the run began, here and wherever else a report takes it.
    pub fn record(&mut self, event: &Event, now: Duration) {
        match event {
            Event::StepStarted(step) => drop(self.start(step, now)),
            Event::StepFinished(step) => self.end(step, Phase::Done, now),
            Event::StepFailed(step) => self.end(step, Phase::Failed, now),
            Event::Outputs(step) => self.take_outputs(step),
            Event::Diagnostic(diagnostic) => {
                let is_kept = match (diagnostic.severity, &diagnostic.resource) {
                    (Severity::Debug, _) => self.options.debug,
                    (Severity::Warning, Some(urn)) => {
                        self.warned.insert((urn.clone(), diagnostic.to_string()))
                    }
                    _ => true,
                };
                if is_kept {
                    self.diagnostics.push(diagnostic.clone());
                }
            }
            Event::Status { urn, message } => {
                if let Some(index) = self.find(urn, |entry| entry.phase == Phase::Running) {
                    self.entries[index].status = Some(message.clone());
                }
            }
            Event::Cancelling => self.cancelling = true,
        }
    }

    pub(crate) fn has_read_remote(&self) -> bool {
        let is_read = |step: &Step| {
            step.op == StepOp::Refresh
                && !step.old.as_ref().is_some_and(|old| old.refresh_before_update)
        };
        self.steps().any(is_read)
    }

    /// For the preview of an update that compared some object with the program, unread.
    pub(crate) fn unread_notice(&self) -> Option<&'static str> {
        let options = &self.options;
        let is_unread = |step: &Step| {
            step.old
                .as_ref()
                .is_some_and(|old| old.custom && !old.external && !old.refresh_before_update)
                && !step.urn.is_provider()
        };
        let is_plan =
            options.classified && options.preview && options.action == crate::Action::Update;
        (is_plan && !self.has_read_remote() && self.steps().any(is_unread)).then_some(
            "The remote was not read, so edits made there may not show. `--refresh` reads it.",
        )
    }

    /// The resource's last entry that passes the test.
    pub(crate) fn find(&self, urn: &Urn, test: impl Fn(&Entry) -> bool) -> Option<usize> {
        let row = &self.rows[*self.row_of.get(urn)?];
        row.entries.iter().rev().copied().find(|index| test(&self.entries[*index]))
    }

    fn start(&mut self, step: &Arc<Step>, now: Duration) -> usize {
        let index = self.entries.len();
        let row = *self.row_of.entry(step.urn.clone()).or_insert_with(|| {
            let entries = Vec::with_capacity(1);
            self.rows.push(Row { urn: step.urn.clone(), parent: None, entries });
            self.rows.len() - 1
        });
        let row = &mut self.rows[row];
        if let Some(state) =
            step.new.as_ref().or(step.old.as_ref().filter(|_| row.parent.is_none()))
        {
            row.parent.clone_from(&state.parent);
        }
        row.entries.push(index);
        self.running.insert(index);
        self.entries.push(Entry {
            step: step.clone(),
            phase: Phase::Running,
            started: now,
            took: Duration::ZERO,
            status: None,
        });
        index
    }

    fn end(&mut self, step: &Arc<Step>, phase: Phase, now: Duration) {
        let is_open = |entry: &Entry| entry.phase == Phase::Running && entry.step.op == step.op;
        let index = self.find(&step.urn, is_open).unwrap_or_else(|| self.start(step, now));
        let weighed = causes::weighed(step, |urn| {
            let source = self.find(urn, |entry| causes::has_outputs(&entry.step))?;
            Some(&self.entries[source].step)
        });
        let entry = &mut self.entries[index];
        (entry.step, entry.phase, entry.status) = (weighed, phase, None);
        entry.took = now.saturating_sub(entry.started);
        self.running.remove(&index);
        self.last_end = now;
        match phase {
            Phase::Failed => self.failed += 1,
            _ if step.urn.is_default_provider() => {}
            _ => self.done += usize::from(step.is_logical() || step.op == StepOp::Refresh),
        }
        if step.op != StepOp::Replace && self.is_news(&self.entries[index]) {
            self.recent.push_back(index);
            if self.recent.len() > RECENT_STEPS {
                self.recent.pop_front();
            }
        }
    }

    fn take_outputs(&mut self, step: &Step) {
        if step.urn.is_root_stack() {
            self.stack_outputs.clone_from(&step.new);
        }
        if let Some(index) = self.find(&step.urn, |entry| entry.step.op == step.op) {
            Arc::make_mut(&mut self.entries[index].step).new.clone_from(&step.new);
        }
    }

    /// Whether the step is worth a line of its own.
    pub(crate) fn is_news(&self, entry: &Entry) -> bool {
        let step = &entry.step;
        match step.refreshed_as.unwrap_or(step.op) {
            _ if entry.phase == Phase::Failed => true,
            _ if step.urn.is_default_provider() => false,
            StepOp::Same => {
                self.options.show_sames
                    || changes_record(step)
                    || step.is_unseen()
                    || may_change(step)
                    || step.reasons.iter().any(|entry| shows_skip(step, entry, &self.options))
            }
            StepOp::Read => self.options.show_reads,
            _ => true,
        }
    }
}

/// Whether a step that leaves the object alone changes how it is guarded or named.
fn changes_record(step: &Step) -> bool {
    (step.old.as_ref().zip(step.new.as_ref()))
        .is_some_and(|(old, new)| old.protect != new.protect || old.urn != new.urn)
}
