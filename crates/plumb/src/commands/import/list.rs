//! The list of resources that `import --file` reads and `preview --import-file` writes.

use std::collections::BTreeMap;
use std::path::Path;

use plumb_diag::{Diagnostic, JsonFault, SourceFile};
use plumb_limits::Limit;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::Result;
use crate::files::{self, Readers};

/// What `preview --import-file` leaves for the user to fill in.
pub const PLACEHOLDER: &str = "<PLACEHOLDER>";

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct List {
    /// Names for the URNs of parents and providers that the stack already has.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "BTreeMap::is_empty")]
    pub name_table: BTreeMap<String, String>,
    #[serde(deserialize_with = "nullable")]
    pub resources: Vec<Entry>,
}

/// An empty text is an absent one, as it is to Pulumi.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Entry {
    #[serde(deserialize_with = "nullable", rename = "type")]
    pub type_token: String,
    /// How other entries refer to this one, and its name unless it has a logical one.
    #[serde(deserialize_with = "nullable")]
    pub name: String,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "String::is_empty")]
    pub parent: String,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "String::is_empty")]
    pub provider: String,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "String::is_empty")]
    pub version: String,
    #[serde(
        deserialize_with = "nullable",
        skip_serializing_if = "String::is_empty",
        alias = "pluginDownloadURL"
    )]
    pub plugin_download_url: String,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<String>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "std::ops::Not::not")]
    pub component: bool,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "std::ops::Not::not")]
    pub remote: bool,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "String::is_empty")]
    pub logical_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameterization: Option<BasePlugin>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct BasePlugin {
    pub plugin_name: String,
    pub plugin_version: String,
    /// Base64.
    pub value: String,
}

/// Null is absent, as it is to Pulumi. Python's Automation API writes it.
fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> std::result::Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

impl List {
    pub fn read(path: &Path) -> Result<List> {
        let name = path.display().to_string();
        let text = plumb_diag::decode(&name, Limit::SETTINGS.read(path)?)?.text;
        if let Some(fault) = JsonFault::find(&text) {
            return Err(fault.report("the import list", &SourceFile::new(name, text)).into());
        }
        serde_json::from_str(&text).map_err(|error| {
            let file = SourceFile::new(name, text.as_str());
            let cause = error.to_string();
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
            let diagnostic = Diagnostic::error(format!("cannot read the import list: {cause}"));
            diagnostic.at(file.span_at(error.line(), error.column())).into()
        })
    }

    pub fn write(&self, path: &Path) -> Result {
        let text = serde_json::to_string_pretty(self).map_err(std::io::Error::from)? + "\n";
        files::write_output(path, text.as_bytes(), Readers::Anyone)
    }
}

impl Entry {
    /// The last part of its URN.
    pub fn resource_name(&self) -> &str {
        if self.logical_name.is_empty() { &self.name } else { &self.logical_name }
    }

    pub fn label(&self) -> &str {
        if self.name.is_empty() { &self.logical_name } else { &self.name }
    }
}
