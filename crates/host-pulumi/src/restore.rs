//! Puts back on a reply what the request could not carry.

use std::collections::BTreeMap;

use plumb_value::{ArchiveSource, AssetSource, PropertyMap, Value};

/// Marks each value of `reply` whose namesake in `sent` holds a secret. Objects are matched key by
/// key; a list is marked whole, since providers reorder them. A provider that understands secrets
/// is trusted to have placed the marks, unless it placed none.
pub(crate) fn secrets(reply: &mut PropertyMap, sent: &PropertyMap, understood: bool) {
    for (key, value) in reply {
        match (value, sent.get(key)) {
            (Value::Object(reply), Some(Value::Object(sent))) => secrets(reply, sent, understood),
            (value, Some(sent))
                if sent.contains_secrets() && !(understood && value.contains_secrets()) =>
            {
                *value = std::mem::take(value).into_secret();
            }
            _ => {}
        }
    }
}

/// Gives the assets and archives that came back as a bare hash the content that they have in `sent`.
pub(crate) fn asset_contents(reply: &mut PropertyMap, sent: &[&PropertyMap]) {
    if reply.values().all(|value| value.find(&is_bare_hash).is_none()) {
        return;
    }
    let mut originals = BTreeMap::new();
    sent.iter()
        .flat_map(|map| map.values())
        .for_each(|value| collect(value, false, &mut originals));
    reply.values_mut().for_each(|value| fill(value, false, &originals));
}

/// By kind and hash, each with whether it was secret.
type Originals<'a> = BTreeMap<(&'static str, &'a str), (&'a Value, bool)>;

fn identity(value: &Value) -> Option<(&'static str, &str)> {
    match value {
        Value::Asset(asset) => Some((value.kind(), asset.hash.as_deref()?)),
        Value::Archive(archive) => Some((value.kind(), archive.hash.as_deref()?)),
        _ => None,
    }
}

fn is_bare_hash(value: &Value) -> bool {
    match value {
        Value::Asset(asset) => matches!(&asset.source, AssetSource::Text(text) if text.is_empty()),
        Value::Archive(archive) => {
            matches!(&archive.source, ArchiveSource::Entries(entries) if entries.is_empty())
        }
        _ => false,
    }
}

fn collect<'a>(value: &'a Value, secret: bool, originals: &mut Originals<'a>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, secret, originals)),
        Value::Object(map) => map.values().for_each(|item| collect(item, secret, originals)),
        Value::Secret(inner) => collect(inner.reveal(), true, originals),
        _ if is_bare_hash(value) => {}
        _ => originals.extend(identity(value).map(|identity| (identity, (value, secret)))),
    }
}

fn fill(value: &mut Value, in_secret: bool, originals: &Originals) {
    let found = identity(value).filter(|_| is_bare_hash(value)).and_then(|key| originals.get(&key));
    match found {
        Some(&(original, secret)) => *value = original.clone().secret_if(secret && !in_secret),
        None => {
            let in_secret = in_secret || value.is_secret();
            value.for_each_child_mut(|child| fill(child, in_secret, originals));
        }
    }
}

#[cfg(test)]
mod tests {
    use plumb_value::Asset;

    use super::*;

    fn bag<const N: usize>(entries: [(&str, Value); N]) -> PropertyMap {
        entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    #[test]
    fn marks_return_key_by_key_and_cover_whole_lists() {
        let hush = || Value::from("hush").into_secret();
        let login = |password| Value::from(bag([("user", "me".into()), ("password", password)]));
        let sent = bag([("login", login(hush())), ("keys", vec![hush()].into())]);
        let mut reply = bag([("login", login("hush".into())), ("keys", vec![hush()].into())]);

        secrets(&mut reply, &sent, true);
        assert_eq!(reply, sent);
        secrets(&mut reply, &sent, false);
        assert_eq!(reply["keys"], Value::from(vec![hush()]).into_secret());
    }

    #[test]
    fn a_secret_asset_that_is_echoed_elsewhere_stays_secret() {
        let asset = |text: &str| {
            Value::from(Asset { hash: Some("abc".into()), source: AssetSource::Text(text.into()) })
        };
        let mut reply = bag([("copy", asset(""))]);
        asset_contents(&mut reply, &[&bag([("file", asset("hush").into_secret())])]);
        assert!(reply["copy"].is_secret());
        assert!(
            matches!(reply["copy"].reveal(), Value::Asset(asset) if asset.source == AssetSource::Text("hush".into()))
        );
    }
}
