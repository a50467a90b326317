//! A pull parser for JSON.
//!
//! `serde_json` rounds numbers before a visitor sees them and quotes the offending text in its
//! errors. State must keep every digit, and its text may be secret.

use std::borrow::Cow;
use std::sync::Arc;

use plumb_value::{ProviderRef, TypeToken, Urn};

use crate::MAX_DEPTH;

/// Levels that the envelope, a resource and a special value's own fields add around a value.
const FRAME_DEPTH: usize = 16;

/// What is wrong with a text, and at which byte.
#[derive(Debug)]
pub(crate) struct Fault {
    pub offset: usize,
    pub message: String,
    pub hint: Option<&'static str>,
}

pub(crate) type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Fault { offset, message: message.into(), hint: None }
    }

    pub fn with_hint(self, hint: &'static str) -> Self {
        Fault { hint: Some(hint), ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    text: &'a str,
    position: usize,
    depth: usize,
    /// Inside a secret, nested secrets are marked but not encrypted again.
    pub within_secret: bool,
    /// An export may have been through an editor or a script, so it is held to more.
    pub within_export: bool,
    pub last_parent: Recent<Urn>,
    pub last_dependency: Recent<Urn>,
    pub last_provider: Recent<ProviderRef>,
    pub last_type: Option<TypeToken>,
    pub last_created: Option<Arc<str>>,
    pub last_modified: Option<Arc<str>>,
}

/// A text, and what it was read as.
pub(crate) type Recent<T> = Option<(String, T)>;

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Reader {
            text,
            position: 0,
            depth: 0,
            within_secret: false,
            within_export: false,
            last_parent: None,
            last_dependency: None,
            last_provider: None,
            last_type: None,
            last_created: None,
            last_modified: None,
        }
    }

    /// A reader for the JSON text of a secret that was found at this reader's depth.
    pub fn for_secret<'b>(&self, text: &'b str) -> Reader<'b> {
        Reader { depth: self.depth + 1, within_secret: true, ..Reader::new(text) }
    }

    /// The first byte of the next token.
    pub fn peek(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = self.byte() {
            self.position += 1;
        }
        self.byte()
    }

    /// Where the next token starts.
    pub fn offset(&mut self) -> usize {
        self.peek();
        self.position
    }

    pub fn expected(&mut self, what: &str) -> Fault {
        let found = match self.peek() {
            None => "the end of the text",
            Some(b'{') => "an object",
            Some(b'[') => "a list",
            Some(b'"') => "a string",
            Some(b'-' | b'0'..=b'9') => "a number",
            Some(b'}') => "`}`",
            Some(b']') => "`]`",
            Some(b',') => "`,`",
            Some(0) => "a zero byte",
            Some(_) => "other text",
        };
        Fault::new(self.position, format!("expected {what}, found {found}"))
    }

    pub fn finish(&mut self) -> Parsed<()> {
        if self.peek().is_none() { Ok(()) } else { Err(self.expected("the end of the text")) }
    }

    /// Moves past a punctuation mark.
    pub fn after(&mut self, mark: char) -> Parsed<&mut Self> {
        if self.token(mark as u8) { Ok(self) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Consumes a `null`, if one is next.
    pub fn null(&mut self) -> bool {
        self.word("null")
    }

    /// `null` reads as `false`: Go, which wrote the file, takes it for any field's zero value.
    pub fn flag(&mut self) -> Parsed<bool> {
        let flag = self.word("true");
        if flag || self.word("false") || self.null() {
            Ok(flag)
        } else {
            Err(self.expected("`true` or `false`"))
        }
    }

    /// The text of a number.
    pub fn number(&mut self) -> Parsed<&'a str> {
        if !matches!(self.peek(), Some(b'-' | b'0'..=b'9')) {
            return Err(self.expected("a number"));
        }
        let start = self.position;
        self.eat(b'-');
        let mut valid = self.eat(b'0') || self.digits();
        if self.eat(b'.') {
            valid &= self.digits();
        }
        if self.eat(b'e') || self.eat(b'E') {
            let _ = self.eat(b'+') || self.eat(b'-');
            valid &= self.digits();
        }
        valid
            .then(|| &self.text[start..self.position])
            .ok_or_else(|| Fault::new(start, "malformed number"))
    }

    pub fn count(&mut self) -> Parsed<usize> {
        let offset = self.offset();
        self.number()?.parse().map_err(|_| Fault::new(offset, "expected a whole number from 0 up"))
    }

    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let start = self.offset();
        if !self.eat(b'"') {
            return Err(self.expected("a string"));
        }
        let (bytes, mut escaped) = (self.text.as_bytes(), false);
        loop {
            let rest = bytes.get(self.position..).unwrap_or_default();
            let stop = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | 0..0x20));
            let stop = stop.ok_or_else(|| Fault::new(start, "the text ends inside this string"))?;
            self.position += stop + 1;
            match rest[stop] {
                b'"' => break,
                b'\\' => (escaped, self.position) = (true, self.position + 1),
                _ => return Err(Fault::new(self.position - 1, "control character in a string")),
            }
        }
        let quoted = &self.text[start..self.position];
        if !escaped {
            return Ok(Cow::Borrowed(&quoted[1..quoted.len() - 1]));
        }
        serde_json::from_str(quoted)
            .map(Cow::Owned)
            .map_err(|_| Fault::new(start, "invalid escape in this string"))
    }

    /// A string, or `None` for an empty one and for `null`.
    pub fn optional_string(&mut self) -> Parsed<Option<Cow<'a, str>>> {
        if self.null() {
            Ok(None)
        } else {
            Ok(Some(self.string()?).filter(|text| !text.is_empty()))
        }
    }

    /// Calls `field` at each value of an object. `null` reads as an empty one.
    pub fn object(
        &mut self,
        mut field: impl FnMut(&mut Self, Cow<'a, str>) -> Parsed<()>,
    ) -> Parsed<()> {
        self.sequence(b'{', b'}', |reader| {
            let key = reader.string()?;
            field(reader.after(':')?, key)
        })
    }

    /// `null` reads as an empty list.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.sequence(b'[', b']', |reader| item(reader).map(|item| items.push(item)))?;
        items.shrink_to_fit();
        Ok(items)
    }

    pub fn skip(&mut self) -> Parsed<()> {
        match self.peek() {
            Some(b'{') => self.object(|reader, _| reader.skip()),
            Some(b'[') => self.sequence(b'[', b']', Self::skip),
            Some(b'"') => self.string().map(drop),
            Some(b'-' | b'0'..=b'9') => self.number().map(drop),
            _ => self.flag().map(drop).map_err(|_| self.expected("a value")),
        }
    }

    /// The text of the next value, without white space between its tokens.
    pub fn raw(&mut self) -> Parsed<String> {
        let start = self.offset();
        self.skip()?;
        let mut strings = StringTracker::default();
        let text = self.text[start..self.position].chars();
        Ok(text.filter(|c| strings.is_inside(*c) || !c.is_ascii_whitespace()).collect())
    }

    fn sequence(
        &mut self,
        open: u8,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        if !self.token(open) {
            let what = if open == b'{' { "an object" } else { "a list" };
            return if self.null() { Ok(()) } else { Err(self.expected(what)) };
        }
        if self.depth >= MAX_DEPTH + FRAME_DEPTH {
            let message = format!("values are nested too deeply: the limit is {MAX_DEPTH} levels");
            return Err(Fault::new(self.position - 1, message));
        }
        self.depth += 1;
        let mut more = !self.token(close);
        while more {
            item(self)?;
            more = self.token(b',');
            if !more && !self.token(close) {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.byte() == Some(byte);
        self.position += usize::from(found);
        found
    }

    fn token(&mut self, byte: u8) -> bool {
        self.peek();
        self.eat(byte)
    }

    fn word(&mut self, word: &str) -> bool {
        let start = self.offset();
        let found = self.text.as_bytes()[start..].starts_with(word.as_bytes());
        self.position += if found { word.len() } else { 0 };
        found
    }

    fn digits(&mut self) -> bool {
        let start = self.position;
        while self.byte().is_some_and(|byte| byte.is_ascii_digit()) {
            self.position += 1;
        }
        self.position > start
    }
}

/// Follows valid JSON text character by character.
#[derive(Default)]
pub(crate) struct StringTracker {
    inside: bool,
    escaped: bool,
}

impl StringTracker {
    /// Whether `next` is part of a string, counting its quotes.
    pub fn is_inside(&mut self, next: char) -> bool {
        let was_inside = self.inside;
        self.inside ^= next == '"' && !self.escaped;
        self.escaped = was_inside && next == '\\' && !self.escaped;
        was_inside || self.inside
    }
}
