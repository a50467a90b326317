//! plumb and OpenTofu side by side, on the same stack and the same provider binary.

use std::num::NonZeroUsize;
use std::path::Path;

use plumb_testkit::{Sandbox, tools};

use crate::Result;
use crate::binary::Binary;
use crate::cost::{Cost, measure};
use crate::random_stack::{RandomStack, STEPS, Shape};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many `random_id` resources the stack has
    #[arg(long, default_value = "1000")]
    size: NonZeroUsize,
    /// How often each step is measured
    #[arg(long, default_value = "3")]
    runs: NonZeroUsize,
}

#[derive(Default)]
struct Samples {
    plumb: Vec<Cost>,
    tofu: Vec<Cost>,
}

pub fn run(args: &Args) -> Result<()> {
    let (binary, size) = (args.binary.path()?, args.size.get());
    let mut samples = STEPS.map(|_| Samples::default());
    for run in 1..=args.runs.get() {
        let ours = RandomStack::plumb(&binary, Shape::Flat, size);
        let theirs = RandomStack::terraform(&tools::tofu(), Shape::Flat, size);
        for (step, samples) in STEPS.iter().zip(&mut samples) {
            eprintln!("run {run} of {}: {}", args.runs, step.name);
            samples.plumb.push(ours.take(step, measure)?);
            samples.tofu.push(theirs.take(step, measure)?);
        }
    }
    println!("\n{size} random_id resources, providers included, median of {} runs", args.runs);
    print_table("CPU time (s)", &samples, |cost| cost.cpu_seconds);
    print_table("wall time (s)", &samples, |cost| cost.wall_seconds);
    print_table("peak memory (MB)", &samples, |cost| cost.peak_megabytes);
    Ok(())
}

pub fn plumb_stack(binary: &Path, size: usize) -> Sandbox {
    RandomStack::plumb(binary, Shape::Flat, size).sandbox
}

fn print_table(title: &str, samples: &[Samples], quantity: fn(&Cost) -> f64) {
    println!("\n{title:<18}{:>10}{:>10}{:>16}", "plumb", "OpenTofu", "plumb/OpenTofu");
    for (step, samples) in STEPS.iter().zip(samples) {
        let [ours, theirs] = [&samples.plumb, &samples.tofu]
            .map(|costs| median(costs.iter().map(quantity).collect()));
        println!("  {:<16}{ours:>10.2}{theirs:>10.2}{:>16.3}", step.name, ours / theirs);
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(median(vec![9.0, 1.0, 2.0]), 2.0);
        assert_eq!(median(vec![9.0, 1.0, 2.0, 4.0]), 3.0);
    }
}
