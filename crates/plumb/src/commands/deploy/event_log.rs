//! The file of `--event-log`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use fs_err::File;

/// A failed write must not cut a deployment short, so it is kept until the run has ended.
pub struct EventLog {
    file: BufWriter<File>,
    outcome: io::Result<()>,
}

impl EventLog {
    /// Empties the file. As under Pulumi, an update's events replace those of its preview.
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(EventLog { file: BufWriter::new(File::create(path)?), outcome: Ok(()) })
    }

    pub fn write(&mut self, line: &str) {
        if self.outcome.is_ok() {
            self.outcome = writeln!(self.file, "{line}");
        }
    }

    pub fn flush(&mut self) {
        if self.outcome.is_ok() {
            self.outcome = self.file.flush();
        }
    }

    pub fn close(mut self) -> io::Result<()> {
        self.flush();
        self.outcome
    }
}
