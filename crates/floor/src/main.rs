//! The least that an engine could do. `cargo xtask targets` compares plumb with it.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command-line tool")]

mod client;
mod idle;
mod monitor;
mod msgpack;
mod provider;

use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: plumb-floor monitor
       plumb-floor client PROVIDER PARALLEL plan|apply|refresh|destroy
Through a link named pulumi-resource-idle, it is a provider that does nothing.";

fn main() -> ExitCode {
    match std::env::args().next() {
        Some(name) if name.ends_with("pulumi-resource-idle") => {
            plumb_provider_sdk::serve::<idle::Idle>()
        }
        _ => run(),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn run() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["monitor"] => monitor::serve().await,
        ["client", provider, parallel, step] => client::run(provider, parallel, step).await,
        _ => Err(USAGE.into()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
