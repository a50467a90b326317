//! The Terraform providers that manage real services, and one AWS stack for plumb and OpenTofu.

use std::path::PathBuf;

use crate::services::Moto;
use crate::{Json, Sandbox, json, tools};

pub const AWS_PROGRAM: &str = include_str!("../stacks/aws/Pulumi.yaml");
pub const AWS_HCL: &str = include_str!("../stacks/aws/main.tf");
/// How many resources either of them has.
pub const AWS_RESOURCES: usize = 30;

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
        "maxRetries": 1,
        "s3UsePathStyle": true,
        "skipMetadataApiCheck": "true",
        "defaultTags": {"tags": {"team": "shop"}},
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
