//! Plain HTTP requests to a server of the test, for set-up and for checks.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use crate::Json;
use crate::wait::PATIENCE;

/// What a server answered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    pub status: u16,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert!((200..300).contains(&self.status), "the server answered {self:?}");
        self
    }

    /// Null for an empty body.
    #[track_caller]
    pub fn json(&self) -> Json {
        match serde_json::from_str(&self.body) {
            Ok(json) => json,
            Err(_) if self.body.is_empty() => Json::Null,
            Err(error) => panic!("expected JSON: {error}\n{self:?}"),
        }
    }
}

/// Asks the server on this loopback port. `path` includes the query.
#[track_caller]
pub fn request(
    port: u16,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Answer {
    match try_request(port, method, path, headers, body) {
        Ok(answer) => answer,
        Err(error) => panic!("{method} {path} on port {port} failed: {error}"),
    }
}

pub(super) fn try_request(
    port: u16,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> io::Result<Answer> {
    let mut connection = TcpStream::connect(("127.0.0.1", port))?;
    connection.set_read_timeout(Some(PATIENCE))?;
    // Version 1.0 gets an answer in one piece, which ends with the connection.
    let mut text = format!("{method} {path} HTTP/1.0\r\nhost: 127.0.0.1:{port}\r\n");
    text.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    text += &format!("content-length: {}\r\n\r\n{body}", body.len());
    connection.write_all(text.as_bytes())?;
    let mut reply = Vec::new();
    connection.read_to_end(&mut reply)?;
    let reply = String::from_utf8_lossy(&reply);
    let (head, body) = reply.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
    let status = head.split(' ').nth(1).and_then(|code| code.parse().ok());
    Ok(Answer { status: status.ok_or(io::ErrorKind::InvalidData)?, body: body.into() })
}

pub(super) fn answers_ok(port: u16, path: &str, headers: &[(&str, &str)]) -> bool {
    try_request(port, "GET", path, headers, "").is_ok_and(|answer| answer.status == 200)
}
