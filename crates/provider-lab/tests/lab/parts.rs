//! Resources that the package does not list, and components.

use std::path::Path;

use plumb_testkit::{Json, json, tools};

use crate::hosts::laboratory;

const PROGRAM: &str = r#"
resources:
  fan: {type: "lab:parts/v1:Fan", properties: {speed: 1}}
  other: {type: "pulumi:providers:lab", properties: {folder: FOLDER}}
  near:
    type: lab:Rack
    properties: {kinds: [Shelf, Disk], label: {"fn::secret": label-plum}}
  far:
    type: lab:Rack
    properties: {kinds: [Disk], label: "${fan.id}"}
    options: {providers: ["${other}"]}
outputs:
  names: ${near.names}
"#;

/// What the service has been sent for each part in a folder, by the start of the part's name.
fn parts(folder: &Path) -> Json {
    let part = |file: std::fs::DirEntry| {
        let name = file.file_name().to_str()?.strip_suffix(".json")?.rsplit_once('-')?.0.to_owned();
        let object: Json = serde_json::from_slice(&std::fs::read(file.path()).ok()?).ok()?;
        Some((name, object["request"].clone()))
    };
    folder.read_dir().unwrap().flatten().filter_map(part).collect()
}

fn racks_and_their_parts(peer: Option<&Path>) {
    let (sandbox, remote) = laboratory();
    let run = |line: &str| {
        let arguments: Vec<&str> = line.split(' ').collect();
        let engine =
            peer.map_or_else(|| sandbox.plumb(&arguments), |it| sandbox.pulumi(it, &arguments));
        engine.run().never_says("label-plum")
    };
    let far = sandbox.root().join("far");
    std::fs::create_dir(&far).unwrap();
    let program = PROGRAM.replace("FOLDER", far.to_str().unwrap());
    sandbox.program(&program.replace("[Disk]", "[]"));
    run("stack init dev").succeeds();
    run("preview").fails().says("`kinds` must have at least 1 item");
    sandbox.program(&program);
    run("preview").succeeds().says("near-Shelf");
    assert_eq!(remote.calls(), "");

    run("up --yes --skip-preview").succeeds();
    let made = parts(&remote.0);
    assert_eq!(made["fan"]["type"], "lab:parts/v1:Fan");
    assert_eq!(made["near-Shelf"]["type"], "lab:parts/v1:Shelf");
    assert!(made["near-Disk"]["inputs"].as_str().unwrap().contains("label-plum"));
    assert!(made["far-Disk"].is_null() && parts(&far)["far-Disk"].is_object());
    assert!(run("stack output names --json").json()[1].as_str().unwrap().starts_with("near-Disk-"));
    let state = run("stack export").json();
    let entry = |name: &str| {
        let all = state["deployment"]["resources"].as_array().unwrap().iter();
        all.into_iter().find(|it| it["urn"].as_str().unwrap().ends_with(name)).unwrap()
    };
    let disk = entry("::near-Disk");
    assert_eq!(disk["parent"], entry("::near")["urn"]);
    assert_eq!(disk["dependencies"], json!([entry("::near-Shelf")["urn"]]));
    assert_eq!(disk["provider"], entry("::fan")["provider"]);
    run("preview --expect-no-changes").succeeds();

    remote.calls();
    sandbox.program(&program.replace("speed: 1", "speed: 2").replace("[Shelf, Disk]", "[Shelf]"));
    run("up --yes --skip-preview").succeeds();
    assert_eq!(remote.calls(), "put delete");
    run("destroy --yes --skip-preview").succeeds();
    assert_eq!([parts(&remote.0), parts(&far)], [json!({}), json!({})]);
}

#[test]
fn a_component_and_parts_of_any_type_live_under_plumb() {
    racks_and_their_parts(None);
}

#[test]
fn a_component_and_parts_of_any_type_live_under_pulumi() {
    if let Some(peer) = tools::pulumi_peer() {
        racks_and_their_parts(Some(&peer));
    }
}
