use plumb_testkit::json;

use super::*;

const JAVASCRIPT: &str = r#"
const pulumi = require("@pulumi/pulumi");

console.log("loading the rules");
new PolicyPack("rules", {
    policies: [
        {
            name: "clean-content",
            description: "Files must be polite.",
            enforcementLevel: "mandatory",
            severity: "high",
            configSchema: { properties: { banned: { type: "string", default: "rude" } } },
            validateResource: (args, report) => {
                if (args.props.content?.includes(args.getConfig().banned)) {
                    report(`It says ${args.props.content}.`);
                }
            },
        },
        {
            name: "census",
            description: "Counts files.",
            enforcementLevel: "advisory",
            validateStack: (args, report) => {
                const files = args.resources.filter((it) => it.type === "host:index:File");
                const team = args.stackTags.get("team");
                report(`${files.length} in ${pulumi.getStack()} of ${team}, preview ${pulumi.runtime.isDryRun()}`);
                report("This is the good one.", files.find((it) => it.name === "good")?.urn);
            },
        },
    ],
});
"#;

#[test]
fn a_pack_reports_every_violation_on_its_resource_and_stops_an_update_before_it() {
    let secret = "{'fn::secret': rude-quince}";
    let sandbox = project(&files(&[("bad", "rude"), ("good", "kind"), ("worse", secret)]));
    javascript_pack(&sandbox, "1.2.3", JAVASCRIPT);
    run(&sandbox, "stack tag set team core").succeeds();

    let preview =
        run(&sandbox, "preview --policy-pack ../pack --event-log events.json").exits_with(1);
    let violation = "[mandatory] clean-content (rules@v1.2.3, high severity)";
    let (tree, rest) = preview.stdout.split_once("Policies:").unwrap();
    let lines: Vec<_> = tree.lines().collect();
    let above = lines.windows(2).filter(|pair| pair[1].contains(violation));
    let above: Vec<_> = above
        .map(|pair| pair[0].split("host:index:File ").nth(1).unwrap())
        .map(|row| row.split(' ').next().unwrap())
        .collect();
    assert_eq!(above, ["bad", "worse"], "{preview}");
    assert!(rest.contains("rules@v1.2.3 (local: ../pack): 2 mandatory violations, 2 advisory"));
    preview
        .says("Pulumi.yaml:4:3")
        .says("3 in dev of core, preview true")
        .says("loading the rules");

    let mut found: Vec<_> = (events(&sandbox, "policyEvent").iter())
        .map(|it| format!("{} {}", it["resourceUrn"], it["enforcementLevel"]).replace('"', ""))
        .map(|text| text.rsplit("::").next().unwrap().to_owned())
        .collect();
    found.sort();
    assert_eq!(found, ["bad mandatory", "demo-dev advisory", "good advisory", "worse mandatory"]);
    assert!(sandbox.read("events.json").contains(r"Files must be polite.\nIt says [secret]."));
    assert_eq!(
        events(&sandbox, "summaryEvent")[0]["PolicyPacks"],
        json!({"rules|local|../pack": "1.2.3"})
    );

    let update =
        run(&sandbox, "up --skip-preview --continue-on-error --diff --policy-pack ../pack")
            .exits_with(1);
    let tree = update.stdout.split_once("Policies:").unwrap().0;
    assert!(tree.contains("host:index:File bad\n"), "{update}");
    update.never_says("quince");
    assert_eq!(
        ["bad.txt", "good.txt", "worse.txt"].map(|it| sandbox.exists(it)),
        [false, true, false]
    );

    sandbox.program(&files(&[("successor", "rude")]));
    run(&sandbox, "up --skip-preview --continue-on-error --policy-pack ../pack").exits_with(1);
    assert!(sandbox.exists("good.txt"), "a refused resource forgoes the deletes");
    sandbox.assert_no_processes();
}

const PYTHON: &str = r#"
from pulumi_policy import *

def close(args):
    if args.resource_type == "host:index:File":
        args.props["mode"] = args.get_config()["mode"]
        return args.props

def is_closed(args, report):
    if args.resource_type == "host:index:File" and args.props.get("mode") != "0600":
        report("It is open.")

def has_hashes(args, report):
    for resource in args.resources:
        if resource.name == "forbidden":
            report(f"Its hash starts with {resource.props['sha256'][:4]}.", resource.urn)

schema = PolicyConfigSchema({"mode": {"type": "string", "pattern": "^0[0-7]{3}$"}}, ["mode"])
PolicyPack("modes", enforcement_level=EnforcementLevel.MANDATORY, policies=[
    ResourceValidationPolicy("private", "Files are private.", is_closed, remediate=close, config_schema=schema),
    StackValidationPolicy("hashes", "Looks at outputs.", has_hashes),
])
"#;

#[test]
fn a_python_pack_is_configured_remediates_and_keeps_a_failed_stack_from_its_deletes() {
    let mut sandbox = project(&files(&[("key", "{'fn::secret': quince-88}")]));
    let manifest = "runtime: {name: python, options: {virtualenv: venv}}\nversion: 2.0.0\n";
    sandbox.write("../pack/PulumiPolicy.yaml", manifest);
    sandbox.write("../pack/__main__.py", PYTHON);
    sandbox.link_python_sdk("../pack/venv", Sdk::Current);
    let with_pack =
        |line| run(&sandbox, &format!("{line} --policy-pack ../pack --policy-pack-config c.json"));

    sandbox.write(
        "c.json",
        "{\n  \"private\": {\n    \"mode\": 600\n  },\n  \"hashs\": \"disabled\"\n}",
    );
    (with_pack("up -f").exits_with(1))
        .says("c.json:3:13")
        .says("`mode` of the policy `private` of `modes` must be of type string, not integer")
        .says("did you mean `hashes`?");
    assert!(!sandbox.exists("key.txt"));

    sandbox.write("c.json", r#"{"private": {"enforcementLevel": "remediate", "mode": "0600"}}"#);
    (with_pack("up -f --show-policy-remediations --event-log events.json").succeeds())
        .says("modes@v2.0.0 (local: ../pack): 1 remediation")
        .says("[remediate] private (modes@v2.0.0) on host:index:File key")
        .never_says("quince");
    assert_eq!(sandbox.export().resource("key")["inputs"]["mode"], "0600");
    assert_eq!(events(&sandbox, "policyRemediationEvent")[0]["after"]["mode"], "0600");
    assert_eq!(
        sandbox.files_containing("quince"),
        [sandbox.path("Pulumi.yaml"), sandbox.path("key.txt")]
    );
    with_pack("preview --expect-no-changes").succeeds().never_says("[remediate]");

    let source = "  source: {type: 'host:Command', properties: {create: date}}\n";
    sandbox.program(&(files(&[("late", "'${source.stdout}'")]) + source));
    (with_pack("preview --show-policy-remediations").says("on host:index:File late"))
        .never_says("[unknown] => [unknown]");

    sandbox.program(&files(&[("forbidden", "x")]));
    with_pack("up -f").exits_with(1).says("[mandatory] hashes").says("starts with 2d71");
    assert!(sandbox.exists("key.txt"));
}

#[test]
fn a_pack_that_cannot_be_asked_lets_nothing_through() {
    let sandbox = project(&files(&[("a", "x")]));
    let up = || run(&sandbox, "up -f --policy-pack ../pack").exits_with(1);
    up().says("there is no PulumiPolicy.yaml in `../pack`");
    let pack = |body: &str| {
        let validate = format!("(args) => {{ if (args.name === 'a') {{ {body} }} }}");
        format!(
            "new PolicyPack('rules', {{policies: [{{name: 'p', description: '', validateResource: {validate}}}]}})"
        )
    };
    for (code, complaint) in [
        ("throw new Error('bad start')".to_owned(), "bad start"),
        (pack("throw new Error('bad rule')"), "bad rule"),
        (pack("process.exit(3)"), "ended in the middle of the run"),
    ] {
        javascript_pack(&sandbox, "1", &code);
        up().says("the policy pack `../pack`").says(complaint);
    }
    run(&sandbox, "up -f --policy-pack-config c.json").fails().says("must match the number");
    assert!(!sandbox.exists("a.txt"));
    sandbox.assert_no_processes();
}

#[test]
fn the_typescript_and_python_templates_run_with_no_build_step() {
    let program =
        "resources: {f: {type: 'host:File', properties: {path: f, content: x, mode: '0666'}}}";
    let mut sandbox = project(program);
    run(&sandbox, "policy new python").fails().says("is not empty");
    run(&sandbox, "policy new aws-go").fails().says("typescript and python");
    run(&sandbox, "policy new typescript --dir ../Team_Rules -g").succeeds();
    run(&sandbox, "policy new python --dir ../snake -g").succeeds();
    sandbox.link_python_sdk("../snake/venv", Sdk::Current);
    let report =
        run(&sandbox, "preview --json --policy-pack ../Team_Rules,../snake").exits_with(1).json();
    for pack in ["team-rules@v0.0.1", "snake@v0.0.1"] {
        let is_it = |it: &&Json| it["message"].as_str().unwrap().contains(pack);
        let found = report["diagnostics"].as_array().unwrap().iter().find(is_it).expect(pack);
        assert_eq!(
            [&found["urn"], &found["severity"]],
            ["urn:pulumi:dev::demo::host:index:File::f", "error"]
        );
    }
}
