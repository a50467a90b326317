use std::collections::BTreeSet;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_project::PROJECT_KEYS;
use plumb_yaml::{Entry, Node};

use super::resource::{self, looks_like_resource};
use super::{ItemKind, Parser, Template};

const SECTIONS: &[&str] =
    &["config", "configuration", "variables", "resources", "outputs", "pulumi"];

const PLUGIN_SECTIONS: &[&str] = &["components", "namespace"];

/// The project's keys that do something, as opposed to describing it.
const PROJECT_SETTINGS: &[&str] = &[
    "backend",
    "main",
    "options",
    "packages",
    "plugins",
    "plumb",
    "requiredPulumiVersion",
    "stackConfigDir",
];

/// Whether a key describes the project, not the program.
fn is_project_key(key: &str) -> bool {
    PROJECT_KEYS.contains(&key) || key == "version"
}

impl Template {
    /// Reads the program in `main`, or without one that in the project file itself. The project's
    /// `config` declarations hold either way.
    ///
    /// It fails only if the file is no program at all.
    pub fn parse(project: &Node, main: Option<&Node>) -> Result<Template, Diagnostics> {
        let root = main.unwrap_or(project);
        let Some(entries) = root.as_mapping() else {
            let problem =
                Diagnostic::error(format!("a program must be an object, not {}", root.kind()))
                    .with_hint("start it with a section such as `resources:`");
            return Err(problem.at(root.span().clone()).into());
        };
        refuse_plugin_sections(entries)?;

        let mut parser = Parser::default();
        let files = [project].into_iter().chain(main);
        parser.template.files = files.map(|node| node.span().file().clone()).collect();
        let sections = parser.sections(entries);
        let section = |name| sections.iter().find(|(key, _)| *key == name).map(|(_, entry)| *entry);
        let own_config = section("config").filter(|_| main.is_some());
        parser.all_config(own_config, project.get("config"), section("configuration"));
        if let Some(entry) = section("pulumi") {
            parser.settings(entry);
        }
        for entry in parser.entries_of(section("variables")) {
            parser.misplaced_resource(entry, "variables");
            parser.item(entry.name(), entry, |parser| {
                ItemKind::Variable(parser.expr(&entry.value).into())
            });
        }
        parser.template.resources = section("resources")
            .and_then(|entry| root.folded(entry.name()).get(entry.name()).cloned());
        let resources = parser.entries_of(section("resources"));
        // With room for the outputs, since growing would copy them all.
        parser.template.items.reserve(resources.len() * 2);
        parser.template.token_uses.reserve(resources.len());
        for entry in resources {
            parser.resource(entry);
        }
        for entry in parser.entries_of(section("outputs")) {
            parser.misplaced_resource(entry, "outputs");
            parser.item(entry.name(), entry, |parser| {
                ItemKind::Output(parser.expr(&entry.value).into())
            });
        }
        parser.declare_referenced_stacks();
        if main.is_some() {
            parser.unused_sections(project, root);
            parser.unused_settings(entries);
        }
        Ok(parser.template)
    }
}

fn refuse_plugin_sections(entries: &[Entry]) -> Result<(), Diagnostics> {
    let refusals: Diagnostics = (entries.iter())
        .filter(|entry| PLUGIN_SECTIONS.iter().any(|key| key.eq_ignore_ascii_case(entry.name())))
        .map(|entry| {
            let key = entry.name();
            Diagnostic::error(format!("`{key}` belongs in a component plugin, not in a program"))
                .at(entry.key.span().clone())
                .with_hint("plumb does not run YAML component plugins; declare the resources here")
        })
        .collect();
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}

impl Parser {
    fn sections<'n>(&mut self, entries: &'n [Entry]) -> Vec<(&'static str, &'n Entry)> {
        let mut sections: Vec<(&str, &Entry)> = Vec::new();
        for entry in entries {
            let problem = match self.key(entry, SECTIONS) {
                Some(name) if sections.iter().any(|(earlier, _)| *earlier == name) => {
                    Diagnostic::error(format!("`{name}` is set twice"))
                }
                Some(name) => {
                    sections.push((name, entry));
                    continue;
                }
                None if is_project_key(entry.name()) && !looks_like_resource(&entry.value) => {
                    continue;
                }
                None => unknown_top_level_key(entry),
            };
            self.report(problem.at(entry.key.span().clone()));
        }
        sections
    }

    fn entries_of<'n>(&mut self, section: Option<&'n Entry>) -> &'n [Entry] {
        section.map_or(&[], |entry| self.mapping(&entry.value, &format!("`{}`", entry.name())))
    }

    /// Declares each key once, from the first of these that has it.
    fn all_config(&mut self, own: Option<&Entry>, project: Option<&Node>, old: Option<&Entry>) {
        if let Some(entry) = old {
            let problem = Diagnostic::warning("`configuration` is deprecated");
            self.report(
                problem.at(entry.key.span().clone()).with_hint("move its keys to `config`"),
            );
        }
        let groups = [
            (self.entries_of(own), false),
            (project.and_then(Node::as_mapping).unwrap_or_default(), true),
            (self.entries_of(old), false),
        ];
        let mut declared = BTreeSet::new();
        for (entries, of_project) in groups {
            // A project may declare a path into a key, which is no name for a program.
            let names =
                entries.iter().filter(|entry| !of_project || !entry.name().contains(['.', '[']));
            for entry in names.filter(|entry| declared.insert(entry.name())) {
                self.config(entry, of_project);
            }
        }
    }

    fn settings(&mut self, section: &Entry) {
        let entries = self.entries_of(Some(section));
        let unknown = |key: &str| Diagnostic::warning(format!("`pulumi` has no setting `{key}`"));
        for (name, entry) in self.record(entries, &["requiredVersion"], unknown) {
            self.item(name, entry, |parser| {
                ItemKind::RequiredVersion(parser.expr(&entry.value).into())
            });
        }
    }

    /// Only a warning, since an object with these keys may be meant as data.
    fn misplaced_resource(&mut self, entry: &Entry, section: &str) {
        let keys = entry.value.as_mapping().unwrap_or_default();
        if looks_like_resource(&entry.value)
            && keys.iter().all(|field| resource::KEYS.contains(&field.name()))
        {
            let name = entry.name();
            let problem = Diagnostic::warning(format!(
                "`{name}` looks like a resource, but is in `{section}`"
            ));
            self.report(problem.at(entry.key.span().clone()).with_hint("move it to `resources`"));
        }
    }

    fn unused_settings(&mut self, main: &[Entry]) {
        for entry in main.iter().filter(|entry| PROJECT_SETTINGS.contains(&entry.name())) {
            let problem = Diagnostic::warning(format!("`{}` is ignored here", entry.name()));
            self.report(
                problem.at(entry.key.span().clone()).with_hint("move it to the project file"),
            );
        }
    }

    fn unused_sections(&mut self, project: &Node, main: &Node) {
        let file = main.span().file().name();
        for entry in project.as_mapping().unwrap_or_default() {
            let name = entry.name();
            let problem = match name {
                _ if is_project_key(name) => continue,
                _ if SECTIONS.contains(&name) || looks_like_resource(&entry.value) => {
                    Diagnostic::warning(format!("`{name}` is ignored: the program is {file}"))
                        .with_hint(format!("move it to {file}"))
                }
                _ => Diagnostic::warning(format!("unknown top-level key `{name}` is ignored"))
                    .suggesting(name, PROJECT_KEYS),
            };
            self.report(problem.at(entry.key.span().clone()));
        }
    }
}

/// An error where ignoring the key would leave resources out, and so delete them.
fn unknown_top_level_key(entry: &Entry) -> Diagnostic {
    let name = entry.name();
    // By convention, such keys exist to hold anchors.
    let is_extension = name.starts_with("x-") || name.starts_with('.');
    if looks_like_resource(&entry.value) && !is_extension {
        return Diagnostic::error(format!("`{name}` looks like a resource outside `resources`"))
            .with_hint("indent it under `resources`, or start its name with `x-` if it is none");
    }
    let near = plumb_diag::nearest(name, SECTIONS.iter().chain(&PROJECT_KEYS));
    let inner = entry.value.as_mapping().unwrap_or_default();
    let problem = match near {
        Some(&"resources") if inner.iter().any(|entry| looks_like_resource(&entry.value)) => {
            Diagnostic::error(format!("`{name}` seems to hold resources outside `resources`"))
        }
        _ => Diagnostic::warning(format!("unknown top-level key `{name}` is ignored")),
    };
    problem.suggesting(name, near)
}
