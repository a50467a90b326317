//! One backend, shared with the real Pulumi CLI.

use plumb_testkit::{Export, json, tools};

use super::locks::at_the_gate;
use super::{imported, project, secret, thing, urn};

#[test]
fn each_tool_reads_what_the_other_wrote_in_every_codec() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let nested = json!({super::SIGNATURE_KEY: super::SECRET, "plaintext": json!({"inner": secret("pear")}).to_string()});
    let outputs =
        json!({"key": secret("quince"), "nested": nested, "empty": [], "none": null, "ratio": 0.1});
    let sandbox = imported(&[thing(
        "a",
        json!({"outputs": outputs, "customTimeouts": {"create": 1.5}, "taint": true}),
    )]);
    let shown = ["stack", "export", "--show-secrets"];
    let expected = Export(sandbox.ok(&shown).json());
    for codec in ["PULUMI_DIY_BACKEND_GZIP", "PULUMI_DIY_BACKEND_ZSTD", "PLAIN"] {
        sandbox.plumb(&["state", "protect", &urn("a")]).env(codec, "1").run().succeeds();
        sandbox
            .pulumi(&peer, &["state", "unprotect", "--yes", &urn("a")])
            .env(codec, "1")
            .run()
            .succeeds();
        assert_eq!(Export(sandbox.ok(&shown).json()).resources(), expected.resources(), "{codec}");
    }
    sandbox.ok(&["stack", "tag", "set", "team", "blue"]);
    sandbox.ok(&["stack", "rename", "prod"]);
    let listed = sandbox
        .pulumi(&peer, &["stack", "ls", "--json", "--tag", "team=blue"])
        .run()
        .succeeds()
        .json();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["name"]), (1, &json!("prod")));
    assert_eq!(
        sandbox.pulumi(&peer, &shown).run().succeeds().json()["deployment"]["resources"],
        sandbox.ok(&shown).json()["deployment"]["resources"]
    );
}

#[test]
fn pulumi_stays_out_until_a_killed_runs_journal_is_folded() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let (sandbox, run) = at_the_gate();
    let holder = format!("(pid {})", run.id());
    let write = || sandbox.pulumi(&peer, &["state", "protect", "--all", "--yes"]).run();
    write().fails().says(&holder);
    run.kill();
    write().fails().says(&holder);
    sandbox.ok(&["state", "repair"]).says("took over the lock");
    write().succeeds();
    assert_eq!(sandbox.export().resource("early")["protect"], true);
}

#[test]
fn a_journal_that_pulumi_overtook_is_reported_and_not_replayed() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let (sandbox, run) = at_the_gate();
    run.kill();
    sandbox.pulumi(&peer, &["cancel", "--yes"]).run().succeeds();
    sandbox.program("");
    sandbox.pulumi(&peer, &["up", "--yes", "--skip-preview"]).run().succeeds();
    sandbox.ok(&["up", "--yes"]).says("was not replayed").says("::early (ID ").says(".unmerged");
    assert!(sandbox.export().names().is_empty() && sandbox.exists("early.txt"));
}

#[test]
fn a_running_pulumi_keeps_plumb_out_and_they_share_a_history() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let sandbox = project("");
    sandbox.program(
        "resources:
  gate:
    type: command:local:Command
    properties: {create: 'touch started; until [ -e go ]; do sleep 0.02; done'}
",
    );
    let mut run = sandbox.pulumi(&peer, &["up", "--yes", "--skip-preview", "-m", "theirs"]).spawn();
    run.wait_until("the gate is reached", || sandbox.exists("started"));
    sandbox.run(&["state", "protect", "--all"]).fails().says(&format!("(pid {})", run.id()));
    sandbox.write("go", "");
    run.wait().succeeds();

    sandbox.ok(&["state", "delete", "--all"]);
    sandbox.program("");
    sandbox.ok(&["up", "--yes", "-m", "ours"]);
    let history = ["stack", "history", "--json"];
    for listed in
        [sandbox.ok(&history).json(), sandbox.pulumi(&peer, &history).run().succeeds().json()]
    {
        assert_eq!([&listed[0]["message"], &listed[1]["message"]], ["ours", "theirs"]);
    }
}
