//! Development commands: code generation, layer checks, benchmarks and soak runs.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "this is a command-line tool")]

mod bench;
mod bench_aws;
mod bench_classify;
mod bench_kubernetes;
mod bench_remote;
mod binary;
mod cost;
mod layers;
mod programs;
mod proto;
mod provider_start;
mod race;
mod random_stack;
mod soak;
mod targets;
mod tokens;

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
    /// Check that the pure crates stay pure, and that no second TLS library is built
    Layers,
    /// Check that no tracked file holds an API token
    Tokens,
    /// Measure every performance target, and write the table and the chart
    Targets(targets::Args),
    /// Compare CPU time, wall time and memory with OpenTofu's on a generated stack
    Bench(bench::Args),
    /// Compare a warm, refreshed plan of an AWS stack with OpenTofu's
    BenchAws(bench_aws::Args),
    /// Compare a refreshed plan of 500 ConfigMaps with OpenTofu's
    BenchKubernetes(bench_kubernetes::Args),
    /// Measure what classifying drift adds to a plan with no changes
    BenchClassify(bench_classify::Args),
    /// Run large Node and Python programs, and compare plumb's CPU time with theirs
    Programs(programs::Args),
    /// Measure the CPU time that a provider binary takes to start, under each protocol
    ProviderStart(provider_start::Args),
    /// Kill `up` at random moments, and check that nothing is lost
    Soak(soak::Args),
    /// Race processes for one stack on each backend, and check that no two both write
    Race(race::Args),
    /// Compare the time and the bytes of an `up` on a distant bucket with local disk
    BenchRemote(bench_remote::Args),
}

fn main() -> ExitCode {
    let result: Result<()> = match Task::parse() {
        Task::Proto { check } => proto::run(check),
        Task::Layers => layers::run(),
        Task::Tokens => tokens::run(),
        Task::Targets(args) => targets::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::BenchAws(args) => bench_aws::run(&args),
        Task::BenchKubernetes(args) => bench_kubernetes::run(&args),
        Task::BenchClassify(args) => bench_classify::run(&args),
        Task::Programs(args) => programs::run(&args),
        Task::Race(args) => race::run(&args),
        Task::BenchRemote(args) => bench_remote::run(&args),
        Task::ProviderStart(args) => provider_start::run(&args),
        Task::Soak(args) => soak::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
