//! Compact JSON, written straight into one buffer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::Write;

use plumb_state::ExtraFields;

use crate::NOTE_PREFIX;
use crate::document::Feature;
use crate::read::StringTracker;
use crate::seal::{Fingerprint, Secrets};

/// Why a value cannot be stored.
pub(crate) type Written = Result<(), String>;

pub(crate) struct Writer<'a> {
    pub out: Vec<u8>,
    pub secrets: Secrets<'a>,
    /// Those that the text so far makes use of.
    pub features: BTreeSet<Feature>,
    /// The URN of the resource being written, and how often it has held each secret so far.
    pub owner: String,
    pub repeats: BTreeMap<Fingerprint, usize>,
    pub depth: usize,
    pub within_secret: bool,
}

impl<'a> Writer<'a> {
    pub fn new(secrets: Secrets<'a>) -> Self {
        Writer {
            out: Vec::new(),
            secrets,
            features: BTreeSet::new(),
            owner: String::new(),
            repeats: BTreeMap::new(),
            depth: 0,
            within_secret: false,
        }
    }

    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.out.extend_from_slice(json.as_bytes());
        self
    }

    // Writing to a `Vec` cannot fail.
    pub fn string(&mut self, text: &str) {
        let _ = serde_json::to_writer(&mut self.out, text);
    }

    pub fn number(&mut self, number: impl Display) {
        let _ = write!(self.out, "{number}");
    }

    /// Starts the next item of the open list or object.
    pub fn item(&mut self) -> &mut Self {
        if !matches!(self.out.last(), Some(b'{' | b'[')) {
            self.out.push(b',');
        }
        self
    }

    pub fn key(&mut self, key: &str) -> &mut Self {
        self.item().string(key);
        self.raw(":")
    }

    pub fn strings<'s>(&mut self, items: impl IntoIterator<Item = &'s str>) {
        self.raw("[");
        items.into_iter().for_each(|text| self.item().string(text));
        self.raw("]");
    }

    /// A field that is left out when it is empty, like the two below.
    pub fn text_field(&mut self, key: &str, text: Option<&str>) {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            self.key(key).string(text);
        }
    }

    pub fn flag_field(&mut self, key: &str, flag: bool) {
        if flag {
            self.key(key).raw("true");
        }
    }

    pub fn list_field<T>(&mut self, key: &str, items: &[T], text: impl Fn(&T) -> &str) {
        if !items.is_empty() {
            self.key(key).strings(items.iter().map(text));
        }
    }

    pub fn extra_fields(&mut self, extra: &ExtraFields) {
        for (key, json) in extra {
            let key = match key.strip_prefix(NOTE_PREFIX) {
                None => key,
                Some(escaped) if escaped.starts_with(NOTE_PREFIX) => escaped,
                Some(_note) => continue,
            };
            self.key(key).raw(json);
            if !matches!(&**json, "null" | "\"\"" | "[]" | "{}") {
                self.features.extend(Feature::of_extra_field(key));
            }
        }
    }
}

/// Lays compact JSON out as Pulumi does its exports: four spaces a level, and a final line feed.
pub(crate) fn indent(compact: &str) -> String {
    let mut out = String::with_capacity(compact.len() * 2);
    let (mut strings, mut depth) = (StringTracker::default(), 0);
    let new_line = |out: &mut String, depth| {
        out.push('\n');
        out.extend(std::iter::repeat_n("    ", depth));
    };
    let mut characters = compact.chars().peekable();
    while let Some(next) = characters.next() {
        let structural = !strings.is_inside(next);
        if structural && matches!(next, '}' | ']') {
            depth -= 1;
            new_line(&mut out, depth);
        }
        out.push(next);
        match next {
            '{' | '[' if structural => match characters.next_if(|c| matches!(c, '}' | ']')) {
                Some(close) => out.push(close),
                None => {
                    depth += 1;
                    new_line(&mut out, depth);
                }
            },
            ',' if structural => new_line(&mut out, depth),
            ':' if structural => out.push(' '),
            _ => {}
        }
    }
    out.push('\n');
    out
}
