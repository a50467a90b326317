//! Settings, and what is derived from a package.

use std::sync::atomic::{AtomicI64, Ordering};

use plumb_model::{ConfigureRequest, ProviderResult};
use plumb_ports::{Log, Provider as _};
use plumb_provider_lab::Lab;
use plumb_provider_sdk::{
    self as sdk, Context, Data, DataSource, Description, Error, InProcess, Package, Provider,
    Resource, Result,
};
use plumb_value::PropertyMap;
use serde_json::{Value as Json, json};

use crate::bench::{complaint, properties, urn};

#[derive(Clone, Data)]
struct Settings {
    #[field(env = "URL", default = "usual")]
    url: String,
    #[field(env = "TEAM_ID")]
    team_id: String,
    insecure: Option<bool>,
}

/// A provider with every mistake that `verify` knows.
struct Careless(Settings, AtomicI64);

impl Provider for Careless {
    type Config = Settings;

    fn package() -> Package<Self> {
        let package = Package::new("careless", Some("v1.2")).bridged().read_attempts(0);
        package.resource::<Muddle>().data_source::<Echo>()
    }

    async fn configure(settings: Settings, _: &Context) -> Result<Self> {
        Ok(Careless(settings, AtomicI64::new(0)))
    }
}

#[derive(Data)]
struct Echo {
    fail: Option<bool>,
    #[field(flatten, output)]
    settings: Settings,
}

impl DataSource for Echo {
    type Provider = Careless;

    fn describe() -> Description {
        Description::new("getEcho")
    }

    async fn read(self, provider: &Careless, _: &Context) -> Result<Self> {
        let attempt = provider.1.fetch_add(1, Ordering::Relaxed) + 1;
        match self.fail {
            Some(true) => Err(Error::transient(format!("attempt {attempt}"))),
            _ => Ok(Echo { settings: provider.0.clone(), ..self }),
        }
    }
}

#[derive(Data)]
struct Muddle {
    id: String,
    #[field(default = "many")]
    size: i32,
    #[field(key = "name")]
    items: Vec<Settings>,
}

impl Resource for Muddle {
    type Provider = Careless;

    fn describe() -> Description {
        Description::new("Muddle").import_id("<parent>/<id>").ignore_remote_changes("sise")
    }

    async fn create(self, _: &Careless, _: &Context) -> Result<(String, Self)> {
        Ok((String::new(), self))
    }

    async fn read(self, _: &str, _: &Careless, _: &Context) -> Result<Option<Self>> {
        Ok(None)
    }

    async fn delete(self, _: &str, _: &Careless, _: &Context) -> Result<()> {
        Ok(())
    }
}

async fn echo(config: Json, environment: Json, arguments: Json) -> ProviderResult<PropertyMap> {
    let variable = move |name: &str| environment[name].as_str().map(str::to_owned);
    let provider = InProcess::<Careless>::new(Log::channel().0).with_environment(variable);
    let inputs = properties(config).into();
    provider.configure(ConfigureRequest { urn: urn(), id: None, inputs }).await?;
    provider.look_up("careless:index/getEcho:getEcho", &properties(arguments)).await
}

#[tokio::test]
async fn a_setting_beats_the_environment_which_beats_the_default() {
    let config = json!({"teamId": "set", "insecure": "true", "version": "1.0.0"});
    let found = echo(config, json!({"URL": "inherited", "TEAM_ID": "inherited"}), json!({})).await;
    assert_eq!(
        found.unwrap(),
        properties(json!({"teamId": "set", "url": "inherited", "insecure": true}))
    );
    let found = echo(json!({}), json!({"TEAM_ID": "inherited"}), json!({})).await;
    assert_eq!(found.unwrap(), properties(json!({"teamId": "inherited", "url": "usual"})));
    assert_eq!(
        complaint(echo(json!({"teamId": ""}), json!({}), json!({})).await),
        "the provider needs the setting `careless:teamId`, or the environment variable TEAM_ID"
    );
}

#[tokio::test]
async fn a_limit_of_no_attempts_still_makes_one() {
    let outcome = echo(json!({"teamId": "t"}), json!({}), json!({"fail": true})).await;
    assert_eq!(complaint(outcome), "attempt 1");
}

#[tokio::test]
async fn rules_are_served_under_their_key_with_those_that_fields_imply() {
    let provider = InProcess::<Lab>::new(Log::channel().0);
    let rules: Json =
        serde_json::from_slice(&provider.mapping("plumb/drift").await.unwrap()).unwrap();
    let expected = json!([{
        "type": "lab:index:Server",
        "ignore_remote_changes": [{"path": "owner"}],
        "ignore_remote_additions": [{"path": "tags"}],
        "keyed_lists": [{"path": "labels"}, {"path": "ports"}],
        "backend_defaults": [{"path": "tier"}],
    }]);
    assert_eq!(rules, expected);
    assert_eq!(provider.mapping("terraform").await, None);
}

#[test]
fn verify_finds_what_the_compiler_cannot() {
    assert_eq!(sdk::verify::<Lab>(), Ok(()));
    let text = sdk::verify::<Careless>().unwrap_err();
    for expected in
        ["a field `id`", "`Muddle.size` has a default", "`Muddle.items` has a `key`", "sise"]
    {
        assert!(text.contains(expected), "no {expected} in:\n{text}");
    }
}

#[test]
fn the_schema_and_the_reference_list_enum_values_and_each_protocols_default() {
    let values = "Values: `on_schedule`, `pod_evict`, `pod_reschedule`.";
    let schema: Json = serde_json::from_str(&sdk::schema::<Lab>()).unwrap();
    let server = &schema["resources"]["lab:index:Server"];
    assert_eq!(server["inputProperties"]["triggers"]["description"], values);
    assert_eq!(
        (&server["requiredInputs"], &server["properties"]["key"]["secret"]),
        (&json!(["name"]), &json!(true))
    );
    let docs = sdk::docs::<Lab>();
    assert!(
        docs.contains(values) && docs.contains("Default: `300`. Default under Terraform: `30`."),
        "{docs}"
    );
}

#[test]
fn a_build_without_a_proper_version_reports_a_valid_one() {
    for schema in [sdk::schema::<Lab>(), sdk::schema::<Careless>()] {
        assert_eq!(serde_json::from_str::<Json>(&schema).unwrap()["version"], "0.0.0-dev");
    }
}
