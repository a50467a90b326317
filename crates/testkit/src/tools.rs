//! The tools that `scripts/test --setup` installs. Asking for a missing one fails the test.

use std::env;
use std::path::{Path, PathBuf};

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder that holds the tools. `scripts/test` works it out in the same way.
pub fn cache() -> PathBuf {
    variable("PLUMB_TEST_CACHE").unwrap_or_else(|| {
        let caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        caches.expect("set PLUMB_TEST_CACHE or HOME").join("plumb-test")
    })
}

/// The root of the repository.
pub fn repository() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("crates are two levels down").to_owned()
}

/// A path inside the cache, which must exist.
#[track_caller]
pub fn installed(relative: impl AsRef<Path>) -> PathBuf {
    let path = cache().join(relative);
    assert!(path.exists(), "{} is missing: run `scripts/test --setup`", path.display());
    path
}

pub(crate) const MIRROR: &str = "conda/plugins";

/// A Terraform filesystem mirror with `random`, `local`, `tls`, `time`, `null` and `helm`.
#[track_caller]
pub fn terraform_mirror() -> PathBuf {
    installed(MIRROR)
}

/// The address of one of the mirror's providers.
pub fn terraform_source(name: &str) -> String {
    format!("registry.terraform.io/hashicorp/{name}")
}

/// The version of a provider in the mirror.
#[track_caller]
pub fn terraform_version(name: &str) -> String {
    let version = only_entry(&installed(Path::new(MIRROR).join(terraform_source(name))));
    version.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The binary of a provider in the mirror.
#[track_caller]
pub fn terraform_provider(name: &str) -> PathBuf {
    let versions = installed(Path::new(MIRROR).join(terraform_source(name)));
    only_entry(&only_entry(&only_entry(&versions)))
}

/// The `packages:` section of a project that uses these providers of the mirror.
#[track_caller]
pub fn terraform_packages(names: &[&str]) -> String {
    let mut section = String::from("packages:\n");
    for name in names {
        let (source, version) = (terraform_source(name), terraform_version(name));
        section += &format!(
            "  \"{name}\":\n    source: terraform-provider\n    parameters: [{source}, {version}]\n"
        );
    }
    section
}

/// OpenTofu.
#[track_caller]
pub fn tofu() -> PathBuf {
    installed("conda/bin/tofu")
}

/// The interpreter of an environment with the packages of `tests/providers/requirements.txt`.
#[track_caller]
pub fn python() -> PathBuf {
    installed("python/bin/python")
}

/// A program built from `tests/providers`, such as `pulumi-resource-example`.
#[track_caller]
pub fn test_provider(file_name: &str) -> PathBuf {
    installed(Path::new("providers").join(file_name))
}

/// The real Pulumi CLI that `PULUMI_PEER` names, with its plugins beside it. When there is none,
/// says on the terminal that the calling test compares nothing.
#[track_caller]
pub fn pulumi_peer() -> Option<PathBuf> {
    let Some(peer) = variable("PULUMI_PEER") else {
        say_skipped("set PULUMI_PEER to the path of a Pulumi CLI");
        return None;
    };
    assert!(peer.is_file(), "PULUMI_PEER names {}, which is not a file", peer.display());
    Some(peer)
}

/// The Terraform examples in the checkout of a vendor's provider that the variable `name` gives.
/// When it is unset, says on the terminal that the calling test runs none.
#[track_caller]
pub fn vendor_examples(name: &str) -> Vec<PathBuf> {
    let Some(checkout) = variable(name) else {
        say_skipped(&format!("set {name} to a checkout of the vendor's Terraform provider"));
        return Vec::new();
    };
    let (mut pending, mut found) = (vec![checkout.join("examples")], Vec::new());
    while let Some(path) = pending.pop() {
        pending.extend(path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        found.extend(path.extension().is_some_and(|it| it == "tf").then_some(path));
    }
    assert!(!found.is_empty(), "{name} names {}, which has no examples", checkout.display());
    found.sort();
    found
}

pub(crate) fn say_skipped(remedy: &str) {
    let thread = std::thread::current();
    let note = format!("SKIPPED {}: {remedy} to run it\n", thread.name().unwrap_or("a test"));
    // Not `eprintln!`, whose output the test harness hides for a test that passes.
    let _ = std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes());
}

#[track_caller]
fn only_entry(folder: &Path) -> PathBuf {
    let entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
    match entries.as_slice() {
        [entry] => entry.path(),
        _ => panic!("{} should hold one entry: run `scripts/test --setup`", folder.display()),
    }
}
