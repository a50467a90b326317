//! The shared configuration files, as lenient as the Go SDK that Pulumi reads them with.

use crate::{Environment, read_text};

/// For whatever reads a profile.
pub(super) fn context(environment: &Environment) -> reqsign::Context {
    environment.context().with_file_read(SharedFiles)
}

#[derive(Debug)]
struct SharedFiles;

impl reqsign::FileRead for SharedFiles {
    async fn file_read(&self, path: &str) -> reqsign::Result<Vec<u8>> {
        let text = read_text(path)?;
        // Single sign-on keeps its token in JSON.
        let text = if path.ends_with(".json") { text } else { text.lines().map(plain).collect() };
        Ok(text.into_bytes())
    }
}

/// The line with its key in lower case, and without a comment or quotes around its value.
fn plain(line: &str) -> String {
    let comment = line.match_indices(['#', ';']).find(|(at, _)| line[..*at].ends_with([' ', '\t']));
    let line = comment.map_or(line, |(at, _)| &line[..at]);
    let Some((key, value)) = line.split_once('=').filter(|_| !line.starts_with('[')) else {
        return format!("{line}\n");
    };
    let (key, value) = (key.to_lowercase(), value.trim());
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    // A command's quotes hold its words together.
    format!("{key}={}\n", unquoted.filter(|_| key.trim() != "credential_process").unwrap_or(value))
}
