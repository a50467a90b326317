//! HashiCorp Vault in its development mode.

use std::process::Command;

use super::client::{Answer, answers_ok, request};
use super::server::Server;
use super::{Variables, shared};
use crate::{Json, tools};

/// `secret/` is a key-value store of version 2, and `transit/` is mounted.
pub struct Vault(Server);

impl Vault {
    /// The root token.
    pub const TOKEN: &str = "testroot";

    #[track_caller]
    pub fn start() -> Self {
        let vault = tools::installed("servers/bin/vault");
        let command = |_: &_, port| {
            let mut command = Command::new(&vault);
            command.args(["server", "-dev", "-dev-no-store-token"]);
            command.arg(format!("-dev-root-token-id={}", Self::TOKEN));
            command.arg(format!("-dev-listen-address=127.0.0.1:{port}"));
            command.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
            command
        };
        let is_ready = |port| {
            answers_ok(port, "/v1/sys/mounts/secret/tune", &[("x-vault-token", Self::TOKEN)])
        };
        let vault = Vault(Server::start("KILL", command, is_ready));
        vault.request("POST", "sys/mounts/transit", crate::json!({"type": "transit"})).succeeds();
        vault
    }

    shared!(Vault);

    pub fn port(&self) -> u16 {
        self.0.port
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        self.0.url()
    }

    pub fn variables(&self) -> Variables {
        vec![("VAULT_ADDR", self.url()), ("VAULT_TOKEN", Self::TOKEN.into())]
    }

    /// Asks for a path below `/v1/` as root. A null `body` is none.
    #[track_caller]
    pub fn request(&self, method: &str, path: &str, body: Json) -> Answer {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let headers = [("x-vault-token", Self::TOKEN)];
        request(self.0.port, method, &format!("/v1/{path}"), &headers, &body)
    }
}
