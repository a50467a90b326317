//! The parser's errors in the user's terms.

use std::sync::Arc;

use granit_parser::{ErrorKind, ScanError};
use plumb_diag::{Diagnostic, SourceFile};

use crate::parse::MAX_DEPTH;

const ALIGN: &str = "line it up with the keys or items beside it, and check the line above";
const QUOTE: &str = "put the value in quotes";

pub(crate) fn explain(file: &Arc<SourceFile>, error: &ScanError) -> Diagnostic {
    let text = file.text();
    let offset = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(text.len()));
    let line_start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let (cause, hint) = match error.kind() {
        _ if indent.contains('\t') && !text.trim_start().starts_with(['{', '[']) => tab(),
        _ if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) => {
            ("this line is a merge conflict marker".into(), Some("resolve the conflict"))
        }
        _ if line.starts_with("```") => {
            ("this line is a Markdown code fence".into(), Some("remove it"))
        }
        // The parser notices only on the line after.
        _ if text[..line_start + line.len()].lines().rev().take(2).any(has_no_break_space) => (
            "this line or the one above has a no-break space, which YAML takes for a letter".into(),
            Some("replace it with an ordinary space"),
        ),
        _ => describe(error),
    };
    let mut problem = Diagnostic::error(format!("invalid YAML: {cause}"));
    problem.hint = hint.map(str::to_owned);
    problem.at(file.span(offset..offset))
}

pub(crate) fn too_deep() -> String {
    format!("values are nested more than {MAX_DEPTH} levels deep")
}

fn has_no_break_space(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).starts_with('\u{a0}') || line.contains(":\u{a0}")
}

fn tab() -> (String, Option<&'static str>) {
    ("a tab cannot indent a line".into(), Some("replace the tab with spaces"))
}

fn describe(error: &ScanError) -> (String, Option<&'static str>) {
    match error.kind() {
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInBlockIndentation
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInPlainScalar
        | ErrorKind::TabAtBlockScalarStart => tab(),
        ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement => (
            "a key cannot start here".into(),
            Some("check the indentation, and quote a value that contains `: `"),
        ),
        ErrorKind::ExpectedBlockMappingKey
        | ErrorKind::ExpectedBlockSequenceEntry
        | ErrorKind::InvalidIndentation
        | ErrorKind::ExpectedDocumentStart => {
            ("this does not continue the block above it".into(), Some(ALIGN))
        }
        ErrorKind::SimpleKeyExpected | ErrorKind::InvalidSimpleKey => {
            ("expected `key: value`".into(), Some("a key ends with a colon and a space"))
        }
        ErrorKind::UnclosedQuotedScalar
        | ErrorKind::InvalidQuotedScalarIndent
        | ErrorKind::DocumentIndicatorInQuotedScalar => {
            ("a quoted string is not closed".into(), Some("add the closing quote"))
        }
        ErrorKind::UnknownQuotedScalarEscape | ErrorKind::InvalidQuotedScalarHexEscape => (
            "unknown escape in a double-quoted string".into(),
            Some("double the backslash, or use single quotes"),
        ),
        ErrorKind::ExpectedFlowMappingSeparator | ErrorKind::ExpectedFlowSequenceSeparator => (
            "expected a comma or a closing bracket".into(),
            Some("inside `[…]` and `{…}`, quote values that contain brackets, as in \"${name}\""),
        ),
        ErrorKind::UnclosedFlowCollection { .. }
        | ErrorKind::MismatchedFlowCollectionEnd { .. } => {
            (error.info(), Some("close each `[` with `]` and each `{` with `}`"))
        }
        ErrorKind::UnexpectedCharacter { .. }
        | ErrorKind::InvalidBlockScalarHeader
        | ErrorKind::InvalidTrailingDoubleQuotedScalar
        | ErrorKind::InvalidTrailingSingleQuotedScalar
        | ErrorKind::MissingAnchorOrAliasName => (error.info(), Some(QUOTE)),
        ErrorKind::CommentNotSeparated => (error.info(), Some("put a space before the `#`")),
        ErrorKind::RecursionLimitExceeded => (too_deep(), None),
        _ => (error.info(), None),
    }
}
