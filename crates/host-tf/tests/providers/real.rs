//! HashiCorp's own providers.

use plumb_model::{Aftermath, ReadPurpose, Recovery};
use plumb_testkit::{json, tools};
use plumb_value::Value;

use crate::harness::{Harness, properties, sandbox};

#[tokio::test]
async fn a_random_id_is_previewed_created_replaced_and_deleted() {
    let random = Harness::real("random").await;
    let inputs = json!({"byteLength": 4, "keepers": {"gen": "a"}});
    let preview = random
        .preview("Id", json!({"byteLength": 4, "keepers": {"gen": "?", "b": "c"}}))
        .await
        .unwrap();
    assert_eq!(preview["hex"], Value::Unknown);
    assert_eq!(preview["keepers"], properties(json!({"gen": "?", "b": "c"})).into());

    let id = random.create("Id", inputs.clone()).await.unwrap();
    assert_eq!(id.text("hex").len(), 8);
    assert_eq!(id.id, id.text("b64Url"));
    assert_eq!(random.changes(&id, inputs).await, "");
    assert_eq!(random.refresh(&id).await.unwrap().outputs, id.outputs);

    let changed = json!({"byteLength": 4, "keepers": {"gen": "b"}});
    assert_eq!(random.changes(&id, changed.clone()).await, "Update keepers.gen!");
    let diff = random.diff(&id, changed).await;
    assert!(diff.delete_before_replace);
    assert_eq!(diff.replace_keys, ["keepers"]);
    assert_eq!(
        random.changes(&id, json!({"byteLength": "?"})).await,
        "Update byteLength!, Delete keepers!"
    );
    random.delete(&id).await.unwrap();
}

#[tokio::test]
async fn a_file_is_written_in_the_project_and_its_loss_is_noticed() {
    let local = Harness::real("local").await;
    let inputs = json!({"filename": "note.txt", "content": "hi", "filePermission": "0600"});
    let file = local.create("File", inputs.clone()).await.unwrap();
    assert_eq!(local.sandbox.read("note.txt"), "hi");
    assert_eq!(local.changes(&local.refresh(&file).await.unwrap(), inputs).await, "");
    let without_mode = json!({"filename": "note.txt", "content": "hi"});
    assert_eq!(local.changes(&file, without_mode).await, "Delete filePermission!");

    local.delete(&file).await.unwrap();
    assert!(!local.sandbox.exists("note.txt"));
    assert!(local.refresh(&file).await.is_none());
    assert_eq!(
        local.provider.recover_create(Harness::creation(&file, false)).await.unwrap(),
        Recovery::Repeatable
    );
}

#[tokio::test]
async fn a_create_that_fails_outright_leaves_nothing() {
    let local = Harness::real("local").await;
    local.sandbox.write("wall", "");
    let error =
        local.create("File", json!({"filename": "wall/a", "content": "x"})).await.unwrap_err();
    assert!(matches!(error.aftermath, Aftermath::Unchanged), "{error:?}");
    assert!(error.diagnostics.to_string().contains("not a directory"), "{error:?}");
}

#[tokio::test]
async fn a_providers_errors_and_warnings_have_our_paths() {
    let mut local = Harness::real("local").await;
    let error = local
        .check("File", json!({"filename": "a", "content": "x", "filePermission": "99"}))
        .await
        .unwrap_err();
    assert_eq!(error.diagnostics[0].path.as_ref().unwrap().to_string(), "filePermission");

    let file =
        local.check("File", json!({"filename": "a", "sensitiveContent": "x"})).await.unwrap();
    assert!(file.inputs["sensitiveContent"].is_secret());
    let warnings = local.warnings();
    assert!(
        warnings[0].message.starts_with("`sensitiveContent`: Attribute Deprecated"),
        "{warnings:?}"
    );
    assert_eq!(warnings[0].resource, Some(file.urn));
}

#[tokio::test]
async fn a_secret_that_the_provider_copies_stays_secret_even_in_the_id() {
    let random = Harness::real("random").await;
    let inputs = json!({"prefix": {"secret": "quince"}});
    let pet = random.create("Pet", inputs.clone()).await.unwrap();
    assert!(pet.text("id").starts_with("quince-"));
    assert!(pet.id.starts_with("[secret]-"));
    let refreshed = random.refresh(&pet).await.unwrap();
    assert!(!format!("{pet:?}{refreshed:?}").contains("quince"));
    assert_eq!(random.changes(&refreshed, inputs).await, "");
}

#[tokio::test]
async fn making_an_input_secret_hides_its_copies_and_keeps_the_object() {
    let random = Harness::real("random").await;
    let id = random.create("Id", json!({"byteLength": 4, "prefix": "quince"})).await.unwrap();
    let secret = json!({"byteLength": 4, "prefix": {"secret": "quince"}});
    assert!(!random.diff(&id, secret.clone()).await.replaces());
    assert!(random.changes(&id, secret.clone()).await.contains("Update hex"));
    let hidden = random.update(&id, secret.clone()).await.unwrap();
    assert_eq!(hidden.text("hex"), id.text("hex"));
    assert!(!format!("{hidden:?}").contains("quince"));
    assert_eq!(random.changes(&hidden, secret).await, "");
}

#[tokio::test]
async fn the_keys_of_a_secret_map_stay_out_of_the_diff() {
    let random = Harness::real("random").await;
    let pet = random.create("Pet", json!({"keepers": {"secret": {"quince": "1"}}})).await.unwrap();
    assert_eq!(
        random.changes(&pet, json!({"keepers": {"secret": {"quince": "2"}}})).await,
        "Update keepers!"
    );
}

#[tokio::test]
async fn integers_beyond_a_double_are_exact() {
    let random = Harness::real("random").await;
    let big = 9_007_199_254_740_993_i64;
    let integer = random.create("Integer", json!({"min": big, "max": big})).await.unwrap();
    assert_eq!(integer.outputs["result"], big.into());
    assert_eq!(random.changes(&integer, json!({"min": big, "max": big})).await, "");
    assert_eq!(random.changes(&integer, json!({"min": big - 1, "max": big})).await, "Update min!");
}

#[tokio::test]
async fn an_import_gives_inputs_that_plan_no_change() {
    let random = Harness::real("random").await;
    let slot = random.by_id("Integer", "42,1,99", ReadPurpose::Import).await.unwrap().unwrap();
    assert_eq!(slot.id, "42");
    assert_eq!(slot.inputs, properties(json!({"min": 1, "max": 99})));
    assert_eq!(random.changes(&slot, json!({"min": 1, "max": 99})).await, "");

    let password =
        random.by_id("Password", "quince-88", ReadPurpose::Import).await.unwrap().unwrap();
    assert_eq!(password.inputs, properties(json!({"length": 9})));
    assert!(password.outputs["result"].is_secret());

    let external = random.by_id("Integer", "7,1,9", ReadPurpose::External).await.unwrap().unwrap();
    assert_eq!(external.outputs["result"], 7.into());
    assert!(random.by_id("Integer", "nonsense", ReadPurpose::Import).await.is_err());
}

#[tokio::test]
async fn old_state_is_upgraded_and_newer_state_is_refused() {
    let random = Harness::real("random").await;
    let mut old = random.check("String", json!({"length": 4})).await.unwrap();
    // Version 1 had `number` and no `numeric`.
    old.outputs = properties(json!({
        "id": "abcd", "result": "abcd", "length": 4, "number": true, "special": true, "upper": true, "lower": true,
        "minLower": 0, "minUpper": 0, "minNumeric": 0, "minSpecial": 0,
        "__meta": r#"{"schema_version":"1"}"#, "__pulumi_raw_state_delta": {"obj": {}},
    }));
    let diff = random.diff(&old, json!({"length": 4})).await;
    assert_eq!(diff.changed, Some(false));
    assert!(!diff.delete_before_replace, "the bridge deployed it, and would create first");
    let refreshed = random.refresh(&old).await.unwrap();
    assert_eq!(refreshed.outputs["numeric"], true.into());
    assert_eq!(refreshed.text("__meta"), r#"{"schema_version":"2"}"#);

    old.outputs.insert("__meta".into(), r#"{"schema_version":"99"}"#.into());
    let error = random.delete(&old).await.unwrap_err();
    assert!(error.diagnostics.to_string().contains("written by a newer provider"), "{error:?}");
}

#[tokio::test]
async fn a_certificate_with_a_block_is_updated_in_place() {
    let tls = Harness::real("tls").await;
    let key = tls.create("PrivateKey", json!({"algorithm": "ED25519"})).await.unwrap();
    assert!(key.outputs["privateKeyPem"].is_secret() && !key.outputs["publicKeyPem"].is_secret());
    let inputs = |renewal: i64, name: &str| {
        json!({
            "privateKeyPem": key.text("privateKeyPem"), "validityPeriodHours": 100, "earlyRenewalHours": renewal,
            "allowedUses": ["server_auth"], "subjects": [{"commonName": name}],
        })
    };
    let certificate = tls.create("SelfSignedCert", inputs(1, "a")).await.unwrap();
    assert!(!format!("{certificate:?}").contains("PRIVATE KEY"));
    assert_eq!(tls.changes(&certificate, inputs(1, "a")).await, "");
    assert_eq!(tls.changes(&certificate, inputs(1, "b")).await, "Update subjects[0].commonName!");
    assert_eq!(tls.changes(&certificate, inputs(2, "a")).await, "Update earlyRenewalHours");
    let updated = tls.update(&certificate, inputs(2, "a")).await.unwrap();
    assert_eq!(updated.text("certPem"), certificate.text("certPem"));
    assert_eq!(tls.changes(&updated, inputs(2, "a")).await, "");
}

#[tokio::test]
async fn cancelling_ends_a_sleep() {
    let time = Harness::real("time").await;
    // After the preview, the only call left to make is the apply.
    time.preview("Sleep", json!({"createDuration": "1h"})).await.unwrap();
    let sleeping = time.create("Sleep", json!({"createDuration": "1h"}));
    let cancelling = async {
        loop {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            time.provider.cancel().await;
        }
    };
    let error =
        tokio::select! { result = sleeping => result.unwrap_err(), never = cancelling => never };
    assert!(error.diagnostics.to_string().contains("context canceled"), "{error:?}");
    assert!(!matches!(error.aftermath, Aftermath::Unknown));
    let late = time.create("Sleep", json!({"createDuration": "1h"})).await.unwrap_err();
    assert!(late.diagnostics.to_string().contains("before this change began"), "{late:?}");
}

#[tokio::test]
async fn a_data_source_is_read() {
    let local = Harness::real("local").await;
    local.sandbox.write("given.txt", "hello");
    assert_eq!(
        local.invoke("getFile", json!({"filename": "given.txt"})).await.unwrap()["content"],
        "hello".into()
    );
    let hidden = local.invoke("getSensitiveFile", json!({"filename": "given.txt"})).await.unwrap();
    assert_eq!(hidden["content"], Value::from("hello").into_secret());
    assert_eq!(
        local.invoke("getFile", json!({"filename": "?"})).await.unwrap()["content"],
        Value::Unknown
    );
    assert!(local.invoke("getFile", json!({"filename": "missing"})).await.is_err());
}

#[tokio::test]
async fn protocol_6_takes_configuration_reads_data_and_plans() {
    let helm = Harness::launch(sandbox(), &tools::terraform_source("helm")).await;
    helm.sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 0.1.0\n");
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: m}\ndata: {greeting: {{ .Values.greeting }}}\n";
    helm.sandbox.write("chart/templates/map.yaml", template);
    let error = helm.configure(json!({"burstLimit": "many"})).await.unwrap_err();
    assert!(error.diagnostics.to_string().contains("`burstLimit` must be a number"), "{error:?}");

    let cluster = format!(
        r#"{{"host": "http://127.0.0.1:{}", "password": "quince"}}"#,
        plumb_testkit::free_port()
    );
    let own = |name: &str| helm.sandbox.path(name).display().to_string();
    let config = json!({
        "version": "3.1.2", "burstLimit": "50", "debug": "false", "kubernetes": cluster,
        "repositoryCache": own("cache"), "repositoryConfigPath": own("repositories.yaml"),
        "registryConfigPath": own("registry.json"), "pluginsPath": own("plugins"),
    });
    helm.configure(config).await.unwrap();

    let sets = json!([{"name": "greeting", "value": "hello"}]);
    let rendered = helm
        .invoke("getTemplate", json!({"name": "r", "chart": "./chart", "sets": sets}))
        .await
        .unwrap();
    assert!(rendered["manifest"].as_str().unwrap().contains("greeting: hello"), "{rendered:?}");

    let hidden = json!([{"name": "token", "value": "medlar"}]);
    let inputs = json!({"chart": "./chart", "sets": sets, "setSensitives": hidden});
    let planned = helm.preview("Release", inputs).await.unwrap();
    assert_eq!(planned["name"], "thing-abababa".into());
    assert_eq!(planned["version"], "0.1.0".into());
    assert_eq!(planned["id"], Value::Unknown);
    assert!(!format!("{planned:?}").contains("medlar"));
}

#[tokio::test]
async fn every_type_of_every_provider_has_a_schema() {
    for name in ["random", "local", "tls", "time", "null", "helm"] {
        let harness = Harness::launch(sandbox(), &tools::terraform_source(name)).await;
        let schema = harness.provider.schema().await.unwrap();
        schema.provider().unwrap();
        assert!(!schema.resource_tokens().is_empty());
        assert!(
            schema.resource_tokens().iter().all(|token| schema.resource(token).unwrap().is_some())
        );
        assert!(
            schema.function_tokens().iter().all(|token| schema.function(token).unwrap().is_some())
        );
        harness.provider.shutdown().await;
    }
}
