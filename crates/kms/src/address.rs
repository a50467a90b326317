//! The URL that names a key.

use percent_encoding::percent_decode_str;
use plumb_diag::Diagnostic;
use plumb_net::Url;

pub(crate) struct Address {
    pub scheme: String,
    /// What follows the scheme, up to the options. An ARN is no host, so no URL parser can read it.
    pub key: String,
    pub options: Vec<(String, String)>,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, Diagnostic> {
        let (scheme, rest) = url.split_once("://").unwrap_or((url, ""));
        let (key, query) = rest.split_once('?').unwrap_or((rest, ""));
        let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let options = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
            let pair = pair.replace('+', " ");
            let (name, value) = pair.split_once('=').unwrap_or((&pair, ""));
            (decode(name), decode(value))
        });
        let key = decode(key.trim_matches('/'));
        if key.is_empty() {
            return Err(Diagnostic::error("the URL names no key"));
        }
        Ok(Address { scheme: scheme.to_owned(), key, options: options.collect() })
    }

    /// The value of the only option that the service has.
    pub fn only_option(&self, known: &str) -> Result<Option<&str>, Diagnostic> {
        match self.options.iter().find(|(name, _)| name != known) {
            Some((name, _)) => Err(unknown_option(name, &[known])),
            None => Ok(self.options.first().map(|(_, value)| value.as_str())),
        }
    }
}

pub(crate) fn unknown_option(name: &str, known: &[&str]) -> Diagnostic {
    Diagnostic::error(format!("the URL has no option `{name}`")).suggesting(name, known)
}

/// `base` with more of a path, each part of which stays one part.
pub(crate) fn below(base: &str, path: &str) -> Result<Url, Diagnostic> {
    // URLs drop a tab or a line end, which would turn `.\t.` into a step upwards.
    if path.contains(char::is_control) {
        return Err(Diagnostic::error("the URL holds a control character"));
    }
    let malformed = || Diagnostic::error("the service's address is not an HTTP URL");
    let mut url = Url::parse(base).map_err(|_| malformed())?;
    let parts = path.split('/').filter(|part| !part.is_empty());
    url.path_segments_mut().map_err(|()| malformed())?.pop_if_empty().extend(parts);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(url: &str) -> Result<Url, Diagnostic> {
        below("https://vault.invalid/v1/encrypt", &Address::parse(url)?.key)
    }

    #[test]
    fn fuzzed_key_urls_stay_below_their_service() {
        let urls = ["hashivault://a/./%2e./b?engine=c+d%20", "awskms:///arn:aws:kms:r:1:key/.a./b"];
        plumb_fuzz::text(10_000, &urls, |text| {
            let Ok(url) = request(text) else { return false };
            assert!(url.as_str().starts_with("https://vault.invalid/v1/encrypt"), "{url}");
            assert_eq!((url.query(), url.fragment()), (None, None));
            true
        });
    }

    #[test]
    fn a_tab_between_periods_leads_nowhere() {
        assert!(request("hashivault://.%09./other").unwrap_err().message.contains("control"));
    }
}
