//! The CPU time that a provider's process takes from its start to its handshake line.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::Result;

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

#[derive(clap::Args)]
pub struct Args {
    /// Binaries that were built with the provider SDK
    #[arg(required = true)]
    binaries: Vec<PathBuf>,
    /// How many starts to take the median of
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Fail if a median reaches this many milliseconds
    #[arg(long, default_value_t = 20.0)]
    limit: f64,
}

pub fn run(args: &Args) -> Result<()> {
    let host = rcgen::generate_simple_self_signed(["localhost".to_owned()])?.cert.pem();
    let terraform = [("TF_PLUGIN_MAGIC_COOKIE", COOKIE), ("PLUGIN_CLIENT_CERT", host.as_str())];
    let mut slowest = 0.0_f64;
    println!("| Provider | Protocol | CPU to start |\n|---|---|---|");
    for binary in &args.binaries {
        for (protocol, variables) in [
            ("Pulumi", &terraform[..0]),
            ("Terraform", &terraform[..1]),
            ("Terraform, mutual TLS", &terraform[..]),
        ] {
            let times = (0..args.runs).map(|_| start(binary, variables));
            let mut times = times.collect::<Result<Vec<_>>>()?;
            times.sort_by(f64::total_cmp);
            let (name, median) = (binary.file_name().unwrap_or_default(), times[times.len() / 2]);
            println!("| {} | {protocol} | {median:.1} ms |", name.display());
            slowest = slowest.max(median);
        }
    }
    if slowest >= args.limit {
        return Err(format!("a start took {slowest:.1} ms; the limit is {} ms", args.limit).into());
    }
    Ok(())
}

/// Milliseconds.
fn start(binary: &Path, variables: &[(&str, &str)]) -> Result<f64> {
    let spent = || {
        getrusage(UsageWho::RUSAGE_CHILDREN)
            .map(|it| (it.user_time() + it.system_time()).num_microseconds())
    };
    let (sockets, before, mut line) = (tempfile::tempdir()?, spent()?, String::new());
    let mut command = Command::new(binary);
    command
        .env_clear()
        .env("PLUGIN_UNIX_SOCKET_DIR", sockets.path())
        .envs(variables.iter().copied());
    let mut child = command
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|it| format!("{}: {it}", binary.display()))?;
    let read = child.stdout.take().map(|output| BufReader::new(output).read_line(&mut line));
    child.kill()?;
    child.wait()?;
    read.transpose()?;
    if line.trim().parse::<u16>().is_err() && !line.starts_with("1|6|") {
        return Err(format!("{} gave no handshake, but: {line}", binary.display()).into());
    }
    Ok((spent()? - before) as f64 / 1e3)
}
