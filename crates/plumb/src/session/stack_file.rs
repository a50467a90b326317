//! Reads and writes `Pulumi.<stack>.yaml`.

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use plumb_diag::Encoding;
use plumb_project::SecretsSettings;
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
        Ok(plumb_secrets::stack_file_provider(provider, encrypted_key, salt.as_deref())?)
    }

    pub fn set_key(&mut self, key: &Key) -> Result {
        let settings = SecretsSettings { salt: key.manager.salt(), ..Default::default() };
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
