//! Damaged files, foreign encodings, a wrong passphrase and a full disk.

use plumb_testkit::{Output, Sandbox, json};

use super::{CHECKPOINT, JOURNAL, deployed, file, imported, secret, thing, urn};

/// Runs plumb with no room for a file of more than `blocks` of at least 512 bytes.
fn cramped(sandbox: &Sandbox, blocks: u32, arguments: &[&str]) -> Output {
    let script = format!("ulimit -f {blocks} && exec \"$0\" \"$@\"");
    sandbox
        .command("sh", &[&["-c", &script, env!("CARGO_BIN_EXE_plumb")], arguments].concat())
        .run()
}

#[test]
fn an_export_saved_by_a_windows_shell_imports_and_undecodable_bytes_do_not() {
    let sandbox = deployed(&file("note", "é🍐"));
    let text = format!("\u{feff}{}", sandbox.ok(&["stack", "export"]).stdout.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&utf16[..], text.as_bytes()] {
        sandbox.ok(&["state", "delete", "--all"]);
        sandbox.write("saved.json", bytes);
        sandbox.ok(&["stack", "import", "--file", "saved.json"]);
        sandbox.assert_clean();
    }
    let before = sandbox.read(CHECKPOINT);
    for bytes in [&utf16[..utf16.len() - 1], b"{\"version\": \xe9}"] {
        sandbox.write("saved.json", bytes);
        sandbox
            .run(&["stack", "import", "--file", "saved.json"])
            .fails()
            .says("saved.json cannot be decoded");
    }
    assert_eq!(sandbox.read(CHECKPOINT), before);
}

#[test]
fn a_damaged_checkpoint_is_located_and_left_alone_until_it_is_restored() {
    let sandbox = deployed(&file("note", "one"));
    sandbox.ok(&["state", "untaint", "--all"]);
    let whole = sandbox.read(CHECKPOINT);
    sandbox.program(&format!("resources:\n{}", file("note", "two")));
    for damaged in [&whole[..whole.len() / 2], "", "{}"] {
        sandbox.write(CHECKPOINT, damaged);
        for command in [
            &["up", "--yes"][..],
            &["destroy", "--yes"],
            &["stack", "export"],
            &["state", "repair", "--yes"],
        ] {
            sandbox.run(command).fails().says("dev.json:1:").says("dev.json.bak");
        }
        assert_eq!(
            (sandbox.read(CHECKPOINT), sandbox.read("note.txt")),
            (damaged.into(), "one".into())
        );
    }
    sandbox.ok(&["stack", "import", "--file", &format!("{CHECKPOINT}.bak")]);
    sandbox.ok(&["up", "--yes"]).says("1 updated");
}

#[test]
fn a_wrong_passphrase_reveals_nothing_and_moves_nothing() {
    let mut sandbox = imported(&[thing("a", json!({"outputs": {"key": secret("quince")}}))]);
    sandbox.ok(&["stack", "init", "prod", "--no-select"]);
    let before = sandbox.read(CHECKPOINT);
    sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", "wrong");
    for command in [
        &["state", "get", "a", "--show-secrets"][..],
        &["state", "move", "--yes", "--dest", "prod", &urn("a")],
        &["destroy", "--yes"],
    ] {
        sandbox.run(command).fails().says("incorrect passphrase").never_says("quince");
    }
    assert_eq!(sandbox.read(CHECKPOINT), before);
    assert!(!sandbox.ok(&["stack", "export", "-s", "prod"]).stdout.contains("a:b:C"));
}

#[test]
fn with_no_room_for_the_intent_nothing_is_created() {
    let sandbox = deployed(&file("note", "one"));
    let big = file("big", &"a".repeat(40_000));
    sandbox.program(&format!("resources:\n{}{big}", file("note", "one")));
    cramped(&sandbox, 16, &["up", "--yes", "--skip-preview"]).fails().says("no space left");
    assert!(!sandbox.exists("big.txt"));
    assert_eq!(sandbox.export().names(), ["note"]);
    sandbox.ok(&["up", "--yes"]);
    sandbox.assert_clean();
}

#[test]
fn with_no_room_for_the_checkpoint_the_journal_keeps_the_run() {
    let old = file("old", &"a".repeat(40_000));
    let sandbox = deployed(&old);
    let before = sandbox.read(CHECKPOINT);
    cramped(&sandbox, 32, &["state", "protect", "--all"])
        .fails()
        .says("no space left")
        .says("dev.json");

    sandbox.program(&format!("resources:\n{old}{}", file("new", "one")));
    cramped(&sandbox, 32, &["up", "--yes"]).fails().says("no space left");
    assert!(sandbox.read(CHECKPOINT) == before && sandbox.exists(JOURNAL));
    assert_eq!(sandbox.export().resource("new")["inputs"]["content"], "one");

    sandbox.ok(&["up", "--yes", "--expect-no-changes"]);
    assert!(!sandbox.exists(JOURNAL));
    assert_eq!(sandbox.files("../backend/.pulumi/plumb"), Vec::<std::path::PathBuf>::new());
}
