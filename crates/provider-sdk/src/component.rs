//! Resources that a provider builds out of other resources.

use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use plumb_model::ProviderResult;
use plumb_value::{PropertyMap, ResourceReference, Urn, Value};

use crate::Context;
use crate::serve::Monitor;

/// The SDK validates the inputs, registers the component with the program's options, and
/// afterwards registers its outputs. Only the process that [`serve`](crate::serve) runs builds
/// components, under Pulumi's protocol.
#[async_trait]
pub trait Component<P: Sync>: Send + Sync + 'static {
    /// Gives the outputs. It runs in previews too, and the inputs keep their secrets and unknowns.
    async fn construct(
        &self,
        provider: &P,
        inputs: PropertyMap,
        parent: &Parent,
        cx: &Context,
    ) -> ProviderResult<PropertyMap>;
}

/// A component that is being built.
pub struct Parent {
    pub(crate) urn: Urn,
    pub(crate) monitor: Monitor,
    pub(crate) children: Mutex<Vec<Urn>>,
}

impl Parent {
    pub fn name(&self) -> &str {
        self.urn.name()
    }

    pub fn is_preview(&self) -> bool {
        self.monitor.is_preview
    }

    /// Waits until the engine has dealt with the child. Calls may overlap. A child has the
    /// component's provider for its package.
    pub async fn register(&self, child: Child) -> ProviderResult<Registered> {
        let registered = self.monitor.register_child(&self.urn, child).await?;
        self.children.lock().unwrap_or_else(PoisonError::into_inner).push(registered.urn.clone());
        Ok(registered)
    }
}

/// A custom resource inside a component.
#[derive(Clone, Debug)]
pub struct Child {
    pub(crate) type_token: String,
    pub(crate) name: String,
    pub(crate) inputs: PropertyMap,
    pub(crate) dependencies: Vec<Urn>,
}

impl Child {
    pub fn new(token: impl Into<String>, name: impl Into<String>, inputs: PropertyMap) -> Self {
        Child { type_token: token.into(), name: name.into(), inputs, dependencies: Vec::new() }
    }

    /// Records the order for deletes. To create in that order, register in it.
    pub fn depends_on(mut self, urns: impl IntoIterator<Item = Urn>) -> Self {
        self.dependencies.extend(urns);
        self
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Registered {
    pub urn: Urn,
    /// `None` while it is unknown.
    pub id: Option<String>,
    pub outputs: PropertyMap,
}

impl Registered {
    /// The value that stands for the resource itself in a program.
    pub fn reference(&self) -> Value {
        let id = Some(self.id.clone().map_or(Value::Unknown, Value::from));
        let reference = ResourceReference { urn: self.urn.clone(), id, package_version: None };
        Value::Resource(reference.into())
    }
}
