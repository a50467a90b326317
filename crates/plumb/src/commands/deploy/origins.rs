//! Traces a changed value back to its line in the program, and to the configuration.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use plumb_display::Origin;
use plumb_drift::{Entry, Reason};
use plumb_engine::Outcome;
use plumb_host_yaml::YamlProgram;
use plumb_lang_yaml::Linked;
use plumb_model::Step;
use plumb_store::Page;
use plumb_value::{Value, json};

use super::{Deployment, history};
use crate::error::Result;

/// How far back the last update is looked for, among refreshes and failures.
const RECORDS: usize = 20;

pub struct Origins<'a> {
    deployment: &'a Deployment<'a>,
    /// Only a YAML program can be asked what it reads.
    yaml: Option<Linked>,
    /// The keys that differ from the last update's. `None` if the history has no update.
    changed_keys: Option<BTreeSet<String>>,
}

impl<'a> Origins<'a> {
    pub async fn of(deployment: &'a Deployment<'a>, outcome: &Outcome) -> Result<Self> {
        let (stack, session) = (&deployment.stack, &deployment.stack.session);
        let project = session.project()?;
        let is_yaml = project.runtime() == Some("yaml");
        let program =
            is_yaml.then(|| YamlProgram::load(&project.settings, &project.dir)).transpose()?;
        let yaml =
            program.and_then(|program| program.linked(Arc::new(deployment.settings.clone())));
        let records =
            session.backend.history(&stack.name, Page { size: RECORDS, number: 1 }).await?;
        let last =
            records.iter().find(|record| record.kind == "update" && record.result == "succeeded");
        let now = history::record(deployment, Timestamp::now(), outcome).config;
        let changed_keys = last.map(|last| {
            let keys = now.keys().chain(last.config.keys());
            keys.filter(|key| now.get(*key) != last.config.get(*key)).cloned().collect()
        });
        Ok(Origins { deployment, yaml, changed_keys })
    }

    pub fn trace(&self, step: &Step, entry: &Entry) -> Origin {
        let path = entry.path.property_path();
        let written = (self.yaml.as_ref().zip(step.declared_at.as_ref()))
            .filter(|_| !path.0.is_empty())
            .and_then(|(yaml, declaration)| yaml.origin(declaration, &path));
        let (line, read) = written.unzip();
        let keys = match (read, path.root_key()) {
            _ if entry.reason != Reason::ConfigChanged => Vec::new(),
            (_, Some(setting)) if step.urn.is_default_provider() => {
                let package = step.urn.type_token().rsplit(':').next().unwrap_or_default();
                let key = format!("{package}:{setting}");
                Vec::from_iter(
                    (self.value_of(&key).is_some() || self.has_changed(&key)).then_some(key),
                )
            }
            (Some(read), _) => read
                .into_iter()
                .filter(|key| self.has_changed(key) || self.shows_in(key, entry))
                .collect(),
            (None, _) => (self.changed_keys.iter().flatten())
                .filter(|key| self.shows_in(key, entry))
                .cloned()
                .collect(),
        };
        let stored = self.deployment.stored_config.as_ref();
        let located = |key: String| {
            let span = stored.and_then(|stored| stored.locate(&key, &[]));
            (key, span)
        };
        let mut origin = Origin::default();
        origin.line = line.or_else(|| step.declared_at.clone());
        origin.config = keys.into_iter().map(located).collect();
        origin
    }

    fn value_of(&self, key: &str) -> Option<&Value> {
        self.deployment.settings.config.get(key)
    }

    fn has_changed(&self, key: &str) -> bool {
        self.changed_keys.as_ref().is_some_and(|keys| keys.contains(key))
    }

    /// Whether the key's value is in the field's new value, and was not in the old one.
    fn shows_in(&self, key: &str, entry: &Entry) -> bool {
        let text = |value: &Value| {
            value.reveal().as_str().map_or_else(|| json::to_revealed_text(value), str::to_owned)
        };
        let Some(wanted) = self.value_of(key).map(text).filter(|text| !text.is_empty()) else {
            return false;
        };
        let [old, new] =
            [&entry.old, &entry.new].map(|side| side.as_ref().map(text).unwrap_or_default());
        new == wanted || (new.contains(&wanted) && !old.contains(&wanted))
    }
}
