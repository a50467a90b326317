use super::*;

#[test]
fn references_are_found_in_yaml_source_code_configuration_and_declarations() {
    let sandbox = sandbox();
    let add = |name: &str, rest: &str| {
        sandbox.write(format!("{name}/Pulumi.yaml"), format!("name: {name}\n{rest}"));
        stack_file(&sandbox, name, "");
    };
    add("g", "runtime: yaml\n");
    add("f", "runtime: yaml\nvariables: {x: {'fn::stackReference': [organization/g/dev, zone]}}\n");
    add("e", "runtime: yaml\nmain: src\n");
    let by_variable = "variables: {to: 'organization/${layer}/dev'}\nconfig: {layer: {type: string}}\n\
        resources: {r: {type: 'pulumi:pulumi:StackReference', properties: {name: '${to}'}}}\n";
    sandbox.write("e/src/Main.yaml", by_variable);
    stack_file(&sandbox, "e", "config: {'e:layer': f}\n");
    add("d", "runtime: nodejs\n");
    let code = "// organization/a/dev\nnew StackReference(`organization/e/${getStack()}`);\n";
    sandbox.write("d/lib/refs.ts", code);
    sandbox.write("d/node_modules/x/index.js", "new StackReference('organization/a/dev')");
    sandbox.write("d/node_modules/x/Pulumi.yaml", "not a project of ours");
    add("c", "runtime: python\n");
    stack_file(&sandbox, "c", "config: {'c:bases': [organization/d/dev, organization/a/prod]}\n");
    add("b", "runtime: go\nplumb: {dependsOn: [c]}\n");
    sandbox.write("b/main.go", "help := \"StackReference to organization/a/dev\"\n");
    add("a", "runtime: yaml\nplumb: {dependsOn: [b, g]}\n");
    add("lone", "runtime: python\n");
    sandbox.write("lone/__main__.py", "pulumi.StackReference(compute())\n");
    sandbox.write("elsewhere/Pulumi.yaml", "name: elsewhere\nruntime: yaml\n");

    assert_eq!(layers(&sandbox), json!([["g", "lone"], ["f"], ["e"], ["d"], ["c"], ["b"], ["a"]]));
    let graph =
        run(&sandbox, "stack graph --all --json -s dev").stderr_has("`lone` refers to").json();
    let last = json!({"project": "a", "stack": "organization/a/dev", "directory": "a", "dependsOn": ["b", "g"]});
    assert_eq!(graph["layers"][6][0], last);
    run(&sandbox, "stack graph --all -s dev").stdout_has("1. g, lone\n2. f\n");

    add("g", "runtime: yaml\nplumb: {dependsOn: [d]}\n");
    (run(&sandbox, "up --all --yes -s dev").exits_with(1))
        .says("cycle: d -> e -> f -> g -> d")
        .says("d refers to e: d/lib/refs.ts:2")
        .says("g refers to d: g/Pulumi.yaml:3:")
        .never_says("==>");
    add("g", "runtime: yaml\nplumb: {dependsOn: d}\n");
    run(&sandbox, "stack graph --all -s dev").fails().says("g/Pulumi.yaml:3:").says("not a list");
}

#[test]
fn a_computed_reference_is_known_from_the_state_and_a_reversed_one_is_no_cycle() {
    let sandbox = sandbox();
    project(&sandbox, "base", &[]);
    run(&sandbox, "up --all --yes").succeeds();
    let computed = "name: app\nruntime: yaml\nresources:\n  r:\n    type: pulumi:pulumi:StackReference\n    \
        properties: {name: {'fn::select': [0, [organization/base/dev]]}}\n";
    sandbox.write("infra/app/Pulumi.yaml", computed);
    run(&sandbox, "up --all --yes").succeeds().says("cannot tell which stack this refers to");
    assert_eq!(layers(&sandbox), json!([["base"], ["app"]]));

    project(&sandbox, "app", &[]);
    project(&sandbox, "base", &["app"]);
    assert_eq!(layers(&sandbox), json!([["app"], ["base"]]));
    run(&sandbox, "destroy --all --preview-only").succeeds().says("1. app\n    2. base");
}

#[test]
fn what_cannot_mean_many_stacks_is_refused_before_anything_runs() {
    let sandbox = sandbox();
    run(&sandbox, "preview --all").fails().says("no Pulumi.yaml");
    project(&sandbox, "base", &[]);
    for (line, complaint) in [
        ("destroy --all -yt x", "--target is for one stack"),
        ("up --all --yes --config-file x", "--config-file is for one stack"),
        ("preview --all --import-file x", "--import-file is for one stack"),
        ("destroy --all -y --exclude-protected", "--exclude-protected is for one stack"),
        ("up --all", "requires --yes"),
        ("up --yes --parallel-stacks 2", "needs --all"),
        ("up --all --yes -s organization/base/dev", "the stack of one project"),
        ("up --all --yes -s prod", "no stack named 'prod' found in the backend"),
        ("stack graph --all out.dot", "no DOT file"),
        ("stack graph --json", "needs --all"),
    ] {
        run(&sandbox, line).fails().says(complaint);
    }
    let widened = sandbox.plumb(&["destroy", "--yes"]).env("PULUMI_OPTION_ALL", "true");
    widened.run().fails().says("no Pulumi.yaml project file found (searching upwards");
    sandbox.write("copy/Pulumi.yaml", sandbox.read("infra/base/Pulumi.yaml"));
    run(&sandbox, "up --all --yes").fails().says("copy and infra/base are both the project `base`");
    assert!(!sandbox.exists("events"));
}
