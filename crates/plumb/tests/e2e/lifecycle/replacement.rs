//! Replacement chains, and the options that guard against deletion.

use super::{Stack, changes};

fn conf(filename: &str, content: &str, first: bool) -> String {
    format!(
        "
  conf:
    type: local:File
    properties: {{filename: {filename}, content: {content}}}
    options: {{deleteBeforeReplace: {first}}}"
    )
}

#[test]
fn a_resource_that_was_deleted_and_not_recreated_is_planned_as_a_create() {
    let stack = Stack::new(&["local"]);
    stack.deploy(&conf("conf.txt", "v1", true));
    stack.write("wall", "");
    stack.declare(&conf("wall/conf.txt", "v1", true));
    for _ in 0..2 {
        stack.run(&["up", "--yes"]).exits_with(1);
        assert!(!stack.exists("conf.txt"));
    }
    stack.declare(&conf("conf.txt", "v1", true));
    assert_eq!(stack.plan(&[]), ["create conf"]);
    stack.ok(&["up", "--yes"]);
    assert_eq!(stack.read("conf.txt"), "v1");
    stack.assert_clean();
}

#[test]
fn a_replacement_at_one_path_keeps_the_file_in_either_order() {
    let stack = Stack::new(&["local"]);
    stack.deploy(&conf("conf.txt", "v1", true));
    let orders = [
        (true, "v2", ["delete-replaced conf", "replace conf", "create-replacement conf"]),
        (false, "v3", ["create-replacement conf", "replace conf", "delete-replaced conf"]),
    ];
    for (first, content, steps) in orders {
        stack.declare(&conf("conf.txt", content, first));
        assert_eq!(
            changes(&stack.ok(&["preview", "--json", "--show-replacement-steps"]).json()),
            steps
        );
        stack.ok(&["up", "--yes"]);
        assert_eq!(stack.read("conf.txt"), content);
        stack.assert_clean();
    }
}

#[test]
fn protect_refuses_a_replacement_before_any_dependent_is_touched() {
    for (on_core, on_leaf) in [(true, false), (false, true)] {
        let stack = Stack::new(&["random", "local"]);
        let program = |generation: &str| {
            format!(
                "
  core:
    type: random:Pet
    properties: {{keepers: {{gen: {generation}}}}}
    options: {{protect: {on_core}, deleteBeforeReplace: true}}
  leaf:
    type: local:File
    properties: {{filename: leaf.txt, content: '${{core.id}}'}}
    options: {{protect: {on_leaf}}}"
            )
        };
        stack.deploy(&program("a"));
        let before = stack.export().resources().to_vec();
        stack.declare(&program("b"));
        stack
            .run(&["up", "--yes", "--skip-preview"])
            .fails()
            .says("`core`")
            .says("`keepers`")
            .says("protection");
        assert_eq!(stack.read("leaf.txt"), stack.id("core"));
        assert_eq!(stack.export().resources(), before);
    }
}

/// A command that logs its create and its delete.
fn logged(name: &str, triggers: &str, options: &str) -> String {
    format!(
        "
  {name}:
    type: host:Command
    properties: {{create: 'echo +{name} >> log; cat log', delete: 'echo -{name} >> log && [ ! -e stuck-{name} ]', triggers: [{triggers}]}}
    options: {{{options}}}"
    )
}

#[track_caller]
fn take_log(stack: &Stack) -> String {
    let log = stack.read("log").split_whitespace().collect::<Vec<_>>().join(" ");
    stack.write("log", "");
    log
}

#[test]
fn protect_refuses_a_destroy_before_anything_is_deleted() {
    let stack = Stack::new(&[]);
    stack.deploy(
        &[
            logged("base", "", ""),
            logged("kept", "", "protect: true, dependsOn: ['${base}']"),
            logged("top", "", "dependsOn: ['${kept}']"),
        ]
        .concat(),
    );
    take_log(&stack);
    stack.run(&["destroy", "--yes", "--skip-preview"]).fails().says("`kept` cannot be deleted");
    assert_eq!(take_log(&stack), "");
    stack.ok(&["destroy", "--yes", "--exclude-protected"]);
    assert_eq!(take_log(&stack), "-top");
}

#[test]
fn deleting_first_takes_along_only_the_dependents_that_would_be_replaced() {
    let stack = Stack::new(&[]);
    let program = |generation| {
        let base = logged("base", generation, "deleteBeforeReplace: true");
        [
            base,
            logged("bound", "'${base.stdout}'", ""),
            logged("ordered", "", "dependsOn: ['${bound}']"),
        ]
        .concat()
    };
    stack.deploy(&program("1"));
    stack.write("log", "earlier\n");
    stack.deploy(&program("2"));
    assert_eq!(take_log(&stack), "earlier -bound -base +base +bound");
    stack.assert_clean();
}

#[test]
fn deleting_first_spares_a_dependent_that_the_program_has_cut_loose() {
    let stack = Stack::new(&[]);
    let base = |generation| logged("base", generation, "deleteBeforeReplace: true");
    stack.deploy(&(base("1") + &logged("former", "", "replaceWith: ['${base}']")));
    take_log(&stack);
    stack.declare(&(base("2") + &logged("former", "", "")));
    stack.ok(&["up", "--yes", "--parallel", "1"]);
    assert_eq!(take_log(&stack), "-base +base");
}

#[test]
fn a_retained_resource_leaves_the_state_without_a_delete() {
    let stack = Stack::new(&[]);
    stack.deploy(&logged("data", "1", "retainOnDelete: true"));
    stack.deploy(&logged("data", "2", "retainOnDelete: true, deleteBeforeReplace: true"));
    stack.ok(&["destroy", "--yes"]);
    assert_eq!(take_log(&stack), "+data +data");
    assert!(stack.export().resources().is_empty());
}

#[test]
fn a_resource_deleted_with_another_stays_in_the_state_until_that_one_is_gone() {
    let stack = Stack::new(&[]);
    stack.deploy(&(logged("box", "", "") + &logged("item", "", "deletedWith: '${box}'")));
    take_log(&stack);
    stack.write("stuck-box", "");
    stack.run(&["destroy", "--yes"]).exits_with(1);
    assert_eq!(stack.export().names(), ["box", "item"]);
    std::fs::remove_file(stack.path("stuck-box")).unwrap();
    stack.ok(&["destroy", "--yes"]);
    assert_eq!(take_log(&stack), "-box -box");
    assert!(stack.export().resources().is_empty());
}

#[test]
fn a_resource_is_replaced_with_another_even_if_only_a_later_run_reaches_it() {
    let stack = Stack::new(&[]);
    let program = |generation| {
        logged("leader", generation, "") + &logged("follower", "", "replaceWith: ['${leader}']")
    };
    stack.deploy(&program("1"));
    take_log(&stack);
    stack.declare(&program("2"));
    stack.ok(&["up", "--yes", "--target", &stack.urn("leader")]);
    assert_eq!(take_log(&stack), "+leader -leader");
    stack.ok(&["up", "--yes"]);
    assert_eq!(take_log(&stack), "+follower -follower");
    stack.assert_clean();
}

#[test]
fn a_replaced_object_that_could_not_be_deleted_is_deleted_by_a_later_run() {
    let stack = Stack::new(&[]);
    stack.deploy(&logged("app", "1", ""));
    stack.write("stuck-app", "");
    stack.declare(&logged("app", "2", ""));
    stack.run(&["up", "--yes"]).exits_with(1);
    assert_eq!(stack.export().names(), ["app", "app"]);
    stack.run(&["preview", "--expect-no-changes"]).fails();
    std::fs::remove_file(stack.path("stuck-app")).unwrap();
    take_log(&stack);
    stack.ok(&["up", "--yes"]);
    assert_eq!(take_log(&stack), "-app");
    stack.assert_clean();
}

#[test]
fn triggers_and_replace_on_changes_turn_an_update_into_a_replacement() {
    let stack = Stack::new(&[]);
    let file = |content: &str, options: &str| {
        format!(
            "\n  note: {{type: 'host:File', properties: {{path: note.txt, content: {content}}}, options: {{{options}}}}}"
        )
    };
    stack.deploy(&file("a", "replacementTrigger: 1"));
    let replaced = ["create-replacement note", "delete-replaced note", "replace note"];
    for (content, options, steps) in [
        ("b", "replacementTrigger: 1", &["update note"][..]),
        ("a", "", &[]),
        ("a", "replacementTrigger: 2", &replaced),
        ("b", "replaceOnChanges: [mode]", &["update note"]),
        ("b", "replaceOnChanges: [content]", &replaced),
    ] {
        stack.declare(&file(content, options));
        assert_eq!(stack.plan(&[]), steps, "{options}");
    }
    stack.ok(&["up", "--yes"]);
    assert_eq!(stack.read("note.txt"), "b");
}
