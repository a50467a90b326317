//! What classifying adds to a plan with no changes, on the benchmark's stack.

use std::num::NonZeroUsize;

use crate::Result;
use crate::bench::{median, plumb_stack};
use crate::binary::Binary;
use crate::cost::measure;

const MOST_ADDED_PERCENT: f64 = 10.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many `random_id` resources the stack has
    #[arg(long, default_value = "1000")]
    size: NonZeroUsize,
    /// How often each plan is measured
    #[arg(long, default_value = "9")]
    runs: NonZeroUsize,
}

pub fn run(args: &Args) -> Result<()> {
    let stack = plumb_stack(&args.binary.path()?, args.size.get());
    stack.ok(&["up", "--yes", "--skip-preview"]);
    println!(
        "{} random_id resources, providers included, median of {} runs\n",
        args.size, args.runs
    );
    println!("{:<18}{:>10}{:>10}{:>10}", "CPU time (s)", "without", "with", "added");
    let mut worst = f64::MIN;
    for (name, flags) in [("plan", &[][..]), ("refreshed plan", &["--refresh"])] {
        let command = [&["preview", "--expect-no-changes"], flags].concat();
        let mut samples = [Vec::new(), Vec::new()];
        // They take turns, so that a busy moment falls on both.
        for _ in 0..args.runs.get() {
            for (switch, samples) in ["false", "true"].into_iter().zip(&mut samples) {
                let plan = stack.plumb(&command).env("PLUMB_CLASSIFY", switch);
                samples.push(measure(&stack, plan)?.cpu_seconds);
            }
        }
        let [without, with] = samples.map(median);
        let added = (with / without - 1.0) * 100.0;
        println!("  {name:<16}{without:>10.3}{with:>10.3}{added:>9.1}%");
        worst = worst.max(added);
    }
    if worst > MOST_ADDED_PERCENT {
        return Err(format!("classifying adds more than {MOST_ADDED_PERCENT}%").into());
    }
    Ok(())
}
