//! PostgreSQL, with a password and with TLS on offer.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::server::Server;
use super::{Variables, shared, unique_name};
use crate::tools;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres(Server);

impl Postgres {
    pub const USER: &str = "postgres";
    pub const PASSWORD: &str = "quince-jelly";

    #[track_caller]
    pub fn start() -> Self {
        let is_ready = |port: u16| {
            let mut probe = Command::new(tools::installed("postgres/bin/pg_isready"));
            probe.args(["-q", "-h", "127.0.0.1", "-U", Self::USER, "-p", &port.to_string()]);
            probe.status().is_ok_and(|status| status.success())
        };
        // Unlike KILL, QUIT lets it end its children and give back its shared memory.
        Postgres(Server::start("QUIT", initialize, is_ready))
    }

    shared!(Postgres);

    pub fn port(&self) -> u16 {
        self.0.port
    }

    /// The server's self-signed certificate, for `127.0.0.1`.
    pub fn certificate(&self) -> PathBuf {
        self.0.folder.join("server.crt")
    }

    /// With the password, and without TLS.
    pub fn url(&self, database: &str) -> String {
        let (user, password, port) = (Self::USER, Self::PASSWORD, self.0.port);
        format!("postgres://{user}:{password}@127.0.0.1:{port}/{database}?sslmode=disable")
    }

    /// None: the URL has all that is needed.
    pub fn variables(&self) -> Variables {
        Vec::new()
    }

    /// A new, empty backend: a table, not yet created, in the database `postgres`.
    pub fn backend_url(&self) -> String {
        format!("{}&table={}", self.url("postgres"), unique_name())
    }

    /// Runs statements, and gives the rows as lines with `|` between the columns.
    #[track_caller]
    pub fn sql(&self, database: &str, statements: &str) -> String {
        let mut psql = Command::new(tools::installed("postgres/bin/psql"));
        psql.args(["-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statements, &self.url(database)]);
        run(psql.env_clear()).trim_end().to_owned()
    }
}

/// Makes a cluster in `folder`, and gives the command that serves it.
fn initialize(folder: &Path, port: u16) -> Command {
    let as_root = rustix::process::geteuid().is_root();
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).expect("a certificate");
    for (name, content) in [
        ("password", Postgres::PASSWORD.into()),
        ("server.crt", identity.cert.pem()),
        ("server.key", identity.signing_key.serialize_pem()),
    ] {
        let path = folder.join(name);
        fs::write(&path, content).expect("a file in the server's folder");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).expect("make it private");
        if as_root {
            hand_to_nobody(&path);
        }
    }
    // For root it is a link to a folder that `nobody` can reach.
    let bin = tools::installed("postgres/bin").canonicalize().expect("the folder exists");

    let mut initdb = Command::new(bin.join("initdb"));
    initdb.args(["-D", "data", "-U", Postgres::USER, "-A", "scram-sha-256", "--pwfile=password"]);
    // The usual 4,096 rounds take an unoptimized client a tenth of a second.
    initdb.args(["--no-sync", "-E", "UTF8", "--locale=C", "-c", "scram_iterations=16"]);
    let mut serve = Command::new(if as_root { "setpriv".into() } else { bin.join("postgres") });
    if as_root {
        hand_to_nobody(folder);
        initdb.uid(NOBODY).gid(NOBODY);
        serve.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")]);
        serve.arg("--clear-groups").arg(bin.join("postgres"));
    }
    run(initdb.current_dir(folder).env_clear());
    serve.args(["-D", "data", "-F", "-h", "127.0.0.1", "-k", "", "-p", &port.to_string()]);
    serve.args(["--ssl=on", "--ssl_cert_file=../server.crt", "--ssl_key_file=../server.key"]);
    serve
}

fn hand_to_nobody(path: &Path) {
    std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).expect("root can give files away");
}

#[track_caller]
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
