//! Fits lines to a terminal, which would otherwise break them in mid-word and across the tree.

use console::measure_text_width;

/// In less than this, folding makes a line harder to read than the terminal's own wrapping does.
const MIN_WIDTH: usize = 16;

/// What is left of `width` beside `taken`, if that is enough to fold in.
pub(crate) fn room(width: Option<usize>, taken: &str) -> Option<usize> {
    width?.checked_sub(measure_text_width(taken)).filter(|room| *room >= MIN_WIDTH)
}

/// `first` stays whole. Each of the `parts` follows it after two spaces, or starts a line with
/// `indent`; one that is too long for a line breaks between its words.
pub(crate) fn fold(
    first: String,
    parts: impl IntoIterator<Item = impl AsRef<str>>,
    indent: &str,
    width: Option<usize>,
) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), first);
    for part in parts {
        let part = part.as_ref();
        let fits = |line: &str, gap: usize, text: &str| {
            width.is_none_or(|it| measure_text_width(line) + gap + measure_text_width(text) <= it)
        };
        if fits(&line, 2, part) {
            line.extend(["  ", part]);
            continue;
        }
        for (at, word) in part.split(' ').enumerate() {
            if at > 0 && fits(&line, 1, word) {
                line.push(' ');
            } else {
                lines.push(std::mem::replace(&mut line, indent.to_owned()));
            }
            line += word;
        }
    }
    lines.push(line);
    lines
}
