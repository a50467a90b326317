//! The provider that the SDK's tests run. It passes requests and answers through as they are, so
//! whatever converges does so by the SDK's doing.

mod parts;
mod service;

use std::collections::BTreeMap;
use std::time::Duration;

use plumb_provider_sdk::{
    Check, Choice, Context, Data, DataSource, Description, Document, Package, Plan, Provider,
    Readiness, Resource, Result, Value, from_wire, to_wire,
};

use self::parts::{Parts, Rack};
use self::service::Service;

pub struct Lab(Service);

#[derive(Data)]
pub struct Config {
    #[field(env = "LAB_FOLDER")]
    folder: String,
    #[field(secret, env = "LAB_TOKEN", default = "default-token")]
    token: String,
    insecure: Option<bool>,
}

impl Provider for Lab {
    type Config = Config;

    fn package() -> Package<Self> {
        Package::new("lab", None)
            .resource::<Server>()
            .data_source::<Servers>()
            .other_resources(Parts)
            .component::<Rack>(Description::new("Rack"), Parts)
            .amend_schema(parts::list_fans)
    }

    async fn configure(config: Config, _: &Context) -> Result<Self> {
        Ok(Lab(Service { folder: config.folder.into(), token: config.token }))
    }
}

#[derive(Choice)]
#[choice(wire_prefix = "TRIGGER_")]
enum Trigger {
    OnSchedule = 1,
    #[choice(alias = "pod_reschedule")]
    PodEvict = 2,
}

#[derive(Data)]
#[data(check = Self::check)]
struct Port {
    number: i32,
    open: Option<bool>,
    reason: Option<String>,
    #[field(output)]
    address: String,
}

impl Port {
    fn check(&self, check: &mut Check) {
        let is_explained = self.open != Some(true) || self.reason.is_some();
        check.require(is_explained, &["open", "reason"], "needs a reason");
    }
}

#[derive(Data)]
struct Limits {
    cpu: Option<i64>,
    #[field(replace)]
    pool: Option<String>,
}

#[derive(Data)]
struct Status {
    boots_left: i32,
}

/// A server.
#[derive(Data)]
#[data(blocks)]
struct Server {
    #[field(identity)]
    name: String,
    #[field(replace, local)]
    team: Option<String>,
    title: Option<String>,
    comment: Option<String>,
    #[field(min = 0, max = 1)]
    ratio: Option<f32>,
    paused: Option<bool>,
    #[field(exact)]
    strict: Option<bool>,
    #[field(pulumi_default = 300, terraform_default = 30)]
    cooldown_minutes: i32,
    triggers: Vec<Trigger>,
    #[field(set)]
    labels: Vec<String>,
    tags: BTreeMap<String, String>,
    #[field(set)]
    ports: Vec<Port>,
    limits: Option<Limits>,
    retention: Option<Duration>,
    settings: Option<Document>,
    extra: Option<Value>,
    #[field(defaulted)]
    tier: Option<String>,
    zone: Option<String>,
    owner: Option<String>,
    #[field(secret, once)]
    password: Option<String>,
    #[field(local)]
    keep: Option<bool>,
    #[field(refused = "use `ratio`")]
    percent: Option<i32>,
    /// How many reads it takes to start. A negative number fails.
    boots: Option<i32>,
    #[field(output, secret, once)]
    key: Option<String>,
    #[field(output)]
    revision: i64,
    #[field(output)]
    status: Option<Status>,
}

impl Resource for Server {
    type Provider = Lab;

    fn describe() -> Description {
        Description::new("Server")
            .import_id("<team>/<id>")
            .timeout(Duration::from_secs(600))
            .ignore_remote_changes("owner")
            .ignore_remote_additions("tags", None)
            .on_delete("its disks stay")
    }

    async fn create(self, lab: &Lab, _: &Context) -> Result<(String, Self)> {
        let made = lab.0.create(&self.name, to_wire(&self))?;
        Ok((self.name, from_wire(&made)?))
    }

    async fn read(self, id: &str, lab: &Lab, _: &Context) -> Result<Option<Self>> {
        from_wire(&lab.0.get(id)?).map(Some)
    }

    async fn update(self, id: &str, _: Self, lab: &Lab, _: &Context) -> Result<Self> {
        from_wire(&lab.0.put(id, to_wire(&self))?)
    }

    async fn delete(self, id: &str, lab: &Lab, _: &Context) -> Result<()> {
        lab.0.delete(id)
    }

    fn readiness(&self, _: &Lab) -> Readiness {
        match self.status.as_ref().map_or(0, |status| status.boots_left) {
            0 => Readiness::Ready,
            ..0 => Readiness::failed("it has no capacity"),
            _ => Readiness::pending("booting", Duration::from_millis(5)),
        }
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        if old.strict == Some(true) && self.strict != Some(true) {
            plan.refuse("strict", "cannot be turned off");
        }
    }
}

/// The names of the servers.
#[derive(Data)]
struct Servers {
    prefix: Option<String>,
    #[field(output)]
    names: Vec<String>,
}

impl DataSource for Servers {
    type Provider = Lab;

    fn describe() -> Description {
        Description::new("getServers")
    }

    async fn read(self, lab: &Lab, cx: &Context) -> Result<Self> {
        let mut names = cx.pages(|after| async { lab.0.list(after) }).await?;
        names.retain(|name| name.starts_with(self.prefix.as_deref().unwrap_or_default()));
        Ok(Servers { names, ..self })
    }
}
