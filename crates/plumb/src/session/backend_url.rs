//! Which backend holds the state, and who said so.

use std::fmt;

use plumb_store::StoreError;

use crate::absent::needs_cloud;
use crate::context::{Context, env};
use crate::error::{Error, Exit, Result};
use crate::session::{Credentials, ProjectFile};

/// What `--local` stands for.
pub const LOCAL_URL: &str = "file://~";

/// Prints without any password in it.
pub struct BackendUrl {
    url: String,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Argument,
    Environment,
    Project,
    Login,
    Default,
}

impl BackendUrl {
    pub fn given(url: String) -> Self {
        BackendUrl { url, origin: Origin::Argument }
    }

    /// The backend that the environment, the project or the last login names.
    pub fn named(context: &Context, project: Option<&ProjectFile>) -> Result<Option<Self>> {
        let from = |origin| move |url| BackendUrl { url, origin };
        let in_project = || project?.settings.backend_url.clone().map(from(Origin::Project));
        match env("PULUMI_BACKEND_URL").map(from(Origin::Environment)).or_else(in_project) {
            Some(url) => Ok(Some(url)),
            None => {
                Ok(Credentials::read(context)?.current().map(String::from).map(from(Origin::Login)))
            }
        }
    }

    pub fn resolve(context: &Context, project: Option<&ProjectFile>) -> Result<Self> {
        if let Some(url) = Self::named(context, project)? {
            return Ok(url);
        }
        let url = BackendUrl { url: default_url(context)?, origin: Origin::Default };
        if env("PULUMI_ACCESS_TOKEN").is_none() {
            return Ok(url);
        }
        let mut refusal = needs_cloud("PULUMI_ACCESS_TOKEN, with no backend named,");
        refusal.message += &format!("\nplumb has not fallen back on the local backend {url}");
        Err(Error::from(refusal).with_exit(Exit::Authentication))
    }

    /// As typed, which is how the credentials and workspace files know it.
    pub fn as_str(&self) -> &str {
        &self.url
    }

    /// Whether nobody chose this backend.
    pub fn is_default(&self) -> bool {
        self.origin == Origin::Default
    }

    pub fn is_local(&self) -> bool {
        self.url.starts_with("file://")
    }

    /// The URL and where it came from.
    pub fn described(&self) -> String {
        let origin = match self.origin {
            Origin::Argument => return self.to_string(),
            Origin::Environment => "from PULUMI_BACKEND_URL",
            Origin::Project => "from `backend.url` in the project file",
            Origin::Login => "from the last `login`",
            Origin::Default => "the default, since you have not logged in",
        };
        format!("{self} ({origin})")
    }

    pub(super) fn refuse_cloud(&self) -> Result {
        if self.url.starts_with("https://") || self.url.starts_with("http://") {
            return Err(needs_cloud(&format!("the backend {}", self.described())).into());
        }
        Ok(())
    }

    pub(super) fn explain(&self, error: StoreError) -> Error {
        let mut diagnostic = error.diagnostic;
        if self.origin != Origin::Argument {
            diagnostic.message += &format!("\nthe backend is {}", self.described());
        }
        diagnostic.into()
    }
}

/// A backend keeps its files in a `.pulumi` folder. When that is the name of the Pulumi home, the
/// two are one, so that setting `PULUMI_HOME` to its default does not move the state.
fn default_url(context: &Context) -> Result<String> {
    let home = context.home()?;
    let root = home.parent().filter(|_| home.ends_with(".pulumi")).unwrap_or(&home);
    if context.user_home().is_ok_and(|user_home| user_home == root) {
        return Ok(LOCAL_URL.into());
    }
    let path = root.to_str().ok_or_else(|| Error::new("PULUMI_HOME is not UTF-8"))?;
    Ok(format!("file://{}", path.replace('%', "%25").replace('?', "%3F").replace('#', "%23")))
}

impl fmt::Display for BackendUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_password(&self.url))
    }
}

/// Keeps the scheme, host and path of a remote URL; its user and query may hold passwords.
pub fn without_password(url: &str) -> String {
    match url.split_once("://") {
        Some((scheme, rest)) if scheme != "file" => {
            let start = rest.rfind('@').map_or(0, |at| at + 1);
            let end = rest.find('?').unwrap_or(rest.len());
            format!("{scheme}://{}", rest.get(start..end).unwrap_or_default())
        }
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_is_local_and_no_url_shows_its_password() {
        for (given, shown, local) in [
            ("file://~/a@b", "file://~/a@b", true),
            ("s3://bucket/prefix?region=x", "s3://bucket/prefix", false),
            ("postgres://ada:quin@ce@db/state?password=quince", "postgres://db/state", false),
            ("postgres://db/state?password=qu@nce", "postgres://", false),
        ] {
            let url = BackendUrl::given(given.into());
            assert_eq!((url.to_string().as_str(), url.is_local()), (shown, local));
        }
    }
}
