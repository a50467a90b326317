//! The first generation of database keys, which have no access rules.

use std::collections::BTreeSet;

use plumb_provider_sdk::{Context, Data, DataSource, Description, Resource, Result, from_wire};
use serde_json::{Value as Json, json};

use crate::client::Service;
use crate::{QdrantCloud, wire};

const KEYS: Service = Service("cluster.auth.v1.DatabaseApiKeyService");

/// A key with full access to the databases of some clusters in the provider's account.
#[derive(Clone, Data)]
pub struct AuthKey {
    /// The clusters that the key opens.
    #[field(replace, min = 1)]
    cluster_ids: Vec<String>,
    /// When the key was created.
    #[field(output, stable)]
    created_at: String,
    /// The first characters of the key.
    #[field(output, stable)]
    prefix: String,
    /// The key itself. Only its creation returns it, so it is empty after an import.
    #[field(output, secret, unmarked_in_terraform, once, wire = "key")]
    token: String,
}

impl AuthKey {
    /// The schema has a list of clusters, but the server keeps no order.
    fn answered(self, key: &Json) -> Result<Self> {
        let mut found: AuthKey = from_wire(key)?;
        if BTreeSet::from_iter(&found.cluster_ids) == BTreeSet::from_iter(&self.cluster_ids) {
            found.cluster_ids = self.cluster_ids;
        }
        Ok(found)
    }
}

async fn list(cloud: &QdrantCloud, account: &str) -> Result<Json> {
    let request = json!({ "accountId": account });
    Ok(cloud.client.call(KEYS, "ListDatabaseApiKeys", request).await?["items"].take())
}

impl Resource for AuthKey {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsAuthKey").deprecated("use version 2 of the database API key")
    }

    async fn create(self, cloud: &QdrantCloud, _: &Context) -> Result<(String, Self)> {
        let request =
            json!({ "databaseApiKey": wire::owned_request(&self, &cloud.account(&None)?) });
        let answer = cloud.client.call(KEYS, "CreateDatabaseApiKey", request).await?;
        let key = &answer["databaseApiKey"];
        Ok((wire::text(&key["id"]), self.answered(key)?))
    }

    async fn read(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        let keys = list(cloud, &cloud.account(&None)?).await?;
        wire::items(&keys)
            .iter()
            .find(|key| key["id"] == id)
            .map(|key| self.answered(key))
            .transpose()
    }

    async fn delete(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<()> {
        let request = json!({ "accountId": cloud.account(&None)?, "databaseApiKeyId": id });
        cloud.client.call(KEYS, "DeleteDatabaseApiKey", request).await.map(drop)
    }
}

/// The first-generation keys of an account, without their secrets.
#[derive(Data)]
pub struct AuthKeys {
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// The account's ID.
    #[field(output)]
    id: String,
    /// Its keys.
    #[field(output)]
    keys: Vec<ListedAuthKey>,
}

#[derive(Data)]
struct ListedAuthKey {
    /// The key's ID.
    id: String,
    /// The clusters that it opens.
    cluster_ids: Vec<String>,
    /// When it was created.
    created_at: String,
    /// Its first characters.
    prefix: String,
    /// Always empty.
    #[field(unsent)]
    token: String,
}

impl DataSource for AuthKeys {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsAuthKeys").deprecated("use version 2 of the database API keys")
    }

    async fn read(self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let keys = from_wire(&list(cloud, &account).await?)?;
        Ok(AuthKeys { account_id: Some(account.clone()), id: account, keys })
    }
}
