//! Provider functions and resource methods.

use plumb_diag::Diagnostic;
use plumb_model::{Invocation, InvokeRequest};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, ProviderRef, TypeToken, Urn, Value};

use crate::identity::Standing;
use crate::providers::Handler;
use crate::run::{Fallible, Run};
use crate::{Errand, ProviderCall, RequestId};

impl Run {
    /// `None` is an unknown result.
    pub async fn invoke(
        &self,
        id: RequestId,
        invocation: Invocation,
    ) -> Fallible<Option<PropertyMap>> {
        self.proceed()?;
        if invocation.token == "pulumi:pulumi:getResource" {
            return self.get_resource(&invocation.arguments).map(Some);
        }
        let provider = self.provider_of(&invocation).await?;
        let Invocation { token, arguments, is_method, catchable, source, extension, .. } =
            invocation;
        let root = Urn::root_stack(&self.settings.stack, &self.settings.project);
        let skipped = matches!(
            self.registry.borrow().standing(&provider.urn),
            Some(Standing::Absent | Standing::Failed)
        );
        if skipped {
            self.registry.borrow_mut().withheld.insert(provider.urn.clone());
        }
        if skipped || (!is_method && arguments.values().any(Value::contains_unknowns)) {
            return Ok(None);
        }
        let mut caller = ResourceState {
            provider: Some(provider),
            ..ResourceState::new(root.clone(), token.as_str().into(), true)
        };
        self.extensions.refer(&mut caller, extension.as_ref());
        let Handler::Instance(instance) = self.handler_for(&caller, &source).await? else {
            return Ok(None);
        };
        let arguments =
            if is_method { arguments } else { self.admit(arguments, &root, &source).await? };
        let result = match invocation.exists {
            Some(id) => self.exists(instance, &token, id, arguments).await,
            None => {
                let preview = self.settings.preview;
                let request = InvokeRequest { token, arguments, is_method, preview };
                self.ask(instance, ProviderCall::Invoke(request)).await
            }
        };
        match result {
            Ok(result) => Ok(Some(self.ephemerals.learn(result))),
            Err(error) if catchable && self.abilities.get().errands => {
                let passed = self.outside.send_on(Errand::PassOnError(id, error.diagnostics)).await;
                passed.map(|_| None).map_err(|errors| self.fail_on(&root, &source, errors))
            }
            Err(error) => Err(self.fail_on(&root, &source, error.diagnostics)),
        }
    }

    async fn provider_of(&self, invocation: &Invocation) -> Fallible<ProviderRef> {
        let token = TypeToken::from(invocation.token.as_str());
        // A provider's own methods are named `pulumi:providers:<package>/<method>`.
        let package = token
            .provided_package()
            .and_then(|rest| rest.split('/').next())
            .unwrap_or(token.package());
        let base = invocation.package.as_ref().filter(|_| invocation.extension.is_some());
        let package = base.map_or(package, |base| base.package());
        let of_receiver = || match invocation.arguments.get("__self__").map(Value::reveal) {
            Some(Value::Resource(receiver)) if receiver.urn.is_provider() => {
                self.ledger().live(&receiver.urn).map(|(_, provider)| provider.provider_ref())
            }
            Some(Value::Resource(receiver)) => {
                self.registry.borrow().inherited_provider(Some(&receiver.urn), package)
            }
            _ => None,
        };
        let inherited =
            || self.registry.borrow().inherited_provider(invocation.parent.as_ref(), package);
        match invocation.provider.clone().or_else(of_receiver).or_else(inherited) {
            Some(provider) => Ok(provider),
            None => {
                self.default_provider(package, invocation.package.as_ref(), &invocation.source)
                    .await
            }
        }
    }

    /// Lets a program turn a resource reference back into the resource.
    fn get_resource(&self, arguments: &PropertyMap) -> Fallible<PropertyMap> {
        let text = arguments.get("urn").and_then(Value::as_str).unwrap_or_default();
        let Some(urn) = text.parse().ok().filter(|urn| self.registry.borrow().get(urn).is_some())
        else {
            return Err(self.fail(Diagnostic::error(format!("unknown resource '{text}'"))));
        };
        let state = self.live(&urn).map(|(_, state)| state);
        let state = state.as_deref();
        let fields = [
            ("urn", Value::from(text)),
            ("id", state.and_then(|state| state.id.clone()).unwrap_or_default().into()),
            (
                "provider",
                state
                    .and_then(|state| Some(state.provider.as_ref()?.to_string()))
                    .unwrap_or_default()
                    .into(),
            ),
            ("state", state.map(|state| (*state.outputs).clone()).unwrap_or_default().into()),
        ];
        Ok(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
}
