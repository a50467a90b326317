//! The release script, and its check of the examples.

use plumb_testkit::{Output, Sandbox, tools};

const LAB: &str = env!("CARGO_BIN_EXE_plumb-provider-lab");
const VERSION: &str = "0.0.0-dev";
const PACKAGES: [&str; 3] = ["devzero", "qdrant-cloud", "databricks-native"];

/// A checkout with only the scripts, and binaries in `built`. They are wrappers, which pack quickly.
fn checkout() -> Sandbox {
    let sandbox = Sandbox::for_provider(LAB, "unused");
    for script in ["scripts/release", "scripts/release_pins.py"] {
        sandbox.write_script(script, &sandbox.read(tools::repository().join(script)));
    }
    sandbox.write("examples/fine/Pulumi.yaml", "name: fine\n");
    let plumb = std::path::Path::new(LAB).with_file_name("plumb");
    sandbox.write_script("built/plumb", &format!("#!/bin/sh\nexec {plumb:?} \"$@\"\n"));
    for package in ["lab", "kubernetes"] {
        let wrapper = format!("#!/bin/sh\nexec {LAB:?} \"$@\"\n");
        sandbox.write_script(format!("built/plumb-provider-{package}"), &wrapper);
    }
    sandbox
}

fn release(sandbox: &Sandbox, arguments: &str) -> Output {
    let script = sandbox.path("scripts/release");
    sandbox.command(script, &arguments.split(' ').collect::<Vec<_>>()).run()
}

/// The folder of each file that is published, or the name of one that is in none.
fn published(sandbox: &Sandbox) -> Vec<String> {
    let release = format!("out/v{VERSION}");
    let files = if sandbox.exists(&release) { sandbox.files(&release) } else { Vec::new() };
    let place = |file: &std::path::PathBuf| {
        let inside = file.to_str().unwrap().rsplit_once(&format!("{release}/")).unwrap().1;
        inside.split('/').next().unwrap().to_owned()
    };
    let mut places: Vec<_> = files.iter().map(place).collect();
    places.sort();
    places
}

#[test]
fn every_plugin_is_published_before_any_sdk_and_a_failed_step_is_the_last() {
    let sandbox = checkout();
    let both = format!("--binaries built --package lab --package kubernetes {VERSION} out");
    release(&sandbox, "1.2 out").fails().says("not a version");
    release(&sandbox, &both.replace(VERSION, "1.0.0")).fails().says("PLUMB_VERSION=1.0.0");
    sandbox.write("examples/old/requirements.txt", "pulumi-devzero==0.0.0-alpha\n");
    release(&sandbox, &both).fails().says("requirements.txt:1").says("stopped at check examples");
    sandbox.write("examples/old/requirements.txt", "");
    sandbox.write_script(sandbox.bin().join("cargo"), "#!/bin/sh\necho $PLUMB_VERSION $*; exit 1");
    release(&sandbox, "--package lab v1.0.0 out")
        .fails()
        .says("1.0.0 build --release --locked --package=plumb --package=plumb-provider-lab")
        .says("stopped at build");
    assert!(!sandbox.exists("out"));

    let plumb = sandbox.read("built/plumb");
    sandbox.write_script("built/plumb", &plumb.replace("exec", "[ \"$4\" != kubernetes ] && exec"));
    release(&sandbox, &both).fails().says("stopped at check plugins");
    assert_eq!(published(&sandbox), ["plugins"; 2]);

    sandbox.write_script("built/plumb", &plumb);
    let text = release(&sandbox, &both).succeeds().text();
    assert!(text.rfind("published plugins/").unwrap() < text.find("published sdks/").unwrap());
    assert_eq!(published(&sandbox), ["SHA256SUMS", "plugins", "plugins", "sdks", "sdks", "sdks"]);
    let folder = sandbox.path(format!("out/v{VERSION}"));
    sandbox.command("sha256sum", &["--check", "SHA256SUMS"]).in_dir(&folder).run().succeeds();
    let sdk = format!("sdks/lab-v{VERSION}-nodejs.tar.gz");
    let manifest = sandbox.command("tar", &["-xzOf", &sdk, "package.json"]).in_dir(&folder).run();
    assert_eq!(manifest.json()["version"], VERSION);
    release(&sandbox, &both).fails().says("already released");
}

fn check_pins(sandbox: &Sandbox, version: &str, folder: &str) -> Output {
    let arguments = ["scripts/release_pins.py", "--version", version, folder];
    sandbox.command(tools::python(), &[&arguments[..], &PACKAGES].concat()).run()
}

#[test]
fn an_example_that_pins_an_old_version_fails_the_check() {
    let sandbox = checkout();
    let own = tools::repository().join("examples");
    check_pins(&sandbox, env!("CARGO_PKG_VERSION"), own.to_str().unwrap()).succeeds();

    let pinned = [
        ("package.json", 1, r#"{"dependencies": {"@pulumi/devzero": "^1.9.0"}}"#),
        ("requirements.txt", 2, "pulumi==1.0.0\r\npulumi_qdrant_cloud>=1.10.0-rc.1"),
        ("go.mod", 1, "require example.com/pulumi-devzero/sdk/go v1.9.0"),
        ("main.tf", 3, "  devzero = {\n    source = \"x\"\n    version = \"~> 1.9\"\n  }"),
        ("a.yaml", 2, "packages:\n  databricks-native: databricks-native@1.9.0"),
        ("b.yaml", 3, "packages:\n  devzero:\n    version: 1.9.0\n  other:\n    version: 1.0.0"),
        ("c.yaml", 3, "r:\n  options:\n    version: 1.9.0\n  type: devzero:resources:Cluster"),
        ("d.yaml", 1, "r: {type: 'pulumi:providers:devzero', options: {version: 1.9.0}}"),
    ];
    pinned.iter().for_each(|(file, _, text)| sandbox.write(format!("examples/old/{file}"), text));
    let unrelated = "r:\n  type: qdrant-cloud:Cluster\n  properties: {version: v1.2.0}\ns:\n  type: other:Thing\n  options: {version: 1.0.0}";
    sandbox.write("examples/fine/Pulumi.yaml", unrelated);
    let text = check_pins(&sandbox, "1.10.0", "examples").exits_with(1).text();
    assert_eq!(text.matches("change it to 1.10.0").count(), pinned.len(), "{text}");
    for (file, line, _) in pinned {
        assert!(text.contains(&format!("old/{file}:{line}: ")), "no {file} in:\n{text}");
    }
    check_pins(&sandbox, "1.9.0", "examples").succeeds();
}

#[test]
fn git_ignores_a_saved_request() {
    let sandbox = checkout();
    sandbox.write(".gitignore", sandbox.read(tools::repository().join(".gitignore")));
    sandbox.command("git", &["init", "--quiet"]).run().succeeds();
    sandbox.command("git", &["check-ignore", "examples/curl.txt"]).run().succeeds();
}
