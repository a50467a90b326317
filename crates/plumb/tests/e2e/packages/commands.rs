//! `package add`, `gen-sdk`, `get-schema` and `info`.

use plumb_testkit::{Json, json, tools};

use super::{fixture, sandbox};

#[test]
fn adding_to_a_yaml_project_records_the_package_and_keeps_the_rest() {
    let sandbox = sandbox();
    let before =
        "name: demo # ours\r\nruntime: yaml\r\nresources:\r\n  pet: {type: 'random:Pet'}\r\n";
    sandbox.write("Pulumi.yaml", before);
    let random = tools::terraform_source("random");
    sandbox.ok(&["package", "add", "terraform-provider", &random]).says("Added the package random");
    sandbox.ok(&["package", "add", "kit"]);
    let after = sandbox.read("Pulumi.yaml");
    assert!(
        after.starts_with(before) && after.contains("source: kit\r\n    version: 1.2.0\r\n"),
        "{after}"
    );
    assert!(!sandbox.exists("sdks"));
    sandbox.ok(&["up", "--yes"]).says("Pet pet  created");
    sandbox.run(&["package", "add", "hostile.json"]).fails().says("a schema file names none");
    sandbox.run(&["package", "add", "kit", "--language", "go"]).fails().says("runtime, `yaml`");
}

#[test]
fn adding_to_a_node_project_links_the_sdk_and_install_makes_it_again() {
    let mut sandbox = sandbox();
    sandbox.use_languages().set_env("npm_config_legacy_peer_deps", "true");
    sandbox.write("Pulumi.yaml", "name: demo\nruntime: nodejs\n");
    sandbox.write("package.json", "{\n    \"name\": \"demo\"\n}\n");
    sandbox.ok(&["package", "add", "kit"]).says("import * as kit from \"@pulumi/kit\";");
    assert_eq!(
        sandbox.read_json("package.json")["dependencies"],
        json!({"@pulumi/kit": "file:sdks/kit"})
    );
    std::fs::remove_dir_all(sandbox.path("sdks")).unwrap();
    sandbox.ok(&["install", "--no-plugins"]);
    assert!(sandbox.exists("node_modules/@pulumi/kit/net/edge/index.d.ts"));
}

#[test]
fn adding_to_a_python_or_go_project_names_the_sdk_once_before_installing() {
    let mut sandbox = sandbox();
    sandbox.use_languages();
    // There is no registry here to install the SDK's own dependencies from.
    sandbox
        .write("Pulumi.yaml", "name: demo\nruntime: {name: python, options: {virtualenv: venv}}\n");
    sandbox.write_script("venv/bin/python", "#!/bin/sh\nexit 0\n");
    sandbox.write("venv/pyvenv.cfg", "");
    sandbox.write("requirements.txt", "# ours\r\npulumi");
    (0..2).for_each(|_| {
        drop(sandbox.ok(&["package", "add", "host"]).says("import pulumi_host as host"))
    });
    assert_eq!(sandbox.read("requirements.txt"), "# ours\r\npulumi\r\n./sdks/host\r\n");

    sandbox.write("Pulumi.yaml", "name: demo\nruntime: go\n");
    sandbox.write("go.mod", "module example.com/program\n\ngo 1.25.11\n");
    sandbox.ok(&["package", "add", "host"]).says("import \"example.com/pulumi-host/sdk/go/host\"");
    assert!(sandbox.read("go.mod").contains("replace example.com/pulumi-host/sdk => ./sdks/host"));
    assert!(!sandbox.exists("sdks/host/pyproject.toml"));
}

#[test]
fn a_folder_that_was_not_generated_is_never_replaced() {
    let sandbox = sandbox();
    sandbox.write("sdk/python/mine.py", "");
    sandbox
        .run(&["package", "gen-sdk", "host"])
        .fails()
        .says("holds files that were not generated");
    assert!(sandbox.exists("sdk/python/mine.py") && sandbox.exists("sdk/nodejs/index.d.ts"));
    sandbox.ok(&["package", "gen-sdk", "host", "--language", "typescript", "--version", "v2.0.0"]);
    assert_eq!(sandbox.read_json("sdk/nodejs/package.json")["version"], "2.0.0");
}

#[test]
fn a_faulty_schema_has_every_fault_named() {
    let sandbox = sandbox();
    let properties = json!({
        "a": {"$ref": "#/types/x:index:Gone"},
        "b": {"type": "integer", "default": "one"},
        "": {"type": "string"},
    });
    let schema = json!({"name": "../x", "resources": {"x:index:R": {"properties": properties}}});
    sandbox.write("bad.json", schema.to_string());
    (sandbox.run(&["package", "gen-sdk", "bad.json"]).fails())
        .says("bad.json: the name \"../x\" may hold only")
        .says("refers to \"#/types/x:index:Gone\", which is not defined")
        .says("`x:index:R` has a property with no name")
        .says("gives \"b\" the value \"one\", of another type");
    sandbox.write("cut.json", "{\n\"name\": ");
    sandbox.run(&["package", "info", "cut.json"]).fails().says("cut.json").says("line 2");
    assert!(!sandbox.exists("sdk"));
}

#[test]
fn info_describes_a_package_and_its_parts() {
    let (sandbox, kit) = (sandbox(), fixture("kit.yaml"));
    let info = |more: &[&str]| sandbox.run(&[&["package", "info", &kit], more].concat());
    info(&[]).succeeds().says("Total resources: 3").says("Modules: index, net/edge");
    info(&["-m", "net/edge"]).succeeds().says(" - Gateway: Deprecated: Use a Part.");
    info(&["-r", "Part"]).succeeds().says(" - partName (string*): What it is called.");
    info(&["-f", "kit:shout"]).succeeds().says("Output: string");
    info(&["-r", "Prat"]).fails().says("there is no resource `Prat`").says("`Part`");
}

#[test]
fn reference_docs_list_enum_values_and_keep_text_as_text() {
    let sandbox = sandbox();
    sandbox.ok(&["package", "gen-sdk", &fixture("kit.yaml"), "--language", "markdown"]);
    let page = sandbox.read("sdk/markdown/part.md");
    for text in [
        "| partName | string | yes | What it is called. |",
        "| \"puce\" | Deprecated: Nobody liked it. |",
    ] {
        assert!(page.contains(text), "{text} is not in {page}");
    }
    assert!(sandbox.read("sdk/markdown/README.md").contains("- [Gateway](net/edge/gateway.md)"));
    sandbox.ok(&["package", "gen-sdk", "hostile.json", "--language", "markdown"]);
    for file in sandbox.files("sdk/markdown") {
        let page = sandbox.read(sandbox.path("sdk/markdown").join(file));
        for markup in ["<script", "[a](", "\n```", "\n# Title", "</script> | "] {
            assert!(!page.contains(markup), "{markup} is in {page}");
        }
    }
}

#[test]
fn the_editor_schema_accepts_what_a_program_may_say_and_nothing_else() {
    let sandbox = sandbox();
    sandbox.ok(&["package", "gen-sdk", &fixture("kit.yaml"), "--language", "yaml"]);
    let part = |properties: Json| json!({"resources": {"a": {"type": "kit:Part", "properties": properties}}});
    let call = |arguments: Json| json!({"variables": {"a": {"fn::invoke": {"function": "kit:getPart", "arguments": arguments}}}});
    let programs = json!([
        part(json!({"partName": "a", "colour": "puce", "size": "${size}", "rules": [{"portNumber": {"fn::secret": 1}}]})),
        call(json!({"partName": "a"})),
        {"resources": {"a": {"type": "other:Thing", "properties": {"any": 1}}}, "variables": {"b": 1}},
        part(json!({"partName": "a", "colour": "blue"})),
        part(json!({"partName": "a", "rules": [{"port": 1}]})),
        part(json!({})),
        call(json!({"partName": "a", "limit": "many"})),
        {"resources": {"a": {"type": "kit:Prat"}}},
    ]);
    let script = "import fastjsonschema, json, sys\n\
        check = fastjsonschema.compile(json.load(open('sdk/yaml/kit.schema.json')))\n\
        for program in json.load(sys.stdin):\n\
        \ttry: check(program); print('valid', end=' ')\n\
        \texcept fastjsonschema.JsonSchemaValueException: print('-', end=' ')";
    let python = tools::installed("languages/python-tools/bin/python");
    let verdicts = sandbox.command(python, &["-c", script]).stdin(programs.to_string()).run();
    verdicts.succeeds().stdout_is("valid valid valid - - - - - ");
}
