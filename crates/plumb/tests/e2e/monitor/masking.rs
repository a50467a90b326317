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
