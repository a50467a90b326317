//! One bucket, or one table, shared with the real Pulumi CLI.

use plumb_testkit::services::{Postgres, Store};
use plumb_testkit::{Export, tools};

use super::{UP, at_the_gate, machine};

const GATED: &str = "resources:
  gate:
    type: command:local:Command
    properties:
      create: echo >> started; until [ -e go ]; do sleep 0.02; done
      environment: {WORD: {fn::secret: medlar}}
";

fn take_turns(store: Store) {
    let Some(peer) = tools::pulumi_peer() else { return };
    let mut backend = store.backend();
    if store == Store::Postgres {
        // Its driver refuses the few rounds that the test server hashes passwords with.
        let role = format!("CREATE ROLE peer LOGIN SUPERUSER PASSWORD '{}'", Postgres::PASSWORD);
        Postgres::shared().sql("postgres", &format!("SET scram_iterations = 4096; {role}"));
        backend.url = backend.url.replace("//postgres:", "//peer:");
    }
    let mut sandbox = machine(&backend);
    sandbox.prepend_path(peer.parent().unwrap_or(&peer)).program(GATED);
    let pulumi = |arguments: &[&str]| sandbox.pulumi(&peer, arguments);
    pulumi(&["stack", "init", "dev"]).run().succeeds();

    let mut theirs = pulumi(&UP).spawn();
    theirs.wait_until("the gate is reached", || sandbox.exists("started"));
    sandbox.run(&UP).fails().says("currently locked").says(&format!("(pid {})", theirs.id()));
    sandbox.write("go", "");
    theirs.wait().succeeds();
    sandbox.assert_clean();

    ["go", "started"]
        .iter()
        .for_each(|name| std::fs::remove_file(sandbox.path(name)).expect("it exists"));
    sandbox.program(&format!("{GATED}{}", GATED.replace("resources:\n  gate", "  second")));
    let ours = at_the_gate(&sandbox);
    pulumi(&UP).run().fails().says("currently locked").says(&format!("(pid {})", ours.id()));
    sandbox.write("go", "");
    ours.wait().succeeds();
    pulumi(&["preview", "--expect-no-changes"]).run().succeeds();

    sandbox
        .plumb(&["state", "protect", "--all", "--yes"])
        .env("PULUMI_DIY_BACKEND_GZIP", "1")
        .run()
        .succeeds();
    let shown = ["stack", "export", "--show-secrets"];
    let exported = Export(pulumi(&shown).run().succeeds().says("medlar").json());
    assert_eq!(exported.resource("second")["protect"], true);
    pulumi(&["state", "unprotect", "--all", "--yes"]).run().succeeds();
    let history = pulumi(&["stack", "history", "--json"]).run().succeeds().json();
    assert_eq!(history.as_array().map(Vec::len), Some(2));
    sandbox.ok(&["destroy", "--yes", "--skip-preview"]);
    pulumi(&["stack", "rm", "--yes"]).run().succeeds();
    sandbox.ok(&["stack", "ls", "--json"]).never_says("dev");
}

#[test]
fn the_tools_take_turns_and_exclude_each_other_on_minio() {
    take_turns(Store::Minio);
}

#[test]
fn the_tools_take_turns_and_exclude_each_other_on_postgres() {
    take_turns(Store::Postgres);
}

#[test]
fn the_tools_take_turns_and_exclude_each_other_on_azurite() {
    take_turns(Store::Azurite);
}
