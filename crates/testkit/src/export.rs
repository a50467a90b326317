//! A stack's exported state.

use std::collections::BTreeSet;

use crate::Json;

/// What `stack export` printed.
#[derive(Clone, Debug, PartialEq)]
pub struct Export(pub Json);

impl Export {
    pub fn resources(&self) -> &[Json] {
        items(&self.0["deployment"]["resources"])
    }

    pub fn pending_operations(&self) -> &[Json] {
        items(&self.0["deployment"]["pending_operations"])
    }

    /// The names of the resources in order, leaving out the stack and providers.
    pub fn names(&self) -> Vec<&str> {
        let internal = |resource: &&Json| {
            let token = text(&resource["type"]);
            token == "pulumi:pulumi:Stack" || token.starts_with("pulumi:providers:")
        };
        self.resources().iter().filter(|resource| !internal(resource)).map(name).collect()
    }

    /// The one resource with this name, not counting copies that wait to be deleted.
    #[track_caller]
    pub fn resource(&self, wanted: &str) -> &Json {
        let live = |resource: &&Json| name(resource) == wanted && resource["delete"] != true;
        match self.resources().iter().filter(live).collect::<Vec<_>>()[..] {
            [resource] => resource,
            _ => panic!("expected one resource named {wanted} in {:#}", self.0),
        }
    }

    /// Checks Pulumi's integrity rules. It shares no code with plumb's own check, on purpose.
    #[track_caller]
    pub fn assert_valid(&self) {
        let problems = self.problems();
        assert!(problems.is_empty(), "invalid state:\n{}\n{:#}", problems.join("\n"), self.0);
    }

    fn problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        let (mut earlier, mut providers) = (BTreeSet::new(), BTreeSet::new());
        for resource in self.resources() {
            let urn = text(&resource["urn"]);
            for needed in references(resource).filter(|needed| !earlier.contains(needed)) {
                problems.push(format!("{urn} refers to {needed}, which does not come before it"));
            }
            let provider = text(&resource["provider"]);
            let excused = provider.is_empty() || resource["pendingReplacement"] == true;
            if !excused && !providers.contains(provider) {
                problems.push(format!("{urn} has the unknown provider {provider}"));
            }
            if text(&resource["type"]).starts_with("pulumi:providers:") {
                providers.insert(format!("{urn}::{}", text(&resource["id"])));
            }
            earlier.insert(urn);
        }
        let mut live = BTreeSet::new();
        for resource in self.resources().iter().filter(|resource| resource["delete"] != true) {
            if !live.insert(text(&resource["urn"])) {
                problems.push(format!("{} is there twice", resource["urn"]));
            }
        }
        problems
    }
}

fn references(resource: &Json) -> impl Iterator<Item = &str> {
    let by_property = resource["propertyDependencies"].as_object().into_iter().flatten();
    [&resource["parent"], &resource["deletedWith"]]
        .into_iter()
        .chain(items(&resource["dependencies"]))
        .chain(items(&resource["replaceWith"]))
        .chain(by_property.flat_map(|(_, urns)| items(urns)))
        .map(text)
        .filter(|urn| !urn.is_empty())
}

fn name(resource: &Json) -> &str {
    text(&resource["urn"]).splitn(4, "::").nth(3).unwrap_or_default()
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;

    fn problems(resources: Json) -> usize {
        Export(json!({"deployment": {"resources": resources}})).problems().len()
    }

    #[test]
    fn each_broken_rule_is_found() {
        let provider = json!({"urn": "p", "type": "pulumi:providers:x", "id": "1"});
        assert_eq!(problems(json!([provider, {"urn": "a", "provider": "p::1", "parent": "p"}])), 0);
        assert_eq!(problems(json!([provider, {"urn": "a", "provider": "p::2"}])), 1);
        assert_eq!(problems(json!([{"urn": "a", "dependencies": ["b"]}, {"urn": "b"}])), 1);
        assert_eq!(problems(json!([{"urn": "a", "propertyDependencies": {"x": ["b"]}}])), 1);
        assert_eq!(problems(json!([{"urn": "a"}, {"urn": "a"}])), 1);
        assert_eq!(problems(json!([{"urn": "a"}, {"urn": "a", "delete": true}])), 0);
    }
}
