use plumb_cty::Type;
use plumb_cty::bridge::{self, Marks, Meta, RawState};
use plumb_value::Value;
use serde_json::{Value as Json, json};

use crate::{attribute, block, properties, resource, value};

fn recover(ty: Type, outputs: Json) -> Result<(Json, Meta), String> {
    let raw = RawState::recover(&resource("x_y", ty), &properties(outputs))
        .map_err(|error| error.to_string())?;
    Ok((serde_json::from_str(&raw.to_json()).unwrap(), raw.meta))
}

#[test]
fn state_that_the_bridge_wrote_is_recovered() {
    let outputs = json!({
        "id": "7", "extra": 1, "corsRules": [{"maxAge": "12"}], "lock": {"mode": {"secret": "m"}}, "tags": {"aB": "c"},
        "__meta": r#"{"private_state":"AQI=","schema_version":"2"}"#,
        "__pulumi_raw_state_delta": {"obj": {
            "ignored": ["extra"],
            "renamed": {"corsRules": "cors_rule"},
            "ps": {
                "corsRules": {"arr": {"el": {"0": {"obj": {"ps": {"maxAge": {"num": {}}}}}}}},
                "lock": {"plu": {"i": {"obj": {}}}},
                "website": {"plu": {"i": {}}},
                "tags": {"map": {}},
                "keyPrefix": {"secret": {"replace": {"raw": null}}},
            },
        }},
    });
    let (raw, meta) = recover(Type::object(vec![]), outputs).unwrap();
    let expected = json!({
        "cors_rule": [{"max_age": 12}], "id": "7", "key_prefix": null, "lock": [{"mode": "m"}], "tags": {"aB": "c"}, "website": [],
    });
    assert_eq!(raw, expected);
    assert_eq!(meta, Meta { schema_version: 2, private: vec![1, 2], created_by_plumb: false });
}

#[test]
fn state_is_written_in_the_bridges_form() {
    let ty = Type::object(vec![
        attribute("unset", "string"),
        attribute("zone", r#"["list","string"]"#),
        block("lock", Type::List, 1, vec![attribute("mode", "string")]),
    ]);
    let state = value(&ty, json!({"zones": [], "lock": {"mode": "m"}}));
    let meta = Meta { schema_version: 2, private: vec![1, 2], created_by_plumb: false };
    let expected = json!({
        "zones": [], "lock": {"mode": "m"},
        "__meta": r#"{"private_state":"AQI=","schema_version":"2"}"#,
        "__pulumi_raw_state_delta": {"obj": {
            "renamed": {"zones": "zone"}, "ps": {"lock": {"plu": {"i": {"obj": {}}}}, "zones": {"arr": {}}},
        }},
    });
    assert_eq!(bridge::store(&ty, &state, &meta, Marks::default()), properties(expected));
}

#[test]
fn with_no_delta_the_schema_decides_and_removed_attributes_go() {
    let ty = || Type::object(vec![attribute("zone", r#"["list","string"]"#)]);
    assert_eq!(
        recover(ty(), json!({"zones": ["a"], "gone": 1})).unwrap().0,
        json!({"zone": ["a"]})
    );
    let with_delta = json!({"zone": [], "gone": 1, "__pulumi_raw_state_delta": {"obj": {}}});
    assert_eq!(recover(ty(), with_delta).unwrap().0, json!({"zone": []}));
}

#[test]
fn damaged_bookkeeping_is_an_error() {
    let ty = || Type::object(vec![]);
    assert!(recover(ty(), json!({"__meta": "{"})).unwrap_err().contains("`__meta` is damaged"));
    let misfit =
        json!({"tags": 1, "__pulumi_raw_state_delta": {"obj": {"ps": {"tags": {"map": {}}}}}});
    assert!(recover(ty(), misfit).unwrap_err().contains("tags: `map` does not apply to a number"));
}

#[test]
fn bookkeeping_shows_no_secret() {
    let ty = Type::object(vec![
        attribute("manifest", "dynamic"),
        attribute("users", r#"["map",["list","string"]]"#),
    ]);
    let inputs = properties(
        json!({"manifest": {"secret": ["quince"]}, "users": {"secret": {"quince": []}}}),
    );
    let state = bridge::to_cty(&ty, &inputs, bridge::Origin::Program).unwrap();
    let meta = Meta { private: b"quince".to_vec(), ..Meta::default() };
    let outputs = bridge::store(&ty, &state, &meta, Marks { like: &[&inputs], texts: None });
    assert!(!format!("{outputs:?}").contains("quince"), "{outputs:?}");
    assert!(matches!(outputs["__meta"], Value::Secret(_)));
}

#[test]
fn fuzzed_stored_states_are_recovered_as_json_or_refused() {
    let sample = r#"{"a": {"b": "1"}, "c": [{"k": 2}], "__meta": "{\"schema_version\":\"1\"}",
        "__pulumi_raw_state_delta": {"obj": {"renamed": {"c": "d"}, "ignored": ["e"], "ps": {
            "a": {"plu": {"i": {"obj": {"ps": {"b": {"num": {}}}}}}},
            "c": {"arr": {"el": {"0": {"map": {}}}}}, "f": {"replace": {"raw": [1]}}}}}}"#;
    plumb_fuzz::text(3000, &[sample], |text| {
        let Ok(json) = serde_json::from_str(text) else { return false };
        let stored = plumb_value::json::from_plain(&json);
        let recovered = stored.as_object().map(plumb_cty::bridge::RawState::recover_whole);
        let Some(Ok(Some(raw))) = recovered else { return false };
        serde_json::from_str::<serde::de::IgnoredAny>(&raw.to_json()).unwrap();
        true
    });
}
