//! Asking a source for its latest version or for an archive.

use plumb_model::parse_version;
use plumb_net::{Request, Response, Url};
use semver::Version;
use serde::Deserialize;

use crate::plugin::{Plugin, os_and_arch, platform};
use crate::settings::Settings;
use crate::source::{GITHUB_API, Repository, Source};

const JSON: &str = "application/json";
const BINARY: &str = "application/octet-stream";
const LONGEST_DESCRIPTION: usize = 32 << 20;

/// Why one attempt at a source failed.
#[derive(Debug)]
pub(crate) struct Failure {
    pub cause: String,
    pub hint: Option<&'static str>,
    pub transient: bool,
}

impl Failure {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Failure { cause: cause.to_string(), hint: None, transient: false }
    }

    pub(crate) fn with_hint(mut self, hint: &'static str) -> Self {
        self.hint = Some(hint);
        self
    }

    /// Both causes, for when a fallback has failed too.
    pub(crate) fn and(self, next: Failure) -> Failure {
        Failure {
            cause: format!("{}\n{}", self.cause, next.cause),
            hint: self.hint.or(next.hint),
            transient: self.transient || next.transient,
        }
    }
}

impl From<plumb_net::Error> for Failure {
    fn from(error: plumb_net::Error) -> Self {
        Failure { transient: error.is_transient(), ..Failure::new(error) }
    }
}

#[derive(Deserialize)]
struct Release {
    #[serde(default)]
    tag_name: String,
    /// A list on GitHub. GitLab has an object here, which we do not need.
    #[serde(default)]
    assets: serde_json::Value,
}

pub(crate) async fn latest_version(
    source: &Source,
    settings: &Settings,
) -> Result<Version, Failure> {
    let response = match source {
        Source::Github(repository) => {
            github(repository, releases(repository, "latest")?, JSON, settings).await?
        }
        Source::Gitlab { host, project } => {
            gitlab(host, project, "permalink/latest", JSON, settings).await?
        }
        Source::Folder(_) => {
            let failure = Failure::new("a plain URL cannot say which version is the latest");
            return Err(failure.with_hint("name the version"));
        }
    };
    parse_version(&read_release(response).await?.tag_name).map_err(Failure::new)
}

/// Starts the download of a plugin's archive.
pub(crate) async fn open(
    source: &Source,
    plugin: &Plugin,
    version: &Version,
    settings: &Settings,
) -> Result<Response, Failure> {
    let file = format!("{}-v{version}-{}.tar.gz", plugin.executable_name(), platform());
    match source {
        Source::Github(repository) => github_archive(repository, version, &file, settings).await,
        Source::Gitlab { host, project } => {
            gitlab(host, project, &format!("v{version}/downloads/{file}"), BINARY, settings).await
        }
        Source::Folder(folder) => {
            Ok(Request::get(in_folder(folder, plugin, version, &file)?).send().await?)
        }
    }
}

fn in_folder(folder: &str, plugin: &Plugin, version: &Version, file: &str) -> Result<Url, Failure> {
    // Object stores read a `+` in a path as a space.
    let escape = |text: &str| text.replace('+', "%2B");
    let (os, arch) = os_and_arch();
    let version = escape(&version.to_string());
    let mut folder = folder.to_owned();
    for (key, text) in [("NAME", &*plugin.name), ("VERSION", &version), ("OS", os), ("ARCH", arch)]
    {
        folder =
            folder.replace(&format!("${{{key}}}"), text).replace(&format!("$%7B{key}%7D"), text);
    }
    let mut url = address(&folder)?;
    url.set_path(&format!("{}/{}", url.path().trim_end_matches('/'), escape(file)));
    Ok(url)
}

async fn github_archive(
    repository: &Repository,
    version: &Version,
    file: &str,
    settings: &Settings,
) -> Result<Response, Failure> {
    let Repository { host, owner, name } = repository;
    if host == GITHUB_API && owner == "pulumi" {
        // These repositories are public, and this address does not count against the rate limit.
        let direct =
            format!("https://github.com/{owner}/{name}/releases/download/v{version}/{file}");
        match Request::get(address(&direct)?).accept(BINARY).send().await {
            Ok(response) => return Ok(response),
            Err(error) => tracing::debug!(%error, "trying the API instead"),
        }
    }
    let tag = releases(repository, &format!("tags/v{version}"))?;
    let release = read_release(github(repository, tag, JSON, settings).await?).await?;
    let asset = release.assets.as_array().into_iter().flatten().find(|asset| asset["name"] == file);
    let url = asset.and_then(|asset| asset["url"].as_str()).ok_or_else(|| {
        Failure::new(format!("release v{version} of {owner}/{name} has no file {file}"))
    })?;
    let url = address(url)?;
    if url.scheme() != "https" {
        return Err(Failure::new(format!("release v{version} offers {file} without TLS")));
    }
    github(repository, url, BINARY, settings).await
}

fn releases(Repository { host, owner, name }: &Repository, rest: &str) -> Result<Url, Failure> {
    address(&format!("https://{host}/repos/{owner}/{name}/releases/{rest}"))
}

async fn github(
    repository: &Repository,
    url: Url,
    accept: &'static str,
    settings: &Settings,
) -> Result<Response, Failure> {
    // A release names the addresses of its files, and they can be anywhere.
    let is_own = url.origin() == releases(repository, "")?.origin();
    let token = settings.github_token.as_ref().filter(|_| is_own);
    let is_limited = |error: &plumb_net::Error| error.header("x-ratelimit-remaining") == Some("0");
    let anonymous = Request::get(url).accept(accept);
    let signed = anonymous.clone().authorization(token.map(|token| format!("token {token}")));
    let (error, refused) = match signed.send().await {
        Ok(response) => return Ok(response),
        // A token that is meant for something else must not get in the way of a public plugin.
        Err(error)
            if token.is_some()
                && matches!(error.status(), Some(401 | 403))
                && !is_limited(&error) =>
        {
            match anonymous.send().await {
                Ok(response) => return Ok(response),
                Err(error) => (error, true),
            }
        }
        Err(error) => (error, false),
    };
    let hint = match error.status() {
        _ if refused => Some("GitHub refused GITHUB_TOKEN: set it to a token that may read this"),
        Some(403 | 429) if is_limited(&error) => {
            Some("GitHub's rate limit is used up: try again later, or with a GITHUB_TOKEN")
        }
        Some(404) => Some("check the name and version; a private repository needs GITHUB_TOKEN"),
        _ => None,
    };
    Err(Failure { hint, ..error.into() })
}

async fn gitlab(
    host: &str,
    project: &str,
    rest: &str,
    accept: &'static str,
    settings: &Settings,
) -> Result<Response, Failure> {
    let url = address(&format!("https://{host}/api/v4/projects/{project}/releases/{rest}"))?;
    let token = settings.gitlab_token.as_ref().map(|token| format!("Bearer {token}"));
    Request::get(url).accept(accept).authorization(token).send().await.map_err(|error| {
        let hint = matches!(error.status(), Some(401 | 403 | 404))
            .then_some("check the project and version; a private project needs GITLAB_TOKEN");
        Failure { hint, ..error.into() }
    })
}

async fn read_release(response: Response) -> Result<Release, Failure> {
    serde_json::from_slice(&response.bytes(LONGEST_DESCRIPTION).await?)
        .map_err(|error| Failure::new(format!("the server's answer is not a release: {error}")))
}

fn address(text: &str) -> Result<Url, Failure> {
    Url::parse(text).map_err(|error| Failure::new(format!("the address is not valid: {error}")))
}
