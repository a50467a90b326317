//! Hosts Pulumi providers over gRPC, and serves the resource monitor that programs call.
//!
//! [`PulumiLauncher`] finds a plugin and starts it. `connection` holds its process, `plugin` and
//! `provider` make the calls, and `server` answers those of programs and components.

mod automation;
mod channel;
mod component;
mod config;
mod connection;
mod declaration;
mod dependencies;
mod diff;
mod launcher;
mod plugin;
mod provider;
mod quotes;
mod reply;
mod restore;
mod server;
mod source;
mod status;

use plumb_pulumi_wire as wire;

pub use automation::{EventStream, InlineProgram};
pub use channel::{connect_to_port, parse_port};
pub use config::{ORGANIZATION, StackInfo};
pub use launcher::{HostSettings, PulumiLauncher};
pub use quotes::mark_quotes;
pub use server::{EngineService, ProgramServer, run_request};
pub use source::{Environment, SourcePlugins, SourceRequest, SourceStart};
pub use wire::{MAX_MESSAGE_BYTES, values};
