//! `plumb.drift`: the project's drift rules.

use plumb_drift::RuleSet;
use plumb_yaml::Node;

use crate::fields::{Reader, field};

pub(crate) fn read(reader: &mut Reader, tree: &Node) -> RuleSet {
    let list = field(tree, "plumb").and_then(|settings| field(settings, "drift"));
    list.map_or(Ok(RuleSet::default()), RuleSet::parse).unwrap_or_else(|problems| {
        reader.problems.extend(problems);
        RuleSet::default()
    })
}
