//! `plumb.dependsOn` in a project file.

use std::collections::BTreeSet;

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_project::Project;
use plumb_store::StackRef;

use crate::context::Context;
use crate::error::Result;

const HINT: &str = "list the projects that this one refers to, as in `dependsOn: [network]`";

/// `None` if the project declares nothing, which an empty list is not.
pub fn dependencies(
    context: &Context,
    project: &Project,
    stack: &str,
    projects: &BTreeSet<&str>,
) -> Result<Option<Vec<(StackRef, Span)>>> {
    let Some(list) = project.tree.get("plumb").and_then(|ours| ours.get("dependsOn")) else {
        return Ok(None);
    };
    let Some(items) = list.as_sequence() else {
        let fault = Diagnostic::error(format!("`dependsOn` is {}, not a list", list.kind()));
        return Err(fault.at(list.span().clone()).with_hint(HINT).into());
    };
    let (mut found, mut faults) = (Vec::new(), Diagnostics::default());
    for item in items {
        let (name, span) = (item.text().unwrap_or_default(), item.span().clone());
        match StackRef::new(name, stack) {
            Ok(stack) if projects.contains(name) => found.push((stack, span)),
            // It may lie outside the folder, so this is no error.
            Ok(_) => context.report(
                &Diagnostic::warning(format!("no project under this folder is named `{name}`"))
                    .at(span)
                    .suggesting(name, projects),
            ),
            Err(fault) => faults.push(fault.at(span).with_hint(HINT)),
        }
    }
    if faults.is_empty() { Ok(Some(found)) } else { Err(faults.into()) }
}
