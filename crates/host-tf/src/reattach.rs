//! Providers that are running already, as under a debugger: the format of `TF_REATTACH_PROVIDERS`.

use std::collections::BTreeMap;

use plumb_diag::Diagnostic;
use plumb_tf_registry::Address;
use serde::Deserialize;

use crate::plugin::{Protocol, Socket};

#[derive(Clone, Debug)]
pub(crate) struct Running {
    pub address: Address,
    pub protocol: Protocol,
    pub socket: Socket,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry {
    #[serde(default)]
    protocol_version: u32,
    addr: Listener,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listener {
    network: String,
    string: String,
}

pub(crate) fn parse(text: &str) -> Result<Vec<Running>, Diagnostic> {
    let refuse = |cause: String| {
        Diagnostic::error(format!("TF_REATTACH_PROVIDERS cannot be used: {cause}"))
            .with_hint("set it to what the provider printed when it started, or unset it")
    };
    let entries: BTreeMap<String, Entry> =
        serde_json::from_str(text).map_err(|error| refuse(error.to_string()))?;
    let running = |(name, entry): (String, Entry)| {
        let protocol = match entry.protocol_version {
            // Early SDKs left it out.
            0 | 5 => Protocol::V5,
            6 => Protocol::V6,
            other => return Err(refuse(format!("`{name}` speaks protocol {other}, not 5 or 6"))),
        };
        let Listener { network, string } = entry.addr;
        let socket = match network.as_str() {
            "unix" => Socket::Unix(string.into()),
            "tcp" => Socket::Tcp(string),
            _ => {
                return Err(refuse(format!(
                    "`{name}` listens on `{network}`, not `unix` or `tcp`"
                )));
            }
        };
        let address = Address::parse(&name).map_err(|error| refuse(error.message.clone()))?;
        Ok(Running { address, protocol, socket })
    };
    entries.into_iter().map(running).collect()
}

impl Running {
    /// The host does not count: providers announce Terraform's, and projects often name none.
    pub(crate) fn is(&self, address: &Address) -> bool {
        self.address.namespace == address.namespace && self.address.name == address.name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_lists_of_running_providers_are_read_or_refused() {
        let samples = [
            r#"{"corp.test/acme/x": {"ProtocolVersion": 6, "Addr": {"Network": "unix", "String": "/a"}}}"#,
            r#"{"x": {"Pid": 1, "Addr": {"Network": "tcp", "String": "localhost:1"}}}"#,
        ];
        plumb_fuzz::text(3000, &samples, |text| parse(text).is_ok());
    }
}
