//! Holds the examples against the provider's schema, before anything is created.

use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_schema::{ObjectType, PackageSchema, ResourceSchema};

use crate::examples::{Case, Examples};

/// The resource type of each case.
pub(crate) fn bind(
    examples: &Examples,
    schema: &dyn PackageSchema,
    provider: &ResourceSchema,
) -> Result<Vec<Arc<ResourceSchema>>, Diagnostics> {
    let mut faults = Vec::new();
    for field in &examples.config {
        faults.extend(lacks(
            &[&provider.inputs],
            "the provider has no setting",
            &field.name,
            &field.span,
        ));
    }
    let mut types = Vec::new();
    for case in &examples.cases {
        let found =
            find(case, schema).map_err(|fault| faults.push(fault.at(case.type_span.clone())));
        types.push(found.ok());
        faults.extend(misspellings(case, &types));
    }
    match faults.is_empty() {
        true => Ok(types.into_iter().flatten().collect()),
        false => Err(Diagnostics(faults)),
    }
}

/// Takes the short forms of a YAML program too: `random:Id` for `random:index/id:Id`.
fn find(case: &Case, schema: &dyn PackageSchema) -> Result<Arc<ResourceSchema>, Diagnostic> {
    let written = &case.type_name;
    let mut tokens = vec![written.clone()];
    if let Some((start, name)) = written.rsplit_once(':') {
        let module = if start.contains(':') { start.to_owned() } else { format!("{start}:index") };
        let mut letters = name.chars();
        let file: String =
            letters.next().map(|c| c.to_ascii_lowercase()).into_iter().chain(letters).collect();
        tokens.extend([format!("{module}:{name}"), format!("{module}/{file}:{name}")]);
    }
    for token in tokens {
        match schema.resource(&token).map_err(Diagnostic::error)? {
            Some(found) if found.is_component => {
                return Err(Diagnostic::error(format!("`{written}` is a component"))
                    .with_hint("test the resources that it is made of"));
            }
            Some(found) => return Ok(found),
            None => {}
        }
    }
    Err(Diagnostic::error(format!("`{}` has no resource `{written}`", schema.name()))
        .with_hint("`plumb package info` lists its resources")
        .suggesting(written, schema.resource_tokens()))
}

/// The last of `types` is the case's own.
fn misspellings(case: &Case, types: &[Option<Arc<ResourceSchema>>]) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    if let Some(Some(own)) = types.last() {
        let no_input = format!("`{}` has no input", own.token);
        for field in case.fields() {
            faults.extend(lacks(&[&own.inputs], &no_input, &field.name, &field.span));
        }
        let no_property = format!("`{}` has no property", own.token);
        for waiver in &case.waivers {
            let Some(field) = &waiver.field else { continue };
            let name = field.root_key().unwrap_or_default();
            faults.extend(lacks(&[&own.inputs, &own.outputs], &no_property, name, &waiver.span));
        }
    }
    for reference in case.references() {
        let name = reference.path.root_key().unwrap_or_default();
        if let Some(other) = types[reference.case].as_ref().filter(|_| name != "id") {
            let no_output = format!("`{}` has no output", other.token);
            faults.extend(lacks(&[&other.outputs], &no_output, name, &reference.span));
        }
    }
    faults
}

fn lacks(objects: &[&ObjectType], complaint: &str, name: &str, span: &Span) -> Option<Diagnostic> {
    let names = || objects.iter().flat_map(|object| object.properties.keys());
    let fault = || Diagnostic::error(format!("{complaint} `{name}`")).at(span.clone());
    names().all(|known| known != name).then(|| fault().suggesting(name, names()))
}
