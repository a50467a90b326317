//! The file of example inputs.

use std::cell::RefCell;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics, SourceFile, Span};
use plumb_value::{PropertyPath, Value};
use plumb_yaml::{Entry, Node};

use crate::Check;
use crate::template::{RESERVED, Reference, Scope, Template};

/// A provider's configuration, and the resources to test it with.
pub struct Examples {
    pub(crate) config: Vec<Field>,
    pub(crate) witness: Option<String>,
    pub(crate) outage: Option<Outage>,
    pub(crate) cases: Vec<Case>,
    pub(crate) secrets: Vec<Value>,
}

pub(crate) struct Outage {
    pub begin: String,
    pub end: String,
}

pub(crate) struct Case {
    pub name: String,
    pub type_name: String,
    pub type_span: Span,
    pub inputs: Vec<Field>,
    pub update: Vec<Field>,
    pub identity: Vec<Field>,
    pub import_id: Option<Template>,
    pub delete_elsewhere: Option<String>,
    pub waivers: Vec<Exemption>,
}

pub(crate) struct Field {
    pub name: String,
    pub span: Span,
    pub value: Template,
}

/// A waiver, as it was written.
pub(crate) struct Exemption {
    pub check: Check,
    pub field: Option<PropertyPath>,
    pub reason: String,
    pub span: Span,
}

impl Examples {
    /// `environment` gives the variables behind `${env.NAME}` and `${secret.NAME}`.
    pub fn parse(
        file: &Arc<SourceFile>,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, Diagnostics> {
        let root = plumb_yaml::parse(file)?;
        file.conceal(values(&root).map(|node| node.span().range()).collect());
        let mut reader = Reader {
            environment: &environment,
            names: vec![],
            secrets: RefCell::default(),
            faults: vec![],
        };
        let examples = reader.examples(&root);
        match reader.faults.is_empty() {
            true => Ok(examples),
            false => Err(Diagnostics(reader.faults)),
        }
    }

    /// The type of each case, as it was written.
    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.cases.iter().map(|case| case.type_name.as_str())
    }
}

impl Case {
    pub fn waives(&self, check: Check) -> bool {
        self.waivers.iter().any(|waiver| waiver.check == check && waiver.field.is_none())
    }

    pub fn waives_field(&self, check: Check, path: &PropertyPath) -> bool {
        let waivers = self.waivers.iter().filter(|waiver| waiver.check == check);
        waivers.filter_map(|waiver| waiver.field.as_ref()).any(|field| field.contains(path))
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.inputs.iter().chain(&self.update).chain(&self.identity)
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let templates = self.fields().map(|field| &field.value).chain(&self.import_id);
        templates.flat_map(Template::references)
    }
}

struct Reader<'a> {
    environment: &'a dyn Fn(&str) -> Option<String>,
    /// The cases so far.
    names: Vec<String>,
    secrets: RefCell<Vec<Value>>,
    faults: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn examples(&mut self, root: &Node) -> Examples {
        self.only_keys(root, "the file", &["config", "witness", "outage", "cases"]);
        let config = self.fields(root, "config");
        let witness = self.text(root, "witness");
        let outage = root.get("outage").and_then(|node| {
            self.only_keys(node, "`outage`", &["begin", "end"]);
            let [begin, end] = ["begin", "end"].map(|key| self.required(node, key, node.span()));
            Some(Outage { begin: begin?, end: end? })
        });
        let listed = root.get("cases");
        if listed
            .is_none_or(|node| node.is_null() || node.as_mapping().is_some_and(<[_]>::is_empty))
        {
            let fault = Diagnostic::error("the file has no `cases`")
                .with_hint("under `cases`, give each a name, a `type` and `inputs`");
            self.fault(listed.unwrap_or(root).span(), fault);
        }
        let mut cases = Vec::new();
        for entry in listed.map_or(&[][..], |node| self.entries(node, "`cases`")) {
            cases.push(self.case(entry, root.get("outage").is_some()));
            self.names.push(entry.name().to_owned());
        }
        Examples { config, witness, outage, cases, secrets: self.secrets.take() }
    }

    fn case(&mut self, entry: &Entry, has_outage: bool) -> Case {
        const KEYS: [&str; 7] =
            ["type", "inputs", "update", "identity", "importId", "deleteElsewhere", "waive"];
        let (name, span, node) = (entry.name(), entry.key.span(), &entry.value);
        let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_word || name.is_empty() || RESERVED.contains(&name) {
            let hint = format!("use letters, digits, - and _, and not {}", RESERVED.join(", "));
            let fault = Diagnostic::error(format!("a case cannot be named `{name}`"));
            self.fault(span, fault.with_hint(hint));
        }
        self.only_keys(node, "a case", &KEYS);
        let import_id = self.text(node, "importId").zip(node.get("importId"));
        let scope = Scope {
            environment: self.environment,
            secrets: &self.secrets,
            earlier: &self.names,
            has_self: true,
        };
        let import_id = import_id
            .map(|(text, node)| Template::parse_text(&text, node.span(), scope, &mut self.faults));
        let waivers = node.get("waive").map_or(&[][..], |node| self.entries(node, "`waive`"));
        let case = Case {
            name: name.to_owned(),
            type_name: self.required(node, "type", span).unwrap_or_default(),
            type_span: node.get("type").map_or(span, Node::span).clone(),
            inputs: self.fields(node, "inputs"),
            update: self.fields(node, "update"),
            identity: self.fields(node, "identity"),
            import_id,
            delete_elsewhere: self.text(node, "deleteElsewhere"),
            waivers: waivers.iter().filter_map(|entry| self.waiver(entry, has_outage)).collect(),
        };
        self.require_coverage(&case, span);
        case
    }

    /// No check is skipped without a reason, and nothing is written in vain.
    fn require_coverage(&mut self, case: &Case, span: &Span) {
        for (check, key, is_given, is_needed) in [
            (Check::Update, "update", !case.update.is_empty(), true),
            (Check::Identity, "identity", !case.identity.is_empty(), true),
            (Check::Import, "importId", case.import_id.is_some(), false),
        ] {
            let name = &case.name;
            let fault = match (is_given, case.waives(check)) {
                (false, false) if is_needed => {
                    Diagnostic::error(format!("`{name}` has no `{key}`")).with_hint(format!(
                        "give one, or say why there is none: `waive: {{{check}: REASON}}`"
                    ))
                }
                (true, true) => {
                    Diagnostic::error(format!("`{name}` has `{key}`, but waives `{check}`"))
                        .with_hint("remove one of them")
                }
                _ => continue,
            };
            self.fault(span, fault);
        }
    }

    fn waiver(&mut self, entry: &Entry, has_outage: bool) -> Option<Exemption> {
        let read = read_waiver(entry, has_outage);
        read.map_err(|fault| self.fault(entry.key.span(), fault)).ok()
    }

    fn fields(&mut self, parent: &Node, key: &str) -> Vec<Field> {
        let Some(node) = parent.get(key) else { return Vec::new() };
        let entries = self.entries(node, &format!("`{key}`"));
        let scope = Scope {
            environment: self.environment,
            secrets: &self.secrets,
            earlier: &self.names,
            has_self: false,
        };
        let field = |entry: &Entry| Field {
            name: entry.name().to_owned(),
            span: entry.key.span().clone(),
            value: Template::parse(&entry.value, scope, &mut self.faults),
        };
        entries.iter().map(field).collect()
    }

    fn entries<'n>(&mut self, node: &'n Node, what: &str) -> &'n [Entry] {
        if node.as_mapping().is_none() && !node.is_null() {
            let message = format!("{what} must be an object, not {}", node.kind());
            self.fault(node.span(), Diagnostic::error(message));
        }
        node.as_mapping().unwrap_or_default()
    }

    fn only_keys(&mut self, node: &Node, what: &str, keys: &[&str]) {
        for entry in self.entries(node, what).iter().filter(|entry| !keys.contains(&entry.name())) {
            let fault = Diagnostic::error(format!("{what} has no key `{}`", entry.name()))
                .with_hint(format!("its keys are {}", keys.join(", ")))
                .suggesting(entry.name(), keys);
            self.fault(entry.key.span(), fault);
        }
    }

    fn text(&mut self, parent: &Node, key: &str) -> Option<String> {
        let node = parent.get(key)?;
        let text = filled_text(node);
        if text.is_none() {
            let message = format!("`{key}` must be a text that is not empty");
            self.fault(node.span(), Diagnostic::error(message));
        }
        text
    }

    fn required(&mut self, parent: &Node, key: &str, owner: &Span) -> Option<String> {
        if parent.get(key).is_none() {
            self.fault(owner, Diagnostic::error(format!("`{key}` is missing")));
        }
        self.text(parent, key)
    }

    fn fault(&mut self, span: &Span, fault: Diagnostic) {
        self.faults.push(fault.at(span.clone()));
    }
}

/// Where someone may have written a credential, which no error may then quote.
fn values(root: &Node) -> impl Iterator<Item = &Node> {
    let cases = root.get("cases").and_then(Node::as_mapping).unwrap_or_default();
    let sections = (cases.iter())
        .flat_map(|case| ["inputs", "update", "identity"].map(|key| case.value.get(key)));
    sections.chain([root.get("config")]).flatten()
}

fn filled_text(node: &Node) -> Option<String> {
    node.text().filter(|text| !node.is_null() && !text.trim().is_empty()).map(str::to_owned)
}

fn read_waiver(entry: &Entry, has_outage: bool) -> Result<Exemption, Diagnostic> {
    let key = entry.name();
    let (name, field) = key.split_once('.').map_or((key, None), |(name, rest)| (name, Some(rest)));
    let names = Check::ALL.map(Check::name);
    let check = Check::ALL.into_iter().find(|check| check.name() == name).ok_or_else(|| {
        Diagnostic::error(format!("there is no check `{name}`"))
            .with_hint(format!("the checks are {}", names.join(", ")))
            .suggesting(name, names)
    })?;
    if field.is_some() && !matches!(check, Check::Import | Check::Unknowns) {
        return Err(Diagnostic::error(format!("`{name}` can only be waived whole")));
    }
    if check == Check::Outage && !has_outage {
        return Err(Diagnostic::error("the file has no `outage` to waive"));
    }
    let field = field.map(str::parse::<PropertyPath>).transpose();
    Ok(Exemption {
        check,
        field: field.map_err(|error| Diagnostic::error(error.to_string()))?,
        reason: filled_text(&entry.value)
            .ok_or_else(|| Diagnostic::error(format!("the waiver of `{key}` needs a reason")))?,
        span: entry.key.span().clone(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_examples_are_read_or_refused() {
        let sample = r#"
config: {token: "${secret.T}"}
outage: {begin: a, end: b}
cases:
  a:
    type: p:A
    inputs: {name: "$$-${run}-${env.N}"}
    importId: ${self.id}/${self.ports[0].number}
    waive: {update: none, identity: none, 'import.tags["a.b"]': lost}
  b: {type: p:B, update: {of: ["${a.id}"]}, identity: {name: x}}
"#;
        plumb_fuzz::text(2000, &[sample], |text| {
            let parsed = Examples::parse(&SourceFile::new("f", text), |_| Some("é".into()));
            let Ok(examples) = parsed else { return false };
            for (position, case) in examples.cases.iter().enumerate() {
                assert!(case.references().all(|reference| reference.case <= position));
            }
            true
        });
    }
}
