//! Property values, with the objects that a signature makes special.

use base64::prelude::{BASE64_STANDARD, Engine};
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Number, PropertyMap,
    ResourceReference, Sealed, Value, signature,
};

use super::json::{Fault, Parsed, Reader};
use crate::seal;

impl Reader<'_> {
    pub fn value(&mut self) -> Parsed<Value> {
        let offset = self.offset();
        match self.peek() {
            Some(b'"') => Ok(match self.string()? {
                text if text == signature::UNKNOWN => Value::Unknown,
                text => Value::String(text.into_owned()),
            }),
            Some(b'{') => {
                let mut fields = self.properties()?;
                match fields.remove(signature::KEY) {
                    None => Ok(Value::Object(fields)),
                    Some(signature) => (self.special(&signature, Fields(fields)))
                        .map_err(|message| Fault::new(offset, message)),
                }
            }
            Some(b'[') => self.list(Self::value).map(Value::Array),
            Some(b'-' | b'0'..=b'9') => (self.number()?.parse::<Number>().map(Value::Number))
                .map_err(|error| Fault::new(offset, error.to_string())),
            _ if self.null() => Ok(Value::Null),
            _ => self.flag().map(Value::Bool).map_err(|_| self.expected("a value")),
        }
    }

    pub fn properties(&mut self) -> Parsed<PropertyMap> {
        let mut map = PropertyMap::new();
        self.object(|reader, key| {
            map.insert(key.into_owned(), reader.value()?);
            Ok(())
        })?;
        Ok(map)
    }

    /// The secret whose JSON text this is.
    pub fn secret_from_text(&self, text: &str) -> Result<Value, String> {
        let mut reader = self.for_secret(text);
        let value = reader.value().and_then(|value| reader.finish().map(|()| value));
        let value = value.map_err(|_| "the content of a secret is not the JSON text of a value")?;
        Ok(seal::foreign_from_record(&value).unwrap_or_else(|| value.into_secret()))
    }

    fn special(&self, signature: &Value, mut fields: Fields) -> Result<Value, String> {
        match signature.as_str().unwrap_or_default() {
            signature::SECRET => self.secret(fields),
            signature::ASSET => asset(fields).map(Value::from),
            signature::ARCHIVE => archive(fields).map(Value::from),
            signature::RESOURCE_REFERENCE => reference(fields).map(Value::from),
            signature::BYTE_STRING => {
                let bytes = BASE64_STANDARD.decode(fields.text("value")?.unwrap_or_default());
                let bytes = bytes.map_err(|_| "the `value` of a byte string is not base64")?;
                Ok(String::from_utf8(bytes)
                    .map_or_else(|error| Value::Bytes(error.into_bytes()), Value::String))
            }
            signature::FLOAT_BITS => {
                u64::from_str_radix(&fields.text("value")?.unwrap_or_default(), 16)
                    .map(|bits| f64::from_bits(bits).into())
                    .map_err(|_| "the `value` of a special number is not 16 hex digits".into())
            }
            _ => Err(format!("this object has an unknown signature under `{}`", signature::KEY)),
        }
    }

    fn secret(&self, mut fields: Fields) -> Result<Value, String> {
        match (fields.text("ciphertext")?, fields.text("plaintext")?) {
            (Some(ciphertext), None) if !self.within_secret => {
                Ok(Value::Sealed(Box::new(Sealed { ciphertext, refusal: None })))
            }
            (Some(text), None) | (None, Some(text)) => self.secret_from_text(&text),
            _ => Err("a secret must have exactly one of `ciphertext` and `plaintext`".into()),
        }
    }
}

/// The fields of a special object.
struct Fields(PropertyMap);

impl Fields {
    /// An empty string counts as absent.
    fn text(&mut self, name: &str) -> Result<Option<String>, String> {
        match self.0.remove(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
            Some(Value::Unknown) => Ok(Some(signature::UNKNOWN.into())),
            Some(other) => Err(format!("`{name}` must be a string here, not {}", other.kind())),
        }
    }
}

fn asset(mut fields: Fields) -> Result<Asset, String> {
    let source = match (fields.text("text")?, fields.text("path")?, fields.text("uri")?) {
        (None, Some(path), _) => AssetSource::Path(path),
        (None, None, Some(uri)) => AssetSource::Uri(uri),
        (text, ..) => AssetSource::Text(text.unwrap_or_default()),
    };
    Ok(Asset { hash: fields.text("hash")?, source })
}

fn archive(mut fields: Fields) -> Result<Archive, String> {
    let entry = |(name, value)| match value {
        Value::Asset(asset) => Ok((name, ArchiveEntry::Asset(*asset))),
        Value::Archive(archive) => Ok((name, ArchiveEntry::Archive(*archive))),
        _ => Err(format!("archive member `{name}` is neither an asset nor an archive")),
    };
    let entries = match fields.0.remove("assets") {
        None | Some(Value::Null) => Default::default(),
        Some(Value::Object(members)) => members.into_iter().map(entry).collect::<Result<_, _>>()?,
        Some(other) => return Err(format!("`assets` must be an object, not {}", other.kind())),
    };
    let source = match (fields.text("path")?, fields.text("uri")?) {
        (Some(path), _) => ArchiveSource::Path(path),
        (None, Some(uri)) => ArchiveSource::Uri(uri),
        (None, None) => ArchiveSource::Entries(entries),
    };
    Ok(Archive { hash: fields.text("hash")?, source })
}

fn reference(mut fields: Fields) -> Result<ResourceReference, String> {
    let id = match fields.0.remove("id") {
        // Old releases stored Go's wrapper around the ID: `{"V": …}`.
        Some(Value::Object(mut wrapper)) => wrapper.remove("V"),
        id => id,
    };
    let id = match id {
        None | Some(Value::Null) => None,
        Some(Value::String(id)) if !id.is_empty() => Some(Value::String(id)),
        Some(Value::String(_) | Value::Unknown | Value::Object(_)) => Some(Value::Unknown),
        Some(_) => return Err("the `id` of a resource reference must be a string".into()),
    };
    let urn = fields.text("urn")?.and_then(|urn| urn.parse().ok());
    Ok(ResourceReference {
        urn: urn.ok_or("a resource reference needs a valid `urn`")?,
        id,
        package_version: fields.text("packageVersion")?,
    })
}
