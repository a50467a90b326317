use serde::{Deserialize, Serialize};

use crate::Error;

/// The parameterization value: which provider a package is, as its provider resources record it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Parameters {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<Remote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local: Option<Local>,
    /// If any, the only Terraform types that the package offers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excludes: Vec<String>,
    /// The package's name, if not that of the provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remote {
    /// `HOST/NAMESPACE/TYPE`.
    pub url: String,
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Local {
    pub path: String,
}

impl Parameters {
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Ok(serde_json::from_slice(bytes)?)
    }

    pub fn encode(&self) -> Vec<u8> {
        // Strings and lists of them always serialize.
        serde_json::to_vec(self).unwrap_or_default()
    }

    pub(super) fn selects(&self, name: &str) -> bool {
        let lists = |names: &[String]| names.iter().any(|listed| listed == name);
        !lists(&self.excludes) && (self.includes.is_empty() || lists(&self.includes))
    }
}
