//! The stack references of a YAML program, as far as they are known without running it.

use plumb_diag::Span;
use plumb_model::Config;
use plumb_store::{ORGANIZATION, StackRef};
use plumb_yaml::{Node, View};

use super::references::STACK_REFERENCE;

/// How far variables are followed. A program with a loop among them fails when it runs.
const DEEPEST: usize = 8;
/// No stack's name is longer.
const LONGEST: usize = 256;

pub struct Program<'a> {
    pub tree: &'a Node,
    pub stack: &'a StackRef,
    pub config: &'a Config,
}

impl Program<'_> {
    /// Where each reference is, and the name that it gives unless that is computed.
    pub fn references(&self) -> Vec<(Span, Option<String>)> {
        let resources = self.tree.get("resources").and_then(Node::as_mapping).unwrap_or_default();
        let declared = resources.iter().filter_map(|entry| {
            let field = |outer, inner| entry.value.get(outer)?.get(inner);
            let name = field("get", "id").or(field("properties", "name"));
            (entry.value.get("type")?.text()? == STACK_REFERENCE)
                .then(|| name.or(entry.value.get("name")).unwrap_or(&entry.key))
        });
        let mut names: Vec<_> = declared.collect();
        let mut pending = vec![self.tree];
        while let Some(node) = pending.pop() {
            names.extend(argument(node, "fn::stackReference").and_then(|list| list.first()));
            match node.view() {
                View::Mapping(entries) => pending.extend(entries.iter().map(|entry| &entry.value)),
                View::Sequence(items) => pending.extend(items),
                View::Scalar(_) => {}
            }
        }
        names.into_iter().map(|name| (name.span().clone(), self.text(name, DEEPEST))).collect()
    }

    fn text(&self, node: &Node, depth: usize) -> Option<String> {
        let depth = depth.checked_sub(1)?;
        let text = match argument(node, "fn::join") {
            Some([separator, parts]) => {
                let parts = parts.as_sequence()?.iter().map(|part| self.text(part, depth));
                parts.collect::<Option<Vec<_>>>()?.join(&self.text(separator, depth)?)
            }
            _ => self.interpolate(node.text()?, depth)?,
        };
        (text.len() <= LONGEST).then_some(text)
    }

    fn interpolate(&self, mut rest: &str, depth: usize) -> Option<String> {
        let mut text = String::new();
        while let Some((before, inside)) = rest.split_once("${") {
            let (name, after) = inside.split_once('}')?;
            text.extend([before, &self.value(name.trim(), depth)?]);
            rest = after;
        }
        Some(text + rest)
    }

    fn value(&self, name: &str, depth: usize) -> Option<String> {
        match name {
            "pulumi.stack" => return Some(self.stack.name().into()),
            "pulumi.project" => return Some(self.stack.project().into()),
            "pulumi.organization" => return Some(ORGANIZATION.into()),
            _ => {}
        }
        if let Some(variable) = self.tree.get("variables").and_then(|all| all.get(name)) {
            return self.text(variable, depth);
        }
        let key = format!("{}:{name}", self.stack.project());
        if let Some(value) = self.config.get(&key).or(self.config.get(name)) {
            return value.as_str().map(String::from);
        }
        let declarations = ["config", "configuration"].into_iter();
        let declared = declarations.filter_map(|key| self.tree.get(key)?.get(name)).next()?;
        declared.get("default")?.text().map(String::from)
    }
}

/// The list that a call of a built-in function takes.
fn argument<'a>(node: &'a Node, function: &str) -> Option<&'a [Node]> {
    let [call] = node.as_mapping()? else { return None };
    call.name().eq_ignore_ascii_case(function).then(|| call.value.as_sequence())?
}
