//! Identifiers from schema names: ASCII, spelled as Pulumi's SDKs spell them, and never twice.

use std::collections::BTreeSet;

/// Leaves room for an extension within the 255 bytes that file systems allow.
const LONGEST_FILE_NAME: usize = 120;

const SHORT_MEMBERS: [(&str, &str); 11] = [
    ("*", "Asterisk"),
    ("0", "Zero"),
    ("1", "One"),
    ("2", "Two"),
    ("3", "Three"),
    ("4", "Four"),
    ("5", "Five"),
    ("6", "Six"),
    ("7", "Seven"),
    ("8", "Eight"),
    ("9", "Nine"),
];

/// The names that are taken in one namespace.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    taken: BTreeSet<String>,
    /// Some file systems do not tell cases apart.
    folds_case: bool,
}

impl Scope {
    /// `reserved` is separated by white space.
    pub fn new(reserved: &str) -> Self {
        Scope { taken: reserved.split_whitespace().map(str::to_owned).collect(), folds_case: false }
    }

    pub fn of_files(reserved: &str) -> Self {
        Scope { folds_case: true, ..Scope::new(&reserved.to_lowercase()) }
    }

    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(self.key(name));
    }

    pub fn has(&self, name: &str) -> bool {
        self.taken.contains(&self.key(name))
    }

    pub fn claim(&mut self, name: &str) -> String {
        let name = if self.folds_case { &name[..name.len().min(LONGEST_FILE_NAME)] } else { name };
        self.claim_family(name, "_", &["{}"])
    }

    /// Takes a stem along with the names made from it, in each of which `{}` stands for the stem.
    /// If one is taken, `suffix` and then a number make the stem differ.
    pub fn claim_family<S: AsRef<str>>(
        &mut self,
        stem: &str,
        suffix: &str,
        family: &[S],
    ) -> String {
        let members = |stem: &str| -> Vec<String> {
            family.iter().map(|pattern| self.key(&pattern.as_ref().replace("{}", stem))).collect()
        };
        let numbered = (2..).map(|number| format!("{stem}{suffix}{number}"));
        let mut candidates =
            [stem.to_owned(), format!("{stem}{suffix}")].into_iter().chain(numbered);
        let free =
            candidates.find(|stem| members(stem).iter().all(|name| !self.taken.contains(name)));
        let stem = free.unwrap_or_default();
        self.taken.extend(members(&stem));
        stem
    }

    fn key(&self, name: &str) -> String {
        if self.folds_case { name.to_lowercase() } else { name.to_owned() }
    }
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_word)
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn with_first(name: &str, change: fn(&char) -> char) -> String {
    let mut rest = name.chars();
    rest.next().iter().map(change).chain(rest).collect()
}

pub(crate) fn upper_first(name: &str) -> String {
    with_first(name, char::to_ascii_uppercase)
}

pub(crate) fn lower_first(name: &str) -> String {
    with_first(name, char::to_ascii_lowercase)
}

/// Puts `_` for each run of what an identifier cannot hold.
pub(crate) fn underscored(name: &str) -> String {
    let mut out = String::new();
    for c in name.chars() {
        if is_word(c) {
            out.push(c);
        } else if !out.ends_with('_') {
            out.push('_');
        }
    }
    out
}

/// Starts with a capital letter, so that Go exports it.
pub(crate) fn pascal(name: &str) -> String {
    let words = name.trim_start_matches('$').split('-').map(upper_first);
    let name = underscored(&words.collect::<String>());
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("X{name}") }
}

pub(crate) fn camel(name: &str) -> String {
    lower_first(&pascal(name))
}

/// An acronym is one word, along with a digit or a plural `s` after it: `sha256_hash`, `pod_cidrs`.
pub(crate) fn snake(name: &str) -> String {
    let chars: Vec<char> = name.chars().map(|c| if is_word(c) { c } else { '_' }).collect();
    let is_upper = |at: usize| chars.get(at).is_some_and(char::is_ascii_uppercase);
    let mut out = String::new();
    for (at, c) in chars.iter().enumerate() {
        let ends_acronym =
            || chars.get(at + 1).is_some_and(|next| next.is_ascii_lowercase() && *next != 's');
        if at > 0 && is_upper(at) && (!is_upper(at - 1) || ends_acronym()) {
            out.push('_');
        }
        out.push(c.to_ascii_lowercase());
    }
    if is_identifier(&out) { out } else { format!("_{out}") }
}

/// The name of an enum's member, before a language gives it its case.
pub(crate) fn member(name: &str) -> &str {
    SHORT_MEMBERS.iter().find(|(short, _)| *short == name).map_or(name, |(_, word)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn python_names_keep_acronyms_whole() {
        let names = ["byteLength", "SHA256Hash", "podCIDRs", "HTTPProxy", "ipv6Cidr", "3d", "a-b"];
        let expected =
            ["byte_length", "sha256_hash", "pod_cidrs", "http_proxy", "ipv6_cidr", "_3d", "a_b"];
        assert_eq!(names.map(snake), expected);
    }

    #[test]
    fn a_stem_gives_way_when_any_of_its_family_is_taken() {
        let mut scope = Scope::new("FooArgs");
        let mut claim = || scope.claim_family("Foo", "Type", &["{}", "{}Args"]);
        assert_eq!([claim(), claim()], ["FooType", "FooType2"]);
    }
}
