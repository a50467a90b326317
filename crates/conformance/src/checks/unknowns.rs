//! A preview takes an unknown in each input, and does not pass it off as known.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_value::{PropertyMap, PropertyPath, Segment, Value};

use crate::Check;
use crate::client::Object;
use crate::trial::{During, Inputs, Trial, Verdict};

impl Trial<'_> {
    /// Previews a change to `old`, or else a create, once for each path that the case sets.
    pub(super) async fn try_unknowns(&mut self, inputs: &Inputs, old: Option<&Object>) {
        let mut tried = BTreeSet::new();
        let renamed = inputs.renamed.iter().map(|(_, inputs)| inputs);
        for known in [&inputs.first].into_iter().chain(&inputs.updated).chain(renamed) {
            for path in paths(known) {
                if !self.wants(Check::Unknowns) {
                    return;
                }
                if self.case.waives_field(Check::Unknowns, &path) || !tried.insert(path.clone()) {
                    continue;
                }
                let verdict = self.try_unknown(&with_unknown(known, &path), &path, old).await;
                let step = if old.is_some() { "a change" } else { "a create" };
                let place = |finding| format!("in {step} with `{path}` unknown, {finding}");
                self.record(Check::Unknowns, verdict.map_err(place));
            }
        }
    }

    async fn try_unknown(
        &self,
        inputs: &Arc<PropertyMap>,
        path: &PropertyPath,
        old: Option<&Object>,
    ) -> Verdict {
        let (provider, subject) = (&self.bench.provider, &self.subject);
        let previewed = match old {
            None => {
                let checked = provider.check(subject, None, inputs).await.during("the check")?;
                provider.create(subject, &checked, true).await
            }
            Some(old) => match provider.plan(subject, old, inputs).await.during("the plan")? {
                plan if !plan.changes => return Err("it plans no change".to_owned()),
                // The rest of a replacement is a create, which has been tried.
                plan if plan.replaces => return Ok(()),
                plan => provider.update(subject, &plan, true).await,
            },
        };
        let previewed = previewed.during("the preview")?;
        match (knowledge(&previewed.inputs, path), knowledge(&previewed.outputs, path)) {
            (Knowledge::Absent, _) => Err("the check drops it".to_owned()),
            (Knowledge::Known, _) => Err("the check gives it a value".to_owned()),
            (_, Knowledge::Known) => Err("the preview gives its output a value".to_owned()),
            _ => Ok(()),
        }
    }
}

#[derive(Debug, PartialEq)]
enum Knowledge {
    Absent,
    Unknown,
    Known,
}

/// Looks no deeper than a list, which the provider may have sorted.
fn knowledge(properties: &PropertyMap, path: &PropertyPath) -> Knowledge {
    let mut value = path.root_key().and_then(|key| properties.get(key));
    for segment in path.0.iter().skip(1) {
        match (value.map(Value::reveal), segment) {
            (Some(Value::Object(fields)), Segment::Key(key)) => value = fields.get(key),
            _ => break,
        }
    }
    match value.map(Value::reveal) {
        None | Some(Value::Null) => Knowledge::Absent,
        Some(value) if value.contains_unknowns() => Knowledge::Unknown,
        Some(_) => Knowledge::Known,
    }
}

/// Every input, and all that is inside it. A secret counts as one value.
fn paths(inputs: &PropertyMap) -> Vec<PropertyPath> {
    let mut found: Vec<_> =
        inputs.iter().map(|(key, value)| (PropertyPath::key(key), value)).collect();
    let mut next = 0;
    while let Some((path, value)) = found.get(next).cloned() {
        match value {
            Value::Object(fields) => found.extend(
                fields.iter().map(|(key, field)| (path.join(Segment::Key(key.clone())), field)),
            ),
            Value::Array(items) => found.extend(
                (items.iter().enumerate()).map(|(at, item)| (path.join(Segment::Index(at)), item)),
            ),
            _ => {}
        }
        next += 1;
    }
    found.into_iter().map(|(path, _)| path).collect()
}

fn with_unknown(inputs: &PropertyMap, path: &PropertyPath) -> Arc<PropertyMap> {
    let mut inputs = inputs.clone();
    let root = path.root_key().and_then(|key| inputs.get_mut(key));
    let place = path.0.iter().skip(1).fold(root, |value, segment| match (value?, segment) {
        (Value::Object(fields), Segment::Key(key)) => fields.get_mut(key),
        (Value::Array(items), Segment::Index(index)) => items.get_mut(*index),
        _ => None,
    });
    if let Some(place) = place {
        *place = Value::Unknown;
    }
    Arc::new(inputs)
}

#[cfg(test)]
mod tests {
    use plumb_diag::SourceFile;

    use super::*;

    #[test]
    fn every_nested_path_gets_an_unknown_of_its_own() {
        let file = SourceFile::new("t.yaml", "{a: 1, b: {c: [x, {d: y}], e: 2}}");
        let value = plumb_yaml::parse(&file).expect("it is YAML").to_value();
        let inputs = value.as_object().expect("it is an object");
        let paths = paths(inputs);
        let names: Vec<String> = paths.iter().map(ToString::to_string).collect();
        assert_eq!(names, ["a", "b", "b.c", "b.e", "b.c[0]", "b.c[1]", "b.c[1].d"]);
        for path in &paths {
            let changed = with_unknown(inputs, path);
            assert_eq!(path.get(&changed), Some(Value::Unknown));
            assert_eq!(knowledge(&changed, path), Knowledge::Unknown);
            assert_eq!(knowledge(inputs, path), Knowledge::Known);
        }
        assert_eq!(knowledge(&with_unknown(inputs, &paths[2]), &paths[3]), Knowledge::Known);
    }
}
