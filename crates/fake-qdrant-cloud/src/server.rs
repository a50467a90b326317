//! The socket, TLS and gRPC.

use std::convert::Infallible;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use hyper::body::Incoming;
use hyper::header::HeaderValue;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use plumb_qdrant_cloud_api::Method;
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::Value as Json;
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio_rustls::TlsAcceptor;
use tonic::body::Body;
use tonic::{Request, Response, Status};

use crate::{Shared, lock};

pub struct Server {
    pub address: SocketAddr,
    /// Self-signed, in PEM form.
    pub certificate: NamedTempFile,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(world: Shared) -> io::Result<Server> {
        let (acceptor, certificate) = identity().map_err(io::Error::other)?;
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        runtime.spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(converse(socket, acceptor.clone(), world.clone()));
            }
        });
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || runtime.block_on(stopped).unwrap_or_default());
        Ok(Server { address, certificate, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn identity() -> Result<(TlsAcceptor, NamedTempFile), Box<dyn std::error::Error + Send + Sync>> {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key.into())?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    let mut file = NamedTempFile::new()?;
    file.write_all(made.cert.pem().as_bytes())?;
    Ok((Arc::new(config).into(), file))
}

async fn converse(socket: TcpStream, acceptor: TlsAcceptor, world: Shared) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let stream = TokioIo::new(acceptor.accept(socket).await?);
    let service = hyper::service::service_fn(move |request| respond(request, world.clone()));
    let connection = http2::Builder::new(TokioExecutor::new()).serve_connection(stream, service);
    connection.await.map_err(io::Error::other)
}

async fn respond(
    request: hyper::Request<Incoming>,
    world: Shared,
) -> Result<hyper::Response<Body>, Infallible> {
    let path = request.uri().path().to_owned();
    let Some(method) = Method::at(&path) else {
        return Ok(Status::unimplemented(format!("the stand-in lacks {path}")).into_http());
    };
    let trace = format!("trace-{}", lock(&world).log.len());
    let handler = tower::service_fn(move |request: Request<Json>| {
        let (headers, _, message) = request.into_parts();
        std::future::ready(lock(&world).answer(&path, &headers, message).map(Response::new))
    });
    let mut response =
        tonic::server::Grpc::new(method.server_codec()).unary(handler, request).await;
    // A failure has no body, so these headers are its trailers.
    response.headers_mut().extend(HeaderValue::try_from(trace).map(|it| (TRACE, it)));
    Ok(response)
}

const TRACE: hyper::header::HeaderName = hyper::header::HeaderName::from_static("qc-trace-id");
