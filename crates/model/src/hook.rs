//! Functions of a program that run before and after the steps of its resources.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_state::ResourceState;

/// The field of a stored resource that holds its bindings.
const STORED_AS: &str = "resourceHooks";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum HookKind {
    BeforeCreate,
    AfterCreate,
    BeforeUpdate,
    AfterUpdate,
    BeforeDelete,
    AfterDelete,
    OnError,
}

/// The names of a resource's hooks, in the order in which they run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HookBindings(BTreeMap<HookKind, Vec<String>>);

/// One hook to run. A create has no `old`, and a delete no `new`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HookCall {
    pub name: String,
    pub kind: HookKind,
    pub old: Option<Arc<ResourceState>>,
    /// Its outputs count only after the step.
    pub new: Option<Arc<ResourceState>>,
    /// For an error hook: what each attempt failed with, the latest first.
    pub errors: Vec<String>,
}

impl HookKind {
    pub const ALL: [HookKind; 7] = [
        HookKind::BeforeCreate,
        HookKind::AfterCreate,
        HookKind::BeforeUpdate,
        HookKind::AfterUpdate,
        HookKind::BeforeDelete,
        HookKind::AfterDelete,
        HookKind::OnError,
    ];

    /// As the state spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            HookKind::BeforeCreate => "BeforeCreate",
            HookKind::AfterCreate => "AfterCreate",
            HookKind::BeforeUpdate => "BeforeUpdate",
            HookKind::AfterUpdate => "AfterUpdate",
            HookKind::BeforeDelete => "BeforeDelete",
            HookKind::AfterDelete => "AfterDelete",
            HookKind::OnError => "OnError",
        }
    }

    pub fn is_after(self) -> bool {
        matches!(self, HookKind::AfterCreate | HookKind::AfterUpdate | HookKind::AfterDelete)
    }
}

impl HookBindings {
    pub fn bind(&mut self, kind: HookKind, names: Vec<String>) {
        if !names.is_empty() {
            self.0.entry(kind).or_default().extend(names);
        }
    }

    pub fn names(&self, kind: HookKind) -> &[String] {
        self.0.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The hooks that run when the resource is deleted.
    pub fn on_delete(&self) -> impl Iterator<Item = &String> {
        self.names(HookKind::BeforeDelete).iter().chain(self.names(HookKind::AfterDelete))
    }

    pub fn of(state: &ResourceState) -> Self {
        let mut bindings = HookBindings::default();
        let Some(text) = state.extra.get(STORED_AS) else { return bindings };
        let mut stored: BTreeMap<String, Option<Vec<String>>> =
            serde_json::from_str(text).unwrap_or_default();
        for kind in HookKind::ALL {
            bindings.bind(kind, stored.remove(kind.as_str()).flatten().unwrap_or_default());
        }
        bindings
    }

    pub fn store_in(&self, state: &mut ResourceState) {
        if *self == HookBindings::of(state) {
            return;
        }
        let stored: BTreeMap<_, _> =
            self.0.iter().map(|(kind, names)| (kind.as_str(), names)).collect();
        match serde_json::to_string(&stored) {
            Ok(text) if !self.is_empty() => state.extra.insert(STORED_AS.into(), text.into()),
            _ => state.extra.remove(STORED_AS),
        };
    }
}

impl HookCall {
    pub fn new(
        name: impl Into<String>,
        kind: HookKind,
        old: Option<Arc<ResourceState>>,
        new: Option<Arc<ResourceState>>,
    ) -> Self {
        HookCall { name: name.into(), kind, old, new, errors: Vec::new() }
    }

    /// `create`, `update` or `delete`.
    pub fn operation(&self) -> &'static str {
        match (&self.old, &self.new) {
            (None, _) => "create",
            (Some(_), Some(_)) => "update",
            (Some(_), None) => "delete",
        }
    }
}
