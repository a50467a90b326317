//! Undoes one layer of escaping, and remembers where each byte came from.

use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) enum Notation {
    /// The string literals of JSON, Python, JavaScript, Go and their like.
    Backslash,
    /// That of URLs.
    Percent,
}

pub(super) struct Layer {
    text: Vec<u8>,
    /// For each byte, and for the end, its offset in the escaped text.
    origins: Vec<usize>,
}

/// What an escape stands for, and its own length.
type Escape = (Unit, usize);

/// Reads the escape at the start of a text.
type Reader = fn(&[u8]) -> Option<Escape>;

enum Unit {
    Byte(u8),
    Character(char),
}

impl Layer {
    /// `None` if the text has no escape in this notation.
    pub(super) fn beneath(escaped: &[u8], notation: Notation) -> Option<Layer> {
        let (marker, read): (u8, Reader) = match notation {
            Notation::Backslash => (b'\\', backslash),
            Notation::Percent => (b'%', percent),
        };
        if !escaped.contains(&marker) {
            return None;
        }
        let (mut text, mut origins, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(&byte) = escaped.get(at) {
            let escape = if byte == marker { read(&escaped[at..]) } else { None };
            let (unit, length) = escape.unwrap_or((Unit::Byte(byte), 1));
            match unit {
                Unit::Byte(byte) => text.push(byte),
                Unit::Character(character) => {
                    text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes())
                }
            }
            origins.resize(text.len(), at);
            at += length;
        }
        origins.push(at);
        (text.len() < escaped.len()).then_some(Layer { text, origins })
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.text
    }

    pub(super) fn origin(&self, range: Range<usize>) -> Range<usize> {
        self.origins[range.start]..self.origins[range.end]
    }
}

fn percent(text: &[u8]) -> Option<Escape> {
    Some((Unit::Byte(u8::try_from(number(text, 1..3, 16)?).ok()?), 3))
}

fn backslash(text: &[u8]) -> Option<Escape> {
    let character = |code, length| Some((Unit::Character(char::from_u32(code)?), length));
    let byte = match *text.get(1)? {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        b'x' | b'0'..=b'3' => return numbered_bytes(text),
        b'U' => return character(number(text, 2..10, 16)?, 10),
        b'u' if text.get(2) == Some(&b'{') => {
            let end = text.iter().take(10).position(|byte| *byte == b'}')?;
            return character(number(text, 3..end, 16)?, end + 1);
        }
        b'u' => {
            let unit = number(text, 2..6, 16)?;
            return character(unit, 6).or_else(|| surrogate_pair(unit, &text[6..]));
        }
        other if other.is_ascii_punctuation() || other == b' ' => other,
        _ => return None,
    };
    Some((Unit::Byte(byte), 2))
}

fn surrogate_pair(high: u32, rest: &[u8]) -> Option<Escape> {
    let low = number(rest.strip_prefix(b"\\u")?, 0..4, 16)?;
    let units = [u16::try_from(high).ok()?, u16::try_from(low).ok()?];
    Some((Unit::Character(char::decode_utf16(units).next()?.ok()?), 12))
}

/// `\xc3\xa9` or `\303\251` is a character's UTF-8. A byte that begins none is itself a code point.
fn numbered_bytes(text: &[u8]) -> Option<Escape> {
    const WIDTH: usize = 4;
    let byte = |escape: &[u8]| {
        let code = match escape {
            [b'\\', b'x', ..] => number(escape, 2..WIDTH, 16),
            [b'\\', ..] => number(escape, 1..WIDTH, 8),
            _ => None,
        };
        u8::try_from(code?).ok()
    };
    let bytes: Vec<u8> = text.chunks(WIDTH).take(4).map_while(byte).collect();
    Some(match bytes.utf8_chunks().next()?.valid().chars().next() {
        Some(character) => (Unit::Character(character), character.len_utf8() * WIDTH),
        None => (Unit::Character(char::from(bytes[0])), WIDTH),
    })
}

fn number(text: &[u8], digits: Range<usize>, radix: u32) -> Option<u32> {
    let mut digits = text.get(digits)?.iter().map(|digit| char::from(*digit).to_digit(radix));
    digits.try_fold(0, |number: u32, digit| number.checked_mul(radix)?.checked_add(digit?))
}
