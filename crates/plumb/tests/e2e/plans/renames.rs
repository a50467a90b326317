use plumb_testkit::{Sandbox, tools};

use crate::pulumi_providers::cloud::{Cloud, thing};

#[test]
fn a_rename_is_pointed_out_and_its_alias_keeps_the_object() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let program = |name: &str, options: &str| {
        let packages = tools::terraform_packages(&["local"]);
        sandbox.program(&format!(
            "{packages}resources:\n  {name}:
    type: local:File
    properties: {{filename: banner.txt, content: welcome}}
    options: {{{options}}}\n"
        ));
    };
    program("banner", "");
    sandbox.ok(&["up", "--skip-preview"]);
    program("greeting", "");
    let preview = sandbox.ok(&["preview", "--save-plan", "plan.json"]).says("looks like a rename");
    let alias = preview.stdout.split("the option `").nth(1).unwrap().split('`').next().unwrap();
    program("greeting", alias);
    sandbox.ok(&["preview", "--expect-no-changes"]).never_says("rename");

    program("greeting", "");
    sandbox.ok(&["up", "--yes", "--plan", "plan.json"]).says("they were the same object");
    assert_eq!(sandbox.read("banner.txt"), "welcome");
}

#[test]
fn look_alikes_are_paired_by_their_inputs_and_strangers_are_not() {
    let cloud = Cloud::new();
    let things =
        |all: [(&str, &str); 3]| all.map(|(name, inputs)| thing(name, inputs, "")).concat();
    cloud.resources(&things([
        ("a", "size: 1, zone: x"),
        ("b", "size: 2, zone: x"),
        ("c", "value: c"),
    ]));
    cloud.up();
    cloud.resources(&things([
        ("p", "size: 2, zone: x"),
        ("q", "size: 1, zone: x"),
        ("r", "value: r"),
    ]));
    (cloud.run(&["preview", "--json"]).succeeds())
        .says(r#"give `p` the option `aliases: [{name: \"b\"}]`"#)
        .says(r#"give `q` the option `aliases: [{name: \"a\"}]`"#)
        .never_says("give `r`");
}

#[test]
fn a_pulumi_providers_object_is_made_again_when_a_delete_takes_it() {
    let cloud = Cloud::new();
    cloud.deploy_thing("name: shared", "");
    cloud.resources(&thing("b", "name: shared", ""));
    // So that the create succeeds, as with an API whose create overwrites.
    cloud.remove_object("shared");
    cloud.up().says("looks like a rename").says("they were the same object");
    assert_eq!(cloud.changes(), ["Create b", "Delete a", "Create b"]);
    assert_eq!(cloud.objects(), ["shared"]);
    cloud.assert_clean();
}
