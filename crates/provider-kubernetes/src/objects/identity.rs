//! What a type token and an ID say about an object.

use std::fmt;

use plumb_diag::Diagnostic;
use plumb_value::{PropertyMap, Urn};

use super::builtin;
use crate::tree::text_at;

pub(super) const NAME: &[&str] = &["metadata", "name"];
pub(super) const NAMESPACE: &[&str] = &["metadata", "namespace"];
pub(super) const AUTONAMED: &[&str] = &["metadata", "annotations", "pulumi.com/autonamed"];

#[derive(Clone, Debug)]
pub(super) struct Class {
    pub api_version: String,
    pub kind: String,
    /// The resource is some fields of an object, not the object.
    pub is_patch: bool,
}

impl Class {
    /// `object` decides whether `Patch` belongs to the name of a custom kind.
    pub fn of(urn: &Urn, object: &PropertyMap) -> Result<Self, Diagnostic> {
        let token = urn.type_token();
        let [_, module, name] = token.split(':').collect::<Vec<_>>()[..] else {
            return Err(malformed(token));
        };
        let api_version = module.strip_prefix("core/").unwrap_or(module);
        if matches!(builtin::group_of(api_version), "helm.sh" | "kustomize") {
            return Err(Diagnostic::error(format!("this provider has no `{token}`")).with_hint(
                "use kubernetes:helm.sh/v3:Release, or give the rendered files to kubernetes:yaml/v2:ConfigGroup",
            ));
        }
        let version = api_version.split_once('/').map_or(api_version, |(_, version)| version);
        let is_version = version.starts_with(char::is_alphanumeric) && !version.contains('/');
        if !is_version || name.is_empty() || (!api_version.contains('/') && version != "v1") {
            return Err(malformed(token));
        }
        let patched = name.strip_suffix("Patch");
        let patched =
            patched.filter(|kind| !kind.is_empty() && text_at(object, &["kind"]) != Some(name));
        Ok(Class {
            api_version: api_version.to_owned(),
            kind: patched.unwrap_or(name).to_owned(),
            is_patch: patched.is_some(),
        })
    }

    pub fn group(&self) -> &str {
        builtin::group_of(&self.api_version)
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    pub fn is_builtin(&self) -> bool {
        builtin::is_namespaced(&self.api_version, &self.kind).is_some()
    }
}

fn malformed(token: &str) -> Diagnostic {
    Diagnostic::error(format!("`{token}` is not a type of this provider"))
        .with_hint("an object's type is kubernetes:<group>/<version>:<Kind>, such as kubernetes:core/v1:Secret")
}

/// One object.
#[derive(Clone, Debug)]
pub(super) struct Address {
    pub class: Class,
    pub namespace: Option<String>,
    pub name: String,
}

impl Address {
    pub fn from_id(class: Class, id: &str) -> Result<Self, Diagnostic> {
        let (namespace, name) =
            id.split_once('/').map_or((None, id), |(space, name)| (Some(space), name));
        if !namespace.into_iter().chain([name]).all(is_segment) {
            return Err(Diagnostic::error(format!(
                "the ID `{id}` is not of the form `[namespace/]name`"
            )));
        }
        Ok(Address { class, namespace: namespace.map(String::from), name: name.to_owned() })
    }

    /// `None` while the name is not known.
    pub fn declared(class: Class, inputs: &PropertyMap) -> Option<Self> {
        let namespace = text_at(inputs, NAMESPACE).map(String::from);
        Some(Address { class, namespace, name: text_at(inputs, NAME)?.to_owned() })
    }

    pub fn id(&self) -> String {
        self.namespace.iter().map(|space| format!("{space}/")).collect::<String>() + &self.name
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.class.kind, self.id())
    }
}

/// What Kubernetes demands of every name, since it is part of a URL.
pub(super) fn is_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}

/// The value of an annotation of ours, by its name after `pulumi.com/`.
pub(super) fn annotation<'a>(object: &'a PropertyMap, name: &str) -> Option<&'a str> {
    text_at(object, &["metadata", "annotations", &format!("pulumi.com/{name}")])
}

pub(super) fn is_switched_on(object: &PropertyMap, name: &str) -> bool {
    annotation(object, name) == Some("true")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_type_tokens_and_ids_keep_their_parts_or_are_refused() {
        let samples = ["kubernetes:core/v1:SecretPatch web/é", "kubernetes:a.io/v1beta1:Kind name"];
        plumb_fuzz::text(3000, &samples, |text| {
            let Some((token, id)) = text.split_once(' ') else { return false };
            let Ok(urn) = format!("urn:pulumi:dev::demo::{token}::it").parse() else {
                return false;
            };
            let Ok(class) = Class::of(&urn, &PropertyMap::new()) else { return false };
            let Ok(address) = Address::from_id(class, id) else { return false };
            assert!(!address.class.kind.is_empty() && address.id() == id);
            true
        });
    }
}
