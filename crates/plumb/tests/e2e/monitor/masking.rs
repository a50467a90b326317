//! Secrets in what a program prints, logs and throws.

use plumb_testkit::Output;

use super::{in_node, in_python, up};
use crate::pulumi_providers::cloud::Cloud;

#[track_caller]
fn assert_masked(cloud: &Cloud, output: &Output, mentions: &[&str]) {
    for text in [output.text(), cloud.read("events.jsonl")] {
        for part in ["plum ", "plum%", "pear", "two", "bWFkZSB1cCBoZXJl"] {
            assert!(!text.contains(part), "{part:?} shows in:\n{text}");
        }
        for mention in mentions {
            assert!(text.contains(mention), "{mention:?} is missing from:\n{text}");
        }
    }
}

#[test]
fn a_secret_is_masked_however_a_program_spells_or_splits_it() {
    let cloud = in_python(Cloud::new());
    let secret = "plum \"one\"\npear\\two é";
    cloud.plumb(&["config", "set", "--secret", "pem"]).stdin(secret).run().succeeds();
    let log = "--event-log=events.jsonl";
    let mentions =
        ["slowly [secret]", "logged '[secret]'", "later [secret]", "unfinished [secret]"];
    for flags in [&[log][..], &[log, "--json"]] {
        assert_masked(&cloud, &up(&cloud, "leaks", flags).succeeds(), &mentions);
    }
    let preview = cloud.plumb(&["preview", "--json", log]).env("SCENARIO", "leaks").run();
    assert_masked(&cloud, &preview.succeeds(), &mentions);

    let cloud = in_node(cloud);
    let thrown = up(&cloud, "leaks", &[log]).fails();
    assert_masked(&cloud, &thrown, &["url?key=[secret]", "cannot read [secret]"]);
}

#[test]
fn another_stacks_secret_that_cannot_be_decrypted_fails_only_the_program_that_uses_it() {
    let mut sandbox = plumb_testkit::Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let up = ["up", "--yes", "--skip-preview"];
    let base = "name: base\nruntime: yaml\noutputs: {zone: north, token: {'fn::secret': quince}}\n";
    sandbox.write("base/Pulumi.yaml", base);
    let deploy_base = sandbox.plumb(&[&["-C", "base"], &up[..]].concat());
    deploy_base.env("PULUMI_CONFIG_PASSPHRASE", "another").run().succeeds();
    let program = |rest: &str| {
        format!(
            "import pulumi
base = pulumi.StackReference('organization/base/dev')
pulumi.export('zone', base.get_output('zone'))
token = pulumi.Output.concat('Bearer ', base.get_output('token'))
{rest}"
        )
    };
    sandbox.python_project(&program("")).ok(&up).says("cannot be decrypted here");
    assert_eq!(sandbox.outputs()["zone"], "north");

    for usage in [
        "pulumi.export('header', token)",
        "pulumi.CustomResource('host:index:File', 'f', {'path': 'f', 'content': token})",
    ] {
        sandbox.write("__main__.py", program(usage));
        sandbox.run(&up).fails().says("the output `token` of stack `organization/base/dev`");
    }
    assert!(!sandbox.exists("f") && sandbox.outputs().get("header").is_none());
}

#[test]
fn a_secret_is_masked_in_base64_even_inside_other_data_or_wrapped() {
    let cloud = in_python(Cloud::new());
    cloud.ok(&["config", "set", "--secret", "token", &"quince-88?".repeat(20)]);
    let output = up(&cloud, "encodes", &["--event-log=events.jsonl"]).fails();
    let mentions = ["alone [secret]", "Basic Ym9iO[secret]", "wrapped [secret]", "thrown [secret]"];
    for text in [output.text(), cloud.read("events.jsonl")] {
        // `quince` at each of the three alignments.
        assert!(!["cXVpbmNl", "F1aW5jZ", "xdWluY2"].iter().any(|it| text.contains(it)), "{text}");
        assert!(mentions.iter().all(|mention| text.contains(mention)), "{text}");
    }
}

#[test]
fn a_secret_that_a_program_reads_without_its_mark_is_stored_encrypted() {
    let cloud = in_python(Cloud::new());
    cloud.ok(&["config", "set", "--secret", "user", "postgres"]);
    // What an earlier run stored in the clear is encrypted, and no object changes for that.
    for flag in ["--plaintext", "--secret"] {
        cloud.ok(&["config", "set", flag, "token", "sorb-apple-77"]);
        cloud.forget_calls();
        up(&cloud, "unmarked", &[]).succeeds();
    }
    assert_eq!(cloud.changes(), [""; 0]);
    assert!(!cloud.ok(&["stack", "export"]).text().contains("sorb-apple-77"));

    for token in ["quince-88", "medlar-99"] {
        cloud.ok(&["config", "set", "--secret", "token", token]);
        let run = cloud.plumb(&["up", "--yes", "--diff"]).env("SCENARIO", "unmarked").run();
        run.succeeds().never_says("quince-88").never_says("medlar-99");
        assert_eq!(cloud.object("a")["value"], format!("db://postgres:{token}@host"));
        assert_eq!(cloud.outputs()["token"], token);
        cloud.assert_never_stored(token);
    }
    cloud.assert_never_stored("bWVkbGFyLTk5");
    assert_eq!(cloud.export().resource("b")["inputs"]["value"], "postgres", "a word stays plain");
    up(&cloud, "unmarked", &["--expect-no-changes"]).succeeds();
}
