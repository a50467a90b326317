//! A Kubernetes API server on etcd, with no controllers and no nodes.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use rustls::crypto::aws_lc_rs;
use rustls::{ClientConfig, RootCertStore};

use super::client::answers_ok;
use super::cluster::exchange;
use super::server::Server;
use crate::{Json, json, tools};

pub(super) const TOKEN: &str = "testtoken";

/// Fields drop in order, so the API server ends before its store.
pub struct Kubernetes {
    api: Server,
    _etcd: Server,
    certificate: String,
    tls: Arc<ClientConfig>,
}

impl Kubernetes {
    #[track_caller]
    pub fn start() -> Self {
        let etcd = Server::start("KILL", etcd, |port| answers_ok(port, "/health", &[]));
        let identity =
            rcgen::generate_simple_self_signed(["127.0.0.1".into()]).expect("a certificate");
        let mut roots = RootCertStore::empty();
        roots.add(identity.cert.der().clone()).expect("a valid certificate");
        let tls = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().expect("versions of TLS");
        let tls = Arc::new(tls.with_root_certificates(roots).with_no_client_auth());
        let command = |folder: &Path, port| {
            for (name, content) in [
                ("server.crt", identity.cert.pem()),
                ("server.key", identity.signing_key.serialize_pem()),
                ("accounts.pub", identity.signing_key.public_key_pem()),
                ("tokens.csv", format!("{TOKEN},admin,1,system:masters\n")),
            ] {
                std::fs::write(folder.join(name), content).expect("a file in the server's folder");
            }
            api_server(&etcd.url(), port)
        };
        let api = Server::start("KILL", command, |port| get(&tls, port, "/readyz").is_some());
        Kubernetes { api, _etcd: etcd, certificate: identity.cert.pem(), tls }
    }

    /// The configuration of the Terraform provider `kubernetes`.
    pub fn settings(&self) -> Json {
        let host = format!("https://127.0.0.1:{}", self.api.port);
        json!({"host": host, "token": TOKEN, "clusterCaCertificate": self.certificate})
    }

    /// The object at `path`, such as `/api/v1/namespaces/default`; `None` if there is none.
    pub fn get(&self, path: &str) -> Option<Json> {
        serde_json::from_str(&get(&self.tls, self.api.port, path)?).ok()
    }
}

pub(super) fn etcd(_folder: &Path, port: u16) -> Command {
    let [clients, peers] = [port, port + 1].map(|port| format!("http://127.0.0.1:{port}"));
    let mut command = Command::new(tools::installed("kubernetes/bin/etcd"));
    command.args(["--data-dir=data", "--unsafe-no-fsync", "--name=only"]);
    command.args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients]);
    command.args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers]);
    command.arg(format!("--initial-cluster=only={peers}"));
    command
}

pub(super) fn api_server(etcd: &str, port: u16) -> Command {
    let mut command = Command::new(tools::installed("kubernetes/bin/kube-apiserver"));
    command.args([format!("--etcd-servers={etcd}"), format!("--secure-port={port}")]).args([
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--tls-cert-file=server.crt",
        "--tls-private-key-file=server.key",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=AlwaysAllow",
        "--anonymous-auth=false",
        "--service-account-key-file=accounts.pub",
        "--service-account-signing-key-file=server.key",
        "--service-account-issuer=https://127.0.0.1",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--disable-admission-plugins=ServiceAccount",
    ]);
    command.env("GOGC", "400");
    command
}

/// The body of a successful answer.
fn get(tls: &Arc<ClientConfig>, port: u16, path: &str) -> Option<String> {
    let answer = exchange(tls, port, &format!("GET {path}"), "", "")?;
    (answer.status == 200).then_some(answer.body)
}
