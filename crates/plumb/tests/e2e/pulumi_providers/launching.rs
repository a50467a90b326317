//! Where a provider comes from, and what it is started with.

use plumb_testkit::{json, tools};

use super::cloud::{Cloud, DESTROY, GOCLOUD, UP, thing};

/// Deploys and destroys one thing, with `head` above the program's resources.
#[track_caller]
fn assert_deploys(cloud: &Cloud, head: &str) {
    cloud.program(&format!("{head}resources:\n{}", thing("a", "name: a", "")));
    cloud.up();
    assert_eq!(cloud.objects(), ["a"]);
    cloud.ok(DESTROY);
    assert!(cloud.objects().is_empty());
}

#[test]
fn a_provider_is_found_in_the_projects_plugins_in_a_package_path_or_in_the_cache() {
    let cloud = Cloud::new().uninstalled();
    cloud.install("tools");
    assert_deploys(&cloud, "plugins:\n  providers:\n    - {name: gocloud, path: tools}\n");
    assert_deploys(&cloud, "packages:\n  gocloud: ./tools\n");
    assert_deploys(&cloud, &format!("packages:\n  gocloud: ./tools/{GOCLOUD}\n"));

    cloud.program(&format!("resources:\n{}", thing("a", "", "")));
    cloud.run(UP).fails().says("gocloud").says("plugin install");
    cloud.install(cloud.pulumi_home().join("plugins/resource-gocloud-v1.2.0"));
    assert_deploys(&cloud, "");
    assert_deploys(&cloud, "packages:\n  gocloud: gocloud@1.2.0\n");
}

#[test]
fn an_older_provider_on_the_path_gets_a_warning() {
    let cloud = Cloud::new();
    cloud.one_thing("", "version: 2.0.0");
    cloud.up().says("version 2.0.0 of the provider `gocloud` is wanted").says("is version 1.2.0");
}

#[test]
fn packages_that_cannot_run_say_why_and_where() {
    let cloud = Cloud::new();
    cloud.write("source/PulumiPlugin.yaml", "runtime: python\n");
    let cases = [
        ("./source", "has nothing to run"),
        ("./nowhere", "there is no such file"),
        ("example.com/team/parts", "Git repository"),
    ];
    for (source, cause) in cases {
        cloud.program(&format!("packages:\n  parts: {source}\n"));
        cloud.run(UP).fails().says(cause).says("Pulumi.yaml:4:");
    }
}

#[test]
fn a_parameterized_package_is_recorded_so_that_the_state_alone_can_restart_it() {
    let cloud = Cloud::new();
    let packages = "packages:\n  mist:\n    source: gocloud\n    parameters: [mist]\n";
    cloud.program(&format!(
        "{packages}resources:\n  a:\n    type: mist:Thing\n    properties: {{name: a}}\n"
    ));
    cloud.up();
    assert_eq!(cloud.requests("Parameterize")[0], json!({"args": {"args": ["mist"]}}));
    let inputs = cloud.export().resource("default_7_0_0")["inputs"].clone();
    assert_eq!(
        inputs["__internal"],
        json!({"name": "gocloud", "version": "1.2.0", "parameterization": "bWlzdA=="})
    );
    cloud.assert_clean();

    cloud.forget_calls();
    cloud.program("");
    cloud.ok(DESTROY);
    assert_eq!(
        cloud.request("Parameterize")["value"],
        json!({"name": "mist", "version": "7.0.0", "value": "bWlzdA=="})
    );
    assert!(cloud.objects().is_empty());
}

#[test]
fn environment_mappings_rename_a_variable_for_one_provider() {
    let mut cloud = Cloud::new();
    cloud.set_env("OTHER_REGION", "south");
    let provider = "  custom:\n    type: pulumi:providers:gocloud\n    options: {envVarMappings: {OTHER_REGION: GOCLOUD_REGION}}\n";
    cloud.resources(
        &[provider, &thing("a", "name: a", "provider: '${custom}'"), &thing("b", "name: b", "")]
            .concat(),
    );
    cloud.up();
    let state = cloud.export();
    assert_eq!(
        ["a", "b"].map(|name| &state.resource(name)["outputs"]["address"]),
        ["south/a", "north/b"]
    );
}

#[test]
fn a_provider_that_the_user_runs_is_attached_to_and_left_running() {
    let cloud = Cloud::new().uninstalled();
    let mut provider = cloud.command(tools::test_provider(GOCLOUD), &[]).spawn();
    provider.wait_for_output("\n");
    let port = provider.text().lines().next().unwrap().to_owned();
    cloud.fault("Create", "chatter");
    cloud.one_thing("name: a, value: debuggers", "");
    let attach = |ports: &str| cloud.plumb(UP).env("PULUMI_DEBUG_PROVIDERS", ports).run();
    attach("gocloud:soon").fails().says("gives `soon` as the port of `gocloud`");
    attach(&format!("other:1,gocloud:{port}")).succeeds().says("careful with debuggers");
    assert!(provider.is_running());
}
