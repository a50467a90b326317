//! A provider's complaints, in our terms.

use plumb_cty::{Step, Type, property_path};
use plumb_diag::{Diagnostic, Severity};
use plumb_proto::tfplugin6 as wire;
use wire::attribute_path::step::Selector;

pub(crate) fn is_error(diagnostic: &wire::Diagnostic) -> bool {
    diagnostic.severity() != wire::diagnostic::Severity::Warning
}

pub(crate) fn convert(ty: &Type, diagnostic: &wire::Diagnostic) -> Diagnostic {
    let path = diagnostic.attribute.as_ref().map(|path| property_path(ty, &steps(path)));
    let path = path.filter(|path| !path.0.is_empty());
    let mut message = path.as_ref().map_or(String::new(), |path| format!("`{path}`: "));
    message += diagnostic.summary.trim();
    if !diagnostic.detail.trim().is_empty() {
        message.extend(["\n", diagnostic.detail.trim()]);
    }
    let mut converted = Diagnostic::new(
        if is_error(diagnostic) { Severity::Error } else { Severity::Warning },
        message,
    );
    converted.path = path;
    converted
}

pub(crate) fn steps(path: &wire::AttributePath) -> Vec<Step> {
    let step = |step: &wire::attribute_path::Step| match step.selector.as_ref()? {
        Selector::AttributeName(name) | Selector::ElementKeyString(name) => {
            Some(Step::Name(name.clone()))
        }
        Selector::ElementKeyInt(index) => usize::try_from(*index).ok().map(Step::Index),
    };
    path.steps.iter().map_while(step).collect()
}
