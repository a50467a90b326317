//! Finds a text in the values that a program or a policy may have built from it.

use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Value};

/// Marks as secret each outermost part of `value` that has a text of which `is_secret` holds: a
/// string, an object by its keys, an asset, an archive, or a reference by its ID.
pub fn mark_quotes(value: &mut Value, is_secret: &impl Fn(&str) -> bool) {
    value.mark_where(&|part| has_text(part, is_secret));
}

/// Whether `test` holds for a text anywhere in `value`, secret or not.
pub(crate) fn quotes(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
    value.find(&|part| has_text(part, test)).is_some()
}

/// Does not look at the values inside a list, an object or a wrapper.
fn has_text(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Object(map) => map.keys().any(|key| test(key)),
        Value::Asset(asset) => is_in_asset(asset, test),
        Value::Archive(archive) => is_in_archive(archive, test),
        Value::Resource(reference) => reference.id.as_ref().is_some_and(|id| has_text(id, test)),
        _ => false,
    }
}

fn is_in_asset(asset: &Asset, test: &impl Fn(&str) -> bool) -> bool {
    let (AssetSource::Text(text) | AssetSource::Path(text) | AssetSource::Uri(text)) =
        &asset.source;
    test(text)
}

fn is_in_archive(archive: &Archive, test: &impl Fn(&str) -> bool) -> bool {
    match &archive.source {
        ArchiveSource::Path(text) | ArchiveSource::Uri(text) => test(text),
        ArchiveSource::Entries(entries) => entries.iter().any(|(name, entry)| {
            test(name)
                || match entry {
                    ArchiveEntry::Asset(asset) => is_in_asset(asset, test),
                    ArchiveEntry::Archive(archive) => is_in_archive(archive, test),
                }
        }),
    }
}

/// Each kind of value that can hold `text`.
#[cfg(test)]
pub(crate) fn holders(text: &str) -> plumb_value::PropertyMap {
    let asset = |text: &str| Asset { hash: None, source: AssetSource::Text(text.into()) };
    let archive = |name: &str, text| {
        let entries = [(name.to_owned(), ArchiveEntry::Asset(asset(text)))].into();
        Value::from(Archive { hash: None, source: ArchiveSource::Entries(entries) })
    };
    let holders = [
        ("string", format!("a={text}").into()),
        ("key", Value::Object([(text.to_owned(), Value::Null)].into())),
        ("asset", asset(text).into()),
        ("member", archive("a", text)),
        ("name", archive(text, "a")),
    ];
    holders.map(|(key, value)| (key.to_owned(), value)).into()
}
