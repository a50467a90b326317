//! plumb and OpenTofu side by side, on the same stack and the same provider binary.

use std::num::NonZeroUsize;
use std::path::Path;

use plumb_testkit::{Sandbox, tools};

use crate::Result;
use crate::binary::Binary;
use crate::cost::{Cost, measure};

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

struct Step {
    name: &'static str,
    plumb: &'static [&'static str],
    tofu: &'static [&'static str],
    /// Whether the resources exist afterwards.
    deployed: bool,
}

/// Both tools plan before they apply or destroy, and neither gets a flag that tunes it.
const STEPS: [Step; 4] = [
    Step { name: "plan", plumb: &["preview"], tofu: &["plan"], deployed: false },
    Step {
        name: "apply",
        plumb: &["up", "--yes"],
        tofu: &["apply", "-auto-approve"],
        deployed: true,
    },
    Step {
        name: "refreshed plan",
        plumb: &["preview", "--refresh", "--expect-no-changes"],
        tofu: &["plan", "-detailed-exitcode"],
        deployed: true,
    },
    Step {
        name: "destroy",
        plumb: &["destroy", "--yes"],
        tofu: &["destroy", "-auto-approve"],
        deployed: false,
    },
];

#[derive(Default)]
struct Samples {
    plumb: Vec<Cost>,
    tofu: Vec<Cost>,
}

pub fn run(args: &Args) -> Result<()> {
    let (binary, size) = (args.binary.path()?, args.size.get());
    let mut samples = STEPS.map(|_| Samples::default());
    for run in 1..=args.runs.get() {
        let (ours, theirs) = (plumb_stack(&binary, size), tofu_stack(size));
        for (step, samples) in STEPS.iter().zip(&mut samples) {
            eprintln!("run {run} of {}: {}", args.runs, step.name);
            samples.plumb.push(measure(&ours, ours.plumb(step.plumb))?);
            samples.tofu.push(measure(&theirs, theirs.command(tools::tofu(), step.tofu))?);
            let counts = [ours.export().names().len(), tofu_resources(&theirs)];
            if counts != [if step.deployed { size } else { 0 }; 2] {
                return Err(
                    format!("after {}, the states hold {counts:?} resources", step.name).into()
                );
            }
        }
    }
    println!("\n{size} random_id resources, providers included, median of {} runs", args.runs);
    print_table("CPU time (s)", &samples, |cost| cost.cpu_seconds);
    print_table("wall time (s)", &samples, |cost| cost.wall_seconds);
    print_table("peak memory (MB)", &samples, |cost| cost.peak_megabytes);
    Ok(())
}

pub fn plumb_stack(binary: &Path, size: usize) -> Sandbox {
    let sandbox = Sandbox::new(binary);
    let mut program = tools::terraform_packages(&["random"]) + "resources:\n";
    for index in 0..size {
        program += &format!(
            "  id{index}:\n    type: random:Id\n    properties: {{byteLength: 8, prefix: p{index}}}\n"
        );
    }
    sandbox.program(&program);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

fn tofu_stack(size: usize) -> Sandbox {
    let (tofu, source) = (tools::tofu(), tools::terraform_source("random"));
    let sandbox = Sandbox::new(&tofu);
    let mut program = format!(
        "terraform {{\n  required_providers {{\n    random = {{ source = \"{source}\" }}\n  }}\n}}\n"
    );
    for index in 0..size {
        program += &format!(
            "resource \"random_id\" \"id{index}\" {{\n  byte_length = 8\n  prefix = \"p{index}\"\n}}\n"
        );
    }
    sandbox.write("main.tf", program);
    let mirror = format!("-plugin-dir={}", tools::terraform_mirror().display());
    sandbox.command(tofu, &["init", &mirror]).run().succeeds();
    sandbox
}

fn tofu_resources(sandbox: &Sandbox) -> usize {
    if !sandbox.exists("terraform.tfstate") {
        return 0;
    }
    sandbox.read_json("terraform.tfstate")["resources"].as_array().map_or(0, Vec::len)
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
