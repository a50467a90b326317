//! Pulumi's own sample states, from the folder that `PLUMB_SAMPLE_STATES` names.

use std::io::Write;
use std::path::{Path, PathBuf};

use plumb_testkit::{Export, Json, Sandbox};

const PASSPHRASE: &str = "correct horse battery staple";
/// Each with its numbers of resources and of secrets.
const EXPORTS: [(&str, usize, usize); 9] = [
    ("random-uuid", 3, 0),
    ("random-shuffle", 3, 0),
    ("random-bytes", 3, 2),
    ("command-stdin", 3, 0),
    ("awsx-ecr-repo", 7, 0),
    ("awsx-nodejs", 16, 0),
    ("awsx-nlb", 23, 0),
    ("awsx-custom-provider", 38, 0),
    ("eks-fargate", 65, 20),
];

fn folder(test: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("PLUMB_SAMPLE_STATES").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        // Not `eprintln!`, whose output the test harness hides for a test that passes.
        let _ = writeln!(
            std::io::stderr(),
            "SKIPPED {test}: set PLUMB_SAMPLE_STATES to the folder of sample states to run it"
        );
    }
    folder.map(|folder| std::path::absolute(folder).unwrap())
}

/// A project and an empty stack with the names in the sample's URNs, and the sample as `sample.json`.
fn home_of(folder: &Path, name: &str) -> (Sandbox, Json) {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let text = sandbox.read(folder.join(format!("{name}.json")));
    let mut parts = text.split_once("urn:pulumi:").unwrap().1.split("::");
    let (stack, project) = (parts.next().unwrap(), parts.next().unwrap());
    sandbox.write("Pulumi.yaml", format!("name: {project}\nruntime: yaml\n"));
    sandbox.write("sample.json", &text);
    sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", PASSPHRASE).ok(&["stack", "init", stack]);
    let sample = sandbox.read_json("sample.json");
    (sandbox, sample)
}

#[test]
fn real_exports_survive_import_and_export_field_for_field() {
    let Some(folder) = folder("real_exports_survive_import_and_export_field_for_field") else {
        return;
    };
    for (name, resources, secrets) in EXPORTS {
        let (sandbox, sample) = home_of(&folder, name);
        sandbox.ok(&["stack", "import", "--file", "sample.json"]);
        let (sealed, shown) =
            (sandbox.export(), sandbox.ok(&["stack", "export", "--show-secrets"]));
        sealed.assert_valid();
        assert_eq!(
            (sealed.resources().len(), shown.stdout.matches("\"plaintext\"").count()),
            (resources, secrets),
            "{name}"
        );
        assert!(!sealed.0.to_string().contains("\"plaintext\""));
        if sample.to_string().contains("\"plaintext\"") {
            // Secrets in the clear go under the importing stack's key.
            assert_eq!(Export(shown.json()).resources(), Export(sample).resources(), "{name}");
        } else {
            assert_eq!(sealed.0, sample, "{name}");
        }
    }
}

#[test]
fn checkpoints_with_children_before_parents_parse_and_are_refused_until_repaired() {
    let Some(folder) =
        folder("checkpoints_with_children_before_parents_parse_and_are_refused_until_repaired")
    else {
        return;
    };
    for (name, version) in [("checkpoint-v0", 3), ("checkpoint-v3", 3), ("checkpoint-v4", 4)] {
        let (sandbox, sample) = home_of(&folder, name);
        sandbox
            .run(&["stack", "import", "--file", "sample.json"])
            .fails()
            .says("comes before its parent");
        sandbox.write("../backend/.pulumi/stacks/countdown/foo.json", sandbox.read("sample.json"));
        sandbox.run(&["preview"]).fails().says("integrity check");
        if let Some(checkpoint) = sample.get("checkpoint") {
            assert_eq!(sandbox.export().0["deployment"], checkpoint["latest"], "{name}");
        }
        sandbox.ok(&["state", "repair", "--yes"]);
        let repaired = sandbox.export();
        repaired.assert_valid();
        assert_eq!(
            (repaired.resources().len(), &repaired.0["version"]),
            (30, &version.into()),
            "{name}"
        );
    }
}
