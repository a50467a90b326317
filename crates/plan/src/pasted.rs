//! A secret of the stack that turns up in a plain field of some object, as when someone pastes it
//! there by hand.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use plumb_state::ResourceState;
use plumb_value::{PropertyMap, Redactor, Value};

use crate::marks::{SHORTEST_TRACED_SECRET, collect_secret_texts};
use crate::run::Run;

/// The secrets of the state and the configuration. Most runs never ask for them.
#[derive(Default)]
pub(crate) struct StackSecrets {
    lines: OnceCell<BTreeSet<String>>,
    finder: OnceCell<Redactor>,
    /// For each line that has turned up, whether the state has it in the clear anyway.
    is_public: RefCell<BTreeMap<String, bool>>,
}

impl Run {
    /// They are as the state had them at the first call.
    pub fn secret_lines(&self) -> &BTreeSet<String> {
        self.secrets.lines.get_or_init(|| {
            let (ledger, mut texts) = (self.ledger(), Vec::new());
            let stored = ledger.entries().flat_map(|(_, state)| values_of(state));
            for value in stored.chain(self.settings.config.values()) {
                collect_secret_texts(value, false, &mut texts);
            }
            let lines = texts.into_iter().flat_map(str::lines).map(str::trim);
            lines.filter(|line| line.len() >= SHORTEST_TRACED_SECRET).map(str::to_owned).collect()
        })
    }

    /// Marks what quotes a secret among the values that a provider gives for `known`. What that entry
    /// has in the clear already stays so, or the program would no longer match it.
    pub fn mark_pasted(&self, values: &mut PropertyMap, known: &ResourceState) {
        for (key, value) in values.iter_mut().filter(|(key, _)| !key.starts_with("__")) {
            let is_known =
                [&known.outputs, &known.inputs].iter().any(|side| side.get(key) == Some(value));
            if !is_known && !self.secret_lines().is_empty() {
                value.mark_where(&|part| self.is_quote(part));
            }
        }
    }

    fn is_quote(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.quotes_secret(text),
            Value::Object(map) => map.keys().any(|key| self.quotes_secret(key)),
            _ => false,
        }
    }

    fn quotes_secret(&self, text: &str) -> bool {
        let finder = self.secrets.finder.get_or_init(|| {
            let mut finder = Redactor::default();
            self.secret_lines().iter().for_each(|line| finder.learn_text(line));
            finder
        });
        if !finder.finds_in(text) {
            return false;
        }
        // None is quoted to the letter if the secret is escaped.
        let mut quoted = self.secret_lines().iter().filter(|line| text.contains(*line)).peekable();
        quoted.peek().is_none() || quoted.any(|line| !self.is_public(line))
    }

    /// A secret object also holds ordinary words, such as a region, which other objects are full of.
    fn is_public(&self, line: &str) -> bool {
        *self.secrets.is_public.borrow_mut().entry(line.to_owned()).or_insert_with(|| {
            let ledger = self.ledger();
            ledger.entries().flat_map(|(_, state)| values_of(state)).any(|value| shows(value, line))
        })
    }
}

fn values_of(state: &ResourceState) -> impl Iterator<Item = &Value> {
    let all = state.inputs.iter().chain(&*state.outputs);
    all.filter(|(key, _)| !key.starts_with("__")).map(|(_, value)| value)
}

/// Whether the value has the text outside any secret.
fn shows(value: &Value, text: &str) -> bool {
    match value {
        Value::String(own) => own.contains(text),
        Value::Array(items) => items.iter().any(|item| shows(item, text)),
        Value::Object(map) => map.iter().any(|(key, item)| key.contains(text) || shows(item, text)),
        _ => false,
    }
}
