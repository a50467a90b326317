use plumb_testkit::json;

use super::{SIGNATURE, deployment, secret, with_outputs, with_stack};

#[test]
fn secret_outputs_are_masked_at_any_depth_and_only_showing_them_takes_the_passphrase() {
    let outputs = json!({"db": {"host": "h", "key": secret(json!(["quince"]))}, "port": 80});
    let mut sandbox = with_outputs(outputs);
    assert_eq!(sandbox.outputs()["db"]["key"], json!(["quince"]));
    sandbox.ok(&["stack", "--show-secrets"]).stdout_has("quince");

    sandbox.unset_env("PULUMI_CONFIG_PASSPHRASE");
    sandbox.ok(&["stack", "output", "db"]).stdout_is("{\"host\":\"h\",\"key\":\"[secret]\"}\n");
    sandbox.ok(&["stack", "output", "port", "--show-secrets"]).stdout_is("80\n");
    sandbox.ok(&["stack", "--output", "json"]).stdout_has("[secret]");
    sandbox.run(&["stack", "output", "--show-secrets"]).fails().says("passphrase must be set");
    sandbox.run(&["stack", "output", "prot"]).fails().says("did you mean `port`?");
}

#[test]
fn outputs_keep_every_digit_and_the_stored_form_of_assets() {
    let sandbox = with_stack();
    let asset = json!({SIGNATURE: "c44067f5952c0a294b673a41bacd8c17", "hash": "h", "text": "t"});
    let export = deployment(json!({"big": "BIG", "asset": asset})).to_string();
    let export = export.replace("\"BIG\"", "123456789012345678901234567890");
    sandbox.plumb(&["stack", "import"]).stdin(export).run().succeeds();
    sandbox.ok(&["stack", "output", "--json"]).stdout_has(": 123456789012345678901234567890");
    assert_eq!(sandbox.outputs()["asset"], asset);
}

#[test]
fn shell_output_stays_text() {
    let text = "it's $(echo no) `echo no` ~ *\n#\\";
    let sandbox = with_outputs(json!({"odd": text, "echo no;a": 1}));
    let script = sandbox.ok(&["stack", "output", "--shell", "odd"]).stdout + "printf %s \"$odd\"";
    sandbox.command("sh", &["-c", &script]).run().stdout_is(text);
    sandbox.run(&["stack", "output", "--shell"]).fails().stdout_is("").says("shell variable");
}

#[test]
fn the_tree_and_the_graph_show_how_resources_relate() {
    let sandbox = with_outputs(json!({}));
    sandbox
        .ok(&["stack"])
        .stdout_has("    └─ my:app:Site       outer\n       └─ my:app:Page    in\"ner\n");
    sandbox.ok(&["stack", "graph", "g.dot", "--short-node-name", "--ignore-parent-edges"]);
    let expected = r##"strict digraph {
    Resource0 [label="in\"ner"];
    Resource1 [label="outer"];
    Resource1 -> Resource0 [color = "#246C60", label = "site"];
    Resource2 [label="demo-dev"];
}
"##;
    assert_eq!(sandbox.read("g.dot"), expected);
}

#[test]
fn history_is_newest_first_in_pages_with_secrets_hidden() {
    let sandbox = with_stack();
    sandbox.ok(&["stack", "history"]).stdout_is("Stack has never been updated\n");
    sandbox.ok(&["config", "set", "--secret", "key", "quince"]);
    for message in ["first", "-later"] {
        sandbox.ok(&["up", "--yes", "--skip-preview", "-m", message]);
    }
    let updates = sandbox.ok(&["stack", "history", "--json"]).json();
    assert_eq!(updates[0]["message"], "-later");
    assert_eq!(updates[0]["config"], json!({"demo:key": {"secret": true}}));
    assert!(updates[0]["startTime"].as_str().unwrap().ends_with(".000Z"));

    let paged = ["stack", "history", "--page-size", "1", "--page", "2"];
    sandbox.ok(&paged).says("Message: first").never_says("later");
    let shown = sandbox.ok(&[&paged[..], &["--json", "--show-secrets"]].concat()).json();
    assert_eq!(shown[0]["config"]["demo:key"]["value"], "quince");
}

#[test]
fn about_reports_what_it_can() {
    let sandbox = with_outputs(json!({}));
    let about = sandbox.ok(&["about", "--json"]).json();
    assert_eq!(about["currentStack"]["resources"].as_array().unwrap().len(), 3);
    assert_eq!(about["backend"]["url"], sandbox.backend_url());
    sandbox.write("Pulumi.yaml", "{ broken");
    sandbox.ok(&["about"]).stdout_has("Matches Pulumi").stderr_has("Pulumi.yaml:1:");
}
