use aws_lc_rs::digest::{SHA256, digest};
use plumb_state::{ExtraFields, Snapshot};

/// What a checkpoint or an export holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub snapshot: Snapshot,
    /// `None` for a stack that was never updated.
    pub manifest: Option<Manifest>,
    /// The ID of the last journal whose entries a checkpoint includes. Exports leave it out.
    pub folded_journal: Option<String>,
}

/// Who wrote a snapshot, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// RFC 3339.
    pub time: String,
    pub version: String,
    pub magic: String,
    pub extra: ExtraFields,
}

impl Manifest {
    pub fn new(time: String, version: String) -> Self {
        Manifest { time, magic: magic(&version), version, extra: ExtraFields::new() }
    }

    /// The first of the integrity rules.
    pub fn magic_matches(&self) -> bool {
        self.magic == magic(&self.version)
    }
}

/// What Pulumi writes when it has no manifest.
impl Default for Manifest {
    fn default() -> Self {
        Manifest::new("0001-01-01T00:00:00Z".into(), String::new())
    }
}

fn magic(version: &str) -> String {
    if version.is_empty() { String::new() } else { content_hash(version.as_bytes()) }
}

/// Hex SHA-256, by which a journal names the checkpoint that it continues.
pub fn content_hash(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

/// The reasons for which a snapshot needs version 4, in the sorted order of their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Feature {
    ByteString,
    ExtensionParameterization,
    Hooks,
    RefreshBeforeUpdate,
    ReplaceWith,
    Snippets,
    Taint,
    Views,
}

impl Feature {
    pub const ALL: [Feature; 8] = [
        Self::ByteString,
        Self::ExtensionParameterization,
        Self::Hooks,
        Self::RefreshBeforeUpdate,
        Self::ReplaceWith,
        Self::Snippets,
        Self::Taint,
        Self::Views,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ByteString => "byteString",
            Self::ExtensionParameterization => "extensionParameterization",
            Self::Hooks => "hooks",
            Self::RefreshBeforeUpdate => "refreshBeforeUpdate",
            Self::ReplaceWith => "replaceWith",
            Self::Snippets => "snippets-prototype",
            Self::Taint => "taint",
            Self::Views => "views",
        }
    }

    /// The feature that a field which we only carry along belongs to.
    pub fn of_extra_field(name: &str) -> Option<Feature> {
        match name {
            "extensionRef" => Some(Self::ExtensionParameterization),
            "resourceHooks" => Some(Self::Hooks),
            "snippetID" | "snippets" => Some(Self::Snippets),
            "viewOf" => Some(Self::Views),
            _ => None,
        }
    }
}
