//! A server process that ends with the test process, however that ends.

use std::fs::File;
use std::io::{Read, Seek};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::wait::{PATIENCE, poll};

/// Runs the server until standard input closes, and then removes its folder.
const WATCHDOG: &str = r#"
folder=$1 signal=$2
shift 2
exec 3<&0
"$@" 3<&- </dev/null & server=$!
{ read -r _ <&3; kill -s "$signal" "$server"; } & watcher=$!
wait "$server"
kill "$watcher" 2>/dev/null
cd / && rm -rf "$folder"
"#;

/// Another process may take a port between our look and the server's.
const ATTEMPTS: usize = 3;

pub(super) struct Server {
    pub port: u16,
    pub folder: PathBuf,
    watchdog: Child,
    log: File,
}

impl Server {
    /// `command` gets a fresh folder and a port, `is_ready` the port. `signal` ends the server.
    #[track_caller]
    pub fn start(
        signal: &str,
        command: impl Fn(&Path, u16) -> Command,
        is_ready: impl Fn(u16) -> bool,
    ) -> Server {
        let mut log = String::new();
        for _ in 0..ATTEMPTS {
            let mut server = Server::spawn(signal, &command);
            let ready = poll(PATIENCE, || match server.watchdog.try_wait() {
                Ok(None) => is_ready(server.port).then_some(true),
                _ => Some(false),
            });
            if ready == Some(true) {
                return server;
            }
            let _ = server.log.rewind().and_then(|()| server.log.read_to_string(&mut log));
            assert!(ready.is_some(), "the server was not ready after {PATIENCE:?}\n{log}");
        }
        panic!("the server ended before it was ready\n{log}");
    }

    fn spawn(signal: &str, command: impl Fn(&Path, u16) -> Command) -> Server {
        let draft = tempfile::TempDir::with_prefix("plumb-server").expect("a temporary folder");
        let port = free_port_pair();
        let server = command(draft.path(), port);
        let (folder, log) = (draft.keep(), tempfile::tempfile().expect("a temporary file"));
        let output = || log.try_clone().expect("a second handle");
        let watchdog = Command::new("sh")
            .args(["-c", WATCHDOG, "watchdog"])
            .arg(&folder)
            .arg(signal)
            .arg(server.get_program())
            .args(server.get_args())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", &folder)
            .envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(output())
            .stderr(output())
            // Out of reach of a Ctrl-C, which would end the watchdog and leave the server.
            .process_group(0)
            .spawn()
            .expect("run sh");
        Server { port, folder, watchdog, log }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        let _ = self.watchdog.wait();
    }
}

/// Vault binds the next port too. Outgoing connections take theirs from above this range.
fn free_port_pair() -> u16 {
    let mut random = fastrand::Rng::with_seed(u64::from_le_bytes(super::random_bytes()));
    let is_free = |port: u16| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut ports = std::iter::repeat_with(|| random.u16(5_000..16_000) * 2).take(1_000);
    ports.find(|port| is_free(*port) && is_free(port + 1)).expect("a free loopback port")
}
