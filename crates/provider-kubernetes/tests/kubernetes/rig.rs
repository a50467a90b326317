//! A sandbox with the provider, `helm`, and a namespace of its own in the shared cluster.

use std::ops::{Deref, DerefMut};

use plumb_testkit::services::Cluster;
use plumb_testkit::{Json, Output, Sandbox, json, tools};

pub const PROVIDER: &str = env!("CARGO_BIN_EXE_plumb-provider-kubernetes");
pub const UP: &[&str] = &["up", "--yes", "--skip-preview"];
pub const SETTLED: &[&str] = &["preview", "--refresh", "--expect-no-changes"];
const OPT_IN: &str = "plumb:\n  providers: [kubernetes]\n";

pub struct Rig {
    sandbox: Sandbox,
    pub cluster: &'static Cluster,
    /// The default one of the kubeconfig that `KUBECONFIG` names.
    pub namespace: String,
}

impl Rig {
    pub fn new() -> Self {
        let cluster = Cluster::shared();
        let mut sandbox = Sandbox::for_provider(PROVIDER, "kubernetes");
        let kubeconfig = sandbox.root().join("kubeconfig");
        sandbox.set_env("KUBECONFIG", kubeconfig).prepend_path(tools::installed("helm/bin"));
        let rig = Rig { sandbox, cluster, namespace: cluster.new_namespace() };
        rig.set_kubeconfig(&rig.kubeconfig());
        rig
    }

    /// An administrator's, with a token.
    pub fn kubeconfig(&self) -> Json {
        self.cluster.kubeconfig(&self.namespace)
    }

    pub fn set_kubeconfig(&self, kubeconfig: &Json) {
        self.write(self.root().join("kubeconfig"), format!("{kubeconfig:#}"));
    }

    /// The YAML program `demo`, on our provider.
    pub fn yaml(&self, body: &str) {
        self.program(&format!("{OPT_IN}{body}"));
    }

    pub fn declare(&self, resources: &Json) {
        self.yaml(&format!("resources: {resources:#}\n"));
    }

    #[track_caller]
    pub fn deploy(&self, resources: &Json) -> Output {
        self.declare(resources);
        self.ok(UP)
    }

    #[track_caller]
    pub fn plan(&self, flags: &[&str]) -> Json {
        self.ok(&[&["preview", "--json"], flags].concat()).json()
    }

    /// The Python project `demo`, with `pulumi_kubernetes`.
    pub fn python(&mut self, source: &str) {
        self.python_project(source).set_env("PYTHONPATH", tools::installed("kubernetes-python"));
        self.opt_in();
    }

    /// The TypeScript project `demo`, with `@pulumi/kubernetes`.
    pub fn typescript(&mut self, source: &str) {
        self.typescript_project(source);
        let package = "node_modules/@pulumi/kubernetes";
        let shared = tools::installed(format!("kubernetes-node/{package}"));
        std::os::unix::fs::symlink(shared, self.path(package)).expect("a link in the sandbox");
        self.opt_in();
    }

    fn opt_in(&self) {
        self.write("Pulumi.yaml", self.read("Pulumi.yaml") + OPT_IN);
    }

    /// The path of an object in this rig's namespace: `path_of("apps/v1", "deployments/web")`.
    pub fn path_of(&self, api_version: &str, rest: &str) -> String {
        let root = if api_version == "v1" { "api" } else { "apis" };
        format!("/{root}/{api_version}/namespaces/{}/{rest}", self.namespace)
    }

    pub fn find(&self, api_version: &str, rest: &str) -> Option<Json> {
        self.cluster.get(&self.path_of(api_version, rest))
    }
}

impl Deref for Rig {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Rig {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

/// A resource of a YAML program. `kind` is its token after `kubernetes:`.
pub fn object(kind: &str, properties: Json) -> Json {
    json!({"type": format!("kubernetes:{kind}"), "properties": properties})
}

/// With the annotation `pulumi.com/<name>`.
pub fn annotated(mut resource: Json, name: &str, value: &str) -> Json {
    resource["properties"]["metadata"]["annotations"][format!("pulumi.com/{name}")] = value.into();
    resource
}

/// A Deployment or a Job, whose pod never runs.
pub fn workload(kind: &str, name: &str) -> Json {
    let labels = json!({"app": name});
    let pod = json!({"containers": [{"name": "main", "image": "none"}]});
    let mut spec = json!({"template": {"metadata": {"labels": labels}, "spec": pod}});
    match kind {
        "Job" => spec["template"]["spec"]["restartPolicy"] = "Never".into(),
        _ => spec["selector"] = json!({"matchLabels": labels}),
    }
    let api = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// Each step's operation on a resource, with the paths that change and their reasons.
pub fn step_of(plan: &Json, name: &str) -> String {
    let is_it = |step: &&Json| step["urn"].as_str().unwrap().ends_with(&format!("::{name}"));
    let steps = plan["steps"].as_array().unwrap().iter().filter(is_it);
    let mut steps = steps.filter(|step| {
        !["refresh", "create-replacement", "delete-replaced"]
            .contains(&step["op"].as_str().unwrap())
    });
    let Some(step) = steps.next() else { return "same".into() };
    let reasons = step["reasons"].as_array().into_iter().flatten();
    let text = |value: &Json| value.as_str().unwrap().to_owned();
    let changes = reasons.filter(|entry| {
        entry["action"] != "skip" && (entry["path"] != "" || step["op"] == "create")
    });
    changes.fold(text(&step["op"]), |all, it| {
        format!("{all} {}:{}", text(&it["path"]), text(&it["reason"]))
    })
}
