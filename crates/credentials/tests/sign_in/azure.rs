use plumb_credentials::Azure;
use plumb_testkit::json;
use plumb_testkit::services::Message;

use crate::{Machine, ok, pem, rsa_key, verified};

const SCOPE: &str = "https://vault.azure.net/.default";

async fn token(machine: &Machine, variables: &[(&str, &str)]) -> String {
    Azure::new(&machine.environment(variables))
        .token(SCOPE)
        .await
        .unwrap_or_else(|error| error.to_string())
}

#[tokio::test]
async fn an_application_proves_itself_by_secret_certificate_or_federated_token() {
    let (machine, (key, key_text)) = (Machine::granting(3600), rsa_key());
    let with = |proof| [("AZURE_TENANT_ID", "tenant"), ("AZURE_CLIENT_ID", "app"), proof];
    assert_eq!(token(&machine, &with(("AZURE_CLIENT_SECRET", "a&b"))).await, "t0");
    assert_eq!(machine.last().target(), "/tenant/oauth2/v2.0/token");
    let expected = json!({"grant_type": "client_credentials", "client_id": "app", "scope": SCOPE, "client_secret": "a&b"});
    assert_eq!(json!(machine.last_form()), expected);

    let certificate = machine.file("app.pem", key_text + &pem("CERTIFICATE", b"abc"));
    assert_eq!(token(&machine, &with(("AZURE_CLIENT_CERTIFICATE_PATH", &certificate))).await, "t1");
    let [header, claims] = verified(&machine.last_form()["client_assertion"], &key);
    assert_eq!(header["x5t"], "qZk-NkcGgWq6PiVxeFDCbJzQ2J0");
    assert_eq!(
        [&claims["sub"], &claims["aud"]],
        ["app", &format!("{}/tenant/oauth2/v2.0/token", machine.url())]
    );

    let federated = machine.file("token", "a.b.c\r\n");
    assert_eq!(token(&machine, &with(("AZURE_FEDERATED_TOKEN_FILE", &federated))).await, "t2");
    assert_eq!(machine.last_form()["client_assertion"], "a.b.c");
}

#[tokio::test]
async fn a_managed_identity_is_asked_for_the_scopes_resource() {
    let machine = Machine::new(|request, _| {
        match request.header("metadata").or(request.header("x-identity-header")) {
            Some(proof) => ok(json!({"access_token": proof, "expires_on": "4000000000"})),
            None => Message::reply(400, ""),
        }
    });
    let resource = "resource=https%3A%2F%2Fvault.azure.net";
    assert_eq!(token(&machine, &[("AZURE_CLIENT_ID", "app")]).await, "true");
    assert_eq!(
        machine.last().target(),
        format!("/metadata/identity/oauth2/token?api-version=2018-02-01&{resource}&client_id=app")
    );
    assert_eq!(
        token(&machine, &[("IDENTITY_ENDPOINT", &machine.url()), ("IDENTITY_HEADER", "own")]).await,
        "own"
    );
    assert_eq!(machine.last().target(), format!("/?api-version=2019-08-01&{resource}"));
}

#[tokio::test]
async fn the_cli_comes_last_and_never_after_a_source_that_failed() {
    let machine = Machine::new(|_, _| Message::reply(400, r#"{"error":"invalid_client"}"#));
    assert!(token(&machine, &[]).await.contains("run `az login`"));
    let script = "#!/bin/sh\necho '{\"accessToken\": \"'\"$*\"'\", \"expires_on\": 4000000000}'";
    machine.files.write_script(machine.files.bin().join("az"), script);
    let tenant = ("AZURE_TENANT_ID", "t");
    assert_eq!(
        token(&machine, &[tenant]).await,
        "account get-access-token -o json --resource https://vault.azure.net --tenant t"
    );

    for (variables, complaint) in [
        (
            &[tenant, ("AZURE_CLIENT_ID", "app"), ("AZURE_CLIENT_SECRET", "quince")][..],
            "invalid_client",
        ),
        (&[("AZURE_TOKEN_CREDENTIALS", "prod")], "there are no credentials"),
        (&[("AZURE_TOKEN_CREDENTIALS", "other")], "names no supported source"),
        (&[("AZURE_TENANT_ID", "--help")], "neither an ID nor a domain name"),
    ] {
        let error = token(&machine, variables).await;
        assert!(error.contains(complaint) && !error.contains("quince"), "{error}");
    }
}
