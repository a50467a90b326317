//! The bare client, on the real `random` provider.

use plumb_testkit::{Sandbox, json, tools};

#[test]
fn children_get_their_parents_outputs_and_a_plan_with_changes_fails() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb-floor"));
    let provider = tools::terraform_provider("random").display().to_string();
    let run = |step| sandbox.run(&["client", &provider, "4", step]);
    sandbox.write("parents.json", "[null, 0, 0, 2]");

    run("apply").succeeds();
    let state = sandbox.read_json("state.json");
    for (child, parent) in [(1, 0), (2, 0), (3, 2)] {
        let hex = state[parent]["hex"].as_str().unwrap();
        assert_eq!(state[child]["keepers"], json!({"parent": hex}));
    }
    run("refresh").succeeds();

    sandbox.write("parents.json", "[null, 0, 0, 1]");
    run("refresh").fails();

    run("destroy").succeeds();
    assert_eq!(sandbox.read_json("state.json"), json!([]));
    sandbox.assert_no_processes();
}
