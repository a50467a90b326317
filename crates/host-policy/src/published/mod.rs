//! The policy packs that a backend keeps, and enforces on all of its stacks.
//!
//! An archive is written before the index names it and deleted after it no longer does, so a
//! command that is cut short leaves at worst an archive that nothing names.

mod archive;
mod cache;
mod index;

use std::time::Duration;

use plumb_checkpoint::content_hash;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_store::{Backend, ShelfWriter};

use self::index::{Enabled, Index, Release};
use crate::{Description, Pack, PackConfig};

const INDEX: &str = "index.json";
/// Every change is brief, so it is worth waiting for another.
const LOCK_TIMEOUT: Duration = Duration::from_secs(20);

type Result<T> = std::result::Result<T, Diagnostics>;

pub struct Published<'a>(pub &'a Backend);

#[non_exhaustive]
pub struct Listing {
    pub name: String,
    /// In the order of publishing.
    pub versions: Vec<String>,
    pub enabled: Option<String>,
}

fn archive_name(sha256: &str) -> String {
    format!("packs/{sha256}.tgz")
}

impl Published<'_> {
    async fn index(&self) -> Result<Index> {
        match self.0.read_shelf(INDEX).await.map_err(Diagnostic::from)? {
            Some(bytes) => Ok(Index::decode(&self.0.locate_on_shelf(INDEX), bytes)?),
            None => Ok(Index::default()),
        }
    }

    /// Saves what `change` makes of the index, and deletes the archives that it no longer names.
    async fn edit<T>(
        &self,
        change: impl AsyncFnOnce(&mut Index, &ShelfWriter) -> Result<T>,
    ) -> Result<T> {
        let hashes = |index: &Index| -> Vec<String> {
            let releases = index.packs.values().flat_map(|entry| &entry.releases);
            releases.map(|release| release.sha256.clone()).collect()
        };
        let shelf = self.0.lock_shelf(LOCK_TIMEOUT).await.map_err(Diagnostic::from)?;
        let edited: Result<T> = async {
            let mut index = self.index().await?;
            let before = hashes(&index);
            let value = change(&mut index, &shelf).await?;
            shelf.put(INDEX, index.encode()?).await.map_err(Diagnostic::from)?;
            let after = hashes(&index);
            for hash in before.iter().filter(|hash| !after.contains(hash)) {
                shelf.delete(&archive_name(hash)).await.map_err(Diagnostic::from)?;
            }
            Ok(value)
        }
        .await;
        let released = shelf.release().await;
        let value = edited?;
        released.map_err(Diagnostic::from)?;
        Ok(value)
    }

    pub async fn list(&self) -> Result<Vec<Listing>> {
        let packs = self.index().await?.packs.into_iter();
        let listing = |(name, entry): (String, index::Entry)| Listing {
            name,
            versions: entry.versions(),
            enabled: entry.enabled.map(|enabled| enabled.version),
        };
        Ok(packs.map(listing).collect())
    }

    /// Starts the pack to learn what it is, and stores its folder. A version is never replaced.
    pub async fn publish(&self, pack: &Pack) -> Result<Description> {
        let description = pack.describe().await?;
        let Description { name, version, .. } = &description;
        check_word("name", name)?;
        check_word("version", version)?;
        let bytes = archive::pack(&pack.folder).map_err(|error| {
            Diagnostic::error(format!("cannot archive the policy pack: {error}"))
                .with_hint("list what it does not need in `.pulumiignore`")
        })?;
        let sha256 = content_hash(&bytes);
        self.edit(async |index, shelf| {
            let entry = index.packs.entry(name.clone()).or_default();
            let earlier = entry.release(version).map(|release| release.sha256.clone());
            if earlier.as_ref().is_some_and(|earlier| *earlier != sha256) {
                let message = format!("version {version} of `{name}` is already published");
                return Err(Diagnostic::error(message).with_hint(NEW_VERSION).into());
            }
            // The same files again mend an archive that was damaged or lost.
            shelf.put(&archive_name(&sha256), bytes).await.map_err(Diagnostic::from)?;
            if earlier.is_none() {
                entry.releases.push(Release { sha256, pack: description.clone() });
            }
            Ok(())
        })
        .await?;
        Ok(description)
    }

    /// The faults of a configuration for a published version, warnings included.
    pub async fn check(
        &self,
        name: &str,
        version: &str,
        config: &PackConfig,
    ) -> Result<Diagnostics> {
        Ok(config.check(&self.index().await?.entry(name)?.named(name, version)?.pack))
    }

    /// Takes the place of any other enabled version. With no `config` it keeps the present one.
    /// Returns the version, and warnings.
    pub async fn enable(
        &self,
        name: &str,
        version: &str,
        config: Option<PackConfig>,
    ) -> Result<(String, Diagnostics)> {
        self.edit(async |index, _| {
            let entry = index.entry(name)?;
            let present = entry.enabled.take().map(|enabled| PackConfig::stored(enabled.config));
            let config = config.or(present).unwrap_or_default();
            let pack = &entry.named(name, version)?.pack;
            let (version, faults) = (pack.version.clone(), config.check(pack));
            if faults.has_errors() {
                return Err(faults);
            }
            entry.enabled = Some(Enabled { version: version.clone(), config: config.settings });
            Ok((version, faults))
        })
        .await
    }

    /// Returns the version that was enabled, which must be `version` if that is given.
    pub async fn disable(&self, name: &str, version: Option<&str>) -> Result<Option<String>> {
        self.edit(async |index, _| {
            let enabled = index.entry(name)?.enabled.take().map(|enabled| enabled.version);
            match (&enabled, version) {
                (Some(enabled), Some(given)) if enabled != given => {
                    let message = format!("version {enabled} of `{name}` is enabled, not {given}");
                    Err(Diagnostic::error(message).into())
                }
                _ => Ok(enabled),
            }
        })
        .await
    }

    /// Removes one version, or with `None` all. An enabled one stays.
    pub async fn remove(&self, name: &str, version: Option<&str>) -> Result<()> {
        self.edit(async |index, _| {
            let entry = index.entry(name)?;
            let chosen = version.map(|version| entry.named(name, version)).transpose()?;
            let chosen = chosen.map(|release| release.pack.version.clone());
            let goes = |version: &String| chosen.as_ref().is_none_or(|chosen| chosen == version);
            if let Some(Enabled { version, .. }) =
                entry.enabled.as_ref().filter(|it| goes(&it.version))
            {
                return Err(Diagnostic::error(format!("version {version} of `{name}` is enabled"))
                    .with_hint(format!("run `plumb policy disable {name}` first"))
                    .into());
            }
            entry.releases.retain(|release| !goes(&release.pack.version));
            index.packs.retain(|_, entry| !entry.releases.is_empty());
            Ok(())
        })
        .await
    }
}

const NEW_VERSION: &str = "give it a new `version` in PulumiPolicy.yaml, or else in package.json";

/// Pulumi's rule for both, and the words that the commands give a meaning of their own.
fn check_word(what: &str, word: &str) -> std::result::Result<(), Diagnostic> {
    let is_legal = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '_' | '.');
    let is_reserved = what == "version" && matches!(word, "latest" | "all");
    if (1..=100).contains(&word.len()) && word.chars().all(is_legal) && !is_reserved {
        return Ok(());
    }
    Err(Diagnostic::error(format!("a policy pack cannot be published with the {what} `{word}`"))
        .with_hint(format!(
            "a {what} has 1 to 100 letters, digits, hyphens, underscores or periods"
        )))
}
