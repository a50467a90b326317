//! Holds the crates to the layers of `ARCHITECTURE.md`, and the build to one cryptography library.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use plumb_testkit::Json;
use plumb_testkit::tools::repository;

use crate::Result;

const IMPURE: [&str; 9] =
    ["fastrand", "fs-err", "getrandom", "hyper", "mio", "rand", "rand_core", "tempfile", "tokio"];
const SECOND_TLS: [&str; 3] = ["native-tls", "openssl-sys", "ring"];

/// The number of each package's layer. The first is the pure one.
type Layers = BTreeMap<String, usize>;

pub fn run() -> Result<()> {
    let layers = layers_in(&std::fs::read_to_string(repository().join("ARCHITECTURE.md"))?);
    let metadata = cargo().args(["metadata", "--no-deps", "--format-version=1"]).output()?;
    let mut problems = misplaced(&layers, &serde_json::from_slice(&metadata.stdout)?);
    let pure: Vec<&str> = layers.keys().filter(|name| layers[*name] == 0).map(|it| &**it).collect();
    for name in &pure {
        problems
            .extend(impurities(name, &dependencies(&["--package", name, "--edges", "normal"])?));
    }
    // Not the lock file, which also lists optional dependencies that nothing turns on.
    let built = dependencies(&["--workspace"])?;
    for name in SECOND_TLS.iter().filter(|name| built.contains(**name)) {
        problems.push(format!("{name} is in the build; `cargo tree --invert {name}` shows why"));
    }
    if !passes_bans(&pure)? {
        problems.push("a pure crate does not pass crates/xtask/pure/clippy.toml; see above".into());
    }
    if !problems.is_empty() {
        return Err(problems.join("\n").into());
    }
    println!("the {} crates keep to their layers, and {} are pure", layers.len(), pure.len());
    Ok(())
}

/// Reads the table whose first column names the layer, where one begins, and whose second the crates.
fn layers_in(page: &str) -> Layers {
    let (mut layers, mut count) = (Layers::new(), 0);
    for line in page.lines() {
        let ["", layer, crates, _job, ""] = line.split('|').collect::<Vec<_>>()[..] else {
            continue;
        };
        count += usize::from(layer.contains("**"));
        for name in crates.split('`').skip(1).step_by(2) {
            let prefix = if matches!(name, "plumb" | "xtask") { "" } else { "plumb-" };
            layers.insert(format!("{prefix}{name}"), count.saturating_sub(1));
        }
    }
    layers
}

/// Tests may use any crate.
fn misplaced(layers: &Layers, metadata: &Json) -> Vec<String> {
    let (mut problems, mut unseen) = (Vec::new(), layers.clone());
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let name = package["name"].as_str().unwrap_or_default();
        let Some(layer) = unseen.remove(name) else {
            problems.push(format!("ARCHITECTURE.md does not list {name}"));
            continue;
        };
        let needed = package["dependencies"].as_array().into_iter().flatten();
        let needed = needed.filter(|it| it["kind"] != "dev").filter_map(|it| it["name"].as_str());
        let later = needed.filter(|other| layers.get(*other).is_some_and(|other| *other > layer));
        problems.extend(later.map(|other| format!("{name} depends on {other}, of a later layer")));
    }
    problems
        .extend(unseen.keys().map(|name| format!("ARCHITECTURE.md lists {name}, which is gone")));
    problems
}

fn impurities(name: &str, dependencies: &BTreeSet<String>) -> Vec<String> {
    let is_impure = |other: &&String| IMPURE.contains(&other.as_str());
    let problem = |other| format!("{name} is pure, but depends on {other}");
    dependencies.iter().filter(is_impure).map(problem).collect()
}

fn dependencies(selection: &[&str]) -> Result<BTreeSet<String>> {
    // With features unified over the workspace, the tree of any package is that of all.
    let output = cargo()
        .env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION")
        .args(["tree", "--prefix", "none"])
        .args(selection)
        .output()?;
    if !output.status.success() {
        return Err(
            format!("cargo tree failed:\n{}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    let lines = String::from_utf8(output.stdout)?;
    Ok(lines.lines().filter_map(|line| Some(line.split_once(' ')?.0.to_owned())).collect())
}

/// Runs clippy on the pure libraries, without their tests, under a configuration of their own.
fn passes_bans(pure: &[&str]) -> Result<bool> {
    let status = cargo()
        .env("CLIPPY_CONF_DIR", repository().join("crates/xtask/pure"))
        .args(["clippy", "--quiet", "--no-deps", "--lib", "--keep-going"])
        .args(pure.iter().flat_map(|name| ["--package", name]))
        .args(["--", "-Dclippy::disallowed_methods", "-Dclippy::disallowed_types"])
        .status()?;
    Ok(status.success())
}

pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(repository());
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crate_must_be_listed_and_depend_on_no_later_layer() {
        let layers =
            layers_in("| **Pure** | `a`, `gone` | `x` |\n| | `b` | |\n| **Next** | `c` | |");
        let packages = plumb_testkit::json!({"packages": [
            {"name": "plumb-a", "dependencies": [{"name": "plumb-b"}, {"name": "plumb-c", "kind": "dev"}]},
            {"name": "plumb-b", "dependencies": [{"name": "plumb-c"}, {"name": "serde"}]},
            {"name": "plumb-c", "dependencies": [{"name": "plumb-a"}]},
            {"name": "plumb-new"},
        ]});
        let expected = [
            "plumb-b depends on plumb-c, of a later layer",
            "ARCHITECTURE.md does not list plumb-new",
            "ARCHITECTURE.md lists plumb-gone, which is gone",
        ];
        assert_eq!(misplaced(&layers, &packages), expected);
    }

    #[test]
    fn runtimes_and_randomness_are_impure() {
        let names = ["getrandom", "plumb-value", "serde", "tokio"];
        assert_eq!(
            impurities("it", &names.map(String::from).into()),
            ["getrandom", "tokio"].map(|name| format!("it is pure, but depends on {name}"))
        );
    }
}
