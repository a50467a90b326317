//! The reference page.

use std::collections::BTreeMap;
use std::fmt::Write;

use plumb_value::json::to_revealed_text;

use super::describe;
use crate::lifecycle::Session;
use crate::model::{Field, Form, Kind, Structure};
use crate::package::Member;
use crate::{Data, Package, Protocol, Provider};

/// A struct as Pulumi has it and as Terraform does. Either may lack it.
type Both<'a> = [Option<&'a Structure>; 2];

const PROTOCOLS: [Protocol; 2] = [Protocol::Pulumi, Protocol::Terraform];

/// The package's reference in Markdown, with the names of both protocols and each enum's values.
pub fn docs<P: Provider>() -> String {
    let [session, other] = PROTOCOLS.map(Session::<P>::new);
    let package = &session.package;
    let mut page = Page { text: format!("# {} reference\n", package.name), types: BTreeMap::new() };
    page.paragraph(package.about);
    page.paragraph("## Configuration");
    page.table([Some(&session.settings), Some(&other.settings)]);
    page.members(package, "Resources", &package.resources, true);
    page.members(package, "Components", &package.components, false);
    page.members(package, "Data sources", &package.data_sources, false);
    let types = std::mem::take(&mut page.types);
    if !types.is_empty() {
        page.paragraph("## Types");
    }
    for (name, sides) in types {
        page.paragraph(&format!("### {name}"));
        page.paragraph(sides.into_iter().flatten().next().map_or("", |it| it.about));
        page.table(sides);
    }
    page.text
}

struct Page<'a> {
    text: String,
    types: BTreeMap<&'static str, Both<'a>>,
}

impl<'a> Page<'a> {
    fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            _ = writeln!(self.text, "\n{text}");
        }
    }

    fn members<P, B>(
        &mut self,
        package: &Package<P>,
        title: &str,
        all: &'a [Member<B>],
        imports: bool,
    ) {
        if !all.is_empty() {
            self.paragraph(&format!("## {title}"));
        }
        for member in all {
            let description = &member.description;
            let [token, type_name] = PROTOCOLS.map(|protocol| package.name_of(member, protocol));
            self.paragraph(&format!("### {}", description.name));
            self.paragraph(member.root(Protocol::Pulumi).about);
            self.paragraph(
                &description.deprecated.map(|it| format!("Deprecated: {it}")).unwrap_or_default(),
            );
            self.paragraph(description.on_delete.unwrap_or_default());
            if let Some(limit) = description.timeout.as_ref().map(Data::to_value) {
                let limit = limit.as_str().unwrap_or_default();
                self.paragraph(&format!("An operation waits for at most {limit}."));
            }
            let import = match description.no_import {
                _ if !imports => String::new(),
                true => " It cannot be imported.".to_owned(),
                false => format!(" Import ID: `{}`.", description.import_id.unwrap_or("<id>")),
            };
            self.paragraph(&format!("Pulumi: `{token}`. Terraform: `{type_name}`.{import}"));
            self.table(PROTOCOLS.map(|protocol| Some(member.root(protocol))));
        }
    }

    fn table(&mut self, sides: Both<'a>) {
        let rows = rows(sides);
        if rows.is_empty() {
            return self.paragraph("None.");
        }
        self.paragraph("| Pulumi | Terraform | Type | Use | Description |\n|---|---|---|---|---|");
        for row in rows {
            self.collect(row);
            self.text += &line(row);
        }
    }

    /// Notes the structs beneath a field. One that is used both ways is described as an input.
    fn collect(&mut self, row: [Option<&'a Field>; 2]) {
        let sides = row.map(|field| field?.kind.structure());
        let Some(structure) = sides.into_iter().flatten().next() else { return };
        if !self.types.contains_key(structure.name) || structure.fields.iter().any(|it| !it.output)
        {
            self.types.insert(structure.name, sides);
        }
        rows(sides).into_iter().for_each(|row| self.collect(row));
    }
}

fn rows(sides: Both<'_>) -> Vec<[Option<&Field>; 2]> {
    let mut rows: Vec<[Option<&Field>; 2]> = Vec::new();
    for (side, structure) in sides.into_iter().enumerate() {
        for field in structure.into_iter().flat_map(|structure| &structure.fields) {
            let known = rows.iter().position(|row| row[0].is_some_and(|it| it.name == field.name));
            let at = known.unwrap_or(rows.len());
            rows.resize(rows.len().max(at + 1), [None, None]);
            rows[at][side] = Some(field);
        }
    }
    rows
}

fn line([pulumi, terraform]: [Option<&Field>; 2]) -> String {
    let Some(field) = pulumi.or(terraform) else { return String::new() };
    let mut about = describe(field);
    if let Some(other) = terraform.filter(|other| other.default != field.default) {
        let default = other.default.as_ref().map(|it| format!("`{}`", to_revealed_text(it)));
        _ = write!(about, " Default under Terraform: {}.", default.as_deref().unwrap_or("none"));
    }
    field.deprecated.into_iter().for_each(|advice| _ = write!(about, " Deprecated: {advice}"));
    field.refused.into_iter().for_each(|advice| _ = write!(about, " Not supported: {advice}"));
    let usage = match field {
        Field { output: true, .. } => "output",
        Field { refused: Some(_), .. } => "refused",
        Field { required: true, .. } => "required",
        Field { env: Some(_), is_optional_type: false, default: None, .. } => "required",
        Field { defaulted: true, .. } => "optional, else the service chooses",
        _ => "optional",
    };
    let block = if field.form == Form::Attribute || field.output { "" } else { " block" };
    format!(
        "| {} | {} | {} | {usage}{} | {} |\n",
        pulumi.map(|field| format!("`{}`", field.name)).unwrap_or_default(),
        terraform.map(|field| format!("`{}`{block}", field.terraform)).unwrap_or_default(),
        type_name(&field.kind, field.set),
        if field.secret { ", secret" } else { "" },
        about.trim().replace('|', "\\|").replace('\n', " "),
    )
}

fn type_name(kind: &Kind, is_set: bool) -> String {
    match kind {
        Kind::Bool => "boolean".into(),
        Kind::Integer(..) => "integer".into(),
        Kind::Float32 | Kind::Float64 => "number".into(),
        Kind::Text(_) | Kind::Choice(_) => "string".into(),
        Kind::List(item) if is_set => format!("set of {}", type_name(item, false)),
        Kind::List(item) => format!("list of {}", type_name(item, false)),
        Kind::Map(item) => format!("map of {}", type_name(item, false)),
        Kind::Object(inner) => format!("[{}](#{})", inner.name, inner.name.to_lowercase()),
        Kind::Any => "any".into(),
    }
}
