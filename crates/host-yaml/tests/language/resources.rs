use plumb_model::{Alias, AliasParent, AliasSpec, PackageSpec, ResourceKind, parse_version};
use plumb_state::CustomTimeouts;
use plumb_value::{OutputValue, PropertyPath, ProviderRef, Urn, Value};

use crate::stage::{Outcome, REFUSAL, Stage, data, rejected, run, thing, urn};

fn paths(paths: &[PropertyPath]) -> Vec<String> {
    paths.iter().map(PropertyPath::to_string).collect()
}

fn provider(name: &str) -> ProviderRef {
    ProviderRef::new(urn("pulumi:providers:test", name), Some(&format!("{name}-id")))
}

fn version(outcome: &Outcome, name: &str) -> Option<String> {
    Some(outcome.resource(name).options.package.as_ref()?.version.as_ref()?.to_string())
}

#[test]
fn the_root_stack_comes_first_and_is_the_default_parent() {
    let outcome = run("resources: {a: {type: test:Thing}}");
    let [stack, a] = &outcome.registrations[..] else { panic!("two registrations") };
    assert_eq!((stack.type_token.as_str(), &*stack.name), ("pulumi:pulumi:Stack", "demo-dev"));
    assert_eq!((&stack.kind, &stack.options.parent), (&ResourceKind::Component, &None));
    assert_eq!(a.options.parent, Some(Urn::root_stack("dev", "demo")));
    assert_eq!((a.type_token.as_str(), &a.options.package), ("test:index/thing:Thing", &None));
}

#[test]
fn every_option_reaches_the_registration() {
    let outcome = run("
resources:
  a: {type: test:Thing}
  b: {type: test:Thing}
  c: {type: test:Thing}
  all:
    type: test:Thing
    options:
      parent: ${a}
      dependsOn: ['${b}']
      deletedWith: ${a}
      replaceWith: ['${b}']
      replacementTrigger: ['${c.id}']
      protect: true
      retainOnDelete: false
      deleteBeforeReplace: false
      import: 0042
      ignoreChanges: [text]
      replaceOnChanges: ['tags.*']
      hideDiffs: [names]
      additionalSecretOutputs: [address]
      customTimeouts: {create: 1m, update: 2s, delete: 1h, read: '${pause}'}
      aliases:
        - urn:pulumi:dev::demo::test:index/thing:Thing::older
        - {urn: '${b.urn}'}
        - {name: old, type: 'a:b:C', stack: s, project: p, parent: '${b}'}
        - {noParent: true}
variables: {pause: 500ms}
");
    let options = &outcome.resource("all").options;
    assert_eq!((&options.parent, &options.deleted_with), (&Some(thing("a")), &Some(thing("a"))));
    assert_eq!(options.dependencies, [thing("b"), thing("c")]);
    assert_eq!(options.replace_with, [thing("b")]);
    assert_eq!(options.replacement_trigger, data("[c-id]"));
    let flags = (options.protect, options.retain_on_delete, options.delete_before_replace);
    assert_eq!(flags, (Some(true), Some(false), Some(false)));
    assert_eq!(options.import_id.as_deref(), Some("0042"));
    let lists = [&options.ignore_changes, &options.replace_on_changes, &options.hide_diffs];
    assert_eq!(lists.map(|list| paths(list)), [["text"], ["tags[*]"], ["names"]]);
    assert_eq!(options.additional_secret_outputs, ["address"]);
    assert_eq!(
        options.custom_timeouts,
        CustomTimeouts { create: 60.0, update: 2.0, delete: 3600.0, read: 0.5 }
    );
    let spec = AliasSpec {
        name: Some("old".into()),
        type_token: Some("a:b:C".into()),
        stack: Some("s".into()),
        project: Some("p".into()),
        parent: AliasParent::Urn(thing("b")),
    };
    let orphan = AliasSpec { parent: AliasParent::None, ..AliasSpec::default() };
    assert_eq!(
        options.aliases,
        [
            Alias::Urn(thing("older")),
            Alias::Urn(thing("b")),
            Alias::Spec(spec),
            Alias::Spec(orphan)
        ]
    );
    let unset = &outcome.resource("a").options;
    assert_eq!(
        (unset.protect, unset.retain_on_delete, unset.delete_before_replace),
        (None, None, None)
    );
}

#[test]
fn an_option_that_a_preview_cannot_know_is_an_error() {
    let outcome = Stage::new(
        "
resources:
  a: {type: test:Thing}
  b: {type: test:Thing, options: {import: '${a.id}'}}
",
    )
    .preview()
    .play();
    outcome.assert_errors(&[&["`import` is not known"]]);
    assert_eq!(outcome.waves, [["demo-dev"], ["a"]]);
}

#[test]
fn the_schema_adds_constants_secrets_replacements_and_aliases() {
    let outcome = run("
resources:
  b: {type: test:storage:Bucket, properties: {size: 1}}
  t: {type: test:Thing, properties: {password: 0123}}
");
    outcome.assert_inputs("b", "{size: 1, kind: Bucket}");
    outcome.assert_inputs("t", "{password: {secret: '0123'}}");
    let options = &outcome.resource("b").options;
    assert_eq!(options.additional_secret_outputs, ["accessKey"]);
    assert_eq!(paths(&options.replace_on_changes), ["rules[*].zone", "size"]);
    let alias =
        AliasSpec { type_token: Some("test:storage/pail:Pail".into()), ..AliasSpec::default() };
    assert_eq!(options.aliases, [Alias::Spec(alias)]);
}

#[test]
fn each_property_depends_on_what_pulumi_makes_it_depend_on() {
    let outcome = run("
variables: {mixed: {plain: x, output: '${a.id}'}}
resources:
  a: {type: test:Thing}
  b: {type: test:Thing}
  c:
    type: test:Thing
    properties: {text: '${mixed.plain}', names: ['${b.id}', '${a.id}', '${b.urn}'], count: 1}
");
    let dependencies = &outcome.resource("c").property_dependencies;
    assert_eq!(dependencies["text"], [thing("a")]);
    assert_eq!(dependencies["names"], [thing("a"), thing("b")]);
    assert_eq!(dependencies["count"], []);
}

#[test]
fn properties_may_be_an_expression() {
    let program = "
variables: {shared: {text: 007}}
resources:
  a: {type: test:Thing, properties: {value: {size: 2}}}
  b: {type: test:Thing, properties: '${shared}'}
  c: {type: test:storage:Bucket, properties: '${a.value}'}
";
    let outcome = run(program);
    outcome.assert_inputs("b", "{text: '007'}");
    outcome.assert_inputs("c", "{size: 2, kind: Bucket}");
    assert_eq!(outcome.resource("c").property_dependencies["size"], [thing("a")]);
    let unknown = Stage::new(&program.replace("{value: {size: 2}}", "{}")).preview().ok();
    unknown.assert_inputs("c", "{size: '?', kind: Bucket}");
}

#[test]
fn providers_come_from_the_option_the_default_or_the_parent() {
    let outcome = run("
variables:
  direct: {fn::test:getEcho: {text: a}}
  nested: [{fn::test:getEcho: {text: b}}]
resources:
  implicit: {type: test:Thing}
  explicit: {type: test:Thing, options: {provider: '${other}'}}
  usual:
    type: pulumi:providers:test
    defaultProvider: true
    properties: {region: north}
    options: {version: 2.0.0, envVarMappings: {MINE: THEIRS}}
  other: {type: pulumi:providers:test}
outputs: {region: '${usual.region}'}
");
    assert_eq!(outcome.resource("implicit").options.provider, Some(provider("usual")));
    assert_eq!(outcome.resource("explicit").options.provider, Some(provider("other")));
    assert_eq!(version(&outcome, "implicit").as_deref(), Some("2.0.0"));
    let usual = &outcome.resource("usual").options;
    assert_eq!(usual.package.as_ref().unwrap().environment_mappings["MINE"], "THEIRS");
    let providers: Vec<_> = outcome.invocations.iter().map(|call| call.provider.clone()).collect();
    assert_eq!(providers, [None, Some(provider("usual"))]);
    outcome.assert_warnings(&[&["does not use the default provider `usual`"]]);
    outcome.assert_outputs("region: north");

    let outcome = run("
resources:
  p: {type: pulumi:providers:test}
  site: {type: test:Site, options: {providers: ['${p}']}}
  child: {type: test:Thing, options: {parent: '${site}'}}
");
    assert_eq!(outcome.resource("site").options.providers["test"], provider("p"));
    assert_eq!(outcome.resource("child").options.provider, Some(provider("p")));
}

#[test]
fn a_package_keeps_the_version_of_its_declaration_or_first_use() {
    let program = "
resources:
  first: {type: test:Thing, options: {version: v1.2, pluginDownloadURL: 'http://127.0.0.1/p'}}
  bare: {type: test:Thing}
  other: {type: test:Thing, options: {version: 3.0.0}}
";
    let versions =
        |outcome: &Outcome| ["first", "bare", "other"].map(|name| version(outcome, name).unwrap());
    assert_eq!(versions(&run(program)), ["1.2.0", "1.2.0", "3.0.0"]);
    let mut stage = Stage::new(program);
    let declared =
        PackageSpec { version: parse_version("9.0.0").ok(), ..PackageSpec::named("test") };
    stage.settings.packages.insert("test".into(), declared);
    assert_eq!(versions(&stage.ok()), ["1.2.0", "9.0.0", "3.0.0"]);
    assert_eq!(stage.load().unwrap().required_packages().unwrap().len(), 2);

    rejected(
        "
resources:
  p: {type: pulumi:providers:test, defaultProvider: true}
  a: {type: test:Thing, options: {version: 1.0.0}}
",
    )
    .assert_errors(&[&["default provider `p` has another plugin"]]);
}

#[test]
fn a_remote_component_gets_output_values_and_its_children_can_be_read() {
    let outcome = run("
resources:
  a: {type: test:Thing}
  site: {type: test:Site, properties: {value: [plain, '${a.id}']}}
outputs: {child: ['${site.child.id}', '${site.child.address}']}
");
    let site = outcome.resource("site");
    let output = OutputValue { value: "a-id".into(), dependencies: vec![thing("a")] };
    assert_eq!(site.kind, ResourceKind::RemoteComponent);
    assert_eq!(site.inputs["value"], vec!["plain".into(), Value::Output(output.into())].into());
    outcome.assert_outputs("child: [inner-id, inner.example]");
}

#[test]
fn get_reads_a_resource_by_an_id_that_may_be_unknown() {
    let program = "
resources:
  a: {type: test:Thing}
  fixed: {type: test:storage:Bucket, get: {id: 007, state: {size: 1}}}
  later: {type: test:Thing, get: {id: '${a.id}'}, options: {protect: true}}
";
    let outcome = Stage::new(program).preview().ok();
    assert_eq!(outcome.resource("fixed").kind, ResourceKind::External { id: Some("007".into()) });
    assert_eq!(outcome.resource("later").kind, ResourceKind::External { id: None });
    outcome.assert_inputs("fixed", "{size: 1}");
    assert!(outcome.resource("fixed").options.aliases.is_empty());
    outcome.assert_warnings(&[&["`protect` has no effect"]]);
}

#[test]
fn a_stack_reference_serves_plain_outputs_beside_one_that_it_cannot_open() {
    let outcome = run(r#"
variables: {held: '${base.outputs}', unused: '${held.token}'}
resources:
  base: {type: pulumi:pulumi:StackReference, properties: {name: organization/base/dev}}
  prod: {type: pulumi:pulumi:StackReference}
outputs:
  zones: ['${base.outputs["zone"]}', '${held.zone}', {fn::stackReference: [older, zone]}]
  typo: ['${prod.outputs.zome}']
"#);
    outcome.assert_outputs("{zones: [north, north, north], typo: [null]}");
    outcome.assert_warnings(&[&["deprecated"], &["no output `zome`", "did you mean `zone`?"]]);
    for (name, id) in [("base", "organization/base/dev"), ("prod", "prod"), ("older", "older")] {
        assert_eq!(outcome.resource(name).kind, ResourceKind::External { id: Some(id.into()) });
        outcome.assert_inputs(name, &format!("name: {id}"));
    }
}

#[test]
fn every_use_of_an_output_that_cannot_be_opened_fails_with_the_reason() {
    for usage in [
        "'${base.outputs.token}'",
        "'${base.outputs}'",
        "'a ${base.outputs.token}'",
        "'a ${base.outputs}'",
        "'${base.outputs.token.inner}'",
        "{fn::toJSON: '${base.outputs}'}",
        "{fn::unsecret: '${base.outputs.token}'}",
        "{fn::length: '${base.outputs.token}'}",
        "{fn::test:single: {text: '${base.outputs.token}'}}",
    ] {
        let outcome = Stage::new(&format!(
            "resources:\n  base: {{type: pulumi:pulumi:StackReference}}\n  \
             user: {{type: test:Thing, properties: {{value: {usage}}}}}"
        ))
        .play();
        outcome.assert_errors(&[&["Pulumi.yaml:5:", REFUSAL]]);
        assert_eq!(outcome.waves, [["demo-dev"], ["base"]], "{usage}");
        assert!(outcome.invocations.is_empty());
    }
}

#[test]
fn a_providers_complaint_can_be_traced_to_its_line() {
    let outcome = run("
resources:
  a:
    type: test:Thing
    properties:
      rules:
        - port: 1
");
    let locate = |path: &str| {
        outcome.resource("a").source.locate(path.parse().ok().as_ref()).unwrap().to_string()
    };
    assert_eq!(
        ["rules[0].port", "rules[3]", "text"].map(locate),
        ["Pulumi.yaml:8:11", "Pulumi.yaml:7:7", "Pulumi.yaml:4:3"]
    );
}
