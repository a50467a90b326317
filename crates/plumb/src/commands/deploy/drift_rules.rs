//! The drift rules that a run starts with.

use plumb_drift::RuleSet;

use crate::error::{Error, Result};
use crate::session::ProjectFile;

const SWITCH: &str = "PLUMB_CLASSIFY";

pub fn drift_rules(project: Option<&ProjectFile>) -> Result<RuleSet> {
    let mut rules = project.map(|project| project.settings.drift.clone()).unwrap_or_default();
    rules.disabled = match std::env::var_os(SWITCH).unwrap_or_default().to_str() {
        Some("" | "1" | "true") => false,
        Some("0" | "false") => true,
        _ => return Err(Error::new(format!("{SWITCH} must be `true` or `false`"))),
    };
    Ok(rules)
}
