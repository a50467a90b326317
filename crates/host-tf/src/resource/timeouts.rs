//! `customTimeouts`, through the `timeouts` block that providers have by convention.
//!
//! The block is filled in for one call and taken back out of the result, so the option never
//! shows as a change.

use plumb_cty::{Cty, Type};
use plumb_diag::Diagnostic;
use serde_json::Value as Json;

use super::Resource;
use crate::calls::State;

const BLOCK: &str = "timeouts";
/// Where the legacy SDK keeps timeouts in its private bytes, in nanoseconds.
const LEGACY_KEY: &str = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";

impl Resource<'_> {
    /// A configuration or state with the timeout set; `None` if there is nothing to set.
    pub(super) fn with_timeout(self, value: &Cty, operation: &str, seconds: f64) -> Option<Cty> {
        if seconds <= 0.0 {
            return None;
        }
        let place = self.calls.ty().field(BLOCK).and_then(|(block, field)| {
            let (index, _) =
                field.ty.field(operation).filter(|(_, limit)| limit.ty == Type::String)?;
            Some((block, &field.ty, index))
        });
        let Some((block, block_type, index)) = place else {
            let name = &self.calls.definition.name;
            self.calls.warn(Diagnostic::warning(format!(
                "`customTimeouts.{operation}` has no effect: the provider takes no {operation} timeout for `{name}`"
            )));
            return None;
        };
        let mut limits = match value.item(block) {
            Cty::Null => Cty::blank(block_type),
            limits => limits.clone(),
        };
        limits.set_field(index, Cty::String(format!("{seconds}s")));
        let mut timed = value.clone();
        timed.set_field(block, limits);
        Some(timed)
    }

    /// For the calls that take no configuration.
    pub(super) fn state_with_timeout(
        self,
        state: &State,
        operation: &str,
        seconds: f64,
    ) -> Option<State> {
        let mut timed =
            State { value: self.with_timeout(&state.value, operation, seconds)?, ..state.clone() };
        if let Ok(mut private) = serde_json::from_slice::<Json>(&state.meta.private)
            && let Some(Json::Object(limits)) = private.get_mut(LEGACY_KEY)
        {
            limits.insert(operation.into(), ((seconds * 1e9) as i64).into());
            timed.meta.private = private.to_string().into_bytes();
        }
        Some(timed)
    }

    pub(super) fn restore_timeouts(self, state: &mut Cty, original: &Cty) {
        if let Some((block, _)) = self.calls.ty().field(BLOCK) {
            state.set_field(block, original.item(block).clone());
        }
    }
}
