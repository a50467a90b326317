//! Fetching an archive, with progress and retries.

use std::fs::File;
use std::io::Write;

use plumb_diag::Diagnostic;
use plumb_net::{Response, Retry, retry};
use semver::Version;

use crate::overrides::Overrides;
use crate::plugin::Plugin;
use crate::release::{self, Failure};
use crate::settings::{Event, Settings};
use crate::source::{Source, sources};
use crate::unpack::MOST_BYTES;

pub(crate) struct Download<'a> {
    plugin: &'a Plugin,
    settings: &'a Settings,
    sources: Vec<Source>,
}

impl<'a> Download<'a> {
    pub(crate) fn new(plugin: &'a Plugin, settings: &'a Settings) -> Result<Self, Diagnostic> {
        let sources = sources(plugin, &Overrides::parse(&settings.url_overrides)?)?;
        Ok(Download { plugin, settings, sources })
    }

    pub(crate) async fn latest_version(&self) -> Result<Version, Diagnostic> {
        let attempt = || release::latest_version(&self.sources[0], self.settings);
        let outcome = retry(attempt, |failure, retry| self.again(failure, retry)).await;
        outcome.map_err(|failure| self.explain("find the latest version of", failure))
    }

    /// The archive, in a file without a name, of which a kill leaves nothing behind.
    pub(crate) async fn archive(&self, version: &Version) -> Result<File, Diagnostic> {
        let attempt = || async { self.save(self.open(version).await?).await };
        let outcome = retry(attempt, |failure, retry| self.again(failure, retry)).await;
        outcome.map_err(|failure| self.explain("download", failure))
    }

    async fn open(&self, version: &Version) -> Result<Response, Failure> {
        let open = |source| release::open(source, self.plugin, version, self.settings);
        let mut outcome = open(&self.sources[0]).await;
        for fallback in &self.sources[1..] {
            if let Err(earlier) = outcome {
                outcome = open(fallback).await.map_err(|failure| earlier.and(failure));
            }
        }
        outcome
    }

    async fn save(&self, mut response: Response) -> Result<File, Failure> {
        let cache = &self.settings.cache;
        let unwritable =
            |error| Failure::new(format!("cannot write in {}: {error}", cache.display()));
        let mut file = tempfile::tempfile_in(cache).map_err(unwritable)?;
        let (mut received, total) = (0, response.length());
        loop {
            self.settings.emit(Event::Progress { plugin: self.plugin, received, total });
            let Some(chunk) = response.chunk().await? else { return Ok(file) };
            received += chunk.len() as u64;
            if received > MOST_BYTES {
                return Err(Failure::new(format!("the archive is over {MOST_BYTES} bytes long")));
            }
            file.write_all(&chunk).map_err(unwritable)?;
        }
    }

    fn again(&self, failure: &Failure, Retry { attempt, attempts, delay }: Retry) -> bool {
        if failure.transient {
            self.settings.emit(Event::Notice(Diagnostic::warning(format!(
                "attempt {attempt} of {attempts} at the {} failed; trying again in {delay:?}\n{}",
                self.plugin, failure.cause
            ))));
        }
        failure.transient
    }

    fn explain(&self, action: &str, failure: Failure) -> Diagnostic {
        let hint = failure.hint.unwrap_or(if failure.transient {
            "check the network and HTTPS_PROXY, or install from a file with `plumb plugin install --file`"
        } else {
            "check the plugin's name, version and download URL"
        });
        Diagnostic::error(format!("cannot {action} the {}\n{}", self.plugin, failure.cause))
            .with_hint(hint)
    }
}
