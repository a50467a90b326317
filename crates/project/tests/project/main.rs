#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod merging;
mod settings;
mod stack_file;

use plumb_diag::{Diagnostics, SourceFile};
use plumb_project::{Project, StackFile};

/// The project `demo`, with `body` from line 3 on.
fn project(body: &str) -> Result<Project, Diagnostics> {
    Project::parse(&SourceFile::new("Pulumi.yaml", format!("name: demo\nruntime: yaml\n{body}")))
}

fn stack(text: &str) -> Result<StackFile, Diagnostics> {
    StackFile::parse(&SourceFile::new("Pulumi.dev.yaml", text), "demo")
}

#[track_caller]
fn assert_says(problems: impl ToString, expected: &str) {
    let text = problems.to_string();
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}
