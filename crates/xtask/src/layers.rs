//! Keeps the pure crates pure, and the build on one cryptography library.

use std::collections::BTreeSet;
use std::process::Command;

use plumb_testkit::tools::repository;

use crate::Result;

const PURE: [&str; 16] = [
    "plumb-checkpoint",
    "plumb-classify",
    "plumb-codegen",
    "plumb-cty",
    "plumb-diag",
    "plumb-display",
    "plumb-drift",
    "plumb-lang-yaml",
    "plumb-model",
    "plumb-plan",
    "plumb-project",
    "plumb-schema",
    "plumb-state",
    "plumb-tf-state",
    "plumb-value",
    "plumb-yaml",
];
const IMPURE: [&str; 9] =
    ["fastrand", "fs-err", "getrandom", "hyper", "mio", "rand", "rand_core", "tempfile", "tokio"];
const SECOND_TLS: [&str; 3] = ["native-tls", "openssl-sys", "ring"];

pub fn run() -> Result<()> {
    let mut problems = Vec::new();
    for name in PURE {
        problems
            .extend(impurities(name, &dependencies(&["--package", name, "--edges", "normal"])?));
    }
    // Not the lock file, which also lists optional dependencies that nothing turns on.
    let built = dependencies(&["--workspace"])?;
    for name in SECOND_TLS.iter().filter(|name| built.contains(**name)) {
        problems.push(format!("{name} is in the build; `cargo tree --invert {name}` shows why"));
    }
    if !passes_bans()? {
        problems.push("a pure crate does not pass crates/xtask/pure/clippy.toml; see above".into());
    }
    if !problems.is_empty() {
        return Err(problems.join("\n").into());
    }
    println!("the {} pure crates are pure", PURE.len());
    Ok(())
}

fn impurities(name: &str, dependencies: &BTreeSet<String>) -> Vec<String> {
    let is_impure = |other: &&String| match other.starts_with("plumb") {
        true => !PURE.contains(&other.as_str()),
        false => IMPURE.contains(&other.as_str()),
    };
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
fn passes_bans() -> Result<bool> {
    let status = cargo()
        .env("CLIPPY_CONF_DIR", repository().join("crates/xtask/pure"))
        .args(["clippy", "--quiet", "--no-deps", "--lib", "--keep-going"])
        .args(PURE.iter().flat_map(|name| ["--package", name]))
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
    fn adapters_runtimes_and_randomness_are_impure() {
        let names = ["getrandom", "plumb-store", "plumb-value", "serde", "tokio"];
        assert_eq!(
            impurities("it", &names.map(String::from).into()),
            ["getrandom", "plumb-store", "tokio"]
                .map(|name| format!("it is pure, but depends on {name}"))
        );
    }
}
