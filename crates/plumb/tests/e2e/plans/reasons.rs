use plumb_testkit::{Sandbox, json, tools};

use super::{field_reasons, step};
use crate::pulumi_providers::cloud::{Cloud, REFRESH, thing};

#[test]
fn a_plan_tells_own_edits_from_remote_ones_and_from_consequences() {
    let cloud = Cloud::new();
    let program = |size: u8| {
        let inputs =
            format!("name: web, size: {size}, value: '${{net.name}}', tags: {{owner: ann}}");
        cloud.resources(&(thing("net", "zone: '${zone}'", "") + &thing("web", &inputs, "")));
    };
    cloud.ok(&["config", "set", "zone", "east"]);
    program(1);
    cloud.up();
    let mut object = cloud.object("web");
    object["tags"]["owner"] = "bob".into();
    cloud.put_object("web", object);
    cloud.ok(&["config", "set", "zone", "west"]);
    program(2);

    cloud.ok(&["preview"]).says("The remote was not read").never_says("bob");
    (cloud.ok(&["preview", "--refresh"]))
        .says("size: 1 => 2  # your edit (config_changed)")
        .says(r#"owner: "bob" => "ann"  # remote edit (remote_changed)"#)
        .says("# follows from net (config_changed)")
        .never_says("was not read");
    let plan = cloud.ok(&["preview", "--refresh", "--json"]).json();
    let reasons = field_reasons(step(&plan, "web"));
    assert_eq!(reasons[..2], ["size update config_changed", "tags.owner update remote_changed"]);
    assert_eq!(plan["remoteRead"], true);

    (cloud.ok(&["why", "web", "--refresh"]))
        .says("because of gocloud:index:Thing net  replace")
        .says("declared at Pulumi.yaml:6:")
        .says("from the config key demo:zone, at Pulumi.dev.yaml:")
        .says(r#"tags.owner: "ann", and the remote has "bob""#);
    let chain = cloud.ok(&["why", step(&plan, "web")["urn"].as_str().unwrap(), "--json"]).json();
    assert_eq!(step(&chain, "net")["reasons"][0]["config"], json!(["demo:zone"]));
    cloud.run(&["why", "wbe"]).fails().says("did you mean `web`?");
}

#[test]
fn drift_compares_with_the_last_apply_and_needs_no_program_lock_or_write() {
    let cloud = Cloud::new();
    let secret = "name: a, size: 1, value: {'fn::secret': quince-88}";
    cloud.resources(
        &(thing("a", secret, "") + &thing("b", "name: b", "") + &thing("c", "name: c", "")),
    );
    cloud.up();
    cloud.resources("  broken: {type: 7}\n");
    assert_eq!(cloud.ok(&["drift", "--json"]).json()["steps"], json!([]));

    cloud.put_object(
        "a",
        json!({"name": "a", "size": 5, "value": "quince-99", "tags": {"by": "hand"}}),
    );
    cloud.remove_object("b");
    let stored = || {
        Vec::from_iter(
            cloud.files(cloud.backend()).iter().map(|file| (file.clone(), cloud.read(file))),
        )
    };
    let before = stored();
    let found = cloud.run(&["drift", "--json"]).exits_with(7).never_says("quince").json();
    let reasons = |plan| {
        Vec::from_iter(
            field_reasons(step(plan, "a"))
                .iter()
                .map(|line| line.split(' ').step_by(2).collect::<Vec<_>>().join(" ")),
        )
    };
    assert_eq!(
        reasons(&found),
        ["size remote_changed", "tags.by remote_changed", "value remote_changed"]
    );
    assert_eq!(step(&found, "b")["reasons"][0]["reason"], "remote_deleted");
    assert_eq!(found["changeSummary"], json!({"same": 1, "update": 1, "delete": 1}));
    assert_eq!(stored(), before);

    cloud.ok(REFRESH);
    cloud.run(&["drift"]).exits_with(7).says("size: 1 => 5  # remote edit").never_says("quince");
    cloud.fault("Read", "fail");
    cloud.run(&["drift"]).exits_with(1).never_says("deleted remotely");
}

#[test]
fn verify_prints_a_rule_that_settles_what_is_left() {
    let cloud = Cloud::new();
    // Once the thing is made, the command changes it, as a controller in the cloud might.
    let program = format!(
        "resources:\n{}  meddler:
    type: host:Command
    properties: {{create: 'echo ''{{\"name\": \"a\", \"size\": 9}}'' > ../cloud/objects/a.json'}}
    options: {{dependsOn: ['${{a}}']}}\n",
        thing("a", "name: a, size: 1", "")
    );
    cloud.program(&program);
    let output = cloud.run(&["up", "--yes", "--verify"]).exits_with(7).says("size: 9 => 1");
    let rules = output.stdout.split("for Pulumi.yaml:\n").nth(1).unwrap().lines();
    let rules: String =
        rules.map_while(|line| Some(format!("{}\n", line.strip_prefix("  ")?))).collect();
    cloud.program(&(program + &rules));
    cloud.ok(&["up", "--yes", "--verify"]).says("the next plan is empty");
    cloud
        .ok(&["preview", "--refresh", "--explain"])
        .says("= size: 1, and the remote has 9")
        .says("project_rule");
}

#[test]
fn a_terraform_plan_shows_documents_by_structure_and_finds_drift() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let program = |port: u16| {
        let packages = tools::terraform_packages(&["local"]);
        sandbox.program(&format!(
            "{packages}resources:\n  conf:\n    type: local:File
    properties: {{filename: conf.json, content: '{{\"host\": \"db\", \"ports\": [22, {port}]}}'}}\n"
        ));
    };
    program(80);
    sandbox.ok(&["up", "--yes", "--verify"]);
    program(443);
    sandbox.ok(&["preview"]).says("[1]: 80 => 443").says("your edit").never_says("db");
    std::fs::remove_file(sandbox.path("conf.json")).unwrap();
    sandbox.run(&["drift"]).exits_with(7).says("remote_deleted");
}

/// `note` holds an output of the stack `base`, which has changed since.
fn behind_its_base() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let deploy_base = |zone: &str| {
        let outputs = format!("{{zone: {zone}, key: {{'fn::secret': quince-{zone}}}}}");
        sandbox
            .write("base/Pulumi.yaml", format!("name: base\nruntime: yaml\noutputs: {outputs}\n"));
        sandbox.ok(&["-C", "base", "up", "--yes", "--skip-preview"]);
    };
    deploy_base("north");
    sandbox.program(
        r#"resources:
  base: {type: 'pulumi:pulumi:StackReference', properties: {name: organization/base/dev}}
  note: {type: 'host:File', properties: {path: note, content: '${base.outputs["zone"]}'}}
"#,
    );
    sandbox.ok(&["up", "--yes", "--skip-preview"]);
    deploy_base("south");
    sandbox
}

#[test]
fn a_value_that_another_stack_changed_follows_from_the_reference() {
    behind_its_base().ok(&["preview"]).says("# follows from base").never_says("your edit");
}

#[test]
fn why_tells_what_a_stack_reference_has_read_anew() {
    let sandbox = behind_its_base();
    for name in ["base", "note"] {
        (sandbox.ok(&["why", name]))
            .says("# what it reads has changed (remote_changed)")
            .says(r#"outputs.zone: "north" => "south""#)
            .never_says("skipped")
            .never_says("quince");
    }
}

#[test]
fn the_events_of_an_update_have_the_reasons_of_its_plan() {
    let cloud = Cloud::new();
    let program = |size: u8| {
        let secret = format!("size: {size}, value: {{'fn::secret': quince-{size}}}");
        let fed = format!("tags: {{fed: 'size ${{a.size}}', own: v{}}}", 10 - size);
        cloud.resources(&(thing("a", &secret, "") + &thing("b", &fed, "")));
    };
    program(1);
    cloud.up();
    program(2);
    let lines = cloud.ok(&["up", "--yes", "--json"]).never_says("quince").json_lines();
    for kind in ["resourcePreEvent", "resOutputsEvent"] {
        let events = json!({"steps": Vec::from_iter(lines.iter().filter_map(|line| line.get(kind)?.get("metadata")))});
        for name in ["a", "b"] {
            assert_eq!(step(&events, name)["reasons"], step(&lines[0], name)["reasons"]);
        }
        let of_b = &step(&events, "b")["reasons"];
        assert_eq!(
            (&of_b[0]["cause"], &of_b[1]["cause"]),
            (&step(&events, "a")["urn"], &json!(null))
        );
    }
}

#[test]
fn a_policys_remediation_is_not_called_your_edit() {
    let mut cloud = Cloud::new();
    cloud.deploy_thing("size: 1, tags: {team: red}", "");
    cloud.use_languages();
    let manifest = "runtime: {name: python, options: {virtualenv: venv}}\nversion: 1.0.0\n";
    cloud.write("../pack/PulumiPolicy.yaml", manifest);
    cloud.write(
        "../pack/__main__.py",
        r#"from pulumi_policy import EnforcementLevel, PolicyPack, ResourceValidationPolicy

def own(args):
    if args.resource_type == "gocloud:index:Thing":
        return {**args.props, "tags": {**args.props["tags"], "owner": "ops"}}

PolicyPack("tags", enforcement_level=EnforcementLevel.REMEDIATE, policies=[
    ResourceValidationPolicy("owned", "Things have an owner.", remediate=own),
])
"#,
    );
    cloud.link_python_sdk("../pack/venv", plumb_testkit::languages::Sdk::Current);
    cloud.one_thing("size: 1, tags: {team: blue}", "");
    (cloud.ok(&["preview", "--policy-pack", "../pack"]))
        .says(r#""ops"  # a policy's remediation (config_changed)"#)
        .says(r#""red" => "blue"  # your edit"#);
    let plan = cloud.ok(&["preview", "--policy-pack", "../pack", "--json"]).json();
    let reasons = &step(&plan, "a")["reasons"];
    assert_eq!(
        (&reasons[0]["remediated"], &reasons[1]["remediated"]),
        (&json!(true), &json!(null))
    );
}

#[test]
fn a_secret_that_is_pasted_into_a_plain_field_is_neither_shown_nor_stored() {
    let cloud = Cloud::new();
    let vault = "name: vault, value: {'fn::secret': \"quince-88\\nnorth/\"}";
    cloud.resources(
        &(thing("vault", vault, "") + &thing("a", "name: a, value: v, tags: {t: v}", "")),
    );
    cloud.up();
    cloud.remove_object("vault");
    cloud.put_object("a", json!({"name": "a", "value": "north/1", "tags": {"t": "key=quince-88"}}));
    for command in [&["drift"][..], &["drift", "--json"]] {
        // A line of the secret that the state has in the clear anyway hides nothing.
        cloud.run(command).exits_with(7).says("[secret]").says("north/1").never_says("quince");
    }
    cloud.ok(&["preview", "--refresh", "--diff"]).never_says("quince");
    cloud.ok(REFRESH).never_says("quince");
    cloud.ok(&["stack", "export"]).never_says("quince");
    cloud.up();
    assert_eq!(cloud.object("a")["tags"]["t"], "v");
    cloud.ok(&["preview", "--refresh", "--expect-no-changes"]);
}
