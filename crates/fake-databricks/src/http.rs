//! As much of HTTP/1.1 as Databricks' clients use.

use std::io::{self, BufRead, Read, Write};

use serde_json::{Value as Json, json};

const LONGEST_HEAD: u64 = 64 << 10;
const LONGEST_BODY: u64 = 16 << 20;

pub(crate) struct Request {
    pub method: String,
    pub path: String,
    /// An object of strings.
    pub query: Json,
    pub authorization: String,
    pub body: Vec<u8>,
}

pub(crate) type Outcome<T = Json> = Result<T, Refusal>;

pub(crate) struct Refusal {
    pub status: u16,
    pub body: String,
    pub retry_after: Option<u64>,
}

impl Refusal {
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Refusal::with_body(status, json!({"error_code": code, "message": message.into()}))
    }

    pub fn with_body(status: u16, body: impl ToString) -> Self {
        Refusal { status, body: body.to_string(), retry_after: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Refusal::new(400, "INVALID_PARAMETER_VALUE", message)
    }

    pub fn missing(message: impl Into<String>) -> Self {
        Refusal::new(404, "RESOURCE_DOES_NOT_EXIST", message)
    }
}

pub(crate) fn form(text: &[u8]) -> Json {
    url::form_urlencoded::parse(text)
        .map(|(key, value)| (key.into_owned(), value.into_owned()))
        .collect()
}

/// `None` once the client has hung up.
pub(crate) fn read(reader: &mut impl BufRead) -> io::Result<Option<Request>> {
    let lines = reader.by_ref().take(LONGEST_HEAD).lines();
    let head: Vec<String> =
        lines.take_while(|line| !matches!(line.as_deref(), Ok(""))).collect::<Result<_, _>>()?;
    let mut words = head.first().into_iter().flat_map(|line| line.split(' '));
    let (Some(method), Some(target)) = (words.next(), words.next()) else { return Ok(None) };
    let header = |name: &str| {
        let mut pairs = head.iter().filter_map(|line| line.split_once(':'));
        pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value.trim())
    };
    let (mut body, length) = (Vec::new(), header("content-length").parse().unwrap_or(0));
    if reader.take(LONGEST_BODY.min(length)).read_to_end(&mut body)? as u64 != length {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    Ok(Some(Request {
        method: method.to_owned(),
        path: path.to_owned(),
        query: form(query.as_bytes()),
        authorization: header("authorization").to_owned(),
        body,
    }))
}

pub(crate) fn write(connection: &mut impl Write, outcome: Outcome) -> io::Result<()> {
    let Refusal { status, body, retry_after } =
        outcome.map_or_else(|it| it, |it| Refusal::with_body(200, it));
    let kind = if body.starts_with('{') { "application/json" } else { "text/html" };
    let wait = retry_after.map(|seconds| format!("retry-after: {seconds}\r\n")).unwrap_or_default();
    let head = format!(
        "HTTP/1.1 {status} \r\n{wait}content-type: {kind}\r\ncontent-length: {}",
        body.len()
    );
    connection.write_all(format!("{head}\r\n\r\n{body}").as_bytes())
}
