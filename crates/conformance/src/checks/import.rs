//! An import gives what the create gave.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_value::{PropertyMap, PropertyPath, Segment, Value, json};

use crate::Check;
use crate::client::{Object, quoted};
use crate::trial::{During, Trial, Verdict};

impl Trial<'_> {
    pub(super) async fn import(&mut self, inputs: &Arc<PropertyMap>, earlier: &[Trial<'_>]) {
        if let Some(created) = self.object.as_ref().filter(|_| self.wants(Check::Import)) {
            let verdict = self.compare_import(created, inputs, earlier).await;
            self.conclude(Check::Import, verdict);
        }
    }

    async fn compare_import(
        &self,
        created: &Object,
        inputs: &Arc<PropertyMap>,
        earlier: &[Trial<'_>],
    ) -> Verdict {
        let id = match &self.case.import_id {
            Some(template) => match self.evaluate(template, earlier)?.reveal() {
                Value::String(text) => text.clone(),
                other => json::to_revealed_text(other),
            },
            None => created.id.clone(),
        };
        let stranger = &self.bench.stranger;
        let imported = stranger.import(&self.subject, id).await.during("the import")?;
        let imported = imported.ok_or("the import finds nothing; does it need an `importId`?")?;
        let mut findings = Vec::new();
        if imported.id != created.id {
            findings.push(format!("its ID is {}, and not {}", imported.id, created.id));
        }
        let is_waived = |path: &PropertyPath| self.case.waives_field(Check::Import, path);
        let plan = stranger.plan(&self.subject, &imported, inputs).await;
        let mut plan = plan.during("planning after the import")?;
        let is_unexplained = plan.changes && plan.paths.is_empty();
        plan.paths.retain(|path| !is_waived(path));
        if is_unexplained || !plan.paths.is_empty() {
            findings.push(format!("after the import, it plans {}", plan.describe()));
        }
        // The plan has judged the inputs, where only the provider knows which spellings are equal.
        let mut differing = differences(&created.outputs, &imported.outputs);
        let is_input = |path: &PropertyPath| inputs.contains_key(path.root_key().unwrap_or(""));
        differing.retain(|path| !is_waived(path) && !is_input(path));
        self.excuse_unwatched(&mut differing, created, &imported).await?;
        if !differing.is_empty() {
            findings.push(format!("the import and the create differ in {}", quoted(differing)));
        }
        if findings.is_empty() { Ok(()) } else { Err(findings.join("\n")) }
    }

    /// An import by ID cannot know which inputs a program sets, so it must give them all. One that
    /// the case leaves out is no difference if neither the create nor a refresh reports it.
    async fn excuse_unwatched(
        &self,
        differing: &mut BTreeSet<PropertyPath>,
        created: &Object,
        imported: &Object,
    ) -> Verdict {
        let is_unwatched = |path: &PropertyPath, own: &Object| {
            let key = path.root_key().unwrap_or("");
            imported.inputs.contains_key(key) && !own.outputs.contains_key(key)
        };
        if differing.iter().any(|path| is_unwatched(path, created)) {
            let refreshed = self.bench.stranger.refresh(&self.subject, created).await;
            let Some(refreshed) = refreshed.during("a refresh")? else { return Ok(()) };
            differing.retain(|it| !(is_unwatched(it, created) && is_unwatched(it, &refreshed)));
        }
        Ok(())
    }
}

/// The paths at which two sets of outputs differ, but for the provider's private ones.
pub(super) fn differences(a: &PropertyMap, b: &PropertyMap) -> BTreeSet<PropertyPath> {
    let mut found = BTreeSet::new();
    compare_objects(&PropertyPath(Vec::new()), a, b, &mut found);
    found
}

fn compare_objects(
    path: &PropertyPath,
    a: &PropertyMap,
    b: &PropertyMap,
    found: &mut BTreeSet<PropertyPath>,
) {
    for key in Value::differing_keys(a, b).filter(|key| !key.starts_with("__")) {
        let [a, b] = [a, b].map(|object| object.get(key).unwrap_or(&Value::Null));
        compare(path.join(Segment::Key(key.clone())), a, b, found);
    }
}

/// Secrets are compared whole, since even their keys are hidden.
fn compare(path: PropertyPath, a: &Value, b: &Value, found: &mut BTreeSet<PropertyPath>) {
    match (a, b) {
        _ if a.equivalent(b) || (is_blank(a) && is_blank(b)) => {}
        (Value::Object(a), Value::Object(b)) => compare_objects(&path, a, b, found),
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            for (index, (a, b)) in a.iter().zip(b).enumerate() {
                compare(path.join(Segment::Index(index)), a, b, found);
            }
        }
        _ => drop(found.insert(path)),
    }
}

/// Most services cannot tell these from unset, and so neither can an import.
pub(super) fn is_blank(value: &Value) -> bool {
    match value.reveal() {
        Value::Null | Value::Bool(false) => true,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
        _ => false,
    }
}
