//! Running a program in a sandbox.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tempfile::NamedTempFile;

use crate::output::Output;
use crate::wait::{PATIENCE, poll};

/// A command that has not started yet.
#[must_use]
pub struct Invocation {
    command: Command,
    stdin: Vec<u8>,
}

impl Invocation {
    pub(crate) fn new(command: Command) -> Self {
        Self { command, stdin: Vec::new() }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Runs it in another folder, given relative to the project.
    pub fn in_dir(mut self, folder: impl AsRef<Path>) -> Self {
        let folder = self.command.get_current_dir().unwrap_or(Path::new(".")).join(folder);
        self.command.current_dir(folder);
        self
    }

    /// What it reads on standard input, which is otherwise empty.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = input.into();
        self
    }

    /// The plain command, for a caller that wires its streams by itself.
    pub fn into_command(self) -> Command {
        self.command
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    /// Starts it in a process group of its own, as a shell would.
    #[track_caller]
    pub fn spawn(mut self) -> Running {
        // Files, not pipes: nothing blocks, and the output can be read while it grows.
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a temporary file"));
        let handle = |file: &NamedTempFile| file.as_file().try_clone().expect("a second handle");
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        let command = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
        self.command.stdin(Stdio::piped()).stdout(handle(&stdout)).stderr(handle(&stderr));
        let mut child = match self.command.process_group(0).spawn() {
            Ok(child) => child,
            Err(error) => panic!("could not run {command}: {error}"),
        };
        if let Some(mut pipe) = child.stdin.take().filter(|_| !self.stdin.is_empty()) {
            std::thread::spawn(move || pipe.write_all(&self.stdin));
        }
        Running { child, command, stdout, stderr }
    }
}

/// A command in the background. Dropping it kills it.
pub struct Running {
    child: Child,
    command: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Stdout and then stderr, so far.
    pub fn text(&self) -> String {
        read(&self.stdout) + &read(&self.stderr)
    }

    /// Signals this process alone. Does nothing once it has ended.
    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            let _ = kill_process(Pid::from_child(&self.child), signal);
        }
    }

    /// Does what Ctrl-C on a terminal does: interrupts its whole process group.
    pub fn ctrl_c(&mut self) {
        if self.is_running() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::INT);
        }
    }

    /// Waits for `condition`, and fails with the output if the command ends first.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) {
        self.wait_on(what, |_| condition());
    }

    /// Waits until stdout or stderr contains `text`.
    #[track_caller]
    pub fn wait_for_output(&mut self, text: &str) {
        self.wait_on(&format!("it says {text:?}"), |run| run.text().contains(text));
    }

    /// Sends it SIGKILL, and waits.
    pub fn kill(mut self) -> Output {
        self.end()
    }

    #[track_caller]
    pub fn wait(mut self) -> Output {
        let ended = poll(PATIENCE, || (!self.is_running()).then_some(())).is_some();
        let output = self.end();
        assert!(ended, "still running after {PATIENCE:?}\n{output}");
        output
    }

    #[track_caller]
    fn wait_on(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        let held = poll(PATIENCE, || {
            let running = self.is_running();
            let holds = condition(self);
            (holds || !running).then_some(holds)
        });
        assert!(held == Some(true), "gave up waiting until {what}\n{}", self.end());
    }

    fn end(&mut self) -> Output {
        self.signal(Signal::KILL);
        let status = self.child.wait().expect("wait for our own child");
        let (stdout, stderr) = (read(&self.stdout), read(&self.stderr));
        Output { command: self.command.clone(), status, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.child.wait();
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned()
}
