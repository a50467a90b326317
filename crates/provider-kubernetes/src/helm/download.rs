//! Has `helm pull` fetch a chart. It takes a password only as an argument or in its configuration
//! files, so each download that needs one gets files of its own, in memory.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_diag::Diagnostic;
use plumb_net::Url;
use serde_json::{Value as Json, json};

use super::Helm;
use super::binary::{Call, no_scratch};
use super::hidden::HiddenFile;
use super::spec::Spec;

/// The name of the one repository in a download's own configuration.
const REPOSITORY: &str = "repository";

pub(super) fn verifying(call: Call, spec: Spec) -> Call {
    match spec.is_on("verify") {
        true => call.switch("--verify", true).option("--keyring", spec.text("keyring")),
        false => call,
    }
}

/// Gives the path of the archive, inside `scratch`.
pub(super) async fn pull(
    helm: &Helm<'_>,
    spec: Spec<'_>,
    scratch: &Path,
) -> Result<PathBuf, Diagnostic> {
    let (options, destination) = (spec.within("repositoryOpts"), scratch.join("chart"));
    fs_err::create_dir(&destination).map_err(no_scratch)?;
    let pull = verifying(helm.call(&["pull"]), spec)
        .option("--destination", &destination.to_string_lossy())
        .option("--ca-file", options.text("caFile"))
        .option("--cert-file", options.text("certFile"))
        .option("--key-file", options.text("keyFile"));
    let download = Download { helm, spec, options, cache: scratch };
    download.run(pull).await?;
    let files = fs_err::read_dir(&destination).map_err(no_scratch)?.flatten().map(|it| it.path());
    let mut archives = files.filter(|path| path.extension().is_none_or(|it| it != "prov"));
    archives.next().ok_or_else(|| Diagnostic::error("`helm pull` left no archive"))
}

struct Download<'a> {
    helm: &'a Helm<'a>,
    spec: Spec<'a>,
    options: Spec<'a>,
    cache: &'a Path,
}

impl Download<'_> {
    async fn run(&self, pull: Call) -> Result<String, Diagnostic> {
        let (chart, repo) = (self.spec.text("chart").trim(), self.options.text("repo").trim());
        let signs_in = !self.options.lacks("username") || !self.options.lacks("password");
        let needs_hiding = |key, url: &str| {
            signs_in || self.spec.get(key).contains_secrets() || url.contains(['@', '?'])
        };
        let is_url = |text: &str| text.starts_with("http://") || text.starts_with("https://");
        if is_url(chart) && needs_hiding("chart", chart) {
            return self.hidden_url(pull, chart).await;
        }
        let pull = pull.option("--version", self.spec.text("version").trim());
        let pull = pull.switch("--devel", self.spec.is_on("devel"));
        let reference = match repo {
            _ if repo.is_empty() || chart.contains("://") => chart.to_owned(),
            _ if repo.starts_with("oci://") => format!("{}/{chart}", repo.trim_end_matches('/')),
            _ if repo.contains("://") && needs_hiding("repositoryOpts", repo) => {
                return self.hidden_repository(pull, repo, chart).await;
            }
            _ if repo.contains("://") => {
                return pull.option("--repo", repo).operand(chart).output(self.helm.cx).await;
            }
            _ if chart.contains('/') => chart.to_owned(),
            _ => format!("{repo}/{chart}"),
        };
        let pull = match (reference.strip_prefix("oci://"), reference.split_once('/')) {
            (Some(address), _) if signs_in => self.signed_in_to_registry(pull, address)?,
            (None, Some((alias, name))) if signs_in => {
                return self.hidden_repository(pull, &self.url_of(alias).await?, name).await;
            }
            _ => pull,
        };
        pull.operand(reference).output(self.helm.cx).await
    }

    fn signed_in_to_registry(&self, pull: Call, address: &str) -> Result<Call, Diagnostic> {
        let host = match address.split('/').next().unwrap_or_default() {
            // Docker Hub's credentials are kept under the address of its first API.
            "docker.io" | "registry-1.docker.io" => "https://index.docker.io/v1/",
            host => host,
        };
        let pair = format!("{}:{}", self.options.text("username"), self.options.text("password"));
        let auth = STANDARD.encode(pair);
        self.helm.cx.conceal(auth.as_str());
        pull.hidden_file(
            "HELM_REGISTRY_CONFIG",
            &json!({"auths": {host: {"auth": auth}}}).to_string(),
        )
    }

    async fn url_of(&self, alias: &str) -> Result<String, Diagnostic> {
        let listed =
            self.helm.call(&["repo", "list", "--output=json"]).output(self.helm.cx).await?;
        let listed: Vec<Json> = serde_json::from_str(&listed).unwrap_or_default();
        let found = listed.iter().find(|entry| entry["name"] == alias);
        found.and_then(|entry| entry["url"].as_str()).map(str::to_owned).ok_or_else(|| {
            Diagnostic::error(format!("helm knows no repository named `{alias}`"))
                .with_hint("set `repositoryOpts.repo` to its URL")
        })
    }

    fn knowing_only(&self, call: Call, url: &str) -> Result<Call, Diagnostic> {
        let mut entry = json!({"name": REPOSITORY, "url": url});
        for key in ["username", "password", "caFile", "certFile", "keyFile"] {
            entry[key] = self.options.text(key).into();
        }
        let configuration = json!({"repositories": [entry]}).to_string();
        let call = call.variable("HELM_REPOSITORY_CACHE", self.cache);
        call.hidden_file("HELM_REPOSITORY_CONFIG", &configuration)
    }

    async fn hidden_repository(
        &self,
        pull: Call,
        url: &str,
        name: &str,
    ) -> Result<String, Diagnostic> {
        let update = self.knowing_only(self.helm.call(&["repo", "update"]), url)?;
        update.output(self.helm.cx).await?;
        let pull = self.knowing_only(pull, url)?.operand(format!("{REPOSITORY}/{name}"));
        pull.output(self.helm.cx).await
    }

    /// Makes up a repository whose index lists this one archive.
    async fn hidden_url(&self, pull: Call, url: &str) -> Result<String, Diagnostic> {
        let parsed = Url::parse(url).map_err(|cause| Diagnostic::error(cause.to_string()))?;
        let origin = parsed.origin().ascii_serialization();
        let entry = json!({"apiVersion": "v2", "name": "chart", "version": "1.0.0", "urls": [url]});
        let index = json!({"apiVersion": "v1", "entries": {"chart": [entry]}});
        let index = HiddenFile::new(&index.to_string()).map_err(no_scratch)?;
        let cached = self.cache.join(format!("{REPOSITORY}-index.yaml"));
        std::os::unix::fs::symlink(index.path(), cached).map_err(no_scratch)?;
        let pull = self.knowing_only(pull, &origin)?.operand(format!("{REPOSITORY}/chart"));
        pull.output(self.helm.cx).await
    }
}
