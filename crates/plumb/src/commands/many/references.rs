//! Which stacks a stack refers to, from all that can be known without running its program.

use std::collections::BTreeSet;

use plumb_diag::{Diagnostic, SourceFile};
use plumb_model::Config;
use plumb_project::StackConfig;
use plumb_state::ResourceState;
use plumb_store::{Integrity, StackRef};
use plumb_value::Value;
use plumb_yaml::Node;

use super::{Verb, declared, scan, yaml};
use crate::error::Result;
use crate::files;
use crate::session::{ProjectFile, Stack};

pub const STACK_REFERENCE: &str = "pulumi:pulumi:StackReference";

pub struct Reference {
    pub to: StackRef,
    /// Where it was found, for the user.
    pub source: String,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Program,
    State,
    /// The state, when the program's references are all known and so say whether it still holds.
    OutdatedState,
}

impl Reference {
    /// Whether it still counts when programs and states contradict each other.
    pub fn binds(&self, verb: Verb) -> bool {
        match verb {
            Verb::Up | Verb::Preview => self.origin != Origin::OutdatedState,
            Verb::Destroy | Verb::Drift => self.origin != Origin::Program,
        }
    }
}

struct Search<'a> {
    stack: &'a Stack,
    project: &'a ProjectFile,
    /// The names of all projects under the working folder.
    projects: &'a BTreeSet<&'a str>,
    found: Vec<Reference>,
    /// Where the program has a reference that it computes.
    doubt: Option<Diagnostic>,
}

pub async fn of(stack: Stack, exists: bool, projects: &BTreeSet<&str>) -> Result<Vec<Reference>> {
    let (context, project) = (&stack.session.context, stack.session.project()?);
    let mut search = Search { stack: &stack, project, projects, found: Vec::new(), doubt: None };
    let is_complete = search.in_program();
    let declared = declared::dependencies(context, &project.settings, stack.name.name(), projects)?;
    let is_declared = declared.is_some();
    if is_declared && !is_complete {
        // What the user declares takes the place of guesses.
        search.found.retain(|_| project.is_plain_yaml());
    }
    for (to, span) in declared.into_iter().flatten() {
        search.add(to, span.to_string());
    }
    let known = search.found.len();
    if exists {
        let origin = if is_complete || is_declared { Origin::OutdatedState } else { Origin::State };
        search.in_state(origin).await?;
    }
    if let Some(doubt) = search.doubt.filter(|_| !is_declared && search.found.len() == known) {
        context.report(&doubt.with_hint(
            "until the stack has been deployed it may run too early; list the projects that it \
             refers to under `plumb.dependsOn` in its Pulumi.yaml",
        ));
    }
    Ok(search.found)
}

impl Search<'_> {
    fn add(&mut self, to: StackRef, source: String) {
        self.found.push(Reference { to, source, origin: Origin::Program });
    }

    fn parse(&self, name: &str) -> Option<StackRef> {
        StackRef::parse(name, Some(self.stack.name.project())).ok()
    }

    /// Returns whether that is all of the program's references. A file that cannot be read fails
    /// the stack's own run, with a better message, and need not hold up the others.
    fn in_program(&mut self) -> bool {
        let file = self.stack.file().ok();
        let config = file.and_then(|file| StackConfig::merge(&self.project.settings, &file).ok());
        let config = config.map(|config| config.values).unwrap_or_default();
        if self.project.is_plain_yaml() {
            return self.in_yaml(&config).unwrap_or(false);
        }
        self.in_code(&config);
        false
    }

    fn in_yaml(&mut self, config: &Config) -> Result<bool> {
        let main = self.main_file()?;
        let tree = main.as_ref().unwrap_or(&self.project.settings.tree);
        for (span, name) in (yaml::Program { tree, stack: &self.stack.name, config }).references() {
            match name.and_then(|name| self.parse(&name)) {
                Some(to) => self.add(to, span.to_string()),
                None => {
                    let doubt = Diagnostic::warning("cannot tell which stack this refers to");
                    self.doubt = Some(doubt.at(span));
                }
            }
        }
        Ok(self.doubt.is_none())
    }

    /// `None` if the program is in the project file.
    fn main_file(&self) -> Result<Option<Node>> {
        let folder = self.project.program_folder();
        for path in ["Main.json", "Main.yaml", "Pulumi.yaml"].map(|name| folder.join(name)) {
            if path != self.project.path
                && let Some(bytes) = files::read_if_present(&path)?
            {
                let name = self.stack.session.context.relative(&path);
                let text = plumb_diag::decode(&name, bytes)?.text;
                return Ok(Some(plumb_yaml::parse(&SourceFile::new(name, text))?));
            }
        }
        Ok(None)
    }

    fn in_code(&mut self, config: &Config) {
        let (context, name) = (&self.stack.session.context, self.stack.name.name());
        let mentions = scan::mentions(&self.project.dir, name, self.projects).unwrap_or_default();
        for (to, path, line) in mentions.stacks {
            self.add(to, format!("{}:{line}", context.relative(&path)));
        }
        let mut values: Vec<_> = config.iter().collect();
        while let Some((key, value)) = values.pop() {
            match value {
                Value::Array(items) => values.extend(items.iter().map(|item| (key, item))),
                Value::Object(map) => values.extend(map.values().map(|item| (key, item))),
                _ => {
                    let stack = value.as_str().and_then(|name| StackRef::parse(name, None).ok());
                    stack.into_iter().for_each(|to| self.add(to, format!("the setting `{key}`")));
                }
            }
        }
        if mentions.uses_references && self.found.is_empty() {
            let project = self.project.name();
            let message = format!("found no stack of this run that `{project}` refers to");
            self.doubt = Some(Diagnostic::warning(message + ", though it has a `StackReference`"));
        }
    }

    /// A state that cannot be read fails the whole run: a destroy must not go ahead in ignorance.
    async fn in_state(&mut self, origin: Origin) -> Result {
        let loaded = self.stack.session.backend.load(&self.stack.name, Integrity::Skip).await?;
        let resources = loaded.document.snapshot.resources;
        for state in resources.iter().filter(|state| state.urn.type_token() == STACK_REFERENCE) {
            if let Some(to) = self.parse(referenced_name(state)) {
                let source = format!("the resource `{}` in its state", state.urn.name());
                self.found.push(Reference { to, source, origin });
            }
        }
        Ok(())
    }
}

fn referenced_name(state: &ResourceState) -> &str {
    let names = [&state.inputs, &state.outputs].into_iter().filter_map(|all| all.get("name"));
    names.filter_map(Value::as_str).chain(state.id.as_deref()).next().unwrap_or(state.urn.name())
}
