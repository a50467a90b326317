//! A scripted HTTP server on loopback.
//!
//! It is a proxy too, which answers for any host by itself and forwards nothing. So a test sees
//! what plumb would ask of `github.com`, over real TLS, and no request leaves the machine.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::Sandbox;
use crate::services::wire::Listener;

/// A request that the server got.
#[derive(Clone, Debug)]
pub struct Received {
    /// The whole address, such as `https://github.com/a`.
    pub url: String,
    /// The path and query.
    pub path: String,
    /// With names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Received {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

/// What the server is to answer.
#[derive(Clone, Debug)]
#[must_use]
pub struct Reply {
    status: u16,
    headers: String,
    body: Vec<u8>,
    length: Option<usize>,
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        let body = body.into();
        Reply { status: 200, headers: String::new(), length: Some(body.len()), body }
    }

    pub fn status(status: u16) -> Self {
        Reply { status, ..Reply::ok("") }
    }

    pub fn json(status: u16, body: &crate::Json) -> Self {
        Reply { status, ..Reply::ok(body.to_string()) }.header("content-type", "application/json")
    }

    pub fn redirect(to: &str) -> Self {
        Reply::status(302).header("location", to)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Hangs up halfway through the body.
    pub fn cut_off(mut self) -> Self {
        self.body.truncate(self.body.len() / 2);
        self
    }

    /// Announces no length: the body ends when the connection does.
    pub fn without_length(mut self) -> Self {
        self.length = None;
        self
    }
}

type Handler = Box<dyn Fn(&Received, usize) -> Reply + Send + Sync>;

struct Shared {
    handler: Handler,
    received: Mutex<Vec<Received>>,
    tls: Mutex<Option<Arc<ServerConfig>>>,
}

/// Serves until it is dropped.
pub struct HttpServer {
    listener: Listener,
    shared: Arc<Shared>,
}

impl HttpServer {
    /// `handler` gets each request, and the number of requests that came before it.
    pub fn start(handler: impl Fn(&Received, usize) -> Reply + Send + Sync + 'static) -> Self {
        let shared = Arc::new(Shared {
            handler: Box::new(handler),
            received: Mutex::default(),
            tls: Mutex::default(),
        });
        let server = shared.clone();
        HttpServer { listener: Listener::start(move |connection| server.serve(connection)), shared }
    }

    /// `http://127.0.0.1:PORT`, with no final slash.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.listener.port)
    }

    pub fn received(&self) -> Vec<Received> {
        self.shared.received.lock().expect("no handler holds the lock").clone()
    }

    pub fn urls(&self) -> Vec<String> {
        self.received().into_iter().map(|request| request.url).collect()
    }

    /// Sends all of a sandbox's HTTP here, and has it trust this server as each of `hosts`.
    pub fn stand_in_for(&self, sandbox: &mut Sandbox, hosts: &[&str]) {
        let hosts: Vec<String> = hosts.iter().map(ToString::to_string).collect();
        let identity = rcgen::generate_simple_self_signed(hosts).expect("a certificate");
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map(|builder| builder.with_no_client_auth())
            .and_then(|builder| {
                builder.with_single_cert(vec![identity.cert.der().clone()], key.into())
            })
            .expect("a TLS configuration");
        *self.shared.tls.lock().expect("no handler holds the lock") = Some(Arc::new(config));
        let trusted = sandbox.root().join("trusted.pem");
        sandbox.write(&trusted, identity.cert.pem());
        sandbox.set_env("SSL_CERT_FILE", trusted);
        sandbox.set_env("HTTP_PROXY", self.url()).set_env("HTTPS_PROXY", self.url());
    }
}

impl Shared {
    fn serve(&self, mut connection: TcpStream) -> io::Result<()> {
        let head = read_head(&mut connection)?;
        if !head.starts_with("CONNECT ") {
            return self.answer("http", &head, &mut connection);
        }
        let config = self.tls.lock().expect("no handler holds the lock").clone();
        let session = ServerConnection::new(config.ok_or(io::ErrorKind::Unsupported)?);
        connection.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let mut tunnel = StreamOwned::new(session.map_err(io::Error::other)?, connection);
        self.answer("https", &read_head(&mut tunnel)?, &mut tunnel)?;
        tunnel.conn.send_close_notify();
        tunnel.flush()
    }

    fn answer(
        &self,
        scheme: &str,
        head: &str,
        connection: &mut (impl Read + Write),
    ) -> io::Result<()> {
        let mut request = parse(scheme, head);
        let length = request.header("content-length").and_then(|length| length.parse().ok());
        request.body.resize(length.unwrap_or(0), 0);
        connection.read_exact(&mut request.body)?;
        let earlier = {
            let mut received = self.received.lock().expect("no handler holds the lock");
            received.push(request.clone());
            received.len() - 1
        };
        let Reply { status, headers, body, length } = (self.handler)(&request, earlier);
        let length =
            length.map(|length| format!("content-length: {length}\r\n")).unwrap_or_default();
        let head = format!("HTTP/1.1 {status} \r\nconnection: close\r\n{length}{headers}\r\n");
        connection.write_all(&[head.as_bytes(), &body].concat())
    }
}

/// Byte by byte, so that nothing of a tunnel is consumed.
fn read_head(connection: &mut impl Read) -> io::Result<String> {
    let (mut head, mut byte) = (Vec::new(), [0]);
    while !head.ends_with(b"\r\n\r\n") {
        connection.read_exact(&mut byte)?;
        head.extend(byte);
    }
    Ok(String::from_utf8_lossy(&head).into_owned())
}

fn parse(scheme: &str, head: &str) -> Received {
    let headers = head.lines().skip(1).filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> =
        headers.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let origin = format!("{scheme}://{}", headers.get("host").map_or("", String::as_str));
    let target = head.split(' ').nth(1).unwrap_or_default();
    // A request to a proxy spells out the whole address.
    let path = target.strip_prefix(&origin).unwrap_or(target).to_owned();
    Received { url: format!("{origin}{path}"), path, headers, body: Vec::new() }
}
