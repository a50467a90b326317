//! Finding the inputs that describe an imported object.
//!
//! A state is rarely a valid configuration: it sets arguments that exclude each other, and zeros
//! for what was never set. So this starts from little, adds what the provider would otherwise
//! change, and takes out what it refuses.

use plumb_cty::bridge::{self, Marks};
use plumb_cty::{Cty, Field};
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
    pub(super) async fn inputs_for(
        self,
        live: &State,
        outputs: &PropertyMap,
    ) -> Result<PropertyMap, Diagnostics> {
        let ty = self.calls.ty();
        let (blank, sparse, full) =
            (Cty::blank(ty), live.value.to_config(ty, true), live.value.to_config(ty, false));
        let choice = |(index, field): (usize, _)| {
            let mut choice = Choice {
                field,
                absent: blank.item(index),
                value: sparse.item(index),
                untried: Vec::new(),
            };
            choice.untried.extend(Some(full.item(index)).filter(|full| *full != choice.value));
            // Left out, it would be given an automatic one.
            if field.name == "name" {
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
                if self.add_what_would_change(live, &config, &mut choices).await {
                    continue;
                }
                break config;
            };
            let cause = diagnostics::convert(ty, error).message.clone();
            self.calls
                .warn(Diagnostic::warning(format!("the imported inputs need editing: {cause}")));
            break config;
        };
        let mut inputs =
            bridge::to_properties(ty, &config, Marks { like: &[outputs], texts: None });
        choices
            .iter()
            .filter(|choice| !choice.is_set())
            .for_each(|choice| drop(inputs.remove(&choice.field.property)));
        Ok(inputs)
    }

    /// Whether anything was added.
    async fn add_what_would_change(
        self,
        live: &State,
        config: &Cty,
        choices: &mut [Choice<'_>],
    ) -> bool {
        let Ok(plan) = self.calls.plan(live, config, &[], None).await else {
            return choices.iter_mut().any(Choice::add_more);
        };
        // A value that goes unknown is usually the consequence of another change, so it comes last.
        let mut add = |is_due: &dyn Fn(&Cty) -> bool| {
            let pairs = live.value.items().iter().zip(plan.planned.items());
            let changing =
                choices.iter_mut().zip(pairs).filter(|(_, (old, new))| old != new && is_due(new));
            changing.fold(false, |added, (choice, _)| choice.add_more() | added)
        };
        add(&|planned| !planned.is_unknown()) || add(&|_| true)
    }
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
