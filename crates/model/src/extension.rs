//! Extension packages: types that a running provider adds to those of its own package.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};

use crate::{Parameterization, parse_version};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extension {
    /// A hash of `package`, by which the state names it.
    pub reference: String,
    pub package: Parameterization,
}

impl Extension {
    pub fn new(reference: String, package: Parameterization) -> Self {
        Extension { reference, package }
    }

    /// What the state holds under the reference.
    pub fn definition(&self) -> Json {
        let Parameterization { name, version, value } = &self.package;
        json!({"name": name, "version": version.to_string(), "value": STANDARD.encode(value)})
    }

    pub fn from_definition(reference: String, definition: &Json) -> Result<Self, String> {
        let text = |key| definition.get(key).and_then(Json::as_str).unwrap_or_default();
        let value = STANDARD.decode(text("value"));
        let package = Parameterization {
            name: text("name").to_owned(),
            version: parse_version(text("version"))?,
            value: value.map_err(|error| format!("its `value` is not base64: {error}"))?,
        };
        Ok(Extension { reference, package })
    }
}
