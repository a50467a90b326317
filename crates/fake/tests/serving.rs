//! The binary, as a script would use it.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::Value as Json;

#[test]
fn each_service_says_where_it_listens_and_ends_with_its_input() {
    for (service, variable) in [
        ("databricks", "DATABRICKS_HOST"),
        ("devzero", "DEVZERO_URL"),
        ("qdrant-cloud", "QDRANT_CLOUD_API_URL"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumb-fake"));
        let mut fake =
            command.arg(service).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(fake.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let variables: Json = serde_json::from_str(&line).unwrap();
        let address = variables[variable].as_str().unwrap().trim_start_matches("http://");
        assert!(address.starts_with("127.0.0.1:"), "{address}");
        TcpStream::connect(address).unwrap();
        drop(fake.stdin.take());
        assert!(fake.wait().unwrap().success());
    }
}
