//! Shows resources to the stack's policies, and acts on their verdict.

use std::sync::Arc;

use plumb_model::{Inspected, SourceMap, Verdict};
use plumb_state::ResourceState;
use plumb_value::PropertyMap;

use crate::register::Job;
use crate::run::{Fallible, Halt, Run};
use crate::{Answer, Errand, marks};

impl Run {
    pub fn has_policies(&self) -> bool {
        self.abilities.get().policies && !self.only_updates_providers()
    }

    /// Returns the inputs to go on with.
    pub async fn inspect(&self, job: &Job, inputs: PropertyMap) -> Fallible<PropertyMap> {
        let state = Arc::new(ResourceState { inputs: Arc::new(inputs), ..job.goal.clone() });
        let mut resource = self.inspected(&state);
        resource.alias.clone_from(&job.alias);
        resource.delete_before_replace = job.options.delete_before_replace;
        resource.source = job.source.clone();
        let verdict = match self.outside.send_on(Errand::Inspect(Box::new(resource))).await {
            Ok(answer) => self.heed(answer),
            Err(errors) => Err(self.fail_on(&state.urn, &job.source, errors)),
        };
        // What has left the program may be what the refused resource was to take over from.
        let verdict = verdict.inspect_err(|Halt| self.forgo_deletes())?;
        let Some(mut remediated) = verdict.remediated else { return Ok((*state.inputs).clone()) };
        marks::copy_marks(&mut remediated, &state.inputs);
        let remediated = self.admit(remediated, &state.urn, &job.source).await?;
        self.note_remediation(&state.urn, &state.inputs, &remediated);
        Ok(remediated)
    }

    pub async fn inspect_stack(&self) -> Fallible {
        if !self.has_policies() {
            return Ok(());
        }
        let resources = {
            let (ledger, registry) = (self.ledger(), self.registry.borrow());
            let live = ledger.entries().filter(|(_, state)| !state.delete);
            live.filter_map(|(_, state)| {
                let declaration = registry.get(&state.urn)?.span.clone();
                let mut resource = self.inspected(state);
                resource.source = SourceMap { declaration, ..SourceMap::default() };
                Some(resource)
            })
            .collect()
        };
        match self.outside.send_on(Errand::InspectStack(resources)).await {
            Ok(answer) => self.heed(answer).map(drop),
            Err(errors) => self.refuse_all(errors),
        }
    }

    fn inspected(&self, state: &Arc<ResourceState>) -> Inspected {
        let provider = state.provider.as_ref().and_then(|provider| self.provider_entry(provider));
        Inspected::new(Arc::clone(state), provider)
    }

    /// A preview goes on past a violation, to find the rest.
    fn heed(&self, answer: Answer) -> Fallible<Verdict> {
        let Answer::Verdict(verdict) = answer else { return Ok(Verdict::default()) };
        if verdict.blocked {
            self.note_failure();
        }
        if verdict.blocked && !self.settings.preview { Err(Halt) } else { Ok(verdict) }
    }
}
