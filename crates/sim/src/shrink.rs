//! Cuts a failing case down to what makes it fail.

use std::fmt;

use crate::world::World;
use crate::{Case, Round, Violation, simulate};

pub struct Failure {
    seed: u64,
    case: Case,
    violation: Violation,
}

/// Plays the case that the seed generates.
pub fn check_seed(seed: u64) -> Result<(), Box<Failure>> {
    let case = Case::generate(seed);
    let Err(violation) = simulate(&case) else { return Ok(()) };
    let mut failure = Failure { seed, case, violation };
    let still_fails =
        |case: Case| simulate(&case).err().map(|violation| Failure { seed, case, violation });
    while let Some(smaller) = simpler_cases(&failure.case).into_iter().find_map(still_fails) {
        failure = smaller;
    }
    Err(Box::new(failure))
}

fn without<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    (0..items.len()).map(|index| [&items[..index], &items[index + 1..]].concat())
}

fn simpler_cases(case: &Case) -> Vec<Case> {
    let mut cases: Vec<Case> = without(&case.rounds).map(|rounds| Case { rounds }).collect();
    for (index, round) in case.rounds.iter().enumerate() {
        for simpler in simpler_rounds(round) {
            let mut case = case.clone();
            case.rounds[index] = simpler;
            cases.push(case);
        }
    }
    cases
}

fn simpler_rounds(round: &Round) -> impl Iterator<Item = Round> {
    let plainer = [
        Round { fault: None, ..round.clone() },
        Round { refresh: false, ..round.clone() },
        Round { run_program: false, ..round.clone() },
        Round { continue_on_error: false, ..round.clone() },
        Round { preview: false, ..round.clone() },
        Round { settles_pending: false, ..round.clone() },
        Round { parallel: 0, ..round.clone() },
    ];
    (without(&round.edits).map(|edits| Round { edits, ..round.clone() }))
        .chain(without(&round.picks).map(|picks| Round { picks, ..round.clone() }))
        .chain(plainer.into_iter().filter(move |plainer| plainer != round))
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut world = World::traced();
        let _ = world.play(&self.case);
        self.case.rounds.iter().try_for_each(|round| writeln!(f, "{round:?}"))?;
        world
            .trace
            .iter()
            .flatten()
            .try_for_each(|line| writeln!(f, "{}", line.replace("urn:pulumi:dev::sim::", "")))?;
        write!(
            f,
            "seed {}: {}\nrepeat it with `cargo run -p plumb-sim -- 1 {}`",
            self.seed, self.violation.0, self.seed
        )
    }
}
