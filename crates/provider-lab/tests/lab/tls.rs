//! Only the host that started the provider may talk to it.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Succeeds if the provider begins to speak HTTP/2.
fn greet(handshake: &str, client: Option<&CertifiedKey<KeyPair>>) -> io::Result<()> {
    let parts: Vec<&str> = handshake.trim().split('|').collect();
    let mut roots = RootCertStore::empty();
    roots.add(STANDARD_NO_PAD.decode(parts[5]).unwrap().into()).unwrap();
    let crypto = rustls::crypto::aws_lc_rs::default_provider().into();
    let config = ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions();
    let config = config.unwrap().with_root_certificates(roots);
    let config = match client {
        Some(client) => {
            let key = PrivatePkcs8KeyDer::from(client.signing_key.serialize_der());
            config.with_client_auth_cert(vec![client.cert.der().clone()], key.into()).unwrap()
        }
        None => config.with_no_client_auth(),
    };
    let connection = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap());
    StreamOwned::new(connection.unwrap(), UnixStream::connect(parts[3])?).read_exact(&mut [0])
}

#[test]
fn a_client_without_the_hosts_certificate_is_refused() {
    let certified = || rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let (host, stranger, folder) = (certified(), certified(), tempfile::tempdir().unwrap());
    let mut provider = Command::new(env!("CARGO_BIN_EXE_plumb-provider-lab"))
        .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
        .env("PLUGIN_CLIENT_CERT", host.cert.pem())
        .env("PLUGIN_UNIX_SOCKET_DIR", folder.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut handshake = String::new();
    BufReader::new(provider.stdout.take().unwrap()).read_line(&mut handshake).unwrap();
    let served = [None, Some(&stranger), Some(&host)].map(|it| greet(&handshake, it).is_ok());
    provider.kill().unwrap();
    provider.wait().unwrap();
    assert_eq!(served, [false, false, true]);
}
