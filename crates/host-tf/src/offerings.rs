//! All of a provider's schemas as it sent them, each still encoded.

use std::collections::BTreeMap;

use plumb_cty::Type;
use plumb_diag::Diagnostic;
use plumb_proto::tfplugin6::{self as wire, get_provider_schema, get_resource_identity_schemas};

use crate::diagnostics;
use crate::plugin::{Method, Plugin, Protocol};

/// It is also the body of a file of the schema cache.
#[derive(prost::Message)]
pub(crate) struct Offerings {
    #[prost(bool, tag = "1")]
    is_protocol_6: bool,
    #[prost(message, required, tag = "2")]
    pub schemas: wire::Offerings,
    #[prost(btree_map = "string, bytes", tag = "3")]
    pub identities: BTreeMap<String, Vec<u8>>,
}

impl Offerings {
    pub(crate) async fn fetch(plugin: &Plugin) -> Result<Self, Diagnostic> {
        let schemas: wire::Offerings =
            plugin.call(Method::SCHEMA, get_provider_schema::Request {}).await?;
        if let Some(error) =
            schemas.diagnostics.iter().find(|problem| diagnostics::is_error(problem))
        {
            let cause = diagnostics::convert(&Type::Dynamic, error).message.clone();
            return Err(plugin.fault(&format!("has no usable schema: {cause}")));
        }
        let identities: Option<get_resource_identity_schemas::Response> = plugin
            .call_if_known(Method::IDENTITY_SCHEMAS, get_resource_identity_schemas::Request {})
            .await?;
        Ok(Offerings {
            is_protocol_6: plugin.protocol == Protocol::V6,
            schemas,
            identities: identities.unwrap_or_default().identity_schemas,
        })
    }

    pub(crate) fn protocol(&self) -> Protocol {
        if self.is_protocol_6 { Protocol::V6 } else { Protocol::V5 }
    }

    /// Whether a process of the provider works without having been asked for them.
    pub(crate) fn may_be_reused(&self) -> bool {
        self.schemas.server_capabilities.is_some_and(|can| can.get_provider_schema_optional)
    }
}
