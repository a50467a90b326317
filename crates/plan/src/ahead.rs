//! Journalling creates ahead of their turn, so that many share one round trip to a distant journal.
//!
//! A kill leaves such a create pending though it never began. So only those go ahead that recovery
//! settles without asking anyone. All others, and every update and delete, keep their permit.

use plumb_model::{Recovery, SourceMap};
use plumb_state::{OperationKind, ResourceState};

use crate::ProviderCall;
use crate::providers::Handler;
use crate::run::Run;
use crate::steps::create_request;

const MOST_AHEAD: usize = 512;

impl Run {
    /// Waits until the intent that was just committed is durable; false if it never will be.
    pub async fn flush_intent(&self, kind: OperationKind, resource: &ResourceState) -> bool {
        // `--parallel 1` promises an order too.
        let may_help = self.abilities.get().distant_journal && self.settings.parallel > 1;
        let durable = self.outside.flush();
        if may_help && kind == OperationKind::Creating && self.is_safe_to_repeat(resource).await {
            self.permits.step_aside_during(MOST_AHEAD, durable).await
        } else {
            durable.await
        }
    }

    async fn is_safe_to_repeat(&self, resource: &ResourceState) -> bool {
        let Ok(Handler::Instance(instance)) =
            self.handler_for(resource, &SourceMap::default()).await
        else {
            return false;
        };
        let recovery =
            self.ask(instance, ProviderCall::RecoverCreate(create_request(resource, false)));
        matches!(recovery.await, Ok(Recovery::Absent | Recovery::Repeatable))
    }
}
