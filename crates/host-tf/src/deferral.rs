//! A provider's "not yet": what it is asked about needs something that does not exist so far.

use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_proto::tfplugin6::{self as wire, deferred::Reason};
use prost::Message;

use crate::calls::Calls;
use crate::plugin::{Method, Plugin};

pub(crate) const MAY_DEFER: Option<wire::ClientCapabilities> =
    Some(wire::ClientCapabilities { deferral_allowed: true, write_only_attributes_allowed: true });

/// What to do when an answer is deferred.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Go on without it, as a preview can.
    Wait,
    /// Ask a new process, and then go on without it.
    Retry,
    /// Ask a new process, and then fail.
    Insist,
}

impl Patience {
    pub(crate) fn in_preview(is_preview: bool) -> Self {
        if is_preview { Patience::Wait } else { Patience::Insist }
    }
}

pub(crate) trait Deferrable: Message + Default + 'static {
    fn verdict(&self) -> (Option<wire::Deferred>, &[wire::Diagnostic]);
}

macro_rules! deferrable {
    ($($call:ident),*) => {$(
        impl Deferrable for wire::$call::Response {
            fn verdict(&self) -> (Option<wire::Deferred>, &[wire::Diagnostic]) {
                (self.deferred, &self.diagnostics)
            }
        }
    )*};
}

deferrable!(plan_resource_change, read_data_source, open_ephemeral_resource);

impl Calls<'_> {
    /// The answer and the process that gave it; `None` if it is deferred and can wait.
    pub(crate) async fn ask<A: Deferrable>(
        self,
        method: Method,
        request: impl Message + Clone + 'static,
        patience: Patience,
    ) -> Result<Option<(A, Arc<Plugin>)>, Diagnostics> {
        let mut plugin = self.host.plugin();
        let mut reply: A = plugin.call(method, request.clone()).await?;
        if reply.verdict().0.is_some() && patience != Patience::Wait {
            self.host.restart(&plugin).await?;
            plugin = self.host.plugin();
            reply = plugin.call(method, request).await?;
        }
        let (Some(deferred), reported) = reply.verdict() else { return Ok(Some((reply, plugin))) };
        self.report(reported)?;
        let cause = match deferred.reason() {
            Reason::AbsentPrereq => "something that it needs does not exist",
            Reason::ResourceConfigUnknown => "some of its inputs are not known",
            Reason::ProviderConfigUnknown => "the provider's configuration is not known",
            Reason::Unknown => "it gives no reason",
        };
        let (label, name) = (&plugin.label, &self.definition.name);
        if patience == Patience::Insist {
            let message = format!("the Terraform provider {label} still defers `{name}`: {cause}");
            let hint = "create what it needs in this stack and list that in `dependsOn`, or run `up` again once it exists";
            return Err(Diagnostic::error(message).with_hint(hint).into());
        }
        self.warn(Diagnostic::warning(format!(
            "the Terraform provider {label} defers `{name}` to the update, so its values are unknown: {cause}"
        )));
        Ok(None)
    }
}
