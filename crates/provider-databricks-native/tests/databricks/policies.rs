//! What a cluster policy adds is no change, and everything else is.

use serde_json::{Value as Json, json};

use crate::site::{RUNTIME, Site, UP, UP_REFRESHED, fixed};

fn definition() -> Json {
    json!({
        "spark_version": fixed(RUNTIME),
        "custom_tags.Team": fixed("a"),
        "custom_tags.Size": {"type": "allowlist", "values": ["small", "large"], "defaultValue": "small"},
    })
}

fn with_policy() -> Site {
    let site = Site::new();
    site.declare("policy", "ClusterPolicy", json!({"name": "rules", "definition": definition()}));
    site
}

#[test]
fn fixed_values_always_apply_and_defaults_only_with_the_flag_in_all_five_places() {
    let site = with_policy();
    let variants = [
        ("Plain", json!({"policyId": "${policy.id}"})),
        ("Flagged", json!({"policyId": "${policy.id}", "applyPolicyDefaultValues": true})),
    ];
    for (suffix, spec) in &variants {
        let tasks = json!([
            {"taskKey": "single", "newCluster": spec},
            {"taskKey": "loop", "forEachTask": {"inputs": "[1]", "task": {"taskKey": "inner", "newCluster": spec}}},
        ]);
        site.declare(&format!("cluster{suffix}"), "Cluster", spec.clone());
        site.declare(
            &format!("job{suffix}"),
            "Job",
            json!({
                "tasks": tasks,
                "jobClusters": [{"jobClusterKey": "shared", "newCluster": spec}],
            }),
        );
        site.declare(&format!("pipeline{suffix}"), "Pipeline", json!({"clusters": [spec]}));
    }
    site.up();
    site.assert_settled();

    let (ids, mut skips) = (site.ids(), Vec::new());
    for (suffix, tags) in
        [("Plain", json!({"Team": "a"})), ("Flagged", json!({"Team": "a", "Size": "small"}))]
    {
        let [cluster, job, pipeline] = ["cluster", "job", "pipeline"]
            .map(|kind| site.settings(kind, &ids[&format!("{kind}{suffix}")]));
        for (name, path, spec) in [
            ("cluster", "", &cluster),
            ("job", "tasks[taskKey=\"single\"].newCluster.", &job["tasks"][1]["new_cluster"]),
            (
                "job",
                "tasks[taskKey=\"loop\"].forEachTask.task.newCluster.",
                &job["tasks"][0]["for_each_task"]["task"]["new_cluster"],
            ),
            (
                "job",
                "jobClusters[jobClusterKey=\"shared\"].newCluster.",
                &job["job_clusters"][0]["new_cluster"],
            ),
        ] {
            assert_eq!(
                (&spec["custom_tags"], &spec["spark_version"]),
                (&tags, &json!(RUNTIME)),
                "{suffix} {path}"
            );
            let fields = tags
                .as_object()
                .unwrap()
                .keys()
                .map(|tag| format!("customTags.{tag}"))
                .chain(["sparkVersion".into()]);
            skips.extend(
                fields.map(|field| format!("{name}{suffix} {path}{field}: skip, remote_addition")),
            );
        }
        let mut written = pipeline["clusters"][0].as_object().unwrap().clone();
        written.retain(|key, _| key != "apply_policy_default_values");
        assert_eq!(Json::Object(written), json!({"policy_id": ids["policy"]}));
    }
    skips.sort();
    assert_eq!(site.plan(), skips);
}

#[test]
fn all_five_places_converge_under_opentofu_with_the_flag_and_without() {
    let site = Site::bare();
    let policy = site.create_policy(definition());
    for (flag, tags) in
        [(json!(true), json!({"Team": "a", "Size": "small"})), (json!(null), json!({"Team": "a"}))]
    {
        let spec = json!({"policy_id": policy, "apply_policy_default_values": flag});
        let tasks = json!([
            {"task_key": "single", "new_cluster": spec},
            {"task_key": "loop", "for_each_task": {"inputs": "[1]", "task": {"task_key": "inner", "new_cluster": spec}}},
        ]);
        let shared = json!([{"job_cluster_key": "shared", "new_cluster": spec}]);
        site.configure_tofu(&[
            ("job", "Job", json!({"tasks": tasks, "job_clusters": shared})),
            ("pipeline", "Pipeline", json!({"clusters": [spec]})),
            ("cluster", "Cluster", spec),
        ]);
        site.tofu_converges();
        let [cluster, job] =
            ["cluster", "job"].map(|kind| site.settings(kind, &site.tofu_ids()[kind]));
        for place in ["/tasks/1", "/tasks/0/for_each_task/task", "/job_clusters/0"] {
            assert_eq!(job.pointer(place).unwrap()["new_cluster"]["custom_tags"], tags, "{place}");
        }
        assert_eq!(cluster["custom_tags"], tags);
    }
}

#[test]
fn an_addition_under_a_policy_is_skipped_and_edits_removals_and_other_additions_are_not() {
    let site = with_policy();
    site.declare(
        "governed",
        "Cluster",
        json!({"policyId": "${policy.id}", "customTags": {"Edited": "ours", "Removed": "soon"}}),
    );
    site.declare("free", "Cluster", json!({"sparkVersion": RUNTIME}));
    site.up();
    let ids = site.ids();
    site.edit("cluster", &ids["governed"], json!({"/custom_tags/Edited": "theirs"}));
    site.edit("cluster", &ids["free"], json!({"/custom_tags/Added": "theirs"}));
    site.change("governed", |it| it["customTags"] = json!({"Edited": "ours"}));
    assert_eq!(
        site.plan(),
        [
            "free customTags.Added: update, remote_changed",
            "governed customTags.Edited: update, remote_changed",
            "governed customTags.Removed: update, config_changed",
            "governed customTags.Team: skip, remote_addition",
            "governed sparkVersion: skip, remote_addition",
        ]
    );
    site.ok(UP_REFRESHED);
    let tags = ["governed", "free"]
        .map(|name| site.settings("cluster", &ids[name])["custom_tags"].clone());
    assert_eq!(tags, [json!({"Edited": "ours", "Team": "a"}), json!(null)]);
    site.assert_settled();

    site.change("governed", |it| it["customTags"]["Team"] = json!("b"));
    site.run(UP)
        .fails()
        .says("400 INVALID_PARAMETER_VALUE")
        .says("Validation failed for custom_tags, Team must be a (is \"b\")");
    site.change("governed", |it| it["customTags"]["Team"] = json!("a"));
    site.up();
    site.assert_settled();
}

/// `deploy` takes the policy's fixed tag and the objects' name, and gives the cluster's and the job's IDs.
fn check_that_only_additions_by_hand_are_sent_back(
    site: &Site,
    deploy: impl Fn(&str, &str) -> [String; 2],
) {
    let [cluster, job] = deploy("a", "first");
    site.edit("cluster", &cluster, json!({"/custom_tags/Hand": "kept"}));
    site.edit("job", &job, json!({"/tasks/0/new_cluster/custom_tags/Hand": "kept"}));
    for (team, name) in [("a", "second"), ("b", "third"), ("c", "fourth")] {
        deploy(team, name);
        let (cluster, job) = (site.settings("cluster", &cluster), site.settings("job", &job));
        assert_eq!([&cluster["cluster_name"], &job["name"]], [name; 2]);
        let tags = json!({"Hand": "kept", "Team": team});
        assert_eq!(
            [&cluster["custom_tags"], &job["tasks"][0]["new_cluster"]["custom_tags"]],
            [&tags; 2]
        );
    }
}

#[test]
fn a_tag_added_by_hand_outlives_updates_and_a_new_fixed_value_under_plumb() {
    let site = with_policy();
    check_that_only_additions_by_hand_are_sent_back(&site, |team, name| {
        site.change("policy", |it| it["definition"]["custom_tags.Team"] = fixed(team));
        site.declare(
            "cluster",
            "Cluster",
            json!({"clusterName": name, "policyId": "${policy.id}"}),
        );
        site.declare(
            "job",
            "Job",
            json!({
                "name": name,
                "tasks": [{"taskKey": "a", "newCluster": {"policyId": "${policy.id}"}}],
            }),
        );
        site.up();
        let ids = site.ids();
        ["cluster", "job"].map(|name| ids[name].clone())
    });
    site.assert_settled();
}

#[test]
fn a_tag_added_by_hand_outlives_updates_and_a_new_fixed_value_under_opentofu() {
    let site = Site::bare();
    check_that_only_additions_by_hand_are_sent_back(&site, |team, name| {
        let (mut definition, id) = (definition(), "${databricks-native_cluster_policy.policy.id}");
        definition["custom_tags.Team"] = fixed(team);
        let spec = json!({"policy_id": id, "apply_policy_default_values": false});
        site.configure_tofu(&[
            (
                "policy",
                "ClusterPolicy",
                json!({"name": "rules", "definition": definition.to_string()}),
            ),
            ("cluster", "Cluster", json!({"cluster_name": name, "policy_id": id})),
            (
                "job",
                "Job",
                json!({"name": name, "tasks": [{"task_key": "a", "new_cluster": spec}]}),
            ),
        ]);
        site.tofu_converges();
        ["cluster", "job"].map(|name| site.tofu_ids()[name].clone())
    });
}

#[test]
fn an_imported_job_takes_a_new_fixed_value_however_its_lists_have_moved() {
    let site = Site::new();
    let policy = site.create_policy(definition());
    let spec = |hand| json!({"policy_id": policy, "custom_tags": {"Hand": hand}});
    let tasks = ["a", "m", "z"].map(|key| json!({"task_key": key, "new_cluster": spec(key)}));
    let shared = ["a", "z"].map(|key| json!({"job_cluster_key": key, "new_cluster": spec(key)}));
    let id = site.create("job", json!({"tasks": tasks, "job_clusters": shared}));
    let task = |key| json!({"taskKey": key, "newCluster": {"policyId": policy}});
    let shared =
        ["z", "a"].map(|key| json!({"jobClusterKey": key, "newCluster": {"policyId": policy}}));
    site.declare(
        "job",
        "Job",
        json!({"tasks": (["z", "m", "a"].map(task)), "jobClusters": shared}),
    );
    let option = format!("\"options\": {{\"import\": \"{id}\"}}, \"properties\"");
    site.write("Pulumi.yaml", site.read("Pulumi.yaml").replace("\"properties\"", &option));
    site.up().says("1 imported");
    site.assert_settled();

    // The last round also edits the job behind the state's back.
    for (team, keys) in [("b", &["z", "m", "a"][..]), ("c", &["m", "z"]), ("d", &["m", "z"])] {
        let mut changed = definition();
        changed["custom_tags.Team"] = fixed(team);
        if team == "d" {
            site.edit("job", &id, json!({"/name": "by hand"}));
        }
        site.edit("policy", &policy, json!({"/definition": changed.to_string()}));
        site.change("job", |it| {
            (it["name"], it["tasks"]) = (json!(team), keys.iter().copied().map(task).collect());
        });
        site.up();
        let job = site.settings("job", &id);
        for (list, key, length) in
            [("tasks", "task_key", keys.len()), ("job_clusters", "job_cluster_key", 2)]
        {
            assert_eq!(job[list].as_array().unwrap().len(), length);
            for item in job[list].as_array().unwrap() {
                assert_eq!(
                    item["new_cluster"]["custom_tags"],
                    json!({"Hand": item[key], "Team": team})
                );
            }
        }
        site.assert_settled();
    }

    site.change("job", |it| it["tasks"][1]["newCluster"]["customTags"] = json!({"Team": "a"}));
    site.run(UP).fails().says("Team must be d");
}

#[test]
fn an_imported_cluster_takes_a_new_fixed_value_when_plumb_hosts_it_as_a_terraform_provider() {
    let site = Site::new();
    let policy = site.create_policy(definition());
    let id = site.create("cluster", json!({"policy_id": policy, "custom_tags": {"Hand": "kept"}}));
    let binary = site.root().join("provider/terraform-provider-databricks-native");
    let package = json!({"source": "terraform-provider", "parameters": [binary]});
    let deploy = |properties: Json| {
        let cluster = json!({
            "type": "databricks-native:Cluster",
            "options": {"import": id},
            "properties": properties,
        });
        site.program(&format!(
            "packages: {{databricks-native: {package}}}\nresources: {{cluster: {cluster}}}\n"
        ));
        site.up()
    };
    deploy(json!({"policyId": policy})).says("1 imported");

    let mut changed = definition();
    changed["custom_tags.Team"] = fixed("b");
    site.edit("policy", &policy, json!({"/definition": changed.to_string()}));
    deploy(json!({"policyId": policy, "clusterName": "renamed"})).says("1 updated");
    assert_eq!(site.settings("cluster", &id)["custom_tags"], json!({"Hand": "kept", "Team": "b"}));
    site.assert_settled();
}

#[test]
fn what_a_policy_supplies_is_unknown_in_a_create_under_opentofu_and_can_be_referred_to() {
    let site = Site::bare();
    let spec = json!({"policy_id": site.create_policy(definition()), "custom_tags": {"Own": "x"}});
    let task = "databricks-native_job.job.tasks[0]";
    let tags = json!({
        "runtime": "${databricks-native_cluster.cluster.spark_version}",
        "team": "${databricks-native_cluster.cluster.custom_tags.Team}",
        "task_runtime": format!("${{{task}.new_cluster.spark_version}}"),
        "task_team": format!("${{{task}.new_cluster.custom_tags.Team}}"),
        "run_if": format!("${{{task}.run_if}}"),
    });
    site.configure_tofu(&[
        ("job", "Job", json!({"tasks": [{"task_key": "a", "new_cluster": spec}]})),
        ("cluster", "Cluster", spec),
        ("free", "Cluster", json!({"spark_version": RUNTIME, "custom_tags": {"Free": "shown"}})),
        ("reader", "Job", json!({"tags": tags})),
    ]);
    let plan = site.tofu(&["plan"]).succeeds();
    plan.says("\"task_runtime\" = (known after apply)").says("\"Free\" = \"shown\"");
    site.tofu_converges();
    assert_eq!(
        site.settings("job", &site.tofu_ids()["reader"])["tags"],
        json!({"runtime": RUNTIME, "team": "a", "task_runtime": RUNTIME, "task_team": "a", "run_if": "ALL_SUCCESS"})
    );
}

#[test]
fn a_definition_is_compared_by_its_meaning_and_must_be_an_object() {
    let site = with_policy();
    site.declare(
        "text",
        "ClusterPolicy",
        json!({"name": "text", "definition": definition().to_string()}),
    );
    site.declare(
        "family",
        "ClusterPolicy",
        json!({
            "name": "family",
            "policyFamilyId": "personal-vm",
            "policyFamilyDefinitionOverrides": definition(),
        }),
    );
    site.up();
    assert_eq!(site.plan(), [""; 0]);
    let (ids, mut wider) = (site.ids(), definition());
    wider["num_workers"] = json!({"type": "forbidden"});
    for name in ["policy", "text"] {
        site.edit("policy", &ids[name], json!({"/definition": wider.to_string()}));
    }
    site.ok(UP_REFRESHED).says("2 updated");
    for name in ["policy", "text"] {
        assert_eq!(
            site.settings("policy", &ids[name])["definition"]
                .as_str()
                .unwrap()
                .parse::<Json>()
                .unwrap(),
            definition()
        );
    }
    site.change("policy", |it| it["definition"] = json!(definition().to_string()));
    site.change("text", |it| it["definition"] = definition());
    site.assert_settled();

    site.change("policy", |it| it["definition"] = json!("[]"));
    site.run(&["preview"]).fails().says("`definition` must be an object").says("Pulumi.yaml:");
    site.change("policy", |it| {
        (it["definition"], it["policyFamilyId"]) = (json!({}), json!("personal-vm"))
    });
    site.run(&["preview"]).fails().says("`definition` cannot be set for a policy of a family");
}
