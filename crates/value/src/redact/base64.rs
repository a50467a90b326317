//! Decodes whatever in a text could be base64, and remembers where each byte came from.

use std::ops::Range;

/// The characters that spell the shortest secret.
const SHORTEST_RUN: usize = 4;

/// A stretch of base64 characters, read from one of its first four on.
pub(super) struct Decoded<'a> {
    encoded: &'a [u8],
    /// The offset of each character in `encoded`.
    digits: &'a [usize],
    bytes: &'a [u8],
}

/// Other text may run into the encoded one, so each stretch is read from all four alignments.
/// Line breaks inside it are skipped, and both the standard alphabet and that of URLs count.
pub(super) fn for_each_reading(encoded: &[u8], mut visit: impl FnMut(Decoded)) {
    let (mut run, mut bytes) = (Vec::new(), Vec::new());
    for (at, byte) in encoded.iter().chain(b" ").enumerate() {
        if digit(*byte).is_some() {
            run.push(at);
        } else if !matches!(byte, b'\n' | b'\r') {
            let alignments = (0..4).filter_map(|skipped| run.get(skipped..));
            for digits in alignments.filter(|digits| digits.len() >= SHORTEST_RUN) {
                decode(digits.iter().filter_map(|at| digit(encoded[*at])), &mut bytes);
                visit(Decoded { encoded, digits, bytes: &bytes });
            }
            run.clear();
        }
    }
}

impl Decoded<'_> {
    pub(super) fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// Whether it is worth searching for further layers. Most readings give noise.
    pub(super) fn is_text(&self) -> bool {
        let is_plain = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        self.bytes.iter().filter(is_plain).count() * 4 >= self.bytes.len() * 3
    }

    /// Every character that holds a bit of these bytes, and the padding after them.
    pub(super) fn origin(&self, bytes: Range<usize>) -> Range<usize> {
        let (first, last) = (bytes.start * 4 / 3, (bytes.end * 4).div_ceil(3) - 1);
        let end = self.digits[last] + 1;
        let padding = self.encoded[end..].iter().take(2).take_while(|byte| **byte == b'=');
        self.digits[first]..end + padding.count()
    }
}

fn decode(digits: impl Iterator<Item = u8>, bytes: &mut Vec<u8>) {
    bytes.clear();
    let (mut bits, mut count) = (0u16, 0);
    for digit in digits {
        bits = bits << 6 | u16::from(digit);
        count += 6;
        if count >= 8 {
            count -= 8;
            bytes.push((bits >> count) as u8);
        }
    }
}

fn digit(byte: u8) -> Option<u8> {
    match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    }
}
