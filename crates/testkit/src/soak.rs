//! Killing an `up` at a random moment, and checking that nothing was lost. Below it, the other
//! proofs that tests run small and `cargo xtask` runs in full.

pub mod distance;
mod race;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use self::race::Race;
use crate::services::Store;
use crate::wait::PATIENCE;
use crate::{Export, Json, Running, Sandbox, tools};

const UP: [&str; 3] = ["up", "--yes", "--skip-preview"];

/// A stack of files, half of them `host:File` and half `local:File`.
pub struct Soak {
    binary: PathBuf,
    files: usize,
    store: Option<Store>,
}

/// How long the two parts of an undisturbed `up` take on this machine.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub until_first_file: Duration,
    pub from_first_file: Duration,
}

/// What a kill met.
#[derive(Clone, Copy, Debug)]
pub struct Landing {
    /// False if the run had ended by then.
    pub killed: bool,
    pub files_on_disk: usize,
    pub pending_operations: usize,
}

impl Soak {
    pub fn new(binary: impl AsRef<Path>, files: usize) -> Self {
        Soak { binary: binary.as_ref().to_owned(), files, store: None }
    }

    /// Keeps the state there. Each kill is then recovered from a fresh home folder: after `cancel`
    /// for an odd seed, as another machine would, and by taking the lock over for an even one.
    #[must_use]
    pub fn on(self, store: Store) -> Self {
        Soak { store: Some(store), ..self }
    }

    /// Runs the `up` once without a kill.
    pub fn measure(&self) -> Pace {
        let sandbox = self.sandbox();
        let start = Instant::now();
        let mut up = sandbox.spawn(&UP);
        wait_for_files(&sandbox, &mut up, 1);
        let until_first_file = start.elapsed();
        up.wait().succeeds();
        let from_first_file = start.elapsed() - until_first_file;
        self.assert_complete(&sandbox);
        Pace { until_first_file, from_first_file }
    }

    /// Kills an `up` in a fresh sandbox at the moment that `seed` picks, and panics on any loss.
    ///
    /// One kill in five is timed within the start-up, and two within the rest. The other two come
    /// when some number of files exist, because files appear in bursts that a timer mostly misses.
    pub fn kill(&self, pace: Pace, seed: u64) -> Landing {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut sandbox = self.sandbox();
        let mut up = sandbox.spawn(&UP);
        let (files, span) = match random.u8(..5) {
            0 => (0, pace.until_first_file),
            1 | 2 => (1, pace.from_first_file),
            _ => (random.usize(1..=self.files), Duration::ZERO),
        };
        wait_for_files(&sandbox, &mut up, files);
        std::thread::sleep(span.mul_f64(random.f64()));
        let output = up.kill();
        let killed = output.status.code().is_none();
        assert!(killed || output.status.success(), "the run failed before the kill\n{output}");

        sandbox.assert_no_processes();
        if self.store.is_some() {
            sandbox.move_to_fresh_home().ok(&["stack", "select", "dev"]);
            if seed % 2 == 1 {
                sandbox.ok(&["cancel", "--yes"]);
            }
        }
        let state = sandbox.export();
        state.assert_valid();
        let files_on_disk = assert_nothing_lost(&sandbox, &state);
        sandbox.ok(&UP);
        self.assert_complete(&sandbox);
        Landing { killed, files_on_disk, pending_operations: state.pending_operations().len() }
    }

    fn sandbox(&self) -> Sandbox {
        let mut sandbox = Sandbox::new(&self.binary);
        self.store.into_iter().for_each(|store| _ = sandbox.set_backend(&store.backend()));
        let mut program = tools::terraform_packages(&["local"]) + "resources:\n";
        for index in 0..self.files {
            let (kind, key) = [("host", "path"), ("local", "filename")][index % 2];
            program += &format!(
                "  file{index}:\n    type: {kind}:File\n    \
                 properties: {{{key}: out/{index}.txt, content: file {index}}}\n"
            );
        }
        sandbox.program(&program);
        std::fs::create_dir(sandbox.path("out")).expect("the folder for the files");
        sandbox.ok(&["stack", "init", "dev"]);
        sandbox
    }

    fn assert_complete(&self, sandbox: &Sandbox) {
        sandbox.ok(&["preview", "--expect-no-changes"]);
        sandbox.assert_no_processes();
        let state = sandbox.export();
        state.assert_valid();
        assert_eq!(state.pending_operations(), [] as [Json; 0], "operations are still pending");
        assert_eq!(state.names().len(), self.files, "resources in the state");
        assert_eq!(assert_nothing_lost(sandbox, &state), self.files, "files on disk");
        for index in 0..self.files {
            assert_eq!(sandbox.read(format!("out/{index}.txt")), format!("file {index}"));
        }
    }
}

/// Returns early if the run ends. It polls far more often than [`Running::wait_until`].
fn wait_for_files(sandbox: &Sandbox, up: &mut Running, count: usize) {
    let (folder, start) = (sandbox.path("out"), Instant::now());
    while up.is_running() && folder.read_dir().map_or(0, Iterator::count) < count {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {count} files\n{}", up.text());
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// Each file is recorded or pending, and each recorded one exists. Returns how many there are.
fn assert_nothing_lost(sandbox: &Sandbox, state: &Export) -> usize {
    let path = |resource: &Json| {
        let inputs = &resource["inputs"];
        Some(sandbox.path(inputs["path"].as_str().or(inputs["filename"].as_str())?))
    };
    let recorded: BTreeSet<_> = state.resources().iter().filter_map(path).collect();
    let pending = state.pending_operations().iter().map(|operation| &operation["resource"]);
    let pending: BTreeSet<_> = pending.filter_map(path).collect();
    let on_disk: BTreeSet<_> = sandbox.files("out").into_iter().collect();

    let orphans: Vec<_> =
        on_disk.difference(&recorded).filter(|file| !pending.contains(*file)).collect();
    assert!(orphans.is_empty(), "on disk, but neither recorded nor pending: {orphans:#?}");
    let phantoms: Vec<_> = recorded.difference(&on_disk).collect();
    assert!(phantoms.is_empty(), "recorded, but not on disk: {phantoms:#?}");
    on_disk.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;

    fn check(files: &[&str]) -> usize {
        let sandbox = Sandbox::new("unused");
        files.iter().for_each(|file| sandbox.write(file, ""));
        let state = json!({"deployment": {
            "resources": [{"inputs": {"path": "out/recorded"}}],
            "pending_operations": [{"resource": {"inputs": {"filename": "out/pending"}}}],
        }});
        assert_nothing_lost(&sandbox, &Export(state))
    }

    #[test]
    fn a_pending_file_may_exist_or_not() {
        assert_eq!(check(&["out/recorded"]), 1);
        assert_eq!(check(&["out/recorded", "out/pending"]), 2);
    }

    #[test]
    #[should_panic(expected = "neither recorded nor pending")]
    fn an_orphan_is_noticed() {
        check(&["out/recorded", "out/orphan"]);
    }

    #[test]
    #[should_panic(expected = "not on disk")]
    fn a_phantom_is_noticed() {
        check(&[]);
    }
}
