use std::collections::BTreeSet;

use crate::{AssetSource, Value};

/// What stands in for a secret in any text.
pub const MASK: &str = "[secret]";

/// Shorter secrets match all over ordinary text, where the masks would give them away.
const MIN_LENGTH: usize = 3;

/// Removes known secrets from free text, such as a provider's error that quotes its input.
#[derive(Default, Clone)]
pub struct Redactor {
    secrets: BTreeSet<String>,
}

impl Redactor {
    /// Remembers everything in `value` that is marked secret.
    pub fn learn(&mut self, value: &Value) {
        self.walk(value, false);
    }

    fn walk(&mut self, value: &Value, secret: bool) {
        match value {
            Value::Secret(inner) => self.walk(inner.reveal(), true),
            Value::Output(output) => self.walk(&output.value, secret),
            Value::Array(items) => items.iter().for_each(|item| self.walk(item, secret)),
            Value::Object(map) => map.values().for_each(|item| self.walk(item, secret)),
            Value::String(text) if secret => self.learn_text(text),
            Value::Number(number) if secret => self.learn_text(&number.to_string()),
            Value::Asset(asset) if secret => {
                if let AssetSource::Text(text) = &asset.source {
                    self.learn_text(text);
                }
            }
            _ => {}
        }
    }

    /// Remembers each line by itself, since output is often split, indented or wrapped.
    pub fn learn_text(&mut self, text: &str) {
        for line in text.lines().map(str::trim).chain([text]) {
            if line.len() >= MIN_LENGTH && !self.secrets.contains(line) {
                let quoted = serde_json::Value::from(line).to_string();
                self.secrets.insert(quoted[1..quoted.len() - 1].to_owned());
                self.secrets.insert(line.to_owned());
            }
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let mut hidden: Vec<(usize, usize)> = (self.secrets.iter())
            .flat_map(|secret| text.match_indices(secret.as_str()))
            .map(|(start, found)| (start, start + found.len()))
            .collect();
        hidden.sort_unstable();
        let mut redacted = String::new();
        let mut copied = 0;
        for (start, end) in hidden {
            if start >= copied {
                redacted.extend([&text[copied..start], MASK]);
            }
            copied = copied.max(end);
        }
        redacted + &text[copied..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_and_escaped_secrets_are_masked() {
        let mut redactor = Redactor::default();
        redactor.learn(&Value::Array(vec![
            "public".into(),
            Value::from("plum \"one\"\npear\\two").into_secret(),
        ]));
        redactor.learn_text("two-three");
        assert_eq!(redactor.redact(r#"public "plum \"one\"\npear\\two""#), "public \"[secret]\"");
        assert_eq!(redactor.redact(r"pear\two-three!"), "[secret]!");
    }
}
