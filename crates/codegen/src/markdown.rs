//! Reference docs: an index, and a page for each resource and function with the types that it uses.

use crate::Files;
use crate::layout::Layout;
use crate::model::{Docs, Header, Kind, Package, Property, Returns, Role, Type, types_of};
use crate::names::{camel, pascal, snake};
use crate::spec::LanguageOptions;
use crate::text::lines;

/// One file being written.
struct Page<'a> {
    package: &'a Package,
    text: String,
}

pub(crate) fn generate(package: &Package) -> Files {
    let layout = Layout::new(package, &LanguageOptions::default(), "readme", camel);
    let (mut files, mut index) = (Files::new(), Page::new(package, &package.name, &package.docs));
    package.version().iter().for_each(|version| line!(index.text, "\nVersion {}", escape(version)));
    index.table("Configuration", &package.config, Property::must_be_given);
    index.definitions(types_of(&package.config));
    for module in layout.modules.iter().filter(|one| one.resources.len() + one.functions.len() > 0)
    {
        let title = if module.path.is_empty() { "index".to_owned() } else { module.path.join("/") };
        line!(index.text, "\n## {}\n", escape(&title));
        let mut names = module.files.clone();
        let resources = module.resources.iter().map(|at| resource_page(package, *at));
        for (header, page) in
            resources.chain(module.functions.iter().map(|at| function_page(package, *at)))
        {
            let path = format!("{}{}.md", module.prefix("/"), names.claim(&snake(&header.name)));
            line!(index.text, "- [{}]({path})", escape(&header.name));
            files.insert(path, page.text);
        }
    }
    files.insert("README.md".to_owned(), index.text);
    files
}

fn resource_page(package: &Package, index: usize) -> (&Header, Page<'_>) {
    let resource = &package.resources[index];
    let mut page = Page::new(package, &resource.header.name, &resource.header.docs);
    let role = if resource.role == Role::Component { "Component" } else { "Resource" };
    line!(page.text, "\n{role} type: {}", escape(&resource.header.token));
    page.table("Inputs", &resource.inputs, Property::must_be_given);
    page.table("Outputs", &resource.outputs, |output| output.required_output);
    for method in &resource.methods {
        line!(page.text, "\n## Method {}", escape(&method.header.name));
        page.describe(&method.header.docs);
        page.table("Inputs", &method.inputs, Property::must_be_given);
        page.result(&method.returns);
    }
    let methods =
        resource.methods.iter().flat_map(|one| types_of(&one.inputs).chain(one.returns.types()));
    page.definitions(types_of(&resource.inputs).chain(types_of(&resource.outputs)).chain(methods));
    (&resource.header, page)
}

fn function_page(package: &Package, index: usize) -> (&Header, Page<'_>) {
    let function = &package.functions[index];
    let mut page = Page::new(package, &function.header.name, &function.header.docs);
    line!(page.text, "\nFunction: {}", escape(&function.header.token));
    page.table("Inputs", &function.inputs, Property::must_be_given);
    page.result(&function.returns);
    page.definitions(types_of(&function.inputs).chain(function.returns.types()));
    (&function.header, page)
}

/// Text on one line, which can start no markup. A simple code span stays one.
fn escape(text: &str) -> String {
    let text = lines(text).collect::<Vec<_>>().join(" ");
    let parts: Vec<&str> = text.trim().split('`').collect();
    let mut out = String::new();
    for (at, part) in parts.iter().enumerate() {
        let is_code = at % 2 == 1 && at + 1 < parts.len() && !part.is_empty();
        if is_code && !part.contains(['|', '<', '\\']) && !out.ends_with('`') {
            out += &format!("`{part}`");
            continue;
        }
        for c in part.chars() {
            let starts_block = out.chars().all(|c| c.is_ascii_digit()) && "-+=.)".contains(c);
            match c {
                '<' => out += "&lt;",
                '&' => out += "&amp;",
                _ if starts_block || "\\*_[]|#>~!{".contains(c) => out.extend(['\\', c]),
                _ => out.push(c),
            }
        }
    }
    out
}

impl Package {
    /// A type as people say it. `named` spells the name of an object type or an enum.
    pub(crate) fn describe(&self, value_type: &Type, named: &dyn Fn(&Header) -> String) -> String {
        match &value_type.kind {
            Kind::Any => "any".to_owned(),
            Kind::Bool => "boolean".to_owned(),
            Kind::Integer => "integer".to_owned(),
            Kind::Number => "number".to_owned(),
            Kind::String => "string".to_owned(),
            Kind::Asset => "asset".to_owned(),
            Kind::Archive => "archive".to_owned(),
            Kind::AnyResource => "resource".to_owned(),
            Kind::Array(element) => format!("list of {}", self.describe(element, named)),
            Kind::Map(element) => format!("map of {}", self.describe(element, named)),
            Kind::Union(members) => {
                members.iter().map(|one| self.describe(one, named)).collect::<Vec<_>>().join(" or ")
            }
            Kind::Object(index) => named(&self.objects[*index].header),
            Kind::Enum(index) => named(&self.enums[*index].header),
            Kind::Resource(index) => {
                format!("resource {}", pascal(&self.resources[*index].header.name))
            }
        }
    }
}

impl<'a> Page<'a> {
    fn new(package: &'a Package, title: &str, docs: &Docs) -> Self {
        let mut page = Page { package, text: format!("# {}\n", escape(title)) };
        page.describe(docs);
        page
    }

    fn describe(&mut self, docs: &Docs) {
        for paragraph in docs.description.split("\n\n").map(escape).filter(|text| !text.is_empty())
        {
            line!(self.text, "\n{paragraph}");
        }
        docs.deprecation
            .iter()
            .for_each(|text| line!(self.text, "\n**Deprecated:** {}", escape(text)));
    }

    fn type_name(&self, value_type: &Type) -> String {
        let link = |header: &Header| {
            let name = pascal(&header.name);
            format!("[{}](#{})", escape(&name), name.to_lowercase())
        };
        self.package.describe(value_type, &link)
    }

    fn table(&mut self, title: &str, properties: &[Property], required: fn(&Property) -> bool) {
        if properties.is_empty() {
            return;
        }
        if !title.is_empty() {
            line!(self.text, "\n## {title}");
        }
        line!(self.text, "\n| Name | Type | Required | Description |\n|---|---|---|---|");
        for property in properties {
            let (name, value_type) = (escape(&property.name), self.type_name(&property.value_type));
            let required = if required(property) { "yes" } else { "" };
            line!(
                self.text,
                "| {name} | {value_type} | {required} | {} |",
                cell(&self.package.docs_of(property))
            );
        }
    }

    fn result(&mut self, returns: &Returns) {
        match returns {
            Returns::Properties(properties) => {
                self.table("Result", properties, |one| one.required_output)
            }
            Returns::Value(value) => line!(self.text, "\nResult: {}", self.type_name(value)),
        }
    }

    fn definitions(&mut self, roots: impl Iterator<Item = &'a Type>) {
        let (package, (objects, enums)) = (self.package, self.package.reachable(roots));
        if !(objects.is_empty() && enums.is_empty()) {
            line!(self.text, "\n## Types");
        }
        for object in objects.into_iter().map(|index| &package.objects[index]) {
            self.definition(&object.header);
            self.table("", &object.properties, Property::must_be_given);
        }
        for enumeration in enums.into_iter().map(|index| &package.enums[index]) {
            self.definition(&enumeration.header);
            line!(self.text, "\n| Value | Description |\n|---|---|");
            for member in &enumeration.members {
                line!(
                    self.text,
                    "| {} | {} |",
                    escape(&member.value.to_string()),
                    cell(&member.docs)
                );
            }
        }
    }

    fn definition(&mut self, header: &Header) {
        line!(self.text, "\n### {}", escape(&pascal(&header.name)));
        self.describe(&header.docs);
    }
}

fn cell(docs: &Docs) -> String {
    let text = docs.lines("Deprecated:").join(" ");
    escape(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}
