//! Passes on what a program prints. The engine masks the secrets in each message.

use plumb_diag::Diagnostic;
use plumb_ports::Log;

/// Where Ruby, PEM and MIME break the lines of base64.
const WRAP_WIDTHS: [usize; 3] = [60, 64, 76];

/// One of a program's streams. Wrapped base64 stays one message, since no line of it would show
/// the whole of a secret.
pub(crate) struct Printed {
    log: Log,
    held: String,
}

impl Printed {
    pub(crate) fn new(log: &Log) -> Self {
        Printed { log: log.clone(), held: String::new() }
    }

    pub(crate) fn push(&mut self, line: &str) {
        self.held.push_str(line);
        if may_go_on(line) { self.held.push('\n') } else { self.flush() }
    }

    pub(crate) fn flush(&mut self) {
        show(&self.log, self.held.trim_end_matches('\n'));
        self.held.clear();
    }
}

impl Drop for Printed {
    fn drop(&mut self) {
        self.flush();
    }
}

pub(crate) fn show(log: &Log, text: &str) {
    if !text.trim().is_empty() {
        log.report(Diagnostic::info(text));
    }
}

/// A SHA-256 in hex has such a width too, and should not wait for the next line.
fn may_go_on(line: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_alphanumeric() || "+/-_".contains(c);
    let end = &line[line.trim_end_matches(is_digit).len()..];
    WRAP_WIDTHS.contains(&end.len()) && !end.bytes().all(|byte| byte.is_ascii_hexdigit())
}
