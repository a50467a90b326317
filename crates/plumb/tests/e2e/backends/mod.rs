//! State in buckets and in PostgreSQL, through the command line.

mod outages;
mod peer;
mod proofs;

use plumb_testkit::services::{Fate, Postgres, RemoteBackend, Store};
use plumb_testkit::{Running, Sandbox};

const UP: [&str; 3] = ["up", "--yes", "--skip-preview"];

/// `early`, then `gate`, which waits until the file `go` exists, then `late`.
const GATED: &str = "resources:
  early:
    type: host:File
    properties: {path: early.txt, content: {fn::secret: '${word}'}}
  gate:
    type: host:Command
    properties: {create: 'echo >> started; until [ -e go ]; do sleep 0.02; done'}
    options: {dependsOn: ['${early}']}
  late:
    type: host:File
    properties: {path: late.txt, content: two}
    options: {dependsOn: ['${gate}']}
variables:
  word: {fn::join: ['', [med, lar]]}
outputs:
  word: ${early.content}
";

/// A project with no stack yet.
fn machine(backend: &RemoteBackend) -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.set_backend(backend).program(GATED);
    sandbox
}

/// Another machine, which names the stack that the first has made.
fn colleague(backend: &RemoteBackend) -> Sandbox {
    let mut sandbox = machine(backend);
    sandbox.set_env("PULUMI_STACK", "dev");
    sandbox
}

fn at_the_gate(sandbox: &Sandbox) -> Running {
    let mut run = sandbox.spawn(&UP);
    run.wait_until("the gate is reached", || sandbox.exists("started"));
    run
}

#[test]
fn a_stack_is_deployed_shared_and_removed_on_every_backend_with_ambient_credentials() {
    for store in [Store::Minio, Store::Azurite, Store::Gcs, Store::Postgres] {
        let backend = store.backend();
        let mut sandbox = machine(&backend);
        sandbox.unset_env("PULUMI_BACKEND_URL").write("go", "");
        sandbox.ok(&["login", &backend.url]).never_says(Postgres::PASSWORD);
        sandbox.ok(&["whoami", "-v"]).never_says(Postgres::PASSWORD);
        let missing = sandbox.run(&["stack", "export", "--stack", "dev"]).fails();
        missing.stderr_has("no stack named 'dev'").never_says(Postgres::PASSWORD);
        sandbox.ok(&[&UP[..], &["--logtostderr", "-v=9"]].concat()).never_says(Postgres::PASSWORD);

        let other = colleague(&backend);
        assert_eq!(other.export().names(), ["early", "gate", "late"], "{store}");
        other.ok(&["stack", "export"]).never_says("medlar");
        assert_eq!(other.ok(&["stack", "history", "--json"]).json()[0]["result"], "succeeded");
        other.ok(&["state", "upgrade"]).says("Upgraded 0");
        other.ok(&["stack", "rm", "--yes", "--force"]);
        assert_eq!(sandbox.ok(&["stack", "ls", "--json"]).json(), plumb_testkit::json!([]));
    }
}

#[test]
fn a_shared_backend_gets_no_generated_passphrase_and_bad_settings_are_refused() {
    let mut sandbox = machine(&Store::Gcs.backend());
    sandbox.unset_env("PULUMI_CONFIG_PASSPHRASE");
    sandbox.run(&["stack", "init", "dev"]).fails().says("PULUMI_CONFIG_PASSPHRASE");
    let impatient = sandbox.plumb(&["stack", "ls"]).env("PLUMB_BACKEND_TIMEOUT", "soon");
    impatient.run().fails().says("PLUMB_BACKEND_TIMEOUT is `soon`");
    let unknown = sandbox.plumb(&["stack", "ls"]).without_env("GOOGLE_CREDENTIALS");
    unknown.run().fails().says("cannot sign in to Google Cloud").says("gcloud auth");
}

#[test]
fn a_cancelled_run_starts_no_further_step_and_its_result_overwrites_nothing() {
    let backend = Store::Minio.backend();
    let (sandbox, other) = (machine(&backend), colleague(&backend));
    let run = at_the_gate(&sandbox);
    let refused = other.run(&["refresh", "--yes", "--lock-timeout", "100ms"]).fails();
    refused
        .says("created by ")
        .says(&format!("(pid {})", run.id()))
        .says("s ago")
        .says("after waiting");

    other.ok(&["cancel", "--yes"]).says("that process is alive");
    other.ok(&["state", "protect", "--all", "--yes"]).says("recovered");
    let before = other.export().0;
    sandbox.write("go", "");
    let ended = run.wait().fails().says("lost its lock");
    assert!(!sandbox.exists("late.txt"));

    let pushed = outages::follow_advice(&sandbox, &ended).fails();
    pushed.says("something else has changed the stack").says("::gate (ID");
    assert_eq!(other.export().0, before);
}

#[test]
fn creates_that_were_journalled_ahead_wait_for_their_turn_and_for_the_lock() {
    let (proxy, backend) = Store::Gcs.backend().behind_proxy();
    // A slow journal lets the gates take both turns while the files' intents are on their way.
    proxy.set_rule(|request| {
        if request.method() == "POST" && request.target().contains("journal.pieces") {
            std::thread::sleep(std::time::Duration::from_millis(300));
        }
        Fate::Pass
    });
    let sandbox = machine(&backend);
    let file =
        |n| format!("  f{n}: {{type: host:File, properties: {{path: out/{n}, content: x}}}}\n");
    let wait = "until [ -e go ]; do sleep 0.02; done";
    let gate = |n| {
        format!("  g{n}: {{type: host:Command, properties: {{create: 'touch g{n}; {wait}'}}}}\n")
    };
    let resources = (0..6).map(file).chain((0..2).map(gate));
    sandbox.program(&resources.fold("resources:\n".to_owned(), |all, one| all + &one));
    std::fs::create_dir(sandbox.path("out")).expect("a folder");
    let mut run = sandbox.spawn(&[&UP[..], &["--parallel", "2"]].concat());
    run.wait_until("both gates are reached", || sandbox.exists("g0") && sandbox.exists("g1"));

    sandbox.ok(&["cancel", "--yes"]);
    let made = sandbox.files("out");
    sandbox.write("go", "");
    run.wait().fails().says("lost its lock");
    assert_eq!(sandbox.files("out"), made);
    sandbox.ok(&UP);
    assert_eq!((sandbox.files("out").len(), sandbox.export().names().len()), (6, 8));
}
