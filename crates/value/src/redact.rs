//! Masks known secrets in free text.

mod base64;
mod unescape;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::unescape::{Layer, Notation};
use crate::{AssetSource, PropertyMap, Value};

/// What stands in for a secret in any text.
pub const MASK: &str = "[secret]";

/// Shorter secrets match all over ordinary text, where the masks would give them away.
const MIN_LENGTH: usize = 3;

/// How often a text may have been escaped, as JSON inside JSON is, and still be seen through.
const MAX_LAYERS: usize = 4;

/// Removes known secrets from free text, such as a provider's error that quotes its input.
#[derive(Default, Clone)]
pub struct Redactor {
    secrets: BTreeSet<Vec<u8>>,
    /// The lengths of the secrets that begin with these bytes, so that a search does not grow with
    /// their number.
    lengths: BTreeMap<[u8; MIN_LENGTH], BTreeSet<usize>>,
    /// A bit for each hash of those bytes, which rules out most places in a text at once.
    sieve: Vec<u64>,
}

const SIEVE_WORDS: usize = 1 << 10;

/// The word and the bit of the sieve for a secret that begins so.
fn sieve_place([a, b, c]: [u8; MIN_LENGTH]) -> (usize, u64) {
    let hash = u32::from_le_bytes([a, b, c, 0]).wrapping_mul(0x9e37_79b1) >> 16;
    (hash as usize / 64, 1 << (hash % 64))
}

impl Redactor {
    /// Remembers everything in `value` that is marked secret.
    pub fn learn(&mut self, value: &Value) {
        self.walk(value, false);
    }

    /// The same for a resource's inputs or outputs. Kubernetes providers mark their copy of the
    /// inputs secret as a whole, names and all, so its real secrets are left to the inputs.
    pub fn learn_properties(&mut self, properties: &PropertyMap) {
        let own = properties.iter().filter(|(key, _)| *key != "__inputs");
        own.for_each(|(_, value)| self.learn(value));
    }

    fn walk(&mut self, value: &Value, secret: bool) {
        match value {
            Value::Secret(inner) => self.walk(inner.reveal(), true),
            Value::Output(output) => self.walk(&output.value, secret),
            Value::Array(items) => items.iter().for_each(|item| self.walk(item, secret)),
            Value::Object(map) => map.values().for_each(|item| self.walk(item, secret)),
            Value::String(text) if secret => self.learn_text(text),
            Value::Bytes(bytes) if secret => self.learn_text(&String::from_utf8_lossy(bytes)),
            Value::Number(number) if secret => self.learn_text(&number.to_string()),
            Value::Asset(asset) if secret => {
                if let AssetSource::Text(text) = &asset.source {
                    self.learn_text(text);
                }
            }
            _ => {}
        }
    }

    /// Remembers each line by itself, since output is often split, indented or wrapped.
    pub fn learn_text(&mut self, text: &str) {
        if self.secrets.contains(text.as_bytes()) {
            return;
        }
        for line in text.split(['\n', '\r']).map(str::trim).chain([text]) {
            self.remember(line);
            // The spellings of forms, SQL, YAML and CSV, which cannot be undone without a parser.
            for (plain, written) in [(' ', "+"), ('\'', "''"), ('"', "\"\"")] {
                if line.len() >= MIN_LENGTH && line.contains(plain) {
                    self.remember(&line.replace(plain, written));
                }
            }
        }
    }

    /// Remembers the text only as a whole.
    pub fn remember(&mut self, secret: &str) {
        if let Some(start) = secret.as_bytes().first_chunk() {
            let (word, bit) = sieve_place(*start);
            self.sieve.resize(SIEVE_WORDS, 0);
            self.sieve[word] |= bit;
            self.lengths.entry(*start).or_default().insert(secret.len());
            self.secrets.insert(secret.as_bytes().to_vec());
        }
    }

    /// Whether [`redact`](Self::redact) would mask anything.
    pub fn finds_in(&self, text: &str) -> bool {
        !self.secrets.is_empty() && !self.find(text.as_bytes(), MAX_LAYERS).is_empty()
    }

    /// Also masks a secret that is spelt with backslash escapes, as part of a URL, or in base64.
    pub fn redact(&self, text: &str) -> String {
        if self.secrets.is_empty() {
            return text.to_owned();
        }
        let mut hidden = self.find(text.as_bytes(), MAX_LAYERS);
        hidden.sort_unstable_by_key(|range| range.start);
        let mut redacted = String::new();
        let mut copied = 0;
        for range in hidden {
            let start = text.floor_char_boundary(range.start);
            if start >= copied {
                redacted.extend([&text[copied..start], MASK]);
            }
            copied = copied.max(text.ceil_char_boundary(range.end));
        }
        redacted + &text[copied..]
    }

    /// Every language escapes other characters, so the text is unescaped, and not the secret escaped.
    fn find(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found: Vec<_> =
            (0..text.len()).filter_map(|start| self.longest_at(text, start)).collect();
        if layers == 0 {
            return found;
        }
        for notation in [Notation::Backslash, Notation::Percent] {
            if let Some(inner) = Layer::beneath(text, notation) {
                let deeper = self.find(inner.text(), layers - 1);
                found.extend(deeper.into_iter().map(|range| inner.origin(range)));
            }
        }
        base64::for_each_reading(text, |inner| {
            let deeper = self.find(inner.bytes(), if inner.is_text() { layers - 1 } else { 0 });
            found.extend(deeper.into_iter().map(|range| inner.origin(range)));
        });
        found
    }

    fn longest_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let rest = &text[start..];
        let first = rest.first_chunk::<MIN_LENGTH>()?;
        let (word, bit) = sieve_place(*first);
        if self.sieve[word] & bit == 0 {
            return None;
        }
        let mut lengths = self.lengths.get(first)?.range(..=rest.len());
        let length = lengths.rfind(|length| self.secrets.contains(&rest[..**length]))?;
        Some(start..start + length)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn knowing(secret: &str) -> Redactor {
        let mut redactor = Redactor::default();
        redactor.learn_text(secret);
        redactor
    }

    #[test]
    fn overlapping_and_escaped_secrets_are_masked() {
        let mut redactor = Redactor::default();
        redactor.learn(&Value::Array(vec![
            "public".into(),
            Value::from("plum \"one\"\npear\\two").into_secret(),
        ]));
        redactor.learn_text("two-three");
        assert_eq!(redactor.redact(r#"public "plum \"one\"\npear\\two""#), "public \"[secret]\"");
        assert_eq!(redactor.redact(r"pear\two-three!"), "[secret]!");
    }

    #[test]
    fn a_secret_is_masked_however_a_language_spells_it() {
        let redactor = knowing("é<😀'\"\t\u{1b}/ z");
        for (language, spelling) in [
            ("Python's JSON", r#"\u00e9<\ud83d\ude00'\"\t\u001b/ z"#),
            ("Go's JSON", r#"é\u003c😀'\"\t\u001b/ z"#),
            ("PHP's JSON", r#"\u00E9<\uD83D\uDE00'\"\t\u001B\/ z"#),
            ("repr", r#"é<😀\'"\t\x1b/ z"#),
            ("ascii", r#"\xe9<\U0001f600\'"\t\x1b/ z"#),
            ("bytes", r#"\xc3\xa9<\xf0\x9f\x98\x80\'"\t\x1b/ z"#),
            ("protobuf's text", r#"\303\251<\360\237\230\200\'\"\t\033/ z"#),
            ("Rust", r#"é<😀'\"\t\u{1b}/ z"#),
            ("JSON in JSON", r#"\\u00e9<\\ud83d\\ude00'\\\"\\t\\u001b/ z"#),
            ("a URL", "%C3%A9%3C%F0%9F%98%80'%22%09%1B%2F%20z"),
            ("a form", "%C3%A9%3C%F0%9F%98%80%27%22%09%1B%2F+z"),
            ("SQL", "é<😀''\"\t\u{1b}/ z"),
        ] {
            assert_eq!(redactor.redact(&format!("ü({spelling})")), "ü([secret])", "{language}");
        }
    }

    #[test]
    fn a_secret_is_masked_in_base64_wherever_it_starts() {
        let redactor = knowing("q?>ince~\"88");
        for (form, encoded, masked) in [
            ("alone", "cT8+aW5jZX4iODg=", "[secret]"),
            ("for URLs, unpadded", "cT8-aW5jZX4iODg", "[secret]"),
            ("after one byte", "eHE/PmluY2V+Ijg4", "e[secret]"),
            ("after a user's name", "Basic Ym9iOnE/PmluY2V+Ijg4", "Basic Ym9iO[secret]"),
            ("glued to a word", "x_cT8+aW5jZX4iODg=", "x_[secret]"),
            ("wrapped", "cT8+aW5\r\njZX4iODg=", "[secret]"),
            ("escaped inside", "InE/PmluY2V+XCI4OCI=", "I[secret]I="),
            ("twice", "Y1Q4K2FXNWpaWDRpT0RnPQ==", "[secret]"),
        ] {
            assert_eq!(redactor.redact(&format!("é({encoded})")), format!("é({masked})"), "{form}");
        }
        assert_eq!(redactor.redact("cHVibGljIHRleHQ="), "cHVibGljIHRleHQ=");
    }

    #[test]
    fn other_text_keeps_its_escapes_even_broken_ones() {
        let text = r"C:\users\xé \ud83d \u{110000} \777 100% %zz \";
        assert_eq!(knowing("hunter2").redact(text), text);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn any_secret_is_masked_inside_nested_json(secret in "#[#-'\\\\\"nux0é😀\n\t]{2,12}#") {
            let quote = |text: &str| serde_json::Value::from(text).to_string();
            let redacted = knowing(&secret).redact(&quote(&quote(&secret)));
            prop_assert!(!redacted.contains('#'), "{redacted}");
        }
    }
}
