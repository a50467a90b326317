//! The names and stored descriptions of secrets providers.

use plumb_diag::Diagnostic;
use plumb_state::SecretsProvider;
use serde_json::json;

pub(crate) const PASSPHRASE: &str = "passphrase";
pub(crate) const BASE64: &str = "b64";
const KEY_SERVICE: &str = "cloud";
const KEY_SERVICE_SCHEMES: [&str; 4] = ["awskms", "azurekeyvault", "gcpkms", "hashivault"];

/// The provider that a stack file's `encryptionsalt` stands for.
pub fn passphrase_provider(salt: &str) -> SecretsProvider {
    SecretsProvider { kind: PASSPHRASE.into(), state: json!({ "salt": salt }) }
}

/// The provider that a stack file's `secretsprovider`, `encryptedkey` and `encryptionsalt`
/// describe, or `None` if the stack has no key yet.
pub fn stack_file_provider(
    name: Option<&str>,
    encrypted_key: Option<&str>,
    salt: Option<&str>,
) -> Result<Option<SecretsProvider>, Diagnostic> {
    match name.unwrap_or_default() {
        url if is_key_service(url) => Ok(Some(SecretsProvider {
            kind: KEY_SERVICE.into(),
            state: json!({ "url": url, "encryptedkey": encrypted_key }),
        })),
        name => {
            check_provider_name(name)?;
            Ok(salt.filter(|salt| !salt.is_empty()).map(passphrase_provider))
        }
    }
}

/// Checks that `--secrets-provider` names a provider that a new stack can use.
pub fn check_provider_name(name: &str) -> Result<(), Diagnostic> {
    match name {
        "" | "default" | PASSPHRASE => Ok(()),
        url if is_key_service(url) => Err(key_service_unsupported(url)),
        _ => Err(Diagnostic::error(format!("unknown secrets provider type '{}'", scheme(name)))
            .with_hint("use `passphrase`")),
    }
}

/// Why a stored provider cannot be opened.
pub(crate) fn unsupported(provider: &SecretsProvider) -> Diagnostic {
    match provider.kind.as_str() {
        KEY_SERVICE => key_service_unsupported(provider.state["url"].as_str().unwrap_or_default()),
        "service" => Diagnostic::error("this stack's secrets can only be decrypted by Pulumi Cloud")
            .with_hint("run `pulumi stack export --show-secrets` while logged in to Pulumi Cloud, then `plumb stack import` with that file"),
        other => Diagnostic::error(format!("unknown secrets provider type '{other}'")),
    }
}

fn key_service_unsupported(url: &str) -> Diagnostic {
    Diagnostic::error(format!(
        "secrets that are kept by a key service (`{}://`) are not supported",
        scheme(url)
    ))
    .with_hint("use a passphrase; `pulumi stack change-secrets-provider passphrase` converts an existing stack")
}

fn is_key_service(url: &str) -> bool {
    KEY_SERVICE_SCHEMES.contains(&scheme(url))
}

fn scheme(url: &str) -> &str {
    url.split(':').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_service_in_the_stack_file_wins_over_a_leftover_salt() {
        let provider = stack_file_provider(Some("awskms://alias/x"), Some("AA=="), Some("v1:x"));
        let error = unsupported(&provider.unwrap().unwrap());
        assert!(error.message.contains("`awskms://`"), "{error}");
    }

    #[test]
    fn a_stack_file_without_a_salt_has_no_provider() {
        assert_eq!(stack_file_provider(Some("passphrase"), None, None), Ok(None));
        assert_eq!(stack_file_provider(None, None, Some("s")), Ok(Some(passphrase_provider("s"))));
        assert!(stack_file_provider(Some("vault"), None, Some("s")).is_err());
    }
}
