//! The variables, files and programs that credentials come from.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::Arc;

use bytes::Bytes;
use plumb_diag::{Diagnostic, SourceFile};
use plumb_limits::Limit;
use plumb_net::{Authorities, Call, Url};
use serde::de::DeserializeOwned;

use crate::{Error, METADATA_TIMEOUT, Result};

/// The environment variables of a process. `HOME` is among them. Cheap to clone.
#[derive(Clone, Default)]
pub struct Environment(Arc<BTreeMap<String, String>>);

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Environment(Arc::new(variables.collect()))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

impl Environment {
    /// An empty variable counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Whether the variable is `true` or `1`.
    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    pub fn home(&self) -> Option<&Path> {
        self.get("HOME").map(Path::new)
    }

    /// The authorities in the PEM file that this variable names, if it is set.
    pub fn authorities(&self, variable: &str) -> Result<Option<Authorities>> {
        self.get(variable).map(read_authorities).transpose()
    }

    /// Runs a program that prints credentials. `None` if there is no such program.
    pub(crate) async fn run(
        &self,
        program: &str,
        arguments: &[&str],
        stderr: Stdio,
    ) -> Result<Option<Output>> {
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).env_clear().envs(self.0.iter()).kill_on_drop(true);
        let child = command.stdout(Stdio::piped()).stderr(stderr).spawn();
        match async { child?.wait_with_output().await }.await {
            Ok(output) => Ok(Some(output)),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::new(format!("cannot run `{program}`: {error}"))),
        }
    }

    pub(crate) fn context(&self) -> reqsign::Context {
        let context = reqsign::Context::new().with_env(self.clone()).with_file_read(self.clone());
        context.with_http_send(Http { is_metadata: false }).with_command_execute(self.clone())
    }

    /// For a service on this machine's own link, which answers at once or is not there.
    pub(crate) fn metadata_context(&self) -> reqsign::Context {
        self.context().with_http_send(Http { is_metadata: true })
    }
}

/// The text of a file, in any of the encodings that editors write.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let name = path.as_ref().display().to_string();
    let bytes = File::open(path).and_then(|file| Limit::SETTINGS.read_open("it", file));
    let bytes = bytes.map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
    // Without its span, which would quote the file.
    let decoded = plumb_diag::decode(&name, bytes).map_err(|error| error.at(None))?;
    Ok(decoded.text)
}

pub(crate) fn read_authorities(path: &str) -> Result<Authorities> {
    let broken = || Error::new(format!("{path} is not a file of certificates in PEM form"));
    Authorities::from_pem(&read_text(path)?).ok_or_else(broken)
}

/// Parses a document that holds secrets: an error gives the place, and quotes nothing.
pub(crate) fn parse_json<T: DeserializeOwned>(name: &str, text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        let told = error.to_string();
        let cause = match told.split(" at line ").next() {
            Some(cause) if !error.is_data() || cause.starts_with("missing field") => cause,
            _ => "a field has the wrong type",
        };
        let file = SourceFile::new(name, text.to_owned());
        file.conceal(vec![0..usize::MAX; 1]);
        let message = format!("cannot read {name}: {cause}");
        Diagnostic::error(message).at(file.span_at(error.line(), error.column())).into()
    })
}

/// `what` is where the address came from.
pub(crate) fn parse_url(what: &str, address: &str) -> Result<Url> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::new(format!("{what} is not an http:// or https:// address")))
}

impl reqsign::Env for Environment {
    fn var(&self, name: &str) -> Option<String> {
        self.get(name).map(String::from)
    }

    fn vars(&self) -> HashMap<String, String> {
        let set = self.0.iter().filter(|(_, value)| !value.is_empty());
        set.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    fn home_dir(&self) -> Option<PathBuf> {
        self.home().map(PathBuf::from)
    }
}

impl reqsign::FileRead for Environment {
    async fn file_read(&self, path: &str) -> reqsign::Result<Vec<u8>> {
        Ok(read_text(path)?.into_bytes())
    }
}

impl reqsign::CommandExecute for Environment {
    async fn command_execute<'a>(
        &'a self,
        program: &'a str,
        arguments: &'a [&'a str],
    ) -> reqsign::Result<reqsign::CommandOutput> {
        // Such a program may ask for a second factor there.
        let output = self.run(program, arguments, Stdio::inherit()).await?;
        let Output { status, stdout, stderr } =
            output.ok_or_else(|| Error::new(format!("there is no program `{program}`")))?;
        Ok(reqsign::CommandOutput { status: status.code().unwrap_or(-1), stdout, stderr })
    }
}

#[derive(Debug)]
struct Http {
    is_metadata: bool,
}

impl reqsign::HttpSend for Http {
    async fn http_send(
        &self,
        request: http::Request<Bytes>,
    ) -> reqsign::Result<http::Response<Bytes>> {
        let (head, body) = request.into_parts();
        let mut call = Call::new(head.method, parse_url("an endpoint", &head.uri.to_string())?);
        if !body.is_empty() {
            call = call.body("application/octet-stream", body);
        }
        let headers = head.headers.iter().filter(|(name, _)| *name != http::header::CONTENT_LENGTH);
        call = headers.fold(call, |call, (name, value)| call.header(name.as_str(), value));
        if self.is_metadata {
            call = call.direct().timeout(METADATA_TIMEOUT);
        }
        let answer = call.send().await.map_err(Error::from)?;
        let mut response = http::Response::builder().status(answer.status).body(answer.body)?;
        *response.headers_mut() = answer.headers;
        Ok(response)
    }
}
