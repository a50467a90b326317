use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics, SourceFile, Span, nearest};
use plumb_model::PackageDeclaration;
use plumb_value::{PropertyMap, Value};
use plumb_yaml::{Entry, Node};
use semver::Version;

use crate::fields::{Reader, field};
use crate::version_range::VersionRange;
use crate::{Declaration, Plugins, declaration, packages};

/// The top-level keys that are settings. Any other belongs to the program, or is a mistake.
pub const PROJECT_KEYS: [&str; 16] = [
    "name",
    "runtime",
    "main",
    "description",
    "author",
    "website",
    "license",
    "config",
    "stackConfigDir",
    "template",
    "backend",
    "options",
    "packages",
    "plugins",
    "requiredPulumiVersion",
    "plumb",
];

/// The providers that come with plumb.
const FIRST_PARTY: [&str; 4] = ["databricks-native", "devzero", "kubernetes", "qdrant-cloud"];

/// `Pulumi.yaml`. Paths are as written, relative to its folder.
#[derive(Clone, Debug)]
pub struct Project {
    pub name: String,
    pub runtime: Option<Runtime>,
    pub main: Option<String>,
    pub description: Option<String>,
    pub author: Option<String>,
    pub website: Option<String>,
    pub license: Option<String>,
    /// In the file's order.
    pub config: Vec<Declaration>,
    pub stack_config_dir: Option<String>,
    pub template: Option<Node>,
    pub backend_url: Option<String>,
    /// `options.refresh: always`.
    pub refresh: bool,
    pub packages: Vec<PackageDeclaration>,
    pub plugins: Plugins,
    /// `plumb.providers`.
    pub first_party: Vec<(String, Span)>,
    pub drift: plumb_drift::RuleSet,
    /// The whole file, in which a YAML program lives too.
    pub tree: Node,
    /// For the caller to show.
    pub warnings: Diagnostics,
    required_version: Option<(VersionRange, Span)>,
}

#[derive(Clone, Debug)]
pub struct Runtime {
    pub name: String,
    pub options: PropertyMap,
    pub span: Span,
}

impl Project {
    pub fn parse(file: &Arc<SourceFile>) -> Result<Project, Diagnostics> {
        let tree = plumb_yaml::parse(file)?;
        if tree.as_mapping().is_none() {
            let found = if tree.is_null() { "nothing" } else { tree.kind() };
            let problem = Diagnostic::error(format!(
                "a project file must hold keys and values, but this holds {found}"
            ));
            return Err(problem.at(tree.span().clone()).with_hint(START_HINT).into());
        }
        let mut reader = Reader::default();
        let name = read_name(&mut reader, &tree);
        let (config, stack_config_dir) = read_config(&mut reader, &tree, &name);
        Ok(Project {
            name,
            runtime: field(&tree, "runtime").and_then(|node| read_runtime(&mut reader, node)),
            main: reader.optional_text(&tree, "main"),
            description: reader.optional_text(&tree, "description"),
            author: reader.optional_text(&tree, "author"),
            website: reader.optional_text(&tree, "website"),
            license: reader.optional_text(&tree, "license"),
            config,
            stack_config_dir,
            template: reader.section(&tree, "template", &TEMPLATE_KEYS).cloned(),
            backend_url: (reader.section(&tree, "backend", &["url"]))
                .and_then(|backend| reader.optional_text(backend, "url")),
            refresh: read_refresh(&mut reader, &tree),
            packages: packages::read_packages(&mut reader, &tree),
            plugins: packages::read_plugins(&mut reader, &tree),
            first_party: read_first_party(&mut reader, &tree),
            drift: crate::drift::read(&mut reader, &tree),
            required_version: read_required_version(&mut reader, &tree),
            warnings: reader.finish()?,
            tree,
        })
    }

    /// Checks `requiredPulumiVersion` against the Pulumi release that plumb matches.
    pub fn check_version(&self, matched: &Version) -> Result<(), Diagnostic> {
        match &self.required_version {
            Some((range, span)) if !range.contains(matched) => Err(Diagnostic::error(format!(
                "the project requires Pulumi {}, but this plumb matches Pulumi {matched}",
                span.text()
            ))
            .at(span.clone())
            .with_hint("use another release of plumb, or change `requiredPulumiVersion`")),
            _ => Ok(()),
        }
    }
}

const START_HINT: &str = "a project starts with lines such as `name: demo` and `runtime: yaml`";
const TEMPLATE_KEYS: [&str; 6] =
    ["displayName", "description", "quickstart", "important", "metadata", "config"];

fn read_name(reader: &mut Reader, tree: &Node) -> String {
    let Some(node) = field(tree, "name") else {
        let keys = tree.as_mapping().unwrap_or_default().iter().map(Entry::name);
        let hint = match nearest("name", keys).filter(|key| *key != "name") {
            Some(near) => format!("did you mean `name` where the file has `{near}`?"),
            None => START_HINT.to_owned(),
        };
        reader.report(tree, Diagnostic::error("the project has no `name`").with_hint(hint));
        return String::new();
    };
    let Some(name) = reader.text(node, "`name`") else { return String::new() };
    // The name becomes a folder of the backend, a part of every URN and a config namespace.
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.len() > 100 || !name.chars().all(is_allowed) || matches!(&*name, "" | "." | "..") {
        let problem = Diagnostic::error(format!("`{name}` cannot be the name of a project"))
            .with_hint("use 1 to 100 letters, digits, hyphens, underscores and periods");
        reader.report(node, problem);
    }
    name
}

fn read_runtime(reader: &mut Reader, node: &Node) -> Option<Runtime> {
    let span = node.span().clone();
    if let Some(name) = node.text().filter(|name| !name.is_empty()) {
        return Some(Runtime { name: name.to_owned(), options: PropertyMap::new(), span });
    }
    if node.as_mapping().is_none() {
        let problem = Diagnostic::error(
            "`runtime` must be a name such as `yaml`, or an object with `name` and `options`",
        );
        reader.report(node, problem);
        return None;
    }
    reader.object(node, "`runtime`", &["name", "options"]);
    let option =
        |entry: &Entry| -> (String, Value) { (entry.name().into(), entry.value.to_value()) };
    let options = reader.entries(node, "options").iter().map(option).collect();
    Some(Runtime { name: reader.required_text(node, "name", "`runtime`"), options, span })
}

/// `config` as a string is the old spelling of `stackConfigDir`.
fn read_config(
    reader: &mut Reader,
    tree: &Node,
    project: &str,
) -> (Vec<Declaration>, Option<String>) {
    let folder = reader.optional_text(tree, "stackConfigDir");
    let Some(old) = field(tree, "config").filter(|node| node.text().is_some()) else {
        return (declaration::read_all(reader, tree, project), folder);
    };
    if folder.is_some() {
        let problem = Diagnostic::error(
            "both `config` and `stackConfigDir` name the folder of the stack files",
        );
        reader.report(old, problem.with_hint("keep only `stackConfigDir`"));
    }
    (Vec::new(), reader.optional_text(tree, "config"))
}

fn read_refresh(reader: &mut Reader, tree: &Node) -> bool {
    let options = reader.section(tree, "options", &["refresh"]);
    let Some(node) = options.and_then(|options| field(options, "refresh")) else { return false };
    if node.text() != Some("always") {
        let problem = Diagnostic::error("`options.refresh` can only be `always`")
            .with_hint("write `refresh: always`, or remove it to refresh only when asked");
        reader.report(node, problem);
    }
    true
}

fn read_required_version(reader: &mut Reader, tree: &Node) -> Option<(VersionRange, Span)> {
    let text = reader.optional_text(tree, "requiredPulumiVersion")?;
    let node = tree.get("requiredPulumiVersion")?;
    let range = VersionRange::parse(&text);
    if range.is_none() {
        let problem = Diagnostic::error(format!("`{text}` is not a range of versions"))
            .with_hint("write one such as \">=3.100.0 <4.0.0\" or \"3.x\"");
        reader.report(node, problem);
    }
    Some((range?, node.span().clone()))
}

fn read_first_party(reader: &mut Reader, tree: &Node) -> Vec<(String, Span)> {
    let Some(settings) = reader.section(tree, "plumb", &["providers", "drift", "dependsOn"]) else {
        return Vec::new();
    };
    let mut listed = Vec::new();
    for provider in reader.list(settings, "providers") {
        match reader.text(provider, "a provider's name") {
            Some(name) if FIRST_PARTY.contains(&name.as_str()) => {
                listed.push((name, provider.span().clone()));
            }
            Some(name) => {
                let message = format!("this release of plumb has no first-party provider `{name}`");
                let problem = Diagnostic::error(message)
                    .with_hint("remove it from `plumb.providers` to use the official plugin");
                reader.report(provider, problem.suggesting(&name, FIRST_PARTY));
            }
            None => {}
        }
    }
    listed
}
