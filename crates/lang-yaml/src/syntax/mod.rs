//! A program as it is written, and the parser that reads it from a YAML tree.

mod config;
mod expr;
mod interpolation;
mod resource;
mod template;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics, SourceFile, Span};
use plumb_yaml::{Entry, Node};
use semver::Version;

pub(crate) use config::ConfigDeclaration;
pub(crate) use expr::{Builtin, Expr, ExprKind, Invoke, Part, Reference, function_name};
pub(crate) use interpolation::Accessor;
pub(crate) use resource::{Options, PathList, ResourceDeclaration, STACK_REFERENCE};

use crate::types::offer_name;

/// A parsed program. Its faults are kept for the check, which reports them with all the others.
#[derive(Default)]
pub struct Template {
    /// Config first, then variables, resources and outputs, each in the order written.
    pub(crate) items: Vec<Item>,
    pub(crate) mentions: Vec<Mention>,
    pub(crate) token_uses: Vec<TokenUse>,
    /// The section as it is written, folded.
    pub(crate) resources: Option<Node>,
    pub(crate) files: Vec<Arc<SourceFile>>,
    pub(crate) problems: Diagnostics,
}

/// Something that is evaluated once, when all that it mentions has been. A run holds every item
/// until its end, so this and its parts are kept small.
pub(crate) struct Item {
    pub name: Box<str>,
    /// Of the name.
    pub span: Span,
    pub kind: ItemKind,
    pub mentions: Range<usize>,
    pub token_uses: Range<usize>,
    /// The text of the value and, past an alias, of its anchor. Not kept for a resource.
    pub node: Option<Box<Node>>,
    /// The parts that are secret whatever a schema says.
    pub secrets: Box<[Span]>,
}

pub(crate) enum ItemKind {
    Config(Box<ConfigDeclaration>),
    Variable(Box<Expr>),
    Resource(Box<ResourceDeclaration>),
    Output(Box<Expr>),
    RequiredVersion(Box<Expr>),
}

/// The name at the start of a `${…}`.
pub(crate) struct Mention {
    pub name: Box<str>,
    pub span: Span,
    /// Whether it has text around it, and so may be a piece of a password rather than a name.
    pub embedded: bool,
}

/// A resource type or a function, with the options that choose its plugin.
pub(crate) struct TokenUse {
    pub token: Arc<str>,
    pub span: Span,
    pub is_function: bool,
    /// Whether `options.provider` is set.
    pub has_provider: bool,
    pub version: Option<Box<Version>>,
    pub download_url: Option<Box<str>>,
}

impl ItemKind {
    pub fn noun(&self) -> &'static str {
        match self {
            ItemKind::Config(_) => "config key",
            ItemKind::Variable(_) => "variable",
            ItemKind::Resource(_) => "resource",
            ItemKind::Output(_) => "output",
            ItemKind::RequiredVersion(_) => "setting",
        }
    }
}

#[derive(Default)]
struct Parser {
    template: Template,
    /// Of the item being read.
    secrets: Vec<Span>,
    /// The stacks that `fn::stackReference` names, each with its first mention.
    referenced_stacks: BTreeMap<String, Node>,
    /// Keys and tokens, which most items repeat.
    words: BTreeSet<Arc<str>>,
}

impl Parser {
    fn report(&mut self, problem: Diagnostic) {
        self.template.problems.push(problem);
    }

    fn word(&mut self, text: &str) -> Arc<str> {
        self.words.get(text).cloned().unwrap_or_else(|| {
            let word = Arc::<str>::from(text);
            self.words.insert(word.clone());
            word
        })
    }

    fn wrong_kind(&mut self, node: &Node, what: &str, wanted: &str) {
        let message = format!("{what} must be {wanted}, not {}", node.kind());
        self.report(Diagnostic::error(message).at(node.span().clone()));
    }

    /// Reads one item, noting which mentions and tokens are its own.
    fn item(&mut self, name: &str, entry: &Entry, read: impl FnOnce(&mut Self) -> ItemKind) {
        let first = (self.template.mentions.len(), self.template.token_uses.len());
        let kind = read(self);
        let node = (!matches!(kind, ItemKind::Resource(_))).then(|| entry.value.clone().into());
        self.template.items.push(Item {
            name: name.into(),
            span: entry.key.span().clone(),
            kind,
            mentions: first.0..self.template.mentions.len(),
            token_uses: first.1..self.template.token_uses.len(),
            node,
            secrets: std::mem::take(&mut self.secrets).into(),
        });
    }

    /// A key with nothing under it counts as an empty mapping.
    fn mapping<'n>(&mut self, node: &'n Node, what: &str) -> &'n [Entry] {
        if node.as_mapping().is_none() && !node.is_null() {
            self.wrong_kind(node, what, "an object");
        }
        node.as_mapping().unwrap_or_default()
    }

    /// Which of `known` a key is. As in Pulumi, the wrong case only earns a warning.
    fn key(&mut self, entry: &Entry, known: &[&'static str]) -> Option<&'static str> {
        let given = entry.name();
        let name = known.iter().find(|name| name.eq_ignore_ascii_case(given))?;
        if *name != given {
            let problem = Diagnostic::warning(format!("`{given}` has the wrong case"));
            self.report(problem.at(entry.key.span().clone()).with_hint(format!("write `{name}`")));
        }
        Some(name)
    }

    /// The entries of a record under their proper names. `unknown` words the fault of any other.
    fn record<'n>(
        &mut self,
        entries: &'n [Entry],
        known: &[&'static str],
        unknown: impl Fn(&str) -> Diagnostic,
    ) -> Vec<(&'static str, &'n Entry)> {
        let mut fields: Vec<(&'static str, &Entry)> = Vec::with_capacity(entries.len());
        for entry in entries {
            let problem = match self.key(entry, known) {
                Some(name) if fields.iter().any(|(earlier, _)| *earlier == name) => {
                    Diagnostic::error(format!("`{name}` is set twice"))
                }
                Some(name) => {
                    fields.push((name, entry));
                    continue;
                }
                None => match unknown(entry.name()) {
                    problem if problem.hint.is_some() => problem,
                    problem => offer_name(problem, entry.name(), known),
                },
            };
            self.report(problem.at(entry.key.span().clone()));
        }
        fields
    }

    /// Text that is needed before anything is evaluated.
    fn fixed_text(&mut self, node: &Node, what: &str) -> Option<String> {
        let Some(text) = node.text().filter(|_| !node.is_null()) else {
            self.wrong_kind(node, what, "a string");
            return None;
        };
        let fixed = interpolation::without_references(text);
        if fixed.is_none() {
            let problem = Diagnostic::error(format!("{what} cannot be computed"))
                .with_hint("write the text itself; `$${` stands for a plain `${`");
            self.report(problem.at(node.span().clone()));
        }
        fixed
    }

    fn fixed_bool(&mut self, node: &Node, what: &str) -> Option<bool> {
        let flag = node.as_scalar().and_then(|scalar| scalar.non_string()?.as_bool());
        if flag.is_none() {
            self.wrong_kind(node, what, "`true` or `false`");
        }
        flag
    }

    fn version(&mut self, node: &Node) -> Option<Box<Version>> {
        let text = self.fixed_text(node, "`version`").filter(|text| !text.is_empty())?;
        plumb_model::parse_version(&text)
            .map_err(|cause| {
                let problem = Diagnostic::error(cause).with_hint("write one such as `4.16.0`");
                self.report(problem.at(node.span().clone()));
            })
            .ok()
            .map(Box::new)
    }

    fn use_token(&mut self, mut token_use: TokenUse) -> usize {
        token_use.token = self.word(&token_use.token);
        self.template.token_uses.push(token_use);
        self.template.token_uses.len() - 1
    }
}

/// Adds the span of a node and, since an alias's children lie at its anchor, of all within it.
pub(crate) fn collect_spans(node: &Node, spans: &mut Vec<Span>) {
    spans.push(node.span().clone());
    node.as_sequence().unwrap_or_default().iter().for_each(|item| collect_spans(item, spans));
    for entry in node.as_mapping().unwrap_or_default() {
        collect_spans(&entry.value, spans);
    }
}
