//! The file of profiles that Databricks' tools share. No message quotes a line, which may hold a token.

use std::collections::BTreeMap;

use plumb_provider_sdk::{Error, Result};

/// The section that is no profile.
const SETTINGS: &str = "__settings__";

pub(crate) type Profile = BTreeMap<String, Entry>;

pub(crate) struct Entry {
    pub text: String,
    /// The file and the line.
    pub place: String,
}

/// The profile that is named, else the one that the file names, else `DEFAULT`, if there is one.
pub(crate) fn select(file: &str, bytes: Vec<u8>, name: Option<&str>) -> Result<Profile> {
    let decoded = plumb_diag::decode(file, bytes);
    let text =
        decoded.map_err(|it| Error::new(&it.message).with_hint("save the file as UTF-8"))?.text;
    let mut profiles = parse(file, &text)?;
    let usual = profiles.remove(SETTINGS).and_then(|mut it| it.remove("default_profile"));
    let Some(name) = name.or(usual.as_ref().map(|entry| entry.text.as_str())) else {
        return Ok(profiles.remove("DEFAULT").unwrap_or_default());
    };
    profiles.remove(name).ok_or_else(|| {
        let names: Vec<_> = profiles.keys().map(|name| format!("`{name}`")).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        Error::new(format!("{file} has no profile `{name}`")).with_hint(format!("it has {names}"))
    })
}

fn parse(file: &str, text: &str) -> Result<BTreeMap<String, Profile>> {
    let mut profiles = BTreeMap::<String, Profile>::new();
    let (mut section, mut problems) = ("DEFAULT", Vec::new());
    for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let (line, place) = (without_comment(line).trim(), format!("{file}:{}", index + 1));
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = name.trim();
            profiles.entry(section.to_owned()).or_default();
        } else if let Some((key, value)) = line.split_once(['=', ':']) {
            let text = unquoted(value.trim()).to_owned();
            let (key, profile) =
                (key.trim().to_lowercase(), profiles.entry(section.to_owned()).or_default());
            if profile.get(&key).is_some_and(|earlier| earlier.text != text) {
                problems
                    .push(format!("{place}: `{section}` already has another value for this key"));
            } else if !text.is_empty() {
                profile.insert(key, Entry { text, place });
            }
        } else if matches!(line, "---" | "...") {
            problems.push(format!(
                "{place}: a file of profiles is not YAML, and has no document markers"
            ));
        } else if !line.is_empty() {
            problems.push(format!("{place}: expected `[profile]` or `key = value`"));
        }
    }
    if problems.is_empty() { Ok(profiles) } else { Err(Error::new(problems.join("\n"))) }
}

/// A comment starts a line or follows a space, so a value may hold `#` and `;`.
fn without_comment(line: &str) -> &str {
    let follows_space =
        |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
    let start = line.match_indices(['#', ';']).map(|(at, _)| at).find(follows_space);
    &line[..start.unwrap_or(line.len())]
}

fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}
