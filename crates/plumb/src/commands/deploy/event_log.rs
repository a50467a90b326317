//! Where `--event-log` sends events: a file, or an Automation API caller's gRPC server.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use fs_err::File;
use plumb_host_pulumi::EventStream;

/// A failed write must not cut a deployment short, so it is kept until the run has ended.
pub enum EventLog {
    File { file: BufWriter<File>, outcome: io::Result<()> },
    Stream(EventStream),
}

impl EventLog {
    /// Empties a file. As under Pulumi, an update's events replace those of its preview.
    pub fn create(destination: &Path) -> io::Result<Self> {
        match destination.to_str().and_then(|text| text.strip_prefix("tcp://")) {
            Some(address) => EventStream::open(address).map(EventLog::Stream),
            None => {
                let file = BufWriter::new(File::create(destination)?);
                Ok(EventLog::File { file, outcome: Ok(()) })
            }
        }
    }

    pub fn write(&mut self, line: &str) {
        match self {
            EventLog::File { file, outcome: outcome @ Ok(()) } => {
                *outcome = writeln!(file, "{line}")
            }
            EventLog::File { .. } => {}
            EventLog::Stream(stream) => stream.send(line),
        }
    }

    pub fn flush(&mut self) {
        if let EventLog::File { file, outcome: outcome @ Ok(()) } = self {
            *outcome = file.flush();
        }
    }

    pub fn close(mut self) -> io::Result<()> {
        self.flush();
        match self {
            EventLog::File { outcome, .. } => outcome,
            EventLog::Stream(stream) => stream.close(),
        }
    }
}
