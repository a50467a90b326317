//! Providers' addresses, and patterns of them.

use std::fmt;
use std::path::{Path, PathBuf};

use plumb_diag::Diagnostic;

/// The host that Pulumi's bridge records for an address that names none.
pub(crate) const DEFAULT_HOST: &str = "registry.opentofu.org";
const TERRAFORM_HOST: &str = "registry.terraform.io";

/// `HOST/NAMESPACE/TYPE`. Each part is safe as a folder's name and in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Address {
    pub host: String,
    pub namespace: String,
    pub name: String,
}

impl Address {
    /// Reads `[[HOST/]NAMESPACE/]TYPE`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let lower = text.to_ascii_lowercase();
        let (host, namespace, name) = match lower.split('/').collect::<Vec<_>>()[..] {
            [name] => (DEFAULT_HOST, "hashicorp", name),
            [namespace, name] => (DEFAULT_HOST, namespace, name),
            [host, namespace, name] => (host, namespace, name),
            _ => ("", "", ""),
        };
        if !(is_host(host) && is_name(namespace) && is_name(name)) {
            return Err(Diagnostic::error(format!("`{text}` is not a Terraform provider's address"))
                .with_hint("write `NAMESPACE/TYPE`, `HOST/NAMESPACE/TYPE`, or a path that starts with `.` or `/`"));
        }
        Ok(Address { host: host.into(), namespace: namespace.into(), name: name.into() })
    }

    /// Without its host where that is the default, which also finds it in a Terraform mirror.
    pub fn shortest(&self) -> String {
        match self.host.as_str() {
            DEFAULT_HOST => format!("{}/{}", self.namespace, self.name),
            _ => self.to_string(),
        }
    }

    /// Whether the two differ at most in which public registry they name.
    pub fn is_same_provider(&self, other: &Address) -> bool {
        self.twin().as_ref().unwrap_or(self) == other.twin().as_ref().unwrap_or(other)
    }

    /// Its folder in a mirror or a cache.
    pub(crate) fn under(&self, root: &Path) -> PathBuf {
        root.join(&self.host).join(&self.namespace).join(&self.name)
    }

    /// The same provider on Terraform's registry, if this is on OpenTofu's.
    pub(crate) fn twin(&self) -> Option<Address> {
        (self.host == DEFAULT_HOST).then(|| Address { host: TERRAFORM_HOST.into(), ..self.clone() })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

fn is_label(part: &str, others: &str) -> bool {
    part.starts_with(|c: char| c.is_ascii_alphanumeric())
        && part.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

fn is_host(part: &str) -> bool {
    is_label(part, "-.:")
}

fn is_name(part: &str) -> bool {
    is_label(part, "-_")
}

/// A host's name as it is compared: in lower case, and without the port of HTTPS.
pub(crate) fn host_key(host: &str) -> String {
    host.strip_suffix(":443").unwrap_or(host).to_ascii_lowercase()
}

/// `[HOST/]NAMESPACE/TYPE`, whose last parts may be `*`. With no host it stands for both public
/// registries, since Terraform and OpenTofu each read it as their own.
#[derive(Clone, Debug)]
pub(crate) struct Pattern(Vec<String>);

impl Pattern {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let parts: Vec<String> = text.split('/').map(host_key).collect();
        let named = parts.iter().take_while(|part| *part != "*").count();
        let is_valid = matches!(parts.len(), 2 | 3)
            && parts[..named].iter().all(|part| is_label(part, "-_.:"))
            && parts[named..].iter().all(|part| part == "*");
        is_valid.then_some(Pattern(parts))
    }

    pub(crate) fn matches(&self, address: &Address) -> bool {
        let host = host_key(&address.host);
        let from_the_end = [&address.name, &address.namespace, &host];
        (self.0.len() == 3 || [DEFAULT_HOST, TERRAFORM_HOST].contains(&host.as_str()))
            && self.0.iter().rev().zip(from_the_end).all(|(own, part)| own == "*" || own == part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_without_a_host_covers_only_the_public_registries() {
        let addresses = ["acme/x", "registry.terraform.io/acme/y", "corp.test/acme/x"];
        for (pattern, expected) in [
            ("acme/*", [true, true, false]),
            ("*/*/*", [true, true, true]),
            ("Corp.Test/*/*", [false, false, true]),
            ("acme/x", [true, false, false]),
        ] {
            let parsed = Pattern::parse(pattern).unwrap();
            let matched = addresses.map(|text| parsed.matches(&Address::parse(text).unwrap()));
            assert_eq!(matched, expected, "{pattern}");
        }
        for pattern in ["x", "*/x", "*/acme/*", "a/b/c/d", "acme/x*"] {
            assert!(Pattern::parse(pattern).is_none(), "{pattern}");
        }
    }

    #[test]
    fn fuzzed_addresses_round_trip() {
        plumb_fuzz::text(3000, &["Corp.Test:8443/acme/x-y", "hashicorp/random"], |text| {
            let pattern = Pattern::parse(text);
            let Ok(address) = Address::parse(text) else { return pattern.is_some() };
            assert_eq!(Address::parse(&address.to_string()).unwrap(), address);
            true
        });
    }
}
