//! Every package here is local.

use plumb_testkit::languages::Sdk;
use plumb_testkit::{HttpServer, Json, Reply, Sandbox, Tarball, json, tools};

use super::{UP, sandbox, set_runtime};

/// Serves an empty plugin at any URL.
fn plugin_server() -> HttpServer {
    HttpServer::start(|_, _| {
        Reply::ok(Tarball::new().executable("pulumi-resource-cloud", "#!/bin/sh\n").finish())
    })
}

fn installed_plugins(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.ok(&["plugin", "ls", "--json"]).json();
    let text = |value: &Json| value.as_str().unwrap().to_owned();
    listed
        .as_array()
        .unwrap()
        .iter()
        .map(|it| text(&it["name"]) + "@" + &text(&it["version"]))
        .collect()
}

/// Builds a wheel with a module of the same name, and in that the `pulumi-plugin.json` if any.
fn wheel(sandbox: &Sandbox, name: &str, version: &str, plugin: &str) -> String {
    let script = "import sys, zipfile
name, version, plugin = sys.argv[1:]
info = f'{name}-{version}.dist-info'
with zipfile.ZipFile(f'{name}-{version}-py3-none-any.whl', 'w') as wheel:
    wheel.writestr(f'{name}/__init__.py', '')
    if plugin: wheel.writestr(f'{name}/pulumi-plugin.json', plugin)
    wheel.writestr(f'{info}/METADATA', f'Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}\\n')
    wheel.writestr(f'{info}/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
    wheel.writestr(f'{info}/RECORD', '')";
    sandbox.command(tools::python(), &["-c", script, name, version, plugin]).run().succeeds();
    format!("{name}-{version}-py3-none-any.whl")
}

#[test]
fn each_node_package_manager_installs_the_libraries_and_plumb_their_plugins() {
    for (options, lock) in
        [("", "package-lock.json"), ("packagemanager: pnpm", "pnpm-lock.yaml"), ("", "yarn.lock")]
    {
        let (sandbox, server) = (sandbox(), plugin_server());
        set_runtime(&sandbox, "nodejs", options);
        if lock == "yarn.lock" {
            sandbox.write(lock, "");
        }
        let pulumi = json!({"resource": true, "server": server.url()});
        let library = json!({"name": "@pulumi/cloud", "version": "1.2.3", "pulumi": pulumi});
        sandbox.write("cloud/package.json", library.to_string());
        sandbox.write("package.json", r#"{"dependencies": {"@pulumi/cloud": "file:cloud"}}"#);
        sandbox.ok(&["install"]);
        assert!(sandbox.read(lock).contains("@pulumi/cloud"));
        assert_eq!(installed_plugins(&sandbox), ["cloud@1.2.3"]);
    }
}

#[test]
fn a_failed_install_shows_the_tools_error_output() {
    let sandbox = sandbox();
    set_runtime(&sandbox, "nodejs", "");
    sandbox.run(&["install"]).fails().says("there is no package.json");
    let script = "echo the disk is on fire >&2; exit 7";
    sandbox.write("package.json", json!({"scripts": {"preinstall": "sh fail.sh"}}).to_string());
    sandbox.write("fail.sh", script);
    sandbox
        .run(&["install"])
        .fails()
        .stderr_has("`npm install` exited with code 7")
        .stderr_has("on fire");
    sandbox.ok(&["install", "--no-dependencies"]);
}

#[test]
fn pip_makes_the_environment_and_plumb_fetches_the_plugins_of_its_libraries() {
    let (mut sandbox, server) = (sandbox(), plugin_server());
    sandbox.set_env("PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES", format!(".*={}", server.url()));
    server.stand_in_for(&mut sandbox, &["api.github.com", "github.com", "get.pulumi.com"]);
    set_runtime(&sandbox, "python", "virtualenv: venv");
    let named =
        json!({"resource": true, "name": "cloud", "version": "2.0.0", "server": server.url()});
    let wheels = [
        wheel(&sandbox, "acme_sdk", "9.9", &named.to_string()),
        wheel(&sandbox, "pulumi_cloud", "1.0b2", ""),
        wheel(&sandbox, "pulumi_helpers", "1.0", r#"{"resource": false}"#),
        wheel(&sandbox, "pulumi_broken", "1.0", "{"),
        wheel(&sandbox, "pulumi_policy", "1.0", ""),
    ];
    sandbox.write("requirements.txt", wheels.map(|wheel| format!("./{wheel}\n")).concat());
    sandbox.ok(&["install"]).says("pulumi_broken/pulumi-plugin.json:1:");
    assert_eq!(installed_plugins(&sandbox), ["cloud@2.0.0", "cloud@1.0.0-beta.2"]);
    let about = sandbox.ok(&["about", "--json"]).json();
    assert_eq!(about["dependencies"][0], json!({"name": "acme-sdk", "version": "9.9"}));
    assert_eq!(about["runtime"]["executable"].as_str(), sandbox.path("venv/bin/python").to_str());

    sandbox.write("requirements.txt", "absent-library\n");
    sandbox
        .run(&["install"])
        .fails()
        .stderr_has("No matching distribution found for absent-library");
}

/// A project with one local dependency, whose program exports where that one was found.
fn pyproject(toolchain: &str) -> Sandbox {
    let mut sandbox = sandbox();
    sandbox.set_env("PYTHONPATH", Sdk::Current.site_packages());
    set_runtime(&sandbox, "python", &format!("toolchain: {toolchain}"));
    let wheel = sandbox.path(wheel(&sandbox, "helper", "1.0", ""));
    let project = format!(
        "[project]\nname = 'demo'\nversion = '1'\nrequires-python = '>=3.11'\n\
         dependencies = ['helper @ file://{}']\n[tool.poetry]\npackage-mode = false\n",
        wheel.display()
    );
    sandbox.write("pyproject.toml", project);
    sandbox.write("__main__.py", "import helper, pulumi\npulumi.export('from', helper.__file__)\n");
    sandbox
}

fn helper_folder(sandbox: &Sandbox) -> String {
    // The lock file alone names the toolchain.
    set_runtime(sandbox, "python", "");
    sandbox.ok(UP);
    sandbox.outputs()["from"].as_str().unwrap().to_owned()
}

#[test]
fn uv_syncs_on_install_and_again_before_a_run() {
    let sandbox = pyproject("uv");
    sandbox.ok(&["install", "--no-plugins"]);
    std::fs::remove_dir_all(sandbox.path(".venv")).unwrap();
    assert!(helper_folder(&sandbox).contains("project/.venv/"));

    sandbox
        .write("../pack/PulumiPolicy.yaml", "runtime: {name: python, options: {toolchain: uv}}\n");
    sandbox.write("../pack/requirements.txt", "../project/helper-1.0-py3-none-any.whl\n");
    sandbox.plumb(&["install"]).in_dir(sandbox.root().join("pack")).run().succeeds();
    assert!(sandbox.exists("../pack/.venv/lib/python3.11/site-packages/helper"));
}

#[test]
fn poetry_installs_into_its_own_environment_and_the_program_runs_there() {
    let mut sandbox = pyproject("poetry");
    sandbox.set_env("POETRY_VIRTUALENVS_OPTIONS_NO_PIP", "true");
    sandbox.run(UP).fails().says("Poetry has no virtual environment").says("plumb install");
    sandbox.ok(&["install", "--no-plugins"]);
    assert!(helper_folder(&sandbox).contains("pypoetry/virtualenvs/demo-"));
}

#[test]
fn go_modules_are_tidied_and_name_their_plugins() {
    let (sandbox, server) = (sandbox(), plugin_server());
    set_runtime(&sandbox, "go", "");
    let module = "example.com/acme/pulumi-cloud/sdk";
    sandbox.write("go.mod", format!("module demo\n\ngo 1.22\n\nreplace {module} => ./sdk\n"));
    sandbox.write("main.go", format!("package main\n\nimport _ \"{module}/go/cloud\"\n"));
    sandbox.write("sdk/go.mod", format!("module {module}\n\ngo 1.22\n"));
    sandbox.write("sdk/go/cloud/cloud.go", "package cloud\n");
    let plugin = json!({"resource": true, "version": "3.1.0", "server": server.url()});
    sandbox.write("sdk/go/cloud/pulumi-plugin.json", plugin.to_string());
    sandbox.ok(&["install"]);
    assert!(sandbox.read("go.mod").contains(&format!("require {module}")));
    assert_eq!(installed_plugins(&sandbox), ["cloud@3.1.0"]);
}

#[test]
fn a_local_source_plugin_gets_its_dependencies_with_the_project() {
    let sandbox = sandbox();
    sandbox.program("packages:\n  notes: ./notes\n");
    sandbox
        .write("notes/PulumiPlugin.yaml", "runtime: {name: nodejs, options: {production: true}}\n");
    let (needed, unneeded) = (json!({"a": "file:../a"}), json!({"b": "file:../b"}));
    let package = json!({"dependencies": needed, "devDependencies": unneeded});
    sandbox.write("notes/package.json", package.to_string());
    for name in ["a", "b"] {
        sandbox.write(
            format!("{name}/package.json"),
            json!({"name": name, "version": "1.0.0"}).to_string(),
        );
    }
    sandbox.ok(&["install"]);
    assert!(sandbox.exists("notes/node_modules/a") && !sandbox.exists("notes/node_modules/b"));
}
