//! Many kills of an `up`, each checked for losses.

use std::num::NonZeroUsize;

use plumb_testkit::services::Store;
use plumb_testkit::soak::{Landing, Soak};

use crate::Result;
use crate::binary::Binary;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many runs to kill
    #[arg(long, default_value = "200")]
    kills: NonZeroUsize,
    /// How many files each run creates
    #[arg(long, default_value = "200")]
    files: NonZeroUsize,
    /// The seed of the first kill; the others count up from it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keep the state on this server, such as minio or postgres, and recover from a fresh home
    #[arg(long)]
    store: Option<Store>,
}

pub fn run(args: &Args) -> Result<()> {
    let (kills, files) = (args.kills.get(), args.files.get());
    let soak = args.store.into_iter().fold(Soak::new(args.binary.path()?, files), Soak::on);
    let pace = soak.measure();
    println!(
        "An undisturbed run takes {:.0?} until its first file, and {:.0?} from there.",
        pace.until_first_file, pace.from_first_file
    );
    let (mut landings, mut failed) = (Vec::new(), Vec::new());
    for seed in (0..kills as u64).map(|index| args.seed.wrapping_add(index)) {
        // A failed check panics, which prints the reason.
        match std::panic::catch_unwind(|| soak.kill(pace, seed)) {
            Ok(landing @ Landing { killed, files_on_disk, pending_operations }) => {
                let fate = if killed { "killed" } else { "finished" };
                println!(
                    "seed {seed}: {fate} with {files_on_disk} files, {pending_operations} pending"
                );
                landings.push(landing);
            }
            Err(_) => {
                println!("seed {seed}: FAILED");
                failed.push(seed);
            }
        }
    }
    summarize(&landings, files);
    if !failed.is_empty() {
        return Err(
            format!("{} of {kills} kills failed a check; seeds {failed:?}", failed.len()).into()
        );
    }
    Ok(())
}

fn summarize(landings: &[Landing], files: usize) {
    let count = |holds: &dyn Fn(&Landing) -> bool| landings.iter().filter(|it| holds(it)).count();
    println!("\n{} kills lost nothing:", landings.len());
    for (number, label) in [
        (count(&|it| it.killed && it.files_on_disk == 0), "before the first file"),
        (
            count(&|it| it.killed && (1..files).contains(&it.files_on_disk)),
            "mid-run, between files",
        ),
        (count(&|it| it.killed && it.files_on_disk == files), "after the last file"),
        (count(&|it| !it.killed), "too late: the run had ended"),
    ] {
        println!("{number:>6} {label}");
    }
    println!("{} of them left pending operations.", count(&|it| it.pending_operations > 0));
}
