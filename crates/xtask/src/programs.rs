//! Large Node and Python programs: whether a resource is lost, and what plumb adds to their cost.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use plumb_testkit::{Json, Sandbox, tools};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::Result;
use crate::binary::Binary;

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

/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many `random_id` resources each program registers
    #[arg(long, default_value = "1000")]
    size: NonZeroUsize,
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
    println!("{size} random_id resources; times in seconds; the provider's is in neither CPU time");
    let titles = ["plumb CPU", "program CPU", "plumb/program", "wall", "program MB"];
    println!("{:<16}{}", "", titles.map(|title| format!("{title:>15}")).concat());
    let mut highest = 0.0_f64;
    for language in ["node", "python"] {
        if args.language.as_ref().is_some_and(|only| only != language) {
            continue;
        }
        let sandbox = project(&binary, language, size);
        for (step, arguments) in STEPS {
            let Cost { plumb_seconds, program_seconds, program_megabytes, wall_seconds } =
                measure(&sandbox, arguments)?;
            check_none_lost(&sandbox, size)?;
            let share = 100.0 * plumb_seconds / program_seconds;
            highest = highest.max(share);
            println!(
                "{language:<8}{step:<8}{plumb_seconds:>15.2}{program_seconds:>15.2}{share:>14.1}%\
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
    let log = tempfile::NamedTempFile::new()?;
    let mut command = sandbox.plumb(arguments).into_command();
    command
        .stdin(Stdio::null())
        .stdout(log.as_file().try_clone()?)
        .stderr(log.as_file().try_clone()?);
    let start = Instant::now();
    let mut plumb = command.spawn()?;
    // Until it is reaped, its own time can be read apart from its children's.
    waitid(WaitId::Pid(Pid::from_child(&plumb)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
    let wall_seconds = start.elapsed().as_secs_f64();
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", plumb.id()));
    if !plumb.wait()?.success() {
        return Err(
            format!("plumb {arguments:?} failed:\n{}", std::fs::read_to_string(log)?).into()
        );
    }
    let usage = sandbox.read("usage");
    let runs = serde_json::Deserializer::from_str(&usage).into_iter::<(f64, f64)>();
    let runs: Vec<_> = runs.collect::<std::result::Result<_, _>>()?;
    if runs.is_empty() {
        return Err("the program did not report its usage".into());
    }
    Ok(Cost {
        plumb_seconds: own_seconds(&stat?).ok_or("/proc gave no CPU time")?,
        program_seconds: runs.iter().map(|run| run.0).sum(),
        program_megabytes: runs.iter().map(|run| run.1).fold(0.0, f64::max) * 1024.0 / 1e6,
        wall_seconds,
    })
}

/// `utime` and `stime`, the 14th and 15th fields. The second is a name, which may hold anything.
fn own_seconds(stat: &str) -> Option<f64> {
    let mut ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).map(str::parse::<f64>);
    Some((ticks.next()?.ok()? + ticks.next()?.ok()?) / TICKS_PER_SECOND)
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_process_is_charged_its_own_time_and_not_its_childrens() {
        let stat = "7 (a) b) Z 1 7 7 0 -1 0 10 20 0 0 150 50 9000 1000 20 0";
        assert_eq!(super::own_seconds(stat), Some(2.0));
    }
}
