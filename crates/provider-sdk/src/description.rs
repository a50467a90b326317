//! What is said about a resource or a data source as a whole.

use std::time::Duration;

use plumb_value::{PropertyMap, PropertyPath, Value, json};
use serde_json::{Value as Json, json};

use crate::model::Structure;
use crate::{Data, Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub(crate) name: &'static str,
    pub(crate) terraform: Option<&'static str>,
    pub(crate) deprecated: Option<&'static str>,
    pub(crate) import_id: Option<&'static str>,
    pub(crate) no_import: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) on_delete: Option<&'static str>,
    /// A field, and the value with which the note does not hold.
    unless: Option<(&'static str, Value)>,
    pub(crate) state_version: i64,
    /// Each with its kind, as a project would write it.
    pub(crate) rules: Vec<(&'static str, Json)>,
}

impl Description {
    /// The last part of Pulumi's token, such as `NodePolicy` or `getCluster`. Terraform's type is
    /// the package's name and this in snake case, less a data source's `get`.
    pub fn new(name: &'static str) -> Self {
        Description { name, ..Description::default() }
    }

    /// Terraform's whole type name.
    pub fn terraform(self, name: &'static str) -> Self {
        Description { terraform: Some(name), ..self }
    }

    pub fn deprecated(self, message: &'static str) -> Self {
        Description { deprecated: Some(message), ..self }
    }

    /// Such as `<cluster_id>/<id>`: the ID, and the fields that a read needs beside it.
    pub fn import_id(self, form: &'static str) -> Self {
        Description { import_id: Some(form), ..self }
    }

    pub fn no_import(self) -> Self {
        Description { no_import: true, ..self }
    }

    /// How long an operation may wait, unless `customTimeouts` or a `timeouts` block says.
    pub fn timeout(self, timeout: Duration) -> Self {
        Description { timeout: Some(timeout), ..self }
    }

    /// A warning about what a delete does, or does not do.
    pub fn on_delete(self, note: &'static str) -> Self {
        Description { on_delete: Some(note), ..self }
    }

    /// The same, but for an object whose top-level `field` has this value.
    pub fn on_delete_unless(self, field: &'static str, is: impl Data, note: &'static str) -> Self {
        Description { unless: Some((field, is.to_value())), ..self.on_delete(note) }
    }

    /// Terraform's schema version. Older state loads as far as it fits; newer state is refused.
    pub fn state_version(self, state_version: i64) -> Self {
        Description { state_version, ..self }
    }

    /// Paths of drift rules are in Pulumi's spelling, such as `tasks[*].paused`.
    pub fn ignore_remote_changes(self, path: &str) -> Self {
        self.rule("ignore_remote_changes", json!({"path": path}))
    }

    /// With a gate, only where the program sets that path of the matched object.
    pub fn ignore_remote_additions(self, path: &str, when_set: Option<&str>) -> Self {
        let gated = |gate| json!({"path": path, "when_set": gate});
        self.rule("ignore_remote_additions", when_set.map_or_else(|| json!({"path": path}), gated))
    }

    /// These values are no change where the program sets none. For any value, the field is
    /// `defaulted`.
    pub fn backend_default<T: Data>(self, path: &str, values: Vec<T>) -> Self {
        let values = serde_json::from_str::<Json>(&json::to_revealed_text(&values.to_value()));
        self.rule("backend_defaults", json!({"path": path, "values": values.ok()}))
    }

    /// Any value is no change where the program sets none. Unlike that of a `defaulted` field, an
    /// update does not send it back.
    pub fn backend_default_any(self, path: &str) -> Self {
        self.rule("backend_defaults", json!({"path": path}))
    }

    /// Whether a rule expects the service to add top-level fields to these inputs.
    pub(crate) fn expects_additions(&self, inputs: &PropertyMap) -> bool {
        let is_set = |gate: PropertyPath| gate.get(inputs).is_some_and(|it| !it.is_null());
        let mut rules = self.paths_of("ignore_remote_additions");
        rules.any(|(path, gate)| path.0.is_empty() && gate.is_none_or(is_set))
    }

    /// The path of each rule of this kind, with its gate.
    pub(crate) fn paths_of(
        &self,
        kind: &'static str,
    ) -> impl Iterator<Item = (PropertyPath, Option<PropertyPath>)> {
        let parse = |text: &Json| match text.as_str()? {
            "" => Some(PropertyPath::default()),
            text => text.parse().ok(),
        };
        let rules = self.rules.iter().filter(move |(other, _)| *other == kind);
        rules.filter_map(move |(_, rule)| Some((parse(&rule["path"])?, parse(&rule["when_set"]))))
    }

    pub(crate) fn has_backend_default(&self, path: &str) -> bool {
        self.rules.iter().any(|(kind, rule)| *kind == "backend_defaults" && rule["path"] == path)
    }

    /// The warning about deleting an object in this state.
    pub(crate) fn delete_note(
        &self,
        root: &Structure,
        state: &PropertyMap,
    ) -> Option<&'static str> {
        let is_exempt = self.unless.as_ref().is_some_and(|(field, value)| {
            let held = root.by_rust_name(field).and_then(|field| state.get(field.name));
            held.is_some_and(|held| held.reveal() == value)
        });
        self.on_delete.filter(|_| !is_exempt)
    }

    /// The field that [`on_delete_unless`](Self::on_delete_unless) names.
    pub(crate) fn exempting_field(&self) -> Option<&'static str> {
        self.unless.as_ref().map(|(field, _)| *field)
    }

    fn rule(mut self, kind: &'static str, rule: Json) -> Self {
        self.rules.push((kind, rule));
        self
    }

    /// The names in an import ID's form.
    pub(crate) fn import_parts(&self) -> impl Iterator<Item = &'static str> {
        let parts = self.import_id.unwrap_or("<id>").split('/');
        parts.map(|part| part.trim_matches(['<', '>']))
    }

    /// The object's own ID, and the fields that the rest of an import ID fills.
    pub(crate) fn split_import_id(&self, text: &str, root: &Structure) -> Result<(String, Value)> {
        if self.no_import {
            return Err(Error::new("this type of resource cannot be imported"));
        }
        let count = self.import_parts().count();
        let parts: Vec<&str> = if count == 1 { vec![text] } else { text.split('/').collect() };
        if parts.len() != count || parts.contains(&"") {
            let form = self.import_id.unwrap_or("<id>");
            return Err(Error::new(format!("the import ID `{text}` is not of the form `{form}`")));
        }
        let (mut id, mut fields) = (text, PropertyMap::new());
        for (name, part) in self.import_parts().zip(parts) {
            match root.by_rust_name(name) {
                Some(field) => _ = fields.insert(field.name.into(), part.into()),
                None => id = part,
            }
        }
        Ok((id.to_owned(), fields.into()))
    }
}
