//! From a resource's declaration to its registration.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Span};
use plumb_model::{
    Alias, AliasSpec, PackageSpec, Registered, Registration, ResourceKind, ResourceOptions,
};
use plumb_schema::{ObjectType, Type};
use plumb_value::{PropertyPath, ProviderRef, Segment, TypeToken, Urn, Value};

use super::export::{Exporter, Place};
use super::{Attempt, Product};
use crate::datum::{Datum, Field, Fields, Handle, Kind};
use crate::link::Binding;
use crate::packages::{Member, ResourceType, short_form};
use crate::syntax::{Expr, ExprKind, ResourceDeclaration, STACK_REFERENCE};

/// What a resource's handle needs besides the engine's answer.
pub(crate) struct Planned {
    pub resource_type: Option<Arc<ResourceType>>,
    pub providers: Arc<BTreeMap<String, ProviderRef>>,
    /// False in a check that could not work out the type or the parent.
    pub has_certain_urn: bool,
}

impl Planned {
    pub fn into_datum(self, registered: Registered) -> Datum {
        let Planned { resource_type, providers, .. } = self;
        Kind::Resource(Arc::new(Handle { registered, resource_type, providers })).into()
    }
}

impl Binding {
    /// The plugin, unless it is just whichever one the package's name finds.
    pub(super) fn chosen_plugin(&self) -> Option<PackageSpec> {
        let is_chosen = |plugin: &&PackageSpec| {
            plugin.version.is_some()
                || plugin.download_url.is_some()
                || plugin.parameterization.is_some()
                || !plugin.checksums.is_empty()
        };
        self.plugin.as_deref().filter(is_chosen).cloned()
    }
}

impl Attempt<'_> {
    pub(super) fn resource(&mut self, declaration: &ResourceDeclaration) -> Product {
        let unbound = Binding::default();
        let binding =
            declaration.resource_type.map_or(&unbound, |index| &self.program.bindings[index]);
        let resource_type = match &binding.member {
            Some(Member::Resource(resource_type)) => Some(resource_type),
            _ => None,
        };
        let token = resource_type.map_or_else(|| TypeToken::from("?"), |found| found.token.clone());
        let kind = match resource_type {
            Some(found) if found.schema.is_component => ResourceKind::RemoteComponent,
            _ => ResourceKind::Custom,
        };
        let name = declaration.name.as_ref().unwrap_or(&self.item.name);
        let mut registration = Box::new(Registration::new(token, &**name, kind));
        registration.source.declaration = Some(self.item.span.clone());
        registration.options.package = binding.chosen_plugin();

        let written = match &declaration.lookup {
            Some(lookup) => lookup.state.as_ref(),
            None => declaration.properties.as_ref(),
        };
        let properties = written.map(|expr| self.eval(expr)).unwrap_or_default();
        if let Some(expr) = written.filter(|_| !self.checking) {
            locate_properties(expr, &mut Vec::new(), &mut registration.source.properties);
            registration.source.properties.shrink_to_fit();
        }
        match resource_type {
            Some(found) => self.inputs(&properties, found, declaration, &mut registration),
            // With no schema to say which are secret, any may be.
            None => properties.walk(&mut |part| self.secrets.extend(part.span.clone())),
        }
        let planned = self.options(declaration, binding, resource_type, &mut registration);
        if let Some(found) = resource_type {
            self.apply_schema(found, declaration, &mut registration);
        }
        self.make_external(declaration, &mut registration);
        Product::Resource(registration, planned)
    }

    fn inputs(
        &mut self,
        properties: &Datum,
        resource_type: &ResourceType,
        declaration: &ResourceDeclaration,
        registration: &mut Registration,
    ) {
        let (item, schema) = (self.item, &resource_type.schema);
        let declared = if declaration.lookup.is_some() { &schema.outputs } else { &schema.inputs };
        let Some(fields) = self.fields(properties, declared, "`properties`") else { return };
        let owner = || {
            let name = declaration.name.as_ref().filter(|_| item.name.starts_with('\0'));
            format!(
                "`{}` ({})",
                name.unwrap_or(&item.name),
                short_form(resource_type.token.as_str())
            )
        };
        let mut exporter = Exporter::new(self, &owner, Some(&resource_type.package));
        exporter.for_component = schema.is_component;
        // A provider also takes its settings from the environment.
        let is_bare_provider = resource_type.token.is_provider() && properties.is_null();
        exporter.complete = declaration.lookup.is_none() && !is_bare_provider;
        let dependencies = &mut registration.property_dependencies;
        let after_each = |name: &str, datum: &Datum, value: &mut Value, references: &[Urn]| {
            if schema.inputs.properties.get(name).is_some_and(|property| property.secret) {
                mark_secret(value);
            }
            let mut urns = datum.summary().sources.urns().to_vec();
            if !schema.is_component && !references.is_empty() {
                urns.extend_from_slice(references);
                urns.sort_unstable();
                urns.dedup();
            }
            dependencies.insert(name.to_owned(), urns);
        };
        let place = Place { secret: properties.secret, ..Place::at(&item.span) };
        registration.inputs = exporter.properties(&fields, declared, place, after_each);
        exporter.report_to(self);
    }

    /// The fields of an object, each as secret and as dependent as the whole. For an unknown
    /// object, these are all that `declared` lists.
    pub(super) fn fields(
        &mut self,
        object: &Datum,
        declared: &ObjectType,
        what: &str,
    ) -> Option<Fields> {
        let inherit = |field: &Field| Field {
            key_span: field.key_span.clone(),
            value: field.value.clone().taken_from(object),
        };
        match object.meaning() {
            Kind::Null => Some(Fields::new()),
            Kind::Object(group) => {
                let fields = group.parts.iter().map(|(key, field)| (key.clone(), inherit(field)));
                Some(fields.collect())
            }
            _ if self.may_become(object, &Type::Map(Box::new(Type::Any))) => {
                let unknown = Field { key_span: None, value: Datum::unknown() };
                let names = (declared.properties.iter()).filter(|(_, property)| {
                    property.deprecation.is_none() || !self.checking || property.required
                });
                Some(names.map(|(name, _)| (name.as_str().into(), inherit(&unknown))).collect())
            }
            _ => {
                self.mismatch(
                    what,
                    "an object",
                    object,
                    object.span.as_ref().unwrap_or(&self.item.span),
                );
                None
            }
        }
    }

    fn apply_schema(
        &mut self,
        resource_type: &ResourceType,
        declaration: &ResourceDeclaration,
        registration: &mut Registration,
    ) {
        let (schema, options) = (&resource_type.schema, &mut registration.options);
        options.additional_secret_outputs.extend(resource_type.secret_outputs.iter().cloned());
        options.replace_on_changes.extend(resource_type.replace_on_changes.iter().cloned());
        options.aliases.extend(schema.type_aliases.iter().map(|token| {
            Alias::Spec(AliasSpec { type_token: Some(token.clone()), ..AliasSpec::default() })
        }));
        if let Some(reason) = schema.deprecation.as_ref().filter(|_| self.checking) {
            let message = format!("`{}` is deprecated", short_form(resource_type.token.as_str()));
            self.warn(message, reason.trim(), &self.item.span);
        }
        for (name, property) in
            schema.outputs.properties.iter().filter(|_| declaration.lookup.is_none())
        {
            let Some(constant) = &property.constant else { continue };
            registration.property_dependencies.insert(name.clone(), Vec::new());
            let written = registration.inputs.insert(name.clone(), constant.clone());
            if written.is_some_and(|written| written != *constant && !written.contains_unknowns()) {
                let text = Datum::from(constant).as_text().unwrap_or_default();
                let message = format!("`{name}` of `{}` is always `{text}`", self.item.name);
                self.warn(message, "remove it", &self.item.span);
            }
        }
    }

    /// Turns the registration into a read, if the resource is one.
    fn make_external(
        &mut self,
        declaration: &ResourceDeclaration,
        registration: &mut Registration,
    ) {
        let id = match &declaration.lookup {
            Some(lookup) => self.lookup_id(&lookup.id, registration),
            None if registration.type_token.as_str() == STACK_REFERENCE => {
                let key = self.item.name.trim_start_matches('\0');
                let name = registration.inputs.entry("name".into()).or_insert_with(|| key.into());
                name.reveal().as_str().map(str::to_owned)
            }
            None => return,
        };
        registration.kind = ResourceKind::External { id };
        // Pulumi records neither dependencies nor other options for a read.
        registration.property_dependencies.clear();
        let ResourceOptions { parent, provider, package, additional_secret_outputs, .. } =
            std::mem::take(&mut registration.options);
        registration.options = ResourceOptions {
            parent,
            provider,
            package,
            additional_secret_outputs,
            ..ResourceOptions::default()
        };
    }

    fn lookup_id(&mut self, expr: &Expr, registration: &Registration) -> Option<String> {
        if registration.kind == ResourceKind::RemoteComponent {
            self.fail(Diagnostic::error("a component cannot be read with `get`"), &expr.span);
        }
        let id = self.eval(expr);
        if id.secret {
            let message = "this ID is a secret, but IDs are stored and shown in the clear".into();
            self.warn(message, "if that is acceptable, say so with `fn::unsecret`", &expr.span);
        }
        let id = self.text_of(&id, "`get.id`", &expr.span)?;
        if id.is_empty() {
            self.fail(Diagnostic::error("`get.id` is empty"), &expr.span);
        }
        Some(id.to_string())
    }
}

fn mark_secret(value: &mut Value) {
    match value {
        Value::Output(output) => mark_secret(&mut output.value),
        other => *other = std::mem::take(other).into_secret(),
    }
}

/// Notes where each part of the properties is written.
pub(super) fn locate_properties(
    expr: &Expr,
    path: &mut Vec<Segment>,
    found: &mut Vec<(PropertyPath, Span)>,
) {
    let mut enter = |segment, span: &Span, part| {
        path.push(segment);
        found.push((PropertyPath(path.clone()), span.clone()));
        locate_properties(part, path, found);
        path.pop();
    };
    match &expr.kind {
        ExprKind::List(items) => (items.iter().enumerate())
            .for_each(|(index, item)| enter(Segment::Index(index), &item.span, item)),
        ExprKind::Object(entries) => {
            for (key, value) in entries {
                if let ExprKind::Scalar(Kind::Text(name)) = &key.kind {
                    enter(Segment::Key(name.to_string()), &key.span, value);
                }
            }
        }
        _ => {}
    }
}
