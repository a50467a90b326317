use std::collections::BTreeMap;

/// The content of one file.
#[derive(Clone, Debug, Eq)]
pub struct Asset {
    /// Hex SHA-256 of the content, once the engine has read it.
    pub hash: Option<String>,
    pub source: AssetSource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssetSource {
    Text(String),
    Path(String),
    Uri(String),
}

/// A collection of files.
#[derive(Clone, Debug, Eq)]
pub struct Archive {
    /// Hex SHA-256 of the content, once the engine has read it.
    pub hash: Option<String>,
    pub source: ArchiveSource,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArchiveSource {
    Entries(BTreeMap<String, ArchiveEntry>),
    Path(String),
    Uri(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArchiveEntry {
    Asset(Asset),
    Archive(Archive),
}

/// Equal content is equal wherever it came from, so moving a file is no change.
impl PartialEq for Asset {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && (self.hash.is_some() || self.source == other.source)
    }
}

impl PartialEq for Archive {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && (self.hash.is_some() || self.source == other.source)
    }
}
