//! Starts as few providers as it can: the one that gave a schema goes on to be configured, and a
//! configured one serves every later run that configures it the same way.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    ConfigureRequest, PackageDeclaration, PackageSpec, ProviderResult, ProviderTraits,
};
use plumb_ports::{Launcher, Log, Provider, Schemas};
use plumb_schema::PackageSchema;
use plumb_value::{PropertyMap, Urn};
use tokio::sync::OnceCell;

pub(crate) struct Pool {
    launcher: Arc<dyn Launcher>,
    pub log: Log,
    packages: Mutex<BTreeMap<PackageSpec, Package>>,
    running: Mutex<Vec<Arc<dyn Provider>>>,
}

#[derive(Default)]
struct Package {
    schema: Arc<OnceCell<Result<Arc<dyn PackageSchema>, Diagnostic>>>,
    slots: Vec<Slot>,
}

/// One provider process, and what it has been promised to.
#[derive(Default)]
struct Slot {
    owner: Option<Urn>,
    configuration: Option<Arc<PropertyMap>>,
    instance: Arc<Instance>,
}

#[derive(Default)]
struct Instance {
    provider: OnceCell<Result<Arc<dyn Provider>, Diagnostic>>,
    traits: OnceCell<ProviderResult<ProviderTraits>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn new(launcher: Arc<dyn Launcher>, log: Log) -> Self {
        Pool { launcher, log, packages: Mutex::default(), running: Mutex::default() }
    }

    pub async fn resolve(
        &self,
        declaration: &PackageDeclaration,
    ) -> Result<PackageSpec, Diagnostic> {
        self.launcher.resolve(declaration, &self.log).await
    }

    pub fn running(&self) -> Vec<Arc<dyn Provider>> {
        lock(&self.running).clone()
    }

    /// Takes the first slot that fits, or a new one, and lets `claim` mark it.
    fn instance(
        &self,
        package: &PackageSpec,
        fits: impl Fn(&Slot) -> bool,
        claim: impl FnOnce(&mut Slot),
    ) -> Arc<Instance> {
        let mut packages = lock(&self.packages);
        let slots = &mut packages.entry(package.clone()).or_default().slots;
        let index = slots.iter().position(fits).unwrap_or_else(|| {
            slots.push(Slot::default());
            slots.len() - 1
        });
        claim(&mut slots[index]);
        Arc::clone(&slots[index].instance)
    }

    async fn started(
        &self,
        package: &PackageSpec,
        instance: &Instance,
    ) -> Result<Arc<dyn Provider>, Diagnostic> {
        let launch = || async {
            tracing::debug!(package = package.package(), "starting a provider");
            let provider = self.launcher.launch(package, &self.log).await?;
            lock(&self.running).push(Arc::clone(&provider));
            Ok(provider)
        };
        instance.provider.get_or_init(launch).await.clone()
    }

    /// The package's first process, whatever it has been promised to.
    async fn any(&self, package: &PackageSpec) -> Result<Arc<dyn Provider>, Diagnostic> {
        self.started(package, &self.instance(package, |_| true, |_| ())).await
    }

    /// Starts a process for whoever asks first, and who also hears of a failure.
    pub async fn start_early(&self, package: &PackageSpec) {
        if self.launcher.is_at_hand(package) {
            _ = self.any(package).await;
        }
    }

    /// The process that checks and compares the configuration of this provider resource.
    pub async fn for_resource(
        &self,
        package: &PackageSpec,
        urn: &Urn,
    ) -> Result<Arc<dyn Provider>, Diagnostic> {
        let fits = |slot: &Slot| slot.owner.as_ref().is_none_or(|owner| owner == urn);
        self.started(package, &self.instance(package, fits, |slot| slot.owner = Some(urn.clone())))
            .await
    }

    pub async fn configured(
        &self,
        package: &PackageSpec,
        request: ConfigureRequest,
    ) -> ProviderResult<(Arc<dyn Provider>, ProviderTraits)> {
        let fits = |slot: &Slot| {
            slot.owner.as_ref().is_none_or(|owner| *owner == request.urn)
                && slot.configuration.as_ref().is_none_or(|inputs| *inputs == request.inputs)
        };
        let instance = self.instance(package, fits, |slot| {
            slot.owner = Some(request.urn.clone());
            slot.configuration = Some(Arc::clone(&request.inputs));
        });
        let provider = self.started(package, &instance).await?;
        let traits = instance.traits.get_or_init(|| provider.configure(request)).await.clone()?;
        Ok((provider, traits))
    }
}

#[async_trait]
impl Schemas for Pool {
    async fn schema(&self, package: &PackageSpec) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        let cell = Arc::clone(&lock(&self.packages).entry(package.clone()).or_default().schema);
        let load = || async { self.any(package).await?.schema().await };
        cell.get_or_init(load).await.clone()
    }
}
