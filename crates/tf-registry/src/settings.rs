//! What the command line knows about finding and fetching providers.

use std::collections::BTreeMap;
use std::path::PathBuf;

use plumb_diag::Diagnostic;
use plumb_install::{Event, Observer};

/// The default has no source of providers at all.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Filesystem mirrors that take the place of every other source.
    pub only_mirrors: Option<Vec<PathBuf>>,
    /// `$PULUMI_HOME`. Without it there is no cache.
    pub home: Option<PathBuf>,
    /// Where Terraform's configuration is looked for.
    pub user_home: Option<PathBuf>,
    /// The folder of `Pulumi.yaml`. Without it nothing is pinned.
    pub project: Option<PathBuf>,
    pub environment: BTreeMap<String, String>,
    /// Whether registries and network mirrors may be asked.
    pub downloads: bool,
    /// Also pins a provider that lies unpacked in `only_mirrors` or in Pulumi's cache.
    pub pin_all: bool,
    /// Fetches a provider again even if it is in the cache.
    pub reinstall: bool,
    /// The packages whose pins are to move to the newest version that fits.
    pub upgrade: Vec<String>,
    pub observer: Option<Observer>,
}

impl Settings {
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn emit(&self, event: Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }

    pub(crate) fn warn(&self, message: String) {
        self.emit(Event::Notice(Diagnostic::warning(message)));
    }
}
