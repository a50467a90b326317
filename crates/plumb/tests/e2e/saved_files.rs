//! Files as editors and shells save them.

use plumb_diag::Encoding;
use plumb_testkit::languages::Sdk;
use plumb_testkit::{Output, Sandbox, json};

const FOLDER: &str = "Mes projets/café 2";
const PROJECT: &str = "name: demo\nruntime: yaml\n";
const PROGRAM: &str = "config:\n  city: {type: string}\noutputs:\n  text: |\n    in ${city}\n    é🍐\n  folded: a\n    b\n";
const STACK: &str = "# Kept.\nconfig:\n  demo:city: Zürich\n";
const UTF16: Encoding = Encoding::Utf16 { big_endian: false, mark: true };

struct Style {
    name: &'static str,
    encoding: Encoding,
    line_end: &'static str,
}

const STYLES: [Style; 6] = [
    Style { name: "plain", encoding: Encoding::Utf8, line_end: "\n" },
    Style { name: "CRLF", encoding: Encoding::Utf8, line_end: "\r\n" },
    Style { name: "mark", encoding: Encoding::Utf8WithMark, line_end: "\n" },
    Style { name: "PowerShell", encoding: UTF16, line_end: "\r\n" },
    Style {
        name: "unmarked UTF-16",
        encoding: Encoding::Utf16 { big_endian: true, mark: false },
        line_end: "\n",
    },
    Style { name: "trailing spaces", encoding: Encoding::Utf8, line_end: "  \n" },
];

impl Style {
    /// Spaces at the end of a line of a `|` block are part of its text, so those get none.
    fn save(&self, text: &str) -> Vec<u8> {
        let line = |line: &str| match line.starts_with("    in ") || line.ends_with('🍐') {
            true => format!("{line}{}", self.line_end.trim_start_matches(' ')),
            false => format!("{line}{}", self.line_end),
        };
        self.encoding.encode(&text.lines().map(line).collect::<String>())
    }
}

/// A project with the stack `dev`, whose folder and backend have spaces and accents in their paths.
struct Project(Sandbox);

impl Project {
    fn new(extension: &str) -> Self {
        let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
        sandbox.write("../états gardés/.keep", "");
        let backend = format!("file://{}/états gardés", sandbox.root().display());
        sandbox.set_env("PULUMI_BACKEND_URL", backend);
        let project = Project(sandbox);
        project.write(&format!("Pulumi.{extension}"), PROJECT);
        project.run(&["stack", "init", "dev"]).succeeds();
        project
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        self.0.write(format!("{FOLDER}/{name}"), content);
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path(FOLDER).join(name)).unwrap()
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.0.plumb(arguments).in_dir(FOLDER).run()
    }

    /// Saves `text` as `name` in every style, and returns what the command prints for them all.
    fn same_in_every_style(&self, name: &str, text: &str, command: &[&str]) -> String {
        let printed = STYLES.each_ref().map(|style| {
            self.write(name, style.save(text));
            self.run(command).succeeds().stdout
        });
        for (style, output) in STYLES.iter().zip(&printed) {
            assert_eq!(*output, printed[0], "{name} as {}", style.name);
        }
        printed[0].clone()
    }

    /// `text` is JSON, whose first line is `{` and whose second is a whole entry.
    fn names_json_mistakes(&self, name: &str, text: &str, command: &[&str]) {
        let entry = text.lines().nth(1).unwrap();
        for (broken, line, cause) in [
            (text.replacen('\n', &format!("\n{entry}\n"), 1), 3, "duplicate key"),
            (text.replacen('\n', "\n// Why.\n", 1), 2, "JSON has no comments"),
            (format!("---\n{text}"), 1, "document marker"),
        ] {
            self.write(name, broken);
            self.run(command).fails().says(&format!("{name}:{line}:")).says(cause);
        }
    }
}

#[test]
fn a_project_and_its_configuration_read_alike_and_an_edit_keeps_their_form() {
    let project = Project::new("yml");
    project.write("Pulumi.yml", format!("{PROJECT}{PROGRAM}"));
    project.write("Pulumi.dev.yml", [&project.read("Pulumi.dev.yml"), STACK.as_bytes()].concat());
    project.run(&["up", "--yes"]).succeeds();
    let outputs = project.run(&["stack", "output", "--json"]).json();
    assert_eq!(outputs, json!({"text": "in Zürich\né🍐\n", "folded": "a b"}));

    for (style, marked) in STYLES.iter().zip([true, false].into_iter().cycle()) {
        let (start, end) = if marked { ("%YAML 1.1\n---\n", "...\n") } else { ("", "") };
        let save = |text: &str| style.save(&format!("{start}{text}{end}"));
        project.write("Pulumi.yml", save(&format!("{PROJECT}{PROGRAM}")));
        project.write("Pulumi.dev.yml", save(STACK));
        project.run(&["preview", "--expect-no-changes"]).succeeds().never_says("warning");

        project.run(&["config", "set", "added", "ü"]).succeeds();
        let edited = plumb_diag::decode("", project.read("Pulumi.dev.yml")).unwrap();
        let added = format!("  demo:added: ü{}", style.line_end.trim_start_matches(' '));
        assert!(edited.text.contains(&added), "{}: {:?}", style.name, edited.text);
        assert_eq!(edited.encoding.encode(&edited.text.replace(&added, "")), save(STACK));
    }
}

#[test]
fn a_program_reads_alike_and_what_is_ambiguous_in_yaml_is_named() {
    let project = Project::new("yaml");
    project.write("Pulumi.dev.yaml", STACK);
    let plan = project.same_in_every_style("Main.yaml", &format!("---\n{PROGRAM}"), &["preview"]);
    assert!(plan.contains("in Zürich"), "{plan}");

    for (name, text) in
        [("Pulumi.yaml", PROJECT), ("Pulumi.dev.yaml", STACK), ("Main.yaml", PROGRAM)]
    {
        for (more, cause) in [
            ("a:\n\tb: 1\n", "a tab cannot indent"),
            ("a: 1\na: 2\n", "duplicate key `a`"),
            ("---\na: 1\n", "a second YAML document"),
        ] {
            project.write(name, format!("{text}{more}"));
            project.run(&["preview"]).fails().says(&format!("{name}:")).says(cause);
        }
        project.write(name, text);
    }

    project.write("Pulumi.yml", PROJECT);
    project.write("Pulumi.dev.yml", STACK);
    (project.run(&["preview"]).succeeds())
        .says("Pulumi.yml is not read")
        .says("Pulumi.dev.yml is not read");
}

#[test]
fn an_export_and_an_import_list_read_alike() {
    let project = Project::new("yaml");
    project.write("Main.yaml", "outputs: {city: Zürich}\n");
    project.run(&["up", "--yes"]).succeeds();
    let state = || project.run(&["stack", "export"]).json()["deployment"]["resources"].take();
    let (before, export) = (state(), project.run(&["stack", "export"]).stdout);
    let import = ["stack", "import", "--file", "état 1.json"];
    for style in &STYLES {
        project.write("état 1.json", style.save(&export));
        project.run(&import).succeeds();
        assert_eq!(state(), before, "{}", style.name);
    }
    project.names_json_mistakes("état 1.json", &export, &import);
    assert_eq!(state(), before);

    project.write("né ici.txt", "hello");
    let entry = json!({"type": "host:index:File", "name": "née", "id": "né ici.txt"});
    let list = format!("{:#}", json!({"nameTable": {}, "resources": [entry]}));
    let import = ["import", "--file", "ma liste.json", "--preview-only"];
    assert!(project.same_in_every_style("ma liste.json", &list, &import).contains("hello"));
    project.names_json_mistakes("ma liste.json", &list, &import);
}

#[test]
fn a_terraform_state_reads_alike() {
    let project = Project::new("yaml");
    let pet = json!({
        "mode": "managed", "type": "random_pet", "name": "née",
        "provider": r#"provider["registry.terraform.io/hashicorp/random"]"#,
        "instances": [{"attributes": {"id": "é-owl", "length": 1, "prefix": "é", "separator": "-"}}],
    });
    let state = format!("{:#}", json!({"version": 4, "resources": [pet]}));
    let import = ["import", "--from", "terraform", "état 1.tfstate", "--preview-only"];
    assert!(project.same_in_every_style("état 1.tfstate", &state, &import).contains("Pet née"));
    project.names_json_mistakes("état 1.tfstate", &state, &import);
}

#[test]
fn a_policy_configuration_reads_alike() {
    let mut project = Project::new("yaml");
    project.0.use_languages();
    project.0.link_node_sdk("..", Sdk::Current);
    let manifest = "runtime: {name: nodejs, options: {typescript: false}}\nversion: 1.0.0\n";
    project.write("règles/PulumiPolicy.yml", UTF16.encode(manifest));
    project.write("règles/package.json", r#"{"name": "rules", "version": "1.0.0"}"#);
    project.write(
        "règles/index.js",
        "new (require('@pulumi/policy').PolicyPack)('rules', {policies: [{
            name: 'city', description: 'One city.', validateStack() {},
            configSchema: {properties: {name: {enum: ['Zürich']}}, required: ['name']}}]});",
    );
    project.run(&["-C", "règles", "policy", "publish"]).succeeds();
    let config = format!("{:#}", json!({"all": "mandatory", "city": {"name": "Zürich"}}));
    let validate = ["policy", "validate-config", "rules", "1.0.0", "--config", "ma règle.json"];
    project.same_in_every_style("ma règle.json", &config, &validate);
    project.names_json_mistakes("ma règle.json", &config, &validate);
    project.write("ma règle.json", UTF16.encode(&config.replace('ü', "u")));
    project.run(&validate).fails().says("Zürich");
}
