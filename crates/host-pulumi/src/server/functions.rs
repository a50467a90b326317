//! Invokes, calls of methods, and checks for existence.

use plumb_model::{EXISTS_KEY, Invocation};
use plumb_proto::pulumirpc as rpc;
use plumb_value::{PropertyMap, Value, signature};
use prost::bytes::Bytes;
use tonic::Status;

use super::packages::Packages;
use super::registration::{self, encode};
use super::session::Session;
use crate::dependencies::dependency_lists;
use crate::wire::Accepts;

/// Turns a resource reference back into the resource.
const GET_RESOURCE: &str = "pulumi:pulumi:getResource";

impl Session {
    pub(super) async fn invoke(
        &self,
        mut request: rpc::ResourceInvokeRequest,
        packages: &Packages,
    ) -> Result<rpc::ResourceInvokeResponse, Status> {
        let transformed = self.run.transform_invoke(&mut request).await;
        let invocation = transformed.and_then(|()| registration::function(&request, packages));
        let mut result =
            self.perform(&request.tok, invocation, request.source_position.as_ref()).await?;
        if let Some(result) = &mut result {
            self.withhold_unopened(&format!("the result of `{}`", request.tok), result);
        }
        if let Some(resource) = result.as_mut().filter(|_| request.tok == GET_RESOURCE) {
            self.reveal_id(resource);
        }
        let accepts = Accepts {
            secrets: true,
            // Some libraries forget the flag on the very call that resolves references.
            resources: request.accept_resources || request.tok == GET_RESOURCE,
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        Ok(rpc::ResourceInvokeResponse {
            unknown: result.is_none(),
            r#return: encode(accepts, &result.unwrap_or_default()).map_err(Status::unknown)?,
        })
    }

    pub(super) async fn call(
        &self,
        request: rpc::ResourceCallRequest,
        packages: &Packages,
    ) -> Result<rpc::CallResponse, Status> {
        let invocation = registration::method(&request, packages);
        let result = self.perform(&request.tok, invocation, request.source_position.as_ref());
        let result = result.await?.unwrap_or_default();
        let accepts = Accepts {
            secrets: true,
            resources: true,
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        Ok(rpc::CallResponse {
            r#return: encode(accepts, &result).map_err(Status::unknown)?,
            return_dependencies: dependency_lists(&result),
            failures: Vec::new(),
        })
    }

    pub(super) async fn exists(
        &self,
        request: rpc::ExistsResourceRequest,
        packages: &Packages,
    ) -> Result<rpc::ExistsResourceResponse, Status> {
        let mut answer = None;
        if !signature::is_unknown(&request.id) {
            let question = registration::existence(&request, packages);
            answer = self.perform(&request.r#type, question, None).await?;
        }
        Ok(rpc::ExistsResourceResponse {
            unknown: answer.is_none(),
            exists: answer.is_some_and(|answer| answer.get(EXISTS_KEY) == Some(&true.into())),
        })
    }

    /// `None` is an unknown result.
    async fn perform(
        &self,
        token: &str,
        invocation: Result<Invocation, String>,
        position: Option<&rpc::SourcePosition>,
    ) -> Result<Option<PropertyMap>, Status> {
        let mut invocation = invocation
            .map_err(|cause| Status::invalid_argument(format!("cannot call `{token}`: {cause}")))?;
        invocation.source = self.run.sources.map(position, Bytes::new());
        self.run.restore_marks(&mut invocation.arguments);
        self.context.monitor.try_invoke(invocation).await.map_err(|causes| {
            if causes.is_empty() {
                return self.refused(&format!("a call of `{token}`"));
            }
            Status::unknown(format!("invocation of {token} returned an error: {causes}"))
        })
    }

    fn reveal_id(&self, resource: &mut PropertyMap) {
        if let (Some(Value::String(id)), Some(Value::Object(outputs))) =
            (resource.get("id"), resource.get("state"))
        {
            let id = self.run.secret_ids.reveal(id.clone(), outputs);
            resource.insert("id".to_owned(), id.into());
        }
    }
}
