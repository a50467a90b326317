//! What the engine shows to policies, and what they decide.

use std::sync::Arc;

use plumb_state::ResourceState;
use plumb_value::{PropertyMap, Urn};

use crate::SourceMap;

/// A resource as policies see it: with checked inputs before its step, and with outputs afterwards.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspected {
    pub state: Arc<ResourceState>,
    pub provider: Option<Arc<ResourceState>>,
    /// The URN that it had, if an alias found its old entry.
    pub alias: Option<Urn>,
    pub delete_before_replace: Option<bool>,
    pub source: SourceMap,
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    /// The inputs to use instead, if a remediation changed any.
    pub remediated: Option<PropertyMap>,
    /// A mandatory policy was violated, and the user has been told.
    pub blocked: bool,
}

impl Inspected {
    pub fn new(state: Arc<ResourceState>, provider: Option<Arc<ResourceState>>) -> Self {
        let source = SourceMap::default();
        Inspected { state, provider, alias: None, delete_before_replace: None, source }
    }
}
