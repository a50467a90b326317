//! The keys of the history's configuration, which stays under the key that the stack had then.

use plumb_project::map_secrets;
use plumb_state::{Crypter, SecretsProvider};
use plumb_value::Value;

use crate::session::{Key, Stack};

pub struct PastKeys<'a> {
    stack: &'a Stack,
    keys: Vec<Key>,
    /// Each attempt derives a key or calls a service, so none is made twice.
    tried: Vec<SecretsProvider>,
}

impl<'a> PastKeys<'a> {
    pub fn new(stack: &'a Stack, present: Option<Key>) -> Self {
        let tried = present.iter().map(|key| key.manager.provider()).collect();
        PastKeys { stack, keys: Vec::from_iter(present), tried }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Adds the key of an update, if that takes no question.
    pub async fn add_version(&mut self, version: u64) {
        let session = &self.stack.session;
        if let Some(provider) = provider_at(self.stack, version).await
            && !self.tried.contains(&provider)
        {
            self.keys.extend(session.keys.open_unasked(&provider).await.ok());
            self.tried.push(provider);
        }
    }

    /// Ciphertexts are authenticated, so a wrong key never gives a wrong value.
    pub fn decrypt(&self, ciphertext: &str) -> Option<String> {
        self.keys.iter().find_map(|key| key.manager.decrypt(ciphertext).ok())
    }

    /// The value with its secrets in the clear, if these keys open them all.
    pub fn reveal(&self, mut value: Value) -> Option<Value> {
        let mut open = |ciphertext: &str| self.decrypt(ciphertext).map(Value::String).ok_or(());
        map_secrets(&mut value, &mut open).ok().map(|()| value)
    }
}

/// `None` also if the state of that update is gone.
pub async fn provider_at(stack: &Stack, version: u64) -> Option<SecretsProvider> {
    let document = stack.session.backend.load_version(&stack.name, version).await;
    document.ok()?.snapshot.secrets_provider
}
