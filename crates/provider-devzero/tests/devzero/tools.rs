//! The binary under plumb and under OpenTofu.

use plumb_fake_devzero::{Fake, TOKEN};
use plumb_testkit::{Sandbox, tools};
use serde_json::{Value as Json, json};

use crate::inputs::{KINDS, Maker};

pub const BINARY: &str = env!("CARGO_BIN_EXE_plumb-provider-devzero");

pub fn start() -> (Sandbox, Fake) {
    let (mut sandbox, fake) = (Sandbox::for_provider(BINARY, "devzero"), Fake::start().unwrap());
    sandbox.set_variables(fake.variables());
    (sandbox, fake)
}

/// All that DevZero holds for the team, but for the mirror that it starts with.
pub fn leftovers(fake: &Fake) -> usize {
    ["cluster", "policy", "target", "rule", "node-policy", "node-target"]
        .map(|kind| fake.objects(kind).len())
        .iter()
        .sum::<usize>()
        - 1
}

#[test]
fn the_example_deploys_converges_mends_drift_and_is_destroyed() {
    let (sandbox, fake) = start();
    sandbox.write(
        "Pulumi.yaml",
        sandbox.read(tools::repository().join("examples/devzero/Pulumi.yaml")),
    );
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.ok(&["preview"]);
    assert_eq!(fake.take_calls(), []);
    sandbox.ok(&["up", "--yes"]).never_says("agent-token").never_says(TOKEN);
    sandbox.ok(&["up", "--yes", "--refresh", "--expect-no-changes"]);
    assert_eq!(
        (
            leftovers(&fake),
            sandbox.files_containing("agent-token").len(),
            sandbox.files_containing(TOKEN).len()
        ),
        (6, 0, 0)
    );
    fake.edit(fake.objects("rule")[0]["ruleId"].as_str().unwrap(), |rule| {
        rule["hpaRule"]["maxReplicas"] = 3.into()
    });
    sandbox.run(&["drift"]).exits_with(7).says("maxReplicas");
    sandbox.ok(&["up", "--yes", "--refresh", "--verify"]);
    sandbox.ok(&["destroy", "--yes"]).says("disabled instead");
    assert_eq!(leftovers(&fake), 0);
}

#[test]
fn the_plan_says_that_a_node_target_is_only_disabled() {
    let (sandbox, fake) = start();
    let target = "{name: t, policyId: p, clusterIds: [c]}";
    sandbox.program(&format!(
        "resources:\n  t: {{type: 'devzero:resources:NodePolicyTarget', properties: {target}}}"
    ));
    sandbox.ok(&["up", "--yes"]).never_says("disabled instead");
    fake.take_calls();
    sandbox.ok(&["destroy", "--preview-only"]).says("disabled instead");
    sandbox.program("resources: {}");
    sandbox.ok(&["preview"]).says("disabled instead");
    assert_eq!(fake.take_calls(), []);
}

#[test]
fn a_program_on_the_vendors_python_sdk_runs_unchanged() {
    let (mut sandbox, fake) = start();
    let program = sandbox.read(tools::repository().join("tests/programs/devzero.py"));
    sandbox.python_project(&program).set_env("PYTHONPATH", tools::installed("devzero"));
    sandbox.write("Pulumi.yaml", sandbox.read("Pulumi.yaml") + "plumb: {providers: [devzero]}\n");
    sandbox.ok(&["up", "--yes", "--skip-preview", "--verify"]).never_says(TOKEN);
    assert_eq!(sandbox.outputs()["found"], fake.objects("cluster")[0]["id"]);
    assert_eq!(fake.objects("policy")[0]["cpuVerticalScaling"]["minDataPoints"], 20);
    assert_eq!(leftovers(&fake), 6);
    sandbox.ok(&["destroy", "--yes", "--skip-preview"]);
    assert_eq!(leftovers(&fake), 0);
}

fn snake_case(name: &str) -> String {
    let letters = name
        .chars()
        .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    letters.collect::<String>().trim_start_matches('_').to_owned()
}

fn for_terraform(value: Json) -> Json {
    match value {
        Json::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (snake_case(&key), for_terraform(value)))
            .collect(),
        Json::Array(items) => items.into_iter().map(for_terraform).collect(),
        other => other,
    }
}

#[test]
fn every_resource_lives_under_opentofu_with_all_fields_and_with_none() {
    let (sandbox, fake) = start();
    let tofu = |arguments: &[&str]| sandbox.command(tools::tofu(), arguments).run().succeeds();
    for density in [0.0, 1.0, 0.0] {
        let resource = |kind: &&str| {
            let mut inputs = Maker::new(3, density, false).inputs(kind, "${devzero_cluster.it.id}");
            inputs["name"] = json!(format!("{kind} {density}"));
            if *kind == "NodePolicyTarget" {
                inputs["policyId"] = json!("${devzero_node_policy.it.id}");
            }
            (format!("devzero_{}", snake_case(kind)), json!({"it": for_terraform(inputs)}))
        };
        let configuration = json!({
            "terraform": {"required_providers": {"devzero": {"source": "example.com/plumb/devzero"}}},
            "resource": KINDS.iter().map(resource).collect::<Json>(),
            "data": {"devzero_get_cluster_id_by_name": {"it": {"name": "${devzero_cluster.it.name}"}}},
        });
        sandbox.write("main.tf.json", configuration.to_string());
        tofu(&["apply", "-auto-approve"]);
        tofu(&["plan", "-detailed-exitcode"]);
        assert_eq!(leftovers(&fake), 6);
    }
    let (policy, rule) = (&fake.objects("policy")[0], &fake.objects("rule")[0]);
    assert_eq!(
        [
            &policy["cooldownMinutes"],
            &policy["minVpaWindowDataPoints"],
            &fake.objects("node-policy")[0]["weight"]
        ],
        [30, 15, 10]
    );
    assert_eq!(policy["minChangePercent"].as_f64().map(|it| it as f32), Some(0.1));
    assert_eq!(rule["currentSource"], "terraform_manual");
    tofu(&["state", "rm", "devzero_workload_policy.it"]);
    tofu(&["import", "devzero_workload_policy.it", policy["policyId"].as_str().unwrap()]);
    tofu(&["plan", "-detailed-exitcode"]);
    tofu(&["destroy", "-auto-approve"]).says("disabled instead");
    assert_eq!(leftovers(&fake), 0);
}

#[test]
fn it_passes_the_conformance_harness_under_both_protocols() {
    let (sandbox, fake) = start();
    let examples = sandbox.read(tools::repository().join("examples/devzero/conformance.yaml"));
    let linked = sandbox.root().join("provider/terraform-provider-devzero").display().to_string();
    for (source, module) in
        [(&["devzero"][..], ":resources:"), (&["terraform-provider", &linked], ":")]
    {
        sandbox.write("examples.yaml", examples.replace(":resources:", module));
        sandbox
            .ok(&[&["provider", "test", "--yes", "--examples", "examples.yaml"], source].concat());
        assert_eq!(leftovers(&fake), 0);
    }
}

#[test]
fn the_generated_sdks_compile() {
    start().0.assert_sdks_compile(BINARY);
}
