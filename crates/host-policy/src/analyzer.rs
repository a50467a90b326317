//! A policy pack's process, and the calls to it.

use std::collections::BTreeMap;
use std::time::Duration;

use plumb_diag::Diagnostic;
use plumb_host_pulumi::{EngineService, MAX_MESSAGE_BYTES, StackInfo, connect_to_port, parse_port};
use plumb_model::Settings;
use plumb_ports::Log;
use plumb_process::{Process, Stream};
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::analyzer_client::AnalyzerClient;
use tokio::sync::watch;
use tonic::transport::Channel;
use tonic::{Code, Response, Status};

use crate::config::Resolved;
use crate::{Description, Pack};

/// A TypeScript pack is compiled as it starts.
const START_LIMIT: Duration = Duration::from_secs(300);
/// How long a pack that dropped a call has to show that it has ended.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Dropping it ends the process, which no call would.
pub(crate) struct Analyzer {
    label: String,
    client: AnalyzerClient<Channel>,
    process: Process,
    _engine: EngineService,
}

impl Analyzer {
    pub async fn start(pack: &Pack, settings: &Settings, log: &Log) -> Result<Self, Diagnostic> {
        let label = pack.label.clone();
        let failure = |cause: String| {
            Diagnostic::error(format!("the policy pack `{label}` did not start: {cause}"))
        };
        let engine = EngineService::start(log.clone())?;
        let launch = pack.workspace.policy_pack(engine.address(), settings).await?;
        let (announce, mut port) = watch::channel(None);
        let log = log.clone();
        // The pack's own code may print before its library gives the port.
        let launch = launch.without_handshake().on_line(move |stream, line| {
            let is_up = announce.borrow().is_some();
            match (stream, parse_port(line)) {
                (Stream::Stdout, Some(number)) if !is_up => _ = announce.send_replace(Some(number)),
                // A failure to start quotes it.
                (Stream::Stderr, _) if !is_up => {}
                _ => log.report(Diagnostic::info(line)),
            }
        });
        let process = launch.spawn().await.map_err(|error| failure(error.to_string()))?;
        let announced = async { *port.wait_for(Option::is_some).await.ok()? };
        let port = match tokio::time::timeout(START_LIMIT, announced).await {
            Ok(Some(port)) => port,
            Ok(None) => {
                let exit = process.wait().await;
                let cause = format!("{exit}\n{}", process.stderr_tail());
                return Err(failure(cause.trim_end().into())
                    .with_hint("its main file must run to a call of `PolicyPack`"));
            }
            Err(_) => return Err(failure(format!("it gave no port within {START_LIMIT:?}"))),
        };
        let channel = connect_to_port(port).map_err(failure)?;
        let client = AnalyzerClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        Ok(Analyzer { label, client, process, _engine: engine })
    }

    pub async fn describe(&self, pack: &Pack) -> Result<Description, Diagnostic> {
        let info = self.required(self.client.clone().get_analyzer_info(()).await).await?;
        let mut description = Description::from_wire(info)?;
        description.version = pack.version.clone().unwrap_or(description.version);
        Ok(description)
    }

    pub async fn introduce(
        &self,
        settings: &Settings,
        tags: &BTreeMap<String, String>,
    ) -> Result<(), Diagnostic> {
        let StackInfo { config, secret_keys, .. } = StackInfo::of(settings);
        let request = rpc::AnalyzerStackConfigureRequest {
            stack: settings.stack.clone(),
            project: settings.project.clone(),
            organization: plumb_store::ORGANIZATION.into(),
            dry_run: settings.preview,
            config_secret_keys: secret_keys,
            config,
            tags: tags.clone(),
        };
        self.optional(self.client.clone().configure_stack(request).await).await
    }

    pub async fn configure(&self, resolved: &Resolved) -> Result<(), Diagnostic> {
        let mut policy_config = BTreeMap::new();
        for (name, (level, properties)) in resolved {
            let text = serde_json::Value::Object(properties.clone()).to_string();
            let properties = plumb_yaml::json_value(&text).and_then(|it| it.as_object().cloned());
            let properties = properties.ok_or_else(|| {
                Diagnostic::error(format!("the configuration of `{name}` is nested too deeply"))
            })?;
            let properties = crate::request::encode(&properties)?;
            let config =
                rpc::PolicyConfig { enforcement_level: level.to_wire().into(), properties };
            policy_config.insert(name.clone(), config);
        }
        let request = rpc::ConfigureAnalyzerRequest { policy_config };
        self.required(self.client.clone().configure(request).await).await
    }

    pub async fn remediate(
        &self,
        request: rpc::AnalyzeRequest,
    ) -> Result<rpc::RemediateResponse, Diagnostic> {
        self.optional(self.client.clone().remediate(request).await).await
    }

    pub async fn analyze(
        &self,
        request: rpc::AnalyzeRequest,
    ) -> Result<rpc::AnalyzeResponse, Diagnostic> {
        self.required(self.client.clone().analyze(request).await).await
    }

    pub async fn analyze_stack(
        &self,
        request: rpc::AnalyzeStackRequest,
    ) -> Result<rpc::AnalyzeResponse, Diagnostic> {
        self.optional(self.client.clone().analyze_stack(request).await).await
    }

    /// For a call that older libraries lack.
    async fn optional<T: Default>(
        &self,
        reply: Result<Response<T>, Status>,
    ) -> Result<T, Diagnostic> {
        match reply {
            Err(status) if status.code() == Code::Unimplemented => Ok(T::default()),
            reply => self.required(reply).await,
        }
    }

    async fn required<T>(&self, reply: Result<Response<T>, Status>) -> Result<T, Diagnostic> {
        let status = match reply {
            Ok(response) => return Ok(response.into_inner()),
            Err(status) => status,
        };
        let mut cause = status.message().trim_end().to_owned();
        if std::error::Error::source(&status).is_some()
            && let Ok(exit) = tokio::time::timeout(LAST_WORDS, self.process.wait()).await
        {
            cause = format!("it ended in the middle of the run: {exit}");
        }
        Err(Diagnostic::error(format!("the policy pack `{}` failed: {cause}", self.label)))
    }
}
