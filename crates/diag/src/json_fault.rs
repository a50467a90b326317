//! What editing by hand leaves in a JSON file. Parsers call most of it "an unexpected character",
//! and let the last of two equal keys win.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Diagnostic, SourceFile};

/// Past this the search gives up, and the parser's own limit speaks.
const DEEPEST: usize = 512;

/// How a mistake starts, what it is, and its fix.
const STRAYS: [(&[&str], &str, &str); 7] = [
    (&["//", "/*"], "JSON has no comments", "remove the comment"),
    (&["---", "..."], "this is a YAML document marker, which JSON does not have", "remove it"),
    (&["```"], "this line is a Markdown code fence", "remove it"),
    (&["<<<<<<<", "=======", ">>>>>>>"], "this line is a merge conflict marker", "resolve it"),
    (&["NaN", "Infinity", "-Infinity"], "JSON has only finite numbers", "write a number or null"),
    (&["'", "“", "”"], "JSON's strings take straight double quotes", "use `\"`"),
    (&["\u{a0}"], "this is a no-break space", "replace it with an ordinary space"),
];

/// A mistake in a JSON text. It quotes nothing, since the text may hold secrets.
#[derive(Debug)]
pub struct JsonFault {
    offset: usize,
    cause: String,
    hint: &'static str,
}

/// For an object, where each of its keys stands.
type Open<'a> = Option<BTreeMap<&'a [u8], usize>>;

impl JsonFault {
    /// The first such mistake. `None` does not mean that the text is valid.
    pub fn find(text: &str) -> Option<JsonFault> {
        let bytes = text.as_bytes();
        let (mut open, mut offset) = (Vec::<Open<'_>>::new(), 0);
        // Where the token before this one starts.
        let mut previous = 0;
        while let Some(&byte) = bytes.get(offset) {
            let mut end = offset + 1;
            match byte {
                b' ' | b'\n' | b'\r' | b'\t' => {
                    offset = end;
                    continue;
                }
                b'{' | b'[' if open.len() == DEEPEST => return None,
                b'{' | b'[' => open.push((byte == b'{').then(BTreeMap::new)),
                b'}' | b']' if bytes[previous] == b',' => {
                    let cause = "a comma cannot come before a closing bracket".into();
                    return Some(JsonFault { offset, cause, hint: "remove the last comma" });
                }
                b'}' | b']' => drop(open.pop()),
                b',' | b':' => {}
                b'"' => {
                    end = string_end(bytes, offset)?;
                    if let (Some(Some(keys)), b'{' | b',') = (open.last_mut(), bytes[previous])
                        && let Some(first) = keys.insert(&bytes[offset..end], offset)
                    {
                        return Some(JsonFault::duplicate(text, first, offset));
                    }
                }
                _ => match JsonFault::stray(text, offset) {
                    None if byte.is_ascii_alphanumeric() || b"+-.".contains(&byte) => {}
                    found => return found,
                },
            }
            (previous, offset) = (offset, end);
        }
        None
    }

    /// `what` names the kind of file: "the import list".
    pub fn report(self, what: &str, file: &Arc<SourceFile>) -> Diagnostic {
        Diagnostic::error(format!("cannot read {what}: {}", self.cause))
            .at(file.span(self.offset..self.offset))
            .with_hint(self.hint)
    }

    fn duplicate(text: &str, first: usize, offset: usize) -> JsonFault {
        let line = text[..first].matches('\n').count() + 1;
        let cause = format!("duplicate key: it is already set on line {line}");
        JsonFault { offset, cause, hint: "remove or rename one of them" }
    }

    fn stray(text: &str, offset: usize) -> Option<JsonFault> {
        let rest = text.get(offset..)?;
        let (_, cause, hint) = STRAYS
            .iter()
            .find(|(starts, ..)| starts.iter().any(|start| rest.starts_with(start)))?;
        Some(JsonFault { offset, cause: (*cause).into(), hint })
    }
}

/// The offset after the quote that closes the string at `start`.
fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut offset = start + 1;
    loop {
        offset += bytes.get(offset..)?.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
        if bytes[offset] == b'"' {
            return Some(offset + 1);
        }
        offset += 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Option<String> {
        JsonFault::find(text).map(|it| it.report("it", &SourceFile::new("f", text)).to_string())
    }

    #[test]
    fn each_mistake_is_named_at_its_place() {
        for (text, place, cause) in [
            ("{\"a\": {\"b\": 1},\n \"b\": 2,\n \"a\": 3}", "f:3:2", "already set on line 1"),
            ("[1, 2, ]", "f:1:8", "comma"),
            ("{\"a\": 1 // one\n}", "f:1:9", "comments"),
            ("---\n{}", "f:1:1", "document marker"),
            ("{}\n...\n", "f:2:1", "document marker"),
            ("```json\n{}", "f:1:1", "code fence"),
            ("{\n<<<<<<< HEAD\n", "f:2:1", "conflict"),
            ("[-Infinity]", "f:1:2", "finite"),
            ("{“a”: 1}", "f:1:2", "double quotes"),
            ("{\"a\":\u{a0}1}", "f:1:6", "no-break"),
        ] {
            let message = found(text).unwrap_or_default();
            assert!(message.starts_with(place) && message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn the_same_text_inside_strings_lists_and_other_objects_is_no_mistake() {
        let text = r#"{"a": "a", "b": ["a", "a", {"a": -1.5e+3}, {"a": null}], "c\"": "// ,} \\"}"#;
        assert_eq!(found(text), None);
    }
}
