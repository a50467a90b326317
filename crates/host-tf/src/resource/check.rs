//! Validation and automatic names.

use plumb_cty::bridge::{self, AUTO_NAMED_KEY, Origin, WriteOnly};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::CheckRequest;
use plumb_proto::tfplugin6 as wire;
use plumb_value::{PropertyMap, PropertyPath, Value};

use super::Resource;
use crate::memory::lock;

const NAME: &str = "name";
const LONGEST_NAME: usize = 255;
/// How the legacy SDK and the framework say that two arguments exclude each other.
const CONFLICTS: [&str; 2] =
    ["Conflicting configuration arguments", "Invalid Attribute Combination"];

pub(super) fn is_auto_named(inputs: &PropertyMap) -> bool {
    let filled = inputs.get(AUTO_NAMED_KEY).and_then(Value::as_array).unwrap_or_default();
    filled.iter().any(|key| key.as_str() == Some(NAME))
}

impl Resource<'_> {
    pub(crate) async fn check(self, request: &CheckRequest) -> Result<PropertyMap, Diagnostics> {
        let ty = self.calls.ty();
        let mut inputs = (*request.inputs).clone();
        if self.calls.definition.is_auto_named()
            && inputs.get(NAME).is_none_or(|name| name.reveal().is_null())
        {
            inputs.insert(NAME.into(), self.automatic_name(request)?);
            inputs.insert(AUTO_NAMED_KEY.into(), vec![NAME.into()].into());
        }
        bridge::mark_sensitive(ty, &mut inputs);
        self.calls.host.announce_secrets(&inputs);
        let verdict = self.validate(&mut inputs).await?;
        self.calls.report(&verdict).map_err(|errors| explain_name(errors, &inputs))?;

        let write_only = WriteOnly::take_from(ty, &mut inputs);
        let mut remembered = lock(&self.calls.host.memory.write_only);
        if write_only.is_empty() {
            remembered.remove(self.urn);
        } else {
            remembered.insert(self.urn.clone(), write_only);
        }
        Ok(inputs)
    }

    /// Takes an automatic name back out if it conflicts with what the program set, such as `namePrefix`.
    async fn validate(
        self,
        inputs: &mut PropertyMap,
    ) -> Result<Vec<wire::Diagnostic>, Diagnostics> {
        let ty = self.calls.ty();
        let conflicts = |verdict: &[wire::Diagnostic]| {
            verdict
                .iter()
                .filter(|diagnostic| CONFLICTS.contains(&diagnostic.summary.as_str()))
                .count()
        };
        let verdict = self.calls.validate(&bridge::to_cty(ty, inputs, Origin::Program)?).await?;
        let is_optional = ty.field(NAME).is_some_and(|(_, name)| !name.required);
        if is_auto_named(inputs) && is_optional && conflicts(&verdict) > 0 {
            let mut nameless = inputs.clone();
            nameless.retain(|key, _| key != NAME && key != AUTO_NAMED_KEY);
            let second =
                self.calls.validate(&bridge::to_cty(ty, &nameless, Origin::Program)?).await?;
            if conflicts(&second) < conflicts(&verdict) {
                *inputs = nameless;
                return Ok(second);
            }
        }
        Ok(verdict)
    }

    /// The name that the object already has, or the resource's with seven random hex digits.
    fn automatic_name(self, request: &CheckRequest) -> Result<Value, Diagnostic> {
        let old = request.old_inputs.as_ref().and_then(|old| old.get(NAME));
        if let Some(old) = old.filter(|old| old.reveal().as_str().is_some()) {
            return Ok(old.clone());
        }
        let [a, b, c, d, ..] = request.random_seed;
        let name = format!("{}-{:07x}", self.urn.name(), u32::from_be_bytes([a, b, c, d]) >> 4);
        if name.len() > LONGEST_NAME {
            return Err(Diagnostic::error(format!(
                "the automatic name would be longer than {LONGEST_NAME} characters"
            ))
            .with_hint("shorten the resource's name, or set `name`"));
        }
        Ok(name.into())
    }
}

fn explain_name(mut errors: Diagnostics, inputs: &PropertyMap) -> Diagnostics {
    let name = Some(PropertyPath::key(NAME));
    for error in errors.iter_mut().filter(|error| error.path == name && is_auto_named(inputs)) {
        error.hint =
            Some("this name was made from the resource's; set `name` to choose another".into());
    }
    errors
}
