//! What a provider implements.

use std::time::Duration;

use plumb_diag::Diagnostic;
use plumb_model::{Diff, DiffRequest};
use plumb_value::{PropertyMap, Urn};

use crate::error::Class;
use crate::{Context, Data, Description, Error, Package, Plan, Result};

/// A configured client of one service.
pub trait Provider: Sized + Send + Sync + 'static {
    /// A struct of settings, or `()`.
    type Config: Data;

    fn package() -> Package<Self>;

    /// Previews configure a provider too, so leave connecting to the first call.
    fn configure(config: Self::Config, cx: &Context) -> impl Future<Output = Result<Self>> + Send;

    /// Runs on the settings that the state will keep, once they are valid, under Pulumi's protocol.
    /// They are as the engine has them, so a boolean may be text.
    fn check_config(_urn: &Urn, _settings: &mut PropertyMap) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The last word on a change of settings under Pulumi's protocol. In `usual`, the `replace`
    /// fields replace the provider.
    fn diff_config(_request: &DiffRequest, usual: Diff) -> Diff {
        usual
    }
}

/// One struct with the inputs and the outputs of a kind of object.
///
/// Each method returns the object as the service has it. None is called in a preview, and none
/// sees an unknown value or inputs that failed validation.
pub trait Resource: Data {
    type Provider: Provider;

    fn describe() -> Description;

    /// Gives the new object's ID as well. It is never called twice for one request.
    fn create(
        self,
        provider: &Self::Provider,
        cx: &Context,
    ) -> impl Future<Output = Result<(String, Self)>> + Send;

    /// `self` is the stored state; for an import, it is blank but for the parts of the import ID.
    /// `None` and [`Error::not_found`] both say that the object is gone.
    fn read(
        self,
        id: &str,
        provider: &Self::Provider,
        cx: &Context,
    ) -> impl Future<Output = Result<Option<Self>>> + Send;

    /// `self` is what is wanted, with the outputs and the service's own choices taken from `old`.
    /// A resource whose every input replaces it needs none.
    fn update(
        self,
        _id: &str,
        _old: Self,
        _provider: &Self::Provider,
        _cx: &Context,
    ) -> impl Future<Output = Result<Self>> + Send {
        async { Err(Error::new("this resource cannot be updated").of_class(Class::NoUpdate)) }
    }

    /// [`Error::not_found`] counts as success.
    fn delete(
        self,
        id: &str,
        provider: &Self::Provider,
        cx: &Context,
    ) -> impl Future<Output = Result<()>> + Send;

    /// After a create or an update, the SDK reads the object until this says that it is ready.
    /// However that ends, the ID is in the state.
    fn readiness(&self, _provider: &Self::Provider) -> Readiness {
        Readiness::Ready
    }

    /// Refines the plan of a change. Unknown values are zero here: ask [`Plan::is_known`].
    fn plan(&self, _old: &Self, _plan: &mut Plan) {}
}

/// A lookup: a function under Pulumi, a data source under Terraform.
pub trait DataSource: Data {
    type Provider: Provider;

    fn describe() -> Description;

    /// Returns `self` with its outputs filled in.
    fn read(
        self,
        provider: &Self::Provider,
        cx: &Context,
    ) -> impl Future<Output = Result<Self>> + Send;
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Readiness {
    Ready,
    /// What to show meanwhile, and how long to wait before the next read.
    Pending(String, Duration),
    Failed(String),
}

impl Readiness {
    pub fn pending(status: impl Into<String>, poll_every: Duration) -> Self {
        Readiness::Pending(status.into(), poll_every)
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Readiness::Failed(reason.into())
    }
}
