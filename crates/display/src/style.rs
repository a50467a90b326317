//! Colour, and the words and marks for steps. Everything reads the same without the colour.

use std::borrow::Cow;
use std::time::Duration;

use console::Style;
use plumb_model::StepOp;
use plumb_value::Urn;

use crate::Options;

const MAX_LISTED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Faint,
    Heading,
    Added,
    Changed,
    Removed,
    Replaced,
    Read,
    /// Someone else's doing.
    Remote,
    Failed,
}

/// How one kind of step is spoken of.
pub(crate) struct Wording {
    pub mark: &'static str,
    pub tone: Tone,
    pub planned: &'static str,
    pub running: &'static str,
    pub done: &'static str,
}

impl Options {
    pub(crate) fn paint<'a>(&self, tone: Tone, text: &'a str) -> Cow<'a, str> {
        let style = Style::new().force_styling(true);
        let style = match tone {
            _ if !self.color || self.markdown || text.is_empty() => return text.into(),
            Tone::Plain => return text.into(),
            Tone::Faint => style.dim(),
            Tone::Heading => style.bold(),
            Tone::Added => style.green(),
            Tone::Changed => style.yellow(),
            Tone::Removed => style.red(),
            Tone::Replaced => style.magenta(),
            Tone::Read => style.cyan(),
            Tone::Remote => style.magenta().bold(),
            Tone::Failed => style.red().bold(),
        };
        style.apply_to(text).to_string().into()
    }

    /// The resource's name, or its URN if the user asked for those.
    pub(crate) fn name<'a>(&self, urn: &'a Urn) -> Cow<'a, str> {
        printable(if self.urns { urn.as_str() } else { urn.name() })
    }

    /// `type name`.
    pub(crate) fn title(&self, urn: &Urn) -> String {
        format!("{} {}", short_type(urn), self.paint(Tone::Heading, &self.name(urn)))
    }
}

pub(crate) fn wording(op: StepOp) -> Wording {
    use StepOp::*;
    let (mark, tone, planned, running, done) = match op {
        Same => ("", Tone::Plain, "unchanged", "checking", "unchanged"),
        Create => ("+", Tone::Added, "create", "creating", "created"),
        Update => ("~", Tone::Changed, "update", "updating", "updated"),
        Delete => ("-", Tone::Removed, "delete", "deleting", "deleted"),
        Replace => ("+-", Tone::Replaced, "replace", "replacing", "replaced"),
        CreateReplacement => {
            ("++", Tone::Added, "create replacement", "creating replacement", "created replacement")
        }
        DeleteReplaced => {
            ("--", Tone::Removed, "delete original", "deleting original", "deleted original")
        }
        Read => (">", Tone::Read, "read", "reading", "read"),
        ReadReplacement => {
            (">>", Tone::Read, "read replacement", "reading replacement", "read replacement")
        }
        Discard => ("<", Tone::Read, "discard", "discarding", "discarded"),
        DiscardReplaced => {
            ("<<", Tone::Read, "discard original", "discarding original", "discarded original")
        }
        Refresh => ("~", Tone::Changed, "refresh", "refreshing", "refreshed"),
        Import => ("=", Tone::Added, "import", "importing", "imported"),
        ImportReplacement => (
            "=>",
            Tone::Added,
            "import replacement",
            "importing replacement",
            "imported replacement",
        ),
        RemovePendingReplace => ("-", Tone::Removed, "forget", "forgetting", "forgotten"),
    };
    Wording { mark, tone, planned, running, done }
}

/// `aws:s3/bucket:Bucket` as `aws:s3:Bucket`.
pub(crate) fn short_type(urn: &Urn) -> String {
    let token = urn.type_token();
    let short = match *token.split(':').collect::<Vec<_>>() {
        [package, module, name] => match module.rsplit_once('/') {
            Some((module, file)) if file.eq_ignore_ascii_case(name) => {
                &format!("{package}:{module}:{name}")
            }
            _ => token,
        },
        _ => token,
    };
    printable(short).into_owned()
}

/// Whether it could move the cursor, or reorder the text around it.
fn is_harmful(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line that cannot drive the terminal, whoever wrote the text.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_harmful) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_harmful(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// `0.4s`, `12s`, `3m05s`, `1h02m`.
pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs() {
        0..10 => format!("{}.{}s", time.as_secs(), time.subsec_millis() / 100),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// The first few, and how many more there are. `None` if there are none.
pub(crate) fn listed(mut items: impl Iterator<Item = String>) -> Option<String> {
    let named = items.by_ref().take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => Some(named).filter(|named| !named.is_empty()),
        rest => Some(format!("{named} and {rest} more")),
    }
}

/// `1 change`, `2 changes`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
