//! The files that people write.

use std::sync::Arc;

use plumb_diag::{JsonFault, SourceFile};
use plumb_lang_yaml::{Effect, Evaluation, Linked, Reply, Surroundings, Template};
use plumb_project::{ConfigKey, Project, StackFile};
use plumb_value::Value;
use plumb_yaml::Data;

use crate::{draw, valid};

const PROJECT: &str = include_str!("samples/project.yaml");
const PROGRAM: &str = include_str!("samples/program.yaml");
const STACK: &str = include_str!("samples/stack.yaml");
const JSON: &str = r#"{"config": {"demo:a": [1, -2.5e3, null], "demo:b": {"c": "é\n\u00e9"}}}"#;

fn file(text: &str) -> Arc<SourceFile> {
    SourceFile::new("Pulumi.yaml", text)
}

#[test]
fn fuzzed_bytes_are_decoded_without_loss_or_refused() {
    let samples: [&[u8]; 3] = [b"\xef\xbb\xbfa: \xc3\xa9", b"\xff\xfea\0<\xd8P\xdf", b"\0a\0:"];
    plumb_fuzz::bytes(3000, &samples, |bytes| {
        let Some(decoded) = valid(plumb_diag::decode("f", bytes.to_vec())) else { return false };
        assert_eq!(decoded.encoding.encode(&decoded.text), bytes);
        true
    });
}

#[test]
fn fuzzed_yaml_keeps_its_value_when_it_is_written_again() {
    plumb_fuzz::text(600, &[STACK, JSON, "a: [-, [arn:, b]]\n"], |text| {
        let Some(tree) = valid(plumb_yaml::parse(&file(text))) else { return false };
        let written = plumb_yaml::emit(&Data::from(&tree));
        assert_eq!(plumb_yaml::parse(&file(&written)).unwrap().to_value(), tree.to_value());
        true
    });
}

#[test]
fn fuzzed_json_that_is_valid_has_no_fault_but_a_duplicate() {
    plumb_fuzz::text(3000, &[JSON], |text| {
        let is_valid = serde_json::from_str::<serde_json::Value>(text).is_ok();
        if let Some(fault) = JsonFault::find(text).map(|fault| fault.report("it", &file(text))) {
            assert!(!is_valid || fault.message.contains("duplicate key"));
        }
        match plumb_project::from_json(text) {
            Ok(value) => {
                assert_eq!(plumb_project::from_json(&plumb_project::to_json(&value)), Ok(value));
            }
            // The search for duplicates compares keys as they are spelled.
            Err(_) => assert!(!is_valid || JsonFault::find(text).is_some() || text.contains('\\')),
        }
        is_valid
    });
}

#[test]
fn fuzzed_projects_are_read_or_refused() {
    plumb_fuzz::text(600, &[PROJECT], |text| valid(Project::parse(&file(text))).is_some());
}

#[test]
fn fuzzed_stack_files_keep_their_other_values_through_an_edit() {
    let (key, value) = (ConfigKey::parse("added", "demo").unwrap(), Value::from("one\ntwo: 2"));
    plumb_fuzz::text(300, &[STACK, JSON], |text| {
        let Some(mut stack) = valid(StackFile::parse(&file(text), "demo")) else { return false };
        let before = stack.config();
        if valid(stack.set(&key, &value)).is_some() {
            assert_eq!(key.get(&stack.config()), Some(&value));
            valid(stack.remove(&key));
        }
        let mut after = StackFile::parse(&file(stack.text()), "demo").unwrap().config();
        after.retain(|name, _| name != "demo:added");
        assert_eq!(after, before);
        true
    });
}

/// Parses and evaluates it, as the check before a run does.
fn check(program: &str) -> bool {
    let tree = valid(plumb_yaml::parse(&file(program)));
    let Some(template) = tree.and_then(|tree| valid(Template::parse(&tree, None))) else {
        return false;
    };
    let linked = Linked::new(Arc::new(template), Arc::default(), &Surroundings::default());
    let mut evaluation = Evaluation::check(&linked);
    while let effects = evaluation.advance()
        && !effects.is_empty()
    {
        for effect in effects {
            let Effect::ReadFile(ticket, _) = effect else { panic!("a check asks the engine") };
            evaluation.answer(ticket, Reply::File(Ok("content".into())));
        }
    }
    let (problems, succeeded) = evaluation.finish();
    draw(&problems);
    succeeded
}

#[test]
fn fuzzed_programs_are_evaluated_or_refused() {
    plumb_fuzz::text(600, &[PROGRAM], check);
}

#[test]
fn fuzzed_interpolations_are_evaluated_or_refused() {
    let samples = ["${a.b[0]}", r#"x-${a["c.\"d"]}-$${e} $$ ${pulumi.stack}"#, "${a.b[1].f}"];
    plumb_fuzz::text(1500, &samples, |text| {
        let variables = r#"variables: {a: {b: [1, {f: g}], 'c."d': é}}"#;
        check(&format!("{variables}\noutputs:\n  out: {}\n", plumb_yaml::quote(text)))
    });
}
