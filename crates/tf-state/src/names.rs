//! Names for what Terraform knows by its address.

use std::collections::{BTreeMap, BTreeSet};

use crate::address::Part;

/// The parts and their keys, joined by hyphens, with nothing that a reference would have to quote.
pub(crate) fn spell<'a>(parts: impl IntoIterator<Item = &'a Part>) -> String {
    let texts = parts.into_iter().flat_map(|part| [Some(&part.name), part.key.as_ref()]).flatten();
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// Hands out each name once.
#[derive(Default)]
pub(crate) struct Names {
    taken: BTreeSet<String>,
    /// The last number that was tried after a name.
    numbers: BTreeMap<String, usize>,
}

impl Names {
    pub(crate) fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        // `${pulumi}` is a program's own.
        while name.is_empty() || name == "pulumi" || !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }
}
