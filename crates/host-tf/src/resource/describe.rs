//! Completes the inputs of an imported object, so that they would also create it anew.
//!
//! An argument that is optional and computed plans no change when it is left out. But a network
//! without its address range, or a bucket without its name, is another object once it is replaced.

use plumb_cty::{Cty, Field, Form};

use super::Resource;
use crate::calls::State;
use crate::diagnostics;

/// The legacy SDK calls these optional, though they are results, and would go stale as arguments.
const NO_ARGUMENTS: [&str; 4] = ["id", "arn", "etag", "tags_all"];

impl Resource<'_> {
    /// Adds to `config`, which is valid, what the provider would otherwise choose for a new object.
    /// An argument stays out if the provider refuses it, or plans differently with it.
    pub(super) async fn describe(self, live: &State, mut config: Cty) -> Cty {
        let ty = self.calls.ty();
        let nothing = State { meta: self.calls.new_meta(), ..State::default() };
        let (planned, created) =
            tokio::join!(self.planned(live, &config), self.planned(&nothing, &config));
        let Some(planned) = planned else { return config };
        let stated = live.value.to_description(ty);
        let is_missing = |(index, field): &(usize, &Field)| {
            let value = stated.item(*index);
            !(value.is_zero()
                || value == config.item(*index)
                || NO_ARGUMENTS.contains(&&*field.name))
                && created.as_ref().is_none_or(|created| !created.item(*index).is_wholly_known())
        };
        let missing: Vec<_> = ty.fields().iter().enumerate().filter(is_missing).collect();
        let terse =
            |(index, field): &(usize, &Field)| (*index, without_blanks(field, stated.item(*index)));
        let all: Vec<_> = missing.iter().map(terse).collect();
        // Usually all fit at once.
        if all.is_empty() || self.try_adding(&all, live, &planned, &mut config).await {
            return config;
        }
        // Of two that exclude each other, the first wins.
        for (index, value) in all {
            let whole = Some(stated.item(index).clone()).filter(|whole| *whole != value);
            for value in [value].into_iter().chain(whole) {
                if self.try_adding(&[(index, value)], live, &planned, &mut config).await {
                    break;
                }
            }
        }
        config
    }

    async fn try_adding(
        self,
        values: &[(usize, Cty)],
        live: &State,
        planned: &Cty,
        config: &mut Cty,
    ) -> bool {
        let (fields, mut trial) = (self.calls.ty().fields(), config.clone());
        for (index, value) in values {
            trial.set_field(*index, value.clone());
            // A name that was made from a prefix must be made afresh for a replacement.
            let name = fields[*index].name.strip_suffix("_prefix");
            if let Some(named) = fields.iter().position(|it| Some(&*it.name) == name && it.optional)
            {
                trial.set_field(named, Cty::Null);
            }
        }
        let fits = self.is_valid(&trial).await
            && self.planned(live, &trial).await.as_ref() == Some(planned);
        if fits {
            *config = trial;
        }
        fits
    }

    async fn planned(self, prior: &State, config: &Cty) -> Option<Cty> {
        self.calls.plan(prior, config, &[], None).await.ok().map(|plan| plan.planned)
    }

    async fn is_valid(self, config: &Cty) -> bool {
        self.calls
            .validate(config)
            .await
            .is_ok_and(|found| !found.iter().any(diagnostics::is_error))
    }
}

/// The legacy SDK stores `""` for what a rule or a route leaves out, and then refuses it as input.
fn without_blanks(field: &Field, value: &Cty) -> Cty {
    let terse = |item: &Cty| match item {
        Cty::Object(parts) => {
            let is_blank = |part: &Cty| part.is_zero() && !matches!(part, Cty::Number(_));
            Cty::Object(
                parts.iter().map(|it| if is_blank(it) { Cty::Null } else { it.clone() }).collect(),
            )
        }
        other => other.clone(),
    };
    match value {
        _ if field.form != Form::Attribute => value.clone(),
        Cty::List(items) => Cty::List(items.iter().map(terse).collect()),
        Cty::Set(items) => Cty::set(items.iter().map(terse).collect()),
        other => other.clone(),
    }
}
