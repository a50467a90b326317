//! After a create, an update or a refresh, the plan is empty.

use std::sync::Arc;

use plumb_model::{Aftermath, ProviderError};
use plumb_value::{PropertyMap, Value};

use super::import::is_blank;
use crate::Check;
use crate::client::{Object, quoted};
use crate::trial::{During, Trial, Verdict, failure};

impl Trial<'_> {
    pub(super) async fn create(&mut self, inputs: &Arc<PropertyMap>) -> Option<()> {
        let provider = &self.bench.provider;
        let checked = provider.check(&self.subject, None, inputs).await;
        let checked = self.record(Check::Create, checked.during("checking the inputs"))?;
        if self.is_interrupted() {
            return None;
        }
        self.tell("creating");
        // Said first, since the run may be stopped in the middle of the call.
        let earlier = self.suspected.replace("its create gave no ID, and may have made it".into());
        let result = provider.create(&self.subject, &checked, false).await;
        if let Err(error) = &result {
            self.keep_partial(error, Object { inputs: checked, ..Object::default() });
        }
        let is_accounted_for = match &result {
            Ok(object) => !object.id.is_empty(),
            Err(error) => matches!(error.aftermath, Aftermath::Unchanged) || self.object.is_some(),
        };
        if is_accounted_for {
            self.suspected = earlier;
        }
        let created = result.during("the create").and_then(|object| match object.id.is_empty() {
            true => Err("the create gave no ID".to_owned()),
            false => Ok(object),
        });
        let object = self.record(Check::Create, created)?;
        self.tell(&format!("created {}", object.id));
        self.object = Some(object.clone());
        if self.wants(Check::Create) {
            let verdict = self.require_empty_plan(&object, inputs, "the create").await;
            self.conclude(Check::Create, verdict);
        }
        Some(())
    }

    /// A call that fails may still report an object, which then has to be deleted.
    fn keep_partial(&mut self, error: &ProviderError, old: Object) {
        if let Aftermath::Partial(partial) = &error.aftermath {
            let object = self.bench.provider.object(&self.subject, &old, partial.object.clone());
            self.object = Some(object).filter(|object| !object.id.is_empty());
        }
    }

    /// `None` if the object has not been updated.
    pub(super) async fn update(&mut self, inputs: &Arc<PropertyMap>) -> Option<()> {
        let old = self.object.clone().filter(|_| self.wants(Check::Update))?;
        let updated = self.apply_update(old, inputs).await;
        let object = self.record(Check::Update, updated)?;
        self.object = Some(object.clone());
        let verdict = self.require_empty_plan(&object, inputs, "the update").await;
        self.conclude(Check::Update, verdict);
        Some(())
    }

    async fn apply_update(&mut self, old: Object, inputs: &Arc<PropertyMap>) -> Verdict<Object> {
        let provider = &self.bench.provider;
        let plan = provider.plan(&self.subject, &old, inputs).await.during("planning it")?;
        if plan.replaces || !plan.changes {
            return Err(format!("it must update in place, but plans {}", plan.describe()));
        }
        self.tell("updating");
        provider.update(&self.subject, &plan, false).await.map_err(|error| {
            self.keep_partial(&error, old);
            failure("the update", &error)
        })
    }

    /// `None` if the provider has lost the object. It is still deleted in the end.
    pub(super) async fn refresh(&mut self, inputs: &Arc<PropertyMap>, step: &str) -> Option<()> {
        let old = self.object.clone()?;
        if !self.wants(Check::Refresh) {
            return Some(());
        }
        let what = format!("the {step} and a refresh");
        let read = self.bench.provider.refresh(&self.subject, &old).await;
        let Some(found) = self.record(Check::Refresh, read.during("the read")) else {
            return Some(());
        };
        let found = found.ok_or_else(|| format!("after {what}, the object is said to be gone"));
        let new = self.record(Check::Refresh, found)?;
        let verdict = self.require_empty_plan(&new, inputs, &what).await;
        self.record(Check::Refresh, verdict);
        self.record(Check::Refresh, require_kept_secrets(&old, &new));
        self.object = Some(new);
        Some(())
    }

    async fn require_empty_plan(
        &self,
        object: &Object,
        inputs: &Arc<PropertyMap>,
        what: &str,
    ) -> Verdict {
        let plan = self.bench.provider.plan(&self.subject, object, inputs).await;
        match plan.during(&format!("planning after {what}"))? {
            plan if plan.changes => Err(format!("after {what}, it plans {}", plan.describe())),
            _ => Ok(()),
        }
    }
}

/// No plan shows the loss of a secret that the service returns only once.
fn require_kept_secrets(old: &Object, new: &Object) -> Verdict {
    let is_lost = |(key, value): &(&String, &Value)| {
        value.is_secret() && !is_blank(value) && new.outputs.get(*key).is_none_or(is_blank)
    };
    let lost: Vec<_> = old.outputs.iter().filter(is_lost).map(|(key, _)| key).collect();
    match lost.is_empty() {
        true => Ok(()),
        false => Err(format!("a refresh loses the secret {}", quoted(lost))),
    }
}
