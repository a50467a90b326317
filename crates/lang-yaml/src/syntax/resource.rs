use plumb_diag::{Diagnostic, Span};
use plumb_value::PropertyPath;
use plumb_yaml::{Entry, Node};

use super::{Expr, Item, ItemKind, Parser, TokenUse};

pub(crate) const STACK_REFERENCE: &str = "pulumi:pulumi:StackReference";

pub(super) const KEYS: &[&str] =
    &["type", "name", "properties", "options", "get", "defaultProvider"];

const OPTIONS: &[&str] = &[
    "additionalSecretOutputs",
    "aliases",
    "customTimeouts",
    "deleteBeforeReplace",
    "deletedWith",
    "dependsOn",
    "envVarMappings",
    "hideDiffs",
    "ignoreChanges",
    "import",
    "parent",
    "pluginDownloadURL",
    "protect",
    "provider",
    "providers",
    "replaceOnChanges",
    "replaceWith",
    "replacementTrigger",
    "retainOnDelete",
    "version",
];

/// The options that mean something for a resource that is only read.
const READ_OPTIONS: &[&str] = &[
    "additionalSecretOutputs",
    "dependsOn",
    "parent",
    "pluginDownloadURL",
    "provider",
    "providers",
    "version",
];

#[derive(Default)]
pub(crate) struct ResourceDeclaration {
    /// Its place in the template's token uses; `None` if it has no usable `type`.
    pub resource_type: Option<usize>,
    /// The name in the URN, where it differs from the item's.
    pub name: Option<Box<str>>,
    pub default_provider: bool,
    pub properties: Option<Expr>,
    pub lookup: Option<Box<Lookup>>,
    pub options: Option<Box<Options>>,
}

/// The `get` of a resource that is read rather than managed.
pub(crate) struct Lookup {
    pub id: Expr,
    pub state: Option<Expr>,
}

pub(crate) type PathList = Vec<(PropertyPath, Span)>;

#[derive(Default)]
pub(crate) struct Options {
    pub additional_secret_outputs: Vec<(String, Span)>,
    pub aliases: Option<Expr>,
    pub custom_timeouts: Vec<(&'static str, Expr)>,
    pub delete_before_replace: Option<Expr>,
    pub deleted_with: Option<Expr>,
    pub depends_on: Option<Expr>,
    pub environment_mappings: Option<Expr>,
    pub hide_diffs: PathList,
    pub ignore_changes: PathList,
    pub import: Option<Expr>,
    pub parent: Option<Expr>,
    pub protect: Option<Expr>,
    pub provider: Option<Expr>,
    pub providers: Option<Expr>,
    pub replace_on_changes: PathList,
    pub replace_with: Option<Expr>,
    pub replacement_trigger: Option<Expr>,
    pub retain_on_delete: Option<Expr>,
}

/// A name for the resource behind `fn::stackReference` that no YAML file can hold.
pub(super) fn hidden_name(stack: &str) -> String {
    format!("\0{stack}")
}

impl Parser {
    pub(super) fn resource(&mut self, entry: &Entry) {
        self.item(entry.name(), entry, |parser| {
            ItemKind::Resource(Box::new(parser.resource_declaration(entry)))
        });
    }

    fn resource_declaration(&mut self, entry: &Entry) -> ResourceDeclaration {
        let name = entry.name();
        let mut resource = ResourceDeclaration::default();
        let mut resource_type = TokenUse::resource("", entry.key.span());
        let entries = entry.value.as_mapping().unwrap_or_default();
        let fields = self.record(entries, KEYS, |key| unknown_key(key, entry));
        for (key, Entry { value, .. }) in &fields {
            match *key {
                "type" => {
                    resource_type.token =
                        self.fixed_text(value, "`type`").unwrap_or_default().into();
                    resource_type.span = value.span().clone();
                }
                "name" => resource.name = self.fixed_text(value, "`name`").map(Into::into),
                "properties" => resource.properties = Some(self.expr(value)),
                "options" => resource.options = Some(self.options(value, &mut resource_type)),
                "get" => resource.lookup = self.lookup(value),
                _ => {
                    resource.default_provider =
                        self.fixed_bool(value, "`defaultProvider`").unwrap_or_default();
                }
            }
        }
        resource.name.take_if(|name| name.is_empty());
        let field = |wanted| fields.iter().find(|(key, _)| *key == wanted).map(|(_, entry)| *entry);
        self.check_combination(&resource_type.token, field("defaultProvider"), field("get"));
        if let (Some(get), Some(properties)) = (field("get"), field("properties"))
            && !properties.value.is_null()
            && properties.value.as_mapping().is_none_or(|entries| !entries.is_empty())
        {
            let problem = Diagnostic::error(format!("`{name}` has both `get` and `properties`"))
                .with_hint(
                    "`get` reads a resource that exists; put what helps to find it in `get.state`",
                );
            self.report(problem.at(get.key.span().clone()));
        }
        if let Some(options) = field("options")
            && (resource.lookup.is_some() || &*resource_type.token == STACK_REFERENCE)
        {
            self.vet_read_options(&options.value);
        }
        if name.is_empty() && resource.name.is_none() {
            self.report(Diagnostic::error("a resource needs a name").at(entry.key.span().clone()));
        }
        if !resource_type.token.is_empty() {
            resource.resource_type = Some(self.use_token(resource_type));
        } else if field("type").is_none_or(|entry| entry.value.text() == Some("")) {
            let problem = Diagnostic::error(format!("resource `{name}` has no `type`"))
                .with_hint("add one beneath its name, such as `type: host:File`");
            self.report(problem.at(entry.key.span().clone()));
        }
        resource
    }

    fn check_combination(&mut self, token: &str, default: Option<&Entry>, get: Option<&Entry>) {
        let is_provider = token.starts_with("pulumi:providers:");
        if let Some(entry) = default.filter(|_| !is_provider) {
            let problem = Diagnostic::error("only a provider can have `defaultProvider`")
                .with_hint("to choose this resource's provider, set `options.provider`");
            self.report(problem.at(entry.key.span().clone()));
        }
        if let Some(entry) = get.filter(|_| is_provider) {
            let problem = Diagnostic::error("a provider cannot be read with `get`");
            self.report(problem.at(entry.key.span().clone()));
        }
    }

    fn vet_read_options(&mut self, options: &Node) {
        for entry in options.as_mapping().unwrap_or_default() {
            let option = entry.name();
            if OPTIONS.contains(&option) && !READ_OPTIONS.contains(&option) {
                let message = format!("`{option}` has no effect on a resource that is only read");
                let problem = Diagnostic::warning(message).with_hint("remove it");
                self.report(problem.at(entry.key.span().clone()));
            }
        }
    }

    fn lookup(&mut self, node: &Node) -> Option<Box<Lookup>> {
        let entries = self.mapping(node, "`get`");
        let unknown = |key: &str| Diagnostic::warning(format!("`get` ignores `{key}`"));
        let (mut id, mut state) = (None, None);
        for (key, entry) in self.record(entries, &["id", "state"], unknown) {
            *(if key == "id" { &mut id } else { &mut state }) = Some(self.expr(&entry.value));
        }
        let id = id.unwrap_or_else(|| {
            let problem = Diagnostic::error("`get` has no `id`")
                .with_hint("add the ID of the resource to read");
            self.report(problem.at(node.span().clone()));
            Expr { span: node.span().clone(), kind: super::ExprKind::Invalid }
        });
        Some(Box::new(Lookup { id, state }))
    }

    fn options(&mut self, node: &Node, resource_type: &mut TokenUse) -> Box<Options> {
        let mut options = Box::<Options>::default();
        let entries = self.mapping(node, "`options`");
        let unknown = |key: &str| Diagnostic::error(format!("there is no resource option `{key}`"));
        for (key, Entry { value, .. }) in self.record(entries, OPTIONS, unknown) {
            match key {
                "additionalSecretOutputs" => {
                    options.additional_secret_outputs = self.names(value, key);
                }
                "aliases" => options.aliases = Some(self.expr(value)),
                "customTimeouts" => options.custom_timeouts = self.timeouts(value),
                "deleteBeforeReplace" => options.delete_before_replace = Some(self.expr(value)),
                "deletedWith" => options.deleted_with = Some(self.expr(value)),
                "dependsOn" => options.depends_on = Some(self.expr(value)),
                "envVarMappings" => options.environment_mappings = Some(self.expr(value)),
                "hideDiffs" => options.hide_diffs = self.paths(value, key),
                "ignoreChanges" => options.ignore_changes = self.paths(value, key),
                "import" => options.import = Some(self.expr(value)),
                "parent" => options.parent = Some(self.expr(value)),
                "pluginDownloadURL" => {
                    resource_type.download_url =
                        self.fixed_text(value, "`pluginDownloadURL`").map(Into::into);
                }
                "protect" => options.protect = Some(self.expr(value)),
                "provider" => options.provider = Some(self.expr(value)),
                "providers" => options.providers = Some(self.expr(value)),
                "replaceOnChanges" => options.replace_on_changes = self.paths(value, key),
                "replaceWith" => options.replace_with = Some(self.expr(value)),
                "replacementTrigger" => options.replacement_trigger = Some(self.expr(value)),
                "retainOnDelete" => options.retain_on_delete = Some(self.expr(value)),
                _ => resource_type.version = self.version(value),
            }
        }
        resource_type.has_provider = options.provider.is_some();
        options
    }

    fn timeouts(&mut self, node: &Node) -> Vec<(&'static str, Expr)> {
        let entries = self.mapping(node, "`customTimeouts`");
        let unknown = |key: &str| Diagnostic::warning(format!("there is no `{key}` timeout"));
        let fields = self.record(entries, &["create", "update", "delete", "read"], unknown);
        fields.into_iter().map(|(key, entry)| (key, self.expr(&entry.value))).collect()
    }

    fn names(&mut self, node: &Node, option: &str) -> Vec<(String, Span)> {
        if node.as_sequence().is_none() && !node.is_null() {
            let problem =
                Diagnostic::error(format!("`{option}` must be a list, not {}", node.kind()));
            self.report(problem.at(node.span().clone()).with_hint("put it in square brackets"));
        }
        let what = format!("an entry of `{option}`");
        (node.as_sequence().unwrap_or_default().iter())
            .filter_map(|item| Some((self.fixed_text(item, &what)?, item.span().clone())))
            .collect()
    }

    fn paths(&mut self, node: &Node, option: &str) -> PathList {
        let mut paths = PathList::new();
        for (text, span) in self.names(node, option) {
            let message = match text.parse::<PropertyPath>() {
                Ok(path) if !path.0.is_empty() => {
                    paths.push((path, span));
                    continue;
                }
                Ok(_) => format!("an entry of `{option}` is empty"),
                Err(error) => error.to_string(),
            };
            let hint = "a path looks like `tags`, `rules[*].port` or `labels[\"a.b\"]`";
            self.report(Diagnostic::error(message).at(span).with_hint(hint));
        }
        paths
    }

    /// Declares the resources that `fn::stackReference` reads.
    pub(super) fn declare_referenced_stacks(&mut self) {
        for (stack, node) in std::mem::take(&mut self.referenced_stacks) {
            let token_use = self.use_token(TokenUse::resource(STACK_REFERENCE, node.span()));
            self.template.items.push(Item {
                name: hidden_name(&stack).into(),
                span: node.span().clone(),
                kind: ItemKind::Resource(Box::new(ResourceDeclaration {
                    resource_type: Some(token_use),
                    name: Some(stack.into()),
                    ..ResourceDeclaration::default()
                })),
                mentions: 0..0,
                token_uses: token_use..token_use + 1,
                node: None,
                secrets: Box::default(),
            });
        }
    }
}

/// Whether a node reads as the declaration of a resource.
pub(super) fn looks_like_resource(node: &Node) -> bool {
    let has = |key| node.get(key).is_some();
    (node.get("type").and_then(Node::text))
        .is_some_and(|token| token.contains(':') || has("properties") || has("options"))
}

fn unknown_key(key: &str, resource: &Entry) -> Diagnostic {
    let name = resource.name();
    if matches!(key, "condition" | "metadata") {
        return Diagnostic::warning(format!("`{key}` has no effect on resource `{name}`"))
            .with_hint("if it is an input, move it under `properties`");
    }
    let problem = Diagnostic::error(format!("resource `{name}` has an unknown key `{key}`"));
    if resource.value.get(key).is_some_and(looks_like_resource) {
        problem.with_hint(format!("it looks like a resource; indent it as far as `{name}`"))
    } else if let Some(near) = plumb_diag::nearest(key, KEYS) {
        problem.with_hint(format!("did you mean `{near}`?"))
    } else if let Some(option) = plumb_diag::nearest(key, OPTIONS) {
        problem.with_hint(format!("`{option}` belongs under `options`"))
    } else {
        problem.with_hint("if it is an input, move it under `properties`")
    }
}
