//! The orders for the scripts in `bootstrap/`, which start an SDK inside its runtime.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use plumb_diag::Diagnostic;
use plumb_host_pulumi::{ORGANIZATION, StackInfo};
use plumb_model::Settings;
use plumb_process::Launch;
use serde::Serialize;

use crate::site;

/// One run of a program.
pub(crate) struct Run<'a> {
    pub settings: &'a Settings,
    pub stack: &'a StackInfo,
    /// Of both the monitor and the engine.
    pub address: &'a str,
    pub debug: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Program,
    Dynamic,
    Component,
    Policy,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Orders<'a> {
    pub role: Role,
    pub arguments: Vec<String>,
    pub debug: bool,
    pub settings: serde_json::Value,
    directory: String,
    config: &'a BTreeMap<String, String>,
    secret_keys: &'a [String],
    variables: BTreeMap<&'static str, String>,
}

impl<'a> Orders<'a> {
    pub(crate) fn new(role: Role, directory: &Path, stack: &'a StackInfo) -> Self {
        Orders {
            role,
            arguments: Vec::new(),
            debug: role != Role::Program,
            settings: serde_json::Value::Null,
            directory: text(directory),
            config: &stack.config,
            secret_keys: &stack.secret_keys,
            // Variables that are too large would keep the program from starting other processes.
            variables: stack.variables_if_they_fit().unwrap_or_default(),
        }
    }

    /// Has `interpreter` run a script, given by its name and text, on these orders. They hold
    /// secrets, so they go through a pipe; only the script is written to a file.
    pub(crate) fn launch(
        &self,
        mut interpreter: Command,
        script: (&str, &str),
    ) -> Result<Launch, Diagnostic> {
        let orders = serde_json::to_vec(self).map_err(|it| Diagnostic::error(it.to_string()))?;
        let folder = site::scratch(&[script])?.keep();
        interpreter.arg(folder.join(script.0));
        Ok(Launch::new(interpreter).input(orders).remove_on_exit(folder))
    }
}

/// Names the stack in the variables that start with `prefix`.
pub(crate) fn name_stack(command: &mut Command, prefix: &str, settings: &Settings) {
    let dry_run = if settings.preview { "true" } else { "false" };
    let variables = [
        ("ORGANIZATION", ORGANIZATION),
        ("PROJECT", &settings.project),
        ("STACK", &settings.stack),
        ("DRY_RUN", dry_run),
    ];
    command.envs(variables.map(|(name, value)| (format!("{prefix}{name}"), value)));
}

pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
