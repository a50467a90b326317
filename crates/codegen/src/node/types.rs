//! TypeScript's types, comments and interfaces.

use super::Sdk;
use crate::layout::Module;
use crate::model::{Docs, Kind, Property, Type};
use crate::names::is_identifier;
use crate::text::{literal, quote};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    /// Any part may be an output of another resource.
    Input,
    /// The argument of a function that is called at once.
    PlainInput,
    Output,
}

pub(super) fn comment(out: &mut String, indent: &str, docs: &Docs) {
    let lines: Vec<_> =
        docs.lines("@deprecated").iter().map(|text| text.replace("*/", "*\\/")).collect();
    match &lines[..] {
        [] => {}
        [only] => line!(out, "{indent}/** {only} */"),
        lines => {
            line!(out, "{indent}/**");
            lines.iter().for_each(|text| line!(out, "{}", format!("{indent} * {text}").trim_end()));
            line!(out, "{indent} */");
        }
    }
}

pub(super) fn key(name: &str) -> String {
    if is_identifier(name) { name.to_owned() } else { quote(name) }
}

/// `root` leads to the SDK's folder.
pub(super) fn imports(root: &str) -> String {
    format!(
        "import type * as $pulumi from \"@pulumi/pulumi\";\n\
         import type * as $sdk from \"{root}index\";\n\
         import type * as $inputs from \"{root}types/input\";\n\
         import type * as $outputs from \"{root}types/output\";\n"
    )
}

impl Sdk<'_> {
    pub(super) fn type_of(&self, value_type: &Type, side: Side) -> String {
        let bare = self.bare_type(value_type, side);
        let takes_outputs =
            side == Side::Input && !value_type.plain && value_type.kind != Kind::Any;
        if takes_outputs { format!("$pulumi.Input<{bare}>") } else { bare }
    }

    fn bare_type(&self, value_type: &Type, side: Side) -> String {
        let (package, layout) = (self.package, &self.layout);
        match &value_type.kind {
            Kind::Any => "any".to_owned(),
            Kind::Bool => "boolean".to_owned(),
            Kind::Integer | Kind::Number => "number".to_owned(),
            Kind::String => "string".to_owned(),
            Kind::Asset => "($pulumi.asset.Asset | $pulumi.asset.Archive)".to_owned(),
            Kind::Archive => "$pulumi.asset.Archive".to_owned(),
            Kind::Array(element) => format!("{}[]", self.type_of(element, side)),
            Kind::Map(element) => format!("{{ [key: string]: {} }}", self.type_of(element, side)),
            Kind::Union(members) => {
                let members: Vec<_> = members.iter().map(|one| self.bare_type(one, side)).collect();
                format!("({})", members.join(" | "))
            }
            Kind::Object(index) => {
                let space = if side == Side::Output { "$outputs" } else { "$inputs" };
                let name = self.object_name(*index, side);
                format!("{space}.{}", layout.dotted(&package.objects[*index].header, &name))
            }
            Kind::Enum(at) => {
                format!(
                    "$sdk.{}",
                    layout.dotted(&package.enums[*at].header, &self.names.enums[*at])
                )
            }
            Kind::Resource(at) => {
                let header = &package.resources[*at].header;
                format!("$sdk.{}", layout.dotted(header, &self.names.resources[*at]))
            }
            Kind::AnyResource => "$pulumi.Resource".to_owned(),
        }
    }

    fn object_name(&self, index: usize, side: Side) -> String {
        let suffix = if side == Side::Input { "Args" } else { "" };
        format!("{}{suffix}", self.names.objects[index])
    }

    pub(super) fn property_type(&self, property: &Property, side: Side) -> String {
        match (&property.constant, side) {
            (Some(constant), Side::Input) => format!("$pulumi.Input<{}>", literal(constant)),
            (Some(constant), _) => literal(constant),
            (None, _) => self.type_of(&property.value_type, side),
        }
    }

    pub(super) fn interface(
        &self,
        out: &mut String,
        indent: &str,
        name: &str,
        properties: &[Property],
        side: Side,
    ) {
        line!(out, "{indent}export interface {name} {{");
        for property in properties {
            comment(out, &format!("{indent}    "), &self.package.docs_of(property));
            let required = if side == Side::Output {
                property.required_output
            } else {
                property.must_be_given()
            };
            let mut value_type = self.property_type(property, side);
            if !required && value_type.starts_with("$pulumi.Input<") {
                value_type.insert_str(value_type.len() - 1, " | undefined");
            }
            let mark = if required { "" } else { "?" };
            line!(out, "{indent}    {}{mark}: {value_type};", key(&property.name));
        }
        line!(out, "{indent}}}");
    }

    /// The name, the declarations and the script of each file of `types`.
    pub(super) fn type_modules(&self) -> [(&'static str, String, String); 4] {
        let objects = |side| {
            let mut out = imports("../") + "export {};\n";
            self.layout.modules.iter().for_each(|module| self.objects(&mut out, module, side));
            out
        };
        let index = "import * as enums from \"./enums\";\nimport * as input from \"./input\";\n\
                     import * as output from \"./output\";\nexport { enums, input, output };\n";
        let script = ["enums", "input", "output"]
            .map(|name| format!("exports.{name} = require(\"./{name}\");\n"));
        let root = &self.layout.modules[0];
        let enums = root.enums.iter().map(|index| &self.names.enums[*index]);
        let enums: Vec<&str> = enums.chain(root.children.values()).map(String::as_str).collect();
        [
            ("input", objects(Side::Input), String::new()),
            ("output", objects(Side::Output), String::new()),
            // Each enum lies in its module, so the package itself has them all.
            (
                "enums",
                format!("export {{ {} }} from \"../index\";\n", enums.join(", ")),
                "module.exports = require(\"../index\");\n".into(),
            ),
            ("index", index.to_owned(), script.concat()),
        ]
    }

    fn objects(&self, out: &mut String, module: &Module, side: Side) {
        let indent = if module.path.is_empty() { "" } else { "    " };
        if !indent.is_empty() {
            line!(out, "export declare namespace {} {{", module.path.join("."));
        }
        // Bridged providers have the plain name alone, and mean by it the form that takes outputs.
        let is_bridged = self.package.language.nodejs.compatibility.is_some();
        for &index in &module.objects {
            let object = &self.package.objects[index];
            let sides: &[Side] = match side {
                Side::Output if object.is_output => &[Side::Output],
                Side::Input if object.is_input => &[Side::Input, Side::PlainInput],
                _ => &[],
            };
            for &side in sides {
                let name = self.object_name(index, side);
                comment(out, indent, &object.header.docs);
                if side == Side::PlainInput && is_bridged {
                    line!(out, "{indent}export type {name} = {name}Args;");
                } else {
                    self.interface(out, indent, &name, &object.properties, side);
                }
            }
        }
        if !indent.is_empty() {
            line!(out, "}}");
        }
    }
}
