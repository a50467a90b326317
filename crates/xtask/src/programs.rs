//! Large Node and Python programs: whether a resource is lost, and what plumb adds to their cost.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;

use plumb_testkit::{Json, Sandbox, tools};

use crate::Result;
use crate::bench::median;
use crate::binary::Binary;
use crate::cost;

/// Each program appends its CPU seconds and its peak kilobytes to `usage` as it ends.
const NODE: &str = r#"
const pulumi = require("@pulumi/pulumi");
class Id extends pulumi.CustomResource {
  constructor(name, inputs) { super("random:index/id:Id", name, { ...inputs, hex: undefined }); }
}
for (let index = 0; index < SIZE; index++) new Id(`id${index}`, { byteLength: 8, prefix: `p${index}` });
process.on("exit", () => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  require("node:fs").appendFileSync("usage", `[${(userCPUTime + systemCPUTime) / 1e6}, ${maxRSS}]`);
});
"#;

const PYTHON: &str = r#"
import atexit, resource, pulumi
for index in range(SIZE):
    inputs = {"byteLength": 8, "prefix": f"p{index}", "hex": None}
    pulumi.CustomResource("random:index/id:Id", f"id{index}", inputs)
def report(resource=resource):
    usage = resource.getrusage(resource.RUSAGE_SELF)
    with open("usage", "a") as file:
        file.write(str([usage.ru_utime + usage.ru_stime, usage.ru_maxrss]))
atexit.register(report)
"#;

const STEPS: [(&str, &[&str]); 2] =
    [("up", &["up", "--yes"]), ("preview", &["preview", "--expect-no-changes"])];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many `random_id` resources each program registers
    #[arg(long, default_value = "1000")]
    size: NonZeroUsize,
    /// How often each step is measured
    #[arg(long, default_value = "3")]
    runs: NonZeroUsize,
    /// Run only this language
    #[arg(long, value_parser = ["node", "python"])]
    language: Option<String>,
    /// Fail if plumb's CPU time is above this percentage of a program's
    #[arg(long, value_name = "PERCENT")]
    at_most: Option<f64>,
}

struct Cost {
    plumb_seconds: f64,
    program_seconds: f64,
    program_megabytes: f64,
    wall_seconds: f64,
}

pub fn run(args: &Args) -> Result<()> {
    let (binary, size) = (args.binary.path()?, args.size.get());
    println!("{size} random_id resources, median of {} runs", args.runs);
    println!("times are in seconds, and the provider's is in neither CPU time");
    let titles = ["plumb CPU", "program CPU", "plumb/program", "wall", "program MB"];
    println!("{:<16}{}", "", titles.map(|title| format!("{title:>15}")).concat());
    let mut highest = 0.0_f64;
    for language in ["node", "python"] {
        if args.language.as_ref().is_some_and(|only| only != language) {
            continue;
        }
        let mut samples = STEPS.map(|_| Vec::new());
        for _ in 0..args.runs.get() {
            let sandbox = project(&binary, language, size);
            for ((_, arguments), samples) in STEPS.iter().zip(&mut samples) {
                samples.push(measure(&sandbox, arguments)?);
                check_none_lost(&sandbox, size)?;
            }
        }
        for ((step, _), costs) in STEPS.iter().zip(samples) {
            let middle = |quantity: fn(&Cost) -> f64| median(costs.iter().map(quantity).collect());
            let plumb_seconds = middle(|cost| cost.plumb_seconds);
            let program_seconds = middle(|cost| cost.program_seconds);
            let program_megabytes = middle(|cost| cost.program_megabytes);
            let wall_seconds = middle(|cost| cost.wall_seconds);
            let share = 100.0 * plumb_seconds / program_seconds;
            highest = highest.max(share);
            println!(
                "{language:<8}{step:<8}{plumb_seconds:>15.3}{program_seconds:>15.3}{share:>14.1}%\
                 {wall_seconds:>15.1}{program_megabytes:>15.0}"
            );
        }
    }
    match args.at_most {
        Some(limit) if highest > limit => {
            Err(format!("plumb took {highest:.1}% of a program's CPU time, above {limit}%").into())
        }
        _ => Ok(()),
    }
}

fn project(binary: &Path, language: &str, size: usize) -> Sandbox {
    let mut sandbox = Sandbox::new(binary);
    match language {
        "node" => sandbox.node_project(&NODE.replace("< SIZE", &format!("< {size}"))),
        _ => sandbox.python_project(&PYTHON.replace("(SIZE)", &format!("({size})"))),
    };
    let packages = tools::terraform_packages(&["random"]);
    sandbox.write("Pulumi.yaml", sandbox.read("Pulumi.yaml") + &packages);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

fn measure(sandbox: &Sandbox, arguments: &[&str]) -> Result<Cost> {
    sandbox.write("usage", "");
    let cost = cost::time(sandbox, sandbox.plumb(arguments))?;
    let usage = sandbox.read("usage");
    let runs = serde_json::Deserializer::from_str(&usage).into_iter::<(f64, f64)>();
    let runs: Vec<_> = runs.collect::<std::result::Result<_, _>>()?;
    if runs.is_empty() {
        return Err("the program did not report its usage".into());
    }
    Ok(Cost {
        plumb_seconds: cost.own_cpu_seconds,
        program_seconds: runs.iter().map(|run| run.0).sum(),
        program_megabytes: runs.iter().map(|run| run.1).fold(0.0, f64::max) * 1024.0 / 1e6,
        wall_seconds: cost.wall_seconds,
    })
}

fn check_none_lost(sandbox: &Sandbox, size: usize) -> Result<()> {
    let export = sandbox.export();
    export.assert_valid();
    let made = |resource: &&Json| resource["outputs"]["hex"].is_string();
    let prefixes = export.resources().iter().filter(made).map(|it| it["inputs"]["prefix"].as_str());
    let prefixes: BTreeSet<_> = prefixes.flatten().collect();
    let lost = (0..size).filter(|index| !prefixes.contains(format!("p{index}").as_str())).count();
    match (lost, export.names().len()) {
        (0, count) if count == size => Ok(()),
        (_, count) => {
            Err(format!("the state has {count} resources, and lacks {lost} of {size}").into())
        }
    }
}
