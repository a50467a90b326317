//! A pack's configuration: read from JSON, laid over the pack's defaults, and checked.

use std::collections::BTreeMap;
use std::path::Path;

use plumb_diag::{Diagnostic, Diagnostics, JsonFault, SourceFile, Span};
use plumb_limits::Limit;
use plumb_value::{PropertyPath, Segment};
use plumb_yaml::Node;
use serde_json::Value as Json;

use crate::description::{Description, Level, Properties, Setting};
use crate::schema;

const LEVEL: &str = "enforcementLevel";
/// Stands for every policy of the pack.
const ALL: &str = "all";

/// Settings by policy name, as the user gave them.
#[derive(Clone, Default)]
pub struct PackConfig {
    pub(crate) settings: BTreeMap<String, Setting>,
    /// The file, if they come from one.
    tree: Option<Node>,
}

/// What each policy runs with.
pub(crate) type Resolved = BTreeMap<String, (Level, Properties)>;

impl PackConfig {
    pub fn read(path: &Path) -> Result<Self, Diagnostics> {
        let bytes =
            Limit::SETTINGS.read(path).map_err(|error| Diagnostic::error(error.to_string()))?;
        let name = path.display().to_string();
        PackConfig::parse(&name, plumb_diag::decode(&name, bytes)?.text)
    }

    pub(crate) fn stored(settings: BTreeMap<String, Setting>) -> Self {
        PackConfig { settings, tree: None }
    }

    fn parse(name: &str, text: String) -> Result<Self, Diagnostics> {
        if text.trim().is_empty() {
            return Ok(PackConfig::default());
        }
        let file = SourceFile::new(name, text);
        if let Some(fault) = JsonFault::find(file.text()) {
            return Err(fault.report("the policy configuration", &file).into());
        }
        let policies: Properties = serde_json::from_str(file.text()).map_err(|error| {
            let cause = (error.to_string())
                .replace("recursion limit exceeded", "values are nested more than 127 levels deep");
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
            Diagnostic::error(format!("cannot read the policy configuration: {cause}"))
                .at(file.span_at(error.line(), error.column().max(1)))
                .with_hint(r#"it is a JSON object, such as {"all": "advisory"}"#)
        })?;
        // It only gives faults their places, and YAML refuses a few characters that JSON allows.
        let mut config = PackConfig { tree: plumb_yaml::parse(&file).ok(), ..Self::default() };
        let mut faults = Diagnostics::default();
        for (policy, given) in policies {
            match config.setting(&policy, given) {
                Ok(setting) => _ = config.settings.insert(policy, setting),
                Err(fault) => faults.push(fault),
            }
        }
        if faults.is_empty() { Ok(config) } else { Err(faults) }
    }

    fn setting(&self, policy: &str, given: Json) -> Result<Setting, Diagnostic> {
        let (level, properties) = match given {
            Json::String(_) => (Some(given), Properties::new()),
            Json::Object(mut properties) => (properties.shift_remove(LEVEL), properties),
            _ if policy == "environments" => {
                let message = "`environments` needs Pulumi Cloud, which is not a backend of plumb";
                return Err(Diagnostic::error(message).at(self.key(&[policy])));
            }
            _ => {
                return Err(Diagnostic::error(format!("`{policy}` must be a string or an object"))
                    .at(self.locate(policy, &[]))
                    .with_hint("give an enforcement level, or an object of properties"));
            }
        };
        let level = level.map(|level| {
            serde_json::from_value(level.clone()).map_err(|_| {
                Diagnostic::error(format!("{level} is not a valid enforcement level"))
                    .at(self.locate(policy, &[Segment::Key(LEVEL.into())]))
                    .with_hint(format!("the levels are {}", Level::NAMES.join(", ")))
                    .suggesting(level.as_str().unwrap_or_default(), Level::NAMES)
            })
        });
        Ok(Setting { enforcement_level: level.transpose()?, properties })
    }

    /// The value at a path, or else the nearest one above it.
    fn locate(&self, policy: &str, path: &[Segment]) -> Option<Span> {
        let tree = self.tree.as_ref()?;
        let Some(node) = tree.get(policy) else { return Some(tree.span().clone()) };
        (0..=path.len()).rev().find_map(|end| Some(node.at(&path[..end])?.span().clone()))
    }

    fn key(&self, path: &[&str]) -> Option<Span> {
        let (last, above) = path.split_last()?;
        let node = above.iter().try_fold(self.tree.as_ref()?, |node, key| node.get(key))?;
        Some(node.entry(last)?.key.span().clone())
    }

    /// Every fault of this configuration for that pack, warnings included.
    pub fn check(&self, pack: &Description) -> Diagnostics {
        let mut faults = Diagnostics::default();
        if !pack.supports_config && !self.settings.is_empty() {
            let message = format!("the policy pack `{}` does not support config", pack.name);
            return Diagnostic::error(message).with_hint("upgrade its policy library").into();
        }
        for (name, setting) in &self.settings {
            faults.extend(self.unused(name, setting, pack));
        }
        for (name, (level, properties)) in self.resolve(pack) {
            let schema = pack.policies[&name].schema.as_ref();
            let Some(schema) = schema.filter(|_| level != Level::Disabled) else { continue };
            for fault in schema::check(schema, &Json::Object(properties)) {
                let place = match fault.path.is_empty() {
                    true => String::new(),
                    false => format!("`{}` of ", PropertyPath(fault.path.clone())),
                };
                let subject = format!("{place}the policy `{name}` of `{}`", pack.name);
                let span = self.locate(&name, &fault.path);
                let hint =
                    span.is_none().then_some("give the pack a configuration that mends this");
                let mut fault =
                    Diagnostic::new(fault.severity, format!("{subject} {}", fault.text));
                fault.hint = hint.map(String::from);
                faults.push(fault.at(span));
            }
        }
        faults
    }

    /// Pulumi passes over these in silence, so they stop nothing.
    fn unused(&self, name: &str, setting: &Setting, pack: &Description) -> Vec<Diagnostic> {
        let policy = pack.policies.get(name);
        if policy.is_none() && name != ALL {
            let message = format!("the policy pack `{}` has no policy `{name}`", pack.name);
            let warning = Diagnostic::warning(message).at(self.key(&[name]));
            return vec![warning.suggesting(name, pack.policies.keys())];
        }
        let declared = policy.and_then(|policy| policy.schema.as_ref()?["properties"].as_object());
        let is_known = |key: &String| declared.map_or(name != ALL, |all| all.contains_key(key));
        let warning = |key: &String| {
            Diagnostic::warning(format!("`{name}` of `{}` has no property `{key}`", pack.name))
                .at(self.key(&[name, key]))
                .suggesting(
                    key,
                    declared
                        .into_iter()
                        .flat_map(|all| all.keys().map(|key| &**key))
                        .chain([LEVEL]),
                )
        };
        setting.properties.keys().filter(|key| !is_known(key)).map(warning).collect()
    }

    /// The schema's defaults, then the pack's own configuration, then this one. In each, a policy's
    /// own level wins over that of `all`.
    pub(crate) fn resolve(&self, pack: &Description) -> Resolved {
        let resolve = |(name, policy): (&String, &crate::description::Policy)| {
            let declared = policy.schema.iter().filter_map(|all| all["properties"].as_object());
            let mut properties: Properties = (declared.flatten())
                .filter_map(|(key, schema)| Some((key.clone(), schema.get("default")?.clone())))
                .collect();
            let mut level = policy.enforcement_level;
            for layer in [&pack.initial_config, &self.settings] {
                let given = |name| layer.get(name).and_then(|given| given.enforcement_level);
                level = given(name.as_str()).or(given(ALL)).unwrap_or(level);
                properties
                    .extend(layer.get(name).into_iter().flat_map(|own| own.properties.clone()));
            }
            (name.clone(), (level, properties))
        };
        pack.policies.iter().map(resolve).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pack() -> Description {
        let schema = json!({"properties": {"max": {"type": "integer", "default": 3}, "unit": {}}});
        let described = json!({
            "name": "rules", "version": "1", "supportsConfig": true,
            "policies": {
                "size": {"enforcementLevel": "advisory", "schema": schema},
                "tags": {"enforcementLevel": "advisory"},
            },
            "initialConfig": {"size": {"enforcementLevel": "remediate", "properties": {"unit": "kB"}}},
        });
        serde_json::from_value(described).unwrap()
    }

    fn parse(text: &str) -> Result<PackConfig, String> {
        PackConfig::parse("c.json", text.into()).map_err(|faults| faults.to_string())
    }

    #[test]
    fn the_file_wins_over_the_pack_and_a_policy_over_all() {
        let resolved =
            parse(r#"{"tags": "disabled", "all": "mandatory"}"#).unwrap().resolve(&pack());
        assert_eq!((resolved["size"].0, resolved["tags"].0), (Level::Mandatory, Level::Disabled));
        assert_eq!(json!(resolved["size"].1), json!({"max": 3, "unit": "kB"}));
        assert_eq!(parse(" \n").unwrap().resolve(&pack())["size"].0, Level::Remediate);
    }

    #[test]
    fn faults_of_form_are_all_reported_at_their_places() {
        let faults = parse("{\n\t\"a\": \"mandatry\",\n\t\"b\": 3\n}").err().unwrap();
        assert!(faults.contains("c.json:2:7: \"mandatry\" is not a valid enforcement level"));
        assert!(faults.contains("did you mean `mandatory`?") && faults.contains("c.json:3:7: `b`"));
        assert!(parse("{\"a\": 1,}").err().unwrap().starts_with("c.json:1:9: cannot read"));
        assert!(parse("[]").is_err() && parse(r#"{"a": {}, "a": {}}"#).is_err());
    }

    #[test]
    fn a_wrong_value_is_an_error_and_an_unknown_name_a_warning() {
        let config =
            parse("{\"size\": {\"mx\": 1,\n\"max\": \"9\"},\n\"tgas\": \"mandatory\"}").unwrap();
        let faults = config.check(&pack());
        let places =
            faults.iter().map(|fault| (fault.is_error(), fault.span.clone().unwrap().line()));
        assert_eq!(Vec::from_iter(places), [(false, 1), (false, 3), (true, 2)], "{faults}");
    }

    #[test]
    fn fuzzed_configurations_are_checked_or_refused() {
        let (pack, sample) = (
            pack(),
            r#"{"all": "advisory", "size": {"enforcementLevel": "mandatory", "max": [2], "é": 1}}"#,
        );
        plumb_fuzz::text(1000, &[sample], |text| {
            parse(text).map(|config| config.check(&pack).to_string()).is_ok()
        });
    }
}
