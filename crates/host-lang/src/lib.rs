//! Starts Node, Python and Go programs and source plugins, with no language host in between.
//!
//! A [`Workspace`] is a folder whose manifest names a runtime. It gives the program
//! ([`LanguageProgram`]), a policy pack, the dependencies and the plugins that they call for.
//! Any other runtime goes through its `pulumi-language-*` plugin.

mod bootstrap;
mod go;
mod language_plugin;
mod manifest;
mod node;
mod packages;
mod printed;
mod program;
mod python;
mod site;
mod source_plugins;
mod tool;
mod workspace;

pub use packages::{Dependency, Inventory};
pub use plumb_host_pulumi::Environment;
pub use program::LanguageProgram;
pub use source_plugins::SourceRunner;
pub use workspace::Workspace;
