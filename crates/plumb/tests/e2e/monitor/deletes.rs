//! A program that may have missed a resource is never read as one that removed it.
//!
//! The runs have `--continue-on-error`, under which a failure alone does not stop the deletes.

use plumb_testkit::Output;

use super::{in_node, in_python, take_notes, up};
use crate::pulumi_providers::cloud::{Cloud, thing};

const GO_ON: &[&str] = &["--continue-on-error"];

/// A stack with the things `a` and `b`, from YAML because that is quicker.
fn deployed() -> Cloud {
    let cloud = Cloud::new();
    cloud.resources(&(thing("a", "name: a", "") + &thing("b", "name: b", "")));
    cloud.up();
    cloud
}

#[track_caller]
fn fails_and_keeps_b(cloud: &Cloud, scenario: &str) -> Output {
    let output = up(cloud, scenario, GO_ON).fails();
    assert!(cloud.requests("Delete").is_empty(), "{scenario}: {output}");
    assert_eq!(cloud.objects(), ["a", "b"], "{scenario}: {output}");
    output
}

/// The same stack does lose `b` to a sound program, so that the other checks can fail.
#[track_caller]
fn deletes_b(cloud: &Cloud, scenario: &str) {
    assert!(cloud.export().names().contains(&"b"));
    up(cloud, scenario, GO_ON).succeeds();
    assert_eq!(cloud.objects(), ["a"]);
}

#[test]
fn a_node_program_that_exits_cleanly_with_a_resource_missing_deletes_nothing() {
    let cloud = in_node(deployed());
    fails_and_keeps_b(&cloud, "unresolved").says("promises");
    fails_and_keeps_b(&cloud, "logged error").stdout_has("no list of buckets");
    fails_and_keeps_b(&cloud, "lost");
    deletes_b(&cloud, "only a");
}

#[test]
fn nodes_early_shutdown_signal_starts_no_deletes_though_there_are_delete_hooks() {
    let cloud = in_node(Cloud::new());
    up(&cloud, "hooked", &[]).succeeds();
    fails_and_keeps_b(&cloud, "unresolved with hooks").says("promises");
    assert_eq!(take_notes(&cloud), [""; 0]);
    deletes_b(&cloud, "hooked a");
    assert_eq!(take_notes(&cloud), ["farewell b"]);
}

#[test]
fn node_reports_the_errors_that_it_would_print_for_ever() {
    let cloud = in_node(deployed());
    fails_and_keeps_b(&cloud, "missing configuration").stdout_has("demo:absent");
    let refused = fails_and_keeps_b(&cloud, "refused").stdout_has("index.js:");
    assert_eq!(refused.text().matches("`soon` is not a duration").count(), 1, "{refused}");
}

#[test]
fn a_python_program_that_fails_or_is_cut_short_deletes_nothing() {
    let cloud = in_python(deployed());
    for (scenario, reason) in [
        ("raises", "no list of buckets"),
        ("logged error", "no list of buckets"),
        ("early exit", "exited before its end"),
        ("swallowed refusal", "could not register resource `b`"),
        ("failing transform", "no owner tag"),
        ("reset", "gave up on a request"),
    ] {
        fails_and_keeps_b(&cloud, scenario).stdout_has(reason);
    }
    deletes_b(&cloud, "only a");
}

#[test]
fn resources_inside_an_apply_that_a_failure_skips_are_kept() {
    let cloud = in_python(deployed());
    cloud.fault("Update a", "fail");
    fails_and_keeps_b(&cloud, "inside apply").says("the cloud refused Update");
    let cloud = in_node(cloud);
    fails_and_keeps_b(&cloud, "inside apply").says("the cloud refused Update");
}

#[test]
fn resources_inside_an_apply_that_an_exclusion_skips_are_kept() {
    let cloud = in_python(deployed());
    up(&cloud, "inside new apply", &["--exclude", "**::new"]).succeeds();
    assert_eq!(cloud.objects(), ["a", "b"]);
}
