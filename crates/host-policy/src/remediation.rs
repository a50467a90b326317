//! Takes from a remediation what it meant to change, and nothing else.

use plumb_diag::Diagnostic;
use plumb_host_pulumi::{mark_quotes, values};
use plumb_value::{PropertyMap, Redactor, Value};

use crate::request::{encode, is_internal, visible};

/// The inputs after a policy has returned `answer` for `before`.
pub(crate) fn apply(
    before: &PropertyMap,
    answer: Option<&[u8]>,
) -> Result<PropertyMap, Diagnostic> {
    let mut after = values::decode(answer)?;
    let sent = values::decode(encode(&visible(before))?.as_deref())?;
    let mut secrets = Redactor::default();
    secrets.learn_properties(before);
    for (key, value) in &mut after {
        // The way there and back rounds large numbers, and may lose marks and hashes.
        match before.get(key).filter(|_| sent.get(key).is_some_and(|sent| sent.equivalent(value))) {
            Some(original) if original.contains_secrets() || !value.contains_secrets() => {
                value.clone_from(original);
            }
            _ if before.get(key).is_some_and(Value::is_secret) && !value.is_secret() => {
                *value = std::mem::take(value).into_secret();
            }
            // A policy sees secrets in the clear, and may build a new value from one.
            _ => mark_quotes(value, &|text| secrets.finds_in(text)),
        }
    }
    let internal = before.iter().filter(|(key, _)| is_internal(key));
    after.extend(internal.map(|(key, value)| (key.clone(), value.clone())));
    Ok(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map<const N: usize>(entries: [(&str, Value); N]) -> PropertyMap {
        entries.map(|(key, value)| (key.to_owned(), value)).into()
    }

    #[test]
    fn bookkeeping_and_marks_survive_and_a_copy_of_a_secret_is_secret() {
        let secret = Value::from("quince-88").into_secret();
        let before =
            map([("__defaults", "x".into()), ("key", secret.clone()), ("gone", true.into())]);
        let answer = map([("key", "quince-88".into()), ("url", "db:quince-88@host".into())]);
        let after = apply(&before, encode(&answer).unwrap().as_deref()).unwrap();
        let url = Value::from("db:quince-88@host").into_secret();
        assert_eq!(after, map([("__defaults", "x".into()), ("key", secret), ("url", url)]));
    }

    #[test]
    fn a_secret_that_became_a_key_is_secret_too() {
        let before = map([("key", Value::from("quince-88").into_secret())]);
        let answer = map([("users", map([("quince-88", true.into())]).into())]);
        assert!(apply(&before, encode(&answer).unwrap().as_deref()).unwrap()["users"].is_secret());
    }
}
