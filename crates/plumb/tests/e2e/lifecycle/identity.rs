//! Aliases, renames and imports: which entry stands for which object.

use super::Stack;

const OLD: &str = "\n  old: {type: 'random:Pet'}";
const FRESH: &str = "
  fresh:
    type: random:Pet
    options: {aliases: ['urn:pulumi:dev::demo::random:index/pet:Pet::old']}";

#[test]
fn two_declarations_cannot_claim_one_resource() {
    let stack = Stack::new(&["random"]);
    stack.deploy(OLD);
    let before = stack.export().resources().to_vec();
    for program in [[OLD, FRESH].concat(), [FRESH, OLD].concat()] {
        stack.declare(&program);
        for command in [&["preview"][..], &["up", "--yes"], &["up", "--yes", "--skip-preview"]] {
            stack.run(command).fails().says("`old`").says("`fresh`").says("both claim");
            assert_eq!(stack.export().resources(), before);
        }
    }
}

#[test]
fn every_kind_of_reference_follows_an_alias_even_from_untargeted_entries() {
    let stack = Stack::new(&["random"]);
    let users = |name: &str, provider: &str| {
        format!(
            "
  child: {{type: 'random:Pet', options: {{parent: '${{{name}}}'}}}}
  user:
    type: random:Pet
    properties: {{prefix: '${{{name}.id}}'}}
    options: {{dependsOn: ['${{{name}}}'], deletedWith: '${{{name}}}', replaceWith: ['${{{name}}}'], provider: '${{{provider}}}'}}"
        )
    };
    stack.deploy(&format!(
        "{OLD}\n  first: {{type: 'pulumi:providers:random'}}{}",
        users("old", "first")
    ));
    let (id, old_urn) = (stack.id("old"), stack.urn("old"));
    let provider = format!(
        "\n  second: {{type: 'pulumi:providers:random', options: {{aliases: ['{}']}}}}",
        stack.urn("first")
    );
    stack.declare(&format!("{FRESH}{provider}{}", users("fresh", "second")));

    stack.ok(&["up", "--yes", "--target", &old_urn.replace("::old", "::fresh")]);
    let export = stack.export();
    export.assert_valid();
    let text = export.0.to_string();
    assert!(!text.contains("::old") && !text.contains("::first"), "{text}");
    assert_eq!(stack.id("fresh"), id);
    stack.assert_clean();
}

#[test]
fn a_rename_without_an_alias_does_not_lose_the_file() {
    let stack = Stack::new(&["local"]);
    let file = |name: &str| {
        format!(
            "\n  {name}: {{type: 'local:File', properties: {{filename: banner.txt, content: welcome}}}}"
        )
    };
    stack.deploy(&file("banner"));
    stack.declare(&file("greeting"));
    stack.ok(&["up", "--yes"]).says("same object");
    assert_eq!(stack.read("banner.txt"), "welcome");
    stack.assert_clean();
}

#[test]
fn a_change_of_type_or_a_shift_of_paths_does_not_lose_a_file() {
    let file = |name: &str, kind: &str, path: &str, options: &str| {
        let key = if kind == "host:File" { "path" } else { "filename" };
        format!(
            "\n  {name}: {{type: '{kind}', properties: {{{key}: {path}, content: {name}}}, options: {{{options}}}}}"
        )
    };
    let pair = |first, second| {
        file("a", "local:File", first, "") + &file("b", "local:File", second, "dependsOn: ['${a}']")
    };
    for (before, after) in [
        (file("a", "local:File", "two", ""), file("a", "local:SensitiveFile", "two", "")),
        (file("a", "host:File", "./two", ""), file("a", "local:File", "two", "")),
        (pair("one", "two"), pair("two", "three")),
    ] {
        let stack = Stack::new(&["local"]);
        stack.deploy(&before);
        stack.deploy(&after);
        assert_eq!(stack.read("two"), "a", "{after}");
        stack.ok(&["preview", "--refresh", "--expect-no-changes"]);
    }
}

#[test]
fn an_id_that_gives_a_secret_output_away_is_warned_of() {
    let stack = Stack::new(&["random"]);
    stack.declare("\n  key: {type: 'random:String', properties: {length: 12}, options: {additionalSecretOutputs: [result]}}");
    stack.ok(&["up", "--yes"]).says("ID holds the secret output `result`");
}

fn slot(name: &str, options: &str) -> String {
    format!(
        "\n  {name}: {{type: 'random:Integer', properties: {{min: 1, max: 99}}, options: {{{options}}}}}"
    )
}

#[test]
fn an_import_whose_id_is_stored_in_another_spelling_happens_once() {
    let stack = Stack::new(&["random"]);
    stack.declare(&slot("slot", "import: '42,1,99'"));
    stack.ok(&["stack", "init", "dev"]);
    assert!(stack.plan(&[]).contains(&"import slot".to_owned()));
    stack.ok(&["up", "--yes"]);
    for command in ["up", "refresh", "up"] {
        stack.ok(&[command, "--yes", "--expect-no-changes"]);
    }
    // Nor does taking the option out and putting it back make it another object.
    stack.deploy(&slot("slot", ""));
    stack.declare(&slot("slot", "import: '42,1,99'"));
    stack.assert_clean();
    assert_eq!(stack.export().resource("slot")["outputs"]["result"], 42);
}

#[test]
fn an_import_that_would_need_a_replacement_is_refused_before_it_is_adopted() {
    let stack = Stack::new(&["random"]);
    stack.declare(&slot("slot", "import: '42,1,50'"));
    stack.run(&["up", "--yes", "--skip-preview"]).fails().says("would replace it").says("max: 50");
    assert!(stack.export().names().is_empty());
}

#[test]
fn an_object_imported_under_a_new_name_is_not_deleted_with_the_old_one() {
    let stack = Stack::new(&[]);
    let file = |name: &str, options: &str| {
        format!(
            "\n  {name}: {{type: 'host:File', properties: {{path: data.txt, content: precious}}, options: {{{options}}}}}"
        )
    };
    stack.deploy(&file("before", ""));
    stack.deploy(&file("after", &format!("import: '{}'", stack.id("before"))));
    assert_eq!(stack.read("data.txt"), "precious");
    assert_eq!(stack.export().names(), ["after"]);
}
