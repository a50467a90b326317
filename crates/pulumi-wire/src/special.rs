//! Objects that carry a signature, and so stand for something else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, OutputValue, PropertyMap,
    ResourceReference, Urn, Value, signature,
};

use super::WireError;

pub(super) fn interpret(mut map: PropertyMap) -> Result<Value, WireError> {
    let Some(kind) = map.remove(signature::KEY) else { return Ok(Value::Object(map)) };
    let fields = |kind| Fields { kind, map };
    match kind.as_str() {
        Some(signature::SECRET) => fields("a secret").required("value").map(Value::into_secret),
        Some(signature::ASSET) => fields("an asset").asset(),
        Some(signature::ARCHIVE) => fields("an archive").archive(),
        Some(signature::RESOURCE_REFERENCE) => fields("a resource reference").reference(),
        Some(signature::OUTPUT_VALUE) => fields("an output").output(),
        Some(signature::BYTE_STRING) => fields("a byte string").byte_string(),
        _ => Err(WireError::new("has a signature that plumb does not know")),
    }
}

struct Fields {
    kind: &'static str,
    map: PropertyMap,
}

impl Fields {
    fn asset(mut self) -> Result<Value, WireError> {
        let (hash, text) = (self.text("hash")?, self.text("text")?);
        let source = match (self.text("path")?, self.text("uri")?) {
            (Some(path), _) if text.is_none() => AssetSource::Path(path),
            (_, Some(uri)) if text.is_none() => AssetSource::Uri(uri),
            _ => AssetSource::Text(text.unwrap_or_default()),
        };
        Ok(Asset { hash, source }.into())
    }

    fn archive(mut self) -> Result<Value, WireError> {
        let hash = self.text("hash")?;
        let source = match (self.text("path")?, self.text("uri")?, self.map.remove("assets")) {
            (Some(path), ..) => ArchiveSource::Path(path),
            (_, Some(uri), _) => ArchiveSource::Uri(uri),
            (.., None) => ArchiveSource::Entries(Default::default()),
            (.., Some(Value::Object(members))) => {
                let entries = members.into_iter().map(|(name, member)| match member {
                    Value::Asset(asset) => Ok((name, ArchiveEntry::Asset(*asset))),
                    Value::Archive(archive) => Ok((name, ArchiveEntry::Archive(*archive))),
                    other => Err(self.mistyped(&name, "an asset or an archive", &other)),
                });
                ArchiveSource::Entries(entries.collect::<Result<_, _>>()?)
            }
            (.., Some(other)) => return Err(self.mistyped("assets", "an object", &other)),
        };
        Ok(Archive { hash, source }.into())
    }

    fn reference(mut self) -> Result<Value, WireError> {
        let urn = self.required("urn")?;
        let id = self.map.remove("id").map(|id| match id.reveal() {
            Value::String(id) if !id.is_empty() => Ok(id.as_str().into()),
            Value::String(_) | Value::Unknown => Ok(Value::Unknown),
            other => Err(self.mistyped("id", "a string", other)),
        });
        let (urn, id) = (self.urn("urn", &urn)?, id.transpose()?);
        Ok(ResourceReference { urn, id, package_version: self.text("packageVersion")? }.into())
    }

    fn output(mut self) -> Result<Value, WireError> {
        let secret = match self.map.remove("secret") {
            None => false,
            Some(Value::Bool(secret)) => secret,
            Some(other) => return Err(self.mistyped("secret", "a boolean", &other)),
        };
        let dependencies = match self.map.remove("dependencies") {
            None => Vec::new(),
            Some(Value::Array(urns)) => {
                urns.iter().map(|urn| self.urn("dependencies", urn)).collect::<Result<_, _>>()?
            }
            Some(other) => return Err(self.mistyped("dependencies", "a list", &other)),
        };
        let value = self.map.remove("value").unwrap_or(Value::Unknown).secret_if(secret);
        Ok(Value::Output(Box::new(OutputValue { value, dependencies })))
    }

    fn byte_string(mut self) -> Result<Value, WireError> {
        let encoded = self.required("value")?;
        let bytes = encoded.as_str().and_then(|text| STANDARD.decode(text).ok());
        let bytes = bytes.ok_or_else(|| self.mistyped("value", "base64", &encoded))?;
        Ok(String::from_utf8(bytes)
            .map_or_else(|error| Value::Bytes(error.into_bytes()), Value::String))
    }

    /// Go's libraries do not tell an empty field from an absent one.
    fn text(&mut self, key: &str) -> Result<Option<String>, WireError> {
        match self.map.remove(key) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
            Some(other) => Err(self.mistyped(key, "a string", &other)),
        }
    }

    fn urn(&self, key: &str, value: &Value) -> Result<Urn, WireError> {
        value
            .as_str()
            .and_then(|text| text.parse().ok())
            .ok_or_else(|| self.mistyped(key, "a URN", value))
    }

    fn required(&mut self, key: &str) -> Result<Value, WireError> {
        self.map
            .remove(key)
            .ok_or_else(|| WireError::new(format!("is {} with no `{key}`", self.kind)))
    }

    fn mistyped(&self, key: &str, expected: &str, found: &Value) -> WireError {
        let found = if found.is_secret() { "a secret" } else { found.kind() };
        WireError::new(format!("is {} whose `{key}` must be {expected}, but is {found}", self.kind))
    }
}
