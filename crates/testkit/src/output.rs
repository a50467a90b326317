//! What a finished command did, and assertions on it.

use std::fmt;
use std::process::ExitStatus;

use crate::Json;

/// A finished command. A failed assertion prints all of it.
#[derive(Clone, Debug)]
pub struct Output {
    pub command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Stdout and then stderr.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Stdout, which must be one JSON document.
    #[track_caller]
    pub fn json(&self) -> Json {
        match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(error) => panic!("expected JSON on stdout: {error}\n{self}"),
        }
    }

    /// Stdout, which must hold a JSON document on each line.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Json> {
        match self.stdout.lines().map(serde_json::from_str).collect() {
            Ok(lines) => lines,
            Err(error) => panic!("expected JSON on each line of stdout: {error}\n{self}"),
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits_with(0)
    }

    /// It exited by itself with a code other than 0, and did not panic.
    #[track_caller]
    pub fn fails(self) -> Self {
        let failed = self.status.code().is_some_and(|code| code != 0);
        let panicked = self.stderr.contains("panicked at");
        self.expect(failed && !panicked, format_args!("an orderly failure"))
    }

    #[track_caller]
    pub fn exits_with(self, code: i32) -> Self {
        let holds = self.status.code() == Some(code);
        self.expect(holds, format_args!("exit code {code}"))
    }

    /// Stdout or stderr contains `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.text().contains(text);
        self.expect(holds, format_args!("{text:?} in the output"))
    }

    /// Neither stdout nor stderr contains `text`.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let holds = !self.text().contains(text);
        self.expect(holds, format_args!("no {text:?} in the output"))
    }

    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        let holds = self.stdout.contains(text);
        self.expect(holds, format_args!("{text:?} on stdout"))
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        let holds = self.stderr.contains(text);
        self.expect(holds, format_args!("{text:?} on stderr"))
    }

    #[track_caller]
    pub fn stdout_is(self, text: &str) -> Self {
        let holds = self.stdout == text;
        self.expect(holds, format_args!("exactly {text:?} on stdout"))
    }

    #[track_caller]
    fn expect(self, holds: bool, what: fmt::Arguments<'_>) -> Self {
        assert!(holds, "expected {what}\n{self}");
        self
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "$ {command}\n{status}\n--- stdout\n{stdout}--- stderr\n{stderr}---")
    }
}
