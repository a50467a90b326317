//! What to say about Pulumi's commands and flags that plumb lacks.

use plumb_diag::Diagnostic;

enum Reason {
    Cloud,
    /// What to do instead.
    Lacking(&'static str),
}

const DEPLOYING: &str = "up, preview, refresh, destroy";
const USE_PULUMI: Reason =
    Reason::Lacking("use Pulumi for this; both tools work on the same stacks");

/// The commands that words follow, the words, and why. An empty command is plumb itself, and its
/// flags may follow any other. A final `*` stands for any ending.
const ABSENT: &[(&str, &str, Reason)] = &[
    ("", "api console deployment env insights neo org template", Reason::Cloud),
    ("", "convert do logs project schema watch", USE_PULUMI),
    (
        "",
        "convert-trace events gen-markdown generate-cli-spec replay-events view-trace",
        Reason::Lacking("it is a tool for Pulumi's own developers"),
    ),
    (
        "",
        "--memprofilerate --otel-traces --profiling --tracing --tracing-header",
        Reason::Lacking("`-v 9 --logtostderr` writes a log with times"),
    ),
    ("about", "env --transitive", USE_PULUMI),
    ("config", "env", Reason::Cloud),
    ("install", "--use-language-version-tools", USE_PULUMI),
    ("login", "--default-org --insecure --oidc-*", Reason::Cloud),
    ("new", "--remote-stack-config", Reason::Cloud),
    ("new", "--ai --language", Reason::Lacking("Pulumi has retired it too; name a template")),
    ("package", "delete publish remove", Reason::Cloud),
    ("package", "get-mapping new pack-sdk publish-sdk", USE_PULUMI),
    ("package add, package gen-sdk, package get-schema, package info", "--extension", USE_PULUMI),
    ("package gen-sdk", "--overlays", USE_PULUMI),
    ("policy", "compliance group issue", Reason::Cloud),
    ("policy", "analyze install", Reason::Lacking("`preview` installs and runs every policy pack")),
    ("policy new", "--runtime-options", Reason::Lacking("edit `runtime` in PulumiPolicy.yaml")),
    ("stack", "drift schedule webhook", Reason::Cloud),
    ("stack history", "events", Reason::Cloud),
    ("stack new", "--remote-config --teams", Reason::Cloud),
    (DEPLOYING, "--copilot --neo* --override-env --remote* --suppress-stream-logs", Reason::Cloud),
    ("up, preview", "--attach-debugger", USE_PULUMI),
    ("import", "--generate-resources", USE_PULUMI),
];

/// Explains `word`, a command or flag that followed `command`, if Pulumi has it.
pub fn explain(command: &str, word: &str) -> Option<Diagnostic> {
    let is_word = |known: &str| {
        known.strip_suffix('*').map_or(known == word, |start| word.starts_with(start))
    };
    let (owners, _, reason) = ABSENT.iter().find(|(owners, words, _)| {
        let anywhere = owners.is_empty() && word.starts_with("--");
        (anywhere || owners.split(", ").any(|owner| owner == command))
            && words.split(' ').any(is_word)
    })?;
    let subject =
        if owners.is_empty() { format!("`{word}`") } else { format!("`{command} {word}`") };
    Some(match reason {
        Reason::Cloud => needs_cloud(&subject),
        Reason::Lacking(instead) => {
            Diagnostic::error(format!("plumb does not support Pulumi's {subject}"))
                .with_hint(*instead)
        }
    })
}

pub fn needs_cloud(subject: &str) -> Diagnostic {
    Diagnostic::error(format!("{subject} needs Pulumi Cloud, which is not a backend of plumb"))
        .with_hint(
            "to move a stack over, run `pulumi stack export --show-secrets --file stack.json`, \
             then `plumb login --local`, `plumb stack init` and \
             `plumb stack import --file stack.json`",
        )
}
