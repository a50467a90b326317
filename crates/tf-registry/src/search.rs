//! Where one provider is looked for, and which versions are there.

use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;
use semver::Version;

use crate::config::Place;
use crate::hashes::ByPlatform;
use crate::layout::{self, Stored, platform};
use crate::version::Constraint;
use crate::{Address, Installer, mirror, registry};

/// One look for one provider.
pub(crate) struct Search<'a> {
    pub installer: &'a Installer,
    pub address: Address,
    /// The address, and its twin on Terraform's registry if it was written with no host.
    pub aliases: Vec<Address>,
    pub constraint: Option<&'a str>,
    /// The hashes of the pin that applies.
    pub pinned: ByPlatform,
    /// What `Place::Registry` or each `Place::Mirror` has, by its position among the places.
    listings: Vec<(usize, Vec<Version>)>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        installer: &'a Installer,
        address: Address,
        either_host: bool,
        constraint: Option<&'a str>,
    ) -> Self {
        let twin = address.twin().filter(|_| either_host);
        let aliases = [address.clone()].into_iter().chain(twin).collect();
        Search {
            installer,
            address,
            aliases,
            constraint,
            pinned: ByPlatform::new(),
            listings: Vec::new(),
        }
    }

    /// In the order in which they are tried, each with the address to ask it for.
    pub(crate) fn places(&self) -> Result<Vec<(Place, Address)>, Diagnostic> {
        let in_folders = |folders: &[PathBuf]| -> Vec<(Place, Address)> {
            let pairs =
                self.aliases.iter().flat_map(|alias| folders.iter().map(move |it| (it, alias)));
            pairs.map(|(folder, alias)| (Place::Folder(folder.clone()), alias.clone())).collect()
        };
        if let Some(mirrors) = &self.installer.settings.only_mirrors {
            return Ok(in_folders(mirrors));
        }
        let config = self.installer.config();
        if let Some((first, others)) = config.problems.split_first() {
            let mut problem = first.clone();
            problem.message.extend(others.iter().map(|other| format!("\n{other}")));
            return Err(problem);
        }
        let Some(methods) = &config.methods else {
            // A provider that is in an implied mirror is never downloaded.
            let mut places = in_folders(&config.implied_mirrors);
            places.retain(|(place, alias)| {
                matches!(place, Place::Folder(folder) if !layout::stored(folder, alias).is_empty())
            });
            return Ok(if places.is_empty() {
                vec![(Place::Registry, self.address.clone())]
            } else {
                places
            });
        };
        let mut places = Vec::new();
        for method in methods {
            if self.aliases.iter().any(|alias| method.excludes(alias)) {
                continue;
            }
            let included = self.aliases.iter().filter(|alias| method.includes(alias));
            let most = if matches!(method.place, Place::Registry) { 1 } else { usize::MAX };
            places.extend(included.take(most).map(|alias| (method.place.clone(), alias.clone())));
        }
        Ok(places)
    }

    /// The provider's unpacked versions in a cache.
    pub(crate) fn unpacked_in(&self, cache: &Path) -> Vec<(Version, PathBuf)> {
        let stored = self.aliases.iter().flat_map(|alias| layout::stored(cache, alias));
        let unpacked = |(version, stored)| match stored {
            Stored::Unpacked(folder) => Some((version, folder)),
            Stored::Packed(_) => None,
        };
        stored.filter_map(unpacked).collect()
    }

    /// The version for a package that has no pin. Unless this is an upgrade, one that Pulumi has
    /// downloaded goes first: Pulumi would use it too, and the stack may have been deployed with it.
    pub(crate) async fn choose(
        &mut self,
        allowed: &Constraint,
        is_upgrade: bool,
    ) -> Result<Version, Diagnostic> {
        let newest =
            |versions: &[Version]| versions.iter().filter(|it| allowed.allows(it)).max().cloned();
        let adopted = self.installer.adopted_caches();
        let at_hand =
            adopted.iter().flat_map(|cache| self.unpacked_in(cache)).map(|(version, _)| version);
        if let Some(version) = newest(&at_hand.collect::<Vec<_>>()).filter(|_| !is_upgrade) {
            return Ok(version);
        }
        if let Some(version) =
            allowed.exact().filter(|it| it.build.is_empty() && self.is_cached(it))
        {
            return Ok(version.clone());
        }
        let versions = self.versions().await?;
        newest(&versions).ok_or_else(|| self.not_found(self.constraint, versions))
    }

    fn is_cached(&self, version: &Version) -> bool {
        self.cached().iter().any(|(cached, _)| cached == version)
    }

    /// What plumb's cache has of it. With `only_mirrors` that counts for nothing.
    pub(crate) fn cached(&self) -> Vec<(Version, PathBuf)> {
        let cache =
            self.installer.cache().filter(|_| self.installer.settings.only_mirrors.is_none());
        cache.map(|cache| self.unpacked_in(&cache)).unwrap_or_default()
    }

    /// The versions in all places. Without downloads, those in the cache stand for the network's.
    pub(crate) async fn versions(&mut self) -> Result<Vec<Version>, Diagnostic> {
        let mut versions = Vec::new();
        for (index, (place, address)) in self.places()?.iter().enumerate() {
            match place {
                Place::Folder(folder) => {
                    versions.extend(layout::stored(folder, address).into_iter().map(|it| it.0));
                }
                _ if self.installer.settings.downloads => {
                    versions.extend_from_slice(self.listing(index, place, address).await?);
                }
                _ => versions.extend(self.cached().into_iter().map(|it| it.0)),
            }
        }
        Ok(versions)
    }

    /// Asks a place on the network once.
    pub(crate) async fn listing(
        &mut self,
        index: usize,
        place: &Place,
        address: &Address,
    ) -> Result<&[Version], Diagnostic> {
        let known = self.listings.iter().position(|(listed, _)| *listed == index);
        if known.is_none() {
            let web = self.installer.web();
            let versions = match place {
                Place::Mirror(url) => mirror::versions(web, url, address).await,
                Place::Oci => Err(Diagnostic::error("plumb does not support `oci_mirror`").with_hint(
                    "exclude the provider from that block, and offer it by a network or filesystem mirror",
                )),
                _ => registry::versions(web, address).await,
            };
            let versions =
                versions.map_err(|problem| self.within("list the versions of", None, problem))?;
            self.listings.push((index, versions));
        }
        Ok(&self.listings[known.unwrap_or(self.listings.len() - 1)].1)
    }

    /// Says which provider a problem is about.
    pub(crate) fn within(
        &self,
        action: &str,
        version: Option<&Version>,
        mut problem: Diagnostic,
    ) -> Diagnostic {
        let version = version.map(|version| format!(" {version}")).unwrap_or_default();
        problem.message = format!(
            "cannot {action} the Terraform provider {}{version}\n{}",
            self.address, problem.message
        );
        problem
    }

    pub(crate) fn not_found(&self, wanted: Option<&str>, mut versions: Vec<Version>) -> Diagnostic {
        const MOST_SHOWN: usize = 10;
        let (address, settings) = (&self.address, &self.installer.settings);
        let wanted = wanted.map(|wanted| format!(" {wanted}")).unwrap_or_default();
        let places = self.places().unwrap_or_default();
        let is_remote = places.iter().any(|(place, _)| !matches!(place, Place::Folder(_)));
        let subject = format!("the Terraform provider {address}{wanted}");
        if is_remote && !settings.downloads {
            return Diagnostic::error(format!(
                "{subject} is not installed, and automatic downloads are off"
            ))
            .with_hint("run `plumb install`, or set PLUMB_TF_MIRROR to a folder that has it");
        }
        let mut looked: Vec<String> = Vec::new();
        for place in places.iter().map(|(place, _)| place.to_string()) {
            if !looked.contains(&place) {
                looked.push(place);
            }
        }
        let message = match (looked.is_empty(), is_remote) {
            (true, _) => format!("{subject} is not installed"),
            (false, false) => format!("{subject} is not installed in {}", looked.join(" or ")),
            (false, true) => {
                format!("{subject} for {} is not in {}", platform(), looked.join(" or "))
            }
        };
        versions.sort();
        versions.dedup();
        let shown: Vec<String> =
            versions.iter().rev().take(MOST_SHOWN).rev().map(Version::to_string).collect();
        let more = if versions.len() > MOST_SHOWN { " and older ones" } else { "" };
        Diagnostic::error(message).with_hint(match () {
            () if !shown.is_empty() => format!("the versions there are {}{more}", shown.join(", ")),
            () if settings.only_mirrors.is_some() => format!(
                "while PLUMB_TF_MIRROR is set, providers come from there alone; unset it, or unpack \
                 this one into the mirror's folder {address}/VERSION/{}",
                platform()
            ),
            () if looked.is_empty() => {
                "no method of `provider_installation` in the Terraform CLI configuration includes it".into()
            }
            () => "check its address; OpenTofu's and Terraform's registries do not list the same providers".into(),
        })
    }
}
