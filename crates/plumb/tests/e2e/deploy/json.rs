use plumb_testkit::tools;
use serde_json::{Value as Json, json};

use super::*;

/// Which kind of event it is, with the step's operation and the resource's name if it has them.
fn outline(event: &Json) -> String {
    let mut fields = event.as_object().into_iter().flatten();
    let (kind, payload) = fields.find(|(key, _)| key.ends_with("Event")).expect("a payload");
    let step = &payload["metadata"];
    match step["op"].as_str().zip(step["urn"].as_str()) {
        Some((op, urn)) => format!("{kind} {op} {}", urn.rsplit("::").next().unwrap_or(urn)),
        None => kind.clone(),
    }
}

fn logged(sandbox: &Sandbox) -> Vec<Json> {
    let text = sandbox.read("events.log");
    text.lines().map(|line| serde_json::from_str(line).expect("a line of JSON")).collect()
}

#[test]
fn preview_writes_one_digest_and_nothing_else_even_when_it_fails() {
    let sandbox = deployed(&files(&[("a", "one"), ("b", "one")]));
    sandbox.program(&files(&[("a", "two"), ("b", "one")]));
    let digest = sandbox.ok(&["preview", "--json"]).json();
    assert_eq!(digest["changeSummary"], json!({"same": 2, "update": 1}));
    assert_eq!(digest["steps"].as_array().map(Vec::len), Some(2));
    let step = &digest["steps"][1];
    assert_eq!(
        (&step["op"], &step["oldState"]["inputs"]["content"]),
        (&json!("update"), &json!("one"))
    );

    sandbox.program("resources:\n  a:\n    type: host:File\n    properties: {paht: x}\n");
    let digest = sandbox.run(&["preview", "--json"]).exits_with(1).json();
    assert_eq!(digest["diagnostics"][0]["severity"], "error");
}

#[test]
fn an_update_streams_events_after_the_digest_of_its_preview() {
    let sandbox = project(&files(&[("a", "one")]));
    let lines = sandbox.ok(&["up", "--yes", "--json"]).json_lines();
    assert_eq!(lines[0]["changeSummary"], json!({"create": 2}));
    assert_eq!(
        lines[1..].iter().map(outline).collect::<Vec<_>>(),
        [
            "preludeEvent",
            "resourcePreEvent create demo-dev",
            "resourcePreEvent create a",
            "resOutputsEvent create a",
            "resOutputsEvent create demo-dev",
            "summaryEvent",
            "cancelEvent",
        ]
    );
    let streamed =
        sandbox.plumb(&["preview", "--json"]).env("PULUMI_ENABLE_STREAMING_JSON_PREVIEW", "1");
    assert_eq!(outline(&streamed.run().succeeds().json_lines()[0]), "preludeEvent");
    let brief = sandbox.ok(&["destroy", "--skip-preview", "--output", "json"]).json();
    assert_eq!((&brief["result"], &brief["summary"]), (&json!("succeeded"), &json!({"delete": 2})));
}

#[test]
fn the_event_log_is_truncated_and_holds_every_event_of_the_update_in_sequence() {
    let sandbox = project(&files(&[("a", "one")]));
    sandbox.write("events.log", "stale\n".repeat(10_000));
    sandbox.ok(&["up", "--yes", "--event-log", "events.log"]).stdout_has("2 created");
    let events = logged(&sandbox);
    assert!(events.iter().zip(0..).all(|(event, at)| event["sequence"] == at), "{events:?}");
    assert!(events.iter().any(|event| outline(event) == "resourcePreEvent create default"));
    let [.., summary, last] = &events[..] else { panic!("too few events") };
    assert_eq!(summary["summaryEvent"]["resourceChanges"], json!({"create": 2}));
    assert_eq!(outline(last), "cancelEvent");
}

#[test]
fn an_event_log_that_cannot_be_opened_stops_the_run_before_any_change() {
    let sandbox = project(&files(&[("a", "one")]));
    sandbox.run(&["up", "-f", "--event-log", "nowhere/events.log"]).exits_with(1).says("nowhere");
    assert!(!sandbox.exists("a.txt"));
    assert_eq!(locks(&sandbox), 0);
}

/// Drops what differs from run to run, what is about the tool and not the stack, and what only one
/// of the two says: plumb gives reasons and the keys that force a replacement, and Pulumi marks the old state
/// of one and fills in its outputs.
fn comparable(json: &mut Json) {
    const DROPPED: &str = "id provider created modified duration durationSeconds sequence timestamp \
        sourcePosition stackTrace diagnostics propertyDependencies keys replaceReasons delete \
        reasons remoteRead";
    match json {
        Json::Array(items) => items.iter_mut().for_each(comparable),
        Json::Object(fields) => {
            let is_counts = fields.values().all(Json::is_number);
            fields.retain(|key, _| is_counts || !DROPPED.split(' ').any(|dropped| dropped == key));
            fields.retain(|key, value| {
                key != "detailedDiff" || value.as_object().is_some_and(|paths| !paths.is_empty())
            });
            if fields.get("op").is_some_and(|op| op == "replace") && fields.contains_key("new") {
                fields["new"]["outputs"].take();
            }
            fields.values_mut().for_each(comparable);
        }
        _ => {}
    }
}

#[test]
fn digests_and_events_equal_those_of_the_real_pulumi() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let program = |script: &str, trigger: u8| {
        let environment = "{TOKEN: {'fn::secret': quince-88}}";
        let properties =
            format!("{{create: {script}, triggers: [{trigger}], environment: {environment}}}");
        format!("resources:\n  a:\n    type: command:local:Command\n    properties: {properties}\n")
    };
    let (mut ours, theirs) = (project(""), project(""));
    ours.prepend_path(peer.parent().unwrap_or(&peer));
    let both =
        |arguments: &[&str]| [ours.ok(arguments), theirs.pulumi(&peer, arguments).run().succeeds()];
    let same_events = |command: &str| {
        let [ours, theirs] = both(&[command, "--skip-preview", "--json"]).map(|output| {
            let mut events = output.json_lines();
            events.retain(|event| outline(event) != "diagnosticEvent");
            events.iter_mut().for_each(comparable);
            events
        });
        let outlines = |events: &[Json]| events.iter().map(outline).collect::<Vec<_>>();
        assert_eq!(outlines(&ours), outlines(&theirs));
        ours.iter()
            .zip(&theirs)
            .for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{ours}\n{theirs}"));
    };
    both(&["stack", "init", "dev"]);
    for program in [program("echo a", 1), program("echo b", 1), program("echo b", 2)] {
        [&ours, &theirs].iter().for_each(|sandbox| sandbox.program(&program));
        let [ours, theirs] = both(&["preview", "--json"]).map(|output| {
            let mut digest = output.json();
            comparable(&mut digest);
            // Whether Pulumi's digest has a step's results depends on a race within it.
            for step in digest["steps"].as_array_mut().into_iter().flatten() {
                step["newState"]["outputs"].take();
            }
            digest
        });
        assert_eq!(ours, theirs, "{ours}\n{theirs}");
        same_events("up");
    }
    same_events("refresh");
    same_events("destroy");
}
