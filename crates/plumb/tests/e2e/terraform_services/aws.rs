//! The AWS provider on moto. Its first start in a sandbox takes seconds, so one stack shows it all.

use plumb_testkit::services::Moto;
use plumb_testkit::{Json, Sandbox, json, terraform};

use super::{assert_converged, count_calls, edit, sandbox, steps};

#[test]
fn thirty_resources_converge_change_are_imported_and_come_down() {
    let (moto, mut stack) = (Moto::start(), sandbox());
    stack.write("Pulumi.yaml", terraform::AWS_PROGRAM);
    stack.init_aws_stack(&moto);
    stack.ok(&["up", "--yes"]).never_says("medlar-and-quince");
    assert_eq!(stack.export().names().len(), terraform::AWS_RESOURCES);
    // Unlike AWS, moto drops the tags that a bucket is created with. Nothing else is left to do.
    let second = stack.ok(&["up", "--yes", "--skip-preview"]).says("2 updated").says("tagsAll");
    second.says("S3Bucket assets  updated").says("S3Bucket logs  updated");
    assert_converged(&stack);
    let state = stack.export();
    assert_eq!(
        state.resource("network")["outputs"]["tagsAll"],
        json!({"Name": "shop", "team": "shop"})
    );
    assert_eq!(stack.outputs()["bucket"], "assets-123456789012");

    rules_change_in_place_and_drift_is_put_back(&stack, &moto);
    a_new_default_tag_reaches_every_resource(&stack);
    everything_is_imported_again(&stack);

    stack.ok(&["destroy", "--yes"]);
    assert!(!moto.query("ec2", "Action=DescribeVpcs").contains("10.0.0.0/16"));
    stack.assert_no_processes();
}

fn rules_change_in_place_and_drift_is_put_back(stack: &Sandbox, moto: &Moto) {
    edit(stack, "fromPort: 80, toPort: 80", "fromPort: 8080, toPort: 8080");
    let vpc = stack.outputs()["vpc"].as_str().unwrap().to_owned();
    moto.query(
        "ec2",
        &format!("Action=CreateTags&ResourceId.1={vpc}&Tag.1.Key=Name&Tag.1.Value=theirs"),
    );
    let calls = ["GetProviderSchema", "PrepareProviderConfig", "Configure", "ApplyResourceChange"];
    assert_eq!(count_calls(stack, &["up", "--yes", "--refresh"], calls), [0, 0, 1, 2]);
    assert!(!moto.query("ec2", "Action=DescribeVpcs").contains("theirs"));
    assert!(moto.query("ec2", "Action=DescribeSecurityGroups").contains("<fromPort>8080<"));
}

/// No input changes, only the provider's plans.
fn a_new_default_tag_reaches_every_resource(stack: &Sandbox) {
    stack.write("Pulumi.dev.yaml", stack.read("Pulumi.dev.yaml").replace("shop", "store"));
    stack.ok(&["up", "--yes", "--skip-preview"]);
    let state = stack.export();
    let teams = state.resources().iter().filter_map(|resource| resource["outputs"].get("tagsAll"));
    assert_eq!(teams.map(|tags| tags["team"].as_str()).collect::<Vec<_>>(), [Some("store"); 21]);
}

/// Into a second stack: by identity where the state has one, and otherwise by ID.
fn everything_is_imported_again(stack: &Sandbox) {
    let (state, program) = (stack.export(), stack.read("Pulumi.yaml"));
    let entry = |name: &str| {
        let resource = state.resource(name);
        let id = match name {
            "assets" => json!({"bucket": resource["id"]}).to_string().into(),
            "attachment" => json!({"role": "shop", "policyArn": resource["outputs"]["policyArn"]})
                .to_string()
                .into(),
            "routesA" | "routesB" => {
                let part = |key: &str| resource["outputs"][key].as_str().unwrap();
                format!("{}/{}", part("subnetId"), part("routeTableId")).into()
            }
            _ => resource["id"].clone(),
        };
        json!({"type": resource["type"], "name": name, "id": id})
    };
    let meta = state.resource("role")["outputs"]["__meta"].as_str().unwrap();
    assert!(meta.contains("identity") && meta.contains("123456789012"), "{meta}");
    let resources: Vec<Json> = state.names().into_iter().map(entry).collect();
    stack.write("import.json", json!({"resources": resources}).to_string());
    stack.ok(&["stack", "init", "copy", "--copy-config-from", "dev"]);
    stack
        .ok(&[
            "import",
            "--file",
            "import.json",
            "--yes",
            "--skip-preview",
            "--out",
            "generated.yaml",
        ])
        .never_says("need editing");

    let header = program.split_once("variables:").unwrap().0;
    stack.write("Pulumi.yaml", format!("{header}{}", stack.read("generated.yaml")));
    assert_eq!(steps(&stack.ok(&["preview", "--json"]).json()), [""; 0]);

    let refusal =
        stack.run(&["import", "aws:index/s3Bucket:S3Bucket", "odd", r#"{"name": "x"}"#, "--yes"]);
    refusal.fails().says("in the identity to import, `bucket` is required");
    stack.write("Pulumi.yaml", program);
    stack.ok(&["stack", "select", "dev"]);
}
