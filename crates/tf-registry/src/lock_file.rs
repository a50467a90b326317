//! `plumb.lock`, which pins the version and the hashes of each of a project's packages.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use plumb_diag::{Diagnostic, SourceFile, decode};
use plumb_limits::Limit;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::Address;
use crate::hashes::ByPlatform;

pub const LOCK_FILE: &str = "plumb.lock";
const FORMAT: u64 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pin {
    pub source: String,
    pub version: String,
    pub hashes: ByPlatform,
}

impl Pin {
    pub(crate) fn is_of(&self, address: &Address, version: &Version) -> bool {
        self.source == address.to_string() && self.version == version.to_string()
    }

    fn fault(&self) -> Option<String> {
        if !Address::parse(&self.source).is_ok_and(|address| address.to_string() == self.source) {
            return Some("its `source` is not HOST/NAMESPACE/TYPE in lower case".into());
        }
        if Version::parse(&self.version).is_err() {
            return Some("its `version` is not one such as 1.2.3".into());
        }
        let platform = self.hashes.iter().find(|(_, hashes)| !hashes.is_well_formed())?.0;
        Some(format!("its hashes for {platform} are not an `archive` (zh:) or `files` (h1:) hash"))
    }
}

/// By the name of the package.
pub(crate) type Pins = BTreeMap<String, Pin>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Document {
    version: u64,
    terraform_providers: Pins,
}

pub(crate) fn read(project: &Path) -> Result<Pins, Diagnostic> {
    match Limit::SETTINGS.read(project.join(LOCK_FILE)) {
        Ok(bytes) => parse(&SourceFile::new(LOCK_FILE, decode(LOCK_FILE, bytes)?.text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Pins::new()),
        Err(error) => Err(Diagnostic::error(error.to_string())),
    }
}

fn parse(file: &Arc<SourceFile>) -> Result<Pins, Diagnostic> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    let damaged = |cause: &str| {
        Diagnostic::error(format!("{LOCK_FILE} is damaged: {cause}")).with_hint(
            "restore it from version control, or delete it and run `plumb install` to pin anew",
        )
    };
    let invalid = |error: serde_json::Error| {
        let cause = match file.text().contains("\n<<<<<<<") {
            true => "it has an unresolved merge conflict".into(),
            false => error.to_string(),
        };
        let cause = cause.split(" at line ").next().unwrap_or_default();
        damaged(cause).at(file.span_at(error.line(), error.column()))
    };
    let Header { version } = serde_json::from_str(file.text()).map_err(invalid)?;
    if version != FORMAT {
        let message = format!("{LOCK_FILE} has version {version}; this plumb reads {FORMAT}");
        return Err(Diagnostic::error(message).with_hint("use the plumb that wrote it"));
    }
    let document: Document = serde_json::from_str(file.text()).map_err(invalid)?;
    for (name, pin) in &document.terraform_providers {
        if let Some(fault) = pin.fault() {
            let start = file.text().find(&format!("{name:?}")).unwrap_or_default();
            return Err(damaged(&format!("`{name}`: {fault}")).at(file.span(start..start)));
        }
    }
    Ok(document.terraform_providers)
}

/// Applies `change` to the pins as they are now, and writes the file if that changed them.
pub(crate) fn update(project: &Path, change: impl FnOnce(&mut Pins)) -> Result<(), Diagnostic> {
    let failed = |error| Diagnostic::error(format!("cannot write {LOCK_FILE}: {error}"));
    // The file itself is replaced, so runs take turns on its folder. Some network filesystems
    // cannot lock one; the worst that follows is a pin that the next run has to add again.
    let folder = std::fs::File::open(project).map_err(failed)?;
    let _ = folder.lock();
    let before = read(project)?;
    let mut pins = before.clone();
    change(&mut pins);
    if pins == before { Ok(()) } else { write(project, pins).map_err(failed) }
}

fn write(project: &Path, pins: Pins) -> io::Result<()> {
    let path = project.join(LOCK_FILE);
    let path = path.canonicalize().unwrap_or(path);
    let mut draft = (tempfile::Builder::new().prefix(".plumb-"))
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(project))?;
    let document = Document { version: FORMAT, terraform_providers: pins };
    draft.write_all((serde_json::to_string_pretty(&document)? + "\n").as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_FORMAT: &str = r#"{
  "version": 1,
  "terraformProviders": {
    "x": {
      "source": "corp.test/acme/x",
      "version": "1.2.3",
      "hashes": {
        "linux_amd64": {"files": "h1:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="}
      }
    }
  }
}"#;

    #[test]
    fn the_first_format_opens() {
        let pins = parse(&SourceFile::new(LOCK_FILE, FIRST_FORMAT)).unwrap();
        let address = Address::parse("corp.test/acme/x").unwrap();
        assert!(pins["x"].is_of(&address, &Version::new(1, 2, 3)));
    }

    #[test]
    fn a_damaged_pin_is_never_taken_for_no_pin() {
        for (from, to, expected) in [
            ("\"version\": 1", "\"version\": 2, \"more\": 1", "has version 2"),
            ("\"files\"", "\"file\"", "plumb.lock:8:30: plumb.lock is damaged: unknown field"),
            ("h1:47", "h1:", "plumb.lock:4:5: plumb.lock is damaged: `x`: its hashes"),
            ("1.2.3", "1.2", "its `version`"),
            ("corp.test/", "", "its `source`"),
            ("    \"x\"", "<<<<<<< ours\n    \"x\"", "merge conflict"),
        ] {
            let file = SourceFile::new(LOCK_FILE, FIRST_FORMAT.replace(from, to));
            let message = parse(&file).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn fuzzed_lock_files_are_read_or_refused() {
        plumb_fuzz::text(1000, &[FIRST_FORMAT], |text| {
            parse(&SourceFile::new(LOCK_FILE, text)).is_ok()
        });
    }
}
