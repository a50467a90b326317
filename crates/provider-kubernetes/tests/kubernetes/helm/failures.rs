//! Each failure gives its cause, leaves a valid state, and is repaired by the next `up`.

use plumb_testkit::{Json, Output, Signal, free_port, json};

use super::support::{SETTLED, UP, config_map, invalid_object, release, step_of, workload};
use crate::rig::Rig;

#[track_caller]
fn failing(rig: &Rig, resources: &Json) -> Output {
    rig.declare(resources);
    let output = rig.run(&[UP, &["--continue-on-error"]].concat()).fails();
    let state = rig.export();
    state.assert_valid();
    assert_eq!(state.pending_operations(), [] as [Json; 0]);
    output
}

#[test]
fn bad_inputs_and_charts_are_refused_before_anything_is_installed() {
    let rig = Rig::with_chart();
    rig.write("garbled/Chart.yaml", "name: [");
    rig.chart("needy", "1.0.0");
    rig.write(
        "needy/Chart.yaml",
        rig.read("needy/Chart.yaml") + "dependencies: [{name: part, version: 1.0.0}]\n",
    );
    rig.chart("faulty", "1.0.0");
    rig.write("faulty/templates/bad.yaml", "{{ .Values.no.such }}");
    rig.write("bad.yaml", "a: 1\nb: *nowhere\n");
    let files = json!([{"fn::fileAsset": "bad.yaml"}, {"fn::fileArchive": "app"}, {"fn::stringAsset": "[1]"}]);
    let asset = json!({"deep": [{"fn::stringAsset": "text"}]});
    let output = failing(
        &rig,
        &json!({
            "missing": release(json!({"chart": "./missing"})),
            "garbled": release(json!({"chart": "garbled"})),
            "needy": release(json!({"chart": "needy"})),
            "linted": release(json!({"chart": "faulty", "lint": true})),
            "faulty": release(json!({"chart": "faulty", "name": "faulty"})),
            "inputs": release(json!({"name": "--Upper", "values": asset, "valueYamlFiles": files})),
        }),
    );
    [
        "cannot load the chart `./missing`: there is no such path",
        "cannot load the chart `garbled`: cannot load Chart.yaml",
        "lacks these dependencies: part",
        "`helm lint` failed",
        "/faulty`: faulty/templates/bad.yaml:1:10",
        "the name `--Upper` must be at most 53 lower-case letters",
        "`values.deep[0]` holds an asset, which Helm cannot take",
        "bad.yaml:2:4",
        "`valueYamlFiles[1]` must be an asset, not an archive",
        "valueYamlFiles[2]:1:1: a file of values must hold a map",
    ]
    .into_iter()
    .fold(output, Output::says);
    assert_eq!(rig.export().names(), [] as [&str; 0]);

    rig.declare(&json!({"faulty": release(json!({"chart": "faulty", "name": "faulty", "values": {"no": {}}}))}));
    let without_helm = rig.plumb(&["preview"]).env("PATH", rig.root().join("provider"));
    without_helm.run().fails().says("needs the `helm` program, which is not on PATH");
    rig.write_script("old/helm", "#!/bin/sh\necho v3.19.0\n");
    let path = std::env::join_paths([rig.path("old"), rig.root().join("provider")]).unwrap();
    rig.plumb(&["preview"])
        .env("PATH", path)
        .run()
        .fails()
        .says("`helm` is v3.19.0, but a release needs Helm 4");
    rig.ok(UP);
    assert_eq!(rig.revisions("faulty"), ["deployed"]);
}

#[test]
fn a_failed_install_or_upgrade_is_kept_and_repaired() {
    let rig = Rig::with_chart();
    rig.helm(&["install", "foreign", "./app"]);
    rig.write("invalid.json", json!({"objects": [invalid_object()]}).to_string());
    rig.command("helm", &["install", "abandoned", "./app", "-f", "invalid.json"]).run().fails();
    let of = |name: &str, objects: Json, mut options: Json| {
        options["name"] = name.into();
        options["values"] = json!({"objects": objects});
        release(options)
    };
    let output = failing(
        &rig,
        &json!({
            "rejected": of("rejected", json!([invalid_object()]), json!({})),
            "slow": of("slow", json!([workload("Job", "slow")]), json!({"timeout": 10, "waitForJobs": true})),
            "hasty": of("hasty", json!([workload("Job", "hasty")]), json!({})),
            "atomic": of("atomic", json!([invalid_object()]), json!({"atomic": true})),
            "foreign": of("foreign", json!([]), json!({})),
            "abandoned": of("abandoned", json!([]), json!({})),
        }),
    );
    output
        .says("must be between 1 and 65535")
        .says(&format!("while waiting for Job {}/slow, which is not completed", rig.namespace))
        .says("/foreign`: it already exists")
        .says("set `replace`");
    let state = rig.export();
    let mut names = state.names();
    names.sort_unstable();
    assert_eq!(names, ["hasty", "rejected", "slow"]);
    assert_eq!(state.resource("rejected")["outputs"]["status"]["status"], "failed");
    assert_eq!(rig.revisions("atomic").len(), 0);

    let sound = |objects: &dyn Fn(&str) -> Json| {
        json!({
            "rejected": of("rejected", objects("rejected"), json!({})),
            "slow": of("slow", objects("slow"), json!({"cleanupOnFail": true})),
            "atomic": of("atomic", objects("atomic"), json!({"atomic": true})),
            "abandoned": of("abandoned", json!([]), json!({"replace": true})),
        })
    };
    rig.deploy(&sound(&|_| json!([])));
    assert_eq!(rig.revisions("rejected"), ["superseded", "deployed"]);
    assert_eq!(rig.revisions("abandoned").last().unwrap(), "deployed");

    failing(&rig, &sound(&|name| json!([config_map(&format!("{name}-added")), invalid_object()])));
    let is_left = ["rejected", "slow"]
        .map(|name| rig.find("v1", &format!("configmaps/{name}-added")).is_some());
    assert_eq!(is_left, [true, false]);
    assert_eq!(rig.revisions("atomic"), ["superseded", "failed", "deployed"]);
    rig.deploy(&sound(&|_| json!([])));
    rig.ok(SETTLED);
    assert_eq!(rig.revisions("rejected").last().unwrap(), "deployed");
    assert_eq!(rig.revisions("foreign"), ["deployed"]);
}

#[test]
fn a_cancelled_install_is_recorded_and_a_killed_upgrade_is_reported() {
    let rig = Rig::with_chart();
    let with = |objects: Json| json!({"web": release(json!({"name": "web", "values": {"objects": objects}}))});
    rig.declare(&with(json!([workload("Deployment", "web")])));
    let mut up = rig.spawn(UP);
    up.wait_for_output("objects to be ready");
    up.signal(Signal::INT);
    up.wait().fails();
    assert_eq!(rig.revisions("web"), ["failed"]);
    assert_eq!(rig.export().resource("web")["outputs"]["status"]["status"], "failed");
    rig.deploy(&with(json!([])));

    rig.declare(&with(json!([workload("Deployment", "web")])));
    let mut up = rig.spawn(UP);
    up.wait_for_output("objects to be ready");
    up.kill();
    rig.assert_no_processes();
    rig.declare(&with(json!([config_map("other")])));
    rig.run(UP).fails().says("it is `pending-upgrade`").says("helm rollback web");
    assert_eq!(rig.revisions("web").last().unwrap(), "pending-upgrade");
    rig.helm(&["rollback", "web"]);
    rig.ok(UP);
    rig.installed("other");
}

#[test]
fn an_unreachable_cluster_or_an_expired_token_loses_nothing() {
    let rig = Rig::with_chart();
    let with =
        |size: u32| json!({"web": release(json!({"name": "web", "values": {"size": size}}))});
    rig.deploy(&with(1));
    let switched = |name: &str, arguments: &[&str]| rig.plumb(arguments).env(name, "true").run();
    let (skip, delete) = ("PULUMI_K8S_SKIP_UPDATE_UNREACHABLE", "PULUMI_K8S_DELETE_UNREACHABLE");
    let (refresh, destroy) =
        (["refresh", "--yes", "--skip-preview"], ["destroy", "--yes", "--skip-preview"]);

    let mut expired = rig.kubeconfig();
    expired["users"][0]["user"]["token"] = "expired".into();
    rig.set_kubeconfig(&expired);
    failing(&rig, &with(2)).says("cannot upgrade the release").says("may have expired");
    switched(delete, &refresh).fails().says("401 Unauthorized");
    switched(delete, &destroy).fails().says("401 Unauthorized");

    let mut unreachable = rig.kubeconfig();
    unreachable["clusters"][0]["cluster"]["server"] =
        format!("https://127.0.0.1:{}", free_port()).into();
    rig.set_kubeconfig(&unreachable);
    assert_eq!(step_of(&rig.plan(&[]), "web"), "update values.size:config_changed");
    rig.run(UP).fails().says("is unreachable");
    rig.run(&refresh).fails().says("cannot read the release").says("is unreachable");
    switched(skip, SETTLED)
        .succeeds()
        .says("the release was not read")
        .says("the release stays as it is");
    switched(delete, &destroy).fails().says("cannot uninstall the release");
    let plan = switched(delete, &["preview", "--refresh", "--json"]).succeeds().json();
    assert_eq!(step_of(&plan, "web"), "create :remote_deleted");
    rig.write(rig.root().join("kubeconfig"), "");
    assert_eq!(step_of(&rig.plan(&[]), "web"), "update values.size:config_changed");

    rig.set_kubeconfig(&rig.kubeconfig());
    rig.ok(UP);
    assert_eq!((rig.rendered("web")["size"].clone(), rig.revisions("web").len()), (2.into(), 2));
}
