use plumb_model::PackageSpec;

use crate::stage::{Stage, rejected, run};

#[test]
fn independent_faults_come_at_once_each_with_its_place_and_a_fix() {
    rejected(
        "
resources:
  a:
    type: test:Thing
    properties:
      txet: x
      count: '4'
      enabled: no
      rules: [{zone: a}, {port: 1.5}]
      tier: gol
      names: ${b.size}
      text: at ${b.sise} ${nobody}
    options:
      protekt: true
  b: {type: test:storage:Bucket}
  c: {type: test:Thang}
  d: {type: test:Thing, dependsOn: ['${a}']}
  e: {properties: {}}
",
    )
    .assert_errors(&[
        &["Pulumi.yaml:7:7", "`a` (test:Thing) has no property `txet`", "did you mean `text`?"],
        &[":8:14", "`count` of `a`", "an integer, not a string", "remove the quotes"],
        &[":9:16", "write `true` or `false`"],
        &[":10:15", "`rules[0]` of `a`", "required property `port`"],
        &[":10:33", "`rules[1].port`", "an integer"],
        &[":11:13", "one of `gold`, `silver`", "did you mean `gold`?"],
        &[":12:14", "a list of strings, not an integer"],
        &[":13:16", "`b` has no output `sise`", "did you mean `size`?"],
        &[":13:26", "named `nobody`", "$${nobody}"],
        &[":15:7", "did you mean `protect`?"],
        &[":16:3", "required property `size`"],
        &[":17:13", "did you mean `test:Thing`?"],
        &[":18:25", "belongs under `options`"],
        &[":19:3", "has no `type`"],
    ]);
}

#[test]
fn a_misspelt_required_property_is_one_error() {
    rejected("resources: {b: {type: test:storage:Bucket, properties: {sise: 1}}}")
        .assert_errors(&[&["did you mean `size`?"]]);
}

#[test]
fn terraform_type_names_are_answered_with_ours() {
    let mut stage = Stage::new(
        "
resources:
  a: {type: test_thing}
  b: {type: 'test:test_bucket'}
  c: {type: other_thing}
  d: {type: test:getEcho}
variables:
  e: {fn::invoke: {function: test_echo}}
",
    );
    stage.settings.packages.insert("test".into(), PackageSpec::named("test"));
    stage.rejected().assert_errors(&[
        &["Terraform's spelling; write `test:Thing`"],
        &["write `test:storage:Bucket`"],
        &["`other_thing` is not a resource type"],
        &["is a function"],
        &["write `test:getEcho`"],
    ]);
}

#[test]
fn accesses_and_calls_are_checked_against_declared_types() {
    let outcome = rejected(
        "
resources:
  b: {type: test:storage:Bucket, properties: {size: 1}}
variables:
  echo: {fn::test:getEcho: {text: a, extra: 1}}
  object: {one: 1}
outputs:
  a: ${b.rules[0].next.prot}
  b: ${b.rules.port}
  c: ${echo.txt}
  d: {fn::invoke: {function: test:getEcho, return: cont}}
  e: ${object.two}
  f: ${pulumi.stak}
  g: 'x ${b}'
  h: {fn::invoke: {function: test:single, return: text}}
",
    );
    outcome.assert_errors(&[
        &["`b.rules[0].next` has no property `prot`", "`port`"],
        &["it is a list", "[0]"],
        &["did you mean `text`?"],
        &["required property `text`"],
        &["returns no `cont`", "`count`"],
        &["choose from `one`"],
        &["did you mean `stack`?"],
        &["a resource cannot be put into a string"],
        &["remove `return`"],
    ]);
    outcome.assert_warnings(&[&["has no argument `extra`"]]);
}

#[test]
fn a_cycle_is_named_with_its_chain_and_the_rest_is_still_checked() {
    rejected(
        "
variables: {middle: '${b.text}', own: '${own}'}
resources:
  a: {type: test:Thing, properties: {text: '${middle}', count: x}}
  b: {type: test:Thing, options: {deletedWith: '${a}'}}
",
    )
    .assert_errors(&[&["own -> own"], &["an integer"], &[":6:49", "a -> middle -> b -> a"]]);
}

#[test]
fn names_and_urns_are_unique() {
    rejected(
        "
variables: {a: 1, pulumi: 2}
resources:
  a: {type: test:Thing}
  b: {type: test:index:Thing, name: a}
  c: {type: test:Thing, name: a, options: {parent: '${b}'}}
",
    )
    .assert_errors(&[
        &["`pulumi` is reserved"],
        &["already the name of the variable at Pulumi.yaml:3:13"],
        &[":6:3", "the resource at Pulumi.yaml:5:3 also has the URN"],
    ]);
}

#[test]
fn a_resource_at_the_wrong_indent_is_an_error_and_other_keys_warn() {
    let outcome = rejected(
        "
resources:
  first:
    type: test:Thing
    nested:
      type: test:Thing
second:
  type: test:Thing
resource:
  third: {type: test:Thing}
owner: platform
ouputs: {}
",
    );
    outcome.assert_errors(&[
        &["Pulumi.yaml:6:5", "looks like a resource"],
        &["Pulumi.yaml:8:1", "`second` looks like a resource outside `resources`"],
        &[":10:1", "did you mean `resources`?"],
    ]);
    outcome.assert_warnings(&[&["`owner`"], &["did you mean `outputs`?"]]);
    run("x-base: {type: test:Thing}\nvariables: {v: {type: test:Thing}}")
        .assert_warnings(&[&["`x-base`"], &["looks like a resource, but is in `variables`"]]);
}

#[test]
fn a_path_that_names_nothing_gets_a_warning_with_the_nearest_one() {
    run(r#"
resources:
  a:
    type: test:Thing
    options:
      ignoreChanges: ["*", "rules[*].next.port", 'tags["a.b"]', value.x.y, address, Text, rules.port]
      replaceOnChanges: ["rules[0].prot", tags.app.io/name]
      hideDiffs: [text.inner, zebra]
      additionalSecretOutputs: [address, adress, tags.a, id]
"#)
    .assert_warnings(&[
        &["`ignoreChanges` of `a`", "`Text`", "did you mean `text`?"],
        &["did you mean `rules[*].port`?"],
        &["`replaceOnChanges`", "did you mean `rules[0].port`?"],
        &[r#"did you mean `tags["app.io/name"]`?"#],
        &["`hideDiffs`", "did you mean `text`?"],
        &["`zebra`", "choose from"],
        &["did you mean `address`?"],
        &["only a whole output"],
        &["cannot be made secret"],
    ]);
}

#[test]
fn faulty_options_are_found_before_the_run() {
    rejected(
        "
resources:
  a: {type: test:Thing}
  b:
    type: test:Thing
    options:
      dependsOn: [a, '${a.id}']
      provider: ${a}
      protect: maybe
      ignoreChanges: ['a[']
      customTimeouts: {create: 5 minutes}
      aliases: [old, {nam: old}]
      version: latest
  c: {type: test:Thing, defaultProvider: true, properties: {text: x}, get: {}}
",
    )
    .assert_errors(&[
        &["must be a resource", "`${name}`"],
        &["not to an output"],
        &["not a provider"],
        &["`protect` must be a boolean"],
        &["not a property path"],
        &["not a duration"],
        &["`old` is not a URN"],
        &["did you mean `name`?"],
        &["not a version"],
        &["only a provider"],
        &["both `get` and `properties`"],
        &["`get` has no `id`"],
    ]);
}

#[test]
fn a_package_that_cannot_be_loaded_is_one_error() {
    rejected("resources: {a: {type: 'gone:A'}, b: {type: 'gone:B', properties: {x: '${a.y}'}}}")
        .assert_errors(&[&["Pulumi.yaml:3:23", "no plugin `gone`"]]);
}

#[test]
fn what_pulumi_tolerates_only_warns() {
    let outcome = run("
Resources:
  a:
    Type: test:thing
    properties: {legacy: x, value: {fn::jion: [a]}, text: {Fn::ToBase64: a}}
    metadata: {}
");
    outcome.assert_inputs("a", "{legacy: x, value: {'fn::jion': [a]}, text: YQ==}");
    outcome.assert_warnings(&[
        &["write `resources`"],
        &["write `type`"],
        &["deprecated", "use `text`"],
        &["did you mean `fn::join`?"],
        &["write `fn::toBase64`"],
        &["`metadata` has no effect"],
    ]);
}

#[test]
fn the_second_run_neither_checks_nor_warns_again() {
    let mut stage =
        Stage::new("owner: x\nresources: {a: {type: test:Thing}}\noutputs: {a: 'is ${a.text}'}");
    stage.runs = 2;
    let outcome = stage.ok();
    assert_eq!((outcome.registrations.len(), outcome.schema_loads), (4, 1));
    outcome.assert_warnings(&[&["`owner`"], &["null is put into a string"]]);
}
