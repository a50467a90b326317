use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::signature;

pub const ROOT_STACK_TYPE: &str = "pulumi:pulumi:Stack";
const URN_PREFIX: &str = "urn:pulumi:";
const PROVIDER_PREFIX: &str = "pulumi:providers:";
/// The last part of a URN, which may itself hold `::`.
const NAME_PART: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UrnError {
    #[error("`{0}` is not a URN: expected `urn:pulumi:<stack>::<project>::<type>::<name>`")]
    Urn(String),
    #[error("`{0}` is not a provider reference: expected `<provider URN>::<id>`")]
    ProviderRef(String),
}

/// `package:module:name`. Components may use any text, so nothing is checked here.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeToken(Arc<str>);

impl TypeToken {
    pub fn provider_of(package: &str) -> Self {
        TypeToken(format!("{PROVIDER_PREFIX}{package}").into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first part; `pulumi` for a provider resource.
    pub fn package(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    /// The package that this type provides, if it is a provider resource's type.
    pub fn provided_package(&self) -> Option<&str> {
        self.0.strip_prefix(PROVIDER_PREFIX)
    }

    pub fn is_provider(&self) -> bool {
        self.provided_package().is_some()
    }
}

impl From<&str> for TypeToken {
    fn from(text: &str) -> Self {
        TypeToken(text.into())
    }
}

/// The name of a resource: `urn:pulumi:<stack>::<project>::<ancestor types$><type>::<name>`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Urn(Arc<str>);

impl Urn {
    /// The URN of a child of `parent`. The root stack adds nothing to the type chain.
    pub fn new(
        stack: &str,
        project: &str,
        parent: Option<&Urn>,
        type_token: &str,
        name: &str,
    ) -> Self {
        let text = match parent.filter(|parent| !parent.is_root_stack()) {
            Some(parent) => {
                let ancestors = parent.qualified_type();
                format!("{URN_PREFIX}{stack}::{project}::{ancestors}${type_token}::{name}")
            }
            None => format!("{URN_PREFIX}{stack}::{project}::{type_token}::{name}"),
        };
        Urn(text.into())
    }

    pub fn root_stack(stack: &str, project: &str) -> Self {
        Urn::new(stack, project, None, ROOT_STACK_TYPE, &format!("{project}-{stack}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn part(&self, index: usize) -> &str {
        let mut rest = &self.0[URN_PREFIX.len()..];
        for _ in 0..index {
            rest = cut(rest).1;
        }
        if index == NAME_PART { rest } else { cut(rest).0 }
    }

    pub fn stack(&self) -> &str {
        self.part(0)
    }

    pub fn project(&self) -> &str {
        self.part(1)
    }

    /// The ancestors' types and the resource's own, joined by `$`.
    pub fn qualified_type(&self) -> &str {
        self.part(2)
    }

    pub fn type_token(&self) -> &str {
        self.qualified_type().rsplit('$').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.part(NAME_PART)
    }

    pub fn is_root_stack(&self) -> bool {
        self.qualified_type() == ROOT_STACK_TYPE
    }

    pub fn is_provider(&self) -> bool {
        self.type_token().starts_with(PROVIDER_PREFIX)
    }

    /// Whether this is a provider that the engine made because a resource named none.
    pub fn is_default_provider(&self) -> bool {
        self.is_provider() && (self.name() == "default" || self.name().starts_with("default_"))
    }
}

/// Splits at the first `::`. On text this short, setting up a string search costs more than a scan.
fn cut(text: &str) -> (&str, &str) {
    match text.as_bytes().windows(2).position(|pair| pair == b"::") {
        Some(at) => (&text[..at], &text[at + 2..]),
        None => (text, ""),
    }
}

impl FromStr for Urn {
    type Err = UrnError;

    fn from_str(text: &str) -> Result<Self, UrnError> {
        match text.strip_prefix(URN_PREFIX) {
            Some(rest) if rest.splitn(4, "::").count() == 4 => Ok(Urn(text.into())),
            _ => Err(UrnError::Urn(text.to_owned())),
        }
    }
}

/// One incarnation of a provider resource: `<urn>::<id>`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderRef {
    pub urn: Urn,
    /// The unknown sentinel for a provider that a preview has not created.
    pub id: Arc<str>,
}

impl ProviderRef {
    pub fn new(urn: Urn, id: Option<&str>) -> Self {
        ProviderRef { urn, id: id.unwrap_or(signature::UNKNOWN).into() }
    }
}

impl FromStr for ProviderRef {
    type Err = UrnError;

    fn from_str(text: &str) -> Result<Self, UrnError> {
        text.rsplit_once("::")
            .and_then(|(urn, id)| Some(ProviderRef { urn: urn.parse().ok()?, id: id.into() }))
            .filter(|reference| reference.urn.is_provider())
            .ok_or_else(|| UrnError::ProviderRef(text.to_owned()))
    }
}

impl fmt::Display for TypeToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Urn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", self.urn, self.id)
    }
}

macro_rules! debug_as_display {
    ($($name:ty),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

debug_as_display!(TypeToken, Urn, ProviderRef);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_contain_the_separator() {
        let urn: Urn = "urn:pulumi:dev::demo::a:b:C$d:e:F::x::y".parse().unwrap();
        assert_eq!(
            (urn.stack(), urn.project(), urn.type_token(), urn.name()),
            ("dev", "demo", "d:e:F", "x::y")
        );
    }

    #[test]
    fn the_root_stack_is_left_out_of_type_chains() {
        let root = Urn::root_stack("dev", "demo");
        let outer = Urn::new("dev", "demo", Some(&root), "a:b:C", "outer");
        let inner = Urn::new("dev", "demo", Some(&outer), "d:e:F", "inner");
        assert_eq!(inner.as_str(), "urn:pulumi:dev::demo::a:b:C$d:e:F::inner");
    }

    #[test]
    fn a_provider_reference_needs_a_provider_and_an_id() {
        let text = "urn:pulumi:dev::demo::pulumi:providers:aws::default::1234";
        assert_eq!(text.parse::<ProviderRef>().unwrap().to_string(), text);
        assert!("urn:pulumi:dev::demo::aws:s3:Bucket::b::1234".parse::<ProviderRef>().is_err());
        assert!("urn:pulumi:dev::demo".parse::<Urn>().is_err());
    }
}
