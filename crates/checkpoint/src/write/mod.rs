//! Checkpoints and exports as Pulumi reads them: version 3, or 4 when a feature calls for it.

mod json;
mod resource;
mod value;

use plumb_diag::Diagnostic;
use plumb_state::Snapshot;
use plumb_value::Value;

pub(crate) use self::json::Writer;
use crate::NOTE_BYTE_STRINGS;
use crate::document::{Document, Feature, Manifest};
use crate::seal::{Secrets, is_sealed};

/// Room that stays empty takes no memory, while a buffer that grows is held twice.
const ROOM_PER_RESOURCE: usize = 2048;

/// The compact checkpoint of the stack with this fully qualified name.
pub fn encode_checkpoint(
    stack: &str,
    document: &Document,
    secrets: Secrets,
) -> Result<Vec<u8>, Diagnostic> {
    let mut writer = Writer::new(secrets);
    writer.raw(r#","checkpoint":{"#).key("stack").string(stack);
    if let Some(id) = &document.folded_journal {
        writer.key("plumb").raw("{").key("journal").string(id);
        writer.raw("}");
    }
    if document.manifest.is_some() || document.snapshot != Snapshot::default() {
        writer.key("latest").deployment(document)?;
    }
    writer.raw("}}");
    Ok(writer.into_versioned())
}

/// The indented text that `stack export` prints.
pub fn encode_export(document: &Document, secrets: Secrets) -> Result<String, Diagnostic> {
    let mut writer = Writer::new(secrets);
    writer.raw(r#","deployment":"#).deployment(document)?;
    writer.raw("}");
    Ok(json::indent(&String::from_utf8_lossy(&writer.into_versioned())))
}

/// The compact stored form of one value. An open secret in it is an error: mask or reveal those first.
pub fn encode_value(value: &Value) -> Result<String, Diagnostic> {
    let mut writer = Writer::new(Secrets::KeepSealed);
    writer
        .value(value)
        .map_err(|cause| Diagnostic::error(format!("cannot write a value as JSON: {cause}")))?;
    Ok(String::from_utf8_lossy(&writer.out).into_owned())
}

impl Writer<'_> {
    fn deployment(&mut self, document: &Document) -> Result<(), Diagnostic> {
        let snapshot = &document.snapshot;
        self.out.reserve(snapshot.resources.len() * ROOM_PER_RESOURCE);
        self.raw("{").key("manifest").manifest(&document.manifest.clone().unwrap_or_default());
        self.secrets_provider_field(snapshot.secrets_provider.as_ref());
        if !snapshot.resources.is_empty() {
            self.key("resources").raw("[");
            snapshot.resources.iter().try_for_each(|state| self.item().resource(state))?;
            self.raw("]");
        }
        if !snapshot.pending_operations.is_empty() {
            self.key("pending_operations").raw("[");
            snapshot
                .pending_operations
                .iter()
                .try_for_each(|pending| self.item().operation(pending))?;
            self.raw("]");
        }
        self.extra_fields(&snapshot.extra);
        self.raw("}");
        if snapshot.extra.contains_key(NOTE_BYTE_STRINGS) && is_sealed(snapshot) {
            self.features.insert(Feature::ByteString);
        }
        Ok(())
    }

    fn manifest(&mut self, manifest: &Manifest) {
        self.raw("{").key("time").string(&manifest.time);
        self.key("magic").string(&manifest.magic);
        self.key("version").string(&manifest.version);
        self.extra_fields(&manifest.extra);
        self.raw("}");
    }

    /// Puts the version in front. Only the finished text tells which one it needs.
    fn into_versioned(mut self) -> Vec<u8> {
        let mut head = Writer::new(self.secrets);
        head.raw("{").key("version").number(if self.features.is_empty() { 3 } else { 4 });
        head.list_field("features", &Vec::from_iter(self.features), |feature| feature.name());
        self.out.splice(..0, head.out);
        self.out
    }
}
