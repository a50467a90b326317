//! One program, written once and run by either host.

use heck::{ToLowerCamelCase, ToUpperCamelCase};
use plumb_fake_qdrant_cloud::{Fake, Kind, PACKAGE_ID};
use plumb_testkit::{Output, Sandbox, tools};
use serde_json::{Value as Json, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_plumb-provider-qdrant-cloud");

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Plumb,
    OpenTofu,
}

pub struct Stack {
    pub host: Host,
    pub sandbox: Sandbox,
    pub fake: Fake,
    /// By name: Terraform's attributes, and `type` without its prefix. `${name.id}` refers to one.
    pub resources: Json,
}

pub fn cluster() -> Json {
    json!({
        "type": "cluster", "name": "main", "cloud_provider": "aws", "cloud_region": "eu-central-1",
        "configuration": { "number_of_nodes": 1, "node_configuration": { "package_id": PACKAGE_ID } },
    })
}

pub fn environment() -> Json {
    json!({ "type": "hybrid_cloud_environment", "name": "edge", "configuration": { "namespace": "qdrant" } })
}

/// A cluster in the environment named `edge`.
pub fn hybrid_cluster() -> Json {
    let mut cluster = cluster();
    cluster["cloud_provider"] = "hybrid".into();
    cluster["cloud_region"] = "${edge.id}".into();
    cluster
}

pub fn role(name: &str) -> Json {
    json!({ "type": "role", "name": name, "permissions": [{ "value": "read:clusters" }, { "value": "write:backups" }] })
}

fn for_pulumi(value: &Json) -> Json {
    let name = |key: &str| key.replace("node_selector", "node_selectors").to_lower_camel_case();
    match value {
        Json::Object(map) => map.iter().map(|(key, it)| (name(key), for_pulumi(it))).collect(),
        Json::Array(items) => items.iter().map(for_pulumi).collect(),
        other => other.clone(),
    }
}

impl Stack {
    pub fn start(host: Host) -> Stack {
        let (mut sandbox, fake) =
            (Sandbox::for_provider(BINARY, "qdrant-cloud"), Fake::start().unwrap());
        sandbox.set_variables(fake.variables());
        let stack = Stack { host, sandbox, fake, resources: json!({}) };
        stack.write();
        if host == Host::Plumb {
            stack.sandbox.ok(&["stack", "init", "dev"]);
        }
        stack
    }

    fn declared(&self) -> impl Iterator<Item = (&String, String, Json)> {
        self.resources.as_object().unwrap().iter().map(|(name, resource)| {
            let mut inputs = resource.clone();
            let kind = inputs.as_object_mut().unwrap().remove("type").unwrap();
            (name, format!("accounts_{}", kind.as_str().unwrap()), inputs)
        })
    }

    pub fn write(&self) {
        match self.host {
            Host::Plumb => self.sandbox.write("Pulumi.yaml", self.pulumi_program()),
            Host::OpenTofu => self.sandbox.write("main.tf.json", self.terraform_configuration()),
        }
    }

    fn pulumi_program(&self) -> String {
        let resource = |(name, kind, inputs): (&String, String, Json)| {
            let token = format!(
                "qdrant-cloud:index/{}:{}",
                kind.to_lower_camel_case(),
                kind.to_upper_camel_case()
            );
            (name.clone(), json!({ "type": token, "properties": for_pulumi(&inputs) }))
        };
        let resources: Json = self.declared().map(resource).collect();
        let plumb = json!({ "providers": ["qdrant-cloud"] });
        format!(
            "{:#}",
            json!({ "name": "demo", "runtime": "yaml", "plumb": plumb, "resources": resources })
        )
    }

    fn terraform_configuration(&self) -> String {
        let source = json!({ "qdrant-cloud": { "source": "example.com/plumb/qdrant-cloud" } });
        let mut configuration = json!({ "terraform": { "required_providers": source } });
        for (name, kind, inputs) in self.declared() {
            configuration["resource"][format!("qdrant-cloud_{kind}")][name] = inputs;
        }
        self.declared().fold(format!("{configuration:#}"), |text, (name, kind, _)| {
            text.replace(&format!("${{{name}."), &format!("${{qdrant-cloud_{kind}.{name}."))
        })
    }

    /// The binary under the name that Terraform's hosts expect.
    pub fn terraform_binary(&self) -> String {
        self.sandbox.root().join("provider/terraform-provider-qdrant-cloud").display().to_string()
    }

    pub fn tofu(&self, arguments: &[&str]) -> Output {
        self.sandbox.command(tools::tofu(), arguments).env("TF_CLI_ARGS", "-no-color").run()
    }

    fn run(&self, plumb: &[&str], tofu: &[&str]) -> Output {
        self.write();
        match self.host {
            Host::Plumb => self.sandbox.run(plumb),
            Host::OpenTofu => self.tofu(tofu),
        }
    }

    pub fn plan(&self) -> Output {
        self.run(&["preview"], &["plan"])
    }

    /// Refreshes first, as OpenTofu does.
    pub fn apply(&self) -> Output {
        self.run(&["up", "--yes", "--skip-preview", "--refresh"], &["apply", "-auto-approve"])
    }

    pub fn assert_settled(&self) {
        self.run(&["preview", "--refresh", "--expect-no-changes"], &["plan", "-detailed-exitcode"])
            .succeeds();
    }

    /// Applies, and checks that the next plan is empty.
    pub fn converge(&self) -> Output {
        let output = self
            .apply()
            .succeeds()
            .never_says("the service did not")
            .never_says("the service returned");
        self.assert_settled();
        output
    }

    pub fn destroy(&self) {
        self.run(&["destroy", "--yes", "--skip-preview"], &["destroy", "-auto-approve"]).succeeds();
    }

    /// The whole state, with its secrets.
    pub fn state(&self) -> String {
        match self.host {
            Host::Plumb => self.sandbox.ok(&["stack", "export", "--show-secrets"]).text(),
            Host::OpenTofu => self.sandbox.read("terraform.tfstate"),
        }
    }

    /// The newest object of a kind on the server.
    pub fn remote(&self, kind: Kind) -> Json {
        self.fake.objects(kind).pop().unwrap()
    }

    pub fn id(&self, kind: Kind) -> String {
        self.remote(kind)["id"].as_str().unwrap().to_owned()
    }

    pub fn writes(&self) -> usize {
        self.fake.calls("") - self.fake.calls("Get") - self.fake.calls("List")
    }
}

/// Checks for each phrase, wherever the host breaks its lines.
#[track_caller]
pub fn assert_says(output: &Output, phrases: &[&str]) {
    let text = output.text().split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in:\n{}", output.text());
    }
}
