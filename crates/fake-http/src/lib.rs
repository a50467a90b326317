//! As much of HTTP/1.1 as the clients of the stand-ins use, with the means to lose an answer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

const LONGEST_HEAD: u64 = 64 << 10;
const LONGEST_BODY: u64 = 16 << 20;
const MOST_HEADERS: usize = 64;

#[non_exhaustive]
pub struct Request {
    pub method: String,
    pub path: String,
    /// What follows the `?`, still encoded.
    pub query: String,
    pub body: Vec<u8>,
    headers: Vec<(String, String)>,
}

#[non_exhaustive]
pub enum Reply {
    Answer {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    /// The client is left to wait.
    Silence,
    HangUp,
}

/// Listens on a free loopback port until it is dropped. Each connection has a thread.
pub struct Server {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(respond: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Server { address: listener.local_addr()?, stopped: Arc::default() };
        let (respond, stopped) = (Arc::new(respond), Arc::clone(&server.stopped));
        thread::spawn(move || {
            let running = listener.incoming().take_while(|_| !stopped.load(Ordering::SeqCst));
            for connection in running.flatten() {
                let (respond, stopped) = (Arc::clone(&respond), Arc::clone(&stopped));
                thread::spawn(move || converse(&connection, &*respond, &stopped));
            }
        });
        Ok(server)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _wakes_the_listener = TcpStream::connect(self.address);
    }
}

fn converse(
    mut connection: &TcpStream,
    respond: &impl Fn(&Request) -> Reply,
    stopped: &AtomicBool,
) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    loop {
        let request = Request::read(&mut reader)?;
        if stopped.load(Ordering::SeqCst) {
            return Ok(());
        }
        match respond(&request) {
            Reply::Answer { status, headers, body } => {
                let mut text = format!("HTTP/1.1 {status} \r\ncontent-length: {}\r\n", body.len());
                text.extend(headers.iter().flat_map(|(name, value)| [*name, ": ", value, "\r\n"]));
                connection.write_all((text + "\r\n" + &body).as_bytes())?;
            }
            Reply::Silence => {}
            Reply::HangUp => return Ok(()),
        }
    }
}

impl Request {
    /// Empty if the request has none of that name.
    pub fn header(&self, name: &str) -> &str {
        let found = self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
        found.map_or("", |(_, value)| value)
    }

    /// Also fails once the client has hung up.
    fn read(reader: &mut impl BufRead) -> io::Result<Self> {
        let (mut bytes, mut lines) = (Vec::new(), reader.by_ref().take(LONGEST_HEAD));
        while lines.read_until(b'\n', &mut bytes)? > "\r\n".len() {}
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        if head.parse(&bytes).map_err(io::Error::other)?.is_partial() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let owned =
            |it: &httparse::Header| (it.name.into(), String::from_utf8_lossy(it.value).into());
        let mut request = Request {
            method: head.method.unwrap_or_default().to_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
            body: Vec::new(),
            headers: head.headers.iter().map(owned).collect(),
        };
        let length = request.header("content-length").parse().unwrap_or(0);
        if reader.take(LONGEST_BODY.min(length)).read_to_end(&mut request.body)? as u64 != length {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(request)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO: &str = "POST /a?b=c HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}GET /d HTTP/1.1\r\n\r\n";

    #[test]
    fn requests_follow_each_other_on_one_connection() {
        let mut stream = TWO.as_bytes();
        let first = Request::read(&mut stream).unwrap();
        assert_eq!([&first.method, &first.path, &first.query], ["POST", "/a", "b=c"]);
        assert_eq!((first.header("content-length"), &first.body[..]), ("2", &b"{}"[..]));
        assert_eq!(Request::read(&mut stream).unwrap().path, "/d");
        assert!(Request::read(&mut stream).is_err());
    }

    #[test]
    fn fuzzed_requests_are_read_or_refused() {
        plumb_fuzz::bytes(2000, &[TWO], |mut bytes| Request::read(&mut bytes).is_ok());
    }
}
