use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use plumb_credentials::Environment;
use plumb_state::{
    Change, JournalEntry, OperationId, OperationKind, PendingOperation, ResourceState, Snapshot,
};
use plumb_store::{
    Backend, BlobStore, Integrity, LegacyStack, Options, StackRef, StackWriter, StoreError,
};
use plumb_store_remote::Settings;
use plumb_testkit::services::{RemoteBackend, Store};
use plumb_value::Urn;
use tempfile::TempDir;

pub const CHECKPOINT: &str = "stacks/demo/dev.json";
pub const LOCKS: &str = "locks/organization/demo/dev";

/// An empty backend, and a way around plumb to its objects. Keys are those below `.pulumi`.
pub enum Place {
    Local(TempDir),
    Remote(RemoteBackend, Arc<dyn BlobStore>),
}

impl Place {
    pub async fn new(store: impl Into<Option<Store>>) -> Self {
        let Some(backend) = store.into().map(Store::backend) else {
            return Place::Local(tempfile::tempdir().unwrap());
        };
        let blobs = connect(&backend, Settings::default()).await;
        Place::Remote(backend, blobs)
    }

    /// With the new stack `demo/dev`.
    pub async fn with_stack(store: impl Into<Option<Store>>) -> (Self, Backend) {
        let place = Place::new(store).await;
        let backend = place.open().await;
        backend.create(&dev(), None).await.unwrap();
        (place, backend)
    }

    pub fn remote(&self) -> &RemoteBackend {
        let Place::Remote(backend, _) = self else { panic!("the place is local") };
        backend
    }

    /// Each call stands for another machine: nothing is shared but the store.
    pub async fn open(&self) -> Backend {
        self.open_with(options()).await.unwrap()
    }

    pub async fn open_with(&self, options: Options) -> Result<Backend, StoreError> {
        match self {
            Place::Local(folder) => Backend::open(&file_url(folder), options).await,
            Place::Remote(backend, _) => {
                Backend::over(connect(backend, Settings::default()).await, "remote", options).await
            }
        }
    }

    pub async fn legacy_stacks(&self) -> Vec<LegacyStack> {
        match self {
            Place::Local(folder) => LegacyStack::list(&file_url(folder), options()).await.unwrap(),
            Place::Remote(_, blobs) => {
                LegacyStack::list_over(Arc::clone(blobs), "remote", options()).await.unwrap()
            }
        }
    }

    pub async fn read(&self, key: &str) -> Option<Vec<u8>> {
        match self {
            Place::Local(folder) => std::fs::read(folder.path().join(".pulumi").join(key)).ok(),
            Place::Remote(_, blobs) => blobs.get(&format!(".pulumi/{key}")).await.unwrap(),
        }
    }

    pub async fn write(&self, key: &str, content: impl AsRef<[u8]>) {
        self.write_all(vec![key.to_owned()], content.as_ref()).await;
    }

    pub async fn write_all(&self, keys: Vec<String>, content: &[u8]) {
        match self {
            Place::Local(folder) => {
                for path in keys.iter().map(|key| folder.path().join(".pulumi").join(key)) {
                    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                    std::fs::write(path, content).unwrap();
                }
            }
            Place::Remote(_, blobs) => {
                let claim = blobs.claim("outsider", b"{}".into(), "").await.unwrap().unwrap();
                let put = async |key| {
                    claim.put(&format!(".pulumi/{key}"), content.to_vec().into()).await.unwrap()
                };
                stream::iter(keys).for_each_concurrent(8, &put).await;
                claim.release().await.unwrap();
            }
        }
    }

    /// The names of the objects directly in a folder.
    pub async fn files(&self, folder: &str) -> Vec<String> {
        match self {
            Place::Local(root) => {
                let entries = root
                    .path()
                    .join(".pulumi")
                    .join(folder)
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten();
                let files = entries.filter(|entry| entry.path().is_file());
                let mut names: Vec<_> =
                    files.map(|entry| entry.file_name().into_string().unwrap()).collect();
                names.sort();
                names
            }
            Place::Remote(_, blobs) => {
                let entries = blobs.list(&format!(".pulumi/{folder}")).await.unwrap().into_iter();
                entries.filter(|entry| !entry.is_folder).map(|entry| entry.name).collect()
            }
        }
    }

    /// Makes the one lock look as if another machine held it.
    pub async fn move_holder_away(&self) {
        let key = format!("{LOCKS}/{}", self.files(LOCKS).await[0]);
        let mut lock: serde_json::Value =
            serde_json::from_slice(&self.read(&key).await.unwrap()).unwrap();
        lock["hostname"] = "far".into();
        self.write(&key, lock.to_string()).await;
    }
}

fn file_url(folder: &TempDir) -> String {
    format!("file://{}", folder.path().display())
}

/// The variables given, with every cloud's metadata address switched off.
pub fn environment(variables: &[(&'static str, String)]) -> Environment {
    let off = [
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("NO_GCE_CHECK", "true"),
        ("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential"),
    ];
    variables.iter().map(|(name, value)| (*name, value.as_str())).chain(off).collect()
}

pub async fn connect(backend: &RemoteBackend, settings: Settings) -> Arc<dyn BlobStore> {
    plumb_store_remote::open(&backend.url, &environment(&backend.variables), settings)
        .await
        .unwrap()
}

pub async fn open(backend: &RemoteBackend, settings: Settings) -> Backend {
    Backend::over(connect(backend, settings).await, "remote", options()).await.unwrap()
}

pub fn options() -> Options {
    Options { username: "ada".into(), ..Options::default() }
}

pub fn dev() -> StackRef {
    StackRef::new("demo", "dev").unwrap()
}

pub async fn loaded(backend: &Backend) -> (StackWriter, Snapshot) {
    let writer = backend.lock(&dev(), Duration::ZERO).await.unwrap();
    let snapshot = writer.load(Integrity::Check).await.unwrap().snapshot;
    (writer, snapshot)
}

pub async fn save(backend: &Backend, names: &[&str]) {
    let (writer, _) = loaded(backend).await;
    writer.save(&snapshot(names), None).await.unwrap();
    writer.release().await.unwrap();
}

/// A run that creates `one` and begins to create `two`, and has not saved.
pub async fn run_halfway(backend: &Backend) -> (StackWriter, Arc<dyn plumb_ports::Journal>) {
    let (writer, base) = loaded(backend).await;
    let journal = writer.journal(&base, None);
    journal.append(vec![begin("one")]).await.unwrap();
    journal.append(vec![created(0, "one"), begin("two")]).await.unwrap();
    (writer, journal)
}

/// What a reader sees: the names of the resources, then those of the pending operations.
pub async fn seen(backend: &Backend) -> String {
    let snapshot = backend.load(&dev(), Integrity::Check).await.unwrap().document.snapshot;
    let pending = snapshot
        .pending_operations
        .iter()
        .map(|operation| format!("{}?", operation.resource.urn.name()));
    let names = snapshot.resources.iter().map(|state| state.urn.name().to_owned());
    names.chain(pending).collect::<Vec<_>>().join(" ")
}

pub fn notices(writer: &StackWriter) -> String {
    plumb_diag::Diagnostics(writer.take_notices()).to_string()
}

fn resource(name: &str, id: Option<String>) -> Arc<ResourceState> {
    let state =
        ResourceState::new(Urn::new("dev", "demo", None, "a:b:C", name), "a:b:C".into(), true);
    Arc::new(ResourceState { id, ..state })
}

pub fn snapshot(names: &[&str]) -> Snapshot {
    let resources = names.iter().map(|name| resource(name, Some(format!("{name}-id"))));
    Snapshot { resources: resources.collect(), ..Snapshot::default() }
}

pub fn begin(name: &str) -> JournalEntry {
    let operation =
        PendingOperation { kind: OperationKind::Creating, resource: resource(name, None) };
    JournalEntry(vec![Change::Begin(operation)])
}

pub fn created(operation: usize, name: &str) -> JournalEntry {
    JournalEntry(vec![
        Change::End(OperationId(operation)),
        Change::Add(snapshot(&[name]).resources.remove(0)),
    ])
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} in {text}"));
}
