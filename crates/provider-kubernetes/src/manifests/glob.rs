//! File patterns with `*`, `?` and `[a-z]`, none of which crosses a `/`.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// The matching paths in order. A path without wildcards is given back, whether it exists or not.
pub(super) fn expand(pattern: &str) -> Vec<String> {
    if !pattern.contains(WILDCARDS) {
        return vec![pattern.to_owned()];
    }
    let mut paths = vec![PathBuf::new()];
    for part in Path::new(pattern).iter().map(|part| part.to_string_lossy()) {
        paths = match matcher(&part).filter(|_| part.contains(WILDCARDS)) {
            Some(matcher) => paths.iter().flat_map(|folder| entries(folder, &matcher)).collect(),
            None => paths.iter().map(|folder| folder.join(&*part)).collect(),
        };
    }
    let files = paths.iter().filter(|path| path.is_file());
    let mut files: Vec<_> = files.map(|path| path.to_string_lossy().into_owned()).collect();
    files.sort();
    files
}

fn entries(folder: &Path, matcher: &Regex) -> Vec<PathBuf> {
    let names = Path::new(".")
        .join(folder)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    names
        .filter(|name| matcher.is_match(&name.to_string_lossy()))
        .map(|name| folder.join(name))
        .collect()
}

fn matcher(pattern: &str) -> Option<Regex> {
    let (mut expression, mut is_in_class, mut characters) = (String::new(), false, pattern.chars());
    while let Some(character) = characters.next() {
        match (character, is_in_class) {
            ('*', false) => expression += ".*",
            ('?', false) => expression += ".",
            ('[', false) | (']', true) => {
                expression.push(character);
                is_in_class = !is_in_class;
            }
            ('^' | '-', true) => expression.push(character),
            ('\\', _) => expression += &regex_lite::escape(&characters.next()?.to_string()),
            _ => expression += &regex_lite::escape(&character.to_string()),
        }
    }
    Regex::new(&format!("^{expression}$")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_patterns_are_read_or_refused_and_an_escaped_name_matches_itself() {
        plumb_fuzz::text(1000, &["*.y?ml", r"[^a-c]\*é"], |text| {
            let escaped: String = text.chars().flat_map(|it| ['\\', it]).collect();
            assert!(matcher(&escaped).is_some_and(|matcher| matcher.is_match(text)));
            matcher(text).map(|matcher| matcher.is_match("a.yaml")).is_some()
        });
    }
}
