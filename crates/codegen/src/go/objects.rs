//! Structs of properties, and the Go types of a schema's objects and enums.

use super::shapes::{Leaf, Shape};
use super::{File, comment};
use crate::model::{Kind, Property};
use crate::names::{Scope, lower_first, member, pascal, underscored, upper_first};
use crate::text::{literal, quote, quote_all};

/// What the types that hold or give fields have already.
const TAKEN: &str = "ElementType Elem Defaults OutputState ApplyT ApplyTWithContext URN ID \
    ResourceState CustomResourceState ProviderResourceState GetProvider";

/// A property as a field.
pub(super) struct Field<'a> {
    pub name: String,
    pub property: &'a Property,
    pub shape: Shape,
}

/// The names that the fields of `owner` and of its outputs must avoid.
pub(super) fn field_scope(owner: &str) -> Scope {
    let methods = ["Output", "OutputWithContext", "PtrOutput", "PtrOutputWithContext"];
    Scope::new(&format!("{TAKEN} {}", methods.map(|end| format!("To{owner}{end}")).join(" ")))
}

fn tag(property: &Property) -> String {
    let tag = format!("pulumi:{}", quote(&property.name));
    if tag.contains('`') { quote(&tag) } else { format!("`{tag}`") }
}

impl File<'_> {
    pub(super) fn fields<'p>(
        &self,
        properties: &'p [Property],
        scope: &mut Scope,
        required: impl Fn(&Property) -> bool,
    ) -> Vec<Field<'p>> {
        let field = |property: &'p Property| Field {
            name: scope.claim(&pascal(&property.name)),
            shape: self.shape(property, required(property)),
            property,
        };
        properties.iter().map(field).collect()
    }

    /// `embedded` comes before the fields.
    pub(super) fn structure(
        &mut self,
        name: &str,
        embedded: &str,
        fields: &[Field],
        type_of: impl Fn(&Self, &Field) -> String,
    ) {
        line!(self.body, "type {name} struct {{{embedded}");
        for field in fields {
            comment(&mut self.body, "\t", &self.sdk.package.docs_of(field.property));
            line!(self.body, "\t{} {} {}", field.name, type_of(self, field), tag(field.property));
        }
        line!(self.body, "}}");
    }

    pub(super) fn plain_structure(&mut self, name: &str, fields: &[Field]) {
        self.structure(name, "", fields, |file, field| file.plain(&field.shape));
    }

    pub(super) fn input_structure(&mut self, name: &str, fields: &[Field]) {
        self.structure(name, "", fields, |file, field| {
            file.argument(&field.property.value_type, &field.shape)
        });
    }

    /// Arguments that are an input, and the struct that they resolve to.
    pub(super) fn arguments(&mut self, name: &str, fields: &[Field]) {
        line!(self.body);
        self.plain_structure(&lower_first(name), fields);
        line!(self.body);
        self.input_structure(name, fields);
        self.element_type(name, &lower_first(name));
    }

    /// A method on the output of `owner` for each field.
    pub(super) fn accessors(&mut self, owner: &str, fields: &[Field]) {
        for Field { name, property, shape } in fields {
            let (plain, output) = (self.plain(shape), self.output(shape));
            line!(self.body);
            comment(&mut self.body, "", &self.sdk.package.docs_of(property));
            line!(self.body, "func (o {owner}Output) {name}() {output} {{");
            line!(
                self.body,
                "\treturn o.ApplyT(func(v {owner}) {plain} {{ return v.{name} }}).({output})\n}}"
            );
        }
    }

    pub(super) fn object(&mut self, index: usize) {
        let (sdk, leaf) = (self.sdk, Leaf::Object(index));
        let (object, name, shape) =
            (&sdk.package.objects[index], &sdk.names.objects[index], Shape::of(leaf));
        let fields = self.fields(&object.properties, &mut field_scope(name), |property| {
            let recurs = |inner| sdk.recursive.contains(&(index, inner));
            property.required
                && !matches!(property.value_type.kind, Kind::Object(inner) if recurs(inner))
        });
        let arguments = format!("{name}Args");
        line!(self.body);
        comment(&mut self.body, "", &object.header.docs);
        self.plain_structure(name, &fields);
        if object.has_defaults {
            self.defaults_method(name, &fields);
        }
        line!(self.body);
        comment(&mut self.body, "", &object.header.docs);
        self.input_structure(&arguments, &fields);
        self.is_input(&arguments, &shape);
        self.family(&shape);
        self.accessors(name, &fields);
        self.pointer(leaf, &arguments);
        line!(self.body, "\nfunc {name}Ptr(v *{arguments}) {name}PtrInput {{\n\treturn v\n}}");
        for shape in [shape.clone(), shape.optional()] {
            self.register_input(&shape, &format!("{arguments}{{}}"));
        }
        for field in &fields {
            let shape = field.shape.optional();
            let address = if shape == field.shape { "" } else { "&" };
            let (plain, output, field) = (self.plain(&shape), self.output(&shape), &field.name);
            line!(
                self.body,
                "\nfunc (o {name}PtrOutput) {field}() {output} {{\n\treturn o.ApplyT(func(v *{name}) {plain} {{"
            );
            line!(
                self.body,
                "\t\tif v == nil {{\n\t\t\treturn nil\n\t\t}}\n\t\treturn {address}v.{field}\n\t}}).({output})\n}}"
            );
        }
        self.containers(leaf);
    }

    /// A call that gives a scalar field's default, and whether it has one.
    pub(super) fn default_of(&self, property: &Property, shape: &Shape) -> Option<String> {
        let shape = if shape.is_pointer() { shape.element() } else { shape.clone() };
        (property.has_default()
            && shape.optional().is_pointer()
            && !matches!(shape.leaf, Leaf::Object(_)))
        .then(|| self.fallback(property, &shape))
    }

    /// The arguments that tell the runtime where a value comes from when none is given.
    pub(super) fn fallback(&self, property: &Property, shape: &Shape) -> String {
        let value = property.constant.as_ref().or(property.default.as_ref()).map(literal);
        let variables = property.environment.iter().filter(|_| property.constant.is_none());
        let arguments = [
            format!("[]{}{{{}}}", self.plain(shape), value.unwrap_or_default()),
            quote_all(variables),
        ];
        arguments.join(", ").trim_end_matches(", ").to_owned()
    }

    pub(super) fn holds_defaults(&self, shape: &Shape) -> bool {
        let is_direct = shape.wrappers.is_empty() || shape.is_pointer();
        is_direct
            && matches!(shape.leaf, Leaf::Object(index) if self.sdk.package.objects[index].has_defaults)
    }

    pub(super) fn defaults_method(&mut self, owner: &str, fields: &[Field]) {
        line!(self.body, "\n// Defaults returns a copy in which what is not set has its default.");
        line!(
            self.body,
            "func (v *{owner}) Defaults() *{owner} {{\n\tif v == nil {{\n\t\treturn nil\n\t}}\n\tv = internal.Copy(v)"
        );
        for Field { name, property, shape } in fields {
            let (address, star) = if shape.is_pointer() { ("&", "") } else { ("", "*") };
            if let Some(fallback) = self.default_of(property, shape) {
                line!(
                    self.body,
                    "\tif value, found := internal.Default({fallback}); found && reflect.ValueOf(v.{name}).IsZero() {{"
                );
                line!(self.body, "\t\tv.{name} = {address}value\n\t}}");
            } else if self.holds_defaults(shape) {
                line!(self.body, "\tv.{name} = {star}v.{name}.Defaults()");
            }
        }
        line!(self.body, "\treturn v\n}}");
    }

    pub(super) fn enumeration(&mut self, index: usize) {
        let (sdk, leaf) = (self.sdk, Leaf::Enum(index));
        let (enumeration, name, shape) =
            (&sdk.package.enums[index], &sdk.names.enums[index], Shape::of(leaf));
        let base = sdk.shape(self.module, &enumeration.underlying.clone().into());
        let underlying = self.plain(&base);
        line!(self.body);
        comment(&mut self.body, "", &enumeration.header.docs);
        line!(self.body, "type {name} {underlying}\n\nconst (");
        let mut example = String::new();
        for one in &enumeration.members {
            let words = member(&one.name).split('-').map(upper_first).collect::<Vec<_>>().join("_");
            let words = underscored(&words);
            let gap = if words.contains('_') && !words.starts_with('_') { "_" } else { "" };
            example = sdk.claim(self.module, &format!("{name}{gap}{words}"), &["{}"]);
            comment(&mut self.body, "\t", &one.docs);
            line!(self.body, "\t{example} = {name}({})", literal(&one.value));
        }
        line!(self.body, ")");
        self.is_input(name, &shape);
        self.family(&shape);
        self.pointer(leaf, name);
        line!(
            self.body,
            "\nfunc {name}Ptr(v {underlying}) {name}PtrInput {{\n\treturn {name}(v)\n}}"
        );
        // An enum also stands wherever its underlying type may.
        let stem = self.local_stem(&base);
        for (method, output) in [
            (format!("To{stem}Output"), self.output(&base)),
            (format!("To{stem}PtrOutput"), self.output(&base.optional())),
        ] {
            for (receiver, value) in [
                (name.clone(), format!("pulumi.{stem}(v)")),
                (
                    format!("{name}Output"),
                    format!(
                        "v.ApplyT(func(v {name}) {underlying} {{ return {underlying}(v) }}).(pulumi.{stem}Output)"
                    ),
                ),
            ] {
                line!(
                    self.body,
                    "\nfunc (v {receiver}) {method}() {output} {{\n\treturn v.{method}WithContext(context.Background())\n}}"
                );
                line!(
                    self.body,
                    "\nfunc (v {receiver}) {method}WithContext(ctx context.Context) {output} {{\n\treturn {value}.{method}WithContext(ctx)\n}}"
                );
            }
        }
        for shape in [shape.clone(), shape.optional()] {
            self.register_input(&shape, &example);
        }
        self.containers(leaf);
    }
}
