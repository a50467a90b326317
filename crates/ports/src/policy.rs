use async_trait::async_trait;
use plumb_diag::Diagnostics;
use plumb_model::{Inspected, Verdict};

use crate::RunContext;

/// All the policies of a stack. They report their own findings; an error means that they could not
/// be asked, and counts as a violation. An error in the log stops an update.
#[async_trait]
pub trait Policy: Send + Sync {
    /// Comes first in each preview and update. The run changes nothing unless this passes.
    async fn begin(&self, _context: &RunContext) -> Result<(), Diagnostics> {
        Ok(())
    }

    /// Remediates a resource's checked inputs, then analyses them. Calls overlap. A resource that
    /// is replaced comes twice, since its successor gets fresh automatic names.
    async fn inspect(
        &self,
        resource: Inspected,
        context: &RunContext,
    ) -> Result<Verdict, Diagnostics>;

    /// Analyses all of the program's resources, after it has ended and before the deletes.
    async fn inspect_stack(
        &self,
        resources: Vec<Inspected>,
        context: &RunContext,
    ) -> Result<Verdict, Diagnostics>;
}
