//! The shapes of Pulumi's JSON schema, as far as the generators read them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

/// Go writes an empty map or list as `null`.
pub(crate) type Map<T> = Option<BTreeMap<String, T>>;
pub(crate) type Names = Option<Vec<String>>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct PackageSpec {
    pub name: String,
    pub version: Option<String>,
    pub namespace: Option<String>,
    pub description: Option<String>,
    pub repository: Option<String>,
    #[serde(rename = "pluginDownloadURL")]
    pub download_url: Option<String>,
    pub meta: Option<MetaSpec>,
    pub parameterization: Option<ParameterizationSpec>,
    pub extension_parameterization: Option<Json>,
    pub language: Option<LanguageSpec>,
    pub config: Option<ConfigSpec>,
    pub provider: Option<ResourceSpec>,
    pub resources: Map<ResourceSpec>,
    pub functions: Map<FunctionSpec>,
    pub types: Map<TypeSpec>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct MetaSpec {
    pub module_format: Option<String>,
    pub support_pack: bool,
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
    pub version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct LanguageSpec {
    pub nodejs: LanguageOptions,
    pub python: LanguageOptions,
    pub go: LanguageOptions,
}

/// The options of a package or of an object type. Each language reads its own few.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct LanguageOptions {
    pub package_name: Option<String>,
    #[serde(alias = "moduleNameOverrides")]
    pub module_to_package: Map<String>,
    pub compatibility: Option<String>,
    pub lift_single_value_method_returns: bool,
    pub import_base_path: Option<String>,
    pub module_path: Option<String>,
    pub root_package_name: Option<String>,
    pub required_inputs: Names,
    pub required_outputs: Names,
}

/// A type, and what a property, an object or an enum may add to one.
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
    /// A flag on a type; on an object, once, a list of properties.
    pub plain: Option<Box<Json>>,

    pub properties: Map<TypeSpec>,
    pub required: Names,
    #[serde(rename = "enum")]
    pub members: Option<Vec<MemberSpec>>,
    pub language: Option<Box<LanguageSpec>>,

    pub description: Option<String>,
    pub deprecation_message: Option<String>,
    #[serde(rename = "const")]
    pub constant: Option<Box<Json>>,
    pub default: Option<Box<Json>>,
    pub default_info: Option<DefaultInfoSpec>,
    pub secret: bool,
    pub replace_on_changes: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MemberSpec {
    pub name: Option<String>,
    pub value: Json,
    pub description: Option<String>,
    pub deprecation_message: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct DefaultInfoSpec {
    pub environment: Names,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct ResourceSpec {
    pub description: Option<String>,
    pub deprecation_message: Option<String>,
    pub properties: Map<TypeSpec>,
    pub required: Names,
    pub input_properties: Map<TypeSpec>,
    pub required_inputs: Names,
    pub state_inputs: Option<TypeSpec>,
    /// Tokens, or objects with a `type`.
    pub aliases: Option<Vec<Json>>,
    pub is_component: bool,
    pub methods: Map<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct FunctionSpec {
    pub description: Option<String>,
    pub deprecation_message: Option<String>,
    pub inputs: Option<TypeSpec>,
    pub multi_argument_inputs: Names,
    pub outputs: Option<TypeSpec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ConfigSpec {
    pub variables: Map<TypeSpec>,
}
