//! The names and stored descriptions of secrets providers.

use plumb_diag::Diagnostic;
use plumb_state::SecretsProvider;
use serde_json::json;

pub(crate) const PASSPHRASE: &str = "passphrase";
pub(crate) const BASE64: &str = "b64";
pub(crate) const KEY_SERVICE: &str = "cloud";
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
        url if is_key_service(url) => Ok(()),
        _ => Err(Diagnostic::error(format!("unknown secrets provider type '{}'", scheme(name)))
            .with_hint(
                "use `passphrase`, or a URL of awskms, azurekeyvault, gcpkms or hashivault",
            )),
    }
}

/// Why a stored provider cannot be opened.
pub(crate) fn unsupported(provider: &SecretsProvider) -> Diagnostic {
    match provider.kind.as_str() {
        KEY_SERVICE => Diagnostic::error("internal error: a key service must unwrap this key first"),
        "service" => Diagnostic::error("this stack's secrets can only be decrypted by Pulumi Cloud")
            .with_hint("run `pulumi stack export --show-secrets` while logged in to Pulumi Cloud, then `plumb stack import` with that file"),
        other => Diagnostic::error(format!("unknown secrets provider type '{other}'")),
    }
}

/// Whether a provider's name is the URL of a key at a key service.
pub fn is_key_service(url: &str) -> bool {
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
        assert_eq!(crate::key_service_url(&provider.unwrap().unwrap()), Some("awskms://alias/x"));
    }

    #[test]
    fn a_stack_file_without_a_salt_has_no_provider() {
        assert_eq!(stack_file_provider(Some("passphrase"), None, None), Ok(None));
        assert_eq!(stack_file_provider(None, None, Some("s")), Ok(Some(passphrase_provider("s"))));
        assert!(stack_file_provider(Some("vault"), None, Some("s")).is_err());
    }
}
