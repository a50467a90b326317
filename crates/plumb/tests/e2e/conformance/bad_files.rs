//! A file with mistakes is refused whole, before anything is created.

use super::{TEST, run, sandbox};

#[test]
fn every_mistake_in_the_file_is_named_with_its_line() {
    let examples = "\
confg: {}
cases:
  a:
    type: host:File
    inputs: {path: '${b.id}', content: '${secret.NOT_SET} hunter2'}
    waive: {idenity: none, gone: '', refresh.path: why, outage: why}
  b:
    update: {path: '${a}'}
    waive: {update: why, identity: why}
";
    let mut output = run(&sandbox(), examples, &["host"]).exits_with(1).never_says("hunter2");
    for words in [
        "did you mean `config`?",
        "examples.yaml:1:1",
        "`b` is not an earlier case",
        "examples.yaml:5:20",
        "`NOT_SET` is not set",
        "did you mean `identity`?",
        "the waiver of `gone` needs a reason",
        "`refresh` can only be waived whole",
        "no `outage` to waive",
        "`a` has no `update`",
        "`a` has no `identity`",
        "`type` is missing",
        "`a` names no output",
        "`b` has `update`, but waives `update`",
    ] {
        output = output.stderr_has(words);
    }
    run(&sandbox(), "", &["host"]).exits_with(1).says("the file has no `cases`");
}

#[test]
fn names_are_held_against_the_schema() {
    let examples = "\
config: {region: eu}
cases:
  a: {type: 'host:Directory', inputs: {path: made}, waive: &none {update: x, identity: x}}
  b: {type: 'host:Fil', waive: *none}
  c: {type: 'host:File', inputs: {paht: '${a.pth}'}, waive: *none}
";
    let sandbox = sandbox();
    run(&sandbox, examples, &["host"])
        .exits_with(1)
        .says("the provider has no setting `region`")
        .says("has no resource `host:Fil`")
        .says("examples.yaml:4:13")
        .says("has no input `paht`")
        .says("has no output `pth`")
        .never_says("creating");
}

#[test]
fn nothing_is_created_without_consent() {
    let sandbox = sandbox();
    let case = "{type: 'host:Directory', inputs: {path: made}, waive: {update: x, identity: x}}";
    sandbox.write("examples.yaml", format!("cases: {{a: {case}}}"));
    let output = sandbox.run(&[&TEST[..4], &["host"]].concat());
    output.exits_with(2).says("real objects").says("--yes").never_says("creating");
}
