//! Python's types, docstrings, and the classes of inputs, outputs and enums.

use serde_json::Value as Json;

use super::{Sdk, attributes, scope};
use crate::model::{Docs, Kind, Property, Type};
use crate::names::{member, snake};
use crate::text::{quote, quote_all};

/// What a property of an output type hides, since those are dicts.
const DICT_METHODS: [&str; 11] = [
    "clear",
    "copy",
    "fromkeys",
    "get",
    "items",
    "keys",
    "pop",
    "popitem",
    "setdefault",
    "update",
    "values",
];

/// Properties, each with its Python name.
pub(super) type Fields<'a> = [(String, &'a Property)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    /// What a constructor takes: an object may be a dict.
    Parameter,
    /// What an input class holds. Pulumi reads this to find the names of nested properties.
    Field,
    /// The argument of a function that is called at once.
    Plain,
    Output,
}

pub(super) fn docstring(out: &mut String, indent: &str, docs: &Docs) {
    let escape = |text: &String| text.replace('\\', "\\\\").replace('"', "\\\"");
    match &docs.lines("Deprecated:").iter().map(escape).collect::<Vec<_>>()[..] {
        [] => {}
        [only] => line!(out, "{indent}\"\"\"{only}\"\"\""),
        lines => {
            line!(out, "{indent}\"\"\"");
            lines.iter().for_each(|text| line!(out, "{}", format!("{indent}{text}").trim_end()));
            line!(out, "{indent}\"\"\"");
        }
    }
}

fn literal(value: Option<&Json>) -> String {
    match value {
        Some(Json::Bool(true)) => "True".to_owned(),
        Some(Json::Bool(false)) => "False".to_owned(),
        Some(value) => crate::text::literal(value),
        None => "None".to_owned(),
    }
}

fn optional(value_type: String, is_optional: bool) -> String {
    if is_optional { format!("_t.Optional[{value_type}]") } else { value_type }
}

impl Sdk<'_> {
    fn type_of(&self, value_type: &Type, side: Side) -> String {
        let bare = self.bare_type(value_type, side);
        let takes_outputs = matches!(side, Side::Parameter | Side::Field)
            && !value_type.plain
            && value_type.kind != Kind::Any;
        if takes_outputs { format!("_p.Input[{bare}]") } else { bare }
    }

    pub(super) fn output_type(&self, value_type: &Type, is_optional: bool) -> String {
        optional(self.type_of(value_type, Side::Output), is_optional)
    }

    fn bare_type(&self, value_type: &Type, side: Side) -> String {
        let (package, layout) = (self.package, &self.layout);
        match &value_type.kind {
            Kind::Any => "_t.Any".to_owned(),
            Kind::Bool => "_b.bool".to_owned(),
            Kind::Integer => "_b.int".to_owned(),
            Kind::Number => "_b.float".to_owned(),
            Kind::String => "_b.str".to_owned(),
            Kind::Asset => "_t.Union[_p.Asset, _p.Archive]".to_owned(),
            Kind::Archive => "_p.Archive".to_owned(),
            Kind::Array(element) => format!("_t.Sequence[{}]", self.type_of(element, side)),
            Kind::Map(element) => format!("_t.Mapping[_b.str, {}]", self.type_of(element, side)),
            Kind::Union(members) => match package.scalar(value_type) {
                Some(scalar) if side == Side::Output => self.bare_type(&scalar.into(), side),
                None if side == Side::Output => "_t.Any".to_owned(),
                _ => {
                    let members: Vec<_> =
                        members.iter().map(|one| self.bare_type(one, side)).collect();
                    format!("_t.Union[{}]", members.join(", "))
                }
            },
            Kind::Object(index) => {
                let module = layout.module_of(&package.objects[*index].header).prefix(".");
                let name = &self.names.objects[*index];
                match side {
                    Side::Output => format!("_pkg.{module}outputs.{name}"),
                    Side::Field => format!("_pkg.{module}{name}Args"),
                    _ => format!("_t.Union[_pkg.{module}{name}Args, _pkg.{module}{name}ArgsDict]"),
                }
            }
            Kind::Enum(at) => {
                format!(
                    "_pkg.{}",
                    layout.dotted(&package.enums[*at].header, &self.names.enums[*at])
                )
            }
            Kind::Resource(at) => {
                let header = &package.resources[*at].header;
                format!("_pkg.{}", layout.dotted(header, &self.names.resources[*at]))
            }
            Kind::AnyResource => "_p.Resource".to_owned(),
        }
    }

    /// One line for each, to go between a function's parentheses.
    pub(super) fn parameters(&self, fields: &Fields, indent: &str, side: Side) -> String {
        let mut out = String::new();
        for (name, field) in fields {
            let value_type =
                optional(self.type_of(&field.value_type, side), !field.must_be_given());
            let default = if field.must_be_given() { "" } else { " = None" };
            line!(out, "{indent}{name}: {value_type}{default},");
        }
        out
    }

    /// The same, to be given by name only.
    pub(super) fn keywords(&self, fields: &Fields, indent: &str, side: Side) -> String {
        let star = if fields.is_empty() { String::new() } else { format!("{indent}*,\n") };
        star + &self.parameters(fields, indent, side)
    }

    /// `docs`, with a line on each parameter.
    pub(super) fn with_parameters(&self, docs: &Docs, fields: &Fields) -> Docs {
        let mut description = format!("{}\n", docs.description);
        for (name, field) in fields {
            let text = self.package.docs_of(field).lines("Deprecated:").join(" ");
            description += &format!(
                "\n:param {name}: {}",
                text.split_whitespace().collect::<Vec<_>>().join(" ")
            );
        }
        Docs { description, deprecation: docs.deprecation.clone() }
    }

    /// The arguments that tell the runtime where a value comes from when none is given.
    pub(super) fn default_rule(&self, property: &Property) -> String {
        let (environment, form) =
            (quote_all(&property.environment), self.package.text_form(&property.value_type));
        format!("[{environment}], \"{form}\", {}", literal(property.default.as_ref()))
    }

    pub(super) fn input_class(&self, out: &mut String, name: &str, docs: &Docs, fields: &Fields) {
        line!(out, "\n\n@_p.input_type\nclass {name}:");
        docstring(out, "    ", docs);
        for (name, field) in fields {
            let value_type =
                optional(self.type_of(&field.value_type, Side::Field), !field.must_be_given());
            line!(out, "    {name}: {value_type} = _p.property({})", quote(&field.name));
            docstring(out, "    ", &self.package.docs_of(field));
        }
        let parameters = self.keywords(fields, "        ", Side::Parameter);
        line!(
            out,
            "\n    def __init__(\n        __self__,\n{parameters}    ) -> None:\n        _sdk.fill(\n            __self__,"
        );
        for (name, field) in fields {
            let given = match &field.docs.deprecation {
                Some(message) => format!("_sdk.deprecated({name}, \"{name}\", {})", quote(message)),
                None => name.clone(),
            };
            let value = match &field.constant {
                Some(constant) => literal(Some(constant)),
                None if field.has_default() => {
                    format!("_sdk.default({given}, {})", self.default_rule(field))
                }
                None => given,
            };
            line!(out, "            {name}={value},");
        }
        line!(out, "        )");
    }

    pub(super) fn output_class(
        &self,
        out: &mut String,
        name: &str,
        base: &str,
        docs: &Docs,
        properties: &[Property],
    ) {
        line!(out, "\n\n@_p.output_type\nclass {name}({base}):");
        docstring(out, "    ", docs);
        for (name, field) in attributes(properties, &mut scope("")) {
            let value_type = self.output_type(&field.value_type, !field.required_output);
            let hides = base.contains("dict") && DICT_METHODS.contains(&name.as_str());
            let waiver = if hides { "  # type: ignore[assignment, unused-ignore]" } else { "" };
            line!(out, "    {name}: {value_type} = _p.property({}){waiver}", quote(&field.name));
            docstring(out, "    ", &self.package.docs_of(field));
        }
        line!(out, "\n    __init__ = _sdk.fill");
    }

    /// A file's text, and the names that it defines.
    pub(super) fn input_types(&self, indexes: &[usize]) -> (String, Vec<String>) {
        let (mut out, mut names) = (String::new(), Vec::new());
        for &index in indexes.iter().filter(|index| self.package.objects[**index].is_input) {
            let (object, name) = (&self.package.objects[index], &self.names.objects[index]);
            let fields = attributes(&object.properties, &mut scope(""));
            self.input_class(&mut out, &format!("{name}Args"), &object.header.docs, &fields);
            line!(out, "\n\nclass {name}ArgsDict(_t.TypedDict, total=False):");
            for (name, field) in &fields {
                let value_type = optional(
                    self.type_of(&field.value_type, Side::Parameter),
                    !field.must_be_given(),
                );
                let value_type = if field.must_be_given() {
                    format!("_t.Required[{value_type}]")
                } else {
                    value_type
                };
                line!(out, "    {name}: {value_type}");
                docstring(&mut out, "    ", &self.package.docs_of(field));
            }
            out += if fields.is_empty() { "    pass\n" } else { "" };
            line!(out, "\n\n{name} = {name}Args");
            names.extend(["", "Args", "ArgsDict"].map(|suffix| format!("{name}{suffix}")));
        }
        (out, names)
    }

    pub(super) fn output_types(&self, indexes: &[usize]) -> (String, Vec<String>) {
        let (mut out, mut names) = (String::new(), Vec::new());
        for &index in indexes.iter().filter(|index| self.package.objects[**index].is_output) {
            let (object, name) = (&self.package.objects[index], &self.names.objects[index]);
            self.output_class(
                &mut out,
                name,
                "_b.dict[_b.str, _t.Any]",
                &object.header.docs,
                &object.properties,
            );
            names.push(name.clone());
        }
        (out, names)
    }

    pub(super) fn enumeration(&self, index: usize) -> String {
        let (enumeration, name) = (&self.package.enums[index], &self.names.enums[index]);
        let base = match &enumeration.underlying {
            // `bool` has no subclasses.
            Kind::Bool => String::new(),
            other => self.bare_type(&other.clone().into(), Side::Output) + ", ",
        };
        let mut out = format!("\n\nclass {name}({base}_e.Enum):\n");
        docstring(&mut out, "    ", &enumeration.header.docs);
        let mut scope = scope("");
        for one in &enumeration.members {
            let words = snake(member(&one.name));
            let owner = if words.starts_with('_') { snake(name) } else { String::new() };
            let words = owner + &words;
            let words: Vec<_> = words.split('_').filter(|word| !word.is_empty()).collect();
            line!(
                out,
                "    {} = {}",
                scope.claim(&words.join("_").to_uppercase()),
                literal(Some(&one.value))
            );
            docstring(&mut out, "    ", &one.docs);
        }
        out
    }
}
