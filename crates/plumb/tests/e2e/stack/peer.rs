use plumb_testkit::{json, tools};

use super::{deployment, import, project, secret, selected};

#[test]
fn pulumi_and_plumb_share_logins_and_selections_and_report_alike() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let mut sandbox = project();
    sandbox.unset_env("PULUMI_BACKEND_URL");
    let words = |line: &'static str| line.split(' ').collect::<Vec<_>>();
    let pulumi = |line| sandbox.pulumi(&peer, &words(line)).run();
    sandbox.ok(&["login", &sandbox.backend_url()]);
    pulumi("stack init theirs").succeeds();
    assert_eq!(selected(&sandbox), "theirs");
    sandbox.ok(&["stack", "init", "dev"]);
    pulumi("config set --secret --path db.key pear").succeeds();
    pulumi("up --yes --skip-preview").succeeds();
    sandbox.ok(&["stack", "tag", "set", "team", ""]);
    let outputs = json!({"a": "two\nlines", "b": [1.5, null, {}], "c": {"d": secret(json!(7))}});
    let export = deployment(outputs).to_string().replace("in\\\"ner", "inner");
    import(&sandbox, &export.parse().unwrap());

    for line in [
        "stack --show-name -Q",
        "stack ls --json",
        "stack output",
        "stack output b",
        "stack output --json --show-secrets",
        "stack output missing",
        "stack history --full-dates",
        "stack history --json",
        "stack history --json --show-secrets",
        "stack tag ls",
        "stack select missing",
        "stack select",
        "stack init dev",
        "stack rm",
        "stack rm --yes",
        "whoami --json",
        "whoami -v",
    ] {
        let (theirs, ours) = (pulumi(line), sandbox.run(&words(line)));
        assert_eq!(
            (ours.stdout, ours.status.code()),
            (theirs.stdout, theirs.status.code()),
            "{line}"
        );
    }
    pulumi("stack graph theirs.dot").succeeds();
    sandbox.ok(&["stack", "graph", "ours.dot"]);
    assert_eq!(sandbox.read("ours.dot"), sandbox.read("theirs.dot"));
}
