//! The backend on real files.
#![allow(clippy::unwrap_used)]

mod locks;
mod recovery;
mod stacks;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use plumb_state::{
    Change, JournalEntry, OperationId, OperationKind, PendingOperation, ResourceState, Snapshot,
};
use plumb_store::{Backend, Integrity, Options, StackRef, StackWriter};
use plumb_value::Urn;
use tempfile::TempDir;

const CHECKPOINT: &str = "stacks/demo/dev.json";
const JOURNAL: &str = "plumb/demo/dev/journal";
const LOCKS: &str = "locks/organization/demo/dev";

/// A backend with the new stack `demo/dev`.
struct Fixture {
    folder: TempDir,
    backend: Backend,
    stack: StackRef,
}

impl Fixture {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let backend = Backend::open(&url(folder.path()), options()).await.unwrap();
        let stack = StackRef::new("demo", "dev").unwrap();
        backend.create(&stack, None).await.unwrap();
        Fixture { folder, backend, stack }
    }

    async fn with_options(self, options: Options) -> Self {
        Fixture { backend: Backend::open(&url(self.folder.path()), options).await.unwrap(), ..self }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.path().join(".pulumi").join(key)
    }

    fn read(&self, key: &str) -> Vec<u8> {
        std::fs::read(self.path(key)).unwrap()
    }

    fn write(&self, key: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(key).parent().unwrap()).unwrap();
        std::fs::write(self.path(key), content).unwrap();
    }

    fn files(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().into_iter().flatten().map(Result::unwrap);
        let files = entries.filter(|entry| entry.path().is_file());
        let mut names: Vec<String> =
            files.map(|entry| entry.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    async fn lock(&self) -> StackWriter {
        self.backend.lock(&self.stack, Duration::ZERO).await.unwrap()
    }

    async fn loaded(&self) -> (StackWriter, Snapshot) {
        let writer = self.lock().await;
        let snapshot = writer.load(Integrity::Check).await.unwrap().snapshot;
        (writer, snapshot)
    }

    async fn save(&self, names: &[&str]) {
        self.loaded().await.0.save(&snapshot(names), None).await.unwrap();
    }

    /// What a reader sees: the names of the resources, then those of the pending operations.
    async fn seen(&self) -> Vec<String> {
        let snapshot =
            self.backend.load(&self.stack, Integrity::Check).await.unwrap().document.snapshot;
        let pending = snapshot
            .pending_operations
            .iter()
            .map(|operation| format!("{}?", operation.resource.urn.name()));
        snapshot.resources.iter().map(|state| state.urn.name().to_owned()).chain(pending).collect()
    }

    /// A run that creates `one`, begins to create `two`, and never saves.
    async fn interrupted_run(&self) {
        let (writer, base) = self.loaded().await;
        let journal = writer.journal(&base, None);
        journal.append(vec![begin("one")]).await.unwrap();
        journal.append(vec![created(0, resource("one")), begin("two")]).await.unwrap();
    }
}

fn url(folder: &Path) -> String {
    format!("file://{}", folder.display())
}

fn options() -> Options {
    Options { username: "ada".into(), ..Options::default() }
}

fn resource(name: &str) -> ResourceState {
    let state =
        ResourceState::new(Urn::new("dev", "demo", None, "a:b:C", name), "a:b:C".into(), true);
    ResourceState { id: Some(format!("{name}-id")), ..state }
}

fn snapshot(names: &[&str]) -> Snapshot {
    Snapshot {
        resources: names.iter().map(|name| Arc::new(resource(name))).collect(),
        ..Snapshot::default()
    }
}

fn begin(name: &str) -> JournalEntry {
    let resource = Arc::new(ResourceState { id: None, ..resource(name) });
    JournalEntry(vec![Change::Begin(PendingOperation { kind: OperationKind::Creating, resource })])
}

fn created(operation: usize, state: ResourceState) -> JournalEntry {
    JournalEntry(vec![Change::End(OperationId(operation)), Change::Add(Arc::new(state))])
}

fn notices(writer: &StackWriter) -> String {
    plumb_diag::Diagnostics(writer.take_notices()).to_string()
}
