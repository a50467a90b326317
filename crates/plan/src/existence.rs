//! Tells a program whether an object exists. Nothing of it enters the state.

use std::sync::Arc;

use plumb_model::{EXISTS_KEY, ProviderResult, ReadPurpose, ReadRequest};
use plumb_value::{PropertyMap, Urn};

use crate::providers::Instance;
use crate::run::Run;
use crate::{Found, ProviderCall};

impl Run {
    pub async fn exists(
        &self,
        instance: Instance,
        type_token: &str,
        id: String,
        properties: PropertyMap,
    ) -> ProviderResult<PropertyMap> {
        // The question has no name of its own, and the ID may be a secret.
        let urn =
            Urn::new(&self.settings.stack, &self.settings.project, None, type_token, "exists");
        let given = Arc::new(properties);
        let request = ReadRequest {
            urn,
            id,
            purpose: ReadPurpose::External,
            inputs: Arc::clone(&given),
            outputs: given,
            timeout: 0.0,
        };
        let Found(object) = self.ask(instance, ProviderCall::Read(request)).await?;
        Ok([(EXISTS_KEY.to_owned(), object.is_some().into())].into())
    }
}
