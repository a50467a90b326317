//! Finding a provider's binary in a mirror folder or at a path.

use std::env::consts::{ARCH, OS};
use std::fmt;
use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;
use semver::Version;

use crate::version::Constraint;

const BINARY_PREFIX: &str = "terraform-provider-";
/// The host that Pulumi's bridge records for an address that names none.
const DEFAULT_HOST: &str = "registry.opentofu.org";
const TERRAFORM_HOST: &str = "registry.terraform.io";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub host: String,
    pub namespace: String,
    pub name: String,
}

impl Address {
    /// Reads `[[HOST/]NAMESPACE/]TYPE`.
    pub(crate) fn parse(text: &str) -> Result<Self, Diagnostic> {
        let lower = text.to_ascii_lowercase();
        let is_label = |part: &str, others: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
        };
        let (host, namespace, name) = match lower.split('/').collect::<Vec<_>>()[..] {
            [name] => (DEFAULT_HOST, "hashicorp", name),
            [namespace, name] => (DEFAULT_HOST, namespace, name),
            [host, namespace, name] => (host, namespace, name),
            _ => ("", "", ""),
        };
        if !(is_label(host, "-.:") && is_label(namespace, "-_") && is_label(name, "-_")) {
            return Err(Diagnostic::error(format!("`{text}` is not a Terraform provider's address"))
                .with_hint("write `NAMESPACE/TYPE`, `HOST/NAMESPACE/TYPE`, or a path that starts with `.` or `/`"));
        }
        Ok(Address { host: host.into(), namespace: namespace.into(), name: name.into() })
    }

    /// The folders that may hold it. With `either_host`, an address on the default host is also
    /// looked for under Terraform's, since it may have been written with no host.
    fn folders(&self, mirrors: &[PathBuf], either_host: bool) -> Vec<PathBuf> {
        let other = (either_host && self.host == DEFAULT_HOST).then_some(TERRAFORM_HOST);
        let hosts = [self.host.as_str()].into_iter().chain(other);
        let under = |host| mirrors.iter().map(move |mirror| mirror.join(host));
        hosts.flat_map(under).map(|host| host.join(&self.namespace).join(&self.name)).collect()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// The newest version in the mirrors that `constraint` allows, and its binary.
pub(crate) fn in_mirrors(
    mirrors: &[PathBuf],
    address: &Address,
    either_host: bool,
    constraint: Option<&str>,
) -> Result<(Version, PathBuf), Diagnostic> {
    let allowed = constraint.map(Constraint::parse).transpose().map_err(|cause| {
        Diagnostic::error(cause)
            .with_hint("write a version such as `3.9.0`, or a constraint such as `~> 3.9`")
    })?;
    let allowed = allowed.unwrap_or_default();
    let folders = address.folders(mirrors, either_host);
    let unpacked = |folder: PathBuf| {
        let version = Version::parse(folder.file_name()?.to_str()?).ok()?;
        Some((version, binary_in(&folder.join(platform()), &address.name)?))
    };
    let present: Vec<_> =
        folders.iter().flat_map(|folder| entries(folder)).filter_map(unpacked).collect();
    // Among equals `max_by` keeps the last, and the first mirror is to win.
    let best = present
        .iter()
        .rev()
        .filter(|(version, _)| allowed.allows(version))
        .max_by(|a, b| a.0.cmp(&b.0));
    best.cloned().ok_or_else(|| not_found(mirrors, address, constraint, &folders, &present))
}

fn not_found(
    mirrors: &[PathBuf],
    address: &Address,
    constraint: Option<&str>,
    folders: &[PathBuf],
    present: &[(Version, PathBuf)],
) -> Diagnostic {
    let wanted = constraint.map_or(String::new(), |constraint| format!(" {constraint}"));
    let looked: Vec<String> = mirrors.iter().map(|mirror| mirror.display().to_string()).collect();
    let mut message = format!("the Terraform provider {address}{wanted} is not installed");
    if !looked.is_empty() {
        message += &format!(" in {}", looked.join(" or "));
    }
    let layout = format!("{address}/VERSION/{}", platform());
    let is_archive =
        |path: &PathBuf| path.to_string_lossy().ends_with(&format!("_{}.zip", platform()));
    let hint = if let Some(archive) =
        folders.iter().flat_map(|folder| entries(folder)).find(is_archive)
    {
        format!("the mirror must be unpacked: unzip {} into its folder {layout}", archive.display())
    } else if present.is_empty() {
        format!(
            "plumb does not download Terraform providers. Unpack it into FOLDER/{layout} and set \
             PLUMB_TF_MIRROR=FOLDER; after `tofu init` or `terraform init`, `.terraform/providers` is such a folder"
        )
    } else {
        let versions: Vec<String> =
            present.iter().map(|(version, _)| version.to_string()).collect();
        format!(
            "the versions there are {}; name one, or add yours to the mirror",
            versions.join(", ")
        )
    };
    Diagnostic::error(message).with_hint(hint)
}

pub(crate) fn is_path(parameter: &str) -> bool {
    parameter.starts_with(['.', '/'])
}

/// The provider's name and its binary. The path may leave out a version suffix, as for the bridge.
pub(crate) fn at_path(project_dir: &Path, written: &str) -> Result<(String, PathBuf), Diagnostic> {
    let path = project_dir.join(written);
    let name = (path.file_name().and_then(|name| name.to_str()))
        .and_then(|name| name.strip_prefix(BINARY_PREFIX)?.split(['_', '.']).next())
        .filter(|name| !name.is_empty())
        .ok_or_else(|| {
            Diagnostic::error(format!("`{written}` does not name a Terraform provider's binary"))
                .with_hint(format!("the file's name must start with `{BINARY_PREFIX}`"))
        })?;
    let is_bare = path.ends_with(format!("{BINARY_PREFIX}{name}"));
    let binary = match path.parent() {
        _ if path.is_file() => Some(path.clone()),
        Some(folder) if is_bare => binary_in(folder, name),
        _ => None,
    };
    let binary = binary.ok_or_else(|| {
        Diagnostic::error(format!("there is no Terraform provider at {}", path.display()))
            .with_hint("a relative path starts at the project's folder")
    })?;
    Ok((name.to_owned(), binary))
}

fn binary_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let stem = format!("{BINARY_PREFIX}{name}");
    entries(folder).into_iter().find(|path| {
        let suffix = path.file_name().and_then(|file| file.to_str()?.strip_prefix(&stem));
        suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(['_', '.']))
            && path.is_file()
    })
}

/// In order of name. A folder that cannot be read holds nothing.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// In Go's words, as mirrors have it.
fn platform() -> String {
    let system = if OS == "macos" { "darwin" } else { OS };
    let processor = match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        other => other,
    };
    format!("{system}_{processor}")
}
