//! The shapes of Pulumi's JSON schema, as far as the engine reads them.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use serde_json::value::RawValue;

/// The whole document, with each definition left as text.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PackageSpec<'a> {
    pub name: String,
    pub version: Option<String>,
    #[serde(rename = "pluginDownloadURL")]
    pub download_url: Option<String>,
    pub meta: Option<MetaSpec>,
    pub parameterization: Option<ParameterizationSpec>,
    pub extension_parameterization: Option<serde::de::IgnoredAny>,
    #[serde(borrow)]
    pub config: Option<&'a RawValue>,
    #[serde(borrow)]
    pub provider: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "or_default")]
    pub resources: BTreeMap<String, &'a RawValue>,
    #[serde(borrow, default, deserialize_with = "or_default")]
    pub functions: BTreeMap<String, &'a RawValue>,
    #[serde(borrow, default, deserialize_with = "or_default")]
    pub types: BTreeMap<String, &'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MetaSpec {
    pub module_format: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ParameterizationSpec {
    pub base_provider: BaseProviderSpec,
    pub parameter: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct BaseProviderSpec {
    pub name: String,
    pub version: Option<String>,
}

/// A type, and what a property, an object or an enum may add to one. The format lets these
/// overlap, and only the place of use says which parts count.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct TypeSpec {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(rename = "$ref")]
    pub reference: Option<String>,
    pub items: Option<Box<TypeSpec>>,
    pub additional_properties: Option<Box<TypeSpec>>,
    pub one_of: Option<Vec<TypeSpec>>,

    pub properties: Option<Properties>,
    pub required: Option<Vec<String>>,
    #[serde(rename = "enum")]
    pub members: Option<Vec<EnumMemberSpec>>,

    pub description: Option<String>,
    pub deprecation_message: Option<String>,
    #[serde(rename = "const")]
    pub constant: Option<Json>,
    pub default: Option<Json>,
    pub default_info: Option<DefaultInfoSpec>,
    pub secret: Option<bool>,
    pub replace_on_changes: Option<bool>,
}

pub(crate) type Properties = BTreeMap<String, TypeSpec>;

#[derive(Deserialize)]
pub(crate) struct EnumMemberSpec {
    pub value: Json,
}

#[derive(Deserialize)]
pub(crate) struct DefaultInfoSpec {
    pub environment: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ResourceSpec {
    pub description: Option<String>,
    pub deprecation_message: Option<String>,
    pub properties: Option<Properties>,
    pub required: Option<Vec<String>>,
    pub input_properties: Option<Properties>,
    pub required_inputs: Option<Vec<String>>,
    pub state_inputs: Option<TypeSpec>,
    pub aliases: Option<Vec<AliasSpec>>,
    pub is_component: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum AliasSpec {
    Token(String),
    Object {
        #[serde(rename = "type")]
        token: Option<String>,
    },
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct FunctionSpec {
    pub description: Option<String>,
    pub deprecation_message: Option<String>,
    pub inputs: Option<TypeSpec>,
    pub outputs: Option<TypeSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ConfigSpec {
    pub variables: Option<Properties>,
}

/// Go writes an empty map as `null`.
fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Default + Deserialize<'de>,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
