//! `plumb import --from terraform`.
//!
//! All is worked out in memory first: `packages` and `providers` start the providers, `objects`
//! has them convert the state, `assemble` makes a snapshot and a program, and `first_plan` tries
//! the one against the other. Only then is anything written, and `undo` takes it back on failure.

mod assemble;
mod destination;
mod first_plan;
mod objects;
mod packages;
mod providers;

use std::path::Path;

use jiff::Timestamp;
use plumb_diag::SourceFile;
use plumb_limits::Limit;
use plumb_ports::{Log, LogMessage};
use plumb_tf_registry::LOCK_FILE;
use plumb_tf_state::State;

use self::assemble::Adoption;
pub use self::destination::Destination;
use self::packages::Packages;
use crate::commands::deploy::{Deployment, Request, terraform, with_deployment};
use crate::commands::plugin::{progress, setup};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::session::ProjectFile;
use crate::undo::Undo;

pub struct Wanted<'a> {
    /// `-` is standard input.
    pub file: &'a Path,
    pub destination: Destination<'a>,
    pub protect: Option<bool>,
}

pub async fn run(context: &Context, request: &Request, wanted: Wanted<'_>) -> Result {
    let (started, state) = (Timestamp::now(), read(wanted.file)?);
    context.report_all(&state.warnings);
    if state.objects.is_empty() {
        return Err(Error::new(format!("{} has no resources to adopt", wanted.file.display())));
    }
    let project = ProjectFile::find(context)?.ok_or_else(|| {
        ProjectFile::missing(context)
            .with_hint("write one with the two lines `name: NAME` and `runtime: yaml`")
    })?;
    let is_program = wanted.destination.check(&project)?;
    // With no program to declare them, the next `up` would delete them all.
    let protect = wanted.protect.unwrap_or(!is_program);
    with_deployment(context, request, async |deployment| {
        require_empty(deployment)?;
        let mut undo = Undo::new(context);
        undo.watch(&project.dir.join(LOCK_FILE))?;
        let converting = convert(context, deployment, &project, &state, wanted.file, protect);
        let (packages, adoption) = deployment.unless_cancelled(converting).await?;
        context.report_all(&adoption.program.notes);
        let verdict = first_plan::check(deployment, &packages, &adoption).await?;
        context.report_all(&verdict);
        if !deployment.offer(&adoption.snapshot)? {
            return Ok(());
        }
        // The state comes last: without the program it would be a plan to delete everything.
        packages.declare(&project, &mut undo)?;
        undo.watch(&deployment.stack.file_path()?)?;
        deployment.store_secrets(&adoption.program.secrets).await?;
        wanted.destination.create(&adoption.program.text, &mut undo)?;
        deployment.save_adopted(adoption.snapshot, || undo.keep()).await?;
        let recorded = deployment.record_adoption(started).await;
        wanted.destination.conclude(context, &adoption.program.text, is_program);
        recorded
    })
    .await
}

fn read(file: &Path) -> Result<State> {
    let (name, bytes) = match file.to_str() {
        Some("-") => ("standard input".into(), crate::files::read_stdin(Limit::STATE)?),
        _ => (file.display().to_string(), Limit::STATE.read(file)?),
    };
    let text = plumb_diag::decode(&name, bytes)?.text;
    Ok(State::read(&SourceFile::new(name, text))?)
}

/// The program that is written declares nothing else, and a state must not be adopted twice.
fn require_empty(deployment: &Deployment<'_>) -> Result {
    let snapshot = &deployment.snapshot;
    let mut urns = snapshot.resources.iter().map(|state| &state.urn);
    if snapshot.pending_operations.is_empty()
        && urns.all(|urn| urn.is_root_stack() || urn.is_default_provider())
    {
        return Ok(());
    }
    Err(Error::new(format!("the stack '{}' already has resources", deployment.stack.label())).with_hint(
        "adopt the state into a new stack; `plumb state move` can then take resources to another",
    ))
}

async fn convert(
    context: &Context,
    deployment: &Deployment<'_>,
    project: &ProjectFile,
    state: &State,
    file: &Path,
    protect: bool,
) -> Result<(Packages, Adoption)> {
    let launcher = terraform::launcher(context, &project.dir)?.with_installer(setup::terraform(
        context,
        Some(&project.dir),
        progress::observer(context),
    )?);
    let (log, mut messages) = Log::channel();
    let mut running = Vec::new();
    let converting = async {
        let packages = Packages::resolve(&launcher, &log, project, state, file).await?;
        providers::start(&launcher, &log, &packages, state, &deployment.settings, &mut running)
            .await?;
        let converted = objects::convert(context, state, &running, &deployment.settings).await?;
        let adoption = assemble::assemble(deployment, state, &running, converted, protect)?;
        Ok((packages, adoption))
    };
    let outcome = converting.await;
    for provider in &running {
        provider.adopter.provider().shutdown().await;
    }
    let mut notes = Vec::new();
    while let Ok(message) = messages.try_recv() {
        match message {
            LogMessage::Secret(value) => context.secrets().learn(&value),
            LogMessage::Diagnostic(note) => notes.push(note),
            LogMessage::Status { .. } => {}
        }
    }
    // An object may have been converted twice.
    let mut seen = std::collections::BTreeSet::new();
    notes.retain(|note| seen.insert((note.resource.clone(), note.message.clone())));
    context.report_all(&notes);
    outcome
}
