//! What differs between a release as it was last seen and as the program wants it, leaf by leaf.

use std::collections::BTreeMap;

use plumb_model::{Diff, DiffKind, DiffRequest, PropertyDiff};
use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use super::spec::{DEFAULT_TIMEOUT, Spec};
use super::state::{DEPLOYED, INPUTS};
use crate::replies::diff_of;

pub(super) fn diff(request: &DiffRequest) -> Diff {
    let (stored, wanted) = (Spec(&request.old_outputs), Spec(&request.inputs));
    let (old, new) = (comparable(stored), comparable(wanted));
    let mut walk = Walk {
        reuses_values: wanted.reuses_values(),
        applied: stored.within(INPUTS).0,
        path: PropertyPath::default(),
        changes: BTreeMap::new(),
    };
    walk.maps(&old, &new);
    let mut changes = walk.changes;
    changes.retain(|path, _| !request.ignore_changes.iter().any(|ignored| ignored.contains(path)));

    let detail = |(path, kind): (PropertyPath, DiffKind)| {
        let replace = matches!(path.root_key(), Some("name" | "namespace"));
        (path, PropertyDiff { kind, replace, input_diff: false })
    };
    let is_broken = !matches!(stored.within("status").text("status"), DEPLOYED | "");
    let is_same_release = wanted.knows(&["name", "namespace"]) && stored.id() == wanted.id();
    Diff {
        changed: Some(is_broken || !changes.is_empty()),
        // A forced replacement cannot install a second release of the name that the program chose.
        delete_before_replace: is_same_release && !is_automatic(wanted.text("name"), request),
        ..diff_of(changes.into_iter().map(detail).collect())
    }
}

fn is_automatic(name: &str, request: &DiffRequest) -> bool {
    let suffix = name.strip_prefix(request.urn.name()).and_then(|rest| rest.strip_prefix('-'));
    suffix.is_some_and(|it| it.len() == 8 && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// With one spelling for each option that has several of the same meaning.
fn comparable(spec: Spec) -> PropertyMap {
    let mut inputs = spec.shaped();
    let options = spec.within("repositoryOpts");
    if spec.knows(&["repositoryOpts"]) && options.0.keys().all(|key| options.lacks(key)) {
        inputs.remove("repositoryOpts");
    }
    if spec.knows(&["timeout"]) && spec.number("timeout") == 0 {
        inputs.insert("timeout".into(), DEFAULT_TIMEOUT.into());
    }
    if spec.knows(&["maxHistory"]) && spec.number("maxHistory") == 0 {
        inputs.remove("maxHistory");
    }
    inputs
}

struct Walk<'a> {
    reuses_values: bool,
    /// The inputs of the last write.
    applied: &'a PropertyMap,
    path: PropertyPath,
    changes: BTreeMap<PropertyPath, DiffKind>,
}

impl Walk<'_> {
    fn maps(&mut self, old: &PropertyMap, new: &PropertyMap) {
        for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
            self.path.0.push(Segment::Key(key.clone()));
            match (old.get(key), new.get(key)) {
                (Some(old), Some(new)) => self.values(old, new),
                (Some(_), None) if self.is_reused() => {}
                (Some(_), None) => self.note(DiffKind::Delete),
                (None, Some(new)) if new.reveal().is_null() && self.has_removed_it() => {}
                (None, _) => self.note(DiffKind::Add),
            }
            self.path.0.pop();
        }
    }

    fn values(&mut self, old: &Value, new: &Value) {
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => self.maps(old, new),
            (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    self.path.0.push(Segment::Index(index));
                    self.values(old, new);
                    self.path.0.pop();
                }
            }
            _ if old.is_secret() || new.is_secret() => self.secrets(old, new),
            _ if old != new || new.contains_unknowns() => self.note(DiffKind::Update),
            _ => {}
        }
    }

    /// The keys inside a secret are secret too, so it changes as a whole.
    fn secrets(&mut self, old: &Value, new: &Value) {
        let (mut plain_old, mut plain_new) = (old.clone(), new.clone());
        plain_old.reveal_all();
        plain_new.reveal_all();
        let earlier = std::mem::take(&mut self.changes);
        self.values(&plain_old, &plain_new);
        let differs = !std::mem::replace(&mut self.changes, earlier).is_empty();
        // A value that has become secret must not stay readable in the outputs.
        let is_exposed = !old.contains_secrets()
            && matches!(self.path.root_key(), Some("values" | "description"));
        if differs || is_exposed {
            self.note(DiffKind::Update);
        }
    }

    /// Whether an upgrade would keep what the release has here. It replaces lists whole.
    fn is_reused(&self) -> bool {
        let in_list = self.path.0.iter().any(|segment| matches!(segment, Segment::Index(_)));
        self.reuses_values && self.path.root_key() == Some("values") && !in_list
    }

    /// An upgrade that reuses values spends a null on removing the old value, and stores neither.
    fn has_removed_it(&self) -> bool {
        self.is_reused() && self.path.get(self.applied).is_some_and(|it| it.reveal().is_null())
    }

    fn note(&mut self, kind: DiffKind) {
        self.changes.insert(self.path.clone(), kind);
    }
}
