//! Processes racing for one stack, on each kind of backend.

use std::num::NonZeroUsize;

use plumb_testkit::services::Store;
use plumb_testkit::soak::Race;

use crate::Result;
use crate::binary::Binary;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many processes start together
    #[arg(long, default_value = "8")]
    racers: NonZeroUsize,
    #[arg(long, default_value = "200")]
    rounds: NonZeroUsize,
    /// Only this server, in place of local files and minio, moto, azurite, gcs and postgres
    #[arg(long)]
    store: Option<Store>,
}

pub fn run(args: &Args) -> Result<()> {
    let (binary, racers, rounds) = (args.binary.path()?, args.racers.get(), args.rounds.get());
    let all = std::iter::once(None).chain(Store::ALL.map(Some));
    for store in all.filter(|store| args.store.is_none() || args.store == *store) {
        let name = store.map_or("local".into(), |store| store.to_string());
        // A failed check panics, which prints the reason.
        let mut race = Race::new(&binary, store, racers);
        let winners: Vec<_> = (0..rounds).map(|_| race.round()).collect();
        race.finish();
        let (writes, idle) =
            (winners.iter().sum::<usize>(), winners.iter().filter(|count| **count == 0).count());
        let refusals = racers * rounds - writes;
        println!(
            "{name:<9}{writes} writes, none lost; {refusals} refusals; {idle} of {rounds} rounds with no winner"
        );
        if writes == 0 {
            return Err(format!("nobody ever got the lock on {name}").into());
        }
    }
    Ok(())
}
