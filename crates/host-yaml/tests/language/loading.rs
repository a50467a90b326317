use crate::stage::Stage;

#[test]
fn a_main_file_is_the_program_and_the_project_still_declares_config() {
    let stage = Stage::new("config: {zip: {type: string}}\noutputs: {from: project}")
        .config("zip", "12")
        .file("Main.yaml", "\u{feff}outputs: {from: yaml, zip: '${zip}'}\r\npackages: {}\r\n");
    let outcome = stage.ok();
    outcome.assert_outputs("{from: yaml, zip: '12'}");
    outcome.assert_warnings(&[
        &["Main.yaml:2:1", "`packages` is ignored"],
        &["`outputs` is ignored: the program is Main.yaml"],
    ]);
    stage.file("Main.json", r#"{"outputs": {"from": "json"}}"#).ok().assert_outputs("from: json");
}

#[test]
fn main_moves_the_program_and_its_relative_paths() {
    let stage = Stage::new("main: infra/")
        .file(
            "infra/Main.yaml",
            "outputs: {all: [{fn::readFile: a}, '${pulumi.cwd}', '${pulumi.rootDirectory}']}",
        )
        .file("infra/a", "inner");
    let root = stage.folder.path();
    assert_eq!(stage.load().unwrap().directory(), root.join("infra"));
    stage.ok().assert_outputs(&format!("all: [inner, {0}/infra, {0}]", root.display()));
    stage.file("infra/Main.yaml", "a: [").rejected().assert_errors(&[&["infra/Main.yaml:1:"]]);
}

#[test]
fn a_program_that_cannot_be_found_or_run_fails_to_load() {
    for (stage, expected) in [
        (Stage::new("main: absent"), "cannot open `absent`"),
        (Stage::new("main: infra").file("infra/other.yaml", ""), "has no `Main.yaml`"),
        (Stage::new("main: app.yaml").file("app.yaml", ""), "would not be read"),
        (Stage::new("").file("Main.yml", "resources: {}"), "rename it to `Main.yaml`"),
        (Stage::new("").file("Main.yaml", ""), "must be an object"),
        (Stage::new("components: {a: {}}"), "component plugin"),
    ] {
        let error = stage.load().err().expect(expected).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

fn compiled(command: &str) -> Stage {
    let project =
        format!("name: demo\nruntime:\n  name: yaml\n  options:\n    compiler: {command}\n");
    Stage::new("").file("Pulumi.yaml", project)
}

#[test]
fn a_compiler_prints_the_program() {
    let script = r#"echo "outputs: {stack: $PULUMI_STACK, word: $1, config: $PULUMI_CONFIG}"; echo note >&2"#;
    let outcome =
        compiled("sh build.sh 'two words'").file("build.sh", script).config("n", "1").ok();
    outcome.assert_outputs("{stack: dev, word: two words, config: {'demo:n': '1'}}");
    outcome.assert_warnings(&[&["says: note"]]);
}

#[test]
fn a_compiler_that_fails_or_prints_nothing_stops_the_run() {
    compiled("sh -c 'echo broken >&2; exit 3'")
        .rejected()
        .assert_errors(&[&["failed", "3", "broken"]]);
    compiled("./absent").rejected().assert_errors(&[&["cannot run the compiler"]]);
    compiled("sh -c true").rejected().assert_errors(&[&["must be an object"]]);
}

#[test]
fn a_package_declaration_file_chooses_the_plugin() {
    let declaration = "packageDeclarationVersion: 1\nname: base\nversion: 1.0.0\n\
                       parameterization: {name: test, version: 2.0.0, value: e30=}\n";
    let outcome = Stage::new("resources: {a: {type: test:Thing}}")
        .file("sdks/test/test-2.0.0.yaml", declaration)
        .file("sdks/test/other.yaml", "[")
        .ok();
    let plugin = outcome.resource("a").options.package.clone().unwrap();
    assert_eq!((&*plugin.plugin, plugin.default_provider_name()), ("base", "default_2_0_0".into()));
    assert_eq!(plugin.parameterization.unwrap().value, b"{}");
}
