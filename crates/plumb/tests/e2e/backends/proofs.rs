//! Small runs of what `cargo xtask race`, `soak --store` and `bench-remote` do in full.

use std::path::Path;
use std::time::Duration;

use plumb_testkit::services::Store;
use plumb_testkit::soak::{Race, Soak, distance};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");

#[test]
fn racing_processes_never_both_write() {
    for store in
        [None, Some(Store::Minio), Some(Store::Azurite), Some(Store::Gcs), Some(Store::Postgres)]
    {
        let mut race = Race::new(PLUMB, store, 8);
        let winners: usize = (0..3).map(|_| race.round()).sum();
        assert!(winners > 0, "nobody got the lock on {store:?}");
        race.finish();
    }
}

#[test]
fn a_kill_loses_nothing_and_is_recovered_from_a_fresh_home() {
    for store in [Store::Minio, Store::Postgres] {
        let soak = Soak::new(PLUMB, 30).on(store);
        let pace = soak.measure();
        let landings = [1, 2].map(|seed| soak.kill(pace, seed));
        assert!(
            landings.iter().any(|landing| landing.killed),
            "every run ended first: {landings:?}"
        );
    }
}

#[test]
fn what_is_written_to_a_bucket_grows_with_the_change_and_not_with_the_steps() {
    let (_, traffic) = distance::create_remotely(Path::new(PLUMB), 200, Duration::from_millis(30));
    assert!(
        traffic.state_bytes > 0 && traffic.bytes_written < 10 * traffic.state_bytes,
        "{traffic:?}"
    );
}
