//! What a plan shows: unknowns, values and drift.

use plumb_testkit::json;

use super::support::{SETTLED, UP, release, step_of};
use crate::rig::Rig;

/// The lines with a value beneath a release in a plan, without their reasons.
fn lines_of(plan: &str, name: &str) -> Vec<String> {
    let lines = plan.lines().skip_while(|line| !line.contains(&format!("Release {name} "))).skip(1);
    let beneath = lines.take_while(|line| !line.is_empty() && !line.contains('─'));
    let texts =
        beneath.map(|line| line.trim_start_matches([' ', '│']).split("  #").next().unwrap());
    texts.filter(|text| *text != "~ values:").map(str::to_owned).collect()
}

#[test]
fn an_unknown_shows_as_exactly_one_line() {
    let rig = Rig::with_chart();
    rig.write("values.yaml", "fromFile: {kept: true}\n");
    let program = |round: u32| {
        let files = json!([{"fn::fileAsset": "values.yaml"}]);
        let null_file = json!([{"fn::stringAsset": "a: null"}]);
        let mut absent =
            json!({"name": "absent", "allowNullValues": true, "valueYamlFiles": null_file});
        let mut nulls = json!({"name": "nulls", "valueYamlFiles": null_file});
        if round > 0 {
            for inputs in [&mut absent, &mut nulls] {
                inputs["values"] = json!({"a": "${word.stdout}", "b": "${word.stdout}"});
            }
            nulls["description"] = "${word.stdout}".into();
        }
        let values = json!({"replicaCount": "${word.stdout}", "image": {"tag": "1"}});
        json!({
            "word": {"type": "host:Command", "properties": {"create": format!("printf word{round}"), "triggers": [round]}},
            "password": {"type": "host:Password", "properties": {"length": 20 + round}},
            "described": release(json!({"name": "described", "description": "${password.result}", "valueYamlFiles": files})),
            "nested": release(json!({"name": "nested", "values": values, "valueYamlFiles": files})),
            "named": release(json!({"name": "${word.stdout}", "values": {"a": 1}, "valueYamlFiles": files})),
            "absent": release(absent),
            "nulls": release(nulls),
            "report": {"type": "host:File", "properties": {"path": "report", "content": "${nested.status.status}"}},
            "listing": {"type": "host:File", "properties": {"path": "listing", "content": {"fn::toJSON": "${nested.resourceNames}"}}},
        })
    };
    rig.deploy(&program(0)).says("`allowNullValues` no longer matters");
    rig.declare(&program(1));

    let text = rig.ok(&["preview"]).stdout;
    assert_eq!(lines_of(&text, "described"), ["~ description: [secret] => [secret]"], "{text}");
    assert_eq!(lines_of(&text, "nested"), [r#"~ replicaCount: "word0" => [unknown]"#], "{text}");
    assert_eq!(
        lines_of(&text, "named"),
        [r#"~ name: "word0" => [unknown]  (forces replacement)"#],
        "{text}"
    );
    let plan = rig.plan(&[]);
    for (name, step) in [
        ("described", "update description:unknown"),
        ("nested", "update values.replicaCount:unknown"),
        ("named", "replace name:dependency_replaced"),
        ("absent", "update values.a:unknown values.b:unknown"),
        ("nulls", "update description:unknown values.a:unknown values.b:unknown"),
        ("report", "update content:unknown"),
        ("listing", "update content:unknown"),
    ] {
        assert_eq!(step_of(&plan, name), step, "{text}");
    }
    assert_eq!(rig.revisions("nested"), ["deployed"]);

    rig.ok(UP);
    assert_eq!((rig.revisions("word0").len(), rig.revisions("word1").len()), (0, 1));
    assert_eq!(rig.rendered("nested")["fromFile"], json!({"kept": true}));
}

#[test]
fn files_merge_in_order_and_every_edit_of_the_values_takes_effect() {
    let rig = Rig::with_chart();
    rig.write("first.yaml", "map: {a: 1, b: 1}\nlist: [1, 2]\nflag: yes\n");
    let files = json!([{"fn::fileAsset": "first.yaml"}, {"fn::stringAsset": "map: {b: 2, c: 2}\nlist: [3]"}]);
    let odd = "a,b=c\\ \"on\"\n---\n\u{85}\u{2028}\u{7f} {{ x }} 🙂";
    let values = json!({"map": {"c": 3}, "text": "ODD", "large": 12345678901i64});
    let program =
        json!({"web": release(json!({"name": "web", "valueYamlFiles": files, "values": values}))});
    let escaped = r#"a,b=c\\ \"on\"\n---\n\u0085\u2028\u007f {{ x }} 🙂"#;
    rig.yaml(&format!("resources: {program:#}\n").replace("ODD", escaped));
    rig.ok(UP);
    let expected = json!({
        "colour": "grey", "flag": true, "large": 12345678901i64, "list": [3], "map": {"a": 1, "b": 2, "c": 3}, "text": odd,
    });
    assert_eq!(rig.rendered("web"), expected);
    rig.ok(SETTLED);

    // A YAML program leaves out a literal null, but a file keeps it.
    let with = |file: &str| json!({"web": release(json!({"name": "web", "valueYamlFiles": [{"fn::stringAsset": file}]}))});
    rig.deploy(&with("last: 1"));
    rig.deploy(&with("{last: 1, colour: null}"));
    assert_eq!(rig.rendered("web"), json!({"last": 1}));
    rig.ok(SETTLED);
    rig.deploy(&with("last: 1"));
    assert_eq!(rig.rendered("web"), json!({"colour": "grey", "last": 1}));
    rig.deploy(&json!({"web": release(json!({"name": "web"}))}));
    assert_eq!(rig.rendered("web"), json!({"colour": "grey"}));

    rig.write("app/values.yaml", "colour: red\n");
    rig.ok(SETTLED).says("the chart's files have changed but its version has not");
    rig.chart("app", "1.1.0");
    assert_eq!(step_of(&rig.plan(&[]), "web"), "update version:config_changed");
    let mut pinned = release(json!({"name": "web"}));
    pinned["options"] = json!({"ignoreChanges": ["version"]});
    rig.declare(&json!({"web": pinned}));
    assert_eq!(step_of(&rig.plan(&[]), "web"), "same");
}

#[test]
fn changes_made_with_helm_are_drift_and_are_put_right() {
    let rig = Rig::with_chart();
    let program = json!({
        "edited": release(json!({"name": "edited", "values": {"size": 1}})),
        "removed": release(json!({"name": "removed"})),
        "reusing": release(json!({"name": "reusing", "reuseValues": true, "values": {"size": 1}})),
    });
    rig.deploy(&program);
    rig.helm(&["upgrade", "edited", "./app", "--set", "size=2,extra=3"]);
    rig.helm(&["upgrade", "reusing", "./app", "--set", "size=1,extra=3"]);
    rig.helm(&["uninstall", "removed"]);
    let edit = json!({"data": {"version": "by hand"}});
    rig.cluster.request("PATCH", &rig.path_of("v1", "configmaps/edited"), &edit).succeeds();

    let plan = rig.plan(&["--refresh"]);
    assert_eq!(
        step_of(&plan, "edited"),
        "update values.extra:remote_changed values.size:remote_changed"
    );
    assert_eq!(step_of(&plan, "removed"), "create :remote_deleted");
    assert_eq!(step_of(&plan, "reusing"), "same");
    rig.ok(&[UP, &["--refresh"]].concat());
    assert_eq!(rig.rendered("edited"), json!({"colour": "grey", "size": 1}));
    assert_eq!(rig.installed("edited")["data"]["version"], "1.0.0");
    assert_eq!(rig.revisions("removed"), ["deployed"]);
    rig.ok(SETTLED);

    rig.helm(&["uninstall", "edited", "--keep-history"]);
    let mut edited = program;
    edited["edited"]["properties"]["values"]["size"] = 4.into();
    rig.deploy(&edited).says("installed instead of upgraded");
    assert_eq!(rig.rendered("edited")["size"], 4);
}

#[test]
fn a_charts_definition_and_its_custom_resource_deploy_in_one_run() {
    let rig = Rig::with_chart();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "gadgets.charts.example.com"},
        "spec": {
            "group": "charts.example.com", "scope": "Namespaced",
            "names": {"kind": "Gadget", "plural": "gadgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    rig.write("app/crds/gadget.yaml", definition.to_string());
    rig.deploy(&json!({"without": release(json!({"skipCrds": true}))}));
    let path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.charts.example.com";
    assert_eq!(rig.cluster.get(path), None);

    let group = json!({"objs": [{
        "apiVersion": "charts.example.com/v1", "kind": "Gadget", "metadata": {"name": "one"}, "spec": {"size": 3},
    }]});
    rig.declare(&json!({
        "operator": release(json!({})),
        "gadgets": {"type": "kubernetes:yaml/v2:ConfigGroup", "properties": group, "options": {"dependsOn": ["${operator}"]}},
    }));
    rig.ok(&["up", "--yes"]);
    assert_eq!(rig.find("charts.example.com/v1", "gadgets/one").unwrap()["spec"]["size"], 3);
}

#[test]
fn a_release_can_be_planned_while_its_cluster_is_unknown() {
    let rig = Rig::with_chart();
    let program = |round: u32| {
        let command = json!({"create": "printf test", "triggers": [round]});
        let settings = json!({"context": "${context.stdout}", "clusterIdentifier": "same"});
        let mut web = release(json!({"name": "web", "values": {"size": 1}}));
        web["options"] = json!({"provider": "${cluster}"});
        json!({
            "context": {"type": "host:Command", "properties": command},
            "cluster": {"type": "pulumi:providers:kubernetes", "properties": settings},
            "web": web,
        })
    };
    rig.declare(&program(0));
    rig.ok(&["up", "--yes"]);
    rig.declare(&program(1));
    rig.ok(&["up", "--yes"])
        .says("this step is a guess")
        .never_says("atomic")
        .says("timeout: 300  # follows from cluster (unknown)");
    assert_eq!(rig.revisions("web"), ["deployed"]);
}
