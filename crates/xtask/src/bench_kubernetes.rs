//! A refreshed plan of many ConfigMaps, by plumb with our Kubernetes provider and by OpenTofu with
//! HashiCorp's, on one API server.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;

use plumb_testkit::services::Cluster;
use plumb_testkit::{Json, Sandbox, json, terraform, tools};

use crate::Result;
use crate::bench_aws::compare;
use crate::binary::{self, Binary};
use crate::cost::{Cost, measure};

/// The most of OpenTofu's CPU time that plumb may take.
const TARGET: f64 = 1.0 / 3.0;
const PROVIDER: &str = "plumb-provider-kubernetes";
const SET_UP: &str = "source scripts/tools.sh; mkdir -p \"$cache\"
    install_conda_packages; install_python_packages
    source scripts/tools/terraform.sh; source scripts/tools/kubernetes.sh";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    binary: Binary,
    /// How many ConfigMaps each tool manages
    #[arg(long, default_value = "500")]
    size: NonZeroUsize,
    /// How often each plan is measured
    #[arg(long, default_value = "5")]
    runs: NonZeroUsize,
}

pub fn run(args: &Args) -> Result<()> {
    let mut set_up = Command::new("bash");
    if !set_up.args(["-ec", SET_UP]).current_dir(tools::repository()).status()?.success() {
        return Err("could not install OpenTofu, its provider and the API server".into());
    }
    let (provider, cluster) = (provider(&args.binary)?, Cluster::without_controllers());
    let mut ours = Sandbox::new(args.binary.path()?);
    std::os::unix::fs::symlink(provider, ours.bin().join(PROVIDER))?;
    let mut theirs = Sandbox::new(tools::tofu());
    let namespaces = [(&mut ours, "KUBECONFIG"), (&mut theirs, "KUBE_CONFIG_PATH")].map(
        |(sandbox, variable)| {
            let (namespace, path) = (cluster.new_namespace(), sandbox.root().join("kubeconfig"));
            sandbox
                .set_env(variable, &path)
                .write(path, cluster.kubeconfig(&namespace).to_string());
            namespace
        },
    );
    ours.program(&program(&namespaces[0], args.size.get()));
    theirs.write("main.tf.json", configuration(&namespaces[1], args.size.get()).to_string());
    let tofu = |arguments: &[&str]| theirs.command(tools::tofu(), arguments);
    eprintln!("deploying");
    ours.ok(&["up", "--yes", "--skip-preview"]);
    tofu(&["init", &format!("-plugin-dir={}", terraform::mirror().display())]).run().succeeds();
    measure(&theirs, tofu(&["apply", "-auto-approve"]))?;

    // Either command fails unless its plan is empty.
    let mut samples: [Vec<Cost>; 2] = Default::default();
    for run in 1..=args.runs.get() {
        eprintln!("plan {run} of {}", args.runs);
        samples[0]
            .push(measure(&ours, ours.plumb(&["preview", "--refresh", "--expect-no-changes"]))?);
        samples[1].push(measure(&theirs, tofu(&["plan", "-detailed-exitcode"]))?);
    }
    let Args { size, runs, .. } = args;
    println!("\nA refreshed plan of {size} ConfigMaps, provider included, median of {runs} runs");
    compare(&samples, TARGET)
}

/// The one beside the given plumb, or else a release build.
fn provider(plumb: &Binary) -> Result<PathBuf> {
    if !plumb.is_given() {
        return binary::build(PROVIDER);
    }
    let path = plumb.path()?.with_file_name(PROVIDER);
    if path.is_file() { Ok(path) } else { Err(format!("{} is missing", path.display()).into()) }
}

/// Each resource's name, and its properties.
fn config_maps(namespace: &str, size: usize) -> impl Iterator<Item = (String, Json)> {
    (0..size).map(move |number| {
        let name = format!("settings-{number}");
        let metadata = json!({"name": name, "namespace": namespace, "labels": {"app": "bench"}});
        let data = json!({"number": number.to_string(), "colour": "green", "greeting": "hello"});
        (name, json!({"metadata": metadata, "data": data}))
    })
}

fn program(namespace: &str, size: usize) -> String {
    let resource = |(name, properties)| {
        format!("  {name}:\n    type: kubernetes:core/v1:ConfigMap\n    properties: {properties}\n")
    };
    let resources: String = config_maps(namespace, size).map(resource).collect();
    format!("plumb:\n  providers: [kubernetes]\nresources:\n{resources}")
}

fn configuration(namespace: &str, size: usize) -> Json {
    let source = tools::terraform_source("kubernetes");
    json!({
        "terraform": {"required_providers": {"kubernetes": {"source": source}}},
        "resource": {"kubernetes_config_map_v1": config_maps(namespace, size).collect::<Json>()},
    })
}
