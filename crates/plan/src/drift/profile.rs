//! Rules and shapes, each fetched once and only when a verdict depends on it.

use std::sync::Arc;

use plumb_classify::{Guide, check_rules, shape_of};
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_drift::{Profile, RuleSet, Shape, TypeRules};
use plumb_model::{Operation, PackageSpec};
use plumb_schema::PackageSchema;
use plumb_state::ResourceState;
use plumb_value::TypeToken;

use crate::providers::Instance;
use crate::run::{Fallible, Run};
use crate::sync::Memo;
use crate::{Answer, Errand, ProviderKey};

pub(super) struct Profiles {
    rules: Memo<ProviderKey, Fallible<RuleSet>>,
    plain: Memo<(ProviderKey, TypeToken), Fallible<Arc<Profile>>>,
    shaped: Memo<(ProviderKey, TypeToken), Arc<Profile>>,
}

impl Default for Profiles {
    fn default() -> Self {
        Profiles { rules: Memo::new(), plain: Memo::new(), shaped: Memo::new() }
    }
}

impl Run {
    pub(super) fn classifies(&self) -> bool {
        !self.settings.drift.disabled
    }

    pub(super) fn guide<'a>(&'a self, profile: &'a Profile, state: &ResourceState) -> Guide<'a> {
        Guide::new(&self.settings.drift, profile, state.type_token.as_str(), state.urn.name())
    }

    /// Refuses the project's rules that their package's schema cannot have.
    pub async fn check_rules(&self) -> Fallible {
        let uses_rules = matches!(self.settings.operation, Operation::Update | Operation::Refresh);
        if !uses_rules || !self.classifies() || !self.abilities.get().errands {
            return Ok(());
        }
        let mut errors = Vec::new();
        for item in self.settings.drift.types.iter() {
            errors.extend(self.faults_of(item).await);
        }
        self.refuse_all(errors)
    }

    /// The program may be about to move to another version, so either schema will do.
    async fn faults_of(&self, item: &TypeRules) -> Diagnostics {
        let name = item.package();
        let deployed = |state: &ResourceState| {
            let package = state.type_token.provided_package().filter(|package| *package == name)?;
            PackageSpec::read_from(package, &state.inputs).ok()
        };
        let stored = self.ledger().entries().find_map(|(_, state)| deployed(state));
        let stored = stored.filter(|_| !self.settings.packages.contains_key(name));
        let mut first = None;
        for package in stored.into_iter().chain([self.package_spec(name, None).into_owned()]) {
            let faults = match self.schema(package).await {
                Ok(schema) => check_rules(item, &*schema),
                Err(errors) => {
                    let message = format!(
                        "cannot check the drift rules for `{}`: {errors}",
                        item.type_token.value
                    );
                    let error = Diagnostic::error(message).at(item.type_token.span.clone());
                    error
                        .suggesting(
                            name,
                            self.known_packages().iter().filter(|known| *known != name),
                        )
                        .into()
                }
            };
            if faults.is_empty() {
                return faults;
            }
            first.get_or_insert(faults);
        }
        first.unwrap_or_default()
    }

    fn known_packages(&self) -> Vec<String> {
        let ledger = self.ledger();
        let deployed =
            ledger.entries().filter_map(|(_, state)| state.type_token.provided_package());
        deployed.map(str::to_owned).chain(self.settings.packages.keys().cloned()).collect()
    }

    async fn schema(&self, package: PackageSpec) -> Result<Arc<dyn PackageSchema>, Diagnostics> {
        match self.outside.send_on(Errand::Schema(Box::new(package))).await? {
            Answer::Schema(schema) => Ok(schema.0),
            _ => Err(Diagnostic::error("the provider has no schema").into()),
        }
    }

    pub(super) async fn schema_for(&self, state: &ResourceState) -> Option<Arc<dyn PackageSchema>> {
        // The schema of an extension's provider lacks the extension's types.
        let provider = state.provider.as_ref().filter(|_| state.extension().is_none())?;
        let provider = self.provider_entry(provider)?;
        self.schema(PackageSpec::read_from(state.type_token.package(), &provider.inputs).ok()?)
            .await
            .ok()
    }

    /// With a shape only if the provider has one at hand, or rules apply.
    pub(super) async fn profile(
        &self,
        instance: Instance,
        state: &ResourceState,
    ) -> Fallible<Arc<Profile>> {
        let describe = || async {
            let errand = Errand::Profile(instance.key, state.type_token.clone());
            if let Ok(Answer::Profile(profile)) = self.outside.send_on(errand).await {
                return Ok(profile);
            }
            let rules = self
                .drift
                .profiles
                .rules
                .get_or(&instance.key, || self.provider_rules(instance, state))
                .await?;
            Ok(Arc::new(Profile::with_rules(rules)))
        };
        let profile = self
            .drift
            .profiles
            .plain
            .get_or(&(instance.key, state.type_token.clone()), describe)
            .await?;
        Ok(if self.guide(&profile, state).has_rules() {
            self.shaped(instance, state, &profile).await
        } else {
            profile
        })
    }

    /// This may load the package's schema. Without one, every output counts as an input.
    pub(super) async fn shaped(
        &self,
        instance: Instance,
        state: &ResourceState,
        profile: &Arc<Profile>,
    ) -> Arc<Profile> {
        if profile.shape.is_some() {
            return Arc::clone(profile);
        }
        let load = || async {
            let schema = self.schema_for(state).await;
            let resource =
                schema.and_then(|schema| schema.resource(state.type_token.as_str()).ok()?);
            let mut shaped = Profile::clone(profile);
            shaped.shape =
                Some(Arc::new(resource.map_or(Shape::Any, |resource| shape_of(&resource))));
            Arc::new(shaped)
        };
        self.drift.profiles.shaped.get_or(&(instance.key, state.type_token.clone()), load).await
    }

    async fn provider_rules(&self, instance: Instance, state: &ResourceState) -> Fallible<RuleSet> {
        let Ok(Answer::Mapping(data)) =
            self.outside.send_on(Errand::DriftRules(instance.key)).await
        else {
            return Ok(RuleSet::default());
        };
        let package = state.type_token.package();
        let rules = RuleSet::from_mapping(package, data).unwrap_or_else(|errors| {
            // Some providers give the same answer whatever the key.
            let first = errors.first().map(|error| error.message.as_str()).unwrap_or_default();
            self.report(Diagnostic::warning(format!(
                "the drift rules of the provider `{package}` are not used: {first}"
            )));
            RuleSet::default()
        });
        if rules.types.is_empty() {
            return Ok(rules);
        }
        let Some(schema) = self.schema_for(state).await else { return Ok(rules) };
        let is_dropped = |item: &TypeRules| {
            let mut own = self.settings.drift.types.iter().filter(|own| !own.inherit);
            own.any(|own| own.names(&item.type_token.value) || item.names(&own.type_token.value))
        };
        let faults = rules
            .types
            .iter()
            .filter(|item| !is_dropped(item))
            .flat_map(|item| check_rules(item, &*schema));
        self.refuse_all(faults.map(|mut fault| {
            fault.message =
                format!("a drift rule of the provider `{package}` is wrong: {}", fault.message);
            let way_on =
                "`inherit: false` in an item of `plumb.drift` drops its rules for that type";
            fault.hint = Some(
                fault
                    .hint
                    .iter()
                    .map(String::as_str)
                    .chain([way_on])
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
            fault
        }))?;
        Ok(rules)
    }
}
