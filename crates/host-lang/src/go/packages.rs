//! Looks through the modules that `go.mod` requires for the libraries of providers.

use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;
use plumb_model::parse_version;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::go;
use crate::packages::{Implied, Inventory};
use crate::site::Site;
use crate::tool;

const SDK: &str = "github.com/pulumi/pulumi/sdk/v3";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GoMod {
    require: Option<Vec<Module>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Module {
    path: String,
    #[serde(default)]
    version: String,
    dir: Option<PathBuf>,
}

pub(crate) async fn inventory(site: &Site) -> Result<Inventory, Diagnostic> {
    let files: Vec<GoMod> = ask(site, ["mod", "edit", "-json"]).await?;
    let required: Vec<Module> = files.into_iter().flat_map(|it| it.require).flatten().collect();
    let mut inventory = Inventory::default();
    if required.is_empty() {
        return Ok(inventory);
    }
    let paths = required.iter().map(|module| module.path.as_str());
    let vendor = site.folder_with("go.mod").map(|folder| folder.join("vendor"));
    let modules: Vec<Module> =
        ask(site, ["list", "-m", "-e", "-json"].into_iter().chain(paths)).await?;
    for Module { path, version, dir } in modules {
        if path == SDK {
            inventory.depend_on(&path, &version);
            continue;
        }
        let folder = dir.or_else(|| Some(vendor.as_ref()?.join(&path)));
        let file = folder.as_deref().and_then(plugin_file).and_then(|file| inventory.read(&file));
        // github.com/pulumi/pulumi-aws/sdk/v7
        let name =
            path.split('/').nth(2).and_then(|repository| Some(repository.split_once('-')?.1));
        let implied = Implied { name, version: released(&version) };
        inventory.add((&path, &version), file.unwrap_or_default(), implied);
    }
    Ok(inventory)
}

/// Go prints one JSON document after another.
async fn ask<'a, T: DeserializeOwned>(
    site: &Site,
    arguments: impl IntoIterator<Item = &'a str>,
) -> Result<Vec<T>, Diagnostic> {
    let mut go = go(site)?;
    go.args(arguments);
    let output = tool::output(go).await?;
    let documents: Result<_, _> = serde_json::Deserializer::from_str(&output).into_iter().collect();
    documents.map_err(|cause| Diagnostic::error(format!("Go did not list the modules: {cause}")))
}

fn plugin_file(module: &Path) -> Option<PathBuf> {
    let children = |folder: PathBuf| {
        let mut paths: Vec<_> =
            folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    let folders = [module.to_owned(), module.join("go")].into_iter();
    let folders = folders.chain(children(module.join("go"))).chain(children(module.to_owned()));
    folders.map(|folder| folder.join("pulumi-plugin.json")).find(|file| file.is_file())
}

/// The release that a module's version stands for. A pseudo-version, which names a commit, counts
/// up from the release before it.
fn released(version: &str) -> Option<String> {
    let parsed = parse_version(version.trim_end_matches("+incompatible")).ok()?;
    let mut parts = parsed.pre.rsplit(['-', '.']).skip(1);
    let is_time = |part: &str| part.len() == 14 && part.bytes().all(|byte| byte.is_ascii_digit());
    if !parts.next().is_some_and(is_time) {
        return Some(parsed.to_string());
    }
    let release = (parsed.major, parsed.minor, parsed.patch.saturating_sub(1));
    ((parsed.major, parsed.minor, parsed.patch) != (0, 0, 0))
        .then(|| format!("{}.{}.{}", release.0, release.1, release.2))
}

#[cfg(test)]
mod tests {
    use super::released;

    #[test]
    fn a_commit_stands_for_the_release_before_it() {
        assert_eq!(released("v4.16.7").as_deref(), Some("4.16.7"));
        assert_eq!(released("v1.0.0-beta.2").as_deref(), Some("1.0.0-beta.2"));
        assert_eq!(released("v1.29.1-0.20200403140640-efb5e2a48a86").as_deref(), Some("1.29.0"));
        assert_eq!(released("v0.0.0-20200403140640-efb5e2a48a86"), None);
    }

    #[test]
    fn fuzzed_module_versions_give_a_release_or_none() {
        let samples = ["v1.29.1-0.20200403140640-efb5e2a48a86", "v2.0.0-rc.1+incompatible"];
        plumb_fuzz::text(3000, &samples, |text| {
            let Some(release) = released(text) else { return false };
            assert!(super::parse_version(&release).is_ok(), "{release}");
            true
        });
    }
}
