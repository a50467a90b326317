//! From the tokens that a program writes to the types and functions of packages.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::PackageSpec;
use plumb_schema::{FunctionSchema, PackageSchema, ResourceSchema};
use plumb_value::{PropertyPath, TypeToken};

use crate::paths;
use crate::syntax::TokenUse;
use crate::types::Package;

/// Types that a schema lists, though only the SDKs of other languages implement them.
const SDK_ONLY_TYPES: &[(&str, &str)] = &[
    ("kubernetes:apiextensions.k8s.io:CustomResource", "kubernetes:yaml/v2:ConfigGroup"),
    ("kubernetes:helm.sh/v2:Chart", "kubernetes:helm.sh/v4:Chart"),
    ("kubernetes:helm.sh/v3:Chart", "kubernetes:helm.sh/v4:Chart"),
    ("kubernetes:kustomize:Directory", "kubernetes:kustomize/v2:Directory"),
    ("kubernetes:yaml:ConfigFile", "kubernetes:yaml/v2:ConfigFile"),
    ("kubernetes:yaml:ConfigGroup", "kubernetes:yaml/v2:ConfigGroup"),
];

/// Where a Kubernetes provider has this type, it describes every kind that a CRD brings.
const CUSTOM_KIND: &str = "kubernetes:index:CustomKind";

/// A resource type, with the options that its schema implies.
pub(crate) struct ResourceType {
    pub token: TypeToken,
    pub schema: Arc<ResourceSchema>,
    pub package: Package,
    pub replace_on_changes: Vec<PropertyPath>,
    pub secret_outputs: Vec<String>,
}

pub(crate) struct Function {
    pub schema: Arc<FunctionSchema>,
    pub package: Package,
}

#[derive(Clone)]
pub(crate) enum Member {
    Resource(Arc<ResourceType>),
    Function(Arc<Function>),
}

impl ResourceType {
    /// The package whose provider serves it, or that it provides.
    pub fn package_name(&self) -> &str {
        self.token.provided_package().unwrap_or(self.token.package())
    }
}

impl TokenUse {
    pub fn provided_package(&self) -> Option<&str> {
        self.token.strip_prefix("pulumi:providers:").filter(|_| !self.is_function)
    }

    fn is_well_formed(&self) -> bool {
        let mut parts = self.token.split(':');
        (2..=3).contains(&parts.clone().count())
            && parts.next().is_some_and(|package| !package.is_empty())
            && parts.next_back().is_some_and(|name| !name.is_empty())
    }

    /// The package to look in. For a Terraform name such as `random_id`, that is a guess, made
    /// only among the project's `declared` packages so that it never causes a download.
    pub fn package(&self, declared: impl Fn(&str) -> bool) -> Option<&str> {
        if self.is_well_formed() {
            return self.provided_package().or(self.token.split(':').next());
        }
        self.token.split(['_', ':']).next().filter(|guess| declared(guess))
    }

    /// The plugin for this use of a package whose usual plugin is `usual`.
    pub fn plugin(&self, usual: &Arc<PackageSpec>) -> Result<Arc<PackageSpec>, Diagnostic> {
        let version = self.version.as_deref().filter(|own| Some(*own) != usual.package_version());
        let url = (self.download_url.as_deref())
            .filter(|own| !own.is_empty() && Some(*own) != usual.download_url.as_deref());
        if version.is_none() && url.is_none() {
            return Ok(usual.clone());
        }
        let mut spec = PackageSpec::clone(usual);
        if let Some(version) = version {
            if let Some(declared) = &spec.parameterization {
                let (name, declared) = (&declared.name, &declared.version);
                let message = format!("`packages` has `{name}` at {declared}, not {version}");
                return Err(Diagnostic::error(message).at(self.span.clone()).with_hint(
                    "remove the `version` option, or change the version in `packages`",
                ));
            }
            spec.version = Some(version.clone());
            spec.checksums.clear();
        }
        spec.download_url = url.map(str::to_owned).or(spec.download_url);
        Ok(Arc::new(spec))
    }

    pub fn malformed(&self) -> Diagnostic {
        let (noun, example) = match self.is_function {
            true => ("a function", "`package:getName` or `package:module:getName`"),
            false => ("a resource type", "`package:Name` or `package:module:Name`"),
        };
        Diagnostic::error(format!("`{}` is not {noun}", self.token))
            .at(self.span.clone())
            .with_hint(format!("write {example}"))
    }
}

/// The full token of a resource type as a program may write it, such as `aws:s3:Bucket`.
pub fn full_resource_token(
    schema: Arc<dyn PackageSchema>,
    token: &str,
) -> Result<String, Diagnostic> {
    Ok(match Catalog::new(schema).search(token, false)? {
        Member::Resource(found) => found.token.to_string(),
        Member::Function(found) => found.schema.token.clone(),
    })
}

/// Looks tokens up in one package, each once.
pub(crate) struct Catalog {
    package: Package,
    /// Resource tokens, then function tokens, by their lower-case spelling.
    folded: [OnceCell<BTreeMap<String, String>>; 2],
    found: [BTreeMap<String, Result<Member, Diagnostic>>; 2],
}

impl Catalog {
    pub fn new(package: Package) -> Self {
        Catalog { package, folded: Default::default(), found: Default::default() }
    }

    pub fn find(&mut self, token_use: &TokenUse) -> Result<Member, Diagnostic> {
        let table = usize::from(token_use.is_function);
        let found = self.found[table].get(&*token_use.token).cloned().unwrap_or_else(|| {
            let found = self.search(&token_use.token, token_use.is_function);
            self.found[table].insert(token_use.token.to_string(), found.clone());
            found
        });
        found.map_err(|problem| problem.at(token_use.span.clone()))
    }

    fn search(&self, token: &str, is_function: bool) -> Result<Member, Diagnostic> {
        if let Some((_, instead)) = SDK_ONLY_TYPES.iter().find(|(known, _)| *known == token) {
            return Err(Diagnostic::error(format!("`{token}` cannot be used from YAML"))
                .with_hint(format!("use `{instead}`")));
        }
        let found = match TypeToken::from(token).is_provider() && !is_function {
            true => self.package.provider().map(|schema| Some(self.resource(token, schema))),
            false => self.resolve(token, is_function),
        };
        found
            .map_err(|cause| {
                Diagnostic::error(format!("the schema of `{token}` is faulty: {cause}"))
            })?
            .ok_or_else(|| self.not_found(token, is_function))
    }

    /// Tries `a:C` as `a:index:C`, and `a:b:C` as `a:b/c:C`, in any case, as Pulumi does.
    fn resolve(&self, token: &str, is_function: bool) -> Result<Option<Member>, String> {
        let (package, module, name) = match token.split(':').collect::<Vec<_>>()[..] {
            [package, name] => (package, "index", name),
            [package, module, name] => (package, module, name),
            _ => return Ok(None),
        };
        let candidates = [
            token.to_owned(),
            format!("{package}:{module}:{name}"),
            format!("{package}:{module}/{}:{name}", name.to_lowercase()),
        ];
        for candidate in candidates {
            let spelled = || self.tokens(is_function).get(&candidate.to_lowercase());
            if let Some(member) = self.member(&candidate, is_function)? {
                return Ok(Some(member));
            } else if let Some(token) = spelled() {
                return self.member(token, is_function);
            }
        }
        if !is_function && module.split_once('/').is_some_and(|(group, _)| group.contains('.')) {
            return Ok(self.package.resource(CUSTOM_KIND)?.map(|it| self.resource(token, it)));
        }
        Ok(None)
    }

    fn member(&self, token: &str, is_function: bool) -> Result<Option<Member>, String> {
        let package = self.package.clone();
        Ok(match is_function {
            true => (self.package.function(token)?)
                .map(|schema| Member::Function(Arc::new(Function { schema, package }))),
            false => (self.package.resource(token)?)
                .map(|schema| self.resource(&schema.token.clone(), schema)),
        })
    }

    fn resource(&self, token: &str, schema: Arc<ResourceSchema>) -> Member {
        let secrets = schema.outputs.properties.iter().filter(|(_, property)| property.secret);
        Member::Resource(Arc::new(ResourceType {
            token: token.into(),
            replace_on_changes: paths::replacing(&schema.outputs, &self.package),
            secret_outputs: secrets.map(|(name, _)| name.clone()).collect(),
            package: self.package.clone(),
            schema,
        }))
    }

    fn tokens(&self, functions: bool) -> &BTreeMap<String, String> {
        self.folded[usize::from(functions)].get_or_init(|| {
            let tokens = match functions {
                true => self.package.function_tokens(),
                false => self.package.resource_tokens(),
            };
            tokens.into_iter().map(|token| (token.to_lowercase(), token)).collect()
        })
    }

    fn not_found(&self, token: &str, is_function: bool) -> Diagnostic {
        let package = self.package.name();
        let noun = if is_function { "function" } else { "resource type" };
        let problem = Diagnostic::error(format!("package `{package}` has no {noun} `{token}`"));
        let given = last_part(token);
        let terraform = given.strip_prefix(package).and_then(|rest| rest.strip_prefix('_'));
        let name = terraform.unwrap_or(given);
        let near = |functions: bool| {
            let tokens = self.tokens(functions).values();
            let prefixed = format!("get{name}");
            let names = [name].into_iter().chain(functions.then_some(prefixed.as_str()));
            let mut nearest = names.filter_map(|name| {
                plumb_diag::nearest(name, tokens.clone().map(|token| last_part(token)))
            });
            let name = nearest.next()?;
            let namesakes = tokens.filter(|token| last_part(token) == name).map(|t| short_form(t));
            let namesakes: Vec<String> = namesakes.collect();
            Some(plumb_diag::nearest(token, &namesakes).or(namesakes.first())?.clone())
        };
        match (near(is_function), terraform) {
            (Some(ours), Some(_)) => {
                problem.with_hint(format!("`{given}` is Terraform's spelling; write `{ours}`"))
            }
            (Some(ours), None) => problem.with_hint(format!("did you mean `{ours}`?")),
            (None, _) => match (near(!is_function), is_function) {
                (Some(other), true) => problem.with_hint(format!("`{other}` is a resource type")),
                (Some(other), false) => {
                    problem.with_hint(format!("`{other}` is a function; call it with `fn::invoke`"))
                }
                (None, functions) => {
                    let known = self.tokens(functions).values().map(|token| short_form(token));
                    crate::types::offer_name(problem, token, known)
                }
            },
        }
    }
}

fn last_part(token: &str) -> &str {
    token.rsplit(':').next().unwrap_or_default()
}

/// The way people write a token: `aws:s3:Bucket` for `aws:s3/bucket:Bucket`.
pub(crate) fn short_form(token: &str) -> String {
    let [package, module, name] = token.split(':').collect::<Vec<_>>()[..] else {
        return token.to_owned();
    };
    let repeated = module.rsplit_once('/').filter(|(_, last)| last.eq_ignore_ascii_case(name));
    match repeated.map_or(module, |(module, _)| module) {
        "index" => format!("{package}:{name}"),
        module => format!("{package}:{module}:{name}"),
    }
}
