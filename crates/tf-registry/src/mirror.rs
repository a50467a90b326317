//! The network mirror protocol. A mirror has hashes, but no signatures.

use std::collections::BTreeMap;

use plumb_diag::Diagnostic;
use plumb_model::parse_version;
use plumb_net::Url;
use semver::Version;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Address;
use crate::hashes::Hashes;
use crate::layout::platform;
use crate::registry::Release;
use crate::web::{Web, join};

#[derive(Deserialize)]
struct Index {
    versions: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Archives {
    archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize)]
struct Archive {
    url: String,
    hashes: Option<Vec<String>>,
}

pub(crate) async fn versions(
    web: Web<'_>,
    mirror: &Url,
    address: &Address,
) -> Result<Vec<Version>, Diagnostic> {
    let index = web.json::<Index>(&document(mirror, address, "index")?).await?;
    let listed = index.iter().flat_map(|(index, _)| index.versions.keys());
    Ok(listed.filter_map(|version| parse_version(version).ok()).collect())
}

pub(crate) async fn release(
    web: Web<'_>,
    mirror: &Url,
    address: &Address,
    version: &Version,
) -> Result<Option<Release>, Diagnostic> {
    let url = document(mirror, address, &version.to_string())?;
    let Some((Archives { archives }, url)) = web.json(&url).await? else { return Ok(None) };
    let Some(own) = archives.get(&platform()) else { return Ok(None) };
    let hashes = |(platform, archive): (&String, &Archive)| {
        let hashes = Hashes::from_list(archive.hashes.as_deref()?);
        hashes.is_well_formed().then(|| (platform.clone(), hashes))
    };
    Ok(Some(Release {
        url: join(&url, &own.url)?,
        expected: own.hashes.clone().unwrap_or_default(),
        published: archives.iter().filter_map(hashes).collect(),
        signed_by: None,
    }))
}

fn document(mirror: &Url, address: &Address, name: &str) -> Result<Url, Diagnostic> {
    // Without the dot, a host with a port would be read as a scheme.
    join(mirror, &format!("./{address}/{name}.json"))
}
