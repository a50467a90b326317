//! The rows that time plumb where it has next to nothing to do: starting, and waiting.

use plumb_testkit::{Json, Sandbox, tools};

use super::figure::{Figure, Quantity, Target};
use super::{Bench, Report, expect_count, scale, version_of};
use crate::Result;
use crate::cost::{Cost, time};
use crate::random_stack::{Shape, default_parallelism};

const SMALL_STACK: usize = 10;
const WAIT_MILLISECONDS: usize = 100;

pub fn start(bench: &Bench) -> Result<Report> {
    let deployed = |name, size| -> Result<Sandbox> {
        let sandbox = scale::project(bench.plumb, Shape::Flat, size);
        bench.keep(name, &sandbox)?;
        sandbox.ok(&["up", "--yes"]);
        sandbox.ok(&["stack", "output"]).stdout_has(&format!("files/{}", size - 1));
        Ok(sandbox)
    };
    let (small, large) = (deployed("small", SMALL_STACK)?, deployed("large", bench.size)?);
    let output_of = |size| format!("`stack output`, {size} resources");
    let commands = [
        ("`version`".to_owned(), &small, &["version"][..], Some(20.0)),
        (output_of(SMALL_STACK), &small, &["stack", "output"], Some(10.0)),
        (output_of(bench.size), &large, &["stack", "output"], None),
    ];
    let (tofu, mut theirs) = (tools::tofu(), Vec::new());
    let mut samples = commands.each_ref().map(|_| Vec::new());
    for _ in 0..bench.runs {
        theirs.push(time(&small, small.command(&tofu, &["version"]))?);
        for ((_, sandbox, arguments, _), samples) in commands.iter().zip(&mut samples) {
            samples.push(time(sandbox, sandbox.plumb(arguments))?);
        }
    }
    let figures = commands.iter().zip(&samples).filter_map(|((work, _, _, times), ours)| {
        let (theirs, target) = (("`tofu version`", &theirs[..]), Target::Ahead(*times));
        Figure::compare(work, Quantity::Wall, ours, theirs, target)
    });
    let title = format!("Starting, against {}", version_of(&tofu));
    Ok(Report { title, figures: figures.collect(), ..Report::default() })
}

pub fn waiting(bench: &Bench) -> Result<Report> {
    let (size, usual) = (bench.size, default_parallelism());
    let sandbox = sleepers(bench);
    bench.keep("plumb", &sandbox)?;
    let mut figures = Vec::new();
    // The wider run shows how the engine keeps up; its shorter path cannot hide the preview.
    for (parallel, times) in [(usual, Some(1.1)), (8 * usual, None)] {
        let work = format!("`up --parallel {parallel}`");
        let wall_seconds = (size.div_ceil(parallel) * WAIT_MILLISECONDS) as f64 / 1e3;
        let mut ours = Vec::new();
        for _ in bench.each_run(&work) {
            let up = sandbox.plumb(&["up", "--yes", "--parallel", &parallel.to_string()]);
            let cost = time(&sandbox, up)?;
            if cost.wall_seconds < wall_seconds {
                return Err(format!("{work} was faster than its critical path allows").into());
            }
            let is_made = |it: &&Json| it["outputs"]["createDuration"].is_string();
            let made = sandbox.export().resources().iter().filter(is_made).count();
            expect_count("resources", made, size)?;
            sandbox.ok(&["destroy", "--yes"]);
            ours.push(cost);
        }
        let path = ("critical path", &[Cost { wall_seconds, ..Cost::default() }][..]);
        figures.extend(Figure::compare(&work, Quantity::Wall, &ours, path, Target::Within(times)));
    }
    let title = format!("{size} `time_sleep` resources that each wait {WAIT_MILLISECONDS} ms");
    Ok(Report { title, figures, ..Report::default() })
}

fn sleepers(bench: &Bench) -> Sandbox {
    let sandbox = Sandbox::new(bench.plumb);
    let mut program = tools::terraform_packages(&["time"]) + "resources:\n";
    for index in 0..bench.size {
        let inputs = format!("createDuration: {WAIT_MILLISECONDS}ms, triggers: {{own: s{index}}}");
        program += &format!("  s{index}:\n    type: time:Sleep\n    properties: {{{inputs}}}\n");
    }
    sandbox.program(&program);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}
