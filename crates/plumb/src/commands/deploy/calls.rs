//! What the providers have been asked and have not answered, for progress to name while no step runs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_model::{
    CheckRequest, ConfigureRequest, ConstructRequest, Constructed, CreateRequest, DeleteRequest,
    Diff, DiffRequest, Extension, InvokeRequest, MoveRequest, ProviderResult, ProviderTraits,
    ReadRequest, Recovery, RemoteObject, UpdateRequest,
};
use plumb_ports::{Provider, RunContext};
use plumb_schema::PackageSchema;
use plumb_value::PropertyMap;

#[derive(Clone, Default)]
pub struct OpenCalls(Arc<Mutex<BTreeMap<u64, Call>>>);

struct Call {
    package: Arc<str>,
    task: &'static str,
    /// A resource or a function. Empty for a task that concerns the provider itself.
    subject: String,
}

/// The call is open until this is dropped.
#[must_use]
pub struct Open<'a>(&'a OpenCalls, u64);

impl OpenCalls {
    pub fn open(
        &self,
        package: impl Into<Arc<str>>,
        task: &'static str,
        subject: &str,
    ) -> Open<'_> {
        let mut calls = self.calls();
        let number = calls.last_key_value().map_or(0, |(last, _)| last + 1);
        calls.insert(number, Call { package: package.into(), task, subject: subject.to_owned() });
        Open(self, number)
    }

    /// Such as `the provider aws to check logs`.
    pub fn oldest(&self) -> Option<String> {
        let calls = self.calls();
        let Call { package, task, subject } = calls.values().next()?;
        Some(format!("the provider {package} to {task} {subject}").trim_end().to_owned())
    }

    pub fn watch(&self, package: &str, provider: Arc<dyn Provider>) -> Arc<dyn Provider> {
        Arc::new(Watched { provider, package: package.into(), calls: self.clone() })
    }

    fn calls(&self) -> MutexGuard<'_, BTreeMap<u64, Call>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.calls().remove(&self.1);
    }
}

/// Creates, updates and deletes are not entered, since each has a step to show for it.
struct Watched {
    provider: Arc<dyn Provider>,
    package: Arc<str>,
    calls: OpenCalls,
}

impl Watched {
    fn open(&self, task: &'static str, subject: &str) -> Open<'_> {
        self.calls.open(self.package.clone(), task, subject)
    }
}

// A method that was left to its default would never reach the provider.
#[deny(clippy::missing_trait_methods)]
#[async_trait]
impl Provider for Watched {
    async fn schema(&self) -> Result<Arc<dyn PackageSchema>, Diagnostic> {
        let _open = self.open("give its schema", "");
        self.provider.schema().await
    }

    async fn check_config(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let _open = self.open("check its configuration", "");
        self.provider.check_config(request).await
    }

    async fn diff_config(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let _open = self.open("compare its configuration", "");
        self.provider.diff_config(request).await
    }

    async fn configure(&self, request: ConfigureRequest) -> ProviderResult<ProviderTraits> {
        let _open = self.open("configure itself", "");
        self.provider.configure(request).await
    }

    async fn extend(&self, extension: &Extension) -> Result<(), Diagnostic> {
        let _open = self.open("take on", &extension.package.name);
        self.provider.extend(extension).await
    }

    async fn check(&self, request: CheckRequest) -> ProviderResult<PropertyMap> {
        let _open = self.open("check", request.urn.name());
        self.provider.check(request).await
    }

    async fn diff(&self, request: DiffRequest) -> ProviderResult<Diff> {
        let _open = self.open("compare", request.urn.name());
        self.provider.diff(request).await
    }

    async fn mapping(&self, key: &str) -> Option<Vec<u8>> {
        let _open = self.open("give its drift rules", "");
        self.provider.mapping(key).await
    }

    fn drift_profile(&self, type_token: &str) -> Option<plumb_drift::Profile> {
        self.provider.drift_profile(type_token)
    }

    async fn confirm_absent(&self, request: CreateRequest) -> ProviderResult<()> {
        let _open = self.open("look for", request.urn.name());
        self.provider.confirm_absent(request).await
    }

    async fn create(&self, request: CreateRequest) -> ProviderResult<RemoteObject> {
        self.provider.create(request).await
    }

    async fn recover_create(&self, request: CreateRequest) -> ProviderResult<Recovery> {
        let _open = self.open("look for", request.urn.name());
        self.provider.recover_create(request).await
    }

    async fn read(&self, request: ReadRequest) -> ProviderResult<Option<RemoteObject>> {
        let _open = self.open("read", request.urn.name());
        self.provider.read(request).await
    }

    async fn move_state(&self, request: MoveRequest) -> ProviderResult<Option<RemoteObject>> {
        let _open = self.open("convert a stored resource", "");
        self.provider.move_state(request).await
    }

    async fn update(&self, request: UpdateRequest) -> ProviderResult<RemoteObject> {
        self.provider.update(request).await
    }

    async fn delete(&self, request: DeleteRequest) -> ProviderResult<()> {
        self.provider.delete(request).await
    }

    async fn invoke(
        &self,
        request: InvokeRequest,
        context: &RunContext,
    ) -> ProviderResult<PropertyMap> {
        let _open = self.open("run", &request.token);
        self.provider.invoke(request, context).await
    }

    async fn construct(
        &self,
        request: ConstructRequest,
        context: &RunContext,
    ) -> ProviderResult<Constructed> {
        let _open = self.open("build", &request.registration.name);
        self.provider.construct(request, context).await
    }

    async fn cancel(&self) {
        self.provider.cancel().await;
    }

    async fn shutdown(&self) {
        self.provider.shutdown().await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_call_that_is_still_open_is_named() {
        let calls = OpenCalls::default();
        let (first, second) = (calls.open("aws", "start", ""), calls.open("dns", "check", "www"));
        assert_eq!(calls.oldest().unwrap(), "the provider aws to start");
        drop(first);
        let third = calls.open("aws", "check", "logs");
        assert_eq!(calls.oldest().unwrap(), "the provider dns to check www");
        drop((second, third));
        assert_eq!(calls.oldest(), None);
    }
}
