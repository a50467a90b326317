use std::sync::Arc;

use plumb_lang_yaml::{ImportedProgram, ImportedResource, full_resource_token, write_imported};
use plumb_state::ResourceState;
use plumb_value::{ProviderRef, Urn};

use crate::stage::{Stage, data, test_schema, thing, urn};

fn state(urn: Urn, inputs: &str) -> ResourceState {
    let mut state = ResourceState::new(urn.clone(), urn.type_token().into(), true);
    state.inputs = Arc::new(data(inputs).as_object().expect("an object").clone());
    state.parent = Some(Urn::root_stack("dev", "demo"));
    state
}

fn write(states: &[ResourceState]) -> ImportedProgram {
    let imported =
        states.iter().map(|state| ImportedResource { state, schema: Some(test_schema()) });
    write_imported(&imported.collect::<Vec<_>>())
}

#[test]
fn generated_code_gives_back_the_inputs_whatever_their_text() {
    let inputs = r#"{text: "a ${b} $$c\n  d: $", count: 12345678901234567890, names: ['007', 'no', '', 'null', '$'],
                     tags: {'${k}': '1.10', '<<': x}, value: [{'fn::readFile': a}, {'Fn::Secret': b}, {}, [], '1']}"#;
    let program = write(&[state(thing("a.b ${c}"), inputs)]);
    assert!(
        program.notes.is_empty() && program.text.contains("type: test:Thing"),
        "{}",
        program.text
    );
    let outcome = Stage::new(&program.text).ok();
    outcome.assert_inputs("a.b ${c}", inputs);
    outcome.assert_warnings(&[]);
}

#[test]
fn secrets_become_config_keys() {
    let inputs = "{password: quince1, tags: {key: {secret: quince2}}, __defaults: [], stale: 1}";
    let program = write(&[state(thing("db"), inputs)]);
    let notes = program.notes.to_string();
    assert!(!format!("{}{notes}", program.text).contains("quince"));
    assert!(
        notes.contains("plumb config set --secret db-tags-key")
            && notes.contains("`stale` is left out")
    );
    Stage::new(&program.text)
        .config("db-password", data("{secret: '1'}"))
        .config("db-tags-key", data("{secret: '2'}"))
        .ok()
        .assert_inputs("db", "{password: {secret: '1'}, tags: {key: {secret: '2'}}}");
}

#[test]
fn parent_provider_and_protection_become_options() {
    let parent = state(urn("test:storage/bucket:Bucket", "a.b"), "{size: 1}");
    let mut child = state(urn("test:storage/bucket:Bucket$test:index/thing:Thing", "a.b"), "{}");
    child.parent = Some(parent.urn.clone());
    child.provider = Some(ProviderRef::new(urn("pulumi:providers:test", "west"), Some("west-id")));
    child.protect = true;
    let program = write(&[parent, child.clone()]);
    assert!(program.notes.to_string().contains("as `west`"));
    let outcome =
        Stage::new(&format!("{}  west: {{type: pulumi:providers:test}}", program.text)).ok();
    let found = outcome.registrations.last().unwrap();
    assert_eq!((&*found.name, found.options.protect), ("a.b", Some(true)));
    assert_eq!((&found.options.parent, &found.options.provider), (&child.parent, &child.provider));
}

#[test]
fn a_short_type_name_expands_to_its_token() {
    let full = |token| full_resource_token(test_schema(), token);
    assert_eq!(full("test:storage:Bucket").unwrap(), "test:storage/bucket:Bucket");
    assert!(full("test:Bucket").unwrap_err().to_string().contains("`test:storage:Bucket`"));
}
