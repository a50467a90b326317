//! Makes one of the core's calls.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::ProviderResult;
use plumb_plan::{Answer, Call, Errand, Found, ProviderCall, ProviderKey, Reply};
use plumb_ports::{Policy, Provider, RunContext};

use crate::Engine;

pub(crate) struct Dispatcher<'a> {
    engine: &'a Engine,
    pub context: RunContext,
    configured: RefCell<BTreeMap<ProviderKey, Arc<dyn Provider>>>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(engine: &'a Engine, context: RunContext) -> Self {
        Dispatcher { engine, context, configured: RefCell::default() }
    }

    pub async fn call(&self, call: Call) -> ProviderResult<Reply> {
        let pool = &self.engine.pool;
        Ok(match call {
            Call::HashAssets(mut value) => {
                self.engine.assets.hash(&mut value).await.map(|()| value)?.into()
            }
            Call::CheckConfig(package, request) => {
                pool.for_resource(&package, &request.urn).await?.check_config(request).await?.into()
            }
            Call::DiffConfig(package, request) => {
                pool.for_resource(&package, &request.urn).await?.diff_config(request).await?.into()
            }
            Call::Configure(key, package, request) => {
                let (provider, traits) = pool.configured(&package, request).await?;
                self.configured.borrow_mut().insert(key, provider);
                traits.into()
            }
            Call::Provider(key, call) => self.call_provider(&*self.provider(key)?, call).await?,
        })
    }

    fn provider(&self, key: ProviderKey) -> Result<Arc<dyn Provider>, Diagnostic> {
        let provider = self.configured.borrow().get(&key).cloned();
        provider.ok_or_else(|| Diagnostic::error("internal error: the provider is not configured"))
    }

    pub async fn consult(
        &self,
        errand: Errand,
        policy: Option<&dyn Policy>,
    ) -> Result<Answer, Diagnostics> {
        Ok(match (errand, policy) {
            (Errand::Inspect(resource), Some(policy)) => {
                Answer::Verdict(policy.inspect(*resource, &self.context).await?)
            }
            (Errand::InspectStack(resources), Some(policy)) => {
                Answer::Verdict(policy.inspect_stack(resources, &self.context).await?)
            }
            (Errand::Move(key, request), _) => {
                let moved = self.provider(key)?.move_state(*request).await;
                let moved = moved.map_err(|error| error.diagnostics)?;
                moved.map_or(Answer::Done, |object| Answer::Moved(object.into()))
            }
            (Errand::Extend(key, extension), _) => {
                self.provider(key)?.extend(&extension).await.map(|()| Answer::Done)?
            }
            (Errand::Profile(key, type_token), _) => {
                let profile = self.provider(key)?.drift_profile(type_token.as_str());
                profile.map_or(Answer::Done, |profile| Answer::Profile(profile.into()))
            }
            (Errand::DriftRules(key), _) => {
                let data = self.provider(key)?.mapping(plumb_drift::MAPPING_KEY).await;
                data.map_or(Answer::Done, Answer::Mapping)
            }
            (Errand::Schema(package), _) => self.context.schemas.schema(&package).await?.into(),
            _ => Err(Diagnostic::error("internal error: nobody can run this errand"))?,
        })
    }

    async fn call_provider(
        &self,
        provider: &dyn Provider,
        call: ProviderCall,
    ) -> ProviderResult<Reply> {
        Ok(match call {
            ProviderCall::Check(request) => provider.check(request).await?.into(),
            ProviderCall::Diff(request) => provider.diff(request).await?.into(),
            ProviderCall::ConfirmAbsent(request) => {
                provider.confirm_absent(request).await.map(Reply::Done)?
            }
            ProviderCall::Create(request) => provider.create(request).await?.into(),
            ProviderCall::RecoverCreate(request) => provider.recover_create(request).await?.into(),
            ProviderCall::Read(request) => Found(provider.read(request).await?).into(),
            ProviderCall::Update(request) => provider.update(request).await?.into(),
            ProviderCall::Delete(request) => provider.delete(request).await.map(Reply::Done)?,
            ProviderCall::Invoke(request) => provider.invoke(request, &self.context).await?.into(),
            ProviderCall::Construct(request) => {
                provider.construct(*request, &self.context).await?.into()
            }
        })
    }
}
