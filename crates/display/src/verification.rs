//! What a refreshed plan says of the update before it.

use std::collections::BTreeSet;

use plumb_drift::Entry;
use plumb_model::{Step, StepOp};

use crate::report::Report;
use crate::sides::Sides;
use crate::style::printable;
use crate::summary::section;
use crate::{reasons, step};

impl Report {
    /// The steps that are left, the rules that would settle them, and the declared values that the
    /// server did not keep.
    pub fn verification(&self) -> String {
        let options = &self.options;
        let (mut rules, mut unkept, mut unruled) = (BTreeSet::new(), Vec::new(), Vec::new());
        for step in self.steps().filter(|step| step.is_logical() && step.op != StepOp::Create) {
            let hidden = step::hidden_paths(step);
            let line = |entry: &Entry| {
                // What counts here is the program's value, not the last one that was applied.
                let mut entry = entry.clone();
                entry.old.clone_from(&entry.new);
                format!(
                    "{}  {}",
                    options.title(&step.urn),
                    reasons::summary(&entry, &hidden, options)
                )
            };
            for entry in &reasons::of_fields(step, &Sides::of(step, options.show_secrets)) {
                if entry.is_unkept() {
                    unkept.push(line(entry));
                } else if !entry.is_skip() && entry.cause.is_none() {
                    // What follows from another resource is settled there.
                    match rule(step, entry) {
                        Some(rule) => _ = rules.insert(rule),
                        None => unruled.push(line(entry)),
                    }
                }
            }
        }
        unruled.sort();
        unkept.sort();
        let heading =
            ["plumb:", "  drift:"].map(String::from).into_iter().filter(|_| !rules.is_empty());
        let rules = heading
            .chain(rules.iter().flatten().map(|line| printable(&options.redact(line)).into()));
        [
            self.plan(),
            section(
                options,
                "Rules that would settle these fields, for Pulumi.yaml:",
                rules.collect(),
            ),
            section(
                options,
                "No rule settles these, so the program or the provider must change:",
                unruled,
            ),
            section(options, "Declared values that the server did not keep:", unkept),
        ]
        .concat()
    }
}

fn rule(step: &Step, entry: &Entry) -> Option<[String; 3]> {
    Some([
        format!("    - type: {}", plumb_yaml::quote(step.urn.type_token())),
        format!("      name: {}", plumb_yaml::quote(step.urn.name())),
        format!("      {}", entry.settling_rule()?),
    ])
}
