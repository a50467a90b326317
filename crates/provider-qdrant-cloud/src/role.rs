//! Custom roles, and the lookup of all roles.

use plumb_provider_sdk::{
    Check, Context, Data, DataSource, Description, Plan, Resource, Result, from_wire,
};
use serde_json::{Value as Json, json};

use crate::client::Service;
use crate::{QdrantCloud, rules, wire};

pub const IAM: Service = Service("iam.v1.IAMService");

/// A custom role: a named set of permissions.
#[derive(Clone, Data)]
#[data(blocks, check = Self::check)]
pub struct Role {
    /// The account. Defaults to the provider's.
    #[field(defaulted, same = rules::same_but_for_case)]
    account_id: Option<String>,
    /// The role's name.
    #[field(min = 4, max = 64)]
    name: String,
    /// What it is for.
    #[field(max = 256)]
    description: Option<String>,
    /// What it allows.
    #[field(set, min = 1)]
    permissions: Vec<Permission>,
    /// `ROLE_TYPE_CUSTOM`.
    #[field(output, stable)]
    role_type: String,
    /// Empty, except on a system role.
    #[field(output, stable)]
    sub_type: String,
    /// When the role was created.
    #[field(output, stable)]
    created_at: String,
    /// When it last changed.
    #[field(output)]
    last_modified_at: String,
}

#[derive(Clone, Data)]
struct Permission {
    /// Such as `read:clusters`.
    #[field(min = 1)]
    value: String,
    /// The group that the service files it under.
    #[field(output)]
    category: String,
}

impl Role {
    fn check(&self, check: &mut Check) {
        rules::account(&self.account_id, check);
    }

    fn request(&self, cloud: &QdrantCloud) -> Result<Json> {
        let mut role = wire::owned_request(self, &cloud.account(&self.account_id)?);
        role["roleType"] = "ROLE_TYPE_CUSTOM".into();
        Ok(json!({ "role": role }))
    }

    fn address(&self, id: &str, cloud: &QdrantCloud) -> Result<Json> {
        Ok(json!({ "accountId": cloud.account(&self.account_id)?, "roleId": id }))
    }
}

impl Resource for Role {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsRole")
    }

    async fn create(self, cloud: &QdrantCloud, _: &Context) -> Result<(String, Self)> {
        wire::created(&cloud.client.call(IAM, "CreateRole", self.request(cloud)?).await?["role"])
    }

    async fn read(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        from_wire(&cloud.client.call(IAM, "GetRole", self.address(id, cloud)?).await?["role"])
            .map(Some)
    }

    async fn update(self, id: &str, _: Self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let mut request = self.request(cloud)?;
        request["role"]["id"] = id.into();
        from_wire(&cloud.client.call(IAM, "UpdateRole", request).await?["role"])
    }

    async fn delete(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<()> {
        cloud.client.call(IAM, "DeleteRole", self.address(id, cloud)?).await.map(drop)
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        rules::stays_in_account(&self.account_id, &old.account_id, plan);
    }
}

/// The system and custom roles of an account.
#[derive(Data)]
pub struct Roles {
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// The account's ID.
    #[field(output)]
    id: String,
    /// Its roles.
    #[field(output)]
    roles: Vec<ListedRole>,
}

#[derive(Data)]
struct ListedRole {
    /// The role's ID.
    id: String,
    /// Its name.
    name: String,
    /// What it is for.
    description: String,
    /// `ROLE_TYPE_SYSTEM` or `ROLE_TYPE_CUSTOM`.
    role_type: String,
    /// What it allows.
    #[field(unsent)]
    permissions: Vec<String>,
}

impl DataSource for Roles {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsRoles")
    }

    async fn read(self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let answer = cloud.client.call(IAM, "ListRoles", json!({ "accountId": account })).await?;
        let listed = |role: &Json| {
            let values =
                wire::items(&role["permissions"]).iter().map(|it| wire::text(&it["value"]));
            Ok(ListedRole { permissions: values.collect(), ..from_wire(role)? })
        };
        let roles = wire::items(&answer["items"]).iter().map(listed).collect::<Result<_>>()?;
        Ok(Roles { account_id: Some(account.clone()), id: account, roles })
    }
}
