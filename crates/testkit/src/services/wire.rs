//! HTTP/1.1 messages, for the servers that run inside a test.

use std::io::{self, BufRead, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A request or a reply.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Message {
    /// Such as `PUT /state/key HTTP/1.1`.
    pub first_line: String,
    /// With names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Message {
    pub fn reply(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Message {
            first_line: format!("HTTP/1.1 {status} "),
            headers: Vec::new(),
            body: body.into(),
        }
    }

    #[must_use]
    pub fn with_header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn method(&self) -> &str {
        self.first_line.split(' ').next().unwrap_or_default()
    }

    /// A request's path and query, or a reply's status.
    pub fn target(&self) -> &str {
        self.first_line.split(' ').nth(1).unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub(super) fn read(from: &mut impl BufRead) -> io::Result<Self> {
        let mut message = Message { first_line: line(from)?, ..Message::default() };
        while let Some((name, value)) = line(from)?.split_once(':') {
            message.headers.push((name.to_lowercase(), value.trim().to_owned()));
        }
        let number = |text: &str, radix| u64::from_str_radix(text, radix).map_err(io::Error::other);
        if let Some(length) = message.header("content-length") {
            read_exactly(from, number(length, 10)?, &mut message.body)?;
        } else if message.header("transfer-encoding").is_some() {
            while let length @ 1.. = number(&line(from)?, 16)? {
                read_exactly(from, length, &mut message.body)?;
                line(from)?;
            }
            line(from)?;
        }
        Ok(message)
    }

    pub(super) fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let is_framing =
            |name: &str| matches!(name, "content-length" | "transfer-encoding" | "connection");
        let mut head = format!("{}\r\n", self.first_line);
        let headers = self.headers.iter().filter(|(name, _)| !is_framing(name));
        head.extend(headers.map(|(name, value)| format!("{name}: {value}\r\n")));
        if !matches!(self.method(), "GET" | "DELETE") {
            head += &format!("content-length: {}\r\n", self.body.len());
        }
        to.write_all(&[head.as_bytes(), b"\r\n", &self.body].concat())
    }
}

fn line(from: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    match from.read_line(&mut line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(line.trim_end_matches(['\r', '\n']).to_owned()),
    }
}

fn read_exactly(from: &mut impl BufRead, length: u64, into: &mut Vec<u8>) -> io::Result<()> {
    let read = from.take(length).read_to_end(into)?;
    if read as u64 == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// Gives each connection to a free loopback port a thread, until it is dropped.
pub(crate) struct Listener {
    pub port: u16,
    stopped: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("bind a loopback port");
        let port = listener.local_addr().expect("a bound socket has an address").port();
        let (stopped, serve) = (Arc::new(AtomicBool::new(false)), Arc::new(serve));
        let is_stopped = Arc::clone(&stopped);
        std::thread::spawn(move || {
            for connection in
                listener.incoming().take_while(|_| !is_stopped.load(Ordering::SeqCst)).flatten()
            {
                let serve = Arc::clone(&serve);
                std::thread::spawn(move || {
                    connection.set_nodelay(true).and_then(|()| serve(connection))
                });
            }
        });
        Listener { port, stopped }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _wakes_the_listener = TcpStream::connect(("127.0.0.1", self.port));
    }
}
