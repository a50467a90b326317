//! Resource options.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Span};
use plumb_model::{
    Alias, AliasParent, AliasSpec, PackageSpec, Registration, ResourceKind, ResourceOptions,
    parse_duration,
};
use plumb_schema::Type;
use plumb_value::{PropertyPath, ProviderRef, Urn};

use super::export::{Exporter, Place, narrowed};
use super::{Attempt, Planned};
use crate::datum::{Datum, Fields, Handle, Kind};
use crate::link::Binding;
use crate::packages::ResourceType;
use crate::paths;
use crate::syntax::{Expr, Options, PathList, ResourceDeclaration};
use crate::types::{offer_name, offer_property};

const ALIAS_KEYS: [&str; 7] = ["name", "noParent", "parent", "project", "stack", "type", "urn"];

pub(super) type Providers = Arc<BTreeMap<String, ProviderRef>>;

fn urn_of(handle: Arc<Handle>) -> Urn {
    handle.registered.urn.clone()
}

impl Attempt<'_> {
    pub(super) fn options(
        &mut self,
        declaration: &ResourceDeclaration,
        binding: &Binding,
        resource_type: Option<&Arc<ResourceType>>,
        registration: &mut Registration,
    ) -> Planned {
        let none = Options::default();
        let written = declaration.options.as_deref().unwrap_or(&none);
        let options = &mut registration.options;
        let parent = self.one_resource(&written.parent, "`parent`");
        let has_certain_urn = resource_type.is_some()
            && (written.parent.is_none()
                || parent.as_ref().is_some_and(|p| p.resource_type.is_some()));
        let mut providers =
            parent.as_ref().map(|parent| parent.providers.clone()).unwrap_or_default();
        options.parent = Some(parent.map_or_else(|| self.root.clone(), urn_of));

        let package = resource_type.map(|found| found.token.package());
        for (handle, span) in self.many_resources(&written.providers, "`providers`") {
            self.add_provider(&mut providers, &handle, &span);
        }
        let is_leaf = registration.kind != ResourceKind::RemoteComponent;
        self.add_own_provider(
            &mut providers,
            &written.provider,
            binding,
            package.filter(|_| is_leaf),
        );
        options.provider = package.and_then(|package| providers.get(package)).cloned();
        if !is_leaf {
            options.providers = BTreeMap::clone(&providers);
        }
        if declaration.options.is_some() {
            self.relations(written, options);
            self.lifecycle(written, options);
            self.environment_mappings(written, resource_type.map(|found| &**found), options);
            if let Some(found) = resource_type.filter(|_| self.checking) {
                self.vet_paths(written, found);
            }
        }
        Planned { resource_type: resource_type.cloned(), providers, has_certain_urn }
    }

    fn relations(&mut self, written: &Options, options: &mut ResourceOptions) {
        options.dependencies = self.urns(&written.depends_on, "`dependsOn`");
        options.replace_with = self.urns(&written.replace_with, "`replaceWith`");
        options.deleted_with =
            self.one_resource(&written.deleted_with, "`deletedWith`").map(urn_of);
        if let Some(expr) = &written.replacement_trigger {
            let trigger = self.eval(expr);
            let mut exporter = Exporter::new(self, &String::new, None);
            options.replacement_trigger =
                exporter.export(&trigger, &Type::Any, Place::at(&expr.span));
            options.dependencies.append(&mut exporter.references);
            options.dependencies.extend_from_slice(trigger.summary().sources.urns());
            exporter.report_to(self);
        }
        options.dependencies.sort_unstable();
        options.dependencies.dedup();
        for (alias, span) in self.items_of(&written.aliases, "`aliases`") {
            options.aliases.extend(self.alias(&alias, &span));
        }
    }

    fn lifecycle(&mut self, written: &Options, options: &mut ResourceOptions) {
        let paths = |list: &PathList| list.iter().map(|(path, _)| path.clone()).collect();
        options.ignore_changes = paths(&written.ignore_changes);
        options.replace_on_changes = paths(&written.replace_on_changes);
        options.hide_diffs = paths(&written.hide_diffs);
        options.additional_secret_outputs =
            written.additional_secret_outputs.iter().map(|(name, _)| name.clone()).collect();
        options.protect = self.flag(&written.protect, "`protect`");
        options.retain_on_delete = self.flag(&written.retain_on_delete, "`retainOnDelete`");
        options.delete_before_replace =
            self.flag(&written.delete_before_replace, "`deleteBeforeReplace`");
        if let Some(expr) = &written.import {
            let id = self.eval(expr);
            options.import_id =
                self.plain_text(&id, "`import`", &expr.span).filter(|id| !id.is_empty());
        }
        for (operation, expr) in &written.custom_timeouts {
            let datum = self.eval(expr);
            let Some(text) = self.plain_text(&datum, "a timeout", &expr.span) else { continue };
            let timeouts = &mut options.custom_timeouts;
            match (parse_duration(&text), *operation) {
                _ if text.is_empty() => {}
                (Err(cause), _) => drop(self.fail(Diagnostic::error(cause), &expr.span)),
                (Ok(seconds), "create") => timeouts.create = seconds,
                (Ok(seconds), "update") => timeouts.update = seconds,
                (Ok(seconds), "delete") => timeouts.delete = seconds,
                (Ok(seconds), _) => timeouts.read = seconds,
            }
        }
    }

    /// Reports an option that is not of the wanted type. The plan depends on every option, so
    /// one may be unknown to the check, but not to a run.
    fn unusable(&mut self, datum: &Datum, what: &str, wanted: &Type, span: &Span) {
        if !self.may_become(datum, wanted) {
            self.mismatch(what, &crate::types::describe(wanted, None), datum, span);
        } else if !self.checking && self.questions.is_empty() && !self.problems.has_errors() {
            let problem = Diagnostic::error(format!("{what} is not known until an update has run"))
                .with_hint("compute it from config or from resources that exist");
            self.fail(problem, span);
        }
    }

    /// Text that the state holds in the clear. `None` if it is null or faulty.
    fn plain_text(&mut self, datum: &Datum, what: &str, span: &Span) -> Option<String> {
        if datum.secret && datum.refusal().is_none() {
            let problem =
                Diagnostic::error(format!("{what} is stored in the clear, but is a secret"))
                    .with_hint("if that is acceptable, say so with `fn::unsecret`");
            self.fail(problem, span);
            return None;
        }
        let text = datum.as_text();
        if text.is_none() && !datum.is_null() {
            self.unusable(datum, what, &Type::String, span);
        }
        text.map(|text| text.to_string())
    }

    fn flag(&mut self, expr: &Option<Expr>, what: &str) -> Option<bool> {
        let expr = expr.as_ref()?;
        let datum = self.eval(expr);
        self.flag_of(&datum, what, &expr.span)
    }

    /// A null is refused: `protect` must not vanish because a key was misspelt.
    fn flag_of(&mut self, datum: &Datum, what: &str, span: &Span) -> Option<bool> {
        let flag = datum.as_bool();
        if flag.is_none() {
            self.unusable(datum, what, &Type::Bool, span);
        }
        flag
    }

    pub(super) fn handle(&mut self, datum: &Datum, what: &str, span: &Span) -> Option<Arc<Handle>> {
        match &datum.kind {
            Kind::Resource(handle) => Some(handle.clone()),
            Kind::Unknown(None) => {
                self.unusable(datum, what, &Type::Any, span);
                None
            }
            _ => {
                self.mismatch(what, "a resource", datum, span);
                None
            }
        }
    }

    pub(super) fn one_resource(&mut self, expr: &Option<Expr>, what: &str) -> Option<Arc<Handle>> {
        let expr = expr.as_ref()?;
        let datum = self.eval(expr);
        self.handle(&datum, what, &expr.span)
    }

    fn items_of(&mut self, expr: &Option<Expr>, what: &str) -> Vec<(Datum, Span)> {
        let Some(expr) = expr else { return Vec::new() };
        let list = self.eval(expr);
        let item =
            |part: &Datum| (part.clone().taken_from(&list), narrowed(&expr.span, part).clone());
        match list.meaning() {
            Kind::List(group) => group.parts.iter().map(item).collect(),
            // Other languages write `providers` as a map by package.
            Kind::Object(group) if what == "`providers`" => {
                group.parts.values().map(|field| item(&field.value)).collect()
            }
            Kind::Null if list.literal => Vec::new(),
            _ => {
                self.unusable(&list, what, &Type::Array(Box::new(Type::Any)), &expr.span);
                Vec::new()
            }
        }
    }

    pub(super) fn many_resources(
        &mut self,
        expr: &Option<Expr>,
        what: &str,
    ) -> Vec<(Arc<Handle>, Span)> {
        (self.items_of(expr, what).into_iter())
            .filter_map(|(item, span)| {
                Some((self.handle(&item, &format!("an entry of {what}"), &span)?, span))
            })
            .collect()
    }

    fn urns(&mut self, expr: &Option<Expr>, what: &str) -> Vec<Urn> {
        self.many_resources(expr, what).into_iter().map(|(handle, _)| urn_of(handle)).collect()
    }

    /// Adds a provider under its package, and gives that.
    fn add_provider<'h>(
        &mut self,
        providers: &mut Providers,
        handle: &'h Handle,
        span: &Span,
    ) -> Option<&'h str> {
        let (registered, token) = (&handle.registered, &handle.resource_type.as_ref()?.token);
        let Some(package) = token.provided_package() else {
            let message = format!("`{}` is a `{token}`, not a provider", registered.urn.name());
            let hint = "a provider is a resource of type `pulumi:providers:<package>`";
            self.fail(Diagnostic::error(message).with_hint(hint), span);
            return None;
        };
        let reference = ProviderRef::new(registered.urn.clone(), registered.id.as_deref());
        Arc::make_mut(providers).insert(package.to_owned(), reference);
        Some(package)
    }

    /// Adds the `provider` option, or else the default provider. It should be for `package`.
    pub(super) fn add_own_provider(
        &mut self,
        providers: &mut Providers,
        option: &Option<Expr>,
        binding: &Binding,
        package: Option<&str>,
    ) {
        let default = binding.default_provider.and_then(|item| self.values[item].as_deref());
        if let Some(Datum { kind: Kind::Resource(handle), .. }) = default {
            self.add_provider(providers, handle, &self.item.span);
        }
        if let (Some(handle), Some(expr)) = (self.one_resource(option, "`provider`"), option)
            && let Some(provided) = self.add_provider(providers, &handle, &expr.span)
            && let Some(package) = package.filter(|package| *package != provided)
        {
            let name = handle.registered.urn.name();
            let message =
                format!("`{name}` provides `{provided}`, so it is not used for `{package}`");
            self.warn(message, &format!("name a `pulumi:providers:{package}`"), &expr.span);
        }
    }

    fn urn(&mut self, datum: &Datum, span: &Span) -> Option<Urn> {
        let parsed = self.plain_text(datum, "an alias", span)?.parse::<Urn>();
        let hint = "for an earlier name alone, write `{name: …}`";
        parsed
            .map_err(|error| self.fail(Diagnostic::error(error.to_string()).with_hint(hint), span))
            .ok()
    }

    fn alias(&mut self, datum: &Datum, span: &Span) -> Option<Alias> {
        match datum.meaning() {
            Kind::Object(group) => self.alias_spec(datum, &group.parts, span),
            Kind::Unknown(_) if self.checking => None,
            _ => self.urn(datum, span).map(Alias::Urn),
        }
    }

    fn alias_spec(&mut self, whole: &Datum, fields: &Fields, outer: &Span) -> Option<Alias> {
        let mut spec = AliasSpec::default();
        let mut urn = None;
        for (key, field) in fields {
            let (value, span) =
                (&field.value.clone().taken_from(whole), narrowed(outer, &field.value));
            match (&**key, &value.kind) {
                ("urn", _) => urn = self.urn(value, span),
                ("name", _) => spec.name = self.plain_text(value, "an alias", span),
                ("type", _) => spec.type_token = self.plain_text(value, "an alias", span),
                ("stack", _) => spec.stack = self.plain_text(value, "an alias", span),
                ("project", _) => spec.project = self.plain_text(value, "an alias", span),
                ("noParent", _) => {
                    if self.flag_of(value, "`noParent`", span) == Some(true) {
                        spec.parent = AliasParent::None;
                    }
                }
                ("parent", _) if spec.parent == AliasParent::None => {
                    self.fail(Diagnostic::error("an alias has both `parent` and `noParent`"), span);
                }
                ("parent", Kind::Resource(handle)) => {
                    spec.parent = AliasParent::Urn(handle.registered.urn.clone());
                }
                ("parent", _) => {
                    spec.parent = self.urn(value, span).map_or(AliasParent::Same, AliasParent::Urn)
                }
                _ => {
                    let problem = Diagnostic::error(format!("an alias has no `{key}`"));
                    self.fail(
                        offer_name(problem, key, ALIAS_KEYS),
                        field.key_span.as_ref().unwrap_or(span),
                    );
                }
            }
        }
        if urn.is_some() && spec != AliasSpec::default() {
            self.warn("an alias with a `urn` ignores its other keys".into(), "remove them", outer);
        }
        Some(urn.map_or(Alias::Spec(spec), Alias::Urn))
    }

    fn environment_mappings(
        &mut self,
        written: &Options,
        resource_type: Option<&ResourceType>,
        options: &mut ResourceOptions,
    ) {
        const WHAT: &str = "`envVarMappings`";
        let Some(expr) = &written.environment_mappings else { return };
        let datum = self.eval(expr);
        let Kind::Object(group) = datum.meaning() else {
            return self.unusable(&datum, WHAT, &Type::Map(Box::new(Type::String)), &expr.span);
        };
        let mut mappings = BTreeMap::new();
        for (from, field) in &group.parts {
            let value = field.value.clone().taken_from(&datum);
            let to = self.plain_text(&value, "a variable's name", narrowed(&expr.span, &value));
            mappings.extend(to.map(|to| (from.to_string(), to)));
        }
        match resource_type {
            Some(found) if found.token.is_provider() => {
                let plugin =
                    options.package.get_or_insert_with(|| PackageSpec::named(found.package_name()));
                plugin.environment_mappings = mappings;
            }
            Some(_) => {
                let message = format!("{WHAT} has no effect on a resource that is not a provider");
                self.warn(message, "move it to the provider", &expr.span);
            }
            None => {}
        }
    }

    /// Only warns, since Pulumi accepts any path and existing projects must still run.
    fn vet_paths(&mut self, written: &Options, resource_type: &ResourceType) {
        let (name, schema) = (&self.item.name, &resource_type.schema);
        let idle = |option: &str, path: &dyn std::fmt::Display| {
            Diagnostic::warning(format!(
                "`{option}` of `{name}` has no effect on `{path}`: there is no such property"
            ))
        };
        let roots = [&schema.inputs, &schema.outputs];
        let lists = [
            ("ignoreChanges", &written.ignore_changes),
            ("replaceOnChanges", &written.replace_on_changes),
            ("hideDiffs", &written.hide_diffs),
        ];
        for (option, list) in lists {
            for (path, span) in list {
                let is_plugin_setting =
                    resource_type.token.is_provider() && *path == PropertyPath::key("version");
                let Err(impossible) = paths::check(path, &roots, &resource_type.package) else {
                    continue;
                };
                let problem = match impossible.nearest {
                    _ if is_plugin_setting => continue,
                    Some(nearest) => idle(option, &span.text().trim_matches(['"', '\'']))
                        .with_hint(format!("did you mean `{nearest}`?")),
                    None => offer_property(
                        idle(option, path),
                        path.root_key().unwrap_or_default(),
                        &schema.inputs,
                    ),
                };
                self.problems.push(problem.at(span.clone()));
            }
        }
        for (output, span) in &written.additional_secret_outputs {
            let mut problem = idle("additionalSecretOutputs", output);
            let root = output
                .split(['.', '['])
                .next()
                .filter(|root| schema.outputs.properties.contains_key(*root));
            problem = match root {
                _ if schema.outputs.properties.contains_key(output) && output != "id" => continue,
                _ if matches!(output.as_str(), "id" | "urn") => {
                    Diagnostic::warning(format!("the `{output}` of `{name}` cannot be made secret"))
                }
                Some(root) => problem.with_hint(format!(
                    "only a whole output can be secret; did you mean `{root}`?"
                )),
                None => offer_property(problem, output, &schema.outputs),
            };
            self.problems.push(problem.at(span.clone()));
        }
    }
}
