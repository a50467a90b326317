//! Unary gRPC, with each message left as bytes until its method is known.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::{Buf, BufMut, Bytes};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use plumb_pulumi_wire::MAX_MESSAGE_BYTES;
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::{Request, Response, Status};

pub(crate) trait Service: Send + Sync + 'static {
    fn call(&self, path: &str, body: Bytes)
    -> impl Future<Output = Result<Vec<u8>, Status>> + Send;
}

pub(crate) async fn answer<Q: Message + Default, A: Message, F>(
    body: Bytes,
    method: impl FnOnce(Q) -> F,
) -> Result<Vec<u8>, Status>
where
    F: Future<Output = Result<A, Status>>,
{
    let request = Q::decode(body).map_err(|error| Status::invalid_argument(error.to_string()))?;
    Ok(method(request).await?.encode_to_vec())
}

/// Serves one connection until the host closes it.
pub(super) async fn converse<S: Service>(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    service: Arc<S>,
) {
    let respond = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
        let (service, path) = (Arc::clone(&service), request.uri().path().to_owned());
        let method = tower::service_fn(move |message: Request<Bytes>| {
            run(Arc::clone(&service), path.clone(), message.into_inner())
        });
        async move {
            let mut grpc =
                tonic::server::Grpc::new(Raw).max_decoding_message_size(MAX_MESSAGE_BYTES);
            Ok::<_, Infallible>(grpc.unary(method, request).await)
        }
    });
    let mut builder = http2::Builder::new(TokioExecutor::new());
    _ = builder.max_concurrent_streams(None).serve_connection(TokioIo::new(stream), respond).await;
}

/// In a task of its own, a write is never dropped halfway, and a panic fails only its own call.
async fn run<S: Service>(
    service: Arc<S>,
    path: String,
    body: Bytes,
) -> Result<Response<Vec<u8>>, Status> {
    let outcome = tokio::spawn(async move { service.call(&path, body).await }).await;
    outcome.map_err(|_| Status::internal("the provider panicked"))?.map(Response::new)
}

struct Raw;

impl Codec for Raw {
    type Encode = Vec<u8>;
    type Decode = Bytes;
    type Encoder = Raw;
    type Decoder = Raw;

    fn encoder(&mut self) -> Raw {
        Raw
    }

    fn decoder(&mut self) -> Raw {
        Raw
    }
}

impl Encoder for Raw {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, item: Vec<u8>, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&item);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
