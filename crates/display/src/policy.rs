//! What policy packs find, as text.
//!
//! A violation is a diagnostic of its resource, and a line on that resource's row, which is there
//! even if the resource never came to have a step.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Severity, Span};
use plumb_state::ResourceState;
use plumb_value::{Urn, Value};

use crate::difference;
use crate::properties::PropertyWriter;
use crate::report::{Report, Row};
use crate::sides::Sides;
use crate::style::{Tone, counted, printable};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pack {
    pub name: String,
    pub version: String,
    /// As the user gave it. `None` for a pack that the backend enforces.
    pub path: Option<String>,
}

#[derive(Debug)]
#[non_exhaustive]
pub enum Finding {
    /// The pack takes part in the run.
    Loaded(Arc<Pack>),
    Violation(Violation),
    Remediation(Remediation),
    Tally(Tally),
}

#[derive(Debug)]
pub struct Violation {
    pub pack: Arc<Pack>,
    pub policy: String,
    pub resource: Arc<ResourceState>,
    pub span: Option<Span>,
    pub is_mandatory: bool,
    /// `low`, `medium`, `high` or `critical`.
    pub severity: Option<&'static str>,
    /// The policy's description, then what it reported.
    pub message: String,
}

/// The resource with its inputs before and after.
#[derive(Debug)]
pub struct Remediation {
    pub pack: Arc<Pack>,
    pub policy: String,
    pub before: Arc<ResourceState>,
    pub after: Arc<ResourceState>,
}

/// The policies that one call of a pack ran.
#[derive(Debug)]
pub struct Tally {
    pub pack: Arc<Pack>,
    pub subject: Subject,
    pub passed: Vec<String>,
    pub failed: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Subject {
    Remediating(Urn),
    Resource(Urn),
    Stack,
}

/// What a report keeps of the findings.
#[derive(Default)]
pub(crate) struct Policies {
    packs: BTreeMap<Arc<Pack>, Counts>,
    /// The lines beneath each resource's row.
    remarks: BTreeMap<Urn, Vec<String>>,
    /// The remediations in detail, if they were asked for.
    remediations: BTreeMap<Urn, Vec<String>>,
}

#[derive(Default)]
struct Counts {
    mandatory: usize,
    advisory: usize,
    remediations: usize,
}

impl Pack {
    fn label(&self) -> String {
        match self.version.as_str() {
            "" => self.name.clone(),
            version => format!("{}@v{}", self.name, version.trim_start_matches('v')),
        }
    }
}

impl Violation {
    pub(crate) fn level(&self) -> &'static str {
        if self.is_mandatory { "mandatory" } else { "advisory" }
    }
}

impl Policies {
    pub(crate) fn pack_count(&self) -> usize {
        self.packs.len()
    }

    pub(crate) fn remarks(&self, urn: &Urn) -> &[String] {
        self.remarks.get(urn).map_or(&[], Vec::as_slice)
    }
}

impl Report {
    /// `in_detail` shows what each remediation changed.
    pub fn record_finding(&mut self, finding: &Finding, in_detail: bool) {
        match finding {
            Finding::Loaded(pack) => _ = self.counts(pack),
            Finding::Violation(violation) => self.record_violation(violation),
            Finding::Remediation(remediation) => {
                self.counts(&remediation.pack).remediations += 1;
                if in_detail {
                    self.describe(remediation);
                }
            }
            Finding::Tally(_) => {}
        }
    }

    pub fn has_policy_packs(&self) -> bool {
        !self.policies.packs.is_empty()
    }

    fn counts(&mut self, pack: &Arc<Pack>) -> &mut Counts {
        self.policies.packs.entry(pack.clone()).or_default()
    }

    fn record_violation(&mut self, violation: &Violation) {
        let Violation { pack, policy, resource, span, message, .. } = violation;
        let counts = self.counts(pack);
        let (count, severity, tone) = match violation.is_mandatory {
            true => (&mut counts.mandatory, Severity::Error, Tone::Failed),
            false => (&mut counts.advisory, Severity::Warning, Tone::Changed),
        };
        *count += 1;
        let rating =
            violation.severity.map(|word| format!(", {word} severity")).unwrap_or_default();
        let heading = format!("[{}] {policy} ({}{rating})", violation.level(), pack.label());
        let text = format!("{heading}\n{}", self.options.mask(message));
        let diagnostic = Diagnostic::new(severity, text.trim_end());
        self.diagnostics.push(diagnostic.on(&resource.urn).at(span.clone()));

        let remark = self.options.paint(tone, &printable(&heading)).into_owned();
        let remarks = self.policies.remarks.entry(resource.urn.clone()).or_default();
        if remarks.last() != Some(&remark) {
            remarks.push(remark);
        }
        self.row_of.entry(resource.urn.clone()).or_insert_with(|| {
            let (urn, parent) = (resource.urn.clone(), resource.parent.clone());
            self.rows.push(Row { urn, parent, entries: Vec::new() });
            self.rows.len() - 1
        });
    }

    fn describe(&mut self, Remediation { pack, policy, before, after }: &Remediation) {
        let options = &self.options;
        let sides = Sides::between(Some(before), Some(after), options.show_secrets);
        let mut changes = difference::between(&sides.old_inputs, &sides.new_inputs);
        // An unknown differs even from itself, but the remediation has only passed it on.
        changes.retain(|change| {
            !matches!((change.old, change.new), (Some(Value::Unknown), Some(Value::Unknown)))
        });
        let heading = format!("[remediate] {policy} ({})", pack.label());
        let lines = self.policies.remediations.entry(after.urn.clone()).or_default();
        lines.push(format!("{} on {}", printable(&heading), options.title(&after.urn)));
        let changes = PropertyWriter::new(options, !options.full_output).write(&changes, &[]);
        lines.extend(changes.into_iter().map(|line| format!("  {line}")));
    }

    /// The lines of the summary's section on policies.
    pub(crate) fn policy_lines(&self) -> Vec<String> {
        let line = |(pack, counts): (&Arc<Pack>, &Counts)| {
            let found = [
                (counts.mandatory, "mandatory violation"),
                (counts.advisory, "advisory violation"),
                (counts.remediations, "remediation"),
            ];
            let found = found.into_iter().filter(|(count, _)| *count > 0);
            let found: Vec<_> = found.map(|(count, noun)| counted(count, noun)).collect();
            let found = if found.is_empty() { "no violations".into() } else { found.join(", ") };
            let place = pack.path.iter().map(|path| format!(" (local: {path})"));
            let text = format!("{}{}: {found}", pack.label(), String::from_iter(place));
            let tone = if counts.mandatory > 0 { Tone::Failed } else { Tone::Plain };
            self.options.paint(tone, &printable(&text)).into_owned()
        };
        let details = self.policies.remediations.values().flatten().cloned();
        self.policies.packs.iter().map(line).chain(details).collect()
    }
}
