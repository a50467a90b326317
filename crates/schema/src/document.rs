//! A package's schema in Pulumi's JSON format.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use plumb_value::TypeToken;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::bind::Binder;
use crate::section::Section;
use crate::spec::{ConfigSpec, PackageSpec, ResourceSpec};
use crate::{FunctionSchema, PackageSchema, ResourceSchema, Type};

/// Keeps the JSON text, which can be a hundred megabytes, and an index into it.
pub struct JsonSchema {
    text: String,
    name: String,
    version: Option<String>,
    download_url: Option<String>,
    base_plugin: Option<BasePlugin>,
    is_extension: bool,
    module_format: Option<String>,
    config_range: Option<Range<usize>>,
    provider_range: Option<Range<usize>>,
    provider: OnceLock<Result<Arc<ResourceSchema>, String>>,
    resources: Section<Arc<ResourceSchema>>,
    functions: Section<Arc<FunctionSchema>>,
    types: Section<Type>,
}

/// The plugin behind a parameterized package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BasePlugin {
    pub name: String,
    pub version: Option<String>,
    /// Base64 of the bytes that make the plugin serve this package.
    pub parameter: String,
}

impl JsonSchema {
    /// Indexes the document. A fault inside a definition shows when that is asked for.
    pub fn parse(text: String) -> Result<Self, String> {
        let spec: PackageSpec = serde_json::from_str(&text).map_err(|error| error.to_string())?;
        let base_plugin = spec.parameterization.map(|parameterization| BasePlugin {
            name: parameterization.base_provider.name,
            version: parameterization.base_provider.version.filter(|text| !text.is_empty()),
            parameter: parameterization.parameter.unwrap_or_default(),
        });
        Ok(JsonSchema {
            name: spec.name,
            version: spec.version.filter(|text| !text.is_empty()),
            download_url: spec.download_url.filter(|text| !text.is_empty()),
            base_plugin,
            is_extension: spec.extension_parameterization.is_some(),
            module_format: spec
                .meta
                .and_then(|meta| meta.module_format)
                .filter(|text| !text.is_empty()),
            config_range: spec.config.map(|raw| range_in(&text, raw)),
            provider_range: spec.provider.map(|raw| range_in(&text, raw)),
            provider: OnceLock::new(),
            resources: section(&text, spec.resources),
            functions: section(&text, spec.functions),
            types: section(&text, spec.types),
            text,
        })
    }

    pub fn download_url(&self) -> Option<&str> {
        self.download_url.as_deref()
    }

    pub fn base_plugin(&self) -> Option<&BasePlugin> {
        self.base_plugin.as_ref()
    }

    /// Whether the package adds types to another package's provider instead of having its own.
    pub fn is_extension(&self) -> bool {
        self.is_extension
    }

    fn decode<S: DeserializeOwned, T>(
        &self,
        token: &str,
        range: Option<&Range<usize>>,
        bind: impl FnOnce(&Binder, S) -> Result<T, String>,
    ) -> Result<T, String> {
        let binder =
            Binder { package: &self.name, defines_type: &|token| self.types.get(token).is_some() };
        serde_json::from_str(range.map_or("{}", |range| &self.text[range.clone()]))
            .map_err(|error| error.to_string())
            .and_then(|spec| bind(&binder, spec))
            .map_err(|cause| format!("the schema of `{token}` is malformed: {cause}"))
    }

    fn decode_provider(&self) -> Result<Arc<ResourceSchema>, String> {
        let token = TypeToken::provider_of(&self.name).to_string();
        let mut provider =
            self.decode(&token, self.provider_range.as_ref(), |binder, spec: ResourceSpec| {
                binder.resource(&token, spec)
            })?;
        // A setting may be listed under `config` alone.
        let config =
            self.decode(&token, self.config_range.as_ref(), |binder, spec: ConfigSpec| {
                binder.object(spec.variables, None)
            })?;
        for (name, setting) in config.properties {
            provider.inputs.properties.entry(name).or_insert(setting);
        }
        Ok(Arc::new(provider))
    }
}

impl PackageSchema for JsonSchema {
    fn name(&self) -> &str {
        &self.name
    }

    fn document(&self) -> Result<String, String> {
        Ok(self.text.clone())
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn provider(&self) -> Result<Arc<ResourceSchema>, String> {
        self.provider.get_or_init(|| self.decode_provider()).clone()
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.resources.tokens()
    }

    fn function_tokens(&self) -> Vec<String> {
        self.functions.tokens()
    }

    fn resource(&self, token: &str) -> Result<Option<Arc<ResourceSchema>>, String> {
        let found = self.resources.find(token, self.module_format.as_deref());
        let Some((token, lazy)) = found else { return Ok(None) };
        let decode = || {
            self.decode(token, Some(&lazy.range), |binder, spec| {
                binder.resource(token, spec).map(Arc::new)
            })
        };
        lazy.decoded.get_or_init(decode).clone().map(Some)
    }

    fn function(&self, token: &str) -> Result<Option<Arc<FunctionSchema>>, String> {
        let found = self.functions.find(token, self.module_format.as_deref());
        let Some((token, lazy)) = found else { return Ok(None) };
        let decode = || {
            self.decode(token, Some(&lazy.range), |binder, spec| {
                binder.function(token, spec).map(Arc::new)
            })
        };
        lazy.decoded.get_or_init(decode).clone().map(Some)
    }

    fn named_type(&self, token: &str) -> Result<Option<Type>, String> {
        let Some((token, lazy)) = self.types.get(token) else { return Ok(None) };
        let decode =
            || self.decode(token, Some(&lazy.range), |binder, spec| binder.definition(spec));
        lazy.decoded.get_or_init(decode).clone().map(Some)
    }
}

fn section<T>(text: &str, definitions: BTreeMap<String, &RawValue>) -> Section<T> {
    Section::new(definitions.into_iter().map(|(token, raw)| (token, range_in(text, raw))))
}

/// Where `raw`, which borrows from `text`, lies in it.
fn range_in(text: &str, raw: &RawValue) -> Range<usize> {
    let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + raw.get().len()
}
