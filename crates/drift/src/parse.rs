//! Reads rules from a project's YAML or a provider's JSON.

use plumb_diag::{Diagnostic, Diagnostics, SourceFile, decode};
use plumb_value::PropertyPath;
use plumb_yaml::Node;

use crate::{Rule, RuleKind, RuleSet, Spanned, TypeRules};

/// The key under which a Pulumi provider's `GetMapping` gives its rules.
pub const MAPPING_KEY: &str = "plumb/drift";

const KINDS: [(&str, &[&str]); 4] = [
    ("ignore_remote_additions", &["path", "when_set", "note"]),
    ("ignore_remote_changes", &["path", "note"]),
    ("backend_defaults", &["path", "values", "note"]),
    ("keyed_lists", &["path", "key", "note"]),
];

impl RuleSet {
    /// Reads the list at `plumb.drift`.
    pub fn parse(list: &Node) -> Result<RuleSet, Diagnostics> {
        let mut parser = Parser::default();
        let items = parser.list(list, "`drift`");
        let types = items.iter().filter_map(|item| parser.type_rules(item)).collect();
        if parser.problems.is_empty() { Ok(RuleSet::new(types)) } else { Err(parser.problems) }
    }

    /// Reads a provider's reply: that list as JSON, bare or under the key `drift`.
    pub fn from_mapping(package: &str, data: Vec<u8>) -> Result<RuleSet, Diagnostics> {
        let name = format!("{package}:{MAPPING_KEY}");
        let tree = plumb_yaml::parse(&SourceFile::new(&name, decode(&name, data)?.text))?;
        RuleSet::parse(tree.get("drift").unwrap_or(&tree))
    }
}

#[derive(Default)]
struct Parser {
    problems: Diagnostics,
}

impl Parser {
    fn type_rules(&mut self, item: &Node) -> Option<TypeRules> {
        let known = [["type", "name", "inherit", "learn"], KINDS.map(|(kind, _)| kind)].concat();
        self.object(item, "an item of `drift`", &known)?;
        let mut rules = Vec::new();
        for (kind, known) in KINDS {
            for node in
                item.get(kind).map(|list| self.list(list, &format!("`{kind}`"))).unwrap_or_default()
            {
                rules.extend(self.rule(node, kind, known));
            }
        }
        let name = self.text(item, "name").map(|name| name.value);
        let (inherit, learn) = (self.flag(item, "inherit"), self.flag(item, "learn"));
        self.require(item, "type", "an item of `drift`");
        let type_token = self.text(item, "type")?;
        if type_token.value.split(':').filter(|part| !part.is_empty()).count() < 2 {
            let problem =
                Diagnostic::error(format!("`{}` is not a resource type", type_token.value))
                    .with_hint("write it as the program does, such as `aws:s3:Bucket`");
            self.problems.push(problem.at(type_token.span.clone()));
        }
        Some(TypeRules { type_token, name, inherit, learn, rules })
    }

    fn rule(&mut self, node: &Node, kind: &str, known: &[&str]) -> Option<Rule> {
        let what = format!("a rule of `{kind}`");
        self.object(node, &what, known)?;
        self.require(node, "path", &what);
        let kind = match kind {
            "ignore_remote_additions" => {
                RuleKind::IgnoreRemoteAdditions { when_set: self.path(node, "when_set") }
            }
            "backend_defaults" => RuleKind::BackendDefault { values: self.values(node) },
            "keyed_lists" => RuleKind::KeyedList { key: self.text(node, "key") },
            _ => RuleKind::IgnoreRemoteChanges,
        };
        let note = self.text(node, "note").map(|note| note.value);
        Some(Rule { path: self.path(node, "path")?, kind, note })
    }

    fn values(&mut self, rule: &Node) -> Vec<Spanned<plumb_value::Value>> {
        let Some(list) = rule.get("values") else { return Vec::new() };
        if list.is_null() || list.as_sequence().is_some_and(<[Node]>::is_empty) {
            let problem = Diagnostic::error("`values` is empty");
            self.report(
                list,
                problem.with_hint("list the defaults, or remove it to accept any value"),
            );
        }
        let spanned = |node: &Node| Spanned { value: node.to_value(), span: node.span().clone() };
        self.list(list, "`values`").iter().map(spanned).collect()
    }

    fn path(&mut self, parent: &Node, key: &str) -> Option<Spanned<PropertyPath>> {
        let Spanned { value, span } = self.text(parent, key)?;
        match value.parse() {
            Ok(value) => Some(Spanned { value, span }),
            Err(error) => {
                let problem = Diagnostic::error(format!("{error}")).at(span);
                self.problems.push(problem.with_hint("write one such as \"tasks[*].retries\""));
                None
            }
        }
    }

    fn text(&mut self, parent: &Node, key: &str) -> Option<Spanned<String>> {
        let node = parent.get(key)?;
        let text = node.text().filter(|_| !node.is_null());
        if text.is_none() {
            self.mismatch(node, &format!("`{key}`"), "a string");
        }
        Some(Spanned { value: text?.to_owned(), span: node.span().clone() })
    }

    /// Both flags are on unless they are turned off.
    fn flag(&mut self, parent: &Node, key: &str) -> bool {
        let Some(node) = parent.get(key) else { return true };
        node.to_value().as_bool().unwrap_or_else(|| {
            self.mismatch(node, &format!("`{key}`"), "`true` or `false`");
            true
        })
    }

    fn list<'a>(&mut self, node: &'a Node, what: &str) -> &'a [Node] {
        if node.as_sequence().is_none() && !node.is_null() {
            self.mismatch(node, what, "a list");
        }
        node.as_sequence().unwrap_or_default()
    }

    fn object(&mut self, node: &Node, what: &str, known: &[&str]) -> Option<()> {
        let Some(entries) = node.as_mapping() else {
            self.mismatch(node, what, &format!("an object with a `{}`", known[0]));
            return None;
        };
        for entry in entries.iter().filter(|entry| !known.contains(&entry.name())) {
            let problem = Diagnostic::error(format!("{what} has no setting `{}`", entry.name()))
                .with_hint(format!("it may have `{}`", known.join("`, `")));
            self.report(&entry.key, problem.suggesting(entry.name(), known));
        }
        Some(())
    }

    fn require(&mut self, node: &Node, key: &str, what: &str) {
        if node.get(key).is_none() {
            self.report(node, Diagnostic::error(format!("{what} needs a `{key}`")));
        }
    }

    fn mismatch(&mut self, node: &Node, what: &str, expected: &str) {
        self.report(
            node,
            Diagnostic::error(format!("{what} must be {expected}, not {}", node.kind())),
        );
    }

    fn report(&mut self, node: &Node, problem: Diagnostic) {
        self.problems.push(problem.at(node.span().clone()));
    }
}
