//! The enabled packs of a backend, unpacked and installed on this machine.

use std::io;
use std::path::Path;

use plumb_checkpoint::content_hash;
use plumb_diag::Diagnostic;
use plumb_host_lang::Environment;

use super::index::Release;
use super::{Published, Result, archive, archive_name};
use crate::{Pack, PackConfig};

impl Published<'_> {
    /// The packs that every run is held to, fetched into `cache` if they are not there yet. With
    /// none, it costs one read of the backend.
    pub async fn enforced(
        &self,
        cache: &Path,
        environment: impl Fn() -> Environment,
        say: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<Vec<Pack>> {
        let mut packs = Vec::new();
        for (name, mut entry) in self.index().await?.packs {
            let Some(enabled) = entry.enabled.take() else { continue };
            let release = entry.named(&name, &enabled.version)?;
            let mut pack =
                self.obtain(release, cache, environment(), say).await.map_err(|mut faults| {
                    faults.push(Diagnostic::error(format!(
                        "the backend enforces the policy pack `{name}`, which cannot be run"
                    )));
                    faults
                })?;
            (pack.label, pack.is_local) = (name, false);
            pack.version = Some(enabled.version);
            packs.push(pack.with_config(PackConfig::stored(enabled.config)));
        }
        Ok(packs)
    }

    /// A virtual environment cannot be moved, so the pack is installed in place, under a lock, and
    /// a file beside it says that it is whole.
    async fn obtain(
        &self,
        release: &Release,
        cache: &Path,
        environment: Environment,
        say: &(dyn Fn(&str) + Send + Sync),
    ) -> Result<Pack> {
        let folder = cache.join(&release.sha256);
        let ready = folder.with_extension("ready");
        let failure =
            |error: io::Error| Diagnostic::error(format!("cannot unpack a policy pack: {error}"));
        let is_ready = || ready.exists() && folder.exists();
        if is_ready() {
            return Pack::open(&folder, environment);
        }
        let _lock = lock(&folder.with_extension("lock")).await.map_err(failure)?;
        if is_ready() {
            return Pack::open(&folder, environment);
        }
        say(&format!("Installing the policy pack {} {}", release.pack.name, release.pack.version));
        let bytes = self.download(release).await?;
        absent(fs_err::remove_file(&ready)).map_err(failure)?;
        absent(fs_err::remove_dir_all(&folder)).map_err(failure)?;
        archive::unpack(&bytes, &folder).map_err(failure)?;
        Pack::open(&folder, environment.clone())?.install(&|_| {}).await?;
        fs_err::write(&ready, "").map_err(failure)?;
        Pack::open(&folder, environment)
    }

    async fn download(&self, release: &Release) -> std::result::Result<Vec<u8>, Diagnostic> {
        let name = archive_name(&release.sha256);
        let fault = match self.0.read_shelf(&name).await? {
            Some(bytes) if content_hash(&bytes) == release.sha256 => return Ok(bytes),
            Some(_) => "does not match the hash that it was published with, so it was not run",
            None => "is missing",
        };
        Err(Diagnostic::error(format!("{} {fault}", self.0.locate_on_shelf(&name)))
            .with_hint("publish the same files again, or publish and enable another version"))
    }
}

fn absent(removed: io::Result<()>) -> io::Result<()> {
    removed
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

async fn lock(path: &Path) -> io::Result<std::fs::File> {
    path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
    let (file, _) = fs_err::File::create(path)?.into_parts();
    tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
}
