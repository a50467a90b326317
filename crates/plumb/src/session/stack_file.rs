//! Reads and writes `Pulumi.<stack>.yaml`.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use plumb_diag::Encoding;
use plumb_project::SecretsSettings;
use plumb_secrets::WrappedKey;
use plumb_state::SecretsProvider;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::session::{Key, project_file};

/// Edits stay in memory until [`save`](Self::save).
pub struct StackFile {
    pub path: PathBuf,
    content: plumb_project::StackFile,
    encoding: Encoding,
    /// The bytes on disk when we last read or wrote them.
    stored: Vec<u8>,
}

impl StackFile {
    /// A file that does not exist is empty.
    pub fn read(context: &Context, path: PathBuf, project: &str) -> Result<Self> {
        let stored = files::read_if_present(&path)?.unwrap_or_default();
        let (source, encoding) = project_file::source(context, &path, stored.clone())?;
        let content = plumb_project::StackFile::parse(&source, project)?;
        Ok(StackFile { path, content, encoding, stored })
    }

    /// Writes any edits, in the file's own encoding.
    pub fn save(&mut self) -> Result {
        let bytes = self.encoding.encode(self.content.text());
        if bytes == self.stored {
            return Ok(());
        }
        if files::read_if_present(&self.path)?.unwrap_or_default() != self.stored {
            let message = format!("{} changed while this command ran", self.path.display());
            return Err(Error::new(message).with_hint("run the command again"));
        }
        files::replace(&self.path, &bytes, Readers::Anyone)?;
        self.stored = bytes;
        Ok(())
    }

    /// What encrypts the file's secrets, if it says.
    pub fn provider(&self) -> Result<Option<SecretsProvider>> {
        let SecretsSettings { provider, encrypted_key, salt } = self.secrets();
        let (provider, encrypted_key) = (provider.as_deref(), encrypted_key.as_deref());
        if self.wanted_key_service().is_some() {
            return Ok(None);
        }
        Ok(plumb_secrets::stack_file_provider(provider, encrypted_key, salt.as_deref())?)
    }

    /// The key service that the file names before it has a key there, or any secret.
    pub fn wanted_key_service(&self) -> Option<String> {
        let SecretsSettings { provider, encrypted_key, .. } = self.secrets();
        let is_new = encrypted_key.as_deref().is_none_or(str::is_empty) && !self.is_encrypted();
        provider.filter(|url| is_new && plumb_secrets::is_key_service(url))
    }

    /// Refuses a `--secrets-provider` that differs from what the file has.
    pub fn require_provider(&self, name: &str) -> Result {
        let current = match self.provider()? {
            Some(provider) => {
                plumb_secrets::key_service_url(&provider).unwrap_or("passphrase").to_owned()
            }
            None => self.wanted_key_service().unwrap_or_else(|| name.to_owned()),
        };
        if current == name || matches!(name, "" | "default") {
            return Ok(());
        }
        Err(Error::new(format!("{} already names another secrets provider", self.path.display()))
            .with_hint(
                "leave out --secrets-provider, then run `plumb stack change-secrets-provider`",
            ))
    }

    pub fn set_key(&mut self, key: &Key) -> Result {
        let wrapped = key.manager.wrapped_key();
        let settings = SecretsSettings {
            provider: wrapped.map(|key| key.url().to_owned()),
            encrypted_key: wrapped.map(WrappedKey::text),
            salt: key.manager.salt(),
        };
        Ok(self.content.set_secrets(&settings)?)
    }
}

impl Deref for StackFile {
    type Target = plumb_project::StackFile;

    fn deref(&self) -> &Self::Target {
        &self.content
    }
}

impl DerefMut for StackFile {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.content
    }
}
