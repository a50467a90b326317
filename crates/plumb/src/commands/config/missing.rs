//! What to say about a key that the stack does not have.

use plumb_diag::{Diagnostic, Severity};
use plumb_model::Config;
use plumb_project::ConfigKey;
use plumb_value::{Segment, Value};

use crate::session::Stack;

/// It offers the nearest of the `stored` keys that are as deep as this one.
pub fn not_found(
    severity: Severity,
    stack: &Stack,
    key: &ConfigKey,
    stored: &Config,
) -> Diagnostic {
    let project = stack.name.project();
    let top = |name: &String| ConfigKey { name: name.clone(), path: Vec::new() };
    let mut places: Vec<_> = stored.iter().map(|(name, value)| (top(name), value)).collect();
    for segment in &key.path {
        places = places.into_iter().flat_map(|(key, value)| inside(key, value, segment)).collect();
    }
    let written = key.pretty(project);
    let message = format!("configuration key '{written}' not found for stack '{}'", stack.label());
    let known = places.iter().map(|(key, _)| key.pretty(project));
    Diagnostic::new(severity, message).suggesting(&written, known)
}

/// Any key of a map may have been meant, but an index is not misspelt.
fn inside<'a>(key: ConfigKey, value: &'a Value, wanted: &Segment) -> Vec<(ConfigKey, &'a Value)> {
    let below = |segment, value| {
        let mut key = key.clone();
        key.path.push(segment);
        (key, value)
    };
    match (value, wanted) {
        (Value::Object(map), _) => {
            map.iter().map(|(name, value)| below(Segment::Key(name.clone()), value)).collect()
        }
        (Value::Array(items), Segment::Index(at)) => {
            items.get(*at).map(|item| below(wanted.clone(), item)).into_iter().collect()
        }
        _ => Vec::new(),
    }
}
