//! Opens the secrets of a snapshot, and seals them again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aws_lc_rs::digest::{Context, SHA256};
use plumb_diag::Diagnostic;
use plumb_state::{Crypter, ResourceState, Snapshot};
use plumb_value::{PropertyMap, Sealed, Value};

use crate::read::Reader;
use crate::write::Writer;

/// What to do with secrets when writing.
#[derive(Clone, Copy)]
pub enum Secrets<'a> {
    /// Encrypt the open ones. Sealed ones stay as they are, so they must be under the same key.
    Seal(&'a Sealer),
    /// Write sealed ones as they are. An open one is an error.
    KeepSealed,
    /// Write them as `plaintext`. A sealed one is an error.
    Reveal,
}

impl<'a> From<Option<&'a Sealer>> for Secrets<'a> {
    fn from(sealer: Option<&'a Sealer>) -> Self {
        sealer.map_or(Secrets::KeepSealed, Secrets::Seal)
    }
}

/// Stands for one resource holding one secret.
pub(crate) type Fingerprint = Vec<u8>;

/// A stack's key, and the ciphertexts that it has opened. A secret that has not changed keeps its
/// ciphertext, so the state shows no false change. Equal secrets never come to share one.
pub struct Sealer {
    crypter: Arc<dyn Crypter>,
    opened: Mutex<BTreeMap<Fingerprint, Vec<String>>>,
}

impl Sealer {
    pub fn new(crypter: Arc<dyn Crypter>) -> Self {
        Sealer { crypter, opened: Mutex::default() }
    }

    /// Decrypts every secret of the snapshot. The key is not touched if it has none.
    pub fn unseal(&self, snapshot: &mut Snapshot) -> Result<(), Diagnostic> {
        let mut opened: BTreeMap<Fingerprint, Vec<String>> = BTreeMap::new();
        let pending =
            snapshot.pending_operations.iter_mut().map(|operation| &mut operation.resource);
        for state in
            snapshot.resources.iter_mut().chain(pending).filter(|state| holds(state, is_ours))
        {
            let ResourceState { urn, inputs, outputs, replacement_trigger, plumb, .. } =
                Arc::make_mut(state);
            // Pulumi spells the same value with other escapes, so it is known by our spelling.
            let mut remember = |secret: &Value, ciphertext| {
                if let Value::Secret(secret) = secret
                    && let Ok(text) = Writer::new(Secrets::Seal(self)).secret_text(secret.reveal())
                {
                    opened.entry(fingerprint(urn.as_str(), &text)).or_default().push(ciphertext);
                }
            };
            (Arc::make_mut(inputs).values_mut().chain(Arc::make_mut(outputs).values_mut()))
                .chain([replacement_trigger])
                .chain(plumb.baseline.values_mut())
                .try_for_each(|value| open_all(value, &*self.crypter, &mut remember))
                .map_err(|cause| {
                    Diagnostic::error(format!("cannot decrypt a secret of {urn}: {cause}"))
                })?;
        }
        self.opened().extend(opened);
        Ok(())
    }

    /// `repeats` counts the secrets that `owner` has held so far in this write.
    pub(crate) fn seal(
        &self,
        owner: &str,
        text: &str,
        repeats: &mut BTreeMap<Fingerprint, usize>,
    ) -> Result<String, String> {
        let fingerprint = fingerprint(owner, text);
        let repeat =
            *repeats.entry(fingerprint.clone()).and_modify(|count| *count += 1).or_default();
        let known = self.opened().get(&fingerprint).and_then(|all| all.get(repeat).cloned());
        known.map_or_else(|| self.crypter.encrypt(text), Ok)
    }

    fn opened(&self) -> MutexGuard<'_, BTreeMap<Fingerprint, Vec<String>>> {
        self.opened.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether the snapshot has a secret that takes the stack's key to read.
pub fn is_sealed(snapshot: &Snapshot) -> bool {
    any_value(snapshot, is_ours)
}

/// Whether the snapshot has a secret that takes the stack's key to write.
pub fn has_open_secrets(snapshot: &Snapshot) -> bool {
    any_value(snapshot, |value| value.is_secret() && !is_ours(value))
}

/// Decrypts every secret in one value, such as a stack output.
pub fn unseal_value(value: &mut Value, crypter: &dyn Crypter) -> Result<(), Diagnostic> {
    open_all(value, crypter, &mut |_, _| {})
        .map_err(|cause| Diagnostic::error(format!("cannot decrypt a secret: {cause}")))
}

fn open_all(
    value: &mut Value,
    crypter: &dyn Crypter,
    on_opened: &mut dyn FnMut(&Value, String),
) -> Result<(), String> {
    if let Value::Sealed(sealed) = value
        && sealed.refusal.is_none()
    {
        let secret = Reader::new("").secret_from_text(&crypter.decrypt(&sealed.ciphertext)?)?;
        on_opened(&secret, std::mem::take(&mut sealed.ciphertext));
        *value = secret;
        return Ok(());
    }
    let mut result = Ok(());
    value.for_each_child_mut(|child| {
        if result.is_ok() {
            result = open_all(child, crypter, on_opened);
        }
    });
    result
}

fn is_ours(value: &Value) -> bool {
    matches!(value, Value::Sealed(sealed) if sealed.refusal.is_none())
}

fn holds(state: &ResourceState, test: fn(&Value) -> bool) -> bool {
    let values =
        state.inputs.values().chain(state.outputs.values()).chain(state.plumb.baseline.values());
    values.chain([&state.replacement_trigger]).any(|value| value.find(&test).is_some())
}

fn any_value(snapshot: &Snapshot, test: fn(&Value) -> bool) -> bool {
    let pending = snapshot.pending_operations.iter().map(|operation| &operation.resource);
    snapshot.resources.iter().chain(pending).any(|state| holds(state, test))
}

fn fingerprint(owner: &str, text: &str) -> Fingerprint {
    let mut context = Context::new(&SHA256);
    context.update(&owner.len().to_le_bytes());
    context.update(owner.as_bytes());
    context.update(text.as_bytes());
    context.finish().as_ref().to_vec()
}

const FOREIGN_CIPHERTEXT: &str = "__plumb_foreign_ciphertext";
const FOREIGN_REFUSAL: &str = "__plumb_refusal";

/// Another stack's ciphertext would make this one's state undecryptable, for Pulumi too. So it is
/// stored as a record inside a secret of our own.
pub(crate) fn foreign_to_record(sealed: &Sealed) -> Option<Value> {
    Some(Value::Object(PropertyMap::from([
        (FOREIGN_REFUSAL.into(), sealed.refusal.clone()?.into()),
        (FOREIGN_CIPHERTEXT.into(), sealed.ciphertext.clone().into()),
    ])))
}

pub(crate) fn foreign_from_record(record: &Value) -> Option<Value> {
    let field = |name| Some(record.as_object()?.get(name)?.as_str()?.to_owned());
    let (ciphertext, refusal) = (field(FOREIGN_CIPHERTEXT)?, field(FOREIGN_REFUSAL)?);
    Some(Value::Sealed(Box::new(Sealed { ciphertext, refusal: Some(refusal) })))
}
