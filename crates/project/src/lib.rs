//! Project and stack settings, text in and out.
//!
//! Configuration is held as `Value`s. As stored, a secret is `Value::Sealed`;
//! [`StackConfig::decrypt`] turns each into `Value::Secret`.

mod declaration;
mod drift;
mod fields;
mod json;
mod key;
mod packages;
mod project;
mod stack_config;
mod stack_file;
mod stored;
mod version_range;

pub use declaration::{ConfigType, Declaration};
pub use json::{from_json, to_json};
pub use key::ConfigKey;
pub use packages::{PluginPath, Plugins};
pub use project::{PROJECT_KEYS, Project, Runtime};
pub use stack_config::StackConfig;
pub use stack_file::{SecretsSettings, StackFile};
pub use stored::{map_secrets, sealed};
pub use version_range::VersionRange;
