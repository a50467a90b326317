//! Splits JavaScript, TypeScript, Python or Go into words, strings and signs. Comments are dropped.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    Word(&'a str),
    /// Without its quotes.
    Text(&'a str),
    Sign(char),
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    pub starts_line: bool,
    /// That of its line.
    pub indentation: usize,
}

pub fn split(mut rest: &str, is_python: bool) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let (mut tokens, mut starts_line, mut indentation) = (Vec::new(), true, 0);
    while let Some(first) = rest.chars().next() {
        let up_to = |end: Option<usize>| end.unwrap_or(rest.len());
        let (kind, length) = if first == '\n' {
            (starts_line, indentation) = (true, 0);
            (None, 1)
        } else if first.is_whitespace() {
            indentation += usize::from(starts_line);
            (None, first.len_utf8())
        } else if rest.starts_with(if is_python { "#" } else { "//" }) {
            (None, up_to(rest.find('\n')))
        } else if !is_python && rest.starts_with("/*") {
            (None, up_to(rest.find("*/").map(|end| end + 2)))
        } else if matches!(first, '"' | '\'' | '`') {
            let (text, length) = string(rest, is_python);
            (Some(Kind::Text(text)), length)
        } else if is_word(first) {
            let (word, after) = rest.split_at(up_to(rest.find(|c| !is_word(c))));
            let is_prefix = is_python && word.len() <= 2 && after.starts_with(['"', '\'']);
            ((!is_prefix).then_some(Kind::Word(word)), word.len())
        } else {
            (Some(Kind::Sign(first)), first.len_utf8())
        };
        if let Some(kind) = kind {
            tokens.push(Token { kind, starts_line: std::mem::take(&mut starts_line), indentation });
        }
        rest = &rest[length..];
    }
    tokens
}

/// The string that `source` starts with, and its length with the quotes. A stray quote, as in a
/// regular expression, spoils no more than its line.
fn string(source: &str, is_python: bool) -> (&str, usize) {
    let is_triple = is_python && ["\"\"\"", "'''"].iter().any(|quote| source.starts_with(quote));
    let (quote, body) = source.split_at(if is_triple { 3 } else { 1 });
    let mut characters = body.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '\n' if !is_triple && quote != "`" => return (&body[..at], quote.len() + at),
            _ if body[at..].starts_with(quote) => return (&body[..at], 2 * quote.len() + at),
            _ => {}
        }
    }
    (body, source.len())
}
