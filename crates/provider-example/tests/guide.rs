//! The guide's provider, with the guide's own programs.

use plumb_testkit::{Sandbox, tools};

const GUIDE: &str = include_str!("../../../docs/writing-a-provider.md");
const SOURCE: &str = include_str!("../src/main.rs");
const BINARY: &str = env!("CARGO_BIN_EXE_plumb-provider-notes");

/// The guide's first listing in this language.
fn listing(language: &str) -> &'static str {
    let after = GUIDE.split_once(&format!("```{language}\n")).expect("a listing").1;
    after.split_once("```").expect("the listing's end").0
}

#[test]
fn the_guide_shows_the_whole_example_which_is_under_100_lines() {
    assert_eq!(listing("rust"), SOURCE);
    assert!(SOURCE.lines().count() < 100);
}

#[test]
fn the_guides_program_runs_under_plumb() {
    let mut sandbox = Sandbox::for_provider(BINARY, "notes");
    sandbox.set_env("NOTES_FOLDER", sandbox.project());
    sandbox.write("Pulumi.yaml", listing("yaml"));
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(sandbox.read("shopping.note"), "high\nmilk and eggs");
    assert_eq!(sandbox.outputs()["words"], 3);
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);

    sandbox.write("shopping.note", "high\nmilk");
    sandbox.ok(&["up", "--yes", "--refresh"]);
    assert_eq!(sandbox.read("shopping.note"), "high\nmilk and eggs");

    sandbox.write("Pulumi.yaml", listing("yaml").replace("high", "urgent"));
    sandbox.run(&["preview"]).fails().says("`priority` must be one of `low`, `high`");
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("shopping.note"));
}

#[test]
fn the_guides_configuration_runs_under_opentofu() {
    let mut sandbox = Sandbox::for_provider(BINARY, "notes");
    sandbox.set_env("NOTES_FOLDER", sandbox.project());
    sandbox.write("main.tf", listing("hcl"));
    let tofu = |arguments: &[&str]| sandbox.command(tools::tofu(), arguments).run().succeeds();
    tofu(&["apply", "-auto-approve", "-no-color"]).says("words = 3");
    assert_eq!(sandbox.read("shopping.note"), "high\nmilk and eggs");
    tofu(&["plan", "-detailed-exitcode"]);
    tofu(&["destroy", "-auto-approve"]);
    assert!(!sandbox.exists("shopping.note"));
}
