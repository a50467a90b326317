//! Has a provider take on an extension package before it hears of that package's types.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Extension, SourceMap};
use plumb_state::{Change, ResourceState, Snapshot};

use crate::providers::Handler;
use crate::run::{Fallible, Run};
use crate::sync::Memo;
use crate::{Errand, ProviderKey};

pub(crate) struct Extensions {
    /// By reference. A stored definition may be unreadable.
    known: RefCell<BTreeMap<String, Result<Arc<Extension>, String>>>,
    /// The references whose definitions the state has.
    stored: RefCell<BTreeSet<String>>,
    applied: Memo<(ProviderKey, String), Fallible>,
}

impl Extensions {
    pub fn new(snapshot: &Snapshot) -> Self {
        let read = |(reference, definition): (String, _)| {
            (reference.clone(), Extension::from_definition(reference, &definition).map(Arc::new))
        };
        let known: BTreeMap<_, _> = snapshot.extensions().into_iter().map(read).collect();
        let readable = known.iter().filter(|(_, extension)| extension.is_ok());
        let stored = RefCell::new(readable.map(|(reference, _)| reference.clone()).collect());
        Extensions { known: RefCell::new(known), stored, applied: Memo::new() }
    }

    /// Makes `state` one of the extension's.
    pub fn refer(&self, state: &mut ResourceState, extension: Option<&Arc<Extension>>) {
        let Some(extension) = extension.filter(|_| state.custom) else { return };
        state.set_extension(Some(&extension.reference));
        self.known.borrow_mut().insert(extension.reference.clone(), Ok(Arc::clone(extension)));
    }
}

impl Run {
    /// Journals the definition ahead of its first resource, which could not be deleted without it.
    pub fn store_extension(&self, goal: &ResourceState, extension: Option<&Arc<Extension>>) {
        let (Some(extension), Some(provider)) = (extension, &goal.provider) else { return };
        if let Some((entry, mut provider)) = self.live(&provider.urn).filter(|_| goal.custom)
            && self.extensions.stored.borrow_mut().insert(extension.reference.clone())
        {
            Arc::make_mut(&mut provider)
                .carry_extension(&extension.reference, extension.definition());
            self.commit(vec![Change::Set(entry, provider)]);
        }
    }

    /// Readies the handler for `state`, if that belongs to an extension.
    pub async fn extend(
        &self,
        handler: Handler,
        state: &ResourceState,
        source: &SourceMap,
    ) -> Fallible<Handler> {
        let (Handler::Instance(instance), Some(reference)) = (&handler, state.extension()) else {
            return Ok(handler);
        };
        let key = (instance.key, reference);
        let apply = || async {
            let known = self.extensions.known.borrow().get(&key.1).cloned();
            let applied = match known.unwrap_or_else(|| Err("it is missing".to_owned())) {
                Ok(extension) => self.outside.send_on(Errand::Extend(key.0, extension)).await,
                Err(cause) => Err(unusable(&key.1, &cause).into()),
            };
            applied.map(drop).map_err(|errors| self.fail_on(&state.urn, source, errors))
        };
        self.extensions.applied.get_or(&key, apply).await?;
        Ok(handler)
    }
}

fn unusable(reference: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "the state's definition of the extension package {reference} cannot be used: {cause}"
    ))
    .with_hint("run `up` with a program that declares the resource, which stores it again")
}
