//! A module's `index.js`: descriptions, from which the runtime makes classes and functions.

use super::declarations::{member_names, method_names};
use super::{Sdk, root_from};
use crate::layout::Module;
use crate::model::{Function, Kind, Property, Resource, Returns, Role};
use crate::text::{literal, quote, quote_all};

/// An object literal of the fields that have a value.
fn object<const N: usize>(fields: [(&str, Option<String>); N]) -> String {
    let fields = fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value?)));
    format!("{{ {} }}", fields.collect::<Vec<_>>().join(", "))
}

fn list<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Option<String> {
    Some(quote_all(texts)).filter(|items| !items.is_empty()).map(|items| format!("[{items}]"))
}

fn names_where(properties: &[Property], test: fn(&Property) -> bool) -> Option<String> {
    list(properties.iter().filter(|property| test(property)).map(|property| &property.name))
}

impl Sdk<'_> {
    pub(super) fn script(&self, module: &Module) -> String {
        let (root, mut out) = (root_from(module), String::from("\"use strict\";\n"));
        line!(
            out,
            "const sdk = require(\"{root}_sdk.js\");\nconst defaults = require(\"{root}_defaults.js\");"
        );
        let types = module.path.is_empty().then_some("types");
        for child in module.children.values().map(String::as_str).chain(types) {
            lazy(&mut out, child, &format!("require(\"./{child}/index.js\")"));
        }
        for &index in &module.resources {
            self.define_resource(
                &mut out,
                &self.names.resources[index],
                &self.package.resources[index],
            );
        }
        for &index in &module.enums {
            let enumeration = &self.package.enums[index];
            let members = member_names(enumeration).into_iter().zip(&enumeration.members);
            let members: Vec<_> =
                members.map(|(key, one)| format!("{key}: {}", literal(&one.value))).collect();
            line!(out, "exports.{} = {{ {} }};", self.names.enums[index], members.join(", "));
        }
        for &index in &module.functions {
            let (name, function) = (&self.names.functions[index], &self.package.functions[index]);
            let (callable, has_args) = (self.callable(function, None), !function.inputs.is_empty());
            line!(out, "exports.{name} = sdk.invoke({callable}, {has_args});");
            line!(out, "exports.{name}Output = sdk.invokeOutput({callable}, {has_args});");
        }
        for (name, setting) in
            self.settings.iter().zip(&self.package.config).filter(|_| module.has_config)
        {
            lazy(
                &mut out,
                name,
                &format!("sdk.setting({}, {})", quote(&setting.name), self.rule(setting)),
            );
        }
        if module.path.is_empty() {
            line!(out, "sdk.register(() => exports.{}, {{", self.names.resources[0]);
            for (resource, name) in self.package.resources.iter().zip(&self.names.resources).skip(1)
            {
                let class = self.layout.dotted(&resource.header, name);
                line!(out, "    {}: () => exports.{class},", quote(&resource.header.token));
            }
            line!(out, "}});");
        }
        out
    }

    fn define_resource(&self, out: &mut String, name: &str, resource: &Resource) {
        let role = match resource.role {
            Role::Provider => "provider",
            Role::Custom => "custom",
            Role::Component => "component",
        };
        let shape = object([
            ("required", names_where(&resource.inputs, Property::must_be_given)),
            ("defaults", self.defaults(&resource.inputs)),
            (
                "secrets",
                names_where(&resource.inputs, |input| input.secret && !input.value_type.plain),
            ),
            ("outputs", Some(format!("[{}]", quote_all(resource.outputs_where(|_| true))))),
            ("secretOutputs", list(resource.outputs_where(|output| output.secret))),
            ("replaceOnChanges", list(resource.outputs_where(|output| output.replace_on_changes))),
            ("aliases", list(&resource.aliases)),
            ("deprecation", resource.header.docs.deprecation.as_deref().map(quote)),
        ]);
        let token = quote(&resource.header.token);
        line!(
            out,
            "exports.{name} = sdk.resource(\"{name}\", {token}, \"{role}\", () => ({shape}));"
        );
        for (method_name, method) in method_names(resource).iter().zip(&resource.methods) {
            let callable = self.callable(method, method.returns.lifted(self.lifts_results()));
            line!(out, "exports.{name}.prototype.{method_name} = sdk.method({callable});");
        }
    }

    fn callable(&self, function: &Function, lifted: Option<&Property>) -> String {
        object([
            ("token", Some(quote(&function.header.token))),
            ("positional", names_where(&function.inputs, |_| true).filter(|_| function.positional)),
            ("defaults", self.defaults(&function.inputs)),
            ("secrets", names_where(&function.inputs, |input| input.secret)),
            ("single", matches!(function.returns, Returns::Value(_)).then(|| "true".to_owned())),
            ("lifted", lifted.map(|only| quote(&only.name))),
            ("deprecation", function.header.docs.deprecation.as_deref().map(quote)),
        ])
    }

    /// The script with the defaults of object types, by their number.
    pub(super) fn object_defaults(&self) -> String {
        let mut out = String::from("\"use strict\";\nconst defaults = exports;\n");
        for (index, object) in self.package.objects.iter().enumerate() {
            if let Some(defaults) = self.defaults(&object.properties) {
                line!(out, "defaults[{index}] = () => ({defaults});");
            }
        }
        out
    }

    fn nested_defaults(&self, property: &Property) -> Option<String> {
        match property.value_type.kind {
            Kind::Object(at) if self.package.objects[at].has_defaults => {
                Some(format!("() => defaults[{at}]()"))
            }
            _ => None,
        }
    }

    fn defaults(&self, properties: &[Property]) -> Option<String> {
        let filled = properties
            .iter()
            .filter(|one| one.has_default() || self.nested_defaults(one).is_some());
        let rules: Vec<_> =
            filled.map(|one| format!("[{}]: {}", quote(&one.name), self.rule(one))).collect();
        (!rules.is_empty()).then(|| format!("{{ {} }}", rules.join(", ")))
    }

    fn rule(&self, property: &Property) -> String {
        object([
            ("constant", property.constant.as_ref().map(literal)),
            ("value", property.default.as_ref().map(literal)),
            ("environment", list(&property.environment)),
            ("form", Some(quote(self.package.text_form(&property.value_type)))),
            ("object", self.nested_defaults(property)),
        ])
    }
}

/// The assignment is how Node learns the name, for `import`.
fn lazy(out: &mut String, name: &str, value: &str) {
    line!(out, "exports.{name} = undefined;\nsdk.lazy(exports, \"{name}\", () => {value});");
}
