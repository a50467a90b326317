//! Hosts Pulumi providers over gRPC.

mod automation;
mod component;
mod config;
mod connection;
mod declaration;
mod diff;
mod launcher;
mod plugin;
mod provider;
mod reply;
mod restore;
mod server;
mod source;
mod status;

use plumb_pulumi_wire as wire;

pub use automation::{EventStream, InlineProgram};
pub use config::{ORGANIZATION, StackInfo};
pub use connection::parse_port;
pub use launcher::{HostSettings, PulumiLauncher};
pub use server::{EngineService, ProgramServer, run_request};
pub use source::{Environment, SourcePlugins, SourceRequest, SourceStart};
pub use wire::values;
