//! Requests to registries and network mirrors.
//!
//! A token goes only to the host that it is for, and only with a request for a JSON document.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::process::Stdio;

use plumb_diag::Diagnostic;
use plumb_install::{Event, MOST_BYTES, Plugin};
use plumb_net::{Request, Url, printable, retry};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::Settings;
use crate::config::{Config, Helper};
use crate::layout::{entries, platform};

pub(crate) const MOST_DOCUMENT_BYTES: usize = 32 << 20;

/// What is learnt of hosts in one run.
#[derive(Default)]
pub(crate) struct Hosts {
    helped: Mutex<BTreeMap<String, Option<String>>>,
    pub registries: Mutex<BTreeMap<String, Url>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Web<'a> {
    pub settings: &'a Settings,
    pub config: &'a Config,
    pub hosts: &'a Hosts,
}

/// Whether nobody on the way can read or change what is sent there.
pub(crate) fn is_secure(url: &Url) -> bool {
    let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    url.scheme() == "https" || (url.scheme() == "http" && is_local)
}

pub(crate) fn join(base: &Url, reference: &str) -> Result<Url, Diagnostic> {
    base.join(reference).map_err(|error| {
        Diagnostic::error(format!("{} gives an invalid address: {error}", printable(base)))
    })
}

pub(crate) fn failure(error: plumb_net::Error) -> Diagnostic {
    let problem = Diagnostic::error(error.to_string());
    match error.is_transient() {
        true => problem.with_hint("check the network and HTTPS_PROXY, or set PLUMB_TF_MIRROR to a folder that has the provider"),
        false => problem,
    }
}

impl Web<'_> {
    /// A JSON document and where it was found in the end, or nothing if there is none.
    pub(crate) async fn json<T: DeserializeOwned>(
        &self,
        url: &Url,
    ) -> Result<Option<(T, Url)>, Diagnostic> {
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let host = format!("{}{port}", url.host_str().unwrap_or_default());
        let token = self.token(&host).await?;
        let request = (Request::get(url.clone()).accept("application/json"))
            .authorization(token.as_ref().map(|token| format!("Bearer {token}")));
        let attempt = || async {
            let response = request.send().await?;
            let url = response.url().clone();
            Ok((response.bytes(MOST_DOCUMENT_BYTES).await?, url))
        };
        let (body, url) =
            match retry(attempt, |error: &plumb_net::Error, _| error.is_transient()).await {
                Ok(answer) => answer,
                Err(error) if error.status() == Some(404) => return Ok(None),
                Err(error) if matches!(error.status(), Some(401 | 403)) => {
                    return Err(failure(error).with_hint(sign_in_hint(&host, token.is_some())));
                }
                Err(error) => return Err(failure(error)),
            };
        // The parser's own message would quote the answer, which may echo the token.
        let document = serde_json::from_slice(&body).map_err(|error| {
            let place = format!("line {}, column {}", error.line(), error.column());
            Diagnostic::error(format!(
                "{}: the answer is not the expected JSON at {place}",
                printable(&url)
            ))
        })?;
        Ok(Some((document, url)))
    }

    /// Saves an archive in `file`, and leaves that at its start.
    pub(crate) async fn download(
        &self,
        url: &Url,
        mut file: &File,
        plugin: &Plugin,
    ) -> Result<(), Diagnostic> {
        let unwritable =
            |error| (Diagnostic::error(format!("cannot save the archive: {error}")), false);
        let broken = |error: plumb_net::Error| {
            let is_transient = error.is_transient();
            (failure(error), is_transient)
        };
        let attempt = || async move {
            file.set_len(0).and_then(|()| file.rewind()).map_err(unwritable)?;
            let mut response = Request::get(url.clone()).send().await.map_err(broken)?;
            let (mut received, total) = (0, response.length());
            while received <= MOST_BYTES {
                self.settings.emit(Event::Progress { plugin, received, total });
                let Some(chunk) = response.chunk().await.map_err(broken)? else {
                    return file.rewind().map_err(unwritable);
                };
                received += chunk.len() as u64;
                file.write_all(&chunk).map_err(unwritable)?;
            }
            Err((Diagnostic::error(format!("the archive is over {MOST_BYTES} bytes long")), false))
        };
        let outcome = retry(attempt, |(_, is_transient), _| *is_transient).await;
        self.settings.emit(Event::Downloaded(plugin));
        outcome.map_err(|(problem, _)| problem)
    }

    async fn token(&self, host: &str) -> Result<Option<String>, Diagnostic> {
        let (None, Some(helper)) = (self.config.tokens.get(host), &self.config.helper) else {
            return Ok(self.config.tokens.get(host).cloned());
        };
        let mut helped = self.hosts.helped.lock().await;
        if !helped.contains_key(host) {
            helped.insert(host.to_owned(), self.ask(helper, host).await?);
        }
        Ok(helped[host].clone())
    }

    async fn ask(&self, helper: &Helper, host: &str) -> Result<Option<String>, Diagnostic> {
        #[derive(Deserialize)]
        struct Answer {
            token: Option<String>,
        }
        let name = format!("terraform-credentials-{}", helper.name);
        let is_helper = |path: &std::path::PathBuf| {
            let suffix = path.file_name().and_then(|file| file.to_str()?.strip_prefix(&name));
            suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with("_v"))
        };
        // Not the project's own folder: a checkout must not be able to supply the user's helper.
        let project = self.settings.project.as_ref().map(|it| it.join("terraform.d/plugins"));
        let folders = self.config.implied_mirrors.iter().filter(|it| Some(*it) != project.as_ref());
        let mut files =
            folders.flat_map(|it| [entries(it), entries(&it.join(platform()))].concat());
        let Some(program) = files.find(is_helper) else {
            self.settings
                .warn(format!("the credentials helper {name} is not in ~/.terraform.d/plugins"));
            return Ok(None);
        };
        let failed =
            |cause: String| Diagnostic::error(format!("{name} gave no token for {host}: {cause}"));
        let mut command = tokio::process::Command::new(program);
        command.args(&helper.arguments).args(["get", host]).stdin(Stdio::null()).kill_on_drop(true);
        let output = command.output().await.map_err(|error| failed(error.to_string()))?;
        if !output.status.success() {
            return Err(failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
        }
        let answer: Result<Answer, _> = serde_json::from_slice(&output.stdout);
        answer.map(|answer| answer.token).map_err(|_| failed("it printed no JSON object".into()))
    }
}

fn sign_in_hint(host: &str, has_token: bool) -> String {
    let block = format!("a `credentials \"{host}\"` block in the Terraform CLI configuration");
    match has_token {
        true => format!("the token for {host} was not accepted; it may have expired"),
        false if host.contains(':') => format!("put a token in {block}"),
        false => {
            let variable = host.replace('-', "__").replace('.', "_");
            format!("put a token in TF_TOKEN_{variable}, or in {block}")
        }
    }
}
