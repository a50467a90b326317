use plumb_diag::{Diagnostic, Diagnostics};
use plumb_yaml::{Entry, Node};

/// Reads fields of known shape and collects every problem. A null counts as not set.
#[derive(Default)]
pub(crate) struct Reader {
    pub problems: Diagnostics,
}

impl Reader {
    pub fn report(&mut self, node: &Node, problem: Diagnostic) {
        self.problems.push(problem.at(node.span().clone()));
    }

    pub fn mismatch(&mut self, node: &Node, what: &str, expected: &str) {
        self.report(
            node,
            Diagnostic::error(format!("{what} must be {expected}, not {}", node.kind())),
        );
    }

    pub fn text(&mut self, node: &Node, what: &str) -> Option<String> {
        let text = node.text().filter(|_| !node.is_null());
        if text.is_none() {
            self.mismatch(node, what, "a string");
        }
        text.map(str::to_owned)
    }

    /// An empty string counts as not set.
    pub fn optional_text(&mut self, parent: &Node, key: &str) -> Option<String> {
        self.text(field(parent, key)?, &format!("`{key}`")).filter(|text| !text.is_empty())
    }

    pub fn required_text(&mut self, parent: &Node, key: &str, owner: &str) -> String {
        if field(parent, key).is_none_or(|node| node.text() == Some("")) {
            self.report(
                parent.get(key).unwrap_or(parent),
                Diagnostic::error(format!("{owner} needs a `{key}`")),
            );
        }
        self.optional_text(parent, key).unwrap_or_default()
    }

    pub fn flag(&mut self, parent: &Node, key: &str) -> bool {
        let Some(node) = field(parent, key) else { return false };
        node.to_value().as_bool().unwrap_or_else(|| {
            self.mismatch(node, &format!("`{key}`"), "`true` or `false`");
            false
        })
    }

    pub fn list<'a>(&mut self, parent: &'a Node, key: &str) -> &'a [Node] {
        let Some(node) = field(parent, key) else { return &[] };
        node.as_sequence().unwrap_or_else(|| {
            self.mismatch(node, &format!("`{key}`"), "a list");
            &[]
        })
    }

    pub fn entries<'a>(&mut self, parent: &'a Node, key: &str) -> &'a [Entry] {
        let Some(node) = field(parent, key) else { return &[] };
        node.as_mapping().unwrap_or_else(|| {
            self.mismatch(node, &format!("`{key}`"), "an object");
            &[]
        })
    }

    /// The object at `key`, which may have only the `known` keys.
    pub fn section<'a>(&mut self, parent: &'a Node, key: &str, known: &[&str]) -> Option<&'a Node> {
        self.object(field(parent, key)?, &format!("`{key}`"), known)
    }

    pub fn object<'a>(&mut self, node: &'a Node, what: &str, known: &[&str]) -> Option<&'a Node> {
        let Some(entries) = node.as_mapping() else {
            self.mismatch(node, what, "an object");
            return None;
        };
        for entry in entries.iter().filter(|entry| !known.contains(&entry.name())) {
            let problem = Diagnostic::error(format!("{what} has no setting `{}`", entry.name()))
                .with_hint(format!("it may have `{}`", known.join("`, `")))
                .suggesting(entry.name(), known);
            self.report(&entry.key, problem);
        }
        Some(node)
    }

    /// The warnings, or everything if there is an error.
    pub fn finish(mut self) -> Result<Diagnostics, Diagnostics> {
        self.problems.sort_by_key(|problem| problem.span.as_ref().map(|span| span.range().start));
        if self.problems.has_errors() { Err(self.problems) } else { Ok(self.problems) }
    }
}

pub(crate) fn field<'a>(parent: &'a Node, key: &str) -> Option<&'a Node> {
    parent.get(key).filter(|node| !node.is_null())
}
