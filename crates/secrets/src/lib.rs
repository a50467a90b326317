//! Secrets providers: what encrypts a stack's secrets, in Pulumi's formats.

mod cipher;
mod manager;
mod passphrase;
mod provider;

pub use manager::SecretsManager;
pub use passphrase::generate_passphrase;
pub use provider::{check_provider_name, passphrase_provider, stack_file_provider};
