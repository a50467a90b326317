//! A project, and a workspace to deploy it to.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;

use heck::ToSnakeCase;
use plumb_fake_databricks::{Fake, Received};
use plumb_testkit::{Output, Sandbox, tools};
use serde_json::{Value as Json, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_plumb-provider-databricks-native");
pub const RUNTIME: &str = "16.4.x-scala2.12";
pub const UP: &[&str] = &["up", "--yes", "--skip-preview"];
pub const UP_REFRESHED: &[&str] = &["up", "--yes", "--skip-preview", "--refresh"];

pub struct Site {
    pub sandbox: Sandbox,
    pub fake: Fake,
    resources: RefCell<Json>,
}

impl Deref for Site {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Site {
    /// With no project yet.
    pub fn bare() -> Site {
        let (mut sandbox, fake) =
            (Sandbox::for_provider(BINARY, "databricks-native"), Fake::start().unwrap());
        sandbox.set_variables(fake.variables());
        Site { sandbox, fake, resources: json!({}).into() }
    }

    pub fn new() -> Site {
        let site = Site::bare();
        site.program("");
        site.ok(&["stack", "init", "dev"]);
        site
    }

    pub fn declare(&self, name: &str, kind: &str, properties: Json) {
        let kind =
            if kind.contains(':') { kind.to_owned() } else { format!("databricks-native:{kind}") };
        self.resources.borrow_mut()[name] = json!({"type": kind, "properties": properties});
        self.change(name, |_| {});
    }

    /// Edits the properties of a resource. Those that end up null are removed.
    pub fn change(&self, name: &str, edit: impl FnOnce(&mut Json)) {
        let mut resources = self.resources.borrow_mut();
        edit(&mut resources[name]["properties"]);
        resources[name]["properties"].as_object_mut().unwrap().retain(|_, value| !value.is_null());
        self.program(&format!(
            "plumb: {{providers: [databricks-native]}}\nresources: {resources}\n"
        ));
    }

    /// The IDs in the state, which must be valid, by name.
    #[track_caller]
    pub fn ids(&self) -> BTreeMap<String, String> {
        let export = self.export();
        export.assert_valid();
        let entry = |name: &str| {
            (name.to_owned(), export.resource(name)["id"].as_str().unwrap().to_owned())
        };
        export.names().into_iter().map(entry).collect()
    }

    /// Deploys, without a word about a value that the service dropped or rewrote.
    #[track_caller]
    pub fn up(&self) -> Output {
        self.ok(UP).never_says("the service").never_says("honoured")
    }

    #[track_caller]
    pub fn assert_settled(&self) {
        self.ok(&["preview", "--expect-no-changes"]);
        self.ok(&["preview", "--refresh", "--expect-no-changes"]);
    }

    /// A refreshed plan's entries as `resource path: action, reason`, sorted, without backend defaults.
    #[track_caller]
    pub fn plan(&self) -> Vec<String> {
        let (plan, mut lines) = (self.ok(&["preview", "--refresh", "--json"]).json(), Vec::new());
        for step in plan["steps"].as_array().unwrap() {
            let name = step["urn"].as_str().unwrap().rsplit("::").next().unwrap();
            for entry in step["reasons"].as_array().into_iter().flatten() {
                let [path, action, reason] =
                    ["path", "action", "reason"].map(|key| entry[key].as_str().unwrap());
                lines.extend(
                    (reason != "backend_default")
                        .then(|| format!("{name} {path}: {action}, {reason}")),
                );
            }
        }
        lines.sort();
        lines.dedup();
        lines
    }

    /// The writes of the API since this was last asked.
    pub fn writes(&self) -> Vec<Received> {
        let mut requests = self.fake.take_requests();
        requests.retain(|it| !it.route.starts_with("GET") && it.route.contains("/api/"));
        requests
    }

    /// The last word of each of their routes.
    pub fn verbs(&self) -> Vec<String> {
        self.writes().iter().map(|it| it.route.rsplit('/').next().unwrap().to_owned()).collect()
    }

    /// Each resource has a name, a type as Pulumi calls it, and attributes.
    pub fn configure_tofu(&self, resources: &[(&str, &str, Json)]) {
        let source =
            json!({"databricks-native": {"source": "example.com/plumb/databricks-native"}});
        let mut configuration = json!({"terraform": {"required_providers": source}});
        for (name, kind, attributes) in resources {
            configuration["resource"][format!("databricks-native_{}", kind.to_snake_case())]
                [name] = attributes.clone();
        }
        self.write("main.tf.json", configuration.to_string());
    }

    #[track_caller]
    pub fn tofu(&self, arguments: &[&str]) -> Output {
        self.command(tools::tofu(), &[arguments, &["-no-color"]].concat()).run()
    }

    /// Applies, after which the plan is empty.
    #[track_caller]
    pub fn tofu_converges(&self) {
        self.tofu(&["apply", "-auto-approve"]).succeeds().never_says("the service");
        self.tofu(&["plan", "-detailed-exitcode"]).succeeds();
    }

    /// By name.
    pub fn tofu_ids(&self) -> BTreeMap<String, String> {
        let (state, text) =
            (self.read_json("terraform.tfstate"), |it: &Json| it.as_str().unwrap().to_owned());
        let entry = |it: &Json| (text(&it["name"]), text(&it["instances"][0]["attributes"]["id"]));
        state["resources"].as_array().unwrap().iter().map(entry).collect()
    }
}

pub fn fixed(value: &str) -> Json {
    json!({"type": "fixed", "value": value})
}
