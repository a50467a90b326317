//! The file's commands, which reach the service behind the provider's back.

use std::path::Path;
use std::process::Command;

use plumb_process::Launch;

/// Gives what the command printed. The ID goes in a variable, so the shell never parses it.
pub(crate) async fn run(
    key: &str,
    script: &str,
    folder: &Path,
    variables: [(&str, &str); 2],
) -> Result<Vec<u8>, String> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]).current_dir(folder).envs(variables);
    let output = Launch::new(command).output().await;
    let output = output.map_err(|error| format!("`{key}` did not start: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(format!("`{key}` failed ({}) {}", output.status, complaint).trim_end().to_owned())
}
