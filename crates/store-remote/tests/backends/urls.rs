//! Backend URLs and their options, against the servers that they name.

use std::sync::{Arc, Mutex};

use plumb_store::{Backend, StoreError};
use plumb_store_remote::Settings;
use plumb_testkit::services::{Azurite, Fate, Postgres, RemoteBackend, Store};

use crate::fixture::*;

async fn try_open(remote: &RemoteBackend) -> Result<Backend, StoreError> {
    let blobs =
        plumb_store_remote::open(&remote.url, &environment(&remote.variables), Settings::default())
            .await?;
    Backend::over(blobs, "remote", options()).await
}

fn changed(store: Store, from: &str, to: &str) -> RemoteBackend {
    let mut remote = store.backend();
    assert!(remote.url.contains(from));
    remote.url = remote.url.replacen(from, to, 1);
    remote
}

#[tokio::test]
async fn a_bad_url_is_refused_before_any_request_and_never_shows_its_password() {
    let account = [("AZURE_STORAGE_ACCOUNT", "a".into())];
    for (url, complaint) in [
        ("s3://b?regoin=x&colour=quince", "no option `colour` or `regoin`"),
        ("s3://b?region=x&region=y", "`region` twice"),
        ("s3://b?region=x&disableSSL=quince", "`disableSSL` must be true or false"),
        ("s3://b?region=x&ssetype=quince", "`ssetype` must be"),
        ("s3://b?region=x.example/", "not the name of an AWS region"),
        ("s3://b", "region is not known"),
        ("s3://key:quince@b", "no user or password"),
        ("s3://store:9000/b", "name of a bucket"),
        ("s3://b/a//c?region=x", "empty part"),
        ("gs://b?region=x", "no option `region`"),
        ("azblob://c?sig=quince", "no option `sig`"),
        ("azblob://c?protocol=ftp", "malformed"),
        ("postgres://u:quince@h/d?sslmod=disable", "no option `sslmod`"),
        ("postgres://u:quince@h/d?sslmode=maybe", "`sslmode` must be"),
        ("postgres://u:quince@h/d?table=t%22%3Bdrop", "`table` must be"),
        ("postgres://u:quince/x@h/d", "malformed"),
        ("postgres://u:12?quince@h/d", "malformed"),
        ("postgres://u:12/quince@h/d", "malformed"),
    ] {
        let error =
            plumb_store_remote::open(url, &environment(&account), Settings::default()).await.err();
        let error = error.unwrap_or_else(|| panic!("{url} was taken")).to_string();
        assert!(error.contains(complaint) && !error.contains("quince"), "{url}: {error}");
    }
}

#[tokio::test]
async fn a_missing_bucket_or_a_wrong_secret_is_an_error_and_not_an_empty_backend() {
    let wrong_key = |store: Store| {
        let mut remote = store.backend();
        remote.variables[1].1 = "cXVpbmNl".into();
        remote
    };
    for (remote, complaint) in [
        (changed(Store::Minio, "//state", "//absent"), "create the bucket `absent`"),
        (changed(Store::Moto, "//state", "//absent"), "create the bucket `absent`"),
        (changed(Store::Azurite, "//state", "//absent"), "ContainerNotFound"),
        (changed(Store::Gcs, "//state", "//absent"), "404"),
        (changed(Store::Postgres, "/postgres?", "/absent?"), "does not exist"),
        (changed(Store::Postgres, "-jelly", ""), "password authentication failed"),
        (wrong_key(Store::Minio), "SignatureDoesNotMatch"),
        (wrong_key(Store::Azurite), "403"),
    ] {
        let error = try_open(&remote).await.err().unwrap().to_string();
        assert!(error.contains(complaint) && !error.contains("quince"), "{error}");
    }
}

#[tokio::test]
async fn a_folder_with_odd_characters_is_signed_and_listed() {
    for store in [Store::Minio, Store::Azurite, Store::Gcs] {
        let backend =
            try_open(&changed(store, "//state/", "//state/a%20b+c&d=%C3%A9/")).await.unwrap();
        backend.create(&dev(), None).await.unwrap();
        let (writer, _) = loaded(&backend).await;
        writer.save(&snapshot(&["one"]), None).await.unwrap();
        assert_eq!(
            (seen(&backend).await, notices(&writer)),
            ("one".into(), String::new()),
            "{store}"
        );
    }
}

#[tokio::test]
async fn every_object_that_is_written_gets_the_encryption_that_was_asked_for() {
    let (proxy, remote) =
        changed(Store::Moto, "?", "?ssetype=aws:KMS&kmskeyid=key&").behind_proxy();
    let writes = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&writes);
    proxy.set_rule(move |request| {
        let asked = ["", "-aws-kms-key-id"]
            .map(|end| request.header(&format!("x-amz-server-side-encryption{end}")));
        noted
            .lock()
            .unwrap()
            .extend((request.method() == "PUT").then(|| asked == [Some("aws:kms"), Some("key")]));
        Fate::Pass
    });
    let backend = try_open(&remote).await.unwrap();
    backend.create(&dev(), None).await.unwrap();
    save(&backend, &["one"]).await;
    let writes = writes.lock().unwrap();
    assert!(writes.len() > 5 && !writes.contains(&false), "{writes:?}");
}

#[tokio::test]
async fn azure_takes_a_signature_or_a_connection_string_in_place_of_a_key() {
    let ((place, _), azurite) = (Place::with_stack(Store::Azurite).await, Azurite::shared());
    let (mut remote, token) = (place.remote().clone(), azurite.sas_token());
    let [account, key] = [0, 1].map(|index| remote.variables[index].clone());
    let string = format!(
        "AccountName={};AccountKey={};BlobEndpoint=http://127.0.0.1:{}/{0};",
        account.1,
        key.1,
        azurite.port()
    );
    for variables in [
        vec![account, ("AZURE_STORAGE_SAS_TOKEN", token)],
        vec![("AZURE_STORAGE_CONNECTION_STRING", string)],
    ] {
        remote.variables = variables;
        save(&try_open(&remote).await.unwrap(), &[remote.variables[0].0]).await;
        assert_eq!(seen(&place.open().await).await, remote.variables[0].0);
    }
}

#[tokio::test]
async fn postgres_gets_pulumis_table_over_tls_that_checks_what_sslmode_says() {
    let (server, folder) = (Postgres::shared(), tempfile::tempdir().unwrap());
    let trusting = format!("sslrootcert={}", server.certificate().display());
    for mode in ["", "sslmode=prefer", &format!("sslmode=verify-full&{trusting}")] {
        try_open(&changed(Store::Postgres, "sslmode=disable", mode)).await.unwrap();
    }
    let untrusted = changed(Store::Postgres, "sslmode=disable", "sslmode=verify-ca");
    assert_says(try_open(&untrusted).await.err().unwrap(), &["certificate"]);
    // The certificate is for the address, and not for the name.
    let by_name = |mode| {
        changed(
            Store::Postgres,
            "sslmode=disable",
            &format!("host=other.invalid&hostaddr=127.0.0.1&sslmode={mode}&{trusting}"),
        )
    };
    try_open(&by_name("verify-ca")).await.unwrap();
    assert_says(try_open(&by_name("verify-full")).await.err().unwrap(), &["not valid for name"]);

    server.sql("postgres", "CREATE SCHEMA own");
    let mut remote = Store::Postgres.backend();
    remote.url = "postgres:///postgres?search_path=own&table=State&prefix=p-".into();
    std::fs::write(folder.path().join(".pgpass"), format!("*:*:*:postgres:{}", Postgres::PASSWORD))
        .unwrap();
    let (port, home) = (server.port().to_string(), folder.path().display().to_string());
    remote.variables = vec![
        ("PGHOST", "127.0.0.1".into()),
        ("PGPORT", port),
        ("PGUSER", "postgres".into()),
        ("HOME", home),
    ];
    try_open(&remote).await.unwrap().create(&dev(), None).await.unwrap();
    let row = server.sql("postgres", "SELECT key, data FROM own.state WHERE key LIKE '%meta%'");
    assert_eq!(row, r#"p-postgres/.pulumi/meta.yaml|{"data":"dmVyc2lvbjogMQo="}"#);
    let indexes = server
        .sql("postgres", "SELECT indexname FROM pg_indexes WHERE schemaname = 'own' ORDER BY 1");
    assert_eq!(indexes, "state_key_prefix_idx\nstate_pkey");
}

/// Opening makes no request.
#[test]
fn fuzzed_urls_with_their_options_are_opened_or_refused_and_never_show_the_password() {
    let urls = [
        "s3://b/a?region=x&endpoint=store.invalid:1&disableSSL=1&use_path_style=t&ssetype=AES256",
        "s3://b?region=x&accelerate=true&dualstack=1&role=arn:a&rate_limiter_capacity=1",
        "gs://b/a?universe_domain=store.invalid&access_id=-&prefix=p/",
        "azblob://c?storage_account=a&domain=store.invalid&protocol=http&cdn=false&localemu=1",
        "postgres://u:quince@h.invalid:1/d?sslmode=disable&table=t&connect_timeout=1&timezone=a+b",
    ];
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let none = plumb_credentials::Environment::default();
    plumb_fuzz::text(3000, &urls, |url| {
        let opened = runtime.block_on(plumb_store_remote::open(url, &none, Settings::default()));
        let shown = opened.as_ref().map_or_else(ToString::to_string, |store| store.locate("k"));
        let is_password =
            url.starts_with("postgres://u:quince@") && url.matches("quince").count() == 1;
        assert!(!is_password || !shown.contains("quince"), "{shown}");
        opened.is_ok()
    });
}
