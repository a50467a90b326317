//! The rows that run one `random_id` stack on plumb and on other clients of the same provider.

use plumb_testkit::{Sandbox, tools};

use super::figure::{Figure, Quantity, Target};
use super::{Bench, Report, quoted, version_of};
use crate::Result;
use crate::cost::{measure, time};
use crate::random_stack::{RandomStack, STEPS, Shape};

const AHEAD_OF_ENGINES: [Target; 4] = [
    Target::Ahead(Some(6.0)),
    Target::Ahead(Some(4.0)),
    Target::Ahead(Some(4.5)),
    Target::Ahead(Some(10.0)),
];

struct Rival<'a> {
    name: &'static str,
    /// One for each of the steps.
    targets: [Target; 4],
    stack: &'a dyn Fn(Shape) -> RandomStack,
}

pub fn opentofu(bench: &Bench) -> Result<Report> {
    let tofu = tools::tofu();
    let stack = |shape| RandomStack::terraform(&tofu, shape, bench.size);
    let quiet = |shape| {
        let mut quiet = stack(shape);
        quiet.sandbox.set_env("TF_LOG_SDK", "off").set_env("TF_LOG_PROVIDER_RANDOM", "off");
        quiet
    };
    let rivals = [
        Rival { name: "OpenTofu", targets: AHEAD_OF_ENGINES, stack: &stack },
        Rival { name: "OpenTofu, logs off", targets: [Target::Ahead(None); 4], stack: &quiet },
    ];
    compare(bench, &version_of(&tofu), &rivals)
}

pub fn terraform(bench: &Bench) -> Result<Report> {
    let terraform = tools::cache().join("hashicorp-terraform/bin/terraform");
    if !terraform.exists() {
        return Err(format!("{} is missing: run `scripts/bench`", terraform.display()).into());
    }
    let stack = |shape| RandomStack::terraform(&terraform, shape, bench.size);
    let rival = Rival { name: "Terraform", targets: AHEAD_OF_ENGINES, stack: &stack };
    compare(bench, &version_of(&terraform), &[rival])
}

pub fn client(bench: &Bench) -> Result<Report> {
    let (floor, settings) = (bench.floor()?, provider_settings(bench)?);
    let stack = |shape| {
        let mut stack = RandomStack::client(&floor, shape, bench.size);
        for (name, value) in &settings {
            stack.sandbox.set_env(name, value);
        }
        stack
    };
    let targets = [1.35, 1.35, 1.35, 1.6].map(|times| Target::Within(Some(times)));
    let rival = Rival { name: "bare client", targets, stack: &stack };
    let report = compare(bench, "a bare gRPC client", &[rival])?;
    let shown: Vec<_> = settings.iter().map(|(name, value)| format!("`{name}={value}`")).collect();
    Ok(Report { details: format!("Both run the provider with {}.\n", shown.join(", ")), ..report })
}

/// The variables with which plumb tunes the provider, as a wrapper around the provider sees them.
fn provider_settings(bench: &Bench) -> Result<Vec<(String, String)>> {
    let (sandbox, provider) = (Sandbox::new(bench.plumb), tools::terraform_provider("random"));
    let wrapper = format!("#!/bin/sh\nenv >variables\nexec {} \"$@\"\n", quoted(provider));
    sandbox.write_script("terraform-provider-random", &wrapper);
    sandbox.program(
        "packages:
  random: {source: terraform-provider, parameters: [./terraform-provider-random]}
resources:
  id: {type: 'random:Id', properties: {byteLength: 8}}\n",
    );
    sandbox.ok(&["stack", "init", "dev"]);
    time(&sandbox, sandbox.plumb(&["preview"]))?;
    let variables = sandbox.read("variables");
    let mut settings: Vec<_> = (variables.lines().filter_map(|line| line.split_once('=')))
        .filter(|(name, _)| name.starts_with("GO") || name.starts_with("TF_LOG"))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    settings.sort();
    Ok(settings)
}

fn compare(bench: &Bench, against: &str, rivals: &[Rival]) -> Result<Report> {
    let mut figures = Vec::new();
    for shape in [Shape::Flat, Shape::Tree] {
        let mut stacks = vec![RandomStack::plumb(bench.plumb, shape, bench.size)];
        bench.keep(&format!("{}-plumb", shape.name()), &stacks[0].sandbox)?;
        for rival in rivals {
            let stack = (rival.stack)(shape);
            let name = rival.name.to_lowercase().replace(',', "").replace(' ', "-");
            bench.keep(&format!("{}-{name}", shape.name()), &stack.sandbox)?;
            stacks.push(stack);
        }
        let mut samples = STEPS.map(|_| vec![Vec::new(); stacks.len()]);
        for run in bench.each_run(shape.name()) {
            let is_settled = |tool: usize| samples.iter().all(|it| Quantity::Cpu.agrees(&it[tool]));
            let takes_part = |tool: &usize| *tool == 0 || !bench.spares(run, || is_settled(*tool));
            let tools: Vec<_> = (0..stacks.len()).filter(takes_part).collect();
            for (step, samples) in STEPS.iter().zip(&mut samples) {
                for &tool in &tools {
                    samples[tool].push(stacks[tool].take(step, time)?);
                }
            }
        }
        for (index, rival) in rivals.iter().enumerate() {
            for ((step, samples), target) in STEPS.iter().zip(&samples).zip(rival.targets) {
                let work = format!("{}: {}", shape.name(), step.name);
                let theirs = (rival.name, &samples[index + 1][..]);
                figures.extend(Figure::compare(&work, Quantity::Cpu, &samples[0], theirs, target));
            }
        }
    }
    let title = format!("{} `random_id` resources, against {against}", bench.size);
    Ok(Report { title, figures, ..Report::default() })
}

pub fn memory(bench: &Bench) -> Result<Report> {
    let steps = || STEPS.iter().filter(|step| ["apply", "refreshed plan"].contains(&step.name));
    let stacks = || {
        let theirs = RandomStack::terraform(&tools::tofu(), Shape::Flat, bench.size);
        [RandomStack::plumb(bench.plumb, Shape::Flat, bench.size), theirs]
    };
    for (name, stack) in ["plumb", "opentofu"].iter().zip(stacks()) {
        bench.keep(name, &stack.sandbox)?;
    }
    let mut samples: Vec<_> = steps().map(|_| [Vec::new(), Vec::new()]).collect();
    for _ in bench.each_run("flat") {
        let stacks = stacks();
        for (step, samples) in steps().zip(&mut samples) {
            for (stack, samples) in stacks.iter().zip(samples) {
                samples.push(stack.take(step, measure)?);
            }
        }
    }
    let figures = steps().zip(&samples).filter_map(|(step, [ours, theirs])| {
        let target = Target::Ahead(Some(8.0));
        Figure::compare(step.name, Quantity::OwnMemory, ours, ("OpenTofu", theirs), target)
    });
    let title = format!("The engine's memory at {} `random_id` resources", bench.size);
    Ok(Report { title, figures: figures.collect(), ..Report::default() })
}
