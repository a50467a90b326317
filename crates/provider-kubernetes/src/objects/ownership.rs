//! Who owns each field of an object, and how its lists are keyed, as `managedFields` tells.

use plumb_value::{PropertyMap, Value, json};
use serde_json::{Value as Json, json};

use crate::tree::{at, child};

/// The names under which Pulumi's provider creates objects, and applied them client-side.
const EARLIER_MANAGERS: [&str; 3] =
    ["pulumi-kubernetes", "pulumi-kubernetes.exe", "pulumi-resource-kubernetes"];

/// The field managers that stand for one resource.
#[derive(Clone, Copy)]
pub(super) struct Managers<'a> {
    pub name: &'a str,
    /// A patch has no claim on what made the object.
    pub is_patch: bool,
}

impl Managers<'_> {
    fn include(self, name: &str, operation: &str) -> bool {
        name == self.name
            || (!self.is_patch && operation == "Update" && EARLIER_MANAGERS.contains(&name))
    }

    /// Whether a conflict with this manager is settled in our favour: an edit by hand is drift.
    pub fn outrank(self, name: &str) -> bool {
        let is_by_hand = name.starts_with("kubectl") || name == "before-first-apply";
        self.include(name, "Update") || (!self.is_patch && is_by_hand)
    }

    /// The live object's entries with all of ours joined in one under `successor`, if that is a
    /// change. The next apply then removes what the program has dropped.
    pub fn handed_over(self, live: &Json, successor: &str) -> Option<Json> {
        let text = |entry: &Json, key: &str| entry[key].as_str().unwrap_or_default().to_owned();
        let is_ours = |entry: &Json| {
            let name = text(entry, "manager");
            entry["subresource"].is_null()
                && ((name == successor && entry["operation"] == "Apply")
                    || self.include(&name, &text(entry, "operation")))
        };
        let entries = live["metadata"]["managedFields"].as_array()?.iter().cloned();
        let (ours, mut others): (Vec<_>, Vec<_>) = entries.partition(is_ours);
        if ours.iter().all(|entry| entry["manager"] == successor && entry["operation"] == "Apply") {
            return None;
        }
        let mut joined = ours.first()?.clone();
        ours.iter().for_each(|entry| unite(&mut joined["fieldsV1"], &entry["fieldsV1"]));
        (joined["manager"], joined["operation"]) = (json!(successor), json!("Apply"));
        others.push(joined);
        Some(others.into())
    }
}

fn unite(fields: &mut Json, more: &Json) {
    let (Json::Object(fields), Json::Object(more)) = (fields, more) else { return };
    for (key, inner) in more {
        unite(fields.entry(key).or_insert_with(|| json!({})), inner);
    }
}

/// The managers of an object's own fields, each with its operation and its fields.
pub(super) fn entries(
    live: &PropertyMap,
) -> impl Iterator<Item = (&str, &str, bool, &PropertyMap)> {
    let list = at(live, &["metadata", "managedFields"]).and_then(|list| list.reveal().as_array());
    list.into_iter().flatten().filter_map(|entry| {
        let text = |key| child(entry, key)?.reveal().as_str();
        let fields = child(entry, "fieldsV1")?.reveal().as_object()?;
        Some((text("manager")?, text("operation")?, text("subresource").is_some(), fields))
    })
}

/// The managers' records of one place in an object.
#[derive(Clone, Default)]
pub(super) struct Owners<'a> {
    ours: Vec<&'a PropertyMap>,
    theirs: Vec<&'a PropertyMap>,
}

pub(super) enum ListType {
    /// Elements are told apart by these fields.
    Keyed(Vec<String>),
    Set,
    Atomic,
}

impl<'a> Owners<'a> {
    pub fn of(live: &'a PropertyMap, managers: Managers) -> Self {
        let mut owners = Owners::default();
        for (name, operation, is_of_subresource, fields) in entries(live) {
            let is_ours = !is_of_subresource && managers.include(name, operation);
            if is_ours { &mut owners.ours } else { &mut owners.theirs }.push(fields);
        }
        owners
    }

    pub fn is_ours(&self) -> bool {
        !self.ours.is_empty()
    }

    /// Whether we have this as one value.
    pub fn is_ours_whole(&self) -> bool {
        self.is_ours() && self.ours.iter().chain(&self.theirs).all(|fields| fields.is_empty())
    }

    pub fn is_unclaimed(&self) -> bool {
        self.ours.is_empty() && self.theirs.is_empty()
    }

    /// Whether another manager has this as one value, and we have none of it.
    pub fn is_taken_whole(&self) -> bool {
        !self.is_ours() && self.theirs.iter().any(|fields| fields.is_empty())
    }

    pub fn field(&self, key: &str) -> Self {
        let name = format!("f:{key}");
        self.narrowed(|fields| fields.get(&name))
    }

    /// Those of a live element of a list.
    pub fn element(&self, list: &ListType, element: &Value) -> Self {
        let name = match list {
            ListType::Keyed(keys) => {
                let key =
                    keys.iter().filter_map(|key| Some((key.clone(), child(element, key)?.clone())));
                format!("k:{}", json::to_revealed_text(&key.collect::<PropertyMap>().into()))
            }
            _ => format!("v:{}", json::to_revealed_text(element)),
        };
        // Go writes these three characters as escapes, in some releases.
        let escaped = name.replace('&', "\\u0026").replace('<', "\\u003c").replace('>', "\\u003e");
        self.narrowed(|fields| fields.get(&name).or_else(|| fields.get(&escaped)))
    }

    fn narrowed(&self, step: impl Fn(&'a PropertyMap) -> Option<&'a Value>) -> Self {
        let narrow = |all: &[&'a PropertyMap]| {
            all.iter().filter_map(|fields| step(fields)?.reveal().as_object()).collect()
        };
        Owners { ours: narrow(&self.ours), theirs: narrow(&self.theirs) }
    }

    pub fn list_type(&self) -> ListType {
        let mut names = self.ours.iter().chain(&self.theirs).flat_map(|fields| fields.keys());
        let keys_of = |text| serde_json::from_str::<serde_json::Map<String, Json>>(text).ok();
        let found = names.find_map(|name| match name.split_once(':')? {
            ("k", key) => {
                Some(ListType::Keyed(keys_of(key)?.into_iter().map(|(key, _)| key).collect()))
            }
            ("v", _) => Some(ListType::Set),
            _ => None,
        });
        found.unwrap_or(ListType::Atomic)
    }
}
