//! `plumb version`.

use std::path::Path;

/// The Pulumi release whose behaviour plumb matches.
pub const PULUMI_VERSION: &str = "v3.260.0";

pub fn matched() -> semver::Version {
    semver::Version::new(3, 260, 0)
}

/// Under the name `pulumi` this is Pulumi's version, which its SDKs and CI actions check.
pub fn text() -> &'static str {
    let program = std::env::args_os().next().unwrap_or_default();
    if Path::new(&program).file_stem().is_some_and(|name| name == "pulumi") {
        PULUMI_VERSION
    } else {
        concat!("v", env!("CARGO_PKG_VERSION"))
    }
}
