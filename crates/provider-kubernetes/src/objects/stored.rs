//! An object in the state: the live object, with a note of what was applied and by which manager.

use std::collections::BTreeSet;

use plumb_value::{PropertyMap, Value};

use super::compare::{Change, compare, omitted};
use super::identity::{Class, NAMESPACE, annotation};
use super::ownership::{self, Managers, Owners};
use super::spelling;
use crate::tree::{self, at, child, text_at, unveiled};

pub(super) const APPLIED: &str = "__inputs";
pub(super) const MANAGER: &str = "__fieldManager";
const FIRST_VERSION: &str = "__initialApiVersion";
const MANAGER_PREFIX: &str = "pulumi-kubernetes-";
/// A copy of the whole manifest, secrets included.
const LAST_APPLIED: &[&str] =
    &["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];

/// What the outputs say beside the live object.
#[derive(Clone)]
pub(super) struct Notes {
    pub class: Class,
    pub applied: PropertyMap,
    pub manager: String,
    first_version: String,
}

impl Notes {
    /// For an object that we have not written yet.
    pub fn new(class: Class, manifest: &PropertyMap) -> Self {
        let manager =
            annotation(manifest, "patchFieldManager").map_or_else(fresh_manager, String::from);
        Notes {
            applied: manifest.clone(),
            manager,
            first_version: class.api_version.clone(),
            class,
        }
    }

    pub fn stored(class: Class, inputs: &PropertyMap, outputs: &PropertyMap) -> Self {
        let mut applied = match outputs.get(APPLIED) {
            Some(Value::Object(applied)) => applied,
            _ => inputs,
        }
        .clone();
        spelling::normalize(&class, &mut applied);
        let text = |key| text_at(outputs, &[key]).map(String::from);
        let named = || annotation(&applied, "patchFieldManager").map(String::from);
        Notes {
            manager: text(MANAGER).or_else(named).unwrap_or_else(fresh_manager),
            first_version: text(FIRST_VERSION).unwrap_or_else(|| class.api_version.clone()),
            applied,
            class,
        }
    }

    /// An object that one resource of ours made, as when its create was interrupted, keeps its manager.
    pub fn imported(class: Class, live: &PropertyMap) -> Self {
        let mut notes = Notes::new(class, &declarable(live));
        let mut managers = ownership::entries(live).filter(|entry| !entry.2);
        notes.manager =
            match (managers.next(), managers.next(), text_at(live, &["metadata", "uid"])) {
                _ if notes.class.is_patch => fresh_manager(),
                (Some((name, "Apply", ..)), None, _) if name.starts_with(MANAGER_PREFIX) => {
                    name.to_owned()
                }
                // The same at each look-up, so that reading an object again changes no output.
                (.., Some(uid)) => format!("{MANAGER_PREFIX}{uid:.8}"),
                _ => fresh_manager(),
            };
        notes
    }

    pub fn managers(&self) -> Managers<'_> {
        Managers { name: &self.manager, is_patch: self.class.is_patch }
    }

    pub fn changes(&self, wanted: &PropertyMap, live: &PropertyMap) -> Vec<Change> {
        self.changes_as_owned(wanted, live, live)
    }

    /// With the field managers of another copy of the object.
    pub fn changes_as_owned(
        &self,
        wanted: &PropertyMap,
        live: &PropertyMap,
        owned: &PropertyMap,
    ) -> Vec<Change> {
        let mut changes = compare(wanted, &self.applied, live, Owners::of(owned, self.managers()));
        // A kind may have been taken for namespaced before the cluster had it.
        if text_at(live, NAMESPACE).is_none() || at(wanted, NAMESPACE).is_none() {
            let namespace = tree::path_of(NAMESPACE);
            changes.retain(|change| change.path != namespace);
        }
        changes
    }

    /// A live object as the state keeps it: with the zeros that were applied, and sealed.
    pub fn settle(&self, live: &mut PropertyMap, sources: &[&PropertyMap]) {
        for (path, zero) in omitted(&self.applied, live, Owners::of(live, self.managers())) {
            tree::put(live, &path, Some(zero));
        }
        self.seal(live, sources);
    }

    /// Marks in a live object what is secret in any of `sources`.
    pub fn seal(&self, live: &mut PropertyMap, sources: &[&PropertyMap]) {
        let sources = || sources.iter().copied().chain([&self.applied]);
        let is_secret_kind = self.class.is("", "Secret");
        if !is_secret_kind && !sources().flat_map(PropertyMap::values).any(Value::contains_secrets)
        {
            return;
        }
        let mut texts = BTreeSet::new();
        for (key, source) in sources().flatten().filter(|(key, _)| !key.starts_with("__")) {
            gather_secrets(source, false, &mut texts);
            live.get_mut(key).into_iter().for_each(|value| copy_marks(value, source));
        }
        for (key, value) in live.iter_mut() {
            match key.as_str() {
                "data" | "stringData" if is_secret_kind => veil(value),
                "apiVersion" | "kind" => {}
                "metadata" => seal_metadata(value, &texts),
                _ => mark_copies(value, &texts),
            }
        }
        if let Some(copy) = at(live, LAST_APPLIED).cloned() {
            tree::set(live, LAST_APPLIED, copy.into_secret());
        }
    }

    /// `live` must be sealed.
    pub fn outputs(&self, mut live: PropertyMap) -> PropertyMap {
        live.insert(APPLIED.into(), self.applied.clone().into());
        live.insert(MANAGER.into(), self.manager.as_str().into());
        live.insert(FIRST_VERSION.into(), self.first_version.as_str().into());
        live
    }
}

/// Random, so that a patch and its replacement do not release each other's fields.
fn fresh_manager() -> String {
    let mut suffix = [0; 4];
    _ = getrandom::fill(&mut suffix);
    format!("{MANAGER_PREFIX}{}", hex::encode(suffix))
}

/// The part of a live object that a program could have written.
fn declarable(live: &PropertyMap) -> PropertyMap {
    let mut manifest = live.clone();
    manifest.remove("status");
    spelling::SERVER_METADATA
        .iter()
        .for_each(|key| tree::remove(&mut manifest, &["metadata", key]));
    tree::remove(&mut manifest, LAST_APPLIED);
    tree::remove(&mut manifest, &["metadata", "annotations", "deployment.kubernetes.io/revision"]);
    let annotations = ["metadata", "annotations"];
    if at(&manifest, &annotations).and_then(Value::as_object).is_some_and(PropertyMap::is_empty) {
        tree::remove(&mut manifest, &annotations);
    }
    manifest
}

fn veil(value: &mut Value) {
    value.reveal_all();
    *value = std::mem::take(value).into_secret();
}

fn copy_marks(live: &mut Value, source: &Value) {
    match (&mut *live, source) {
        _ if !source.contains_secrets() => {}
        (Value::Object(map), Value::Object(sources)) => {
            for (key, source) in sources {
                map.get_mut(key).into_iter().for_each(|value| copy_marks(value, source));
            }
        }
        (Value::Array(items), Value::Array(sources))
            if sources.iter().all(|it| name_of(it).is_some()) =>
        {
            for source in sources.iter().filter(|source| source.contains_secrets()) {
                let namesakes = items.iter_mut().filter(|item| name_of(item) == name_of(source));
                namesakes.for_each(|item| copy_marks(item, source));
            }
        }
        (Value::Array(items), Value::Array(sources)) if items.len() == sources.len() => {
            items.iter_mut().zip(sources).for_each(|(item, source)| copy_marks(item, source));
        }
        _ => veil(live),
    }
}

fn name_of(element: &Value) -> Option<&str> {
    child(element, "name")?.reveal().as_str()
}

fn gather_secrets<'a>(value: &'a Value, is_secret: bool, texts: &mut BTreeSet<&'a str>) {
    let is_secret = is_secret || value.is_secret();
    match value.reveal() {
        Value::String(text) if is_secret && !text.is_empty() => _ = texts.insert(text),
        Value::Array(items) => items.iter().for_each(|item| gather_secrets(item, is_secret, texts)),
        Value::Object(map) => map.values().for_each(|item| gather_secrets(item, is_secret, texts)),
        _ => {}
    }
}

/// A secret may have moved within a list, or have been copied into the status.
fn mark_copies(value: &mut Value, texts: &BTreeSet<&str>) {
    /// Shorter ones turn up inside other text by chance.
    const TELLING: usize = 8;
    let holds = |text: &str| {
        texts.contains(text) || texts.iter().any(|it| it.len() >= TELLING && text.contains(it))
    };
    value.mark_where(&|part| matches!(part, Value::String(text) if holds(text)));
}

/// The managers' names stay readable, since conflicts are reported by them.
fn seal_metadata(metadata: &mut Value, texts: &BTreeSet<&str>) {
    let Value::Object(metadata) = unveiled(metadata) else { return };
    for (key, value) in metadata {
        match key.as_str() {
            "annotations" | "labels" => mark_copies(value, texts),
            "managedFields" => value.for_each_child_mut(|entry| {
                if let Value::Object(entry) = entry {
                    entry.get_mut("fieldsV1").into_iter().for_each(veil);
                }
            }),
            _ => {}
        }
    }
}
