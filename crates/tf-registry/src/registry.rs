//! The provider registry protocol.

use std::collections::BTreeMap;

use pgp::types::Timestamp;
use plumb_diag::Diagnostic;
use plumb_model::parse_version;
use plumb_net::{Url, printable};
use semver::Version;
use serde::Deserialize;

use crate::address::{DEFAULT_HOST, host_key};
use crate::hashes::{ByPlatform, Hashes, is_archive_hash};
use crate::layout::platform;
use crate::web::{MOST_DOCUMENT_BYTES, Web, failure, is_secure, join};
use crate::{Address, signature};

/// An archive to download.
pub(crate) struct Release {
    pub url: Url,
    /// It must have one of these. Only a mirror may give none.
    pub expected: Vec<String>,
    pub published: ByPlatform,
    pub signed_by: Option<String>,
}

#[derive(Deserialize)]
struct Versions {
    versions: Option<Vec<Listed>>,
    warnings: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
    protocols: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Download {
    filename: String,
    download_url: String,
    shasum: String,
    shasums_url: String,
    shasums_signature_url: Option<String>,
    signing_keys: Option<Keys>,
    /// OpenTofu's registry adds the hashes of each platform's unpacked files.
    packages: Option<BTreeMap<String, Package>>,
}

#[derive(Deserialize)]
struct Keys {
    gpg_public_keys: Option<Vec<Key>>,
}

#[derive(Deserialize)]
struct Key {
    ascii_armor: String,
}

#[derive(Deserialize)]
struct Package {
    hashes: Option<Vec<String>>,
}

/// The versions that speak a protocol of ours. The registry's warnings are passed on.
pub(crate) async fn versions(web: Web<'_>, address: &Address) -> Result<Vec<Version>, Diagnostic> {
    let url = endpoint(web, address, "versions").await?;
    let Some((answer, _)) = web.json::<Versions>(&url).await? else { return Ok(Vec::new()) };
    for warning in answer.warnings.iter().flatten() {
        let warning: String = warning.chars().filter(|c| !c.is_control() || *c == '\n').collect();
        web.settings.warn(format!("the registry says of {address}: {warning}"));
    }
    let is_spoken = |listed: &Listed| {
        let protocols = listed.protocols.as_deref().unwrap_or_default();
        let is_ours = |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
        protocols.is_empty() || protocols.iter().any(is_ours)
    };
    let spoken = answer.versions.into_iter().flatten().filter(is_spoken);
    Ok(spoken.filter_map(|listed| parse_version(&listed.version).ok()).collect())
}

/// This machine's archive, once the signed checksums vouch for it.
pub(crate) async fn release(
    web: Web<'_>,
    address: &Address,
    version: &Version,
) -> Result<Option<Release>, Diagnostic> {
    let path = format!("{version}/download/{}", platform().replace('_', "/"));
    let url = endpoint(web, address, &path).await?;
    let Some((download, url)) = web.json::<Download>(&url).await? else { return Ok(None) };
    let sums = fetch(&url, &download.shasums_url).await?;
    let signed_by = signer(web, address, &download, &url, &sums).await?;
    let sums = parse_sums(&sums);
    let hash = format!("zh:{}", download.shasum.to_ascii_lowercase());
    if sums.get(&download.filename) != Some(&hash) {
        let file = download.filename.escape_debug();
        return Err(Diagnostic::error(format!(
            "its checksums do not list {file} with the hash that the registry gives"
        )));
    }
    let mut published = by_platform(&sums, &download.filename);
    published.insert(platform(), Hashes { archive: Some(hash.clone()), files: None });
    for (platform, package) in download.packages.iter().flatten() {
        let listed = Hashes::from_list(package.hashes.as_deref().unwrap_or_default());
        if let Some(signed) = published.get_mut(platform).filter(|signed| signed.matches(&listed)) {
            signed.complete(&listed);
        }
    }
    let url = join(&url, &download.download_url)?;
    Ok(Some(Release { url, expected: vec![hash], published, signed_by }))
}

/// As for OpenTofu, only its own registry may list no key, and an expired key only earns a warning.
async fn signer(
    web: Web<'_>,
    address: &Address,
    download: &Download,
    base: &Url,
    sums: &[u8],
) -> Result<Option<String>, Diagnostic> {
    let enforces = |name| web.settings.variable(name) == Some("true");
    let keys = download.signing_keys.iter().flat_map(|keys| keys.gpg_public_keys.iter().flatten());
    let keys: Vec<&str> = keys.map(|key| key.ascii_armor.as_str()).collect();
    if keys.is_empty() {
        if address.host != DEFAULT_HOST || enforces("OPENTOFU_ENFORCE_GPG_VALIDATION") {
            return Err(Diagnostic::error("the registry lists no key to check its signature with"));
        }
        web.settings.warn(format!("{address} has no signing key, so only its checksum is checked"));
        return Ok(None);
    }
    let reference = download.shasums_signature_url.as_deref().filter(|url| !url.is_empty());
    let reference =
        reference.ok_or_else(|| Diagnostic::error("its checksums have no signature"))?;
    let signed = signature::verify(sums, &fetch(base, reference).await?, &keys, Timestamp::now())
        .map_err(Diagnostic::error)?;
    if signed.expired {
        let message = format!("the key {} that signed {address} has expired", signed.key_id);
        if enforces("OPENTOFU_ENFORCE_GPG_EXPIRATION") {
            return Err(
                Diagnostic::error(message).with_hint("OPENTOFU_ENFORCE_GPG_EXPIRATION is set")
            );
        }
        web.settings.warn(message);
    }
    Ok(Some(signed.key_id))
}

async fn fetch(base: &Url, reference: &str) -> Result<Vec<u8>, Diagnostic> {
    plumb_net::get(&join(base, reference)?, MOST_DOCUMENT_BYTES).await.map_err(failure)
}

/// The output of `sha256sum`, by file name.
fn parse_sums(text: &[u8]) -> BTreeMap<String, String> {
    let entry = |line: &str| {
        let (hash, name) = line.trim().split_once(char::is_whitespace)?;
        let hash = format!("zh:{}", hash.to_ascii_lowercase());
        let name = name.trim_start().trim_start_matches('*');
        is_archive_hash(&hash).then(|| (name.to_owned(), hash))
    };
    String::from_utf8_lossy(text).lines().filter_map(entry).collect()
}

/// The other platforms' archives are named as this machine's is.
fn by_platform(sums: &BTreeMap<String, String>, own_file: &str) -> ByPlatform {
    let Some((before, after)) = own_file.rsplit_once(&platform()) else { return ByPlatform::new() };
    let entry = |(file, hash): (&String, &String)| {
        let platform = file.strip_prefix(before)?.strip_suffix(after)?;
        Some((platform.to_owned(), Hashes { archive: Some(hash.clone()), files: None }))
    };
    sums.iter().filter_map(entry).collect()
}

async fn endpoint(web: Web<'_>, address: &Address, path: &str) -> Result<Url, Diagnostic> {
    let host = host_key(&address.host);
    let mut registries = web.hosts.registries.lock().await;
    if !registries.contains_key(&host) {
        registries.insert(host.clone(), discover(web, &host).await?);
    }
    join(&registries[&host], &format!("{}/{}/{path}", address.namespace, address.name))
}

async fn discover(web: Web<'_>, host: &str) -> Result<Url, Diagnostic> {
    let url = Url::parse(&format!("https://{host}/.well-known/terraform.json"))
        .map_err(|error| Diagnostic::error(format!("`{host}` is not a host: {error}")))?;
    let service = match web.config.services.get(host) {
        Some(configured) => configured.clone().map(|service| (service, url)),
        None => (web.json::<serde_json::Value>(&url).await?)
            .and_then(|(services, url)| Some((services["providers.v1"].as_str()?.to_owned(), url))),
    };
    let (service, url) = service.ok_or_else(|| {
        Diagnostic::error(format!("{host} has no provider registry"))
            .with_hint("check the host in the provider's address")
    })?;
    let base = join(&url, &format!("{}/", service.trim_end_matches('/')))?;
    if !is_secure(&base) {
        let base = printable(&base);
        return Err(Diagnostic::error(format!("the registry of {host} is at {base}, without TLS")));
    }
    Ok(base)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_checksum_files_give_only_well_formed_hashes() {
        let (own, hash) = (format!("x_{}.zip", platform()), "9F".repeat(32));
        plumb_fuzz::bytes(2000, &[format!("{hash}  {own}\r\n{hash} *x_os_arch.zip\n")], |text| {
            let published = by_platform(&parse_sums(text), &own);
            assert!(published.values().all(Hashes::is_well_formed));
            !published.is_empty()
        });
    }
}
