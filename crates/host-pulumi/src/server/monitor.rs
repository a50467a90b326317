//! `pulumirpc.ResourceMonitor`, on top of the engine's [`plumb_ports::Monitor`].

use std::sync::Arc;

use async_trait::async_trait;
use plumb_model::{Invocation, Registered, Registration, ResourceKind};
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::ResourceMonitorFeature as Feature;
use plumb_proto::pulumirpc::resource_monitor_server::ResourceMonitor;
use plumb_value::PropertyMap;
use prost::bytes::Bytes;
use tonic::metadata::MetadataMap;
use tonic::{Request, Response, Status};

use super::session::Session;
use super::{Services, registration};
use crate::config::{ORGANIZATION, StackInfo};
use crate::wire::{Accepts, Encoding};

type Answer<T> = Result<Response<T>, Status>;

/// Each feature, with the name by which `SupportsFeature` asks for it.
const FEATURES: [(Feature, Option<&str>); 9] = [
    (Feature::Secrets, Some("secrets")),
    (Feature::ResourceReferences, Some("resourceReferences")),
    (Feature::OutputValues, Some("outputValues")),
    (Feature::AliasSpecs, Some("aliasSpecs")),
    (Feature::ReplacementTrigger, Some("replacementTrigger")),
    (Feature::DeletedWith, Some("deletedWith")),
    (Feature::ReplaceWith, Some("replaceWith")),
    (Feature::Parameterization, Some("parameterization")),
    (Feature::ByteString, None),
];

#[async_trait]
impl ResourceMonitor for Services {
    async fn get_deployment_info(&self, _: Request<()>) -> Answer<rpc::DeploymentInfo> {
        let settings = self.session()?.context.settings.clone();
        let stack = StackInfo::of(&settings);
        Ok(Response::new(rpc::DeploymentInfo {
            project: settings.project.clone(),
            stack: settings.stack.clone(),
            organization: ORGANIZATION.to_owned(),
            config: stack.config,
            config_secret_keys: stack.secret_keys,
            dry_run: settings.preview,
            parallel: stack.parallel,
            supported_features: FEATURES.iter().map(|(feature, _)| i32::from(*feature)).collect(),
        }))
    }

    async fn supports_feature(
        &self,
        request: Request<rpc::SupportsFeatureRequest>,
    ) -> Answer<rpc::SupportsFeatureResponse> {
        let has_support = FEATURES.iter().any(|(_, name)| *name == Some(&request.get_ref().id));
        Ok(Response::new(rpc::SupportsFeatureResponse { has_support }))
    }

    async fn register_package(
        &self,
        request: Request<rpc::RegisterPackageRequest>,
    ) -> Answer<rpc::RegisterPackageResponse> {
        let reference =
            self.packages.register(request.into_inner()).map_err(Status::invalid_argument)?;
        Ok(Response::new(rpc::RegisterPackageResponse { r#ref: reference }))
    }

    async fn register_resource(
        &self,
        request: Request<rpc::RegisterResourceRequest>,
    ) -> Answer<rpc::RegisterResourceResponse> {
        let (session, from_node) = (self.session()?, is_from_node(request.metadata()));
        let request = request.into_inner();
        let subject = format!("resource `{}` of type `{}`", request.name, request.r#type);
        let registration = registration::resource(&request, &self.packages, from_node);
        let is_local_component =
            registration.as_ref().is_ok_and(|wanted| wanted.kind == ResourceKind::Component);
        let mut registered = session.register(&subject, registration).await?;

        registered.outputs.retain(|_, value| {
            !is_local_component && (request.supports_partial_values || !value.contains_unknowns())
        });
        let accepts = Accepts {
            secrets: request.accept_secrets,
            resources: request.accept_resources,
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        Ok(Response::new(rpc::RegisterResourceResponse {
            urn: registered.urn.to_string(),
            id: registered.id.unwrap_or_default(),
            object: encode(accepts, &registered.outputs)
                .map_err(|cause| session.turn_away(&subject, &cause))?,
            // In a preview the libraries take every missing output for unknown by themselves.
            unknown: registered.incomplete && !session.context.settings.preview,
        }))
    }

    async fn register_resource_outputs(
        &self,
        request: Request<rpc::RegisterResourceOutputsRequest>,
    ) -> Answer<()> {
        let (session, request) = (self.session()?, request.into_inner());
        let turn_away = |cause: &dyn ToString| {
            session.turn_away(&format!("the outputs of `{}`", request.urn), &cause.to_string())
        };
        let urn = request.urn.parse().map_err(|error| turn_away(&error))?;
        let outputs = registration::plain_properties(request.outputs.as_deref())
            .map_err(|cause| turn_away(&cause))?;
        session
            .context
            .monitor
            .register_outputs(urn, outputs)
            .await
            .map_err(|refused| turn_away(&refused))?;
        Ok(Response::new(()))
    }

    async fn read_resource(
        &self,
        request: Request<rpc::ReadResourceRequest>,
    ) -> Answer<rpc::ReadResourceResponse> {
        let (session, request) = (self.session()?, request.into_inner());
        let subject = format!("resource `{}` of type `{}`", request.name, request.r#type);
        let registered =
            session.register(&subject, registration::read(&request, &self.packages)).await?;
        let accepts = Accepts {
            secrets: request.accept_secrets,
            resources: request.accept_resources,
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        Ok(Response::new(rpc::ReadResourceResponse {
            urn: registered.urn.to_string(),
            properties: encode(accepts, &registered.outputs)
                .map_err(|cause| session.turn_away(&subject, &cause))?,
        }))
    }

    async fn invoke(
        &self,
        request: Request<rpc::ResourceInvokeRequest>,
    ) -> Answer<rpc::ResourceInvokeResponse> {
        let request = request.into_inner();
        let result = self
            .session()?
            .invoke(&request.tok, registration::function(&request, &self.packages))
            .await?;
        let accepts = Accepts {
            secrets: true,
            // Some libraries forget the flag on the very call that resolves references.
            resources: request.accept_resources || request.tok == "pulumi:pulumi:getResource",
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        Ok(Response::new(rpc::ResourceInvokeResponse {
            unknown: result.is_none(),
            r#return: encode(accepts, &result.unwrap_or_default()).map_err(Status::unknown)?,
        }))
    }

    async fn call(&self, request: Request<rpc::ResourceCallRequest>) -> Answer<rpc::CallResponse> {
        let request = request.into_inner();
        let result = self
            .session()?
            .invoke(&request.tok, registration::method(&request, &self.packages))
            .await?;
        let accepts = Accepts {
            secrets: true,
            resources: true,
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        let r#return = encode(accepts, &result.unwrap_or_default()).map_err(Status::unknown)?;
        Ok(Response::new(rpc::CallResponse { r#return, ..Default::default() }))
    }

    async fn register_stack_transform(&self, _: Request<rpc::Callback>) -> Answer<()> {
        self.unsupported("a transform", "transforms")
    }

    async fn register_stack_invoke_transform(&self, _: Request<rpc::Callback>) -> Answer<()> {
        self.unsupported("a transform", "transforms")
    }

    async fn register_resource_hook(
        &self,
        request: Request<rpc::RegisterHookRequest>,
    ) -> Answer<()> {
        self.unsupported(&format!("the hook `{}`", request.get_ref().name), "hooks")
    }

    async fn register_error_hook(&self, request: Request<rpc::RegisterHookRequest>) -> Answer<()> {
        self.unsupported(&format!("the hook `{}`", request.get_ref().name), "hooks")
    }
}

impl Services {
    fn session(&self) -> Result<Arc<Session>, Status> {
        self.sessions.current().ok_or_else(|| {
            let message =
                "a provider used the resource monitor after its Construct or Call had returned";
            self.log.report(plumb_diag::Diagnostic::error(message));
            Status::failed_precondition(message)
        })
    }

    fn unsupported(&self, subject: &str, feature: &str) -> Answer<()> {
        Err(self.session()?.turn_away(subject, &registration::unsupported(feature)))
    }
}

impl Session {
    async fn register(
        &self,
        subject: &str,
        registration: Result<Registration, String>,
    ) -> Result<Registered, Status> {
        let registration = registration.map_err(|cause| self.turn_away(subject, &cause))?;
        let registered = self.context.monitor.register(registration).await;
        registered.map_err(|_| self.turn_away(subject, "its step failed or was not started"))
    }

    async fn invoke(
        &self,
        token: &str,
        invocation: Result<Invocation, String>,
    ) -> Result<Option<PropertyMap>, Status> {
        let invocation = invocation
            .map_err(|cause| Status::invalid_argument(format!("cannot call `{token}`: {cause}")))?;
        let result = self.context.monitor.invoke(invocation).await;
        result.map_err(|_| Status::unknown(format!("the call of `{token}` failed")))
    }

    /// Never `Unavailable` or `Cancelled`, after which Node carries on as if all were well.
    fn turn_away(&self, subject: &str, cause: &str) -> Status {
        let message = format!("could not register {subject}: {cause}");
        self.record_fault(&message);
        Status::unknown(message)
    }
}

fn encode(accepts: Accepts, properties: &PropertyMap) -> Result<Option<Bytes>, String> {
    Encoding::new(accepts).properties(properties).map_err(|error| error.to_string())
}

fn is_from_node(headers: &MetadataMap) -> bool {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    match header("pulumi-runtime") {
        Some(runtime) => runtime == "nodejs",
        None => header("user-agent").is_some_and(|agent| agent.starts_with("grpc-node-js/")),
    }
}
