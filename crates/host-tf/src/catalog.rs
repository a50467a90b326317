//! Everything that a provider offers. Each type stays encoded until it is first used.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use plumb_cty::Type;
use plumb_cty::bridge::{Definition, Kind, Parameters, Tokens};
use plumb_diag::Diagnostic;
use plumb_model::Parameterization;
use plumb_proto::tfplugin6::get_provider_schema::{Index, Request};
use plumb_proto::tfplugin6::{DynamicValue, ServerCapabilities};
use plumb_schema::{FunctionSchema, PackageSchema, ResourceSchema};

use crate::plugin::{Method, Plugin, Protocol};
use crate::{diagnostics, schema};

pub(crate) struct Catalog {
    pub capabilities: ServerCapabilities,
    /// A null, where the provider expects module metadata with its calls.
    pub provider_meta: Option<DynamicValue>,
    package: String,
    version: String,
    prefix: String,
    protocol: Protocol,
    provider: Entry<ResourceSchema>,
    resources: BTreeMap<String, Entry<ResourceSchema>>,
    data_sources: BTreeMap<String, Entry<FunctionSchema>>,
}

struct Entry<S> {
    name: String,
    encoded: Vec<u8>,
    definition: OnceLock<Result<Box<Definition>, String>>,
    schema: OnceLock<Arc<S>>,
}

impl<S> Entry<S> {
    fn new(name: String, encoded: Vec<u8>) -> Self {
        Entry { name, encoded, definition: OnceLock::new(), schema: OnceLock::new() }
    }

    fn by_token(
        tokens: BTreeMap<String, String>,
        mut schemas: BTreeMap<String, Vec<u8>>,
    ) -> BTreeMap<String, Self> {
        let entry = |(token, name): (String, String)| {
            let encoded = schemas.remove(&name).unwrap_or_default();
            (token, Entry::new(name, encoded))
        };
        tokens.into_iter().map(entry).collect()
    }
}

impl Catalog {
    pub(crate) async fn fetch(
        plugin: &Plugin,
        package: &Parameterization,
        parameters: &Parameters,
    ) -> Result<Self, Diagnostic> {
        let index: Index = plugin.call(Method::SCHEMA, Request {}).await?;
        let mut problems =
            index.diagnostics.iter().map(|problem| diagnostics::convert(&Type::Dynamic, problem));
        if let Some(error) = problems.find(Diagnostic::is_error) {
            return Err(plugin.fault(&format!("has no usable schema: {}", error.message)));
        }
        let resources: Vec<&str> = index.resource_schemas.keys().map(String::as_str).collect();
        let data_sources: Vec<&str> =
            index.data_source_schemas.keys().map(String::as_str).collect();
        let tokens = Tokens::new(&package.name, parameters, &resources, &data_sources);
        Ok(Catalog {
            capabilities: index.server_capabilities.unwrap_or_default(),
            provider_meta: (!index.provider_meta.is_empty())
                .then(|| crate::calls::encode(&Type::Dynamic, &plumb_cty::Cty::Null)),
            package: package.name.clone(),
            version: package.version.to_string(),
            prefix: tokens.prefix,
            protocol: plugin.protocol,
            provider: Entry::new(package.name.clone(), index.provider),
            resources: Entry::by_token(tokens.resources, index.resource_schemas),
            data_sources: Entry::by_token(tokens.data_sources, index.data_source_schemas),
        })
    }

    pub(crate) fn configuration(&self) -> Result<&Definition, String> {
        self.define(Kind::Provider, &format!("pulumi:providers:{}", self.package), &self.provider)
    }

    pub(crate) fn resource_definition(&self, token: &str) -> Result<&Definition, Diagnostic> {
        self.look_up(Kind::Resource, token, &self.resources)
    }

    pub(crate) fn data_source_definition(&self, token: &str) -> Result<&Definition, Diagnostic> {
        self.look_up(Kind::DataSource, token, &self.data_sources)
    }

    fn look_up<'a, S>(
        &self,
        kind: Kind,
        token: &str,
        entries: &'a BTreeMap<String, Entry<S>>,
    ) -> Result<&'a Definition, Diagnostic> {
        let entry = entries.get(token).ok_or_else(|| {
            let noun = if kind == Kind::Resource { "resource type" } else { "data source" };
            Diagnostic::error(format!(
                "the package {} {} has no {noun} `{token}`",
                self.package, self.version
            ))
            .suggesting(token, entries.keys())
        })?;
        self.define(kind, token, entry).map_err(Diagnostic::error)
    }

    fn define<'a, S>(
        &self,
        kind: Kind,
        token: &str,
        entry: &'a Entry<S>,
    ) -> Result<&'a Definition, String> {
        let decode = || {
            let mut definition =
                schema::decode(self.protocol, kind, token, &entry.name, &entry.encoded)?;
            if kind == Kind::Resource {
                definition.avoid_reserved_names(&self.package, &self.prefix);
            }
            Ok(Box::new(definition))
        };
        entry.definition.get_or_init(decode).as_deref().map_err(String::clone)
    }
}

impl PackageSchema for Catalog {
    fn name(&self) -> &str {
        &self.package
    }

    fn version(&self) -> Option<&str> {
        Some(&self.version)
    }

    fn provider(&self) -> Result<Arc<ResourceSchema>, String> {
        let definition = self.configuration()?;
        Ok(self.provider.schema.get_or_init(|| definition.resource_schema().into()).clone())
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.resources.keys().cloned().collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        self.data_sources.keys().cloned().collect()
    }

    fn resource(&self, token: &str) -> Result<Option<Arc<ResourceSchema>>, String> {
        let Some(entry) = self.resources.get(token) else { return Ok(None) };
        let definition = self.define(Kind::Resource, token, entry)?;
        Ok(Some(entry.schema.get_or_init(|| definition.resource_schema().into()).clone()))
    }

    fn function(&self, token: &str) -> Result<Option<Arc<FunctionSchema>>, String> {
        let Some(entry) = self.data_sources.get(token) else { return Ok(None) };
        let definition = self.define(Kind::DataSource, token, entry)?;
        Ok(Some(entry.schema.get_or_init(|| definition.function_schema().into()).clone()))
    }

    /// Terraform's types are never recursive, so all are given in place.
    fn named_type(&self, _token: &str) -> Result<Option<plumb_schema::Type>, String> {
        Ok(None)
    }
}
