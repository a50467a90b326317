//! The definitions of one kind, found by token and decoded at most once.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

/// A definition's place in the document, and what it decoded to.
pub(crate) struct Lazy<T> {
    pub range: Range<usize>,
    pub decoded: OnceLock<Result<T, String>>,
}

pub(crate) struct Section<T> {
    definitions: BTreeMap<String, Lazy<T>>,
    /// Full tokens by their shortened form; `None` where two share one. Built at the first miss.
    shortened: OnceLock<BTreeMap<String, Option<String>>>,
}

impl<T> Section<T> {
    pub(crate) fn new(ranges: impl Iterator<Item = (String, Range<usize>)>) -> Self {
        let definitions =
            ranges.map(|(token, range)| (token, Lazy { range, decoded: OnceLock::new() }));
        Section { definitions: definitions.collect(), shortened: OnceLock::new() }
    }

    pub(crate) fn tokens(&self) -> Vec<String> {
        self.definitions.keys().cloned().collect()
    }

    pub(crate) fn get(&self, token: &str) -> Option<(&String, &Lazy<T>)> {
        self.definitions.get_key_value(token)
    }

    /// Also accepts a token whose module is cut down to what `module_format` captures, such as
    /// `aws:s3:Bucket` for `aws:s3/bucket:Bucket`, and one that leaves out the module `index`.
    pub(crate) fn find(
        &self,
        token: &str,
        module_format: Option<&str>,
    ) -> Option<(&String, &Lazy<T>)> {
        self.get(token).or_else(|| {
            let shortened = self.shortened.get_or_init(|| self.shorten_all(module_format));
            self.get(shortened.get(&shorten(token, None)?)?.as_deref()?)
        })
    }

    fn shorten_all(&self, module_format: Option<&str>) -> BTreeMap<String, Option<String>> {
        // With a pattern that we cannot read, full tokens still work.
        let format = module_format.and_then(|pattern| Regex::new(pattern).ok());
        let mut shortened = BTreeMap::new();
        for token in self.definitions.keys() {
            match shorten(token, format.as_ref()).map(|short| shortened.entry(short)) {
                Some(Entry::Vacant(entry)) => drop(entry.insert(Some(token.clone()))),
                Some(Entry::Occupied(mut entry)) => drop(entry.insert(None)),
                None => {}
            }
        }
        shortened
    }
}

fn shorten(token: &str, format: Option<&Regex>) -> Option<String> {
    let (package, rest) = token.split_once(':')?;
    let (module, name) = rest.split_once(':').unwrap_or(("", rest));
    let module = match format {
        Some(format) => {
            format.captures(module).and_then(|found| found.get(1)).map_or("", |part| part.as_str())
        }
        None => module,
    };
    Some(format!("{package}:{}:{name}", if module.is_empty() { "index" } else { module }))
}
