//! One provider instance: its package, its configuration and its cancellation.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_drift::{Profile, RuleSet};
use plumb_model::ProviderResult;
use plumb_ports::Log;
use plumb_value::{PropertyMap, PropertyPath, Redactor, Urn, Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::compare::is_zero;
use super::reconcile::{decodable, reconcile};
use super::{Lookup, Managed, drift_rules, fill_defaults, marked, plain, shape, validate};
use crate::context::USUAL_TIMEOUT;
use crate::model::{Field, Kind, Structure};
use crate::package::{Behaviour, Member};
use crate::{
    Component, Context, Data, Description, Error, Package, Protocol, Provider, RawResource, Result,
};

/// Reads an environment variable.
pub(crate) type Environment = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

pub(crate) struct Session<P> {
    pub package: Package<P>,
    pub protocol: Protocol,
    pub settings: Structure,
    pub provider: OnceLock<P>,
    pub environment: Environment,
    pub cancelled: CancellationToken,
    /// Those of the configuration.
    secrets: OnceLock<Redactor>,
}

pub(crate) enum Target<'a, P> {
    Typed(Managed<'a, P>),
    /// With its description and fields, if the package lists it.
    Raw(&'a dyn RawResource<P>, Option<(&'a Description, &'a Structure)>),
}

impl<P: Provider> Session<P> {
    pub fn new(protocol: Protocol) -> Self {
        Session {
            package: P::package(),
            protocol,
            settings: P::Config::kind().root(protocol),
            provider: OnceLock::new(),
            environment: Box::new(|_| None),
            cancelled: CancellationToken::new(),
            secrets: OnceLock::new(),
        }
    }

    pub fn provider(&self) -> Result<&P> {
        self.provider
            .get()
            .ok_or_else(|| Error::new("the provider's configuration is not known yet"))
    }

    pub fn context(&self, log: &Log, urn: Option<&Urn>, timeout: Option<Duration>) -> Context {
        Context {
            protocol: self.protocol,
            log: log.clone(),
            urn: urn.cloned(),
            is_import: false,
            changed: OnceLock::new(),
            declared: OnceLock::new(),
            ailment: OnceLock::new(),
            attempts: self.package.read_attempts,
            started: Instant::now(),
            timeout: timeout.unwrap_or(USUAL_TIMEOUT),
            cancelled: self.cancelled.clone(),
            redactor: Mutex::new(self.secrets.get().cloned().unwrap_or_default()),
            saved: Mutex::default(),
        }
    }

    fn find<'a, B>(
        &self,
        members: &'a [Member<B>],
        name: &str,
    ) -> Result<&'a Member<B>, Diagnostic> {
        let name_of = |member: &Member<B>| self.package.name_of(member, self.protocol);
        members.iter().find(|member| name_of(member) == name).ok_or_else(|| {
            Diagnostic::error(format!("the package `{}` has no `{name}`", self.package.name))
                .suggesting(name, members.iter().map(name_of).collect::<Vec<_>>())
        })
    }

    pub fn resource<'a>(&'a self, name: &'a str) -> Result<Target<'a, P>, Diagnostic> {
        let member = match (self.find(&self.package.resources, name), &self.package.other_resources)
        {
            (Err(_), Some(raw)) => return Ok(Target::Raw(&**raw, None)),
            (found, _) => found?,
        };
        let (description, root) = (&member.description, member.root(self.protocol));
        let operations = match &member.behaviour {
            Behaviour::Raw(raw) => return Ok(Target::Raw(&**raw, Some((description, root)))),
            Behaviour::Typed(operations) => &**operations,
        };
        let token = self.package.token(description.name);
        let profile = member.profile.get_or_init(|| {
            // `verify` reports rules that do not parse.
            let text = format!("[{}]", drift_rules(&token, description, root));
            let rules = RuleSet::from_mapping(self.package.name, text.into()).unwrap_or_default();
            let mut profile = Profile::with_rules(rules).with_exact_state();
            profile.shape = Some(Arc::new(shape(root)));
            profile
        });
        Ok(Target::Typed(Managed {
            session: self,
            name,
            token,
            root,
            description,
            profile,
            operations,
            ignore_changes: &[],
        }))
    }

    pub fn component(&self, name: &str) -> Result<&Member<Box<dyn Component<P>>>, Diagnostic> {
        self.find(&self.package.components, name)
    }

    pub fn data_source(&self, name: &str) -> Result<&Member<Box<dyn Lookup<P>>>, Diagnostic> {
        self.find(&self.package.data_sources, name)
    }

    /// The lookup's whole struct, with the arguments as they were written.
    pub async fn look_up(
        &self,
        name: &str,
        arguments: &PropertyMap,
        cx: &Context,
    ) -> ProviderResult<Value> {
        let member = self.data_source(name)?;
        let (root, mut arguments) = (member.root(self.protocol), arguments.clone());
        fill_defaults(root, &mut arguments);
        cx.learn(&marked(root, arguments.clone().into(), &[]).into());
        let mut problems = validate(root, name, &arguments.clone().into());
        problems.retain(Diagnostic::is_error);
        if !problems.is_empty() {
            return Err(problems.into());
        }
        let (provider, arguments) = (self.provider()?, plain(&arguments));
        let known = decodable(root, &arguments);
        let found = cx.retry(|| member.behaviour.read(&known, provider, cx)).await?;
        Ok(reconcile(root, &found, &arguments))
    }

    /// The settings that were given, else those of the environment, else the defaults.
    fn gather(&self, given: &PropertyMap) -> PropertyMap {
        let mut settings = given.clone();
        for field in &self.settings.fields {
            let is_blank =
                |value: &Value| value.reveal().is_null() || value.reveal().as_str() == Some("");
            let value = settings.remove(field.name).filter(|value| !is_blank(value));
            let inherited = || (self.environment)(field.env?).map(Value::from);
            if let Some(value) = value.or_else(inherited).filter(|value| !is_blank(value)) {
                settings.insert(field.name.into(), from_text(&field.kind, value));
            }
        }
        fill_defaults(&self.settings, &mut settings);
        settings
    }

    /// Unless `is_final`, a setting may be missing: Terraform validates before it has variables.
    pub fn check_settings(
        &self,
        given: &PropertyMap,
        is_final: bool,
    ) -> (PropertyMap, Diagnostics) {
        let mut settings = self.gather(given);
        let mut problems = Diagnostics::default();
        for field in self.settings.fields.iter().filter(|field| self.is_needed(field)) {
            if !settings.contains_key(field.name) {
                problems.extend(is_final.then(|| self.missing(field)));
                settings.insert(field.name.into(), Value::Unknown);
            }
        }
        problems.extend(validate(&self.settings, self.package.name, &settings.clone().into()));
        (settings, problems)
    }

    fn is_needed(&self, field: &Field) -> bool {
        field.required || (field.env.is_some() && !field.is_optional_type)
    }

    fn missing(&self, field: &Field) -> Diagnostic {
        let key = match self.protocol {
            Protocol::Pulumi => format!("{}:{}", self.package.name, field.name),
            Protocol::Terraform => field.terraform.to_owned(),
        };
        let variable = field.env.map(|name| format!(", or the environment variable {name}"));
        let variable = variable.unwrap_or_default();
        Diagnostic::error(format!("the provider needs the setting `{key}`{variable}"))
            .for_path(PropertyPath::key(field.name))
    }

    /// With an unknown setting it stays unconfigured, which is enough for plans.
    pub async fn configure(&self, given: &PropertyMap, cx: &Context) -> ProviderResult<()> {
        let (settings, mut problems) = self.check_settings(given, true);
        cx.learn(&marked(&self.settings, settings.clone().into(), &[]).into());
        problems.retain(Diagnostic::is_error);
        if !problems.is_empty() {
            return Err(problems.into());
        }
        let settings = plain(&settings);
        if !settings.contains_unknowns() && self.provider.get().is_none() {
            let config = P::Config::from_value(&decodable(&self.settings, &settings))?;
            _ = self.secrets.set(cx.known_secrets());
            _ = self.provider.set(P::configure(config, cx).await?);
        }
        Ok(())
    }
}

/// The environment, and Pulumi's SDKs, give every setting as text.
fn from_text(kind: &Kind, value: Value) -> Value {
    let parsed = match (kind, value.reveal().as_str()) {
        (Kind::Text(_) | Kind::Choice(_), _) | (_, None) => None,
        (_, Some(text)) => serde_json::from_str(text).ok().as_ref().map(json::from_plain),
    };
    match (kind, parsed) {
        (Kind::Bool, Some(number @ Value::Number(_))) => Value::Bool(!is_zero(kind, &number)),
        (_, Some(parsed)) => parsed.secret_if(value.is_secret()),
        (_, None) => value,
    }
}
