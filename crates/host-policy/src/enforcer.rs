//! Holds a run to its policy packs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use futures_util::future::{join_all, try_join_all};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_display::policy::{self as shown, Finding, Remediation, Subject, Tally, Violation};
use plumb_model::{Inspected, Verdict};
use plumb_ports::{Policy, RunContext};
use plumb_proto::pulumirpc as rpc;
use plumb_state::ResourceState;
use plumb_value::{Redactor, Urn};

use crate::analyzer::Analyzer;
use crate::description::{Kind, Level};
use crate::{Pack, remediation, request};

/// The packs start anew for each preview and update, since they learn which it is as they start.
pub struct Enforcer {
    packs: Vec<Pack>,
    tags: BTreeMap<String, String>,
    running: Mutex<Arc<[Running]>>,
    found: Mutex<Found>,
}

struct Running {
    analyzer: Analyzer,
    pack: Arc<shown::Pack>,
    /// The names of the policies that are not disabled.
    for_resources: Vec<String>,
    for_stack: Vec<String>,
    remediates: bool,
}

#[derive(Default)]
struct Found {
    unread: Vec<Finding>,
    /// By resource, pack, policy and message: a resource that is replaced is inspected twice.
    told: BTreeSet<(Urn, Arc<shown::Pack>, String, Option<String>)>,
}

impl Enforcer {
    /// `tags` are the stack's. Remediations are applied in the order of the packs.
    pub fn new(packs: Vec<Pack>, tags: BTreeMap<String, String>) -> Self {
        Enforcer { packs, tags, running: Mutex::default(), found: Mutex::default() }
    }

    /// What has been found since the last call.
    pub fn take_findings(&self) -> Vec<Finding> {
        std::mem::take(&mut self.found().unread)
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn running(&self) -> MutexGuard<'_, Arc<[Running]>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn start(&self, pack: &Pack, context: &RunContext) -> Result<Running, Diagnostics> {
        let analyzer = Analyzer::start(pack, &context.settings, &context.log).await?;
        analyzer.introduce(&context.settings, &self.tags).await?;
        let description = analyzer.describe(pack).await?;
        let faults = pack.config.check(&description);
        if faults.has_errors() {
            return Err(faults);
        }
        faults.into_iter().for_each(|warning| context.log.report(warning));
        let resolved = pack.config.resolve(&description);
        if description.supports_config {
            analyzer.configure(&resolved).await?;
        }
        let active = |kind| {
            let policies = description.policies.iter();
            let policies = policies.filter(|(name, policy)| {
                resolved[*name].0 != Level::Disabled && policy.kind.is_none_or(|own| own == kind)
            });
            policies.map(|(name, _)| name.clone()).collect()
        };
        Ok(Running {
            analyzer,
            for_resources: active(Kind::Resource),
            for_stack: active(Kind::Stack),
            remediates: resolved.values().any(|(level, _)| *level == Level::Remediate),
            pack: Arc::new(shown::Pack {
                name: description.name,
                version: description.version,
                path: pack.is_local.then(|| pack.label.clone()),
            }),
        })
    }

    /// Leaves the remediated inputs in `resource`.
    async fn remediate(
        &self,
        running: &Running,
        resource: &mut Inspected,
    ) -> Result<(), Diagnostic> {
        let mut reply = rpc::RemediateResponse::default();
        if running.remediates {
            let request = request::for_resource(resource, &resource.state.inputs)?;
            reply = running.analyzer.remediate(request).await?;
        }
        let acted = reply.remediations.iter().map(|remediation| &remediation.policy_name);
        let subject = Subject::Remediating(resource.state.urn.clone());
        self.tally(running, subject, acted, &reply.not_applicable);
        for rpc::Remediation { policy_name, properties, diagnostic, .. } in reply.remediations {
            if !diagnostic.is_empty() {
                let message = secrets_of([&*resource]).redact(&diagnostic);
                let advice = rpc::AnalyzeDiagnostic { policy_name, message, ..Default::default() };
                self.violation(running, resource, advice);
                continue;
            }
            let before = resource.state.clone();
            let inputs = remediation::apply(&before.inputs, properties.as_deref())?;
            if inputs == *before.inputs {
                continue;
            }
            resource.state = Arc::new(ResourceState { inputs: inputs.into(), ..(*before).clone() });
            let (pack, after, mut found) =
                (running.pack.clone(), resource.state.clone(), self.found());
            if found.told.insert((after.urn.clone(), pack.clone(), policy_name.clone(), None)) {
                let remediation = Remediation { pack, policy: policy_name, before, after };
                found.unread.push(Finding::Remediation(remediation));
            }
        }
        Ok(())
    }

    /// Tells of a reply's violations, and returns whether any is mandatory. One that names no
    /// resource of `resources` is shown on `default`.
    fn judge(
        &self,
        running: &Running,
        reply: rpc::AnalyzeResponse,
        subject: Subject,
        (resources, default): (&[Inspected], &Inspected),
    ) -> bool {
        let failed = reply.diagnostics.iter().map(|violation| &violation.policy_name);
        self.tally(running, subject, failed, &reply.not_applicable);
        if reply.diagnostics.is_empty() {
            return false;
        }
        let secrets = secrets_of(resources);
        let by_urn: BTreeMap<_, _> =
            resources.iter().map(|it| (it.state.urn.as_str(), it)).collect();
        let mut blocked = false;
        for mut violation in reply.diagnostics {
            violation.message = secrets.redact(&violation.message);
            let resource = by_urn.get(violation.urn.as_str()).copied().unwrap_or(default);
            blocked |= self.violation(running, resource, violation);
        }
        blocked
    }

    /// What a remediation has not mended is as bad as if its policy were mandatory.
    fn violation(
        &self,
        running: &Running,
        resource: &Inspected,
        found: rpc::AnalyzeDiagnostic,
    ) -> bool {
        let level = Level::from_wire(found.enforcement_level);
        let is_mandatory = matches!(level, Level::Mandatory | Level::Remediate);
        let severity = match found.severity() {
            rpc::PolicySeverity::Unspecified => None,
            rpc::PolicySeverity::Low => Some("low"),
            rpc::PolicySeverity::Medium => Some("medium"),
            rpc::PolicySeverity::High => Some("high"),
            rpc::PolicySeverity::Critical => Some("critical"),
        };
        let (pack, policy, message) = (running.pack.clone(), found.policy_name, found.message);
        let key = (resource.state.urn.clone(), pack.clone(), policy.clone(), Some(message.clone()));
        let mut all = self.found();
        if all.told.insert(key) {
            let (span, resource) = (resource.source.declaration.clone(), resource.state.clone());
            let violation =
                Violation { pack, policy, resource, span, is_mandatory, severity, message };
            all.unread.push(Finding::Violation(violation));
        }
        is_mandatory
    }

    fn tally<'a>(
        &self,
        running: &Running,
        subject: Subject,
        failed: impl Iterator<Item = &'a String>,
        not_applicable: &[rpc::PolicyNotApplicable],
    ) {
        let failed: BTreeSet<_> = failed.cloned().collect();
        let skipped: BTreeSet<_> = not_applicable.iter().map(|it| &it.policy_name).collect();
        let all = if matches!(subject, Subject::Stack) {
            &running.for_stack
        } else {
            &running.for_resources
        };
        let passed = all.iter().filter(|name| !failed.contains(*name) && !skipped.contains(name));
        let (pack, passed) = (running.pack.clone(), passed.cloned().collect());
        let tally = Tally { pack, subject, passed, failed: failed.into_iter().collect() };
        self.found().unread.push(Finding::Tally(tally));
    }
}

/// Policies see these in the clear, and may quote them.
fn secrets_of<'a>(resources: impl IntoIterator<Item = &'a Inspected>) -> Redactor {
    let mut secrets = Redactor::default();
    for state in resources.into_iter().flat_map(|it| it.provider.iter().chain([&it.state])) {
        secrets.learn_properties(&state.inputs);
        secrets.learn_properties(&state.outputs);
    }
    secrets
}

#[async_trait]
impl Policy for Enforcer {
    async fn begin(&self, context: &RunContext) -> Result<(), Diagnostics> {
        (*self.running(), *self.found()) = Default::default();
        let (mut running, mut faults) = (Vec::new(), Diagnostics::default());
        for started in join_all(self.packs.iter().map(|pack| self.start(pack, context))).await {
            match started {
                Ok(pack) => running.push(pack),
                Err(more) => faults.extend(more),
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        self.found().unread.extend(running.iter().map(|it| Finding::Loaded(it.pack.clone())));
        *self.running() = running.into();
        Ok(())
    }

    async fn inspect(
        &self,
        mut resource: Inspected,
        _: &RunContext,
    ) -> Result<Verdict, Diagnostics> {
        let (running, original) = (self.running().clone(), resource.state.clone());
        // Every pack judges what all of them have made of it.
        for pack in running.iter() {
            self.remediate(pack, &mut resource).await?;
        }
        let resource = &resource;
        let request = &request::for_resource(resource, &resource.state.inputs)?;
        let blocks = try_join_all(running.iter().map(|pack| async move {
            // A pack with nothing to say is not asked, but still gets its summary.
            let mut reply = rpc::AnalyzeResponse::default();
            if !pack.for_resources.is_empty() {
                reply = pack.analyzer.analyze(request.clone()).await?;
            }
            let subject = Subject::Resource(resource.state.urn.clone());
            Ok::<_, Diagnostic>(self.judge(
                pack,
                reply,
                subject,
                (std::slice::from_ref(resource), resource),
            ))
        }));
        let mut verdict = Verdict::default();
        verdict.blocked = blocks.await?.contains(&true);
        verdict.remediated =
            (!Arc::ptr_eq(&original, &resource.state)).then(|| (*resource.state.inputs).clone());
        Ok(verdict)
    }

    async fn inspect_stack(
        &self,
        resources: Vec<Inspected>,
        context: &RunContext,
    ) -> Result<Verdict, Diagnostics> {
        let (running, mut verdict) = (self.running().clone(), Verdict::default());
        let (silent, judges): (Vec<_>, Vec<_>) =
            running.iter().partition(|pack| pack.for_stack.is_empty());
        for pack in silent {
            self.tally(pack, Subject::Stack, std::iter::empty(), &[]);
        }
        if judges.is_empty() {
            return Ok(verdict);
        }
        let urn = Urn::root_stack(&context.settings.stack, &context.settings.project);
        let root = ResourceState::new(urn.clone(), urn.type_token().into(), false);
        let root = &Inspected::new(root.into(), None);
        let (request, resources) = (&request::for_stack(&resources)?, &resources[..]);
        let blocks = try_join_all(judges.into_iter().map(|pack| async move {
            let reply = pack.analyzer.analyze_stack(request.clone()).await?;
            Ok::<_, Diagnostic>(self.judge(pack, reply, Subject::Stack, (resources, root)))
        }));
        verdict.blocked = blocks.await?.contains(&true);
        Ok(verdict)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_providers_secret_copy_of_the_inputs_hides_no_plain_name() {
        let text = plumb_value::Value::from;
        let inputs = plumb_value::PropertyMap::from([
            ("name".into(), text("shop")),
            ("key".into(), text("quince-88").into_secret()),
        ]);
        let urn = Urn::new("s", "p", None, "a:b:C", "n");
        let mut state = ResourceState::new(urn, "a:b:C".into(), true);
        let copy = plumb_value::Value::Object(inputs.clone()).into_secret();
        (state.inputs, state.outputs) =
            (inputs.into(), Arc::new([("__inputs".into(), copy)].into()));
        let secrets = secrets_of([&Inspected::new(state.into(), None)]);
        assert_eq!(secrets.redact("shop has quince-88"), "shop has [secret]");
    }
}
