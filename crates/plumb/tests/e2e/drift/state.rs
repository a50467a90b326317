//! The stored baselines: secret, and safe to lose.

use plumb_testkit::{json, tools};

use super::acme::{Acme, Protocol, REFRESH, UP, under_both_protocols};

under_both_protocols!(
    no_secret_shows_in_an_entry_or_a_baseline,
    a_state_that_lost_its_baselines_still_plans,
);

fn no_secret_shows_in_an_entry_or_a_baseline(acme: &Acme) {
    let job = |password| json!({"password": {"fn::secret": password}, "tags": {"fn::secret": {"damson": "sloe-11"}}});
    acme.deploy(job("quince-88"));
    acme.edit_by_hand(|job| {
        job["password"] = "medlar-77".into();
        job["tags"] = json!({"damson": "sloe-22", "bullace": "1"});
    });
    acme.ok(REFRESH);
    acme.job(job("rowan-66"));
    let mut output = acme
        .plan(&[])
        .is("update", &["password update config_changed", "tags update remote_changed"])
        .0;
    for secret in ["quince-88", "medlar-77", "rowan-66", "sloe-", "damson", "bullace"] {
        output = output.never_says(secret);
        acme.assert_never_stored(secret);
    }
    let shown = acme.ok(&["stack", "export", "--show-secrets"]).json();
    let baseline = &plumb_testkit::Export(shown).resource("a")["plumb"]["baseline"].clone();
    assert_eq!(baseline["inputs"]["password"]["plaintext"], r#""quince-88""#);
}

fn lowered_job(acme: &Acme) {
    acme.habits(json!({"lowers": ["owner"]}));
    acme.deploy(json!({"owner": "Ann"}));
    assert_eq!(
        acme.export().resource("a")["plumb"],
        json!({"baseline": {"version": 1, "outputs": {}}})
    );
}

/// Without the baseline the provider has its way once, and that update teaches a new one.
fn learns_again(acme: &Acme) {
    assert_eq!(acme.export().resource("a").get("plumb"), None);
    acme.plan(&[]).is("update", &["owner update remote_changed"]);
    acme.ok(UP);
    acme.assert_converged();
}

fn a_state_that_lost_its_baselines_still_plans(acme: &Acme) {
    lowered_job(acme);
    let mut export = acme.export().0;
    for resource in export["deployment"]["resources"].as_array_mut().unwrap() {
        resource.as_object_mut().unwrap().remove("plumb");
    }
    acme.plumb(&["stack", "import"]).stdin(export.to_string()).run().succeeds();
    learns_again(acme);
}

#[test]
fn a_state_that_went_through_pulumi_still_plans() {
    let Some(peer) = tools::pulumi_peer() else { return };
    for protocol in [Protocol::Pulumi, Protocol::Terraform] {
        let acme = Acme::new(protocol);
        lowered_job(&acme);
        for command in ["protect", "unprotect"] {
            acme.pulumi(&peer, &["state", command, "--all", "--yes", "--stack", "dev"])
                .run()
                .succeeds();
        }
        learns_again(&acme);
    }
}

#[test]
fn the_classifier_can_be_switched_off() {
    let acme = Acme::new(Protocol::Pulumi);
    lowered_job(&acme);
    let preview =
        |value| acme.plumb(&["preview", "--expect-no-changes"]).env("PLUMB_CLASSIFY", value).run();
    preview("true").succeeds();
    preview("false").fails().says("update");
    preview("never").fails().says("PLUMB_CLASSIFY must be");
}
