//! `--target`, `--exclude` and their companions.

use super::Stack;

#[test]
fn a_targeted_run_leaves_the_other_records_as_they_were() {
    let stack = Stack::new(&["random"]);
    let program = |net: &str, length: u8| {
        format!(
            "
  {net}: {{type: 'random:Pet'}}
  app: {{type: 'random:Pet', options: {{dependsOn: ['${{{net}}}']}}}}
  solo: {{type: 'random:Pet', properties: {{length: {length}}}}}"
        )
    };
    stack.deploy(&program("net", 2));
    let before = stack.export();
    stack.declare(&program("net2", 3));
    stack.ok(&["up", "--yes", "--target", &stack.urn("solo")]);
    let after = stack.export();
    after.assert_valid();
    assert_eq!(
        [after.resource("net"), after.resource("app")],
        [before.resource("net"), before.resource("app")]
    );
    assert_eq!(after.resource("solo")["inputs"]["length"], 3);
    assert!(!after.names().contains(&"net2"));
    stack.ok(&["up", "--yes"]);
    stack.assert_clean();
}

/// `a`, then `b` which depends on it, then `c` which depends on `b`; and `d` by itself.
fn chain(content: &str) -> String {
    let file = |(name, needs)| {
        format!(
            "\n  {name}: {{type: 'host:File', properties: {{path: {name}, content: {content}}}, options: {{dependsOn: [{needs}]}}}}"
        )
    };
    [("a", ""), ("b", "'${a}'"), ("c", "'${b}'"), ("d", "")].map(file).concat()
}

/// Spells out `--flag=name` with the whole URN.
fn with_urns(flags: &str) -> Vec<String> {
    flags
        .split(' ')
        .map(|flag| flag.replace('=', "=urn:pulumi:dev::demo::host:index:File::"))
        .collect()
}

#[test]
fn every_pair_of_selection_flags_takes_effect() {
    let stack = Stack::new(&[]);
    stack.deploy(&chain("old"));
    stack.declare(&chain("new"));
    for (flags, expected) in [
        ("--target=b", "update b"),
        ("--target=*", "update a, update b, update c, update d"),
        ("--target=b --target-dependents", "update b, update c"),
        ("--exclude=b", "update a, update c, update d"),
        ("--exclude=b --exclude-dependents", "update a, update d"),
        ("--target=a --target=d --replace=d", "replace d, update a"),
        ("--exclude=a --exclude-dependents --replace=d", "replace d"),
        ("--target-replace=b --target-dependents", "replace b, update c"),
        ("--target-replace=d --target=a", "replace d, update a"),
    ] {
        let flags = with_urns(flags);
        let mut plan = stack.plan(&flags.iter().map(String::as_str).collect::<Vec<_>>());
        plan.retain(|step| !step.contains("-replace"));
        assert_eq!(plan.join(", "), expected, "{flags:?}");
    }
}

#[test]
fn a_selection_that_cannot_be_honoured_is_refused() {
    let stack = Stack::new(&[]);
    let run = |command: &str, flags: &str| {
        let flags = with_urns(flags);
        stack.run(
            &[command, "--yes"]
                .into_iter()
                .chain(flags.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        )
    };
    stack.declare(&chain("old"));
    run("up", "--target=b").fails().says("does not exist and is not selected");
    stack.ok(&["up", "--yes"]);
    run("up", "--target=a --exclude=d").fails().says("cannot be used with");
    run("up", "--target=a --replace=d").fails().says("--replace names `d`");
    run("up", "--exclude=d --replace=d").fails().says("--replace names `d`");
    for command in ["up", "refresh", "destroy"] {
        run(command, "--exclude=typo").fails().says("could not be found");
    }
    run("destroy", "--target=b").fails().says("would strand").says("--target-dependents");
    assert_eq!(stack.export().names().len(), 4);

    run("destroy", "--exclude=b").succeeds();
    assert_eq!(stack.export().names(), ["a", "b"]);
    run("destroy", "--target=a --target-dependents").succeeds();
    assert!(stack.export().names().is_empty());
}
