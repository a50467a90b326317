//! Opens and makes the keys that encrypt secrets.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use plumb_checkpoint::Sealer;
use plumb_diag::Diagnostic;
use plumb_secrets::{SecretsManager, WrappedKey, is_key_service};
use plumb_state::{SecretsProvider, Snapshot};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::session::{StackFile, environment, passphrase};

/// A key whose passphrase has been checked.
#[derive(Clone)]
pub struct Key {
    /// Encrypts and decrypts config values.
    pub manager: Arc<SecretsManager>,
    /// Encrypts a state, reusing the ciphertexts that it has opened.
    pub sealer: Arc<Sealer>,
}

/// Remembers the keys of this run, since each takes a tenth of a second to derive.
pub struct Keys {
    context: Context,
    may_generate: bool,
    opened: Mutex<Vec<Key>>,
    /// From `--secrets-provider`.
    chosen: OnceLock<String>,
    /// The passphrase that is to replace the stack's. An interrupted change left the state under it.
    replacement: OnceLock<String>,
}

impl Keys {
    pub(super) fn new(context: &Context, may_generate: bool) -> Self {
        let (opened, chosen, replacement) = Default::default();
        Keys { context: context.clone(), may_generate, opened, chosen, replacement }
    }

    /// Names the provider of any key that this command creates.
    pub fn choose(&self, name: &str) -> Result {
        plumb_secrets::check_provider_name(name)?;
        self.chosen.get_or_init(|| name.to_owned());
        Ok(())
    }

    /// The key of this provider, if the run has it already.
    pub fn known(&self, provider: &SecretsProvider) -> Option<Key> {
        self.opened().iter().find(|key| key.manager.provider() == *provider).cloned()
    }

    /// Takes the passphrase from the environment, the file that we generated, or the user.
    pub async fn open(&self, provider: &SecretsProvider) -> Result<Key> {
        self.open_in(&self.context, provider).await
    }

    /// The same, but never asks.
    pub async fn open_unasked(&self, provider: &SecretsProvider) -> Result<Key> {
        let mut context = self.context.clone();
        context.globals.non_interactive = true;
        self.open_in(&context, provider).await
    }

    async fn open_in(&self, context: &Context, provider: &SecretsProvider) -> Result<Key> {
        if let Some(key) = self.known(provider) {
            return Ok(key);
        }
        if let Some(wrapped) = WrappedKey::of(provider)? {
            return Ok(self.remember(plumb_kms::open(&wrapped, &environment()).await?));
        }
        if let Some(passphrase) = self.replacement.get() {
            let manager = Self::unverified(context, provider, Some(passphrase.clone()))?;
            if verify(&manager).await.is_ok() {
                return Ok(self.remember(manager));
            }
        }
        let salt = provider.state["salt"].as_str().unwrap_or_default();
        let generated = passphrase::generated_path(&self.context, salt)?;
        let stored = match passphrase::from_environment()? {
            Some(passphrase) => Some(passphrase),
            None => passphrase::read_generated(&generated)?,
        };
        let mut tries_left = if stored.is_some() { 1 } else { 3 };
        loop {
            let manager = Self::unverified(context, provider, stored.clone())?;
            tries_left -= 1;
            match verify(&manager).await {
                Ok(()) => return Ok(self.remember(manager)),
                Err(wrong) if tries_left > 0 => self.context.note(&wrong.message),
                Err(wrong) if generated.exists() => {
                    let hint = format!("this stack's passphrase is in {}", generated.display());
                    return Err(wrong.with_hint(hint).into());
                }
                Err(wrong) => return Err(wrong.into()),
            }
        }
    }

    fn unverified(
        context: &Context,
        provider: &SecretsProvider,
        stored: Option<String>,
    ) -> Result<Arc<SecretsManager>> {
        // Only the manager knows whether the provider takes a passphrase at all.
        let mut unanswered = None;
        let opened = SecretsManager::open(provider, || {
            stored.map_or_else(|| passphrase::ask(context), Ok).map_err(|error| {
                unanswered = Some(error);
                Diagnostic::error("no passphrase")
            })
        });
        opened.map_err(|diagnostic| unanswered.unwrap_or_else(|| diagnostic.into()))
    }

    /// A key for a stack that has none. Only a local backend gets a generated passphrase, since
    /// nobody who shares another would have the file.
    pub async fn create(&self) -> Result<Key> {
        self.create_for(None).await
    }

    /// The same, at the key service that the stack's file may name.
    pub async fn create_for(&self, file: Option<&StackFile>) -> Result<Key> {
        let chosen = self.chosen.get().filter(|name| is_key_service(name)).cloned();
        if let Some(url) = file.and_then(StackFile::wanted_key_service).or(chosen) {
            return self.create_at(&url).await;
        }
        match passphrase::from_environment()? {
            Some(passphrase) => self.create_from(passphrase).await,
            None if self.may_generate => self.generate().await,
            None => self.create_from(passphrase::ask_new(&self.context)?).await,
        }
    }

    /// A key to take the place of another. If the old one has a passphrase, the environment holds
    /// that, so the new one is asked for, or is the first line of standard input.
    pub async fn create_replacement(&self, provider: &str, old_is_wrapped: bool) -> Result<Key> {
        if is_key_service(provider) {
            return self.create_at(provider).await;
        }
        let passphrase =
            if let Some(given) = passphrase::from_environment()?.filter(|_| old_is_wrapped) {
                given
            } else if self.context.interactive() {
                passphrase::ask_new(&self.context)?
            } else if let Some(line) = std::io::stdin().lines().next().transpose()? {
                line.trim().to_owned()
            } else {
                return Err(Error::new("no new passphrase was given")
                    .with_hint("write it as a line to standard input"));
            };
        self.create_from(self.replacement.get_or_init(|| passphrase).clone()).await
    }

    async fn create_at(&self, url: &str) -> Result<Key> {
        Ok(self.remember(plumb_kms::create(url, &environment()).await?))
    }

    /// The file is durable before anything is encrypted with what it holds.
    async fn generate(&self) -> Result<Key> {
        let passphrase = plumb_secrets::generate_passphrase()?;
        let key = self.create_from(passphrase.clone()).await?;
        let salt = key.manager.salt().unwrap_or_default();
        let path = passphrase::generated_path(&self.context, &salt)?;
        files::replace(&path, format!("{passphrase}\n").as_bytes(), Readers::Owner)?;
        self.context.note(format!(
            "Generated a passphrase for this stack's secrets in {}\n\
             Keep that file: the secrets cannot be read without it.",
            path.display()
        ));
        Ok(key)
    }

    async fn create_from(&self, passphrase: String) -> Result<Key> {
        let manager = SecretsManager::create(passphrase)?;
        verify(&manager).await?;
        Ok(self.remember(manager))
    }

    /// Decrypts a snapshot with the key that it names. With no secrets it needs no passphrase.
    pub async fn unseal(&self, snapshot: &mut Snapshot) -> Result {
        if !plumb_checkpoint::is_sealed(snapshot) {
            return Ok(());
        }
        self.of_snapshot(snapshot).await?.sealer.unseal(snapshot)?;
        // Only a log needs this: the engine masks the secrets of a state in its own messages.
        if self.context.globals.verbose > 0 || self.context.globals.logtostderr {
            let mut secrets = self.context.secrets();
            for resource in &snapshot.resources {
                secrets.learn_properties(&resource.inputs);
                secrets.learn_properties(&resource.outputs);
            }
        }
        Ok(())
    }

    pub async fn of_snapshot(&self, snapshot: &Snapshot) -> Result<Key> {
        let provider = snapshot.secrets_provider.as_ref().ok_or_else(|| {
            Error::new("the state holds encrypted secrets, but names no secrets provider")
                .with_hint("restore its `secrets_providers` from a backup, with `stack import`")
        })?;
        self.open(provider).await
    }

    fn remember(&self, manager: Arc<SecretsManager>) -> Key {
        let key = Key { sealer: Arc::new(Sealer::new(manager.clone())), manager };
        self.opened().push(key.clone());
        key
    }

    fn opened(&self) -> MutexGuard<'_, Vec<Key>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Derives the key on another thread, so that providers can start meanwhile.
async fn verify(manager: &Arc<SecretsManager>) -> std::result::Result<(), Diagnostic> {
    let manager = Arc::clone(manager);
    tokio::task::spawn_blocking(move || manager.verify())
        .await
        .map_err(|error| Diagnostic::error(format!("cannot derive the key: {error}")))?
}
