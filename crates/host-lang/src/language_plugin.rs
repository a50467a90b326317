//! Any other runtime, through its `pulumi-language-*` plugin.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use plumb_diag::{Diagnostic, Diagnostics, Span, nearest};
use plumb_host_pulumi::{
    MAX_MESSAGE_BYTES, SourceRequest, connect_to_port, parse_port, run_request, values,
};
use plumb_install::{Kind, Plugin, Plugins};
use plumb_model::{PackageSpec, parse_version};
use plumb_ports::Log;
use plumb_process::{Launch, Process, Stream};
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::language_runtime_client::LanguageRuntimeClient;
use plumb_proto::pulumirpc::run_plugin_response::Output;
use plumb_value::PropertyMap;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tonic::transport::Channel;
use tonic::{Code, Response, Status};

use crate::Inventory;
use crate::bootstrap::{Run, text};
use crate::manifest::Options;
use crate::printed::{Printed, show};
use crate::program::GRACE;
use crate::site::Site;
use crate::tool::Progress;

const START_TIMEOUT: Duration = Duration::from_secs(60);
const BUILT_IN: [&str; 4] = ["nodejs", "python", "go", "yaml"];

pub(crate) struct LanguagePlugin {
    runtime: String,
    span: Option<Span>,
    options: PropertyMap,
    executable: Option<PathBuf>,
}

/// A language plugin that has been started for one folder. Dropping it kills it.
pub(crate) struct Host {
    name: String,
    process: Process,
    client: LanguageRuntimeClient<Channel>,
    info: rpc::ProgramInfo,
    engine: String,
    is_plugin: bool,
}

impl LanguagePlugin {
    pub(crate) fn read(runtime: &str, span: Option<Span>, options: &mut Options) -> Self {
        let (runtime, options) = (runtime.to_owned(), options.take_all());
        LanguagePlugin { runtime, span, options, executable: None }
    }

    pub(crate) fn locate(&mut self, plugins: &Plugins) -> Result<(), Diagnostic> {
        let plugin = Plugin::new(Kind::Language, self.runtime.replace('/', "_"), None);
        let found = plugins.find(&plugin).map_err(|problem| problem.at(self.span.clone()))?;
        self.executable = Some(found.ok_or_else(|| self.missing())?.path);
        Ok(())
    }

    fn missing(&self) -> Diagnostic {
        let runtime = self.runtime.as_str();
        let meant = match runtime {
            "node" | "typescript" | "javascript" => Some("nodejs"),
            "golang" => Some("go"),
            _ => nearest(runtime, BUILT_IN).filter(|name| *name != runtime),
        };
        let hint = match meant {
            Some(name) => format!("did you mean `{name}`?"),
            None => {
                format!("put it on your PATH, or run `plumb plugin install language {runtime}`")
            }
        };
        Diagnostic::error(format!(
            "the runtime `{runtime}` needs the plugin pulumi-language-{runtime}, which is not installed"
        ))
        .at(self.span.clone())
        .with_hint(hint)
    }

    pub(crate) async fn start(
        &self,
        site: &Site,
        engine: &str,
        log: &Log,
    ) -> Result<Host, Diagnostic> {
        let name = format!("pulumi-language-{}", self.runtime);
        let mut command = site.command(self.executable.as_ref().ok_or_else(|| self.missing())?);
        command.arg(engine);
        let printed = Mutex::new([Printed::new(log), Printed::new(log)]);
        let launch = Launch::new(command).on_line(move |stream, line| {
            let mut printed = printed.lock().unwrap_or_else(PoisonError::into_inner);
            printed[usize::from(matches!(stream, Stream::Stderr))].push(line);
        });
        let process = launch.spawn().await.map_err(|error| Diagnostic::error(error.to_string()))?;
        let failed = |cause: String| {
            Diagnostic::error(
                format!("{name} did not start: {cause}\n{}", process.stderr_tail()).trim(),
            )
        };
        let line = process.handshake(START_TIMEOUT).await.map_err(|it| failed(it.to_string()))?;
        let port = parse_port(&line).ok_or_else(|| {
            failed(format!("its first line of output must be a port, but is `{line}`"))
        })?;
        let channel = connect_to_port(port).map_err(failed)?;
        let info = rpc::ProgramInfo {
            root_directory: text(&site.root),
            program_directory: text(&site.directory),
            entry_point: site.entry.clone(),
            options: values::encode(&self.options)?,
        };
        let client =
            LanguageRuntimeClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let host = Host {
            name,
            process,
            client,
            info,
            engine: engine.to_owned(),
            is_plugin: site.is_plugin,
        };
        host.handshake().await?;
        Ok(host)
    }
}

impl Host {
    async fn handshake(&self) -> Result<(), Diagnostic> {
        let request = rpc::LanguageHandshakeRequest {
            engine_address: self.engine.clone(),
            root_directory: Some(self.info.root_directory.clone()),
            program_directory: Some(self.info.program_directory.clone()),
        };
        // Some plugins print their port just before they listen on it.
        let persistent = async {
            loop {
                match self.client.clone().handshake(request.clone()).await {
                    Err(status)
                        if status.code() == Code::Unavailable && self.process.exit().is_none() =>
                    {
                        tokio::time::sleep(Duration::from_millis(20)).await;
                    }
                    answer => return answer,
                }
            }
        };
        let answer = timeout(START_TIMEOUT, persistent).await;
        let answer = answer.unwrap_or_else(|_| Err(Status::deadline_exceeded("it gave no answer")));
        self.optional("Handshake", answer).map(drop)
    }

    pub(crate) async fn run(
        &self,
        run: &Run<'_>,
        cancel: &CancellationToken,
    ) -> Result<(), Diagnostics> {
        let request = rpc::RunRequest {
            pwd: self.info.program_directory.clone(),
            program: self.info.entry_point.clone(),
            info: Some(self.info.clone()),
            ..run_request(run.settings, run.address)
        };
        let mut client = self.client.clone();
        let mut running = std::pin::pin!(client.run(request));
        let Some(answer) = cancel.run_until_cancelled(&mut running).await else {
            let cancelling = async {
                if self.client.clone().cancel(()).await.is_err() {
                    self.process.interrupt();
                }
                running.await
            };
            drop(timeout(GRACE, cancelling).await);
            return Err(Diagnostics::default());
        };
        match answer.map_err(|status| self.fault("Run", &status))?.into_inner() {
            reply if reply.bail => Err(Diagnostics::default()),
            reply if reply.error.is_empty() => Ok(()),
            reply => {
                Err(Diagnostic::error(format!("an unhandled error occurred: {}", reply.error))
                    .into())
            }
        }
    }

    /// Has it start the provider in its folder, and returns that one's port.
    pub(crate) async fn run_plugin(&self, wanted: &SourceRequest<'_>) -> Result<u16, Diagnostic> {
        let config = wanted.stack.variables_if_they_fit().into_iter().flatten();
        let inherited = wanted.environment.iter();
        let request = rpc::RunPluginRequest {
            pwd: text(wanted.directory),
            program: self.info.program_directory.clone(),
            args: vec![self.engine.clone()],
            env: (inherited.map(|(name, value)| format!("{}={}", name.display(), value.display())))
                .chain(config.map(|(name, value)| format!("{name}={value}")))
                .collect(),
            info: Some(self.info.clone()),
            kind: Kind::Resource.to_string(),
            name: wanted.name.to_owned(),
            ..Default::default()
        };
        let fault = |status| self.fault("RunPlugin", &status);
        let mut outputs =
            self.client.clone().run_plugin(request).await.map_err(fault)?.into_inner();
        let (mut stdout, mut stderr, log) =
            (Lines::default(), Lines::default(), wanted.log.clone());
        let (announce, announced) = tokio::sync::oneshot::channel();
        let reading = tokio::spawn(async move {
            let mut announce = Some(announce);
            while let Some(message) = outputs.message().await? {
                match message.output {
                    Some(Output::Stdout(bytes)) => {
                        stdout.push(&bytes, |line| match announce.take() {
                            Some(announce) => drop(announce.send(parse_port(line))),
                            None => show(&log, line),
                        })
                    }
                    Some(Output::Stderr(bytes)) => stderr.push(&bytes, |line| show(&log, line)),
                    Some(Output::Exitcode(_)) | None => {}
                }
            }
            Ok::<_, Status>(())
        });
        let no_port = || {
            Diagnostic::error(format!(
                "the provider `{}` did not say where it listens",
                wanted.name
            ))
        };
        // The time includes a build.
        match timeout(START_TIMEOUT * 10, announced).await {
            Ok(Ok(port)) => port.ok_or_else(no_port),
            Ok(Err(_)) => Err(reading.await.ok().and_then(Result::err).map_or_else(no_port, fault)),
            Err(_) => Err(no_port()),
        }
    }

    pub(crate) async fn install(&self, progress: Progress<'_>) -> Result<(), Diagnostic> {
        let request = rpc::InstallDependenciesRequest {
            directory: self.info.program_directory.clone(),
            info: Some(self.info.clone()),
            is_plugin: self.is_plugin,
            ..Default::default()
        };
        let (mut stdout, mut stderr) = (Lines::default(), Vec::new());
        let installing = async {
            let mut outputs = self.client.clone().install_dependencies(request).await?.into_inner();
            while let Some(output) = outputs.message().await? {
                stdout.push(&output.stdout, progress);
                stderr.extend_from_slice(&output.stderr);
            }
            Ok(Response::new(()))
        };
        let answer = installing.await;
        let stderr = String::from_utf8_lossy(&stderr);
        if let Err(failure) = self.optional("InstallDependencies", answer) {
            return Err(Diagnostic::error(format!("{}\n{stderr}", failure.message).trim_end()));
        }
        String::from_utf8_lossy(&stdout.0).lines().chain(stderr.lines()).for_each(progress);
        Ok(())
    }

    pub(crate) async fn inventory(&self) -> Result<Inventory, Diagnostic> {
        let (mut client, info) = (self.client.clone(), Some(self.info.clone()));
        let request = rpc::GetRequiredPackagesRequest { info: info.clone() };
        let packages =
            self.optional("GetRequiredPackages", client.get_required_packages(request).await)?;
        let packages = match packages {
            Some(reply) => reply.packages,
            None => {
                let request = rpc::GetRequiredPluginsRequest {
                    pwd: self.info.program_directory.clone(),
                    program: self.info.entry_point.clone(),
                    info,
                    ..Default::default()
                };
                let answer = client.get_required_plugins(request).await;
                self.optional("GetRequiredPlugins", answer)?.unwrap_or_default().plugins
            }
        };
        let mut inventory = Inventory::default();
        for package in packages.into_iter().filter(|it| it.kind == Kind::Resource.as_str()) {
            let version = Some(package.version.as_str()).filter(|it| !it.is_empty());
            let checksums = package.checksums.iter();
            inventory.packages.insert(PackageSpec {
                version: version.map(parse_version).transpose().map_err(Diagnostic::error)?,
                download_url: Some(package.server).filter(|url| !url.is_empty()),
                checksums: checksums.map(|(os, sum)| (os.clone(), hex::encode(sum))).collect(),
                ..PackageSpec::named(package.name)
            });
        }
        Ok(inventory)
    }

    pub(crate) async fn about(&self) -> Result<(String, String), Diagnostic> {
        let request = rpc::AboutRequest { info: Some(self.info.clone()) };
        let reply = self.optional("About", self.client.clone().about(request).await)?;
        Ok(reply.map(|reply| (reply.executable, reply.version)).unwrap_or_default())
    }

    /// Ends it, and waits for the last of its output.
    pub(crate) async fn stop(self) {
        self.process.kill().await;
    }

    /// `None` if the plugin lacks the method.
    fn optional<T>(
        &self,
        method: &str,
        answer: Result<Response<T>, Status>,
    ) -> Result<Option<T>, Diagnostic> {
        match answer {
            Ok(reply) => Ok(Some(reply.into_inner())),
            Err(status) if status.code() == Code::Unimplemented => Ok(None),
            Err(status) => Err(self.fault(method, &status)),
        }
    }

    fn fault(&self, method: &str, status: &Status) -> Diagnostic {
        Diagnostic::error(match self.process.exit() {
            Some(exit) => format!("{} {exit} during {method}", self.name),
            None => format!("{} failed in {method}: {}", self.name, status.message()),
        })
    }
}

/// Joins pieces of output into whole lines: half a secret would escape masking.
#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    fn push(&mut self, bytes: &[u8], mut each: impl FnMut(&str)) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.0.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                each(String::from_utf8_lossy(&self.0).trim_end());
                self.0.clear();
            }
        }
    }
}
