//! How each command's cost grows when a stack of `host:File` resources gets ten times as large.

use std::path::Path;

use plumb_testkit::Sandbox;

use super::figure::{Figure, Quantity, Target};
use super::{Bench, Report, expect_count};
use crate::Result;
use crate::cost::{Cost, measure};
use crate::random_stack::Shape;

const SHAPES: [Shape; 3] = [Shape::Flat, Shape::Tree, Shape::Chain];
const GROWTH: usize = 10;
const MOST_CPU_GROWTH: f64 = 12.0;
const MOST_MEGABYTES: f64 = 500.0;

/// A name, the arguments, and the files afterwards. The empty plan that follows the import shows
/// that it and the export were whole.
const COMMANDS: [(&str, &str, Files); 16] = [
    ("`preview`", "preview", Files::Absent),
    ("`up`", "up --yes", Files::StartWith("first")),
    ("no-change `up`", "up --yes --expect-no-changes", Files::Untouched),
    ("`refresh`", "refresh --yes --expect-no-changes", Files::Untouched),
    ("`drift`", "drift", Files::Untouched),
    ("`why`", "why f0", Files::Untouched),
    ("`stack`", "stack", Files::Untouched),
    ("`stack output`", "stack output last", Files::Untouched),
    ("`stack graph`", "stack graph graph.dot", Files::Untouched),
    ("`stack export`", "stack export --file state.json", Files::Untouched),
    ("`stack import`", "stack import --file state.json", Files::Untouched),
    ("no-change `preview`", "preview --expect-no-changes", Files::Untouched),
    ("`state protect`", "state protect --yes --all", Files::Untouched),
    ("`state unprotect`", "state unprotect --yes --all", Files::Untouched),
    ("`up`, all changed", "up --yes --config word=second", Files::StartWith("second")),
    ("`destroy`", "destroy --yes", Files::Absent),
];

#[derive(Clone, Copy)]
enum Files {
    Absent,
    StartWith(&'static str),
    Untouched,
}

/// A command's medians at both sizes.
struct Growth {
    command: &'static str,
    seconds: [f64; 2],
    megabytes: f64,
}

impl Growth {
    fn of(command: &'static str, [small, large]: &[Vec<Cost>; 2]) -> Option<Self> {
        let seconds = [Quantity::Cpu.median(small)?, Quantity::Cpu.median(large)?];
        Some(Growth { command, seconds, megabytes: Quantity::Memory.median(large)? })
    }

    fn times(&self) -> f64 {
        self.seconds[1] / self.seconds[0]
    }

    fn cell(&self) -> String {
        let mark = |text, is_over| if is_over { format!("**{text}**") } else { text };
        let times = mark(format!("{:.1}×", self.times()), self.times() > MOST_CPU_GROWTH);
        let memory = mark(Quantity::Memory.show(self.megabytes), self.megabytes > MOST_MEGABYTES);
        format!("{}, {times}, {memory}", Quantity::Cpu.show(self.seconds[1]))
    }
}

pub fn run(bench: &Bench) -> Result<Report> {
    if !bench.size.is_multiple_of(GROWTH) {
        return Err(format!("--size must be a multiple of {GROWTH} for this row").into());
    }
    let sizes = [bench.size / GROWTH, bench.size];
    let (mut figures, mut columns) = (Vec::new(), Vec::new());
    for shape in SHAPES {
        let growths = grow(bench, shape, sizes)?;
        figures.extend(worst(shape, sizes[0], &growths).into_iter().flatten());
        columns.push(growths);
    }
    let mut details = format!(
        "Each command's CPU time at {} resources, its growth from {}, and its peak memory. Bold is over the target.\n\n| Command | {} |\n|---|---|---|---|\n",
        sizes[1],
        sizes[0],
        SHAPES.map(Shape::name).join(" | ")
    );
    for (index, growth) in columns[0].iter().enumerate() {
        let cells: Vec<_> = columns.iter().map(|column| column[index].cell()).collect();
        details += &format!("| {} | {} |\n", growth.command, cells.join(" | "));
    }
    let title =
        format!("From {} to {} `host:File` resources: the worst command", sizes[0], sizes[1]);
    Ok(Report { title, figures, details })
}

fn grow(bench: &Bench, shape: Shape, sizes: [usize; 2]) -> Result<Vec<Growth>> {
    if bench.args.keep.is_some() {
        for size in sizes {
            bench.keep(&format!("{}-{size}", shape.name()), &project(bench.plumb, shape, size))?;
        }
    }
    let mut samples = COMMANDS.map(|_| [Vec::new(), Vec::new()]);
    for run in bench.each_run(shape.name()) {
        if bench.spares(run, || samples.iter().all(is_decided)) {
            break;
        }
        let projects = sizes.map(|size| (project(bench.plumb, shape, size), size));
        for ((_, line, files), samples) in COMMANDS.iter().zip(&mut samples) {
            for ((sandbox, size), samples) in projects.iter().zip(samples) {
                samples
                    .push(measure(sandbox, sandbox.plumb(&line.split(' ').collect::<Vec<_>>()))?);
                check(sandbox, *files, *size)?;
            }
        }
        for (sandbox, _) in &projects {
            expect_count("resources after `destroy`", sandbox.export().resources().len(), 0)?;
        }
    }
    let growths = COMMANDS.iter().zip(&samples);
    Ok(growths.filter_map(|((name, ..), samples)| Growth::of(name, samples)).collect())
}

/// Whether any values between the samples would give the same verdicts.
fn is_decided([small, large]: &[Vec<Cost>; 2]) -> bool {
    let is_clear = |(least, most), limit: f64| most <= limit || least > limit;
    let (before, after) = (Quantity::Cpu.range(small), Quantity::Cpu.range(large));
    is_clear((after.0 / before.1, after.1 / before.0), MOST_CPU_GROWTH)
        && is_clear(Quantity::Memory.range(large), MOST_MEGABYTES)
}

fn worst(shape: Shape, small: usize, growths: &[Growth]) -> Option<[Figure; 2]> {
    let steepest = growths.iter().max_by(|a, b| a.times().total_cmp(&b.times()))?;
    let largest = growths.iter().max_by(|a, b| a.megabytes.total_cmp(&b.megabytes))?;
    let work = |growth: &Growth| format!("{}: {}", shape.name(), growth.command);
    Some([
        Figure {
            work: work(steepest),
            quantity: Quantity::Cpu,
            plumb: steepest.seconds[1],
            against: format!("{small} resources"),
            other: steepest.seconds[0],
            target: Target::Within(Some(MOST_CPU_GROWTH)),
        },
        Figure {
            work: work(largest),
            quantity: Quantity::Memory,
            plumb: largest.megabytes,
            against: "the limit".into(),
            other: MOST_MEGABYTES,
            target: Target::Within(Some(1.0)),
        },
    ])
}

fn check(sandbox: &Sandbox, files: Files, size: usize) -> Result<()> {
    let all = sandbox.path("files").read_dir()?.flatten();
    match files {
        Files::Untouched => Ok(()),
        Files::Absent => expect_count("files", all.count(), 0),
        Files::StartWith(word) => {
            let written = all.filter(|file| sandbox.read(file.path()).starts_with(word));
            expect_count(&format!("files that start with `{word}`"), written.count(), size)
        }
    }
}

/// Each file holds its parent's hash. The output `last` is the last file's path.
pub fn project(plumb: &Path, shape: Shape, size: usize) -> Sandbox {
    let sandbox = Sandbox::new(plumb);
    let mut program = String::from("config:\n  word: {type: string, default: first}\nresources:\n");
    for index in 0..size {
        let hash = shape.parent(index).map(|parent| format!(" ${{f{parent}.sha256}}"));
        let content = format!("${{word}} {index}{}", hash.unwrap_or_default());
        program += &format!("  f{index}:\n    type: host:File\n");
        program += &format!("    properties: {{path: files/{index}, content: '{content}'}}\n");
    }
    sandbox.program(&format!("{program}outputs:\n  last: ${{f{}.path}}\n", size - 1));
    std::fs::create_dir(sandbox.path("files")).expect("a folder in the sandbox");
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_third_run_is_needed_while_two_leave_the_verdict_open() {
        let costs = |all: [f64; 2]| all.map(|cpu_seconds| Cost { cpu_seconds, ..Cost::default() });
        let decided = |large| is_decided(&[costs([1.0, 1.2]).into(), costs(large).into()]);
        assert!(decided([9.0, 12.0]) && decided([15.0, 30.0]));
        assert!(!decided([9.0, 12.1]) && !decided([14.0, 30.0]));
    }
}
