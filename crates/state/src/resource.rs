use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_value::{PropertyMap, ProviderRef, TypeToken, Urn, Value};

/// Stored fields that we do not use, as JSON text by name, kept so that they survive a round trip.
pub type ExtraFields = BTreeMap<String, Arc<str>>;

/// One entry of a snapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceState {
    pub urn: Urn,
    pub type_token: TypeToken,
    /// Managed by a provider, as opposed to a component.
    pub custom: bool,
    /// `None` for a component, and for a resource that a preview has not created.
    pub id: Option<String>,
    pub inputs: Arc<PropertyMap>,
    pub outputs: Arc<PropertyMap>,
    pub parent: Option<Urn>,
    pub provider: Option<ProviderRef>,
    pub dependencies: Vec<Urn>,
    pub property_dependencies: BTreeMap<String, Vec<Urn>>,
    /// Replaced, and waiting to be deleted.
    pub delete: bool,
    /// Deleted, and waiting to be created again.
    pub pending_replacement: bool,
    /// Read, not managed.
    pub external: bool,
    pub protect: bool,
    pub taint: bool,
    pub retain_on_delete: bool,
    pub refresh_before_update: bool,
    pub init_errors: Vec<String>,
    pub additional_secret_outputs: Vec<String>,
    pub aliases: Vec<Urn>,
    pub custom_timeouts: CustomTimeouts,
    pub import_id: Option<String>,
    pub deleted_with: Option<Urn>,
    pub replace_with: Vec<Urn>,
    pub replace_on_changes: Vec<String>,
    pub replacement_trigger: Value,
    pub ignore_changes: Vec<String>,
    pub hide_diff: Vec<String>,
    /// RFC 3339.
    pub created: Option<Arc<str>>,
    pub modified: Option<Arc<str>>,
    pub source_position: Option<String>,
    pub plumb: PlumbRecord,
    pub extra: ExtraFields,
}

/// Seconds; zero leaves it to the provider.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CustomTimeouts {
    pub create: f64,
    pub update: f64,
    pub delete: f64,
    pub read: f64,
}

/// Our own field of a resource. Pulumi drops it, so it holds only what is safe to lose.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlumbRecord {
    /// On a pending create: the input that holds a name which the provider made up at random.
    pub automatic_name: Option<String>,
    pub baseline: Baseline,
}

/// The resource as it was last applied, where a refresh has since moved its inputs or outputs.
/// Each map holds only the top-level properties that differ, with null for one that was absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Baseline {
    pub inputs: PropertyMap,
    /// `None` if plumb did not see what the last apply returned.
    pub outputs: Option<PropertyMap>,
}

impl Baseline {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.inputs.values().chain(self.outputs.iter().flat_map(PropertyMap::values))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.inputs.values_mut().chain(self.outputs.iter_mut().flat_map(PropertyMap::values_mut))
    }
}

/// The ways in which one entry refers to another, from the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Dependency,
    PropertyDependency,
    ReplaceWith,
    DeletedWith,
    Parent,
    Provider,
}

impl ResourceState {
    pub fn new(urn: Urn, type_token: TypeToken, custom: bool) -> Self {
        ResourceState {
            urn,
            type_token,
            custom,
            id: None,
            inputs: Arc::default(),
            outputs: Arc::default(),
            parent: None,
            provider: None,
            dependencies: Vec::new(),
            property_dependencies: BTreeMap::new(),
            delete: false,
            pending_replacement: false,
            external: false,
            protect: false,
            taint: false,
            retain_on_delete: false,
            refresh_before_update: false,
            init_errors: Vec::new(),
            additional_secret_outputs: Vec::new(),
            aliases: Vec::new(),
            custom_timeouts: CustomTimeouts::default(),
            import_id: None,
            deleted_with: None,
            replace_with: Vec::new(),
            replace_on_changes: Vec::new(),
            replacement_trigger: Value::Null,
            ignore_changes: Vec::new(),
            hide_diff: Vec::new(),
            created: None,
            modified: None,
            source_position: None,
            plumb: PlumbRecord::default(),
            extra: ExtraFields::new(),
        }
    }

    /// How others refer to this entry, if it is a provider.
    pub fn provider_ref(&self) -> ProviderRef {
        ProviderRef::new(self.urn.clone(), self.id.as_deref())
    }

    /// Every reference to another entry. Code that follows references starts here, so that it
    /// cannot forget a kind.
    pub fn links(&self) -> impl Iterator<Item = (Link, &Urn)> {
        let provider = self.provider.iter().map(|provider| (Link::Provider, &provider.urn));
        provider
            .chain(self.parent.iter().map(|urn| (Link::Parent, urn)))
            .chain(self.dependencies.iter().map(|urn| (Link::Dependency, urn)))
            .chain(
                self.property_dependencies
                    .values()
                    .flatten()
                    .map(|urn| (Link::PropertyDependency, urn)),
            )
            .chain(self.deleted_with.iter().map(|urn| (Link::DeletedWith, urn)))
            .chain(self.replace_with.iter().map(|urn| (Link::ReplaceWith, urn)))
    }

    /// Points every reference at what `target` returns for it, or drops it for `None`.
    pub fn relink(&mut self, mut target: impl FnMut(Link, &Urn) -> Option<Urn>) {
        let mut relink_all = |link, urns: &mut Vec<Urn>| {
            *urns = urns.iter().filter_map(|urn| target(link, urn)).collect();
        };
        relink_all(Link::Dependency, &mut self.dependencies);
        relink_all(Link::ReplaceWith, &mut self.replace_with);
        for urns in self.property_dependencies.values_mut() {
            relink_all(Link::PropertyDependency, urns);
        }
        self.parent = self.parent.take().and_then(|urn| target(Link::Parent, &urn));
        self.deleted_with =
            self.deleted_with.take().and_then(|urn| target(Link::DeletedWith, &urn));
        self.provider = (self.provider.take()).and_then(|provider| {
            Some(ProviderRef { urn: target(Link::Provider, &provider.urn)?, ..provider })
        });
    }
}
