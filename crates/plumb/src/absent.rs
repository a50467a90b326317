//! What to say about Pulumi's commands and flags that plumb lacks.

use plumb_diag::Diagnostic;

const CLOUD_COMMANDS: &[&str] =
    &["api", "console", "deployment", "env", "insights", "neo", "org", "template"];

const OTHER_COMMANDS: &[&str] = &[
    "convert",
    "do",
    "gen-completion",
    "logs",
    "new",
    "package",
    "policy",
    "project",
    "schema",
    "watch",
];

/// Explains `word`, a command or flag that followed `command`, if Pulumi has it.
pub fn explain(command: &str, word: &str) -> Option<Diagnostic> {
    let whole = format!("{command} {word}");
    let whole = whole.trim_start();
    if CLOUD_COMMANDS.contains(&whole) {
        return Some(needs_cloud(&format!("`{whole}`")));
    }
    OTHER_COMMANDS.contains(&whole).then(|| Diagnostic::error(format!("plumb has no `{whole}`")))
}

pub fn needs_cloud(subject: &str) -> Diagnostic {
    Diagnostic::error(format!("{subject} needs Pulumi Cloud, which is not a backend of plumb"))
        .with_hint(
            "to move a stack over, run `pulumi stack export --show-secrets --file stack.json`, \
             then `plumb login --local`, `plumb stack init` and \
             `plumb stack import --file stack.json`",
        )
}
