//! The providers inside the binary, through whole runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use plumb_testkit::Sandbox;
use serde_json::json;

const UP: &[&str] = &["up", "--yes"];

fn project(body: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program(body);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

fn file(name: &str, properties: &str, options: &str) -> String {
    format!(
        "resources:\n  {name}:\n    type: host:File\n    properties: {{{properties}}}\n    options: {{{options}}}\n"
    )
}

fn mode(sandbox: &Sandbox, path: &str) -> u32 {
    fs::metadata(sandbox.path(path)).unwrap().permissions().mode() & 0o7777
}

fn site(folder: &str, greeting: &str) -> String {
    format!(
        "resources:
  root:
    type: host:Directory
    properties: {{path: {folder}, mode: 0750}}
  password:
    type: host:Password
    properties: {{length: 20}}
  page:
    type: host:File
    properties:
      path: ${{root.path}}/www/index.html
      content: {greeting}
      mode: \"0640\"
  login:
    type: host:File
    properties:
      path: ${{root.path}}/login
      content: admin:${{password.result}}
  count:
    type: host:Command
    properties:
      create: cat www/index.html login
      dir: ${{root.path}}
      triggers: [\"${{page.sha256}}\", \"${{login.sha256}}\"]
outputs:
  password: ${{password.result}}
  printed: ${{count.stdout}}
"
    )
}

#[test]
fn all_four_types_go_up_change_move_and_come_down() {
    let sandbox = project(&site("one", "hello"));
    let first = sandbox.ok(&["up", "--yes", "--diff"]);
    let password = sandbox.outputs()["password"].as_str().unwrap().to_owned();
    first.never_says(&password);
    assert_eq!(sandbox.files_containing(&password), [sandbox.path("one/login")]);
    assert_eq!(
        ["one", "one/www/index.html", "one/login"].map(|path| mode(&sandbox, path)),
        [0o750, 0o640, 0o600]
    );
    sandbox.assert_clean();
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);

    for (folder, greeting) in [("one", "bye"), ("two", "bye")] {
        sandbox.program(&site(folder, greeting));
        sandbox.ok(UP);
        assert_eq!(sandbox.outputs()["printed"], format!("byeadmin:{password}"));
        sandbox.assert_clean();
    }
    assert!(!sandbox.exists("one"));
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("two"));
}

#[test]
fn a_file_that_is_already_there_is_kept_until_it_is_imported() {
    let sandbox = project(&file("note", "path: note.txt, content: ours", ""));
    sandbox.write("note.txt", "theirs");
    sandbox.run(UP).fails().says("`note.txt` already exists").says("Pulumi.yaml:6:");
    sandbox.ok(&["destroy", "--yes"]);
    assert_eq!(sandbox.read("note.txt"), "theirs");

    sandbox.program(&file("note", "path: ./note.txt, content: ours", "import: note.txt"));
    sandbox.ok(UP);
    assert_eq!(sandbox.read("note.txt"), "ours");
    sandbox.assert_clean();
}

#[test]
fn a_rename_without_an_alias_does_not_lose_the_file() {
    let sandbox = project(&file("banner", "path: banner.txt, content: welcome", ""));
    sandbox.ok(UP);
    sandbox.program(&file("greeting", "path: banner.txt, content: welcome", ""));
    sandbox.run(UP).fails().says("aliases");
    assert_eq!(sandbox.read("banner.txt"), "welcome");
}

#[test]
fn a_forced_replacement_at_one_path_ends_with_the_file_present() {
    let sandbox = project(&file("note", "path: note.txt, content: one", ""));
    sandbox.ok(UP);
    sandbox.program(&file("note", "path: ./note.txt, content: two", "replaceOnChanges: [content]"));
    sandbox.ok(UP).says("replace");
    assert_eq!(sandbox.read("note.txt"), "two");
    sandbox.assert_clean();
}

#[test]
fn refresh_sees_edits_and_removal_and_keeps_drifted_secrets() {
    let sandbox =
        project(&file("note", "path: note.txt, content: {'fn::secret': ours}, mode: '0640'", ""));
    sandbox.ok(UP);
    sandbox.write("note.txt", "quince-88");
    fs::set_permissions(sandbox.path("note.txt"), fs::Permissions::from_mode(0o666)).unwrap();
    sandbox.ok(&["refresh", "--yes", "--diff"]).says("0666").never_says("quince-88");
    assert_eq!(sandbox.files_containing("quince-88"), [sandbox.path("note.txt")]);
    sandbox.ok(UP);
    assert_eq!((sandbox.read("note.txt").as_str(), mode(&sandbox, "note.txt")), ("ours", 0o640));

    fs::remove_file(sandbox.path("note.txt")).unwrap();
    sandbox.ok(&["up", "--yes", "--refresh"]);
    assert_eq!(sandbox.read("note.txt"), "ours");
    sandbox.assert_clean();
}

#[test]
fn new_triggers_replace_a_command() {
    let program = |version: u8| {
        format!(
            "resources:\n  job:\n    type: host:Command\n    properties:\n      create: echo create {version} >> log\n      \
             delete: echo delete {version} >> log\n      triggers: [{version}]\n"
        )
    };
    let sandbox = project(&program(1));
    sandbox.ok(UP);
    sandbox.program(&program(2));
    sandbox.ok(UP);
    sandbox.ok(&["destroy", "--yes"]);
    assert_eq!(sandbox.read("log"), "create 1\ncreate 2\ndelete 1\ndelete 2\n");
}

#[test]
fn a_command_dies_with_plumb_and_is_not_run_again_unasked() {
    let sandbox = project(
        "resources:\n  job:\n    type: host:Command\n    properties: {create: 'echo ran >> log; sleep 600'}\n",
    );
    let mut running = sandbox.spawn(UP);
    running.wait_until("the command starts", || {
        fs::read(sandbox.path("log")).is_ok_and(|log| !log.is_empty())
    });
    running.kill();
    sandbox.assert_no_processes();
    sandbox.run(UP).fails().says("job").says("--clear-pending-creates");
    assert_eq!(sandbox.read("log"), "ran\n");
}

#[test]
fn a_reference_reads_plain_outputs_without_the_other_stacks_passphrase() {
    let reading = |output: &str| {
        format!(
            "resources:\n  base:\n    type: pulumi:pulumi:StackReference\n    properties: {{name: organization/base/dev}}\n\
             outputs:\n  names: ${{base.secretOutputNames}}\n  value: ${{base.outputs[\"{output}\"]}}\n"
        )
    };
    let sandbox = project(&reading("zone"));
    sandbox.write(
        "base/Pulumi.yaml",
        "name: base\nruntime: yaml\noutputs:\n  zone: north\n  token: {'fn::secret': quince-88}\n",
    );
    for arguments in [&["stack", "init", "dev"][..], UP] {
        sandbox
            .plumb(arguments)
            .in_dir("base")
            .env("PULUMI_CONFIG_PASSPHRASE", "first")
            .run()
            .succeeds();
    }
    sandbox.ok(UP);
    assert_eq!(sandbox.outputs(), json!({"names": ["token"], "value": "north"}));
    sandbox.assert_clean();

    sandbox.program(&reading("token"));
    sandbox.run(UP).fails().says("`token` of stack `organization/base/dev`");
    assert_eq!(sandbox.outputs()["value"], "north");
}

#[test]
fn a_first_interrupt_lets_a_command_finish_and_records_it() {
    let sandbox = project(
        "resources:\n  job:\n    type: host:Command\n    properties: {create: 'touch started; until [ -e go ]; do sleep 0.05; done; echo whole'}\n",
    );
    let mut running = sandbox.spawn(UP);
    running.wait_until("the command starts", || sandbox.exists("started"));
    running.ctrl_c();
    running.wait_for_output("again");
    sandbox.write("go", "");
    running.wait().fails();
    assert_eq!(sandbox.export().resource("job")["outputs"]["stdout"], "whole");
}
