//! A few seeded kills. `cargo xtask soak` runs hundreds, on a larger stack.

use plumb_testkit::soak::Soak;

#[test]
fn a_kill_at_a_random_moment_loses_nothing_and_the_next_up_finishes() {
    let soak = Soak::new(env!("CARGO_BIN_EXE_plumb"), 60);
    let pace = soak.measure();
    let landings: Vec<_> = (1..=5).map(|seed| soak.kill(pace, seed)).collect();
    assert!(landings.iter().any(|landing| landing.killed), "every run ended first: {landings:?}");
}
