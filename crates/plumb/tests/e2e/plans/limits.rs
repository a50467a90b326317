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
