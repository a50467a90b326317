//! `Construct`, during which the provider registers resources as a program would.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::PoisonError;

use plumb_diag::Diagnostic;
use plumb_model::ProviderResult;
use plumb_proto::pulumirpc as rpc;
use plumb_pulumi_wire::{MAX_MESSAGE_BYTES, values};
use plumb_value::{PropertyMap, Urn, Value};
use prost::Message;
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::Channel;
use tonic_prost::ProstCodec;

use super::engine_log::connect;
use super::pulumi::urn;
use crate::lifecycle::{fill_defaults, marked, validate};
use crate::{Child, InProcess, Parent, Protocol, Provider, Registered};

/// How a program asked for this provider, and so how children name the same default provider.
#[derive(Clone, Default)]
pub(super) struct Origin {
    version: String,
    download_url: String,
}

impl Origin {
    pub fn of(settings: &PropertyMap) -> Self {
        let text = |key| settings.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
        Origin { version: text("version"), download_url: text("pluginDownloadURL") }
    }
}

/// The engine's resource monitor, for one component.
pub(crate) struct Monitor {
    channel: Channel,
    pub is_preview: bool,
    package: &'static str,
    origin: Origin,
    providers: BTreeMap<String, String>,
}

impl Monitor {
    async fn call<Q, A>(&self, method: &'static str, request: Q) -> Result<A, Diagnostic>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let mut grpc = Grpc::new(self.channel.clone()).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let ready = grpc.ready().await;
        ready.map_err(|error| Diagnostic::error(format!("cannot reach the engine: {error}")))?;
        let (request, path) = (tonic::Request::new(request), PathAndQuery::from_static(method));
        let reply = grpc.unary(request, path, ProstCodec::default()).await;
        reply.map(tonic::Response::into_inner).map_err(|status| Diagnostic::error(status.message()))
    }

    async fn register(&self, request: rpc::RegisterResourceRequest) -> ProviderResult<Registered> {
        let name = request.name.clone();
        let request = rpc::RegisterResourceRequest {
            accept_secrets: true,
            accept_resources: true,
            supports_partial_values: true,
            supports_result_reporting: true,
            alias_specs: true,
            ..request
        };
        let reply: rpc::RegisterResourceResponse =
            self.call("/pulumirpc.ResourceMonitor/RegisterResource", request).await?;
        if reply.result() != rpc::RegistrationResult::Success {
            return Err(Diagnostic::error(format!("`{name}` was not deployed")).into());
        }
        Ok(Registered {
            urn: urn(&reply.urn)?,
            id: Some(reply.id).filter(|id| !id.is_empty()),
            outputs: values::decode(reply.object.as_deref())?,
        })
    }

    pub async fn register_child(&self, parent: &Urn, child: Child) -> ProviderResult<Registered> {
        let package = child.type_token.split(':').next().unwrap_or_default();
        let origin = if package == self.package { self.origin.clone() } else { Origin::default() };
        self.register(rpc::RegisterResourceRequest {
            provider: self.providers.get(package).cloned().unwrap_or_default(),
            version: origin.version,
            plugin_download_url: origin.download_url,
            object: values::encode(&child.inputs)?,
            dependencies: child.dependencies.iter().map(Urn::to_string).collect(),
            r#type: child.type_token,
            name: child.name,
            parent: parent.to_string(),
            custom: true,
            ..Default::default()
        })
        .await
    }
}

/// The component itself, with the options that the program gave it.
fn own_registration(request: rpc::ConstructRequest) -> rpc::RegisterResourceRequest {
    let of_inputs = request.input_dependencies.into_values().flat_map(|listed| listed.urns);
    let dependencies: BTreeSet<String> = of_inputs.chain(request.dependencies).collect();
    rpc::RegisterResourceRequest {
        r#type: request.r#type,
        name: request.name,
        parent: request.parent,
        dependencies: dependencies.into_iter().collect(),
        providers: request.providers,
        protect: request.protect,
        retain_on_delete: request.retain_on_delete,
        delete_before_replace: request.delete_before_replace.unwrap_or_default(),
        delete_before_replace_defined: request.delete_before_replace.is_some(),
        deleted_with: request.deleted_with,
        replace_with: request.replace_with,
        replace_on_changes: request.replace_on_changes,
        replacement_trigger: request.replacement_trigger,
        ignore_changes: request.ignore_changes,
        additional_secret_outputs: request.additional_secret_outputs,
        aliases: request.aliases,
        custom_timeouts: request.custom_timeouts,
        hooks: request.resource_hooks,
        ..Default::default()
    }
}

pub(super) async fn construct<P: Provider>(
    provider: &InProcess<P>,
    origin: Origin,
    request: rpc::ConstructRequest,
) -> ProviderResult<rpc::ConstructResponse> {
    let (session, token) = (&provider.session, request.r#type.clone());
    let member = session.component(&token)?;
    let (root, mut cx) =
        (member.root(Protocol::Pulumi), session.context(&provider.log, None, None));
    let mut inputs = values::decode(request.inputs.as_deref())?;
    fill_defaults(root, &mut inputs);
    let inputs = Value::Object(marked(root, inputs.into(), &[]));
    cx.learn(&inputs);
    cx.warn_if_deprecated(&token, &member.description);
    cx.weigh(validate(root, &token, &inputs))?;

    let address = &request.monitor_endpoint;
    let monitor = Monitor {
        channel: connect(address)
            .ok_or_else(|| Diagnostic::error(format!("`{address}` is no monitor's address")))?,
        is_preview: request.dry_run,
        package: session.package.name,
        origin,
        providers: request.providers.clone(),
    };
    let urn = monitor.register(own_registration(request)).await?.urn;
    cx.urn = Some(urn.clone());
    let parent = Parent { urn, monitor, children: Default::default() };
    let inputs = crate::model::into_map(inputs);
    let built = member.behaviour.construct(session.provider()?, inputs, &parent, &cx).await;
    let outputs = marked(root, built.map_err(|error| cx.masked(error))?.into(), &[]);

    let (urn, state) = (parent.urn.to_string(), values::encode(&outputs)?);
    let done = rpc::RegisterResourceOutputsRequest { urn: urn.clone(), outputs: state.clone() };
    let () =
        parent.monitor.call("/pulumirpc.ResourceMonitor/RegisterResourceOutputs", done).await?;
    let children = parent.children.into_inner().unwrap_or_else(PoisonError::into_inner);
    let mut urns: Vec<String> = children.iter().map(Urn::to_string).collect();
    urns.sort();
    let on_children = |name| (name, rpc::Urns { urns: urns.clone() });
    let state_dependencies = outputs.into_keys().map(on_children).collect();
    Ok(rpc::ConstructResponse { urn, state, state_dependencies })
}
