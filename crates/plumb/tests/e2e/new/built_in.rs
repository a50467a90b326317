use plumb_testkit::Sandbox;
use plumb_testkit::languages::Sdk;

use super::new;

fn without_set_up() -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.unset_env("PULUMI_BACKEND_URL").unset_env("PULUMI_CONFIG_PASSPHRASE");
    sandbox
}

fn assert_deploys(sandbox: &Sandbox) {
    sandbox.ok(&["up", "--yes", "--skip-preview"]);
    let password = sandbox.outputs()["password"].as_str().unwrap().to_owned();
    assert_eq!(sandbox.read("dev.env"), format!("GREETING=hello\nPASSWORD={password}\n"));
    assert_eq!(sandbox.files_containing(&password), [sandbox.path("dev.env")]);
    assert!(sandbox.read(".gitignore").contains("*.env"));
}

#[test]
fn typescript_deploys_and_its_types_check() {
    let mut sandbox = without_set_up();
    new(&sandbox, "typescript --generate-only").succeeds().says("plumb install");
    assert!(!sandbox.pulumi_home().exists());
    assert_deploys(sandbox.link_node_sdk(".", Sdk::Current));
}

#[test]
fn python_stays_when_its_dependencies_cannot_be_installed_and_then_deploys() {
    let mut sandbox = without_set_up();
    sandbox.use_languages();
    sandbox.write_script(sandbox.bin().join("uv"), "#!/bin/sh\nexit 1\n");
    new(&sandbox, "python --runtime-options toolchain=uv").fails().says("`plumb install` in it");
    sandbox.ok(&["config", "get", "greeting"]).stdout_is("hello\n");
    sandbox.write("Pulumi.yaml", sandbox.read("Pulumi.yaml").replace(": uv", ": pip"));
    assert_deploys(sandbox.link_python_sdk("venv", Sdk::Current));
}

#[test]
fn go_deploys() {
    let mut sandbox = without_set_up();
    new(&sandbox, "go -g --name program").succeeds();
    let own = sandbox.read("go.mod");
    assert!(sandbox.link_go_sdk(".").read("go.mod").starts_with(&own));
    assert_deploys(&sandbox);
}

#[test]
fn a_refusal_leaves_the_folder_and_the_backend_as_they_were() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.run(&["new", "yaml"]).exits_with(2).says("--yes");
    for (arguments, cause) in [
        ("pyton", "python"),
        ("aws-typescript", "give its URL"),
        ("yaml --name 'é'", "cannot be the name"),
        ("yaml --name a --stack organization/b/dev", "of the project `b`"),
        ("yaml --stack dé", "a stack name"),
        ("yaml --secrets-provider pigeon", "pigeon"),
        ("yaml --runtime-options uv", "KEY=VALUE"),
        ("yaml --config-path -c a[5]=x", "--config: cannot edit"),
    ] {
        new(&sandbox, &format!("{arguments} --dir a/b")).fails().says(cause);
        assert!(!sandbox.exists("a"), "{arguments}");
    }
    assert_eq!(sandbox.ok(&["stack", "ls", "--all", "--json"]).json(), plumb_testkit::json!([]));

    new(&sandbox, "yaml --dir first --name taken").succeeds().says("cd first");
    new(&sandbox, "yaml").fails().says("not empty");
    sandbox.write("Pulumi.yaml", "mine");
    new(&sandbox, "yaml --force --name taken").fails().says("already exists");
    assert!(sandbox.read("Pulumi.yaml") == "mine" && !sandbox.exists(".gitignore"));
    sandbox.write("index.ts/kept", "");
    new(&sandbox, "typescript --force").fails().says("index.ts is in the way");
    new(&sandbox, "--force").succeeds();
    assert_eq!(sandbox.read("Pulumi.yaml"), "name: project\n");
}
