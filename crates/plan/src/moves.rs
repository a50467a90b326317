//! Carries a resource's state over to the type that an alias gives it.

use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::MoveRequest;
use plumb_state::{Change, ResourceState};

use crate::providers::Handler;
use crate::register::Job;
use crate::run::{Fallible, Run};
use crate::steps::with_object;
use crate::{Answer, Errand};

impl Run {
    /// The new name and the new state are journalled together, so that no entry ever holds the
    /// state of one type under the name of another.
    pub async fn move_to_new_type(&self, job: &mut Job) -> Fallible {
        let (Some(entry), Handler::Instance(instance)) = (job.old, &job.handler) else {
            return Ok(());
        };
        let goal = &job.goal;
        let holds_object = |old: &ResourceState| !old.external && !old.pending_replacement;
        let old = self.entry(entry).filter(|old| old.type_token != goal.type_token);
        let Some(old) = old.filter(|old| holds_object(old) && !goal.external) else {
            return Ok(());
        };
        let Some(provider) = old.provider.as_ref().and_then(|old| self.provider_entry(old)) else {
            return Ok(());
        };
        let request = MoveRequest {
            from: old.urn.clone(),
            from_package: self.package_of(&provider, &job.source)?,
            to: goal.urn.clone(),
            id: old.id.clone().unwrap_or_default(),
            inputs: Arc::clone(&old.inputs),
            outputs: Arc::clone(&old.outputs),
        };
        let answer = self.outside.send_on(Errand::Move(instance.key, Box::new(request))).await;
        let Answer::Moved(mut object) =
            answer.map_err(|errors| self.fail_on(&goal.urn, &job.source, errors))?
        else {
            return Ok(());
        };
        self.proceed()?;
        let renamed = ResourceState {
            urn: goal.urn.clone(),
            type_token: goal.type_token.clone(),
            parent: goal.parent.clone(),
            provider: goal.provider.clone(),
            inputs: object.inputs.take().map_or_else(|| Arc::clone(&old.inputs), Arc::new),
            // What was last applied under the old type says nothing about the new one.
            plumb: Default::default(),
            ..(*old).clone()
        };
        let moved = Change::Set(entry, Arc::new(with_object(&renamed, *object)));
        self.commit(job.rename().into_iter().chain([moved]).collect());
        let notice = format!("its state moves over from the type {}", old.type_token);
        self.report(Diagnostic::info(notice).on(&goal.urn));
        job.alias = None;
        Ok(())
    }
}
