//! Previews the program against the state before either is saved, and says what `up` would do.

use std::sync::Arc;

use plumb_diag::{Diagnostic, SourceFile};
use plumb_engine::Status;
use plumb_host_yaml::YamlProgram;
use plumb_model::{Event, Settings, Step};
use plumb_project::Project;
use plumb_value::Value;

use super::assemble::Adoption;
use super::packages::Packages;
use crate::commands::config::config_text;
use crate::commands::deploy::Deployment;
use crate::error::Result;

/// A difference is no reason to refuse: a newer provider may plan one, and only an edit of the
/// program can remove it.
pub async fn check(
    deployment: &Deployment<'_>,
    packages: &Packages,
    adoption: &Adoption,
) -> Result<Vec<Diagnostic>> {
    let stack = &deployment.settings;
    let mut config = (*stack.config).clone();
    for secret in &adoption.program.secrets {
        let value = Value::from(config_text(&secret.value)).into_secret();
        config.insert(format!("{}:{}", stack.project, secret.key), value);
    }
    let packages =
        packages.specs.values().map(|spec| (spec.package().to_owned(), spec.clone())).collect();
    let settings = Settings { config: Arc::new(config), packages, ..stack.clone() };
    // As a project's file, in an empty folder so that no other program is found.
    let text = format!("{}name: adopted\nruntime: yaml\n", adoption.program.text);
    let (project, folder) =
        (Project::parse(&SourceFile::new("the program", text))?, tempfile::tempdir()?);
    let program = Arc::new(YamlProgram::load(&project, folder.path())?);

    let (mut changes, mut faults) = (Vec::new(), Vec::new());
    let mut note = |event| match event {
        Event::StepFinished(step) => changes.extend(describe(&step)),
        Event::Diagnostic(fault) if fault.is_error() => faults.push(fault),
        _ => {}
    };
    let status =
        deployment.try_out(settings, adoption.snapshot.clone(), program, &mut note).await?;
    let deposed = adoption.snapshot.resources.iter().filter(|state| state.delete);
    changes.extend(deposed.map(|it| format!("  delete the deposed object of `{}`", it.urn.name())));
    changes.sort();
    let verdict = match status {
        Status::Succeeded if changes.is_empty() => Diagnostic::info("the first plan is empty"),
        Status::Succeeded => {
            Diagnostic::warning(format!("the first `up` will:\n{}", changes.join("\n")))
        }
        _ => Diagnostic::warning("the program needs editing before the first `up`"),
    };
    faults.iter_mut().for_each(|fault| fault.severity = verdict.severity);
    Ok(faults.into_iter().chain([verdict]).collect())
}

fn describe(step: &Step) -> Option<String> {
    let (name, old) = (step.urn.name(), step.old.as_deref());
    let why = match &step.diff.changed_keys {
        _ if old.is_some_and(|old| old.taint) => ", which is tainted".into(),
        keys if keys.is_empty() => String::new(),
        keys => format!(" for its {}", keys.join(", ")),
    };
    let is_deposed = old.is_some_and(|old| old.delete) && step.new.is_none();
    (step.is_logical() && step.op.is_change() && !is_deposed)
        .then(|| format!("  {} `{name}`{why}", step.op.as_str()))
}
