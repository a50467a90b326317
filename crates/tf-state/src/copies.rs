//! Copies of secrets that the state does not mark, as when a provider or an old Terraform made them.

use plumb_cty::Step;
use plumb_value::{PropertyMap, Redactor};
use serde_json::Value as Json;

use crate::Object;
use crate::leaves::leaves;

/// Shorter secrets turn up by chance.
const SHORTEST: usize = 8;

#[derive(Default)]
pub struct Secrets(Redactor);

impl Secrets {
    pub fn learn(&mut self, properties: &PropertyMap) {
        let secrets = leaves(properties).into_iter().filter(|leaf| leaf.is_secret);
        for text in secrets.filter_map(|leaf| leaf.value.as_str()) {
            // The other lines of a key or a script are often boilerplate.
            let line = text.lines().max_by_key(|line| line.len()).unwrap_or_default();
            if line.trim().len() >= SHORTEST {
                self.0.learn_text(line);
            }
        }
    }

    pub fn are_in(&self, text: &str) -> bool {
        text.len() >= SHORTEST && self.0.finds_in(text)
    }

    pub fn are_exposed_in(&self, properties: &PropertyMap) -> bool {
        let plain = leaves(properties).into_iter().filter(|leaf| !leaf.is_secret);
        plain.filter_map(|leaf| leaf.value.as_str()).any(|text| self.are_in(text))
    }

    /// The attributes of `object` that hold one.
    pub fn paths_in(&self, object: &Object) -> Vec<Vec<Step>> {
        let flat = object.flat_attributes.iter().filter(|(_, text)| self.are_in(text));
        let top = |key: &String| vec![Step::Name(key.split('.').next().unwrap_or_default().into())];
        let mut paths: Vec<_> = flat.map(|(key, _)| top(key)).collect();
        let attributes = serde_json::from_str(&object.attributes).unwrap_or_default();
        let mut pending: Vec<(Vec<Step>, &Json)> = vec![(Vec::new(), &attributes)];
        while let Some((path, value)) = pending.pop() {
            let child = |step, item| ([path.as_slice(), &[step]].concat(), item);
            match value {
                Json::String(text) if self.are_in(text) => paths.push(path),
                Json::Array(items) => {
                    pending.extend(
                        items
                            .iter()
                            .enumerate()
                            .map(|(index, item)| child(Step::Index(index), item)),
                    );
                }
                // A value of dynamic type is stored beside its type, which no path goes through.
                Json::Object(map)
                    if map.len() == 2 && map.contains_key("type") && map.contains_key("value") =>
                {
                    paths.extend(self.are_in(&value.to_string()).then_some(path));
                }
                Json::Object(map) => {
                    pending
                        .extend(map.iter().map(|(key, item)| child(Step::Name(key.clone()), item)));
                }
                _ => {}
            }
        }
        paths
    }
}
