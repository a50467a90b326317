//! What a pack says of itself.

use std::collections::BTreeMap;

use plumb_diag::Diagnostic;
use plumb_host_pulumi::values;
use plumb_proto::pulumirpc as rpc;
use plumb_value::Value;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

pub(crate) type Properties = serde_json::Map<String, Json>;

/// A backend's index holds it, so that a configuration can be checked without running the pack.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    pub name: String,
    pub version: String,
    pub(crate) supports_config: bool,
    pub(crate) policies: BTreeMap<String, Policy>,
    /// What the pack's own code configures.
    pub(crate) initial_config: BTreeMap<String, Setting>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Policy {
    pub enforcement_level: Level,
    /// `None` if the pack's library is too old to say.
    pub kind: Option<Kind>,
    /// A JSON schema for the policy's properties.
    pub schema: Option<Json>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Setting {
    pub enforcement_level: Option<Level>,
    pub properties: Properties,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Advisory,
    Mandatory,
    Remediate,
    Disabled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Resource,
    Stack,
}

impl Level {
    pub const NAMES: [&str; 4] = ["advisory", "mandatory", "remediate", "disabled"];

    /// A level from the future must not let a violation pass.
    pub fn from_wire(number: i32) -> Self {
        match rpc::EnforcementLevel::try_from(number) {
            Ok(rpc::EnforcementLevel::Advisory) => Level::Advisory,
            Ok(rpc::EnforcementLevel::Disabled) => Level::Disabled,
            Ok(rpc::EnforcementLevel::Remediate) => Level::Remediate,
            Ok(rpc::EnforcementLevel::Mandatory) | Err(_) => Level::Mandatory,
        }
    }

    pub fn to_wire(self) -> rpc::EnforcementLevel {
        match self {
            Level::Advisory => rpc::EnforcementLevel::Advisory,
            Level::Mandatory => rpc::EnforcementLevel::Mandatory,
            Level::Remediate => rpc::EnforcementLevel::Remediate,
            Level::Disabled => rpc::EnforcementLevel::Disabled,
        }
    }
}

impl Description {
    pub(crate) fn from_wire(info: rpc::AnalyzerInfo) -> Result<Self, Diagnostic> {
        let policies = info.policies.into_iter().map(|policy| {
            let kind = match policy.policy_type() {
                rpc::PolicyType::Resource => Some(Kind::Resource),
                rpc::PolicyType::Stack => Some(Kind::Stack),
                rpc::PolicyType::Unknown => None,
            };
            let schema = policy.config_schema.map(|schema| {
                let properties = properties(schema.properties.as_deref())?;
                Ok::<_, Diagnostic>(json!({"properties": properties, "required": schema.required}))
            });
            let enforcement_level = Level::from_wire(policy.enforcement_level);
            Ok((policy.name, Policy { enforcement_level, kind, schema: schema.transpose()? }))
        });
        let initial_config = info.initial_config.into_iter().map(|(name, config)| {
            let enforcement_level = Some(Level::from_wire(config.enforcement_level));
            let properties = properties(config.properties.as_deref())?;
            Ok((name, Setting { enforcement_level, properties }))
        });
        Ok(Description {
            name: info.name,
            version: info.version,
            supports_config: info.supports_config,
            policies: policies.collect::<Result<_, Diagnostic>>()?,
            initial_config: initial_config.collect::<Result<_, Diagnostic>>()?,
        })
    }

    pub fn policy_count(&self) -> usize {
        self.policies.len()
    }
}

fn properties(encoded: Option<&[u8]>) -> Result<Properties, Diagnostic> {
    let text = plumb_project::to_json(&Value::Object(values::decode(encoded)?));
    serde_json::from_str(&text).map_err(|error| Diagnostic::error(error.to_string()))
}
