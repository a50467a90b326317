//! Finds the host for the one provider that a command names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use plumb_builtin::{HOST_PACKAGE, HostProvider};
use plumb_diag::Diagnostic;
use plumb_model::{PackageDeclaration, PackageSpec, TERRAFORM_PLUGIN};
use plumb_ports::{Launcher, Log, Provider};

use crate::commands::deploy::terraform;
use crate::commands::package::source::plugin_launcher;
use crate::commands::plugin::is_path;
use crate::context::Context;
use crate::error::Result;
use crate::session::ProjectFile;

/// The provider runs in `folder`, where the paths in `declared` start.
pub async fn find(
    context: &Context,
    folder: &Path,
    declared: &PackageDeclaration,
) -> Result<(Box<dyn Launcher>, PackageSpec)> {
    let launcher: Box<dyn Launcher> = match declared.source.as_str() {
        HOST_PACKAGE => Box::new(BuiltIn(folder.to_owned())),
        TERRAFORM_PLUGIN => Box::new(terraform::launcher(context, folder)?),
        _ => {
            let project = ProjectFile::find(context)?;
            Box::new(plugin_launcher(context, project.as_ref(), folder, declared)?)
        }
    };
    // Resolving a path would insist that the file is named after its package.
    let spec = match is_path(&declared.source) && declared.parameters.is_empty() {
        true => PackageSpec::named(&declared.name),
        false => launcher.resolve(declared, &Log::channel().0).await?,
    };
    Ok((launcher, spec))
}

struct BuiltIn(PathBuf);

#[async_trait]
impl Launcher for BuiltIn {
    async fn resolve(
        &self,
        declared: &PackageDeclaration,
        _log: &Log,
    ) -> std::result::Result<PackageSpec, Diagnostic> {
        match (&declared.version, &declared.download_url, declared.parameters.as_slice()) {
            (None, None, []) => Ok(PackageSpec::named(HOST_PACKAGE)),
            _ => Err(Diagnostic::error("`host` takes no version, parameters or --server")),
        }
    }

    async fn launch(
        &self,
        _package: &PackageSpec,
        log: &Log,
    ) -> std::result::Result<Arc<dyn Provider>, Diagnostic> {
        Ok(Arc::new(HostProvider::new(&self.0, log.clone())))
    }
}
