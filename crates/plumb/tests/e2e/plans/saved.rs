use plumb_diag::Encoding;
use plumb_testkit::{Sandbox, json, tools};

use crate::drift::acme::{Acme, Protocol};
use crate::pulumi_providers::cloud::{Cloud, thing};

const SAVE: &[&str] = &["preview", "--save-plan", "plan.json"];
const APPLY: &[&str] = &["up", "--yes", "--plan", "plan.json"];
const APPLY_UNSEEN: &[&str] =
    &["up", "--skip-preview", "--continue-on-error", "--plan", "plan.json"];

#[test]
fn a_plan_keeps_its_names_and_secrets_and_applies_once_to_its_own_stack() {
    let cloud = Cloud::new();
    cloud.ok(&["config", "set", "--secret", "token", "quince-88"]);
    let program =
        thing("a", "value: '${token}'", "") + &thing("b", "tags: {peer: '${a.address}'}", "");
    cloud.resources(&program);
    let preview = cloud.ok(&[SAVE, &["--json", "--show-secrets"]].concat()).json();
    cloud.assert_never_stored("quince-88");
    assert_eq!(cloud.read_json("plan.json")["plumbPlan"], 1);

    cloud.ok(&["config", "set", "--secret", "token", "quince-99"]);
    cloud.run(APPLY).fails().says("`value` would not get the planned value").never_says("quince");
    cloud.ok(&["config", "set", "--secret", "token", "quince-88"]);
    cloud.ok(&["stack", "init", "other", "--no-select"]);
    cloud.run(&[APPLY, &["--stack", "other"]].concat()).fails().says("is for the stack demo/dev");
    assert!(cloud.changes().is_empty());

    cloud.write(
        "plan.json",
        Encoding::Utf16 { big_endian: false, mark: true }
            .encode(&cloud.read("plan.json").replace('\n', "\r\n")),
    );
    cloud.ok(APPLY);
    let named = |name| super::step(&preview, name)["newState"]["inputs"]["name"].as_str().unwrap();
    assert_eq!(cloud.objects(), [named("a"), named("b")]);
    assert_eq!(cloud.object(named("b"))["tags"]["peer"], format!("north/{}", named("a")));
    cloud.run(APPLY).fails().says("has changed since the plan was saved");
}

#[test]
fn a_run_stops_before_each_kind_of_departure() {
    let cloud = Cloud::new();
    let (kept, gone) =
        (thing("kept", "name: kept", "protect: true"), thing("gone", "name: gone", ""));
    let a = |properties: &str| thing("a", &format!("name: a, {properties}"), "");
    cloud.resources(&[&*kept, &gone, &a("size: 1")].concat());
    cloud.up();
    let (new, edited) = (thing("new", "name: new", ""), a("size: 2"));
    cloud.resources(&[&*kept, &edited, &new].concat());
    cloud.ok(SAVE);
    cloud.forget_calls();

    let unprotected = thing("kept", "name: kept", "");
    let departures = [
        ([&*kept, &a("size: 3"), &new, ""], "`size` would not get the planned value"),
        ([&*kept, &a("size: 2, zone: z"), &new, ""], "would be replaced, and was to be updated"),
        ([&*kept, &a("size: 1"), &new, ""], "would be left as it is, and was to be updated"),
        ([&*kept, &edited, &new, &thing("more", "", "")], "the plan has no step for it"),
        ([&*kept, &edited, &new, &gone], "would be left as it is, and was to be deleted"),
        ([&*unprotected, &edited, &new, ""], "its option `protect` is not as planned"),
        ([&*kept, &edited, "", ""], "was to be created, and the program lacks it"),
    ];
    for (program, complaint) in departures {
        cloud.resources(&program.concat());
        cloud.run(APPLY).fails().says(complaint);
    }
    assert!(cloud.changes().is_empty());

    // With no preview, a missing step shows when the program ends, and stops the deletes.
    cloud.run(APPLY_UNSEEN).fails().says("`new` departs from the plan");
    assert_eq!(cloud.changes(), ["Update a"]);
}

#[test]
fn a_plan_brings_its_flags_and_refuses_a_remote_edit_that_came_after_it() {
    let cloud = Cloud::new();
    let program = |size| {
        ["a", "b"]
            .map(|name| thing(name, &format!("name: {name}, size: {size}, value: v"), ""))
            .concat()
    };
    cloud.resources(&program(1));
    cloud.up();
    cloud.resources(&program(2));
    cloud.ok(&[SAVE, &["--refresh", "--target", "**::a"]].concat());
    cloud.forget_calls();
    cloud.put_object("a", json!({"name": "a", "size": 1, "value": "by hand"}));
    cloud.run(APPLY_UNSEEN).fails().says("`value` would change too");
    assert!(cloud.changes().is_empty());

    cloud.put_object("a", json!({"name": "a", "size": 1, "value": "v"}));
    cloud.ok(&[SAVE, &["--refresh", "--target", "**::a"]].concat());
    cloud.ok(APPLY);
    assert_eq!(cloud.changes(), ["Update a"]);
}

#[test]
fn a_step_that_rests_on_an_unknown_may_turn_out_otherwise() {
    let cloud = Cloud::new();
    let program = |size: u8| {
        let rest = format!(
            "  first: {{type: 'host:Command', properties: {{create: echo same, triggers: [{size}]}}}}
  second: {{type: 'host:Command', properties: {{create: 'echo >> runs', triggers: ['${{first.stdout}}']}}}}
  there: {{type: 'pulumi:providers:gocloud', properties: {{token: '${{first.stdout}}'}}}}\n"
        );
        thing("a", &format!("zone: z{size}"), "")
            + &thing("b", "value: '${a.address}'", "")
            + &thing("c", "size: 1", "provider: '${there}'")
            + &thing(&format!("d{size}"), &format!("size: {size}"), "provider: '${there}'")
            + &rest
    };
    cloud.resources(&program(1));
    cloud.up();
    cloud.resources(&program(2));
    (cloud.ok(SAVE))
        .says("only if the unknown turns out to differ")
        .says("c  update: a guess, as its provider's")
        .says("b  may change");
    cloud.forget_calls();
    cloud.ok(APPLY);
    let mut changes = cloud.changes();
    changes.sort();
    assert_eq!(changes, ["Create a", "Create d2", "Delete a", "Delete d1", "Update b"]);
    assert_eq!(cloud.read("runs"), "\n");
}

#[test]
fn a_terraform_replacement_follows_its_plan() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let program = |length: u8| {
        let packages = tools::terraform_packages(&["random", "local"]);
        sandbox.program(&format!(
            "{packages}resources:
  pet: {{type: 'random:Pet', properties: {{length: {length}}}}}
  note: {{type: 'local:File', properties: {{filename: note.txt, content: '${{pet.id}}'}}}}\n"
        ));
    };
    program(1);
    sandbox.ok(&["up", "--yes", "--strict"]);
    program(3);
    sandbox.ok(SAVE);
    sandbox.ok(APPLY);
    assert_eq!(sandbox.read("note.txt").split('-').count(), 3);
}

#[test]
fn a_file_that_is_no_plan_of_ours_is_refused_by_name() {
    let cloud = Cloud::new();
    cloud.one_thing("size: 1", "");
    cloud.ok(SAVE);
    let plan = cloud.read("plan.json");
    let files = [
        (plan.replace("\"plumbPlan\": 1", "\"plumbPlan\": 2"), "it has version 2"),
        (plan.replace("\"create\"", "\"craete\""), "`craete` is not a step"),
        (plan.replace("\"goal\"", "\"gaol\""), "unknown field `gaol`"),
        (plan.replace("\"custom\": true", "\"custom\": 1"), "is missing or damaged"),
        (plan[..plan.len() / 2].to_owned(), "plan.json:"),
        (r#"{"manifest": {}, "resourcePlans": {}}"#.to_owned(), "Pulumi wrote it"),
        (cloud.ok(&["stack", "export"]).stdout, "it is not a plan"),
    ];
    for (text, complaint) in files {
        cloud.write("plan.json", text);
        cloud.run(APPLY).fails().says(complaint);
    }
    cloud.write("plan.json", plan);
    cloud.run(&["stack", "import", "--file", "plan.json"]).fails();
    cloud.run(&["up", "--strict", "--skip-preview"]).fails().says("--strict");
    assert!(cloud.changes().is_empty());
}

#[test]
fn a_flag_that_is_given_again_leaves_the_plans_other_flags_in_force() {
    let cloud = Cloud::new();
    cloud.resources(&(thing("a", "size: 1", "") + &thing("b", "size: 1", "")));
    cloud.up();
    cloud.resources(&(thing("a", "size: 1", "") + &thing("b", "size: 2", "")));
    cloud.ok(&[SAVE, &["--target", "**::a", "--replace", "**::a"]].concat());
    cloud.forget_calls();
    cloud.ok(&[APPLY, &["--target", "**::a"]].concat());
    assert_eq!(cloud.changes(), ["Create a", "Delete a"]);
}

#[test]
fn a_plan_binds_outputs_and_timeouts_unless_it_is_from_before_they_were_saved() {
    let cloud = Cloud::new();
    cloud.ok(&["config", "set", "--secret", "token", "quince-88"]);
    let program = |timeout: &str, outputs: &str| {
        let a = thing("a", "name: a", &format!("customTimeouts: {{create: {timeout}}}"));
        cloud.resources(&format!(
            "{a}outputs: {{token: '${{token}}', at: '${{a.address}}', {outputs}}}\n"
        ));
    };
    program("90s", "tier: gold");
    cloud.ok(SAVE);
    cloud.assert_never_stored("quince-88");
    for (timeout, outputs, complaint) in [
        ("1s", "tier: gold", "its option `customTimeouts` is not as planned"),
        ("90s", "tier: tin", "its outputs would differ in `tier`"),
        ("90s", "rank: gold", "its outputs would differ in `tier`, `rank`"),
    ] {
        program(timeout, outputs);
        cloud.run(APPLY).fails().says(complaint);
    }
    assert!(cloud.changes().is_empty());

    let mut older = cloud.read_json("plan.json");
    older.as_object_mut().unwrap().remove("fullGoals").unwrap();
    for step in older["steps"].as_array_mut().unwrap() {
        let goal = step["goal"].as_object_mut().unwrap();
        goal.retain(|key, _| !matches!(key.as_str(), "outputs" | "customTimeouts"));
    }
    cloud.write("plan.json", older.to_string());
    cloud.ok(APPLY);

    program("90s", "tier: gold");
    cloud.ok(SAVE);
    cloud.resources(&thing("a", "name: a", "customTimeouts: {create: 90s}"));
    cloud.run(APPLY_UNSEEN).fails().says("its outputs would differ in `at`, `tier`, `token`");
    assert_eq!(cloud.ok(&["stack", "output", "rank"]).stdout, "gold\n");
}

#[test]
fn a_planned_output_may_take_the_value_that_a_write_gives_it() {
    let acme = Acme::new(Protocol::Pulumi);
    acme.habits(json!({"lowers": ["owner"], "defaults": {"schedule": {"paused": false}}}));
    acme.job(json!({"owner": "Annika", "schedule": {"cron": "daily"}}));
    let outputs = "outputs: {mail: '${a.owner}@acme', schedule: '${a.schedule}'}\n";
    acme.write("Pulumi.yaml", acme.read("Pulumi.yaml") + outputs);
    // This provider has no preview of a create, so the inputs stand in for the outputs.
    acme.ok(SAVE).says("Annika@acme");
    acme.ok(APPLY);
    acme.ok(&["stack", "output"]).says("annika@acme").says("paused");
}

#[test]
fn a_plan_binds_hooks() {
    let mut cloud = Cloud::new();
    let program = |kind: &str| {
        format!(
            r#"const pulumi = require("@pulumi/pulumi");
const hook = new pulumi.ResourceHook("audit", () => console.log("the hook ran"));
new pulumi.CustomResource("gocloud:index:Thing", "a", {{}}, {{ hooks: {{ {kind}: [hook] }} }});"#
        )
    };
    cloud.node_project(&program("afterCreate"));
    cloud.ok(SAVE);
    cloud.write("index.js", program("beforeCreate"));
    cloud.run(APPLY).fails().says("`hooks` is not as planned").never_says("the hook ran");
    cloud.write("index.js", program("afterCreate"));
    cloud.ok(APPLY_UNSEEN).says("the hook ran");
}

#[test]
fn a_resource_that_python_exports_whole_is_as_planned_and_then_unchanged() {
    let mut cloud = Cloud::new();
    cloud.python_project(
        r#"import pulumi

pulumi.export("all", [pulumi.CustomResource("gocloud:index:Thing", "a", {"size": 1, "value": None})])
"#,
    );
    cloud.ok(&["up", "--yes", "--strict"]).never_says("isPulumiResource");
    cloud.ok(&["preview"]).never_says("Outputs");
}
