//! Reading a child's output, so that it never blocks on a full pipe.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

/// Longer lines arrive in pieces, which bounds memory.
const LONGEST_LINE: u64 = 1 << 20;
const TAIL_BYTES: usize = 16 << 10;

/// Which output of a child a line came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Calls `each` with every line, its line ending included, until the pipe closes.
pub(crate) async fn read_lines(pipe: Option<impl AsyncRead + Unpin>, mut each: impl FnMut(&[u8])) {
    let Some(pipe) = pipe else { return };
    let mut reader = BufReader::new(pipe);
    let mut line = Vec::new();
    while let Ok(1..) = (&mut reader).take(LONGEST_LINE).read_until(b'\n', &mut line).await {
        each(&line);
        line.clear();
    }
}

pub(crate) fn line_text(line: &[u8]) -> std::borrow::Cow<'_, str> {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line))
}

/// The last whole lines of a stream. A line is never cut: half a secret would escape masking.
#[derive(Default)]
pub(crate) struct Tail(Mutex<(VecDeque<String>, usize)>);

impl Tail {
    pub(crate) fn push(&self, line: &str) {
        let (lines, size) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.push_back(line.to_owned());
        *size += line.len() + 1;
        while *size > TAIL_BYTES && lines.len() > 1 {
            *size -= lines.pop_front().map_or(0, |oldest| oldest.len() + 1);
        }
    }

    pub(crate) fn text(&self) -> String {
        let (lines, _) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        lines.make_contiguous().join("\n")
    }
}
