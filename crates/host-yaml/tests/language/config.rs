use crate::stage::{Stage, data};

#[test]
fn the_declared_type_decides_and_the_look_never_does() {
    Stage::new(
        "
config:
  branch: {type: string}
  release: {type: string, default: 1.10}
  answer: {type: string}
  size: {type: integer}
  on: {type: boolean}
  zones: {type: array, items: {type: string}}
outputs:
  all: ['${branch}', 'office-${branch}', '${release}', '${answer}', '${size}', '${on}', '${zones}']
",
    )
    .config("branch", "00419")
    .config("answer", "true")
    .config("size", "12")
    .config("on", "false")
    .config("zones", data("[1, b]"))
    .ok()
    .assert_outputs("all: ['00419', office-00419, '1.10', 'true', 12, false, ['1', b]]");
}

#[test]
fn an_undeclared_value_suits_the_property_and_never_loses_text() {
    let outcome = Stage::new("
resources:
  a: {type: test:Thing, properties: {text: '${json}', count: '${n}', names: ['${n}', '${demo:n}']}}
outputs:
  all: ['${n}', '${padded}', '${rounded}', '${json.a[0]}', '${json.b}', '${aws:region}', 'id-${long}']
")
    .config("n", "3")
    .config("padded", "007")
    .config("rounded", "1.10")
    .config("long", "7100234455.9900120")
    .config("json", r#"{"a": [123456789012345678901]}"#)
    .config("aws:region", "north")
    .ok();
    outcome.assert_inputs(
        "a",
        r#"{text: '{"a": [123456789012345678901]}', count: 3, names: ['3', '3']}"#,
    );
    outcome.assert_outputs(
        "all: [3, '007', '1.10', 123456789012345678901, null, north, id-7100234455.9900120]",
    );
}

#[test]
fn configuration_has_its_own_types_names_and_computed_defaults() {
    let outcome = Stage::new(
        "
configuration:
  ports: {type: List<Number>}
  label: {default: '${pulumi.stack}-${renamed}'}
  renamed: {type: String, name: actual}
  text: {default: none}
  hidden: {default: x, secret: true}
outputs: {all: ['${ports}', '${label}', '${text}', '${hidden}']}
",
    )
    .config("ports", "[80, 1.5]")
    .config("actual", "a")
    .config("text", "12")
    .ok();
    outcome.assert_outputs("all: [[80, 1.5], dev-a, '12', {secret: x}]");
    outcome.assert_warnings(&[&["`configuration` is deprecated"]]);
}

#[test]
fn missing_and_mistyped_values_are_reported_together() {
    let outcome = Stage::new(
        "
config:
  absent: {type: string, secret: true}
  size: {type: integer}
  open: {type: string, secret: false}
outputs: {a: '${sise}'}
",
    )
    .config("size", data("{secret: quince}"))
    .config("open", data("{secret: quince}"))
    .rejected();
    outcome.assert_errors(&[
        &[":4:3", "`absent` is not set", "plumb config set --secret absent"],
        &[":5:3", "is not an integer"],
        &[":6:3", "`secret: false`"],
        &[":7:", "did you mean `size`?"],
    ]);
    assert!(!outcome.rendered().contains("quince"));
}

#[test]
fn stack_config_overrides_a_variable_as_under_pulumi_with_a_warning() {
    let outcome = Stage::new("variables: {tier: low}\noutputs: {tier: '${tier}'}")
        .config("tier", "high")
        .ok();
    outcome.assert_outputs("tier: high");
    outcome.assert_warnings(&[&["overrides this variable"]]);
}

#[test]
fn a_required_version_is_held_against_the_matched_release() {
    Stage::new("pulumi: {requiredVersion: '>=${least}'}").config("least", "3.0.0").ok();
    Stage::new("pulumi: {requiredVersion: '<3.0.0'}")
        .rejected()
        .assert_errors(&[&["does not accept"]]);
    Stage::new("pulumi: {requiredVersion: newest}").rejected().assert_errors(&[&["not a range"]]);
}
