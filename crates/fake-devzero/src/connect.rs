//! Connect's unary calls in JSON, over HTTP/1.1.

use plumb_fake_http::{Reply, Request};
use serde_json::{Value as Json, json};

use crate::Refusal;

pub(crate) struct Call<'a> {
    /// Such as `api.v1.K8SService/GetCluster`.
    pub procedure: &'a str,
    pub authorization: &'a str,
    /// `None` unless this is a POST of a JSON object.
    pub message: Option<Json>,
}

impl<'a> Call<'a> {
    pub fn of(request: &'a Request) -> Self {
        let is_call =
            request.method == "POST" && request.header("content-type") == "application/json";
        let body = serde_json::from_slice(&request.body).ok();
        Call {
            procedure: request.path.trim_start_matches('/'),
            authorization: request.header("authorization"),
            message: body.filter(|body: &Json| is_call && body.is_object()),
        }
    }
}

pub(crate) fn reply(outcome: Result<Json, Refusal>) -> Reply {
    let (status, body) = match outcome {
        Ok(reply) => (200, reply.to_string()),
        // What a server says of a path that it does not have.
        Err(Refusal { code: "", .. }) => (404, "404 page not found\n".to_owned()),
        Err(Refusal { code, message }) => {
            let status = match code {
                "invalid_argument" => 400,
                "unauthenticated" => 401,
                "permission_denied" => 403,
                "not_found" => 404,
                "unavailable" => 503,
                "deadline_exceeded" => 504,
                _ => 500,
            };
            (status, json!({"code": code, "message": message}).to_string())
        }
    };
    let headers = vec![("content-type", "application/json".into()), ("connection", "close".into())];
    Reply::Answer { status, headers, body }
}
