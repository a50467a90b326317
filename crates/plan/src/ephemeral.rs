//! Keeps what an ephemeral resource gave out of the state.
//!
//! A program's values carry no mark for that, but the result is secret and so is all that is made
//! from it. So its text is looked for in the secrets that are about to be stored.

use std::cell::RefCell;
use std::collections::BTreeSet;

use plumb_diag::Diagnostic;
use plumb_model::{EPHEMERAL_KEY, SourceMap};
use plumb_value::{PropertyMap, PropertyPath, Urn, Value};

use crate::register::Job;
use crate::run::{Fallible, Run};

/// A shorter text turns up inside other secrets by chance, so it must match in full.
const SHORTEST_PART: usize = 8;

#[derive(Default)]
pub(crate) struct Ephemerals(RefCell<BTreeSet<String>>);

impl Ephemerals {
    /// Takes the list of ephemeral texts out of a function's result.
    pub fn learn(&self, mut result: PropertyMap) -> PropertyMap {
        if let Some(texts) = result.remove(EPHEMERAL_KEY) {
            let texts = texts.reveal().as_array().unwrap_or_default().iter();
            self.0.borrow_mut().extend(texts.filter_map(Value::as_str).map(str::to_owned));
        }
        result
    }

    /// The keys whose values hold an ephemeral text. One that `stored` has already is no news: the
    /// stack itself may have written the secret that it then opens.
    fn holders<'a>(&self, values: &'a PropertyMap, stored: Option<&PropertyMap>) -> Vec<&'a str> {
        let texts = self.0.borrow();
        let is_news = |text: &str| !stored.into_iter().flatten().any(|(_, old)| holds(old, text));
        let holders = values
            .iter()
            .filter(|(_, value)| texts.iter().any(|text| holds(value, text) && is_news(text)));
        holders.map(|(key, _)| key.as_str()).collect()
    }
}

fn holds(value: &Value, text: &str) -> bool {
    let quotes = |value: &Value| {
        let is_part = |whole: &str| text.len() >= SHORTEST_PART && whole.contains(text);
        value.as_str().is_some_and(|whole| whole == text || is_part(whole))
    };
    value.find(&|value| value.is_secret() && value.find(&quotes).is_some()).is_some()
}

impl Run {
    pub fn require_storable_trigger(&self, job: &Job) -> Fallible {
        let trigger = &job.goal.replacement_trigger;
        if !trigger.contains_secrets() {
            return Ok(());
        }
        let values = [("replacementTrigger".to_owned(), trigger.clone())].into();
        self.require_storable(&values, None, &job.goal.urn, &job.source)
    }

    /// `values` are checked inputs, which have lost their write-only ones, or outputs.
    pub fn require_storable(
        &self,
        values: &PropertyMap,
        stored: Option<&PropertyMap>,
        urn: &Urn,
        source: &SourceMap,
    ) -> Fallible {
        let refuse = |key: &&str| {
            Diagnostic::error(format!("`{key}` would store a value of an ephemeral resource"))
                .for_path(PropertyPath::key(*key))
                .with_hint("pass it only to a write-only argument or a function; for a value that may be stored, use a resource or a data source")
        };
        match &self.ephemerals.holders(values, stored)[..] {
            [] => Ok(()),
            keys => Err(self.fail_on(urn, source, keys.iter().map(refuse).collect())),
        }
    }
}
