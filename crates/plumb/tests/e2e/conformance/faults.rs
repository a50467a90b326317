//! Each check catches the fault that it is there for, and no other check is blamed.

use plumb_testkit::{Json, Sandbox, json};

use super::{FLAWED, TEST, TOKEN, flawed, run, with_status};

const HEAD: &str = "config: {token: '${secret.FLAWED_TOKEN}'}\n";

/// A box whose name switches on the fault of that name.
fn case(name: &str, more_inputs: &str) -> String {
    format!(
        "  {name}:
    type: flawed:Box
    inputs: {{name: {name}, text: one, tags: {{team: a}}, {more_inputs}}}
    update: {{text: two}}
    identity: {{name: 'other-${{run}}'}}
"
    )
}

fn cases<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().fold("cases:\n".to_owned(), |text, name| text + &case(name, ""))
}

fn boxes(sandbox: &Sandbox) -> Vec<String> {
    let files = sandbox.files("boxes");
    files.iter().map(|file| file.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

fn leftovers(report: &Json) -> Json {
    let all = report["leftovers"].as_array().unwrap().iter();
    all.map(|leftover| json!([leftover["case"], leftover["id"]])).collect()
}

/// The fault, the checks that it fails, and words of the finding.
const FAULTS: [(&str, &[&str], &str); 19] = [
    ("create-shouts", &["create"], "after the create, it plans an update for `text`"),
    ("update-shouts", &["update"], "after the update, it plans an update for `text`"),
    ("update-replaces", &["update"], "must update in place, but plans a replacement for `text`"),
    ("update-sends-nothing", &["refresh"], "after the update and a refresh, it plans an update"),
    (
        "refresh-drops",
        &["refresh"],
        "after the create and a refresh, it plans an update for `tags`",
    ),
    ("refresh-loses-key", &["refresh", "import"], "a refresh loses the secret `key`"),
    ("import-drops", &["import"], "after the import, it plans an update for `tags`"),
    ("import-loses-key", &["import"], "the import and the create differ in `key`"),
    ("renames-in-place", &["identity"], "a new `name` must replace, but plans an update"),
    ("preview-creates", &["preview"], "the preview of a create made the object"),
    ("preview-updates", &["preview"], "a preview changed `text`"),
    ("refuses-unknown", &["unknowns"], "with `tags.team` unknown, the check failed"),
    ("drops-unknown", &["unknowns"], "with `text` unknown, the check drops it"),
    ("invents-output", &["unknowns"], "with `text` unknown, the preview gives its output a value"),
    ("outage-is-gone", &["outage"], "during the outage, the object is said to be gone"),
    ("gone-is-error", &["gone"], "the read after the delete failed"),
    ("deletes-nothing", &["gone"], "deletes-nothing can still be read after its delete"),
    ("second-delete-fails", &["delete-twice"], "the second delete failed"),
    ("sound", &[], ""),
];

#[test]
fn each_fault_fails_its_own_check() {
    let sandbox = flawed();
    let outage = "outage: {begin: touch down, end: rm down}\n";
    let examples = format!("{HEAD}{outage}{}", cases(FAULTS.map(|(name, ..)| name)));
    let output = run(&sandbox, &examples, &["--json", FLAWED]).exits_with(1);
    let report = output.never_says(TOKEN).never_says("k3y-of-box").json();
    let expected = (FAULTS.iter())
        .flat_map(|(name, checks, _)| checks.iter().map(move |check| format!("{name}/{check}")));
    assert_eq!(with_status(&report, "failed"), expected.collect::<Vec<_>>(), "{report:#}");
    assert_eq!(with_status(&report, "not-run"), [""; 0]);
    for (case, (_, _, finding)) in report["cases"].as_array().unwrap().iter().zip(FAULTS) {
        assert!(case.to_string().contains(finding), "no `{finding}` in {case:#}");
    }
    assert_eq!(leftovers(&report), json!([["deletes-nothing", "deletes-nothing"]]));
    assert_eq!(boxes(&sandbox), ["deletes-nothing"]);
    sandbox.assert_no_processes();
}

#[test]
fn a_sound_provider_passes_with_references_and_shows_its_waivers() {
    let sandbox = flawed();
    let examples = format!(
        r#"{HEAD}witness: ls boxes
cases:
{}    deleteElsewhere: rm "boxes/$PLUMB_ID" && touch removed
{}    importId: ${{self.name}}
    waive: {{import.key: it is returned once}}
{}    waive: {{gone: it can only be disabled}}
"#,
        case("outer", ""),
        case("import-loses-key", "inside: '${outer.id}'"),
        case("deletes-nothing", ""),
    );
    run(&sandbox, &examples, &[FLAWED])
        .succeeds()
        .stderr_has("creates, changes and deletes real objects")
        .stdout_has("passed   import        `key` is waived: it is returned once")
        .stdout_has("waived   gone          it can only be disabled")
        .stdout_has("deletes-nothing can still be read after its delete")
        .stdout_has("26 passed, 0 failed, 1 waived, 0 not run");
    assert!(sandbox.exists("removed"));
    assert_eq!(boxes(&sandbox), ["deletes-nothing"]);
    assert_eq!(sandbox.files(sandbox.backend()).len(), 0);
}

#[test]
fn failures_are_cleaned_up_after_and_what_remains_is_named() {
    let sandbox = flawed();
    let names = ["sound", "preview-litters", "create-crashes", "delete-fails", "create-fails"];
    let dependent = case("dependent", "inside: '${create-fails.id}'");
    let examples = format!("{HEAD}witness: ls boxes\n{}{dependent}", cases(names));
    let output = run(&sandbox, &examples, &["--json", FLAWED])
        .exits_with(1)
        .says("the witness changed during the preview of a create")
        .says("[secret] may not create")
        .says("it needs `create-fails`, which failed");
    let report = output.never_says(TOKEN).json();
    let failed = ["preview-litters/preview", "create-crashes/create", "delete-fails/gone"];
    assert_eq!(with_status(&report, "failed"), [&failed[..], &["create-fails/create"]].concat());
    assert!(with_status(&report, "not-run").contains(&"dependent/create".to_owned()));
    let left = json!([
        ["delete-fails", "delete-fails"],
        ["create-crashes", null],
        ["preview-litters", null]
    ]);
    assert_eq!(leftovers(&report), left);
    assert_eq!(boxes(&sandbox), ["create-crashes", "delete-fails", "litter"]);
    sandbox.assert_no_processes();
}

#[test]
fn a_witness_or_an_outage_that_does_nothing_proves_nothing() {
    let head = "witness: echo same\noutage: {begin: 'true', end: 'true'}\n";
    run(&flawed(), &format!("{head}{}", cases(["sound"])), &[FLAWED])
        .exits_with(1)
        .says("FAILED   preview       the witness did not change when the object was created")
        .says("FAILED   outage        the read succeeded in spite of the outage");
}

#[test]
fn ctrl_c_cleans_up_and_a_second_one_names_what_is_left() {
    let sandbox = flawed();
    let names = ["oldest", "delete-hangs", "newer", "create-waits", "never"];
    sandbox.write("examples.yaml", cases(names));
    let mut running = sandbox.spawn(&[&TEST[..], &["--json", FLAWED]].concat());
    running.wait_until("the create has begun", || sandbox.exists("boxes/create-waits"));
    running.ctrl_c();
    running.wait_for_output("cleaning up delete-hangs");
    running.ctrl_c();
    let report = running.wait().exits_with(8).json();
    assert_eq!((&report["interrupted"], &report["passed"]), (&json!(true), &json!(false)));
    assert_eq!(with_status(&report, "failed"), [""; 0]);
    assert!(with_status(&report, "not-run").contains(&"never/create".to_owned()));
    assert_eq!(leftovers(&report), json!([["delete-hangs", "delete-hangs"], ["oldest", "oldest"]]));
    assert_eq!(boxes(&sandbox), ["delete-hangs", "oldest"]);
    sandbox.assert_no_processes();
}
