//! Failures, misbehaviour and the calls that are made, against a scripted provider.

use std::sync::Mutex;

use plumb_model::{
    Aftermath, CreateRequest, DeleteRequest, DiffRequest, Partial, ProviderError, ReadPurpose,
    Recovery,
};
use plumb_testkit::{json, tools};

use crate::fake::{self, Script};
use crate::harness::{Harness, properties, sandbox};

/// The first words of the calls since the last look.
fn calls(script: &Mutex<Script>) -> String {
    let calls = std::mem::take(&mut script.lock().unwrap().calls);
    calls.iter().filter_map(|call| call.split("Resource").next()).collect::<Vec<_>>().join(" ")
}

fn partial(error: ProviderError) -> Partial {
    match error.aftermath {
        Aftermath::Partial(partial) => *partial,
        _ => panic!("no state came with {error:?}"),
    }
}

#[tokio::test]
async fn an_up_asks_nothing_twice() {
    let (fake, script) = fake::start().await;
    fake.preview("Box", json!({"note": "a"})).await.unwrap();
    let created = fake.create("Box", json!({"note": "a"})).await.unwrap();
    assert_eq!(calls(&script), "Validate Plan Apply");
    fake.create("Box", json!({"note": "a"})).await.unwrap();
    assert_eq!(calls(&script), "Plan Apply", "a plan serves once");

    let refreshed = fake.refresh(&created).await.unwrap();
    fake.update(&refreshed, json!({"note": "b"})).await.unwrap();
    assert_eq!(calls(&script), "Upgrade Read Validate Plan Apply");
}

#[tokio::test]
async fn a_plan_that_could_be_stale_is_made_again() {
    let (fake, script) = fake::start().await;
    script.lock().unwrap().plan_with = json!({"shade": "old"});
    fake.preview("Box", json!({})).await.unwrap();
    script.lock().unwrap().plan_with = json!({"shade": "new"});
    assert_eq!(fake.create("Box", json!({})).await.unwrap().text("shade"), "new");

    script.lock().unwrap().plan_with = json!({});
    fake.preview("Box", json!({"note": "a"})).await.unwrap();
    assert_eq!(fake.create("Box", json!({"note": "b"})).await.unwrap().text("note"), "b");
}

#[tokio::test]
async fn private_bytes_pass_through_every_call() {
    let (fake, script) = fake::start().await;
    let created = fake.create("Box", json!({})).await.unwrap();
    let updated =
        fake.update(&fake.refresh(&created).await.unwrap(), json!({"note": "a"})).await.unwrap();
    fake.delete(&updated).await.unwrap();
    assert_eq!(script.lock().unwrap().last_apply.take().unwrap().planned_private, b"papa");
}

#[tokio::test]
async fn state_that_comes_with_an_error_is_kept_and_a_create_is_tainted() {
    let (fake, script) = fake::start().await;
    let good = fake.create("Box", json!({})).await.unwrap();
    script.lock().unwrap().fail_apply = true;

    let created = partial(fake.create("Box", json!({})).await.unwrap_err());
    assert!(created.taint);
    assert_eq!(created.object.id.as_deref(), Some("box-1"));
    let updated = partial(fake.update(&good, json!({"note": "a"})).await.unwrap_err());
    assert!(!updated.taint);
    assert_eq!(updated.object.outputs["note"], "a".into());
    assert!(!partial(fake.delete(&good).await.unwrap_err()).taint);

    script.lock().unwrap().raw_result = Some(vec![0xc0]);
    assert!(matches!(fake.delete(&good).await.unwrap_err().aftermath, Aftermath::Unchanged));
    assert_eq!(
        fake.provider.recover_create(Harness::creation(&good, false)).await.unwrap(),
        Recovery::Unknown
    );
}

#[tokio::test]
async fn only_the_legacy_sdk_may_depart_from_configuration_and_plan() {
    let (fake, script) = fake::start().await;
    script.lock().unwrap().plan_with = json!({"note": "default"});
    let message = fake.create("Box", json!({})).await.unwrap_err().diagnostics.to_string();
    assert!(
        message.contains("terraform-provider-fake made an invalid plan for `note`"),
        "{message}"
    );

    script.lock().unwrap().apply_with = json!({"note": "other"});
    let error = fake.create("Box", json!({"note": "default"})).await.unwrap_err();
    assert!(
        error.diagnostics.to_string().contains("departed from its plan for `note`"),
        "{error:?}"
    );
    assert_eq!(partial(error).object.outputs["note"], "other".into());

    script.lock().unwrap().is_legacy = true;
    assert_eq!(fake.create("Box", json!({})).await.unwrap().text("note"), "other");
}

#[tokio::test]
async fn a_result_that_breaks_the_protocol_leaves_the_outcome_unknown() {
    let (fake, script) = fake::start().await;
    script.lock().unwrap().apply_with = json!({"shade": "?"});
    let stored = partial(fake.create("Box", json!({})).await.unwrap_err()).object.outputs;
    assert!(!stored.contains_key("shade"));
    for (result, expected) in
        [(0xc3, "does not fit its schema"), (0xc0, "reported success, but no object")]
    {
        script.lock().unwrap().raw_result = Some(vec![result]);
        let error = fake.create("Box", json!({})).await.unwrap_err();
        assert!(error.diagnostics.to_string().contains(expected), "{error:?}");
        assert!(matches!(error.aftermath, Aftermath::Unknown));
    }
}

#[tokio::test]
async fn a_crash_during_a_create_names_the_provider_and_leaves_the_outcome_unknown() {
    let sandbox = sandbox();
    let binary = tools::terraform_provider("time");
    let script =
        format!("#!/bin/sh\necho $$ > pid\necho last words >&2\nexec '{}'\n", binary.display());
    sandbox.write_script("terraform-provider-time", &script);
    let time = Harness::launch(sandbox, "./terraform-provider-time").await;
    time.configure(json!({})).await.unwrap();
    // After the preview, the only call left to make is the apply.
    time.preview("Sleep", json!({"createDuration": "1h"})).await.unwrap();
    let killing =
        async { time.sandbox.command("sh", &["-c", "kill -9 $(cat pid)"]).run().succeeds() };
    let (result, _) = tokio::join!(time.create("Sleep", json!({"createDuration": "1h"})), killing);
    let error = result.unwrap_err();
    let message = error.diagnostics.to_string();
    for part in
        ["./terraform-provider-time crashed during ApplyResourceChange", "signal 9", "last words"]
    {
        assert!(message.contains(part), "{message}");
    }
    assert!(matches!(error.aftermath, Aftermath::Unknown));
}

#[tokio::test]
async fn an_automatic_name_lasts_and_lets_a_replacement_create_first() {
    let (fake, _) = fake::start().await;
    let mut named = fake.create("Box", json!({})).await.unwrap();
    assert_eq!(named.text("name"), "thing-abababa");
    assert!(!fake.diff(&named, json!({"size": "2"})).await.delete_before_replace);
    assert!(
        fake.diff(&named, json!({"size": "2", "name": "thing-abababa"}))
            .await
            .delete_before_replace
    );
    named.inputs.insert("name".into(), "earlier".into());
    assert_eq!(fake.change(&named, json!({})).await.inputs["name"], "earlier".into());

    let prefixed = fake.check("Box", json!({"namePrefix": "p"})).await.unwrap();
    assert_eq!(prefixed.inputs, properties(json!({"namePrefix": "p"})));
    assert!(fake.check("Box", json!({"namePrefix": "p", "name": "n"})).await.is_err());
}

#[tokio::test]
async fn drift_shows_in_the_next_diff_unless_it_is_ignored() {
    let (fake, script) = fake::start().await;
    let inputs = json!({"name": "n", "note": "mine"});
    let created = fake.create("Box", inputs.clone()).await.unwrap();
    script.lock().unwrap().remote =
        json!({"id": "box-1", "name": "n", "note": "theirs", "shade": "dark"});
    let drifted = fake.refresh(&created).await.unwrap();
    assert_eq!(drifted.inputs, properties(json!({"name": "n", "note": "theirs"})));
    assert_eq!(fake.changes(&drifted, inputs.clone()).await, "Update note");
    let ignoring = DiffRequest {
        ignore_changes: vec!["note".parse().unwrap()],
        ..fake.change(&drifted, inputs).await
    };
    assert_eq!(fake.provider.diff(ignoring).await.unwrap().changed, Some(false));
}

#[tokio::test]
async fn custom_timeouts_reach_the_provider_and_cause_no_diff() {
    let (mut fake, script) = fake::start().await;
    let sent = || script.lock().unwrap().last_apply.take().unwrap();
    let new = fake.check("Box", json!({})).await.unwrap();
    let request = CreateRequest { timeout: 90.0, ..Harness::creation(&new, false) };
    let created = new.with(fake.provider.create(request).await.unwrap());
    assert_eq!(fake::read(&sent().config)["timeouts"]["create"], "90s");
    assert_eq!(fake.changes(&created, json!({})).await, "");
    fake.provider
        .delete(DeleteRequest { timeout: 0.5, ..Harness::deletion(&created) })
        .await
        .unwrap();
    assert_eq!(fake::read(&sent().prior_state)["timeouts"]["delete"], "0.5s");

    let change = fake.change(&created, json!({"note": "a"})).await;
    fake.provider
        .update(plumb_model::UpdateRequest { change, timeout: 5.0, preview: true })
        .await
        .unwrap();
    assert!(fake.warnings()[0].message.contains("`customTimeouts.update` has no effect"));
}

#[tokio::test]
async fn imported_inputs_drop_conflicts_and_keep_the_zeros_that_matter() {
    let (fake, script) = fake::start().await;
    script.lock().unwrap().remote =
        json!({"id": "box-1", "name": "n", "name_prefix": "p", "note": "", "shade": "dark"});
    let imported = fake.by_id("Box", "box-1", ReadPurpose::Import).await.unwrap().unwrap();
    assert_eq!(imported.inputs, properties(json!({"name": "n", "note": ""})));

    script.lock().unwrap().remote = json!(null);
    assert!(fake.by_id("Box", "box-2", ReadPurpose::Import).await.unwrap().is_none());
}

#[tokio::test]
async fn a_write_only_value_reaches_the_provider_and_is_never_stored() {
    let (fake, script) = fake::start().await;
    script.lock().unwrap().apply_with = json!({"key_wo": "quince"});
    let created = fake.create("Box", json!({"keyWo": "quince"})).await.unwrap();
    let sent = script.lock().unwrap().last_apply.take().unwrap();
    assert_eq!(fake::read(&sent.config)["key_wo"], "quince");
    assert!(!created.inputs.contains_key("keyWo") && !created.outputs.contains_key("keyWo"));
    assert_eq!(fake.changes(&created, json!({"keyWo": "medlar"})).await, "");
}

#[tokio::test]
async fn a_copy_of_a_secret_stays_secret_after_the_input_has_changed() {
    let (fake, script) = fake::start().await;
    script.lock().unwrap().plan_with = json!({"shade": "from-quince"});
    let created = fake.create("Box", json!({"note": {"secret": "quince"}})).await.unwrap();
    let updated = fake.update(&created, json!({"note": "open"})).await.unwrap();
    assert!(updated.outputs["shade"].is_secret() && !updated.outputs["note"].is_secret());
}
