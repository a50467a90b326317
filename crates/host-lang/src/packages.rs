//! The libraries that code has installed, and the provider plugins that they call for.

use std::collections::BTreeSet;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_model::{PackageSpec, Parameterization, parse_version};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::site::read_text;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Inventory {
    /// Pulumi's SDK, and the libraries of providers.
    pub dependencies: BTreeSet<Dependency>,
    pub packages: BTreeSet<PackageSpec>,
    /// A problem for each library that names its plugin wrongly.
    pub problems: Diagnostics,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Dependency {
    pub name: String,
    pub version: String,
}

/// `pulumi-plugin.json`, or the `pulumi` section of `package.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PluginFile {
    pub resource: bool,
    pub name: Option<String>,
    pub version: Option<String>,
    server: Option<String>,
    parameterization: Option<Parameters>,
}

#[derive(Deserialize)]
struct Parameters {
    name: String,
    version: String,
    #[serde(default)]
    value: String,
}

/// The name and version of a plugin whose library does not spell them out.
pub(crate) struct Implied<'a> {
    pub name: Option<&'a str>,
    pub version: Option<String>,
}

impl Inventory {
    pub(crate) fn depend_on(&mut self, name: &str, version: &str) {
        self.dependencies.insert(Dependency { name: name.into(), version: version.into() });
    }

    /// Notes a library, and the plugin that it calls for if there is one.
    pub(crate) fn add(&mut self, library: (&str, &str), file: PluginFile, implied: Implied) {
        if !file.resource {
            return;
        }
        self.depend_on(library.0, library.1);
        match file.into_spec(implied) {
            Ok(spec) => drop(self.packages.insert(spec)),
            Err(cause) => self.problems.push(Diagnostic::error(format!(
                "cannot tell which plugin the library `{}` needs: {cause}",
                library.0
            ))),
        }
    }

    /// Reads a JSON file, or notes why it cannot be read.
    pub(crate) fn read<T: DeserializeOwned>(&mut self, path: &Path) -> Option<T> {
        read_json(path).map_err(|problem| self.problems.push(problem)).ok()
    }
}

impl PluginFile {
    /// For a provider's library that is older than the file.
    pub(crate) fn implied() -> Self {
        PluginFile { resource: true, ..PluginFile::default() }
    }

    fn into_spec(self, implied: Implied) -> Result<PackageSpec, String> {
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let name = given(self.name).or(implied.name.map(str::to_owned));
        let version = given(self.version).or(implied.version);
        let parameters = |given: Parameters| -> Result<_, String> {
            Ok(Parameterization {
                name: given.name,
                version: parse_version(&given.version)?,
                value: STANDARD.decode(given.value).map_err(|_| "its `value` is not base64")?,
            })
        };
        Ok(PackageSpec {
            version: version.as_deref().map(parse_version).transpose()?,
            download_url: given(self.server),
            parameterization: self.parameterization.map(parameters).transpose()?,
            ..PackageSpec::named(name.ok_or("it gives the plugin no `name`")?)
        })
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Diagnostic> {
    let text = read_text(path)?;
    serde_json::from_str(&text).map_err(|error| {
        let file = SourceFile::new(path.display().to_string(), text.as_str());
        Diagnostic::error(format!("the file is malformed: {error}"))
            .at(file.span_at(error.line().max(1), error.column().max(1)))
            .with_hint("reinstall the library that it belongs to")
    })
}
