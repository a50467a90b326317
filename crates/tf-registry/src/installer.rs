//! Choosing a package's version, keeping its pin, and handing out its binary.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use plumb_diag::{Diagnostic, Severity};
use plumb_install::Event;
use semver::Version;

use crate::cache::{self, Cached, Workshop};
use crate::config::Config;
use crate::hashes::ByPlatform;
use crate::layout::{binary_in, platform};
use crate::lock_file::{self, Pin, Pins};
use crate::obtain::{Obtained, unusable};
use crate::records::Records;
use crate::search::Search;
use crate::version::Constraint;
use crate::web::{Hosts, Web};
use crate::{Address, LOCK_FILE, Settings};

/// Reads no file until it is asked for a provider.
pub struct Installer {
    pub(crate) settings: Settings,
    config: OnceLock<Config>,
    hosts: Hosts,
    /// The binaries that this run has checked.
    ready: Mutex<BTreeMap<(Address, Version), PathBuf>>,
}

impl Installer {
    pub fn new(settings: Settings) -> Self {
        Installer {
            settings,
            config: OnceLock::new(),
            hosts: Hosts::default(),
            ready: Mutex::default(),
        }
    }

    /// Takes unpacked providers from these folders, and from nowhere else.
    pub fn from_mirrors(mirrors: Vec<PathBuf>) -> Self {
        Installer::new(Settings { only_mirrors: Some(mirrors), ..Settings::default() })
    }

    /// The version for the declaration of `package`, which is installed and pinned if need be.
    /// `source` is an address as the user wrote it.
    pub async fn select(
        &self,
        package: &str,
        source: &str,
        constraint: Option<&str>,
    ) -> Result<(Address, Version), Diagnostic> {
        // The caller points at the declaration, so a place in another file goes into the text.
        self.choose_and_pin(package, source, constraint).await.map_err(|mut problem| {
            if let Some(span) = problem.span.take() {
                problem.message = format!("{span}: {}", problem.message);
            }
            problem
        })
    }

    async fn choose_and_pin(
        &self,
        package: &str,
        source: &str,
        constraint: Option<&str>,
    ) -> Result<(Address, Version), Diagnostic> {
        let address = Address::parse(source)?;
        let allowed = constraint.map(Constraint::parse).transpose().map_err(|cause| {
            Diagnostic::error(cause)
                .with_hint("write a version such as `3.9.0`, or a constraint such as `~> 3.9`")
        })?;
        let allowed = allowed.unwrap_or_default();
        let pins = self.pins()?;
        let is_upgrade = self.settings.upgrade.iter().any(|name| name == package);
        let pinned = (pins.get(package).filter(|pin| pin.source == address.to_string()))
            .and_then(|pin| pin.version.parse().ok())
            .filter(|version| allowed.allows(version) && !is_upgrade);
        let mut search =
            Search::new(self, address.clone(), source.split('/').count() < 3, constraint);
        if let Some(binary) = self.overridden(&search)? {
            let version = allowed.exact().cloned().or(pinned).unwrap_or(Version::new(0, 0, 0));
            self.ready().insert((address.clone(), version.clone()), binary);
            return Ok((address, version));
        }
        let version = match &pinned {
            Some(version) => version.clone(),
            None => search.choose(&allowed, is_upgrade).await?,
        };
        search.pinned = hashes_of(&pins, &address, &version);
        let hashing = self.settings.pin_all || pins.contains_key(package);
        let obtained = search.obtain(&version, hashing).await.map_err(|mut problem| {
            if pinned.is_some() && allowed.exact().is_none() {
                problem.message += &format!(
                    "\n{LOCK_FILE} pins this version; `plumb install --upgrade` chooses anew"
                );
            }
            problem
        })?;
        self.pin(package, &search, &version, &obtained)?;
        self.accept(&address, &version, &obtained)?;
        Ok((address, version))
    }

    /// The binary of a version that a state or an SDK names, which is installed if need be.
    pub async fn locate(
        &self,
        package: &str,
        address: &Address,
        version: &Version,
    ) -> Result<PathBuf, Diagnostic> {
        if let Some(binary) = self.ready().get(&(address.clone(), version.clone())) {
            return Ok(binary.clone());
        }
        // The address may have been written with no host.
        let mut search = Search::new(self, address.clone(), true, None);
        if let Some(binary) = self.overridden(&search)? {
            self.ready().insert((address.clone(), version.clone()), binary.clone());
            return Ok(binary);
        }
        let pins = self.pins()?;
        search.pinned = hashes_of(&pins, address, version);
        let obtained = search.obtain(version, false).await?;
        // An older version that is only needed to delete its resources must not take the pin.
        let has_pin = pins.contains_key(package) || !search.pinned.is_empty();
        if obtained.is_new && !has_pin {
            self.pin(package, &search, version, &obtained)?;
        }
        self.accept(address, version, &obtained)
    }

    /// Drops the pins of all other packages.
    pub fn keep_pins_of(&self, packages: &[&str]) -> Result<(), Diagnostic> {
        let keep = |pins: &mut Pins| pins.retain(|name, _| packages.contains(&name.as_str()));
        self.settings.project.as_ref().map_or(Ok(()), |project| lock_file::update(project, keep))
    }

    /// The providers in the cache, by address, newest first.
    pub fn list(&self) -> Vec<Cached> {
        self.cache().map(|cache| cache::list(&cache)).unwrap_or_default()
    }

    /// The providers in the cache that the project's lock file pins.
    pub fn list_pinned(&self) -> Result<Vec<Cached>, Diagnostic> {
        let pins = self.pins()?;
        let is_pinned = |cached: &Cached| {
            let is_cached = |pin: &Pin, address: &Address| {
                *address == cached.address && pin.version == cached.version.to_string()
            };
            pins.values().any(|pin| {
                let address = Address::parse(&pin.source).ok();
                let twin = address.as_ref().and_then(Address::twin);
                address.iter().chain(&twin).any(|address| is_cached(pin, address))
            })
        };
        Ok(self.list().into_iter().filter(is_pinned).collect())
    }

    pub async fn remove(&self, cached: &Cached) -> Result<(), Diagnostic> {
        let Some(cache) = self.cache() else { return Ok(()) };
        let workshop = Workshop::open(&cache, &cached.address, &cached.version, || ()).await;
        let workshop = workshop.map_err(unusable)?;
        workshop.withdraw().map_err(unusable)?;
        self.records().forget(&workshop.target);
        // Only the version's own folder: another run may be about to use those above it.
        let _ = workshop.target.parent().map(std::fs::remove_dir);
        Ok(())
    }

    fn overridden(&self, search: &Search<'_>) -> Result<Option<PathBuf>, Diagnostic> {
        let overrides = self.config().overrides.iter();
        let mut matching =
            overrides.filter(|it| search.aliases.iter().any(|alias| it.0.matches(alias)));
        let Some((_, folder)) = matching.next() else { return Ok(None) };
        let (address, shown) = (&search.address, folder.display());
        let binary = binary_in(folder, &address.name).ok_or_else(|| {
            Diagnostic::error(format!("there is no terraform-provider-{} in {shown}", address.name))
                .with_hint("`dev_overrides` in the Terraform CLI configuration names that folder")
        })?;
        self.settings.warn(format!(
            "`dev_overrides` takes {address} from {shown}, whatever its version and hashes"
        ));
        Ok(Some(binary))
    }

    fn accept(
        &self,
        address: &Address,
        version: &Version,
        obtained: &Obtained,
    ) -> Result<PathBuf, Diagnostic> {
        let binary = binary_in(&obtained.folder, &address.name).ok_or_else(|| {
            Diagnostic::error(format!(
                "{address} {version} was removed from {} just now",
                obtained.folder.display()
            ))
        })?;
        self.ready().insert((address.clone(), version.clone()), binary.clone());
        Ok(binary)
    }

    fn pins(&self) -> Result<Pins, Diagnostic> {
        self.settings.project.as_deref().map_or(Ok(Pins::new()), lock_file::read)
    }

    /// A checkout that cannot be written to still deploys.
    fn pin(
        &self,
        package: &str,
        search: &Search<'_>,
        version: &Version,
        obtained: &Obtained,
    ) -> Result<(), Diagnostic> {
        let Some(project) = self.settings.project.as_ref().filter(|_| !obtained.hashes.is_empty())
        else {
            return Ok(());
        };
        let (address, mut hashes) = (&search.address, search.pinned.clone());
        if !hashes.is_empty() && !hashes.contains_key(&platform()) {
            let own = platform();
            self.settings
                .warn(format!("{LOCK_FILE} had no hash of {address} for {own}; it has now"));
        }
        for (platform, known) in &obtained.hashes {
            let pinned = hashes.entry(platform.clone()).or_insert_with(|| known.clone());
            if pinned.matches(known) {
                pinned.complete(known);
            }
        }
        let pin = Pin { source: address.to_string(), version: version.to_string(), hashes };
        let mut earlier = None;
        match lock_file::update(project, |pins| earlier = pins.insert(package.to_owned(), pin)) {
            Err(problem) if self.settings.pin_all => return Err(problem),
            Err(mut problem) => {
                problem.severity = Severity::Warning;
                self.settings.emit(Event::Notice(problem));
            }
            Ok(()) => {
                if let Some(Pin { version: old, .. }) =
                    earlier.filter(|pin| !pin.is_of(address, version))
                {
                    let message =
                        format!("{LOCK_FILE} now pins `{package}` at {version}, not {old}");
                    self.settings.emit(Event::Notice(Diagnostic::info(message)));
                }
            }
        }
        Ok(())
    }

    /// With `only_mirrors`, Terraform's settings do not apply at all.
    pub(crate) fn config(&self) -> &Config {
        self.config.get_or_init(|| match self.settings.only_mirrors {
            Some(_) => Config::default(),
            None => Config::load(&self.settings),
        })
    }

    pub(crate) fn web(&self) -> Web<'_> {
        Web { settings: &self.settings, config: self.config(), hosts: &self.hosts }
    }

    pub(crate) fn cache(&self) -> Option<PathBuf> {
        self.config().cache.clone().or_else(|| self.in_home("terraform/providers"))
    }

    /// Other tools' caches, whose providers are used as they are.
    pub(crate) fn adopted_caches(&self) -> Vec<PathBuf> {
        if self.settings.only_mirrors.is_some() {
            return Vec::new();
        }
        let pulumi =
            (self.settings.variable("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR").map(PathBuf::from))
                .into_iter()
                .chain(self.in_home("dynamic_tf_plugins"));
        pulumi.chain(self.config().cache.clone().filter(|_| self.config().trusts_cache)).collect()
    }

    pub(crate) fn records(&self) -> Records {
        Records(self.in_home("terraform/hashes"))
    }

    fn in_home(&self, path: &str) -> Option<PathBuf> {
        Some(self.settings.home.as_ref()?.join(path))
    }

    fn ready(&self) -> MutexGuard<'_, BTreeMap<(Address, Version), PathBuf>> {
        self.ready.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Any package's pin of this version binds the others too.
fn hashes_of(pins: &Pins, address: &Address, version: &Version) -> ByPlatform {
    let pin = pins.values().find(|pin| pin.is_of(address, version));
    pin.map(|pin| pin.hashes.clone()).unwrap_or_default()
}
