//! The members of an account, and the roles that they hold.

use std::collections::BTreeSet;

use plumb_provider_sdk::{
    Check, Context, Data, DataSource, Description, Error, Plan, Resource, Result,
};
use serde_json::{Value as Json, json};

use crate::client::Service;
use crate::role::IAM;
use crate::{QdrantCloud, rules, wire};

const ACCOUNTS: Service = Service("account.v1.AccountService");

/// Roles granted to a member of the account. Roles that it does not list are left alone.
#[derive(Clone, Data)]
#[data(check = Self::check)]
pub struct UserRoles {
    /// The account. Defaults to the provider's.
    #[field(defaulted, same = rules::same_but_for_case)]
    account_id: Option<String>,
    /// The member's address. Changing it revokes the roles from the former member.
    #[field(min = 1)]
    user_email: String,
    /// The roles to grant.
    #[field(set, required)]
    role_ids: Vec<String>,
    /// Leave the roles in place when this resource is deleted.
    #[field(local, default = false)]
    keep_on_destroy: bool,
    /// The member's ID.
    #[field(output, stable)]
    user_id: String,
}

/// One user in one account.
struct Holder<'a> {
    cloud: &'a QdrantCloud,
    account: String,
    user: String,
}

impl<'a> Holder<'a> {
    async fn by_email(wanted: &UserRoles, cloud: &'a QdrantCloud, cx: &Context) -> Result<Self> {
        let (account, email) = (cloud.account(&wanted.account_id)?, &wanted.user_email);
        let mut members = cx.retry(|| members(cloud, &account)).await?;
        members.retain(|member| rules::same_but_for_case(&member.email, email));
        match members.as_slice() {
            [member] => Ok(Holder { cloud, account, user: member.user_id.clone() }),
            [] => Err(Error::new(format!("no member of the account has the address {email}"))
                .with_hint("invite the user, and wait until the invitation is accepted")),
            _ => {
                Err(Error::new(format!("several members of the account have the address {email}")))
            }
        }
    }

    fn in_state(state: &UserRoles, cloud: &'a QdrantCloud) -> Result<Self> {
        Ok(Holder {
            cloud,
            account: cloud.account(&state.account_id)?,
            user: state.user_id.clone(),
        })
    }

    fn address(&self) -> Json {
        json!({ "accountId": self.account, "userId": self.user })
    }

    async fn roles(&self) -> Result<BTreeSet<String>> {
        let answer = self.cloud.client.call(IAM, "ListUserRoles", self.address()).await?;
        Ok(wire::items(&answer["roles"]).iter().map(|role| wire::text(&role["id"])).collect())
    }

    /// Grants `wanted`, and revokes the rest of `managed`.
    async fn assign(&self, wanted: &[String], managed: &[String], cx: &Context) -> Result<()> {
        let held = cx.retry(|| self.roles()).await?;
        let add: Vec<_> = wanted.iter().filter(|id| !held.contains(*id)).collect();
        let delete: Vec<_> =
            managed.iter().filter(|id| held.contains(*id) && !wanted.contains(id)).collect();
        if add.is_empty() && delete.is_empty() {
            return Ok(());
        }
        let mut request = self.address();
        request["roleIdsToAdd"] = json!(add);
        request["roleIdsToDelete"] = json!(delete);
        self.cloud.client.call(IAM, "AssignUserRoles", request).await.map(drop)
    }
}

impl UserRoles {
    fn check(&self, check: &mut Check) {
        rules::account(&self.account_id, check);
    }

    fn held_by(self, holder: Holder) -> Self {
        UserRoles { account_id: Some(holder.account), user_id: holder.user, ..self }
    }
}

impl Resource for UserRoles {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsUserRoles").no_import()
    }

    async fn create(self, cloud: &QdrantCloud, cx: &Context) -> Result<(String, Self)> {
        let holder = Holder::by_email(&self, cloud, cx).await?;
        holder.assign(&self.role_ids, &[], cx).await?;
        Ok((format!("{}/{}", holder.account, holder.user), self.held_by(holder)))
    }

    async fn read(mut self, _: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        let held = Holder::in_state(&self, cloud)?.roles().await?;
        self.role_ids.retain(|id| held.contains(id));
        Ok(Some(self))
    }

    async fn update(self, id: &str, old: Self, cloud: &QdrantCloud, cx: &Context) -> Result<Self> {
        let former = Holder::in_state(&old, cloud)?;
        let holder = Holder::by_email(&self, cloud, cx).await?;
        if holder.user == former.user {
            holder.assign(&self.role_ids, &old.role_ids, cx).await?;
        } else {
            // Revoking comes first, so that the state never loses track of a grant.
            match former.assign(&[], &old.role_ids, cx).await {
                Err(error) if !error.is_not_found() => return Err(error),
                _ => cx.save(id, &UserRoles { role_ids: Vec::new(), ..old }),
            }
            holder.assign(&self.role_ids, &[], cx).await?;
        }
        Ok(self.held_by(holder))
    }

    async fn delete(self, _: &str, cloud: &QdrantCloud, cx: &Context) -> Result<()> {
        if self.keep_on_destroy {
            return Ok(());
        }
        Holder::in_state(&self, cloud)?.assign(&[], &self.role_ids, cx).await
    }

    fn plan(&self, old: &Self, plan: &mut Plan) {
        rules::stays_in_account(&self.account_id, &old.account_id, plan);
        if self.user_email != old.user_email {
            plan.recompute("user_id");
        }
    }
}

/// The members of an account.
#[derive(Data)]
pub struct Members {
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// The account's ID.
    #[field(output)]
    id: String,
    /// Its members.
    #[field(output)]
    members: Vec<Member>,
}

#[derive(Data)]
struct Member {
    /// The user's ID.
    user_id: String,
    /// The user's address.
    email: String,
    /// Such as `USER_STATUS_ACTIVE`.
    status: String,
    /// Whether the user owns the account.
    is_owner: bool,
}

async fn members(cloud: &QdrantCloud, account: &str) -> Result<Vec<Member>> {
    let request = json!({ "accountId": account });
    let answer = cloud.client.call(ACCOUNTS, "ListAccountMembers", request).await?;
    let member = |item: &Json| {
        let user = |key| wire::text(&item["accountMember"][key]);
        let is_owner = item["isOwner"] == true;
        Member { user_id: user("id"), email: user("email"), status: user("status"), is_owner }
    };
    Ok(wire::items(&answer["items"]).iter().map(member).collect())
}

impl DataSource for Members {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsMembers")
    }

    async fn read(self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let members = members(cloud, &account).await?;
        Ok(Members { account_id: Some(account.clone()), id: account, members })
    }
}
