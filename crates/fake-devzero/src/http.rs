//! Connect's unary calls in JSON, over HTTP/1.1.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use serde_json::{Value as Json, json};

use crate::Refusal;

const LARGEST_REQUEST: usize = 4 << 20;

pub(crate) struct Request {
    /// Such as `api.v1.K8SService/GetCluster`.
    pub procedure: String,
    pub authorization: String,
    /// `None` unless this is a POST of a JSON object.
    pub message: Option<Json>,
}

pub(crate) fn read(connection: &mut TcpStream) -> io::Result<Request> {
    let (mut bytes, mut chunk) = (Vec::new(), [0; 16384]);
    loop {
        let count = connection.read(&mut chunk)?;
        bytes.extend(&chunk[..count]);
        if count == 0 || bytes.len() > LARGEST_REQUEST {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(start) = head.parse(&bytes).map_err(io::Error::other)?
        else {
            continue;
        };
        let header = |name: &str| {
            let found = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found
                .map(|header| String::from_utf8_lossy(header.value).into_owned())
                .unwrap_or_default()
        };
        let Some(body) = bytes[start..].get(..header("content-length").parse().unwrap_or(0)) else {
            continue;
        };
        let is_call = head.method == Some("POST") && header("content-type") == "application/json";
        return Ok(Request {
            procedure: head.path.unwrap_or_default().trim_start_matches('/').to_owned(),
            authorization: header("authorization"),
            message: serde_json::from_slice(body)
                .ok()
                .filter(|body: &Json| is_call && body.is_object()),
        });
    }
}

pub(crate) fn answer(connection: &mut TcpStream, outcome: Result<Json, Refusal>) -> io::Result<()> {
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
    let head = format!("HTTP/1.1 {status} \r\ncontent-type: application/json\r\nconnection: close");
    connection
        .write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
}
