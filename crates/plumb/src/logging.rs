//! The log that `-v` and `--logtostderr` ask for.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use tracing::Level;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::context::Context;
use crate::error::{Error, Result};

/// Says where the log file is when the command ends.
pub struct LogFile {
    context: Context,
    path: PathBuf,
}

impl Drop for LogFile {
    fn drop(&mut self) {
        self.context.note(format!("The log file for this run is at {}", self.path.display()));
    }
}

pub fn start(context: &Context) -> Result<Option<LogFile>> {
    let globals = &context.globals;
    let level = match globals.verbose {
        0 if !globals.logtostderr => return Ok(None),
        0 => Level::WARN,
        1..=2 => Level::INFO,
        3..=8 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let (file, log) = if globals.logtostderr {
        (None, None)
    } else {
        let private = tempfile::Builder::new().prefix("plumb-").suffix(".log").tempfile()?;
        let (file, path) = private.keep().map_err(|kept| kept.error)?;
        (Some(Arc::new(file)), Some(LogFile { context: context.clone(), path }))
    };
    let context = context.clone();
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(move || Masked { context: context.clone(), file: file.clone() })
        .finish()
        // Libraries log request bodies and headers, which we cannot vouch for.
        .with(filter_fn(|event| event.target().starts_with("plumb")))
        .try_init()
        .map_err(|error| Error::new(format!("cannot start the log: {error}")))?;
    Ok(log)
}

/// Takes one whole record per write, and masks the secrets in it.
struct Masked {
    context: Context,
    file: Option<Arc<std::fs::File>>,
}

impl Write for Masked {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let masked = self.context.secrets().redact(&String::from_utf8_lossy(record));
        // A log that cannot be written is no reason to stop a deployment.
        let _ = match self.file.as_deref() {
            Some(mut file) => file.write_all(masked.as_bytes()),
            None => io::stderr().write_all(masked.as_bytes()),
        };
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
