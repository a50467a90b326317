//! What an entry of a project's `packages` stands for.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_diag::Diagnostic;
use plumb_model::{PackageDeclaration, PackageSpec, Parameterization, parse_version};
use plumb_schema::{JsonSchema, PackageSchema};
use semver::Version;

const EXECUTABLE_PREFIX: &str = "pulumi-resource-";

pub(crate) fn is_path(source: &str) -> bool {
    source.starts_with(['.', '/'])
}

pub(crate) fn executable_name(plugin: &str) -> String {
    format!("{EXECUTABLE_PREFIX}{plugin}")
}

/// The plugin to start. One that is a path goes by the entry's key until it has named itself.
pub(crate) fn base_plugin(declared: &PackageDeclaration) -> Result<PackageSpec, Diagnostic> {
    let (name, suffix) = match declared.source.split_once('@') {
        _ if is_path(&declared.source) => (declared.name.as_str(), None),
        Some((name, version)) => (name, Some(version)),
        None => (declared.source.as_str(), None),
    };
    if name.contains(['/', ':']) {
        let message = format!(
            "`{}` is in a Git repository or a package registry, from which plumb does not install",
            declared.source
        );
        return Err(Diagnostic::error(message)
            .with_hint("give the name of a plugin, or a path that starts with `./`"));
    }
    Ok(PackageSpec {
        version: version(declared.version.as_deref().or(suffix))?,
        download_url: declared.download_url.clone(),
        checksums: declared.checksums.clone(),
        ..PackageSpec::named(name)
    })
}

/// The package that `schema` describes, as served by the plugin `base`.
pub(crate) fn described_by(
    schema: &JsonSchema,
    base: PackageSpec,
    has_parameters: bool,
) -> Result<PackageSpec, Diagnostic> {
    let name = schema.name();
    let fault = |what| Diagnostic::error(format!("the schema of the package `{name}` {what}"));
    if schema.is_extension() {
        return Err(fault("makes it an extension package, which plumb does not support"));
    }
    let download_url = base.download_url.or_else(|| schema.download_url().map(str::to_owned));
    let own_version = version(schema.version())?;
    let spec = PackageSpec { download_url, checksums: base.checksums, ..PackageSpec::default() };
    let Some(plugin) = schema.base_plugin() else {
        if has_parameters {
            return Err(fault(
                "has no `parameterization`, so the entry's `parameters` would be lost",
            ));
        }
        return Ok(PackageSpec {
            plugin: name.to_owned(),
            version: own_version.or(base.version),
            ..spec
        });
    };
    Ok(PackageSpec {
        plugin: plugin.name.clone(),
        version: version(plugin.version.as_deref())?.or(base.version),
        parameterization: Some(Parameterization {
            name: name.to_owned(),
            version: own_version
                .ok_or_else(|| fault("has no version, which a parameterized package needs"))?,
            value: STANDARD
                .decode(&plugin.parameter)
                .map_err(|_| fault("has a `parameter` that is not base64"))?,
        }),
        ..spec
    })
}

/// The program of an entry that is a path: that file, or in that folder the plugin named after the
/// entry, or else the only plugin there.
pub(crate) fn executable(root: &Path, declared: &PackageDeclaration) -> PathBuf {
    let path: PathBuf = root.join(&declared.source).components().collect();
    let Ok(entries) = path.read_dir() else { return path };
    let plugins = entries
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(EXECUTABLE_PREFIX));
    match plugins.collect::<Vec<_>>().as_slice() {
        [only] => only.path(),
        _ => path.join(executable_name(&declared.name)),
    }
}

pub(crate) fn missing(plugin: &str, executable: &Path) -> Diagnostic {
    let path = executable.display();
    Diagnostic::error(format!(
        "the provider `{plugin}` should be at {path}, but there is no such file"
    ))
    .with_hint("build it, or correct its path in Pulumi.yaml")
}

fn version(text: Option<&str>) -> Result<Option<Version>, Diagnostic> {
    text.filter(|text| !text.is_empty()).map(parse_version).transpose().map_err(Diagnostic::error)
}
