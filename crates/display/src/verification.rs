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
        let (mut rules, mut unkept) = (BTreeSet::new(), Vec::new());
        for step in self.steps().filter(|step| step.is_logical()) {
            let entries = reasons::of_fields(step, &Sides::of(step, options.show_secrets));
            let leftovers =
                entries.iter().filter(|entry| !entry.is_skip() && step.op != StepOp::Create);
            rules.extend(leftovers.filter_map(|entry| rule(step, entry)));
            let hidden = step::hidden_paths(step);
            unkept.extend(entries.iter().filter(|entry| entry.is_unkept()).map(|entry| {
                format!(
                    "{}  {}",
                    options.title(&step.urn),
                    reasons::summary(entry, &hidden, options)
                )
            }));
        }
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
