use plumb_project::{ConfigKey, SecretsSettings, sealed};
use plumb_value::Value;

use crate::{assert_says, stack};

fn key(text: &str) -> ConfigKey {
    ConfigKey::parse_path(text, "demo").unwrap()
}

#[test]
fn a_key_keeps_the_spelling_that_the_file_has() {
    let mut file = stack("config:\n  bare: a\n  aws:config:region: b\n").unwrap();
    file.set(&key("bare"), &"c".into()).unwrap();
    file.set(&key("aws:region"), &sealed("v1:x".into())).unwrap();
    file.set(&key("new"), &"5".into()).unwrap();
    assert_eq!(
        file.text(),
        "config:\n  bare: c\n  aws:config:region:\n    secure: v1:x\n  demo:new: \"5\"\n"
    );
    assert_says(
        stack("config:\n  a: 1\n  demo:a: 2\n").unwrap_err(),
        "3:3: `demo:a` and `a` are the same key",
    );
}

#[test]
fn removing_the_last_value_removes_the_section() {
    let mut file = stack("encryptionsalt: s\nconfig:\n  demo:a: 1\n").unwrap();
    file.remove(&key("a")).unwrap();
    assert_eq!(file.text(), "encryptionsalt: s\n");
}

#[test]
fn paths_neither_forge_nor_enter_a_secret() {
    let text = "config:\n  demo:a:\n    secure: x\n    other: 1\n  demo:b:\n    inner: {secure: c}\n    leaf: 1\n";
    let mut file = stack(text).unwrap();
    assert_says(file.remove(&key("a.other")).unwrap_err(), "reserved");
    assert_says(file.set(&key("c.secure"), &"x".into()).unwrap_err(), "reserved");
    assert_says(
        file.set(&key("b.inner.more"), &"x".into()).unwrap_err(),
        "`demo:b.inner` is not a map",
    );
    assert_says(
        file.set(&key("b.leaf[0]"), &"x".into()).unwrap_err(),
        "`demo:b.leaf` is not a map",
    );
    assert_says(
        file.set(&key("c"), &Value::from("x").into_secret()).unwrap_err(),
        "must be encrypted",
    );
    file.remove(&key("b.inner.secure")).unwrap();
    assert_eq!(file.text(), text);
}

#[test]
fn a_scalar_at_the_top_gives_way_to_a_structure() {
    let mut file = stack("config:\n  demo:a:\n    secure: x\n").unwrap();
    file.set(&key("a[0].k"), &1.into()).unwrap();
    assert_eq!(file.text(), "config:\n  demo:a:\n    - k: 1\n");
}

#[test]
fn reencryption_reaches_every_secret_once_and_nothing_else() {
    let text = "encryptionsalt: s1\nconfig:\n  a: &a {secure: 'c1'} # so\n  b: *a\n  c:\n  - secure: >-\n      c2\n  d: c1\n";
    let (mut file, mut calls) = (stack(text).unwrap(), 0);
    assert!(
        file.reencrypt(|old| if old == "c1" { Ok("x".into()) } else { Err("no".into()) }).is_err()
    );
    assert_eq!(file.text(), text);
    file.reencrypt(|old| {
        calls += 1;
        Ok(format!("{old}-{calls}"))
    })
    .unwrap();
    file.set_secrets(&SecretsSettings { salt: Some("s2".into()), ..Default::default() }).unwrap();
    assert_eq!(
        file.text(),
        "encryptionsalt: s2\nconfig:\n  a: &a {secure: 'c1-1'} # so\n  b: *a\n  c:\n  - secure: c2-2\n  d: c1\n"
    );
}

#[test]
fn replacing_the_config_leaves_right_values_as_written() {
    let mut file = stack("config:\n  # why\n  kept: 007\n  gone: 1\n").unwrap();
    let wanted = [("demo:kept".into(), "007".into()), ("demo:new".into(), "x".into())];
    file.replace_config(&wanted.into()).unwrap();
    assert_eq!(file.text(), "config:\n  # why\n  kept: 007\n  demo:new: x\n");
}
