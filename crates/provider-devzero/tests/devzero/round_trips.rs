//! What is sent comes back, for every resource and every field.

use plumb_provider_devzero::DevZero;
use serde_json::{Value as Json, json};

use crate::inputs::{KINDS, Maker};
use crate::rig::{Rig, plain, words};

/// The paths of `wanted` whose values `found` lacks.
fn missing(wanted: &Json, found: &Json, path: String) -> Vec<String> {
    let alias = |text: &Json| {
        text.to_string()
            .replace("pod_reschedule", "pod_evict")
            .replace("INSTANCE_STORE_POLICY_", "")
            .replace("\"network\"", "\"network_ingress\"")
    };
    match wanted {
        Json::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| missing(value, &found[key], format!("{path}.{key}")))
            .collect(),
        Json::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(at, item)| missing(item, &found[at], format!("{path}[{at}]")))
            .collect(),
        Json::Bool(false) if found.is_null() => Vec::new(),
        Json::Number(number) if number.as_f64() == found.as_f64() => Vec::new(),
        _ if alias(wanted) == alias(found) => Vec::new(),
        _ => vec![format!("{path}: {wanted} came back as {found}")],
    }
}

#[test]
fn the_schema_is_sound_and_the_reference_is_current() {
    plumb_provider_sdk::verify::<DevZero>().unwrap();
    let page = include_str!("../../../../docs/providers/devzero-reference.md");
    assert!(
        page == plumb_provider_sdk::docs::<DevZero>(),
        "write it again with `plumb-provider-devzero --docs`"
    );
}

#[tokio::test]
async fn every_resource_lives_and_imports_with_all_fields_and_with_none() {
    let rig = Rig::start().await;
    let cluster = rig.cluster().await;
    for (kind, density) in KINDS.into_iter().flat_map(|kind| [(kind, 1.0), (kind, 0.0)]) {
        let first = Maker::new(1, density, false).inputs(kind, &cluster);
        let held = rig.create(kind, first.clone()).await.unwrap();
        let held = rig.assert_settled(&held, &first).await;
        let imported = rig.import(kind, &held.id).await.unwrap().unwrap();
        assert_eq!(missing(&first, &plain(&imported.inputs), kind.to_owned()), [""; 0]);

        let mut second = Maker::new(2, 1.0 - density, false).inputs(kind, &cluster);
        if kind == "WorkloadRule" {
            ["namespace", "kind", "name"].iter().for_each(|key| second[key] = first[key].clone());
        }
        let diff = rig.diff(&held, &second).await;
        assert!(diff.changed == Some(true) && !diff.replaces(), "{kind}: {diff:?}");
        let held =
            rig.assert_settled(&rig.update(&held, second.clone()).await.unwrap(), &second).await;
        rig.delete(&held).await.unwrap();
        rig.delete(&held).await.unwrap();
        assert_eq!(
            rig.refresh(&held).await.unwrap().is_some(),
            kind == "NodePolicyTarget",
            "{kind}"
        );
    }
}

#[tokio::test]
async fn random_valid_inputs_show_no_diff_after_create_and_read() {
    let rig = Rig::start().await;
    let cluster = rig.cluster().await;
    for seed in 0..120 {
        let kind = KINDS[seed % KINDS.len()];
        let inputs = Maker::new(seed as u64, 0.5, true).inputs(kind, &cluster);
        let held = rig.create(kind, inputs.clone()).await.unwrap();
        rig.assert_settled(&held, &inputs).await;
        rig.delete(&held).await.unwrap();
    }
}

#[tokio::test]
async fn floats_and_zeros_read_back_as_written_and_a_real_edit_shows() {
    let rig = Rig::start().await;
    let inputs = json!({"name": "p", "stabilityCvMax": 0.7, "driftDeltaPercent": 0.123456789012, "pdbEnabled": false});
    let held = rig
        .assert_settled(&rig.create("WorkloadPolicy", inputs.clone()).await.unwrap(), &inputs)
        .await;
    let outputs = plain(&held.outputs);
    assert_eq!(
        [&outputs["stabilityCvMax"], &outputs["pdbEnabled"], &outputs["liveMigrationEnabled"]],
        [&json!(0.7), &json!(false), &Json::Null]
    );
    rig.fake.edit(&held.id, |policy| policy["pdbEnabled"] = true.into());
    let edited = rig.refresh(&held).await.unwrap().unwrap();
    assert_eq!(rig.diff(&edited, &inputs).await.changed_keys, ["pdbEnabled"]);
}

#[tokio::test]
async fn a_field_that_an_older_server_drops_fails_the_apply_and_keeps_the_object() {
    let rig = Rig::start().await;
    let cluster = rig.cluster().await;
    rig.fake.forget_late_fields();
    let rule = json!({"clusterId": cluster, "namespace": "n", "kind": "Job", "name": "a", "jvmCpuStartupFloorMillicores": 0, "cpuRule": {"floorPercent": 5}});
    let target =
        json!({"name": "t", "policyId": "p", "clusterIds": [cluster], "kindFilterNotIn": ["Job"]});
    for (kind, inputs, fields) in [
        ("WorkloadRule", rule, &["`cpuRule.floorPercent`", "`jvmCpuStartupFloorMillicores`"][..]),
        ("WorkloadPolicyTarget", target, &["`kindFilterNotIn`"]),
        ("WorkloadPolicy", json!({"name": "p", "jvmMinHeapBytes": 1}), &["`jvmMinHeapBytes`"]),
        (
            "NodePolicy",
            json!({"name": "n", "azure": {"imageVersion": "1"}}),
            &["`azure.imageVersion`"],
        ),
    ] {
        let result = rig.create(kind, inputs).await;
        assert!(matches!(
            result.as_ref().unwrap_err().aftermath,
            plumb_model::Aftermath::Partial(_)
        ));
        let message = words(result);
        assert!(fields.iter().all(|field| message.contains(field)), "{message}");
    }
    let harmless = json!({"name": "n", "labels": {"jvm": "yes"}, "azure": {"imageVersion": ""}});
    rig.create("NodePolicy", harmless).await.unwrap();
}
