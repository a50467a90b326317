//! One case under test: its object, and what has been found so far.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{ProviderError, ProviderResult};
use plumb_value::{PropertyMap, Value};
use tokio_util::sync::CancellationToken;

use crate::client::{Client, Object, Subject};
use crate::examples::{Case, Examples, Field};
use crate::report::{CaseReport, CheckReport, Leftover, Status, Waiver};
use crate::secrets::Secrets;
use crate::template::{Bindings, Reference, Template};
use crate::{Check, shell};

/// What a check found wrong.
pub(crate) type Verdict<T = ()> = Result<T, String>;

/// What all the trials of a run share.
pub(crate) struct Bench<'a> {
    pub examples: &'a Examples,
    pub provider: Client<'a>,
    /// Shares no memory with the first, as the provider of a later run or of a colleague would not.
    pub stranger: Client<'a>,
    pub secrets: &'a Secrets<'a>,
    pub run: &'a str,
    pub folder: &'a Path,
    pub cancel: &'a CancellationToken,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

pub(crate) struct Trial<'a> {
    pub bench: &'a Bench<'a>,
    pub case: &'a Case,
    pub subject: Subject,
    /// From when it is known to exist until it is known not to.
    pub object: Option<Object>,
    /// Why the object could not be deleted.
    pub stuck: Option<String>,
    /// Why there may be an object whose ID nobody knows.
    pub suspected: Option<String>,
    /// Why the remaining checks cannot run.
    pub halted: Option<String>,
    failures: BTreeMap<Check, Vec<String>>,
    notes: BTreeMap<Check, Vec<String>>,
    finished: BTreeSet<Check>,
}

/// The inputs of a case, in each of their forms.
pub(crate) struct Inputs {
    pub first: Arc<PropertyMap>,
    pub updated: Option<Arc<PropertyMap>>,
    /// The first ones with one identity field changed.
    pub renamed: Vec<(String, Arc<PropertyMap>)>,
}

pub(crate) trait During<T> {
    /// Turns a provider's error into a finding.
    fn during(self, what: &str) -> Verdict<T>;
}

impl<T> During<T> for ProviderResult<T> {
    fn during(self, what: &str) -> Verdict<T> {
        self.map_err(|error| failure(what, &error))
    }
}

pub(crate) fn failure(what: &str, error: &ProviderError) -> String {
    let located = error.diagnostics.iter().map(|diagnostic| match &diagnostic.path {
        Some(path) => format!("`{path}`: {diagnostic}"),
        None => diagnostic.to_string(),
    });
    format!("{what} failed: {}", located.collect::<Vec<_>>().join("\n"))
}

impl<'a> Trial<'a> {
    pub fn new(bench: &'a Bench<'a>, case: &'a Case, subject: Subject) -> Self {
        Trial {
            bench,
            case,
            subject,
            object: None,
            stuck: None,
            suspected: None,
            halted: None,
            failures: BTreeMap::new(),
            notes: BTreeMap::new(),
            finished: BTreeSet::new(),
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.bench.cancel.is_cancelled()
    }

    pub fn wants(&self, check: Check) -> bool {
        !self.case.waives(check) && !self.is_interrupted()
    }

    /// Records one part of a check. A call that was cancelled says nothing about the provider.
    pub fn record<T>(&mut self, check: Check, verdict: Verdict<T>) -> Option<T> {
        if let (Err(finding), false) = (&verdict, self.is_interrupted()) {
            let findings = self.failures.entry(check).or_default();
            if findings.last() != Some(finding) {
                findings.push(finding.clone());
            }
        }
        verdict.ok()
    }

    /// Records the last part of a check. Without this it cannot pass.
    pub fn conclude(&mut self, check: Check, verdict: Verdict) {
        self.record(check, verdict);
        if !self.is_interrupted() {
            self.finished.insert(check);
        }
    }

    pub fn note(&mut self, check: Check, note: impl Into<String>) {
        self.notes.entry(check).or_default().push(note.into());
    }

    pub fn tell(&self, news: &str) {
        (self.bench.progress)(&self.bench.secrets.mask(&format!("{}: {news}", self.case.name)));
    }

    pub async fn shell(&self, key: &str, script: &str) -> Verdict<Vec<u8>> {
        let id = self.object.as_ref().map_or("", |object| &object.id);
        let variables = [("PLUMB_ID", id), ("PLUMB_RUN", self.bench.run)];
        shell::run(key, script, self.bench.folder, variables).await
    }

    pub fn evaluate(&self, template: &Template, earlier: &[Trial<'_>]) -> Verdict<Value> {
        let output = |reference: &Reference| {
            let object = earlier.get(reference.case).map_or(&self.object, |trial| &trial.object);
            match (object.as_ref()?, reference.path.to_string().as_str()) {
                (object, "id") => Some(object.id.as_str().into()),
                (object, _) => reference.path.get(&object.outputs).filter(|value| !value.is_null()),
            }
        };
        let value = template.evaluate(&Bindings { run: self.bench.run, output: &output });
        value.map_err(|fault: Diagnostic| fault.to_string())
    }

    pub fn inputs(&self, earlier: &[Trial<'_>]) -> Verdict<Inputs> {
        let overlay = |base: &PropertyMap, fields: &[Field]| -> Verdict<_> {
            let mut inputs = base.clone();
            for field in fields {
                match self.evaluate(&field.value, earlier)? {
                    Value::Null => inputs.remove(&field.name),
                    value => inputs.insert(field.name.clone(), value),
                };
            }
            Ok(self.bench.provider.inputs(&self.subject, inputs))
        };
        let Case { inputs, update, identity, .. } = self.case;
        let first = overlay(&PropertyMap::new(), inputs)?;
        let renamed = (identity.iter())
            .map(|field| Ok((field.name.clone(), overlay(&first, std::slice::from_ref(field))?)));
        Ok(Inputs {
            updated: (!update.is_empty()).then(|| overlay(&first, update)).transpose()?,
            renamed: renamed.collect::<Verdict<_>>()?,
            first,
        })
    }

    pub fn report(&self) -> CaseReport {
        let applies =
            |check: &Check| *check != Check::Outage || self.bench.examples.outage.is_some();
        let checks = Check::ALL.into_iter().filter(applies).map(|check| self.report_on(check));
        CaseReport {
            name: self.case.name.clone(),
            type_token: self.subject.schema.token.clone(),
            checks: checks.collect(),
        }
    }

    fn report_on(&self, check: Check) -> CheckReport {
        let (status, causes) = match self.failures.get(&check) {
            Some(failures) => (Status::Failed, failures.clone()),
            None if self.case.waives(check) => (Status::Waived, Vec::new()),
            None if self.finished.contains(&check) => (Status::Passed, Vec::new()),
            None => {
                let halted = self.halted.clone().filter(|_| !self.is_interrupted());
                (Status::NotRun, vec![halted.unwrap_or("the run was interrupted".into())])
            }
        };
        let details = causes.iter().chain(self.notes.get(&check).into_iter().flatten());
        let waivers = self.case.waivers.iter().filter(|waiver| waiver.check == check);
        CheckReport {
            check,
            status,
            details: details.map(|text| self.bench.secrets.mask(text)).collect(),
            waivers: waivers
                .map(|waiver| Waiver {
                    field: waiver.field.as_ref().map(ToString::to_string),
                    reason: waiver.reason.clone(),
                })
                .collect(),
        }
    }

    pub fn leftovers(&self) -> impl Iterator<Item = Leftover> {
        let stuck = self.stuck.as_deref().unwrap_or("the run was stopped before its delete");
        let known = self.object.as_ref().map(|object| (Some(object.id.as_str()), stuck));
        let suspected = self.suspected.as_deref().map(|reason| (None, reason));
        known.into_iter().chain(suspected).map(|(id, reason)| Leftover {
            case: self.case.name.clone(),
            type_token: self.subject.schema.token.clone(),
            id: id.map(|id| self.bench.secrets.mask(id)),
            reason: self.bench.secrets.mask(reason),
        })
    }
}
