//! Registrations and reads.

use std::collections::BTreeMap;

use plumb_model::{Operation, ResourceKind};
use plumb_proto::pulumirpc as rpc;
use plumb_value::Urn;
use prost::bytes::Bytes;
use tonic::Status;

use super::packages::Packages;
use super::registration::{self, encode};
use super::session::Session;
use crate::dependencies::dependency_lists;
use crate::wire::Accepts;

impl Session {
    pub(super) async fn register(
        &self,
        mut request: rpc::RegisterResourceRequest,
        packages: &Packages,
        from_node: bool,
    ) -> Result<rpc::RegisterResourceResponse, Status> {
        let trace = std::mem::take(&mut request.stack_trace);
        let source = self.run.sources.map(request.source_position.as_ref(), trace);
        let (subject, span) = (subject(&request.name, &request.r#type), source.declaration.clone());
        let turn_away = |cause: String| self.turn_away(&subject, &cause, span.clone());

        registration::correct_aliases(&mut request, from_node);
        let lineage =
            self.run.transform_resource(&mut request, from_node).await.map_err(turn_away)?;
        let mut wanted = registration::resource(&request, packages).map_err(turn_away)?;
        wanted.source = source;
        self.run.restore_marks(&mut wanted.inputs);
        // A provider's component may take an input only plain. Its children come through here too.
        if !request.remote {
            let trigger = &mut wanted.options.replacement_trigger;
            self.secret_config().mark(wanted.inputs.values_mut().chain([trigger]));
        }
        let is_local_component = wanted.kind == ResourceKind::Component;
        let registered = self.context.monitor.register(wanted).await;
        let mut registered = registered.map_err(|_| self.refused(&subject))?;
        if !request.remote {
            self.run.lineages.record(registered.urn.as_str(), lineage);
        }

        self.withhold_unopened(&subject, &mut registered.outputs);
        registered.outputs.retain(|_, value| {
            !is_local_component && (request.supports_partial_values || !value.contains_unknowns())
        });
        let accepts = Accepts {
            secrets: request.accept_secrets,
            resources: request.accept_resources,
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        // In a preview the libraries take every missing output for unknown by themselves.
        let unknown = registered.incomplete && !self.context.settings.preview;
        let result = match unknown && request.supports_result_reporting && self.only_failure_skips()
        {
            true => rpc::RegistrationResult::Fail,
            false => rpc::RegistrationResult::Success,
        };
        Ok(rpc::RegisterResourceResponse {
            urn: registered.urn.to_string(),
            id: self.run.secret_ids.reveal(registered.id.unwrap_or_default(), &registered.outputs),
            object: encode(accepts, &registered.outputs).map_err(turn_away)?,
            property_dependencies: match request.remote {
                true => dependency_lists(&registered.outputs),
                false => BTreeMap::new(),
            },
            result: result.into(),
            unknown,
        })
    }

    pub(super) async fn read(
        &self,
        request: rpc::ReadResourceRequest,
        packages: &Packages,
    ) -> Result<rpc::ReadResourceResponse, Status> {
        let source = self.run.sources.map(request.source_position.as_ref(), Bytes::new());
        let (subject, span) = (subject(&request.name, &request.r#type), source.declaration.clone());
        let turn_away = |cause: String| self.turn_away(&subject, &cause, span.clone());

        let mut wanted = registration::read(&request, packages).map_err(turn_away)?;
        wanted.source = source;
        self.run.restore_marks(&mut wanted.inputs);
        self.secret_config().mark(wanted.inputs.values_mut());
        let registered = self.context.monitor.register(wanted).await;
        let mut registered = registered.map_err(|_| self.refused(&subject))?;
        self.withhold_unopened(&subject, &mut registered.outputs);
        let accepts = Accepts {
            secrets: request.accept_secrets,
            resources: request.accept_resources,
            outputs: false,
            byte_strings: request.accepts_byte_string,
        };
        Ok(rpc::ReadResourceResponse {
            urn: registered.urn.to_string(),
            properties: encode(accepts, &registered.outputs).map_err(turn_away)?,
        })
    }

    pub(super) async fn register_outputs(
        &self,
        request: rpc::RegisterResourceOutputsRequest,
    ) -> Result<(), Status> {
        let subject = format!("the outputs of `{}`", request.urn);
        let turn_away = |cause: String| self.turn_away(&subject, &cause, None);
        let urn: Urn = request.urn.parse().map_err(registration::text).map_err(turn_away)?;
        let mut outputs =
            registration::plain_properties(request.outputs.as_deref()).map_err(turn_away)?;
        self.run.restore_marks(&mut outputs);
        self.secret_config().mark(outputs.values_mut());
        if urn.is_root_stack() {
            self.sent_stack_outputs.raise();
        }
        let registered = self.context.monitor.register_outputs(urn, outputs).await;
        registered.map_err(|_| self.refused(&subject))
    }

    /// Whether a resource can have been left out for no other reason than a failure.
    fn only_failure_skips(&self) -> bool {
        let settings = &self.context.settings;
        matches!(settings.operation, Operation::Update)
            && settings.continue_on_error
            && settings.selection.targets.is_empty()
            && settings.selection.excludes.is_empty()
    }
}

fn subject(name: &str, type_token: &str) -> String {
    format!("resource `{name}` of type `{type_token}`")
}
