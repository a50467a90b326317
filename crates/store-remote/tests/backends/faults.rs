//! Faults between plumb and a server. Nothing is lost, and nothing is done twice.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use plumb_store::{Backend, Page, StackFilter, UpdateRecord};
use plumb_store_remote::Settings;
use plumb_testkit::json;
use plumb_testkit::services::{Azurite, FakeGcs, Fate, Message, Proxy, Store};

use crate::fixture::*;

on_each!(
    [minio: Store::Minio, azurite: Store::Azurite, gcs: Store::Gcs, postgres: Store::Postgres],
    server_errors_are_outlasted,
    throttling_is_outlasted,
    dropped_connections_are_outlasted,
    lost_replies_are_outlasted,
    time_outs_are_outlasted,
    an_append_that_was_given_up_goes_out_with_the_next,
);

/// A whole run, with `midway` in its middle, and the checks that it left what it should.
async fn run(backend: &Backend, midway: impl FnOnce()) {
    backend.create(&dev(), None).await.unwrap();
    let (writer, journal) = run_halfway(backend).await;
    midway();
    journal.append(vec![created(1, "two")]).await.unwrap();
    assert_eq!(seen(backend).await, "one two");
    writer.save(&snapshot(&["one", "two"]), None).await.unwrap();
    writer.record(&UpdateRecord::default()).await.unwrap();
    writer.release().await.unwrap();
    assert_eq!(notices(&writer), "");

    let left = backend.cancel(&dev()).await.unwrap();
    assert_eq!((left.locks.len(), left.journal_kept), (0, false));
    assert_eq!(seen(backend).await, "one two");
    assert_eq!(backend.history(&dev(), Page::default()).await.unwrap().len(), 1);
}

/// Every `nth` distinct request meets `fate` at its first attempt.
async fn run_with(store: Store, fate: Fate, nth: usize, settings: Settings) {
    let (proxy, remote) = store.backend().behind_proxy();
    let (backend, known) = (open(&remote, settings).await, Arc::new(Mutex::new(BTreeSet::new())));
    let noted = Arc::clone(&known);
    proxy.set_rule(move |request| {
        let mut noted = noted.lock().unwrap();
        let is_new = noted.insert((request.first_line.clone(), request.body.clone()));
        if is_new && noted.len() % nth == 0 { fate.clone() } else { Fate::Pass }
    });
    run(&backend, || ()).await;
    assert!(known.lock().unwrap().len() > 20, "the run went around the proxy");
}

fn refusal(store: Store, status: u16, code: &str, sql_state: &str) -> Fate {
    let xml = format!("<Error><Code>{code}</Code><Message>injected</Message></Error>");
    Fate::Answer(Message::reply(status, if store == Store::Postgres { sql_state } else { &xml }))
}

async fn server_errors_are_outlasted(store: Store) {
    run_with(store, refusal(store, 500, "InternalError", "57P01"), 1, Settings::default()).await;
}

async fn throttling_is_outlasted(store: Store) {
    let status = if store == Store::Gcs { 429 } else { 503 };
    run_with(store, refusal(store, status, "SlowDown", "53300"), 1, Settings::default()).await;
}

async fn dropped_connections_are_outlasted(store: Store) {
    run_with(store, Fate::Drop, 1, Settings::default()).await;
}

async fn lost_replies_are_outlasted(store: Store) {
    run_with(store, Fate::LoseReply, 1, Settings::default()).await;
}

async fn time_outs_are_outlasted(store: Store) {
    let mut settings = Settings::default();
    settings.timeout = Duration::from_secs(2);
    run_with(store, Fate::Stall, 17, settings).await;
}

async fn an_append_that_was_given_up_goes_out_with_the_next(store: Store) {
    let ((proxy, remote), mut settings) = (store.backend().behind_proxy(), Settings::default());
    settings.retry_for = Duration::ZERO;
    let backend = open(&remote, settings).await;
    backend.create(&dev(), None).await.unwrap();
    let (_writer, journal) = run_halfway(&backend).await;
    proxy.set_rule(|request| {
        let is_piece = (request.first_line.clone() + &String::from_utf8_lossy(&request.body))
            .contains("journal.pieces");
        if is_piece { Fate::LoseReply } else { Fate::Pass }
    });
    assert_says(
        journal.append(vec![created(1, "two")]).await.unwrap_err(),
        &["cannot write", "tried 3 times"],
    );
    proxy.heal();
    journal.append(vec![begin("three")]).await.unwrap();
    assert_eq!(seen(&backend).await, "one two three?");
}

#[tokio::test]
async fn expired_aws_keys_are_looked_up_again() {
    let ((proxy, mut remote), folder) =
        (Store::Moto.backend().behind_proxy(), tempfile::tempdir().unwrap());
    let file = folder.path().join("credentials");
    let issue = |id| {
        std::fs::write(&file, format!("[default]\naws_access_key_id={id}\naws_secret_access_key=s"))
            .unwrap()
    };
    issue("OLD");
    remote.variables = vec![("AWS_SHARED_CREDENTIALS_FILE", file.display().to_string())];
    let refused = Arc::new(AtomicBool::new(false));
    let noted = Arc::clone(&refused);
    let expire = || {
        issue("NEW");
        proxy.set_rule(move |request| {
            let is_old = request.header("authorization").unwrap().contains("Credential=OLD/");
            noted.fetch_or(is_old, Ordering::SeqCst);
            if is_old { refusal(Store::Moto, 400, "ExpiredToken", "") } else { Fate::Pass }
        });
    };
    run(&open(&remote, Settings::default()).await, expire).await;
    assert!(refused.load(Ordering::SeqCst));
}

#[tokio::test]
async fn an_expired_google_token_is_renewed() {
    let (fake, mut remote) = (FakeGcs::start(), Store::Gcs.backend());
    remote.variables = fake.variables();
    run(&open(&remote, Settings::default()).await, || fake.expire_tokens()).await;
}

/// The request, authorized for Azurite by a shared access signature, with more query.
fn signed_for_azurite(request: &Message, more: &str) -> Fate {
    let (mut signed, joiner) =
        (request.clone(), if request.target().contains('?') { '&' } else { '?' });
    signed.headers.retain(|(name, _)| name != "authorization");
    let token = Azurite::shared().sas_token();
    signed.first_line =
        format!("{} {}{joiner}{token}{more} HTTP/1.1", request.method(), request.target());
    Fate::Rewrite(signed)
}

/// Azurite takes tokens only over TLS, so the proxy checks them in its place.
#[tokio::test]
async fn an_expired_azure_token_is_renewed() {
    let ((proxy, mut remote), current) =
        (Store::Azurite.backend().behind_proxy(), Arc::new(AtomicUsize::new(0)));
    let (issued, expected) = (Arc::clone(&current), Arc::clone(&current));
    let entra = Proxy::mock(move |_| {
        Message::reply(
            200,
            json!({"access_token": format!("t{issued:?}"), "expires_in": 3599}).to_string(),
        )
    });
    proxy.set_rule(move |request| {
        match request.header("authorization") == Some(&format!("Bearer t{expected:?}")) {
            true => signed_for_azurite(request, ""),
            false => refusal(Store::Azurite, 401, "InvalidAuthenticationInfo", ""),
        }
    });
    remote.variables.retain(|(name, _)| *name != "AZURE_STORAGE_KEY");
    remote.variables.push(("AZURE_AUTHORITY_HOST", format!("http://127.0.0.1:{}", entra.port())));
    remote.variables.extend(
        ["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"]
            .map(|name| (name, "x".into())),
    );
    run(&open(&remote, Settings::default()).await, || current.store(1, Ordering::SeqCst)).await;
}

/// Its pages hold 5,000 keys, unless the request asks for fewer.
#[tokio::test]
async fn azures_listings_are_followed_to_their_last_page() {
    let (place, _) = Place::with_stack(Store::Azurite).await;
    place
        .write_all((0..4).map(|index| format!("stacks/demo/a{index}.json")).collect(), b"{}")
        .await;
    let (proxy, remote) = place.remote().behind_proxy();
    proxy.set_rule(|request| signed_for_azurite(request, "&maxresults=2"));
    assert_eq!(
        open(&remote, Settings::default()).await.list(&StackFilter::default()).await.unwrap().len(),
        5
    );
}

#[tokio::test]
async fn an_answer_from_something_else_is_not_taken_for_an_empty_backend() {
    for store in [Store::Minio, Store::Azurite, Store::Gcs] {
        let ((proxy, remote), mut settings) = (store.backend().behind_proxy(), Settings::default());
        settings.retry_for = Duration::ZERO;
        let backend = open(&remote, settings).await;
        for status in [200, 404] {
            proxy.set_rule(move |_| {
                Fate::Answer(Message::reply(status, "<html><body>Sign in</body></html>"))
            });
            assert_says(backend.exists(&dev()).await.unwrap_err(), &["cannot list"]);
        }
    }
}

#[tokio::test]
async fn a_store_without_conditional_writes_still_works() {
    let (proxy, remote) = Store::Minio.backend().behind_proxy();
    proxy.set_rule(|request| {
        match request.header("if-match").or(request.header("if-none-match")) {
            Some(_) => refusal(Store::Minio, 501, "NotImplemented", ""),
            None => Fate::Pass,
        }
    });
    run(&open(&remote, Settings::default()).await, || ()).await;
}
