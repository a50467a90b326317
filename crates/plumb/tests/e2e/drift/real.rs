//! HashiCorp's providers, and the built-in one.

use plumb_testkit::{Sandbox, tools};

use super::acme::{Plan, UP, drift};

#[test]
fn real_providers_get_reasons_and_small_diffs() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let write = |length: u8, port: u8, days: u8| {
        let resources = format!(
            r#"resources:
  word: {{type: 'random:String', properties: {{length: {length}}}}}
  copy: {{type: 'local:File', properties: {{filename: copy.txt, content: '${{word.result}}'}}}}
  settings: {{type: 'local:File', properties: {{filename: settings.json, content: '{{"host": "h", "port": {port}}}'}}}}
  later: {{type: 'time:Offset', properties: {{offsetDays: {days}}}}}
  own: {{type: 'host:File', properties: {{path: own.json, content: '{{"host": "h", "port": {port}}}'}}}}
"#
        );
        sandbox.program(&(tools::terraform_packages(&["random", "local", "time"]) + &resources));
    };
    write(8, 1, 1);
    sandbox.ok(UP).never_says("warning");
    sandbox.ok(&["drift"]);
    let plan = Plan::of(&sandbox, &["--refresh", "--expect-no-changes"]);
    assert!(plan.lines("word").contains(&"special skip backend_default provider_rule".to_owned()));

    write(9, 2, 2);
    let plan = Plan::of(&sandbox, &[]);
    let changes = |name| {
        plan.lines(name).into_iter().filter(|line| !line.contains(" skip ")).collect::<Vec<_>>()
    };
    assert_eq!(changes("word"), ["length replace config_changed", "replace config_changed"]);
    assert_eq!(
        changes("copy"),
        ["content replace dependency_replaced", "replace dependency_replaced"]
    );
    assert_eq!(
        changes("settings"),
        ["content.port replace config_changed", "replace config_changed"]
    );
    assert_eq!(changes("later"), ["offsetDays update config_changed"]);
    assert_eq!(changes("own"), ["content.port update config_changed"]);

    // Every byte of a file counts, even if it holds the same JSON.
    write(8, 1, 1);
    sandbox.write("own.json", r#"{"port":1,"host":"h"}"#);
    std::fs::remove_file(sandbox.path("copy.txt")).unwrap();
    assert_eq!(drift(&sandbox, "own"), ["content update remote_changed"]);
    let plan =
        Plan::of(&sandbox, &["--refresh"]).shows("copy", "create", &["create remote_deleted"]);
    plan.shows("own", "update", &["content update remote_changed"]);
}
