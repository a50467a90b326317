//! Finds, downloads and caches Pulumi plugins.
//!
//! ```ignore
//! let plugins = Plugins::new(Settings { search_path, ..Settings::new(cache) });
//! let found = plugins.find_or_install(&Plugin::from(&package_spec)).await?;
//! ```

mod cache;
mod checksum;
mod download;
mod overrides;
mod plugin;
mod plugins;
mod release;
mod search;
mod settings;
mod source;
mod unpack;

pub use cache::{Installed, Lock, Usage};
pub use checksum::sha256;
pub use plugin::{Kind, Plugin, platform};
pub use plugins::{IfPresent, Plugins};
pub use search::{Found, Origin, is_executable, plugin_manifest};
pub use settings::{Event, Observer, ProjectPlugin, Settings};
pub use unpack::{MOST_BYTES, write_file};
