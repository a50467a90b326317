//! Go has a named input and output type for each nesting of containers around each type.

use std::collections::BTreeSet;

use super::{File, Sdk};
use crate::model::{Kind, Property, Type, types_of};

/// The deepest nesting for which Pulumi's SDK has types. It lacks one nesting of that depth.
const DEEPEST_BUILT_IN: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leaf {
    /// Its name in Pulumi's SDK, and its Go type.
    BuiltIn(&'static str, &'static str),
    Object(usize),
    Enum(usize),
    Resource(usize),
}

const ANY: Leaf = Leaf::BuiltIn("", "any");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wrapper {
    Ptr,
    Array,
    Map,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape {
    pub leaf: Leaf,
    /// From the inside out. A pointer is only ever alone.
    pub wrappers: Vec<Wrapper>,
}

impl Shape {
    pub fn of(leaf: Leaf) -> Self {
        Shape { leaf, wrappers: Vec::new() }
    }

    pub fn wrapped(&self, wrapper: Wrapper) -> Self {
        Shape { leaf: self.leaf, wrappers: [&self.wrappers[..], &[wrapper]].concat() }
    }

    pub fn element(&self) -> Self {
        let inner = self.wrappers.split_last().map_or(&[][..], |(_, inner)| inner);
        Shape { leaf: self.leaf, wrappers: inner.to_vec() }
    }

    /// Everything else can be nil as it is.
    pub fn optional(&self) -> Self {
        let is_value = match self.leaf {
            Leaf::BuiltIn(name, _) => ["Bool", "Int", "Float64", "String"].contains(&name),
            Leaf::Object(_) | Leaf::Enum(_) => true,
            Leaf::Resource(_) => false,
        };
        if is_value && self.wrappers.is_empty() { self.wrapped(Wrapper::Ptr) } else { self.clone() }
    }

    pub fn is_pointer(&self) -> bool {
        self.wrappers == [Wrapper::Ptr]
    }

    pub fn suffix(&self) -> String {
        let names = self.wrappers.iter().map(|wrapper| match wrapper {
            Wrapper::Ptr => "Ptr",
            Wrapper::Array => "Array",
            Wrapper::Map => "Map",
        });
        names.collect()
    }

    fn exists(&self) -> bool {
        match self.leaf {
            Leaf::BuiltIn("Resource", _) => ["", "Array"].contains(&&*self.suffix()),
            Leaf::BuiltIn(..) => {
                self.wrappers.len() <= DEEPEST_BUILT_IN && self.suffix() != "MapArrayArray"
            }
            _ => true,
        }
    }
}

impl Sdk<'_> {
    fn home(&self, leaf: Leaf) -> Option<usize> {
        Some(self.layout.index_of(match leaf {
            Leaf::BuiltIn(..) => return None,
            Leaf::Object(index) => &self.package.objects[index].header,
            Leaf::Enum(index) => &self.package.enums[index].header,
            Leaf::Resource(index) => &self.package.resources[index].header,
        }))
    }

    pub(super) fn alias(&self, module: usize) -> String {
        format!(
            "{}_{module}",
            self.layout.modules[module].path.last().map_or("root", String::as_str)
        )
    }

    fn any_shape(&self, value_type: &Type) -> Shape {
        let leaf = match &value_type.kind {
            Kind::Array(element) => return self.any_shape(element).wrapped(Wrapper::Array),
            Kind::Map(element) => return self.any_shape(element).wrapped(Wrapper::Map),
            Kind::Union(_) => {
                return self
                    .any_shape(&self.package.scalar(value_type).unwrap_or(Kind::Any).into());
            }
            Kind::Any => ANY,
            Kind::Bool => Leaf::BuiltIn("Bool", "bool"),
            Kind::Integer => Leaf::BuiltIn("Int", "int"),
            Kind::Number => Leaf::BuiltIn("Float64", "float64"),
            Kind::String => Leaf::BuiltIn("String", "string"),
            Kind::Asset => Leaf::BuiltIn("AssetOrArchive", "pulumi.AssetOrArchive"),
            Kind::Archive => Leaf::BuiltIn("Archive", "pulumi.Archive"),
            Kind::AnyResource => Leaf::BuiltIn("Resource", "pulumi.Resource"),
            Kind::Object(index) => Leaf::Object(*index),
            Kind::Enum(index) => Leaf::Enum(*index),
            Kind::Resource(index) => Leaf::Resource(*index),
        };
        Shape::of(leaf)
    }

    /// `any` stands in for a type that `module` cannot import, or that Pulumi's SDK lacks.
    pub(super) fn shape(&self, module: usize, value_type: &Type) -> Shape {
        let shape = self.any_shape(value_type);
        let is_reachable = |home| home == module || self.imports.contains(&(module, home));
        if shape.exists() && self.home(shape.leaf).is_none_or(is_reachable) {
            shape
        } else {
            Shape::of(ANY)
        }
    }

    /// Works out the imports between modules, the containers in use, and which types are recursive.
    pub(super) fn survey(&mut self) {
        let (package, layout) = (self.package, &self.layout);
        let mut uses: Vec<(usize, &Type)> = Vec::new();
        for (index, module) in layout.modules.iter().enumerate() {
            let resources = module.resources.iter().map(|at| &package.resources[*at]);
            let methods = resources.clone().flat_map(|resource| &resource.methods);
            let functions =
                module.functions.iter().map(|at| &package.functions[*at]).chain(methods);
            let properties = (resources.flat_map(|one| [&one.inputs, &one.outputs, &one.state]))
                .chain(module.objects.iter().map(|at| &package.objects[*at].properties))
                .chain(functions.clone().map(|function| &function.inputs));
            let results = functions.flat_map(|function| function.returns.types());
            let types = properties.flat_map(|properties| types_of(properties)).chain(results);
            uses.extend(types.map(|value_type| (index, value_type)));
        }
        for (module, value_type) in uses {
            let mut shape = self.any_shape(value_type);
            let Some(home) = self.home(shape.leaf) else { continue };
            if home != module
                && !self.imports.contains(&(module, home))
                && !leads(&self.imports, home, module)
            {
                self.imports.insert((module, home));
            }
            while !shape.wrappers.is_empty() {
                self.containers.entry(shape.leaf).or_default().insert(shape.clone());
                shape = shape.element();
            }
        }
        let mut held = BTreeSet::new();
        for (owner, object) in package.objects.iter().enumerate() {
            for property in object.properties.iter().filter(|property| property.required) {
                let Kind::Object(inner) = property.value_type.kind else { continue };
                let edges =
                    if leads(&held, inner, owner) { &mut self.recursive } else { &mut held };
                edges.insert((owner, inner));
            }
        }
    }
}

fn leads(edges: &BTreeSet<(usize, usize)>, from: usize, to: usize) -> bool {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![from]);
    while let Some(next) = waiting.pop() {
        if seen.insert(next) {
            waiting.extend(edges.range((next, 0)..=(next, usize::MAX)).map(|(_, to)| *to));
        }
    }
    seen.contains(&to)
}

impl File<'_> {
    pub(super) fn shape(&self, property: &Property, required: bool) -> Shape {
        let shape = self.sdk.shape(self.module, &property.value_type);
        if required { shape } else { shape.optional() }
    }

    /// What the names of a shape's types start with, in its own package.
    pub(super) fn local_stem(&self, shape: &Shape) -> String {
        let names = &self.sdk.names;
        let leaf = match shape.leaf {
            Leaf::BuiltIn(name, _) => name,
            Leaf::Object(index) => &names.objects[index],
            Leaf::Enum(index) => &names.enums[index],
            Leaf::Resource(index) => &names.resources[index],
        };
        format!("{leaf}{}", shape.suffix())
    }

    pub(super) fn stem(&self, shape: &Shape) -> String {
        let qualifier = match self.sdk.home(shape.leaf) {
            None => "pulumi.".to_owned(),
            Some(home) if home == self.module => String::new(),
            Some(home) => {
                self.others.borrow_mut().insert(home);
                self.sdk.alias(home) + "."
            }
        };
        qualifier + &self.local_stem(shape)
    }

    pub(super) fn input(&self, shape: &Shape) -> String {
        self.stem(shape) + "Input"
    }

    pub(super) fn output(&self, shape: &Shape) -> String {
        if *shape == Shape::of(ANY) {
            "pulumi.AnyOutput".to_owned()
        } else {
            self.stem(shape) + "Output"
        }
    }

    /// The type of the value itself.
    pub(super) fn plain(&self, shape: &Shape) -> String {
        match (shape.wrappers.last(), shape.leaf) {
            (Some(Wrapper::Ptr), _) => format!("*{}", self.plain(&shape.element())),
            (Some(Wrapper::Array), _) => format!("[]{}", self.plain(&shape.element())),
            (Some(Wrapper::Map), _) => format!("map[string]{}", self.plain(&shape.element())),
            (None, Leaf::BuiltIn(_, name)) => name.to_owned(),
            (None, Leaf::Resource(_)) => format!("*{}", self.stem(shape)),
            (None, _) => self.stem(shape),
        }
    }

    /// The type of a field of arguments. A plain one is no input, though its parts may be.
    pub(super) fn argument(&self, value_type: &Type, shape: &Shape) -> String {
        let element = |element| self.argument(element, &shape.element());
        match (&value_type.kind, shape.wrappers.last(), shape.leaf) {
            _ if !value_type.plain => self.input(shape),
            (Kind::Array(inner), Some(_), _) => format!("[]{}", element(inner)),
            (Kind::Map(inner), Some(_), _) => format!("map[string]{}", element(inner)),
            (.., Leaf::Object(_)) => self.plain(shape) + "Args",
            _ => self.plain(shape),
        }
    }

    /// The interface of everything that can stand for a shape.
    pub(super) fn input_interface(&mut self, shape: &Shape) {
        let stem = self.local_stem(shape);
        line!(
            self.body,
            "\ntype {stem}Input interface {{\n\tpulumi.Input\n\n\tTo{stem}Output() {stem}Output"
        );
        line!(self.body, "\tTo{stem}OutputWithContext(context.Context) {stem}Output\n}}");
    }

    pub(super) fn element_type(&mut self, receiver: &str, element: &str) {
        line!(
            self.body,
            "\nfunc ({receiver}) ElementType() reflect.Type {{\n\treturn reflect.TypeFor[{element}]()\n}}"
        );
    }

    /// Makes `receiver` an input of a shape. `result` is an expression in `v` and `ctx`.
    pub(super) fn converts(&mut self, receiver: &str, shape: &Shape, result: &str) {
        let output = self.local_stem(shape) + "Output";
        line!(
            self.body,
            "\nfunc (v {receiver}) To{output}() {output} {{\n\treturn v.To{output}WithContext(context.Background())\n}}"
        );
        line!(
            self.body,
            "\nfunc (v {receiver}) To{output}WithContext(ctx context.Context) {output} {{\n\treturn {result}\n}}"
        );
    }

    /// Makes `receiver`, which holds a shape's value or the inputs for it, an input of that shape.
    pub(super) fn is_input(&mut self, receiver: &str, shape: &Shape) {
        self.element_type(receiver, &self.plain(shape));
        let result = format!("pulumi.ToOutputWithContext(ctx, v).({})", self.output(shape));
        self.converts(receiver, shape, &result);
    }

    /// The input interface and the output type of a shape.
    pub(super) fn family(&mut self, shape: &Shape) {
        let output = self.output(shape);
        self.input_interface(shape);
        self.output_type(&output, &self.plain(shape));
        self.converts(&output, shape, "v");
    }

    pub(super) fn output_type(&mut self, name: &str, element: &str) {
        line!(self.body, "\ntype {name} struct{{ *pulumi.OutputState }}");
        self.element_type(name, element);
        line!(self.registrations, "\tpulumi.RegisterOutputType({name}{{}})");
    }

    pub(super) fn register_input(&mut self, shape: &Shape, value: &str) {
        let input = self.input(shape);
        line!(
            self.registrations,
            "\tpulumi.RegisterInputType(reflect.TypeFor[{input}](), {value})"
        );
    }

    /// The pointer to a value type, which `value` and its output are inputs of too.
    pub(super) fn pointer(&mut self, leaf: Leaf, value: &str) {
        let (shape, pointer) = (Shape::of(leaf), Shape::of(leaf).optional());
        let (name, output, own) = (self.plain(&shape), self.output(&shape), self.output(&pointer));
        self.family(&pointer);
        let address = format!(
            "v.ApplyTWithContext(ctx, func(_ context.Context, v {name}) *{name} {{ return &v }}).({own})"
        );
        self.converts(&output, &pointer, &address);
        self.converts(
            value,
            &pointer,
            &format!("v.To{output}WithContext(ctx).To{own}WithContext(ctx)"),
        );
        line!(
            self.body,
            "\n// Elem gives the zero value for nil.\nfunc (o {own}) Elem() {output} {{"
        );
        line!(
            self.body,
            "\treturn o.ApplyT(func(v *{name}) {name} {{ return *internal.Copy(v) }}).({output})\n}}"
        );
    }

    /// The arrays and maps of a type: the simple ones, and all that the package uses.
    pub(super) fn containers(&mut self, leaf: Leaf) {
        let mut shapes = self.sdk.containers.get(&leaf).cloned().unwrap_or_default();
        if matches!(leaf, Leaf::Resource(_)) {
            shapes.extend(
                [Wrapper::Array, Wrapper::Map].map(|wrapper| Shape::of(leaf).wrapped(wrapper)),
            );
        }
        for shape in &shapes {
            let (name, element) = (self.stem(shape), shape.element());
            let (container, method, key, key_type) = match shape.wrappers.last() {
                Some(Wrapper::Array) => ("[]", "Index", "pulumi.IntInput", "int"),
                _ => ("map[string]", "MapIndex", "pulumi.StringInput", "string"),
            };
            line!(self.body, "\ntype {name} {container}{}", self.input(&element));
            self.is_input(&name, shape);
            self.family(shape);
            self.register_input(shape, &format!("{name}{{}}"));
            let (all, one, output) =
                (self.plain(shape), self.plain(&element), self.output(&element));
            line!(self.body, "\nfunc (o {name}Output) {method}(key {key}) {output} {{");
            line!(
                self.body,
                "\treturn pulumi.All(o, key).ApplyT(func(v []any) {one} {{ return v[0].({all})[v[1].({key_type})] }}).({output})\n}}"
            );
        }
    }
}
