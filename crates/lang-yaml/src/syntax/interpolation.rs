//! The `${name.key[0]["other key"]}` syntax inside strings.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Accessor {
    Key(String),
    Index(usize),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(String),
    Reference { written: &'a str, root: String, accessors: Vec<Accessor> },
}

impl fmt::Display for Accessor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Accessor::Key(key) if key.contains(['.', '[', '}']) => write!(f, "[{key:?}]"),
            Accessor::Key(key) => write!(f, ".{key}"),
            Accessor::Index(index) => write!(f, "[{index}]"),
        }
    }
}

/// Splits text at its references. `$$` is one `$`. An error never quotes the text.
pub(super) fn split(mut rest: &str) -> Result<Vec<Piece<'_>>, &'static str> {
    let mut pieces = Vec::new();
    let mut text = String::new();
    while let Some(dollar) = rest.find('$') {
        text.push_str(&rest[..dollar]);
        rest = &rest[dollar..];
        let Some(inside) = rest.strip_prefix("${") else {
            text.push('$');
            rest = rest.strip_prefix("$$").unwrap_or(&rest[1..]);
            continue;
        };
        if !text.is_empty() {
            pieces.push(Piece::Text(std::mem::take(&mut text)));
        }
        let (mut accessors, after) = accessors(inside)?;
        let root = match (!accessors.is_empty()).then(|| accessors.remove(0)) {
            Some(Accessor::Key(root)) => root,
            _ => return Err("a reference must start with a name"),
        };
        let written = &rest[..rest.len() - after.len()];
        pieces.push(Piece::Reference { written, root, accessors });
        rest = after;
    }
    text.push_str(rest);
    if !text.is_empty() {
        pieces.push(Piece::Text(text));
    }
    Ok(pieces)
}

/// The unescaped text, if it has no references.
pub(super) fn without_references(text: &str) -> Option<String> {
    match split(text).ok()?.as_mut_slice() {
        [] => Some(String::new()),
        [Piece::Text(text)] => Some(std::mem::take(text)),
        _ => None,
    }
}

/// Reads up to and including the closing brace.
fn accessors(mut rest: &str) -> Result<(Vec<Accessor>, &str), &'static str> {
    let mut accessors = Vec::new();
    loop {
        let (accessor, after) = match rest.as_bytes().first() {
            None => return Err("a `${` has no closing `}`"),
            Some(b'}') => return Ok((accessors, &rest[1..])),
            Some(b'.') => {
                rest = &rest[1..];
                continue;
            }
            Some(b'[') => subscript(&rest[1..])?,
            Some(_) => {
                let (name, after) = rest.split_at(rest.find(['.', '[', '}']).unwrap_or(rest.len()));
                (Accessor::Key(name.to_owned()), after)
            }
        };
        accessors.push(accessor);
        rest = after;
    }
}

/// Reads what follows a `[`, up to and including its `]`.
fn subscript(text: &str) -> Result<(Accessor, &str), &'static str> {
    const UNCLOSED: &str = "a `[` in a reference has no closing `]`";
    let Some(mut rest) = text.strip_prefix('"') else {
        let (digits, after) = text.split_once(']').ok_or(UNCLOSED)?;
        let index = (digits.parse())
            .map_err(|_| "a subscript must be a list index or a key in double quotes")?;
        return Ok((Accessor::Index(index), after));
    };
    let mut key = String::new();
    loop {
        let (part, after) =
            rest.split_once('"').ok_or("a key in a reference has no closing quote")?;
        rest = after;
        let Some(before_escape) = part.strip_suffix('\\') else {
            key.push_str(part);
            return Ok((Accessor::Key(key), rest.strip_prefix(']').ok_or(UNCLOSED)?));
        };
        key.extend([before_escape, "\""]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubled_dollar_is_one_dollar() {
        for (text, plain) in [("$${a}", "${a}"), ("a$$$$b", "a$$b"), ("5$", "5$"), ("$a", "$a")] {
            assert_eq!(without_references(text).as_deref(), Some(plain));
        }
        assert_eq!(without_references("$$${a}"), None);
    }

    #[test]
    fn accessors_take_names_indexes_and_quoted_keys() {
        let written = r#"${["a.b"].c[10]["say \"}\""]}"#;
        let key = |key: &str| Accessor::Key(key.into());
        let accessors = vec![key("c"), Accessor::Index(10), key("say \"}\"")];
        assert_eq!(
            split(&format!("é{written}!")).unwrap(),
            [
                Piece::Text("é".into()),
                Piece::Reference { written, root: "a.b".into(), accessors },
                Piece::Text("!".into())
            ]
        );
    }

    #[test]
    fn malformed_references_are_refused() {
        for text in ["${", "${a", "${}", "${[0]}", "${a[}", "${a[-1]}", "${a[b]}", "${a[\"b}"] {
            assert!(split(text).is_err(), "{text}");
        }
    }
}
