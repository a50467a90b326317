//! Configuration as text, which is how old providers and all component providers take it.

use std::collections::BTreeMap;
use std::process::Command;

use plumb_model::Settings;
use plumb_value::json::to_revealed_text;
use plumb_value::{PropertyMap, Value};
use serde_json::json;

/// Self-managed backends have no organizations, and Pulumi gives them this name.
pub const ORGANIZATION: &str = "organization";

/// Linux starts no process with a longer `NAME=value`.
const LONGEST_VARIABLE: usize = (128 << 10) - 1;

/// A provider's own settings, by `<package>:config:<name>`.
pub(crate) fn variables(package: &str, inputs: &PropertyMap) -> BTreeMap<String, String> {
    let settings = inputs.iter().filter(|(name, _)| *name != "version");
    settings.map(|(name, value)| (format!("{package}:config:{name}"), text(value))).collect()
}

/// What a program, or a provider that acts as one, is told about the stack.
#[derive(Default)]
#[non_exhaustive]
pub struct StackInfo {
    pub config: BTreeMap<String, String>,
    pub secret_keys: Vec<String>,
    pub parallel: i32,
}

impl StackInfo {
    pub fn of(settings: &Settings) -> Self {
        let secret = settings.config.iter().filter(|(_, value)| value.contains_secrets());
        StackInfo {
            config: settings.config.iter().map(|(key, value)| (key.clone(), text(value))).collect(),
            secret_keys: secret.map(|(key, _)| key.clone()).collect(),
            parallel: i32::try_from(settings.parallel)
                .ok()
                .filter(|limit| *limit > 0)
                .unwrap_or(i32::MAX),
        }
    }

    /// The configuration, in the variables in which the SDKs look for it.
    pub fn variables(&self) -> BTreeMap<&'static str, String> {
        BTreeMap::from([
            ("PULUMI_CONFIG", json!(self.config).to_string()),
            ("PULUMI_CONFIG_SECRET_KEYS", json!(self.secret_keys).to_string()),
        ])
    }

    /// Sets `PULUMI_CONFIG` for a provider, if it fits. Its own settings reach it in `Configure`,
    /// and all of them in `Construct`, whatever their size.
    pub fn offer_to(&self, provider: &mut Command) {
        provider.env_remove("PULUMI_CONFIG").env_remove("PULUMI_CONFIG_SECRET_KEYS");
        provider.envs(self.variables_if_they_fit().unwrap_or_default());
    }

    /// `None` if a process could not start with them.
    pub fn variables_if_they_fit(&self) -> Option<BTreeMap<&'static str, String>> {
        let fits =
            |(name, value): (&&str, &String)| name.len() + 1 + value.len() <= LONGEST_VARIABLE;
        Some(self.variables()).filter(|variables| variables.iter().all(fits))
    }
}

/// A string as it is, and anything else as JSON.
fn text(value: &Value) -> String {
    match value.reveal() {
        Value::String(text) => text.clone(),
        other => {
            let mut plain = other.clone();
            spell_out(&mut plain);
            to_revealed_text(&plain)
        }
    }
}

/// Assets and the like have no text form, and travel only in the structured arguments.
fn spell_out(value: &mut Value) {
    match value {
        Value::Bytes(bytes) => *value = Value::from(&*String::from_utf8_lossy(bytes)),
        Value::Resource(reference) => {
            *value = reference.id.take().unwrap_or_else(|| reference.urn.as_str().into());
        }
        _ => value.for_each_child_mut(spell_out),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_structure_is_json_with_every_digit_and_with_its_references_spelt_out() {
        let urn = plumb_value::Urn::new("s", "p", None, "a:b:C", "n");
        let reference =
            plumb_value::ResourceReference { urn, id: Some("i-1".into()), package_version: None };
        let number = Value::Number("9007199254740993".parse().unwrap());
        let items = vec![
            number.into_secret(),
            reference.into(),
            Value::Bytes(b"a\xff".into()),
            Value::Unknown,
        ];
        assert_eq!(text(&items.into()), "[9007199254740993,\"i-1\",\"a\u{fffd}\",null]");
    }
}
