//! A module's `index.d.ts`.

use super::types::{Side, comment, imports, key};
use super::{IN_USE, KEYWORDS, Sdk, root_from};
use crate::layout::Module;
use crate::model::{Enum, Function, Property, Resource, Returns, Role};
use crate::names::{Scope, camel, member, pascal, underscored, upper_first};
use crate::text::literal;

/// What every resource has. An output of such a name is there, but cannot be declared.
const INHERITED: &str = "constructor urn getProvider registerOutputs initialize getData";

impl Sdk<'_> {
    pub(super) fn declarations(&self, module: &Module) -> String {
        let mut out = imports(&root_from(module)) + "export {};\n";
        let types = module.path.is_empty().then_some("types");
        for child in module.children.values().map(String::as_str).chain(types) {
            line!(out, "import * as {child} from \"./{child}/index\";\nexport {{ {child} }};");
        }
        let mut scope = Scope::new(IN_USE);
        for &index in &module.resources {
            let name = &self.names.resources[index];
            ["", "Args", "State"].iter().for_each(|end| scope.reserve(&format!("{name}{end}")));
            self.resource(&mut out, name, &self.package.resources[index]);
        }
        for &index in &module.enums {
            scope.reserve(&self.names.enums[index]);
            enumeration(&mut out, &self.names.enums[index], &self.package.enums[index]);
        }
        for &index in &module.functions {
            let name = &self.names.functions[index];
            let stem = scope.claim_family(
                &upper_first(name),
                "_",
                &["{}Args", "{}OutputArgs", "{}Result"],
            );
            self.function(&mut out, name, &stem, &self.package.functions[index]);
        }
        for (name, setting) in
            self.settings.iter().zip(&self.package.config).filter(|_| module.has_config)
        {
            comment(&mut out, "", &self.package.docs_of(setting));
            let absent = if setting.default.is_some() { "" } else { " | undefined" };
            line!(
                out,
                "export declare const {name}: {}{absent};",
                self.property_type(setting, Side::Output)
            );
        }
        out
    }

    fn resource(&self, out: &mut String, name: &str, resource: &Resource) {
        let (base, options) = match resource.role {
            Role::Provider => ("ProviderResource", "$pulumi.ResourceOptions"),
            Role::Custom => ("CustomResource", "$pulumi.CustomResourceOptions"),
            Role::Component => ("ComponentResource", "$pulumi.ComponentResourceOptions"),
        };
        line!(out);
        comment(out, "", &resource.header.docs);
        line!(out, "export declare class {name} extends $pulumi.{base} {{");
        let mark = optional_unless_needed(&resource.inputs);
        line!(out, "    constructor(name: string, args{mark}: {name}Args, opts?: {options});");
        line!(out, "    static isInstance(value: any): value is {name};");
        if resource.role == Role::Custom {
            line!(out, "    /** Reads an existing resource, without managing it. */");
            line!(
                out,
                "    static get(name: string, id: $pulumi.Input<$pulumi.ID>, state?: {name}State, opts?: {options}): {name};"
            );
        }
        let inherited = Scope::new(INHERITED);
        for output in resource.outputs.iter().filter(|output| !inherited.has(&output.name)) {
            comment(out, "    ", &self.package.docs_of(output));
            let absent = if output.required_output { "" } else { " | undefined" };
            let value_type = self.property_type(output, Side::Output);
            line!(out, "    readonly {}: $pulumi.Output<{value_type}{absent}>;", key(&output.name));
        }
        let mut types = String::new();
        for (method_name, method) in method_names(resource).iter().zip(&resource.methods) {
            let stem = upper_first(method_name);
            let result = match (&method.returns, method.returns.lifted(self.lifts_results())) {
                (_, Some(only)) => self.property_type(only, Side::Output),
                (Returns::Value(value), _) => self.type_of(value, Side::Output),
                (Returns::Properties(_), None) => format!("{name}.{stem}Result"),
            };
            comment(out, "    ", &method.header.docs);
            let parameters = self.parameters(method, &format!("{name}.{stem}Args"), Side::Input);
            line!(out, "    {method_name}({}): $pulumi.Output<{result}>;", parameters.join(", "));
            let results = method.returns.properties();
            self.interface(&mut types, "    ", &format!("{stem}Args"), &method.inputs, Side::Input);
            self.interface(&mut types, "    ", &format!("{stem}Result"), results, Side::Output);
        }
        line!(out, "}}");
        self.interface(out, "", &format!("{name}Args"), &resource.inputs, Side::Input);
        if resource.role == Role::Custom {
            self.interface(out, "", &format!("{name}State"), &resource.state, Side::Input);
        }
        if !types.is_empty() {
            line!(out, "export declare namespace {name} {{\n{types}}}");
        }
    }

    fn function(&self, out: &mut String, name: &str, stem: &str, function: &Function) {
        let result = match &function.returns {
            Returns::Value(value) => self.type_of(value, Side::Output),
            Returns::Properties(_) => format!("{stem}Result"),
        };
        line!(out);
        for (suffix, side, options, wrapper) in [
            ("", Side::PlainInput, "InvokeOptions", "Promise"),
            ("Output", Side::Input, "InvokeOutputOptions", "$pulumi.Output"),
        ] {
            let arguments = format!("{stem}{suffix}Args");
            let mut parameters = self.parameters(function, &arguments, side);
            parameters.push(format!("opts?: $pulumi.{options}"));
            comment(out, "", &function.header.docs);
            line!(
                out,
                "export declare function {name}{suffix}({}): {wrapper}<{result}>;",
                parameters.join(", ")
            );
            self.interface(out, "", &arguments, &function.inputs, side);
        }
        if let Returns::Properties(properties) = &function.returns {
            self.interface(out, "", &result, properties, Side::Output);
        }
    }

    fn parameters(&self, function: &Function, arguments: &str, side: Side) -> Vec<String> {
        let inputs = &function.inputs;
        if !function.positional && !inputs.is_empty() {
            return vec![format!("args{}: {arguments}", optional_unless_needed(inputs))];
        }
        let mut scope = Scope::new(&format!("{KEYWORDS} opts"));
        let parameter = |(at, input): (usize, &Property)| {
            let (name, mark) =
                (scope.claim(&camel(&input.name)), optional_unless_needed(&inputs[at..]));
            let absent = if input.must_be_given() { "" } else { " | undefined" };
            format!("{name}{mark}: {}{absent}", self.property_type(input, side))
        };
        inputs.iter().enumerate().map(parameter).collect()
    }
}

fn optional_unless_needed(inputs: &[Property]) -> &'static str {
    if inputs.iter().any(Property::must_be_given) { "" } else { "?" }
}

pub(super) fn method_names(resource: &Resource) -> Vec<String> {
    let mut scope = Scope::new(&format!("{INHERITED} id"));
    resource.outputs.iter().for_each(|output| scope.reserve(&output.name));
    resource.methods.iter().map(|method| scope.claim(&camel(&method.header.name))).collect()
}

pub(super) fn member_names(enumeration: &Enum) -> Vec<String> {
    let (mut scope, owner) = (Scope::default(), pascal(&enumeration.header.name));
    let names = enumeration.members.iter().map(|one| upper_first(&underscored(member(&one.name))));
    names
        .map(|name| match name.chars().next() {
            Some('A'..='Z') => scope.claim(&name),
            _ => scope.claim(&format!("{owner}_{}", name.trim_start_matches('_'))),
        })
        .collect()
}

fn enumeration(out: &mut String, name: &str, enumeration: &Enum) {
    line!(out);
    comment(out, "", &enumeration.header.docs);
    line!(out, "export declare const {name}: {{");
    for (key, member) in member_names(enumeration).iter().zip(&enumeration.members) {
        comment(out, "    ", &member.docs);
        line!(out, "    readonly {key}: {};", literal(&member.value));
    }
    line!(out, "}};");
    comment(out, "", &enumeration.header.docs);
    line!(out, "export type {name} = (typeof {name})[keyof typeof {name}];");
}
