//! What the SDK reads of a user's text and of a service's answers, whatever those hold.

use std::collections::BTreeMap;
use std::time::Duration;

use plumb_provider_sdk::{Choice, Data, Id, Timestamp, from_wire, to_wire};
use serde_json::Value as Json;

use crate::bench::Bench;

#[test]
fn fuzzed_import_ids_are_looked_up_only_with_both_of_their_parts() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let bench = runtime.block_on(Bench::new());
    plumb_fuzz::text(1000, &["team/é"], |id| {
        let outcome = runtime.block_on(bench.import(id));
        let is_refused =
            outcome.is_err_and(|it| it.diagnostics.to_string().contains("not of the form"));
        assert_eq!(is_refused, id.split('/').map(str::is_empty).ne([false, false]));
        !is_refused
    });
}

#[derive(Choice)]
#[choice(wire_prefix = "SIZE_")]
enum Size {
    Small = 1,
    Large = 2,
}

#[derive(Data)]
struct Answer {
    id: Option<Id>,
    count: i64,
    ratio: f32,
    sizes: Vec<Size>,
    waits: BTreeMap<String, Duration>,
    made_at: Option<Timestamp>,
}

#[test]
fn fuzzed_answers_are_sent_back_with_their_meaning_or_refused() {
    let sample = r#"{"id": 9007199254740993, "count": "12", "ratio": 0.7, "sizes": ["SIZE_SMALL", 2, 0],
        "waits": {"a": "1.5s"}, "made_at": "2030-01-31T12:00:00Z"}"#;
    plumb_fuzz::text(3000, &[sample], |text| {
        let Ok(json) = text.parse::<Json>() else { return false };
        let Ok(answer) = from_wire::<Answer>(&json) else { return false };
        assert_eq!(from_wire::<Answer>(&to_wire(&answer)).unwrap().to_value(), answer.to_value());
        true
    });
}

#[test]
fn an_answer_too_large_for_its_float_is_refused_and_not_taken_for_infinity() {
    assert!(from_wire::<f32>(&1e39.into()).is_err());
    assert_eq!(from_wire::<f64>(&1e39.into()).ok(), Some(1e39));
}
