//! How a child is started.

use std::io;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

use crate::group::Group;
use crate::output::Stream;
use crate::process::{LineCallback, Process, drain_until_exit};
use crate::spawner;

/// A program could not be started.
#[derive(Debug, thiserror::Error)]
#[error("could not run {}: {source}", program.display())]
pub struct SpawnError {
    pub program: PathBuf,
    pub source: io::Error,
}

/// A child that is about to start. Its standard input is empty by default; plumb reads its output.
pub struct Launch {
    command: Command,
    scratch: Vec<PathBuf>,
    on_line: Option<LineCallback>,
    input: Option<Vec<u8>>,
    has_handshake: bool,
}

impl Launch {
    /// Takes the program, arguments, folder and environment from `command`.
    pub fn new(command: Command) -> Self {
        Self { command, scratch: Vec::new(), on_line: None, input: None, has_handshake: true }
    }

    /// Removes `folder`, with all that is in it, when the child ends or plumb is killed.
    #[must_use]
    pub fn remove_on_exit(mut self, folder: impl Into<PathBuf>) -> Self {
        self.scratch.push(folder.into());
        self
    }

    /// Calls `callback` with each line that a plugin writes, other than its handshake.
    #[must_use]
    pub fn on_line(mut self, callback: impl Fn(Stream, &str) + Send + Sync + 'static) -> Self {
        self.on_line = Some(Arc::new(callback));
        self
    }

    /// Writes `bytes` to the child's standard input, and then closes it.
    #[must_use]
    pub fn input(mut self, bytes: Vec<u8>) -> Self {
        self.input = Some(bytes);
        self
    }

    /// For a child that is no plugin: its first line of stdout goes to [`Self::on_line`] too.
    #[must_use]
    pub fn without_handshake(mut self) -> Self {
        self.has_handshake = false;
        self
    }

    /// Starts a plugin: a long-lived child whose first line of stdout is its handshake.
    pub async fn spawn(mut self) -> Result<Process, SpawnError> {
        let (on_line, has_handshake) = (self.on_line.take(), self.has_handshake);
        let (child, group) = self.start().await?;
        Ok(Process::supervise(child, group, on_line, has_handshake))
    }

    /// Runs a command to its end and returns all that it wrote. Whatever it left running in the
    /// background ends with it. Dropping the future kills it.
    pub async fn output(self) -> Result<Output, SpawnError> {
        let program = PathBuf::from(self.command.get_program());
        let (mut child, group) = self.start().await?;
        let (out, err) = (child.stdout.take(), child.stderr.take());
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let reading = async {
            tokio::join!(read_all(out, &mut stdout), read_all(err, &mut stderr));
        };
        let exit = async {
            let status = child.wait().await;
            drop(group);
            status
        };
        let status = drain_until_exit(reading, exit).await;
        Ok(Output {
            status: status.map_err(|source| SpawnError { program, source })?,
            stdout,
            stderr,
        })
    }

    async fn start(mut self) -> Result<(Child, Group), SpawnError> {
        let program = PathBuf::from(self.command.get_program());
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        self.command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let started =
            async { spawner::spawn(self.command, Group::start(self.scratch).await?).await };
        let (mut child, group) = started.await.map_err(|source| SpawnError { program, source })?;
        if let Some((mut pipe, bytes)) = child.stdin.take().zip(self.input) {
            // A child that leaves it unread says why by itself.
            tokio::spawn(async move { drop(pipe.write_all(&bytes).await) });
        }
        Ok((child, group))
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>) {
    let Some(mut pipe) = pipe else { return };
    while let Ok(1..) = pipe.read_buf(into).await {}
}
