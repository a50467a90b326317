use plumb_diag::Diagnostic;
use plumb_schema::Type;
use plumb_yaml::{Entry, Node};

use super::{Expr, ItemKind, Parser, collect_spans};

const KEYS: &[&str] = &["type", "default", "value", "secret", "items", "name", "description"];

/// More levels of `List<…>` than anyone means.
const MAX_TYPE_LENGTH: usize = 200;

#[derive(Default)]
pub(crate) struct ConfigDeclaration {
    /// The key in the stack's config, where it differs from the item's name.
    pub key: Option<String>,
    pub declared_type: Option<Type>,
    pub default: Option<Expr>,
    pub secret: Option<bool>,
}

impl Parser {
    /// The `config` of a project file belongs to the project too: its defaults are plain data,
    /// and whoever reads the project reports its faults.
    pub(super) fn config(&mut self, entry: &Entry, of_project: bool) {
        let earlier_problems = self.template.problems.len();
        self.item(entry.name(), entry, |parser| {
            ItemKind::Config(Box::new(parser.config_declaration(entry, of_project)))
        });
        if of_project {
            self.template.problems.truncate(earlier_problems);
        }
    }

    fn config_declaration(&mut self, entry: &Entry, of_project: bool) -> ConfigDeclaration {
        let default = |parser: &mut Self, node: &Node| match of_project {
            _ if node.is_null() => None,
            true => Some(Expr::verbatim(node)),
            false => Some(parser.expr(node)),
        };
        let Some(entries) = entry.value.as_mapping() else {
            let default = default(self, &entry.value);
            return ConfigDeclaration { default, ..ConfigDeclaration::default() };
        };
        let mut declaration = ConfigDeclaration::default();
        let unknown = |key: &str| Diagnostic::warning(format!("a config key has no `{key}`"));
        let fields = self.record(entries, KEYS, unknown);
        for (key, Entry { value, .. }) in &fields {
            match *key {
                "type" => declaration.declared_type = self.config_type(value, &entry.value),
                "default" | "value" => declaration.default = default(self, value),
                "secret" => declaration.secret = self.fixed_bool(value, "`secret`"),
                "name" => declaration.key = self.fixed_text(value, "`name`"),
                _ => {}
            }
        }
        if declaration.secret == Some(true) {
            let values = fields.iter().filter(|(key, _)| matches!(*key, "default" | "value"));
            values.for_each(|(_, entry)| collect_spans(&entry.value, &mut self.secrets));
        }
        declaration
    }

    fn config_type(&mut self, name: &Node, declaration: &Node) -> Option<Type> {
        let text = self.fixed_text(name, "`type`")?.to_ascii_lowercase();
        if text == "array" {
            let items = declaration.get("items");
            let element = items.and_then(|items| self.config_type(items.get("type")?, items));
            return Some(Type::Array(Box::new(element.unwrap_or(Type::Any))));
        }
        let found = (text.len() <= MAX_TYPE_LENGTH).then(|| named_type(&text)).flatten();
        if found.is_none() {
            let hint = "choose from `string`, `integer`, `number`, `boolean`, `object`, `array` \
                        and lists such as `List<String>`";
            let problem = Diagnostic::error(format!("`{text}` is not a config type"));
            self.report(problem.at(name.span().clone()).with_hint(hint));
        }
        found
    }
}

fn named_type(name: &str) -> Option<Type> {
    Some(match name.trim() {
        "string" => Type::String,
        "bool" | "boolean" => Type::Bool,
        "number" => Type::Number,
        "int" | "integer" => Type::Integer,
        "object" => Type::Map(Box::new(Type::Any)),
        list => Type::Array(Box::new(named_type(list.strip_prefix("list<")?.strip_suffix('>')?)?)),
    })
}
