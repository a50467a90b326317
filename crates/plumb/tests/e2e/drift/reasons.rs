//! The reasons that come from options, providers and other resources.

use plumb_testkit::json;

use super::acme::{Acme, Protocol, UP, drift, under_both_protocols};

under_both_protocols!(
    options_and_providers_are_named_as_the_reason,
    a_replacement_names_the_one_that_causes_it_in_both_orders,
    what_ignore_changes_covers_is_shown_and_left_alone,
);

fn options_and_providers_are_named_as_the_reason(acme: &Acme) {
    acme.declare("a", json!({}), json!({"replacementTrigger": 1}));
    acme.declare("b", json!({}), json!({}));
    acme.plan(&[]).is("create", &["create config_changed"]);
    acme.ok(UP);
    let urn = acme.export().resource("a")["urn"].as_str().unwrap().to_owned();
    acme.plan(&["--replace", &urn]).is("replace", &["replace forced option"]);
    acme.habits(json!({"restless": true}));
    let wanted = if acme.protocol == Protocol::Pulumi { "" } else { "address " };
    acme.plan(&[]).is("update", &[&format!("{wanted}update provider_requested")]);
    acme.habits(json!({}));
    acme.declare("a", json!({}), json!({"replacementTrigger": 2}));
    acme.undeclare("b");
    acme.plan(&[]).is("replace", &["replace forced option"]).shows(
        "b",
        "delete",
        &["delete config_changed"],
    );
}

fn a_replacement_names_the_one_that_causes_it_in_both_orders(acme: &Acme) {
    acme.declare("a", json!({"zone": "north"}), json!({}));
    acme.declare("fed", json!({"zone": "${a.address}"}), json!({}));
    acme.declare("bound", json!({}), json!({"replaceWith": ["${a}"]}));
    let tasks = json!([{"key": "t", "condition": "${a.address}"}, {"key": "u"}]);
    acme.declare("updated", json!({"tasks": tasks}), json!({}));
    acme.ok(UP);
    let urn = acme.export().resource("a")["urn"].clone();
    for delete_first in [false, true] {
        acme.declare("a", json!({"zone": "south"}), json!({"deleteBeforeReplace": delete_first}));
        let plan = acme.plan(&["--show-replacement-steps"]);
        for name in ["fed", "bound"] {
            let entry = plan.entry(name, "");
            assert_eq!(
                (&entry["reason"], &entry["cause"]),
                (&json!("dependency_replaced"), &urn),
                "{}",
                plan.0
            );
        }
        let plan = plan.shows("updated", "update", &["tasks[0].condition update unknown"]);
        assert_eq!(plan.entry("updated", "tasks[0].condition")["cause"], urn);
    }
}

fn what_ignore_changes_covers_is_shown_and_left_alone(acme: &Acme) {
    let options = json!({"ignoreChanges": ["retries", "owner"]});
    acme.declare("a", json!({"retries": 1, "owner": "ann"}), options.clone());
    acme.ok(UP);
    acme.edit_by_hand(|job| job["owner"] = "eve".into());
    acme.declare("a", json!({"retries": 2, "owner": "ann"}), options.clone());
    acme.refreshed_plan().is("same", &["retries skip ignored option", "owner skip ignored option"]);
    acme.ok(&["drift"]);
    acme.declare("a", json!({"retries": 2, "owner": "ann", "description": "d"}), options);
    acme.up_refreshed();
    assert_eq!(
        acme.object(),
        json!({"name": "a", "retries": 1, "owner": "eve", "description": "d"})
    );
}

#[test]
fn what_the_provider_does_not_flag_is_skipped_and_an_addition_is_still_drift() {
    let acme = Acme::new(Protocol::Pulumi);
    acme.habits(json!({"diff": "inputs"}));
    acme.deploy(json!({"tags": {"a": "1"}}));
    acme.edit_by_hand(|job| {
        job["tags"]["b"] = "2".into();
        job["owner"] = "eve".into();
        job["address"] = "elsewhere".into();
    });
    acme.refreshed_plan().is("same", &["tags.b skip remote_addition"]);
    assert_eq!(drift(&acme, "a"), ["owner skip remote_addition", "tags.b skip remote_addition"]);
}

#[test]
fn a_terraform_schema_stands_in_for_rules() {
    let acme = Acme::new(Protocol::Terraform);
    acme.habits(json!({"defaults": {"tier": "basic"}}));
    let ports = |note| json!([{"number": 443, "note": note}, {"number": 80, "note": "web"}, {"number": 22, "note": "ssh"}]);
    acme.deploy(json!({"ports": ports("tls")}));
    let default = "tier skip backend_default provider_rule";
    acme.edit_by_hand(|job| job["tier"] = "gold".into());
    acme.refreshed_plan().is("same", &[default]);
    assert_eq!(drift(&acme, "a"), ["tier skip remote_addition provider_rule"]);
    acme.job(json!({"ports": ports("secure")}));
    acme.plan(&[]).is("update", &[default, "ports[0].note update config_changed"]);
    acme.deploy(json!({"ports": ports("tls"), "tier": "silver"}));
    acme.job(json!({"ports": ports("tls")}));
    // Such a provider keeps the value, and plumb invents no update.
    acme.plan(&[]).is("same", &["tier skip normalized"]);
    acme.ok(UP).says("still has `tier`");
    acme.plan(&[]).is("same", &[default]);
}

#[test]
fn what_a_dependent_sets_on_a_new_resource_is_no_drift() {
    let acme = Acme::new(Protocol::Terraform);
    acme.habits(json!({"promotes": "a"}));
    acme.declare("b", json!({}), json!({"dependsOn": ["${a}"]}));
    acme.deploy(json!({}));
    assert_eq!(acme.object()["tier"], "gold");
    assert_eq!(
        acme.calls().iter().filter(|call| call.starts_with("Read")).collect::<Vec<_>>(),
        ["Read a"]
    );
    acme.ok(&["drift"]);
    acme.assert_converged();
    acme.edit_by_hand(|job| job["tier"] = "tin".into());
    assert_eq!(drift(&acme, "a"), ["tier skip remote_addition provider_rule"]);
}
