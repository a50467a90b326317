//! Fetches remote content into temporary files, where blocking code can read it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use plumb_diag::Diagnostic;
use plumb_limits::Limit;
use plumb_net::{Request, Url};
use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Value};
use tempfile::NamedTempFile;

const DOWNLOAD: Limit = Limit::new(Limit::ARCHIVE.bytes(), "a download");

/// Downloads each HTTP URI that an asset or archive needs, once.
pub async fn fetch_all(item: &Value) -> Result<BTreeMap<String, NamedTempFile>, Diagnostic> {
    let mut uris = BTreeSet::new();
    match item {
        Value::Asset(asset) => uris.extend(uri_of(asset)),
        Value::Archive(archive) => collect_uris(archive, &mut uris),
        _ => {}
    }
    let mut downloads = BTreeMap::new();
    for uri in uris {
        if let Some(url) =
            Url::parse(uri).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
        {
            let again =
                |error: &Failure, _| matches!(error, Failure::Network(e) if e.is_transient());
            let file = plumb_net::retry(|| fetch(&url), again).await;
            downloads.insert(
                uri.to_owned(),
                file.map_err(|error| Diagnostic::error(error.to_string()))?,
            );
        }
    }
    Ok(downloads)
}

/// A URI without the parts that may hold credentials.
pub fn shown(uri: &str) -> String {
    if let Ok(url) = Url::parse(uri) {
        return plumb_net::printable(&url);
    }
    let after_login = uri.rsplit('@').next().unwrap_or(uri);
    after_login.split(['?', '#']).next().unwrap_or(after_login).to_owned()
}

fn uri_of(asset: &Asset) -> Option<&str> {
    match &asset.source {
        AssetSource::Uri(uri) => Some(uri),
        _ => None,
    }
}

fn collect_uris<'a>(archive: &'a Archive, uris: &mut BTreeSet<&'a str>) {
    match &archive.source {
        ArchiveSource::Path(_) => {}
        ArchiveSource::Uri(uri) => drop(uris.insert(uri)),
        ArchiveSource::Entries(entries) => entries.values().for_each(|entry| match entry {
            ArchiveEntry::Asset(asset) => uris.extend(uri_of(asset)),
            ArchiveEntry::Archive(inner) => collect_uris(inner, uris),
        }),
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("cannot download an asset: {0}")]
    Network(#[from] plumb_net::Error),
    #[error("cannot store a downloaded asset: {0}")]
    Disk(#[from] io::Error),
}

async fn fetch(url: &Url) -> Result<NamedTempFile, Failure> {
    let mut response = Request::get(url.clone()).send().await?;
    let mut file = NamedTempFile::new()?;
    let (announced, mut received) = (response.length().unwrap_or(0), 0);
    while let Some(chunk) = response.chunk().await? {
        received += chunk.len() as u64;
        DOWNLOAD.admit("it", announced.max(received))?;
        file.write_all(&chunk)?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_malformed_uri_is_shown_without_its_credentials_too() {
        assert_eq!(super::shown("https://me:hunter2@host:port/a?token=b"), "host:port/a");
    }
}
