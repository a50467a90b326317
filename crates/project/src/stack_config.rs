use std::collections::{BTreeMap, BTreeSet};

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_model::Config;
use plumb_value::{Segment, Value};
use plumb_yaml::Node;

use crate::fields::{Reader, field};
use crate::{ConfigKey, Declaration, Project, StackFile, map_secrets, stored};

/// A stack's configuration: its file's values over the project's.
#[derive(Clone, Debug)]
pub struct StackConfig {
    /// Still encrypted, as the history records them.
    pub values: Config,
    /// For the caller to show.
    pub warnings: Diagnostics,
    project: String,
    declarations: Vec<Declaration>,
    /// The stack file's values as written.
    written: BTreeMap<String, Node>,
    /// The keys among those that the project does not declare, without its namespace.
    undeclared: Vec<String>,
}

impl StackConfig {
    pub fn merge(project: &Project, stack_file: &StackFile) -> Result<StackConfig, Diagnostics> {
        let mut reader = stack_file.check();
        refuse_environment(&mut reader, stack_file.root());
        let written: BTreeMap<_, _> =
            stack_file.entries().map(|(name, entry)| (name, entry.value.clone())).collect();
        let declarations: Vec<_> =
            project.config.iter().map(|declared| as_used(declared, &written)).collect();
        let secrets = declarations.iter().filter(|declared| declared.secret);
        let secret_ranges =
            secrets.filter_map(|declared| Some(written.get(&declared.key.name)?.span().range()));
        stack_file.root().span().file().conceal(secret_ranges.collect());

        let types: BTreeMap<_, _> =
            (declarations.iter().filter(|declared| declared.key.path.is_empty()))
                .filter_map(|declared| Some((&declared.key.name, declared.value_type.as_ref()?)))
                .collect();
        let mut values = Config::new();
        for (name, node) in &written {
            if node.is_null() {
                let problem = Diagnostic::warning(format!(
                    "`{name}` has no value, and counts as an empty string"
                ));
                reader.report(node, problem.with_hint("write \"\" if that is what you mean"));
            }
            values.insert(
                name.clone(),
                stored::read(node, types.get(name).copied(), true, &mut reader.problems),
            );
        }
        for declared in &declarations {
            if let Err(problem) = apply_default(&mut values, declared) {
                reader.problems.push(problem);
            }
        }
        let mut config = StackConfig {
            values,
            undeclared: undeclared(&project.name, &declarations, &written),
            warnings: reader.finish()?,
            project: project.name.clone(),
            declarations,
            written,
        };
        let misspelt = config.misspelt_overrides();
        config.warnings.extend(misspelt);
        Ok(config)
    }

    /// With a default to fall back on, nothing else would show that the stack's key is misspelt.
    fn misspelt_overrides(&self) -> Diagnostics {
        let defaulted = self.declarations.iter().filter(|declared| {
            declared.default.is_some() && !self.written.contains_key(&declared.key.name)
        });
        let warn = |declared: &Declaration| {
            let (near, name) = (self.misspelling(&declared.key)?, &declared.name);
            let written = ConfigKey::parse(near, &self.project).ok()?.name;
            let message = format!("the stack sets '{near}', so '{name}' keeps its default");
            let hint = format!("did you mean '{name}'? If not, declare '{near}' in the project");
            Some(Diagnostic::warning(message).at(self.locate(&written, &[])).with_hint(hint))
        };
        defaulted.filter_map(warn).collect()
    }

    /// Whether `decrypt` needs a key.
    pub fn is_encrypted(&self) -> bool {
        self.values.values().any(Value::contains_secrets)
    }

    /// What programs and providers get. A value declared `secret` is marked so, encrypted or not.
    pub fn decrypt(
        &self,
        decrypt: impl Fn(&str) -> Result<String, String>,
    ) -> Result<Config, Diagnostics> {
        let (mut config, mut problems) = (self.values.clone(), Diagnostics::default());
        for (name, value) in &mut config {
            let mut open =
                |ciphertext: &str| decrypt(ciphertext).map(|text| Value::from(text).into_secret());
            if let Err(cause) = map_secrets(value, &mut open) {
                let problem = Diagnostic::error(format!("could not decrypt the configuration value `{name}`: {cause}"))
                    .at(self.written.get(name).map(|node| node.span().clone()))
                    .with_hint("if it was copied from another stack, set it again with `plumb config set --secret`");
                problems.push(problem);
            }
        }
        for declared in self.declarations.iter().filter(|declared| declared.secret) {
            if let Some(value) =
                config.get_mut(&declared.key.name).filter(|value| !value.contains_secrets())
            {
                *value = std::mem::take(value).into_secret();
            }
        }
        if problems.is_empty() { Ok(config) } else { Err(problems) }
    }

    /// Checks what `decrypt` gave against the project's declarations.
    pub fn validate(&self, decrypted: &Config, stack: &str) -> Result<(), Diagnostics> {
        let problems: Diagnostics = self
            .declarations
            .iter()
            .filter_map(|declared| self.check(declared, decrypted, stack))
            .collect();
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    fn check(&self, declared: &Declaration, decrypted: &Config, stack: &str) -> Option<Diagnostic> {
        let name = &declared.name;
        let path = if declared.key.path.is_empty() { "" } else { " --path" };
        let secret = if declared.secret { " --secret" } else { "" };
        let set = format!("run `plumb config set{path}{secret} {name} <value>`");
        let Some(value) = declared.key.get(decrypted) else {
            let problem = Diagnostic::error(format!(
                "stack '{stack}' is missing configuration value '{name}'"
            ));
            let hint = match self.misspelling(&declared.key) {
                Some(near) => format!("the stack has '{near}' instead; {set}"),
                None => set,
            };
            return Some(problem.at(declared.span.clone()).with_hint(hint));
        };
        // Pulumi checks secrecy only where there is a type.
        let expected = declared.value_type.as_ref()?;
        let (cause, hint) =
            if declared.secret && !declared.key.get(&self.values)?.contains_secrets() {
                ("must be encrypted, as it is declared secret".to_owned(), set)
            } else if !expected.accepts(value) {
                (
                    format!("must be of type '{expected}'"),
                    format!("it is declared at {}", declared.span),
                )
            } else {
                return None;
            };
        let problem =
            Diagnostic::error(format!("configuration key '{name}' of stack '{stack}' {cause}"));
        Some(problem.at(self.span_of(declared)).with_hint(hint))
    }

    /// Where the key of this full name gets its value: as far along `path` as is written.
    pub fn locate(&self, name: &str, path: &[Segment]) -> Option<Span> {
        let Some(node) = self.written.get(name) else {
            let declared = self.declarations.iter().find(|declared| declared.key.name == name);
            return declared.map(|declared| declared.span.clone());
        };
        let deepest = (0..=path.len()).rev().find_map(|length| node.at(&path[..length]));
        deepest.map(|node| node.span().clone())
    }

    fn misspelling(&self, missing: &ConfigKey) -> Option<&str> {
        let undeclared = self.undeclared.iter().map(String::as_str);
        plumb_diag::nearest(&missing.pretty(&self.project), undeclared)
    }

    fn span_of(&self, declared: &Declaration) -> Span {
        let node =
            self.written.get(&declared.key.name).and_then(|node| node.at(&declared.key.path));
        node.map_or(&declared.span, Node::span).clone()
    }
}

/// Pulumi reads a declared `a.b` as a path. A stack that has a key of that very name means the key.
fn as_used(declared: &Declaration, written: &BTreeMap<String, Node>) -> Declaration {
    let literal = ConfigKey::parse(&declared.name, declared.key.namespace()).ok();
    match literal.filter(|key| written.contains_key(&key.name)) {
        Some(key) => Declaration { key, ..declared.clone() },
        None => declared.clone(),
    }
}

fn undeclared(
    project: &str,
    declarations: &[Declaration],
    written: &BTreeMap<String, Node>,
) -> Vec<String> {
    let declared: BTreeSet<_> = declarations.iter().map(|declared| &declared.key.name).collect();
    let namespace = format!("{project}:");
    let names = written.keys().filter(|name| !declared.contains(name));
    names.map(|name| name.strip_prefix(&namespace).unwrap_or(name).to_owned()).collect()
}

fn refuse_environment(reader: &mut Reader, root: &Node) {
    let is_empty = |node: &&Node| node.as_sequence().is_some_and(<[_]>::is_empty);
    if let Some(entry) =
        field(root, "environment").filter(|node| !is_empty(node)).and(root.entry("environment"))
    {
        let problem = Diagnostic::error("`environment` needs Pulumi Cloud, which plumb does not use")
            .with_hint("move the environment's values into `config` with `plumb config set`, and remove `environment`");
        reader.report(&entry.key, problem);
    }
}

fn apply_default(values: &mut Config, declared: &Declaration) -> Result<(), Diagnostic> {
    let Some(default) = declared.default.as_ref().filter(|_| declared.key.get(values).is_none())
    else {
        return Ok(());
    };
    let root = values.entry(declared.key.name.clone()).or_default();
    let place = declared.key.path.iter().try_fold(root, make_child).ok_or_else(|| {
        Diagnostic::error(format!(
            "the stack's value of `{}` has no place for `{}`",
            declared.key.name, declared.name
        ))
        .at(declared.span.clone())
    })?;
    *place = default.clone();
    Ok(())
}

fn make_child<'a>(parent: &'a mut Value, segment: &Segment) -> Option<&'a mut Value> {
    if parent.is_null() {
        let is_index = matches!(segment, Segment::Index(_));
        *parent = if is_index { Value::Array(Vec::new()) } else { Value::Object(Config::new()) };
    }
    match (parent, segment) {
        (Value::Object(map), Segment::Key(key)) => Some(map.entry(key.clone()).or_default()),
        (Value::Array(items), Segment::Index(index)) => {
            if *index == items.len() {
                items.push(Value::Null);
            }
            items.get_mut(*index)
        }
        _ => None,
    }
}
