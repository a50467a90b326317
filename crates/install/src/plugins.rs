//! The operations on plugins.

use std::collections::BTreeSet;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use plumb_diag::Diagnostic;
use semver::Version;

use crate::cache::{self, Installed, Lock};
use crate::checksum::Checksum;
use crate::download::Download;
use crate::plugin::Plugin;
use crate::search::{self, Found, Origin};
use crate::settings::{Event, Settings};
use crate::unpack;

/// What to do when the very version that is to be installed is in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfPresent {
    Keep,
    Replace,
}

/// The plugins of this machine. Cheap to clone.
#[derive(Clone)]
pub struct Plugins {
    settings: Arc<Settings>,
    warned_about: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Plugins {
    pub fn new(settings: Settings) -> Self {
        Plugins { settings: Arc::new(settings), warned_about: Arc::default() }
    }

    /// Finds a plugin that is about to run, and downloads it if it is missing and that is allowed.
    pub async fn find_or_install(&self, plugin: &Plugin) -> Result<Found, Diagnostic> {
        let found = match self.find(plugin)? {
            Some(found) => found,
            None if self.settings.automatic_downloads => {
                self.install(plugin, IfPresent::Keep).await?
            }
            None => return Err(self.missing(plugin)),
        };
        match found.origin {
            Origin::Cache => cache::mark_used(&found.folder),
            Origin::Path => self.warn_about_path(plugin, &found),
            Origin::Project => {}
        }
        Ok(found)
    }

    /// Looks in the project's `plugins`, on `PATH` and in the cache.
    pub fn find(&self, plugin: &Plugin) -> Result<Option<Found>, Diagnostic> {
        plugin.check_name()?;
        let local = search::in_project(plugin, &self.settings)?;
        match local.or_else(|| search::on_path(plugin, &self.settings)) {
            Some(found) => Ok(Some(found)),
            None => self.find_in_cache(plugin),
        }
    }

    pub fn find_in_cache(&self, plugin: &Plugin) -> Result<Option<Found>, Diagnostic> {
        let best = search::select(plugin, self.list()?, self.settings.accept_newer);
        Ok(best.map(|best| Found::new(plugin, &best.folder, Some(&best.version), Origin::Cache)))
    }

    /// The complete plugins in the cache, by name and kind, newest first.
    pub fn list(&self) -> Result<Vec<Installed>, Diagnostic> {
        cache::list(&self.settings.cache)
            .map_err(|error| Diagnostic::error(format!("cannot read the plugin cache: {error}")))
    }

    /// Downloads a plugin into the cache: the latest version, if it names none.
    pub async fn install(
        &self,
        plugin: &Plugin,
        if_present: IfPresent,
    ) -> Result<Found, Diagnostic> {
        plugin.check_name()?;
        let version = match &plugin.version {
            Some(version) => version.clone(),
            None => Download::new(plugin, &self.settings)?.latest_version().await?,
        };
        let plugin = &Plugin { version: Some(version.clone()), ..plugin.clone() };
        let download = Download::new(plugin, &self.settings)?;
        let checksum = Checksum::of(plugin, &self.settings)?;
        let (found, lock) = self.claim(plugin, &version, if_present).await?;
        let Some(lock) = lock else { return Ok(found) };
        let archive = download.archive(&version).await;
        self.settings.emit(Event::Downloaded(plugin));
        let mut archive = archive?;
        let write = move || {
            archive.rewind()?;
            checksum.map_or(Ok(()), |checksum| checksum.verify(&mut archive))?;
            archive.rewind()?;
            lock.fill(|folder| unpack::archive(archive, folder))
        };
        self.finish(plugin, found, write).await
    }

    /// Installs a plugin from a `.tar.gz`, an executable or a folder.
    pub async fn install_file(
        &self,
        plugin: &Plugin,
        source: &Path,
        if_present: IfPresent,
    ) -> Result<Found, Diagnostic> {
        plugin.check_name()?;
        let version = plugin.version.as_ref().ok_or_else(|| {
            Diagnostic::error("a plugin that is installed from a file needs a version").with_hint(
                format!(
                    "name it: `plumb plugin install {} {} 1.0.0 ...`",
                    plugin.kind, plugin.name
                ),
            )
        })?;
        let source = fs_err::canonicalize(source).map_err(|error| not_installed(plugin, &error))?;
        let checksum = Checksum::of(plugin, &self.settings)?;
        let (found, lock) = self.claim(plugin, version, if_present).await?;
        let Some(lock) = lock else { return Ok(found) };
        let target = found.clone();
        self.finish(plugin, found, move || copy(&source, &target, checksum, lock)).await
    }

    pub async fn remove(&self, plugin: &Installed) -> Result<(), Diagnostic> {
        let name = Plugin::new(plugin.kind, &plugin.name, Some(plugin.version.clone()));
        let removal = async {
            let lock = self.lock(&name, &plugin.folder).await?;
            tokio::task::spawn_blocking(|| lock.remove()).await?
        };
        removal
            .await
            .map_err(|error| Diagnostic::error(format!("cannot remove the {name}: {error}")))
    }

    /// Where the plugin goes and, unless it is there and is to be kept, the lock on that place.
    async fn claim(
        &self,
        plugin: &Plugin,
        version: &Version,
        if_present: IfPresent,
    ) -> Result<(Found, Option<Lock>), Diagnostic> {
        let folder = cache::folder(&self.settings.cache, plugin, version);
        let found = Found::new(plugin, &folder, Some(version), Origin::Cache);
        let is_done = || if_present == IfPresent::Keep && cache::is_complete(&folder);
        if is_done() {
            return Ok((found, None));
        }
        let lock =
            self.lock(plugin, &folder).await.map_err(|error| not_installed(plugin, &error))?;
        if is_done() {
            return Ok((found, None));
        }
        self.notify(Diagnostic::info(format!("installing the {plugin}")));
        Ok((found, Some(lock)))
    }

    async fn lock(&self, plugin: &Plugin, folder: &Path) -> io::Result<Lock> {
        let waiting = format!("waiting for another install of the {plugin}");
        Lock::acquire(folder, || self.notify(Diagnostic::info(waiting))).await
    }

    async fn finish(
        &self,
        plugin: &Plugin,
        found: Found,
        write: impl FnOnce() -> io::Result<()> + Send + 'static,
    ) -> Result<Found, Diagnostic> {
        let written = async { tokio::task::spawn_blocking(write).await? };
        written.await.map_err(|error| not_installed(plugin, &error))?;
        if !search::is_executable(&found.path) && search::plugin_manifest(&found.folder).is_none() {
            let name = plugin.executable_name();
            self.notify(Diagnostic::warning(format!(
                "the {plugin} has no executable named {name}"
            )));
        }
        Ok(found)
    }

    fn warn_about_path(&self, plugin: &Plugin, found: &Found) {
        let mut warned = self.warned_about.lock().unwrap_or_else(PoisonError::into_inner);
        if warned.insert(found.path.clone()) {
            let (name, path) = (plugin.executable_name(), found.path.display());
            self.notify(Diagnostic::warning(format!("using {name} from $PATH at {path}")));
        }
    }

    fn missing(&self, plugin: &Plugin) -> Diagnostic {
        let Plugin { kind, name, .. } = plugin;
        let places = if self.settings.search_path.is_empty() { "" } else { " or on your $PATH" };
        let cache = self.settings.cache.display();
        let mut message =
            format!("the {plugin} ({}) is not in {cache}{places}", plugin.executable_name());
        let others = self.list().unwrap_or_default().into_iter();
        let others = others.filter(|other| (other.kind, &other.name) == (*kind, name));
        let others: Vec<_> = others.map(|other| format!("v{}", other.version)).collect();
        if !others.is_empty() {
            message += &format!("\ninstalled versions: {}", others.join(", "));
        }
        let version =
            plugin.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let server = if plugin.download_url.is_some() { " --server URL" } else { "" };
        Diagnostic::error(message).with_hint(format!(
            "automatic downloads are off: run `plumb plugin install {kind} {name}{version}{server}`"
        ))
    }

    fn notify(&self, diagnostic: Diagnostic) {
        self.settings.emit(Event::Notice(diagnostic));
    }
}

fn copy(source: &Path, target: &Found, checksum: Option<Checksum>, lock: Lock) -> io::Result<()> {
    let refuse = |cause: &str| Err(io::Error::other(format!("{} {cause}", source.display())));
    let cache = fs_err::canonicalize(target.folder.parent().unwrap_or(&target.folder))?;
    let folder = cache.join(target.folder.file_name().unwrap_or_default());
    if source.starts_with(&folder) || folder.starts_with(source) {
        return refuse("overlaps the plugin's own folder in the cache");
    }
    if source.is_dir() {
        if checksum.is_some() {
            return refuse("is a folder, which has no checksum");
        }
        return lock.fill(|folder| unpack::folder(source, folder));
    }
    let mut file = fs_err::File::open(source)?;
    checksum.map_or(Ok(()), |checksum| checksum.verify(&mut file))?;
    let mut magic = Vec::new();
    file.rewind()?;
    (&mut file).take(2).read_to_end(&mut magic)?;
    file.rewind()?;
    if magic == [0x1f, 0x8b] {
        lock.fill(|folder| unpack::archive(file, folder))
    } else if search::is_executable(source) {
        lock.fill(|_| unpack::file(source, &target.path))
    } else {
        refuse("is neither a .tar.gz nor executable")
    }
}

fn not_installed(plugin: &Plugin, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot install the {plugin}: {error}"))
}
