//! Tokens, OAuth and profiles.

use std::sync::Arc;
use std::time::Duration;

use plumb_diag::Encoding;
use plumb_fake_databricks::{CLIENT_ID, CLIENT_SECRET, Fault, TOKEN};
use plumb_model::ConfigureRequest;
use plumb_ports::{Log, Provider};
use plumb_provider_databricks_native::Workspace;
use plumb_provider_sdk::InProcess;
use plumb_value::{PropertyMap, Urn, json::from_plain};
use serde_json::{Value as Json, json};

use crate::site::{Site, UP};

/// The provider in this process. Give it a host or a file of profiles, so that it reads none at home.
async fn connect(settings: Json, variables: Json) -> Result<InProcess<Workspace>, String> {
    let provider = InProcess::new(Log::channel().0)
        .with_environment(move |name| Some(variables[name].as_str()?.to_owned()));
    let urn = Urn::new("dev", "demo", None, "pulumi:providers:databricks-native", "default");
    let inputs = Arc::new(from_plain(&settings).as_object().unwrap().clone());
    let configured = provider.configure(ConfigureRequest { urn, id: None, inputs }).await;
    configured.map(|_| provider).map_err(|error| error.diagnostics.to_string())
}

/// Looks up the policy that `Site::create_policy` makes.
async fn call(provider: &InProcess<Workspace>) -> Result<(), String> {
    let arguments = PropertyMap::from([("name".to_owned(), "by hand".into())]);
    let found = provider.look_up("databricks-native:index:getClusterPolicy", &arguments).await;
    found.map(drop).map_err(|error| error.diagnostics.to_string())
}

fn routes(site: &Site) -> String {
    Vec::from_iter(site.fake.take_requests().iter().map(|it| it.route.rsplit('/').next().unwrap()))
        .join(" ")
}

fn start() -> Site {
    let site = Site::bare();
    site.create_policy(json!({}));
    site.fake.take_requests();
    site
}

#[tokio::test]
async fn an_oauth_token_is_shared_and_is_renewed_before_its_end_and_once_after_a_401() {
    const SIGN_IN: &str = "oauth-authorization-server token";
    let site = start();
    let settings =
        json!({"host": site.fake.host(), "clientId": CLIENT_ID, "clientSecret": CLIENT_SECRET});
    let provider = connect(settings, json!({})).await.unwrap();
    assert_eq!(routes(&site), "");
    tokio::try_join!(call(&provider), call(&provider)).unwrap();
    assert_eq!(routes(&site), format!("{SIGN_IN} list list"));

    site.fake.expire_tokens(Duration::from_secs(4));
    call(&provider).await.unwrap();
    assert_eq!(routes(&site), format!("list {SIGN_IN} list"));
    tokio::time::sleep(Duration::from_secs(2)).await;
    call(&provider).await.unwrap();
    assert_eq!(routes(&site), format!("{SIGN_IN} list"));

    (0..2).for_each(|_| site.fake.inject("list", Fault::Refused(401, "UNAUTHENTICATED")));
    assert!(call(&provider).await.unwrap_err().contains("401 UNAUTHENTICATED"));
    assert_eq!(routes(&site).matches("list").count(), 2);
}

#[tokio::test]
async fn settings_beat_variables_and_a_profile_fills_in_the_rest() {
    let site = start();
    let (host, file) = (site.fake.host(), site.path("profiles"));
    let profiles = format!(
        "[DEFAULT]\nhost = {host}\ntoken = {TOKEN}\n[bare]\nhost = {host}\n[wrong]\nhost = {host}\ntoken = wrong\n\
         [both]\nhost = {host}\ntoken = wrong\nclient_id = {CLIENT_ID}\nclient_secret = {CLIENT_SECRET}\n\
         [browser]\nauth_type = databricks-cli\n"
    );
    site.write(&file, profiles);
    let outcome = async |mut settings: Json, variables: Json| {
        settings["configFile"] = json!(file);
        call(&connect(settings, variables).await?).await
    };
    for (settings, variables) in [
        (json!({}), json!({})),
        (
            json!({"token": TOKEN}),
            json!({"DATABRICKS_HOST": format!("{host}/browse?o=1"), "DATABRICKS_TOKEN": "wrong"}),
        ),
        (json!({"profile": "wrong"}), json!({"DATABRICKS_TOKEN": TOKEN})),
        (
            json!({}),
            json!({"DATABRICKS_CONFIG_PROFILE": "both", "DATABRICKS_AUTH_TYPE": "oauth-m2m"}),
        ),
    ] {
        assert_eq!(outcome(settings.clone(), variables).await, Ok(()), "{settings}");
    }
    let bare = host.trim_start_matches("http://");
    for (settings, cause) in [
        (json!({"host": host}), "has no credentials"),
        (json!({"token": TOKEN}), "has no workspace"),
        (json!({"profile": "bare"}), "has no credentials"),
        (json!({"profile": "both"}), "both a token and an OAuth client"),
        (json!({"profile": "both", "authType": "pat"}), "401"),
        (json!({"profile": "absent"}), "has no profile `absent`"),
        (
            json!({"profile": "browser"}),
            "profiles:15: the `auth_type` `databricks-cli` is not supported",
        ),
        (json!({"host": host, "clientId": CLIENT_ID}), "both a client ID and a client secret"),
        (json!({"host": host, "clientId": CLIENT_ID, "clientSecret": "wrong"}), "invalid_client"),
        (
            json!({"host": format!("ftp://{bare}"), "token": TOKEN}),
            "not the address of a workspace",
        ),
        (json!({"host": bare, "token": TOKEN}), &format!("https://{bare}/api")),
    ] {
        let said = outcome(settings, json!({})).await.unwrap_err();
        assert!(said.contains(cause), "{cause}: {said}");
    }
}

#[tokio::test]
async fn a_file_of_profiles_reads_the_same_however_it_was_saved() {
    let site = start();
    let outcome = async |bytes: Vec<u8>| {
        site.write("mes réglages/profiles", bytes);
        call(&connect(json!({"configFile": site.path("mes réglages/profiles")}), json!({})).await?)
            .await
    };
    let host = site.fake.host();
    let text = format!(
        "[__settings__]\ndefault_profile = équipe\n\n; a comment\n[DEFAULT]\ntoken = wrong\n\n\
         [équipe]\n  # another\nHost: {host}\ntoken={TOKEN} ; why\ncluster_id = unused\n"
    );
    let utf16 = [false, true].map(|big_endian| Encoding::Utf16 { big_endian, mark: true });
    for encoding in [Encoding::Utf8, Encoding::Utf8WithMark].into_iter().chain(utf16) {
        for end in ["\n", "\r\n", "\r", " \t\r\n"] {
            assert_eq!(
                outcome(encoding.encode(&text.replace('\n', end))).await,
                Ok(()),
                "{encoding:?} {end:?}"
            );
        }
    }
    let said = outcome(format!("[DEFAULT]\r\n{TOKEN}\r\nhost = a\r\nhost = b\r\n").into())
        .await
        .unwrap_err();
    assert!(
        said.contains("profiles:2: expected")
            && said.contains("profiles:4:")
            && !said.contains(TOKEN),
        "{said}"
    );
}

#[tokio::test]
async fn a_tab_may_indent_a_profile_and_a_document_marker_or_a_second_value_is_named() {
    let site = start();
    let outcome = async |text: String| {
        site.write("profiles", text);
        call(&connect(json!({"configFile": site.path("profiles")}), json!({})).await?).await
    };
    let text = format!("[DEFAULT]\n\thost\t= {}\n\ttoken = {TOKEN}\n", site.fake.host());
    assert_eq!(outcome(text.clone()).await, Ok(()));
    let said = outcome(format!("--- # mine\r\n{text}token = other\r\n... \r\n")).await.unwrap_err();
    for cause in [
        "profiles:1: a file of profiles is not YAML, and has no document markers",
        "profiles:5: `DEFAULT` already has another value for this key",
        "profiles:6: a file of profiles is not YAML",
    ] {
        assert!(said.contains(cause), "{cause}: {said}");
    }
}

#[test]
fn a_deployment_signs_in_with_the_profile_at_home_and_shows_and_stores_no_credential() {
    let mut site = Site::new();
    site.sandbox.unset_env("DATABRICKS_HOST").unset_env("DATABRICKS_TOKEN");
    site.declare("job", "Job", json!({}));
    site.ok(&["preview"]);
    site.run(UP).fails().says("DATABRICKS_HOST");
    let (file, host) = (site.root().join("home/.databrickscfg"), site.fake.host());
    site.write(
        &file,
        format!(
            "[DEFAULT]\nhost = {host}\nclient_id = {CLIENT_ID}\nclient_secret = {CLIENT_SECRET}\n"
        ),
    );
    let verbose =
        [UP, &["--debug", "--logtostderr", "--logflow", "-v=11", "--event-log", "events"]].concat();
    site.ok(&verbose).never_says(CLIENT_SECRET).never_says("oauth-token");
    assert_eq!(
        (site.files_containing(CLIENT_SECRET), site.files_containing("oauth-token").len()),
        (vec![file], 0)
    );

    // The service quotes a token that was pasted into the program.
    site.change("job", |it| {
        it["tasks"] = json!([{"taskKey": "b", "newCluster": {"policyId": "fake-oauth-token-2"}}])
    });
    let said = site.run(UP).fails().says("is not a valid cluster policy").text();
    assert!(said.contains("'[secret]' is not a valid"), "{said}");

    site.fake.inject("/oidc/", Fault::Refused(404, "RESOURCE_DOES_NOT_EXIST"));
    site.run(&["refresh", "--yes", "--skip-preview"]).fails().says("signing in with OAuth failed");
    assert_eq!(site.ids().len(), 1);
}
