//! `host:Command`: shell scripts that run when a resource is created, changed or deleted.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Duration;

use plumb_diag::Diagnostic;
use plumb_model::Diff;
use plumb_process::Launch;
use plumb_provider_sdk::Data;
use plumb_value::{PropertyMap, PropertyPath, Value};

use crate::change::{Comparison, given};
use crate::schema::invalid;

/// A change of one of these runs the command again.
const RERUN_ON: [&str; 4] = ["create", "update", "dir", "environment"];
const SCRIPTS: [&str; 3] = ["create", "update", "delete"];
const LINES_SHOWN: usize = 20;

/// Shell commands tied to the life of a resource.
#[derive(Data)]
pub(super) struct Fields {
    /// The shell command that creates the resource.
    create: Option<String>,
    /// Runs when an input changes. Without it, `create` runs again.
    update: Option<String>,
    /// Runs when the resource is deleted.
    delete: Option<String>,
    /// Where the commands run; by default the project's folder.
    dir: Option<String>,
    /// Variables added to plumb's own.
    environment: BTreeMap<String, String>,
    /// Any values. A change replaces the resource.
    triggers: Option<Value>,
    /// What the last run printed, less one final line feed.
    #[field(output)]
    stdout: String,
}

pub(super) fn check(inputs: &PropertyMap) -> Vec<Diagnostic> {
    let has_nul = |value: &Value| os_text(value).is_some_and(|text| text.as_bytes().contains(&0));
    let with_nul = SCRIPTS
        .into_iter()
        .chain(["dir", "environment"])
        .filter(|key| inputs.get(*key).is_some_and(|value| value.find(&has_nul).is_some()));
    let mut problems: Vec<_> =
        with_nul.map(|key| invalid(key, "cannot contain a NUL character")).collect();
    if environment(inputs).any(|(name, _)| name.is_empty() || name.contains(['=', '\0'])) {
        problems.push(invalid("environment", "has a name that is empty or contains `=` or NUL"));
    }
    if SCRIPTS.iter().all(|key| given(inputs, key).is_none()) {
        problems.push(Diagnostic::error("a command needs `create`, `update` or `delete`"));
    }
    problems
}

pub(super) fn diff(old: &PropertyMap, new: &PropertyMap) -> Diff {
    let mut comparison = Comparison::new(old, new);
    RERUN_ON.into_iter().chain(["delete"]).for_each(|key| comparison.update_on(key));
    comparison.replace_on("triggers");
    comparison.finish()
}

/// Whatever a command prints may be made from the secrets that it was given.
pub(super) fn outputs(inputs: &PropertyMap, stdout: Value) -> PropertyMap {
    let mut outputs = inputs.clone();
    outputs.insert("stdout".into(), stdout.secret_if(has_secrets(inputs)));
    outputs
}

fn has_secrets(inputs: &PropertyMap) -> bool {
    inputs.values().any(Value::contains_secrets)
}

fn environment(inputs: &PropertyMap) -> impl Iterator<Item = (&String, &Value)> {
    inputs
        .get("environment")
        .and_then(|variables| variables.reveal().as_object())
        .into_iter()
        .flatten()
}

fn os_text(value: &Value) -> Option<&OsStr> {
    match value.reveal() {
        Value::String(text) => Some(OsStr::new(text)),
        Value::Bytes(bytes) => Some(OsStr::from_bytes(bytes)),
        _ => None,
    }
}

pub(super) struct Shell {
    project_dir: PathBuf,
}

impl Shell {
    pub fn new(project_dir: PathBuf) -> Self {
        Shell { project_dir }
    }

    pub async fn create(
        &self,
        inputs: &PropertyMap,
        timeout: f64,
        preview: bool,
    ) -> Result<PropertyMap, Diagnostic> {
        Ok(outputs(inputs, self.stdout("create", inputs, timeout, preview).await?))
    }

    pub async fn update(
        &self,
        old: &PropertyMap,
        inputs: &PropertyMap,
        timeout: f64,
        preview: bool,
    ) -> Result<PropertyMap, Diagnostic> {
        let comparison = Comparison::new(old, inputs);
        let script = if given(inputs, "update").is_some() { "update" } else { "create" };
        let stdout = match RERUN_ON.iter().any(|key| comparison.differs(key)) {
            true => self.stdout(script, inputs, timeout, preview).await?,
            false => old.get("stdout").cloned().unwrap_or_default(),
        };
        Ok(outputs(inputs, stdout))
    }

    pub async fn delete(&self, inputs: &PropertyMap, timeout: f64) -> Result<(), Diagnostic> {
        self.stdout("delete", inputs, timeout, false).await.map(drop)
    }

    async fn stdout(
        &self,
        key: &str,
        inputs: &PropertyMap,
        timeout: f64,
        preview: bool,
    ) -> Result<Value, Diagnostic> {
        let Some(script) = given(inputs, key) else { return Ok("".into()) };
        if preview {
            return Ok(Value::Unknown);
        }
        let script = os_text(script).ok_or_else(|| invalid(key, "must be a string"))?;
        let failed = |cause: String| {
            Diagnostic::error(format!("the `{key}` command {cause}"))
                .for_path(PropertyPath::key(key))
        };
        let output = run(self.command(script, inputs)?, timeout).await.map_err(failed)?;
        if !output.status.success() {
            return Err(failed(describe_failure(&output, has_secrets(inputs))));
        }
        Ok(String::from_utf8_lossy(output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout))
            .into_owned()
            .into())
    }

    fn command(&self, script: &OsStr, inputs: &PropertyMap) -> Result<Command, Diagnostic> {
        let dir = given(inputs, "dir").and_then(os_text).unwrap_or_default();
        if !self.project_dir.join(dir).is_dir() {
            return Err(invalid(
                "dir",
                &format!("must be a directory that exists, and `{}` is not", dir.display()),
            ));
        }
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "--"]).arg(script).current_dir(self.project_dir.join(dir));
        command.envs(environment(inputs).filter_map(|(name, value)| Some((name, os_text(value)?))));
        Ok(command)
    }
}

/// Giving up on the command kills it and all that it started. A first Ctrl-C does not give up: half
/// a script is worse than a wait.
async fn run(command: Command, timeout: f64) -> Result<Output, String> {
    let running = Launch::new(command).output();
    let ended = match Duration::try_from_secs_f64(timeout).ok().filter(|limit| !limit.is_zero()) {
        Some(limit) => tokio::time::timeout(limit, running)
            .await
            .map_err(|_| format!("was stopped after its timeout of {timeout}s"))?,
        None => running.await,
    };
    ended.map_err(|error| format!("did not start: {error}"))
}

/// The stdout of a command with secrets is itself secret. Lines stay whole, for the engine to mask.
fn describe_failure(output: &Output, secret: bool) -> String {
    let mut description = format!("failed with {}", output.status);
    for stream in [&output.stdout, &output.stderr].into_iter().skip(usize::from(secret)) {
        let text = String::from_utf8_lossy(stream);
        let tail: Vec<_> = text.trim_end().lines().rev().take(LINES_SHOWN).collect();
        description.extend(tail.into_iter().rev().flat_map(|line| ["\n", line]));
    }
    description
}
