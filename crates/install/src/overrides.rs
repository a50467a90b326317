//! `PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES`: `regexp1=URL1,regexp2=URL2`.

use plumb_diag::Diagnostic;
use regex_lite::Regex;

pub(crate) struct Overrides(Vec<(Regex, String)>);

impl Overrides {
    pub(crate) fn parse(text: &str) -> Result<Self, Diagnostic> {
        // Entries go by number, because a URL may hold a password.
        let rule = |(index, pair): (usize, &str)| {
            let invalid = |cause: String| {
                let variable = "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES";
                Diagnostic::error(format!("entry {} of {variable} {cause}", index + 1))
                    .with_hint("the format is `regexp1=URL1,regexp2=URL2`")
            };
            match pair.split_once('=') {
                Some((pattern, url)) if !pattern.is_empty() && !url.is_empty() => {
                    Regex::new(pattern)
                        .map(|pattern| (pattern, url.to_owned()))
                        .map_err(|error| invalid(format!("has a bad pattern: {error}")))
                }
                _ => Err(invalid("is not a pattern and a URL".into())),
            }
        };
        text.split_terminator(',').enumerate().map(rule).collect::<Result<_, _>>().map(Overrides)
    }

    /// The URL of the first rule that matches, with `$1` and `${name}` filled in. Any other
    /// `${...}` stays, since a plain URL has placeholders of its own.
    pub(crate) fn apply(&self, url: &str) -> Option<String> {
        self.0.iter().find_map(|(pattern, replacement)| {
            let groups = pattern.captures(url)?;
            let mut result = replacement.clone();
            let names: Vec<_> = pattern.capture_names().collect();
            // From the last, or `$1` would eat the start of `$10`.
            for (index, name) in names.into_iter().enumerate().rev() {
                let text = groups.get(index).map_or("", |group| group.as_str());
                result = result.replace(&format!("${index}"), text);
                if let Some(name) = name {
                    result = result.replace(&format!("${{{name}}}"), text);
                }
            }
            Some(result)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_matching_rule_is_filled_in() {
        let rules = "^nothing=x,^github://[^/]+/(?P<org>[^/]+)/(.+)=https://m/${org}/$2/${OS},.*=y";
        let url = Overrides::parse(rules).unwrap().apply("github://api.github.com/acme/pulumi-a");
        assert_eq!(url.as_deref(), Some("https://m/acme/pulumi-a/${OS}"));
        assert_eq!(Overrides::parse("").unwrap().apply("anything"), None);
    }

    #[test]
    fn a_malformed_rule_is_named_by_its_number() {
        for text in ["a=b,c", "a=b,=c", "a=b,c=", "a=b,(=c"] {
            assert!(
                Overrides::parse(text).err().unwrap().message.starts_with("entry 2 "),
                "{text}"
            );
        }
    }
}
