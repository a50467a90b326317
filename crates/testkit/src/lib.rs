//! Sandboxes and tool look-up for end-to-end tests.
//!
//! Everything here panics on failure, with all that is needed to understand it.
//!
//! ```ignore
//! let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
//! sandbox.program(&format!("{}resources: ...", tools::terraform_packages(&["random"])));
//! sandbox.ok(&["stack", "init", "dev"]);
//! sandbox.ok(&["up", "--yes"]).says("1 created");
//! sandbox.assert_clean();
//! sandbox.run(&["up", "--stack", "prod"]).fails().stderr_has("prod");
//! ```

mod export;
mod http;
pub mod languages;
mod output;
mod own_provider;
mod processes;
mod run;
mod sandbox;
mod sdks;
pub mod services;
pub mod soak;
mod tarball;
pub mod terraform;
pub mod tools;
mod wait;

pub use export::Export;
pub use http::{HttpServer, Received, Reply};
pub use output::Output;
pub use processes::ProcessInfo;
pub use run::{Invocation, Running};
pub use rustix::process::Signal;
pub use sandbox::{PASSPHRASE, Sandbox};
pub use serde_json::{Value as Json, json};
pub use tarball::Tarball;
pub use wait::{free_port, wait_until};
