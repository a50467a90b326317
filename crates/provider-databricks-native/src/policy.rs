//! Cluster policies.

use plumb_provider_sdk::{
    Check, Context, Data, Description, Resource, Result, Value, from_wire, to_rest,
};
use serde_json::{Value as Json, json};

use crate::Workspace;
use crate::api::identified;
use crate::model::library::Library;

const OVERRIDES: &str = "policy_family_definition_overrides";

/// Limits and supplies the settings of clusters. Editing it leaves existing clusters as they are.
#[derive(Data)]
#[data(check = check_rules)]
pub(crate) struct ClusterPolicy {
    /// No two policies of a workspace have the same one.
    name: String,
    description: Option<String>,
    /// The rules, by the REST path of what they govern: an object, or the JSON text of one.
    #[field(unsent, equal = same_rules)]
    definition: Option<Value>,
    /// A family of Databricks' that supplies the rules, in place of a definition.
    policy_family_id: Option<String>,
    /// Rules that go over the family's, written like a definition.
    #[field(unsent, equal = same_rules)]
    policy_family_definition_overrides: Option<Value>,
    /// What each cluster under the policy installs.
    libraries: Option<Vec<Library>>,
    #[field(exact)]
    max_clusters_per_user: Option<i64>,
}

/// `None` unless it is an object, or the text of one.
fn rules(value: &Value) -> Option<Json> {
    let rules = match to_rest(value) {
        Json::String(text) => serde_json::from_str(&text).ok()?,
        other => other,
    };
    rules.is_object().then_some(rules)
}

fn same_rules(found: &Value, wanted: &Value) -> bool {
    let parsed = |value| from_wire::<Value>(&rules(value)?).ok();
    !wanted.contains_unknowns()
        && parsed(found).zip(parsed(wanted)).is_some_and(|(a, b)| a.equivalent(&b))
}

fn check_rules(policy: &ClusterPolicy, check: &mut Check) {
    for (field, value) in policy.documents() {
        // The service takes any JSON here, and fails when a cluster uses the policy.
        let is_object = value.is_none_or(|value| rules(value).is_some());
        check.require(is_object, &[field], "must be an object, or the JSON text of one");
    }
    let has_family = policy.policy_family_id.is_some();
    check.require(
        !has_family || policy.definition.is_none(),
        &["definition", "policy_family_id"],
        "cannot be set for a policy of a family: override the family's rules instead",
    );
    check.require(
        has_family || policy.policy_family_definition_overrides.is_none(),
        &[OVERRIDES, "policy_family_id"],
        "needs the ID of a policy family",
    );
}

/// As an object, unless the program has text there or the service's text is no object.
fn written_like(text: &Json, model: Option<&Value>) -> Option<Value> {
    let text = Value::from(text.as_str().filter(|text| !text.is_empty())?);
    let object = rules(&text).filter(|_| model.and_then(Value::as_str).is_none());
    object.and_then(|object| from_wire(&object).ok()).or(Some(text))
}

impl ClusterPolicy {
    fn documents(&self) -> [(&'static str, Option<&Value>); 2] {
        [
            ("definition", self.definition.as_ref()),
            (OVERRIDES, self.policy_family_definition_overrides.as_ref()),
        ]
    }

    fn request(&self) -> Json {
        let mut request = to_rest(self);
        for (field, value) in self.documents() {
            if let Some(rules) = value.and_then(rules) {
                request[field] = rules.to_string().into();
            }
        }
        request
    }

    /// The rules that a family gives are left out. Were `definition` a backend default, that would hide each
    /// rule that someone adds by hand to one that the program declares.
    async fn fetch(&self, id: &str, api: &Workspace, cx: &Context) -> Result<Self> {
        let reply = identified(
            api.get("2.0/policies/clusters/get", &[("policy_id", id)], cx).await?,
            "policy_id",
        )?;
        let mut policy: Self = from_wire(&reply)?;
        if policy.policy_family_id.as_deref().is_none_or(str::is_empty) {
            policy.definition = written_like(&reply["definition"], self.definition.as_ref());
        }
        policy.policy_family_definition_overrides =
            written_like(&reply[OVERRIDES], self.policy_family_definition_overrides.as_ref());
        Ok(policy)
    }
}

impl Resource for ClusterPolicy {
    type Provider = Workspace;

    fn describe() -> Description {
        Description::new("ClusterPolicy")
    }

    async fn create(self, api: &Workspace, cx: &Context) -> Result<(String, Self)> {
        let id =
            api.create("2.0/policies/clusters/create", &self.request(), "policy_id", cx).await?;
        cx.save(&id, &self);
        let policy = self.fetch(&id, api, cx).await?;
        Ok((id, policy))
    }

    async fn read(self, id: &str, api: &Workspace, cx: &Context) -> Result<Option<Self>> {
        self.fetch(id, api, cx).await.map(Some)
    }

    async fn update(self, id: &str, _: Self, api: &Workspace, cx: &Context) -> Result<Self> {
        let mut request = self.request();
        request["policy_id"] = id.into();
        api.post("2.0/policies/clusters/edit", &request, cx).await?;
        cx.save(id, &self);
        self.fetch(id, api, cx).await
    }

    async fn delete(self, id: &str, api: &Workspace, cx: &Context) -> Result<()> {
        Ok(api
            .post("2.0/policies/clusters/delete", &json!({"policy_id": id}), cx)
            .await
            .map(drop)?)
    }
}
