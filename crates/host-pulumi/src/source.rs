//! Providers that are source code, which take a language's runtime to start.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use async_trait::async_trait;
use plumb_diag::Diagnostic;
use plumb_ports::Log;
use plumb_process::Launch;

use crate::StackInfo;

/// All the variables that a child gets.
pub type Environment = BTreeMap<OsString, OsString>;

/// The runtime whose SDK serves `plugin`, if that is one of the packages of dynamic resources.
pub(crate) fn dynamic_runtime(plugin: &str) -> Option<&str> {
    plugin.strip_prefix("pulumi-").filter(|runtime| matches!(*runtime, "nodejs" | "python"))
}

#[async_trait]
pub trait SourcePlugins: Send + Sync {
    /// The provider of the dynamic resources of `nodejs` or `python`.
    async fn dynamic(
        &self,
        runtime: &str,
        request: SourceRequest<'_>,
    ) -> Result<Launch, Diagnostic>;

    /// The provider that a `PulumiPlugin.yaml` describes.
    async fn described_by(
        &self,
        manifest: &Path,
        request: SourceRequest<'_>,
    ) -> Result<SourceStart, Diagnostic>;
}

#[non_exhaustive]
pub struct SourceRequest<'a> {
    pub name: &'a str,
    /// The engine's address.
    pub engine: &'a str,
    /// The working directory: the program's folder.
    pub directory: &'a Path,
    pub environment: Environment,
    pub stack: &'a StackInfo,
    pub log: &'a Log,
    /// Whether it lies in the plugin cache, where the user does not install its dependencies.
    pub is_cached: bool,
}

#[non_exhaustive]
pub enum SourceStart {
    Process(Box<Launch>),
    /// It listens on this port, for as long as its host is kept.
    Hosted(u16, Box<dyn Any + Send + Sync>),
}
