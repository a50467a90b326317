use plumb_testkit::json;
use plumb_testkit::services::{Minio, Postgres};

use super::*;

/// It reads a file that is not text, which must survive the way through the backend.
const PACK: &str = r#"
const bytes = require("fs").readFileSync(__dirname + "/data.bin").toString("hex");
new PolicyPack("rules", { policies: [{
    name: "banned-word", description: "No such word.", enforcementLevel: "mandatory",
    configSchema: { properties: { word: { type: "string" } }, required: ["word"] },
    validateResource: (args, report) => {
        if (args.props.content === args.getConfig().word) report(`Bytes ${bytes}.`);
    },
}] });
"#;

/// Publishes version 1.0.0 and enables it.
fn enforce(sandbox: &Sandbox) {
    javascript_pack(sandbox, "1.0.0", PACK);
    sandbox.write("../pack/data.bin", b"{\xff\x00");
    sandbox.write("../pack/.env", "TOKEN=x");
    sandbox.write("c.json", r#"{"banned-word": {"word": "rude"}}"#);
    run(sandbox, "-C ../pack policy publish").succeeds().stdout_has("Published rules 1.0.0");
    run(sandbox, "policy enable organization/rules latest --config c.json").succeeds();
}

#[test]
fn an_enabled_pack_binds_every_run_until_it_is_disabled_and_a_changed_archive_is_never_run() {
    let sandbox = project(&files(&[("a", "rude")]));
    enforce(&sandbox);
    let listed = || run(&sandbox, "policy ls --json").succeeds().json();
    assert_eq!(listed(), json!([{"name": "rules", "versions": ["1.0.0"], "enabled": "1.0.0"}]));

    let shelf = sandbox.backend().join(".pulumi/plumb-policies");
    let archive = sandbox.files(shelf.join("packs")).remove(0);
    sandbox.write(&archive, "something else");
    run(&sandbox, "up -f").exits_with(1).says("does not match the hash");
    run(&sandbox, "-C ../pack policy publish").succeeds();
    run(&sandbox, "up -f")
        .exits_with(1)
        .says("[mandatory] banned-word (rules@v1.0.0)")
        .says("Bytes 7bff00.");
    assert!(!sandbox.exists("a.txt"));
    assert_eq!(sandbox.files_containing("TOKEN=x"), [sandbox.root().join("pack/.env")]);

    sandbox.write("../pack/data.bin", "changed");
    run(&sandbox, "-C ../pack policy publish").fails().says("already published");
    sandbox.write("c.json", "{\"banned-word\":\n  {\"word\": 1}}");
    for (line, complaint) in [
        ("policy enable rules 1.0.0 --config c.json", "c.json:2:12"),
        ("policy validate-config rules 1.0.0 --config c.json", "must be of type string"),
        ("policy enable rules 9", "it has 1.0.0"),
        ("policy enable rulez latest", "did you mean `rules`?"),
        ("policy enable acme/rules latest", "must be 'organization'"),
        ("policy disable rules --policy-group prod", "default-policy-group"),
        ("policy disable rules --version 2", "1.0.0 of `rules` is enabled"),
        ("policy rm rules all --yes", "plumb policy disable rules"),
    ] {
        run(&sandbox, line).fails().says(complaint);
    }
    assert_eq!(listed()[0]["enabled"], "1.0.0");

    let index = sandbox.read(shelf.join("index.json"));
    for (text, complaint) in
        [("{\"version\": 2}", "it has version 2"), (&index[..40], "index.json")]
    {
        sandbox.write(shelf.join("index.json"), text);
        run(&sandbox, "up -f").exits_with(1).says(complaint);
    }
    sandbox.write(shelf.join("index.json"), &index);

    run(&sandbox, "policy disable rules").succeeds();
    run(&sandbox, "up -f").succeeds().never_says("Policies");
    run(&sandbox, "policy enable rules latest").fails().says("needs the property `word`");
    run(&sandbox, "policy rm rules 1.0.0").fails().says("--yes");
    run(&sandbox, "policy rm rules 1.0.0 --yes").succeeds();
    assert_eq!((listed(), archive.exists()), (json!([]), false));
}

#[test]
fn packs_travel_as_bytes_through_a_bucket_and_a_database() {
    let (minio, postgres) = (Minio::shared(), Postgres::shared());
    let mut sandbox = project(&files(&[("a", "rude")]));
    sandbox.set_variables(minio.variables());
    for url in [minio.backend_url(), postgres.backend_url()] {
        sandbox.set_env("PULUMI_BACKEND_URL", url);
        run(&sandbox, "stack init dev").succeeds();
        enforce(&sandbox);
        run(&sandbox, "preview")
            .exits_with(1)
            .says("Installing the policy pack")
            .says("Bytes 7bff00.");
        run(&sandbox, "policy unlock").succeeds().never_says("Removed");
        std::fs::remove_dir_all(sandbox.pulumi_home().join("plumb/policies")).unwrap();
    }
}

#[test]
fn the_variable_that_skips_confirmations_stands_for_yes_in_a_removal() {
    let mut sandbox = project("");
    enforce(&sandbox);
    run(&sandbox, "policy disable rules").succeeds();
    sandbox.set_env("PULUMI_SKIP_CONFIRMATIONS", "true");
    run(&sandbox, "policy rm rules 1.0.0").succeeds().says("Removed rules 1.0.0");
}
