//! Comparisons with the real Pulumi CLI and the plugins beside it.

use plumb_testkit::{Json, json, tools};

use super::cloud::{Cloud, DESTROY, REFRESH, UP, thing};

/// Fields that are random, that hold addresses, or that belong to features which plumb lacks.
const INCOMPARABLE: [&str; 4] =
    ["randomSeed", "resourceStatusAddress", "resourceStatusToken", "oldViews"];

/// What the provider is asked about resources over a stack's life, run by `tool`.
fn transcript(tool: impl Fn(&Cloud, &[&str])) -> Vec<Json> {
    let cloud = Cloud::new();
    cloud.put_object("found", json!({"name": "found"}));
    let values = "file: {'fn::stringAsset': hello}, value: {'fn::secret': hush}, items: []";
    let options = "ignoreChanges: [tags], customTimeouts: {update: 1m}";
    let programs = [
        thing("a", &format!("name: a, size: 1, {values}"), options),
        thing("a", &format!("name: a, size: 2, {values}"), options),
        thing("a", "name: b", options),
        thing("a", "name: found", "import: found"),
    ];
    for program in programs {
        cloud.resources(&program);
        tool(&cloud, UP);
    }
    let mut calls = cloud.calls();

    cloud.forget_calls();
    tool(&cloud, REFRESH);
    tool(&cloud, DESTROY);
    // plumb saves the `Diff` with which Pulumi follows a `Read` that found nothing new.
    calls.extend(cloud.calls().into_iter().filter(|call| call["method"] != "Diff"));

    calls.retain(|call| call["name"] == "a");
    for call in &mut calls {
        call["request"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !INCOMPARABLE.contains(&key.as_str()));
    }
    calls
}

#[test]
fn a_provider_gets_the_same_requests_from_plumb_as_from_pulumi() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let theirs = transcript(|cloud, arguments| {
        drop(cloud.pulumi(&peer, &[arguments, &["--stack", "dev"]].concat()).run().succeeds())
    });
    let ours = transcript(|cloud, arguments| drop(cloud.ok(arguments)));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours.len(), theirs.len());
}

#[test]
fn the_published_command_provider_serves_a_stack_that_both_tools_take_turns_on() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let mut cloud = Cloud::new();
    cloud.prepend_path(peer.parent().unwrap());
    let pulumi = |arguments: &[&str]| {
        cloud.pulumi(&peer, &[arguments, &["--stack", "dev"]].concat()).run().succeeds()
    };
    let program = |word| {
        let commands = format!("create: echo {word} | tee made.txt, delete: rm made.txt");
        format!(
            "  run:\n    type: command:local:Command\n    properties: {{{commands}}}\noutputs:\n  said: ${{run.stdout}}\n"
        )
    };
    cloud.resources(&program("one"));
    cloud.ok(&["up", "--yes"]);
    assert_eq!(cloud.outputs()["said"], "one");
    pulumi(&["preview", "--expect-no-changes"]);

    cloud.resources(&program("two"));
    pulumi(UP);
    cloud.assert_clean();
    cloud.ok(DESTROY);
    assert!(!cloud.exists("made.txt"));
}
