use std::sync::Arc;

use async_trait::async_trait;
use plumb_model::HookCall;

/// A function of the running program.
#[async_trait]
pub trait Hook: Send + Sync {
    /// Returns whether to try the operation again, which only an error hook may ask for.
    async fn run(&self, call: HookCall) -> Result<bool, String>;
}

#[derive(Clone)]
#[non_exhaustive]
pub struct HookDefinition {
    pub name: String,
    pub hook: Arc<dyn Hook>,
    /// Error hooks have names of their own.
    pub on_error: bool,
    pub runs_in_preview: bool,
    /// Its failure is a warning.
    pub ignore_errors: bool,
}

impl HookDefinition {
    pub fn new(name: impl Into<String>, hook: Arc<dyn Hook>) -> Self {
        let name = name.into();
        HookDefinition { name, hook, on_error: false, runs_in_preview: false, ignore_errors: false }
    }
}
