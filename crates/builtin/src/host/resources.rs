//! The four resources, as the provider SDK takes them. They are raw ones: what they do depends on
//! which values are secret, and their diffs ask the disk.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CreateRequest, DeleteRequest, Diff, DiffRequest, ProviderResult, ReadPurpose, ReadRequest,
    Recovery, RemoteObject, UpdateRequest,
};
use plumb_provider_sdk::{self as sdk, Context, Description, Package, RawResource};
use plumb_value::PropertyMap;

use super::command::{self, Shell};
use super::disk::{self, Disk};
use super::{HOST_PACKAGE, directory, file, password};
use crate::random;

pub(super) struct Host {
    disk: Arc<Disk>,
    shell: Shell,
}

#[derive(Clone, Copy)]
enum Kind {
    File,
    Directory,
    Command,
    Password,
}

impl sdk::Provider for Host {
    type Config = ();

    fn package() -> Package<Self> {
        Package::new(HOST_PACKAGE, None)
            .unversioned()
            .raw_resource::<file::Fields>(Description::new("File"), Kind::File)
            .raw_resource::<directory::Fields>(Description::new("Directory"), Kind::Directory)
            .raw_resource::<command::Fields>(Description::new("Command"), Kind::Command)
            .raw_resource::<password::Fields>(Description::new("Password"), Kind::Password)
    }

    async fn configure((): (), _: &Context) -> sdk::Result<Self> {
        Ok(Host::new(".".into()))
    }
}

impl Host {
    pub fn new(project_dir: PathBuf) -> Self {
        Host { disk: Arc::new(Disk::new(&project_dir)), shell: Shell::new(project_dir) }
    }

    /// Keeps a slow disk from stalling the engine's thread.
    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Disk) -> ProviderResult<T> + Send + 'static,
    ) -> ProviderResult<T> {
        let disk = Arc::clone(&self.disk);
        let done = tokio::task::spawn_blocking(move || work(&disk)).await;
        done.unwrap_or_else(|error| {
            let problem = Diagnostic::error(format!("the host provider failed: {error}"));
            Err(plumb_model::ProviderError {
                aftermath: plumb_model::Aftermath::Unknown,
                ..problem.into()
            })
        })
    }
}

fn unsaved(outputs: PropertyMap) -> RemoteObject {
    RemoteObject { outputs, ..RemoteObject::default() }
}

fn with_new_id(outputs: PropertyMap) -> ProviderResult<RemoteObject> {
    Ok(RemoteObject { id: Some(random::id()?), ..unsaved(outputs) })
}

#[async_trait]
impl RawResource<Host> for Kind {
    fn check(&self, inputs: &mut PropertyMap) -> Vec<Diagnostic> {
        match self {
            Kind::File => file::check(inputs),
            Kind::Directory => disk::check(inputs),
            Kind::Command => command::check(inputs),
            Kind::Password => Vec::new(),
        }
    }

    async fn diff(&self, host: &Host, request: DiffRequest, _: &Context) -> ProviderResult<Diff> {
        let (old, new) = (&*request.old_outputs, &*request.inputs);
        Ok(match self {
            Kind::File => host.disk.diff(old, new, &["content"]),
            Kind::Directory => host.disk.diff(old, new, &[]),
            Kind::Command => command::diff(old, new),
            Kind::Password => password::diff(old, new),
        })
    }

    async fn confirm_absent(&self, host: &Host, request: CreateRequest) -> ProviderResult<()> {
        match self {
            Kind::File => {
                host.on_disk(move |disk| Ok(disk.place(&request.inputs)?.confirm_absent()?)).await
            }
            Kind::Directory => {
                host.on_disk(move |disk| Ok(directory::confirm_absent(disk, &request.inputs)?))
                    .await
            }
            Kind::Command | Kind::Password => Ok(()),
        }
    }

    async fn create(
        &self,
        host: &Host,
        request: CreateRequest,
        _: &Context,
    ) -> ProviderResult<RemoteObject> {
        let CreateRequest { inputs, timeout, preview, .. } = request;
        match (self, preview) {
            (Kind::File, true) => Ok(unsaved(file::outputs(&inputs))),
            (Kind::File, false) => host.on_disk(move |disk| Ok(file::create(disk, &inputs)?)).await,
            (Kind::Directory, true) => Ok(unsaved(Arc::unwrap_or_clone(inputs))),
            (Kind::Directory, false) => {
                host.on_disk(move |disk| Ok(directory::create(disk, &inputs)?)).await
            }
            (Kind::Command, true) => Ok(unsaved(host.shell.create(&inputs, timeout, true).await?)),
            (Kind::Command, false) => {
                with_new_id(host.shell.create(&inputs, timeout, false).await?)
            }
            (Kind::Password, true) => Ok(unsaved(password::preview(&inputs))),
            (Kind::Password, false) => with_new_id(password::create(&inputs)?),
        }
    }

    async fn recover(&self, host: &Host, request: CreateRequest) -> ProviderResult<Recovery> {
        match self {
            Kind::File => host.on_disk(move |disk| Ok(file::recover(disk, &request.inputs)?)).await,
            Kind::Directory => {
                host.on_disk(move |disk| Ok(directory::recover(disk, &request.inputs)?)).await
            }
            Kind::Command => Ok(Recovery::Unknown),
            Kind::Password => Ok(Recovery::Absent),
        }
    }

    async fn read(
        &self,
        host: &Host,
        request: ReadRequest,
        _: &Context,
    ) -> ProviderResult<Option<RemoteObject>> {
        match (self, request.purpose) {
            (Kind::File, _) => host.on_disk(move |disk| Ok(file::read(disk, &request)?)).await,
            (Kind::Directory, _) => {
                host.on_disk(move |disk| Ok(directory::read(disk, &request)?)).await
            }
            // They exist only in the state, so the state is right.
            (Kind::Command | Kind::Password, ReadPurpose::Refresh)
                if !request.outputs.is_empty() =>
            {
                Ok(Some(RemoteObject {
                    id: Some(request.id),
                    ..unsaved(Arc::unwrap_or_clone(request.outputs))
                }))
            }
            // The user has said that an interrupted command did finish.
            (Kind::Command, ReadPurpose::Refresh) => Ok(Some(RemoteObject {
                id: Some(request.id),
                ..unsaved(command::outputs(&request.inputs, "".into()))
            })),
            (Kind::Password, ReadPurpose::Refresh) => Ok(None),
            (Kind::Command | Kind::Password, _) => {
                let token = request.urn.type_token();
                let problem = Diagnostic::error(format!(
                    "a `{token}` cannot be imported or read: it exists only in the state"
                ));
                Err(problem.into())
            }
        }
    }

    async fn update(
        &self,
        host: &Host,
        request: UpdateRequest,
        _: &Context,
    ) -> ProviderResult<RemoteObject> {
        let UpdateRequest { change, timeout, preview } = request;
        let DiffRequest { inputs, old_outputs: old, .. } = change;
        let outputs = match (self, preview) {
            (Kind::File, true) => file::outputs(&inputs),
            (Kind::File, false) => {
                host.on_disk(move |disk| file::update(disk, &old, &inputs)).await?
            }
            (Kind::Directory, true) => Arc::unwrap_or_clone(inputs),
            (Kind::Directory, false) => {
                host.on_disk(move |disk| Ok(directory::update(disk, &old, &inputs)?)).await?
            }
            (Kind::Command, _) => host.shell.update(&old, &inputs, timeout, preview).await?,
            (Kind::Password, _) => password::update(&old, &inputs),
        };
        Ok(unsaved(outputs))
    }

    async fn delete(
        &self,
        host: &Host,
        request: DeleteRequest,
        cx: &Context,
    ) -> ProviderResult<()> {
        let DeleteRequest { inputs, outputs, timeout, .. } = request;
        let left_alone = match self {
            Kind::File => host.on_disk(move |disk| Ok(file::delete(disk, &outputs)?)).await?,
            Kind::Directory => {
                host.on_disk(move |disk| Ok(directory::delete(disk, &outputs)?)).await?
            }
            Kind::Command => return Ok(host.shell.delete(&inputs, timeout).await?),
            Kind::Password => None,
        };
        left_alone.into_iter().for_each(|warning| cx.warn(&warning.message));
        Ok(())
    }
}
