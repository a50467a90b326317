//! The engine's view of a plugin.

use std::sync::Arc;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, ConfigureRequest, ConstructRequest, Constructed, CreateRequest, DeleteRequest,
    Diff, DiffRequest, Extension, InvokeRequest, ProviderResult, ProviderTraits, ReadPurpose,
    ReadRequest, RemoteObject, UpdateRequest,
};
use plumb_ports::{Provider, RunContext};
use plumb_proto::pulumirpc as rpc;
use plumb_schema::PackageSchema;
use plumb_value::{PropertyMap, PropertyPath, Value};
use prost::bytes::Bytes;

use crate::connection::{Call, Effect};
use crate::plugin::{Capabilities, Plugin};
use crate::reply::{Asked, Reported};
use crate::wire::{Accepts, Encoding, Unknowns, WireError};
use crate::{config, diff, restore, status};

#[async_trait]
impl Provider for Plugin {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        Ok(Plugin::schema(self).await?)
    }

    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let call = Call("CheckConfig", Effect::None);
        let message = check_message(&request, config_encoding())?;
        let mut client = self.connection.client();
        match self.connection.answer(call, client.check_config(message)).await? {
            Ok(reply) => self.checked(call, reply, request, false),
            Err(status) if status::lacks_config_call(&self.package, &status) => {
                Ok(Arc::unwrap_or_clone(request.inputs))
            }
            Err(status) => Err(self.connection.refusal(call, &status).await),
        }
    }

    async fn diff_config(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let call = Call("DiffConfig", Effect::None);
        let message =
            rpc::DiffRequest { id: String::new(), ..diff_message(&request, config_encoding())? };
        let mut client = self.connection.client();
        match self.connection.answer(call, client.diff_config(message)).await? {
            Ok(reply) => {
                diff::from_reply(reply).map_err(|cause| self.connection.violation(call, cause))
            }
            Err(status) if status::lacks_config_call(&self.package, &status) => Ok(Diff::default()),
            Err(status) => Err(self.connection.refusal(call, &status).await),
        }
    }

    async fn configure(&self, request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        // Pulumi sends these two here to every provider. Those too old for them read `variables`.
        let accepts = Accepts { secrets: true, resources: true, outputs: false, ..self.accepts() };
        let message = rpc::ConfigureRequest {
            args: Encoding::new(accepts).properties(&request.inputs)?,
            variables: config::variables(&self.package, &request.inputs),
            accept_secrets: true,
            accept_resources: true,
            sends_old_inputs: true,
            sends_old_inputs_to_delete: true,
            id: request.id,
            urn: Some(request.urn.to_string()),
            name: Some(request.urn.name().to_owned()),
            r#type: Some(request.urn.type_token().to_owned()),
        };
        let mut client = self.connection.client();
        let reply = self
            .connection
            .reply(Call("Configure", Effect::None), client.configure(message))
            .await?;
        let capabilities = self.capabilities.get_or_init(|| Capabilities {
            accepts: Accepts {
                secrets: reply.accept_secrets,
                resources: reply.accept_resources,
                outputs: reply.accept_outputs,
                byte_strings: false,
            },
            preview: reply.supports_preview,
        });
        Ok(ProviderTraits { supports_preview: capabilities.preview, ..ProviderTraits::default() })
    }

    async fn extend(&self, extension: &Extension) -> Result<(), Diagnostic> {
        self.take_on(extension).await
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let call = Call("Check", Effect::None);
        let message = check_message(&request, self.encoding())?;
        let reply = self.connection.reply(call, self.connection.client().check(message)).await?;
        self.checked(call, reply, request, self.accepts().secrets)
    }

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let call = Call("Diff", Effect::None);
        let message = diff_message(&request, self.encoding().hashes_only())?;
        let reply = self.connection.reply(call, self.connection.client().diff(message)).await?;
        diff::from_reply(reply).map_err(|cause| self.connection.violation(call, cause))
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject> {
        let CreateRequest { urn, inputs, timeout, preview } = request;
        let (call, encoding) = self.change("Create", preview)?;
        let message = rpc::CreateRequest {
            urn: urn.to_string(),
            name: urn.name().to_owned(),
            r#type: urn.type_token().to_owned(),
            properties: encoding.properties(&inputs)?,
            timeout,
            preview,
        };
        let answer = self.connection.answer(call, self.connection.client().create(message)).await?;
        let reported = answer.map(|reply| Reported {
            id: if preview { String::new() } else { reply.id },
            outputs: reply.properties,
            inputs: None,
            refresh_before_update: reply.refresh_before_update,
        });
        self.read_object(
            Asked { call, preview, creates: true, echoes: &[&inputs], history: &[] },
            reported,
        )
        .await
    }

    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>> {
        let ReadRequest { urn, id, purpose, inputs, outputs, timeout } = request;
        let call = Call("Read", Effect::None);
        let stored = |properties: &PropertyMap| match purpose {
            // Providers recognise an import by the absence of both.
            ReadPurpose::Import => Ok(None),
            _ => self.stored_encoding().properties(properties),
        };
        let message = rpc::ReadRequest {
            id: id.clone(),
            urn: urn.to_string(),
            name: urn.name().to_owned(),
            r#type: urn.type_token().to_owned(),
            properties: stored(&outputs)?,
            inputs: stored(if purpose == ReadPurpose::External { &outputs } else { &inputs })?,
            timeout,
        };
        let answer = self.connection.answer(call, self.connection.client().read(message)).await?;
        if answer.as_ref().is_ok_and(|reply| says_absent(reply, purpose)) {
            return Ok(None);
        }
        let reported = answer.map(|reply| Reported {
            id: reply.id,
            outputs: reply.properties,
            inputs: reply.inputs,
            refresh_before_update: reply.refresh_before_update,
        });
        let asked = Asked {
            call,
            preview: false,
            creates: false,
            echoes: &[&inputs, &outputs],
            history: &[],
        };
        let mut object = self.read_object(asked, reported).await?;
        object.id.get_or_insert(id);
        Ok(Some(object))
    }

    async fn update(&self, request: UpdateRequest) -> ProviderResult<RemoteObject> {
        let UpdateRequest { change, timeout, preview } = request;
        let (call, encoding) = self.change("Update", preview)?;
        let message = rpc::UpdateRequest {
            id: change.id,
            urn: change.urn.to_string(),
            name: change.urn.name().to_owned(),
            r#type: change.urn.type_token().to_owned(),
            olds: self.stored_encoding().properties(&change.old_outputs)?,
            old_inputs: self.stored_encoding().properties(&change.old_inputs)?,
            news: encoding.properties(&change.inputs)?,
            ignore_changes: path_texts(&change.ignore_changes),
            timeout,
            preview,
        };
        let answer = self.connection.answer(call, self.connection.client().update(message)).await?;
        let reported = answer.map(|reply| Reported {
            outputs: reply.properties,
            refresh_before_update: reply.refresh_before_update,
            ..Reported::default()
        });
        let history = &[&*change.old_inputs, &*change.old_outputs];
        self.read_object(
            Asked { call, preview, creates: false, echoes: &[&change.inputs], history },
            reported,
        )
        .await
    }

    async fn delete(&self, request: DeleteRequest) -> ProviderResult<()> {
        let message = rpc::DeleteRequest {
            id: request.id,
            urn: request.urn.to_string(),
            name: request.urn.name().to_owned(),
            r#type: request.urn.type_token().to_owned(),
            properties: self.stored_encoding().properties(&request.outputs)?,
            old_inputs: self.stored_encoding().properties(&request.inputs)?,
            timeout: request.timeout,
        };
        self.connection
            .reply(Call("Delete", Effect::Mutation), self.connection.client().delete(message))
            .await
    }

    async fn invoke(
        &self,
        request: InvokeRequest,
        context: &RunContext,
    ) -> ProviderResult<PropertyMap> {
        if request.is_method {
            return self.call_method(request, context).await;
        }
        let call = Call("Invoke", Effect::None);
        let message = rpc::InvokeRequest {
            tok: request.token,
            args: self.encoding().unknowns(Unknowns::Omit).properties(&request.arguments)?,
            preview: request.preview,
        };
        let reply = self.connection.reply(call, self.connection.client().invoke(message)).await?;
        status::check_failures(&reply.failures)?;
        let result = self.read_properties(call, reply.r#return.as_deref(), request.preview)?;
        // Such a provider cannot say which results came from a secret.
        let secret =
            !self.accepts().secrets && request.arguments.values().any(Value::contains_secrets);
        Ok(result.into_iter().map(|(key, value)| (key, value.secret_if(secret))).collect())
    }

    async fn construct(
        &self,
        request: ConstructRequest,
        context: &RunContext,
    ) -> ProviderResult<Constructed> {
        self.construct_component(request, context).await
    }

    async fn mapping(&self, key: &str) -> Option<Vec<u8>> {
        let request = rpc::GetMappingRequest { key: key.to_owned(), provider: String::new() };
        let mut client = self.connection.client();
        let call = Call("GetMapping", Effect::None);
        let reply = self.connection.answer(call, client.get_mapping(request)).await.ok()?.ok()?;
        Some(Vec::from(reply.data)).filter(|data| !data.is_empty())
    }

    async fn cancel(&self) {
        self.connection.cancel().await;
    }

    async fn shutdown(&self) {
        self.connection.close().await;
    }
}

impl Plugin {
    /// Output values go only to `Construct` and `Call`.
    fn encoding(&self) -> Encoding {
        Encoding::new(Accepts { outputs: false, ..self.accepts() })
    }

    fn stored_encoding(&self) -> Encoding {
        self.encoding().unknowns(Unknowns::Omit).hashes_only()
    }

    /// How to make a create or an update, real or previewed.
    fn change(&self, method: &'static str, preview: bool) -> Result<(Call, Encoding), Diagnostic> {
        if !preview {
            return Ok((
                Call(method, Effect::Mutation),
                self.encoding().unknowns(Unknowns::Refuse),
            ));
        }
        // It would ignore the flag and make the change.
        if !self.capabilities.get().is_some_and(|capabilities| capabilities.preview) {
            return Err(Diagnostic::error(format!(
                "the provider `{}` cannot preview {method}",
                self.package
            )));
        }
        Ok((Call(method, Effect::None), self.encoding()))
    }

    fn checked(
        &self,
        call: Call,
        reply: rpc::CheckResponse,
        request: CheckRequest,
        understood_secrets: bool,
    ) -> ProviderResult<PropertyMap> {
        status::check_failures(&reply.failures)?;
        let Some(bytes) = reply.inputs else { return Ok(Arc::unwrap_or_clone(request.inputs)) };
        let mut inputs = self.read_properties(call, Some(&bytes), true)?;
        restore::secrets(&mut inputs, &request.inputs, understood_secrets);
        Ok(inputs)
    }
}

/// Providers say so with no state or no ID. Outside a refresh, Pulumi lets them omit the ID.
fn says_absent(reply: &rpc::ReadResponse, purpose: ReadPurpose) -> bool {
    reply.properties.as_ref().is_none_or(|state| {
        reply.id.is_empty() && (purpose == ReadPurpose::Refresh || state.is_empty())
    })
}

/// Providers expect bare values in `CheckConfig` and `DiffConfig`, whatever they accept later.
fn config_encoding() -> Encoding {
    Encoding::new(Accepts::default())
}

fn check_message(
    request: &CheckRequest,
    encoding: Encoding,
) -> Result<rpc::CheckRequest, WireError> {
    Ok(rpc::CheckRequest {
        urn: request.urn.to_string(),
        name: request.urn.name().to_owned(),
        r#type: request.urn.type_token().to_owned(),
        // Node's library fails if this is absent.
        olds: encoding.properties(request.old_inputs.as_deref().unwrap_or(&PropertyMap::new()))?,
        news: encoding.properties(&request.inputs)?,
        random_seed: Bytes::copy_from_slice(&request.random_seed),
    })
}

fn diff_message(request: &DiffRequest, encoding: Encoding) -> Result<rpc::DiffRequest, WireError> {
    Ok(rpc::DiffRequest {
        id: request.id.clone(),
        urn: request.urn.to_string(),
        name: request.urn.name().to_owned(),
        r#type: request.urn.type_token().to_owned(),
        olds: encoding.properties(&request.old_outputs)?,
        old_inputs: encoding.properties(&request.old_inputs)?,
        news: encoding.properties(&request.inputs)?,
        ignore_changes: path_texts(&request.ignore_changes),
    })
}

pub(crate) fn path_texts(paths: &[PropertyPath]) -> Vec<String> {
    paths.iter().map(PropertyPath::to_string).collect()
}
