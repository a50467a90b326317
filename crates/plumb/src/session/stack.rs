//! One stack: its file, its key, its configuration and its state.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use plumb_checkpoint::{Document, Sealer};
use plumb_model::Config;
use plumb_project::StackConfig;
use plumb_state::{Crypter, Snapshot};
use plumb_store::{Integrity, Removal, StackRef, StackWriter};

use crate::error::{Error, Result};
use crate::files;
use crate::session::{Key, Session, StackFile};

pub struct Stack {
    pub session: Arc<Session>,
    pub name: StackRef,
    /// From `--config-file`.
    pub(super) config_file: Option<PathBuf>,
}

impl Stack {
    /// Its name for the user.
    pub fn label(&self) -> String {
        self.session.label(&self.name)
    }

    /// Whether it has a place for a file: it is this project's, or `--config-file` gave one.
    pub fn has_file(&self) -> bool {
        self.config_file.is_some() || self.session.owns(&self.name)
    }

    pub fn file_path(&self) -> Result<PathBuf> {
        if let Some(path) = &self.config_file {
            return Ok(path.clone());
        }
        self.require_own_project()?;
        Ok(self.session.project()?.stack_file_path(self.name.name()))
    }

    /// Another project's stack must not be run with this project's program or files.
    pub fn require_own_project(&self) -> Result {
        let (ours, theirs) = (self.session.project()?.name(), self.name.project());
        if ours == theirs {
            return Ok(());
        }
        Err(Error::new(format!("provided project name \"{theirs}\" doesn't match Pulumi.yaml"))
            .with_hint(format!(
                "this is the project `{ours}`; run this in the folder of `{theirs}`"
            )))
    }

    pub fn file(&self) -> Result<StackFile> {
        StackFile::read(&self.session.context, self.file_path()?, self.name.project())
    }

    /// The key that the file names, or else the one that the state does. Writes nothing.
    pub async fn existing_key(&self, file: &StackFile) -> Result<Option<Key>> {
        if let Some(provider) = file.provider()? {
            return self.session.keys.open(&provider).await.map(Some);
        }
        match self.stored_key().await? {
            None if file.is_encrypted() => Err(self.lost_salt(file)),
            key => Ok(key),
        }
    }

    pub(super) fn lost_salt(&self, file: &StackFile) -> Error {
        let name = self.session.context.relative(&file.path);
        Error::new(format!("{name} holds encrypted values, but no `encryptionsalt`")).with_hint(
            "restore that line; if Pulumi Cloud encrypted the values, remove them and set them again",
        )
    }

    /// The key to encrypt with. A file that names none gets one, **and is saved**, so a preview
    /// uses [`existing_key`](Self::existing_key) instead.
    pub async fn key(&self, file: &mut StackFile) -> Result<Key> {
        let key = match self.existing_key(file).await? {
            Some(key) => key,
            None => self.session.keys.create_for(Some(file)).await?,
        };
        if file.provider()?.is_none() {
            file.set_key(&key)?;
            file.save()?;
        }
        Ok(key)
    }

    /// The file's values over the project's: as stored, and decrypted. Writes nothing.
    pub async fn config(&self, file: &StackFile) -> Result<(StackConfig, Config)> {
        let context = &self.session.context;
        self.warn_of_unread(file);
        let stored = StackConfig::merge(&self.session.project()?.settings, file)?;
        context.report_all(&stored.warnings);
        let key = if stored.is_encrypted() { self.existing_key(file).await? } else { None };
        let config = stored.decrypt(|ciphertext| match &key {
            Some(key) => key.manager.decrypt(ciphertext),
            None => Err("the stack has no key".into()),
        })?;
        config.values().for_each(|value| context.secrets().learn(value));
        Ok((stored, config))
    }

    /// As for Pulumi a missing file is an empty one, but the user may have meant another.
    fn warn_of_unread(&self, file: &StackFile) {
        let context = &self.session.context;
        let expected = context.relative(&file.path);
        if self.config_file.is_some() {
            if !file.path.exists() {
                context.warn(format!("{expected} does not exist, so it gives no configuration"));
            }
            return;
        }
        let twins = super::project_file::EXTENSIONS.map(|it| file.path.with_extension(it));
        for twin in twins.iter().filter(|twin| **twin != file.path && twin.is_file()) {
            context.warn(format!(
                "{} is not read; this stack's file is {expected}, with the project file's extension",
                context.relative(twin)
            ));
        }
    }

    /// The state, with its secrets sealed. Takes no lock.
    pub async fn load(&self) -> Result<Document> {
        self.load_with(self.integrity()).await
    }

    pub async fn load_with(&self, integrity: Integrity) -> Result<Document> {
        let loaded = self.session.backend.load(&self.name, integrity).await?;
        self.session.context.report_all(&loaded.notices);
        Ok(loaded.document)
    }

    /// The key that the state names.
    pub async fn stored_key(&self) -> Result<Option<Key>> {
        let loaded = self.session.backend.load(&self.name, Integrity::Skip).await?;
        match loaded.document.snapshot.secrets_provider {
            Some(provider) => self.session.keys.open(&provider).await.map(Some),
            None => Ok(None),
        }
    }

    /// Decrypts the snapshot's secrets, if it has any.
    pub async fn unseal(&self, snapshot: &mut Snapshot) -> Result {
        self.session.keys.unseal(snapshot).await
    }

    /// Readies a snapshot for a run that changes it: checks the passphrase, decrypts it, and puts
    /// it under the stack's key. Returns what to journal and save it with.
    pub async fn open_for_update(
        &self,
        file: &mut StackFile,
        snapshot: &mut Snapshot,
    ) -> Result<Arc<Sealer>> {
        self.unseal(snapshot).await?;
        let key = self.key(file).await?;
        snapshot.secrets_provider = Some(key.manager.provider());
        Ok(key.sealer)
    }

    /// Follows `--disable-integrity-checking`.
    pub fn integrity(&self) -> Integrity {
        let skip = self.session.context.globals.disable_integrity_checking;
        if skip { Integrity::Skip } else { Integrity::Check }
    }

    /// The caller releases the writer on every path; [`locked`](Self::locked) sees to that.
    pub async fn lock(&self, timeout: Duration) -> Result<StackWriter> {
        tracing::debug!(stack = self.name.qualified(), "locking");
        let writer = self.session.backend.lock(&self.name, timeout).await?;
        self.session.context.report_all(&writer.take_notices());
        Ok(writer)
    }

    /// The state with any leftover journal folded in, and its secrets sealed.
    pub async fn load_locked(
        &self,
        writer: &StackWriter,
        integrity: Integrity,
    ) -> Result<Document> {
        let document = writer.load(integrity).await;
        self.session.context.report_all(&writer.take_notices());
        Ok(document?)
    }

    /// Runs `work` under the stack's lock, and releases it however that ends.
    pub async fn locked<T>(&self, work: impl AsyncFnOnce(&StackWriter) -> Result<T>) -> Result<T> {
        self.locked_within(Duration::ZERO, work).await
    }

    /// The same, after waiting up to `timeout` for another run.
    pub async fn locked_within<T>(
        &self,
        timeout: Duration,
        work: impl AsyncFnOnce(&StackWriter) -> Result<T>,
    ) -> Result<T> {
        let writer = self.lock(timeout).await?;
        let result = work(&writer).await;
        self.session.context.report_all(&writer.take_notices());
        let released = writer.release().await;
        let value = result?;
        released?;
        Ok(value)
    }

    /// Locks, loads, edits and saves; a failed edit saves nothing. Secrets stay sealed, and need no
    /// passphrase, unless `edit` calls [`unseal`](Self::unseal).
    pub async fn edit<T>(&self, edit: impl AsyncFnOnce(&mut Snapshot) -> Result<T>) -> Result<T> {
        self.locked(async |writer| {
            let mut snapshot = self.load_locked(writer, self.integrity()).await?.snapshot;
            let value = edit(&mut snapshot).await?;
            writer.save(&snapshot, self.sealer_of(&snapshot)).await?;
            Ok(value)
        })
        .await
    }

    /// Removes the stack from the backend, its file from the project, and its selection. A passphrase
    /// that we generated stays, since backups need it.
    pub async fn remove(&self, removal: Removal, keep_file: bool) -> Result {
        self.locked(async |writer| Ok(writer.remove(removal).await?)).await?;
        if !keep_file && self.session.owns(&self.name) {
            files::remove_if_present(&self.session.project()?.stack_file_path(self.name.name()))?;
        }
        self.session.forget(&self.name)
    }

    /// What saves a snapshot whose secrets this run may have opened.
    pub fn sealer_of(&self, snapshot: &Snapshot) -> Option<Arc<Sealer>> {
        Some(self.session.keys.known(snapshot.secrets_provider.as_ref()?)?.sealer)
    }
}
