use super::step;
use crate::pulumi_providers::cloud::{Cloud, UP, thing};

/// `inner` and `guarded` are declared inside an `apply`, and take nothing from its value.
fn javascript(zone: &str, rest: &str) -> String {
    format!(
        r#"const pulumi = require("@pulumi/pulumi");
const thing = (name, inputs, options) =>
  new pulumi.CustomResource("gocloud:index:Thing", name, {{ ...inputs, address: undefined }}, options);
const net = thing("net", {{ zone: "{zone}" }});
net.address.apply(() => {{
  thing("inner", {{ size: 1 }});
  thing("guarded", {{ size: 2 }}, {{ protect: true }});
}});
{rest}"#
    )
}

#[test]
fn a_resource_inside_an_apply_is_marked_unknown_and_a_removed_one_is_still_deleted() {
    let mut cloud = Cloud::new();
    let others = r#"thing("dropped", { value: net.address }); thing("old", { size: 7 });"#;
    cloud.node_project(&javascript("a", others));
    cloud.up();
    cloud.write("index.js", javascript("b", r#"thing("fresh", { size: 7 });"#));
    let plan = cloud.ok(&["preview", "--json", "--save-plan", "plan.json"]);
    let plan = plan
        .says("may keep, change or delete `guarded`, `inner`")
        .says(r#"{ name: \"old\" }"#)
        .json();
    for name in ["inner", "guarded"] {
        assert_eq!(
            (&step(&plan, name)["op"], &step(&plan, name)["unseen"]),
            (&"same".into(), &true.into())
        );
    }
    assert_eq!(step(&plan, "dropped")["op"], "delete");
    assert_eq!(plan["changeSummary"]["delete"], 2);

    cloud.forget_calls();
    cloud.ok(&["up", "--yes", "--plan", "plan.json"]).says("? 2 not known, and may be deleted");
    let mut changes = cloud.changes();
    changes.sort();
    assert_eq!(
        changes,
        ["Create fresh", "Create net", "Delete dropped", "Delete net", "Delete old"]
    );

    // Once it has left the program, protection refuses the preview as ever.
    cloud.write("index.js", javascript("c", "").replace("thing(\"guarded\"", "// "));
    cloud.run(&["preview"]).fails().says("`guarded` cannot be deleted").never_says("to delete");
}

#[test]
fn strict_stops_at_a_resource_that_the_preview_could_not_see() {
    let mut cloud = Cloud::new();
    cloud.python_project(
        r#"import pulumi

net = pulumi.CustomResource("gocloud:index:Thing", "net", {"name": "net"})
net.id.apply(lambda _: pulumi.CustomResource("gocloud:index:Thing", "inner", {}))
"#,
    );
    cloud.run(&["up", "--yes", "--strict"]).fails().says("`inner` departs from the plan");
    assert_eq!(cloud.objects(), ["net"]);
}

#[test]
fn the_children_of_a_component_whose_provider_is_unknown_are_marked() {
    let cloud = Cloud::new();
    let program = |zone: &str| {
        let rest =
            "  there: {type: 'pulumi:providers:gocloud', properties: {token: '${a.address}'}}
  site: {type: 'gocloud:Site', properties: {content: hi}, options: {provider: '${there}'}}\n";
        cloud.resources(&(thing("a", &format!("zone: {zone}"), "") + rest));
    };
    program("x");
    cloud.ok(UP);
    program("y");
    cloud
        .ok(&["preview"])
        .says("site-page  not known: the update may keep")
        .never_says("to delete");
}

#[test]
fn a_components_apply_under_a_yaml_program_shows_no_false_delete_and_hides_no_protection() {
    let mut cloud = Cloud::new();
    cloud.write("boxes/PulumiPlugin.yaml", "runtime: python\n");
    cloud.write(
        "boxes/__main__.py",
        r#"from typing import TypedDict
import pulumi
from pulumi.provider.experimental import component_provider_host

class BoxArgs(TypedDict):
    text: pulumi.Input[str]

class Box(pulumi.ComponentResource):
    def __init__(self, name: str, args: BoxArgs, opts: pulumi.ResourceOptions | None = None):
        super().__init__("boxes:index:Box", name, {}, opts)
        inputs, inside = {"path": "inner", "content": ""}, pulumi.ResourceOptions(parent=self)
        pulumi.Output.from_input(args["text"]).apply(
            lambda _: pulumi.CustomResource("host:index:File", "inner", inputs, inside))

component_provider_host(name="boxes", components=[Box])
"#,
    );
    cloud.link_python_sdk("boxes/venv", plumb_testkit::languages::Sdk::Current);
    let program = |word: &str, rest: &str| {
        cloud.program(&format!(
            "packages:
  boxes: ./boxes
resources:
  echo: {{type: 'host:Command', properties: {{create: echo {word}}}}}
  box: {{type: 'boxes:Box', properties: {{text: '${{echo.stdout}}'}}}}
{rest}"
        ))
    };
    let guarded = "  guarded: {type: 'host:Password', options: {protect: true}}\n";
    program("a", guarded);
    cloud.ok(UP);
    program("b", guarded);
    let plan = cloud.ok(&["preview", "--json", "--save-plan", "plan.json"]).json();
    assert_eq!(step(&plan, "inner")["unseen"], true);
    cloud.ok(&["up", "--skip-preview", "--plan", "plan.json"]);
    assert!(cloud.exists("inner"));

    program("b", "");
    cloud.run(&["preview"]).fails().says("`guarded` cannot be deleted");
}

#[test]
fn a_resource_that_moves_into_a_new_resources_apply_is_marked_and_a_removed_one_is_not() {
    let mut cloud = Cloud::new();
    let program = |body: &str| {
        format!(
            r#"const pulumi = require("@pulumi/pulumi");
const thing = (name, options) => new pulumi.CustomResource("gocloud:index:Thing", name, {{}}, options);
{body}"#
        )
    };
    let moved = r#"thing("child", { parent: thing("moved", { protect: true }) });"#;
    let word = r#"new pulumi.CustomResource("host:index:Password", "word", {});"#;
    cloud.node_project(&program(&format!("{moved} {word}")));
    cloud.up();

    let in_apply = format!(
        "new pulumi.CustomResource('host:index:Directory', 'net', {{ path: 'net' }})\n  .id.apply(() => {{ {moved} }});\n// {word}"
    );
    cloud.write("index.js", program(&in_apply));
    let plan = cloud.ok(&["preview", "--json", "--save-plan", "plan.json"]).json();
    for name in ["moved", "child"] {
        assert_eq!(step(&plan, name)["unseen"], true, "{name}");
    }
    assert_eq!(step(&plan, "word")["op"], "delete");
    assert!(step(&plan, "word")["reasons"][0]["note"].is_null());
    assert_eq!(plan["changeSummary"]["delete"], 1);
    cloud.forget_calls();
    cloud.ok(&["up", "--skip-preview", "--plan", "plan.json"]);
    assert!(cloud.changes().is_empty());

    // The source cannot tell which name this is.
    let computed = "thing('late').id.apply(() => thing(['mov', 'ed'].join('')));";
    cloud.write("index.js", program(computed));
    (cloud.ok(&["preview", "--ignore-protect"]))
        .says("moved  delete  # no longer in the program, or declared in an `apply` that waits")
        .says("net  delete  # no longer in the program (config_changed)");
}
