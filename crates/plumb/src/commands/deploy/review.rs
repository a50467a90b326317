//! Saves the plan of a preview, and holds an update to a plan.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use plumb_checkpoint::{Document, Sealer, Secrets};
use plumb_display::Report;
use plumb_model::Selection;
use plumb_state::Snapshot;
use plumb_value::{Redactor, Value};

use super::plan_file::Plan;
use super::{Deployment, Request};
use crate::error::{Error, Result};
use crate::files::{self, Readers};

/// Taken by `up`.
#[derive(clap::Args)]
pub struct ReviewFlags {
    /// Do what this file of `preview --save-plan` holds, and stop before departing from it
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Stop before departing from this run's own preview
    #[arg(long, conflicts_with = "skip_preview")]
    strict: bool,
    /// Afterwards read the real resources and plan again; exit with 7 unless that plan is empty
    #[arg(long)]
    verify: bool,
}

/// What a command asks for beyond the run itself.
#[derive(Default)]
pub struct Review {
    pub save_to: Option<PathBuf>,
    pub verify: bool,
    plan: Option<Plan>,
    strict: bool,
}

impl Review {
    pub fn has_saved_plan(&self) -> bool {
        self.plan.is_some()
    }
}

impl ReviewFlags {
    /// Reads the plan at once, so that a bad one opens no stack.
    pub fn apply_to(self, request: &mut Request) -> Result {
        let plan = self.plan.as_deref().map(Plan::read).transpose()?;
        if let Some(plan) = &plan {
            request.refresh.get_or_insert(plan.refresh);
            complete(&mut request.settings.selection, plan.selection.clone());
        }
        request.review = Review { plan, strict: self.strict, verify: self.verify, save_to: None };
        Ok(())
    }
}

impl Deployment<'_> {
    /// Comes while the state is still sealed, so that its digest tells nothing of a secret.
    pub(super) async fn begin_review(&mut self) -> Result {
        self.settings.defers_protection = true;
        let review = &self.request.review;
        if review.plan.is_none() && review.save_to.is_none() {
            return Ok(());
        }
        self.state_digest = digest(&self.snapshot)?;
        let Some(mut plan) = review.plan.clone() else {
            return Ok(());
        };
        let (theirs, ours) = (&plan.stack, self.plan_owner());
        if *theirs != ours {
            return Err(Error::new(format!(
                "the plan is for the stack {theirs}, and this is {ours}"
            ))
            .with_hint("name that stack with --stack, or save a plan for this one"));
        }
        if plan.state != self.state_digest {
            return Err(Error::new(format!(
                "the state of {ours} has changed since the plan was saved"
            ))
            .with_hint("nothing was done; save a new plan, and review that"));
        }
        let mut goals = plan.goals();
        if plumb_checkpoint::is_sealed(&goals) {
            let file = self.file.as_ref().ok_or_else(Error::internal)?;
            let key = self.stack.existing_key(file).await?;
            let key =
                key.ok_or_else(|| Error::new("the plan has secrets, and the stack has no key"))?;
            // The stack's own sealer would go on to reuse the plan's ciphertexts.
            Sealer::new(key.manager).unseal(&mut goals).map_err(|error| {
                error.with_hint("the stack's key may have changed; save a new plan")
            })?;
            plan.set_goals(goals);
        }
        (self.settings.random_seed, self.settings.plan) = (plan.seed, Some(plan.steps.into()));
        Ok(())
    }

    /// Comes after a preview that succeeded.
    pub(super) async fn keep_plan(&mut self, report: &Report) -> Result {
        let review = &self.request.review;
        if review.strict && review.plan.is_none() {
            self.settings.plan = Some(plumb_plan::planned_steps(report.steps()).into());
        }
        match &review.save_to {
            Some(path) => self.save_plan(report, path).await,
            None => Ok(()),
        }
    }

    async fn save_plan(&mut self, report: &Report, path: &Path) -> Result {
        let mut plan = Plan {
            stack: self.plan_owner(),
            state: self.state_digest.clone(),
            seed: self.settings.random_seed,
            refresh: self.settings.refresh,
            selection: self.settings.selection.clone(),
            steps: plumb_plan::planned_steps(report.steps()),
        };
        let mut goals = plan.goals();
        if let Some(secrets) = &report.options().known_secrets {
            let states = goals.resources.iter_mut().map(Arc::make_mut);
            let sides = states.flat_map(|goal| [&mut goal.inputs, &mut goal.outputs]);
            let values = sides.flat_map(|side| Arc::make_mut(side).values_mut());
            values.for_each(|value| value.mark_where(&|value| quotes_a_secret(value, secrets)));
        }
        let sealer = match self.file.as_mut().filter(|_| plumb_checkpoint::has_open_secrets(&goals))
        {
            // Ciphertexts shared with the state would tell which secrets stay the same.
            Some(file) => Some(Sealer::new(self.stack.key(file).await?.manager)),
            None => None,
        };
        plan.set_goals(goals);
        files::write_output(path, &plan.encode(sealer.as_ref().into())?, Readers::Anyone)?;
        let name = path.display();
        self.context.note(format!("The plan is in {name}. `plumb up --plan {name}` applies it."));
        Ok(())
    }

    fn plan_owner(&self) -> String {
        format!("{}/{}", self.settings.project, self.settings.stack)
    }
}

/// Fills in the flags that were not given. `--target` and `--exclude` do not go together, so either
/// takes the place of both.
fn complete(given: &mut Selection, planned: Selection) {
    if given.targets.is_empty() && given.excludes.is_empty() {
        (given.targets, given.excludes) = (planned.targets, planned.excludes);
        given.target_dependents |= planned.target_dependents;
        given.exclude_dependents |= planned.exclude_dependents;
    }
    if given.replace.is_empty() {
        given.replace = planned.replace;
    }
}

/// Leaves out what a save changes by itself, such as its time.
fn digest(snapshot: &Snapshot) -> Result<String> {
    let snapshot = Snapshot {
        resources: snapshot.resources.clone(),
        pending_operations: snapshot.pending_operations.clone(),
        ..Snapshot::default()
    };
    let document = Document { snapshot, ..Document::default() };
    let stored = plumb_checkpoint::encode_checkpoint("", &document, Secrets::KeepSealed)?;
    Ok(plumb_checkpoint::content_hash(&stored))
}

/// A program can take a secret out of the configuration without its mark.
fn quotes_a_secret(value: &Value, secrets: &Redactor) -> bool {
    match value {
        Value::String(text) => secrets.redact(text) != *text,
        // The text of an asset, at any depth.
        Value::Asset(_) | Value::Archive(_) => {
            plumb_checkpoint::encode_value(value).is_ok_and(|text| secrets.redact(&text) != text)
        }
        _ => false,
    }
}
