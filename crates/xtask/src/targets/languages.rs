//! A Python or TypeScript program under plumb, against itself on a monitor that does nothing.
//!
//! The program is started for that monitor just as plumb starts it, from a recording. So what
//! plumb does to make an SDK faster counts for both sides.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use plumb_testkit::{Invocation, Json, Sandbox, languages};

use super::figure::{Figure, Quantity, Target};
use super::pulumi::{self, STEPS};
use super::{Bench, Report, expect_count, quoted};
use crate::Result;
use crate::cost::{Cost, time};

const PYTHON: &str = r#"import pulumi

for index in range(SIZE):
    name = f"r{index}"
    pulumi.CustomResource("TOKEN", name, {INPUTS, "OUTPUT": None})
"#;

const TYPESCRIPT: &str = r#"import * as pulumi from "@pulumi/pulumi";

class Item extends pulumi.CustomResource {
  constructor(name: string) {
    super("TOKEN", name, { INPUTS, OUTPUT: undefined });
  }
}
for (let index = 0; index < SIZE; index++) new Item(`r${index}`);
"#;

/// Stands in for an interpreter. It keeps what each bootstrap is given, in `launches/0` and so on.
const RECORDER: &str = r#"#!/bin/sh
for script; do :; done
case $script in */bootstrap.*) ;; *) exec REAL "$@" ;; esac
launch=LAUNCHES/$(ls LAUNCHES | wc -l)
cp -R "$(dirname "$script")" "$launch"
env -0 >"$launch/variables"
printf '%s\0' "$@" >"$launch/arguments"
cat >"$launch/orders"
exec REAL "$@" <"$launch/orders"
"#;

struct Kind {
    name: &'static str,
    token: &'static str,
    /// In both languages.
    inputs: &'static str,
    output: &'static str,
}

const COMMAND: Kind = Kind {
    name: "`command`",
    token: "command:local:Command",
    inputs: r#""create": "echo " + name"#,
    output: "stdout",
};

const IDLE: Kind = Kind {
    name: "a provider that does nothing",
    token: "idle:index:Item",
    inputs: r#""size": 8, "text": name"#,
    output: "echo",
};

#[derive(Clone, Copy)]
enum Language {
    Python,
    TypeScript,
}

struct Program<'a> {
    plumb: &'a Path,
    floor: &'a Path,
    language: Language,
    kind: Kind,
    peer: Option<PathBuf>,
}

pub fn python(bench: &Bench) -> Result<Report> {
    compare(bench, Language::Python, "Python")
}

pub fn typescript(bench: &Bench) -> Result<Report> {
    compare(bench, Language::TypeScript, "TypeScript")
}

fn compare(bench: &Bench, language: Language, name: &str) -> Result<Report> {
    let (floor, peer) = (bench.floor()?, pulumi::peer()?);
    let idle = Program { plumb: bench.plumb, floor: &floor, language, kind: IDLE, peer: None };
    let mut figures = measure(bench, &idle, "idle", Some(1.15))?;
    match peer {
        // The other side has no provider, so a real one's work leaves nothing to aim at.
        Some(_) => {
            let real = Program { kind: COMMAND, peer, ..idle };
            figures.extend(measure(bench, &real, "command", None)?);
        }
        None => println!("PULUMI_PEER is not set, so {name} does not run on `command`"),
    }
    let title = format!("{} resources from {name}", bench.size);
    Ok(Report { title, figures, ..Report::default() })
}

fn measure(bench: &Bench, program: &Program, key: &str, times: Option<f64>) -> Result<Vec<Figure>> {
    let ours = program.project(bench.size)?;
    bench.keep(key, &ours)?;
    if bench.runs == 0 {
        return Ok(Vec::new());
    }
    let (replay, mut monitor) = (program.record(bench.size)?, Monitor::start(program.floor)?);
    let mut samples = STEPS.map(|_| [Vec::new(), Vec::new()]);
    for run in bench.each_run(program.kind.name) {
        if run > 0 {
            time(&ours, ours.plumb(&["destroy", "--yes"]))?;
        }
        for (step, [with_plumb, alone]) in samples.iter_mut().enumerate() {
            with_plumb.push(time(&ours, ours.plumb(STEPS[step].1))?);
            pulumi::expect_made(&ours.export(), program.kind.output, bench.size)?;
            alone.push(replay.run(step, &mut monitor, bench.size)?);
        }
    }
    let figures = STEPS.iter().zip(&samples).filter_map(|((step, _), [ours, alone])| {
        let (work, theirs) =
            (format!("{step}, on {}", program.kind.name), ("the program alone", &alone[..]));
        Figure::compare(&work, Quantity::Wall, ours, theirs, Target::Within(times))
    });
    Ok(figures.collect())
}

impl Program<'_> {
    fn source(&self, size: usize) -> (&'static str, String) {
        let (file, template) = match self.language {
            Language::Python => ("__main__.py", PYTHON),
            Language::TypeScript => ("index.ts", TYPESCRIPT),
        };
        let Kind { token, inputs, output, .. } = self.kind;
        let source = template.replace("SIZE", &size.to_string()).replace("TOKEN", token);
        (file, source.replace("INPUTS", inputs).replace("OUTPUT", output))
    }

    fn project(&self, size: usize) -> Result<Sandbox> {
        let mut sandbox = match &self.peer {
            Some(peer) => pulumi::sandbox_with_plugins(self.plumb, peer),
            None => Sandbox::new(self.plumb),
        };
        let (_, source) = self.source(size);
        match self.language {
            Language::Python => sandbox.python_project(&source),
            // It spares both sides the type check, which would hide plumb's share.
            Language::TypeScript => sandbox.typescript_project(&source),
        };
        let plugin = sandbox.bin().join("pulumi-resource-idle");
        std::os::unix::fs::symlink(self.floor, plugin)?;
        sandbox.ok(&["stack", "init", "dev"]);
        Ok(sandbox)
    }

    /// Has plumb take each step with one resource, and then gives the program its full size.
    fn record(&self, size: usize) -> Result<Replay> {
        let sandbox = self.project(1)?;
        let (stand_in, interpreter) = match self.language {
            Language::Python => (sandbox.path("venv/bin/python"), sandbox.path("venv/bin/python3")),
            Language::TypeScript => (sandbox.bin().join("node"), languages::node()),
        };
        // A link to the real interpreter must not be written through.
        if stand_in.is_symlink() {
            fs::remove_file(&stand_in)?;
        }
        let folder = sandbox.root().join("launches");
        fs::create_dir(&folder)?;
        let recorder = RECORDER.replace("REAL", &quoted(&interpreter));
        sandbox.write_script(stand_in, &recorder.replace("LAUNCHES", &quoted(&folder)));
        let (mut launches, mut earlier) = (Vec::new(), 0);
        for (work, arguments) in STEPS {
            time(&sandbox, sandbox.plumb(arguments))?;
            let count = folder.read_dir()?.count();
            if count == earlier {
                return Err(format!("saw no start of the program in {work}").into());
            }
            launches.push((earlier..count).map(|it| folder.join(it.to_string())).collect());
            earlier = count;
        }
        let (file, source) = self.source(size);
        sandbox.write(file, source);
        Ok(Replay { sandbox, interpreter, launches })
    }
}

struct Replay {
    sandbox: Sandbox,
    interpreter: PathBuf,
    /// For each step. `up` starts the program twice: for its preview, and for the update.
    launches: Vec<Vec<PathBuf>>,
}

impl Replay {
    fn run(&self, step: usize, monitor: &mut Monitor, size: usize) -> Result<Cost> {
        let mut total = Cost::default();
        for launch in &self.launches[step] {
            let cost = time(&self.sandbox, self.invocation(launch, &monitor.address)?)?;
            expect_count("registrations", monitor.registered()?, size)?;
            total.wall_seconds += cost.wall_seconds;
        }
        Ok(total)
    }

    fn invocation(&self, launch: &Path, address: &str) -> Result<Invocation> {
        let recorded = |name| self.sandbox.read(launch.join(name));
        let orders = self.sandbox.read_json(launch.join("orders"));
        let flags = orders["arguments"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let old = (flags.filter_map(|flag| flag.strip_prefix("--monitor=")).next())
            .or(orders["settings"]["monitor"].as_str())
            .ok_or("the program's orders name no monitor")?;
        let input = launch.join("replayed-orders");
        self.sandbox.write(&input, recorded("orders").replace(old, address));

        let arguments = recorded("arguments");
        let mut words: Vec<_> = arguments.split_terminator('\0').map(PathBuf::from).collect();
        let script = words.pop().ok_or("the interpreter was given no script")?;
        words.push(launch.join(script.file_name().unwrap_or_default()));
        let words: Vec<_> = words.iter().map(quoted).collect();
        let line =
            format!("exec {} {} <{}", quoted(&self.interpreter), words.join(" "), quoted(input));
        let mut invocation = self.sandbox.command("sh", &["-c", &line]);
        for (name, value) in recorded("variables").split('\0').filter_map(|it| it.split_once('=')) {
            invocation = invocation.env(name, value.replace(old, address));
        }
        Ok(invocation)
    }
}

/// `plumb-floor monitor`.
struct Monitor {
    process: Child,
    address: String,
}

impl Monitor {
    fn start(floor: &Path) -> Result<Self> {
        let mut command = Command::new(floor);
        let process =
            command.arg("monitor").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut monitor = Monitor { process, address: String::new() };
        monitor.address = monitor.line()?;
        Ok(monitor)
    }

    /// It prints one line at a time, so the buffer takes nothing of the next.
    fn line(&mut self) -> Result<String> {
        let output = self.process.stdout.as_mut().ok_or("the monitor has no output")?;
        Ok(BufReader::new(output).lines().next().ok_or("the monitor has ended")??)
    }

    /// Since the last call.
    fn registered(&mut self) -> Result<usize> {
        writeln!(self.process.stdin.as_mut().ok_or("the monitor has no input")?)?;
        Ok(self.line()?.parse()?)
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}
