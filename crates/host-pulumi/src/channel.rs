//! Reaching a plugin or a program that serves gRPC.

use tonic::transport::{Channel, Endpoint};

use crate::wire::MAX_MESSAGE_BYTES;

/// The port in a plugin's first line of output.
pub fn parse_port(line: &str) -> Option<u16> {
    // .NET may wrap the line in a terminal's progress sequences.
    let bare = line.replace("\x1b]9;4;3;\x1b\\", "").replace("\x1b]9;4;0;\x1b\\", "");
    bare.trim().parse().ok().filter(|port| *port != 0)
}

/// A channel to `<host>:<port>`, which connects when it is first used.
pub(crate) fn connect(address: &str) -> Result<Channel, String> {
    let endpoint = Endpoint::from_shared(format!("http://{address}")).ok();
    // An error travels in a header, with any stack trace, or with the whole state of an object.
    endpoint
        .filter(|endpoint| endpoint.uri().port().is_some())
        .map(|endpoint| endpoint.http2_max_header_list_size(MAX_MESSAGE_BYTES as u32))
        .map(|endpoint| endpoint.connect_lazy())
        .ok_or_else(|| format!("`{address}` is not an address such as 127.0.0.1:4000"))
}

/// The same for the port that a plugin has announced.
pub fn connect_to_port(port: u16) -> Result<Channel, String> {
    connect(&format!("127.0.0.1:{port}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_handshakes_give_a_port_that_they_spell() {
        plumb_fuzz::text(
            3000,
            &["40123", " 80\r", "\x1b]9;4;3;\x1b\\5000\x1b]9;4;0;\x1b\\"],
            |line| {
                let Some(port) = parse_port(line) else { return false };
                assert!(port > 0 && line.contains(&(port % 10).to_string()));
                true
            },
        );
    }
}
