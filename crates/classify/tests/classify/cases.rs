//! Situations that random values seldom reach.

use plumb_classify::{Flags, Guide, Subject, classify};
use plumb_drift::{Action, Entry, Profile, Role, RuleSet, Shape};
use plumb_value::{PropertyMap, PropertyPath, Value, json::from_plain};
use serde_json::{Value as Json, json};

use crate::{TYPE, plan, rules};

pub fn map(json: Json) -> PropertyMap {
    from_plain(&json).as_object().unwrap().clone()
}

fn line(entry: &Entry) -> String {
    format!("{} {} {}", entry.path, entry.action.as_str(), entry.reason.as_str())
}

/// The changes for the last apply, the program, the remote object and the baseline.
fn changes(sides: [Json; 4], rules: &RuleSet) -> Vec<String> {
    let [applied, program, remote, baseline] = sides.map(map);
    let subject = Subject {
        applied: &applied,
        program: &program,
        remote: &remote,
        baseline: Some(&baseline),
    };
    plan(subject, rules).0.iter().filter(|entry| !entry.is_skip()).map(line).collect()
}

#[test]
fn a_list_that_the_server_sorts_hides_no_edit_by_coincidence() {
    let sorted = json!({"l": ["a", "b"]});
    let sides = [json!({"l": ["b", "a"]}), json!({"l": ["a", "a"]}), sorted.clone(), sorted];
    assert_eq!(
        changes(sides, &RuleSet::default()),
        ["l[1] update config_changed", "l[0] update config_changed"]
    );
}

#[test]
fn one_edit_in_a_large_set_is_one_field() {
    let set = |port: i64| {
        let element =
            |id: i64| json!({"id": id, "kind": "tcp", "port": if id == 7 { port } else { id }});
        (0..3000).map(element).collect::<Vec<_>>()
    };
    let mut remote = set(7);
    remote.reverse();
    remote.iter_mut().for_each(|element| element["added"] = true.into());
    let sides = [set(7), set(-1), remote.clone(), remote].map(|items| json!({"s": items}));
    assert_eq!(
        changes(sides, &rules("keyed_lists: [{path: s}]")),
        ["s[7].port update config_changed"]
    );
}

#[test]
fn the_layout_of_a_document_counts_until_the_server_shows_that_it_does_not() {
    let text = |text: &str| json!({"d": text});
    let (tight, loose) = (text(r#"{"a":1}"#), text(r#"{ "a": 1 }"#));
    let none = RuleSet::default();
    assert_eq!(
        changes([tight.clone(), loose.clone(), tight.clone(), tight.clone()], &none),
        ["d update config_changed"]
    );
    assert!(changes([loose, text("{\"a\":  1}"), tight.clone(), tight], &none).is_empty());
    let (by_name, by_attribute) = (text("a: !Ref b\nc: 1\n"), text("a: !GetAtt b\nc: 1\n"));
    assert_eq!(
        changes([by_name.clone(), by_name.clone(), by_attribute, by_name], &none),
        ["d update remote_changed"]
    );
}

#[test]
fn a_value_that_the_provider_plans_for_itself_is_not_taken_for_a_default() {
    let (declared, remote, none) =
        (PropertyMap::new(), map(json!({"tagsAll": {"team": "a"}})), RuleSet::default());
    let subject = Subject {
        applied: &declared,
        program: &declared,
        remote: &remote,
        baseline: Some(&remote),
    };
    let flags: Flags = [("tagsAll.team".parse().unwrap(), Action::Update)].into_iter().collect();
    let entries = |guide: &Guide| {
        let classified = classify(subject, guide, &flags);
        assert_eq!(classified.second_diff(true), None);
        classified.entries().iter().map(line).collect::<Vec<_>>()
    };
    let by_schema = Profile::with_shape(Shape::Object(
        [("tagsAll".to_owned(), (Role::Defaulted, Shape::Any))].into(),
    ));
    assert_eq!(
        entries(&Guide::new(&none, &by_schema, TYPE, "b")),
        ["tagsAll.team update provider_requested"]
    );
    let unknown = Profile::default();
    let mut reconfigured = Guide::new(&none, &unknown, TYPE, "b");
    reconfigured.reconfigured = true;
    assert_eq!(entries(&reconfigured), ["tagsAll.team update provider_requested"]);
}

#[test]
fn an_empty_value_that_the_provider_plans_to_fill_is_not_skipped() {
    let (declared, remote, none) =
        (PropertyMap::new(), map(json!({"tagsAll": {}})), RuleSet::default());
    let subject = Subject {
        applied: &declared,
        program: &declared,
        remote: &remote,
        baseline: Some(&remote),
    };
    let flags: Flags = [("tagsAll.team".parse().unwrap(), Action::Update)].into_iter().collect();
    let shape = Shape::Object([("tagsAll".to_owned(), (Role::Defaulted, Shape::Any))].into());
    let profile = Profile::with_shape(shape).with_exact_state();
    let classified = classify(subject, &Guide::new(&none, &profile, TYPE, "b"), &flags);
    assert_eq!(classified.second_diff(true), None);
    assert_eq!(
        classified.entries().iter().map(line).collect::<Vec<_>>(),
        ["tagsAll.team update provider_requested"]
    );
}

#[test]
fn an_unknown_is_at_its_own_path_and_keeps_a_gate_open() {
    let applied = map(json!({"c": {"policy": "p", "n": 1}}));
    let remote = map(json!({"c": {"policy": "p", "n": 1, "added": 2}}));
    let mut program = applied.clone();
    program.insert(
        "c".into(),
        PropertyMap::from([("policy".into(), Value::Unknown), ("n".into(), 1.into())]).into(),
    );
    let subject =
        Subject { applied: &applied, program: &program, remote: &remote, baseline: Some(&applied) };
    let (entries, _) =
        plan(subject, &rules("ignore_remote_additions: [{path: c, when_set: policy}]"));
    assert_eq!(
        entries.iter().map(line).collect::<Vec<_>>(),
        ["c.added skip remote_addition", "c.policy update unknown"]
    );
    assert_eq!(entries[0].path.pattern(), "c.added".parse::<PropertyPath>().unwrap());
}
