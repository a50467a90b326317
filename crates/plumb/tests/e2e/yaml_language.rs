//! The YAML language, through the binary and on real providers.

use plumb_testkit::{Sandbox, tools};
use serde_json::{Value as Json, json};

fn sandbox(program: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.program(program);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

/// The program comes first, so that its line numbers do not depend on the packages.
fn on_terraform(packages: &[&str], program: &str) -> String {
    format!("{program}\n{}", tools::terraform_packages(packages))
}

#[test]
fn a_string_of_digits_stays_a_string_from_config_to_provider_and_output() {
    let sandbox = sandbox(
        "config:
  branch: {type: string}
variables:
  release: 1.10
resources:
  note:
    type: host:File
    properties:
      path: note.txt
      content: ${branch} ${release}
      mode: 0600
outputs:
  bare: ${branch}
  joined: office-${branch}
  mode: ${note.mode}
",
    );
    sandbox.ok(&["config", "set", "branch", "00419"]);
    sandbox.ok(&["up", "--yes"]).says("00419");
    assert_eq!(
        sandbox.outputs(),
        json!({"bare": "00419", "joined": "office-00419", "mode": "0600"})
    );
    assert_eq!(sandbox.read("note.txt"), "00419 1.10");
    sandbox.assert_clean();
}

#[test]
fn a_resource_at_the_wrong_indent_stops_the_run_and_other_keys_only_warn() {
    let program = "resources:\n  first:\n    type: random:Pet\n";
    let sandbox =
        sandbox(&on_terraform(&["random"], &format!("{program}second:\n  type: random:Pet")));
    (sandbox.run(&["up", "--yes"]).fails())
        .says("Pulumi.yaml:6:1")
        .says("`second` looks like a resource outside `resources`");
    assert!(sandbox.export().resources().is_empty());

    sandbox.program(&on_terraform(&["random"], &format!("{program}team: platform")));
    let text = sandbox.ok(&["up", "--yes"]).text();
    assert_eq!(text.matches("unknown top-level key `team`").count(), 1, "{text}");
}

#[test]
fn an_ignored_path_that_names_nothing_is_reported_and_the_offered_one_works() {
    let program = |mode: &str, path: &str| {
        let body = format!(
            "resources:
  note:
    type: local:File
    properties: {{filename: note.txt, content: hi, filePermission: \"{mode}\"}}
    options:
      deleteBeforeReplace: true
      ignoreChanges: [{path}]"
        );
        on_terraform(&["local"], &body)
    };
    let sandbox = sandbox(&program("0600", "file_permission"));
    (sandbox.ok(&["preview"]))
        .says("`ignoreChanges` of `note` has no effect on `file_permission`")
        .says("did you mean `filePermission`?");
    sandbox.ok(&["up", "--yes"]);
    sandbox.program(&program("0640", "filePermission"));
    sandbox.ok(&["preview"]).never_says("has no effect");
    sandbox.assert_clean();
}

#[test]
fn all_faults_come_at_once_with_our_spellings_and_nothing_changes() {
    let sandbox = sandbox(&on_terraform(
        &["random"],
        "resources:
  good: {type: host:File, properties: {path: good.txt, content: x}}
  a: {type: random_id}
  b: {type: random:Id, properties: {byte_length: 4}}
  c: {type: random:Id, properties: {byteLength: four, prefix: '${b.b64_url}${d.id}'}}
  d: {type: random:Pet, properties: {prefix: '${c.hex}${god.id}'}}",
    ));
    (sandbox.run(&["up", "--yes", "--skip-preview"]).fails())
        .says("write `random:Id`")
        .says("Pulumi.yaml:6:37")
        .says("write `byteLength`")
        .says("must be a")
        .says("write `b64Url`")
        .says("c -> d -> c")
        .says("did you mean `good`?");
    assert!(!sandbox.exists("good.txt") && sandbox.export().resources().is_empty());
}

/// Every function whose result is plain data, in terms that Pulumi accepts too.
const FUNCTIONS: &str = r#"config:
  token: {type: string, secret: true}
variables:
  parts: {fn::split: [",", "a,b,c"]}
resources:
  kept:
    type: pulumi:Stash
    name: stash
    properties:
      input: {word: "${parts[1]}", none: null, mode: 0600}
  files:
    type: pulumi:Stash
    properties:
      input:
        fn::assetArchive:
          text: {fn::stringAsset: "${parts[1]}"}
          file: {fn::fileAsset: data/note.txt}
          folder: {fn::fileArchive: data}
    options:
      parent: ${kept}
outputs:
  join: {fn::join: ["-", "${parts}"]}
  select: {fn::select: [2, "${parts}"]}
  length: {fn::length: "${parts}"}
  single: {fn::singleOrNone: [only]}
  json: {fn::toJSON: {b: "<${kept.output.word}>", a: [1.5, null]}}
  encoded: {fn::toBase64: hello}
  decoded: {fn::fromBase64: aGVsbG8=}
  sha1: {fn::sha1: abc}
  file: {fn::readFile: data/note.txt}
  fileBase64: {fn::filebase64: data/note.txt}
  fileDigest: {fn::filebase64sha256: data/note.txt}
  name: {fn::pulumiResourceName: "${kept}"}
  type: {fn::pulumiResourceType: "${kept}"}
  place: $${${pulumi.organization}/${pulumi.project}/${pulumi.stack}}
  secret: {fn::secret: "${parts[0]}"}
  derived: Bearer ${token}
  opened: {fn::unsecret: {fn::length: "${token}"}}
"#;

fn functions_sandbox(program: &str) -> Sandbox {
    let sandbox = sandbox(program);
    sandbox.write("data/note.txt", "abc");
    sandbox.ok(&["config", "set", "--secret", "token", "quince-88"]);
    sandbox
}

#[test]
fn every_function_gives_its_result_and_secrets_stay_hidden() {
    let sandbox = functions_sandbox(FUNCTIONS);
    sandbox.ok(&["up", "--yes", "--diff"]).never_says("quince-88");
    assert_eq!(
        sandbox.outputs(),
        json!({
            "join": "a-b-c", "select": "c", "length": 3, "single": "only",
            "json": r#"{"a":[1.5,null],"b":"\u003cb\u003e"}"#,
            "encoded": "aGVsbG8=", "decoded": "hello",
            "sha1": "a9993e364706816aba3e25717850c26c9cd0d89d",
            "file": "abc", "fileBase64": "YWJj",
            "fileDigest": "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=",
            "name": "stash", "type": "pulumi:index:Stash", "place": "${organization/demo/dev}",
            "secret": "a", "derived": "Bearer quince-88", "opened": 9,
        })
    );
    let shown = sandbox.ok(&["stack", "output", "--json"]).json();
    assert_eq!([&shown["secret"], &shown["derived"]], ["[secret]"; 2]);
    assert!(sandbox.files_containing("quince-88").is_empty());
    sandbox.assert_clean();
    sandbox.write("data/note.txt", "changed");
    sandbox.run(&["preview", "--expect-no-changes"]).fails().says("files");
}

#[test]
fn remote_assets_and_archives_are_hashed_from_their_urls() {
    let sandbox = sandbox(
        "resources:
  remote:
    type: pulumi:Stash
    properties:
      input:
        - fn::remoteAsset: file://${pulumi.cwd}/note.txt
        - fn::remoteArchive: file://${pulumi.cwd}/empty.tar
",
    );
    sandbox.write("note.txt", "abc");
    sandbox.write("empty.tar", [0; 1024]);
    sandbox.ok(&["up", "--yes"]);
    let export = sandbox.export();
    let input = &export.resource("remote")["inputs"]["input"];
    assert_eq!(
        input[0]["hash"],
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
    assert_eq!(
        input[1]["hash"],
        "5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef"
    );
}

#[test]
fn a_data_source_reads_what_the_same_run_wrote() {
    let sandbox = sandbox(&on_terraform(
        &["local"],
        "variables:
  written:
    fn::invoke:
      function: local:getFile
      arguments: {filename: new.txt}
      options: {dependsOn: ['${note}']}
      return: content
  existing:
    fn::local:getFile: {filename: old.txt}
resources:
  note: {type: local:File, properties: {filename: new.txt, content: 'after ${existing.content}'}}
outputs:
  written: ${written}",
    ));
    sandbox.write("old.txt", "old");
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(sandbox.outputs(), json!({"written": "after old"}));
    sandbox.assert_clean();
}

#[test]
fn a_plain_output_of_another_stack_needs_no_passphrase_of_its_own() {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.write(
        "base/Pulumi.yaml",
        "name: base\nruntime: yaml\noutputs:\n  zone: north\n  token: {fn::secret: quince-88}\n",
    );
    sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", "first");
    sandbox.ok(&["-C", "base", "stack", "init", "dev"]);
    sandbox.ok(&["-C", "base", "up", "--yes"]);

    let program = |output: &str| {
        format!(
            "resources:
  base:
    type: pulumi:pulumi:StackReference
    properties: {{name: organization/base/dev}}
outputs:
  read: ${{base.outputs[\"{output}\"]}}
  older: {{fn::stackReference: [organization/base/dev, zone]}}
"
        )
    };
    sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", "second");
    sandbox.program(&program("zone"));
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.ok(&["up", "--yes"]);
    sandbox.program(&program("token"));
    (sandbox.run(&["up", "--yes"]).fails())
        .says("Pulumi.yaml:8:9")
        .says("base/dev")
        .says("`token`");
    assert_eq!(sandbox.outputs(), json!({"read": "north", "older": "north"}));
}

#[test]
fn a_program_in_its_own_folder_runs_there() {
    let sandbox = sandbox("main: infra\n");
    sandbox.write("infra/source.txt", "text");
    sandbox.write(
        "infra/Main.yaml",
        "resources:
  asset: {type: pulumi:Stash, properties: {input: {fn::fileAsset: source.txt}}}
outputs: {read: {fn::readFile: source.txt}}
",
    );
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(sandbox.outputs(), json!({"read": "text"}));
}

const OPTIONS: &str = r#"config:
  token: {type: string, secret: true}
variables:
  mixed: {plain: one, output: "${first.stdout}"}
resources:
  own:
    type: pulumi:providers:command
    options: {version: 1.0.0}
  first:
    type: command:local:Command
    properties: {create: echo first, environment: {TOKEN: "${token}"}}
    options: {additionalSecretOutputs: [stderr], ignoreChanges: [dir], hideDiffs: [create]}
  second:
    type: command:local:Command
    name: renamed
    properties:
      create: echo ${mixed.plain}
      triggers: ["${first.stdout}", 1.50, {fn::stringAsset: text}]
    options:
      provider: ${own}
      protect: true
      retainOnDelete: true
      customTimeouts: {create: 90s}
      replaceOnChanges: [create]
      replacementTrigger: ${first.stdout}
  child:
    type: command:local:Command
    properties: {create: echo child}
    options:
      parent: ${second}
      dependsOn: ["${first}"]
      deletedWith: ${second}
      replaceWith: ["${first}"]
outputs:
  printed: ${second.stdout}
  absent: ${second.dir}
"#;

/// What the program decides about each resource, in a form that two deployments can share.
fn declared(sandbox: &Sandbox) -> Vec<Json> {
    const FIELDS: &str = "urn custom inputs parent dependencies protect \
        retainOnDelete deletedWith replaceWith replacementTrigger replaceOnChanges ignoreChanges \
        hideDiff additionalSecretOutputs customTimeouts";
    let export = sandbox.ok(&["stack", "export", "--show-secrets"]).json();
    let summarize = |resource: &Json| {
        let mut fields: Json =
            FIELDS.split(' ').map(|field| (field, resource[field].clone())).collect();
        let provider =
            resource["provider"].as_str().and_then(|provider| provider.rsplit_once("::"));
        let by_property = resource["propertyDependencies"].as_object().into_iter().flatten();
        let by_property = by_property.filter(|(_, urns)| **urns != json!([]));
        fields["propertyDependencies"] =
            by_property.map(|(name, urns)| (name, urns.clone())).collect();
        fields["provider"] = provider.map(|(urn, _)| urn).into();
        fields
    };
    let resources = export["deployment"]["resources"].as_array().expect("a list of resources");
    let mut resources: Vec<Json> = resources.iter().map(summarize).collect();
    resources.sort_by_key(|resource| resource["urn"].to_string());
    resources
}

#[test]
fn a_program_registers_the_same_resources_as_under_pulumi() {
    let Some(peer) = tools::pulumi_peer() else { return };
    for program in [FUNCTIONS, OPTIONS] {
        let (mut ours, theirs) = (functions_sandbox(program), functions_sandbox(program));
        ours.prepend_path(peer.parent().expect("a folder"));
        ours.ok(&["up", "--yes", "--skip-preview"]);
        theirs.pulumi(&peer, &["up", "--yes", "--skip-preview", "--stack", "dev"]).run().succeeds();
        assert_eq!(ours.outputs(), theirs.outputs());
        let (ours, theirs) = (declared(&ours), declared(&theirs));
        assert_eq!(ours.len(), theirs.len());
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    }
}
