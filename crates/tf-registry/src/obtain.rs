//! Getting one version of a provider onto this machine, checked against its source and its pin.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;
use plumb_install::{Event, Kind, Plugin};
use semver::Version;

use crate::cache::Workshop;
use crate::config::Place;
use crate::hashes::{self, ByPlatform, Hashes};
use crate::layout::{self, Stored, platform};
use crate::records::Record;
use crate::registry::{self, Release};
use crate::search::Search;
use crate::{Address, LOCK_FILE, mirror};

/// A provider that is ready to run.
pub(crate) struct Obtained {
    pub folder: PathBuf,
    /// Empty if nothing called for hashing it.
    pub hashes: ByPlatform,
    pub is_new: bool,
}

impl Search<'_> {
    /// With `hashing`, even a folder of the user's own gets its hash.
    pub(crate) async fn obtain(
        &mut self,
        version: &Version,
        hashing: bool,
    ) -> Result<Obtained, Diagnostic> {
        let settings = &self.installer.settings;
        let failed = |search: &Self, problem| search.within("install", Some(version), problem);
        let adopted = self.installer.adopted_caches();
        let at_hand = adopted.iter().flat_map(|cache| self.unpacked_in(cache));
        let at_hand: Vec<_> =
            at_hand.filter(|it| it.0 == *version && !settings.reinstall).collect();
        for (_, folder) in at_hand {
            if let Ok(obtained) = self.in_place(folder, hashing).await {
                return Ok(obtained);
            }
        }
        let places = match self.places() {
            Ok(places) => places,
            Err(problem) => return self.in_cache(version).await.ok_or(problem),
        };
        for (index, (place, address)) in places.iter().enumerate() {
            if let Place::Folder(folder) = place {
                let stored =
                    layout::stored(folder, address).into_iter().find(|it| it.0 == *version);
                let obtained = match stored {
                    Some((_, Stored::Packed(archive))) => {
                        self.unpack(address, version, archive).await
                    }
                    Some((_, Stored::Unpacked(folder))) => {
                        self.in_place(folder, hashing || settings.only_mirrors.is_none()).await
                    }
                    None => continue,
                };
                return obtained.map_err(|problem| failed(self, problem));
            }
            if let Some(obtained) = self.in_cache(version).await {
                return Ok(obtained);
            }
            if settings.downloads && self.listing(index, place, address).await?.contains(version) {
                let obtained = self.download(place, address, version).await;
                if let Some(obtained) = obtained.map_err(|problem| failed(self, problem))? {
                    return Ok(obtained);
                }
            }
        }
        let mut others = self.versions().await?;
        others.retain(|other| other != version);
        Err(self.not_found(Some(&version.to_string()), others))
    }

    /// Uses a folder where it lies.
    async fn in_place(&self, folder: PathBuf, hashing: bool) -> Result<Obtained, Diagnostic> {
        let mut hashes = ByPlatform::new();
        if hashing || !self.pinned.is_empty() {
            let files = Some(self.record(&folder).await?.hash);
            hashes.insert(platform(), Hashes { archive: None, files });
            self.check_pin(&hashes, &folder.display().to_string())?;
        }
        Ok(Obtained { folder, hashes, is_new: false })
    }

    async fn in_cache(&self, version: &Version) -> Option<Obtained> {
        for (_, folder) in self.cached().into_iter().filter(|it| it.0 == *version) {
            if let Some(obtained) = self.reuse(&folder).await {
                return Some(obtained);
            }
        }
        None
    }

    /// A folder of the cache will do if it matches the pin, or else is as plumb installed it.
    async fn reuse(&self, folder: &Path) -> Option<Obtained> {
        if self.installer.settings.reinstall || !folder.is_dir() {
            return None;
        }
        let Record { hash, published: mut hashes, .. } = self.record(folder).await.ok()?;
        if hashes.is_empty() && !self.pinned.contains_key(&platform()) {
            return None;
        }
        hashes.entry(platform()).or_default().files = Some(hash);
        self.check_pin(&hashes, "").ok()?;
        Some(Obtained { folder: folder.to_owned(), hashes, is_new: false })
    }

    async fn unpack(
        &self,
        address: &Address,
        version: &Version,
        archive: PathBuf,
    ) -> Result<Obtained, Diagnostic> {
        let hash = self.record(&archive).await?.hash;
        let reuse = async |folder: &Path| {
            let is_same = |it: &Obtained| it.hashes[&platform()].archive.as_ref() == Some(&hash);
            self.reuse(folder).await.filter(is_same)
        };
        if let Some(obtained) = reuse(&layout::folder(&self.cache()?, address, version)).await {
            return Ok(obtained);
        }
        let workshop = self.workshop(address, version).await?;
        if let Some(obtained) = reuse(&workshop.target).await {
            return Ok(obtained);
        }
        let file = fs_err::File::open(&archive).map_err(unusable)?.into_parts().0;
        self.install(workshop, file, &[], ByPlatform::new(), &archive.display().to_string()).await
    }

    /// Nothing, if the place has no build for this machine.
    async fn download(
        &self,
        place: &Place,
        address: &Address,
        version: &Version,
    ) -> Result<Option<Obtained>, Diagnostic> {
        let workshop = self.workshop(address, version).await?;
        // Another run may have installed it while this one waited.
        if let Some(obtained) = self.reuse(&workshop.target).await {
            return Ok(Some(obtained));
        }
        let web = self.installer.web();
        let release = match place {
            Place::Mirror(url) => mirror::release(web, url, address, version).await?,
            _ => registry::release(web, address, version).await?,
        };
        let Some(Release { url, expected, published, signed_by }) = release else {
            return Ok(None);
        };
        let label = format!("{}/{}", address.namespace, address.name);
        let file = workshop.scratch_file().map_err(unusable)?;
        web.download(&url, &file, &Plugin::new(Kind::Resource, label, Some(version.clone())))
            .await?;
        let obtained =
            self.install(workshop, file, &expected, published, &plumb_net::printable(&url)).await?;
        let how = match (signed_by, place) {
            (Some(key), _) => format!("signed with the key {key}"),
            (None, Place::Mirror(_)) => format!("from {place}"),
            (None, _) => "unsigned".into(),
        };
        web.settings
            .emit(Event::Notice(Diagnostic::info(format!("installed {address} {version}, {how}"))));
        Ok(Some(obtained))
    }

    async fn install(
        &self,
        workshop: Workshop,
        mut archive: File,
        expected: &[String],
        mut hashes: ByPlatform,
        origin: &str,
    ) -> Result<Obtained, Diagnostic> {
        let check = |actual: &Hashes| {
            if expected.is_empty() || actual.iter().any(|hash| expected.contains(hash)) {
                return Ok(());
            }
            let expected = expected.join(" or ");
            Err(Diagnostic::error(format!(
                "{origin} does not have its published checksum\nexpected {}\nactual   {actual}",
                expected.escape_debug()
            ))
            .with_hint("the archive is damaged or was tampered with; tell whoever runs the server"))
        };
        let (hash, archive) = blocking(move || {
            let hash = hashes::of_archive(&archive)?;
            archive.rewind().map(|()| (hash, archive))
        })
        .await?;
        let mut actual = Hashes { archive: Some(hash), files: None };
        if !expected.iter().any(|hash| hash.starts_with("h1:")) {
            check(&actual)?;
        }
        let (files, workshop) = blocking(move || Ok((workshop.unpack(archive)?, workshop))).await?;
        actual.files = Some(files.clone());
        check(&actual)?;
        hashes.insert(platform(), actual);
        self.check_pin(&hashes, origin)?;
        // Another run may be using the same files.
        let is_there = !self.installer.settings.reinstall
            && self.record(&workshop.target).await.is_ok_and(|record| record.hash == files);
        if !is_there {
            workshop.publish().map_err(unusable)?;
        }
        self.installer.records().installed(&workshop.target, files, hashes.clone());
        Ok(Obtained { folder: workshop.target.clone(), hashes, is_new: true })
    }

    fn check_pin(&self, hashes: &ByPlatform, origin: &str) -> Result<(), Diagnostic> {
        let own = platform();
        // For a platform that the pin lacks, the source must at least agree about the others.
        let disagrees = |(platform, actual): &(&String, &Hashes)| {
            self.pinned.get(*platform).is_some_and(|pinned| match self.pinned.contains_key(&own) {
                true => **platform == own && !pinned.matches(actual),
                false => pinned.is_comparable_to(actual) && !pinned.matches(actual),
            })
        };
        let Some((platform, actual)) = hashes.iter().find(disagrees) else { return Ok(()) };
        let pinned = &self.pinned[platform];
        if !pinned.is_comparable_to(actual) {
            return Err(Diagnostic::error(format!(
                "{origin} is unpacked, and for {platform} {LOCK_FILE} has only the hash of the archive"
            ))
            .with_hint("put the archive in the mirror instead, or run `plumb install` once on this platform without the mirror"));
        }
        Err(Diagnostic::error(format!(
            "{origin} does not match the hashes for {platform} in {LOCK_FILE}\npinned {pinned}\nactual {actual}"
        ))
        .with_hint(format!(
            "it is not the build that was pinned; if you know why and trust it, remove its entry from {LOCK_FILE}"
        )))
    }

    async fn record(&self, path: &Path) -> Result<Record, Diagnostic> {
        let (records, path) = (self.installer.records(), path.to_owned());
        blocking(move || records.of(&path)).await
    }

    fn cache(&self) -> Result<PathBuf, Diagnostic> {
        self.installer
            .cache()
            .ok_or_else(|| Diagnostic::error("there is no cache to unpack it into"))
    }

    async fn workshop(&self, address: &Address, version: &Version) -> Result<Workshop, Diagnostic> {
        let waiting = || {
            let message = format!("waiting for another run to install {address} {version}");
            self.installer.settings.emit(Event::Notice(Diagnostic::info(message)));
        };
        Workshop::open(&self.cache()?, address, version, waiting).await.map_err(unusable)
    }
}

pub(crate) fn unusable(error: io::Error) -> Diagnostic {
    Diagnostic::error(error.to_string())
}

/// Keeps the display and other providers going while a gigabyte is hashed or unpacked.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, Diagnostic> {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| Err(error.into()))
        .map_err(unusable)
}
