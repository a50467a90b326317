//! Libraries that a cluster installs.

use plumb_provider_sdk::Data;

#[derive(Data)]
pub(crate) struct Library {
    cran: Option<CranLibrary>,
    egg: Option<String>,
    jar: Option<String>,
    maven: Option<MavenLibrary>,
    pypi: Option<PypiLibrary>,
    requirements: Option<String>,
    whl: Option<String>,
}

#[derive(Data)]
pub(crate) struct CranLibrary {
    package: String,
    repo: Option<String>,
}

#[derive(Data)]
pub(crate) struct MavenLibrary {
    coordinates: String,
    exclusions: Option<Vec<String>>,
    repo: Option<String>,
}

#[derive(Data)]
pub(crate) struct PypiLibrary {
    package: String,
    repo: Option<String>,
}
