use crate::stage::{Stage, data, rejected};

#[test]
fn a_secret_stays_marked_through_every_expression() {
    let outcome = Stage::new("
variables:
  pair: [plain, '${key}']
  hidden: {fn::secret: {inner: [x]}}
resources:
  b: {type: test:storage:Bucket, properties: {size: 1}}
outputs:
  text: a${key}
  pair: ${pair}
  plain: ${pair[0]}
  inner: ${hidden.inner[0]}
  join: {fn::join: ['-', '${pair}']}
  split: {fn::split: [Q, '${key}']}
  select: {fn::select: [{fn::secret: 0}, '${pair}']}
  single: {fn::singleOrNone: '${hidden.inner}'}
  json: {fn::toJSON: '${pair}'}
  coded: [{fn::toBase64: '${key}'}, {fn::fromBase64: '${key}'}, {fn::length: '${key}'}]
  file: {fn::readFile: '${key}'}
  keyed: {'${key}': 1}
  invoked: {fn::invoke: {function: test:getEcho, arguments: {text: '${key}', count: 1}, return: count}}
  output: ${b.accessKey}
  opened: {fn::unsecret: ['${hidden}', '${pair}']}
")
    .config("key", data("{secret: YQ==}"))
    .file("YQ==", "content")
    .ok();
    outcome.assert_outputs(
        r#"{text: {secret: aYQ==}, pair: [plain, {secret: YQ==}], plain: plain, inner: {secret: x},
            join: {secret: plain-YQ==}, split: {secret: [Y, ==]}, select: {secret: plain},
            single: {secret: x}, json: {secret: '["plain","YQ=="]'},
            coded: [{secret: WVE9PQ==}, {secret: a}, {secret: 4}], file: {secret: content},
            keyed: {secret: {YQ==: 1}}, invoked: {secret: 1}, output: {secret: quince},
            opened: [{inner: [x]}, [plain, YQ==]]}"#,
    );
}

#[test]
fn assets_unknowns_and_whole_property_sets_keep_the_mark() {
    let outcome = Stage::new(
        "
resources:
  a: {type: test:Thing, properties: {fn::secret: {text: x}}}
  b:
    type: test:Thing
    properties:
      text: ${a.text}${a.id}
      source: {fn::assetArchive: {f: {fn::stringAsset: '${a.text}'}}}
",
    )
    .preview()
    .ok();
    outcome.assert_inputs("a", "{text: {secret: x}}");
    let inputs = &outcome.resource("b").inputs;
    assert_eq!(inputs["text"], data("{secret: '?'}"));
    assert!(inputs["source"].is_secret());
}

#[test]
fn no_diagnostic_shows_a_secret_or_the_line_that_holds_it() {
    let outcome = rejected("
configuration:
  pin: {type: Number, secret: true, default: quince1}
variables:
  marked: {fn::select: [{fn::secret: 77}, [quince2]], extra: !odd 1}
  feeding: !odd quince3
  anchored: !odd &pw quince4
  bang: {fn::secret: !quince14 }
  typo: {fn::secrte: quince5}
  broken: {fn::secret: 'pass${quince6}word'}
  path: {fn::readFile: {fn::secret: quince7}}
  index: {fn::select: [{fn::secret: 8899}, []]}
resources:
  a: {type: test:Thing, properties: {password: quince8, count: x}}
  b: {type: test:Thing, properties: {password: '${feeding}', rules: [{key: quince9}]}}
  c: {type: test:Thing, properties: {password: *pw}}
  d: {type: test:Thing, properties: {pasword: quince10}}
  e: {type: 'gone:A', properties: {password: quince11}}
  f: {type: test:Thing, properties: {tier: {fn::secret: quince12}}, options: {import: {fn::secret: quince13}}}
  g: {type: test:Thing, properties: {count: visible}}
");
    let rendered = outcome.rendered();
    assert!(outcome.errors.len() >= 10, "{rendered}");
    assert!(!rendered.contains("quince") && !rendered.contains("8899"), "{rendered}");
    assert!(rendered.contains("count: visible"), "{rendered}");
}

#[test]
fn an_id_that_holds_a_secret_is_a_secret() {
    Stage::new(
        "
resources:
  masked: {type: test:Thing}
  user: {type: test:Thing, properties: {text: '${masked.id}', names: ['${masked}']}}
",
    )
    .ok()
    .assert_inputs("user", "{text: {secret: real-id}, names: [{secret: real-id}]}");
}
