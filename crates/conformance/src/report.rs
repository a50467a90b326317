//! What a run found. Every text in it has had its secrets masked.

use std::fmt;

use serde::Serialize;

use crate::Check;

/// Displays as a table for people, and serializes as JSON for machines.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    passed: bool,
    pub interrupted: bool,
    pub cases: Vec<CaseReport>,
    pub leftovers: Vec<Leftover>,
    /// What the provider logged, each text once.
    pub messages: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseReport {
    pub name: String,
    #[serde(rename = "type")]
    pub type_token: String,
    pub checks: Vec<CheckReport>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    pub check: Check,
    pub status: Status,
    /// Why it failed or did not run, and then what limits the result.
    pub details: Vec<String>,
    pub waivers: Vec<Waiver>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    Passed,
    Failed,
    Waived,
    /// An earlier failure or an interruption kept it from finishing.
    NotRun,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Waiver {
    /// `None` waives the whole check.
    pub field: Option<String>,
    pub reason: String,
}

/// An object that the run made, or may have made, and did not see deleted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Leftover {
    pub case: String,
    #[serde(rename = "type")]
    pub type_token: String,
    /// `None` if the provider never gave one.
    pub id: Option<String>,
    pub reason: String,
}

impl Report {
    pub(crate) fn new(
        cases: Vec<CaseReport>,
        leftovers: Vec<Leftover>,
        messages: Vec<String>,
        interrupted: bool,
    ) -> Self {
        let mut report = Report { passed: false, interrupted, cases, leftovers, messages };
        let open = report.count(Status::Failed) + report.count(Status::NotRun);
        report.passed = open == 0 && report.leftovers.is_empty() && !interrupted;
        report
    }

    /// Whether every check passed or was waived, and nothing was left behind.
    pub fn passed(&self) -> bool {
        self.passed
    }

    fn count(&self, status: Status) -> usize {
        let checks = self.cases.iter().flat_map(|case| &case.checks);
        checks.filter(|check| check.status == status).count()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for case in &self.cases {
            writeln!(f, "{} ({})", case.name, case.type_token)?;
            case.checks.iter().try_for_each(|check| write!(f, "{check}"))?;
            writeln!(f)?;
        }
        write_list(f, "The provider said:", &self.messages)?;
        write_list(f, "Left behind, for you to delete:", &self.leftovers)?;
        let [passed, failed, waived, not_run] =
            [Status::Passed, Status::Failed, Status::Waived, Status::NotRun]
                .map(|status| self.count(status));
        write!(f, "{passed} passed, {failed} failed, {waived} waived, {not_run} not run")?;
        if !self.leftovers.is_empty() {
            write!(f, ", {} left behind", self.leftovers.len())?;
        }
        f.write_str(if self.interrupted { "; interrupted" } else { "" })
    }
}

fn write_list(f: &mut fmt::Formatter<'_>, title: &str, items: &[impl ToString]) -> fmt::Result {
    if items.is_empty() {
        return Ok(());
    }
    writeln!(f, "{title}")?;
    for item in items {
        writeln!(f, "  {}", item.to_string().trim_end().replace('\n', "\n    "))?;
    }
    writeln!(f)
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            Status::Passed => "passed",
            Status::Failed => "FAILED",
            Status::Waived => "waived",
            Status::NotRun => "not run",
        };
        let waivers = self.waivers.iter().map(|waiver| match &waiver.field {
            Some(field) => format!("`{field}` is waived: {}", waiver.reason),
            None => waiver.reason.clone(),
        });
        let texts: Vec<String> = waivers.chain(self.details.iter().cloned()).collect();
        let mut lines = texts.iter().flat_map(|text| text.lines());
        let first = format!("  {status:8} {:13} {}", self.check, lines.next().unwrap_or_default());
        writeln!(f, "{}", first.trim_end())?;
        lines.try_for_each(|line| writeln!(f, "{:25}{line}", ""))
    }
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.id.as_ref().map_or("ID unknown".to_owned(), |id| format!("ID {id:?}"));
        write!(f, "{} ({}, {id}): {}", self.case, self.type_token, self.reason)
    }
}
