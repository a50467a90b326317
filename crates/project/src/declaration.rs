use std::fmt;

use plumb_diag::{Diagnostic, Span};
use plumb_value::Value;
use plumb_yaml::{Entry, Node};

use crate::fields::{Reader, field};
use crate::{ConfigKey, stored};

/// An entry of the project's `config`.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// As written.
    pub name: String,
    pub key: ConfigKey,
    pub value_type: Option<ConfigType>,
    pub description: Option<String>,
    pub secret: bool,
    /// Its `default` or `value`, which a stack's own value overrides.
    pub default: Option<Value>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConfigType {
    String,
    Integer,
    Number,
    Boolean,
    Object,
    Array(Box<ConfigType>),
}

impl ConfigType {
    /// Text passes for the scalar that it spells. A secret not yet decrypted passes for any scalar.
    pub(crate) fn accepts(&self, value: &Value) -> bool {
        match (self, value.reveal()) {
            (ConfigType::Array(item), Value::Array(items)) => {
                items.iter().all(|value| item.accepts(value))
            }
            (ConfigType::Object, Value::Object(_)) => true,
            (ConfigType::Array(_) | ConfigType::Object, _) => false,
            (_, Value::Sealed(_))
            | (ConfigType::String, Value::String(_))
            | (ConfigType::Boolean, Value::Bool(_))
            | (ConfigType::Number, Value::Number(_)) => true,
            (ConfigType::Boolean, Value::String(text)) => text == "true" || text == "false",
            (ConfigType::Integer, Value::Number(number)) => number.is_integer(),
            (ConfigType::Integer, Value::String(text)) => text.parse::<i64>().is_ok(),
            (ConfigType::Number, Value::String(text)) => {
                text.parse::<plumb_value::Number>().is_ok()
            }
            _ => false,
        }
    }

    /// Also reads the YAML language's names, such as `Number` and `List<String>`.
    fn named(name: &str) -> Option<ConfigType> {
        let lower = name.to_ascii_lowercase();
        let item = lower.strip_prefix("list<").and_then(|rest| rest.strip_suffix('>'));
        let scalar = match item.unwrap_or(&lower) {
            "string" => ConfigType::String,
            "integer" | "int" => ConfigType::Integer,
            "number" => ConfigType::Number,
            "boolean" => ConfigType::Boolean,
            "object" => ConfigType::Object,
            _ => return None,
        };
        Some(if item.is_some() { ConfigType::Array(Box::new(scalar)) } else { scalar })
    }
}

impl fmt::Display for ConfigType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ConfigType::String => "string",
            ConfigType::Integer => "integer",
            ConfigType::Number => "number",
            ConfigType::Boolean => "boolean",
            ConfigType::Object => "object",
            ConfigType::Array(item) => return write!(f, "array<{item}>"),
        })
    }
}

const KEYS: [&str; 6] = ["type", "items", "description", "default", "value", "secret"];
const PULUMI_TYPES: [&str; 5] = ["string", "integer", "boolean", "array", "object"];

pub(crate) fn read_all(reader: &mut Reader, tree: &Node, project: &str) -> Vec<Declaration> {
    let mut seen = std::collections::BTreeSet::new();
    let mut declarations = Vec::new();
    for entry in reader.entries(tree, "config") {
        let Some(declaration) = read(reader, entry, project) else { continue };
        if !seen.insert(declaration.key.to_string()) {
            reader.report(
                &entry.key,
                Diagnostic::error(format!("`{}` is declared twice", declaration.key)),
            );
        }
        declarations.push(declaration);
    }
    declarations
}

fn read(reader: &mut Reader, entry: &Entry, project: &str) -> Option<Declaration> {
    let (name, node) = (entry.name(), &entry.value);
    // A project with no name has had its error.
    let project = if project.is_empty() { "project" } else { project };
    let key = ConfigKey::parse_path(name, project)
        .map_err(|problem| reader.report(&entry.key, problem))
        .ok()?;
    let default = match node.as_mapping() {
        Some(entries) => {
            check_fields(reader, entry, entries, key.namespace() == project)?;
            field(node, "default").or(field(node, "value"))
        }
        None if node.is_null() => {
            let problem =
                Diagnostic::error(format!("config `{name}` has neither a value nor a declaration"));
            reader.report(
                &entry.key,
                problem.with_hint("give it a value, or `{type: string}` to require one"),
            );
            return None;
        }
        None => Some(node),
    };
    let value_type = read_type(reader, node);
    let default = default.map(|written| {
        let value =
            stored::read(written, value_type.as_ref(), key.path.is_empty(), &mut reader.problems);
        if let Some(expected) = value_type.as_ref().filter(|expected| !expected.accepts(&value)) {
            let problem = format!("the default of config `{name}` is not of its type, {expected}");
            reader.report(written, Diagnostic::error(problem));
        }
        value
    });
    Some(Declaration {
        name: name.to_owned(),
        key,
        value_type,
        description: reader.optional_text(node, "description"),
        secret: reader.flag(node, "secret"),
        default,
        span: entry.key.span().clone(),
    })
}

/// Another namespace's keys can be given a value here, but not declared.
fn check_fields(reader: &mut Reader, entry: &Entry, fields: &[Entry], own: bool) -> Option<()> {
    let (name, node) = (entry.name(), &entry.value);
    let has = |key| field(node, key).is_some();
    let is_near_a_key = |field: &Entry| plumb_diag::nearest(field.name(), KEYS).is_some();
    let (cause, hint) = if !fields.is_empty() && !fields.iter().any(is_near_a_key) {
        ("is an object, which is read as a declaration", "put the object under `value`")
    } else if reader.object(node, &format!("config `{name}`"), &KEYS).is_some()
        && has("default")
        && has("value")
    {
        ("has both `default` and `value`", "keep one of them")
    } else if own {
        return Some(());
    } else if has("type") {
        ("is outside the project's namespace, so it cannot have a `type`", "remove `type`")
    } else if has("default") {
        ("is outside the project's namespace, so it cannot have a `default`", "use `value` instead")
    } else if !has("value") {
        (
            "is outside the project's namespace, so it needs a `value`",
            "add one, or remove the entry",
        )
    } else {
        return Some(());
    };
    reader
        .report(&entry.key, Diagnostic::error(format!("config `{name}` {cause}")).with_hint(hint));
    None
}

fn read_type(reader: &mut Reader, owner: &Node) -> Option<ConfigType> {
    let items = reader.section(owner, "items", &["type", "items"]);
    if let Some(items) = items.filter(|_| owner.get("type").and_then(Node::text) != Some("array")) {
        reader.report(items, Diagnostic::warning("`items` has no effect without `type: array`"));
    }
    let node = field(owner, "type")?;
    let name = reader.text(node, "`type`")?;
    if name == "array" {
        let Some(items) = items.filter(|items| field(items, "type").is_some()) else {
            let problem = Diagnostic::error("an array must say what its items are");
            reader.report(node, problem.with_hint("add `items: {type: string}` beside `type`"));
            return None;
        };
        return Some(ConfigType::Array(Box::new(read_type(reader, items)?)));
    }
    let named = ConfigType::named(&name);
    let choices = format!("the types are `{}`", PULUMI_TYPES.join("`, `"));
    if named.is_none() {
        let problem =
            Diagnostic::error(format!("`{name}` is not a config type")).with_hint(choices);
        reader.report(node, problem.suggesting(&name, PULUMI_TYPES));
    } else if !PULUMI_TYPES.contains(&name.as_str()) {
        let problem =
            Diagnostic::warning(format!("Pulumi refuses a project with the config type `{name}`"));
        reader.report(node, problem.with_hint(format!("for it, {choices}")));
    }
    named
}
