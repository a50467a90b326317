//! What stops an adoption, and that it then leaves all as it was.

use plumb_testkit::{Json, Sandbox, json};

use super::{IMPORT, empty_project};

fn resource(kind: &str, provider: &str, attributes: Json) -> Json {
    json!({"mode": "managed", "type": kind, "name": "it", "instances": [{"attributes": attributes}],
           "provider": provider.replace("HOST", "registry.terraform.io/hashicorp")})
}

fn pet() -> Json {
    let attributes =
        json!({"id": "hunter2-calm-owl", "length": 2, "separator": "-", "prefix": "hunter2"});
    let mut pet = resource("random_pet", r#"provider["HOST/random"]"#, attributes);
    pet["instances"][0]["sensitive_attributes"] =
        json!([[{"type": "get_attr", "value": "prefix"}]]);
    pet
}

fn write_state(sandbox: &Sandbox, resources: &[Json]) {
    sandbox
        .write("terraform.tfstate", format!("{:#}", json!({"version": 4, "resources": resources})));
}

fn project_files(sandbox: &Sandbox) -> Vec<(std::path::PathBuf, String)> {
    sandbox.files("").into_iter().map(|path| (path.clone(), sandbox.read(path))).collect()
}

#[test]
fn a_refused_or_previewed_adoption_changes_nothing() {
    let sandbox = empty_project();
    sandbox.ok(&["stack", "init", "dev"]);
    let attempt = |arguments: &[&str]| {
        let before = project_files(&sandbox);
        let output = sandbox.run(arguments).never_says("hunter2");
        assert_eq!(project_files(&sandbox), before);
        output
    };
    let random = r#"provider["HOST/random"]"#;
    let unfit = resource("random_id", random, json!({"byte_length": ["hunter2"]}));
    write_state(&sandbox, &[pet(), resource("random_cat", random, json!({})), unfit]);
    attempt(IMPORT)
        .fails()
        .says("cannot adopt random_cat.it")
        .says("cannot adopt random_id.it")
        .says("terraform.tfstate:");
    write_state(&sandbox, &[pet(), resource("lost_thing", r#"provider["HOST/lost"]"#, json!({}))]);
    attempt(IMPORT).fails().says("hashicorp/lost is not installed");

    write_state(&sandbox, &[pet()]);
    attempt(&[&IMPORT[..6], &["--preview-only"]].concat()).succeeds().says("1 to import");
    attempt(&["import", "--from", "cdk", "x", "--yes"]).fails().says("`cdk`");
    attempt(&["import", "--from", "terraform", "--yes"]).fails().says("takes one argument");
    sandbox.write(
        ".terraform.lock.hcl",
        "provider \"registry.terraform.io/hashicorp/random\" {\n  version = \"0.0.1\"\n}\n",
    );
    attempt(IMPORT).fails().says("random 0.0.1 is not installed").says(".terraform.lock.hcl");
    sandbox.write(".terraform.lock.hcl", "");

    // This comes to light only after `packages` has been written.
    let before = project_files(&sandbox);
    sandbox.plumb(IMPORT).env("PULUMI_CONFIG_PASSPHRASE", "wrong").run().fails().says("passphrase");
    assert_eq!(project_files(&sandbox), before);

    sandbox.program("resources:\n  mine: {type: 'host:Password'}\n");
    attempt(IMPORT).fails().says("would take the place of this program");
    sandbox.program("");
    sandbox.write("Main.yaml", "mine");
    attempt(IMPORT).fails().says("is not overwritten");
    assert!(sandbox.export().names().is_empty());

    // With no program in place, they are protected.
    let printed = sandbox.ok(&[&IMPORT[..4], &["--yes"]].concat()).never_says("hunter2");
    printed.stdout_has("prefix: ${it-prefix}").stdout_has("protect: true");
    attempt(&[&IMPORT[..4], &["--yes"]].concat()).fails().says("already has resources");
}

#[test]
fn an_alias_takes_its_settings_from_keys_of_its_own() {
    let sandbox = empty_project();
    let attributes =
        json!({"id": "1", "algorithm": "ED25519", "ecdsa_curve": "P224", "rsa_bits": 2048});
    let mut key = resource("tls_private_key", r#"provider["HOST/tls"].far"#, attributes);
    key["instances"][0]["schema_version"] = 1.into();
    write_state(&sandbox, &[key]);
    sandbox.ok(&["stack", "init", "dev"]);
    let preview = [&IMPORT[..6], &["--preview-only"]].concat();
    sandbox.ok(&preview).says("has no settings").says("plumb config set tls-far:NAME");
    sandbox.ok(&["config", "set", "tls-far:proxi", "x"]);
    sandbox.run(&preview).fails().says("cannot configure").says("`proxi`");

    sandbox.ok(&["config", "rm", "tls-far:proxi"]);
    sandbox.ok(&["config", "set", "--path", "tls-far:proxies[0].fromEnv", "false"]);
    sandbox.ok(IMPORT).never_says("has no settings");
    assert!(sandbox.read("Main.yaml").contains("proxies: ${tls-far:proxies}"));
    sandbox.assert_clean();
}
