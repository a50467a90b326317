//! A Kubernetes control plane: etcd, the API server and the controllers. It has no nodes, so pods
//! stay pending until a test [plays the kubelet](Cluster::run_pods).

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use base64::prelude::*;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::client::{Answer, answers_ok};
use super::server::Server;
use crate::{Json, json, tools, wait_until};

const TOKEN: &str = "testtoken";
const CONTROLLERS: &str =
    "namespace,garbagecollector,deployment,replicaset,statefulset,daemonset,job,endpoint";

/// Fields drop in order, so each server ends before the one that it needs.
pub struct Cluster {
    controllers: Option<Server>,
    api: Server,
    _etcd: Server,
    authority: CertifiedIssuer<'static, KeyPair>,
    tls: Arc<ClientConfig>,
}

impl Cluster {
    /// That of an administrator.
    pub const TOKEN: &str = TOKEN;
    /// A name in the server's certificate that no resolver knows.
    pub const TLS_NAME: &str = "cluster.invalid";

    super::shared!(Cluster);

    #[track_caller]
    pub fn start() -> Self {
        let mut cluster = Cluster::without_controllers();
        let kubeconfig = cluster.kubeconfig("default").to_string();
        let command = |folder: &Path, _| {
            std::fs::write(folder.join("kubeconfig"), &kubeconfig).expect("a file of the server's");
            let mut command =
                Command::new(tools::installed("kubernetes/bin/kube-controller-manager"));
            command.args(["--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false"]);
            command.args(["--kube-api-qps=200", "--flex-volume-plugin-dir=."]);
            command.arg(format!("--controllers={CONTROLLERS}"));
            command
        };
        // Work waits for them, so nothing else has to.
        cluster.controllers = Some(Server::start("KILL", command, |_| true));
        cluster
    }

    #[track_caller]
    pub fn without_controllers() -> Self {
        let etcd = Server::start("KILL", etcd, |port| answers_ok(port, "/health", &[]));
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority = CertifiedIssuer::self_signed(parameters, key()).expect("an authority");
        let mut roots = RootCertStore::empty();
        roots.add(authority.der().clone()).expect("a valid certificate");
        let tls = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().expect("versions of TLS");
        let tls = Arc::new(tls.with_root_certificates(roots).with_no_client_auth());
        let (certificate, key) = issue(&authority, "server");
        let command = |folder: &Path, port| {
            for (name, content) in [
                ("authority.crt", authority.pem()),
                ("server.crt", certificate.clone()),
                ("server.key", key.serialize_pem()),
                ("accounts.pub", key.public_key_pem()),
                ("tokens.csv", format!("{TOKEN},admin,1,system:masters\n")),
            ] {
                std::fs::write(folder.join(name), content).expect("a file of the server's");
            }
            api_server(&etcd.url(), port)
        };
        let is_ready =
            |port| exchange(&tls, port, "GET /readyz", "", "").is_some_and(|it| it.status == 200);
        let api = Server::start("KILL", command, is_ready);
        Cluster { controllers: None, api, _etcd: etcd, authority, tls }
    }

    pub fn port(&self) -> u16 {
        self.api.port
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.api.port)
    }

    /// The certificate that signs the server's, in PEM.
    pub fn authority(&self) -> String {
        self.authority.pem()
    }

    /// A certificate and its key, in PEM, that sign in as `user`.
    pub fn client_certificate(&self, user: &str) -> (String, String) {
        let (certificate, key) = issue(&self.authority, user);
        (certificate, key.serialize_pem())
    }

    /// One cluster, user and context, each named `test`.
    pub fn kubeconfig(&self, namespace: &str) -> Json {
        let authority = BASE64_STANDARD.encode(self.authority());
        let cluster = json!({"server": self.url(), "certificate-authority-data": authority});
        let context = json!({"cluster": "test", "user": "test", "namespace": namespace});
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": context}],
        })
    }

    #[track_caller]
    pub fn new_namespace(&self) -> String {
        let name = super::unique_name();
        self.request("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}})).succeeds();
        name
    }

    /// As the administrator. A `PATCH` is a merge patch, and the method `APPLY` a server-side apply.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, body: &Json) -> Answer {
        let (method, media_type) = match method {
            "APPLY" => ("PATCH", "application/apply-patch+yaml"),
            "PATCH" => ("PATCH", "application/merge-patch+json"),
            other => (other, "application/json"),
        };
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let answer =
            exchange(&self.tls, self.api.port, &format!("{method} {path}"), media_type, &body);
        answer.expect("an answer from the API server")
    }

    /// The object at `path`, such as `/api/v1/namespaces/default`; `None` if there is none.
    #[track_caller]
    pub fn get(&self, path: &str) -> Option<Json> {
        let answer = self.request("GET", path, &Json::Null);
        (answer.status != 404).then(|| answer.succeeds().json())
    }

    /// Waits for a pending pod in the namespace, and reports all those as running and ready.
    #[track_caller]
    pub fn run_pods(&self, namespace: &str) {
        let status = json!({
            "phase": "Running",
            "podIP": "10.1.0.1",
            "podIPs": [{"ip": "10.1.0.1"}],
            "conditions": [{"type": "Ready", "status": "True"}],
        });
        wait_until("a pod is pending", || self.report_pods(namespace, &status) > 0);
    }

    /// Gives this status to each pending pod of the namespace, and counts them.
    #[track_caller]
    pub fn report_pods(&self, namespace: &str, status: &Json) -> usize {
        let pods = format!("/api/v1/namespaces/{namespace}/pods");
        let pending = self.get(&format!("{pods}?fieldSelector=status.phase%3DPending"));
        let pending = pending.iter().filter_map(|list| list["items"].as_array()).flatten();
        let report = |name: &&str| {
            let answer =
                self.request("PATCH", &format!("{pods}/{name}/status"), &json!({"status": status}));
            answer.status != 404 && answer.succeeds().status == 200
        };
        pending.filter_map(|pod| pod["metadata"]["name"].as_str()).filter(report).count()
    }
}

fn etcd(_folder: &Path, port: u16) -> Command {
    let [clients, peers] = [port, port + 1].map(|port| format!("http://127.0.0.1:{port}"));
    let mut command = Command::new(tools::installed("kubernetes/bin/etcd"));
    command.args(["--data-dir=data", "--unsafe-no-fsync", "--name=only"]);
    command.args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients]);
    command.args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers]);
    command.arg(format!("--initial-cluster=only={peers}"));
    command
}

fn api_server(etcd: &str, port: u16) -> Command {
    let mut command = Command::new(tools::installed("kubernetes/bin/kube-apiserver"));
    command.args([format!("--etcd-servers={etcd}"), format!("--secure-port={port}")]).args([
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--tls-cert-file=server.crt",
        "--tls-private-key-file=server.key",
        "--client-ca-file=authority.crt",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=AlwaysAllow",
        "--anonymous-auth=false",
        "--service-account-key-file=accounts.pub",
        "--service-account-signing-key-file=server.key",
        "--service-account-issuer=https://127.0.0.1",
        "--service-cluster-ip-range=10.0.0.0/16",
        "--disable-admission-plugins=ServiceAccount",
    ]);
    command.env("GOGC", "400");
    command
}

fn key() -> KeyPair {
    KeyPair::generate().expect("a key")
}

fn issue(authority: &CertifiedIssuer<KeyPair>, name: &str) -> (String, KeyPair) {
    let hosts = ["127.0.0.1".into(), Cluster::TLS_NAME.into()];
    let (mut parameters, key) = (CertificateParams::new(hosts).expect("valid names"), key());
    parameters.distinguished_name.push(DnType::CommonName, name);
    (parameters.signed_by(&key, authority).expect("a certificate").pem(), key)
}

/// `start` is a method and a path.
fn exchange(
    tls: &Arc<ClientConfig>,
    port: u16,
    start: &str,
    media_type: &str,
    body: &str,
) -> Option<Answer> {
    let name = ServerName::try_from("127.0.0.1").ok()?;
    let connection = ClientConnection::new(Arc::clone(tls), name).ok()?;
    let socket = TcpStream::connect(("127.0.0.1", port)).ok()?;
    socket.set_nodelay(true).ok()?;
    let mut stream = StreamOwned::new(connection, socket);
    let request = format!(
        "{start} HTTP/1.0\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {TOKEN}\r\n\
         User-Agent: outsider\r\nContent-Type: {media_type}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).ok()?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer).ok()?;
    let (head, body) = answer.split_once("\r\n\r\n")?;
    Some(Answer { status: head.split(' ').nth(1)?.parse().ok()?, body: body.to_owned() })
}
