//! From a program's registration to the work that it calls for, or to the reason for doing none.

use std::collections::BTreeSet;
use std::sync::Arc;

use plumb_diag::Diagnostic;
use plumb_model::{
    ConstructRequest, Constructed, Event, Registered, Registration, ResourceKind, ResourceOptions,
    SourceMap, Step, StepOp,
};
use plumb_state::{Change, EntryId, Link, ResourceState};
use plumb_value::{PropertyMap, PropertyPath, Urn, Value};

use crate::decide::is_identical;
use crate::identity::{Identity, Standing, urn_of};
use crate::providers::Handler;
use crate::run::{Fallible, Halt, Run};
use crate::{Abilities, Call, ProviderCall};

/// One resource being brought in line with the program.
#[derive(Clone)]
pub(crate) struct Job {
    /// The entry that the program asks for, with its unchecked inputs and no outputs.
    pub goal: ResourceState,
    pub old: Option<EntryId>,
    pub alias: Option<Urn>,
    pub handler: Handler,
    pub options: ResourceOptions,
    pub source: SourceMap,
}

impl Job {
    /// Makes the old entry, and all that refers to it, follow an alias.
    pub fn rename(&self) -> Option<Change> {
        self.alias.clone().map(|from| Change::Rename { from, to: self.goal.urn.clone() })
    }

    pub fn error(&self, message: String) -> Diagnostic {
        Diagnostic::error(message).on(&self.goal.urn).at(self.source.declaration.clone())
    }
}

pub(crate) fn answer(state: &ResourceState, incomplete: bool) -> Registered {
    Registered {
        urn: state.urn.clone(),
        id: state.id.clone(),
        outputs: (*state.outputs).clone(),
        incomplete,
    }
}

fn nothing_known(urn: Urn) -> Registered {
    Registered { urn, id: None, outputs: PropertyMap::new(), incomplete: true }
}

impl Run {
    pub async fn register(&self, mut registration: Box<Registration>) -> Fallible<Registered> {
        self.proceed()?;
        self.registry.borrow().inherit(&mut registration);
        if registration.kind == ResourceKind::RemoteComponent {
            return Box::pin(self.construct(registration)).await;
        }
        // The state keeps no empty list. A new map also frees their memory while this waits.
        let lists = std::mem::take(&mut registration.property_dependencies).into_iter();
        registration.property_dependencies = lists.filter(|(_, urns)| !urns.is_empty()).collect();
        let declared =
            self.registry.borrow_mut().declare(&registration, &self.settings, &self.ledger());
        let identity = declared.map_err(|conflict| self.abort(conflict))?;
        let urn = identity.urn.clone();
        let stored_inputs = self.shed_stored_inputs(&mut registration, &identity);
        let result = async {
            if registration.kind != ResourceKind::Component
                && !registration.type_token.is_provider()
            {
                Box::pin(self.fill_in_provider(&mut registration)).await?;
            }
            // The lease comes first, so that a replacement waits to see what the program now says of it.
            let _lease = match identity.old {
                Some(entry) => Some(self.leases.lock(entry).await),
                None => None,
            };
            let _permit = self.permits.clone().acquire().await;
            if let Some(inputs) = stored_inputs {
                registration.inputs = PropertyMap::clone(&inputs);
            }
            // Boxed, so that the many that wait for a permit carry no room for the work.
            Box::pin(self.converge(registration, identity)).await
        };
        let (standing, response) = match result.await {
            Ok((standing, registered)) => (standing, Ok(registered)),
            // The program goes on and registers the dependents, so that they are not taken for removed.
            Err(Halt) if self.settings.continue_on_error => {
                (Standing::Failed, self.proceed().map(|()| nothing_known(urn.clone())))
            }
            Err(Halt) => (Standing::Failed, Err(Halt)),
        };
        let mut registry = self.registry.borrow_mut();
        registry.settle(&urn, standing);
        if matches!(standing, Standing::Absent | Standing::Failed) {
            registry.withheld.insert(urn);
        }
        response
    }

    /// Most of a large program waits for its turn, and need not do so with a copy of the state.
    fn shed_stored_inputs(
        &self,
        registration: &mut Registration,
        identity: &Identity,
    ) -> Option<Arc<PropertyMap>> {
        let old = self.entry(identity.old?)?;
        is_identical(&old.inputs, &registration.inputs).then(|| {
            registration.inputs = PropertyMap::new();
            Arc::clone(&old.inputs)
        })
    }

    async fn fill_in_provider(&self, registration: &mut Registration) -> Fallible {
        if registration.options.provider.is_none() {
            let Registration { type_token, options, source, .. } = registration;
            let provider =
                self.default_provider(type_token.package(), options.package.as_ref(), source);
            options.provider = Some(provider.await?);
        }
        Ok(())
    }

    async fn converge(
        &self,
        registration: Box<Registration>,
        identity: Identity,
    ) -> Fallible<(Standing, Registered)> {
        self.proceed()?;
        let kind = registration.kind.clone();
        let mut job = self.job_for(*registration, identity);
        self.selection.consider(&job.goal, job.alias.as_ref());
        let missing = self.missing_link(&job.goal, &job.source)?;
        if !self.is_selected(&job, missing.is_some())? {
            return Ok(self.leave_alone(&job));
        }
        if let Some(needed) = missing {
            let message = format!(
                "`{}` depends on '{needed}', which does not exist and is not selected",
                job.goal.urn.name()
            );
            return Err(self.fail(
                job.error(message)
                    .with_hint(format!("add --target '{needed}', or leave this one out too")),
            ));
        }
        let inputs = std::mem::take(Arc::make_mut(&mut job.goal.inputs));
        job.goal.inputs = Arc::new(self.admit(inputs, &job.goal.urn, &job.source).await?);
        self.require_known(&job)?;
        self.require_storable_trigger(&job)?;
        self.gate_declaration(&job)?;
        self.store_extension(&job.goal, job.options.extension.as_ref());
        job.handler = self.handler_for(&job.goal, &job.source).await?;
        if self.refreshes_late() {
            Box::pin(self.refresh_declared(&mut job)).await?;
        }
        if job.alias.is_some() {
            Box::pin(self.move_to_new_type(&mut job)).await?;
        }
        let registered = match kind {
            ResourceKind::External { id } => {
                self.require_storable(&job.goal.inputs, None, &job.goal.urn, &job.source)?;
                Box::pin(self.read_external(&job, id)).await?
            }
            _ => self.decide(&job).await?,
        };
        Ok((Standing::Done, registered))
    }

    fn job_for(&self, registration: Registration, identity: Identity) -> Job {
        let Registration {
            type_token,
            kind,
            mut inputs,
            property_dependencies,
            mut options,
            source,
            ..
        } = registration;
        if let Some(package) = type_token.provided_package() {
            self.package_spec(package, options.package.as_ref()).write_to(&mut inputs);
        }
        let dependencies: BTreeSet<&Urn> =
            options.dependencies.iter().chain(property_dependencies.values().flatten()).collect();
        let texts = |paths: &[PropertyPath]| paths.iter().map(PropertyPath::to_string).collect();
        let mut replacement_trigger = std::mem::take(&mut options.replacement_trigger);
        replacement_trigger.flatten_outputs();
        let mut goal = ResourceState {
            inputs: Arc::new(inputs),
            parent: options.parent.clone(),
            provider: options.provider.clone().filter(|_| !type_token.is_provider()),
            dependencies: dependencies.into_iter().cloned().collect(),
            external: matches!(kind, ResourceKind::External { .. }),
            protect: options.protect == Some(true),
            retain_on_delete: options.retain_on_delete == Some(true),
            additional_secret_outputs: options.additional_secret_outputs.clone(),
            custom_timeouts: options.custom_timeouts,
            import_id: options.import_id.clone().filter(|_| kind == ResourceKind::Custom),
            deleted_with: options.deleted_with.clone(),
            replace_with: options.replace_with.clone(),
            replace_on_changes: texts(&options.replace_on_changes),
            replacement_trigger,
            ignore_changes: texts(&options.ignore_changes),
            hide_diff: texts(&options.hide_diffs),
            property_dependencies,
            ..ResourceState::new(identity.urn, type_token, kind != ResourceKind::Component)
        };
        options.hooks.store_in(&mut goal);
        self.extensions.refer(&mut goal, options.extension.as_ref());
        Job {
            goal,
            old: identity.old,
            alias: identity.alias,
            handler: Handler::None,
            options,
            source,
        }
    }

    /// Checks all that the resource refers to, and returns one that was skipped instead of created.
    fn missing_link(&self, goal: &ResourceState, source: &SourceMap) -> Fallible<Option<Urn>> {
        let mut missing = None;
        for (link, target) in goal.links() {
            let standing = self.registry.borrow().standing(target);
            match standing {
                Some(Standing::Done | Standing::Kept) => {}
                Some(Standing::Absent) => missing = Some(target.clone()),
                Some(Standing::Failed) => {
                    let note =
                        format!("skipped, because `{}` failed or was skipped", target.name());
                    self.report(Diagnostic::info(note).on(&goal.urn));
                    return Err(Halt);
                }
                Some(Standing::Working) | None => {
                    let error = Diagnostic::error(format!(
                        "could not find {} {target}: it has not been registered",
                        link.noun()
                    ));
                    return Err(self.fail_on(&goal.urn, source, error.into()));
                }
            }
            if link == Link::Provider && missing.is_none() {
                self.require_fitting_provider(goal, source)?;
            }
        }
        Ok(missing)
    }

    fn require_fitting_provider(&self, goal: &ResourceState, source: &SourceMap) -> Fallible {
        let Some(reference) = &goal.provider else { return Ok(()) };
        let message = match self.provider_entry(reference) {
            None => format!("unknown provider '{reference}'"),
            Some(provider)
                if goal.custom
                    && goal.extension().is_none()
                    && provider.type_token.provided_package()
                        != Some(goal.type_token.package()) =>
            {
                format!(
                    "`{}` is a {}, which cannot manage a {}",
                    provider.urn.name(),
                    provider.type_token,
                    goal.type_token
                )
            }
            Some(_) => return Ok(()),
        };
        Err(self.fail_on(&goal.urn, source, Diagnostic::error(message).into()))
    }

    fn is_selected(&self, job: &Job, needs_missing: bool) -> Fallible<bool> {
        let urn = &job.goal.urn;
        let old = job.old.and_then(|entry| self.entry(entry));
        if self.only_updates_providers() {
            let is_known = !job.goal.inputs.values().any(Value::contains_unknowns);
            return Ok(urn.is_provider()
                && is_known
                && !needs_missing
                && old.is_none_or(|old| !old.pending_replacement));
        }
        let deleted_by_this_run =
            job.old.is_some_and(|entry| self.registry.borrow().condemned.contains_key(&entry));
        if self.selection.selects(urn) || deleted_by_this_run {
            return Ok(true);
        }
        if self.selection.forces_replacement(urn) && !urn.is_default_provider() {
            let message = format!(
                "--replace names `{}`, but --target or --exclude leaves it out",
                urn.name()
            );
            return Err(self.fail(
                job.error(message).with_hint("use --target-replace to select and replace it"),
            ));
        }
        // The selected resources need these, and none of them changes a real object.
        let only_reads = job.goal.external && old.is_none_or(|old| old.external);
        let always = urn.is_root_stack() || urn.is_provider() || only_reads;
        if always
            && !needs_missing
            && self.settings.selection.excludes.iter().any(|excluded| excluded == urn.as_str())
        {
            let message = "--exclude does not hold for providers, reads and the stack itself, which always take part";
            self.report(Diagnostic::warning(message).on(urn));
        }
        Ok(always && !needs_missing)
    }

    fn leave_alone(&self, job: &Job) -> (Standing, Registered) {
        self.commit(job.rename().into_iter().collect());
        match job.old.and_then(|entry| self.entry(entry)) {
            Some(old) if !old.pending_replacement => {
                self.note_step(Step::new(
                    StepOp::Same,
                    old.urn.clone(),
                    Some(old.clone()),
                    Some(old.clone()),
                ));
                (Standing::Kept, answer(&old, false))
            }
            _ => (Standing::Absent, nothing_known(job.goal.urn.clone())),
        }
    }

    /// Readies a program's values for providers and for the state.
    pub async fn admit(
        &self,
        mut values: PropertyMap,
        urn: &Urn,
        source: &SourceMap,
    ) -> Fallible<PropertyMap> {
        let unhashed = |value: &Value| match value {
            Value::Asset(asset) => asset.hash.is_none(),
            Value::Archive(archive) => archive.hash.is_none(),
            _ => false,
        };
        for (key, value) in &mut values {
            let refuse = |error: Diagnostic| {
                self.fail_on(urn, source, error.for_path(PropertyPath::key(key)).into())
            };
            value.flatten_outputs();
            if let Some(Value::Sealed(sealed)) =
                value.find(&|value| matches!(value, Value::Sealed(_)))
            {
                let cause =
                    sealed.refusal.as_deref().unwrap_or("it holds a secret that was not decrypted");
                return Err(refuse(Diagnostic::error(format!("`{key}` cannot be used: {cause}"))));
            }
            if value.find(&unhashed).is_some() {
                match self.outside.call(Call::HashAssets(std::mem::take(value))).await {
                    Ok(hashed) => *value = hashed,
                    Err(error) => {
                        return Err(error
                            .diagnostics
                            .into_iter()
                            .map(refuse)
                            .last()
                            .unwrap_or(Halt));
                    }
                }
            }
        }
        Ok(values)
    }

    fn require_known(&self, job: &Job) -> Fallible {
        let unknown_input =
            job.goal.inputs.iter().find(|(_, value)| job.goal.custom && value.contains_unknowns());
        let name = match unknown_input {
            _ if self.settings.preview => return Ok(()),
            Some((key, _)) => key,
            None if job.goal.replacement_trigger.contains_unknowns() => "replacementTrigger",
            None => return Ok(()),
        };
        let error = job.error(format!("`{name}` is still unknown, which only a preview allows"));
        Err(self.fail(
            error.with_hint("it comes from a resource that failed or that this run leaves out"),
        ))
    }

    async fn construct(&self, mut registration: Box<Registration>) -> Fallible<Registered> {
        self.fill_in_provider(&mut registration).await?;
        let (urn, source) = (urn_of(&registration, &self.settings), registration.source.clone());
        let provider = registration.options.provider.clone();
        let can_build =
            provider.as_ref().is_some_and(|provider| self.provider_entry(provider).is_some());
        let mut probe = ResourceState {
            provider,
            ..ResourceState::new(urn.clone(), registration.type_token.clone(), true)
        };
        self.extensions.refer(&mut probe, registration.options.extension.as_ref());
        let handler = if can_build {
            self.handler_for(&probe, &source).await?
        } else {
            Handler::Unconfigured
        };
        let Handler::Instance(instance) = handler else {
            // Its children stay unknown, and must not be taken for removed.
            registration.kind = ResourceKind::Component;
            registration
                .options
                .dependencies
                .extend(registration.options.provider.take().map(|provider| provider.urn));
            self.registry.borrow_mut().opaque.insert(urn.clone());
            return Box::pin(self.register(registration)).await.map(|_| nothing_known(urn));
        };
        // The component's code is a program too, whatever the language of the one that uses it.
        self.abilities.set(Abilities { skips_code_on_unknowns: true, ..self.abilities.get() });
        let request =
            ConstructRequest { registration: *registration, preview: self.settings.preview };
        match self.ask(instance, ProviderCall::Construct(Box::new(request))).await {
            Ok(Constructed { urn, outputs }) => {
                Ok(Registered { urn, id: None, outputs, incomplete: self.settings.preview })
            }
            Err(error) => Err(self.fail_on(&urn, &source, error.diagnostics)),
        }
    }

    pub async fn register_outputs(&self, urn: &Urn, outputs: PropertyMap) -> Fallible {
        let standing = self.registry.borrow().standing(urn);
        match standing {
            Some(Standing::Done) => {}
            Some(Standing::Kept | Standing::Absent | Standing::Failed) => return Ok(()),
            Some(Standing::Working) | None => {
                return Err(self.fail(Diagnostic::error(format!(
                    "outputs were given for {urn}, which is not registered"
                ))));
            }
        }
        let mut outputs = self.admit(outputs, urn, &SourceMap::default()).await?;
        let Some((entry, old)) = self.live(urn) else {
            return Ok(());
        };
        if old.custom {
            // Its outputs are its provider's to give.
            return Ok(());
        }
        self.require_storable(&outputs, Some(&old.outputs), urn, &SourceMap::default())?;
        self.gate_outputs(urn, &outputs)?;
        if !self.settings.preview {
            // What a skipped or failed resource would have given stays as it was.
            outputs.retain(|key, value| {
                !value.contains_unknowns()
                    || old.outputs.get(key).map(|kept| value.clone_from(kept)).is_some()
            });
        }
        let new = Arc::new(ResourceState {
            outputs: Arc::new(crate::marks::mark_outputs(outputs, &old)),
            ..(*old).clone()
        });
        if new != old {
            self.commit(vec![Change::Set(entry, Arc::clone(&new))]);
        }
        let is_new = self.registry.borrow().created.contains_key(&entry);
        let (op, old) = if is_new { (StepOp::Create, None) } else { (StepOp::Same, Some(old)) };
        self.emit(Event::Outputs(Arc::new(Step::new(
            op,
            urn.clone(),
            old,
            Some(Arc::clone(&new)),
        ))));
        self.run_component_hooks(&new).await;
        Ok(())
    }
}
