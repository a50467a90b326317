use crate::stage::{Stage, rejected, run};

const MANY: usize = 50_000;

#[test]
fn resources_go_out_together_in_declaration_order_as_soon_as_they_can() {
    let outcome = run("
resources:
  late: {type: test:Thing, properties: {text: '${z.id}'}}
  z: {type: test:Thing, properties: {text: '${label}'}}
  a: {type: test:Thing}
  last: {type: test:Thing, options: {replaceWith: ['${late}']}}
  child: {type: test:Thing, options: {parent: '${a}'}}
variables: {label: x}
");
    assert_eq!(outcome.waves, [&["demo-dev"][..], &["z", "a"], &["late", "child"], &["last"]]);
}

#[test]
fn a_refusal_leaves_out_its_dependents_and_fails_the_run_silently() {
    let outcome = Stage::new(
        "
variables: {call: {fn::test:single: {text: refused}}}
resources:
  refused: {type: test:Thing}
  dependent: {type: test:Thing, options: {dependsOn: ['${refused}']}}
  caller: {type: test:Thing, properties: {text: '${call}'}}
  first: {type: test:Thing}
  second: {type: test:Thing, properties: {text: '${first.id}'}}
",
    )
    .play();
    assert_eq!(outcome.waves, [&["demo-dev"][..], &["refused", "first"], &["second"]]);
    assert!(!outcome.succeeded && outcome.errors.is_empty() && outcome.outputs.is_none());
}

#[test]
fn a_fault_that_only_the_run_finds_fails_it() {
    let outcome = Stage::new(
        "
resources:
  a: {type: test:Thing, properties: {names: []}}
  b: {type: test:Thing, properties: {text: '${a.names[0]}'}}
",
    )
    .play();
    outcome.assert_errors(&[&["`a.names` has no item 0"]]);
    assert!(!outcome.succeeded);
    assert_eq!(outcome.waves, [["demo-dev"], ["a"]]);
}

fn resources(text_of: impl Fn(usize) -> String) -> String {
    let line =
        |n| format!("  r{n}: {{type: test:Thing, properties: {{text: '{}'}}}}\n", text_of(n));
    format!("resources:\n{}", (0..MANY).map(line).collect::<String>())
}

#[test]
fn a_wide_program_is_registered_in_one_wave() {
    let outcome = run(&resources(|n| n.to_string()));
    assert_eq!(outcome.waves.iter().map(Vec::len).collect::<Vec<_>>(), [1, MANY]);
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let outcome =
        run(&resources(
            |n| if n + 1 < MANY { format!("${{r{}.text}}", n + 1) } else { "end".into() },
        ));
    assert_eq!(outcome.waves.len(), MANY + 1);
    outcome.assert_inputs("r0", "text: end");
}

#[test]
fn a_long_cycle_is_one_short_error() {
    rejected(&resources(|n| format!("${{r{}.text}}", (n + 1) % MANY)))
        .assert_errors(&[&["r0 -> r1 -> ", "(49988 more) -> r0"]]);
}
