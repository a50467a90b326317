//! Create and update: an apply, and the wait that follows it.

use std::time::Duration;

use plumb_diag::Diagnostic;
use plumb_model::{
    Aftermath, CreateRequest, ProviderError, ProviderResult, RemoteObject, UpdateRequest,
};
use plumb_provider_sdk::Context;
use plumb_value::{PropertyMap, PropertyPath};
use serde_json::Value as Json;

use super::compare::overlay;
use super::identity::{Address, Class, annotation, is_switched_on};
use super::remote::{Apply, Remote};
use super::spelling;
use super::stored::Notes;
use super::wait::{Clock, Patience};
use crate::Kubernetes;
use crate::cluster::{Answer, ApiError, Cause};
use crate::replies::unfinished;
use crate::tree;

/// How long a create waits for a kind or a namespace that another resource may be about to bring.
const GRACE: Duration = Duration::from_secs(30);

pub(super) struct Write<'a> {
    pub provider: &'a Kubernetes,
    pub cx: &'a Context,
    /// As they will be once the write is done.
    pub notes: Notes,
    /// As they are before an update.
    pub before: Option<Notes>,
    /// `None` while the name is unknown.
    pub address: Option<Address>,
    ignored: Vec<PropertyPath>,
    timeout: f64,
}

impl<'a> Write<'a> {
    pub fn creating(
        provider: &'a Kubernetes,
        request: &CreateRequest,
        cx: &'a Context,
    ) -> Result<Self, Diagnostic> {
        let class = Class::of(&request.urn, &request.inputs)?;
        let address = Address::declared(class.clone(), &request.inputs);
        let notes = Notes::new(class, &request.inputs);
        Ok(Write {
            provider,
            cx,
            notes,
            before: None,
            address,
            ignored: Vec::new(),
            timeout: request.timeout,
        })
    }

    pub fn updating(
        provider: &'a Kubernetes,
        request: &UpdateRequest,
        cx: &'a Context,
    ) -> Result<Self, Diagnostic> {
        let UpdateRequest { change, timeout, .. } = request;
        let class = Class::of(&change.urn, &change.inputs)?;
        let address = Some(Address::from_id(class.clone(), &change.id)?);
        let before = Notes::stored(class, &change.old_inputs, &change.old_outputs);
        let mut notes = before.clone();
        notes.applied = PropertyMap::clone(&change.inputs);
        spelling::normalize(&notes.class, &mut notes.applied);
        if let Some(manager) = annotation(&change.inputs, "patchFieldManager") {
            notes.manager = manager.to_owned();
        }
        let ignored = change.ignore_changes.clone();
        Ok(Write { provider, cx, notes, before: Some(before), address, ignored, timeout: *timeout })
    }

    pub fn may_take_over(&self) -> bool {
        self.before.is_some()
            || self.notes.class.is_patch
            || self.provider.settings.upsert_existing_objects
    }

    pub fn failure(&self, error: ApiError) -> ApiError {
        let verb = if self.before.is_some() { "update" } else { "create" };
        let object =
            self.address.as_ref().map_or(self.notes.class.kind.clone(), Address::to_string);
        error.doing(format!("{verb} {object}"))
    }

    /// Gives each ignored field the value that it has now.
    pub fn hold_ignored(&mut self, live: &Json) {
        let Some(before) = self.before.as_ref().filter(|_| !self.ignored.is_empty()) else {
            return;
        };
        let mut live = spelling::from_wire(live);
        self.notes.seal(&mut live, &[&before.applied]);
        let mut changes = before.changes(&self.notes.applied, &live);
        changes.retain(|change| self.ignored.iter().any(|path| path.contains(&change.path)));
        overlay(&mut self.notes.applied, changes);
    }

    pub async fn apply(&self, remote: &Remote<'_>, is_dry_run: bool) -> Result<Json, ApiError> {
        let mut manifest = self.notes.applied.clone();
        if !self.may_take_over() {
            // No live object has this version, so one that has just appeared is a conflict.
            tree::set(&mut manifest, &["metadata", "resourceVersion"], "1");
        }
        let is_forced =
            self.provider.settings.enable_patch_force || is_switched_on(&manifest, "patchForce");
        // A preview cannot hand the fields over to a new manager first.
        let notes = self.before.as_ref().filter(|_| is_dry_run).unwrap_or(&self.notes);
        let how = Apply { managers: notes.managers(), is_forced, is_dry_run };
        let Answer { body, warnings } = match remote.apply(manifest, how).await {
            Err(error) if !self.may_take_over() && error.status["reason"] == "Conflict" => {
                return Err(already_exists());
            }
            answer => answer?,
        };
        let is_hidden = |text: &&String| {
            self.provider.settings.suppress_deprecation_warnings && text.contains("deprecated")
        };
        warnings.iter().filter(|text| !is_hidden(text)).for_each(|warning| self.cx.warn(warning));
        Ok(body)
    }

    pub fn outputs(&self, mut live: PropertyMap) -> PropertyMap {
        self.notes
            .settle(&mut live, &Vec::from_iter(self.before.iter().map(|before| &before.applied)));
        self.notes.outputs(live)
    }

    pub async fn run(mut self) -> ProviderResult<RemoteObject> {
        let patience = Patience::of(&self.notes.applied, self.timeout);
        let patience = patience
            .map_err(|(name, why)| Diagnostic::error(format!("`pulumi.com/{name}` {why}")))?;
        let address =
            self.address.clone().ok_or_else(|| Diagnostic::error("the object has no name"))?;
        let mut clock = Clock::start(patience.limit, self.cx);
        let (remote, mut live) = match self.write(&address, &mut clock).await {
            Ok(written) => written,
            Err(error) => {
                let is_in_doubt = error.cause == Cause::Unanswered;
                let aftermath = if is_in_doubt { Aftermath::Unknown } else { Aftermath::Unchanged };
                return Err(ProviderError { aftermath, ..self.failure(error).into() });
            }
        };
        let outcome = patience.until_ready(&remote, &mut live, &mut clock).await;
        let outputs = self.outputs(spelling::from_wire(&live));
        let object =
            RemoteObject { id: Some(remote.address.id()), outputs, ..RemoteObject::default() };
        let Err(problem) = outcome else { return Ok(object) };
        Err(unfinished(object, problem))
    }

    async fn write(
        &mut self,
        address: &Address,
        clock: &mut Clock<'_>,
    ) -> Result<(Remote<'a>, Json), ApiError> {
        loop {
            let (error, awaited, limit) = match Remote::locate(self.provider, address).await? {
                None => (
                    not_served(&address.class),
                    format!("the cluster to serve the kind {}", address.class.kind),
                    Some(GRACE),
                ),
                Some(remote) => match self.attempt(&remote).await {
                    Ok(Some(live)) => return Ok((remote, live)),
                    Ok(None) => {
                        let error = ApiError::new(
                            Cause::Answer(409),
                            "an object of that name is still being deleted",
                        );
                        (error, "an earlier object of that name to be deleted".to_owned(), None)
                    }
                    Err(error) if error.is_not_found() => {
                        let missing = error.status["details"]["name"].as_str();
                        let awaited = missing
                            .map_or("the cluster to serve the kind".into(), |name| {
                                format!("the namespace {name}")
                            });
                        (error, awaited, Some(GRACE))
                    }
                    Err(error) => return Err(error),
                },
            };
            if limit.is_some_and(|limit| clock.elapsed() >= limit)
                || clock.pause(&awaited).await.is_err()
            {
                return Err(error);
            }
        }
    }

    /// `None` while an earlier object of the name is being deleted.
    async fn attempt(&mut self, remote: &Remote<'_>) -> Result<Option<Json>, ApiError> {
        let unsent = |error: ApiError| match error.cause {
            Cause::Unanswered => ApiError { cause: Cause::Unreachable, ..error },
            _ => error,
        };
        if let Some(live) = remote.get().await.map_err(unsent)? {
            let is_going = !live["metadata"]["deletionTimestamp"].is_null();
            if is_going && self.before.is_none() && !self.notes.class.is_patch {
                return Ok(None);
            } else if !self.may_take_over() {
                return Err(already_exists());
            }
            self.hold_ignored(&live);
            self.hand_over(remote, live).await?;
        }
        match self.apply(remote, false).await {
            Err(error @ ApiError { cause: Cause::Unanswered | Cause::Answer(500..), .. })
                if self.before.is_none() =>
            {
                self.look_after(remote, error).await.map(Some)
            }
            outcome => outcome.map(Some),
        }
    }

    async fn hand_over(&self, remote: &Remote<'_>, mut live: Json) -> Result<(), ApiError> {
        const ATTEMPTS: usize = 8;
        let Some(before) = &self.before else { return Ok(()) };
        for attempt in 1.. {
            let Some(entries) = before.managers().handed_over(&live, &self.notes.manager) else {
                break;
            };
            match remote.set_managers(&live, entries).await {
                Err(error) if error.cause == Cause::Answer(409) && attempt < ATTEMPTS => {
                    live = remote.get().await?.unwrap_or_default();
                }
                outcome => return outcome,
            }
        }
        Ok(())
    }

    /// A create whose answer was lost has happened if the object has our new manager.
    async fn look_after(&self, remote: &Remote<'_>, error: ApiError) -> Result<Json, ApiError> {
        let is_ours = |live: &Json| {
            let mut entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
            entries.any(|entry| entry["manager"] == self.notes.manager.as_str())
        };
        match remote.get().await {
            Ok(Some(live)) if is_ours(&live) => Ok(live),
            // A gateway's timeout leaves the request running.
            Ok(_) if error.cause != Cause::Answer(504) => Err(error),
            _ => Err(ApiError { cause: Cause::Unanswered, ..error }),
        }
    }
}

pub(super) fn not_served(class: &Class) -> ApiError {
    ApiError::new(
        Cause::Answer(404),
        format!("the cluster does not serve the kind {} of {}", class.kind, class.api_version),
    )
    .with_hint("check the API version; a custom resource must depend on whatever installs its CRD")
}

pub(super) fn already_exists() -> ApiError {
    ApiError::new(Cause::Answer(409), "it already exists").with_hint(
        "import it, manage some of its fields with a Patch resource, or set `upsertExistingObjects`; \
         a resource that was renamed in the program needs an alias",
    )
}
