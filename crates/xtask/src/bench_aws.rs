//! A warm, refreshed plan of one AWS stack, by plumb and by OpenTofu, each on a moto of its own.

use std::num::NonZeroUsize;

use plumb_testkit::services::Moto;
use plumb_testkit::{Sandbox, terraform, tools};

use crate::Result;
use crate::bench::median;
use crate::binary::Binary;
use crate::cost::{Cost, measure};

/// The most of OpenTofu's CPU time that plumb may take.
const TARGET: f64 = 0.2;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How often each plan is measured
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
}

pub fn run(args: &Args) -> Result<()> {
    let (mut ours, mut theirs) = (Sandbox::new(args.binary.path()?), Sandbox::new(tools::tofu()));
    let clouds = [Moto::start(), Moto::start()];
    ours.write("Pulumi.yaml", terraform::AWS_PROGRAM);
    ours.init_aws_stack(&clouds[0]);
    theirs.init_aws_tofu(&clouds[1]);
    let tofu = |arguments: &[&str]| theirs.command(tools::tofu(), arguments);
    // moto drops the tags that a bucket is created with, and a second round puts them on.
    for round in 1..=2 {
        eprintln!("deployment {round} of 2");
        ours.ok(&["up", "--yes"]);
        tofu(&["apply", "-auto-approve"]).run().succeeds();
    }

    // Either command fails unless its plan is empty.
    let mut samples: [Vec<Cost>; 2] = Default::default();
    for run in 1..=args.runs.get() {
        eprintln!("plan {run} of {}", args.runs);
        samples[0]
            .push(measure(&ours, ours.plumb(&["preview", "--refresh", "--expect-no-changes"]))?);
        samples[1].push(measure(&theirs, tofu(&["plan", "-detailed-exitcode"]))?);
    }

    let resources = terraform::AWS_RESOURCES;
    println!(
        "\nA refreshed plan of {resources} AWS resources, provider included, median of {} runs",
        args.runs
    );
    compare(&samples, TARGET)
}

/// Prints plumb's costs beside OpenTofu's, and fails if its share of the CPU time exceeds `target`.
pub fn compare(samples: &[Vec<Cost>; 2], target: f64) -> Result<()> {
    println!("\n{:<18}{:>10}{:>10}{:>16}", "", "plumb", "OpenTofu", "plumb/OpenTofu");
    let row = |title: &str, quantity: fn(&Cost) -> f64| {
        let [ours, theirs] =
            samples.each_ref().map(|costs| median(costs.iter().map(quantity).collect()));
        println!("{title:<18}{ours:>10.2}{theirs:>10.2}{:>16.3}", ours / theirs);
        ours / theirs
    };
    let share = row("CPU time (s)", |cost| cost.cpu_seconds);
    row("wall time (s)", |cost| cost.wall_seconds);
    row("peak memory (MB)", |cost| cost.peak_megabytes);
    if share > target {
        return Err(format!("plumb took more than {target:.2} of OpenTofu's CPU time").into());
    }
    Ok(())
}
