//! An `up` with its state in a distant bucket, against the same on local disk.

use std::num::NonZeroUsize;
use std::time::Duration;

use plumb_testkit::soak::distance::{create_locally, create_remotely};

use crate::Result;
use crate::binary::Binary;

const MOST_TIME: f64 = 2.0;
const MOST_BYTES: f64 = 10.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many `random_id` resources are created
    #[arg(long, default_value = "1000")]
    size: NonZeroUsize,
    /// How often each is measured
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
    /// Milliseconds added to each request
    #[arg(long, default_value_t = 30)]
    delay: u64,
}

pub fn run(args: &Args) -> Result<()> {
    let (binary, size, delay) =
        (args.binary.path()?, args.size.get(), Duration::from_millis(args.delay));
    let (mut local, mut remote, mut bytes) = (Vec::new(), Vec::new(), 0.0_f64);
    for run in 1..=args.runs.get() {
        let (near, (far, traffic)) =
            (create_locally(&binary, size), create_remotely(&binary, size, delay));
        println!(
            "run {run}: {near:.2?} on local disk, {far:.2?} on S3 with {} requests and {} bytes written for a state of {}",
            traffic.requests, traffic.bytes_written, traffic.state_bytes
        );
        local.push(near);
        remote.push(far);
        bytes = bytes.max(traffic.bytes_written as f64 / traffic.state_bytes as f64);
    }
    let [local, remote] = [local, remote].map(|mut times| {
        times.sort();
        times[times.len() / 2]
    });
    let time = remote.div_duration_f64(local);
    println!("\n{size} creates, {delay:?} added to each request, median of {} runs", args.runs);
    println!("time:  {remote:.2?} against {local:.2?}, {time:.2} times (at most {MOST_TIME})");
    println!("bytes: {bytes:.2} times the state's size (at most {MOST_BYTES})");
    if time > MOST_TIME || bytes > MOST_BYTES { Err("a limit was exceeded".into()) } else { Ok(()) }
}
