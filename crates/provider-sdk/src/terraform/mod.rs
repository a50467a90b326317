//! Terraform's protocol 6.
//!
//! Plans and results are marked `legacy_type_system`. That is the protocol's only way to plan no
//! change where the state holds a value, or a block, that the service added and the configuration
//! leaves out.

mod convert;
mod resource;
mod schema;
mod supplied;

use bytes::Bytes;
use plumb_cty::Cty;
use plumb_diag::{Diagnostic, Severity};
use plumb_model::ProviderResult;
use plumb_ports::{Log, LogMessage};
use plumb_proto::tfplugin6 as rpc;
use plumb_proto::tfplugin6::attribute_path::{Step, step::Selector};
use plumb_value::PropertyPath;
use tonic::Status;

use self::convert::Layout;
use crate::lifecycle::{Session, fill_defaults, validate};
use crate::model::{Structure, into_map};
use crate::serve::grpc::{Service, answer};
use crate::{Context, Protocol, Provider};

pub(crate) struct TerraformServer<P> {
    session: Session<P>,
    /// Cancelled when the host asks the process to end.
    pub ended: tokio_util::sync::CancellationToken,
}

/// One call, whose warnings and errors go into its reply.
struct Call {
    cx: Context,
    log: tokio::sync::mpsc::UnboundedReceiver<LogMessage>,
}

impl Call {
    /// `root` is what the paths of the problems start from.
    fn finish(
        mut self,
        outcome: ProviderResult<()>,
        root: Option<&Structure>,
    ) -> Vec<rpc::Diagnostic> {
        let mut problems = Vec::new();
        while let Ok(message) = self.log.try_recv() {
            if let LogMessage::Diagnostic(warning) = message {
                problems.push(warning);
            }
        }
        problems.extend(outcome.err().into_iter().flat_map(|it| self.cx.masked(it).diagnostics));
        problems.iter().map(|problem| diagnostic(problem, root)).collect()
    }
}

fn diagnostic(problem: &Diagnostic, root: Option<&Structure>) -> rpc::Diagnostic {
    use rpc::diagnostic::Severity::{Error, Warning};
    rpc::Diagnostic {
        severity: if problem.severity == Severity::Error { Error } else { Warning }.into(),
        summary: problem.message.clone(),
        detail: problem.hint.clone().unwrap_or_default(),
        attribute: problem.path.as_ref().zip(root).and_then(|(path, root)| attribute(root, path)),
    }
}

/// The top-level attribute that a path starts in.
fn attribute(root: &Structure, path: &PropertyPath) -> Option<rpc::AttributePath> {
    let name = root.by_name(path.root_key()?)?.terraform.to_owned();
    Some(rpc::AttributePath { steps: vec![Step { selector: Some(Selector::AttributeName(name)) }] })
}

/// Validates a configuration, which may hold unknowns. Gives its inputs, with their defaults.
fn check(
    layout: &Layout,
    name: &str,
    config: &Cty,
    warns: bool,
    cx: &Context,
) -> ProviderResult<plumb_value::Value> {
    let mut inputs = into_map(layout.value(config));
    fill_defaults(layout.root, &mut inputs);
    let inputs = inputs.into();
    let mut problems = validate(layout.root, name, &inputs);
    problems.retain(|problem| warns || problem.is_error());
    cx.weigh(problems).map(|()| inputs)
}

impl<P: Provider> TerraformServer<P> {
    pub fn new() -> Self {
        let mut session = Session::new(Protocol::Terraform);
        session.environment = Box::new(|name| std::env::var(name).ok());
        TerraformServer { session, ended: Default::default() }
    }

    fn begin(&self) -> Call {
        let (log, receiver) = Log::channel();
        Call { cx: self.session.context(&log, None, None), log: receiver }
    }

    async fn settings(
        &self,
        config: Option<rpc::DynamicValue>,
        configures: bool,
    ) -> Vec<rpc::Diagnostic> {
        let (call, layout) = (self.begin(), Layout::plain(&self.session.settings));
        let outcome = async {
            let given = into_map(layout.value(&layout.decode(config.as_ref())?));
            if configures {
                return self.session.configure(&given, &call.cx).await;
            }
            call.cx.weigh(self.session.check_settings(&given, false).1)
        };
        let outcome = outcome.await;
        call.finish(outcome, Some(layout.root))
    }

    /// Gives no state unless it `reads`.
    async fn data_source(
        &self,
        name: &str,
        config: Option<rpc::DynamicValue>,
        reads: bool,
    ) -> rpc::read_data_source::Response {
        let (call, mut reply) = (self.begin(), rpc::read_data_source::Response::default());
        let member = self.session.data_source(name);
        let root = member.as_ref().ok().map(|member| member.root(Protocol::Terraform));
        let outcome = async {
            let member = member?;
            let layout = Layout::plain(member.root(Protocol::Terraform));
            let config = layout.decode(config.as_ref())?;
            if !reads {
                call.cx.warn_if_deprecated(name, &member.description);
                return check(&layout, name, &config, true, &call.cx).map(drop);
            }
            let found =
                self.session.look_up(name, &into_map(layout.value(&config)), &call.cx).await?;
            reply.state = layout.encode(&layout.cty(&found));
            Ok(())
        };
        let outcome = outcome.await;
        rpc::read_data_source::Response { diagnostics: call.finish(outcome, root), ..reply }
    }
}

impl<P: Provider> Service for TerraformServer<P> {
    async fn call(&self, path: &str, body: Bytes) -> Result<Vec<u8>, Status> {
        use rpc::*;
        match path.strip_prefix("/tfplugin6.Provider/").unwrap_or(path) {
            "GetProviderSchema" => {
                answer(body, |()| async move { Ok(self::schema::of(&self.session)) }).await
            }
            "ValidateProviderConfig" => {
                answer(body, |it: validate_provider_config::Request| async move {
                    Ok(validate_provider_config::Response {
                        diagnostics: self.settings(it.config, false).await,
                    })
                })
                .await
            }
            "ConfigureProvider" => {
                answer(body, |it: configure_provider::Request| async move {
                    Ok(configure_provider::Response {
                        diagnostics: self.settings(it.config, true).await,
                    })
                })
                .await
            }
            "ValidateDataResourceConfig" => {
                answer(body, |it: validate_data_resource_config::Request| async move {
                    let diagnostics =
                        self.data_source(&it.type_name, it.config, false).await.diagnostics;
                    Ok(validate_data_resource_config::Response { diagnostics })
                })
                .await
            }
            "ReadDataSource" => {
                answer(body, |it: read_data_source::Request| async move {
                    Ok(self.data_source(&it.type_name, it.config, true).await)
                })
                .await
            }
            "ValidateResourceConfig" => {
                answer(body, |it| async move { Ok(self.validate(it)) }).await
            }
            "UpgradeResourceState" => answer(body, |it| async move { Ok(self.upgrade(it)) }).await,
            "ReadResource" => answer(body, |it| async move { Ok(self.read(it).await) }).await,
            "PlanResourceChange" => answer(body, |it| async move { Ok(self.plan(it)) }).await,
            "ApplyResourceChange" => {
                answer(body, |it| async move { Ok(self.apply(it).await) }).await
            }
            "ImportResourceState" => {
                answer(body, |it| async move { Ok(self.import(it).await) }).await
            }
            "StopProvider" => {
                self.session.cancelled.cancel();
                Ok(Vec::new())
            }
            "/plugin.GRPCController/Shutdown" => {
                self.ended.cancel();
                Ok(Vec::new())
            }
            _ => Err(Status::unimplemented(path)),
        }
    }
}
