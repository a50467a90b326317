//! What is particular to jobs, pipelines and pools, lookups, and plans with unknown values.

use serde_json::{Value as Json, json};

use crate::site::{RUNTIME, Site, UP_REFRESHED};

#[test]
fn a_long_job_that_comes_back_in_pages_and_in_another_order_converges() {
    let site = Site::new();
    let many = |count, item: fn(String) -> Json| {
        Json::from_iter((0..count).rev().map(|index| item(format!("key{index:03}"))))
    };
    let job = json!({
        "tasks": many(250, |key| json!({
            "taskKey": key,
            "notebookTask": {"notebookPath": "/a"},
            "dependsOn": [{"taskKey": "z"}, {"taskKey": "a"}],
        })),
        "parameters": many(101, |key| json!({"name": key, "default": ""})),
        "environments": many(101, |key| json!({"environmentKey": key})),
        "jobClusters": many(101, |key| json!({"jobClusterKey": key, "serverlessComputeId": "a"})),
        "webhookNotifications": {"onFailure": [{"id": "z"}, {"id": "a"}]},
    });
    site.declare("job", "Job", job);
    site.up();
    assert_eq!(
        site.fake.take_requests().iter().filter(|it| it.route.ends_with("jobs/get")).count(),
        3
    );
    site.change("job", |it| it["tasks"].as_array_mut().unwrap().rotate_left(7));
    site.ok(&["preview", "--refresh", "--expect-no-changes"]);
    let id = site.ids()["job"].clone();
    site.edit("job", &id, json!({"/tasks/249/notebook_task/notebook_path": "/b"}));
    let changes = Vec::from_iter(site.plan().into_iter().filter(|line| !line.contains(": skip")));
    assert_eq!(
        changes,
        ["job tasks[taskKey=\"key249\"].notebookTask.notebookPath: update, remote_changed"]
    );
    site.ok(UP_REFRESHED);
    assert_eq!(site.settings("job", &id)["tasks"][249]["notebook_task"]["notebook_path"], "/a");
}

#[test]
fn what_an_edit_cannot_change_or_clear_is_handled_for_pools_pipelines_and_permissions() {
    let site = Site::new();
    let may = |level| json!([{"groupName": "analysts", "permissionLevel": level}]);
    site.declare(
        "pool",
        "InstancePool",
        json!({
            "instancePoolName": "a",
            "nodeTypeId": "small",
            "customTags": {"a": "b"},
            "maxCapacity": 3,
        }),
    );
    site.declare("pipeline", "Pipeline", json!({"name": "a"}));
    site.declare("job", "Job", json!({"accessControlList": may("CAN_VIEW")}));
    site.up();
    let first = site.ids();

    site.change("pool", |it| (it["customTags"], it["maxCapacity"]) = (json!(null), json!(null)));
    site.change("pipeline", |it| it["development"] = json!(true));
    site.change("job", |it| it["accessControlList"] = may("CAN_MANAGE"));
    site.up();
    let pool = site.settings("pool", &first["pool"]);
    assert_eq!([&pool["custom_tags"], &pool["max_capacity"]], [&json!(null); 2]);
    assert_eq!(
        site.by_hand(json!(["permissions", first["job"]])),
        json!({"analysts": "CAN_MANAGE", "tester@example.com": "IS_OWNER"})
    );
    assert_eq!(site.ids(), first);

    site.change("pool", |it| it["nodeTypeId"] = json!("large"));
    site.change("pipeline", |it| it["storage"] = json!("dbfs:/elsewhere"));
    site.ok(&["preview"]).says("2 to replace").says("deletes first").says("drops its tables");
    site.up();
    assert_eq!(site.fake.objects(), 3);
    site.assert_settled();

    site.writes();
    site.change("pipeline", |it| it["cascadeOnDestroy"] = json!(false));
    site.up();
    assert_eq!(site.verbs(), [""; 0]);
    site.ok(&["destroy", "--yes"]).never_says("drops its tables");
    let delete = site.writes().into_iter().find(|it| it.route.starts_with("DELETE")).unwrap();
    assert_eq!(delete.content, json!({"cascade": "false"}));
}

#[test]
fn lookups_follow_pages_and_want_exactly_one_match() {
    let site = Site::new();
    let mut ids = json!({});
    for name in (0..100).map(|index| format!("other {index}")).chain(["it's last".to_owned()]) {
        ids["cluster"] =
            site.create("cluster", json!({"cluster_name": name, "spark_version": RUNTIME})).into();
        ids["job"] = site.create("job", json!({"name": name})).into();
        ids["pipeline"] = site.create("pipeline", json!({"name": name})).into();
    }
    ids["policy"] = site.create("policy", json!({"name": "it's last"})).into();
    ids["instancePool"] =
        site.create("pool", json!({"instance_pool_name": "it's last", "node_type_id": "a"})).into();
    let find = |kind: &str, key: &str| json!({"fn::invoke": {"function": format!("databricks-native:get{kind}"), "arguments": {"name": "it's last"}, "return": format!("{key}Id")}});
    let kinds = [
        ("Cluster", "cluster"),
        ("Job", "job"),
        ("Pipeline", "pipeline"),
        ("ClusterPolicy", "policy"),
        ("InstancePool", "instancePool"),
    ];
    let outputs = Json::from_iter(kinds.map(|(kind, key)| (key, find(kind, key))));
    site.program(&format!("plumb: {{providers: [databricks-native]}}\noutputs: {outputs}\n"));
    site.up();
    assert_eq!(site.outputs(), ids);
    site.create("job", json!({"name": "it's last"}));
    site.run(&["preview"]).fails().says("more than one job is named `it's last`");
    site.write("Pulumi.yaml", site.read("Pulumi.yaml").replace("it's last", "absent"));
    site.run(&["preview"]).fails().says("is named `absent`");
}

#[test]
fn an_unknown_value_shows_as_one_line_and_an_unknown_host_still_previews() {
    let site = Site::new();
    let task = |key: &str| {
        json!({
            "taskKey": key,
            "newCluster": {"sparkVersion": RUNTIME, "sparkConf": {"a.b": "1", "c": "2"}},
        })
    };
    site.declare("secret", "Job", json!({"description": "old", "tasks": [task("z"), task("a")]}));
    site.declare("nested", "Job", json!({"tasks": [task("z"), task("a")]}));
    site.declare("pool", "InstancePool", json!({"instancePoolName": "a", "nodeTypeId": "small"}));
    site.up();
    site.declare("password", "host:Password", json!({"length": 20}));
    site.declare("command", "host:Command", json!({"create": "printf large"}));
    site.change("secret", |it| it["description"] = json!("${password.result}"));
    site.change("nested", |it| {
        it["tasks"][0]["newCluster"]["sparkConf"]["a.b"] = json!("${command.stdout}")
    });
    site.change("pool", |it| it["nodeTypeId"] = json!("${command.stdout}"));
    assert_eq!(
        site.plan(),
        [
            "command : create, config_changed",
            "nested tasks[taskKey=\"z\"].newCluster.sparkConf[\"a.b\"]: update, unknown",
            "password : create, config_changed",
            "pool : replace, unknown",
            "pool nodeTypeId: replace, unknown",
            "secret description: update, unknown",
        ]
    );
    let shown = site.ok(&["preview"]).stdout;
    assert_eq!(shown.lines().filter(|line| line.contains(" => ")).count(), 3, "{shown}");
    let said = site.up().text();
    let secret =
        site.settings("job", &site.ids()["secret"])["description"].as_str().unwrap().to_owned();
    assert_eq!(
        (secret.len(), said.contains(&secret), site.files_containing(&secret).len()),
        (20, false, 0)
    );
    site.assert_settled();

    let resources = json!({
        "address": {"type": "host:Command", "properties": {"create": format!("printf {}", site.fake.host())}},
        "workspace": {"type": "pulumi:providers:databricks-native", "properties": {"host": "${address.stdout}"}},
        "job": {"type": "databricks-native:Job", "options": {"provider": "${workspace}"}},
    });
    site.program(&format!("plumb: {{providers: [databricks-native]}}\nresources: {resources}\n"));
    site.ok(&["stack", "init", "later"]);
    site.plumb(&["up", "--yes"]).without_env("DATABRICKS_HOST").run().succeeds();
    assert_eq!(site.fake.objects(), 4);
}

#[test]
fn mistakes_in_a_cluster_are_reported_before_anything_is_sent() {
    let site = Site::new();
    site.declare("it", "Cluster", json!({"numWorkers": 1, "autoscale": {"maxWorkers": 2}}));
    site.run(&["up", "--yes"])
        .fails()
        .says("`sparkVersion` is required without a policy")
        .says("`autoscale` excludes");
    site.declare(
        "it",
        "Job",
        json!({"tasks": [{"taskKey": "a", "runIf": "ALL_SUCESS", "runJobTask": {"jobId": "x"}}]}),
    );
    site.run(&["up", "--yes"])
        .fails()
        .says("tasks[0].runIf")
        .says("ALL_SUCCESS")
        .says("runJobTask.jobId");
    assert_eq!(site.fake.take_requests().len(), 0);
}
