//! Points out likely renames, each with the alias that would keep the object.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{Step, StepOp};
use plumb_plan::Rename;

pub(super) fn advice(steps: &[Arc<Step>], runtime: &str) -> Vec<Diagnostic> {
    let renames = plumb_plan::likely_renames(steps.iter().map(Arc::as_ref));
    let creates = steps.iter().filter(|step| step.op == StepOp::Create && !renames.is_empty());
    let places: BTreeMap<_, _> = creates.map(|step| (&step.urn, &step.declared_at)).collect();
    let warning = |rename: &Rename| {
        let (from, to) = (&rename.from, &rename.to);
        let name = to.name();
        Diagnostic::warning(format!(
            "this looks like a rename: `{name}` is created, and its look-alike {from} is deleted"
        ))
        .on(to)
        .at(places.get(to).and_then(|place| (*place).clone()))
        .with_hint(format!(
            "to keep the object, give `{name}` the option {}",
            option(rename, runtime)
        ))
    };
    renames.iter().map(warning).collect()
}

/// An alias by name holds in every stack. One that has moved to another parent needs the URN.
fn option(rename: &Rename, runtime: &str) -> String {
    let by_name = rename.from.qualified_type() == rename.to.qualified_type();
    let text = if by_name { rename.from.name() } else { rename.from.as_str() };
    let text = if runtime == "yaml" { &text.replace('$', "$$") } else { text };
    // A JSON string reads the same in each of these languages.
    let text = serde_json::Value::from(text).to_string();
    match (runtime, by_name) {
        ("yaml", true) => format!("`aliases: [{{name: {text}}}]`"),
        ("python", true) => format!("`aliases=[pulumi.Alias(name={text})]`"),
        ("python", false) => format!("`aliases=[{text}]`"),
        ("go", true) => {
            format!("`pulumi.Aliases([]pulumi.Alias{{{{Name: pulumi.String({text})}}}})`")
        }
        ("go", false) => format!("`pulumi.Aliases([]pulumi.Alias{{{{URN: pulumi.URN({text})}}}})`"),
        ("dotnet", true) => format!("`Aliases = {{ new Alias {{ Name = {text} }} }}`"),
        ("dotnet", false) => format!("`Aliases = {{ new Alias {{ Urn = {text} }} }}`"),
        ("java", true) => format!("`.aliases(Alias.builder().name({text}).build())`"),
        ("java", false) => format!("`.aliases(Alias.withUrn({text}))`"),
        (_, true) => format!("`aliases: [{{ name: {text} }}]`"),
        (_, false) => format!("`aliases: [{text}]`"),
    }
}
