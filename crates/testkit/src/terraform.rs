//! The Terraform providers that manage real services, and one AWS stack for plumb and OpenTofu.

use std::path::{Path, PathBuf};

use crate::sandbox::link;
use crate::services::Moto;
use crate::{HttpServer, Json, Reply, Sandbox, json, tools};

pub const AWS_PROGRAM: &str = include_str!("../stacks/aws/Pulumi.yaml");
pub const AWS_HCL: &str = include_str!("../stacks/aws/main.tf");
/// How many resources either of them has.
pub const AWS_RESOURCES: usize = 30;

const BRIDGE: &str = "pulumi-resource-terraform-provider";
/// Whichever version the peer's bridge is, projects name it so.
pub const BRIDGE_VERSION: &str = "1.0.0";

/// A filesystem mirror with `aws`, `kubernetes`, `postgresql` and `vault`.
#[track_caller]
pub fn mirror() -> PathBuf {
    tools::installed("terraform/plugins")
}

/// The `packages:` section of a project that uses these providers of either mirror.
pub fn packages(names: &[&str]) -> String {
    let entry = |name: &&str| {
        let source = tools::terraform_source(name);
        format!("  \"{name}\":\n    source: terraform-provider\n    parameters: [{source}]\n")
    };
    format!("packages:\n{}", names.iter().map(entry).collect::<String>())
}

/// The AWS provider's configuration, to go with [`Moto::variables`]. An endpoint alone does not keep
/// it on loopback, since S3 Control puts the account in front of the host: so moto is its proxy too.
pub fn aws_settings(moto: &Moto) -> Json {
    json!({
        "httpProxy": moto.url(),
        "httpsProxy": moto.url(),
        // Attempts. The provider sometimes closes a connection before it has read the answer.
        "maxRetries": 3,
        "s3UsePathStyle": true,
        "skipMetadataApiCheck": "true",
        "defaultTags": [{"tags": {"team": "shop"}}],
    })
}

impl Sandbox {
    /// Lets plumb find the providers of both mirrors.
    #[track_caller]
    pub fn use_service_providers(&mut self) -> &mut Self {
        let mirrors = std::env::join_paths([tools::terraform_mirror(), mirror()]);
        self.set_env("PLUMB_TF_MIRROR", mirrors.expect("a valid list of paths"))
    }

    /// Creates the stack `dev` of the project that has been written, with its default AWS provider on `moto`.
    #[track_caller]
    pub fn init_aws_stack(&mut self, moto: &Moto) {
        self.use_service_providers().set_variables(moto.variables());
        self.ok(&["stack", "init", "dev"]);
        let mut file = self.read("Pulumi.dev.yaml") + "config:\n";
        for (key, value) in aws_settings(moto).as_object().into_iter().flatten() {
            file += &format!("  aws:{key}: {value}\n");
        }
        self.write("Pulumi.dev.yaml", file);
    }

    /// Writes [`AWS_HCL`] with its provider on `moto`, and runs `tofu init`.
    #[track_caller]
    pub fn init_aws_tofu(&mut self, moto: &Moto) {
        self.set_variables(moto.variables()).set_env("TF_VAR_proxy", moto.url());
        self.write("main.tf", AWS_HCL);
        let providers = format!("-plugin-dir={}", mirror().display());
        self.command(tools::tofu(), &["init", &providers]).run().succeeds();
    }
}

/// The Pulumi CLI that `PULUMI_PEER` names, if its `terraform-provider` plugin lies beside it. When
/// it does not, says on the terminal that the calling test compares nothing.
#[track_caller]
pub fn peer_with_bridge() -> Option<PathBuf> {
    let peer = tools::pulumi_peer()?;
    let has_bridge = peer.with_file_name(BRIDGE).is_file();
    if !has_bridge {
        tools::say_skipped(&format!("put {BRIDGE} beside PULUMI_PEER"));
    }
    has_bridge.then_some(peer)
}

/// The folder `dynamic/testdata` of Pulumi's bridge, if `BRIDGE_TESTDATA` names it.
pub fn bridge_testdata() -> Option<PathBuf> {
    let folder = std::env::var_os("BRIDGE_TESTDATA").filter(|folder| !folder.is_empty());
    if folder.is_none() {
        tools::say_skipped("set BRIDGE_TESTDATA to dynamic/testdata in pulumi-terraform-bridge");
    }
    folder.map(PathBuf::from)
}

impl Sandbox {
    /// Installs the plugin beside `peer` as [`BRIDGE_VERSION`], and both mirrors' providers where it
    /// keeps its downloads. Whatever Pulumi would still fetch goes to the server that is returned.
    #[track_caller]
    pub fn use_bridge(&mut self, peer: &Path) -> HttpServer {
        let (home, plugin) =
            (self.pulumi_home(), format!("resource-terraform-provider-v{BRIDGE_VERSION}"));
        link(&peer.with_file_name(BRIDGE), &home.join("plugins").join(plugin).join(BRIDGE));
        for mirror in [tools::terraform_mirror(), mirror()] {
            for folder in self.files(&mirror).iter().filter_map(|binary| binary.parent()) {
                let place = folder.strip_prefix(&mirror).expect("it is in the mirror");
                link(folder, &home.join("dynamic_tf_plugins").join(place));
            }
        }
        let nowhere = HttpServer::start(|_, _| Reply::status(404));
        nowhere.stand_in_for(self, &["localhost"]);
        nowhere
    }
}
