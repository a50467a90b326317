//! Hybrid cloud environments: a customer's Kubernetes that runs clusters.

mod configuration;
mod status;

use plumb_provider_sdk::{Check, Context, Data, Description, Plan, Resource, Result, from_wire};
use serde_json::{Value as Json, json};
use tonic::Code;
use tonic::metadata::MetadataMap;

use self::configuration::EnvironmentConfiguration;
use self::status::EnvironmentStatus;
use crate::client::{Service, failure};
use crate::{QdrantCloud, rules, wire};

const HYBRID: Service = Service("hybrid.v1.HybridCloudService");
const OBJECT: &str = "hybridCloudEnvironment";

/// A Kubernetes cluster of your own in which Qdrant Cloud runs databases.
#[derive(Clone, Data)]
#[data(blocks, check = Self::check)]
pub struct Environment {
    /// The account. Defaults to the provider's.
    #[field(defaulted, same = rules::same_but_for_case)]
    account_id: Option<String>,
    /// Up to 64 letters, digits, `-` or `_`.
    name: String,
    /// How the vendor's components are installed.
    configuration: EnvironmentConfiguration,
    /// Change it to a positive number for new bootstrap commands, or to 0 or -1 to clear them. A new
    /// environment gets commands unless this is -1.
    #[field(defaulted, exact, unsent, min = -1)]
    bootstrap_commands_version: Option<i32>,
    /// The commands that connect Kubernetes to the service. They hold credentials.
    #[field(output, stable, secret, unsent)]
    bootstrap_commands: Vec<String>,
    /// Whether commands have ever been generated.
    #[field(output)]
    bootstrap_commands_generated: bool,
    /// When the environment was created.
    #[field(output, stable)]
    created_at: String,
    /// Who created it.
    #[field(output, stable)]
    created_by_email: String,
    /// When it last changed.
    #[field(output)]
    last_modified_at: String,
    /// What its agent reports.
    #[field(output)]
    status: Option<EnvironmentStatus>,
}

fn address(account: &str, id: &str) -> Json {
    json!({ "accountId": account, "hybridCloudEnvironmentId": id })
}

impl Environment {
    fn check(&self, check: &mut Check) {
        rules::account(&self.account_id, check);
        rules::plain_name("name", &self.name, 1, check);
    }

    fn version(&self) -> i32 {
        self.bootstrap_commands_version.unwrap_or(0)
    }

    fn request(&self, account: &str) -> Json {
        let mut environment = wire::owned_request(self, account);
        self.configuration.reshape_request(&mut environment["configuration"]);
        environment
    }

    /// The server's environment, with the commands of this one.
    fn answered(&self, mut answer: Json) -> Result<Self> {
        EnvironmentConfiguration::reshape_answer(&mut answer[OBJECT]["configuration"]);
        EnvironmentStatus::reshape_answer(&mut answer[OBJECT]);
        Ok(Environment {
            bootstrap_commands_version: Some(self.version()),
            bootstrap_commands: self.bootstrap_commands.clone(),
            ..from_wire(&answer[OBJECT])?
        })
    }

    /// Mints new credentials, so it is never repeated.
    async fn generate(&mut self, id: &str, cloud: &QdrantCloud, cx: &Context) -> Result<()> {
        const METHOD: &str = "GenerateBootstrapCommands";
        cx.save(id, self);
        let request = address(&cloud.account(&self.account_id)?, id);
        match cloud.client.exchange(HYBRID, METHOD, request, MetadataMap::new()).await {
            Ok(answer) => {
                self.bootstrap_commands =
                    wire::items(&answer["commands"]).iter().map(wire::text).collect();
                self.bootstrap_commands_generated = true;
            }
            Err(status)
                if matches!(status.code(), Code::FailedPrecondition | Code::PermissionDenied) =>
            {
                cx.warn(format!(
                    "no bootstrap commands were generated; raise their version to try again: {}",
                    failure(METHOD, status)
                ));
            }
            Err(status) => return Err(failure(METHOD, status)),
        }
        Ok(())
    }
}

impl Resource for Environment {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsHybridCloudEnvironment")
    }

    async fn create(self, cloud: &QdrantCloud, cx: &Context) -> Result<(String, Self)> {
        let request = json!({ OBJECT: self.request(&cloud.account(&self.account_id)?) });
        let answer = cloud.client.call(HYBRID, "CreateHybridCloudEnvironment", request).await?;
        let id = wire::text(&answer[OBJECT]["id"]);
        let mut made =
            Environment { bootstrap_commands_version: Some(0), ..self.answered(answer)? };
        if self.version() >= 0 {
            made.generate(&id, cloud, cx).await?;
        }
        made.bootstrap_commands_version = self.bootstrap_commands_version.or(Some(1));
        Ok((id, made))
    }

    async fn read(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        let request = address(&cloud.account(&self.account_id)?, id);
        self.answered(cloud.client.call(HYBRID, "GetHybridCloudEnvironment", request).await?)
            .map(Some)
    }

    async fn update(self, id: &str, old: Self, cloud: &QdrantCloud, cx: &Context) -> Result<Self> {
        let (client, account) = (&cloud.client, cloud.account(&old.account_id)?);
        let mut answer =
            client.look(HYBRID, "GetHybridCloudEnvironment", address(&account, id), cx).await?;
        let (before, wanted) = (old.request(&account), self.request(&account));
        if before != wanted {
            wire::take(&mut answer[OBJECT], "status");
            wire::revise(&mut answer[OBJECT], &before, &wanted);
            answer = client.call(HYBRID, "UpdateHybridCloudEnvironment", answer).await?;
        }
        let mut updated = old.answered(answer)?;
        match self.version() {
            version if version == old.version() => {}
            1.. => updated.generate(id, cloud, cx).await?,
            _ => updated.bootstrap_commands.clear(),
        }
        Ok(Environment { bootstrap_commands_version: Some(self.version()), ..updated })
    }

    async fn delete(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<()> {
        let request = address(&cloud.account(&self.account_id)?, id);
        cloud.client.call(HYBRID, "DeleteHybridCloudEnvironment", request).await.map(drop)
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        rules::stays_in_account(&self.account_id, &old.account_id, plan);
        if self.version() != old.version() || !plan.is_known("bootstrap_commands_version") {
            plan.recompute("bootstrap_commands");
        }
    }
}
