//! What programs call as functions: data sources, provider-defined functions, ephemeral resources
//! and the provider's one method.

use plumb_cty::Cty;
use plumb_cty::bridge::{self, Definition, Function, Marks, Origin};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{EPHEMERAL_KEY, InvokeRequest};
use plumb_proto::tfplugin6::call_function;
use plumb_value::{PropertyMap, Value};

use crate::calls::{Calls, decode, encode};
use crate::catalog::Callable;
use crate::deferral::Patience;
use crate::ephemeral;
use crate::host::Host;
use crate::plugin::Method;

impl Host {
    pub(crate) async fn call(&self, request: InvokeRequest) -> Result<PropertyMap, Diagnostics> {
        let patience = Patience::in_preview(request.preview);
        let result = match self.catalog.callable(&request.token)? {
            Callable::DataSource(source) => {
                self.read_data(source, request.arguments, patience).await?
            }
            Callable::Ephemeral(resource) => {
                self.open(resource, request.arguments, patience).await?
            }
            Callable::Function(function) => self.compute(function, &request.arguments).await?,
            Callable::TerraformConfig => self.terraform_config()?,
        };
        self.announce_secrets(&result);
        Ok(result)
    }

    fn configuration_of(
        &self,
        definition: &Definition,
        arguments: &mut PropertyMap,
    ) -> Result<Cty, Diagnostics> {
        bridge::mark_sensitive(&definition.ty, arguments);
        self.announce_secrets(arguments);
        bridge::to_cty(&definition.ty, arguments, Origin::Program)
    }

    async fn read_data(
        &self,
        definition: &Definition,
        mut arguments: PropertyMap,
        patience: Patience,
    ) -> Result<PropertyMap, Diagnostics> {
        let calls = Calls { host: self, definition, urn: None };
        let config = self.configuration_of(definition, &mut arguments)?;
        calls.report(&calls.validate(&config).await?)?;
        if !config.is_wholly_known() {
            return Ok(unknown_result(definition));
        }
        let Some(result) = calls.read_data(&config, patience).await? else {
            return Ok(unknown_result(definition));
        };
        let marks = Marks { like: &[&arguments], texts: Some(&self.secrets_with(&arguments)) };
        Ok(bridge::to_properties(&definition.ty, &result, marks))
    }

    async fn open(
        &self,
        definition: &Definition,
        mut arguments: PropertyMap,
        patience: Patience,
    ) -> Result<PropertyMap, Diagnostics> {
        let config = self.configuration_of(definition, &mut arguments)?;
        if !config.is_wholly_known() {
            return Ok(unknown_result(definition));
        }
        let calls = Calls { host: self, definition, urn: None };
        let Some(result) = calls.open(&config, patience).await? else {
            return Ok(unknown_result(definition));
        };
        let marks = Marks { like: &[&arguments], texts: None };
        let mut properties = bridge::to_properties(&definition.ty, &result, marks);
        // An argument that comes back is no secret, and masking it would garble every message.
        for (key, value) in &mut properties {
            let is_made = arguments.get(key).is_none_or(|given| !given.equivalent(value));
            *value = std::mem::take(value).secret_if(is_made);
        }
        properties.insert(EPHEMERAL_KEY.into(), ephemeral::texts(&config, &result));
        Ok(properties)
    }

    async fn compute(
        &self,
        function: &Function,
        given: &PropertyMap,
    ) -> Result<PropertyMap, Diagnostics> {
        self.announce_secrets(given);
        let is_secret = given.values().any(Value::contains_secrets);
        let arguments = function.arguments(given)?;
        if !arguments.iter().all(|(_, value)| value.is_wholly_known()) {
            return Ok(function.reply(Cty::Unknown, is_secret));
        }
        let request = call_function::Request {
            name: function.name.clone(),
            arguments: arguments.iter().map(|(ty, value)| encode(ty, value)).collect(),
        };
        let plugin = self.plugin();
        let reply: call_function::Response = plugin.call(Method::CALL_FUNCTION, request).await?;
        if let Some(error) = reply.error {
            let position = error.function_argument.and_then(|position| position.try_into().ok());
            return Err(match position.and_then(|position| function.argument_path(position)) {
                Some(path) => Diagnostic::error(format!("`{path}`: {}", error.text)).for_path(path),
                None => Diagnostic::error(format!("`{}` failed: {}", function.token, error.text)),
            }
            .into());
        }
        let result = decode(&function.returns, &reply.result).map_err(|error| {
            plugin.fault(&format!(
                "sent a result of `{}` that does not fit its schema: {error}",
                function.name
            ))
        })?;
        Ok(function.reply(result, is_secret))
    }

    /// The configuration under Terraform's names, for Pulumi's `terraform-module` package.
    fn terraform_config(&self) -> Result<PropertyMap, Diagnostic> {
        let definition = self.catalog.configuration().map_err(Diagnostic::error)?;
        let config =
            self.config().ok_or_else(|| Diagnostic::error("the provider is not configured"))?;
        Ok([("result".to_owned(), bridge::to_terraform_settings(&definition.ty, config))].into())
    }
}

fn unknown_result(definition: &Definition) -> PropertyMap {
    definition.ty.fields().iter().map(|field| (field.property.clone(), Value::Unknown)).collect()
}
