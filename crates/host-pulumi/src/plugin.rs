//! A started plugin, and what can be asked of it before it is configured.

use std::any::Any;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use plumb_diag::{Diagnostic, Severity};
use plumb_model::{Extension, Parameterization, parse_version};
use plumb_ports::Log;
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::parameterize_request::{Parameters, ParametersArgs};
use plumb_schema::JsonSchema;
use semver::Version;
use tokio::sync::{Mutex, OnceCell};

use crate::connection::{Call, Connection, Effect, Patience, one_diagnostic};
use crate::server::Server;
use crate::source::SourceStart;
use crate::wire::Accepts;

/// Where a plugin comes from.
pub(crate) enum Origin {
    /// The plugin of this folder, and the severity of what it prints.
    Folder(PathBuf, SourceStart, Severity),
    /// The port of one that the user has started.
    Port(u16),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Capabilities {
    pub accepts: Accepts,
    pub preview: bool,
}

pub(crate) struct Plugin {
    /// The package that it serves, which `parameterize` changes.
    pub package: String,
    pub connection: Connection,
    pub server: Server,
    /// From the handshake, or for a provider that has none, from `Configure`.
    pub capabilities: OnceLock<Capabilities>,
    /// The name and version of the package, if parameterized.
    subpackage: rpc::ParameterizeResponse,
    /// The references of the extensions that it has taken on.
    extensions: Mutex<BTreeSet<String>>,
    schema: OnceCell<Arc<JsonSchema>>,
    /// The language plugin that runs it, if one does.
    _host: Option<Box<dyn Any + Send + Sync>>,
}

impl Plugin {
    pub(crate) async fn start(
        name: &str,
        origin: Origin,
        server: Server,
        patience: Patience,
        log: &Log,
    ) -> Result<Self, Diagnostic> {
        let (connection, folder, host) = match origin {
            Origin::Port(port) => (Connection::attach(name, port, patience)?, None, None),
            Origin::Folder(folder, SourceStart::Hosted(port, host), _) => {
                (Connection::attach(name, port, patience)?, Some(folder), Some(host))
            }
            Origin::Folder(folder, SourceStart::Process(launch), severity) => (
                Connection::spawn(name, *launch, patience, log, severity).await?,
                Some(folder),
                None,
            ),
        };
        let plugin = Plugin {
            package: name.to_owned(),
            connection,
            server,
            capabilities: OnceLock::new(),
            subpackage: Default::default(),
            extensions: Mutex::default(),
            schema: OnceCell::new(),
            _host: host,
        };
        plugin.handshake(folder.as_deref()).await?;
        Ok(plugin)
    }

    /// `folder` is that of the executable; `None` when attaching.
    async fn handshake(&self, folder: Option<&Path>) -> Result<(), Diagnostic> {
        let address = self.server.address();
        let directory = folder.map(|folder| folder.to_string_lossy().into_owned());
        let request = &rpc::ProviderHandshakeRequest {
            engine_address: address.to_owned(),
            root_directory: directory.clone(),
            program_directory: directory,
            configure_with_urn: true,
            supports_refresh_before_update: true,
            invoke_with_preview: true,
            accepts_byte_string: true,
        };
        let shaking = self.connection.greet("Handshake", |mut client| async move {
            client.handshake(request.clone()).await
        });
        if let Some(reply) = shaking.await? {
            let accepts = Accepts {
                secrets: reply.accept_secrets,
                resources: reply.accept_resources,
                outputs: reply.accept_outputs,
                byte_strings: reply.accepts_byte_string,
            };
            // Previews are older than the handshake, so it has no field for them.
            self.capabilities.get_or_init(|| Capabilities { accepts, preview: true });
        }
        if folder.is_none() {
            let attach = || rpc::PluginAttach { address: address.to_owned() };
            self.connection
                .greet("Attach", |mut client| async move { client.attach(attach()).await })
                .await?;
        }
        Ok(())
    }

    /// The version that the plugin claims, if it claims one.
    pub(crate) async fn version(&self) -> Result<Option<Version>, Diagnostic> {
        let asking = self
            .connection
            .greet("GetPluginInfo", |mut client| async move { client.get_plugin_info(()).await });
        Ok(asking.await?.and_then(|info| parse_version(&info.version).ok()))
    }

    /// Has the plugin serve the package that a user's arguments describe.
    pub(crate) async fn parameterize_with(&mut self, args: Vec<String>) -> Result<(), Diagnostic> {
        let served = self.parameterize(Parameters::Args(ParametersArgs { args })).await?;
        self.serve(served);
        Ok(())
    }

    /// Has the plugin serve a package that it described earlier.
    pub(crate) async fn parameterize_as(
        &mut self,
        package: &Parameterization,
    ) -> Result<(), Diagnostic> {
        let served = self.ask_to_serve(package).await?;
        self.serve(served);
        Ok(())
    }

    /// Has the plugin serve a further package beside its own.
    pub(crate) async fn take_on(&self, extension: &Extension) -> Result<(), Diagnostic> {
        let mut taken = self.extensions.lock().await;
        if !taken.contains(&extension.reference) {
            self.ask_to_serve(&extension.package).await?;
            taken.insert(extension.reference.clone());
        }
        Ok(())
    }

    async fn ask_to_serve(
        &self,
        package: &Parameterization,
    ) -> Result<rpc::ParameterizeResponse, Diagnostic> {
        let (name, version) = (package.name.clone(), package.version.to_string());
        let value = rpc::Parameterization { name, version, value: package.value.clone().into() };
        let served = self.parameterize(Parameters::Value(value)).await?;
        if served.name != package.name {
            return Err(Diagnostic::error(format!(
                "the provider `{}` was asked to serve the package `{}`, but offers `{}`",
                self.package, package.name, served.name
            )));
        }
        Ok(served)
    }

    async fn parameterize(
        &self,
        parameters: Parameters,
    ) -> Result<rpc::ParameterizeResponse, Diagnostic> {
        let request = rpc::ParameterizeRequest { parameters: Some(parameters) };
        let mut client = self.connection.client();
        let reply =
            self.connection.reply(Call("Parameterize", Effect::None), client.parameterize(request));
        reply.await.map_err(one_diagnostic)
    }

    fn serve(&mut self, subpackage: rpc::ParameterizeResponse) {
        self.package.clone_from(&subpackage.name);
        self.subpackage = subpackage;
    }

    pub(crate) async fn schema(&self) -> Result<Arc<JsonSchema>, Diagnostic> {
        self.schema.get_or_try_init(|| self.fetch_schema()).await.cloned()
    }

    async fn fetch_schema(&self) -> Result<Arc<JsonSchema>, Diagnostic> {
        let call = Call("GetSchema", Effect::None);
        let request = rpc::GetSchemaRequest {
            version: 0,
            subpackage_name: self.subpackage.name.clone(),
            subpackage_version: self.subpackage.version.clone(),
        };
        let mut client = self.connection.client();
        let reply = self
            .connection
            .reply(call, client.get_schema(request))
            .await
            .map_err(one_diagnostic)?;
        let parsing = tokio::task::spawn_blocking(|| JsonSchema::parse(reply.schema));
        let parsed = parsing.await.unwrap_or_else(|error| Err(error.to_string()));
        parsed.map(Arc::new).map_err(|cause| {
            one_diagnostic(
                self.connection.violation(call, format!("the schema is malformed: {cause}")),
            )
        })
    }

    pub(crate) fn accepts(&self) -> Accepts {
        self.capabilities.get().map(|capabilities| capabilities.accepts).unwrap_or_default()
    }
}
