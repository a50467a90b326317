//! Development commands: code generation, layer checks, benchmarks and soak runs.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command-line tool")]

mod proto;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Development commands for plumb.
#[derive(Parser)]
enum Task {
    /// Regenerate the gRPC code from the .proto files
    Proto {
        /// Write nothing, and fail if the checked-in code is out of date
        #[arg(long)]
        check: bool,
    },
}

fn main() -> ExitCode {
    let result: Result<()> = match Task::parse() {
        Task::Proto { check } => proto::run(check),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
