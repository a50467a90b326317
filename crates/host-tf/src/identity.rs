//! Resource identities, between their stored form and the wire.

use plumb_cty::bridge::{self, Identity, Origin};
use plumb_cty::{Cty, json};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::tfplugin6::{self as wire, upgrade_resource_identity};
use plumb_value::Value;

use crate::calls::{Calls, decode, encode};
use crate::plugin::Method;

impl Calls<'_> {
    /// What to store of an identity. `None` for one that says nothing.
    pub(crate) fn storable_identity(
        self,
        identity: &wire::ResourceIdentityData,
    ) -> Option<Identity> {
        let schema = self.host.catalog.identity(&self.definition.name)?;
        let value = decode(&schema.ty, &identity.identity_data).ok()?;
        (value.is_wholly_known() && !value.items().iter().all(Cty::is_null))
            .then(|| Identity { version: schema.version, json: json::encode(&schema.ty, &value) })
    }

    /// A stored identity under the provider's present schema. A provider works out one that it is
    /// not given, so whatever does not fit is left out.
    pub(crate) async fn upgrade_identity(
        self,
        stored: Option<Identity>,
    ) -> Result<Option<wire::ResourceIdentityData>, Diagnostics> {
        let type_name = &self.definition.name;
        let Some((stored, schema)) =
            stored.and_then(|stored| Some((stored, self.host.catalog.identity(type_name)?)))
        else {
            return Ok(None);
        };
        if stored.version >= schema.version {
            let value = json::decode(&schema.ty, stored.json.as_bytes()).ok();
            let value = value.filter(|value| stored.version == schema.version && !value.is_null());
            return Ok(value.map(|value| wire::ResourceIdentityData {
                identity_data: Some(encode(&schema.ty, &value)),
            }));
        }
        let request = upgrade_resource_identity::Request {
            type_name: type_name.clone(),
            version: stored.version,
            raw_identity: Some(wire::RawState { json: stored.json.into_bytes() }),
        };
        let reply: upgrade_resource_identity::Response =
            self.host.plugin().call(Method::UPGRADE_IDENTITY, request).await?;
        self.report(&reply.diagnostics)?;
        Ok(reply.upgraded_identity)
    }

    /// The identity that an import ID spells as a JSON object, for a type that has identities.
    pub(crate) fn identity_in(
        self,
        id: &str,
    ) -> Result<Option<wire::ResourceIdentityData>, Diagnostics> {
        let Some(schema) = self.host.catalog.identity(&self.definition.name) else {
            return Ok(None);
        };
        if !id.trim_start().starts_with('{') {
            return Ok(None);
        }
        let explain = |mut error: Diagnostic| {
            let names = schema.ty.fields().iter().map(|field| format!("`{}`", field.property));
            let names = names.collect::<Vec<_>>().join(", ");
            error.message = format!("in the identity to import, {}", error.message);
            error.hint.get_or_insert(format!("write a JSON object; its properties are {names}"));
            error.path = None;
            error
        };
        let properties =
            match serde_json::from_str(id).map(|json| plumb_value::json::from_plain(&json)) {
                Ok(Value::Object(properties)) => properties,
                Ok(_) => return Ok(None),
                Err(error) => return Err(explain(Diagnostic::error(error.to_string())).into()),
            };
        let value = bridge::to_cty(&schema.ty, &properties, Origin::Program)
            .map_err(|errors| errors.into_iter().map(explain).collect::<Diagnostics>())?;
        Ok(Some(wire::ResourceIdentityData { identity_data: Some(encode(&schema.ty, &value)) }))
    }
}
