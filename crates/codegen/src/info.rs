//! What `package info` prints.

use std::collections::BTreeSet;

use crate::editor::spellings;
use crate::model::{Docs, Header, Package, Property, Returns};
use crate::text::lines;

/// The part of a package to describe. With nothing set, it is the whole.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Topic {
    pub module: Option<String>,
    pub resource: Option<String>,
    pub function: Option<String>,
}

fn module_of(header: &Header) -> &str {
    if header.module.is_empty() { "index" } else { &header.module }
}

fn summary(docs: &Docs) -> String {
    let first = docs.description.split("\n\n").next().unwrap_or_default();
    let deprecation = docs.deprecation.iter().map(|text| format!("Deprecated: {text}"));
    let words: Vec<_> = [first.to_owned()].into_iter().chain(deprecation).collect();
    words.join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The one definition that `name` means. The error comes with all the names there are.
fn find<'a>(
    kind: &str,
    name: &str,
    topic: &Topic,
    headers: impl Iterator<Item = &'a Header> + Clone,
) -> Result<usize, (String, Vec<String>)> {
    let fits = |(_, header): &(usize, &Header)| {
        (header.name == name || spellings(header).iter().any(|token| token == name))
            && topic.module.as_ref().is_none_or(|module| module == module_of(header))
    };
    match headers.clone().enumerate().filter(fits).collect::<Vec<_>>()[..] {
        [(only, _)] => Ok(only),
        [] => Err((
            format!("there is no {kind} `{name}`"),
            headers.map(|one| one.name.clone()).collect(),
        )),
        ref several => {
            let modules: Vec<_> = several.iter().map(|(_, header)| module_of(header)).collect();
            Err((
                format!(
                    "`{name}` is in the modules {}; name one with --module",
                    modules.join(", ")
                ),
                Vec::new(),
            ))
        }
    }
}

impl Package {
    /// An error comes with the names that may have been meant.
    pub fn info(&self, topic: &Topic) -> Result<String, (String, Vec<String>)> {
        let mut out = String::new();
        let resources = self.resources.iter().map(|resource| &resource.header);
        let functions = self.functions.iter().map(|function| &function.header);
        if let Some(name) = &topic.resource {
            let resource = &self.resources[find("resource", name, topic, resources)?];
            line!(
                out,
                "Resource: {}\nDescription: {}",
                resource.header.token,
                summary(&resource.header.docs)
            );
            self.list(&mut out, "Inputs", &resource.inputs, Property::must_be_given);
            self.list(&mut out, "Outputs", &resource.outputs, |output| output.required_output);
        } else if let Some(name) = &topic.function {
            let function = &self.functions[find("function", name, topic, functions)?];
            line!(
                out,
                "Function: {}\nDescription: {}",
                function.header.token,
                summary(&function.header.docs)
            );
            self.list(&mut out, "Inputs", &function.inputs, Property::must_be_given);
            match &function.returns {
                Returns::Properties(all) => {
                    self.list(&mut out, "Outputs", all, |one| one.required_output)
                }
                Returns::Value(value) => {
                    line!(out, "\nOutput: {}", self.describe(value, &|one| one.name.clone()))
                }
            }
        } else {
            self.overview(
                &mut out,
                topic.module.as_deref(),
                resources.skip(1).collect(),
                functions.collect(),
            )?;
        }
        Ok(lines(&out).collect::<Vec<_>>().join("\n"))
    }

    fn overview(
        &self,
        out: &mut String,
        module: Option<&str>,
        resources: Vec<&Header>,
        functions: Vec<&Header>,
    ) -> Result<(), (String, Vec<String>)> {
        let modules: BTreeSet<_> =
            resources.iter().chain(&functions).map(|one| module_of(one)).collect();
        line!(out, "Name: {}", self.name);
        self.version().iter().for_each(|version| line!(out, "Version: {version}"));
        line!(out, "Description: {}", summary(&self.docs));
        let Some(module) = module else {
            line!(
                out,
                "Total resources: {}\nTotal functions: {}",
                resources.len(),
                functions.len()
            );
            line!(out, "\nModules: {}", modules.into_iter().collect::<Vec<_>>().join(", "));
            return Ok(());
        };
        if !modules.contains(module) {
            return Err((
                format!("there is no module `{module}`"),
                modules.into_iter().map(str::to_owned).collect(),
            ));
        }
        for (title, headers) in [("Resources", resources), ("Functions", functions)] {
            line!(out, "\n{title} of {module}:");
            for header in headers.iter().filter(|header| module_of(header) == module) {
                line!(out, " - {}: {}", header.name, summary(&header.docs));
            }
        }
        Ok(())
    }

    fn list(
        &self,
        out: &mut String,
        title: &str,
        properties: &[Property],
        required: fn(&Property) -> bool,
    ) {
        line!(out, "\n{title} (* is required, or always there):");
        for property in properties {
            let value_type = self.describe(&property.value_type, &|header| header.name.clone());
            let mut docs = self.docs_of(property);
            docs.description = docs.description.replace("\n\n", " ");
            let mark = if required(property) { "*" } else { "" };
            line!(out, " - {} ({value_type}{mark}): {}", property.name, summary(&docs));
        }
    }
}
