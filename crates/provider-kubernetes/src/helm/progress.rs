//! What `helm` is waiting for, from its log.

use std::collections::BTreeMap;

use plumb_provider_sdk::Context;

/// A line such as `level=DEBUG msg="Pod is not ready" namespace=web name=api`.
pub(super) struct LogLine(BTreeMap<String, String>);

impl LogLine {
    pub fn parse(line: &str) -> Option<LogLine> {
        let (mut fields, mut rest) = (BTreeMap::new(), line);
        line.strip_prefix("level=")?;
        while let Some((key, after)) = rest.split_once('=') {
            let (value, after) = value_of(after);
            fields.insert(key.trim().to_owned(), value);
            rest = after;
        }
        Some(LogLine(fields))
    }

    fn get(&self, key: &str) -> &str {
        self.0.get(key).map_or("", String::as_str)
    }

    fn object(&self) -> String {
        match self.get("namespace") {
            "" => self.get("name").to_owned(),
            namespace => format!("{namespace}/{}", self.get("name")),
        }
    }

    fn awaited(&self) -> Option<String> {
        let message = self.get("msg");
        let objects = match self.get("count") {
            "1" => "1 object".to_owned(),
            count => format!("{count} objects"),
        };
        match message {
            "beginning wait for resources" => return Some(format!("{objects} to be ready")),
            "beginning wait for resources to be deleted" => {
                return Some(format!("{objects} to be deleted"));
            }
            "watching for resource changes" => {
                return Some(format!("the hook {} {}", self.get("kind"), self.get("resource")));
            }
            "waiting for resource" => {
                return Some(format!("{} {}", self.get("kind"), self.object()));
            }
            _ => {}
        }
        let (kind, state) = message.split_once(' ')?;
        let is_unready = state.starts_with("is not ") || state.starts_with("does not have ");
        if !is_unready || self.get("name").is_empty() {
            return None;
        }
        let pods = match (self.get("readyPods"), self.get("totalPods")) {
            ("", _) | (_, "") => String::new(),
            (ready, total) => format!(" ({ready} of {total})"),
        };
        Some(format!("{kind} {}, which {state}{pods}", self.object()))
    }
}

/// The bare or quoted value at the start, and what follows it.
fn value_of(text: &str) -> (String, &str) {
    let mut quoted = serde_json::Deserializer::from_str(text).into_iter::<String>();
    match quoted.next() {
        Some(Ok(value)) => (value, &text[quoted.byte_offset()..]),
        _ => text
            .split_once(' ')
            .map_or((text.to_owned(), ""), |(bare, rest)| (bare.to_owned(), rest)),
    }
}

#[derive(Default)]
pub(super) struct Progress {
    awaited: Option<String>,
    /// The wait that failed, if a rollback has waited for other things since.
    given_up: Option<String>,
}

impl Progress {
    pub fn show(&mut self, line: &LogLine, cx: &Context) {
        let message = line.get("msg");
        if message.contains("failed and rollback-on-failure") || message == "upgrade failed" {
            self.given_up = self.given_up.take().or(self.awaited.take());
        } else if line.get("level") == "WARN" {
            cx.warn(format!("helm: {message}"));
        } else if let Some(awaited) = line.awaited().filter(|it| Some(it) != self.awaited.as_ref())
        {
            cx.status(format!("waiting for {awaited}"));
            self.awaited = Some(awaited);
        }
    }

    /// Helm's own words for a wait that ran out name nothing.
    pub fn explain(self, cause: String) -> String {
        let was_waiting =
            ["deadline", "timed out", "cancelled"].iter().any(|it| cause.contains(it));
        match self.given_up.or(self.awaited) {
            Some(awaited) if was_waiting => format!("{cause}, while waiting for {awaited}"),
            _ => cause,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_log_lines_say_what_is_awaited_or_nothing() {
        let lines = [
            r#"level=DEBUG msg="Pod is not ready" namespace=web name="é\"" readyPods=0 totalPods=2"#,
            r#"level=DEBUG msg="beginning wait for resources" count=3"#,
        ];
        plumb_fuzz::text(2000, &lines, |text| {
            LogLine::parse(text).and_then(|it| it.awaited()).is_some()
        });
    }
}
