//! The latest result of each row, kept in a file, and the table that is drawn from it.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::figure::Figure;
use super::{Report, Row, chart};
use crate::Result;

const FILE: &str = "results.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    pub rows: BTreeMap<Row, Section>,
}

#[derive(Serialize, Deserialize)]
pub struct Section {
    pub report: Report,
    runs: usize,
    #[serde(default)]
    spared_a_run: bool,
    machine: String,
}

impl Results {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let failed =
            |cause: String| format!("{}: {cause}; remove it to start anew", path.display());
        match fs::read(&path) {
            Ok(bytes) => Ok(serde_json::from_slice(&bytes).map_err(|it| failed(it.to_string()))?),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Results::default()),
            Err(error) => Err(failed(error.to_string()).into()),
        }
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        fs::write(folder.join(FILE), serde_json::to_string_pretty(self)? + "\n")?;
        let sections: Vec<_> = self.rows.values().map(Section::markdown).collect();
        let mut machines: Vec<_> = self.rows.values().map(|row| row.machine.as_str()).collect();
        machines.sort_unstable();
        machines.dedup();
        let (summary, machines) = (self.summary(), machines.join("; "));
        let table = format!("{summary} Measured on {machines}.\n\n{}", sections.join("\n"));
        fs::write(folder.join("table.md"), table)?;
        let reports = self.rows.values().map(|section| &section.report);
        Ok(fs::write(folder.join("chart.svg"), chart::draw(reports))?)
    }

    pub fn summary(&self) -> String {
        let figures = self.rows.values().flat_map(|section| &section.report.figures);
        let verdicts: Vec<_> = figures.filter_map(Figure::is_met).collect();
        let met = verdicts.iter().filter(|met| **met).count();
        let absent = Row::value_variants().iter().filter(|row| !self.rows.contains_key(row));
        let absent: Vec<_> = absent.map(|row| row.name()).collect();
        let mut summary = format!("{met} of {} targets are met.", verdicts.len());
        if !absent.is_empty() {
            summary += &format!(" Not measured: {}.", absent.join(", "));
        }
        summary
    }
}

impl Section {
    pub fn new(report: Report, runs: usize, spared_a_run: bool) -> Self {
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = processors.lines().find_map(|line| line.strip_prefix("model name"));
        let model =
            model.map_or("an unnamed processor", |it| it.trim_start_matches([':', ' ', '\t']));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Section { report, runs, spared_a_run, machine: format!("{cores} cores of {model}") }
    }

    pub fn markdown(&self) -> String {
        let Report { title, figures, details } = &self.report;
        let mut text = match self.runs {
            1 => format!("### {title}\n\nOne run.\n\n"),
            runs if self.spared_a_run => format!("### {title}\n\nMedians of 2 or {runs} runs.\n\n"),
            runs => format!("### {title}\n\nMedians of {runs} runs.\n\n"),
        };
        text += "| Work | Measure | plumb | Against | | Ratio | Target | Met |\n";
        text += "|---|---|--:|---|--:|--:|---|---|\n";
        for figure in figures {
            let Figure { work, quantity, plumb, against, other, .. } = figure;
            let (ours, theirs) = (quantity.show(*plumb), quantity.show(*other));
            let (measure, ratio, goal) = (quantity.name(), figure.ratio(), figure.goal());
            let met = figure.is_met().map_or("", |met| if met { "yes" } else { "**no**" });
            text += &format!(
                "| {work} | {measure} | {ours} | {against} | {theirs} | {ratio} | {goal} | {met} |\n"
            );
        }
        if details.is_empty() { text } else { format!("{text}\n{details}") }
    }
}
