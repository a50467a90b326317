//! A running plugin.

use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::Signal;
use tokio::process::Child;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use crate::group::Group;
use crate::output::{Stream, Tail, line_text, read_lines};

/// How long output may keep coming after the exit. Only a descendant that left the process group
/// can hold the pipes open by then, and it might do so for ever.
const LAST_WORDS: Duration = Duration::from_secs(1);

pub(crate) type LineCallback = Arc<dyn Fn(Stream, &str) + Send + Sync>;

/// How a child ended. Displays as "exited with code 1" or "was killed by signal 9".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(Option<ExitStatus>);

impl Exit {
    pub fn success(self) -> bool {
        self.code() == Some(0)
    }

    pub fn code(self) -> Option<i32> {
        self.0?.code()
    }

    pub fn signal(self) -> Option<i32> {
        std::os::unix::process::ExitStatusExt::signal(&self.0?)
    }
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        Self(Some(status))
    }
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.code(), self.signal()) {
            (Some(code), _) => write!(f, "exited with code {code}"),
            (None, Some(signal)) => write!(f, "was killed by signal {signal}"),
            (None, None) => f.write_str("ended"),
        }
    }
}

/// Why a plugin gave no handshake. [`Process::stderr_tail`] usually says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HandshakeError {
    #[error("it {0} before it said where it listens")]
    Exited(Exit),
    #[error("it did not say where it listens within {0:?}")]
    TimedOut(Duration),
}

/// A running plugin. Dropping it kills the plugin and its descendants.
pub struct Process {
    id: u32,
    shared: Arc<Shared>,
    first_line: watch::Receiver<Option<String>>,
    exit: watch::Receiver<Option<Exit>>,
}

struct Shared {
    /// `None` once the group has been killed.
    group: Mutex<Option<Group>>,
    kill: Notify,
    stderr: Tail,
}

impl Shared {
    fn group(&self) -> MutexGuard<'_, Option<Group>> {
        self.group.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Process {
    pub(crate) fn supervise(
        mut child: Child,
        group: Group,
        on_line: Option<LineCallback>,
        has_handshake: bool,
    ) -> Self {
        let group = Mutex::new(Some(group));
        let shared = Arc::new(Shared { group, kill: Notify::new(), stderr: Tail::default() });
        let (announce, first_line) = watch::channel(None);
        let (report, exit) = watch::channel(None);
        let process =
            Self { id: child.id().unwrap_or(0), shared: shared.clone(), first_line, exit };
        let on_line = on_line.unwrap_or_else(|| Arc::new(|_, _| {}));
        tokio::spawn(async move {
            let mut announce = has_handshake.then_some(announce);
            let stdout = read_lines(child.stdout.take(), |line| match announce.take() {
                Some(announce) => drop(announce.send(Some(line_text(line).into_owned()))),
                None => on_line(Stream::Stdout, &line_text(line)),
            });
            let stderr = read_lines(child.stderr.take(), |line| {
                let line = line_text(line);
                shared.stderr.push(&line);
                on_line(Stream::Stderr, &line);
            });
            let reading = async {
                tokio::join!(stdout, stderr);
            };
            let exit = drain_until_exit(reading, reap(&mut child, &shared)).await;
            report.send_replace(Some(exit));
        });
        process
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    /// The first line of stdout, without its line ending.
    pub async fn handshake(&self, limit: Duration) -> Result<String, HandshakeError> {
        let mut first_line = self.first_line.clone();
        let waiting = async {
            let line =
                first_line.wait_for(Option::is_some).await.ok().and_then(|line| line.clone());
            match line {
                Some(line) => Ok(line),
                None => Err(HandshakeError::Exited(self.wait().await)),
            }
        };
        timeout(limit, waiting).await.unwrap_or(Err(HandshakeError::TimedOut(limit)))
    }

    /// The last lines of stderr, about 16 KiB. Complete once [`Self::wait`] has returned.
    pub fn stderr_tail(&self) -> String {
        self.shared.stderr.text()
    }

    /// How it ended, if it has.
    pub fn exit(&self) -> Option<Exit> {
        *self.exit.borrow()
    }

    /// Waits until it has ended and its output has been read.
    pub async fn wait(&self) -> Exit {
        let mut exit = self.exit.clone();
        exit.wait_for(Option::is_some).await.ok().and_then(|exit| *exit).unwrap_or(Exit(None))
    }

    /// Sends SIGINT to it and its descendants.
    pub fn interrupt(&self) {
        self.signal(Signal::INT);
    }

    /// Sends SIGTERM to it and its descendants.
    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    /// Gives it `grace` to end by itself, after a shutdown call or a signal, and then kills it.
    pub async fn stop(&self, grace: Duration) -> Exit {
        match timeout(grace, self.wait()).await {
            Ok(exit) => exit,
            Err(_) => self.kill().await,
        }
    }

    /// Kills it and its descendants now.
    pub async fn kill(&self) -> Exit {
        self.start_kill();
        self.wait().await
    }

    fn signal(&self, signal: Signal) {
        if let Some(group) = &*self.shared.group() {
            group.signal(signal);
        }
    }

    fn start_kill(&self) {
        self.shared.group().take();
        self.shared.kill.notify_one();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.start_kill();
    }
}

/// Waits for the child, and then ends whatever it left behind.
async fn reap(child: &mut Child, shared: &Shared) -> Exit {
    let status = tokio::select! {
        status = child.wait() => status,
        () = shared.kill.notified() => {
            // The group's kill misses a child that has moved to a group of its own.
            let _ = child.start_kill();
            child.wait().await
        }
    };
    shared.group().take();
    Exit(status.ok())
}

/// Drives `reading` until `exit` has resolved and the pipes are empty.
pub(crate) async fn drain_until_exit<T>(
    reading: impl Future<Output = ()>,
    exit: impl Future<Output = T>,
) -> T {
    tokio::pin!(reading, exit);
    tokio::select! {
        () = &mut reading => exit.await,
        status = &mut exit => {
            let _ = timeout(LAST_WORDS, reading).await;
            status
        }
    }
}
