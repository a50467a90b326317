//! Policy events beside those of the real Pulumi CLI.

use plumb_testkit::languages::Sdk;
use plumb_testkit::{Json, Sandbox, json, tools};

use super::events;
use crate::pulumi_providers::cloud::{Cloud, thing};

const RULES: &str = r#"from pulumi_policy import *
def advise(args, report):
    if args.name in "ab": report("be brief")
def forbid(args, report):
    if args.name == "b": report("no b")
def mend(args):
    if args.name == "a": return {**args.props, "zone": "south"}
def whole(args, report):
    report("too many")
    report("this one", next(it.urn for it in args.resources if it.name == "a"))
PolicyPack("rules", [
    ResourceValidationPolicy("advise", "Advises.", advise, severity=Severity.HIGH),
    ResourceValidationPolicy("forbid", "Forbids.", forbid, EnforcementLevel.MANDATORY),
    ResourceValidationPolicy("mend", "Mends.", None, EnforcementLevel.REMEDIATE, remediate=mend),
    ResourceValidationPolicy("aside", "Never applies.", lambda args, _: args.not_applicable()),
    ResourceValidationPolicy("off", "Is off.", advise, EnforcementLevel.DISABLED),
    StackValidationPolicy("whole", "Counts.", whole),
])
"#;

const ONLY_STACK: &str = r#"from pulumi_policy import *
PolicyPack("stack", [StackValidationPolicy("fine", "Passes.", lambda *_: None)])
"#;

const ONLY_RESOURCES: &str = r#"from pulumi_policy import *
PolicyPack("each", [ResourceValidationPolicy("fine", "Passes.", lambda *_: None)])
"#;

/// With the number of events that Pulumi 3.260 sends for three packs and four resources.
const KINDS: [(&str, usize); 6] = [
    ("policyLoadEvent", 3),
    ("policyEvent", 5),
    ("policyRemediationEvent", 1),
    ("policyRemediateSummaryEvent", 12),
    ("policyAnalyzeSummaryEvent", 12),
    ("policyAnalyzeStackSummaryEvent", 3),
];

/// The events of each kind, in an order that does not depend on the run's.
fn told(sandbox: &Sandbox) -> Vec<Vec<Json>> {
    let sorted = |(kind, _)| {
        let mut found = events(sandbox, kind);
        found.iter_mut().for_each(Json::sort_all_objects);
        found.sort_by_key(Json::to_string);
        found
    };
    let packs = events(sandbox, "summaryEvent")[0]["PolicyPacks"].clone();
    KINDS.into_iter().map(sorted).chain([vec![packs]]).collect()
}

#[test]
fn every_pack_gets_the_events_that_it_gets_from_pulumi() {
    let mut cloud = Cloud::new();
    cloud.resources(&(thing("a", "name: a", "") + &thing("b", "name: b", "")));
    let mut preview = vec!["preview", "--stack", "dev", "--event-log", "events.json"];
    for (folder, code) in [("rules", RULES), ("stack", ONLY_STACK), ("each", ONLY_RESOURCES)] {
        let manifest = "runtime: {name: python, options: {virtualenv: venv}}\nversion: 1.2.3\n";
        cloud.write(format!("{folder}/PulumiPolicy.yaml"), manifest);
        cloud.write(format!("{folder}/__main__.py"), code);
        cloud.link_python_sdk(format!("{folder}/venv"), Sdk::Current);
        preview.extend(["--policy-pack", folder]);
    }
    cloud.run(&preview).fails();
    let ours = told(&cloud);
    for ((kind, count), found) in KINDS.iter().zip(&ours) {
        assert_eq!(found.len(), *count, "{kind}: {found:?}");
    }
    assert_eq!(ours[2][0]["after"], json!({"name": "a", "zone": "south"}));

    let Some(peer) = tools::pulumi_peer() else { return };
    if !peer.with_file_name("pulumi-language-python").exists() {
        return eprintln!("not compared: put pulumi-language-python beside PULUMI_PEER");
    }
    let theirs = cloud.pulumi(&peer, &preview).env("PULUMI_DEBUG_COMMANDS", "true");
    theirs.run().fails().says("no b");
    assert_eq!(ours, told(&cloud));
}
