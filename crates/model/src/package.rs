//! Which provider plugin serves a package, and how a provider resource records that.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_diag::Span;
use plumb_value::{PropertyMap, Value};
use semver::Version;

/// The input of a provider resource that belongs to the engine.
pub const INTERNAL_KEY: &str = "__internal";

/// The base plugin of every package that is a Terraform provider.
pub const TERRAFORM_PLUGIN: &str = "terraform-provider";

/// A provider plugin, and for a parameterized one the package that it is to serve.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageSpec {
    /// The plugin's name; that of the base plugin if parameterized.
    pub plugin: String,
    pub version: Option<Version>,
    pub download_url: Option<String>,
    /// Hex SHA-256 by `<os>-<arch>`.
    pub checksums: BTreeMap<String, String>,
    pub parameterization: Option<Parameterization>,
    /// Variables to read, each with the name that the provider process gets its value under.
    pub environment_mappings: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parameterization {
    pub name: String,
    pub version: Version,
    pub value: Vec<u8>,
}

/// An entry of a project's `packages`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PackageDeclaration {
    /// The key, by which the program names the package.
    pub name: String,
    /// A plugin's name or a path.
    pub source: String,
    pub version: Option<String>,
    pub parameters: Vec<String>,
    pub download_url: Option<String>,
    pub checksums: BTreeMap<String, String>,
    pub span: Option<Span>,
}

/// Reads a version as Pulumi does: a leading `v` and missing parts are fine.
pub fn parse_version(text: &str) -> Result<Version, String> {
    let bare = text.trim().trim_start_matches('v');
    let padding = ".0".repeat(2usize.saturating_sub(bare.matches('.').count()));
    Version::parse(&format!("{bare}{padding}"))
        .map_err(|error| format!("`{text}` is not a version: {error}"))
}

impl PackageSpec {
    pub fn named(plugin: impl Into<String>) -> Self {
        PackageSpec { plugin: plugin.into(), ..PackageSpec::default() }
    }

    /// The first part of the package's type tokens.
    pub fn package(&self) -> &str {
        self.parameterization.as_ref().map_or(&self.plugin, |parameters| &parameters.name)
    }

    pub fn package_version(&self) -> Option<&Version> {
        self.parameterization
            .as_ref()
            .map(|parameters| &parameters.version)
            .or(self.version.as_ref())
    }

    /// `default`, then the version and the download URL with `_` for whatever a name cannot hold.
    pub fn default_provider_name(&self) -> String {
        let mut name = String::from("default");
        if let Some(version) = self.package_version() {
            name += &format!("_{}_{}_{}", version.major, version.minor, version.patch);
            for label in version
                .pre
                .split('.')
                .chain(version.build.split('.'))
                .filter(|label| !label.is_empty())
            {
                name.extend(["_", label]);
            }
        }
        if let Some(url) = &self.download_url {
            let part = |text: &str| {
                text.replace(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c), "_")
            };
            let parts: Vec<String> =
                url.split('/').filter(|text| !text.is_empty()).map(part).collect();
            name.extend(["_", &parts.join("/")]);
        }
        name
    }

    /// Records the spec in a provider resource's inputs.
    pub fn write_to(&self, inputs: &mut PropertyMap) {
        let strings = |map: &BTreeMap<String, String>| {
            let entries = map.iter().map(|(key, text)| (key.clone(), Value::from(text.as_str())));
            (!map.is_empty()).then(|| Value::Object(entries.collect()))
        };
        let parameters = self.parameterization.as_ref();
        let fields = [
            ("pluginDownloadURL", self.download_url.as_deref().map(Value::from)),
            ("pluginChecksums", strings(&self.checksums)),
            ("envVarMappings", strings(&self.environment_mappings)),
            ("name", parameters.map(|_| self.plugin.as_str().into())),
            (
                "version",
                parameters.and(self.version.as_ref()).map(|version| version.to_string().into()),
            ),
            (
                "parameterization",
                parameters.map(|parameters| STANDARD.encode(&parameters.value).into()),
            ),
        ];
        let internal: PropertyMap =
            fields.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
        if let Some(version) = self.package_version() {
            inputs.insert("version".into(), version.to_string().into());
        }
        if !internal.is_empty() || self.version.is_some() {
            inputs.insert(INTERNAL_KEY.into(), internal.into());
        }
    }

    /// The spec in the inputs of a provider resource of `package`.
    pub fn read_from(package: &str, inputs: &PropertyMap) -> Result<Self, String> {
        // Old states keep the download URL among the provider's own inputs.
        let internal = inputs.get(INTERNAL_KEY).and_then(|value| value.reveal().as_object());
        let mut spec = PackageSpec {
            download_url: text(internal.unwrap_or(inputs), "pluginDownloadURL")?.map(str::to_owned),
            version: text(inputs, "version")?.map(parse_version).transpose()?,
            ..PackageSpec::named(package)
        };
        let Some(internal) = internal else { return Ok(spec) };
        spec.checksums = text_map(internal, "pluginChecksums")?;
        spec.environment_mappings = text_map(internal, "envVarMappings")?;
        if let Some(name) = text(internal, "name")? {
            name.clone_into(&mut spec.plugin);
        }
        if let Some(encoded) = text(internal, "parameterization")? {
            spec.parameterization = Some(Parameterization {
                name: package.to_owned(),
                version: spec
                    .version
                    .take()
                    .ok_or("a parameterized provider must have a `version`")?,
                value: STANDARD
                    .decode(encoded)
                    .map_err(|error| format!("`parameterization` is not base64: {error}"))?,
            });
            spec.version = text(internal, "version")?.map(parse_version).transpose()?;
        }
        Ok(spec)
    }
}

fn text<'a>(map: &'a PropertyMap, key: &str) -> Result<Option<&'a str>, String> {
    match map.get(key).map(Value::reveal) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.as_str()).filter(|text| !text.is_empty())),
        Some(other) => Err(format!("`{key}` must be a string, not {}", other.kind())),
    }
}

fn text_map(map: &PropertyMap, key: &str) -> Result<BTreeMap<String, String>, String> {
    let Some(value) = map.get(key) else { return Ok(BTreeMap::new()) };
    let entries = value.as_object().ok_or_else(|| format!("`{key}` must be an object"))?;
    entries
        .keys()
        .map(|name| Ok((name.clone(), text(entries, name)?.unwrap_or_default().to_owned())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameterized_spec_survives_a_provider_resource() {
        let parameters = Parameterization {
            name: "random".into(),
            version: Version::new(3, 9, 0),
            value: b"{}".into(),
        };
        let spec = PackageSpec {
            version: Some(Version::new(1, 0, 2)),
            parameterization: Some(parameters),
            environment_mappings: [("MINE".into(), "THEIRS".into())].into(),
            ..PackageSpec::named(TERRAFORM_PLUGIN)
        };
        let mut inputs = PropertyMap::new();
        spec.write_to(&mut inputs);
        assert_eq!(inputs["version"], "3.9.0".into());
        assert_eq!(PackageSpec::read_from("random", &inputs), Ok(spec.clone()));
        assert_eq!(spec.default_provider_name(), "default_3_9_0");
    }
}
