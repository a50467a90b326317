//! `pulumirpc.Engine`: a program's or plugin's logs, and its questions about the engine.

use async_trait::async_trait;
use plumb_diag::{Diagnostic, Severity};
use plumb_model::PULUMI_VERSION;
use plumb_ports::LogMessage;
use plumb_proto::pulumirpc as rpc;
use plumb_proto::pulumirpc::engine_server::Engine;
use plumb_value::Urn;
use tonic::{Request, Response, Status};

use super::{Services, version_range};

#[async_trait]
impl Engine for Services {
    async fn log(&self, request: Request<rpc::LogRequest>) -> Result<Response<()>, Status> {
        let request = request.into_inner();
        let mut message = without_colors(request.message.trim_end());
        let severity = match request.severity() {
            rpc::LogSeverity::Debug => Severity::Debug,
            rpc::LogSeverity::Info => Severity::Info,
            rpc::LogSeverity::Warning => Severity::Warning,
            rpc::LogSeverity::Error => Severity::Error,
        };
        // The error of a program, or of a provider that acts as one, may have cost it a resource.
        let failing = (severity == Severity::Error).then(|| self.sessions.current()).flatten();
        if let Some(session) = &failing {
            session.logged_error.raise();
            if session.is_echo(&message) {
                return Ok(Response::new(()));
            }
            if message.is_empty() {
                "an error with no message was logged".clone_into(&mut message);
            }
        }
        match request.urn.parse::<Urn>().ok() {
            _ if message.is_empty() => {}
            Some(urn) if request.ephemeral && severity > Severity::Debug && failing.is_none() => {
                self.log.send(LogMessage::Status { urn, message })
            }
            resource => {
                let mut diagnostic = Diagnostic::new(severity, message);
                diagnostic.resource = resource;
                self.log.report(diagnostic);
            }
        }
        Ok(Response::new(()))
    }

    async fn get_root_resource(
        &self,
        _: Request<()>,
    ) -> Result<Response<rpc::RootResource>, Status> {
        let root = self.sessions.current().map(|session| {
            let settings = &session.context.settings;
            Urn::root_stack(&settings.stack, &settings.project).to_string()
        });
        Ok(Response::new(rpc::RootResource { urn: root.unwrap_or_default() }))
    }

    /// The root's URN follows from the names of the stack and the project, so nothing is kept.
    async fn set_root_resource(
        &self,
        _: Request<rpc::RootResource>,
    ) -> Result<Response<()>, Status> {
        Ok(Response::new(()))
    }

    async fn require_pulumi_version(
        &self,
        request: Request<rpc::RequirePulumiVersionRequest>,
    ) -> Result<Response<()>, Status> {
        let range = &request.get_ref().pulumi_version_range;
        match version_range::admits(range, PULUMI_VERSION) {
            Ok(true) => Ok(Response::new(())),
            Ok(false) => Err(Status::failed_precondition(format!(
                "plumb matches Pulumi {PULUMI_VERSION}, which does not satisfy the version range \"{range}\""
            ))),
            Err(cause) => Err(Status::invalid_argument(format!(
                "\"{range}\" is not a version range: {cause}"
            ))),
        }
    }
}

/// Removes Pulumi's color directives, such as `<{%fg 1%}>`.
fn without_colors(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = text.split_once("<{%") {
        let Some((_, after)) = rest.split_once("%}>") else { break };
        plain.push_str(before);
        text = after;
    }
    plain + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_messages_lose_only_their_colors() {
        plumb_fuzz::text(3000, &["<{%fg 1%}>é<{%reset%}> b"], |text| {
            let plain = without_colors(text);
            assert!(plain == text || (text.contains("<{%") && text.contains("%}>")));
            plain != text
        });
    }
}
