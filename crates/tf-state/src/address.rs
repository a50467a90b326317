//! The addresses of modules, resources and provider configurations.

use std::fmt::{self, Write};

/// A name, with the key of `count` or `for_each` as it is written between brackets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part {
    pub name: String,
    pub key: Option<String>,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.key.iter().try_for_each(|key| write!(f, "[{key}]"))
    }
}

/// Splits at the dots that are outside of keys.
fn parts(mut text: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    while !text.is_empty() {
        let (name, mut rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        let mut key = None;
        if let Some(inside) = rest.strip_prefix('[') {
            let end = key_length(inside)?;
            (key, rest) = (Some(inside[..end].to_owned()), &inside[end + 1..]);
        }
        text = if rest.is_empty() { rest } else { rest.strip_prefix('.')? };
        parts.push(Part { name: Some(name).filter(|name| !name.is_empty())?.to_owned(), key });
    }
    Some(parts)
}

fn key_length(text: &str) -> Option<usize> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.bytes().position(|byte| {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b']' && !is_quoted
    })
}

/// The modules that an address starts with, outermost first, and the rest of it.
fn split_modules(text: &str) -> Option<(Vec<Part>, Vec<Part>)> {
    let mut parts = parts(text)?.into_iter().peekable();
    let mut modules = Vec::new();
    while parts.next_if(|part| part.name == "module").is_some() {
        modules.push(parts.next()?);
    }
    Some((modules, parts.collect()))
}

pub(crate) fn modules(text: &str) -> Option<Vec<Part>> {
    split_modules(text).filter(|(_, rest)| rest.is_empty()).map(|(modules, _)| modules)
}

/// A `resource` block, which all of its instances share. Dependencies are between these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Block {
    pub modules: Vec<String>,
    pub type_name: String,
    pub name: String,
}

impl Block {
    pub(crate) fn new(modules: &[Part], type_name: &str, name: &str) -> Self {
        let modules = modules.iter().map(|module| module.name.clone()).collect();
        Block { modules, type_name: type_name.into(), name: name.into() }
    }

    /// Nothing for a data source. Old states may name an instance, which stands for its block.
    pub(crate) fn parse(text: &str) -> Result<Option<Self>, ()> {
        let (modules, rest) = split_modules(text).ok_or(())?;
        Ok(match &rest[..] {
            [kind, name, ..] if kind.name != "data" => {
                Some(Block::new(&modules, &kind.name, &name.name))
            }
            _ => None,
        })
    }
}

pub(crate) fn prefix(modules: &[Part]) -> String {
    modules.iter().fold(String::new(), |mut text, module| {
        let _ = write!(text, "module.{module}.");
        text
    })
}

/// A `provider` block, or one instance of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Configuration {
    pub source: String,
    /// The modules around it and its alias. The root module's default configuration has neither.
    pub qualifiers: Vec<Part>,
    pub written: String,
}

impl Configuration {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (mut qualifiers, rest) = split_modules(text)?;
        let (source, alias) = match &rest[..] {
            [Part { name, key: Some(key) }, alias @ ..] if name == "provider" => {
                (serde_json::from_str(key).ok()?, alias)
            }
            // Terraform 0.12 knew only HashiCorp's providers.
            [Part { name, key: None }, provider, alias @ ..] if name == "provider" => {
                (format!("registry.terraform.io/hashicorp/{}", provider.name), alias)
            }
            _ => return None,
        };
        qualifiers.extend_from_slice(Some(alias).filter(|alias| alias.len() < 2)?);
        let source = source.replace("/-/", "/hashicorp/");
        Some(Configuration { source, qualifiers, written: text.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_may_hold_dots_brackets_and_quotes() {
        let text = r#"module.a["x.y]\"\\"].module.b[0]"#;
        assert_eq!(prefix(&modules(text).unwrap()), format!("{text}."));
        for text in ["module", "module.a[", "module..a", "module.a.b", "module.a[0]b"] {
            assert!(modules(text).is_none(), "{text}");
        }
    }

    #[test]
    fn providers_of_every_era_are_read() {
        for (text, source, qualifiers) in [
            (r#"provider["h.test/n/x"]"#, "h.test/n/x", ""),
            (r#"module.m.provider["h.test/n/x"].west["a.b"]"#, "h.test/n/x", r#"m west["a.b"]"#),
            ("provider.aws.west", "registry.terraform.io/hashicorp/aws", "west"),
        ] {
            let parsed = Configuration::parse(text).unwrap();
            let written: Vec<_> = parsed.qualifiers.iter().map(Part::to_string).collect();
            assert_eq!((&*parsed.source, &*written.join(" ")), (source, qualifiers));
        }
    }
}
