//! The answers to the engine that objects and releases have in common.

use std::collections::{BTreeMap, BTreeSet};

use plumb_diag::Diagnostic;
use plumb_model::{Aftermath, Diff, Partial, PropertyDiff, ProviderError, RemoteObject};
use plumb_value::PropertyPath;

/// The diff that has these changes and no others.
pub(crate) fn diff_of(detailed: BTreeMap<PropertyPath, PropertyDiff>) -> Diff {
    let keys = |only_replacing: bool| {
        let paths = detailed.iter().filter(|(_, diff)| diff.replace || !only_replacing);
        let keys: BTreeSet<_> = paths.filter_map(|(path, _)| path.root_key()).collect();
        keys.into_iter().map(String::from).collect()
    };
    Diff {
        changed: Some(!detailed.is_empty()),
        changed_keys: keys(false),
        replace_keys: keys(true),
        detailed: Some(detailed),
        ..Diff::default()
    }
}

/// A write that failed, after which the state must keep `object` for the next update.
pub(crate) fn unfinished(object: RemoteObject, problem: Diagnostic) -> ProviderError {
    let partial = Partial { object, reasons: vec![problem.message.clone()], taint: false };
    ProviderError { aftermath: Aftermath::Partial(Box::new(partial)), ..problem.into() }
}
