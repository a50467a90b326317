//! Asks an interpreter for the libraries of providers.

use std::path::PathBuf;
use std::process::Command;

use plumb_diag::Diagnostic;
use serde::Deserialize;

use crate::packages::{Implied, Inventory, PluginFile};
use crate::{site, tool};

const SCRIPT: (&str, &str) = ("distributions.py", include_str!("../../bootstrap/distributions.py"));
const WITHOUT_PLUGIN: [&str; 2] = ["pulumi-policy", "pulumi-esc-sdk"];

#[derive(Deserialize)]
struct Distribution {
    name: String,
    version: Option<String>,
    plugin: Option<PathBuf>,
}

pub(super) async fn inventory(mut python: Command) -> Result<Inventory, Diagnostic> {
    let folder = site::scratch(&[SCRIPT])?;
    python.arg(folder.path().join(SCRIPT.0));
    let output = tool::output(python).await?;
    // Start-up hooks of the environment may print first.
    let distributions: Vec<Distribution> =
        serde_json::from_str(output.lines().last().unwrap_or("")).map_err(|cause| {
            Diagnostic::error(format!("Python did not list its libraries: {cause}"))
        })?;

    let mut inventory = Inventory::default();
    for Distribution { name, version, plugin } in distributions {
        let version = version.unwrap_or_default();
        let suffix = name.strip_prefix("pulumi-");
        let file = match plugin {
            _ if name == "pulumi" || WITHOUT_PLUGIN.contains(&name.as_str()) => {
                inventory.depend_on(&name, &version);
                continue;
            }
            Some(path) => inventory.read(&path),
            None => suffix.map(|_| PluginFile::implied()),
        };
        let implied = Implied { name: suffix.or(Some(&name)), version: Some(semantic(&version)) };
        inventory.add((&name, &version), file.unwrap_or_default(), implied);
    }
    Ok(inventory)
}

/// A PEP 440 version in the form that the plugin of the same release has. What has no such form
/// stays as it is.
fn semantic(version: &str) -> String {
    let (rest, dev) = version.split_once(".dev").map_or((version, None), |(a, b)| (a, Some(b)));
    let (rest, post) = rest.split_once(".post").map_or((rest, None), |(a, b)| (a, Some(b)));
    let kinds = [("a", "alpha"), ("b", "beta"), ("rc", "rc")].into_iter();
    let mut previews = kinds.filter_map(|(mark, kind)| {
        rest.split_once(mark).map(|(release, number)| (release, format!("-{kind}.{number}")))
    });
    let (release, preview) = previews.next().unwrap_or((rest, String::new()));
    if !release.split('.').all(|part| part.parse::<u64>().is_ok()) {
        return version.to_owned();
    }
    let padding = ".0".repeat(2usize.saturating_sub(release.matches('.').count()));
    let labels = [("post", post), ("dev", dev)].into_iter();
    let build: String = labels.filter_map(|(label, it)| Some(format!("{label}{}", it?))).collect();
    format!("{release}{padding}{preview}{}{build}", if build.is_empty() { "" } else { "+" })
}

#[cfg(test)]
mod tests {
    use super::semantic;

    #[test]
    fn python_versions_become_those_of_their_plugins() {
        for (python, plugin) in [
            ("4.16.7", "4.16.7"),
            ("1.2", "1.2.0"),
            ("3.31.0a1605189729", "3.31.0-alpha.1605189729"),
            ("1.0b2", "1.0.0-beta.2"),
            ("2.0.0rc1.post3.dev4", "2.0.0-rc.1+post3dev4"),
            ("0.1.dev7", "0.1.0+dev7"),
            ("1!2.0", "1!2.0"),
        ] {
            assert_eq!(semantic(python), plugin);
        }
    }

    #[test]
    fn fuzzed_versions_are_converted_or_kept() {
        plumb_fuzz::text(3000, &["2.0.0rc1.post3.dev4", "1.0b2", "3.31.0a16"], |text| {
            plumb_model::parse_version(&semantic(text)).is_ok()
        });
    }
}
