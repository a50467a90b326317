//! Providers of both protocols that were not written for the harness.

use plumb_testkit::{Json, Sandbox, tools};

use super::{run, sandbox, with_status};

/// The report, which must have exactly these failures and nothing left behind.
#[track_caller]
fn test(sandbox: &Sandbox, examples: &str, source: &[&str], failures: &[&str]) -> Json {
    let output = run(sandbox, examples, &[&["--json"], source].concat());
    let report = output.exits_with(i32::from(!failures.is_empty())).json();
    assert_eq!(with_status(&report, "failed"), failures, "{report:#}");
    assert_eq!(with_status(&report, "not-run"), [""; 0], "{report:#}");
    assert_eq!(report["leftovers"].as_array().unwrap().len(), 0, "{report:#}");
    report
}

#[track_caller]
fn test_mirrored(name: &str, examples: &str, failures: &[&str]) -> Json {
    let (source, version) = (tools::terraform_source(name), tools::terraform_version(name));
    test(&sandbox(), examples, &["terraform-provider", &source, &version], failures)
}

fn with_cloud() -> Sandbox {
    let mut sandbox = sandbox();
    let folder = sandbox.path("cloud");
    std::fs::create_dir_all(folder.join("objects")).unwrap();
    sandbox.set_env("TEST_CLOUD", folder);
    sandbox
}

#[test]
fn the_host_provider_passes_the_example_in_the_manual() {
    let manual = include_str!("../../../../../docs/testing-a-provider.md");
    let examples = manual.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let sandbox = sandbox();
    let report = test(&sandbox, examples, &["host"], &[]);
    assert_eq!(with_status(&report, "passed").len(), 18);
    assert_eq!(sandbox.files(".").len(), 1);
}

#[test]
fn a_host_file_passes_with_its_mode_left_unwatched() {
    let examples = "
cases:
  file:
    type: host:File
    inputs: {path: a.txt, content: one}
    update: {content: two}
    identity: {path: b.txt}
";
    let report = test(&sandbox(), examples, &["host"], &[]);
    assert_eq!(with_status(&report, "passed").len(), 9);
}

#[test]
fn terraforms_random_and_time_pass() {
    let random = "
cases:
  id:
    type: random:Id
    inputs: {byteLength: 4}
    identity: {byteLength: 8, keepers: {a: b}}
    importId: ${self.b64Url}
    waive: {update: every input replaces it, gone: it exists only in the state}
";
    test_mirrored("random", random, &[]);
    let time = "
cases:
  sleep:
    type: time:Sleep
    inputs: {createDuration: 1ms}
    update: {createDuration: 2ms}
    identity: {triggers: {a: b}}
    waive: {import: its ID is the time of the create or import, gone: it exists only in the state}
";
    test_mirrored("time", time, &[]);
}

#[test]
fn terraforms_local_file_cannot_be_imported() {
    let examples = "
witness: ls
cases:
  file:
    type: local:File
    inputs: {filename: a.txt, content: one}
    identity: {filename: b.txt}
    waive: {update: every input replaces it}
";
    test_mirrored("local", examples, &["file/import"]);
}

#[test]
fn one_service_passes_under_both_protocols() {
    let examples = "
witness: ls cloud/objects
cases:
  job:
    type: acme:Job
    inputs: {name: 'job-${run}', retries: 2, tags: {team: a}, schedule: {cron: daily}}
    update: {retries: 3}
    identity: {name: other, zone: west}
";
    let [pulumi, terraform] = ["pulumi-resource-acme", "terraform-provider-acme"]
        .map(|name| tools::test_provider(name).display().to_string());
    test(&with_cloud(), examples, &[&pulumi], &[]);
    test(&with_cloud(), examples, &["terraform-provider", &terraform], &[]);
}

/// Its diff takes an unknown for no change, and its delete needs the object to exist.
#[test]
fn the_go_provider_has_two_faults() {
    let examples = "
config: {region: north}
witness: ls cloud/objects
cases:
  thing:
    type: gocloud:Thing
    inputs: {size: 0.7, value: '${secret.PASSWORD}', items: [a, {b: c}]}
    update: {size: 2}
    identity: {name: other, zone: west}
";
    let binary = tools::test_provider("pulumi-resource-gocloud").display().to_string();
    let mut sandbox = with_cloud();
    sandbox.set_env("PASSWORD", "hunter2");
    sandbox.write("cloud/behaviour.json", r#"{"Faults": {"Create": "chatter"}}"#);
    let report = test(&sandbox, examples, &[&binary], &["thing/unknowns", "thing/delete-twice"]);
    assert!(report["messages"].to_string().contains("careful with [secret]"), "{report:#}");
}
