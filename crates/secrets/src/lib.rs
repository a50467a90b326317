//! Secrets providers: what encrypts a stack's secrets, in Pulumi's formats.

mod cipher;
mod manager;
mod passphrase;
mod provider;
mod stretch;
mod wrapped;

pub use manager::SecretsManager;
pub use passphrase::generate_passphrase;
pub use provider::{check_provider_name, is_key_service, passphrase_provider, stack_file_provider};
pub use wrapped::{WrappedKey, generate_data_key, key_service_url};
