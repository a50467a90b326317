//! A release's values: read from files, merged, and written for `helm`.

use std::fmt::Write;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_limits::Limit;
use plumb_net::Url;
use plumb_value::{AssetSource, PropertyMap, PropertyPath, Segment, Value, json};
use plumb_yaml::{Node, View};

use super::spec::Spec;
use crate::documents;

const FILES: &str = "valueYamlFiles";

/// `valueYamlFiles` in order, and `values` on top.
pub(super) async fn merged(spec: Spec<'_>) -> Result<Value, Diagnostics> {
    let (files, mut problems) = (spec.get(FILES), Diagnostics::default());
    let mut all = match files.reveal() {
        Value::Unknown => files.clone(),
        _ => PropertyMap::new().into(),
    };
    for (index, file) in files.reveal().as_array().unwrap_or_default().iter().enumerate() {
        let path = PropertyPath::key(FILES).join(Segment::Index(index));
        let is_secret = files.is_secret() || file.is_secret();
        match read(file.reveal(), &path, is_secret).await {
            Ok(values) => all = merge(all, values.secret_if(is_secret)),
            Err(errors) => problems.extend(errors.into_iter().map(|it| it.for_path(path.clone()))),
        }
    }
    let own = spec.get("values");
    refuse_foreign(own, &PropertyPath::key("values"), &mut problems);
    if problems.has_errors() {
        return Err(problems);
    }
    Ok(if own.reveal().is_null() { all } else { merge(all, own.clone()) })
}

/// Maps merge, and anything else replaces. What is laid over an unknown is unknown too, unless it
/// replaces it.
fn merge(under: Value, over: Value) -> Value {
    let is_secret = under.is_secret() || over.is_secret();
    match (under.reveal(), over.reveal()) {
        (Value::Unknown, Value::Object(_)) | (Value::Object(_), Value::Unknown) => {
            Value::Unknown.secret_if(under.contains_secrets() || over.contains_secrets())
        }
        (Value::Object(_), Value::Object(_)) => {
            let mut all = into_map(under);
            for (key, value) in into_map(over) {
                let below = all.remove(&key).unwrap_or_default();
                all.insert(key, merge(below, value));
            }
            Value::Object(all).secret_if(is_secret)
        }
        _ => over,
    }
}

fn into_map(value: Value) -> PropertyMap {
    match value {
        Value::Object(map) => map,
        Value::Secret(secret) => into_map(secret.into_revealed()),
        other => other.reveal().as_object().cloned().unwrap_or_default(),
    }
}

/// Reports what JSON cannot hold.
fn refuse_foreign(value: &Value, path: &PropertyPath, problems: &mut Diagnostics) {
    let kind_of = |value: &Value| match value {
        Value::Asset(_) | Value::Archive(_) | Value::Resource(_) => Some(value.kind()),
        Value::Bytes(_) => Some("text that is not UTF-8"),
        Value::Number(number) if !number.is_finite() => Some("a number that is not finite"),
        _ => None,
    };
    match value {
        Value::Object(map) => map.iter().for_each(|(key, item)| {
            refuse_foreign(item, &path.join(Segment::Key(key.clone())), problems);
        }),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
            refuse_foreign(item, &path.join(Segment::Index(index)), problems);
        }),
        // The keys inside a secret are secret too, so the path ends here.
        _ => {
            problems.extend(value.find(&|it| kind_of(it).is_some()).and_then(kind_of).map(|kind| {
                Diagnostic::error(format!(
                    "`{path}` holds {kind}, which Helm cannot take as a value"
                ))
                .with_hint(format!("pass text instead, or list an asset of YAML in `{FILES}`"))
                .for_path(path.clone())
            }))
        }
    }
}

async fn read(file: &Value, path: &PropertyPath, is_secret: bool) -> Result<Value, Diagnostics> {
    let source = match file {
        Value::Unknown => return Ok(Value::Unknown),
        Value::Asset(asset) => &asset.source,
        other => {
            let problem = format!("`{path}` must be an asset, not {}", other.kind());
            let hint = "use a `FileAsset`, `StringAsset` or `RemoteAsset` of YAML";
            return Err(Diagnostic::error(problem).with_hint(hint).into());
        }
    };
    let parsed = async {
        let (name, bytes) = fetch(source, path).await?;
        parse(&name, bytes)
    };
    parsed.await.map_err(|problems| match is_secret {
        // A cause may quote the content or its address.
        true => Diagnostic::error(format!("the secret `{path}` is not a readable YAML map")).into(),
        false => problems.into_iter().map(spelling_out_its_place).collect(),
    })
}

/// Positions do not cross the provider protocol, and the engine adds that of the property.
fn spelling_out_its_place(mut problem: Diagnostic) -> Diagnostic {
    if let Some(span) = problem.span.take() {
        let (file, line, column) = (span.file().name(), span.line(), span.column());
        problem.message = format!("{file}:{line}:{column}: {}", problem.message);
    }
    problem
}

async fn fetch(source: &AssetSource, path: &PropertyPath) -> Result<(String, Vec<u8>), Diagnostic> {
    let failed =
        |cause: &dyn std::fmt::Display| Diagnostic::error(format!("cannot read `{path}`: {cause}"));
    let file = match source {
        AssetSource::Text(text) => return Ok((path.to_string(), text.clone().into_bytes())),
        AssetSource::Path(file) => file.into(),
        AssetSource::Uri(uri) => {
            let url = Url::parse(uri).map_err(|cause| failed(&cause))?;
            if url.scheme() != "file" {
                let bytes = plumb_net::get(&url, Limit::SETTINGS.bytes() as usize).await;
                return Ok((plumb_net::printable(&url), bytes.map_err(|cause| failed(&cause))?));
            }
            url.to_file_path().map_err(|()| failed(&"a `file:` URL cannot name a host"))?
        }
    };
    let bytes = Limit::SETTINGS.read(&file).map_err(|cause| failed(&cause))?;
    Ok((file.display().to_string(), bytes))
}

/// Several documents merge, as they do for `helm --values`.
fn parse(name: &str, bytes: Vec<u8>) -> Result<Value, Diagnostics> {
    let (mut all, mut problems) = (Value::from(PropertyMap::new()), Diagnostics::default());
    for root in documents::nodes(name, &plumb_diag::decode(name, bytes)?.text)? {
        if root.as_mapping().is_none() {
            let problem = format!("a file of values must hold a map, not {}", root.kind());
            problems.extend([Diagnostic::error(problem).at(root.span().clone())]);
        }
        all = merge(all, as_helm_reads(&root, &mut problems));
    }
    if problems.has_errors() { Err(problems) } else { Ok(all) }
}

/// By way of JSON: numbers are doubles, and keys are resolved before they become text again.
fn as_helm_reads(node: &Node, problems: &mut Diagnostics) -> Value {
    match node.view() {
        View::Scalar(_) => match documents::value_of(node) {
            Value::Number(number) if !number.is_finite() => {
                let problem = Diagnostic::error("Helm cannot take a number that is not finite");
                problems.extend([problem.at(node.span().clone())]);
                Value::Null
            }
            Value::Number(number) => number.to_f64().into(),
            other => other,
        },
        View::Sequence(items) => {
            Value::Array(items.iter().map(|item| as_helm_reads(item, problems)).collect())
        }
        View::Mapping(entries) => Value::Object(
            (entries.iter())
                .map(|entry| {
                    let key = match documents::value_of(&entry.key) {
                        key @ (Value::Bool(_) | Value::Number(_)) => json::to_revealed_text(&key),
                        _ => entry.name().to_owned(),
                    };
                    (key, as_helm_reads(&entry.value, problems))
                })
                .collect(),
        ),
    }
}

/// JSON that is also YAML, which forbids some characters and takes others for line breaks.
pub(super) fn for_helm(values: &Value) -> Vec<u8> {
    let mut text = String::new();
    for c in json::to_revealed_text(values).chars() {
        match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                _ = write!(text, "\\u{:04x}", u32::from(c));
            }
            _ => text.push(c),
        }
    }
    text.into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Value {
        parse("values.yaml", text.into()).unwrap()
    }

    fn text(value: &Value) -> String {
        json::to_revealed_text(value)
    }

    #[test]
    fn a_file_reads_as_yaml_1_1_in_any_encoding() {
        let source = "a: yes\r\nb: 'yes'\r\non: 010\r\n";
        let utf16 = [0xfeff].into_iter().chain(source.encode_utf16()).flat_map(u16::to_le_bytes);
        for bytes in [source.into(), format!("\u{feff}{source}").into_bytes(), utf16.collect()] {
            assert_eq!(text(&parse("f", bytes).unwrap()), r#"{"a":true,"b":"yes","true":8}"#);
        }
        assert_eq!(text(&values("# nothing\n")), "{}");
    }

    #[test]
    fn maps_merge_while_lists_scalars_and_nulls_replace() {
        let (under, over) =
            ("{m: {a: 1, b: 1}, l: [1, 2], z: {a: 1}}", "{m: {b: 2}, l: [3], z: null}");
        let all = merge(values(under), values(over));
        assert_eq!(text(&all), r#"{"l":[3],"m":{"a":1,"b":2},"z":null}"#);
    }

    #[test]
    fn merging_keeps_secrets_and_unknowns() {
        assert!(merge(values("a: 1").into_secret(), values("b: 2")).is_secret());
        assert_eq!(merge(Value::Unknown, values("b: 2")), Value::Unknown);
        let over = Value::Object([("a".to_owned(), Value::Unknown)].into());
        let all = merge(values("{a: 1, b: 2}"), over);
        let expected = [("a".to_owned(), Value::Unknown), ("b".to_owned(), 2.into())];
        assert_eq!(all, Value::Object(expected.into()));
    }

    #[tokio::test]
    async fn a_file_past_the_limit_is_refused_by_its_length() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(Limit::SETTINGS.bytes() + 1).unwrap();
        let source = AssetSource::Path(file.path().display().to_string());
        let problem = fetch(&source, &PropertyPath::key(FILES)).await.map(drop).unwrap_err();
        assert!(problem.message.contains("128 MiB"), "{problem}");
    }

    #[test]
    fn fuzzed_values_reach_helm_as_they_were_read() {
        let sample = "a: {on: yes, 010: [1.5, ~, \"\\x85é\"]}\n---\na: {b: 1e3}\n";
        plumb_fuzz::bytes(1000, &[sample], |bytes| {
            let Ok(values) = parse("f", bytes.to_vec()) else { return false };
            let sent: serde_json::Value = serde_json::from_slice(&for_helm(&values)).unwrap();
            assert_eq!(sent, text(&values).parse::<serde_json::Value>().unwrap());
            true
        });
    }
}
