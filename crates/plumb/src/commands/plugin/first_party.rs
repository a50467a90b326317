//! The providers that come with plumb, which serve a project only if it lists them.

use std::path::PathBuf;

use plumb_diag::{Diagnostic, Span};
use plumb_model::PackageDeclaration;

use crate::error::Result;
use crate::session::ProjectFile;

/// An entry of `packages`, with the binary's path, for each name under `plumb.providers`.
pub fn declarations(project: Option<&ProjectFile>) -> Result<Vec<PackageDeclaration>> {
    let listed = project.into_iter().flat_map(|project| &project.settings.first_party);
    let declare = |(name, span): &(String, Span)| {
        let binary = format!("plumb-provider-{name}");
        let path = find(&binary).ok_or_else(|| {
            Diagnostic::error(format!("{binary} is neither beside plumb nor on PATH"))
                .at(span.clone())
                .with_hint(format!(
                    "in plumb's source, run `cargo install --path crates/provider-{name}`"
                ))
        })?;
        Ok(PackageDeclaration {
            name: name.clone(),
            source: path.display().to_string(),
            ..Default::default()
        })
    };
    listed.map(declare).collect()
}

fn find(binary: &str) -> Option<PathBuf> {
    let own = std::env::current_exe().ok().and_then(|path| Some(path.parent()?.to_owned()));
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let folders = own.into_iter().chain(std::env::split_paths(&search_path));
    folders.map(|folder| folder.join(binary)).find(|path| path.is_absolute() && path.is_file())
}
