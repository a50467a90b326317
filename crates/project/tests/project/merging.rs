use plumb_diag::Diagnostics;
use plumb_model::Config;
use plumb_project::{StackConfig, from_json, to_json};
use plumb_value::Value;

use crate::{assert_says, project, stack};

/// "Decrypts" by dropping `sealed-`.
fn open(ciphertext: &str) -> Result<String, String> {
    ciphertext.strip_prefix("sealed-").map(str::to_owned).ok_or("wrong key".into())
}

fn merge(declarations: &str, values: &str) -> Result<StackConfig, Diagnostics> {
    let project = project(&format!("config: {{{declarations}}}")).unwrap();
    StackConfig::merge(&project, &stack(&format!("config: {{{values}}}")).unwrap())
}

fn config(declarations: &str, values: &str) -> Result<Config, Diagnostics> {
    let merged = merge(declarations, values)?;
    let config = merged.decrypt(open)?;
    merged.validate(&config, "dev").map(|()| config)
}

fn json(declarations: &str, values: &str) -> String {
    to_json(&config(declarations, values).unwrap().into())
}

#[test]
fn stack_values_win_under_every_spelling() {
    assert_eq!(
        json(
            "a: 1, b: {default: 2}, 'aws:region': west, 'aws:tags': {value: {t: 1}}, db.port: 5",
            "a: 3, 'aws:config:region': east, db: {host: h}"
        ),
        r#"{"aws:region":"east","aws:tags":{"t":1},"demo:a":"3","demo:b":"2","demo:db":{"host":"h","port":5}}"#
    );
}

#[test]
fn a_top_level_scalar_is_its_text_unless_a_type_decides() {
    assert_eq!(
        json(
            "s: {type: string}, t: {type: string}, i: {type: integer}",
            "s: 00419, t: True, i: 0x10, u: 1.10, v: True"
        ),
        r#"{"demo:i":"16","demo:s":"00419","demo:t":"True","demo:u":"1.10","demo:v":"true"}"#
    );
}

#[test]
fn scalars_inside_structures_keep_digits_and_zeros() {
    let values = "a: [00419, 1.10, 1.0, 7100234455.99001201234567, 12345678901234567890123, 8]";
    assert_eq!(
        json("", values),
        r#"{"demo:a":["00419","1.10",1,7100234455.99001201234567,12345678901234567890123,8]}"#
    );
    assert_eq!(merge("", values).unwrap().warnings.len(), 2);
    assert_eq!(
        json("a: {type: array, items: {type: string}}", "a: [1, 007]"),
        r#"{"demo:a":["1","007"]}"#
    );
}

#[test]
fn secrets_are_marked_at_any_depth() {
    let values =
        "a: {secure: sealed-x}, b: {list: [{secure: sealed-y}], other: {secure: z, more: 1}}";
    assert!(
        merge("", values).unwrap().is_encrypted() && !merge("", "a: b").unwrap().is_encrypted()
    );
    let config = config("c: {secret: true, default: w}", values).unwrap();
    assert_eq!(config["demo:a"], Value::from("x").into_secret());
    assert_eq!(config["demo:c"], Value::from("w").into_secret());
    let nested = config["demo:b"].as_object().unwrap();
    assert_eq!(nested["list"], Value::Array(vec![Value::from("y").into_secret()]));
    assert!(!nested["other"].contains_secrets());
}

#[test]
fn stored_values_survive_json() {
    let stored: Value =
        merge("", "a: {k: [{secure: c}, 12345678901234567890123, 'é\"']}").unwrap().values.into();
    assert_eq!(from_json(&to_json(&stored)), Ok(stored));
    assert!(from_json("{a: 1}").is_err());
}

#[test]
fn missing_mistyped_and_unencrypted_values_are_all_reported() {
    let problems = config(
        "region: {type: string}, size: {type: integer}, pin: {type: integer}, token: {type: string, secret: true}",
        "regoin: x, size: big, pin: {secure: sealed-quince}, token: quince",
    )
    .unwrap_err();
    assert_says(
        &problems,
        "stack 'dev' is missing configuration value 'region'\nhint: the stack has 'regoin' instead",
    );
    assert_says(
        &problems,
        "Pulumi.dev.yaml:1:27: configuration key 'size' of stack 'dev' must be of type 'integer'",
    );
    assert_says(&problems, "'pin' of stack 'dev' must be of type");
    assert_says(&problems, "'token' of stack 'dev' must be encrypted");
    assert!(problems.iter().all(|problem| !problem.render(false).contains("quince")));
}

#[test]
fn a_value_that_does_not_decrypt_is_named() {
    assert_says(
        merge("", "a: {secure: }").unwrap().warnings,
        "1:14: `secure` has lost its ciphertext",
    );
    assert_says(
        config("", "a: {secure: other}").unwrap_err(),
        "1:13: could not decrypt the configuration value `demo:a`",
    );
}

#[test]
fn an_environment_is_refused_and_a_stray_key_gets_a_warning() {
    let merge = |text| StackConfig::merge(&project("").unwrap(), &stack(text).unwrap());
    assert_says(
        merge("environment: [shared]").unwrap_err(),
        "1:1: `environment` needs Pulumi Cloud",
    );
    assert_says(
        merge("environment: []\ndemo:a: 1").unwrap().warnings,
        "2:1: `demo:a` is not a stack setting",
    );
}
