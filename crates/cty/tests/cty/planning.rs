use plumb_cty::plan::{self, ChangeKind};
use plumb_cty::{Cty, Field, Form, Step, Type};
use serde_json::{Value as Json, json};

use crate::{attribute, block, computed, optional_computed, value};

fn server() -> Type {
    let rule = || vec![attribute("port", "number"), computed(attribute("arn", "string"))];
    Type::object(vec![
        computed(attribute("id", "string")),
        attribute("size", "number"),
        optional_computed(attribute("zone", "string")),
        attribute("tags", r#"["map","string"]"#),
        attribute("manifest", "dynamic"),
        Field { write_only: true, ..attribute("token_wo", "string") },
        Field { form: Form::Nested, computed: true, ..Field::new("limits", Type::object(rule())) },
        block("disk", Type::List, 0, rule()),
        block("ingress_rule", Type::Set, 0, rule()),
        block("boot", Type::List, 1, rule()),
    ])
}

fn of(json: Json) -> Cty {
    value(&server(), json)
}

fn propose(prior: Json, config: Json) -> Cty {
    plan::proposed_new(&server(), &of(prior), &of(config))
}

fn steps(path: &str) -> Vec<Step> {
    path.split('.').map(|step| step.parse().map_or(Step::Name(step.into()), Step::Index)).collect()
}

#[test]
fn computed_values_are_kept_and_removed_arguments_go() {
    let proposed = propose(json!({"id": "i", "size": 1, "zone": "a"}), json!({}));
    assert_eq!(proposed, of(json!({"id": "i", "zone": "a"})));
}

#[test]
fn a_nested_attribute_that_was_configured_is_proposed_as_null() {
    assert_eq!(propose(json!({"limits": {"port": 1, "arn": "x"}}), json!({})), of(json!({})));
    assert_eq!(
        propose(json!({"limits": {"arn": "x"}}), json!({})),
        of(json!({"limits": {"arn": "x"}}))
    );
}

#[test]
fn list_blocks_pair_by_index_and_set_blocks_by_content() {
    let old = json!([{"port": 1, "arn": "one"}, {"port": 2, "arn": "two"}]);
    let new = json!([{"port": 2}, {"port": 3}, {"port": 4}]);
    let proposed = propose(
        json!({"disks": old, "ingressRules": old}),
        json!({"disks": new, "ingressRules": new}),
    );
    let expected = json!({
        "disks": [{"port": 2, "arn": "one"}, {"port": 3, "arn": "two"}, {"port": 4}],
        "ingressRules": [{"port": 2, "arn": "two"}, {"port": 3}, {"port": 4}],
    });
    assert_eq!(proposed, of(expected));
}

#[test]
fn only_paths_that_change_force_a_replacement() {
    let prior = of(
        json!({"id": "i", "size": 1, "zone": "a", "boot": {"port": 1}, "ingressRules": [{"port": 1}]}),
    );
    let planned = of(
        json!({"id": "i", "size": 2, "zone": "?", "boot": {"port": 2}, "ingressRules": [{"port": 2}]}),
    );
    let claimed =
        ["id", "size", "zone", "tags.env", "boot.0.port", "ingress_rule.7.port", "token_wo"]
            .map(steps);
    let paths = plan::replace_paths(&server(), &prior, &planned, &claimed).unwrap();
    assert_eq!(format!("{paths:?}"), "[boot.port, ingressRules, size, tokenWo, zone]");
    assert!(plan::replace_paths(&server(), &prior, &planned, &[steps("colour")]).is_err());
}

#[test]
fn a_plan_must_follow_the_configuration() {
    let breaches = |config, planned| {
        let found =
            plan::check_planned(&server(), &of(json!({"size": 1})), &of(config), &of(planned));
        found.iter().map(|breach| breach.path.to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(breaches(json!({"size": 2}), json!({"size": 2, "id": "?", "zone": "b"})), "");
    assert_eq!(
        breaches(json!({"size": 2}), json!({"size": 1})),
        "",
        "the provider deems them equal"
    );
    assert_eq!(breaches(json!({"zone": "e\u{301}"}), json!({"zone": "\u{e9}"})), "");
    assert_eq!(breaches(json!({"size": 2}), json!({"size": 3})), "size");
    assert_eq!(breaches(json!({}), json!({"tags": {}})), "tags");
    assert_eq!(breaches(json!({"tokenWo": "t"}), json!({"tokenWo": "t"})), "tokenWo");
    assert_eq!(breaches(json!({"disks": [{"port": 1}]}), json!({})), "disks");
    assert_eq!(
        breaches(json!({"boot": {"port": 1}}), json!({"boot": {"port": 2, "arn": "?"}})),
        "boot.port"
    );
}

#[test]
fn a_result_must_keep_what_the_plan_knew() {
    let planned = of(
        json!({"id": "?", "tags": {"a": "1", "b": "?"}, "ingressRules": [{"port": 1, "arn": "?"}]}),
    );
    let result = |a| {
        of(
            json!({"id": "i", "tags": {"a": a, "b": "2"}, "ingressRules": [{"port": 1, "arn": "x"}]}),
        )
    };
    assert_eq!(plan::check_applied(&server(), &planned, &result("1")), []);
    assert_eq!(
        plan::check_applied(&server(), &planned, &result("9"))[0].path.to_string(),
        "tags.a"
    );
}

#[test]
fn changes_have_a_programs_paths() {
    let prior = of(
        json!({"id": "i", "tags": {"a": "1", "b": "2"}, "boot": {"port": 1}, "manifest": {"a_b": [1]}}),
    );
    let config = json!({"tags": {"a": "9", "c": "3"}, "boot": {"port": 2}, "disks": [{}], "manifest": {"a_b": [2]}});
    let mut planned = config.clone();
    planned["id"] = "?".into();
    let changes = plan::changes(&server(), &prior, &of(config), &of(planned));
    let found: Vec<_> = changes
        .iter()
        .map(|change| (change.path.to_string(), change.kind, change.is_computed))
        .collect();
    let expected = [
        ("boot.port", ChangeKind::Update, false),
        ("disks", ChangeKind::Add, false),
        ("id", ChangeKind::Update, true),
        ("manifest.a_b[0]", ChangeKind::Update, false),
        ("tags.a", ChangeKind::Update, false),
        ("tags.b", ChangeKind::Delete, false),
        ("tags.c", ChangeKind::Add, false),
    ];
    assert_eq!(found, expected.map(|(path, kind, computed)| (path.to_owned(), kind, computed)));
}

#[test]
fn ignored_paths_take_the_live_value_but_never_a_computed_one() {
    let prior = of(
        json!({"id": "i", "size": 9, "tags": {"a": "live"}, "boot": {"port": 9}, "disks": [{"port": 9, "arn": "x"}]}),
    );
    let mut config = of(
        json!({"size": 1, "tags": {"b": "1", "c": "1"}, "boot": {"port": 1}, "disks": [{"port": 1}]}),
    );
    let paths =
        ["id", "tags.a", "tags.b", "boot.port", "disks[*]"].map(|path| path.parse().unwrap());
    plan::ignore_changes(&server(), &prior, &mut config, &paths, false);
    assert_eq!(
        config,
        of(
            json!({"size": 1, "tags": {"a": "live", "c": "1"}, "boot": {"port": 9}, "disks": [{"port": 9}]})
        )
    );
}

#[test]
fn a_dynamic_value_keeps_its_stored_type_while_it_is_equal() {
    let stored = br#"{"manifest": {"type": ["list", "number"], "value": [1]}}"#;
    let prior = plumb_cty::json::decode(&server(), stored).unwrap();
    let (index, _) = server().field("manifest").unwrap();
    for (given, is_equal) in [(1, true), (2, false)] {
        let mut config = of(json!({"manifest": [given]}));
        plan::keep_dynamic_types(&prior, &mut config);
        assert_eq!(config.item(index) == prior.item(index), is_equal);
    }
}
