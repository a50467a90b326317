//! Each language's SDKs pass its checker and deploy the same stack.

use std::collections::BTreeSet;

use plumb_testkit::languages::{node, tsc};
use plumb_testkit::{Sandbox, json, tools};

use super::hostile::BREAKOUT;
use super::{fixture, sandbox};

/// Generates four SDKs, into `sdks/<package>`.
fn generate(sandbox: &Sandbox, language: &str) {
    let random = ["terraform-provider", &tools::terraform_source("random")];
    for source in [&["kit"][..], &["host"], &["hostile.json"], &random] {
        let elsewhere = sandbox.root().join("outside");
        sandbox.write(elsewhere.join("hostile.json"), sandbox.read("hostile.json"));
        let arguments = [&["package", "add", "--language", language], source].concat();
        sandbox.plumb(&arguments).in_dir(elsewhere).run().succeeds();
    }
    std::fs::rename(sandbox.root().join("outside/sdks"), sandbox.path("sdks")).unwrap();
    assert_eq!(sandbox.files(sandbox.root().join("outside")).len(), 1, "a file left its SDK");
}

fn deploy(sandbox: &mut Sandbox) {
    sandbox.set_env("KIT_WEIGHT", "2.5").set_env("KIT_RETRIES", "4");
    sandbox.ok(&["up", "--yes", "--skip-preview"]).never_says("quince-88");
    let expected = json!({
        "port": 7, "referred": "bolt", "unit": "gram", "found": 22, "limit": 10, "shouted": "hey",
        "read": "old", "settings": ["north", 4],
    });
    assert_eq!(sandbox.outputs(), expected);
    assert_eq!(sandbox.read("note.txt"), "bolt");
    let state = sandbox.ok(&["stack", "export", "--show-secrets"]).json();
    let resources = state["deployment"]["resources"].as_array().unwrap();
    let named = |name: &str| {
        resources.iter().find(|one| one["urn"].as_str().unwrap().ends_with(name)).unwrap()
    };
    let mut inputs = named("::part")["inputs"].clone();
    assert_eq!(inputs["apiKey"].take()["plaintext"], "\"quince-88\"");
    let expected = json!({
        "partName": "bolt", "size": 2, "apiKey": null, "colour": "red", "kind": "part", "weight": 2.5,
        "mainRule": {"portNumber": 7, "allowAll": false},
        "rules": [{"portNumber": 443, "items": ["a"]}],
        "labels": {"keep_this": "asIs"},
    });
    assert_eq!(inputs, expected);
    assert_eq!(named("::part")["additionalSecretOutputs"], json!(["apiKey"]));
    assert_eq!(named("::part")["replaceOnChanges"], json!(["partName"]));
    let route =
        json!({"rule": {"portNumber": 1, "allowAll": true}, "shades": {"day": ["sea-green"]}});
    assert_eq!(named("::gateway")["inputs"]["route"], route);
    assert_eq!(named("::explicit")["inputs"]["version"], "1.2.0");
    sandbox.ok(&["preview", "--expect-no-changes"]);
}

#[test]
fn typescript_sdks_pass_tsc_and_deploy() {
    let mut sandbox = sandbox();
    let source = sandbox.read(fixture("index.ts"));
    generate(sandbox.typescript_project(&source), "nodejs");
    for name in ["kit", "host", "random"] {
        let link = sandbox.path("node_modules/@pulumi").join(name);
        std::os::unix::fs::symlink(sandbox.path("sdks").join(name), link).unwrap();
    }
    sandbox.write("wrong.ts", "import * as kit from '@pulumi/kit';\nnew kit.Part('p', {partName: 'a', colour: 'blue'});\n");
    let tsc = tsc().display().to_string();
    let flags = [
        "--noEmit",
        "--strict",
        "--module",
        "nodenext",
        "--target",
        "es2022",
        "--allowJs",
        "--resolveJsonModule",
    ];
    let files = ["index.ts", "wrong.ts", "sdks/hostile/index.d.ts", "sdks/kit/_sdk.js"];
    let report = sandbox.command(node(), &[&[&*tsc][..], &flags, &files].concat()).run().fails();
    let errors: Vec<_> = report.stdout.lines().filter(|line| line.contains("error TS")).collect();
    assert!(errors.len() == 1 && errors[0].starts_with("wrong.ts(2,"), "{}", report.stdout);
    let print = "process.stdout.write(require('./sdks/hostile').config.fooBar)";
    sandbox.command(node(), &["-e", print]).run().succeeds().stdout_is(BREAKOUT);
    let declarations = sandbox.read("sdks/kit/index.d.ts");
    for text in [
        "What it is called.",
        "Accepted values: \"red\", \"sea-green\", \"puce\".",
        "This is a secret.",
        "@deprecated Use partName.",
    ] {
        assert!(declarations.contains(text), "{text}");
    }
    deploy(&mut sandbox);
}

#[test]
fn python_sdks_pass_mypy_and_deploy() {
    let mut sandbox = sandbox();
    let source = sandbox.read(fixture("__main__.py"));
    generate(sandbox.python_project(&source), "python");
    let folders = ["kit", "host", "random", "hostile"].map(|name| sandbox.path("sdks").join(name));
    let path = std::env::join_paths(folders).unwrap();
    sandbox.set_env("PYTHONPATH", &path);
    sandbox
        .write("wrong.py", "import pulumi_hostile, pulumi_kit\npulumi_kit.PartArgs(part_name=1)\n");
    let cache = tools::cache().join("mypy-sdks").display().to_string();
    let arguments = [
        "-m",
        "mypy",
        "--strict",
        "--cache-dir",
        &cache,
        "--python-executable",
        "venv/bin/python",
        "__main__.py",
        "wrong.py",
    ];
    let report = sandbox
        .command(tools::python(), &arguments)
        .without_env("PYTHONPATH")
        .env("MYPYPATH", &path)
        .run();
    let errors: Vec<_> = report.stdout.lines().filter(|line| line.contains(": error:")).collect();
    assert!(errors.len() == 1 && errors[0].starts_with("wrong.py:2:"), "{}", report.text());
    let print = "import sys, pkgutil, importlib, pulumi_hostile as it\n\
                 for found in pkgutil.walk_packages(it.__path__, 'pulumi_hostile.'): importlib.import_module(found.name)\n\
                 assert all(getattr(it, name) for name in it.__all__)\n\
                 sys.stdout.buffer.write(it.config.foo_bar.encode())";
    sandbox
        .command(sandbox.path("venv/bin/python"), &["-c", print])
        .run()
        .succeeds()
        .stdout_is(BREAKOUT);
    deploy(&mut sandbox);
}

#[test]
fn go_sdks_pass_vet_and_deploy() {
    let mut sandbox = sandbox();
    let source = sandbox.read(fixture("main.go"));
    generate(sandbox.go_project(&source), "go");
    let mut module = sandbox.read("go.mod");
    let mut packages = BTreeSet::from([".".to_owned()]);
    for name in ["kit", "host", "random", "hostile"] {
        let path = sandbox
            .read(format!("sdks/{name}/go.mod"))
            .split_whitespace()
            .nth(1)
            .unwrap()
            .to_owned();
        let version = if name == "random" { "v3.0.0" } else { "v0.0.0" };
        module += &format!("\nrequire {path} {version}\nreplace {path} => ./sdks/{name}\n");
        // Named one by one, since `...` loads modules that only Windows needs.
        let root = sandbox.path("sdks").join(name);
        for file in sandbox.files(&root).iter().filter(|it| it.extension() == Some("go".as_ref())) {
            let folder = file.parent().unwrap().strip_prefix(&root).unwrap();
            packages.insert(format!("{path}/{}", folder.display()).trim_end_matches('/').into());
        }
    }
    sandbox.write("go.mod", module);
    let arguments: Vec<_> =
        ["vet"].into_iter().chain(packages.iter().map(String::as_str)).collect();
    sandbox.command("go", &arguments).run().succeeds();
    deploy(&mut sandbox);
}
