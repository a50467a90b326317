//! Secrets of the configuration that a program has read without their mark.
//!
//! `config.require` gives such a value as plain text, which would be stored in the clear. So what
//! is about to be stored is searched for it, unless it could be there by chance.

use plumb_model::Settings;
use plumb_value::{Redactor, Value};

use crate::mark_quotes;

const SHORTEST_TRACED: usize = 8;
/// From this length on, even a text of one kind of character is no word or number.
const SHORTEST_UNIFORM: usize = 16;
/// The other lines of a file, such as `apiVersion: v1`, are also those of public files.
const SHORTEST_TRACED_LINE: usize = 32;

pub(super) struct SecretConfig(Option<Redactor>);

impl SecretConfig {
    pub(super) fn of(settings: &Settings) -> Self {
        let (mut secret, mut public) = (Vec::new(), vec![&*settings.project, &*settings.stack]);
        settings.config.values().for_each(|value| sort(value, false, &mut secret, &mut public));
        let mut traced = None::<Redactor>;
        for text in secret.into_iter().flat_map(telling_parts) {
            if !public.iter().any(|known| known.contains(text)) {
                traced.get_or_insert_default().remember(text);
            }
        }
        SecretConfig(traced)
    }

    pub(super) fn mark<'a>(&self, values: impl IntoIterator<Item = &'a mut Value>) {
        if let Some(traced) = &self.0 {
            let is_secret = |text: &str| text.len() >= SHORTEST_TRACED && traced.finds_in(text);
            values.into_iter().for_each(|value| mark_quotes(value, &is_secret));
        }
    }
}

fn sort<'a>(value: &'a Value, hidden: bool, secret: &mut Vec<&'a str>, public: &mut Vec<&'a str>) {
    match value {
        Value::Secret(inner) => sort(inner.reveal(), true, secret, public),
        Value::Array(items) => items.iter().for_each(|item| sort(item, hidden, secret, public)),
        Value::Object(map) => map.values().for_each(|item| sort(item, hidden, secret, public)),
        Value::String(text) if hidden => secret.push(text),
        Value::String(text) => public.push(text),
        _ => {}
    }
}

fn telling_parts(secret: &str) -> impl Iterator<Item = &str> {
    let is_opaque = |line: &&str| line.len() >= SHORTEST_TRACED_LINE && !line.contains(' ');
    let lines = secret.lines().map(str::trim).filter(is_opaque);
    lines.chain(Some(secret.trim()).filter(|whole| !is_common(whole)))
}

/// Such as `admin`, `production`, `Postgres` or `20260101`.
fn is_common(text: &str) -> bool {
    let is_word =
        text.starts_with(char::is_alphabetic) && text.chars().skip(1).all(char::is_lowercase);
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    text.len() < SHORTEST_TRACED || (text.len() < SHORTEST_UNIFORM && (is_word || is_number))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_marked(secret: &str, text: &str) -> bool {
        let config = [
            ("demo:secret".to_owned(), Value::from(secret).into_secret()),
            ("aws:region".to_owned(), "eu-west-1".into()),
        ];
        let settings =
            Settings { config: std::sync::Arc::new(config.into()), ..Settings::default() };
        let mut value = Value::from(text);
        SecretConfig::of(&settings).mark([&mut value]);
        value.is_secret()
    }

    #[test]
    fn only_texts_that_cannot_turn_up_by_chance_are_traced() {
        for secret in ["quince-88", "correcthorsebattery", "hUnTeRtWo"] {
            assert!(is_marked(secret, &format!("db://me:{secret}@host")), "{secret}");
        }
        for common in ["a-1", "production", "Postgres", "20260101", "eu-west-1"] {
            assert!(!is_marked(common, common), "{common}");
        }
        let line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSj";
        let file = format!("apiVersion: v1\n-----BEGIN PRIVATE KEY-----\n{line}\n");
        assert!(is_marked(&file, &format!("key: |\n  {line}")));
        assert!(!is_marked(&file, "apiVersion: v1\n-----BEGIN PRIVATE KEY-----"));
    }
}
