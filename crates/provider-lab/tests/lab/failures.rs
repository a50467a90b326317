//! A service that fails, is slow, or has lost the object.

use plumb_model::{Aftermath, CreateRequest, ProviderResult, RemoteObject};
use plumb_ports::Provider;
use serde_json::json;

use crate::bench::{Bench, complaint};

#[tokio::test]
async fn only_reads_are_retried_and_a_failed_read_is_not_a_deletion() {
    let bench = Bench::new().await;
    bench.remote.fail("create lost");
    let lost = bench.create(&json!({})).await.unwrap_err();
    assert!(matches!(lost.aftermath, Aftermath::Unknown), "{lost:?}");
    bench.remote.fail("create down");
    let refused = bench.create(&json!({})).await.unwrap_err();
    assert!(matches!(refused.aftermath, Aftermath::Unchanged), "{refused:?}");
    assert_eq!(bench.remote.calls(), "create create");

    bench.remote.fail("get down");
    let made = bench.create(&json!({})).await.unwrap();
    assert_eq!(complaint(bench.try_refresh(&made).await), "get failed: unavailable");
    assert_eq!(bench.remote.calls(), "create get get get");

    bench.remote.fail("delete down");
    assert_eq!(complaint(bench.delete(&made).await), "delete failed: unavailable");
    bench.remote.fail("get denied");
    let text = complaint(bench.try_refresh(&made).await);
    assert_eq!(text, "get failed: [secret] is denied (trace ID t-1)");
    assert_eq!(bench.remote.calls(), "delete get");

    bench.remote.fail("get down");
    bench.provider.cancel().await;
    assert_eq!(complaint(bench.try_refresh(&made).await), "get failed: unavailable");
    assert_eq!(bench.remote.calls(), "get");
}

#[tokio::test]
async fn the_wait_between_reads_doubles() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({})).await.unwrap();
    bench.remote.fail("get down");
    let started = std::time::Instant::now();
    bench.try_refresh(&made).await.unwrap_err();
    assert!(started.elapsed().as_millis() >= 100 + 200);
}

#[tokio::test]
async fn a_hidden_copy_of_the_inputs_masks_nothing() {
    let bench = Bench::new().await;
    let mut made = bench.create(&json!({})).await.unwrap();
    made.outputs.insert("__inputs".into(), plumb_value::Value::from("unavailable").into_secret());
    bench.remote.fail("delete down");
    assert_eq!(complaint(bench.delete(&made).await), "delete failed: unavailable");
}

#[tokio::test]
async fn what_is_gone_reads_as_gone_and_can_be_deleted_again() {
    let bench = Bench::new().await;
    let made = bench.create(&json!({})).await.unwrap();
    bench.delete(&made).await.unwrap();
    bench.delete(&made).await.unwrap();
    assert_eq!(bench.try_refresh(&made).await.unwrap(), None);
}

#[tokio::test]
async fn a_list_is_read_to_its_last_page_and_retried_three_times_in_all() {
    let bench = Bench::new().await;
    for name in ["a", "b"] {
        bench.create(&json!({"name": name})).await.unwrap();
    }
    let nothing = Default::default();
    let look_up = || bench.provider.look_up("lab:index:getServers", &nothing);
    assert_eq!(look_up().await.unwrap()["names"], vec!["a".into(), "b".into()].into());
    bench.remote.calls();
    bench.remote.fail("list down");
    look_up().await.unwrap_err();
    assert_eq!(bench.remote.calls(), "list list list");
}

#[track_caller]
fn assert_keeps_the_object(outcome: ProviderResult<RemoteObject>, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.diagnostics.to_string().contains(cause), "{error:?}");
    let Aftermath::Partial(partial) = error.aftermath else { panic!("the object is lost") };
    assert_eq!(partial.object.id.as_deref(), Some("a"));
    assert_eq!(partial.object.outputs["key"].reveal().as_str(), Some("key-of-a"));
}

#[tokio::test]
async fn a_create_waits_and_keeps_its_id_however_the_wait_ends() {
    let (bench, endless) = (Bench::new().await, json!({"boots": 1_000_000}));
    bench.create(&json!({"boots": 2})).await.unwrap();
    assert_eq!(bench.remote.calls(), "create get get");

    assert_keeps_the_object(bench.create(&json!({"boots": -1})).await, "it has no capacity");
    let limited = CreateRequest { timeout: 0.02, ..bench.creation(&endless).await };
    assert_keeps_the_object(bench.provider.create(limited).await, "timed out after 0.02s");
    bench.remote.fail("get denied");
    assert_keeps_the_object(bench.create(&endless).await, "denied");
    bench.provider.cancel().await;
    assert_keeps_the_object(bench.create(&endless).await, "cancelled, while waiting: booting");
}
