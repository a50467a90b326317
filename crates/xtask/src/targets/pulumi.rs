//! A YAML program on the `command` provider, run by plumb and by the real Pulumi CLI.

use std::path::{Path, PathBuf};

use plumb_testkit::{Export, Json, Sandbox};

use super::figure::{Figure, Quantity, Target};
use super::{Bench, Report, expect_count, version_of};
use crate::Result;
use crate::cost::time;

pub const STEPS: [(&str, &[&str]); 2] =
    [("`up`", &["up", "--yes"]), ("no-change `preview`", &["preview", "--expect-no-changes"])];

/// The Pulumi CLI that `PULUMI_PEER` names.
pub fn peer() -> Result<Option<PathBuf>> {
    let Some(peer) = std::env::var_os("PULUMI_PEER").filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    let peer = std::path::absolute(peer)?;
    let needed = [peer.clone(), peer.with_file_name("pulumi-resource-command")];
    match needed.iter().find(|path| !path.is_file()) {
        Some(path) => Err(format!("PULUMI_PEER is set, but {} is missing", path.display()).into()),
        None => Ok(Some(peer)),
    }
}

/// A sandbox for `binary` that finds the plugins beside the peer.
pub fn sandbox_with_plugins(binary: &Path, peer: &Path) -> Sandbox {
    let mut sandbox = Sandbox::new(binary);
    let bin = sandbox.bin();
    sandbox.prepend_path(peer.parent().unwrap_or(peer)).prepend_path(bin);
    sandbox
}

/// Checks that `size` resources have an `output` that starts with their own name.
pub fn expect_made(export: &Export, output: &str, size: usize) -> Result<()> {
    let is_made = |resource: &&Json| {
        let name = resource["urn"].as_str().and_then(|urn| urn.rsplit("::").next());
        resource["outputs"][output]
            .as_str()
            .zip(name)
            .is_some_and(|(it, name)| it.starts_with(name))
    };
    expect_count("resources", export.resources().iter().filter(is_made).count(), size)
}

pub fn yaml(bench: &Bench) -> Result<Report> {
    let Some(peer) = peer()? else {
        println!("SKIPPED pulumi: set PULUMI_PEER to the path of a Pulumi CLI to measure this row");
        return Ok(Report::default());
    };
    let projects = || [bench.plumb, &peer].map(|binary| project(binary, &peer, bench.size));
    for (name, sandbox) in ["plumb", "pulumi"].iter().zip(projects()) {
        bench.keep(name, &sandbox)?;
    }
    let mut samples = STEPS.map(|_| [Vec::new(), Vec::new()]);
    for run in bench.each_run("YAML") {
        let is_settled = || samples.iter().all(|[_, theirs]| Quantity::Wall.agrees(theirs));
        let tools = if bench.spares(run, is_settled) { 1 } else { 2 };
        // New stacks, since Pulumi takes as long to destroy one as to make it.
        let projects = projects();
        for ((_, arguments), samples) in STEPS.iter().zip(&mut samples) {
            for (sandbox, samples) in projects.iter().zip(samples).take(tools) {
                samples.push(time(sandbox, sandbox.plumb(arguments))?);
                expect_made(&sandbox.export(), "stdout", bench.size)?;
            }
        }
    }
    let mut figures = Vec::new();
    for (((work, _), [ours, theirs]), times) in STEPS.iter().zip(&samples).zip([10.0, 3.0]) {
        let target = Target::Ahead(Some(times));
        figures.extend(Figure::compare(work, Quantity::Wall, ours, ("Pulumi", theirs), target));
    }
    let (size, version) = (bench.size, version_of(&peer));
    let title =
        format!("{size} `command:local:Command` resources from YAML, against Pulumi {version}");
    Ok(Report { title, figures, ..Report::default() })
}

fn project(binary: &Path, peer: &Path, size: usize) -> Sandbox {
    let sandbox = sandbox_with_plugins(binary, peer);
    let mut program = String::from("resources:\n");
    for index in 0..size {
        program += &format!("  r{index}:\n    type: command:local:Command\n");
        program += &format!("    properties: {{create: echo r{index}}}\n");
    }
    sandbox.program(&program);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}
