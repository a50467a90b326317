//! The `host` package: files, directories, commands and passwords on this machine.

mod command;
mod directory;
mod disk;
mod file;
mod password;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest,
    ProviderResult, ProviderTraits, ReadPurpose, ReadRequest, Recovery, RemoteObject,
    UpdateRequest,
};
use plumb_ports::{Log, Provider};
use plumb_schema::PackageSchema;
use plumb_value::{PropertyMap, Urn};

use self::command::Shell;
use self::disk::Disk;
use crate::random;
use crate::schema::BuiltinSchema;

pub const HOST_PACKAGE: &str = "host";

pub struct HostProvider {
    disk: Arc<Disk>,
    shell: Shell,
    schema: Arc<BuiltinSchema>,
    log: Log,
}

#[derive(Clone, Copy)]
enum Kind {
    File,
    Directory,
    Command,
    Password,
}

impl HostProvider {
    /// Relative paths start at `project_dir`.
    pub fn new(project_dir: impl Into<PathBuf>, log: Log) -> Self {
        let project_dir = project_dir.into();
        let resources =
            vec![file::schema(), directory::schema(), command::schema(), password::schema()];
        HostProvider {
            disk: Arc::new(Disk::new(&project_dir)),
            shell: Shell::new(project_dir),
            schema: BuiltinSchema::new(HOST_PACKAGE, resources, Vec::new()),
            log,
        }
    }

    fn kind(&self, urn: &Urn) -> Result<Kind, Diagnostic> {
        match urn.type_token() {
            file::TOKEN => Ok(Kind::File),
            directory::TOKEN => Ok(Kind::Directory),
            command::TOKEN => Ok(Kind::Command),
            password::TOKEN => Ok(Kind::Password),
            other => Err(self.schema.no_such(other)),
        }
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
impl Provider for HostProvider {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        Ok(self.schema.clone())
    }

    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        // A project called `host` shares the namespace, and its keys are its own.
        let is_stray = |key: &&String| *key != "version" && request.urn.project() != HOST_PACKAGE;
        for key in request.inputs.keys().filter(is_stray) {
            self.log.report(Diagnostic::warning(format!(
                "`host:{key}` has no effect: the host provider has no settings"
            )));
        }
        Ok(Arc::unwrap_or_clone(request.inputs))
    }

    async fn configure(&self, _request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        Ok(ProviderTraits {
            supports_preview: true,
            confirms_absence: true,
            may_share_objects: false,
        })
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let kind = self.kind(&request.urn)?;
        let mut problems = self.schema.check(request.urn.type_token(), &request.inputs);
        let mut inputs = Arc::unwrap_or_clone(request.inputs);
        problems.extend(match kind {
            Kind::File => file::check(&inputs),
            Kind::Directory => disk::check(&inputs),
            Kind::Command => command::check(&inputs),
            Kind::Password => password::check(&mut inputs),
        });
        if problems.is_empty() { Ok(inputs) } else { Err(problems.into()) }
    }

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let (old, new) = (&*request.old_outputs, &*request.inputs);
        Ok(match self.kind(&request.urn)? {
            Kind::File => self.disk.diff(old, new, &["content"]),
            Kind::Directory => self.disk.diff(old, new, &[]),
            Kind::Command => command::diff(old, new),
            Kind::Password => password::diff(old, new),
        })
    }

    fn drift_profile(&self, type_token: &str) -> Option<plumb_drift::Profile> {
        self.schema.drift_profile(type_token)
    }

    async fn confirm_absent(&self, request: CreateRequest) -> ProviderResult<()> {
        match self.kind(&request.urn)? {
            Kind::File => {
                self.on_disk(move |disk| Ok(disk.place(&request.inputs)?.confirm_absent()?)).await
            }
            Kind::Directory => {
                self.on_disk(move |disk| Ok(directory::confirm_absent(disk, &request.inputs)?))
                    .await
            }
            Kind::Command | Kind::Password => Ok(()),
        }
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject> {
        let CreateRequest { urn, inputs, timeout, preview } = request;
        match (self.kind(&urn)?, preview) {
            (Kind::File, true) => Ok(unsaved(file::outputs(&inputs))),
            (Kind::File, false) => self.on_disk(move |disk| Ok(file::create(disk, &inputs)?)).await,
            (Kind::Directory, true) => Ok(unsaved(Arc::unwrap_or_clone(inputs))),
            (Kind::Directory, false) => {
                self.on_disk(move |disk| Ok(directory::create(disk, &inputs)?)).await
            }
            (Kind::Command, true) => Ok(unsaved(self.shell.create(&inputs, timeout, true).await?)),
            (Kind::Command, false) => {
                with_new_id(self.shell.create(&inputs, timeout, false).await?)
            }
            (Kind::Password, true) => Ok(unsaved(password::preview(&inputs))),
            (Kind::Password, false) => with_new_id(password::create(&inputs)?),
        }
    }

    async fn recover_create(&self, request: CreateRequest) -> ProviderResult<Recovery> {
        match self.kind(&request.urn)? {
            Kind::File => self.on_disk(move |disk| Ok(file::recover(disk, &request.inputs)?)).await,
            Kind::Directory => {
                self.on_disk(move |disk| Ok(directory::recover(disk, &request.inputs)?)).await
            }
            Kind::Command => Ok(Recovery::Unknown),
            Kind::Password => Ok(Recovery::Absent),
        }
    }

    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>> {
        match (self.kind(&request.urn)?, request.purpose) {
            (Kind::File, _) => self.on_disk(move |disk| Ok(file::read(disk, &request)?)).await,
            (Kind::Directory, _) => {
                self.on_disk(move |disk| Ok(directory::read(disk, &request)?)).await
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

    async fn update(&self, request: UpdateRequest) -> ProviderResult<RemoteObject> {
        let UpdateRequest { change, timeout, preview } = request;
        let DiffRequest { urn, inputs, old_outputs: old, .. } = change;
        let outputs = match (self.kind(&urn)?, preview) {
            (Kind::File, true) => file::outputs(&inputs),
            (Kind::File, false) => {
                self.on_disk(move |disk| file::update(disk, &old, &inputs)).await?
            }
            (Kind::Directory, true) => Arc::unwrap_or_clone(inputs),
            (Kind::Directory, false) => {
                self.on_disk(move |disk| Ok(directory::update(disk, &old, &inputs)?)).await?
            }
            (Kind::Command, _) => self.shell.update(&old, &inputs, timeout, preview).await?,
            (Kind::Password, _) => password::update(&old, &inputs),
        };
        Ok(unsaved(outputs))
    }

    async fn delete(&self, request: DeleteRequest) -> ProviderResult<()> {
        let DeleteRequest { urn, inputs, outputs, timeout, .. } = request;
        let left_alone = match self.kind(&urn)? {
            Kind::File => self.on_disk(move |disk| Ok(file::delete(disk, &outputs)?)).await?,
            Kind::Directory => {
                self.on_disk(move |disk| Ok(directory::delete(disk, &outputs)?)).await?
            }
            Kind::Command => return Ok(self.shell.delete(&inputs, timeout).await?),
            Kind::Password => None,
        };
        if let Some(warning) = left_alone {
            self.log.report(warning.on(&urn));
        }
        Ok(())
    }
}
