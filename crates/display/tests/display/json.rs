use insta::assert_snapshot;
use plumb_diag::Diagnostic;
use plumb_display::{Action, EventEncoder};

use super::differences::half_marked_secrets;
use super::tree::{default_provider, replacement};
use super::*;

fn events() -> Vec<Event> {
    let mut events = finished([default_provider()].into_iter().chain(replacement(false)));
    events.push(Event::Diagnostic(Diagnostic::warning("old zone").on(&root())));
    events
}

#[test]
fn the_digest_lists_logical_steps_in_pulumis_shape() {
    let config = properties(json!({"demo:a": "00419", "demo:b": [1], "demo:c": [{"secret": "x"}]}));
    let conclusion = conclusion(&[(StepOp::Replace, 1)]);
    assert_snapshot!(report(preview(), &events()).digest(&config, &conclusion, true));
}

#[test]
fn events_are_numbered_lines_and_those_of_default_providers_are_internal() {
    let mut encoder = EventEncoder::new(Options::default());
    let mut encoded = vec![encoder.prelude(&PropertyMap::new(), 7)];
    encoded.extend(events().iter().filter_map(|event| encoder.encode(event, 7)));
    encoded.extend(encoder.conclude(&conclusion(&[(StepOp::Replace, 1)]), 7));
    let internal: Vec<_> = (0..encoded.len()).filter(|at| encoded[*at].is_internal).collect();
    assert_eq!(internal, [1, 2]);
    assert_snapshot!([0, 5, 9, 10, 11].map(|at| encoded[at].line.as_str()).join("\n"));
}

#[test]
fn the_refresh_command_names_a_step_for_what_it_found() {
    let changed = update(json!({"a": 1}), json!({"a": 2}));
    let found = Step { op: StepOp::Refresh, refreshed_as: Some(StepOp::Update), ..changed };
    for (action, op) in [(Action::Refresh, "update"), (Action::Update, "refresh")] {
        let report = report(Options { action, ..preview() }, &finished([found.clone()]));
        let digest = report.digest(&PropertyMap::new(), &conclusion(&[]), false);
        assert!(digest.contains(&format!(r#""op":"{op}""#)), "{digest}");
    }
}

#[test]
fn json_shows_no_secret_even_when_text_would() {
    let options = Options { show_secrets: true, ..preview() };
    let events = finished([half_marked_secrets()]);
    let digest =
        report(options.clone(), &events).digest(&PropertyMap::new(), &conclusion(&[]), false);
    let event = EventEncoder::new(options).encode(&events[0], 0).unwrap().line;
    for text in [digest, event] {
        assert!(text.contains("[secret]") && !text.contains("quince"), "{text}");
    }
}

#[test]
fn numbers_keep_every_digit() {
    let digits = "123456789012345678901234567890.5";
    let inputs =
        Arc::new(PropertyMap::from([("n".into(), Value::Number(digits.parse().unwrap()))]));
    let created =
        step(StepOp::Create, None, Some(ResourceState { inputs, ..resource("a", json!({})) }));
    let digest = report(preview(), &finished([created])).digest(
        &PropertyMap::new(),
        &conclusion(&[]),
        false,
    );
    assert!(digest.contains(&format!(r#""n":{digits}"#)), "{digest}");
}
