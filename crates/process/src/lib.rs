//! Starts, watches and ends child processes.
//!
//! Each child runs in a process group of its own, so a terminal's Ctrl-C reaches only plumb, which
//! decides what to cancel. Neither a child nor its descendants outlive plumb, even when plumb is
//! killed. (A descendant that detaches on purpose, with `setsid`, is left alone.)
//!
//! ```ignore
//! let plugin = Launch::new(command).remove_on_exit(socket_folder).spawn().await?;
//! let address = plugin.handshake(Duration::from_secs(60)).await?;
//! plugin.stop(Duration::from_secs(2)).await;
//!
//! let output = Launch::new(command).output().await?;
//! ```

mod group;
mod launch;
mod output;
mod process;
mod spawner;

pub use launch::{Launch, SpawnError};
pub use output::Stream;
pub use process::{Exit, HandshakeError, Process};
