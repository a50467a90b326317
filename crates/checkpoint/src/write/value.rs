use base64::prelude::{BASE64_STANDARD, Engine};
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, PropertyMap, ResourceReference,
    Sealed, Value, signature,
};

use super::json::{Writer, Written};
use crate::MAX_DEPTH;
use crate::document::Feature;
use crate::seal::{self, Secrets};

/// Each level of secrets within secrets doubles the escapes in the text.
const MAX_SECRET_TEXT: usize = 1 << 30;

impl Writer<'_> {
    pub fn value(&mut self, value: &Value) -> Written {
        match value {
            Value::Null => _ = self.raw("null"),
            Value::Bool(flag) => _ = self.raw(if *flag { "true" } else { "false" }),
            Value::Number(number) if number.is_finite() => self.number(number),
            Value::Number(number) => {
                self.tagged(
                    signature::FLOAT_BITS,
                    "value",
                    &format!("{:016x}", number.to_f64().to_bits()),
                );
            }
            Value::String(text) => self.string(text),
            Value::Bytes(bytes) => {
                self.features.insert(Feature::ByteString);
                self.tagged(signature::BYTE_STRING, "value", &BASE64_STANDARD.encode(bytes));
            }
            Value::Unknown => self.string(signature::UNKNOWN),
            Value::Array(items) => self.nested(1, |writer| {
                writer.raw("[");
                items.iter().try_for_each(|item| writer.item().value(item))?;
                writer.raw("]");
                Ok(())
            })?,
            Value::Object(map) if map.contains_key(signature::KEY) => {
                return Err(format!("an object has the reserved key `{}`", signature::KEY));
            }
            Value::Object(map) => self.nested(1, |writer| writer.properties(map))?,
            Value::Secret(secret) => self.secret(secret.reveal())?,
            Value::Sealed(sealed) => self.sealed(sealed)?,
            Value::Asset(asset) => self.asset(asset),
            Value::Archive(archive) => self.archive(archive)?,
            Value::Resource(reference) => self.reference(reference),
            Value::Output(output) => self.value(&output.value)?,
        }
        Ok(())
    }

    pub fn properties(&mut self, map: &PropertyMap) -> Written {
        self.raw("{");
        map.iter().try_for_each(|(key, value)| self.key(key).value(value))?;
        self.raw("}");
        Ok(())
    }

    /// The JSON text that a secret's `ciphertext` and `plaintext` both stand for.
    pub fn secret_text(&mut self, content: &Value) -> Result<String, String> {
        let outer =
            (std::mem::take(&mut self.out), std::mem::replace(&mut self.within_secret, true));
        let written = self.nested(1, |writer| writer.value(content));
        let text = std::mem::replace(&mut self.out, outer.0);
        self.within_secret = outer.1;
        written?;
        if text.len() > MAX_SECRET_TEXT {
            return Err("a secret is larger than 1 GiB".into());
        }
        String::from_utf8(text).map_err(|error| error.utf8_error().to_string())
    }

    fn nested(&mut self, levels: usize, write: impl FnOnce(&mut Self) -> Written) -> Written {
        if self.depth + levels > MAX_DEPTH {
            return Err(format!("a value is nested more than {MAX_DEPTH} levels deep"));
        }
        self.depth += levels;
        let written = write(self);
        self.depth -= levels;
        written
    }

    fn open_tagged(&mut self, signature: &str) {
        self.raw("{").key(signature::KEY).string(signature);
    }

    fn tagged(&mut self, signature: &str, key: &str, text: &str) {
        self.open_tagged(signature);
        self.key(key).string(text);
        self.raw("}");
    }

    fn secret(&mut self, content: &Value) -> Written {
        let text = self.secret_text(content)?;
        let (key, stored) = match self.secrets {
            Secrets::Reveal => ("plaintext", text),
            Secrets::KeepSealed => {
                return Err("it holds a secret, and the stack's key is not open".into());
            }
            // Pulumi calls the text of a nested secret a ciphertext, though it is none.
            Secrets::Seal(_) if self.within_secret => ("ciphertext", text),
            Secrets::Seal(sealer) => {
                ("ciphertext", sealer.seal(&self.owner, &text, &mut self.repeats)?)
            }
        };
        self.tagged(signature::SECRET, key, &stored);
        Ok(())
    }

    fn sealed(&mut self, sealed: &Sealed) -> Written {
        if let Some(record) = seal::foreign_to_record(sealed) {
            return self.secret(&record);
        }
        if self.within_secret || matches!(self.secrets, Secrets::Reveal) {
            return Err("it holds a secret that has not been decrypted".into());
        }
        self.tagged(signature::SECRET, "ciphertext", &sealed.ciphertext);
        Ok(())
    }

    fn asset(&mut self, asset: &Asset) {
        self.open_tagged(signature::ASSET);
        self.text_field("hash", asset.hash.as_deref());
        match &asset.source {
            AssetSource::Text(text) => self.text_field("text", Some(text)),
            AssetSource::Path(path) => self.text_field("path", Some(path)),
            AssetSource::Uri(uri) => self.text_field("uri", Some(uri)),
        }
        self.raw("}");
    }

    fn archive(&mut self, archive: &Archive) -> Written {
        self.open_tagged(signature::ARCHIVE);
        if let ArchiveSource::Entries(entries) = &archive.source {
            self.key("assets").raw("{");
            for (name, entry) in entries {
                match entry {
                    _ if name == signature::KEY => {
                        return Err(format!("an archive member has the reserved name `{name}`"));
                    }
                    ArchiveEntry::Asset(asset) => self.key(name).asset(asset),
                    ArchiveEntry::Archive(inner) => {
                        self.nested(2, |writer| writer.key(name).archive(inner))?
                    }
                }
            }
            self.raw("}");
        }
        self.text_field("hash", archive.hash.as_deref());
        match &archive.source {
            ArchiveSource::Entries(_) => {}
            ArchiveSource::Path(path) => self.text_field("path", Some(path)),
            ArchiveSource::Uri(uri) => self.text_field("uri", Some(uri)),
        }
        self.raw("}");
        Ok(())
    }

    fn reference(&mut self, reference: &ResourceReference) {
        self.open_tagged(signature::RESOURCE_REFERENCE);
        if let Some(id) = &reference.id {
            self.key("id").string(id.as_str().unwrap_or_default());
        }
        self.key("packageVersion").string(reference.package_version.as_deref().unwrap_or_default());
        self.key("urn").string(reference.urn.as_str());
        self.raw("}");
    }
}
