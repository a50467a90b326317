//! A throwaway project, home and backend.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::processes::{self, ProcessInfo};
use crate::wait::poll;
use crate::{Export, Invocation, Json, Output, Running, tools};

/// The value of `PULUMI_CONFIG_PASSPHRASE` in a new sandbox.
pub const PASSPHRASE: &str = "correct horse";

const SWITCHED_OFF: [(&str, &str); 7] = [
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential"),
    ("CHECKPOINT_DISABLE", "1"),
    ("NO_GCE_CHECK", "true"),
    ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"),
    ("PULUMI_SKIP_UPDATE_CHECK", "true"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

/// A temporary folder with `project`, `home`, `backend`, `bin` and `tmp` in it.
///
/// Commands run in `project`, and relative paths start there. They inherit nothing but `PATH`,
/// with `bin` in front. `HOME`, `PULUMI_HOME`, `PULUMI_BACKEND_URL`, `PULUMI_CONFIG_PASSPHRASE`,
/// `PLUMB_TF_MIRROR` and `TMPDIR` are set. With `PLUMB_TEST_KEEP` set, a failed test keeps it all.
pub struct Sandbox {
    folder: TempDir,
    root: PathBuf,
    binary: PathBuf,
    environment: BTreeMap<String, OsString>,
}

impl Sandbox {
    /// `binary` is plumb: `env!("CARGO_BIN_EXE_plumb")` in an end-to-end test.
    /// `PLUMB_TEST_BINARY` names an installed one to run in its place.
    pub fn new(binary: impl AsRef<Path>) -> Self {
        let folder = TempDir::with_prefix("plumb").expect("a temporary folder");
        let root = folder.path().canonicalize().expect("the folder exists");
        for name in ["project", "home", "backend", "bin", "tmp"] {
            fs::create_dir(root.join(name)).expect("a folder in the sandbox");
        }
        let installed = std::env::var_os("PLUMB_TEST_BINARY").map(PathBuf::from);
        let binary = (installed.filter(|_| binary.as_ref().ends_with("plumb")))
            .unwrap_or_else(|| binary.as_ref().to_owned());
        let binary = std::path::absolute(binary).expect("a path to the binary");
        let environment = SWITCHED_OFF.map(|(name, value)| (name.into(), value.into())).into();
        let mut sandbox = Self { folder, root: root.clone(), binary, environment };
        let (home, backend) = (sandbox.pulumi_home(), sandbox.backend_url());
        sandbox
            .set_env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .prepend_path(root.join("bin"))
            .set_env("HOME", root.join("home"))
            .set_env("USER", "tester")
            .set_env("TMPDIR", root.join("tmp"))
            .set_env("PULUMI_HOME", home)
            .set_env("PULUMI_BACKEND_URL", backend)
            .set_env("PULUMI_CONFIG_PASSPHRASE", PASSPHRASE)
            .set_env("PLUMB_TF_MIRROR", tools::cache().join(tools::MIRROR))
            .set_env(processes::MARKER, root);
        sandbox
    }

    pub fn set_env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset_env(&mut self, name: &str) -> &mut Self {
        self.environment.remove(name);
        self
    }

    pub fn prepend_path(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        let path = self.path_with(folder.as_ref());
        self.set_env("PATH", path)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    /// The first folder on `PATH`.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn pulumi_home(&self) -> PathBuf {
        self.root.join("home/.pulumi")
    }

    pub fn backend(&self) -> PathBuf {
        self.root.join("backend")
    }

    pub fn backend_url(&self) -> String {
        format!("file://{}", self.backend().display())
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.project().join(path)
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// Writes a file, and the folders above it.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(error) = parent.and_then(|()| fs::write(&path, content)) {
            panic!("could not write {}: {error}", path.display());
        }
    }

    /// Writes a file that can be run.
    #[track_caller]
    pub fn write_script(&self, path: impl AsRef<Path>, content: &str) {
        // Copied by another process: were it open for writing here while some other test forks,
        // running it could fail with "text file busy".
        let (draft, path) = (self.root.join("script-draft"), self.path(path));
        self.write(&draft, content);
        fs::create_dir_all(path.parent().unwrap_or(&self.root)).expect("the script's folder");
        let copied = Command::new("cp").arg(&draft).arg(&path).status().expect("run cp");
        assert!(copied.success(), "could not write {}", path.display());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("make it executable");
    }

    /// Writes `Pulumi.yaml`: the YAML project `demo`, followed by `body`.
    #[track_caller]
    pub fn program(&self, body: &str) {
        self.write("Pulumi.yaml", format!("name: demo\nruntime: yaml\n{body}"));
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        match fs::read_to_string(&path) {
            Ok(content) => content,
            Err(error) => panic!("could not read {}: {error}", path.display()),
        }
    }

    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Path>) -> Json {
        let content = self.read(path);
        match serde_json::from_str(&content) {
            Ok(json) => json,
            Err(error) => panic!("expected JSON: {error}\n{content}"),
        }
    }

    /// All files under a folder, sorted. Links are listed, not followed.
    pub fn files(&self, folder: impl AsRef<Path>) -> Vec<PathBuf> {
        let (mut files, mut folders) = (Vec::new(), vec![self.path(folder)]);
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if is_folder { &mut folders } else { &mut files }.push(entry.path());
            }
        }
        files.sort();
        files
    }

    /// The files anywhere in the sandbox that hold `text`: for checks that a secret is on no disk.
    pub fn files_containing(&self, text: &str) -> Vec<PathBuf> {
        let holds = |path: &PathBuf| {
            let regular = path.symlink_metadata().is_ok_and(|file| file.is_file());
            regular && fs::read(path).is_ok_and(|all| String::from_utf8_lossy(&all).contains(text))
        };
        self.files(&self.root).into_iter().filter(holds).collect()
    }

    /// Any program, with the sandbox's folder and environment.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Invocation {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.project()).env_clear().envs(&self.environment);
        Invocation::new(command)
    }

    /// plumb, for a run that needs its own input, folder or variables.
    pub fn plumb(&self, arguments: &[&str]) -> Invocation {
        self.command(&self.binary, arguments)
    }

    /// The real Pulumi CLI from [`tools::pulumi_peer`], with its plugins on `PATH`.
    pub fn pulumi(&self, peer: &Path, arguments: &[&str]) -> Invocation {
        let plugins = peer.parent().unwrap_or(peer);
        self.command(peer, arguments).env("PATH", self.path_with(plugins))
    }

    /// Runs plumb to its end.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Output {
        self.plumb(arguments).run()
    }

    /// Runs plumb, which must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> Output {
        self.run(arguments).succeeds()
    }

    /// Starts plumb in the background.
    #[track_caller]
    pub fn spawn(&self, arguments: &[&str]) -> Running {
        self.plumb(arguments).spawn()
    }

    /// The selected stack's state, with secrets sealed.
    #[track_caller]
    pub fn export(&self) -> Export {
        Export(self.ok(&["stack", "export"]).json())
    }

    /// The selected stack's outputs, with secrets shown.
    #[track_caller]
    pub fn outputs(&self) -> Json {
        self.ok(&["stack", "output", "--json", "--show-secrets"]).json()
    }

    /// The next plan is empty, and the state passes the integrity rules.
    #[track_caller]
    pub fn assert_clean(&self) {
        self.ok(&["preview", "--expect-no-changes"]);
        self.export().assert_valid();
    }

    /// The live processes that commands of this sandbox started, and those commands themselves.
    pub fn processes(&self) -> Vec<ProcessInfo> {
        processes::started_in(&self.root)
    }

    /// Allows a moment for signals to arrive, and then fails on any process that is left.
    #[track_caller]
    pub fn assert_no_processes(&self) {
        poll(Duration::from_secs(20), || self.processes().is_empty().then_some(()));
        let left = self.processes();
        assert!(left.is_empty(), "processes are left: {left:#?}");
    }

    fn path_with(&self, folder: &Path) -> OsString {
        let rest = self.environment.get("PATH").into_iter().flat_map(std::env::split_paths);
        std::env::join_paths(std::iter::once(folder.to_owned()).chain(rest)).expect("a valid PATH")
    }
}

impl Drop for Sandbox {
    #[allow(clippy::print_stderr, reason = "it joins the output of the failed test")]
    fn drop(&mut self) {
        if std::thread::panicking() && std::env::var_os("PLUMB_TEST_KEEP").is_some() {
            self.folder.disable_cleanup(true);
            eprintln!("the sandbox is kept in {}", self.root.display());
        }
    }
}

/// Makes a link, and the folders above it.
#[track_caller]
pub(crate) fn link(target: &Path, at: &Path) {
    let parent = at.parent().map_or(Ok(()), fs::create_dir_all);
    if let Err(error) = parent.and_then(|()| std::os::unix::fs::symlink(target, at)) {
        panic!("could not link {}: {error}", at.display());
    }
}
