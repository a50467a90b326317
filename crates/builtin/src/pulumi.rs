//! The `pulumi` package: stack references and `Stash`.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, ConfigureRequest, CreateRequest, DeleteRequest, Diff, DiffRequest, InvokeRequest,
    ProviderResult, ProviderTraits, ReadPurpose, ReadRequest, Recovery, RemoteObject,
    UpdateRequest,
};
use plumb_ports::{Provider, RunContext};
use plumb_schema::{FunctionSchema, ObjectType, PackageSchema, Property, Type};
use plumb_state::Snapshot;
use plumb_value::{PropertyMap, Value};

use crate::change::{Comparison, given};
use crate::random;
use crate::schema::{BuiltinSchema, invalid, object, resource};

pub const PULUMI_PACKAGE: &str = "pulumi";

const STACK_REFERENCE: &str = "pulumi:pulumi:StackReference";
const STASH: &str = "pulumi:index:Stash";
const READ_OUTPUTS: &str = "pulumi:pulumi:readStackOutputs";
const READ_RESOURCE_OUTPUTS: &str = "pulumi:pulumi:readStackResourceOutputs";

/// Reads other stacks of the backend.
#[async_trait]
pub trait StackReader: Send + Sync {
    /// The state of the stack called `name`, which must exist. It takes no lock and never prompts:
    /// a secret that no key at hand opens stays `Value::Sealed`.
    async fn read(&self, name: &str) -> Result<Snapshot, Diagnostic>;
}

pub struct PulumiProvider {
    stacks: Arc<dyn StackReader>,
    schema: Arc<BuiltinSchema>,
}

impl PulumiProvider {
    pub fn new(stacks: Arc<dyn StackReader>) -> Self {
        PulumiProvider { stacks, schema: schema() }
    }

    async fn open<'a>(
        &self,
        name: &'a Value,
        key: &str,
    ) -> Result<(&'a str, Snapshot), Diagnostic> {
        let name = name.reveal().as_str().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| invalid(key, "must be the name of a stack"))?;
        Ok((name, self.stacks.read(name).await?))
    }

    async fn stack_outputs(&self, name: &Value) -> Result<PropertyMap, Diagnostic> {
        let (outputs, secret_names) = if name.contains_unknowns() {
            (Value::Unknown, Value::Unknown)
        } else {
            let (stack, snapshot) = self.open(name, "name").await?;
            let root = snapshot.root().map(|root| &*root.outputs);
            let outputs = guarded(root.unwrap_or(&PropertyMap::new()), &format!("stack `{stack}`"));
            let secrets = outputs.iter().filter(|(_, value)| value.contains_secrets());
            let names = Value::Array(secrets.map(|(key, _)| key.as_str().into()).collect());
            (outputs.into(), names)
        };
        Ok(properties([
            ("name", name.clone()),
            ("outputs", outputs),
            ("secretOutputNames", secret_names),
        ]))
    }

    async fn resource_outputs(&self, name: &Value) -> Result<PropertyMap, Diagnostic> {
        let (stack, snapshot) = self.open(name, "stackName").await?;
        let resources = snapshot.resources.iter().filter(|state| !state.delete).map(|state| {
            let outputs =
                guarded(&state.outputs, &format!("`{}` in stack `{stack}`", state.urn.name()));
            let entry =
                properties([("type", state.urn.type_token().into()), ("outputs", outputs.into())]);
            (state.urn.to_string(), entry.into())
        });
        Ok(properties([("name", name.clone()), ("outputs", Value::Object(resources.collect()))]))
    }
}

/// A copy in which each secret that could not be opened refuses whoever uses it.
fn guarded(outputs: &PropertyMap, owner: &str) -> PropertyMap {
    fn guard(value: &mut Value, output: &str, owner: &str) {
        match value {
            Value::Sealed(sealed) => {
                sealed.refusal = Some(format!(
                    "the output `{output}` of {owner} is a secret that cannot be decrypted here: \
                     that stack has another passphrase or key"
                ));
            }
            _ => value.for_each_child_mut(|child| guard(child, output, owner)),
        }
    }
    let mut outputs = outputs.clone();
    outputs.iter_mut().for_each(|(output, value)| guard(value, output, owner));
    outputs
}

fn properties<const N: usize>(entries: [(&str, Value); N]) -> PropertyMap {
    entries.map(|(key, value)| (key.to_owned(), value)).into()
}

fn value_of(properties: &PropertyMap, key: &str) -> Value {
    properties.get(key).cloned().unwrap_or_default()
}

#[async_trait]
impl Provider for PulumiProvider {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        Ok(self.schema.clone())
    }

    /// `pulumi:*` configuration is the engine's, and no concern of this provider.
    async fn check_config(&self, _request: CheckRequest) -> ProviderResult<PropertyMap> {
        Ok(PropertyMap::new())
    }

    async fn diff_config(&self, _request: DiffRequest) -> ProviderResult<Diff> {
        Ok(Diff { changed: Some(false), ..Diff::default() })
    }

    async fn configure(&self, _request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        Ok(ProviderTraits { supports_preview: true, ..ProviderTraits::default() })
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let mut problems = self.schema.check(request.urn.type_token(), &request.inputs);
        if request.urn.type_token() == STACK_REFERENCE && given(&request.inputs, "name").is_none() {
            problems.push(invalid("name", "is required"));
        }
        if problems.is_empty() {
            Ok(Arc::unwrap_or_clone(request.inputs))
        } else {
            Err(problems.into())
        }
    }

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let mut comparison = Comparison::new(&request.old_inputs, &request.inputs);
        match request.urn.type_token() {
            STASH => comparison.update_on("input"),
            STACK_REFERENCE if comparison.differs("name") => comparison.record("name", true),
            STACK_REFERENCE => {}
            other => return Err(self.schema.no_such(other).into()),
        }
        Ok(comparison.finish())
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject> {
        let outputs = match request.urn.type_token() {
            STASH => {
                let input = value_of(&request.inputs, "input");
                properties([("input", input.clone()), ("output", input)])
            }
            STACK_REFERENCE => self.stack_outputs(&value_of(&request.inputs, "name")).await?,
            other => return Err(self.schema.no_such(other).into()),
        };
        let id = (!request.preview).then(random::id).transpose()?;
        Ok(RemoteObject { id, outputs, ..RemoteObject::default() })
    }

    async fn recover_create(&self, _request: CreateRequest) -> ProviderResult<Recovery> {
        Ok(Recovery::Absent)
    }

    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>> {
        let outputs = match (request.urn.type_token(), request.purpose) {
            (STASH, ReadPurpose::Refresh) => Arc::unwrap_or_clone(request.outputs),
            (STACK_REFERENCE, ReadPurpose::Refresh | ReadPurpose::External) => {
                let id = request.id.as_str().into();
                let name = given(&request.inputs, "name").or(given(&request.outputs, "name"));
                self.stack_outputs(name.unwrap_or(&id)).await?
            }
            (token @ (STASH | STACK_REFERENCE), _) => {
                return Err(Diagnostic::error(format!("a `{token}` cannot be imported")).into());
            }
            (other, _) => return Err(self.schema.no_such(other).into()),
        };
        let inputs = Some(Arc::unwrap_or_clone(request.inputs));
        Ok(Some(RemoteObject { id: Some(request.id), outputs, inputs, ..RemoteObject::default() }))
    }

    async fn update(&self, request: UpdateRequest) -> ProviderResult<RemoteObject> {
        let DiffRequest { urn, inputs, old_outputs, .. } = request.change;
        let outputs = match urn.type_token() {
            STASH => {
                // A value that has become secret must not stay readable in its stashed copy.
                let (input, kept) = (value_of(&inputs, "input"), value_of(&old_outputs, "output"));
                let kept = if input.contains_secrets() && input.equivalent(&kept) {
                    input.clone()
                } else {
                    kept
                };
                properties([("input", input), ("output", kept)])
            }
            STACK_REFERENCE => self.stack_outputs(&value_of(&inputs, "name")).await?,
            other => return Err(self.schema.no_such(other).into()),
        };
        Ok(RemoteObject { outputs, ..RemoteObject::default() })
    }

    /// Both types exist only in the state.
    async fn delete(&self, _request: DeleteRequest) -> ProviderResult<()> {
        Ok(())
    }

    async fn invoke(
        &self,
        request: InvokeRequest,
        _context: &RunContext,
    ) -> ProviderResult<PropertyMap> {
        let problems = self.schema.check(&request.token, &request.arguments);
        if !problems.is_empty() {
            return Err(problems.into());
        }
        Ok(match request.token.as_str() {
            READ_OUTPUTS => self.stack_outputs(&value_of(&request.arguments, "name")).await?,
            READ_RESOURCE_OUTPUTS => {
                self.resource_outputs(&value_of(&request.arguments, "stackName")).await?
            }
            other => return Err(self.schema.no_such(other).into()),
        })
    }
}

fn schema() -> Arc<BuiltinSchema> {
    const STACK_NAME: &str = "The other stack, as `organization/<project>/<stack>`.";
    let (string, any_map) = (
        || Property::required(Type::String),
        || Property::required(Type::Map(Box::new(Type::Any))),
    );
    let stack_outputs = object([
        ("name", string(), STACK_NAME),
        ("outputs", any_map(), "The stack's outputs."),
        (
            "secretOutputNames",
            Property::required(Type::Array(Box::new(Type::String))),
            "The outputs that contain secrets, sorted.",
        ),
    ]);
    let resource_outputs = object([
        ("name", string(), STACK_NAME),
        ("outputs", any_map(), "The `type` and `outputs` of each resource, by URN."),
    ]);
    let function = |token: &str, argument, returns: ObjectType, description: &str| FunctionSchema {
        token: token.into(),
        inputs: object([(argument, string(), STACK_NAME)]),
        returns: Type::Object(Arc::new(returns)),
        deprecation: None,
        description: Some(description.into()),
    };
    // A YAML program may leave `name` out, to mean the resource's own name.
    let name = object([("name", Property::optional(Type::String), STACK_NAME)]);
    let mut reference = resource(
        STACK_REFERENCE,
        "The outputs of another stack.",
        name.clone(),
        stack_outputs.clone(),
    );
    reference.state_inputs = Some(name);
    let stash = resource(
        STASH,
        "Keeps the first value that it is given.",
        object([("input", Property::required(Type::Any), "The latest value.")]),
        object([("output", Property::required(Type::Any), "The value given at creation.")]),
    );
    let functions = vec![
        function(READ_OUTPUTS, "name", stack_outputs, "Reads the outputs of another stack."),
        function(
            READ_RESOURCE_OUTPUTS,
            "stackName",
            resource_outputs,
            "Reads the outputs of another stack's resources.",
        ),
    ];
    BuiltinSchema::new(PULUMI_PACKAGE, vec![reference, stash], functions)
}
