use plumb_checkpoint::{Document, Secrets, decode, encode_checkpoint};
use plumb_diag::Encoding;
use serde_json::json;

use crate::{ROOT, export, export_with, json, read, refusal};

fn every_field() -> serde_json::Value {
    let provider = "urn:pulumi:dev::demo::pulumi:providers:a::default";
    let resource = json!({
        "urn": "urn:pulumi:dev::demo::a:b:C::x::y", "custom": true, "delete": true, "id": "i-1",
        "type": "a:b:C", "inputs": {"empty": [], "none": null}, "outputs": {"text": "é \"q\" {[,: \\"},
        "parent": ROOT, "protect": true, "taint": true, "external": true, "dependencies": [ROOT],
        "initErrors": ["late"], "provider": format!("{provider}::p-1"),
        "propertyDependencies": {"a": [ROOT], "b": null}, "pendingReplacement": true,
        "additionalSecretOutputs": ["s"], "aliases": [ROOT], "importID": "i", "retainOnDelete": true,
        "customTimeouts": {"create": 1.5, "update": 2, "delete": 3, "read": 4},
        "deletedWith": ROOT, "replaceWith": [ROOT], "created": "2026-01-01T00:00:00Z",
        "modified": "2026-01-02T00:00:00.5Z", "sourcePosition": "project:///a#1",
        "stackTrace": [{"sourcePosition": "project:///a b#1"}], "ignoreChanges": ["a"],
        "hideDiff": ["b"], "replaceOnChanges": ["c"], "replacementTrigger": false,
        "refreshBeforeUpdate": true, "viewOf": ROOT, "resourceHooks": {"BeforeCreate": ["h"]},
        "extensionRef": "e", "snippetID": "s", "plumb": {"automaticName": "name"},
        "fromTheFuture": {"deep": [1, {}, "a\nb"]}, "\u{0}null lists": 1, "\u{0}\u{0}": 2,
    });
    json!({
        "version": 4,
        "features": ["extensionParameterization", "hooks", "refreshBeforeUpdate", "replaceWith",
            "snippets-prototype", "taint", "views"],
        "deployment": {
            "manifest": {"time": "2026-01-01T00:00:00Z", "magic": "m", "version": "v", "plugins": [{"name": "a"}]},
            "secrets_providers": {"type": "passphrase", "state": {"salt": "s"}},
            "resources": [resource, {"urn": ROOT, "custom": false, "type": "t", "propertyDependencies": {"a": []}}],
            "pending_operations": [{"resource": resource, "type": "importing"}],
            "metadata": {}, "\u{0}byte strings": 3, "extensions": {"e": {"name": "x"}},
        },
    })
}

#[test]
fn a_file_that_merely_names_a_stack_is_no_empty_checkpoint() {
    let decode = |document: serde_json::Value| {
        plumb_checkpoint::decode("a.json", document.to_string().into())
    };
    assert!(decode(json!({"stack": "dev", "config": {}})).unwrap().snapshot.resources.is_empty());
    let error = decode(json!({"stack": "dev", "steps": []})).unwrap_err();
    assert!(error.message.contains("neither a `deployment` nor a `checkpoint`"), "{error}");
}

#[test]
fn every_field_survives_a_checkpoint_and_an_export() {
    let original = every_field();
    let document = read(&serde_json::to_string_pretty(&original).unwrap());
    let checkpoint =
        encode_checkpoint("organization/demo/dev", &document, Secrets::KeepSealed).unwrap();
    assert!(!checkpoint.contains(&b'\n'));
    assert_eq!(json(&export(&decode("dev.json", checkpoint).unwrap())), original);
}

#[test]
fn version_4_is_written_only_while_a_feature_is_in_use() {
    let unused = export_with(r#""resourceHooks":{},"taint":false"#)
        .replace(r#""version":3"#, r#""version":4,"features":["taint"]"#);
    let written = json(&export(&read(&unused)));
    assert_eq!((&written["version"], written.get("features")), (&json!(3), None));

    let written = json(&export(&read(&export_with(r#""taint":true"#))));
    assert_eq!((&written["version"], &written["features"]), (&json!(4), &json!(["taint"])));
}

#[test]
fn later_versions_and_unknown_features_are_refused_wherever_they_are_declared() {
    assert!(refusal(r#"{"version":5,"deployment":{}}"#).contains("version 5"));
    assert!(refusal(r#"{"deployment":{"resources":{"a":1}},"version":5}"#).contains("version 5"));
    let error = refusal(r#"{"version":4,"features":["taint","warp"],"checkpoint":{}}"#);
    assert!(error.contains("unsupported features: warp\n"), "{error}");
}

#[test]
fn old_versions_drop_defaults_and_spread_dependencies() {
    let resource = json!({"urn": ROOT, "type": "t", "inputs": {"a": 1}, "defaults": {"b": 2}, "dependencies": [ROOT]});
    let latest = json!({"resources": [resource]});
    for old in [
        json!({"stack": "dev", "latest": latest}),
        json!({"version": 1, "checkpoint": {"latest": latest}}),
        json!({"deployment": latest, "version": 2}),
    ] {
        let written = json(&export(&read(&old.to_string())));
        let resource = &written["deployment"]["resources"][0];
        assert_eq!((&written["version"], resource.get("defaults")), (&json!(3), None));
        assert_eq!(resource["propertyDependencies"], json!({"a": [ROOT]}));
    }
}

#[test]
fn a_stack_that_was_never_updated_has_no_latest() {
    let checkpoint =
        encode_checkpoint("organization/demo/dev", &Document::default(), Secrets::KeepSealed)
            .unwrap();
    assert_eq!(checkpoint, br#"{"version":3,"checkpoint":{"stack":"organization/demo/dev"}}"#);
    assert_eq!(decode("dev.json", checkpoint).unwrap(), Document::default());
}

#[test]
fn other_json_never_passes_for_an_empty_state() {
    for text in
        ["", "null", "{}", "[]", r#"{"version":3}"#, r#"{"resources":[]}"#, r#"{"deployment":{}}"#]
    {
        assert!(refusal(text).contains("cannot read state.json"), "{text}");
    }
    assert!(
        refusal(r#"{"version":4,"terraform_version":"1.9.0","resources":[]}"#)
            .contains("Terraform")
    );
}

#[test]
fn damage_is_located_and_the_file_is_not_quoted() {
    let text = export_with("\"id\":\"quince\",\n  \"protect\": \"quince\"");
    let error = refusal(&text);
    assert!(error.contains("state.json:2:14"), "{error}");
    assert!(
        error.contains("expected `true` or `false`, found a string") && !error.contains("quince"),
        "{error}"
    );
}

#[test]
fn every_truncation_is_refused() {
    let text = every_field().to_string();
    for end in 0..text.len() {
        assert!(decode("state.json", text.as_bytes()[..end].into()).is_err(), "{end}");
    }
}

#[test]
fn whatever_is_accepted_with_one_byte_changed_is_json() {
    let text = export_with(r#""inputs":{"a":[-1.5e3,true,null,"\u00e9é"]},"other":{"b":[0,{}]}"#);
    for position in 0..text.len() {
        for byte in *b"\"\\{}[],:0-e. x\n\0" {
            let mut changed = text.clone().into_bytes();
            changed[position] = byte;
            if let Ok(document) = decode("state.json", changed.clone()) {
                serde_json::from_slice::<serde::de::IgnoredAny>(&changed).unwrap();
                assert_eq!(
                    read(&export(&document)).snapshot.resources.len(),
                    document.snapshot.resources.len()
                );
            }
        }
    }
}

#[test]
fn windows_encodings_are_read() {
    let text = export(&read(&every_field().to_string())).replace('\n', "\r\n");
    for encoding in [Encoding::Utf8WithMark, Encoding::Utf16 { big_endian: false, mark: true }] {
        assert_eq!(decode("state.json", encoding.encode(&text)).unwrap(), read(&text));
    }
}

#[test]
fn an_export_with_a_time_that_pulumi_could_not_read_is_refused() {
    let with_time = |time| export_with(&format!(r#""created":"{time}""#));
    for time in
        ["2026-01-31 09:30:00Z", "2026-01-31T09:30:00+0100", "2026-01-31T09:30:00", "1/31/2026"]
    {
        assert!(refusal(&with_time(time)).contains("expected a time"), "{time}");
    }
    let time = "2026-01-31T09:30:00.123-05:30";
    assert_eq!(read(&with_time(time)).snapshot.resources[0].created.as_deref(), Some(time));
}

#[test]
fn a_salt_is_not_dropped_for_want_of_a_type() {
    let text = r#"{"version":3,"deployment":{"secrets_providers":{"state":{"salt":"s"}}}}"#;
    assert!(refusal(text).contains("no `type`"));
}
