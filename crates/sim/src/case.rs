//! A case is plain data, and any part of one is a case too, which is what lets it shrink.

use fastrand::Rng;

use crate::Edit;

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub rounds: Vec<Round>,
}

/// Some edits, and then one command.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    pub edits: Vec<Edit>,
    pub command: Command,
    pub picks: Vec<Pick>,
    pub fault: Option<Fault>,
    pub refresh: bool,
    pub run_program: bool,
    pub continue_on_error: bool,
    /// Previews first, and holds the run to what the preview showed.
    pub preview: bool,
    /// The user says what became of creates of unknown outcome.
    pub settles_pending: bool,
    pub parallel: usize,
    /// Decides the order of replies, and which calls fail.
    pub schedule: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Command {
    #[default]
    Up,
    Refresh,
    Destroy,
}

/// A selection flag. Numbers count through the program's resources and then the state's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Target(usize),
    Exclude(usize),
    Replace(usize),
    TargetDependents,
    ExcludeDependents,
    ExcludeProtected,
    IgnoreProtect,
}

/// Numbers count the inputs that the core has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Crash(usize),
    Cancel(usize),
    DiskFull(usize),
    ProgramFails(usize),
    /// This many in a hundred calls fail, half fail or lose their reply.
    FailingCalls(u8),
    FailingCreates,
    FailingDeletes,
}

impl Case {
    pub fn generate(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut rounds: Vec<Round> =
            (0..rng.usize(2..6)).map(|_| Round::generate(&mut rng)).collect();
        let first = &mut rounds[0];
        first.edits = (0..rng.usize(2..8)).map(|_| Edit::addition(&mut rng)).collect();
        first.edits.extend((0..rng.usize(2..14)).map(|_| Edit::wiring(&mut rng)));
        if rng.u8(..4) > 0 {
            *first = Round {
                edits: std::mem::take(&mut first.edits),
                schedule: first.schedule,
                ..Round::default()
            };
        }
        Case { rounds }
    }
}

impl Round {
    fn generate(rng: &mut Rng) -> Self {
        let command = match rng.u8(..10) {
            0 => Command::Refresh,
            1 => Command::Destroy,
            _ => Command::Up,
        };
        let picks = if rng.u8(..3) == 0 { rng.usize(1..4) } else { 0 };
        Round {
            edits: (0..rng.usize(..5)).map(|_| Edit::generate(rng)).collect(),
            command,
            picks: (0..picks).map(|_| Pick::generate(rng)).collect(),
            fault: rng.bool().then(|| Fault::generate(rng)),
            refresh: rng.u8(..5) == 0,
            run_program: rng.u8(..3) == 0,
            continue_on_error: rng.u8(..4) == 0,
            preview: rng.u8(..4) == 0,
            settles_pending: rng.u8(..3) > 0,
            parallel: rng.usize(..4),
            schedule: rng.u64(..1000),
        }
    }
}

impl Pick {
    fn generate(rng: &mut Rng) -> Self {
        match rng.u8(..12) {
            0..4 => Pick::Target(rng.usize(..16)),
            4..6 => Pick::Exclude(rng.usize(..16)),
            6..8 => Pick::Replace(rng.usize(..16)),
            8 => Pick::TargetDependents,
            9 => Pick::ExcludeDependents,
            10 => Pick::ExcludeProtected,
            _ => Pick::IgnoreProtect,
        }
    }
}

impl Fault {
    fn generate(rng: &mut Rng) -> Self {
        let moment = rng.usize(..60);
        match rng.u8(..12) {
            0..4 => Fault::Crash(moment),
            4 => Fault::Cancel(moment),
            5 => Fault::DiskFull(moment),
            6 => Fault::ProgramFails(moment),
            7 => Fault::FailingCreates,
            8 => Fault::FailingDeletes,
            _ => Fault::FailingCalls(rng.u8(3..30)),
        }
    }
}
