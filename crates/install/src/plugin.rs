//! What a plugin is called.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use plumb_diag::Diagnostic;
use plumb_model::PackageSpec;
use semver::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Analyzer,
    Converter,
    Language,
    Resource,
    Tool,
}

impl Kind {
    const ALL: [Kind; 5] =
        [Kind::Analyzer, Kind::Converter, Kind::Language, Kind::Resource, Kind::Tool];

    pub fn as_str(self) -> &'static str {
        match self {
            Kind::Analyzer => "analyzer",
            Kind::Converter => "converter",
            Kind::Language => "language",
            Kind::Resource => "resource",
            Kind::Tool => "tool",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Kind {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        Kind::ALL.into_iter().find(|kind| kind.as_str() == text).ok_or_else(|| {
            Diagnostic::error(format!("unrecognized plugin kind: {text}"))
                .with_hint(format!("the kinds are {}", Kind::ALL.map(Kind::as_str).join(", ")))
        })
    }
}

/// A plugin that is wanted. Displays as "resource plugin aws v6.0.0".
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Plugin {
    pub kind: Kind,
    pub name: String,
    pub version: Option<Version>,
    pub download_url: Option<String>,
    /// Hex SHA-256 of the archive, by [`platform`].
    pub checksums: BTreeMap<String, String>,
}

impl Plugin {
    pub fn new(kind: Kind, name: impl Into<String>, version: Option<Version>) -> Self {
        Plugin { kind, name: name.into(), version, download_url: None, checksums: BTreeMap::new() }
    }

    pub fn executable_name(&self) -> String {
        format!("pulumi-{}-{}", self.kind, self.name)
    }

    /// The name becomes part of paths and addresses.
    pub(crate) fn check_name(&self) -> Result<(), Diagnostic> {
        if is_name(&self.name) {
            return Ok(());
        }
        Err(Diagnostic::error(format!("`{}` is not a plugin name", self.name)).with_hint(
            "a name holds letters, digits, `-`, `_` and `.`; \
             plugins from git repositories and from the Pulumi registry are not supported",
        ))
    }
}

impl From<&PackageSpec> for Plugin {
    fn from(spec: &PackageSpec) -> Self {
        Plugin {
            download_url: spec.download_url.clone(),
            checksums: spec.checksums.clone(),
            ..Plugin::new(Kind::Resource, &spec.plugin, spec.version.clone())
        }
    }
}

impl fmt::Display for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} plugin {}", self.kind, self.name)?;
        self.version.iter().try_for_each(|version| write!(f, " v{version}"))
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    text.ends_with(|c: char| c.is_ascii_alphanumeric())
        && !text.starts_with('.')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// This machine's operating system and architecture, as Go spells them.
pub(crate) fn os_and_arch() -> (&'static str, &'static str) {
    let os = match std::env::consts::OS {
        "macos" => "darwin",
        other => other,
    };
    let arch = match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    (os, arch)
}

/// This machine in the names of archives and the keys of checksums, such as `linux-amd64`.
pub fn platform() -> String {
    let (os, arch) = os_and_arch();
    format!("{os}-{arch}")
}
