//! `pulumirpc.ResourceMonitor`, on top of the engine's [`plumb_ports::Monitor`].

use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::resource_monitor_server::ResourceMonitor;
use plumb_proto::pulumirpc::{CallbackFeature, ResourceMonitorFeature as Feature};
use tonic::{Request, Response, Status};

use super::Services;
use super::callback::Callback;
use super::session::{Caller, Session};
use crate::config::{ORGANIZATION, StackInfo};

type Answer<T> = Result<Response<T>, Status>;

/// Each feature's number, with the name by which `SupportsFeature` asks for it.
const FEATURES: &[(i32, Option<&str>)] = &[
    (Feature::Secrets as i32, Some("secrets")),
    (Feature::ResourceReferences as i32, Some("resourceReferences")),
    (Feature::OutputValues as i32, Some("outputValues")),
    (Feature::AliasSpecs as i32, Some("aliasSpecs")),
    (Feature::ReplacementTrigger as i32, Some("replacementTrigger")),
    (Feature::DeletedWith as i32, Some("deletedWith")),
    (Feature::ReplaceWith as i32, Some("replaceWith")),
    (Feature::Parameterization as i32, Some("parameterization")),
    (Feature::ByteString as i32, None),
    (CallbackFeature::Transforms as i32, Some("transforms")),
    (CallbackFeature::InvokeTransforms as i32, Some("invokeTransforms")),
    (CallbackFeature::ResourceHooks as i32, Some("resourceHooks")),
    (CallbackFeature::ErrorHooks as i32, Some("errorHooks")),
    (CallbackFeature::SendsOptionsToHooks as i32, Some("sendsOptionsToHooks")),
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
            supported_features: FEATURES.iter().map(|(number, _)| *number).collect(),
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
        let (session, from_node) = (self.session()?, is_from_node(&request));
        session.register(request.into_inner(), &self.packages, from_node).await.map(Response::new)
    }

    async fn register_resource_outputs(
        &self,
        request: Request<rpc::RegisterResourceOutputsRequest>,
    ) -> Answer<()> {
        self.session()?.register_outputs(request.into_inner()).await.map(Response::new)
    }

    async fn read_resource(
        &self,
        request: Request<rpc::ReadResourceRequest>,
    ) -> Answer<rpc::ReadResourceResponse> {
        self.session()?.read(request.into_inner(), &self.packages).await.map(Response::new)
    }

    async fn exists_resource(
        &self,
        request: Request<rpc::ExistsResourceRequest>,
    ) -> Answer<rpc::ExistsResourceResponse> {
        self.session()?.exists(request.into_inner(), &self.packages).await.map(Response::new)
    }

    async fn invoke(
        &self,
        request: Request<rpc::ResourceInvokeRequest>,
    ) -> Answer<rpc::ResourceInvokeResponse> {
        self.session()?.invoke(request.into_inner(), &self.packages).await.map(Response::new)
    }

    async fn call(&self, request: Request<rpc::ResourceCallRequest>) -> Answer<rpc::CallResponse> {
        self.session()?.call(request.into_inner(), &self.packages).await.map(Response::new)
    }

    async fn register_stack_transform(&self, request: Request<rpc::Callback>) -> Answer<()> {
        let session = self.session()?;
        session.run.lineages.add_stack_transform(session.transform(&request)?);
        Ok(Response::new(()))
    }

    async fn register_stack_invoke_transform(&self, request: Request<rpc::Callback>) -> Answer<()> {
        let session = self.session()?;
        session.run.lineages.add_invoke_transform(session.transform(&request)?);
        Ok(Response::new(()))
    }

    async fn register_resource_hook(
        &self,
        request: Request<rpc::RegisterHookRequest>,
    ) -> Answer<()> {
        self.session()?.define_hook(request.into_inner(), false).map(Response::new)
    }

    async fn register_error_hook(&self, request: Request<rpc::RegisterHookRequest>) -> Answer<()> {
        self.session()?.define_hook(request.into_inner(), true).map(Response::new)
    }

    /// The signal may start the deletes, so it counts only from a program with nothing missing.
    /// Any other is let go at once, and is judged when it has exited.
    async fn signal_and_wait_for_shutdown(&self, _: Request<()>) -> Answer<()> {
        let session = self.session()?;
        if session.caller == Caller::Program && session.is_complete() {
            session.context.monitor.finish().await;
        }
        Ok(Response::new(()))
    }
}

impl Services {
    fn session(&self) -> Result<Arc<Session>, Status> {
        self.sessions.current().ok_or_else(|| {
            let message =
                "a provider used the resource monitor after its Construct or Call had returned";
            self.log.report(Diagnostic::error(message));
            Status::failed_precondition(message)
        })
    }
}

impl Session {
    fn transform(&self, request: &Request<rpc::Callback>) -> Result<Callback, Status> {
        let opened = self.run.channels.open(request.get_ref(), is_from_node(request));
        opened.map_err(|cause| self.turn_away("a transform", &cause, None))
    }
}

fn is_from_node<T>(request: &Request<T>) -> bool {
    let header = |name| request.metadata().get(name).and_then(|value| value.to_str().ok());
    match header("pulumi-runtime") {
        Some(runtime) => runtime == "nodejs",
        None => header("user-agent").is_some_and(|agent| agent.starts_with("grpc-node-js/")),
    }
}
