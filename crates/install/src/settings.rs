//! What the command line knows about finding and fetching plugins.

use std::path::PathBuf;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use semver::Version;

use crate::plugin::{Kind, Plugin};

/// An entry of a project's `plugins`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProjectPlugin {
    pub kind: Kind,
    pub name: String,
    pub version: Option<Version>,
    /// Absolute.
    pub folder: PathBuf,
}

/// Something to show while plugins are found and installed.
#[derive(Clone, Debug)]
pub enum Event<'a> {
    Notice(Diagnostic),
    /// Bytes of an archive have arrived. A retry starts again from zero.
    Progress {
        plugin: &'a Plugin,
        received: u64,
        total: Option<u64>,
    },
    /// The download is over, whether it worked or not.
    Downloaded(&'a Plugin),
}

pub type Observer = Arc<dyn Fn(Event<'_>) + Send + Sync>;

#[derive(Clone)]
pub struct Settings {
    /// `$PULUMI_HOME/plugins`.
    pub cache: PathBuf,
    /// The folders of `PATH`; none under `PULUMI_IGNORE_AMBIENT_PLUGINS`.
    pub search_path: Vec<PathBuf>,
    pub project: Vec<ProjectPlugin>,
    /// Whether [`crate::Plugins::find_or_install`] may download.
    pub automatic_downloads: bool,
    /// `PULUMI_ENABLE_LEGACY_PLUGIN_SEARCH`: a newer version in the cache will do.
    pub accept_newer: bool,
    /// The text of `PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES`.
    pub url_overrides: String,
    pub github_token: Option<String>,
    pub gitlab_token: Option<String>,
    pub observer: Option<Observer>,
}

impl Settings {
    /// Only the cache, and no automatic downloads.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        Settings {
            cache: cache.into(),
            search_path: Vec::new(),
            project: Vec::new(),
            automatic_downloads: false,
            accept_newer: false,
            url_overrides: String::new(),
            github_token: None,
            gitlab_token: None,
            observer: None,
        }
    }

    pub(crate) fn emit(&self, event: Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }
}
