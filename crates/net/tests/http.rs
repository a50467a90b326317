//! Requests to servers on loopback.
#![allow(clippy::unwrap_used, reason = "test code")]

use plumb_net::{Call, Method, Request, Url, get};
use plumb_testkit::{HttpServer, Reply};

fn url(server: &HttpServer, path: &str) -> Url {
    Url::parse(&format!("{}{path}", server.url())).unwrap()
}

#[tokio::test]
async fn passing_failures_are_retried() {
    let server = HttpServer::start(|_, earlier| match earlier {
        0 => Reply::status(503),
        1 => Reply::ok("all of it").cut_off(),
        _ => Reply::ok("all of it"),
    });
    assert_eq!(get(&url(&server, "/"), 100).await.unwrap(), b"all of it");
    assert_eq!(server.received().len(), 3);
}

#[tokio::test]
async fn retries_end_after_five_attempts() {
    let server = HttpServer::start(|_, _| Reply::status(500));
    assert_eq!(get(&url(&server, "/"), 100).await.unwrap_err().status(), Some(500));
    assert_eq!(server.received().len(), 5);
}

#[tokio::test]
async fn downloads_and_calls_agree_on_what_may_pass() {
    for (status, may_pass) in [(408, true), (429, true), (501, false), (502, true), (403, false)] {
        let server = HttpServer::start(move |_, _| Reply::status(status));
        let error = Request::get(url(&server, "/")).send().await.err().unwrap();
        let answer = Call::new(Method::GET, url(&server, "/")).send().await.unwrap();
        assert_eq!([error.is_transient(), answer.is_transient()], [may_pass; 2], "{status}");
    }
}

#[tokio::test]
async fn a_refusal_is_final_and_its_message_holds_no_credentials() {
    let server = HttpServer::start(|_, _| Reply::status(404));
    let mut address = url(&server, "/file?signature=hidden");
    address.set_username("user").and(address.set_password(Some("hidden"))).unwrap();
    let error = get(&address, 100).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        format!("{}/file: the server answered 404 Not Found", server.url())
    );
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn a_body_over_the_limit_is_refused() {
    let server = HttpServer::start(|_, _| Reply::ok("12345").without_length());
    assert_eq!(get(&url(&server, "/"), 5).await.unwrap(), b"12345");
    let error = get(&url(&server, "/"), 4).await.unwrap_err();
    assert!(error.to_string().ends_with("over 4 bytes long"), "{error}");
}

#[tokio::test]
async fn a_token_follows_redirects_only_within_its_origin() {
    let other = HttpServer::start(|_, earlier| match earlier {
        0 => Reply::redirect("/further"),
        _ => Reply::ok("there"),
    });
    let elsewhere = other.url();
    let own = HttpServer::start(move |_, earlier| match earlier {
        0 => Reply::redirect("/moved"),
        _ => Reply::redirect(&elsewhere),
    });
    let request = Request::get(url(&own, "/")).authorization(Some("token t".into()));
    assert_eq!(request.send().await.unwrap().bytes(100).await.unwrap(), b"there");
    let signed = |server: &HttpServer| -> Vec<bool> {
        server.received().iter().map(|request| request.header("authorization").is_some()).collect()
    };
    assert_eq!((signed(&own), signed(&other)), (vec![true, true], vec![false, false]));
}

#[tokio::test]
async fn redirects_end_and_stay_on_http() {
    for (target, expected) in [("/again", "too many redirects"), ("file:///absent", "only http")] {
        let server = HttpServer::start(move |_, _| Reply::redirect(target));
        let error = get(&url(&server, "/"), 100).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

/// A process cannot safely set its own variables, so this runs the test above in another.
#[test]
fn a_token_for_loopback_never_reaches_a_proxy() {
    let proxy = HttpServer::start(|_, _| Reply::status(403));
    let mut other = std::process::Command::new(std::env::current_exe().unwrap());
    other.args(["--exact", "a_token_follows_redirects_only_within_its_origin"]);
    let output = other.env_clear().env("HTTP_PROXY", proxy.url()).output().unwrap();
    assert_eq!(proxy.urls(), Vec::<String>::new());
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}
