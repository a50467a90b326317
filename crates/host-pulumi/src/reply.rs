//! Reading the values and objects in a provider's replies.

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{Aftermath, Partial, ProviderError, ProviderResult, RemoteObject};
use plumb_value::{PropertyMap, Value, signature};
use prost::bytes::Bytes;
use tonic::Status;

use crate::connection::Call;
use crate::plugin::Plugin;
use crate::{restore, status, wire};

/// The fields in which `Create`, `Read`, `Update` and a partial failure describe an object.
#[derive(Default)]
pub(crate) struct Reported {
    pub id: String,
    pub outputs: Option<Bytes>,
    pub inputs: Option<Bytes>,
    pub refresh_before_update: bool,
}

/// The call that a reply answers.
pub(crate) struct Asked<'a> {
    pub call: Call,
    pub preview: bool,
    /// Whether the object has no ID unless the reply gives one.
    pub creates: bool,
    /// What the provider was sent and may echo, secrets included.
    pub echoes: &'a [&'a PropertyMap],
    /// What else it was sent. Only a partial failure is expected to repeat secrets from here.
    pub history: &'a [&'a PropertyMap],
}

impl Plugin {
    pub(crate) fn read_properties(
        &self,
        call: Call,
        bytes: Option<&[u8]>,
        allow_unknowns: bool,
    ) -> ProviderResult<PropertyMap> {
        properties(bytes, allow_unknowns).map_err(|cause| self.connection.violation(call, cause))
    }

    pub(crate) async fn read_object(
        &self,
        asked: Asked<'_>,
        answer: Result<Reported, Status>,
    ) -> ProviderResult<RemoteObject> {
        let status = match answer {
            Ok(reported) => return self.object(&asked, reported),
            Err(status) => status,
        };
        let Some(failure) = status::partial_failure(&status) else {
            return Err(self.connection.refusal(asked.call, &status).await);
        };
        let mut reasons = failure.reasons;
        if reasons.is_empty() {
            // With no reason on record, the next run would take the object for healthy.
            reasons.extend(
                status::diagnostics(&status).into_iter().map(|found| found.message.clone()),
            );
        }
        let mut diagnostics: Diagnostics = reasons.iter().map(Diagnostic::error).collect();
        let reported = Reported {
            id: failure.id,
            outputs: failure.properties,
            inputs: failure.inputs,
            refresh_before_update: failure.refresh_before_update,
        };
        let echoes = &[asked.echoes, asked.history].concat();
        let aftermath = match self.object(&Asked { echoes, ..asked }, reported) {
            Ok(_) if asked.preview => Aftermath::Unchanged,
            Ok(object) => Aftermath::Partial(Box::new(Partial { object, reasons, taint: false })),
            Err(error) => {
                diagnostics.extend(error.diagnostics);
                error.aftermath
            }
        };
        Err(ProviderError { diagnostics, aftermath })
    }

    fn object(&self, asked: &Asked, reported: Reported) -> ProviderResult<RemoteObject> {
        let id = Some(reported.id).filter(|id| !id.is_empty() && !signature::is_unknown(id));
        if asked.creates && !asked.preview && id.is_none() {
            return Err(self.connection.violation(asked.call, "the new object has no ID"));
        }
        let read = |bytes: Option<&[u8]>| {
            let mut properties = properties(bytes, asked.preview).map_err(|cause| match &id {
                // The user needs the ID to recover the object.
                Some(id) if asked.creates => self
                    .connection
                    .violation(asked.call, format!("{cause} (the object's ID is `{id}`)")),
                _ => self.connection.violation(asked.call, cause),
            })?;
            for sent in asked.echoes {
                restore::secrets(&mut properties, sent, self.accepts().secrets);
            }
            restore::asset_contents(&mut properties, &[asked.echoes, asked.history].concat());
            ProviderResult::Ok(properties)
        };
        Ok(RemoteObject {
            outputs: read(reported.outputs.as_deref())?,
            inputs: reported.inputs.as_deref().map(|bytes| read(Some(bytes))).transpose()?,
            refresh_before_update: reported.refresh_before_update,
            id,
        })
    }
}

fn properties(bytes: Option<&[u8]>, allow_unknowns: bool) -> Result<PropertyMap, String> {
    let mut properties = wire::decode_properties(bytes).map_err(|error| error.to_string())?;
    properties.values_mut().for_each(Value::flatten_outputs);
    let is_unknown = |value: &Value| matches!(value, Value::Unknown);
    match properties.iter().find(|(_, value)| !allow_unknowns && value.find(&is_unknown).is_some())
    {
        Some((key, _)) => Err(format!("`{key}` is unknown, which only a preview allows")),
        None => Ok(properties),
    }
}
