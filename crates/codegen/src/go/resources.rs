//! The file of one resource, and the table of a module's resources.

use std::collections::BTreeSet;

use super::objects::{Field, field_scope};
use super::shapes::{Leaf, Shape};
use super::{File, comment};
use crate::model::{Resource, Role};
use crate::names::pascal;
use crate::text::{quote, quote_all};

const FAIL: &str = "\tif err != nil {\n\t\treturn nil, err\n\t}";

impl File<'_> {
    pub(super) fn resource(&mut self, index: usize) {
        let (sdk, leaf) = (self.sdk, Leaf::Resource(index));
        let (resource, name, shape) =
            (&sdk.package.resources[index], &sdk.names.resources[index], Shape::of(leaf));
        let mut scope = field_scope(name);
        let outputs = self.fields(&resource.outputs, &mut scope, |output| output.required);
        let inputs = self.fields(&resource.inputs, &mut field_scope(""), |input| input.required);
        let state = match resource.role {
            Role::Provider => "ProviderResourceState",
            Role::Custom => "CustomResourceState",
            Role::Component => "ResourceState",
        };
        line!(self.body);
        comment(&mut self.body, "", &resource.header.docs);
        self.structure(name, &format!("\n\tpulumi.{state}\n"), &outputs, |file, field| {
            file.output(&field.shape)
        });
        self.constructor(name, resource, &inputs);
        self.arguments(&format!("{name}Args"), &inputs);
        if resource.role == Role::Custom {
            self.getter(name, resource);
        }
        for method in &resource.methods {
            self.method(name, &scope.claim(&pascal(&method.header.name)), method);
        }
        self.is_input(&format!("*{name}"), &shape);
        self.family(&shape);
        self.register_input(&shape, &format!("&{name}{{}}"));
        for field in &outputs {
            let (output, field) = (self.output(&field.shape), &field.name);
            line!(self.body, "\nfunc (o {name}Output) {field}() {output} {{");
            line!(
                self.body,
                "\treturn o.ApplyT(func(v *{name}) {output} {{ return v.{field} }}).({output})\n}}"
            );
        }
        self.containers(leaf);
    }

    fn constructor(&mut self, name: &str, resource: &Resource, inputs: &[Field]) {
        line!(self.body, "\n// New{name} registers the resource with the engine.");
        if let Some(message) = &resource.header.docs.deprecation {
            line!(self.body, "//");
            comment(
                &mut self.body,
                "",
                &crate::model::Docs { deprecation: Some(message.clone()), ..Default::default() },
            );
        }
        line!(
            self.body,
            "func New{name}(ctx *pulumi.Context, name string, args *{name}Args, opts ...pulumi.ResourceOption) (*{name}, error) {{"
        );
        line!(self.body, "\targs = internal.Copy(args)");
        inputs.iter().for_each(|input| self.prepare(input));
        let aliases = resource
            .aliases
            .iter()
            .map(|token| format!("{{Type: pulumi.String({})}}", quote(token)));
        let added = [
            ("Aliases([]pulumi.Alias", aliases.collect::<Vec<_>>().join(", ")),
            (
                "AdditionalSecretOutputs([]string",
                quote_all(resource.outputs_where(|output| output.secret)),
            ),
            (
                "ReplaceOnChanges([]string",
                quote_all(resource.outputs_where(|output| output.replace_on_changes)),
            ),
        ];
        for (option, items) in added.iter().filter(|(_, items)| !items.is_empty()) {
            line!(
                self.body,
                "\topts = append(opts[:len(opts):len(opts)], pulumi.{option}{{{items}}}))"
            );
        }
        let register = match resource.role {
            Role::Component => "RegisterPackageRemoteComponentResource",
            _ => "RegisterPackageResource",
        };
        self.send(name, &format!("{register}({}, name, args", quote(&resource.header.token)));
    }

    /// The end of a function that hands a new resource to the engine.
    fn send(&mut self, name: &str, call: &str) {
        line!(self.body, "\tref, err := internal.PackageRef(ctx)\n{FAIL}\n\tvar resource {name}");
        line!(
            self.body,
            "\terr = ctx.{call}, &resource, ref, internal.Options(opts)...)\n{FAIL}\n\treturn &resource, nil\n}}"
        );
    }

    /// Statements that give an input its default, require it, and mark it secret.
    fn prepare(&mut self, Field { name, property, shape }: &Field) {
        let (field, is_plain) = (format!("args.{name}"), property.value_type.plain);
        if let Some(fallback) = self.default_of(property, shape) {
            let scalar = if shape.is_pointer() { shape.element() } else { shape.clone() };
            let value = match is_plain {
                true if shape.is_pointer() => "&value".to_owned(),
                true => "value".to_owned(),
                false => format!("{}(value)", self.stem(&scalar)),
            };
            let is_unset = match property.constant {
                Some(_) => String::new(),
                None => format!(" && reflect.ValueOf(&{field}).Elem().IsZero()"),
            };
            line!(
                self.body,
                "\tif value, found := internal.Default({fallback}); found{is_unset} {{\n\t\t{field} = {value}\n\t}}"
            );
        }
        if is_plain {
            return;
        }
        if property.must_be_given() {
            let message = quote(&format!("invalid value for required argument '{name}'"));
            line!(self.body, "\tif {field} == nil {{\n\t\treturn nil, errors.New({message})\n\t}}");
        }
        if self.holds_defaults(shape) {
            let (plain, output, stem) =
                (self.plain(shape), self.output(shape), self.local_stem(shape));
            let star = if shape.is_pointer() { "" } else { "*" };
            line!(
                self.body,
                "\tif {field} != nil {{\n\t\t{field} = {field}.To{stem}Output().ApplyT(func(v {plain}) {plain} {{ return {star}v.Defaults() }}).({output})\n\t}}"
            );
        }
        if property.secret {
            line!(
                self.body,
                "\tif {field} != nil {{\n\t\t{field} = pulumi.ToSecret({field}).({})\n\t}}",
                self.input(shape)
            );
        }
    }

    fn getter(&mut self, name: &str, resource: &Resource) {
        line!(self.body, "\n// Get{name} reads an existing resource, without managing it.");
        line!(
            self.body,
            "func Get{name}(ctx *pulumi.Context, name string, id pulumi.IDInput, state *{name}State, opts ...pulumi.ResourceOption) (*{name}, error) {{"
        );
        self.send(
            name,
            &format!(
                "ReadPackageResource({}, name, id, internal.Copy(state)",
                quote(&resource.header.token)
            ),
        );
        let state = self.fields(&resource.state, &mut field_scope(""), |_| false);
        self.arguments(&format!("{name}State"), &state);
    }

    pub(super) fn register(&mut self, indexes: &[usize]) {
        let mut modules = BTreeSet::new();
        line!(self.registrations, "\tinternal.Classes{{");
        for &index in indexes {
            let (resource, name) =
                (&self.sdk.package.resources[index], &self.sdk.names.resources[index]);
            let token = &resource.header.token;
            modules.extend(token.split(':').nth(1).filter(|_| resource.role != Role::Provider));
            line!(
                self.registrations,
                "\t\t{}: func() pulumi.Resource {{ return &{name}{{}} }},",
                quote(token)
            );
        }
        line!(self.registrations, "\t}}.Register({})", quote_all(modules));
    }
}
