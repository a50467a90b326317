//! Values in the stored form, with secrets blinded.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_model::Config;
use plumb_value::{
    Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, MASK, PropertyMap, Value, signature,
};
use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::Options;

/// Pulumi's two JSON forms differ in how they blind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A secret is the string `[secret]`.
    Digest,
    /// A secret keeps its envelope, and an asset loses its text.
    Event,
}

pub(super) struct Blinded<'a, T> {
    pub value: &'a T,
    pub form: Form,
    pub options: &'a Options,
}

/// Configuration as text, which for a list or an object is its JSON.
pub(super) fn config<'a>(config: &'a Config, options: &Options) -> BTreeMap<&'a str, String> {
    let text = |value: &Value| match value {
        _ if value.contains_secrets() => MASK.to_owned(),
        Value::String(text) => options.mask(text).into_owned(),
        _ => super::to_line(&Blinded { value, form: Form::Digest, options }),
    };
    config.iter().map(|(key, value)| (key.as_str(), text(value))).collect()
}

impl<'a, T> Blinded<'a, T> {
    fn part<U>(&self, value: &'a U) -> Blinded<'a, U> {
        Blinded { value, form: self.form, options: self.options }
    }
}

impl Blinded<'_, PropertyMap> {
    pub fn is_empty(&self) -> bool {
        self.value.is_empty()
    }
}

impl Serialize for Blinded<'_, PropertyMap> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A Terraform provider's raw state and private data may repeat secrets without their marks.
        let is_raw = |key: &str| key == "__meta" || key.starts_with("__pulumi_raw");
        let shown = self.value.iter().filter(|(key, _)| !is_raw(key));
        serializer.collect_map(shown.map(|(key, value)| (key, self.part(value))))
    }
}

impl Serialize for Blinded<'_, Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => flag.serialize(serializer),
            Value::Number(number) => match number.as_i64() {
                Some(integer) => integer.serialize(serializer),
                None if number.is_finite() => RawValue::from_string(number.to_string())
                    .map_err(S::Error::custom)?
                    .serialize(serializer),
                None => serializer.collect_str(number),
            },
            Value::String(text) => self.options.mask(text).serialize(serializer),
            Value::Bytes(bytes) => format!("b\"{}\"", STANDARD.encode(bytes)).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(|item| self.part(item))),
            Value::Object(map) => self.part(map).serialize(serializer),
            Value::Unknown => signature::UNKNOWN.serialize(serializer),
            Value::Secret(_) | Value::Sealed(_) => match self.form {
                Form::Digest => MASK.serialize(serializer),
                Form::Event => serializer
                    .collect_map([(signature::KEY, signature::SECRET), ("ciphertext", MASK)]),
            },
            Value::Asset(asset) => self.part(&**asset).serialize(serializer),
            Value::Archive(archive) => self.part(&**archive).serialize(serializer),
            Value::Resource(reference) => {
                let mut map = special(serializer, signature::RESOURCE_REFERENCE, None)?;
                if let Some(id) = &reference.id {
                    map.serialize_entry("id", id.as_str().unwrap_or_default())?;
                }
                let version = reference.package_version.as_deref().unwrap_or_default();
                map.serialize_entry("packageVersion", version)?;
                map.serialize_entry("urn", reference.urn.as_str())?;
                map.end()
            }
            Value::Output(output) => self.part(&output.value).serialize(serializer),
        }
    }
}

impl Serialize for Blinded<'_, Asset> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = special(serializer, signature::ASSET, self.value.hash.as_ref())?;
        let (key, text) = match &self.value.source {
            AssetSource::Text(_) if self.form == Form::Event => ("text", "<contents elided>"),
            AssetSource::Text(text) => ("text", text.as_str()),
            AssetSource::Path(path) => ("path", path.as_str()),
            AssetSource::Uri(uri) => ("uri", uri.as_str()),
        };
        map.serialize_entry(key, &self.options.mask(text))?;
        map.end()
    }
}

impl Serialize for Blinded<'_, Archive> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = special(serializer, signature::ARCHIVE, self.value.hash.as_ref())?;
        match &self.value.source {
            ArchiveSource::Entries(entries) => {
                let entries: BTreeMap<_, _> =
                    entries.iter().map(|(name, entry)| (name, self.part(entry))).collect();
                map.serialize_entry("assets", &entries)?;
            }
            ArchiveSource::Path(path) => map.serialize_entry("path", &self.options.mask(path))?,
            ArchiveSource::Uri(uri) => map.serialize_entry("uri", &self.options.mask(uri))?,
        }
        map.end()
    }
}

impl Serialize for Blinded<'_, ArchiveEntry> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            ArchiveEntry::Asset(asset) => self.part(asset).serialize(serializer),
            ArchiveEntry::Archive(archive) => self.part(archive).serialize(serializer),
        }
    }
}

fn special<S: Serializer>(
    serializer: S,
    kind: &str,
    hash: Option<&String>,
) -> Result<S::SerializeMap, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry(signature::KEY, kind)?;
    if let Some(hash) = hash {
        map.serialize_entry("hash", hash)?;
    }
    Ok(map)
}
