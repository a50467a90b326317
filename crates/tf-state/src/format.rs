//! A state file of version 4, as it is stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, JsonFault, SourceFile};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use serde_json::value::RawValue;

const PULL: &str = "`terraform state pull` or `tofu state pull` prints the state";

/// Enough to tell a state from the files that are mistaken for one.
#[derive(Deserialize)]
struct Header {
    version: Option<Json>,
    encryption_version: Option<IgnoredAny>,
    format_version: Option<IgnoredAny>,
    backend: Option<IgnoredAny>,
    deployment: Option<IgnoredAny>,
    checkpoint: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(crate) struct File<'a> {
    #[serde(borrow)]
    pub outputs: Option<BTreeMap<String, Output<'a>>>,
    #[serde(borrow)]
    pub resources: Option<Vec<Resource<'a>>>,
}

#[derive(Deserialize)]
pub(crate) struct Output<'a> {
    #[serde(borrow)]
    pub value: &'a RawValue,
    #[serde(default)]
    pub sensitive: bool,
}

#[derive(Deserialize)]
pub(crate) struct Resource<'a> {
    #[serde(default)]
    pub module: String,
    pub mode: Mode,
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
    pub provider: Option<String>,
    #[serde(borrow)]
    pub instances: Option<Vec<Instance<'a>>>,
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Managed,
    Data,
}

#[derive(Deserialize)]
pub(crate) struct Instance<'a> {
    pub index_key: Option<Json>,
    #[serde(default)]
    pub status: String,
    #[serde(default)]
    pub deposed: String,
    /// OpenTofu's, where the provider's configuration has `for_each`.
    pub provider: Option<String>,
    #[serde(default)]
    pub schema_version: u32,
    #[serde(borrow)]
    pub attributes: Option<&'a RawValue>,
    pub attributes_flat: Option<BTreeMap<String, String>>,
    pub sensitive_attributes: Option<Vec<Vec<PathStep>>>,
    pub private: Option<String>,
    pub dependencies: Option<Vec<String>>,
    /// Terraform 0.12's, relative to the module.
    pub depends_on: Option<Vec<String>>,
    #[serde(default)]
    pub create_before_destroy: bool,
    #[serde(default)]
    pub skip_destroy: bool,
    #[serde(borrow)]
    pub identity: Option<&'a RawValue>,
    pub identity_schema_version: Option<u32>,
}

#[derive(Deserialize)]
pub(crate) struct PathStep {
    /// An attribute's name, or `{"value": KEY, "type": …}`.
    pub value: Json,
}

pub(crate) fn parse(source: &Arc<SourceFile>) -> Result<File<'_>, Diagnostic> {
    let name = source.name();
    let refuse =
        |cause: &str, hint: &str| Err(Diagnostic::error(format!("{name} {cause}")).with_hint(hint));
    // Configuration, which is often given by mistake, has comments too.
    if source.text().contains("\"version\"")
        && let Some(fault) = JsonFault::find(source.text())
    {
        return Err(fault.report("the Terraform state", source));
    }
    if !source.text().trim_start().starts_with('{') {
        let cause =
            if source.text().trim().is_empty() { "is empty" } else { "is not a Terraform state" };
        return refuse(cause, PULL);
    }
    let header: Header =
        serde_json::from_str(source.text()).map_err(|error| invalid(source, &error))?;
    match header.version.as_ref().and_then(Json::as_u64) {
        _ if header.encryption_version.is_some() => {
            refuse("is encrypted", "`tofu state pull` prints it decrypted")
        }
        _ if header.format_version.is_some() => {
            refuse("is the output of `show -json`, not a state", PULL)
        }
        _ if header.backend.is_some() => refuse("only says which backend holds the state", PULL),
        _ if header.deployment.or(header.checkpoint).is_some() => {
            refuse("is a Pulumi state", "`plumb stack import` reads those")
        }
        Some(4) => serde_json::from_str(source.text()).map_err(|error| invalid(source, &error)),
        Some(version @ ..4) => refuse(
            &format!("is a state of version {version}, and plumb reads version 4"),
            "Terraform 0.12 or later upgrades it at the next `apply`",
        ),
        Some(version) => refuse(
            &format!("is a state of version {version}, and plumb reads version 4"),
            "a newer plumb may read it",
        ),
        None => refuse("is not a Terraform state: its `version` is no whole number", PULL),
    }
}

fn invalid(source: &Arc<SourceFile>, error: &serde_json::Error) -> Diagnostic {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
    // What was found instead may be a secret.
    let cause = match cause.rsplit_once(", expected ") {
        Some((_, expected)) => format!("expected {expected}"),
        None if error.is_eof() => "it is cut off".into(),
        None => cause.to_owned(),
    };
    Diagnostic::error(format!("the Terraform state is not valid: {cause}"))
        .at(source.span_at(error.line(), error.column()))
        .with_hint(PULL)
}
