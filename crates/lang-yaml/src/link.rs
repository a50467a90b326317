//! Ties a template to a stack: each name to what it means, and each token to its plugin.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{PackageSpec, Settings};
use plumb_schema::PackageSchema;

use crate::datum::Datum;
use crate::eval::undeclared_config;
use crate::graph::Graph;
use crate::packages::{Catalog, Member};
use crate::syntax::{ConfigDeclaration, ExprKind, Item, ItemKind, Template};

const BUILT_IN_VARIABLE: &str = "pulumi";

/// The most items of a cycle that its error names.
const MAX_CYCLE_SHOWN: usize = 12;

/// What the `pulumi` variable tells a program, beyond the project's and the stack's names.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub organization: String,
    /// The program's folder.
    pub directory: String,
    /// The project's folder.
    pub root_directory: String,
    /// Packages that the program's folder declares. The project's `packages` come first.
    pub packages: BTreeMap<String, PackageSpec>,
}

/// A template, made ready to evaluate for one stack.
pub struct Linked {
    pub(crate) template: Arc<Template>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) graph: Graph,
    /// By mention.
    pub(crate) targets: Vec<Target>,
    /// By token use.
    pub(crate) bindings: Vec<Binding>,
    pub(crate) problems: Diagnostics,
}

pub(crate) enum Target {
    Item(usize),
    Value(Arc<Datum>),
    Missing,
    /// In the default of a config key that has a value.
    Unused,
}

#[derive(Clone, Default)]
pub(crate) struct Binding {
    pub plugin: Option<Arc<PackageSpec>>,
    /// The item marked `defaultProvider` that serves this use.
    pub default_provider: Option<usize>,
    pub member: Option<Member>,
}

impl Linked {
    pub fn new(template: Arc<Template>, settings: Arc<Settings>, around: &Surroundings) -> Linked {
        let mut linker = Linker {
            template: &template,
            settings: &settings,
            bindings: vec![Binding::default(); template.token_uses.len()],
            problems: template.problems.clone(),
        };
        let targets = linker.targets(around);
        linker.choose_default_providers();
        let graph = linker.graph(&targets);
        linker.choose_plugins(&graph.order, around);
        let Linker { bindings, problems, .. } = linker;
        Linked { template, settings, graph, targets, bindings, problems }
    }

    /// The packages whose schemas [`Linked::bind`] needs.
    pub fn packages(&self) -> Vec<PackageSpec> {
        let mut plugins: Vec<&PackageSpec> = Vec::new();
        for plugin in self.bindings.iter().filter_map(|binding| binding.plugin.as_deref()) {
            if !plugins.contains(&plugin) {
                plugins.push(plugin);
            }
        }
        plugins.into_iter().cloned().collect()
    }

    /// Finds every type and function in the schemas. A failure to load one is reported once, at
    /// the package's first use.
    pub fn bind(
        &mut self,
        schemas: impl IntoIterator<Item = (PackageSpec, Result<Arc<dyn PackageSchema>, Diagnostic>)>,
    ) {
        let mut catalogs: Vec<(PackageSpec, Result<Catalog, Option<Diagnostic>>)> = (schemas
            .into_iter())
        .map(|(plugin, schema)| (plugin, schema.map(Catalog::new).map_err(Some)))
        .collect();
        offer_known_packages(&mut catalogs, &self.settings);
        for (binding, token_use) in self.bindings.iter_mut().zip(&self.template.token_uses) {
            let Some(plugin) = binding.plugin.as_deref() else {
                continue;
            };
            let Some((_, catalog)) = catalogs.iter_mut().find(|(known, _)| known == plugin) else {
                let message = format!("the schema of `{}` was not loaded", plugin.package());
                self.problems.push(Diagnostic::error(message).at(token_use.span.clone()));
                continue;
            };
            match catalog.as_mut().map(|catalog| catalog.find(token_use)) {
                Ok(Ok(member)) => binding.member = Some(member),
                Ok(Err(problem)) => self.problems.push(problem),
                Err(unreported) => self.problems.extend(unreported.take().map(|problem| {
                    let span = problem.span.clone().unwrap_or_else(|| token_use.span.clone());
                    problem.at(span)
                })),
            }
        }
    }

    /// Whether linking for `settings` would give the same result.
    pub fn suits(&self, settings: &Settings) -> bool {
        let own = &self.settings;
        (&own.project, &own.stack, &own.packages)
            == (&settings.project, &settings.stack, &settings.packages)
            && own.config == settings.config
    }

    /// The names that a reference can start with.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let prefix = format!("{}:", self.settings.project);
        let config =
            (self.settings.config.keys()).map(move |key| key.strip_prefix(&prefix).unwrap_or(key));
        let items = self.template.items.iter().filter(|item| is_named(item));
        items.map(|item| &*item.name).chain(config).chain([BUILT_IN_VARIABLE])
    }
}

/// The key in the stack's config for a name that a program uses.
pub(crate) fn config_key(project: &str, name: &str) -> String {
    if name.contains(':') { name.to_owned() } else { format!("{project}:{name}") }
}

impl ConfigDeclaration {
    pub(crate) fn stack_key(&self, project: &str, item: &Item) -> String {
        config_key(project, self.key.as_deref().filter(|key| !key.is_empty()).unwrap_or(&item.name))
    }
}

/// The items that this one reads, once for each use.
pub(crate) fn dependencies_of<'a>(
    item: &Item,
    targets: &'a [Target],
    bindings: &'a [Binding],
) -> impl Iterator<Item = usize> + use<'a> {
    let mentioned = targets[item.mentions.clone()].iter().filter_map(|target| match target {
        Target::Item(index) => Some(*index),
        _ => None,
    });
    let bindings = bindings[item.token_uses.clone()].iter();
    mentioned.chain(bindings.filter_map(|binding| binding.default_provider))
}

fn is_named(item: &Item) -> bool {
    matches!(item.kind, ItemKind::Config(_) | ItemKind::Variable(_) | ItemKind::Resource(_))
}

struct Linker<'a> {
    template: &'a Template,
    settings: &'a Settings,
    bindings: Vec<Binding>,
    problems: Diagnostics,
}

impl<'a> Linker<'a> {
    fn names(&mut self) -> BTreeMap<&'a str, usize> {
        let items = &self.template.items;
        let mut names = BTreeMap::new();
        for (index, item) in items.iter().enumerate().filter(|(_, item)| is_named(item)) {
            let (name, noun) = (&*item.name, item.kind.noun());
            let message = match names.entry(name) {
                _ if name == BUILT_IN_VARIABLE => format!("the name `{name}` is reserved"),
                Entry::Vacant(vacant) => {
                    vacant.insert(index);
                    continue;
                }
                Entry::Occupied(taken) => {
                    let other = &items[*taken.get()];
                    let (other_noun, place) = (other.kind.noun(), &other.span);
                    format!("`{name}` is already the name of the {other_noun} at {place}")
                }
            };
            let hint = match item.kind {
                ItemKind::Resource(_) => format!("rename it, and keep its URN with `name: {name}`"),
                _ => format!("rename this {noun}"),
            };
            self.problems.push(Diagnostic::error(message).at(item.span.clone()).with_hint(hint));
        }
        names
    }

    fn targets(&mut self, around: &Surroundings) -> Vec<Target> {
        let Settings { project, stack, config, .. } = self.settings;
        let names = self.names();
        let mut declared = BTreeMap::new();
        let mut unused = vec![false; self.template.mentions.len()];
        for (index, item) in self.template.items.iter().enumerate() {
            match &item.kind {
                ItemKind::Config(declaration) => {
                    declared.entry(config_key(project, &item.name)).or_insert(index);
                    let is_set = config.contains_key(&declaration.stack_key(project, item));
                    unused[item.mentions.clone()].fill(is_set);
                }
                ItemKind::Variable(_) if self.is_overridden(item) => {
                    let name = &item.name;
                    let message = format!("the config key `{name}` overrides this variable");
                    let hint = format!("rename the variable, or run `plumb config rm {name}`");
                    let problem = Diagnostic::warning(message).at(item.span.clone());
                    self.problems.push(problem.with_hint(hint));
                }
                _ => {}
            }
        }
        let facts = [
            ("cwd", &around.directory),
            ("organization", &around.organization),
            ("project", project),
            ("rootDirectory", &around.root_directory),
            ("stack", stack),
        ];
        let mut facts = Datum::record(facts.map(|(key, text)| (key, Datum::text(text.as_str()))));
        facts.literal = true;
        let mut values = BTreeMap::from([(BUILT_IN_VARIABLE, Arc::new(facts))]);
        let mut target = |name: &'a str| {
            let item =
                names.get(name).filter(|item| !self.is_overridden(&self.template.items[**item]));
            if let Some(item) = item {
                return Target::Item(*item);
            } else if let Some(value) = values.get(name) {
                return Target::Value(value.clone());
            }
            let key = config_key(project, name);
            match (declared.get(&key), config.get(&key)) {
                (Some(item), _) => Target::Item(*item),
                (None, Some(value)) => {
                    let value = values.entry(name).or_insert(Arc::new(undeclared_config(value)));
                    Target::Value(value.clone())
                }
                (None, None) => Target::Missing,
            }
        };
        (self.template.mentions.iter().zip(unused))
            .map(|(mention, unused)| if unused { Target::Unused } else { target(&mention.name) })
            .collect()
    }

    /// Pulumi lets a stack's config take the place of a variable of the same name.
    fn is_overridden(&self, item: &Item) -> bool {
        matches!(item.kind, ItemKind::Variable(_))
            && self.settings.config.contains_key(&config_key(&self.settings.project, &item.name))
    }

    /// The items marked `defaultProvider` and their token uses, by package.
    fn default_providers(&mut self) -> BTreeMap<&'a str, (usize, usize)> {
        let mut providers = BTreeMap::new();
        for (index, item) in self.template.items.iter().enumerate() {
            if let ItemKind::Resource(resource) = &item.kind
                && let Some(token_use) =
                    resource.resource_type.filter(|_| resource.default_provider)
                && let Some(package) = self.template.token_uses[token_use].provided_package()
                && let Some((earlier, _)) = providers.insert(package, (index, token_use))
            {
                let (earlier, name) = (&self.template.items[earlier], &item.name);
                let message = format!("`{name}` is the default provider of `{package}`, not this");
                let problem = Diagnostic::warning(message).at(earlier.span.clone());
                self.problems.push(problem.with_hint("keep `defaultProvider` on one of them"));
            }
        }
        providers
    }

    fn choose_default_providers(&mut self) {
        let providers = self.default_providers();
        let token_uses = &self.template.token_uses;
        for item in self.template.items.iter().take_while(|_| !providers.is_empty()) {
            for index in item.token_uses.clone() {
                let own = &token_uses[index];
                let Some(&(provider, provider_use)) = (own.token.split(':').next())
                    .filter(|_| !own.has_provider && own.provided_package().is_none())
                    .and_then(|package| providers.get(package))
                else {
                    continue;
                };
                let (theirs, name) =
                    (&token_uses[provider_use], &self.template.items[provider].name);
                let problem = if own.is_function && !is_whole_variable(item, index) {
                    Diagnostic::warning(format!(
                        "this call does not use the default provider `{name}`"
                    ))
                    .with_hint("make it a variable of its own, or set its `options.provider`")
                } else if (own.version.is_some() && own.version != theirs.version)
                    || (own.download_url.is_some() && own.download_url != theirs.download_url)
                {
                    Diagnostic::error(format!("the default provider `{name}` has another plugin"))
                        .with_hint(
                            "remove `version` and `pluginDownloadURL` here, or set `provider`",
                        )
                } else {
                    self.bindings[index].default_provider = Some(provider);
                    continue;
                };
                self.problems.push(problem.at(own.span.clone()));
            }
        }
    }

    fn graph(&mut self, targets: &[Target]) -> Graph {
        let items = &self.template.items;
        let is_requirement =
            |index: &usize| matches!(items[*index].kind, ItemKind::RequiredVersion(_));
        let is_resource = |index: &usize| matches!(items[*index].kind, ItemKind::Resource(_));
        let of_item = |item| dependencies_of(item, targets, &self.bindings).collect();
        let dependencies: Vec<Vec<usize>> = items.iter().map(of_item).collect();
        let all = 0..items.len();
        let roots =
            all.clone().filter(is_requirement).chain(all.clone().filter(is_resource)).chain(all);
        let graph = Graph::new(&dependencies, roots);
        for cycle in &graph.cycles {
            let problem = self.cycle_error(cycle, targets);
            self.problems.push(problem);
        }
        graph
    }

    fn cycle_error(&self, cycle: &[usize], targets: &[Target]) -> Diagnostic {
        let items = &self.template.items;
        let (first, last) = (&items[cycle[0]], &items[cycle[cycle.len() - 1]]);
        let mut chain: Vec<String> =
            cycle.iter().take(MAX_CYCLE_SHOWN).map(|item| items[*item].name.to_string()).collect();
        if cycle.len() > MAX_CYCLE_SHOWN {
            chain.push(format!("({} more)", cycle.len() - MAX_CYCLE_SHOWN));
        }
        chain.push(first.name.to_string());
        let closing = (last.mentions.clone())
            .find(|mention| matches!(targets[*mention], Target::Item(item) if item == cycle[0]));
        let (span, hint) = match closing {
            Some(mention) => {
                (&self.template.mentions[mention].span, "remove one of the references")
            }
            None => (&last.span, "it needs its default provider; give it `options.provider`"),
        };
        let (noun, name, chain) = (first.kind.noun(), &first.name, chain.join(" -> "));
        Diagnostic::error(format!("{noun} `{name}` depends on itself through a cycle: {chain}"))
            .at(span.clone())
            .with_hint(hint)
    }

    /// As in Pulumi, a package's usual plugin is the declared one, or else that of its first use.
    fn choose_plugins(&mut self, order: &[usize], around: &Surroundings) {
        let Template { items, token_uses, .. } = self.template;
        let declared = |name: &str| self.settings.packages.get(name).or(around.packages.get(name));
        let mut usual: BTreeMap<&str, Arc<PackageSpec>> = BTreeMap::new();
        for index in order.iter().flat_map(|item| items[*item].token_uses.clone()) {
            let own = &token_uses[index];
            let Some(package) = own.package(|name| declared(name).is_some()) else {
                self.problems.push(own.malformed());
                continue;
            };
            let provider = self.bindings[index].default_provider;
            let chooser = match provider.map(|provider| &items[provider].kind) {
                Some(ItemKind::Resource(provider)) => provider.resource_type.unwrap_or(index),
                _ => index,
            };
            let chooser = &token_uses[chooser];
            let usual = usual.entry(package).or_insert_with(|| match declared(package) {
                Some(plugin) => Arc::new(plugin.clone()),
                None => {
                    let bare = Arc::new(PackageSpec::named(package));
                    chooser.plugin(&bare).unwrap_or(bare)
                }
            });
            match chooser.plugin(usual) {
                Ok(plugin) => self.bindings[index].plugin = Some(plugin),
                Err(problem) => self.problems.push(problem),
            }
        }
    }
}

/// Whether `item` is a variable that consists of this call: the only kind that Pulumi gives a
/// default provider.
fn is_whole_variable(item: &Item, token_use: usize) -> bool {
    matches!(&item.kind, ItemKind::Variable(expr)
        if matches!(&expr.kind, ExprKind::Invoke(invoke) if invoke.function == token_use))
}

/// A package that cannot be had may be a misspelling of one that can.
fn offer_known_packages(
    catalogs: &mut [(PackageSpec, Result<Catalog, Option<Diagnostic>>)],
    settings: &Settings,
) {
    let loaded = catalogs.iter().filter(|(_, catalog)| catalog.is_ok());
    let loaded = loaded.map(|(plugin, _)| plugin.package());
    let known =
        loaded.chain(settings.packages.keys().map(String::as_str)).chain(["host", "pulumi"]);
    let known: Vec<String> = known.map(String::from).collect();
    for (plugin, catalog) in catalogs {
        let Err(Some(problem)) = catalog else {
            continue;
        };
        let near = plumb_diag::nearest(plugin.package(), &known);
        if let Some(near) = near.filter(|near| *near != plugin.package()) {
            let rest = problem.hint.take().map(|hint| format!("\n{hint}")).unwrap_or_default();
            problem.hint = Some(format!("did you mean the package `{near}`?{rest}"));
        }
    }
}
