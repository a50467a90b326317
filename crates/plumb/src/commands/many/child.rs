//! Runs the command on one stack.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use plumb_process::{Launch, Stream};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::Verb;
use super::estate::Member;
use super::floor::Voice;
use crate::context::Context;
use crate::error::{Error, Result};

/// Their values are paths from the folder in which the user stands.
const PATH_FLAGS: [&str; 2] = ["--policy-pack", "--policy-pack-config"];
const OWN_FLAG: &str = "--parallel-stacks";

/// The command line that we were given, fit to be repeated in another folder.
pub struct Template {
    pub verb: Verb,
    pub json: bool,
    program: PathBuf,
    words: Vec<OsString>,
    color: bool,
}

#[derive(Default)]
pub struct Ending {
    /// `None` if it did not start, or was killed.
    pub code: Option<i32>,
    pub duration: Duration,
    /// Counts by the name of the step, if known.
    pub changes: Option<BTreeMap<String, u64>>,
    /// What it wrote to standard output, under `--json`.
    pub json: String,
}

impl Template {
    pub fn new(context: &Context, verb: Verb, json: bool) -> Result<Self> {
        let program = std::env::current_exe()
            .map_err(|error| Error::new(format!("cannot find plumb's own binary: {error}")))?;
        let words = portable(std::env::args_os().skip(1), &context.cwd()?);
        Ok(Template { verb, json, program, words, color: context.color() && !json })
    }

    /// Of a flag that is given twice, the later counts.
    fn command(&self, member: &Member) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.words).arg("--all=false").arg("--cwd").arg(&member.folder);
        command.args((!member.is_first).then(|| format!("--stack={}", member.stack.name())));
        command.env("PWD", &member.folder).env_remove("PULUMI_OPTION_PARALLEL_STACKS");
        command
    }

    /// Gives the stack the terminal, so that it can show its preview and ask.
    pub async fn run_asking(&self, context: &Context, member: &Member) -> Ending {
        let (started, log) = (Instant::now(), self.event_log());
        let mut command = tokio::process::Command::from(self.logging(member, log.as_deref()));
        let status = command.status().await;
        let status = status.inspect_err(|error| context.note(format!("cannot start: {error}")));
        Ending::of(status.ok().and_then(|status| status.code()), started, log.as_deref())
    }

    pub async fn run(&self, member: &Member, voice: Voice, cancel: &CancellationToken) -> Ending {
        let (started, log) = (Instant::now(), self.event_log());
        let mut command = self.logging(member, log.as_deref());
        let color = if self.color { "--color=always" } else { "--color=never" };
        command.args(["--non-interactive", color]);
        let json = Arc::new(Mutex::new(String::new()));
        let (kept, heard) = (self.json.then(|| json.clone()), voice.clone());
        let launch = Launch::new(command).on_line(move |stream, line| match (&kept, stream) {
            (Some(json), Stream::Stdout) => {
                json.lock().unwrap_or_else(PoisonError::into_inner).extend([line, "\n"]);
            }
            _ => heard.say(stream, line),
        });
        let code = match launch.without_handshake().spawn().await {
            Ok(process) => {
                if cancel.run_until_cancelled(process.wait()).await.is_none() {
                    process.interrupt();
                }
                process.wait().await.code()
            }
            Err(error) => {
                voice.say(Stream::Stderr, &error.to_string());
                None
            }
        };
        let json = std::mem::take(&mut *json.lock().unwrap_or_else(PoisonError::into_inner));
        Ending { json, ..Ending::of(code, started, log.as_deref()) }
    }

    /// The summary takes its counts from there, and does without if there is no room for it.
    fn event_log(&self) -> Option<tempfile::TempPath> {
        let file = (self.verb != Verb::Drift).then(tempfile::NamedTempFile::new)?;
        Some(file.ok()?.into_temp_path())
    }

    fn logging(&self, member: &Member, log: Option<&Path>) -> Command {
        let mut command = self.command(member);
        if let Some(log) = log {
            command.arg("--event-log").arg(log);
        }
        command
    }
}

impl Ending {
    fn of(code: Option<i32>, started: Instant, log: Option<&Path>) -> Self {
        let changes = log.and_then(counts);
        Ending { code, duration: started.elapsed(), changes, json: String::new() }
    }
}

fn counts(log: &Path) -> Option<BTreeMap<String, u64>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Event {
        summary_event: Summary,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Summary {
        resource_changes: BTreeMap<String, u64>,
    }
    let lines = BufReader::new(std::fs::File::open(log).ok()?).lines().map_while(|line| line.ok());
    let last = lines.filter(|line| line.contains("\"summaryEvent\":")).last()?;
    Some(serde_json::from_str::<Event>(&last).ok()?.summary_event.resource_changes)
}

fn portable(mut words: impl Iterator<Item = OsString>, start: &Path) -> Vec<OsString> {
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        let (flag, joined) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        if flag != OWN_FLAG && !PATH_FLAGS.contains(&flag) {
            kept.extend((word != "--").then_some(word));
            continue;
        }
        let value = joined.map(OsString::from).or_else(|| words.next()).unwrap_or_default();
        for path in value.to_string_lossy().split(',').filter(|_| flag != OWN_FLAG) {
            // An empty one stands for no file.
            kept.extend([
                flag.into(),
                if path.is_empty() { path.into() } else { start.join(path).into() },
            ]);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_become_absolute_and_the_limit_is_not_passed_on() {
        let given = "up --policy-pack p --parallel-stacks 2 --policy-pack-config=/c.json -y --";
        let words = portable(given.split(' ').map(OsString::from), Path::new("/here"));
        assert_eq!(
            words,
            ["up", "--policy-pack", "/here/p", "--policy-pack-config", "/c.json", "-y"]
        );
    }
}
