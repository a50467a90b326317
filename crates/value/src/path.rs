use std::fmt::{self, Write};
use std::str::FromStr;

use crate::{PropertyMap, Value};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Segment {
    Key(String),
    Index(usize),
    /// `*`: any key or index.
    Any,
}

/// A place inside a resource's properties, such as `["a.b"].rules[*].port`. Empty is the whole.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PropertyPath(pub Vec<Segment>);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{path}` is not a property path: {cause}")]
pub struct PathError {
    pub path: String,
    pub cause: &'static str,
}

impl Segment {
    pub fn matches(&self, other: &Segment) -> bool {
        self == other || *self == Segment::Any || *other == Segment::Any
    }

    /// The child of `value` here, looking through a secret mark.
    pub fn child_of<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match (self, value.reveal()) {
            (Segment::Key(key), Value::Object(map)) => map.get(key),
            (Segment::Index(index), Value::Array(items)) => items.get(*index),
            _ => None,
        }
    }
}

impl PropertyPath {
    pub fn key(key: impl Into<String>) -> Self {
        PropertyPath(vec![Segment::Key(key.into())])
    }

    pub fn join(&self, segment: Segment) -> Self {
        PropertyPath(self.0.iter().cloned().chain([segment]).collect())
    }

    /// The top-level property that the path starts in.
    pub fn root_key(&self) -> Option<&str> {
        match self.0.first() {
            Some(Segment::Key(key)) => Some(key),
            _ => None,
        }
    }

    /// Whether `other` is this path or lies beneath it, with wildcards matching anything.
    pub fn contains(&self, other: &PropertyPath) -> bool {
        self.0.len() <= other.0.len() && self.0.iter().zip(&other.0).all(|(a, b)| a.matches(b))
    }

    /// The value here. It stays secret if anything above it is.
    pub fn get(&self, properties: &PropertyMap) -> Option<Value> {
        let mut value = properties.get(self.root_key()?)?;
        let mut secret = false;
        for segment in &self.0[1..] {
            secret |= value.is_secret();
            value = segment.child_of(value)?;
        }
        Some(value.clone().secret_if(secret))
    }
}

impl FromStr for PropertyPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let error = |cause| PathError { path: text.to_owned(), cause };
        let mut segments = Vec::new();
        let mut rest = text;
        while !rest.is_empty() {
            let (segment, after) = match rest.strip_prefix('[') {
                Some(inside) => bracketed(inside).map_err(error)?,
                None => {
                    let bare = match rest.strip_prefix('.') {
                        Some(_) if segments.is_empty() => {
                            return Err(error("it starts with a dot"));
                        }
                        // Pulumi tolerates `a.[0]`, which some providers write.
                        Some(after) if after.starts_with('[') => {
                            rest = after;
                            continue;
                        }
                        Some(after) => after,
                        None => rest,
                    };
                    let (key, after) = bare.split_at(bare.find(['.', '[']).unwrap_or(bare.len()));
                    match key {
                        "" => return Err(error("a name is missing after a dot")),
                        "*" => (Segment::Any, after),
                        _ => (Segment::Key(key.to_owned()), after),
                    }
                }
            };
            segments.push(segment);
            rest = after;
        }
        Ok(PropertyPath(segments))
    }
}

/// Reads what follows a `[`, up to and including its `]`.
fn bracketed(text: &str) -> Result<(Segment, &str), &'static str> {
    let Some(mut rest) = text.strip_prefix('"') else {
        let (inside, after) = text.split_once(']').ok_or("a `]` is missing")?;
        return match inside {
            "*" => Ok((Segment::Any, after)),
            _ => Ok((
                Segment::Index(
                    inside.parse().map_err(|_| "an index must be a number, `*` or a quoted key")?,
                ),
                after,
            )),
        };
    };
    let mut key = String::new();
    loop {
        let (part, after) = rest.split_once('"').ok_or("a closing quote is missing")?;
        rest = after;
        match part.strip_suffix('\\') {
            Some(before) => key.extend([before, "\""]),
            None => {
                key.push_str(part);
                let segment = if key == "*" { Segment::Any } else { Segment::Key(key) };
                return Ok((segment, rest.strip_prefix(']').ok_or("a `]` is missing")?));
            }
        }
    }
}

impl fmt::Display for PropertyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Any if position == 0 => f.write_char('*')?,
                Segment::Any => f.write_str("[*]")?,
                Segment::Key(key) if is_bare(key) && position == 0 => f.write_str(key)?,
                Segment::Key(key) if is_bare(key) => write!(f, ".{key}")?,
                Segment::Key(key) => write!(f, "[\"{}\"]", key.replace('"', "\\\""))?,
            }
        }
        Ok(())
    }
}

fn is_bare(key: &str) -> bool {
    // In quotes, a last backslash would escape the closing one. Pulumi's syntax has no `\\`.
    if key.ends_with('\\') {
        return !key.contains(['.', '[']);
    }
    key.starts_with(|c: char| !c.is_ascii_digit())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl fmt::Debug for PropertyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_round_trip() {
        for text in ["a", "*", r#"["a.b"].rules[*].port"#, r#"tags["say \"hi\""]"#, "a[0][12].b"] {
            assert_eq!(text.parse::<PropertyPath>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_key_that_ends_in_a_backslash_can_be_read_again() {
        for text in [r"\", r"drives.C:\[0]"] {
            assert_eq!(text.parse::<PropertyPath>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn malformed_paths_are_refused() {
        for text in [".a", "a.", "a..b", "a[", "a[x]", "a[-1]", "a[\"b", "a[\"b\"c]"] {
            assert!(text.parse::<PropertyPath>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_value_inside_a_secret_stays_secret() {
        let list = Value::Array(vec!["x".into()]).into_secret();
        let properties = PropertyMap::from([("a".to_owned(), list)]);
        assert_eq!(
            "a[0]".parse::<PropertyPath>().unwrap().get(&properties),
            Some(Value::from("x").into_secret())
        );
    }
}
