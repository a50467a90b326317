//! From an instance in a Terraform state to a resource of ours. No remote object is read or changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_cty::bridge::{self, Identity, Marks, Meta, RawState};
use plumb_cty::{Step, property_path};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::RemoteObject;
use plumb_ports::Provider;
use plumb_proto::tfplugin6::{UpgradeFlatState, upgrade_flat_state};
use plumb_value::{PropertyPath, Urn};

use crate::calls::{Calls, State};
use crate::host::Host;

/// One entry of `instances` in a state file.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct StateInstance {
    pub schema_version: i64,
    /// JSON text as it stands in the file, so that numbers keep every digit.
    pub attributes: String,
    /// The form of Terraform 0.11, used when `attributes` is empty.
    pub flat_attributes: BTreeMap<String, String>,
    pub private: Vec<u8>,
    pub sensitive_paths: Vec<Vec<Step>>,
    /// JSON text.
    pub identity: Option<String>,
    pub identity_schema_version: i64,
}

/// One process of a provider, from [`TerraformLauncher::adopter`](crate::TerraformLauncher::adopter).
pub struct Adopter(pub(crate) Arc<Host>);

impl Adopter {
    /// The same process, to configure and to shut down.
    pub fn provider(&self) -> Arc<dyn Provider> {
        self.0.clone()
    }

    /// The token of a resource type such as `aws_vpc`.
    pub fn resource_token(&self, terraform_type: &str) -> Option<&str> {
        self.0.catalog.resource_token(terraform_type)
    }

    pub fn data_source_token(&self, terraform_type: &str) -> Option<&str> {
        self.0.catalog.data_source_token(terraform_type)
    }

    /// The path that a program would write for an attribute of a resource. It stops at a set.
    pub fn property_path(
        &self,
        terraform_type: &str,
        steps: &[Step],
    ) -> Result<PropertyPath, Diagnostic> {
        let token = self.resource_token(terraform_type).unwrap_or(terraform_type);
        Ok(property_path(&self.0.catalog.resource_definition(token)?.ty, steps))
    }

    /// The ID, outputs and inputs for `instance`, as the type in `urn`. If the provider has been
    /// configured, it has planned no change for these inputs, or a warning says otherwise. If not,
    /// it has only validated them.
    pub async fn adopt(
        &self,
        urn: &Urn,
        instance: &StateInstance,
    ) -> Result<RemoteObject, Diagnostics> {
        let resource = self.0.resource(urn)?;
        let ty = resource.calls.ty();
        let mut state = upgrade(resource.calls, instance).await?;
        let mut marked = bridge::to_properties(ty, &state.value, Marks::default());
        for steps in &instance.sensitive_paths {
            bridge::mark_path(&mut marked, &property_path(ty, steps));
        }
        self.0.announce_secrets(&marked);
        let inputs = resource.inputs_for(&mut state, &marked).await?;
        let object = resource.stored(&state, "", &inputs, Some(&marked));
        Ok(RemoteObject { inputs: Some(inputs), ..object })
    }
}

async fn upgrade(calls: Calls<'_>, instance: &StateInstance) -> Result<State, Diagnostics> {
    let meta = Meta { private: instance.private.clone(), ..calls.new_meta() };
    let version = instance.schema_version;
    calls.require_known_version(version)?;
    let value = if instance.attributes.is_empty() {
        let raw_state =
            Some(upgrade_flat_state::State { flatmap: instance.flat_attributes.clone() });
        calls
            .ask_to_upgrade(UpgradeFlatState {
                type_name: calls.definition.name.clone(),
                version,
                raw_state,
            })
            .await?
    } else {
        let stored = Meta { schema_version: version, ..Meta::default() };
        let raw = RawState::from_json(calls.definition, stored, &instance.attributes).map_err(
            |error| Diagnostic::error(format!("its attributes cannot be read: {error}")),
        )?;
        calls.upgrade_value(&raw).await?
    };
    let identity = instance
        .identity
        .clone()
        .map(|json| Identity { version: instance.identity_schema_version, json });
    Ok(State { value, meta, identity: calls.upgrade_identity(identity).await? })
}
