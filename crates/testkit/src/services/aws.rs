//! MinIO, a real S3-compatible store, and moto, which imitates AWS.

use std::process::Command;

use super::client::{Answer, answers_ok, request};
use super::server::Server;
use super::{Variables, shared, unique_name};
use crate::{Json, tools};

const ACCESS_KEY: &str = "plumbtest";
const SECRET_KEY: &str = "plumbtestsecret";
const REGION: &str = "us-east-1";
const BUCKET: &str = "state";

fn sign_in() -> Variables {
    vec![
        ("AWS_ACCESS_KEY_ID", ACCESS_KEY.into()),
        ("AWS_SECRET_ACCESS_KEY", SECRET_KEY.into()),
        ("AWS_REGION", REGION.into()),
        ("AWS_EC2_METADATA_DISABLED", "true".into()),
    ]
}

/// A new prefix in the bucket of the S3 server at `endpoint`.
fn backend_url(endpoint: &str) -> String {
    let prefix = unique_name();
    format!("s3://{BUCKET}/{prefix}?endpoint={endpoint}&s3ForcePathStyle=true&region={REGION}")
}

/// It checks signatures, and its conditional writes are atomic.
pub struct Minio(Server);

impl Minio {
    #[track_caller]
    pub fn start() -> Self {
        let minio = tools::installed("servers/bin/minio");
        let command = |folder: &std::path::Path, port| {
            std::fs::create_dir_all(folder.join("data").join(BUCKET)).expect("the bucket's folder");
            let mut command = Command::new(&minio);
            command.args(["server", "data", "--quiet", "--address", &format!("127.0.0.1:{port}")]);
            command.envs([("MINIO_ROOT_USER", ACCESS_KEY), ("MINIO_ROOT_PASSWORD", SECRET_KEY)]);
            command.envs([("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")]);
            command
        };
        Minio(Server::start("KILL", command, |port| answers_ok(port, "/minio/health/cluster", &[])))
    }

    shared!(Minio);

    pub fn port(&self) -> u16 {
        self.0.port
    }

    pub fn variables(&self) -> Variables {
        sign_in()
    }

    /// A new, empty backend.
    pub fn backend_url(&self) -> String {
        backend_url(&self.0.url())
    }
}

/// Any credentials pass, and the account is `123456789012`.
pub struct Moto(Server);

impl Moto {
    #[track_caller]
    pub fn start() -> Self {
        let moto = tools::installed("moto/bin/moto_server");
        let command = |_: &_, port: u16| {
            let mut command = Command::new(&moto);
            command.args(["-H", "127.0.0.1", "-p", &port.to_string()]).envs(sign_in());
            command
        };
        Moto(Server::start("KILL", command, |port| answers_ok(port, "/moto-api/", &[])))
    }

    shared!(Moto);

    pub fn port(&self) -> u16 {
        self.0.port
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        self.0.url()
    }

    /// Credentials, a region, and this server as the endpoint of every service.
    pub fn variables(&self) -> Variables {
        [sign_in(), vec![("AWS_ENDPOINT_URL", self.url())]].concat()
    }

    /// A new, empty backend.
    #[track_caller]
    pub fn backend_url(&self) -> String {
        self.request("s3", "PUT", &format!("/{BUCKET}"), &[], "").succeeds();
        backend_url(&self.url())
    }

    /// Calls an action of a JSON service, as in `call("kms", "TrentService.CreateKey", json!({}))`.
    #[track_caller]
    pub fn call(&self, service: &str, target: &str, body: Json) -> Json {
        let headers = [("x-amz-target", target), ("content-type", "application/x-amz-json-1.1")];
        self.request(service, "POST", "/", &headers, &body.to_string()).succeeds().json()
    }

    /// Calls an action of a query service, as in `query("ec2", "Action=DescribeVpcs")`. Gives XML.
    #[track_caller]
    pub fn query(&self, service: &str, form: &str) -> String {
        let headers = [("content-type", "application/x-www-form-urlencoded")];
        self.request(service, "POST", "/", &headers, form).succeeds().body
    }

    /// Any request. moto takes the service from the signature, which it does not check.
    #[track_caller]
    pub fn request(
        &self,
        service: &str,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Answer {
        let signature = format!(
            "AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/20260101/{REGION}/{service}/aws4_request, SignedHeaders=host, Signature=0"
        );
        let headers = [headers, &[("authorization", &signature)]].concat();
        request(self.0.port, method, path, &headers, body)
    }
}
