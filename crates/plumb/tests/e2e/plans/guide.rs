//! Keeps the output in `docs/plans.md` true.

use plumb_testkit::{Sandbox, tools};

#[test]
fn the_guide_shows_real_output() {
    let guide = std::fs::read_to_string(tools::repository().join("docs/plans.md")).unwrap();
    let program = guide.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let mut shown = Vec::new();
    let mut show = |command: &str| {
        let output = sandbox.run(&Vec::from_iter(command.split(' ')));
        shown.push(format!("$ plumb {command}\n{}\n```", output.stdout.trim_end()));
    };
    sandbox.write("Pulumi.yaml", program);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.ok(&["up", "--yes", "--config", "port=80"]);

    sandbox.ok(&["config", "set", "port", "443"]);
    sandbox.write("motd", "Back at noon");
    show("preview --refresh");
    show("why restart");
    show("drift");
    show("preview --refresh --markdown");

    sandbox.ok(&["config", "set", "port", "80"]);
    let ignoring = "plumb:\n  drift:\n    - {type: 'host:index:File', name: motd, ignore_remote_changes: [{path: content}]}\n";
    sandbox.write("Pulumi.yaml", format!("{program}{ignoring}"));
    show("preview --refresh --explain");
    sandbox.write("Pulumi.yaml", program.replace("  motd:", "  banner:"));
    show("preview");

    shown.retain(|transcript| !guide.contains(transcript));
    assert!(shown.is_empty(), "the guide lacks:\n{}", shown.join("\n"));
}
