//! What a program asks of the engine.

use std::collections::BTreeMap;
use std::sync::Arc;

use plumb_diag::Span;
use plumb_state::CustomTimeouts;
use plumb_value::{PropertyMap, PropertyPath, ProviderRef, TypeToken, Urn, Value};

use crate::{Extension, HookBindings, PackageSpec};

/// The key of the answer to an [`Invocation`] with `exists`.
pub const EXISTS_KEY: &str = "exists";

#[derive(Clone, Debug)]
pub enum Request {
    /// Answered by [`Response::Resource`], once the resource's steps have finished.
    Register(Box<Registration>),
    /// The outputs of a component or of the root stack. Answered by [`Response::Done`].
    RegisterOutputs { urn: Urn, outputs: PropertyMap },
    /// Answered by [`Response::Invoked`].
    Invoke(Box<Invocation>),
}

#[derive(Clone, Debug)]
pub enum Response {
    Resource(Registered),
    /// `None` when the provider's configuration or an argument is unknown.
    Invoked(Option<PropertyMap>),
    Done,
}

/// A request was not carried out. The engine has told the user why; the program adds nothing, and
/// must not register whatever depends on the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the engine refused the request")]
pub struct Refused;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ResourceKind {
    /// Managed by a provider. Providers themselves are of this kind.
    #[default]
    Custom,
    Component,
    /// A component that a provider's `Construct` builds.
    RemoteComponent,
    /// An existing object that is read on every run and never changed. `None` is an unknown ID.
    External {
        id: Option<String>,
    },
}

/// One resource that the program wants. The program registers the root stack first, and names it
/// as the parent of resources that have no other.
#[derive(Clone, Debug)]
pub struct Registration {
    pub type_token: TypeToken,
    pub name: String,
    pub kind: ResourceKind,
    pub inputs: PropertyMap,
    /// The resources that each input's value came from.
    pub property_dependencies: BTreeMap<String, Vec<Urn>>,
    pub options: ResourceOptions,
    pub source: SourceMap,
}

#[derive(Clone, Debug, Default)]
pub struct ResourceOptions {
    pub parent: Option<Urn>,
    /// `dependsOn`; the engine adds the property dependencies.
    pub dependencies: Vec<Urn>,
    pub provider: Option<ProviderRef>,
    /// By package, for the descendants of a component.
    pub providers: BTreeMap<String, ProviderRef>,
    /// The plugin of the default provider, or of this resource if it is a provider.
    pub package: Option<PackageSpec>,
    /// What the provider of `package` must take on to know the resource's type.
    pub extension: Option<Arc<Extension>>,
    pub protect: Option<bool>,
    pub retain_on_delete: Option<bool>,
    pub delete_before_replace: Option<bool>,
    pub deleted_with: Option<Urn>,
    pub replace_with: Vec<Urn>,
    pub replace_on_changes: Vec<PropertyPath>,
    pub replacement_trigger: Value,
    pub ignore_changes: Vec<PropertyPath>,
    pub hide_diffs: Vec<PropertyPath>,
    pub additional_secret_outputs: Vec<String>,
    pub aliases: Vec<Alias>,
    pub import_id: Option<String>,
    pub custom_timeouts: CustomTimeouts,
    pub hooks: HookBindings,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Alias {
    Urn(Urn),
    Spec(AliasSpec),
}

/// An earlier identity; what it leaves out comes from the resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AliasSpec {
    pub name: Option<String>,
    pub type_token: Option<String>,
    pub stack: Option<String>,
    pub project: Option<String>,
    pub parent: AliasParent,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum AliasParent {
    #[default]
    Same,
    None,
    Urn(Urn),
}

/// Where a request was written, so that a provider's complaint can point there.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub declaration: Option<Span>,
    pub properties: Vec<(PropertyPath, Span)>,
}

#[derive(Clone, Debug)]
pub struct Registered {
    pub urn: Urn,
    /// `None` for a component, and where the ID is unknown.
    pub id: Option<String>,
    pub outputs: PropertyMap,
    /// Whether an output missing from `outputs` is unknown rather than absent: the step was only
    /// previewed, or was skipped by a target.
    pub incomplete: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub token: String,
    pub arguments: PropertyMap,
    pub provider: Option<ProviderRef>,
    pub parent: Option<Urn>,
    pub package: Option<PackageSpec>,
    pub extension: Option<Arc<Extension>>,
    /// Asks whether an object of the type `token` has this ID, instead of calling a function.
    pub exists: Option<String>,
    /// A method of the resource in the `__self__` argument, served by the provider's `Call`.
    pub is_method: bool,
    /// The provider's error goes to the program instead of failing the run.
    pub catchable: bool,
    pub source: SourceMap,
}

impl Registration {
    pub fn new(
        type_token: impl Into<TypeToken>,
        name: impl Into<String>,
        kind: ResourceKind,
    ) -> Self {
        Registration {
            type_token: type_token.into(),
            name: name.into(),
            kind,
            inputs: PropertyMap::new(),
            property_dependencies: BTreeMap::new(),
            options: ResourceOptions::default(),
            source: SourceMap::default(),
        }
    }
}

impl SourceMap {
    /// The nearest enclosing property's span, else the declaration's.
    pub fn locate(&self, path: Option<&PropertyPath>) -> Option<Span> {
        let enclosing = self
            .properties
            .iter()
            .filter(|(written, _)| path.is_some_and(|path| written.contains(path)));
        enclosing
            .max_by_key(|(written, _)| written.0.len())
            .map(|(_, span)| span)
            .or(self.declaration.as_ref())
            .cloned()
    }
}

/// Reads a Go duration, such as `5m` or `1h30m`, as seconds.
pub fn parse_duration(text: &str) -> Result<f64, String> {
    let malformed = || format!("`{text}` is not a duration such as `30s`, `5m` or `1h30m`");
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Ok(0.0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut seconds = 0.0;
    loop {
        let (amount, after) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or_else(malformed)?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let scale = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => return Err(malformed()),
        };
        seconds += amount.parse::<f64>().map_err(|_| malformed())? * scale;
        rest = after;
        if rest.is_empty() {
            return Ok(seconds);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse_duration;

    #[test]
    fn durations_are_read_as_go_reads_them() {
        assert_eq!(
            ["5m", "1h30m", "1.5s", "0"].map(parse_duration),
            [Ok(300.0), Ok(5400.0), Ok(1.5), Ok(0.0)]
        );
        for text in ["", "5", "m", "5 m", "1d", "1.2.3s"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
