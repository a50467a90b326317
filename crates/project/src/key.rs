use std::fmt;

use plumb_diag::Diagnostic;
use plumb_model::Config;
use plumb_value::{PropertyPath, Segment, Value};

/// Each part is a level of the value, and YAML nests no deeper.
const MOST_PARTS: usize = 128;

/// A configuration key, or with `path` a place inside its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigKey {
    /// `namespace:name`.
    pub name: String,
    pub path: Vec<Segment>,
}

impl ConfigKey {
    /// Reads `name`, `namespace:name` or the old `namespace:config:name`.
    pub fn parse(text: &str, project: &str) -> Result<Self, Diagnostic> {
        let (namespace, name) = split(text, project)?;
        Ok(ConfigKey { name: format!("{namespace}:{name}"), path: Vec::new() })
    }

    /// Reads a key whose name is a path, as in `aws:tags.team` or `hosts[0]["a:b"]`.
    pub fn parse_path(text: &str, project: &str) -> Result<Self, Diagnostic> {
        let invalid =
            |cause: &str| Diagnostic::error(format!("invalid configuration key `{text}`: {cause}"));
        // Only a colon before any bracket can end a namespace.
        let (head, tail) = text.split_at(text.find('[').unwrap_or(text.len()));
        let (namespace, start) = match head.split_once(':') {
            Some((namespace, start)) if !namespace.is_empty() => {
                (namespace, start.strip_prefix("config:").unwrap_or(start))
            }
            _ => (project, head),
        };
        let PropertyPath(mut path) = format!("{start}{tail}")
            .parse::<PropertyPath>()
            .map_err(|error| invalid(error.cause))?;
        if path.len() > MOST_PARTS {
            return Err(Diagnostic::error(format!("a path may have at most {MOST_PARTS} parts")));
        }
        for segment in path.iter_mut().filter(|segment| **segment == Segment::Any) {
            *segment = Segment::Key("*".into());
        }
        let Some(Segment::Key(name)) = path.first() else {
            return Err(invalid("a path must start with a name"));
        };
        let key = ConfigKey::parse(&format!("{namespace}:{name}"), project)?;
        Ok(ConfigKey { path: path.split_off(1), ..key })
    }

    pub fn namespace(&self) -> &str {
        self.name.split_once(':').map_or("", |(namespace, _)| namespace)
    }

    pub fn get<'a>(&self, config: &'a Config) -> Option<&'a Value> {
        self.path.iter().try_fold(config.get(&self.name)?, |value, segment| segment.child_of(value))
    }

    /// What text from a command line means here. At the top it is a string; inside a structure,
    /// `true`, `false` and whole numbers written the usual way are not.
    pub fn value_for(&self, text: &str) -> Value {
        let is_usual_integer = text.parse::<i128>().is_ok_and(|integer| {
            (i64::MIN.into()..=u64::MAX.into()).contains(&integer) && integer.to_string() == text
        });
        match text {
            _ if self.path.is_empty() => text.into(),
            "true" => true.into(),
            "false" => false.into(),
            _ if is_usual_integer => text.parse().map_or_else(|_| text.into(), Value::Number),
            _ => text.into(),
        }
    }

    /// As shown to a user, for whom the project's own namespace goes without saying.
    pub fn pretty(&self, project: &str) -> String {
        let full = self.to_string();
        if self.namespace() == project { full[project.len() + 1..].to_owned() } else { full }
    }

    /// The place `length` steps down the path.
    pub(crate) fn prefix(&self, length: usize) -> ConfigKey {
        ConfigKey { name: self.name.clone(), path: self.path[..length].to_vec() }
    }
}

fn split<'a>(text: &'a str, project: &'a str) -> Result<(&'a str, &'a str), Diagnostic> {
    match text.split(':').collect::<Vec<_>>()[..] {
        [name] if !name.is_empty() => Ok((project, name)),
        [namespace, name] | [namespace, "config", name]
            if !namespace.is_empty() && !name.is_empty() =>
        {
            Ok((namespace, name))
        }
        _ => Err(Diagnostic::error(format!("invalid configuration key `{text}`"))
            .with_hint("a key is `<name>` or `<namespace>:<name>`")),
    }
}

impl fmt::Display for ConfigKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = PropertyPath(self.path.clone()).to_string();
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        write!(f, "{}{dot}{path}", self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_key_gives_one_name() {
        for text in ["size", "demo:size", "demo:config:size"] {
            assert_eq!(ConfigKey::parse(text, "demo").unwrap().name, "demo:size");
            assert_eq!(ConfigKey::parse_path(text, "demo").unwrap().name, "demo:size");
        }
        for text in ["", "a:", ":a", "a:b:c"] {
            assert!(ConfigKey::parse(text, "demo").is_err(), "{text}");
            assert!(ConfigKey::parse_path(text, "demo").is_err(), "{text}");
        }
    }

    #[test]
    fn a_colon_inside_brackets_is_no_namespace() {
        let key = ConfigKey::parse_path(r#"tags["a:b"][0].c"#, "demo").unwrap();
        assert_eq!((key.name.as_str(), key.path.len()), ("demo:tags", 3));
        assert_eq!(key.pretty("demo"), r#"tags["a:b"][0].c"#);
    }

    #[test]
    fn only_text_that_survives_it_is_coerced_inside_a_structure() {
        let inner = ConfigKey::parse_path("a.b", "demo").unwrap();
        assert_eq!(
            ["12", "-3", "true"].map(|text| inner.value_for(text)),
            [12.into(), (-3).into(), true.into()]
        );
        for text in ["007", "+1", "-01", "1.5", "True", "99999999999999999999999"] {
            assert_eq!(inner.value_for(text), text.into());
        }
        assert_eq!(inner.prefix(0).value_for("12"), "12".into());
    }
}
