//! The properties of a release, as the official provider names them. The SDK derives the schema
//! and validation from these; the handlers work on the values themselves, with their marks.

use std::collections::BTreeMap;

use plumb_provider_sdk::{Data, Value};

/// A chart, installed in a cluster by `helm`.
#[derive(Data)]
pub(super) struct Release {
    /// A folder or archive, a URL, `oci://…`, `repo/name`, or a name in `repositoryOpts.repo`.
    #[field(min = 1)]
    chart: String,
    /// The chart's version, or a range. By default the latest.
    version: Option<String>,
    /// Whether the latest version may be a pre-release.
    devel: Option<bool>,
    repository_opts: Option<RepositoryOpts>,
    /// Whether the chart must be signed by a key of `keyring`.
    verify: Option<bool>,
    /// The file of public keys for `verify`. By default `~/.gnupg/pubring.gpg`.
    keyring: Option<String>,
    /// Whether to download the dependencies that a chart's folder lacks.
    dependency_update: Option<bool>,
    /// By default the resource's name and a random suffix.
    #[field(replace)]
    name: Option<String>,
    /// By default the provider's.
    #[field(replace)]
    namespace: Option<String>,
    /// Whether to create the namespace if it is missing.
    create_namespace: Option<bool>,
    /// Values for the chart. A null removes one of its defaults.
    values: BTreeMap<String, Value>,
    /// Assets of YAML, merged in order beneath `values`.
    value_yaml_files: Vec<Value>,
    /// Whether an upgrade keeps the release's values that the program does not set.
    reuse_values: Option<bool>,
    /// Overrules `reuseValues`.
    reset_values: Option<bool>,
    /// A note in the release's history.
    description: Option<String>,
    /// Whether to go on without waiting until the objects are ready.
    skip_await: Option<bool>,
    /// Whether waiting includes Jobs.
    wait_for_jobs: Option<bool>,
    /// Seconds to wait for each step. By default 300.
    timeout: Option<u32>,
    /// Whether a failed install is removed, and a failed upgrade rolled back. It implies waiting.
    atomic: Option<bool>,
    /// Whether a failed upgrade deletes the objects that it added.
    cleanup_on_fail: Option<bool>,
    /// Whether an upgrade overwrites whole objects instead of patching them.
    force_update: Option<bool>,
    /// Whether to delete the workloads' pods after an upgrade.
    recreate_pods: Option<bool>,
    /// How many revisions to keep. By default all.
    max_history: Option<u32>,
    /// Whether an install may take the name of a failed or uninstalled release.
    replace: Option<bool>,
    /// Whether an install skips the chart's hooks.
    disable_webhooks: Option<bool>,
    /// Whether an upgrade skips the chart's hooks.
    #[field(pulumi = "disableCRDHooks")]
    disable_crd_hooks: Option<bool>,
    /// Whether to skip checking the objects against the cluster's schemas.
    disable_openapi_validation: Option<bool>,
    /// Whether to leave out the chart's `crds` folder.
    skip_crds: Option<bool>,
    /// Whether the release's notes include those of subcharts.
    render_subchart_notes: Option<bool>,
    /// Whether `helm lint` must pass first.
    lint: Option<bool>,
    /// A program that reads the rendered objects and prints those to install.
    postrender: Option<String>,
    /// Has no effect: nulls in `values` always count.
    allow_null_values: Option<bool>,
    /// Has no effect. The official SDKs send it.
    compat: Option<String>,
    /// Has no effect, as in the official provider.
    manifest: BTreeMap<String, Value>,
    /// The release's objects, under keys such as `Deployment.apps/apps/v1`. Setting it has no effect.
    #[field(defaulted)]
    resource_names: BTreeMap<String, Vec<String>>,
    #[field(output)]
    status: ReleaseStatus,
}

/// Where the chart is, and how to sign in there.
#[derive(Data)]
#[data(name = "helm.sh/v3:RepositoryOpts")]
struct RepositoryOpts {
    /// A repository's URL, or the name that `helm repo add` gave it.
    repo: Option<String>,
    username: Option<String>,
    #[field(secret)]
    password: Option<String>,
    /// The file of the authorities to trust.
    ca_file: Option<String>,
    /// The file of a client certificate.
    cert_file: Option<String>,
    /// The file of that certificate's key.
    key_file: Option<String>,
}

/// The release's latest revision.
#[derive(Data)]
#[data(name = "helm.sh/v3:ReleaseStatus")]
struct ReleaseStatus {
    name: Option<String>,
    namespace: Option<String>,
    revision: Option<u32>,
    /// Such as `deployed` or `failed`.
    status: String,
    /// The chart's name.
    chart: Option<String>,
    /// The chart's version.
    version: Option<String>,
    app_version: Option<String>,
}
