//! Everything that a provider offers, by token. Each type stays encoded until it is first used.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use plumb_cty::bridge::{Definition, Function, Kind, PackageDocument, Parameters, Tokens};
use plumb_cty::{Cty, Type};
use plumb_diag::Diagnostic;
use plumb_model::Parameterization;
use plumb_proto::tfplugin6::{DynamicValue, ServerCapabilities};
use plumb_schema::{FunctionSchema, PackageSchema, ResourceSchema};

use crate::offerings::Offerings;
use crate::plugin::Protocol;
use crate::schema::{self, IdentitySchema};

pub(crate) struct Catalog {
    pub capabilities: ServerCapabilities,
    /// A null, where the provider expects module metadata with its calls.
    pub provider_meta: Option<DynamicValue>,
    package: String,
    version: String,
    prefix: String,
    protocol: Protocol,
    provider: Entry<Definition, ResourceSchema>,
    resources: Entries<Definition, ResourceSchema>,
    data_sources: Entries<Definition, FunctionSchema>,
    ephemerals: Entries<Definition, FunctionSchema>,
    functions: Entries<Function, FunctionSchema>,
    /// By Terraform's name of the resource type.
    identities: BTreeMap<String, Vec<u8>>,
}

/// What a program calls by a function's token.
pub(crate) enum Callable<'a> {
    DataSource(&'a Definition),
    Ephemeral(&'a Definition),
    Function(&'a Function),
    TerraformConfig,
}

type Entries<D, S> = BTreeMap<String, Entry<D, S>>;

struct Entry<D, S> {
    name: String,
    encoded: Vec<u8>,
    definition: OnceLock<Result<Box<D>, String>>,
    schema: OnceLock<Arc<S>>,
}

impl<D, S> Entry<D, S> {
    fn new(name: String, encoded: Vec<u8>) -> Self {
        Entry { name, encoded, definition: OnceLock::new(), schema: OnceLock::new() }
    }

    fn by_token(
        tokens: BTreeMap<String, String>,
        mut schemas: BTreeMap<String, Vec<u8>>,
    ) -> Entries<D, S> {
        let entry = |(token, name): (String, String)| {
            let encoded = schemas.remove(&name).unwrap_or_default();
            (token, Entry::new(name, encoded))
        };
        tokens.into_iter().map(entry).collect()
    }

    fn decoded(&self, decode: impl FnOnce() -> Result<D, String>) -> Result<&D, String> {
        self.definition.get_or_init(|| decode().map(Box::new)).as_deref().map_err(String::clone)
    }

    fn schema(&self, make: impl FnOnce() -> S) -> Arc<S> {
        Arc::clone(self.schema.get_or_init(|| make().into()))
    }
}

fn names(schemas: &BTreeMap<String, Vec<u8>>) -> Vec<&str> {
    schemas.keys().map(String::as_str).collect()
}

fn token_of<'a, D, S>(entries: &'a Entries<D, S>, name: &str) -> Option<&'a str> {
    entries.iter().find(|(_, entry)| entry.name == name).map(|(token, _)| token.as_str())
}

impl Catalog {
    pub(crate) fn new(
        offerings: Offerings,
        package: &Parameterization,
        parameters: &Parameters,
    ) -> Self {
        let (protocol, name) = (offerings.protocol(), &package.name);
        let Offerings { schemas, identities, .. } = offerings;
        let tokens = Tokens::new(
            name,
            parameters,
            &names(&schemas.resource_schemas),
            &names(&schemas.data_source_schemas),
        );
        let functions = Tokens::of_functions(name, parameters, &names(&schemas.functions));
        let ephemerals =
            tokens.of_ephemerals(name, parameters, &names(&schemas.ephemeral_resource_schemas));
        Catalog {
            capabilities: schemas.server_capabilities.unwrap_or_default(),
            provider_meta: (!schemas.provider_meta.is_empty())
                .then(|| crate::calls::encode(&Type::Dynamic, &Cty::Null)),
            package: name.clone(),
            version: package.version.to_string(),
            prefix: tokens.prefix,
            protocol,
            provider: Entry::new(name.clone(), schemas.provider),
            resources: Entry::by_token(tokens.resources, schemas.resource_schemas),
            data_sources: Entry::by_token(tokens.data_sources, schemas.data_source_schemas),
            ephemerals: Entry::by_token(ephemerals, schemas.ephemeral_resource_schemas),
            functions: Entry::by_token(functions, schemas.functions),
            identities,
        }
    }

    pub(crate) fn configuration(&self) -> Result<&Definition, String> {
        self.define(Kind::Provider, &format!("pulumi:providers:{}", self.package), &self.provider)
    }

    pub(crate) fn resource_definition(&self, token: &str) -> Result<&Definition, Diagnostic> {
        let entry = self.resources.get(token);
        let entry =
            entry.ok_or_else(|| self.lacks("resource type", token, &self.resource_tokens()))?;
        self.define(Kind::Resource, token, entry).map_err(Diagnostic::error)
    }

    pub(crate) fn callable(&self, token: &str) -> Result<Callable<'_>, Diagnostic> {
        let found = if let Some(entry) = self.data_sources.get(token) {
            self.define(Kind::DataSource, token, entry).map(Callable::DataSource)
        } else if let Some(entry) = self.functions.get(token) {
            define_function(token, entry).map(Callable::Function)
        } else if let Some(entry) = self.ephemerals.get(token) {
            self.define_ephemeral(token, entry).map(Callable::Ephemeral)
        } else if token == format!("pulumi:providers:{}/terraformConfig", self.package) {
            Ok(Callable::TerraformConfig)
        } else {
            return Err(self.lacks("data source or function", token, &self.function_tokens()));
        };
        found.map_err(Diagnostic::error)
    }

    pub(crate) fn resource_token(&self, name: &str) -> Option<&str> {
        token_of(&self.resources, name)
    }

    pub(crate) fn data_source_token(&self, name: &str) -> Option<&str> {
        token_of(&self.data_sources, name)
    }

    pub(crate) fn identity(&self, name: &str) -> Option<IdentitySchema> {
        schema::decode_identity(self.identities.get(name)?)
    }

    /// Adds every definition, or says which is malformed.
    pub(crate) fn write_to(&self, document: &mut PackageDocument) -> Result<(), String> {
        document.add(self.configuration()?);
        // Where the names of object types clash, the bridge keeps that of the last owner.
        for (token, entry) in self.resources.iter().rev() {
            document.add(self.define(Kind::Resource, token, entry)?);
        }
        // In reverse order of precedence, since a later one takes a token that two of them have.
        for (token, entry) in &self.ephemerals {
            document.add(self.define_ephemeral(token, entry)?);
        }
        for (token, entry) in &self.functions {
            document.add_function(define_function(token, entry)?);
        }
        for (token, entry) in self.data_sources.iter().rev() {
            document.add(self.define(Kind::DataSource, token, entry)?);
        }
        Ok(())
    }

    fn lacks(&self, noun: &str, token: &str, known: &[String]) -> Diagnostic {
        let (package, version) = (&self.package, &self.version);
        Diagnostic::error(format!("the package {package} {version} has no {noun} `{token}`"))
            .suggesting(token, known)
    }

    fn define<'a, S>(
        &self,
        kind: Kind,
        token: &str,
        entry: &'a Entry<Definition, S>,
    ) -> Result<&'a Definition, String> {
        entry.decoded(|| {
            let mut definition =
                schema::decode(self.protocol, kind, token, &entry.name, &entry.encoded)?;
            if kind == Kind::Resource {
                definition.avoid_reserved_names(&self.package, &self.prefix);
            }
            Ok(definition)
        })
    }

    fn define_ephemeral<'a, S>(
        &self,
        token: &str,
        entry: &'a Entry<Definition, S>,
    ) -> Result<&'a Definition, String> {
        const NOTE: &str = "An ephemeral resource, opened anew by each run. Its results are secret \
            and are never stored: they can go only to write-only arguments and to functions.";
        entry.decoded(|| {
            let mut definition = schema::decode(
                self.protocol,
                Kind::DataSource,
                token,
                &entry.name,
                &entry.encoded,
            )?;
            let own = definition.description.take();
            definition.description =
                Some(own.map_or(NOTE.into(), |own| format!("{own}\n\n{NOTE}")));
            Ok(definition)
        })
    }
}

fn define_function<'a>(
    token: &str,
    entry: &'a Entry<Function, FunctionSchema>,
) -> Result<&'a Function, String> {
    entry.decoded(|| schema::decode_function(token, &entry.name, &entry.encoded))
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
        Ok(self.provider.schema(|| definition.resource_schema()))
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.resources.keys().cloned().collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        self.data_sources
            .keys()
            .chain(self.functions.keys())
            .chain(self.ephemerals.keys())
            .cloned()
            .collect()
    }

    fn resource(&self, token: &str) -> Result<Option<Arc<ResourceSchema>>, String> {
        let Some(entry) = self.resources.get(token) else { return Ok(None) };
        let definition = self.define(Kind::Resource, token, entry)?;
        Ok(Some(entry.schema(|| definition.resource_schema())))
    }

    fn function(&self, token: &str) -> Result<Option<Arc<FunctionSchema>>, String> {
        let (entry, definition) = if let Some(entry) = self.data_sources.get(token) {
            (entry, self.define(Kind::DataSource, token, entry)?)
        } else if let Some(entry) = self.functions.get(token) {
            let function = define_function(token, entry)?;
            return Ok(Some(entry.schema(|| function.schema())));
        } else if let Some(entry) = self.ephemerals.get(token) {
            (entry, self.define_ephemeral(token, entry)?)
        } else {
            return Ok(None);
        };
        Ok(Some(entry.schema(|| definition.function_schema())))
    }

    /// Terraform's types are never recursive, so all are given in place.
    fn named_type(&self, _token: &str) -> Result<Option<plumb_schema::Type>, String> {
        Ok(None)
    }
}
