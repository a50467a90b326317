use std::sync::Arc;

use async_trait::async_trait;
use plumb_builtin::{PulumiProvider, StackReader};
use plumb_diag::Diagnostic;
use plumb_model::ReadPurpose;
use plumb_state::{ResourceState, Snapshot};
use plumb_value::{ROOT_STACK_TYPE, Sealed, Urn, Value};

use crate::{Subject, assert_fails, properties, secret};

struct Base;

#[async_trait]
impl StackReader for Base {
    async fn read(&self, name: &str) -> Result<Snapshot, Diagnostic> {
        if name != "organization/base/dev" {
            return Err(Diagnostic::error("unknown stack"));
        }
        let mut outputs =
            Arc::unwrap_or_clone(properties("zone: north, db: {password: {secret: pear}}"));
        let sealed = Value::Sealed(Box::new(Sealed { ciphertext: "v1:x".into(), refusal: None }));
        outputs.insert("token".into(), Value::Array(vec![sealed]));
        let root = ResourceState {
            outputs: Arc::new(outputs),
            ..ResourceState::new(Urn::root_stack("dev", "base"), ROOT_STACK_TYPE.into(), false)
        };
        Ok(Snapshot { resources: vec![Arc::new(root)], ..Snapshot::default() })
    }
}

fn subject(token: &str) -> Subject {
    Subject::new(token, |_| Box::new(PulumiProvider::new(Arc::new(Base))))
}

#[tokio::test]
async fn a_reference_lists_secret_outputs_and_guards_those_it_cannot_open() {
    let references = subject("pulumi:pulumi:StackReference");
    let name = properties("name: organization/base/dev");
    let read = references.read(ReadPurpose::External, "id", &name).await.unwrap().unwrap().outputs;
    assert_eq!(read["secretOutputNames"], Value::Array(vec!["db".into(), "token".into()]));
    let outputs = read["outputs"].as_object().unwrap();
    assert_eq!(outputs["zone"], "north".into());
    assert_eq!(outputs["db"].as_object().unwrap()["password"], secret("pear"));
    let Some(Value::Sealed(sealed)) = outputs["token"].find(&Value::is_secret) else {
        panic!("not sealed")
    };
    assert!(sealed.refusal.as_ref().unwrap().contains("`token` of stack `organization/base/dev`"));
    assert_fails(references.create("name: other").await, "unknown stack");
    assert_fails(references.read(ReadPurpose::Import, "id", &name).await, "cannot be imported");
}

#[tokio::test]
async fn a_stash_keeps_its_first_value() {
    let stashes = subject("pulumi:index:Stash");
    let made = stashes.create("input: first").await.unwrap();
    assert!(!stashes.diff(&made, "input: second").await.replaces());
    let updated = stashes.update(&made, "input: second").await.unwrap();
    assert_eq!(updated.outputs, *properties("input: second, output: first"));
    assert_eq!(
        stashes.update(&made, "input: {secret: first}").await.unwrap().outputs["output"],
        secret("first")
    );
    assert_fails(stashes.check("").await, "`input` is required");
}
