//! What one run is asked to do.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_value::{ProviderRef, TypeToken, Urn, Value};

use crate::{PackageSpec, PlannedStep};

/// Stack configuration by `namespace:name`, decrypted, with secrets marked at any depth.
/// A top-level scalar is a string: its source text.
pub type Config = BTreeMap<String, Value>;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub project: String,
    pub stack: String,
    pub operation: Operation,
    /// Plans without changing anything.
    pub preview: bool,
    /// Refreshes before the operation.
    pub refresh: bool,
    /// For `refresh` and `destroy`: runs the program first, to bring providers' configuration up to date.
    pub run_program: bool,
    /// The most resources to work on at once; zero is no limit.
    pub parallel: usize,
    pub config: Arc<Config>,
    /// The project's `packages`, resolved, by package name.
    pub packages: BTreeMap<String, PackageSpec>,
    pub selection: Selection,
    pub continue_on_error: bool,
    pub ignore_protect: bool,
    /// For `destroy`: spares protected resources and all that they need.
    pub exclude_protected: bool,
    /// Skips the provider's diff when inputs are equal.
    pub legacy_diff: bool,
    /// The project's `plumb.drift`.
    pub drift: plumb_drift::RuleSet,
    /// The reviewed steps. The run stops before it departs from them.
    pub plan: Option<Arc<[PlannedStep]>>,
    /// With a refresh that runs the program: ends with the program, which gets the stored outputs,
    /// and reports a step for each stored resource that it registers.
    pub rehearsal: bool,
    /// In the preview of a program that skips code on unknowns: lists the delete of a protected
    /// resource, for the caller to refuse once it knows that the program has really dropped it.
    pub defers_protection: bool,
    pub pending_creates: PendingCreates,
    /// RFC 3339, for the resources that this run creates or modifies.
    pub started_at: Arc<str>,
    /// The source of automatic names and provider IDs. The preview and the update of one `up`
    /// share it, so the names shown are the names made.
    pub random_seed: [u8; 32],
}

#[derive(Clone, Debug, Default)]
pub enum Operation {
    /// Runs the program.
    #[default]
    Update,
    Refresh,
    Destroy,
    Import(Vec<ImportSpec>),
}

/// URNs or globs, in which `*` stops at `:` and `**` does not.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub targets: Vec<String>,
    pub target_dependents: bool,
    pub excludes: Vec<String>,
    pub exclude_dependents: bool,
    pub replace: Vec<String>,
}

/// The user's word on creates of unknown outcome, given to `refresh`.
#[derive(Clone, Debug, Default)]
pub struct PendingCreates {
    /// These were created, with these IDs.
    pub import: BTreeMap<Urn, String>,
    /// These were not created.
    pub clear: Vec<Urn>,
    /// None of the rest was created.
    pub clear_rest: bool,
}

/// One resource for the `import` command.
#[derive(Clone, Debug)]
pub struct ImportSpec {
    pub type_token: TypeToken,
    pub name: String,
    /// `None` makes a component, to be the parent of later ones.
    pub id: Option<String>,
    pub parent: Option<Urn>,
    pub provider: Option<ProviderRef>,
    pub package: Option<PackageSpec>,
    pub protect: bool,
    /// The inputs to keep; empty keeps all that the provider returns.
    pub properties: Vec<String>,
}
