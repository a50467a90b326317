//! Whether two sets of settings mean the same cluster.

use plumb_model::{Diff, DiffRequest};
use plumb_value::PropertyMap;

use super::Choice;
use super::credentials::pem;
use super::transport::server_of;
use crate::tree::{at, is_unknown_at, text_at};

const IDENTIFIER: &str = "clusterIdentifier";
const CHOOSING: [&str; 3] = ["kubeconfig", "context", "cluster"];

/// Another cluster has none of the objects, so it replaces the provider and all its resources.
pub(crate) fn diff_settings(request: &DiffRequest, mut diff: Diff) -> Diff {
    let (old, new) = (&*request.old_inputs, &*request.inputs);
    let changed = |keys: &[&str]| {
        diff.changed_keys
            .iter()
            .filter(|key| keys.contains(&key.as_str()))
            .cloned()
            .collect::<Vec<_>>()
    };
    let choosing = changed(&CHOOSING);
    diff.replace_keys = if at(old, &[IDENTIFIER]).is_some() && at(new, &[IDENTIFIER]).is_some() {
        changed(&[IDENTIFIER])
    } else if choosing.iter().any(|key| is_unknown_at(new, &[key]))
        || (!choosing.is_empty()
            && identity(old).zip(identity(new)).is_some_and(|(old, new)| old != new))
    {
        choosing
    } else {
        Vec::new()
    };
    diff
}

/// The server's address and its certificate authority.
fn identity(settings: &PropertyMap) -> Option<(url::Url, Vec<u8>)> {
    let kubeconfig = at(settings, &["kubeconfig"]).filter(|it| it.reveal().as_str() != Some(""));
    let choice = Choice {
        kubeconfig,
        context: text_at(settings, &["context"]),
        cluster: text_at(settings, &["cluster"]),
    };
    let target = choice.load().ok()?;
    let mut authority = pem(&target.cluster, "certificate-authority").ok()?.unwrap_or_default();
    authority.retain(|byte| !byte.is_ascii_whitespace());
    Some((server_of(&target).ok()?, authority))
}
