//! What is a change, and what is only another way to say the same.

use plumb_model::{CreateRequest, UpdateRequest};
use plumb_ports::Provider;
use plumb_value::{PropertyPath, Value};
use serde_json::json;

use crate::bench::{Bench, complaint, properties};

#[tokio::test]
async fn every_bad_input_fails_the_plan_at_its_path() {
    let bench = Bench::new().await;
    let inputs = json!({
        "triggers": ["on_schedule", "OnSchedule"], "ratio": 2, "retention": "1 day", "percent": 5,
        "ports": [{"number": 1, "open": true}, {"number": 3000000000_i64, "opne": true}],
    });
    let text = complaint(bench.check(&inputs).await);
    for expected in [
        "`triggers[1]` must be one of `on_schedule`, `pod_evict`, `pod_reschedule`",
        "`ratio` must be from 0 to 1",
        "`retention` must be a duration",
        "`percent` is not supported\nhint: use `ratio`",
        "`ports[0].open` needs a reason",
        "`ports[1].number` must be from -2147483648 to 2147483647",
        "`ports[1]` has no property `opne`\nhint: did you mean `open`?",
    ] {
        assert!(text.contains(expected), "no {expected} in:\n{text}");
    }
    assert_eq!(bench.remote.calls(), "");
}

#[tokio::test]
async fn what_is_unknown_in_the_plan_is_checked_at_the_apply() {
    let bench = Bench::new().await;
    let unknown = json!({"triggers": ["?"], "ports": [{"number": 1, "open": true, "reason": "?"}]});
    let planned = bench.creation(&unknown).await;
    let inputs = properties(json!({"name": "a", "triggers": ["never"]})).into();
    let text = complaint(bench.provider.create(CreateRequest { inputs, ..planned }).await);
    assert!(text.contains("`triggers[0]` must be one of"), "{text}");
    assert_eq!(bench.remote.calls(), "");
}

#[tokio::test]
async fn unset_stays_unset_and_an_explicit_zero_stays() {
    let (bench, inputs) = (Bench::new().await, json!({"paused": false, "ports": [{"number": 1}]}));
    let found = bench.refresh(&bench.create(&inputs).await.unwrap()).await;
    let sent = &bench.remote.object()["request"];
    assert_eq!(
        (sent.get("comment"), &sent["paused"], &sent["ports"]),
        (None, &json!(false), &json!([{"number": 1}]))
    );
    assert!(["comment", "limits", "labels"].iter().all(|key| !found.outputs.contains_key(*key)));
    assert_eq!(found.outputs["paused"], false.into());
    assert_eq!(bench.changes(&found, &inputs).await, "");

    bench.remote.edit(|it| {
        (it["comment"], it["paused"], it["strict"]) = (json!("x"), json!(true), json!(false))
    });
    assert_eq!(bench.changes(&bench.refresh(&found).await, &inputs).await, "comment paused strict");
}

#[tokio::test]
async fn floats_come_back_as_they_were_written() {
    let bench = Bench::new().await;
    for ratio in [0.7, 0.123456789012, 1e-9, 1.0] {
        let inputs = json!({"ratio": ratio});
        let found = bench.refresh(&bench.create(&inputs).await.unwrap()).await;
        assert_eq!(found.outputs["ratio"], ratio.into());
        assert_eq!(bench.changes(&found, &inputs).await, "");
        bench.remote.edit(|it| it["ratio"] = json!(0.30000001192092896));
        assert_eq!(bench.refresh(&found).await.outputs["ratio"], 0.3.into());
    }
}

#[tokio::test]
async fn order_in_sets_and_other_spellings_are_no_change() {
    let bench = Bench::new().await;
    let inputs = json!({
        "labels": ["x", "y"], "ports": [{"number": 1}, {"number": 2, "open": false}],
        "retention": "1h", "settings": "a: 1\nb: 2", "triggers": ["pod_reschedule"],
    });
    let found = bench.refresh(&bench.create(&inputs).await.unwrap()).await;
    assert_eq!(bench.remote.object()["triggers"], json!(["TRIGGER_POD_EVICT"]));
    for (key, value) in properties(inputs).into_iter().filter(|(key, _)| key != "ports") {
        assert_eq!(found.outputs[&key], value);
    }
    let mut respelt = json!({
        "labels": ["y", "x"], "ports": [{"number": 2}, {"number": 1}],
        "retention": "60m", "settings": "{\"b\": 2, \"a\": 1}", "triggers": ["pod_evict"],
    });
    assert_eq!(bench.changes(&found, &respelt).await, "");
    (respelt["retention"], respelt["ports"][0]["number"]) = (json!("61m"), json!(3));
    assert_eq!(bench.changes(&found, &respelt).await, "ports[0] retention");
}

#[tokio::test]
async fn what_the_service_chose_is_no_change_and_goes_back_with_an_update() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({})).await.unwrap();
    assert_eq!(bench.changes(&made, &json!({})).await, "");
    let updated = bench.update(&made, &json!({"comment": "x"})).await;
    assert_eq!(bench.remote.object()["request"]["tier"], "tier-1");
    assert_eq!(bench.changes(&updated, &json!({"tier": "gold"})).await, "comment tier");
}

#[tokio::test]
async fn rewritten_values_converge_and_rules_hold_remote_edits_through_an_update() {
    let (bench, inputs) =
        (Bench::new().await, json!({"title": "Big", "owner": "me", "tags": {"a": "1"}}));
    let made = bench.create(&inputs).await.unwrap();
    bench.remote.edit(|it| (it["owner"], it["tags"]["b"]) = (json!("them"), json!("2")));
    let found = bench.refresh(&made).await;
    assert_eq!((&found.outputs["title"], &found.outputs["zone"]), (&"big".into(), &"north".into()));
    assert_eq!(bench.changes(&found, &inputs).await, "");

    let inputs = json!({"title": "Big", "owner": "me", "tags": {"a": "3"}});
    assert_eq!(bench.changes(&found, &inputs).await, "tags.a");
    let updated = bench.update(&found, &inputs).await;
    let sent = &bench.remote.object()["request"];
    assert_eq!((&sent["owner"], &sent["tags"]), (&json!("them"), &json!({"a": "3", "b": "2"})));
    assert_eq!(bench.changes(&updated, &inputs).await, "");

    bench.remote.edit(|it| (it["title"], it["zone"]) = (json!("other"), json!("south")));
    assert_eq!(bench.changes(&bench.refresh(&updated).await, &inputs).await, "title zone");
}

#[tokio::test]
async fn identity_replaces_and_a_replacement_under_the_same_key_deletes_first() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({})).await.unwrap();
    for (inputs, replaces, deletes_first) in [
        (json!({}), false, true),
        (json!({"limits": {"cpu": 2}}), false, true),
        (json!({"limits": {"pool": "p"}}), true, true),
        (json!({"name": "b"}), true, false),
        (json!({"name": "?"}), true, false),
    ] {
        let diff = bench.diff(&made, &inputs).await.unwrap();
        assert_eq!(
            (diff.replaces(), diff.delete_before_replace),
            (replaces, deletes_first),
            "{inputs}"
        );
    }
}

#[tokio::test]
async fn a_secret_returned_once_survives_and_is_empty_after_an_import() {
    let (bench, inputs) =
        (Bench::new().await, json!({"team": "t", "password": "quince", "labels": ["x"]}));
    let made = bench.create(&inputs).await.unwrap();
    let updated =
        bench.update(&made, &json!({"team": "t", "password": "quince", "title": "x"})).await;
    let found = bench.refresh(&updated).await;
    assert_eq!(found.outputs["key"], Value::from("key-of-a").into_secret());
    assert_eq!(found.outputs["password"], Value::from("quince").into_secret());
    assert!(!format!("{found:?}").contains("quince"));

    let imported = bench.import("t/a").await.unwrap().unwrap();
    assert_eq!((imported.id.as_deref(), imported.outputs.get("key")), (Some("a"), None));
    let expected = json!({"name": "a", "team": "t", "title": "x", "cooldownMinutes": 300, "tier": "tier-1", "zone": "north"});
    assert_eq!(imported.inputs, Some(properties(expected.clone())));
    assert_eq!(bench.changes(&imported, &expected).await, "");
    assert!(complaint(bench.import("a").await).contains("not of the form `<team>/<id>`"));
    assert_eq!(bench.import("t/b").await.unwrap(), None);
}

#[tokio::test]
async fn a_value_that_turns_secret_leaves_nothing_readable() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({"tags": {"pear": "fig"}})).await.unwrap();
    let secret = json!({"tags": {"secret": {"pear": "fig"}}});
    assert_eq!(bench.changes(&made, &secret).await, "tags");
    let updated = bench.refresh(&bench.update(&made, &secret).await).await;
    assert!(!format!("{:?}", updated.outputs).contains("pear"), "{updated:?}");
    assert_eq!(bench.changes(&updated, &json!({"tags": {"secret": {"pear": "x"}}})).await, "tags");
}

#[tokio::test]
async fn a_preview_calls_nothing_and_keeps_each_unknown_at_its_path() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({"tags": {"a": "1"}})).await.unwrap();
    bench.remote.calls();
    let inputs = json!({"tags": {"a": "1", "b": "?"}, "ports": [{"number": "?", "open": false}], "title": {"secret": "?"}});
    assert_eq!(bench.changes(&made, &inputs).await, "ports[0] tags.b title");
    let creation = CreateRequest { preview: true, ..bench.creation(&inputs).await };
    let update =
        UpdateRequest { change: bench.change(&made, &inputs).await, timeout: 0.0, preview: true };
    let previews = [bench.provider.create(creation).await, bench.provider.update(update).await];
    let [created, updated] = previews.map(|preview| preview.unwrap().outputs);
    for outputs in [&created, &updated] {
        let at = |path: &str| path.parse::<PropertyPath>().unwrap().get(outputs).unwrap();
        for path in ["tags.b", "ports[0].number", "ports[0].address", "revision"] {
            assert_eq!(at(path), Value::Unknown, "{path}");
        }
        assert_eq!([at("tags.a"), at("ports[0].open")], ["1".into(), false.into()]);
        assert_eq!(at("title"), Value::Unknown.into_secret());
    }
    assert_eq!([&created["tier"], &updated["tier"]], [&Value::Unknown, &"tier-1".into()]);
    assert_eq!(updated["key"], made.outputs["key"]);
    assert_eq!(bench.remote.calls(), "");
}

#[tokio::test]
async fn a_local_change_calls_nothing_and_a_plan_can_refuse_one() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({"strict": true})).await.unwrap();
    let inputs = json!({"strict": true, "keep": true});
    let updated = bench.update(&made, &inputs).await;
    assert_eq!(bench.remote.calls(), "create");
    assert_eq!(bench.changes(&bench.refresh(&updated).await, &inputs).await, "");
    assert_eq!(complaint(bench.diff(&made, &json!({})).await), "`strict` cannot be turned off");
}

#[tokio::test]
async fn writing_a_zero_over_what_the_service_chose_is_a_change() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({"ports": [{"number": 1}]})).await.unwrap();
    let ports = json!([{"number": 1, "open": false}]);
    let zeros = json!({"tier": "", "zone": "", "paused": false, "ports": ports});
    assert_eq!(bench.changes(&made, &zeros).await, "tier zone");
    let updated = bench.refresh(&bench.update(&made, &zeros).await).await;
    assert_eq!(bench.remote.object()["request"]["tier"], "");
    assert_eq!(bench.changes(&updated, &zeros).await, "");
}
