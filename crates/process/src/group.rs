//! A process group that ends when plumb does.
//!
//! The group's leader is a small shell, the watchdog. It blocks on a pipe whose other end only
//! plumb holds, and kills its own group when that pipe closes. It is there before the child is
//! forked, and the fork holds the pipe open until it has joined the group, so there is no instant
//! at which a kill of plumb misses the child or its descendants.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

const WATCHDOG: &str = r#"trap '' HUP INT QUIT TERM PIPE TSTP TTIN TTOU
echo
read -r _
[ $# -eq 0 ] || command -p rm -rf -- "$@"
kill -s KILL 0"#;

/// Dropping it kills every member.
pub(crate) struct Group {
    id: Pid,
    /// Never waited for while the group is in use: that keeps `id` from being given to a stranger.
    watchdog: Child,
    scratch: Vec<PathBuf>,
}

impl Group {
    /// Starts an empty group. The `scratch` folders are removed when it ends.
    pub(crate) async fn start(scratch: Vec<PathBuf>) -> io::Result<Self> {
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "plumb-watchdog"])
            .args(&scratch)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("/bin/sh did not start: {error}")))?;
        let id = watchdog.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let id = id.ok_or_else(|| io::Error::other("/bin/sh has no process id"))?;
        let mut group = Self { id, watchdog, scratch };
        // Its empty line says that signals to the group can no longer end it.
        if let Some(mut ready) = group.watchdog.stdout.take() {
            ready.read_u8().await?;
        }
        Ok(group)
    }

    pub(crate) fn id(&self) -> i32 {
        self.id.as_raw_nonzero().get()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        if let Err(error) = kill_process_group(self.id, signal) {
            tracing::debug!(group = self.id(), %error, "could not signal a process group");
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Folders first: should plumb die between the two steps, the watchdog finishes the job.
        for folder in &self.scratch {
            if let Err(error) = std::fs::remove_dir_all(folder) {
                tracing::debug!(folder = %folder.display(), %error, "could not remove a folder");
            }
        }
        self.signal(Signal::KILL);
    }
}
