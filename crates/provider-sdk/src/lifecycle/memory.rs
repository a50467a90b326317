//! What the last write asked for and what it gave, which a refresh leaves alone.

use plumb_value::{PropertyMap, Value, json};
use serde_json::Value as Json;

use crate::model::into_map;

const VERSION: i64 = 1;

/// Stored as `{"version": 1, "applied": {…}, "baseline": {…}}`, with no baseline where the two are
/// equal. It is safe to lose.
#[derive(Clone, Debug)]
pub(crate) struct Memory {
    pub applied: Value,
    pub baseline: Value,
}

impl Memory {
    /// Any other bytes, such as another provider's private state, are no memory.
    pub fn parse(bytes: &[u8]) -> Option<Memory> {
        let stored: Json = serde_json::from_slice(bytes).ok()?;
        let mut stored = into_map(json::from_plain(&stored));
        let applied =
            stored.remove("applied").filter(|_| stored.get("version") == Some(&VERSION.into()))?;
        let baseline = stored.remove("baseline").unwrap_or_else(|| applied.clone());
        Some(Memory { applied, baseline })
    }

    pub fn to_text(&self) -> String {
        let mut stored = PropertyMap::from([
            ("version".into(), VERSION.into()),
            ("applied".into(), self.applied.clone()),
        ]);
        if self.baseline != self.applied {
            stored.insert("baseline".into(), self.baseline.clone());
        }
        json::to_revealed_text(&stored.into())
    }
}
