//! Pulumi's protocol: each call is decoded, and handed to the provider as plumb's engine would.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use plumb_diag::Diagnostic;
use plumb_model::{self as model, Aftermath, DiffKind, ProviderError, ProviderResult, ReadPurpose};
use plumb_ports::Provider as _;
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::diff_response::DiffChanges;
use plumb_proto::pulumirpc::property_diff::Kind;
use plumb_pulumi_wire::values;
use plumb_value::{PropertyMap, PropertyPath, TypeToken, Urn};
use prost::Message;
use tonic::{Code, Status};

use super::construct::{Origin, construct};
use super::engine_log::EngineLog;
use super::grpc::{Service, answer};
use crate::{InProcess, Provider};

pub(super) struct PulumiServer<P> {
    provider: InProcess<P>,
    engine: EngineLog,
    in_flight: AtomicUsize,
    origin: OnceLock<Origin>,
}

impl<P: Provider> Service for PulumiServer<P> {
    async fn call(&self, path: &str, body: Bytes) -> Result<Vec<u8>, Status> {
        macro_rules! calling {
            ($method:ident $(, $argument:expr)?) => {
                answer(body, |it| async move { self.$method(it $(, $argument)?).await.map_err(status) }).await
            };
        }
        self.in_flight.fetch_add(1, Ordering::Relaxed);
        let reply = match path.strip_prefix("/pulumirpc.ResourceProvider/").unwrap_or(path) {
            "Handshake" => calling!(handshake),
            "Attach" => calling!(attach),
            "GetPluginInfo" => calling!(plugin_info),
            "GetSchema" => calling!(schema),
            "GetMapping" => calling!(mapping),
            "CheckConfig" => calling!(check, true),
            "DiffConfig" => calling!(diff, true),
            "Configure" => calling!(configure),
            "Check" => calling!(check, false),
            "Diff" => calling!(diff, false),
            "Create" => calling!(create),
            "Read" => calling!(read),
            "Update" => calling!(update),
            "Delete" => calling!(delete),
            "Invoke" => calling!(invoke),
            "Construct" => calling!(construct),
            "Cancel" => calling!(cancel),
            _ => Err(Status::unimplemented(path)),
        };
        self.engine.flush().await;
        self.in_flight.fetch_sub(1, Ordering::Relaxed);
        reply
    }
}

fn decode(bytes: &Option<Bytes>) -> Result<Arc<PropertyMap>, Diagnostic> {
    values::decode(bytes.as_deref()).map(Arc::new)
}

fn paths(texts: &[String]) -> Vec<PropertyPath> {
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}

pub(super) fn urn(text: &str) -> Result<Urn, Diagnostic> {
    text.parse().map_err(|_| Diagnostic::error(format!("`{text}` is not a URN")))
}

fn status(error: ProviderError) -> Status {
    let message = error.diagnostics.to_string();
    let partial = match error.aftermath {
        Aftermath::Unchanged => return Status::unknown(message),
        Aftermath::Unknown => return Status::internal(message),
        Aftermath::Partial(partial) => *partial,
    };
    let encode = |properties: &PropertyMap| values::encode(properties).ok().flatten();
    let detail = rpc::ErrorResourceInitFailed {
        id: partial.object.id.unwrap_or_default(),
        properties: encode(&partial.object.outputs),
        inputs: partial.object.inputs.as_ref().and_then(encode),
        reasons: partial.reasons,
        refresh_before_update: false,
    };
    let details = plumb_proto::google::rpc::Status {
        code: Code::Unknown.into(),
        message: message.clone(),
        details: vec![prost_types::Any {
            type_url: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed".into(),
            value: detail.encode_to_vec(),
        }],
    };
    Status::with_details(Code::Unknown, message, details.encode_to_vec().into())
}

fn diff_reply(diff: model::Diff) -> rpc::DiffResponse {
    let entry = |(path, diff): (&PropertyPath, &model::PropertyDiff)| {
        let kind = match (diff.kind, diff.replace) {
            (DiffKind::Add, false) => Kind::Add,
            (DiffKind::Add, true) => Kind::AddReplace,
            (DiffKind::Delete, false) => Kind::Delete,
            (DiffKind::Delete, true) => Kind::DeleteReplace,
            (DiffKind::Update, false) => Kind::Update,
            (DiffKind::Update, true) => Kind::UpdateReplace,
        };
        (path.to_string(), rpc::PropertyDiff { kind: kind.into(), input_diff: diff.input_diff })
    };
    let changes = match diff.changed {
        None => DiffChanges::DiffUnknown,
        Some(false) => DiffChanges::DiffNone,
        Some(true) => DiffChanges::DiffSome,
    };
    rpc::DiffResponse {
        changes: changes.into(),
        has_detailed_diff: diff.detailed.is_some(),
        detailed_diff: diff.detailed.iter().flatten().map(entry).collect(),
        replaces: diff.replace_keys,
        stables: diff.stable_keys,
        diffs: diff.changed_keys,
        delete_before_replace: diff.delete_before_replace,
    }
}

impl<P: Provider> PulumiServer<P> {
    pub fn new(engine_address: Option<String>) -> Self {
        let (log, engine) = EngineLog::start(engine_address);
        let provider = InProcess::new(log).with_environment(|name| std::env::var(name).ok());
        PulumiServer { provider, engine, in_flight: AtomicUsize::new(0), origin: OnceLock::new() }
    }

    /// Whether the engine has cancelled, and is owed no answer.
    pub fn is_done(&self) -> bool {
        self.provider.session.cancelled.is_cancelled()
            && self.in_flight.load(Ordering::Relaxed) == 0
    }

    /// Pulumi names the provider itself with an empty URN in some calls.
    fn own_urn(&self, text: &str) -> Urn {
        let token = TypeToken::provider_of(self.provider.session.package.name);
        urn(text).unwrap_or_else(|_| Urn::new("stack", "project", None, token.as_str(), "default"))
    }

    async fn handshake(
        &self,
        request: rpc::ProviderHandshakeRequest,
    ) -> ProviderResult<rpc::ProviderHandshakeResponse> {
        self.attach(rpc::PluginAttach { address: request.engine_address }).await?;
        Ok(rpc::ProviderHandshakeResponse { accept_secrets: true, ..Default::default() })
    }

    async fn attach(&self, request: rpc::PluginAttach) -> ProviderResult<()> {
        if !request.address.is_empty() {
            _ = self.engine.address.set(request.address);
        }
        Ok(())
    }

    async fn plugin_info(&self, (): ()) -> ProviderResult<rpc::PluginInfo> {
        Ok(rpc::PluginInfo {
            version: self.provider.session.package.version.unwrap_or_default().into(),
        })
    }

    async fn schema(&self, _: rpc::GetSchemaRequest) -> ProviderResult<rpc::GetSchemaResponse> {
        Ok(rpc::GetSchemaResponse { schema: crate::document::schema_of(&self.provider.session) })
    }

    async fn mapping(
        &self,
        request: rpc::GetMappingRequest,
    ) -> ProviderResult<rpc::GetMappingResponse> {
        let provider = self.provider.session.package.name.to_owned();
        let reply = |data: Vec<u8>| rpc::GetMappingResponse { provider, data: data.into() };
        Ok(self.provider.mapping(&request.key).await.map(reply).unwrap_or_default())
    }

    async fn check(
        &self,
        request: rpc::CheckRequest,
        of_config: bool,
    ) -> ProviderResult<rpc::CheckResponse> {
        let asked = model::CheckRequest {
            urn: if of_config { self.own_urn(&request.urn) } else { urn(&request.urn)? },
            old_inputs: Some(decode(&request.olds)?).filter(|olds| !olds.is_empty()),
            inputs: decode(&request.news)?,
            random_seed: request.random_seed[..].try_into().unwrap_or_default(),
        };
        let checking =
            if of_config { self.provider.check_config(asked) } else { self.provider.check(asked) };
        let failure = |problem: Diagnostic| rpc::CheckFailure {
            property: problem.path.as_ref().map(ToString::to_string).unwrap_or_default(),
            reason: problem.to_string(),
        };
        Ok(match checking.await {
            Ok(inputs) => {
                rpc::CheckResponse { inputs: values::encode(&inputs)?, failures: Vec::new() }
            }
            Err(error) => {
                let failures = error.diagnostics.into_iter().map(failure).collect();
                rpc::CheckResponse { inputs: request.news, failures }
            }
        })
    }

    async fn diff(
        &self,
        request: rpc::DiffRequest,
        of_config: bool,
    ) -> ProviderResult<rpc::DiffResponse> {
        let asked = model::DiffRequest {
            urn: if of_config { self.own_urn(&request.urn) } else { urn(&request.urn)? },
            id: request.id,
            old_inputs: decode(if request.old_inputs.is_some() {
                &request.old_inputs
            } else {
                &request.olds
            })?,
            old_outputs: decode(&request.olds)?,
            inputs: decode(&request.news)?,
            ignore_changes: paths(&request.ignore_changes),
        };
        let diffing =
            if of_config { self.provider.diff_config(asked) } else { self.provider.diff(asked) };
        diffing.await.map(diff_reply)
    }

    async fn configure(
        &self,
        request: rpc::ConfigureRequest,
    ) -> ProviderResult<rpc::ConfigureResponse> {
        let urn = self.own_urn(request.urn());
        let inputs = decode(&request.args)?;
        _ = self.origin.set(Origin::of(&inputs));
        self.provider.configure(model::ConfigureRequest { urn, id: request.id, inputs }).await?;
        Ok(rpc::ConfigureResponse {
            accept_secrets: true,
            supports_preview: true,
            ..Default::default()
        })
    }

    async fn create(&self, request: rpc::CreateRequest) -> ProviderResult<rpc::CreateResponse> {
        let rpc::CreateRequest { timeout, preview, .. } = request;
        let (urn, inputs) = (urn(&request.urn)?, decode(&request.properties)?);
        let made =
            self.provider.create(model::CreateRequest { urn, inputs, timeout, preview }).await?;
        Ok(rpc::CreateResponse {
            id: made.id.unwrap_or_default(),
            properties: values::encode(&made.outputs)?,
            refresh_before_update: made.refresh_before_update,
        })
    }

    async fn read(&self, request: rpc::ReadRequest) -> ProviderResult<rpc::ReadResponse> {
        let (inputs, outputs) = (decode(&request.inputs)?, decode(&request.properties)?);
        // The protocol does not say why it reads; only an import has nothing to start from.
        let is_import = inputs.is_empty() && outputs.is_empty();
        let purpose = if is_import { ReadPurpose::Import } else { ReadPurpose::Refresh };
        let (urn, id, timeout) = (urn(&request.urn)?, request.id, request.timeout);
        let asked = model::ReadRequest { urn, id, purpose, inputs, outputs, timeout };
        let Some(found) = self.provider.read(asked).await? else { return Ok(Default::default()) };
        Ok(rpc::ReadResponse {
            id: found.id.unwrap_or_default(),
            properties: values::encode(&found.outputs)?,
            inputs: found.inputs.as_ref().map(values::encode).transpose()?.flatten(),
            refresh_before_update: found.refresh_before_update,
        })
    }

    async fn update(&self, request: rpc::UpdateRequest) -> ProviderResult<rpc::UpdateResponse> {
        let change = model::DiffRequest {
            urn: urn(&request.urn)?,
            id: request.id,
            old_inputs: decode(&request.old_inputs)?,
            old_outputs: decode(&request.olds)?,
            inputs: decode(&request.news)?,
            ignore_changes: paths(&request.ignore_changes),
        };
        let (timeout, preview) = (request.timeout, request.preview);
        let updated =
            self.provider.update(model::UpdateRequest { change, timeout, preview }).await?;
        Ok(rpc::UpdateResponse {
            properties: values::encode(&updated.outputs)?,
            refresh_before_update: updated.refresh_before_update,
        })
    }

    async fn delete(&self, request: rpc::DeleteRequest) -> ProviderResult<()> {
        let (inputs, outputs) = (decode(&request.old_inputs)?, decode(&request.properties)?);
        let (urn, id, timeout) = (urn(&request.urn)?, request.id, request.timeout);
        self.provider.delete(model::DeleteRequest { urn, id, inputs, outputs, timeout }).await
    }

    async fn invoke(&self, request: rpc::InvokeRequest) -> ProviderResult<rpc::InvokeResponse> {
        let arguments = decode(&request.args)?;
        let found = self.provider.look_up(&request.tok, &arguments).await?;
        Ok(rpc::InvokeResponse { r#return: values::encode(&found)?, failures: Vec::new() })
    }

    async fn construct(
        &self,
        request: rpc::ConstructRequest,
    ) -> ProviderResult<rpc::ConstructResponse> {
        construct(&self.provider, self.origin.get().cloned().unwrap_or_default(), request).await
    }

    async fn cancel(&self, (): ()) -> ProviderResult<()> {
        self.provider.cancel().await;
        Ok(())
    }
}
