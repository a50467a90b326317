//! A backend's URL. Messages quote no value from it, since any may be a password.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use plumb_credentials::parse_flag;
use plumb_diag::Diagnostic;
use plumb_net::Url;

pub(crate) struct Address {
    pub url: Url,
    /// Those that nobody has taken yet.
    options: BTreeMap<String, String>,
    asked_for: Vec<&'static str>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let malformed = |cause: &str| {
            Diagnostic::error(format!("the backend URL is malformed: {cause}"))
                .with_hint("in a password, write `/` as %2F, `?` as %3F, `#` as %23 and `%` as %25")
        };
        let url = Url::parse(text).map_err(|error| malformed(&error.to_string()))?;
        let is_postgres = url.scheme() == "postgres";
        let names_an_at = url.query_pairs().any(|(name, _)| name.contains('@'));
        if url.fragment().is_some() || names_an_at || is_postgres && url.path().contains('@') {
            return Err(malformed("it has a `#` or an `@` out of place"));
        }
        if !is_postgres && (!url.username().is_empty() || url.password().is_some()) {
            return Err(Diagnostic::error(format!(
                "`{}://` URLs take no user or password",
                url.scheme()
            ))
            .with_hint("credentials come from the environment"));
        }
        let mut options = BTreeMap::new();
        for (name, value) in url.query_pairs() {
            if options.insert(name.to_string(), value.into_owned()).is_some() {
                return Err(Diagnostic::error(format!(
                    "the backend URL has the option `{name}` twice"
                )));
            }
        }
        Ok(Address { url, options, asked_for: Vec::new() })
    }

    /// The name of the bucket or container.
    pub fn bucket(&self) -> Result<String, Diagnostic> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-$".contains(c);
        let is_name = |name: &&str| name.chars().all(is_plain) && !name.starts_with('.');
        let name = self
            .url
            .host_str()
            .filter(is_name)
            .filter(|name| !name.is_empty() && self.url.port().is_none());
        name.map(String::from).ok_or_else(|| {
            Diagnostic::error("the backend URL does not start with the name of a bucket").with_hint(
                format!(
                    "write it as `{}://name/folder`; a server's address goes into an option",
                    self.url.scheme()
                ),
            )
        })
    }

    pub fn path(&self) -> String {
        decoded(self.url.path().trim_start_matches('/'))
    }

    /// The scheme, host and port.
    pub fn place(&self) -> String {
        let port = self.url.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}", self.url.scheme(), self.url.host_str().unwrap_or_default())
    }

    /// What Pulumi puts before every key: the option `prefix`, then the path. For PostgreSQL the
    /// path names the database, and is put there all the same.
    pub fn key_prefix(&mut self) -> Result<String, Diagnostic> {
        let path = self.path();
        let slash = if path.is_empty() || path.ends_with('/') { "" } else { "/" };
        let prefix = format!("{}{path}{slash}", self.take("prefix").unwrap_or_default());
        // Pulumi escapes these in ways of its own, so it would look elsewhere.
        let is_escaped =
            |c: char| c.is_control() || self.url.scheme() == "azblob" && "\\\"#%?".contains(c);
        let mut folders = prefix.split('/').rev().skip(1);
        if prefix.contains(is_escaped) || folders.any(|folder| matches!(folder, "" | "." | "..")) {
            return Err(Diagnostic::error(
                "the backend URL's folder has an empty part, a `.`, a `..` or a character that the store forbids",
            ));
        }
        Ok(prefix)
    }

    /// An empty option counts as absent.
    pub fn take(&mut self, name: &'static str) -> Option<String> {
        self.asked_for.push(name);
        self.options.remove(name).filter(|value| !value.is_empty())
    }

    pub fn take_flag(&mut self, name: &'static str) -> Result<Option<bool>, Diagnostic> {
        Ok(self.take(name).map(|value| parse_flag(name, &value)).transpose()?)
    }

    /// Refuses the options that are left.
    pub fn finish(mut self) -> Result<(), Diagnostic> {
        if self.options.is_empty() {
            return Ok(());
        }
        let unknown: Vec<_> = self.options.keys().map(|name| format!("`{name}`")).collect();
        self.asked_for.sort_unstable();
        let message =
            format!("`{}://` backends have no option {}", self.url.scheme(), unknown.join(" or "));
        Err(Diagnostic::error(message)
            .with_hint(format!("the options are {}", self.asked_for.join(", "))))
    }
}

pub(crate) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_backend_urls_are_read_or_refused() {
        let urls =
            ["s3://bucket/a%20b/c?region=x&prefix=p/", "postgres://u:p%40@h:1/db?sslmode=disable"];
        plumb_fuzz::text(3000, &urls, |text| {
            let Ok(mut address) = Address::parse(text) else { return false };
            let _ = (address.bucket(), address.key_prefix(), address.path());
            !address.place().is_empty()
        });
    }
}
