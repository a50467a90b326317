use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Above every limit on a file's size. A large program has millions of spans, so they are small.
const MAX_OFFSET: usize = u32::MAX as usize;

/// The text of a file that diagnostics can point into.
pub struct SourceFile {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    concealed: OnceLock<Vec<Range<usize>>>,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        let (name, text) = (name.into(), text.into());
        Arc::new(SourceFile {
            name,
            text,
            line_starts: OnceLock::new(),
            concealed: OnceLock::new(),
        })
    }

    /// The path as the user would write it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A span of byte offsets, moved into the text and onto character boundaries.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let place = |offset: usize| self.text.floor_char_boundary(offset.min(MAX_OFFSET)) as u32;
        let start = place(range.start);
        Span { file: Arc::clone(self), start, end: place(range.end).max(start) }
    }

    /// The position at a line and a byte column, both counted from 1.
    pub fn span_at(self: &Arc<Self>, line: usize, column: usize) -> Span {
        let line_start =
            self.line_starts().get(line.saturating_sub(1)).copied().unwrap_or(self.text.len());
        let offset = line_start + column.saturating_sub(1);
        self.span(offset..offset)
    }

    /// Says, once, which byte ranges hold secrets. Diagnostics never quote a line that touches one.
    pub fn conceal(&self, ranges: Vec<Range<usize>>) {
        self.concealed.get_or_init(|| ranges);
    }

    /// Until the file is known to be understood, any mention of a secret keeps all of it unquoted.
    pub(crate) fn may_quote(&self, line: &Range<usize>) -> bool {
        match self.concealed.get() {
            Some(ranges) => {
                !ranges.iter().any(|range| range.start <= line.end && line.start < range.end)
            }
            None => !["secret", "Secret", "plaintext"].iter().any(|word| self.text.contains(word)),
        }
    }

    fn line_starts(&self) -> &[usize] {
        let after_newlines = || self.text.match_indices('\n').map(|(offset, _)| offset + 1);
        self.line_starts.get_or_init(|| [0].into_iter().chain(after_newlines()).collect())
    }
}

/// A range of bytes in a source file. Prints as `file:line:column`.
#[derive(Clone)]
pub struct Span {
    file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range()]
    }

    pub fn line(&self) -> usize {
        self.file.line_starts().partition_point(|start| *start <= self.range().start)
    }

    /// Counted in characters, from 1.
    pub fn column(&self) -> usize {
        self.file.text[self.line_range().start..self.range().start].chars().count() + 1
    }

    /// The span's first line, without its line feed.
    pub(crate) fn line_range(&self) -> Range<usize> {
        let (starts, line) = (self.file.line_starts(), self.line());
        starts[line - 1]..starts.get(line).map_or(self.file.text.len(), |next| next - 1)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.file.name == other.file.name
    }
}

impl Eq for Span {}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.name, self.line(), self.column())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}
