//! The `import` command: adopts objects with no program, and deletes nothing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt, stream};
use plumb_diag::{Diagnostic, Severity};
use plumb_model::{CheckRequest, ImportSpec, Registration, ResourceKind, SourceMap, Step, StepOp};
use plumb_state::ResourceState;
use plumb_value::{PropertyMap, ProviderRef, ROOT_STACK_TYPE, TypeToken, Urn};

use crate::ProviderCall;
use crate::providers::Handler;
use crate::run::{Fallible, Halt, Run};

/// The first resource that manages each object, by its type and ID.
#[derive(Default)]
struct Managers(RefCell<BTreeMap<(TypeToken, String), Urn>>);

impl Managers {
    /// Enters the resource, unless its object has a manager: then it returns that.
    fn enter(&self, state: &ResourceState) -> Option<Urn> {
        let id = state.id.clone().filter(|_| state.custom && !state.external)?;
        match self.0.borrow_mut().entry((state.type_token.clone(), id)) {
            Entry::Occupied(first) => Some(first.get().clone()),
            Entry::Vacant(place) => {
                place.insert(state.urn.clone());
                None
            }
        }
    }
}

impl Run {
    pub async fn import_all(&self, specs: &[ImportSpec]) -> Fallible {
        let root = self.ensure_root().await?;
        let managers = Managers::default();
        self.ledger().entries().for_each(|(_, state)| drop(managers.enter(state)));
        let mut waiting: Vec<&ImportSpec> = specs.iter().collect();
        while !waiting.is_empty() {
            let has_parent = |spec: &&ImportSpec| {
                spec.parent.as_ref().is_none_or(|parent| self.ledger().live(parent).is_some())
            };
            let (ready, rest): (Vec<_>, Vec<_>) = waiting.into_iter().partition(has_parent);
            self.proceed()?;
            if ready.is_empty() {
                let orphans =
                    rest.iter().filter_map(|spec| Some((&spec.name, spec.parent.as_ref()?)));
                orphans.for_each(|(name, parent)| {
                    _ = self
                        .fail(Diagnostic::error(format!("unknown parent '{parent}' for `{name}`")))
                });
                return Err(Halt);
            }
            let import = |spec| self.import_one(spec, &root, &managers).map(drop);
            stream::iter(ready).for_each_concurrent(self.parallel(), import).await;
            waiting = rest;
        }
        Ok(())
    }

    async fn ensure_root(&self) -> Fallible<Urn> {
        let root = Urn::root_stack(&self.settings.stack, &self.settings.project);
        match self.live(&root) {
            Some((_, state)) => self.note_step(Step::new(
                StepOp::Same,
                root.clone(),
                Some(Arc::clone(&state)),
                Some(state),
            )),
            None => {
                _ = self
                    .register(Box::new(Registration::new(
                        ROOT_STACK_TYPE,
                        root.name(),
                        ResourceKind::Component,
                    )))
                    .await?
            }
        }
        Ok(root)
    }

    async fn import_one(&self, spec: &ImportSpec, root: &Urn, managers: &Managers) -> Fallible {
        self.proceed()?;
        let parent = spec.parent.clone().unwrap_or_else(|| root.clone());
        let urn = Urn::new(
            &self.settings.stack,
            &self.settings.project,
            Some(&parent),
            spec.type_token.as_str(),
            &spec.name,
        );
        let mut goal = ResourceState::new(urn.clone(), spec.type_token.clone(), spec.id.is_some());
        goal.parent = Some(parent);
        goal.protect = spec.protect && goal.custom;
        if goal.custom {
            goal.provider = Some(self.provider_for_import(spec).await?);
        }
        let job = self.job_from_state(&goal, None).await?;
        let mut state = match &spec.id {
            Some(id) => self.read_for_import(&job, id).await,
            None => Ok(goal),
        }
        .map_err(|Halt| {
            self.note_failed(Step::new(
                StepOp::Import,
                urn.clone(),
                None,
                Some(Arc::new(job.goal.clone())),
            ))
        })?;
        if let Some(unknown) = spec.properties.iter().find(|name| !state.inputs.contains_key(*name))
        {
            let warning =
                Diagnostic::warning(format!("the provider returned no input `{unknown}`")).on(&urn);
            self.report(warning.suggesting(unknown, state.inputs.keys()));
        }
        if !spec.properties.is_empty() {
            Arc::make_mut(&mut state.inputs)
                .retain(|key, _| spec.properties.contains(key) || key.starts_with("__"));
        }
        self.warn_if_invalid(&job.handler, &state).await;
        self.proceed()?;
        match self.live(&urn) {
            Some((_, same)) if same.id == state.id && !same.external => {
                self.note_step(Step::new(StepOp::Same, urn, Some(Arc::clone(&same)), Some(same)));
            }
            Some(_) => {
                return Err(self.fail(
                    job.error(format!("resource '{urn}' already exists"))
                        .with_hint("choose another name"),
                ));
            }
            None => {
                self.warn_if_managed(&state, managers);
                self.note_step(Step::new(
                    StepOp::Import,
                    urn,
                    None,
                    Some(self.install(&job, state, None)),
                ));
            }
        }
        Ok(())
    }

    /// A default provider that exists is used as it is, since changing it could replace resources.
    async fn provider_for_import(&self, spec: &ImportSpec) -> Fallible<ProviderRef> {
        if let Some(provider) = &spec.provider {
            return Ok(provider.clone());
        }
        let package = self.package_spec(spec.type_token.package(), spec.package.as_ref());
        let (type_token, name) =
            (TypeToken::provider_of(package.package()), package.default_provider_name());
        let urn = Urn::new(
            &self.settings.stack,
            &self.settings.project,
            None,
            type_token.as_str(),
            &name,
        );
        let existing = self.ledger().live(&urn).map(|(_, provider)| provider.provider_ref());
        match existing {
            Some(provider) => Ok(provider),
            None => {
                let source = SourceMap::default();
                self.default_provider(spec.type_token.package(), spec.package.as_ref(), &source)
                    .await
            }
        }
    }

    async fn warn_if_invalid(&self, handler: &Handler, state: &ResourceState) {
        let Handler::Instance(instance) = handler else { return };
        let request = CheckRequest {
            urn: state.urn.clone(),
            old_inputs: Some(Arc::clone(&state.inputs)),
            inputs: Arc::clone(&state.inputs),
            random_seed: self.seed("name", &state.urn),
        };
        if let Err(error) = self.ask::<PropertyMap>(*instance, ProviderCall::Check(request)).await {
            for mut failure in error.diagnostics {
                failure.severity = Severity::Warning;
                self.report(
                    failure.on(&state.urn).with_hint(
                        "the import goes ahead; edit the generated code before using it",
                    ),
                );
            }
        }
    }

    fn warn_if_managed(&self, state: &ResourceState, managers: &Managers) {
        if let Some(twin) = managers.enter(state) {
            let warning = format!(
                "`{}` has the same type and ID; deleting either may delete the object of both",
                twin.name()
            );
            self.report(Diagnostic::warning(warning).on(&state.urn));
        }
    }
}
