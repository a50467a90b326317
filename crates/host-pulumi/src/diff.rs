//! A provider's answer to `Diff` or `DiffConfig`.

use plumb_model::{Diff, DiffKind, PropertyDiff};
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::diff_response::DiffChanges;
use plumb_proto::pulumirpc::property_diff::Kind;
use plumb_value::PropertyPath;

pub(crate) fn from_reply(reply: rpc::DiffResponse) -> Result<Diff, String> {
    let changed = match DiffChanges::try_from(reply.changes) {
        Ok(DiffChanges::DiffUnknown) => None,
        Ok(DiffChanges::DiffNone) => Some(false),
        Ok(DiffChanges::DiffSome) => Some(true),
        Err(_) => return Err(format!("{} is not a kind of change", reply.changes)),
    };
    let detailed =
        reply.detailed_diff.iter().map(|(path, entry)| (path_or_key(path), property(entry)));
    Ok(Diff {
        changed,
        detailed: reply.has_detailed_diff.then(|| detailed.collect()),
        changed_keys: reply.diffs,
        replace_keys: reply.replaces,
        stable_keys: reply.stables,
        delete_before_replace: reply.delete_before_replace,
    })
}

/// Providers sometimes write a key with odd characters where a path belongs.
pub(crate) fn path_or_key(text: &str) -> PropertyPath {
    text.parse().unwrap_or_else(|_| PropertyPath::key(text))
}

fn property(entry: &rpc::PropertyDiff) -> PropertyDiff {
    // Pulumi takes a kind that it does not know for an update.
    let (kind, replace) = match Kind::try_from(entry.kind).unwrap_or(Kind::Update) {
        Kind::Add => (DiffKind::Add, false),
        Kind::AddReplace => (DiffKind::Add, true),
        Kind::Delete => (DiffKind::Delete, false),
        Kind::DeleteReplace => (DiffKind::Delete, true),
        Kind::Update => (DiffKind::Update, false),
        Kind::UpdateReplace => (DiffKind::Update, true),
    };
    PropertyDiff { kind, replace, input_diff: entry.input_diff }
}
