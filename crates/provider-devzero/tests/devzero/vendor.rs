//! The schema against the vendor's. The round trips show that each field in it reaches the server.

use plumb_fake_devzero::TEAM_ID;
use plumb_provider_devzero::DevZero;
use plumb_testkit::tools;
use serde_json::{Value as Json, json};

use crate::tools::{leftovers, start};

/// The fields that the vendor's Python SDK lacks.
const LATER_FIELDS: [(&str, &str); 10] = [
    ("NodePolicy", "gcp oci"),
    ("WorkloadRule", "jvmHeapRule jvmCpuStartupFloorMillicores kedaScaledObject"),
    (
        "GCPNodeClassSpecArgs",
        "serviceAccount imageSelectorTerms imageFamily kubeletConfiguration labels metadata \
         networkTags disks",
    ),
    (
        "OCINodeClassSpecArgs",
        "vcnId imageSelector subnetSelector securityGroupSelector userData preInstallScript \
         metaData imageFamily tags freeFormTags bootConfig launchOptions blockDevices agentList",
    ),
    (
        "JvmHeapRuleArgs",
        "enabled targetPercentile headroomMultiplier nonHeapOverheadPercent nonHeapOverheadBytes \
         minHeapBytes maxHeapBytes preferContainerSupport",
    ),
    (
        "KedaScaledObjectArgs",
        "triggers minReplicaCount maxReplicaCount idleReplicaCount pollingInterval cooldownPeriod \
         initialCooldownPeriod fallback advanced",
    ),
    ("KedaTriggerArgs", "type name metadata metricType authenticationRef useCachedMetrics"),
    ("KedaAuthenticationRefArgs", "name kind"),
    ("KedaFallbackArgs", "failureThreshold replicas behavior"),
    ("KedaAdvancedArgs", "restoreToOriginalReplicaCount advancedBehaviorJson"),
];

/// Each input of the vendor's Python SDK, with the name of its resource or type.
fn published_inputs() -> Vec<(String, String)> {
    let folder = tools::installed("devzero/pulumi_devzero/resources");
    let sources = folder.read_dir().unwrap().flatten();
    let sources = sources.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    let mut found = Vec::new();
    for source in sources {
        for class in source.split("@pulumi.input_type\nclass ").skip(1) {
            let (name, body) = class.split_once("Args:").unwrap();
            let body = body.split("\nclass ").next().unwrap();
            for getter in body.split("@pulumi.getter").skip(1) {
                let named = getter.strip_prefix("(name=\"").and_then(|it| it.split('"').next());
                let plain = || getter.split("def ").nth(1)?.split('(').next();
                found.push((name.to_owned(), named.or_else(plain).unwrap().to_owned()));
            }
        }
    }
    found
}

#[test]
fn the_schema_has_every_input_of_the_vendors_sdk_and_the_later_ones() {
    let schema: Json = plumb_provider_sdk::schema::<DevZero>().parse().unwrap();
    let mut wanted = published_inputs();
    assert!(wanted.len() > 250, "only {} inputs were found", wanted.len());
    for (owner, fields) in LATER_FIELDS {
        wanted.extend(fields.split(' ').map(|field| (owner.to_owned(), field.to_owned())));
    }
    wanted.retain(|(owner, field)| {
        let token = format!("devzero:resources:{owner}");
        schema["resources"][&token]["inputProperties"][field].is_null()
            && schema["types"][&token]["properties"][field].is_null()
    });
    assert_eq!(wanted, []);
}

const REQUIREMENT: &str = r#"{"terraform": {"required_providers": {"devzero": {"source": "example.com/plumb/devzero"}}}}"#;

/// One for each placeholder, since two of the rules would otherwise be for one workload.
const CLUSTERS: [&str; 3] = ["cluster-a", "cluster-b", "cluster-c"];
const ONE_CLUSTER: &str = "`cluster_ids` must have exactly 1 item";

/// The examples that ask for what the server refuses or ignores: the error, and the lines at fault.
const FAULTY: [(&str, &str, &[&str]); 3] = [
    ("devzero_node_policy/azure.tf", ONE_CLUSTER, &["azure_eu_west.id"]),
    ("devzero_node_policy_target/resource.tf", ONE_CLUSTER, &["us_west.id", "eu_west.id"]),
    (
        "devzero_workload_rule/resource.tf",
        "`hpa_rule.target_utilization` is not supported",
        &["target_utilization", "primary_metric"],
    ),
];

#[test]
fn the_vendors_terraform_examples_run_but_for_what_the_server_refuses_or_ignores() {
    for example in &tools::vendor_examples("DEVZERO_UPSTREAM") {
        println!("{}", example.display());
        let (sandbox, fake) = start();
        let tofu = |arguments: &[&str]| {
            sandbox.command(tools::tofu(), arguments).env("TF_CLI_ARGS", "-no-color").run()
        };
        let binary = sandbox.root().join("provider/terraform-provider-devzero");
        sandbox.override_provider("devzero-inc/devzero", &binary);
        let mut text = sandbox.read(example);
        for id in CLUSTERS {
            let cluster = json!({
                "id": id, "teamId": TEAM_ID, "name": "my-cluster",
                "region": "us-east-1", "cloudProvider": "AWS",
            });
            fake.edit(id, |it| *it = cluster);
            text = text.replacen("<YOUR_CLUSTER_ID>", id, 1);
        }
        sandbox.write("main.tf", &text);
        // Most are fragments, which leave it to the project to name the provider.
        if !text.contains("required_providers") {
            sandbox.write("providers.tf.json", REQUIREMENT);
        }
        if let Some((_, cause, lines)) = FAULTY.iter().find(|it| example.ends_with(it.0)) {
            tofu(&["plan"]).fails().says(cause);
            let kept = text.lines().filter(|it| !lines.iter().any(|line| it.contains(line)));
            sandbox.write("main.tf", kept.collect::<Vec<_>>().join("\n"));
        }
        tofu(&["apply", "-auto-approve"]).succeeds();
        tofu(&["plan", "-detailed-exitcode"]).succeeds();
        tofu(&["destroy", "-auto-approve"]).succeeds();
        assert_eq!(leftovers(&fake), CLUSTERS.len());
    }
}
