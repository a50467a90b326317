//! Processes that all go for one stack at once, round after round.

use std::collections::BTreeSet;
use std::path::Path;

use crate::services::Store;
use crate::{Sandbox, json};

/// Each racer flips the `protect` mark of a resource of its own, which rewrites the whole state.
/// So if two ever held the stack together, one's flip would be lost, or refused for another reason.
pub struct Race {
    sandbox: Sandbox,
    marks: Vec<bool>,
}

fn urn(racer: usize) -> String {
    format!("urn:pulumi:dev::demo::race:index:Lane::lane{racer}")
}

impl Race {
    /// On local files if there is no store.
    pub fn new(binary: impl AsRef<Path>, store: Option<Store>, racers: usize) -> Self {
        let mut sandbox = Sandbox::new(binary);
        store.into_iter().for_each(|store| _ = sandbox.set_backend(&store.backend()));
        sandbox.program("");
        sandbox.ok(&["stack", "init", "dev"]);
        let lanes = (0..racers)
            .map(|racer| json!({"urn": urn(racer), "type": "race:index:Lane", "custom": false}));
        let state = json!({"version": 3, "deployment": {"resources": lanes.collect::<Vec<_>>()}});
        sandbox.plumb(&["stack", "import"]).stdin(state.to_string()).run().succeeds();
        Race { sandbox, marks: vec![false; racers] }
    }

    /// Returns how many got their turn. Panics unless all others were refused by the lock, and the
    /// state has exactly the flips of the winners.
    pub fn round(&mut self) -> usize {
        let start = |(racer, mark): (usize, &bool)| {
            self.sandbox.spawn(&[
                "state",
                if *mark { "unprotect" } else { "protect" },
                "--yes",
                &urn(racer),
            ])
        };
        let (racers, mut winners): (Vec<_>, _) =
            (self.marks.iter().enumerate().map(start).collect(), 0);
        for (racer, mark) in racers.into_iter().zip(&mut self.marks) {
            let output = racer.wait().never_says("took over");
            if output.status.success() {
                (*mark, winners) = (!*mark, winners + 1);
            } else {
                output.stderr_has("the stack is currently locked");
            }
        }
        let state = self.sandbox.export();
        let protected = state.resources().iter().filter(|lane| lane["protect"] == true);
        let protected: BTreeSet<_> =
            protected.filter_map(|lane| lane["urn"].as_str().map(String::from)).collect();
        let expected: BTreeSet<_> =
            (0..self.marks.len()).filter(|racer| self.marks[*racer]).map(urn).collect();
        assert_eq!(protected, expected, "a write was lost, or a refused racer wrote");
        winners
    }

    /// Panics if a racer has left a lock behind.
    pub fn finish(self) {
        self.sandbox.ok(&["cancel", "--yes"]).says("was not locked");
    }
}
