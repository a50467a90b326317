use plumb_credentials::Google;
use plumb_testkit::json;
use plumb_testkit::services::Message;

use crate::{Machine, rsa_key, verified};

#[tokio::test]
async fn a_service_accounts_key_signs_for_each_scope_once() {
    let (machine, (key, pem)) = (Machine::granting(3600), rsa_key());
    let endpoint = format!("{}/token", machine.url());
    let account = json!({"type": "service_account", "client_email": "a@b", "private_key": pem, "private_key_id": "k", "token_uri": endpoint});
    let path = machine.file("key.json", format!("\u{feff}{account:#}").replace('\n', "\r\n"));
    let google = Google::new(&machine.environment(&[("GOOGLE_APPLICATION_CREDENTIALS", &path)]));
    for (scope, token) in [("one", "t0"), ("one", "t0"), ("two", "t1")] {
        assert_eq!(google.token(scope).await.unwrap(), token);
    }
    let [header, claims] = verified(&machine.last_form()["assertion"], &key);
    assert_eq!(header, json!({"kid": "k", "alg": "RS256", "typ": "JWT"}));
    assert_eq!([&claims["iss"], &claims["scope"], &claims["aud"]], ["a@b", "two", &endpoint]);
}

#[tokio::test]
async fn a_given_token_wins_over_gclouds_user_and_that_over_the_machines_account() {
    let machine = Machine::granting(10);
    let google = Google::new(&machine.environment(&[]));
    assert_eq!(google.token("a b").await.unwrap(), "t0");
    assert_eq!(
        machine.last().target(),
        "/computeMetadata/v1/instance/service-accounts/default/token?scopes=a+b"
    );
    assert_eq!(machine.last().header("metadata-flavor"), Some("Google"));

    let user = json!({"type": "authorized_user", "client_id": "i", "client_secret": "s", "refresh_token": "r", "token_uri": machine.url()});
    machine.file(".config/gcloud/application_default_credentials.json", user.to_string());
    assert_eq!(google.token("a b").await.unwrap(), "t1", "a token near its end is renewed");
    assert_eq!(machine.last_form()["refresh_token"], "r");
    let given = Google::new(&machine.environment(&[("GOOGLE_OAUTH_ACCESS_TOKEN", "given")]));
    assert_eq!(given.token("a").await.unwrap(), "given");
}

#[tokio::test]
async fn a_workloads_own_token_is_exchanged() {
    let machine = Machine::granting(3600);
    let federation = json!({
        "type": "external_account", "audience": "pool", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": machine.url(), "credential_source": {"file": machine.file("oidc", "a.b.c")},
    });
    let google =
        Google::new(&machine.environment(&[("GOOGLE_CREDENTIALS", &federation.to_string())]));
    assert_eq!(google.token("wanted").await.unwrap(), "t0");
    let sent = String::from_utf8(machine.last().body).unwrap();
    assert!(sent.contains("a.b.c") && sent.contains("wanted"), "{sent}");
}

#[tokio::test]
async fn a_broken_or_refused_document_is_explained_and_never_quoted() {
    let machine = Machine::new(|_, _| Message::reply(400, r#"{"error":"invalid_grant"}"#));
    let start = format!(
        r#"{{"token_uri": "{}", "client_id": "i", "client_secret": "quince", "#,
        machine.url()
    );
    for (rest, complaint) in [
        (
            r#""type": "authorized_user", "refresh_token": "quince"}"#,
            "answered 400 with no token: invalid_grant",
        ),
        (r#""type": "authorized_user"}"#, "missing field `refresh_token`"),
        (
            r#""type": "service_account", "client_email": "a", "private_key": "quince"}"#,
            "no unencrypted RSA key",
        ),
        (r#""type": "novel"}"#, "unsupported type `novel`"),
        ("\n quince", "key.json:2:"),
    ] {
        let path = machine.file("key.json", format!("{start}{rest}"));
        let google =
            Google::new(&machine.environment(&[("GOOGLE_APPLICATION_CREDENTIALS", &path)]));
        let error = google.token("a").await.unwrap_err().to_string();
        assert!(error.contains(complaint) && !error.contains("quince"), "{error}");
    }
}
