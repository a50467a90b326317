use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Value};

use crate::stage::{Stage, rejected, run, thing};

#[test]
fn references_reach_into_lists_and_objects() {
    run(r#"
variables:
  late: ${early.list[1]}
  early: {list: [a, {"b.c": deep}], "${pulumi.stack}": computed}
outputs:
  deep: ${late["b.c"]}
  key: ${early.dev}
  text: $${kept} ${pulumi.project}/${pulumi.organization} costs $5 or $$6
"#)
    .assert_outputs(
        "{deep: deep, key: computed, text: '${kept} demo/organization costs $5 or $6'}",
    );
}

#[test]
fn a_scalar_keeps_its_text_until_a_type_decides() {
    let outcome = run(r#"
variables: {zip: 00419, release: 1.10}
resources:
  a:
    type: test:Thing
    properties:
      text: 0600
      count: 0600
      ratio: ${release}
      names: [no, true, 1e3, "${zip}", "v${release}", {fn::join: ['-', [007, "${release}"]]}]
      tags: {big: 123456789012345678901234567890}
      value: [1.10, 0x10, no, 123456789012345678901234567890.5]
"#);
    outcome.assert_inputs(
        "a",
        "{text: '0600', count: 384, ratio: 1.1, names: ['no', 'true', '1e3', '00419', v1.10, 007-1.10],
          tags: {big: '123456789012345678901234567890'},
          value: [1.1, 16, 'no', 123456789012345678901234567890.5]}",
    );
}

#[test]
fn a_scalar_stays_what_it_looks_like_in_a_union() {
    let outcome = run("
resources:
  number: {type: test:Thing, properties: {port: 80}}
  text: {type: test:Thing, properties: {port: '80'}}
  other: {type: test:Thing, properties: {port: 1.50}}
");
    outcome.assert_inputs("number", "{port: 80}");
    outcome.assert_inputs("text", "{port: '80'}");
    outcome.assert_inputs("other", "{port: '1.50'}");
}

#[test]
fn text_functions_give_known_results() {
    run("
outputs:
  join: {fn::join: [', ', [a, b]]}
  split: {fn::split: [',', 'a,,b']}
  letters: {fn::split: ['', 'hé']}
  select: {fn::select: [1, [a, b]]}
  encoded: {fn::toBase64: hello}
  decoded: {fn::fromBase64: \"aGVs\\nbG8=\"}
  sha1: {fn::sha1: abc}
  lengths: [{fn::length: [1, 2]}, {fn::length: {a: 1}}, {fn::length: \"e\\u0301!\"}]
  singles: [{fn::singleOrNone: [x]}, {fn::singleOrNone: []}]
")
    .assert_outputs(
        "{join: 'a, b', split: [a, '', b], letters: [h, é], select: b, encoded: aGVsbG8=, decoded: hello,
          sha1: a9993e364706816aba3e25717850c26c9cd0d89d, lengths: [2, 1, 2], singles: [x, null]}",
    );
}

#[test]
fn json_is_written_as_go_writes_it() {
    let outcome = run(r#"
outputs:
  json: {fn::toJSON: {z: "<a&b>\n\u0001", a: [1.0, 1e21, 0.0000001, null, true, 9007199254740993]}}
"#);
    let expected =
        r#"{"a":[1,1e+21,1e-7,null,true,9007199254740993],"z":"\u003ca\u0026b\u003e\n\u0001"}"#;
    assert_eq!(outcome.outputs.unwrap()["json"], expected.into());
}

#[test]
fn files_are_read_from_the_program_folder() {
    let outcome = Stage::new(
        "
outputs:
  text: {fn::readFile: {fn::readFile: pointer}}
  binary: {fn::toBase64: {fn::readFile: binary}}
  base64: {fn::filebase64: binary}
  digest: {fn::filebase64sha256: '${pulumi.cwd}/data/note'}
",
    )
    .file("pointer", "data/note")
    .file("data/note", "abc")
    .file("binary", [0xff, 0])
    .ok();
    outcome.assert_outputs(
        "{text: abc, binary: /wA=, base64: /wA=, digest: ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=}",
    );
}

#[test]
fn assets_and_archives_nest() {
    let outcome = run("
outputs:
  bundle:
    fn::assetArchive:
      text: {fn::stringAsset: 007}
      file: {fn::fileAsset: a.txt}
      remote: {fn::remoteAsset: 'file:///a'}
      folder: {fn::fileArchive: .}
      tar: {fn::remoteArchive: 'file:///a.tar'}
      empty: {fn::assetArchive: {}}
");
    let asset = |source| ArchiveEntry::Asset(Asset { hash: None, source });
    let archive = |source| ArchiveEntry::Archive(Archive { hash: None, source });
    let entries = [
        ("text", asset(AssetSource::Text("007".into()))),
        ("file", asset(AssetSource::Path("a.txt".into()))),
        ("remote", asset(AssetSource::Uri("file:///a".into()))),
        ("folder", archive(ArchiveSource::Path(".".into()))),
        ("tar", archive(ArchiveSource::Uri("file:///a.tar".into()))),
        ("empty", archive(ArchiveSource::Entries([].into()))),
    ];
    let source = ArchiveSource::Entries(entries.map(|(name, entry)| (name.into(), entry)).into());
    assert_eq!(outcome.outputs.unwrap()["bundle"], Archive { hash: None, source }.into());
}

#[test]
fn a_resource_gives_its_name_type_urn_and_reference() {
    let outcome = run("
resources:
  a: {type: test:Thing, name: other}
  b: {type: test:Thing, properties: {text: '${a}', value: '${a}'}}
outputs:
  facts: [{fn::pulumiResourceName: '${a}'}, {fn::pulumiResourceType: '${a}'}, '${a.id}', '${a.urn}']
");
    outcome.assert_outputs(&format!(
        "facts: [other, 'test:index/thing:Thing', other-id, '{}']",
        thing("other")
    ));
    let b = outcome.resource("b");
    assert_eq!(b.inputs["text"], "other-id".into());
    assert!(matches!(&b.inputs["value"], Value::Resource(found) if found.urn == thing("other")));
    assert!(b.property_dependencies.values().all(|urns| *urns == [thing("other")]));
}

#[test]
fn invokes_take_both_forms_and_nest() {
    let outcome = run("
variables:
  long:
    fn::invoke: {function: test:getEcho, arguments: {text: 007, count: '3'}, return: count}
  short:
    fn::test:getEcho: {text: {fn::test:index:single: {text: 'n${long}'}}}
outputs: {long: '${long}', short: '${short.text}'}
");
    outcome.assert_outputs("{long: 3, short: n3}");
    let tokens: Vec<_> = outcome.invocations.iter().map(|call| call.token.as_str()).collect();
    assert_eq!(
        tokens,
        ["test:index/getEcho:getEcho", "test:index:single", "test:index/getEcho:getEcho"]
    );
    assert_eq!(outcome.invocations[0].arguments["text"], "007".into());
}

#[test]
fn an_invoke_waits_for_what_it_depends_on_and_passes_that_on() {
    let program = "
variables:
  found: {fn::invoke: {function: test:getEcho, arguments: {text: hi}, options: {dependsOn: ['${a}']}}}
resources:
  a: {type: test:Thing}
  b: {type: test:Thing, properties: {text: '${found.text}'}}
";
    let preview = Stage::new(program).preview().ok();
    assert!(preview.invocations.is_empty());
    preview.assert_inputs("b", "{text: '?'}");
    let update = run(program);
    update.assert_inputs("b", "{text: hi}");
    assert_eq!(update.resource("b").property_dependencies["text"], [thing("a")]);
}

#[test]
fn an_unknown_reaches_only_its_own_path() {
    let outcome = Stage::new(
        "
variables:
  both: {known: '${a.text}', later: '${a.address}'}
resources:
  a: {type: test:Thing, properties: {text: hi}}
  b:
    type: test:Thing
    properties:
      text: ${both.known}
      names: [x, 'at ${both.later}', {fn::select: [0, [y, '${a.id}']]}]
      tags: ${both}
      count: {fn::length: ['${a.id}']}
      value: [{fn::toJSON: '${both}'}, {'${a.id}': 1}, {fn::test:single: {text: '${a.id}'}}]
",
    )
    .preview()
    .ok();
    outcome.assert_inputs(
        "b",
        "{text: hi, names: [x, '?', y], tags: {known: hi, later: '?'}, count: 1, value: ['?', '?', '?']}",
    );
    assert!(outcome.invocations.is_empty());
}

#[test]
fn nulls_are_left_out_as_pulumi_leaves_them_out() {
    let outcome = run("
resources:
  a: {type: test:Thing, properties: {text: null}}
  b: {type: test:Thing, properties: {text: '${a.text}', names: [], value: {n: null, list: [null]}}}
outputs: {literal: null, output: '${a.text}'}
");
    outcome.assert_inputs("a", "{}");
    outcome.assert_inputs("b", "{text: null, names: [], value: {list: [null]}}");
    outcome.assert_outputs("{output: null}");
}

#[test]
fn a_structure_in_a_string_is_written_as_under_pulumi_with_a_warning() {
    let outcome = run("
variables: {odd: {b: [1, null], a: x}}
outputs: {text: 'is ${odd}'}
");
    outcome.assert_outputs("{text: 'is map[a:x b:[1 <nil>]]'}");
    outcome.assert_warnings(&[&["Pulumi.yaml:4:21", "fn::toJSON"]]);
}

#[test]
fn anchors_and_merge_keys_work() {
    run("
resources:
  a: &base {type: test:Thing, properties: &shared {text: 0600, count: 1}}
  b: {<<: *base, properties: {<<: *shared, count: 2}}
")
    .assert_inputs("b", "{text: '0600', count: 2}");
}

#[test]
fn misused_functions_are_all_found_before_the_run() {
    rejected(
        "
outputs:
  a: {fn::join: [a]}
  b: {fn::select: [2, [x]]}
  c: {fn::select: [-1, [x]]}
  d: {fn::fromBase64: '***'}
  e: {fn::readFile: absent.txt}
  f: {fn::singleOrNone: [1, 2]}
  g: {fn::assetArchive: {a: text}}
  h: {fn::pulumiResourceName: text}
  i: {fn::split: [',', [x]]}
  j: {fn::toJSON: [.inf]}
  k: 'a ${b'
",
    )
    .assert_errors(&[
        &[":4:", "[delimiter, list]"],
        &[":5:", "no item 2"],
        &[":6:", "counted from 0"],
        &[":7:", "not base64"],
        &[":8:", "cannot read `absent.txt`"],
        &[":9:", "2 items"],
        &[":10:", "an asset or an archive"],
        &[":11:", "must be a resource"],
        &[":12:", "must be a string, not a list"],
        &[":13:", "finite"],
        &[":14:", "no closing `}`", "$${"],
    ]);
}

#[test]
fn values_that_grow_without_bound_are_refused() {
    let chain = |first: &str, next: fn(usize) -> String| {
        let lines: String = (1..200).map(|n| format!("  v{n}: {}\n", next(n - 1))).collect();
        rejected(&format!("variables:\n  v0: {first}\n{lines}"))
    };
    for outcome in [
        chain("x", |n| format!("['${{v{n}}}']")),
        chain("x", |n| format!("['${{v{n}}}', '${{v{n}}}']")),
        chain("{fn::stringAsset: x}", |n| format!("{{fn::assetArchive: {{a: '${{v{n}}}'}}}}")),
    ] {
        assert!(outcome.errors.iter().all(|error| error.message.contains("400 MiB or nested")));
    }
}
