//! What is derived from a package without running it: its schema, its rules and its reference.

mod markdown;
mod pulumi;
mod verify;

use plumb_value::json::to_revealed_text;

pub use markdown::docs;
pub use pulumi::schema;
pub(crate) use pulumi::{rules_of, schema_of};
pub use verify::verify;

use crate::model::{Field, Kind, Spelling};

/// The field's own words, and then the values that it takes.
pub(crate) fn describe(field: &Field) -> String {
    let mut sentences = vec![field.about.to_owned()];
    match field.kind.element() {
        Kind::Choice(all) => sentences.push(format!("Values: {}.", Spelling::listed(all))),
        Kind::Text(Some(format)) if !field.output => {
            sentences.push(format!("Write {}.", format.expected));
        }
        _ => {}
    }
    let measure = match field.kind {
        Kind::Text(_) | Kind::List(_) | Kind::Map(_) => "Length",
        _ => "Range",
    };
    sentences.extend(field.range().map(|range| format!("{measure}: {range}.")));
    sentences.extend(field.env.map(|name| format!("Environment variable: `{name}`.")));
    sentences
        .extend(field.default.as_ref().map(|it| format!("Default: `{}`.", to_revealed_text(it))));
    sentences.extend(field.replace.then(|| "A change replaces the resource.".to_owned()));
    sentences.retain(|sentence| !sentence.is_empty());
    sentences.join(" ")
}
