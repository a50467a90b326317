//! The gate that each step passes before it starts, and that holds a run to a reviewed plan.

use plumb_diag::Diagnostic;
use plumb_model::{Step, StepOp};
use plumb_value::{PropertyMap, Urn};

use crate::identity::Standing;
use crate::register::Job;
use crate::run::{Fallible, Run};
use crate::saved::Binding;

impl Run {
    pub fn gate(&self, step: &Step) -> Fallible {
        self.proceed()?;
        self.consult_plan(|binding| binding.admit(step))
    }

    /// Comes before any step of the resource, since even a `Same` stores its options.
    pub fn gate_declaration(&self, job: &Job) -> Fallible {
        self.consult_plan(|binding| {
            let old = job.old.and_then(|entry| self.entry(entry));
            if job.goal.external && old.is_none_or(|old| old.external) {
                return Ok(());
            }
            binding.declare(&job.goal)
        })
    }

    /// Other stacks read the stack's outputs, so they are a part of what was reviewed.
    pub fn gate_outputs(&self, urn: &Urn, outputs: &PropertyMap) -> Fallible {
        if !urn.is_root_stack() {
            return Ok(());
        }
        self.consult_plan(|binding| {
            let ledger = self.ledger();
            let entries: Vec<_> = ledger.entries().map(|(_, state)| &**state).collect();
            binding.admit_outputs(urn, outputs, &entries)
        })
    }

    /// Sees every step. One that leaves the object alone passes no gate, and stops what follows it.
    pub fn witness(&self, step: &Step) {
        let _ = self.consult_plan(|binding| match step.op {
            StepOp::Same | StepOp::Read | StepOp::ReadReplacement => binding.admit(step),
            _ => {
                binding.note(step);
                Ok(())
            }
        });
    }

    /// Fails if a planned step has not come, for any reason but a failure that was reported.
    pub fn require_planned_steps(&self, with_deletes: bool) -> Fallible {
        self.proceed()?;
        let mut missing = self
            .binding
            .borrow()
            .as_ref()
            .map(|plan| plan.missing(with_deletes))
            .unwrap_or_default();
        let standing =
            |error: &Diagnostic| self.registry.borrow().standing(error.resource.as_ref()?);
        missing.retain(|error| standing(error) != Some(Standing::Failed));
        self.refuse_all(missing)
    }

    fn consult_plan(&self, test: impl FnOnce(&mut Binding) -> Result<(), Diagnostic>) -> Fallible {
        let verdict = self.binding.borrow_mut().as_mut().map_or(Ok(()), test);
        verdict.map_err(|departure| {
            let span = departure.resource.as_ref().and_then(|urn| self.declaration_of(urn));
            self.abort(departure.at(span))
        })
    }
}
