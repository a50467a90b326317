//! The `config` command, and what a run makes of configuration.

use plumb_diag::Encoding;
use plumb_testkit::{Sandbox, tools};
use serde_json::json;

const FILE: &str = "Pulumi.dev.yaml";

fn project(body: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program(body);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

/// Runs `plumb config` with arguments that have no spaces.
fn config(sandbox: &Sandbox, arguments: &str) -> plumb_testkit::Output {
    sandbox.run(&["config"].into_iter().chain(arguments.split_whitespace()).collect::<Vec<_>>())
}

fn append(sandbox: &Sandbox, text: &str) -> String {
    let whole = sandbox.read(FILE) + text;
    sandbox.write(FILE, &whole);
    whole
}

#[test]
fn a_string_of_digits_keeps_its_zeros_from_the_command_line_to_the_outputs() {
    let sandbox = project(
        "config:\n  branch: {type: string}\n  bare: {type: string}\n\
         outputs:\n  set: ${branch}\n  joined: office-${branch}\n  unquoted: ${bare}\n",
    );
    append(&sandbox, "config:\n  bare: 0010\n");
    config(&sandbox, "set branch 00419").succeeds();
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(
        sandbox.outputs(),
        json!({"set": "00419", "joined": "office-00419", "unquoted": "0010"})
    );
    config(&sandbox, "get branch").stdout_is("00419\n");
}

#[test]
fn a_run_leaves_the_file_alone_and_a_new_key_adds_one_line() {
    let sandbox = project("");
    let before = append(
        &sandbox,
        "config:\n  # issued by billing\n  demo:tenant: \"5500120034\"\n  demo:client: \"7100234455.9900120\"\n",
    );
    for command in [&["preview"][..], &["up", "--yes"], &["config"]] {
        sandbox.ok(command);
        assert_eq!(sandbox.read(FILE), before, "{command:?}");
    }
    config(&sandbox, "set tier gold").succeeds();
    assert_eq!(sandbox.read(FILE), before + "  demo:tier: gold\n");
}

#[test]
fn an_edit_keeps_the_encoding_and_line_ends() {
    let sandbox = project("");
    for encoding in [Encoding::Utf8WithMark, Encoding::Utf16 { big_endian: false, mark: true }] {
        sandbox.write(FILE, encoding.encode("config:\r\n    a: é\r\n"));
        config(&sandbox, "set --path b.c 1").succeeds();
        let expected = "config:\r\n    a: é\r\n    demo:b:\r\n        c: 1\r\n";
        assert_eq!(std::fs::read(sandbox.path(FILE)).unwrap(), encoding.encode(expected));
    }
}

#[test]
fn a_secret_is_shown_only_when_asked_for() {
    let sandbox = project("config:\n  size: 2\n");
    config(&sandbox, "set --secret --path db.password quince-88").succeeds();
    config(&sandbox, "set --path db.port 5432").succeeds();
    assert!(sandbox.files_containing("quince-88").is_empty());

    let listed = sandbox.plumb(&["config"]).without_env("PULUMI_CONFIG_PASSPHRASE").run();
    listed.stdout_is("KEY   VALUE\ndb    {\"password\":\"[secret]\",\"port\":5432}\nsize  2\n");
    assert_eq!(
        config(&sandbox, "--json").json(),
        json!({"demo:db": {"secret": true}, "demo:size": {"value": "2", "secret": false}})
    );
    let object = json!({"password": "quince-88", "port": 5432});
    assert_eq!(
        config(&sandbox, "--json --show-secrets").json()["demo:db"],
        json!({"value": object.to_string(), "objectValue": object, "secret": true})
    );
    config(&sandbox, "get --path db.password").stdout_is("quince-88\n");
    assert_eq!(
        config(&sandbox, "get --json --path db.port").json(),
        json!({"value": "5432", "secret": false})
    );
}

#[test]
fn a_value_comes_from_standard_input_less_one_line_feed() {
    let sandbox = project("");
    let pem = "plum \"one\"\npear\\two\n";
    for (flag, printed) in [
        ("--secret", pem.to_owned()),
        ("--plaintext", pem.to_owned()),
        ("--raw", format!("{pem}\n")),
    ] {
        sandbox.plumb(&["config", "set", "pem", flag]).stdin(pem).run().succeeds();
        config(&sandbox, "get pem").stdout_is(&printed);
    }
}

#[test]
fn a_refused_command_changes_nothing() {
    let sandbox = project("config:\n  pin: {type: string, secret: true}\n");
    let before = append(&sandbox, "config:\n  list: [a]\n");
    for (arguments, cause) in [
        ("set apiToken 1415fc1f4eaeb5e096ee58c1", "looks like a secret"),
        ("set pin 1415", "is declared secret"),
        ("set --type int size 1415.5", "whole number"),
        ("set --secret --plaintext a b", "cannot be used with"),
        ("set a:b:c d", "invalid configuration key"),
        ("set --path list[2] c", "out of range"),
        ("set-all --plaintext a=b --secret 1415", "[key]=[value]"),
        ("set-all --path --plaintext a=b --plaintext list.key=c", "only an object has keys"),
        ("get lsit", "did you mean `list`?"),
        ("get list[0]", "--path"),
        ("cp --dest dev", "are the same"),
        ("refresh", "no previous deployment"),
    ] {
        config(&sandbox, arguments).fails().says(cause).never_says("1415");
        assert_eq!(sandbox.read(FILE), before, "{arguments}");
    }
    let wrong = sandbox
        .plumb(&["config", "set", "--secret", "a", "b"])
        .env("PULUMI_CONFIG_PASSPHRASE", "wrong");
    wrong.run().fails().says("passphrase");
    assert_eq!(sandbox.read(FILE), before);
}

#[test]
fn types_and_paths_decide_how_a_value_is_written() {
    let sandbox = project("");
    let file = "--config-file other.yaml";
    for arguments in [
        "set text 5",
        "set --type int count -5",
        "set --type string --path map.digits 5",
        "set-all --path --plaintext map.on=true --plaintext map.zip=007 --plaintext list[0]=a=b --plaintext list[1]=2",
        "set-all --plaintext gone=1 --plaintext a.b=c",
        "rm gone",
        "rm-all --path list[1] map.on",
    ] {
        config(&sandbox, &format!("{arguments} {file}")).succeeds();
    }
    assert_eq!(
        sandbox.read("other.yaml"),
        "config:\n  demo:text: \"5\"\n  demo:count: -5\n  demo:map:\n    digits: \"5\"\n    zip: \"007\"\n  \
         demo:list:\n    - a=b\n  demo:a.b: c\n"
    );
}

#[test]
fn copying_and_json_carry_secrets_to_another_key() {
    let sandbox = project("");
    config(&sandbox, "set-all --path --secret token=quince-88 --secret db.password=pear-77 --plaintext db.port=1").succeeds();
    let all = config(&sandbox, "--json --show-secrets").json();
    for name in ["copied", "pasted"] {
        sandbox.ok(&["stack", "init", name, "--no-select"]);
    }
    config(&sandbox, "cp --dest copied").succeeds();
    config(&sandbox, &format!("set-all -s pasted --json {all}")).succeeds();
    for name in ["copied", "pasted"] {
        assert_eq!(config(&sandbox, &format!("--json --show-secrets -s {name}")).json(), all);
    }
    assert!(
        sandbox.files_containing("quince-88").is_empty()
            && sandbox.files_containing("pear-77").is_empty()
    );
}

#[test]
fn refresh_restores_the_last_deployments_values_and_keeps_a_backup() {
    let sandbox = project("");
    config(&sandbox, "set-all --secret token=quince-88 --plaintext zip=007").succeeds();
    sandbox.ok(&["up", "--yes"]);
    sandbox.write(FILE, "config:\n  stray: 1\n");
    config(&sandbox, "refresh").succeeds().says("Pulumi.dev.yaml.bak");
    assert_eq!(sandbox.read("Pulumi.dev.yaml.bak"), "config:\n  stray: 1\n");
    config(&sandbox, "--show-secrets").stdout_is("KEY    VALUE\ntoken  quince-88\nzip    007\n");
}

#[test]
fn refresh_keeps_every_digit_of_a_number_that_has_not_changed() {
    let sandbox = project("");
    sandbox.write(FILE, "config:\n  ids: [123456789012345678901234567]\n");
    sandbox.ok(&["up", "--yes"]);
    config(&sandbox, "refresh --force").succeeds();
    assert!(sandbox.read(FILE).contains("123456789012345678901234567"));
}

#[test]
fn a_run_reports_every_missing_or_mistyped_value_before_any_change() {
    let sandbox = project(
        "config:\n  region: {type: string}\n  size: {type: integer}\n\
         resources:\n  note: {type: 'host:File', properties: {path: note.txt, content: x}}\n",
    );
    config(&sandbox, "set size big").succeeds();
    let output = sandbox.run(&["up", "--yes"]).fails();
    output
        .says("missing configuration value 'region'")
        .says("Pulumi.yaml:4:3")
        .says("Pulumi.dev.yaml:3:14");
    assert!(!sandbox.exists("note.txt"));
}

#[test]
fn a_missing_value_does_not_hide_the_faults_of_the_program() {
    let sandbox = project(
        "config:\n  region: {type: string}\n\
         resources:\n  note: {type: 'host:File', properties: {path: '${region}', contnt: x}}\n",
    );
    (sandbox.run(&["up", "--yes", "--skip-preview"]).fails())
        .stderr_has("missing configuration value 'region'")
        .stderr_has("has no property `contnt`")
        .never_says("is not set for stack");
    assert_eq!(sandbox.ok(&["stack", "history", "--json"]).json(), json!([]));
}

#[test]
fn a_bad_setting_of_a_default_provider_is_shown_in_the_stack_file() {
    let mut sandbox = project(&format!(
        "{}resources:\n  pet: {{type: 'random:Pet'}}\n",
        tools::terraform_packages(&["random"])
    ));
    sandbox.set_env("PLUMB_TF_MIRROR", tools::terraform_mirror());
    config(&sandbox, "set random:region north").succeeds();
    sandbox.run(&["preview"]).fails().says("Pulumi.dev.yaml:3:18").says("key `random:region`");
}

#[test]
fn a_misspelt_key_does_not_silently_leave_the_default_in_force() {
    let sandbox = project("config:\n  replicas: {type: integer, default: 1}\n");
    config(&sandbox, "set tier gold").succeeds();
    sandbox.ok(&["preview"]).never_says("warning");
    config(&sandbox, "set replcas 5").succeeds();
    sandbox.ok(&["preview"]).says("did you mean 'replicas'?").says("Pulumi.dev.yaml:4:");
}

#[test]
fn a_secret_that_is_taken_for_an_argument_is_not_repeated() {
    let sandbox = project("");
    for arguments in ["--secret pem -----quince", "--secret pem a quince", "pem --secret=quince"] {
        config(&sandbox, &format!("set {arguments}")).fails().says("`--`").never_says("quince");
    }
    config(&sandbox, "set --secret --pth pem a").fails().says("--path");
    config(&sandbox, "set --secret pem -- -----quince").succeeds();
    config(&sandbox, "get pem").stdout_is("-----quince\n");
}

#[test]
fn pulumi_and_plumb_read_each_others_edits() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let sandbox = project("config:\n  size: 2\n  aws:tags: {value: {team: a}}\n  db.user: admin\n");
    let pulumi = |arguments: &[&str]| sandbox.pulumi(&peer, arguments).run().succeeds();
    pulumi(&["config", "set", "--secret", "--path", "db.password", "theirs"]);
    pulumi(&["config", "set", "--path", "list[0]", "007"]);
    config(&sandbox, "set --secret --path list[1].token ours").succeeds();
    config(&sandbox, "set --path db.port 5432").succeeds();
    for (index, text) in
        ["00419", "yes", "2024-01-02", "1_000", "~", "a: b #c", "one\n  two\n", " ", "é\u{85}"]
            .iter()
            .enumerate()
    {
        sandbox.ok(&["config", "set", &format!("text{index}"), text]);
    }
    for arguments in [
        &["config", "--json"][..],
        &["config", "--json", "--show-secrets"],
        &["config", "get", "--json", "db"],
    ] {
        assert_eq!(sandbox.ok(arguments).json(), pulumi(arguments).json(), "{arguments:?}");
    }
}
