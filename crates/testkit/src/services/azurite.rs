//! Azurite, Microsoft's emulator of Azure Blob Storage.

use std::process::Command;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::client::{request, try_request};
use super::server::Server;
use super::{Variables, shared, unique_name};
use crate::tools;

const ACCOUNT: &str = "plumbtest";
const KEY: &[u8] = b"plumbtestkey";
const CONTAINER: &str = "state";
const VERSION: &str = "2023-11-03";

pub struct Azurite(Server);

impl Azurite {
    #[track_caller]
    pub fn start() -> Self {
        let node = tools::installed("node/bin/node");
        let azurite = tools::installed("azurite/node_modules/.bin/azurite-blob");
        let command = |_: &_, port: u16| {
            let mut command = Command::new(&node);
            command.arg(&azurite).args([
                "--blobHost",
                "127.0.0.1",
                "--blobPort",
                &port.to_string(),
            ]);
            command.args(["--inMemoryPersistence", "--disableTelemetry", "--silent"]);
            command.arg("--skipApiVersionCheck");
            command.env("AZURITE_ACCOUNTS", format!("{ACCOUNT}:{}", BASE64_STANDARD.encode(KEY)));
            command
        };
        let is_ready = |port| try_request(port, "GET", "/", &[], "").is_ok();
        let azurite = Azurite(Server::start("KILL", command, is_ready));
        azurite.create_container();
        azurite
    }

    shared!(Azurite);

    pub fn port(&self) -> u16 {
        self.0.port
    }

    pub fn variables(&self) -> Variables {
        vec![
            ("AZURE_STORAGE_ACCOUNT", ACCOUNT.into()),
            ("AZURE_STORAGE_KEY", BASE64_STANDARD.encode(KEY)),
        ]
    }

    /// A new, empty backend.
    pub fn backend_url(&self) -> String {
        let (prefix, port) = (unique_name(), self.0.port);
        format!("azblob://{CONTAINER}/{prefix}?protocol=http&domain=127.0.0.1:{port}")
    }

    /// A shared access signature for the whole account, as `AZURE_STORAGE_SAS_TOKEN` takes it.
    pub fn sas_token(&self) -> String {
        let (rights, expiry) = ("rwdlac", "2099-01-01T00:00:00Z");
        let text = format!("{ACCOUNT}\n{rights}\nb\nsco\n\n{expiry}\n\n\n{VERSION}\n\n");
        let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, KEY), text.as_bytes());
        let signature = BASE64_STANDARD.encode(signature);
        let signature =
            percent_encoding::utf8_percent_encode(&signature, percent_encoding::NON_ALPHANUMERIC);
        format!("sv={VERSION}&ss=b&srt=sco&sp={rights}&se={expiry}&sig={signature}")
    }

    fn create_container(&self) {
        let path = format!("/{ACCOUNT}/{CONTAINER}?restype=container&{}", self.sas_token());
        request(self.0.port, "PUT", &path, &[("x-ms-version", VERSION)], "").succeeds();
    }
}
