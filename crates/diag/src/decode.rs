use crate::{Diagnostic, SourceFile};

/// How a text file was saved, so that an edit can save it the same way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithMark,
    Utf16 {
        big_endian: bool,
        mark: bool,
    },
}

#[derive(Debug)]
pub struct Decoded {
    /// Without any byte order mark; line ends are as they were.
    pub text: String,
    pub encoding: Encoding,
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Encoding::Utf8 => text.into(),
            Encoding::Utf8WithMark => format!("\u{feff}{text}").into(),
            Encoding::Utf16 { big_endian, mark } => (mark.then_some(0xfeff).into_iter())
                .chain(text.encode_utf16())
                .flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes })
                .collect(),
        }
    }
}

/// Decodes the file called `name` from UTF-8 or UTF-16, with or without a byte order mark.
pub fn decode(name: &str, mut bytes: Vec<u8>) -> Result<Decoded, Diagnostic> {
    // Our formats all start with an ASCII character, which gives unmarked UTF-16 away.
    let (encoding, mark_length) = match bytes[..] {
        [0xef, 0xbb, 0xbf, ..] => (Encoding::Utf8WithMark, 3),
        [0xff, 0xfe, ..] => (Encoding::Utf16 { big_endian: false, mark: true }, 2),
        [0xfe, 0xff, ..] => (Encoding::Utf16 { big_endian: true, mark: true }, 2),
        [1..=0x7f, 0, ..] => (Encoding::Utf16 { big_endian: false, mark: false }, 0),
        [0, 1..=0x7f, ..] => (Encoding::Utf16 { big_endian: true, mark: false }, 0),
        _ => (Encoding::Utf8, 0),
    };
    bytes.drain(..mark_length);
    let text = match encoding {
        Encoding::Utf16 { big_endian, .. } => decode_utf16(&bytes, big_endian),
        _ => String::from_utf8(bytes).map_err(|error| {
            String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()])
                .into_owned()
        }),
    };
    text.map(|text| Decoded { text, encoding }).map_err(|readable| {
        let end = readable.len();
        let file = SourceFile::new(name, readable);
        file.conceal(vec![0..usize::MAX; 1]);
        Diagnostic::error(format!("{name} cannot be decoded as UTF-8 or UTF-16 text"))
            .at(file.span(end..end))
            .with_hint("save the file as UTF-8")
    })
}

/// The text, or the part of it before the first fault.
fn decode_utf16(bytes: &[u8], big_endian: bool) -> Result<String, String> {
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let units =
        pairs.iter().copied().map(if big_endian { u16::from_be_bytes } else { u16::from_le_bytes });
    let mut text = String::with_capacity(pairs.len());
    for decoded in char::decode_utf16(units) {
        match decoded {
            Ok(character) if character != '\0' => text.push(character),
            _ => return Err(text),
        }
    }
    if odd_byte.is_empty() { Ok(text) } else { Err(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_round_trips() {
        let utf16 = [(false, false), (false, true), (true, false), (true, true)]
            .map(|(big_endian, mark)| Encoding::Utf16 { big_endian, mark });
        for encoding in [Encoding::Utf8, Encoding::Utf8WithMark].into_iter().chain(utf16) {
            let decoded = decode("f", encoding.encode("name: é🍐\r\n")).unwrap();
            assert_eq!((decoded.text.as_str(), decoded.encoding), ("name: é🍐\r\n", encoding));
        }
    }

    #[test]
    fn other_bytes_are_refused_at_their_position() {
        let error = decode("Pulumi.yaml", b"a: 1\nb: caf\xe9\n".to_vec()).unwrap_err();
        assert!(error.to_string().starts_with("Pulumi.yaml:2:7: "), "{error}");
    }
}
