//! Every performance target, measured side by side with what it is compared to.

mod chart;
mod engines;
mod figure;
mod languages;
mod latency;
mod pulumi;
mod results;
mod scale;

use std::cell::Cell;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use clap::ValueEnum;
use plumb_testkit::{Sandbox, tools};

use self::figure::Figure;
use self::results::{Results, Section};
use crate::Result;
use crate::binary::{self, Binary};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// The bare client and idle monitor [default: `plumb-floor` beside plumb, or a release build]
    #[arg(long, value_name = "PATH")]
    floor: Option<PathBuf>,
    /// Run only these rows; the others keep their earlier results
    #[arg(long, value_name = "ROW", value_delimiter = ',')]
    only: Vec<Row>,
    /// How often each step is measured [default: 3, or 2 where they settle a slow step; for
    /// `start` 21, and for `memory` 1]
    #[arg(long)]
    runs: Option<NonZeroUsize>,
    /// How many resources a stack has [default: 1000; for `memory` 5000, and for `scale` 50000]
    #[arg(long)]
    size: Option<NonZeroUsize>,
    /// Leave a copy of each project here, not yet deployed, with its variables in `env.sh`
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Measure nothing: only write the projects for --keep, and draw the earlier results
    #[arg(long, conflicts_with = "runs")]
    no_run: bool,
    /// Where results.json, table.md and chart.svg go [default: target/targets]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
enum Row {
    /// `random_id` against OpenTofu, with provider logs on and off
    Opentofu,
    /// `random_id` against Terraform
    Terraform,
    /// `random_id` against a bare gRPC client
    Client,
    /// A YAML program against the Pulumi CLI that PULUMI_PEER names
    Pulumi,
    /// A Python program against itself on a monitor that does nothing
    Python,
    /// The same in TypeScript
    Typescript,
    /// Every command on `host:File` stacks, against a tenth of the size
    Scale,
    /// The engine's own memory against OpenTofu's
    Memory,
    /// `version` and `stack output` against `tofu version`
    Start,
    /// Steps that wait in the provider, against their critical path
    Waiting,
}

impl Row {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The default size and number of runs.
    fn defaults(self) -> (usize, usize) {
        match self {
            Row::Scale => (50_000, 3),
            Row::Memory => (5000, 1),
            Row::Start => (1000, 21),
            _ => (1000, 3),
        }
    }

    fn measure(self, bench: &Bench) -> Result<Report> {
        match self {
            Row::Opentofu => engines::opentofu(bench),
            Row::Terraform => engines::terraform(bench),
            Row::Client => engines::client(bench),
            Row::Pulumi => pulumi::yaml(bench),
            Row::Python => languages::python(bench),
            Row::Typescript => languages::typescript(bench),
            Row::Scale => scale::run(bench),
            Row::Memory => engines::memory(bench),
            Row::Start => latency::start(bench),
            Row::Waiting => latency::waiting(bench),
        }
    }
}

/// What a row found.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Report {
    title: String,
    figures: Vec<Figure>,
    /// Markdown that follows the figures.
    details: String,
}

/// What a row is to do. With no runs, it only writes its projects.
struct Bench<'a> {
    args: &'a Args,
    row: Row,
    plumb: &'a Path,
    size: usize,
    runs: usize,
    spared_a_run: Cell<bool>,
}

pub fn run(args: &Args) -> Result<()> {
    let out = args.out.clone().unwrap_or_else(|| tools::repository().join("target/targets"));
    let mut results = Results::load(&out)?;
    let rows = if args.only.is_empty() { Row::value_variants() } else { &args.only };
    let mut failed = Vec::new();
    if !args.no_run || args.keep.is_some() {
        let plumb = args.binary.path()?;
        for &row in rows {
            match measure(args, row, &plumb) {
                Ok(Some(section)) => {
                    println!("{}", section.markdown());
                    // Another run may have added a row meanwhile.
                    results = Results::load(&out)?;
                    results.rows.insert(row, section);
                    results.save(&out)?;
                }
                Ok(None) => {}
                Err(error) => {
                    eprintln!("error: {}: {error}", row.name());
                    failed.push(row.name());
                }
            }
        }
    }
    results.save(&out)?;
    println!(
        "{}\nresults.json, table.md and chart.svg are in {}",
        results.summary(),
        out.display()
    );
    match failed.is_empty() {
        true => Ok(()),
        false => Err(format!("could not measure {}", failed.join(", ")).into()),
    }
}

fn measure(args: &Args, row: Row, plumb: &Path) -> Result<Option<Section>> {
    let (size, runs) = row.defaults();
    let size = args.size.map_or(size, usize::from);
    let runs = if args.no_run { 0 } else { args.runs.map_or(runs, usize::from) };
    let start = Instant::now();
    let bench = Bench { args, row, plumb, size, runs, spared_a_run: Cell::new(false) };
    let report = row.measure(&bench)?;
    eprintln!("{}: took {:.0} s", row.name(), start.elapsed().as_secs_f64());
    Ok((!report.figures.is_empty()).then(|| Section::new(report, runs, bench.spared_a_run.get())))
}

impl Bench<'_> {
    fn floor(&self) -> Result<PathBuf> {
        let beside = self.plumb.with_file_name("plumb-floor");
        match &self.args.floor {
            Some(path) => {
                Ok(path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?)
            }
            None if self.args.binary.is_given() && beside.exists() => Ok(beside),
            None => binary::build("plumb-floor"),
        }
    }

    /// Counts the runs, and says when each starts.
    fn each_run(&self, what: &str) -> impl Iterator<Item = usize> {
        let (row, runs) = (self.row.name(), self.runs);
        (0..runs).inspect(move |run| eprintln!("{row}: {what}, run {} of {runs}", run + 1))
    }

    /// Whether to leave out this run. The median of three lies between any two of them, so the
    /// third adds little once the first two are `settled`. A number of runs that was asked for holds.
    fn spares(&self, run: usize, settled: impl FnOnce() -> bool) -> bool {
        let spares = self.args.runs.is_none() && (run, self.runs) == (2, 3) && settled();
        self.spared_a_run.set(self.spared_a_run.get() || spares);
        spares
    }

    /// Copies a sandbox for `--keep`. Sourcing its `env.sh` enters the project.
    fn keep(&self, name: &str, sandbox: &Sandbox) -> Result<()> {
        let Some(folder) = &self.args.keep else { return Ok(()) };
        let copy = std::path::absolute(folder.join(format!("{}-{name}", self.row.name())))?;
        if copy.exists() {
            return Err(format!("{} exists: remove it, or keep elsewhere", copy.display()).into());
        }
        fs::create_dir_all(folder)?;
        if !Command::new("cp").arg("-a").arg(sandbox.root()).arg(&copy).status()?.success() {
            return Err(format!("could not copy the project to {}", copy.display()).into());
        }
        let (from, to) = (sandbox.root().to_string_lossy(), copy.to_string_lossy());
        let mut script = String::from("export PULUMI_STACK=dev\n");
        for (name, value) in sandbox.plumb(&[]).into_command().get_envs() {
            let value = value.unwrap_or_default().to_string_lossy().replace(&*from, &to);
            script += &format!("export {}={}\n", name.display(), quoted(value));
        }
        script += &format!("cd {}\n", quoted(copy.join("project")));
        Ok(fs::write(copy.join("env.sh"), script)?)
    }
}

/// As one word for a shell.
fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

/// The first line that a tool prints for `version`.
fn version_of(binary: &Path) -> String {
    let output = Sandbox::new(binary).ok(&["version"]);
    output.stdout.lines().next().unwrap_or_default().to_owned()
}

fn expect_count(what: &str, found: usize, expected: usize) -> Result<()> {
    match found == expected {
        true => Ok(()),
        false => Err(format!("expected {expected} {what}, and found {found}").into()),
    }
}
