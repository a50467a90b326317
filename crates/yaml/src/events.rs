//! The parser's events, bent towards Pulumi's YAML library.
//!
//! That takes a dash or colon before `,`, `]` or `}` for text, as in `fn::join: [-, [arn:, b]]`.
//! The standard does not. So such a file is parsed as two copies in step, with those characters
//! swapped for different letters: where a scalar differs between the copies, one of them stood.

use std::ops::Range;
use std::sync::Arc;

use granit_parser::{Event, Options, ParseResult, Parser};
use plumb_diag::{Diagnostic, SourceFile};

use crate::syntax_error;

pub(crate) fn read(
    file: &Arc<SourceFile>,
    mut accept: impl FnMut(Event<'_>, Range<usize>) -> Result<(), Diagnostic>,
) -> Result<(), Diagnostic> {
    let mut feed = |result: ParseResult<'_>| {
        let (event, span) = result.map_err(|error| syntax_error::explain(file, &error))?;
        accept(event, span.byte_range().unwrap_or_default())
    };
    let text = file.text();
    let loose = loose_indicators(text);
    if loose.is_empty() {
        return parser(text).try_for_each(feed);
    }
    let [first, second] = [("a", "a"), ("d", "c")].map(|(dash, colon)| {
        let mut copy = text.to_owned();
        for &offset in &loose {
            copy.replace_range(
                offset..=offset,
                if text[offset..].starts_with('-') { dash } else { colon },
            );
        }
        copy
    });
    parser(&first).zip(parser(&second)).try_for_each(|(one, other)| feed(restored(one, other)))
}

/// The offsets of the dashes and colons that are text only to Pulumi.
fn loose_indicators(text: &str) -> Vec<usize> {
    let is_loose = |window: &[u8]| match *window {
        [before, b'-', b',' | b']' | b'}'] => b"[{, \t\n".contains(&before),
        [before, b':', b',' | b']' | b'}'] => !b"\"']} ".contains(&before),
        _ => false,
    };
    text.as_bytes()
        .windows(3)
        .enumerate()
        .filter(|(_, window)| is_loose(window))
        .map(|(start, _)| start + 1)
        .collect()
}

fn restored<'a>(one: ParseResult<'a>, other: ParseResult<'_>) -> ParseResult<'a> {
    let (mut event, span) = one?;
    if let (Event::Scalar { value, .. }, Event::Scalar { value: other, .. }) =
        (&mut event, other?.0)
        && *value != other
    {
        let original = |pair| match pair {
            ('a', 'd') => '-',
            ('a', 'c') => ':',
            (same, _) => same,
        };
        *value = value.chars().zip(other.chars()).map(original).collect();
    }
    Ok((event, span))
}

fn parser(text: &str) -> impl Iterator<Item = ParseResult<'_>> {
    let mut options = Options::default();
    options.emit_comments = false;
    options.emit_unresolved_aliases = true;
    options.block_scalar_eof_without_line_feed = true;
    Parser::new_from_str_with_options(text, options)
}
