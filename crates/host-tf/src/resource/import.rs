//! Finding the inputs that describe an imported object.
//!
//! A state is rarely a valid configuration: it sets arguments that exclude each other, and zeros
//! for what was never set. So this starts from little, adds what the provider would otherwise
//! change, and takes out what it refuses.

use std::collections::BTreeSet;

use plumb_cty::bridge::{self, Marks};
use plumb_cty::{Cty, Field, plan};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::tfplugin6 as wire;
use plumb_value::PropertyMap;

use super::Resource;
use crate::calls::{Calls, State};
use crate::diagnostics;

/// The values that one field may still take, in the order in which they are tried.
struct Choice<'a> {
    field: &'a Field,
    absent: &'a Cty,
    value: &'a Cty,
    untried: Vec<&'a Cty>,
}

impl Choice<'_> {
    fn add_more(&mut self) -> bool {
        self.untried.pop().map(|next| self.value = next).is_some()
    }

    fn is_set(&self) -> bool {
        self.value != self.absent
    }

    /// The search ends because a value that was given up is never tried again.
    fn give_up(&mut self) -> bool {
        let can_go = self.is_set() && !self.field.required;
        if can_go {
            self.value = self.absent;
            self.untried.clear();
        }
        can_go
    }
}

impl Resource<'_> {
    /// May leave `live` with nulls in place of zeros: see [`Self::forget_refused_zeros`].
    pub(crate) async fn inputs_for(
        self,
        live: &mut State,
        outputs: &PropertyMap,
    ) -> Result<PropertyMap, Diagnostics> {
        let ty = self.calls.ty();
        let (blank, sparse, full) =
            (Cty::blank(ty), live.value.to_config(ty, true), live.value.to_config(ty, false));
        let can_plan = self.calls.host.config().is_some();
        let choice = |(index, field): (usize, _)| {
            let mut choice = Choice {
                field,
                absent: blank.item(index),
                value: sparse.item(index),
                untried: Vec::new(),
            };
            choice.untried.extend(Some(full.item(index)).filter(|full| *full != choice.value));
            // Left out, it would be given an automatic one.
            let is_name = field.name == "name";
            // With no plan to go by, a `false` or a zero may differ from the default.
            let is_scalar = matches!(full.item(index), Cty::Bool(_) | Cty::Number(_));
            if is_name || (!can_plan && is_scalar && !field.computed) {
                choice.add_more();
            }
            choice
        };
        let mut choices: Vec<Choice> = ty.fields().iter().enumerate().map(choice).collect();
        let config = loop {
            let config = Cty::Object(choices.iter().map(|choice| choice.value.clone()).collect());
            let mut errors = self.calls.validate(&config).await?;
            errors.retain(diagnostics::is_error);
            if errors.iter().any(|error| answer(self.calls, error, &mut choices)) {
                continue;
            }
            let Some(error) = errors.first() else {
                if !can_plan {
                    break config;
                }
                let planned =
                    self.calls.plan(live, &config, &[], None).await.map(|plan| plan.planned);
                if add_what_would_change(&live.value, planned.as_ref().ok(), &mut choices) {
                    continue;
                }
                if let Ok(planned) = planned {
                    self.forget_refused_zeros(live, &config, planned).await;
                }
                break self.describe(live, config).await;
            };
            let cause = diagnostics::convert(ty, error).message.clone();
            self.calls
                .warn(Diagnostic::warning(format!("the imported inputs need editing: {cause}")));
            break config;
        };
        let mut inputs =
            bridge::to_properties(ty, &config, Marks { like: &[outputs], texts: None });
        (choices.iter().zip(config.items()))
            .filter(|(choice, value)| *value == choice.absent)
            .for_each(|(choice, _)| drop(inputs.remove(&choice.field.property)));
        Ok(inputs)
    }

    /// An importer may store a zero for an argument that was never set, and that no configuration
    /// may set to zero. Then only the state can give way. Warns of what would still change.
    async fn forget_refused_zeros(self, live: &mut State, config: &Cty, mut planned: Cty) {
        let mut tidied = live.clone();
        for (index, (old, new)) in live.value.items().iter().zip(planned.items()).enumerate() {
            if old.is_zero() && new.is_null() {
                tidied.value.set_field(index, Cty::Null);
            }
        }
        if tidied.value != live.value
            && let Ok(plan) = self.calls.plan(&tidied, config, &[], None).await
        {
            (*live, planned) = (tidied, plan.planned);
        }
        let changes = plan::changes(self.calls.ty(), &live.value, config, &planned);
        let keys: BTreeSet<&str> =
            changes.iter().filter_map(|change| change.path.root_key()).collect();
        if !keys.is_empty() {
            let keys = keys.into_iter().collect::<Vec<_>>().join("`, `");
            self.calls.warn(Diagnostic::warning(format!(
                "the imported inputs need editing: with them, the provider would change `{keys}`"
            )));
        }
    }
}

/// Whether any choice changed. `planned` is `None` if the provider refused to plan.
fn add_what_would_change(live: &Cty, planned: Option<&Cty>, choices: &mut [Choice]) -> bool {
    let Some(planned) = planned else { return choices.iter_mut().any(Choice::add_more) };
    // A value that goes unknown is usually the consequence of another change, so it comes last.
    let mut add = |is_due: &dyn Fn(&Cty) -> bool| {
        let pairs = live.items().iter().zip(planned.items());
        let changing =
            choices.iter_mut().zip(pairs).filter(|(_, (old, new))| old != new && is_due(new));
        changing.fold(false, |added, (choice, _)| choice.add_more() | added)
    };
    if add(&|planned| !planned.is_unknown()) || add(&|_| true) {
        return true;
    }
    // The provider computes these whatever they are set to, as it adds its default tags.
    let pairs = live.items().iter().zip(planned.items());
    let mut futile = choices.iter_mut().zip(pairs).filter(|(choice, (old, new))| {
        choice.field.computed && choice.field.name != "name" && old != new
    });
    futile.any(|(choice, _)| choice.give_up())
}

/// Changes one field that `error` is about. False if there is nothing left to try for it.
fn answer(calls: Calls, error: &wire::Diagnostic, choices: &mut [Choice]) -> bool {
    let error = diagnostics::convert(calls.ty(), error);
    let key = error.path.as_ref().and_then(|path| path.root_key());
    if let Some(choice) =
        choices.iter_mut().find(|choice| Some(choice.field.property.as_str()) == key)
        && (choice.add_more() || choice.give_up())
    {
        return true;
    }
    let words: Vec<&str> =
        error.message.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let mut mentioned: Vec<&mut Choice> =
        choices.iter_mut().filter(|choice| words.contains(&choice.field.name.as_str())).collect();
    let set = mentioned.iter().filter(|choice| choice.is_set()).count();
    // Two that are set exclude each other; otherwise one is missing.
    if set > 1 {
        mentioned.iter_mut().any(|choice| choice.give_up())
    } else {
        mentioned.iter_mut().any(|choice| choice.add_more())
    }
}
