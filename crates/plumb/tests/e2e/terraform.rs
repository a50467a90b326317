//! Whole stacks on real Terraform providers.

use plumb_testkit::{Json, Sandbox, Signal, json, tools};

fn project(providers: &[&str], body: &str) -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    write(&sandbox, providers, body);
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox
}

fn write(sandbox: &Sandbox, providers: &[&str], body: &str) {
    sandbox.program(&format!("{}{body}", tools::terraform_packages(providers)));
}

#[track_caller]
fn edit(sandbox: &Sandbox, from: &str, to: &str) {
    let program = sandbox.read("Pulumi.yaml");
    assert!(program.contains(from), "the program has no `{from}`");
    sandbox.write("Pulumi.yaml", program.replace(from, to));
}

/// The planned steps other than `same`, as "op name", in order.
#[track_caller]
fn steps(sandbox: &Sandbox) -> Vec<String> {
    let plan = sandbox.ok(&["preview", "--json", "--show-replacement-steps"]).json();
    let describe = |step: &Json| {
        let name = step["urn"].as_str()?.rsplit("::").next()?;
        Some(format!("{} {name}", step["op"].as_str().filter(|op| *op != "same")?))
    };
    plan["steps"].as_array().into_iter().flatten().filter_map(describe).collect()
}

#[test]
fn a_mixed_stack_goes_up_is_updated_is_replaced_and_comes_down() {
    let body = "
resources:
  suffix:
    type: random:Id
    properties: {byteLength: 4, keepers: {gen: a}}
  key:
    type: tls:PrivateKey
    properties: {algorithm: ED25519}
  cert:
    type: tls:SelfSignedCert
    properties:
      privateKeyPem: ${key.privateKeyPem}
      validityPeriodHours: 100
      earlyRenewalHours: 1
      allowedUses: [server_auth]
      subjects: [{commonName: example.test}]
  pem:
    type: local:File
    properties: {filename: cert.pem, content: '${cert.certPem}'}
  name:
    type: local:File
    properties: {filename: name.txt, content: 'site-${suffix.hex}'}
  copy:
    type: host:File
    properties: {path: copy.txt, content: '${name.content}'}
outputs:
  hex: ${suffix.hex}
";
    let sandbox = project(&["random", "tls", "local"], body);
    sandbox.ok(&["up", "--yes"]).never_says("PRIVATE KEY");
    let site = || format!("site-{}", sandbox.outputs()["hex"].as_str().unwrap());
    let (first_site, certificate) = (site(), sandbox.read("cert.pem"));
    assert_eq!(sandbox.read("copy.txt"), first_site);
    assert!(sandbox.files_containing("PRIVATE KEY").is_empty());
    sandbox.assert_clean();
    sandbox.ok(&["refresh", "--yes", "--expect-no-changes"]);

    edit(&sandbox, "earlyRenewalHours: 1", "earlyRenewalHours: 2");
    assert_eq!(steps(&sandbox), ["update cert"]);
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(sandbox.read("cert.pem"), certificate);

    edit(&sandbox, "gen: a", "gen: b");
    sandbox.ok(&["up", "--yes"]);
    assert_ne!(site(), first_site);
    assert_eq!([sandbox.read("name.txt"), sandbox.read("copy.txt")], [site(), site()]);
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);

    sandbox.ok(&["destroy", "--yes"]);
    assert!(["cert.pem", "name.txt", "copy.txt"].iter().all(|file| !sandbox.exists(file)));
    sandbox.assert_no_processes();
}

#[test]
fn faults_in_a_program_are_reported_at_their_lines_and_change_nothing() {
    let body = "resources:
  suffix:
    type: random:Id
    properties: {byte_length: 4}
";
    let sandbox = project(&["random"], body);
    sandbox.run(&["up", "--yes"]).fails().says("Pulumi.yaml:").says("byteLength");

    let body = "resources:
  note:
    type: local:File
    properties:
      filename: note.txt
      content: hi
      filePermission: '99'
";
    write(&sandbox, &["local"], body);
    let line = sandbox.read("Pulumi.yaml").lines().count();
    sandbox
        .run(&["up", "--yes"])
        .fails()
        .says(&format!("Pulumi.yaml:{line}:"))
        .says("`filePermission`");
    assert!(!sandbox.exists("note.txt"));

    edit(&sandbox, "hashicorp/local", "hashicorp/locale");
    sandbox
        .run(&["up", "--yes"])
        .fails()
        .says("Pulumi.yaml:")
        .says("is not installed")
        .says("PLUMB_TF_MIRROR");
    assert!(sandbox.export().names().is_empty());
}

#[test]
fn a_secret_stays_hidden_wherever_a_provider_copies_it() {
    let body = "
config:
  word: {type: string, secret: true}
resources:
  pet:
    type: random:Pet
    properties: {prefix: '${word}'}
  tag:
    type: random:Id
    properties: {byteLength: 2, prefix: '${pet.id}'}
outputs:
  pet: ${pet.id}
  hex: ${tag.hex}
";
    let sandbox = project(&["random"], body);
    sandbox.ok(&["config", "set", "--secret", "word", "quince-88"]);
    sandbox.ok(&["up", "--yes", "--diff"]).never_says("quince-88");
    sandbox.ok(&["refresh", "--yes", "--diff", "--expect-no-changes"]).never_says("quince-88");
    assert_eq!(sandbox.files_containing("quince-88"), [] as [std::path::PathBuf; 0]);
    let outputs = sandbox.outputs();
    let pet = outputs["pet"].as_str().unwrap();
    assert!(
        pet.starts_with("quince-88-") && outputs["hex"].as_str().unwrap().starts_with(pet),
        "{outputs}"
    );
    sandbox.assert_clean();
}

const BANNER: &str = "
resources:
  banner:
    type: local:File
    properties: {filename: banner.txt, content: welcome}
";

#[test]
fn a_replacement_at_one_path_deletes_first_and_keeps_the_file() {
    let sandbox = project(&["local"], BANNER);
    sandbox.ok(&["up", "--yes"]);
    edit(&sandbox, "welcome", "hello");
    assert_eq!(
        steps(&sandbox),
        ["delete-replaced banner", "replace banner", "create-replacement banner"]
    );
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(sandbox.read("banner.txt"), "hello");
    sandbox.assert_clean();
}

#[test]
fn a_rename_with_no_alias_does_not_lose_the_file() {
    let sandbox = project(&["local"], BANNER);
    sandbox.ok(&["up", "--yes"]);
    edit(&sandbox, "  banner:", "  greeting:");
    sandbox.ok(&["up", "--yes"]).says("alias");
    assert_eq!(sandbox.read("banner.txt"), "welcome");
    sandbox.assert_clean();
}

#[test]
fn a_file_that_was_deleted_and_not_recreated_is_created_by_the_next_run() {
    let sandbox = project(&["local"], BANNER);
    sandbox.ok(&["up", "--yes"]);
    sandbox.write("wall", "");
    edit(&sandbox, "banner.txt", "wall/banner.txt");
    sandbox.run(&["up", "--yes"]).fails();
    sandbox.run(&["up", "--yes"]).fails();
    assert!(!sandbox.exists("banner.txt"));

    edit(&sandbox, "wall/banner.txt", "banner.txt");
    let planned = steps(&sandbox);
    assert!(planned.iter().any(|step| step.starts_with("create")), "{planned:?}");
    assert!(!planned.iter().any(|step| step.starts_with("delete")), "{planned:?}");
    sandbox.ok(&["up", "--yes"]);
    assert_eq!(sandbox.read("banner.txt"), "welcome");
    sandbox.assert_clean();
}

#[test]
fn protection_refuses_a_replacement_before_any_damage() {
    for (on_core, on_leaf) in [(true, false), (false, true)] {
        let body = format!(
            "
resources:
  core:
    type: random:Pet
    properties: {{keepers: {{gen: a}}}}
    options: {{protect: {on_core}, deleteBeforeReplace: true}}
  leaf:
    type: local:File
    properties: {{filename: leaf.txt, content: '${{core.id}}'}}
    options: {{protect: {on_leaf}}}
"
        );
        let sandbox = project(&["random", "local"], &body);
        sandbox.ok(&["up", "--yes"]);
        let (before, content) = (sandbox.export(), sandbox.read("leaf.txt"));
        edit(&sandbox, "gen: a", "gen: b");
        sandbox.run(&["up", "--yes", "--skip-preview"]).fails().says("core").says("keepers");
        assert_eq!(sandbox.read("leaf.txt"), content);
        for name in ["core", "leaf"] {
            assert_eq!(sandbox.export().resource(name), before.resource(name));
        }
    }
}

const PAUSE: &str = "
resources:
  early:
    type: local:File
    properties: {filename: early.txt, content: one}
  pause:
    type: time:Sleep
    properties: {createDuration: 1h}
    options: {dependsOn: ['${early}']}
  late:
    type: local:File
    properties: {filename: late.txt, content: two}
    options: {dependsOn: ['${pause}']}
";

fn is_pausing(sandbox: &Sandbox) -> bool {
    let export = sandbox.export();
    export
        .pending_operations()
        .iter()
        .any(|pending| pending["resource"]["type"] == "time:index/sleep:Sleep")
}

#[test]
fn a_killed_run_leaves_no_provider_and_the_next_one_finishes() {
    let sandbox = project(&["local", "time"], PAUSE);
    let mut up = sandbox.spawn(&["up", "--yes", "--skip-preview"]);
    up.wait_until("the pause", || is_pausing(&sandbox));
    up.signal(Signal::KILL);
    up.wait();
    sandbox.assert_no_processes();
    assert_eq!(sandbox.export().names(), ["early"]);
    assert!(is_pausing(&sandbox));

    let early = sandbox.export().resource("early").clone();
    edit(&sandbox, "1h", "1ms");
    sandbox.ok(&["up", "--yes"]).says("pause");
    assert_eq!(sandbox.export().resource("early"), &early);
    assert_eq!(sandbox.read("late.txt"), "two");
    sandbox.assert_clean();
}

#[test]
fn a_provider_that_dies_is_named_and_its_create_stays_pending() {
    let sandbox = project(&["local", "time"], PAUSE);
    let mut up = sandbox.spawn(&["up", "--yes", "--skip-preview"]);
    up.wait_until("the pause", || is_pausing(&sandbox));
    let processes = sandbox.processes();
    let provider =
        processes.iter().find(|process| process.command.contains("terraform-provider-time"));
    provider.unwrap().signal(Signal::KILL);
    up.wait().fails().says("hashicorp/time").says("crashed").says("pause");
    sandbox.export().assert_valid();
    assert_eq!(sandbox.export().names(), ["early"]);
}

#[test]
fn an_import_under_another_spelling_of_its_id_happens_once() {
    let body = "
resources:
  slot:
    type: random:Integer
    properties: {min: 1, max: 99}
    options: {import: '42,1,99'}
outputs:
  result: ${slot.result}
";
    let sandbox = project(&["random"], body);
    sandbox.ok(&["up", "--yes"]);
    for command in ["up", "refresh", "up"] {
        sandbox.ok(&[command, "--yes", "--expect-no-changes"]);
    }
    assert_eq!(sandbox.outputs(), json!({"result": 42}));
}

#[test]
fn importing_an_object_that_a_resource_manages_names_that_resource() {
    let sandbox = project(&["random"], "");
    let import = |name, id| sandbox.ok(&["import", "random:Integer", name, id, "--yes"]).text();
    let warning = "`first` has the same type and ID";
    assert!(!import("first", "42,1,99").contains(warning));
    assert!(!import("other", "43,1,99").contains(warning));
    assert!(import("twin", "42,1,99").contains(warning));
}

#[test]
fn a_refresh_that_loses_a_parent_keeps_its_child() {
    let body = "
resources:
  outer:
    type: local:File
    properties: {filename: outer.txt, content: o}
  inner:
    type: local:File
    properties: {filename: inner.txt, content: i}
    options: {parent: '${outer}'}
";
    let sandbox = project(&["local"], body);
    sandbox.ok(&["up", "--yes"]);
    std::fs::remove_file(sandbox.path("outer.txt")).unwrap();
    sandbox.ok(&["refresh", "--yes"]);
    sandbox.export().assert_valid();
    assert_eq!(sandbox.export().names(), ["inner"]);
    assert_eq!(steps(&sandbox), ["create outer"]);
    sandbox.ok(&["up", "--yes"]);
    assert_eq!([sandbox.read("outer.txt"), sandbox.read("inner.txt")], ["o", "i"]);
    sandbox.assert_clean();
}

#[test]
fn a_protocol_6_data_source_runs_with_the_stacks_configuration() {
    let body = "
variables:
  rendered:
    fn::invoke:
      function: helm:getTemplate
      arguments: {name: demo, chart: ./chart, sets: [{name: greeting, value: hello}]}
outputs:
  manifest: ${rendered.manifest}
";
    let sandbox = project(&["helm"], body);
    sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 0.1.0\n");
    sandbox.write(
        "chart/templates/map.yaml",
        "kind: ConfigMap\ndata: {greeting: {{ .Values.greeting }}}\n",
    );
    let cluster = json!({"host": format!("http://127.0.0.1:{}", plumb_testkit::free_port())});
    sandbox.ok(&["config", "set", "helm:kubernetes", &cluster.to_string()]);
    sandbox.ok(&["config", "set", "helm:burstLimit", "many"]);
    sandbox.run(&["preview"]).fails().says("`burstLimit` must be a number");
    sandbox.ok(&["config", "set", "helm:burstLimit", "50"]);
    sandbox.ok(&["up", "--yes"]);
    assert!(sandbox.outputs()["manifest"].as_str().unwrap().contains("greeting: hello"));
    sandbox.assert_clean();
}

#[test]
fn provider_logs_show_only_on_request() {
    let sandbox = project(&["local"], BANNER);
    sandbox.ok(&["preview"]).never_says("@level");
    sandbox.plumb(&["preview"]).env("TF_LOG", "debug").run().succeeds().says("@level");
}
