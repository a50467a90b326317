//! Terraform providers on real services, and the parts of their protocol beyond the lifecycle.

mod aws;
mod bridge;
mod databases;
mod features;
mod kubernetes;
mod sdks;
mod start;

use plumb_testkit::{Json, Sandbox, terraform};

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.use_service_providers();
    sandbox
}

/// A YAML project on these providers, with the stack `dev`.
fn project(providers: &[&str], body: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.program(&format!("{}{body}", terraform::packages(providers)));
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

#[track_caller]
fn edit(sandbox: &Sandbox, from: &str, to: &str) {
    let program = sandbox.read("Pulumi.yaml");
    assert!(program.contains(from), "the program has no `{from}`");
    sandbox.write("Pulumi.yaml", program.replace(from, to));
}

/// The steps of a plan other than `same`, as "op name", sorted.
fn steps(plan: &Json) -> Vec<String> {
    let describe = |step: &Json| {
        let name = step["urn"].as_str()?.rsplit("::").next()?;
        Some(format!("{} {name}", step["op"].as_str().filter(|op| *op != "same")?))
    };
    let mut steps: Vec<_> =
        plan["steps"].as_array().into_iter().flatten().filter_map(describe).collect();
    steps.sort();
    steps
}

/// The next plan is empty, refreshed or not.
#[track_caller]
fn assert_converged(sandbox: &Sandbox) {
    sandbox.assert_clean();
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);
}

/// Runs plumb with the providers' logs on, and counts how often each of `calls` arrived.
#[track_caller]
fn count_calls<const N: usize>(
    sandbox: &Sandbox,
    arguments: &[&str],
    calls: [&str; N],
) -> [usize; N] {
    let log = sandbox.plumb(arguments).env("TF_LOG", "trace").run().succeeds().text();
    let arrivals = || log.lines().filter(|line| line.contains(r#""@message":"Received request""#));
    calls.map(|call| {
        arrivals().filter(|line| line.contains(&format!(r#""tf_rpc":"{call}""#))).count()
    })
}
