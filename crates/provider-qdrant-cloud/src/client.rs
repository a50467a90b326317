//! Calls to the API.

use std::time::Duration;

use plumb_provider_sdk::{Context, Error, Result};
use plumb_qdrant_cloud_api::Method;
use serde_json::Value as Json;
use tonic::client::Grpc;
use tonic::metadata::{AsciiMetadataValue, MetadataMap};
use tonic::transport::Channel;
use tonic::{Extensions, Request, Status};

use crate::wire;

const CALL_TIMEOUT: Duration = Duration::from_secs(120);
const PAGE_SIZE: u32 = 100;

/// A service's name below `qdrant.cloud`.
#[derive(Clone, Copy)]
pub struct Service(pub &'static str);

pub struct Client {
    channel: Channel,
    authorization: AsciiMetadataValue,
}

impl Client {
    pub fn new(channel: Channel, key: &str) -> Result<Self> {
        if key.is_empty() {
            let hint = "set it on the provider, or in QDRANT_CLOUD_API_KEY";
            return Err(Error::new("the API key is blank").with_hint(hint));
        }
        let mut authorization = AsciiMetadataValue::try_from(format!("apikey {key}"))
            .map_err(|_| Error::new("the API key holds a character that no key has"))?;
        authorization.set_sensitive(true);
        Ok(Client { channel, authorization })
    }

    pub async fn call(&self, service: Service, method: &str, request: Json) -> Result<Json> {
        let answer = self.exchange(service, method, request, MetadataMap::new()).await;
        answer.map_err(|status| failure(method, status))
    }

    /// For a read that is part of a write: the SDK repeats only whole reads by itself.
    pub async fn look(
        &self,
        service: Service,
        method: &str,
        request: Json,
        cx: &Context,
    ) -> Result<Json> {
        cx.retry(|| self.call(service, method, request.clone())).await
    }

    /// The `items` of every page.
    pub async fn list_pages(
        &self,
        service: Service,
        method: &str,
        request: Json,
        cx: &Context,
    ) -> Result<Vec<Json>> {
        cx.pages(|token: Option<String>| {
            let mut request = request.clone();
            request["pageSize"] = PAGE_SIZE.into();
            request["pageToken"] = token.into();
            async move {
                let page = self.call(service, method, request).await?;
                let next = page["nextPageToken"].as_str().filter(|token| !token.is_empty());
                Ok((wire::items(&page["items"]).to_vec(), next.map(str::to_owned)))
            }
        })
        .await
    }

    /// A call with headers of its own, or whose status code matters. See [`failure`].
    pub async fn exchange(
        &self,
        service: Service,
        method: &str,
        request: Json,
        mut headers: MetadataMap,
    ) -> Result<Json, Status> {
        let path = format!("/qdrant.cloud.{}/{method}", service.0);
        let unknown = || Status::internal(format!("the API has no method {path}"));
        let method = Method::at(&path).ok_or_else(unknown)?;
        method.check_request(&request)?;
        headers.insert("authorization", self.authorization.clone());
        let request = Request::from_parts(headers, Extensions::default(), request);
        let answer = async {
            let mut grpc = Grpc::new(self.channel.clone());
            grpc.ready().await.map_err(|error| Status::unavailable(error.to_string()))?;
            grpc.unary(request, path.parse().map_err(|_| unknown())?, method.client_codec()).await
        };
        let answer = tokio::time::timeout(CALL_TIMEOUT, answer).await;
        let answer = answer.map_err(|_| Status::deadline_exceeded("no answer in two minutes"))?;
        let mut answer = answer?.into_inner();
        wire::spell_unknown_statuses(&mut answer);
        Ok(answer)
    }
}

/// Names the call and the trace ID, by which the vendor's support finds it.
pub fn failure(method: &str, status: Status) -> Error {
    let trace = status.metadata().get("qc-trace-id").and_then(|id| id.to_str().ok());
    match trace.map(str::to_owned) {
        Some(trace) => Error::from(status).during(method).with_trace(trace),
        None => Error::from(status).during(method),
    }
}
