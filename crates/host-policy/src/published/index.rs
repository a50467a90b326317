//! The stored list of a backend's policy packs. docs/policies.md describes the format.

use std::collections::BTreeMap;

use plumb_diag::{Diagnostic, SourceFile};
use serde::{Deserialize, Serialize};

use crate::Description;
use crate::description::Setting;

const VERSION: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    version: u64,
    pub packs: BTreeMap<String, Entry>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entry {
    /// In the order of publishing.
    pub releases: Vec<Release>,
    pub enabled: Option<Enabled>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Release {
    /// Of the archive, in hex.
    pub sha256: String,
    pub pack: Description,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Enabled {
    pub version: String,
    pub config: BTreeMap<String, Setting>,
}

impl Index {
    /// An index that is not understood stops every run, since it may hold mandatory policies.
    pub fn decode(name: &str, bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let file = SourceFile::new(name, plumb_diag::decode(name, bytes)?.text);
        let damaged = |cause: &dyn std::fmt::Display| {
            Diagnostic::error(format!("cannot read the backend's policy packs in {name}: {cause}"))
                .with_hint("mend the file, or delete it and publish and enable the packs again")
        };
        let unparsed = |error: serde_json::Error| {
            damaged(&error).at(file.span_at(error.line(), error.column()))
        };
        let Versioned { version } = serde_json::from_str(file.text()).map_err(unparsed)?;
        if version != VERSION {
            return Err(damaged(&format!(
                "it has version {version}, and only {VERSION} is supported"
            ))
            .with_hint("upgrade plumb"));
        }
        let index: Index = serde_json::from_str(file.text()).map_err(unparsed)?;
        for (pack, entry) in &index.packs {
            // A hash is the name of an object and of a folder.
            let is_hash =
                |text: &str| text.len() == 64 && text.bytes().all(|it| it.is_ascii_hexdigit());
            if !entry.releases.iter().all(|release| is_hash(&release.sha256)) {
                return Err(damaged(&format!("a `sha256` of `{pack}` is not a hash")));
            }
            if entry.enabled.as_ref().is_some_and(|it| entry.release(&it.version).is_none()) {
                return Err(damaged(&format!("the enabled version of `{pack}` is not listed")));
            }
        }
        Ok(index)
    }

    pub fn encode(&mut self) -> Result<Vec<u8>, Diagnostic> {
        self.version = VERSION;
        serde_json::to_vec_pretty(self).map_err(|error| Diagnostic::error(error.to_string()))
    }

    pub fn entry(&mut self, name: &str) -> Result<&mut Entry, Diagnostic> {
        let unknown = Diagnostic::error(format!("the backend has no policy pack `{name}`"))
            .with_hint("`plumb policy ls` lists them")
            .suggesting(name, self.packs.keys());
        self.packs.get_mut(name).ok_or(unknown)
    }
}

impl Entry {
    pub fn release(&self, version: &str) -> Option<&Release> {
        self.releases.iter().find(|release| release.pack.version == version)
    }

    pub fn versions(&self) -> Vec<String> {
        self.releases.iter().map(|release| release.pack.version.clone()).collect()
    }

    /// `latest` is the one published last.
    pub fn named(&self, name: &str, version: &str) -> Result<&Release, Diagnostic> {
        let found = if version == "latest" { self.releases.last() } else { self.release(version) };
        found.ok_or_else(|| {
            Diagnostic::error(format!("the policy pack `{name}` has no version {version}"))
                .with_hint(format!("it has {}", self.versions().join(", ")))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_indexes_are_refused_or_can_be_written_again() {
        let pack = r#"{"name": "a", "version": "1", "supportsConfig": true, "policies": {}, "initialConfig": {}}"#;
        let release = format!(r#"{{"sha256": "{}", "pack": {pack}}}"#, "9f".repeat(32));
        let entry = format!(
            r#"{{"releases": [{release}], "enabled": {{"version": "1", "config": {{}}}}}}"#
        );
        plumb_fuzz::bytes(
            1000,
            &[format!(r#"{{"version": 1, "packs": {{"a": {entry}}}}}"#)],
            |bytes| {
                let Ok(mut index) = Index::decode("index", bytes.into()) else { return false };
                assert!(Index::decode("index", index.encode().unwrap()).is_ok());
                true
            },
        );
    }
}
