//! Writing values.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Number, OutputValue, PropertyMap,
    ResourceReference, Segment, Value, signature,
};
use prost::bytes::Bytes;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::{Accepts, MAX_DEPTH, MAX_MESSAGE_BYTES, WireError, field};

type Written = Result<(), WireError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknowns {
    Keep,
    /// For the parts of a previewed call in which providers expect none.
    Omit,
    /// For a real change, where the provider would take the sentinel for text.
    Refuse,
}

/// How to write values for one peer and purpose.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    accepts: Accepts,
    unknowns: Unknowns,
    asset_contents: bool,
}

impl Encoding {
    pub fn new(accepts: Accepts) -> Self {
        Encoding { accepts, unknowns: Unknowns::Keep, asset_contents: true }
    }

    /// For values that plumb itself reads again.
    pub fn lossless() -> Self {
        Encoding::new(Accepts { secrets: true, resources: true, outputs: true, byte_strings: true })
    }

    pub fn unknowns(self, unknowns: Unknowns) -> Self {
        Encoding { unknowns, ..self }
    }

    /// Sends only the hash of assets and archives, which is all that a comparison needs.
    pub fn hashes_only(self) -> Self {
        Encoding { asset_contents: false, ..self }
    }

    /// A `Struct`, ready for an `optional bytes` field.
    pub fn properties(self, properties: &PropertyMap) -> Result<Option<Bytes>, WireError> {
        self.write(|writer| writer.entries(properties))
    }

    /// A `Value`, ready for an `optional bytes` field.
    pub fn value(self, value: &Value) -> Result<Option<Bytes>, WireError> {
        self.write(|writer| writer.value(value))
    }

    fn write(self, body: impl FnOnce(&mut Writer) -> Written) -> Result<Option<Bytes>, WireError> {
        let mut writer = Writer { encoding: self, out: Vec::new(), depth: 0 };
        body(&mut writer)?;
        if writer.out.len() > MAX_MESSAGE_BYTES {
            let error = WireError::new("is larger than the 400 MiB that one message may hold");
            return Err(error.with_hint("pass large content as a file asset"));
        }
        Ok(Some(writer.out.into()))
    }
}

struct Writer {
    encoding: Encoding,
    out: Vec<u8>,
    depth: usize,
}

impl Writer {
    fn value(&mut self, value: &Value) -> Written {
        match value {
            Value::Null => self.varint(field::NULL, 0),
            Value::Bool(flag) => self.varint(field::BOOL, u64::from(*flag)),
            Value::Number(number) => self.number(number),
            Value::String(text) => self.text(field::STRING, text),
            Value::Bytes(bytes) => self.byte_string(bytes),
            Value::Array(items) => self.container(field::LIST, |writer| writer.items(items)),
            Value::Object(map) => self.container(field::STRUCT, |writer| writer.entries(map)),
            Value::Unknown => self.unknown(),
            Value::Secret(secret) => self.secret(secret.reveal()).map_err(WireError::concealed),
            Value::Sealed(_) => Err(WireError::new("is a secret that has not been decrypted")),
            Value::Asset(asset) => self.asset(asset),
            Value::Archive(archive) => self.archive(archive),
            Value::Resource(reference) => self.reference(reference),
            Value::Output(output) => self.output(output),
        }
    }

    fn is_omitted(&self, value: &Value) -> bool {
        self.encoding.unknowns == Unknowns::Omit && matches!(value.reveal(), Value::Unknown)
    }

    fn entries(&mut self, map: &PropertyMap) -> Written {
        for (key, value) in map {
            if !self.is_omitted(value) {
                self.entry(key, |writer| writer.value(value))
                    .map_err(|error| error.inside(Segment::Key(key.clone())))?;
            }
        }
        Ok(())
    }

    fn items(&mut self, items: &[Value]) -> Written {
        for (index, item) in items.iter().enumerate() {
            if !self.is_omitted(item) {
                self.nested(field::MEMBER, |writer| writer.value(item))
                    .map_err(|error| error.inside(Segment::Index(index)))?;
            }
        }
        Ok(())
    }

    fn number(&mut self, number: &Number) -> Written {
        let double = number.as_exact_f64().ok_or_else(|| {
            WireError::new("has more digits than Pulumi's protocol can carry (about 15)")
                .with_hint("round the number, or quote it if the provider takes it as a string")
        })?;
        encode_key(field::NUMBER, WireType::SixtyFourBit, &mut self.out);
        self.out.extend(double.to_le_bytes());
        Ok(())
    }

    fn unknown(&mut self) -> Written {
        match self.encoding.unknowns {
            Unknowns::Refuse => Err(WireError::new("is still unknown, though this is no preview")),
            Unknowns::Keep | Unknowns::Omit => self.text(field::STRING, signature::UNKNOWN),
        }
    }

    fn byte_string(&mut self, bytes: &[u8]) -> Written {
        if let Ok(text) = std::str::from_utf8(bytes) {
            return self.text(field::STRING, text);
        }
        if !self.encoding.accepts.byte_strings {
            let error = WireError::new("is not UTF-8, and the provider takes only UTF-8 strings");
            return Err(error.with_hint("pass it as base64 or as a file asset"));
        }
        self.special(signature::BYTE_STRING, |writer| {
            writer.text_entry("value", &STANDARD.encode(bytes))
        })
    }

    fn secret(&mut self, inner: &Value) -> Written {
        if !self.encoding.accepts.secrets {
            return self.value(inner);
        }
        self.special(signature::SECRET, |writer| {
            writer.entry("value", |writer| writer.value(inner))
        })
    }

    fn asset(&mut self, asset: &Asset) -> Written {
        self.special(signature::ASSET, |writer| match &asset.source {
            _ if writer.hash_suffices(asset.hash.as_deref())? => Ok(()),
            AssetSource::Text(text) => writer.text_entry("text", text),
            AssetSource::Path(path) => writer.text_entry("path", path),
            AssetSource::Uri(uri) => writer.text_entry("uri", uri),
        })
    }

    fn archive(&mut self, archive: &Archive) -> Written {
        self.special(signature::ARCHIVE, |writer| {
            if writer.hash_suffices(archive.hash.as_deref())? {
                return Ok(());
            }
            match &archive.source {
                ArchiveSource::Path(path) => writer.text_entry("path", path),
                ArchiveSource::Uri(uri) => writer.text_entry("uri", uri),
                ArchiveSource::Entries(entries) => writer.entry("assets", |writer| {
                    writer.container(field::STRUCT, |writer| {
                        entries
                            .iter()
                            .try_for_each(|(name, entry)| writer.archive_entry(name, entry))
                    })
                }),
            }
        })
    }

    fn archive_entry(&mut self, name: &str, entry: &ArchiveEntry) -> Written {
        self.entry(name, |writer| match entry {
            ArchiveEntry::Asset(asset) => writer.asset(asset),
            ArchiveEntry::Archive(archive) => writer.archive(archive),
        })
    }

    /// Writes the hash, and says whether the content can be left out.
    fn hash_suffices(&mut self, hash: Option<&str>) -> Result<bool, WireError> {
        let Some(hash) = hash else { return Ok(false) };
        self.text_entry("hash", hash)?;
        Ok(!self.encoding.asset_contents)
    }

    fn reference(&mut self, reference: &ResourceReference) -> Written {
        let urn = &reference.urn;
        if !self.encoding.accepts.resources {
            return match &reference.id {
                Some(id) => self.value(id),
                None => self.text(field::STRING, urn.as_str()),
            };
        }
        self.special(signature::RESOURCE_REFERENCE, |writer| {
            writer.text_entry("urn", urn.as_str())?;
            writer.text_entry("name", urn.name())?;
            writer.text_entry("type", urn.type_token())?;
            if let Some(id) = &reference.id {
                writer.text_entry("id", id.reveal().as_str().unwrap_or_default())?;
            }
            match &reference.package_version {
                Some(version) => writer.text_entry("packageVersion", version),
                None => Ok(()),
            }
        })
    }

    fn output(&mut self, output: &OutputValue) -> Written {
        if !self.encoding.accepts.outputs {
            return self.value(&output.value);
        }
        let (secret, value) = match &output.value {
            Value::Secret(secret) => (true, secret.reveal()),
            plain => (false, plain),
        };
        let written = self.special(signature::OUTPUT_VALUE, |writer| {
            if !matches!(value, Value::Unknown) {
                writer.entry("value", |writer| writer.value(value))?;
            }
            if secret {
                writer.entry("secret", |writer| writer.varint(field::BOOL, 1))?;
            }
            let urns = output.dependencies.iter().map(|urn| urn.as_str().into()).collect();
            writer.entry("dependencies", |writer| writer.value(&Value::Array(urns)))
        });
        written.map_err(|error| if secret { error.concealed() } else { error })
    }

    fn special(&mut self, kind: &str, fields: impl FnOnce(&mut Self) -> Written) -> Written {
        self.container(field::STRUCT, |writer| {
            writer.text_entry(signature::KEY, kind)?;
            fields(writer)
        })
    }

    fn text_entry(&mut self, key: &str, text: &str) -> Written {
        self.entry(key, |writer| writer.text(field::STRING, text))
    }

    fn entry(&mut self, key: &str, value: impl FnOnce(&mut Self) -> Written) -> Written {
        self.nested(field::MEMBER, |writer| {
            writer.text(field::ENTRY_KEY, key)?;
            writer.nested(field::ENTRY_VALUE, value)
        })
    }

    fn container(&mut self, number: u32, members: impl FnOnce(&mut Self) -> Written) -> Written {
        if self.depth == MAX_DEPTH {
            return Err(WireError::too_deep());
        }
        self.depth += 1;
        self.nested(number, members)?;
        self.depth -= 1;
        Ok(())
    }

    /// Leaves one byte for the length, and makes room afterwards in the few cases that need more.
    fn nested(&mut self, number: u32, body: impl FnOnce(&mut Self) -> Written) -> Written {
        encode_key(number, WireType::LengthDelimited, &mut self.out);
        self.out.push(0);
        let start = self.out.len();
        body(self)?;
        match self.out.len() - start {
            short @ ..0x80 => self.out[start - 1] = short as u8,
            long => {
                let mut length = Vec::new();
                encode_varint(long as u64, &mut length);
                self.out.splice(start - 1..start, length);
            }
        }
        Ok(())
    }

    fn text(&mut self, number: u32, text: &str) -> Written {
        encode_key(number, WireType::LengthDelimited, &mut self.out);
        encode_varint(text.len() as u64, &mut self.out);
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    fn varint(&mut self, number: u32, value: u64) -> Written {
        encode_key(number, WireType::Varint, &mut self.out);
        encode_varint(value, &mut self.out);
        Ok(())
    }
}
