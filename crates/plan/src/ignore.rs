//! `ignoreChanges`: puts the old inputs back at the given paths.

use std::collections::BTreeSet;

use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

/// Returns the paths that run through an added or removed element, and so cannot be restored.
pub(crate) fn restore<'a>(
    inputs: &mut PropertyMap,
    old: &PropertyMap,
    paths: &'a [PropertyPath],
) -> Vec<&'a PropertyPath> {
    paths.iter().filter(|path| !restore_in_map(inputs, old, &path.0, false)).collect()
}

/// `hide` says that the old value sits inside a secret and the new one does not.
fn restore_in_map(new: &mut PropertyMap, old: &PropertyMap, path: &[Segment], hide: bool) -> bool {
    let (keys, rest): (BTreeSet<String>, _) = match path {
        [Segment::Key(key), rest @ ..] => ([key.clone()].into(), rest),
        [Segment::Any, rest @ ..] => (old.keys().chain(new.keys()).cloned().collect(), rest),
        _ => return true,
    };
    let mut restored = true;
    for key in keys {
        match (old.get(&key), new.get_mut(&key)) {
            (Some(old), Some(new)) => restored &= restore_value(new, old, rest, hide),
            (Some(old), None) if rest.is_empty() => {
                drop(new.insert(key, old.clone().secret_if(hide)))
            }
            (None, Some(_)) if rest.is_empty() => drop(new.remove(&key)),
            (None, None) => {}
            (Some(_), None) | (None, Some(_)) => restored = false,
        }
    }
    restored
}

fn restore_value(new: &mut Value, old: &Value, path: &[Segment], hide: bool) -> bool {
    let Some((first, rest)) = path.split_first() else {
        *new = old.clone().secret_if(hide || new.is_secret());
        return true;
    };
    let hide = (hide || old.is_secret()) && !new.is_secret();
    let new = match new {
        Value::Secret(secret) => secret.reveal_mut(),
        plain => plain,
    };
    match (new, old.reveal(), first) {
        (Value::Object(new), Value::Object(old), _) => restore_in_map(new, old, path, hide),
        (Value::Array(new), Value::Array(old), Segment::Any) => {
            let same_length = new.len() == old.len();
            new.iter_mut().zip(old).fold(same_length, |restored, (new, old)| {
                restore_value(new, old, rest, hide) && restored
            })
        }
        (Value::Array(new), Value::Array(old), Segment::Index(index)) => {
            match (new.get_mut(*index), old.get(*index)) {
                (Some(new), Some(old)) => restore_value(new, old, rest, hide),
                (new, old) => new.is_none() && old.is_none(),
            }
        }
        (Value::Array(_), Value::Array(_), Segment::Key(_)) | (Value::Unknown, ..) => true,
        (new, old, _) => {
            ![&*new, old].iter().any(|value| matches!(value, Value::Object(_) | Value::Array(_)))
        }
    }
}

#[cfg(test)]
mod tests {
    use plumb_value::json::from_plain;
    use serde_json::json;

    use super::*;

    fn restored(path: &str, old: serde_json::Value, new: serde_json::Value) -> (Value, bool) {
        let map = |json| from_plain(&json).as_object().cloned().unwrap();
        let (mut inputs, paths) = (map(new), [path.parse().unwrap()]);
        let complete = restore(&mut inputs, &map(old), &paths).is_empty();
        (inputs.into(), complete)
    }

    #[test]
    fn old_values_come_back_at_wildcards_and_absent_keys_stay_absent() {
        let (inputs, complete) = restored(
            "rules[*].port",
            json!({"rules": [{"port": 1, "host": "a"}, {"host": "b"}]}),
            json!({"rules": [{"port": 2, "host": "c"}, {"port": 3, "host": "d"}]}),
        );
        assert_eq!(
            (inputs, complete),
            (from_plain(&json!({"rules": [{"port": 1, "host": "c"}, {"host": "d"}]})), true)
        );
    }

    #[test]
    fn a_path_through_an_added_or_removed_element_is_reported() {
        assert!(!restored("a[1]", json!({"a": [1]}), json!({"a": [1, 2]})).1);
        assert!(!restored("a.b.c", json!({"a": {"b": {"c": 1}}}), json!({"a": {}})).1);
        assert!(restored("a.b.c", json!({}), json!({})).1);
    }

    #[test]
    fn a_value_restored_from_inside_a_secret_stays_secret() {
        let old =
            PropertyMap::from([("a".to_owned(), from_plain(&json!({"b": "old"})).into_secret())]);
        let mut inputs = PropertyMap::from([("a".to_owned(), from_plain(&json!({"b": "new"})))]);
        let paths = ["a.b".parse().unwrap()];
        restore(&mut inputs, &old, &paths);
        assert_eq!(paths[0].get(&inputs), Some(Value::from("old").into_secret()));
    }
}
