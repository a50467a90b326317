//! A resource monitor that answers each registration at once, with its own inputs.
//!
//! It prints its address. For each line of input it then prints how many custom resources were
//! registered since the last, and it ends with its input.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use plumb_proto::pulumirpc::engine_server::{Engine, EngineServer};
use plumb_proto::pulumirpc::resource_monitor_server::{ResourceMonitor, ResourceMonitorServer};
use plumb_proto::pulumirpc::{self as rpc, CallbackFeature, ResourceMonitorFeature};
use tonic::transport::server::{Server, TcpIncoming};
use tonic::{Request, Response, Status, async_trait};

type Answer<T> = Result<Response<T>, Status>;

#[derive(Default)]
struct Idle {
    registered: AtomicUsize,
}

pub async fn serve() -> crate::Result<()> {
    let incoming = TcpIncoming::bind((Ipv4Addr::LOCALHOST, 0).into())?;
    println!("{}", incoming.local_addr()?);
    let idle = Arc::new(Idle::default());
    let server = Server::builder()
        .max_concurrent_streams(None)
        .add_service(EngineServer::from_arc(idle.clone()))
        .add_service(ResourceMonitorServer::from_arc(idle.clone()));
    tokio::spawn(server.serve_with_incoming(incoming.with_nodelay(Some(true))));
    let report = move || {
        for _ in std::io::stdin().lines().map_while(Result::ok) {
            println!("{}", idle.registered.swap(0, Ordering::Relaxed));
        }
    };
    Ok(tokio::task::spawn_blocking(report).await?)
}

#[async_trait]
impl ResourceMonitor for Idle {
    /// Every feature, so that the SDK takes the same paths as with a real engine.
    async fn get_deployment_info(&self, _: Request<()>) -> Answer<rpc::DeploymentInfo> {
        let is_feature = |number: &i32| {
            ResourceMonitorFeature::try_from(*number).is_ok()
                || CallbackFeature::try_from(*number).is_ok()
        };
        let supported_features = (1..64).filter(is_feature).collect();
        Ok(Response::new(rpc::DeploymentInfo { supported_features, ..Default::default() }))
    }

    async fn supports_feature(
        &self,
        _: Request<rpc::SupportsFeatureRequest>,
    ) -> Answer<rpc::SupportsFeatureResponse> {
        Ok(Response::new(rpc::SupportsFeatureResponse { has_support: true }))
    }

    async fn register_resource(
        &self,
        request: Request<rpc::RegisterResourceRequest>,
    ) -> Answer<rpc::RegisterResourceResponse> {
        let rpc::RegisterResourceRequest { r#type, name, custom, object, .. } =
            request.into_inner();
        self.registered.fetch_add(custom.into(), Ordering::Relaxed);
        let urn = format!("urn:pulumi:dev::demo::{type}::{name}");
        let id = if custom { name } else { String::new() };
        Ok(Response::new(rpc::RegisterResourceResponse { urn, id, object, ..Default::default() }))
    }

    async fn register_resource_outputs(
        &self,
        _: Request<rpc::RegisterResourceOutputsRequest>,
    ) -> Answer<()> {
        Ok(Response::new(()))
    }

    async fn signal_and_wait_for_shutdown(&self, _: Request<()>) -> Answer<()> {
        Ok(Response::new(()))
    }
}

#[async_trait]
impl Engine for Idle {
    async fn log(&self, request: Request<rpc::LogRequest>) -> Answer<()> {
        eprintln!("{}", request.get_ref().message);
        Ok(Response::new(()))
    }

    async fn set_root_resource(&self, _: Request<rpc::RootResource>) -> Answer<()> {
        Ok(Response::new(()))
    }
}
