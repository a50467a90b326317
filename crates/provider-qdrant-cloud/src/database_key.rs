//! Keys to one cluster's database, with access rules.

use plumb_provider_sdk::{
    Check, Choice, Context, Data, DataSource, Description, Resource, Result, Timestamp, from_wire,
};
use serde_json::{Value as Json, json};

use crate::client::Service;
use crate::{QdrantCloud, rules, wire};

const KEYS: Service = Service("cluster.auth.v2.DatabaseApiKeyService");

/// A key to a cluster's database. Without rules, it may manage everything.
#[derive(Clone, Data)]
#[data(blocks, check = Self::check)]
pub struct DatabaseKey {
    /// The account. Defaults to the provider's.
    #[field(defaulted, replace, same = rules::same_but_for_case)]
    account_id: Option<String>,
    /// The cluster that the key opens.
    #[field(replace)]
    cluster_id: String,
    /// The key's name.
    #[field(replace, min = 4, max = 128)]
    name: String,
    /// When the key stops working.
    #[field(defaulted, replace)]
    expires_at: Option<Timestamp>,
    /// Access to the whole database. It excludes rules for collections.
    #[field(defaulted, replace)]
    global_access_rule: Option<GlobalAccessRule>,
    /// Access to single collections.
    #[field(defaulted, replace, max = 20)]
    collection_access_rules: Vec<CollectionAccessRule>,
    /// When the key was created.
    #[field(output, stable)]
    created_at: String,
    /// Who created it.
    #[field(output, stable)]
    created_by_email: String,
    /// The last characters of the key.
    #[field(output, stable)]
    postfix: String,
    /// The key itself. Only its creation returns it, so it is empty after an import.
    #[field(output, secret, unmarked_in_terraform, once)]
    key: String,
}

#[derive(Clone, Data)]
struct GlobalAccessRule {
    /// What the key may do.
    access_type: GlobalAccessType,
}

#[derive(Clone, Data)]
struct CollectionAccessRule {
    /// The collection.
    #[field(min = 1, max = 255)]
    collection_name: String,
    /// What the key may do with it.
    access_type: CollectionAccessType,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "GLOBAL_ACCESS_RULE_ACCESS_TYPE_")]
enum GlobalAccessType {
    ReadOnly = 1,
    Manage = 2,
}

#[derive(Clone, Copy, Choice)]
#[choice(case = "SCREAMING_SNAKE_CASE", prefix = "COLLECTION_ACCESS_RULE_ACCESS_TYPE_")]
enum CollectionAccessType {
    ReadOnly = 1,
    ReadWrite = 2,
}

impl DatabaseKey {
    fn check(&self, check: &mut Check) {
        rules::account(&self.account_id, check);
        check.require(
            self.global_access_rule.is_none() || self.collection_access_rules.is_empty(),
            &["global_access_rule", "collection_access_rules"],
            "cannot be combined with rules for collections",
        );
    }

    /// The API has one list for both kinds of rule.
    fn request(&self, account: &str) -> Json {
        let mut key = wire::owned_request(self, account);
        wire::take(&mut key, "globalAccessRule");
        wire::take(&mut key, "collectionAccessRules");
        let global =
            self.global_access_rule.iter().map(|it| json!({ "globalAccess": wire::request(it) }));
        let collections = self.collection_access_rules.iter();
        let collections = collections.map(|it| json!({ "collectionAccess": wire::request(it) }));
        key["accessRules"] = global.chain(collections).collect();
        key
    }
}

/// Sorts a key's rules into the two fields that the schema has for them.
fn with_split_rules(key: &Json) -> Json {
    let all = wire::items(&key["accessRules"]);
    let of_kind = |kind: &'static str| all.iter().filter_map(move |rule| rule.get(kind).cloned());
    let mut key = key.clone();
    key["globalAccessRule"] = of_kind("globalAccess").next().into();
    key["collectionAccessRules"] = of_kind("collectionAccess").collect();
    key
}

async fn list(cloud: &QdrantCloud, account: &str, cluster: &str) -> Result<Vec<Json>> {
    let request = json!({ "accountId": account, "clusterId": cluster });
    let answer = cloud.client.call(KEYS, "ListDatabaseApiKeys", request).await?;
    Ok(wire::items(&answer["items"]).iter().map(with_split_rules).collect())
}

impl Resource for DatabaseKey {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("AccountsDatabaseApiKeyV2")
            .terraform("qdrant-cloud_accounts_database_api_key_v2")
            .import_id("<cluster_id>/<id>")
    }

    async fn create(self, cloud: &QdrantCloud, _: &Context) -> Result<(String, Self)> {
        let request = json!({ "databaseApiKey": self.request(&cloud.account(&self.account_id)?) });
        let answer = cloud.client.call(KEYS, "CreateDatabaseApiKey", request).await?;
        wire::created(&with_split_rules(&answer["databaseApiKey"]))
    }

    async fn read(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<Option<Self>> {
        let keys = list(cloud, &cloud.account(&self.account_id)?, &self.cluster_id).await?;
        keys.iter().find(|key| key["id"] == id).map(from_wire).transpose()
    }

    async fn delete(self, id: &str, cloud: &QdrantCloud, _: &Context) -> Result<()> {
        let account = cloud.account(&self.account_id)?;
        let request =
            json!({ "accountId": account, "clusterId": self.cluster_id, "databaseApiKeyId": id });
        cloud.client.call(KEYS, "DeleteDatabaseApiKey", request).await.map(drop)
    }
}

/// The database keys of a cluster, without their secrets.
#[derive(Data)]
pub struct DatabaseKeys {
    /// The account. Defaults to the provider's.
    #[field(defaulted)]
    account_id: Option<String>,
    /// The cluster.
    cluster_id: String,
    /// `<account>/<cluster>`.
    #[field(output)]
    id: String,
    /// Its keys.
    #[field(output)]
    keys: Vec<ListedDatabaseKey>,
}

/// Not a `DatabaseKey`, whose secret field would make the whole list sensitive.
#[derive(Data)]
#[data(blocks)]
struct ListedDatabaseKey {
    /// The key's ID.
    id: String,
    /// Its account.
    account_id: String,
    /// The cluster that it opens.
    cluster_id: String,
    /// Its name.
    name: String,
    /// When it stops working.
    expires_at: String,
    /// Its access to the whole database.
    global_access_rule: Option<GlobalAccessRule>,
    /// Its access to single collections.
    collection_access_rules: Vec<CollectionAccessRule>,
    /// When it was created.
    created_at: String,
    /// Who created it.
    created_by_email: String,
    /// Its last characters.
    postfix: String,
    /// Always empty.
    #[field(unsent)]
    key: String,
}

impl DataSource for DatabaseKeys {
    type Provider = QdrantCloud;

    fn describe() -> Description {
        Description::new("getAccountsDatabaseApiKeysV2")
            .terraform("qdrant-cloud_accounts_database_api_keys_v2")
    }

    async fn read(self, cloud: &QdrantCloud, _: &Context) -> Result<Self> {
        let account = cloud.account(&self.account_id)?;
        let keys = from_wire(&list(cloud, &account, &self.cluster_id).await?.into())?;
        let id = format!("{account}/{}", self.cluster_id);
        Ok(DatabaseKeys { account_id: Some(account), id, keys, ..self })
    }
}
