//! A provider that is given by the path of its binary.

use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;
use plumb_tf_registry::{BINARY_PREFIX, binary_in};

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
