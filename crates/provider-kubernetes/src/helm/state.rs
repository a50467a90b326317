//! A release's outputs: its inputs, and what Helm has recorded.

use plumb_value::{PropertyMap, Value};

use super::live::Live;
use super::spec::Spec;

/// The inputs of the last write, where the official provider looks for them.
pub(super) const INPUTS: &str = "__inputs";
/// The hash of a local chart at the last write.
pub(super) const DIGEST: &str = "__chartDigest";
pub(super) const DEPLOYED: &str = "deployed";

/// With nothing from Helm.
pub(super) fn declared(inputs: &PropertyMap) -> PropertyMap {
    let mut outputs = Spec(inputs).shaped();
    outputs.insert(INPUTS.into(), Value::from(inputs.clone()).into_secret());
    outputs
}

pub(super) fn previewed(inputs: &PropertyMap) -> PropertyMap {
    let mut outputs = declared(inputs);
    outputs.extend(["status", "resourceNames"].map(|key| (key.to_owned(), Value::Unknown)));
    outputs
}

/// Lays the live release over `outputs`. What is secret in `earlier` stays so.
pub(super) fn observed(mut outputs: PropertyMap, live: &Live, earlier: Spec) -> PropertyMap {
    let spec = Spec(&outputs);
    let sources = [spec.get("values"), earlier.get("values")];
    let values =
        marked(live.values.clone(), &sources, sources.iter().any(|it| it.contains_secrets()));
    let version =
        Value::from(live.latest.version.as_str()).secret_if(spec.get("version").is_secret());
    let is_named_secretly = ["name", "namespace"].iter().any(|key| spec.get(key).is_secret());
    let found = [
        ("values", values),
        ("status", live.status().secret_if(is_named_secretly || version.is_secret())),
        ("version", version),
        ("resourceNames", live.resource_names().secret_if(is_named_secretly)),
    ];
    outputs.extend(found.map(|(key, value)| (key.to_owned(), value)));
    outputs
}

/// In a release that has secrets, a value that no source knows is secret too: a rollback can bring
/// back one that the program has since dropped.
fn marked(value: Value, sources: &[&Value], hides_strangers: bool) -> Value {
    let is_map = |source: &&Value| matches!(source, Value::Object(_));
    match value {
        _ if !hides_strangers => value,
        _ if sources.is_empty() => value.into_secret(),
        Value::Object(map) if sources.iter().all(|it| is_map(it) || !it.contains_secrets()) => {
            let entry = |(key, item): (String, Value)| {
                let beneath = sources.iter().filter_map(|source| source.as_object()?.get(&key));
                let item = marked(item, &beneath.collect::<Vec<_>>(), hides_strangers);
                (key, item)
            };
            Value::Object(map.into_iter().map(entry).collect())
        }
        _ => value.secret_if(sources.iter().any(|source| source.contains_secrets())),
    }
}
