//! A proxy in front of a server of the test, which injects faults.

use std::io::{self, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};

use super::wire::{Listener, Message};

/// What becomes of a request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fate {
    Pass,
    /// The server gets this in its place. Not for PostgreSQL.
    Rewrite(Message),
    /// The server never sees it, and the client gets this. PostgreSQL's gets an error whose
    /// SQLSTATE is the body.
    Answer(Message),
    /// The server never sees it, and the client waits until it gives up.
    Stall,
    /// The server never sees it, and the connection closes.
    Drop,
    /// The server carries it out, and the connection closes before the reply.
    LoseReply,
}

/// Serves one client, with the server's port and the current rule.
type Relay = fn(TcpStream, u16, &dyn Fn(&Message) -> Fate) -> io::Result<()>;
type Rule = Arc<dyn Fn(&Message) -> Fate + Send + Sync>;

/// It passes everything on until it gets a rule. The `Host` header stays, so signatures hold.
pub struct Proxy {
    listener: Listener,
    rule: Arc<RwLock<Rule>>,
}

impl Proxy {
    /// With no server behind it, for a rule that answers everything itself.
    pub fn mock(answer: impl Fn(&Message) -> Message + Send + Sync + 'static) -> Self {
        let proxy = Proxy::start(0, relay_http);
        proxy.set_rule(move |request| Fate::Answer(answer(request)));
        proxy
    }

    pub fn http(server: u16) -> Self {
        Proxy::start(server, relay_http)
    }

    /// A rule sees each burst of statements as a request with the method `SQL`. No TLS.
    pub fn postgres(server: u16) -> Self {
        Proxy::start(server, relay_postgres)
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    /// The rule runs on the connection's thread, so it delays a request by waiting.
    pub fn set_rule(&self, rule: impl Fn(&Message) -> Fate + Send + Sync + 'static) {
        *self.rule.write().expect("no rule holds the lock") = Arc::new(rule);
    }

    pub fn heal(&self) {
        self.set_rule(|_| Fate::Pass);
    }

    fn start(server: u16, relay: Relay) -> Self {
        let rule: Arc<RwLock<Rule>> = Arc::new(RwLock::new(Arc::new(|_| Fate::Pass)));
        let current = Arc::clone(&rule);
        let judge = move |request: &Message| {
            let rule = Arc::clone(&current.read().expect("no rule holds the lock"));
            rule(request)
        };
        Proxy { listener: Listener::start(move |client| relay(client, server, &judge)), rule }
    }
}

fn connect(port: u16) -> io::Result<TcpStream> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    server.set_nodelay(true).map(|()| server)
}

fn wait_for_hang_up(client: &mut impl Read) -> io::Result<()> {
    io::copy(client, &mut io::sink()).map(drop)
}

fn relay_http(client: TcpStream, port: u16, judge: &dyn Fn(&Message) -> Fate) -> io::Result<()> {
    let (mut client, mut kept) = (BufReader::new(client), None);
    loop {
        let request = Message::read(&mut client)?;
        let mut forward = |request: &Message| {
            let mut server = kept.take().map_or_else(|| connect(port).map(BufReader::new), Ok)?;
            request.write(server.get_mut())?;
            let reply = Message::read(&mut server)?;
            kept = (reply.header("connection") != Some("close")).then_some(server);
            io::Result::Ok(reply)
        };
        let reply = match judge(&request) {
            Fate::Pass => forward(&request)?,
            Fate::Rewrite(other) => forward(&other)?,
            Fate::Answer(reply) => reply,
            Fate::Stall => return wait_for_hang_up(&mut client),
            Fate::Drop => return Ok(()),
            Fate::LoseReply => return forward(&request).map(drop),
        };
        reply.write(client.get_mut())?;
    }
}

fn relay_postgres(
    mut client: TcpStream,
    port: u16,
    judge: &dyn Fn(&Message) -> Fate,
) -> io::Result<()> {
    let (mut server, is_muted) = (connect(port)?, Arc::new(AtomicBool::new(false)));
    let (from, to, muted) = (server.try_clone()?, client.try_clone()?, Arc::clone(&is_muted));
    std::thread::spawn(move || pass_replies(from, to, &muted));
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        // The first message of a statement is Parse. All else is the sign-in, or more of a long one.
        let request = Message {
            first_line: "SQL".into(),
            body: buffer[..length].into(),
            ..Message::default()
        };
        match if request.body.starts_with(b"P\0") { judge(&request) } else { Fate::Pass } {
            Fate::Pass => {}
            Fate::LoseReply => is_muted.store(true, Ordering::SeqCst),
            Fate::Answer(reply) => {
                let fields = [b"SFATAL\0C", &reply.body[..], b"\0Minjected\0\0"].concat();
                let _ = client.write_all(
                    &[b"E", &(fields.len() as u32 + 4).to_be_bytes()[..], &fields].concat(),
                );
                break;
            }
            Fate::Stall => {
                let _ = wait_for_hang_up(&mut client);
                break;
            }
            Fate::Drop | Fate::Rewrite(_) => break,
        }
        server.write_all(&request.body)?;
    }
    server.shutdown(Shutdown::Both).and(client.shutdown(Shutdown::Both))
}

fn pass_replies(
    mut server: TcpStream,
    mut client: TcpStream,
    is_muted: &AtomicBool,
) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = server.read(&mut buffer) {
        if is_muted.load(Ordering::SeqCst) {
            break;
        }
        client.write_all(&buffer[..length])?;
    }
    client.shutdown(Shutdown::Both)
}
