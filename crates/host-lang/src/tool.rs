//! Runs a package manager, a compiler or a checker to its end.

use std::path::Path;
use std::process::Command;

use plumb_diag::Diagnostic;
use plumb_process::{Exit, Launch, Stream};
use tokio::sync::mpsc;

/// Takes the lines in which a tool tells how it is getting on.
pub(crate) type Progress<'a> = &'a (dyn Fn(&str) + Sync);

/// A tool tells its cause last, after any amount of progress.
const FAILURE_LINES: usize = 200;

/// Runs a tool for what it does. Its error output is held back, to be the failure's cause.
pub(crate) async fn run(command: Command, progress: Progress<'_>) -> Result<(), Diagnostic> {
    let label = label(&command);
    let (sender, mut lines) = mpsc::unbounded_channel();
    let launch = Launch::new(command)
        .without_handshake()
        .on_line(move |stream, line| drop(sender.send((stream, line.to_owned()))));
    let process = launch.spawn().await.map_err(|error| Diagnostic::error(error.to_string()))?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    while let Some((stream, line)) = lines.recv().await {
        if stream == Stream::Stdout {
            progress(&line);
        }
        if stream == Stream::Stdout { &mut stdout } else { &mut stderr }.push(line);
    }
    let exit = process.wait().await;
    if !exit.success() {
        return Err(failure(&label, exit, &stdout.join("\n"), &stderr.join("\n")));
    }
    stderr.iter().for_each(|line| progress(line));
    Ok(())
}

/// Runs a tool for what it prints.
pub(crate) async fn output(command: Command) -> Result<String, Diagnostic> {
    let label = label(&command);
    let output = Launch::new(command).output().await;
    let output = output.map_err(|error| Diagnostic::error(error.to_string()))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(failure(&label, output.status.into(), &stdout, &stderr));
    }
    Ok(stdout.trim().to_owned())
}

/// The command as a user would name it, such as `npm install` or `python -m pip install`.
fn label(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words = command.get_args().map(|word| word.to_string_lossy());
    let words = words.take_while(|word| word == "-m" || !word.starts_with(['-', '/']));
    words.fold(program.to_string_lossy().into_owned(), |label, word| format!("{label} {word}"))
}

fn failure(label: &str, exit: Exit, stdout: &str, stderr: &str) -> Diagnostic {
    let cause = if stderr.trim().is_empty() { stdout } else { stderr };
    let lines: Vec<&str> = cause.trim_end().lines().collect();
    let last = &lines[lines.len().saturating_sub(FAILURE_LINES)..];
    Diagnostic::error(format!("`{label}` {exit}\n{}", last.join("\n")).trim_end())
}
