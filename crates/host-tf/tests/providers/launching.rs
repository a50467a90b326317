//! Finding and starting providers.

use plumb_ports::{Launcher, Log};
use plumb_testkit::{json, tools};

use crate::harness::{Harness, launcher, resolve, sandbox};

async fn refusal(parameters: &[&str]) -> String {
    resolve(&sandbox(), parameters).await.unwrap_err().to_string()
}

async fn failure_to_start(script: &str) -> String {
    let sandbox = sandbox();
    sandbox.write_script("terraform-provider-bad", &format!("#!/bin/sh\n{script}\n"));
    let spec = resolve(&sandbox, &["./terraform-provider-bad"]).await.unwrap();
    launcher(&sandbox).launch(&spec, &Log::channel().0).await.err().unwrap().to_string()
}

#[tokio::test]
async fn an_address_with_no_host_or_version_is_recorded_as_the_bridge_would() {
    let version = tools::terraform_version("random");
    let spec = resolve(&sandbox(), &["hashicorp/random"]).await.unwrap();
    assert_eq!((spec.plugin.as_str(), spec.package()), ("terraform-provider", "random"));
    let expected = format!(
        r#"{{"remote":{{"url":"registry.opentofu.org/hashicorp/random","version":"{version}"}}}}"#
    );
    assert_eq!(spec.parameterization.unwrap().value, expected.as_bytes());
    Harness::launch(sandbox(), "hashicorp/random").await.configure(json!({})).await.unwrap();
}

#[tokio::test]
async fn the_newest_version_that_fits_is_chosen() {
    let sandbox = sandbox();
    let platform = tools::terraform_provider("null")
        .parent()
        .unwrap()
        .file_name()
        .unwrap()
        .display()
        .to_string();
    for version in ["1.2.0", "1.10.0", "2.0.0", "3.0.0-rc1"] {
        sandbox.write(
            format!(
                "mirror/example.test/acme/x/{version}/{platform}/terraform-provider-x_v{version}"
            ),
            "",
        );
    }
    for (constraint, expected) in
        [(&[][..], "2.0.0"), (&["~> 1.1"], "1.10.0"), (&["3.0.0-rc1"], "3.0.0-rc1")]
    {
        let spec =
            resolve(&sandbox, &[&["example.test/acme/x"], constraint].concat()).await.unwrap();
        assert_eq!(spec.package_version().unwrap().to_string(), expected);
    }
}

#[tokio::test]
async fn a_provider_at_a_path_can_be_renamed_and_narrowed() {
    let (sandbox, binary) = (sandbox(), tools::terraform_provider("random"));
    let parameters = [binary.to_str().unwrap(), "--provider-name=dice", "--include", "random_pet"];
    let spec = resolve(&sandbox, &parameters).await.unwrap();
    let provider = launcher(&sandbox).launch(&spec, &Log::channel().0).await.unwrap();
    assert_eq!(provider.schema().await.unwrap().resource_tokens(), ["dice:index/pet:Pet"]);
}

#[tokio::test]
async fn a_provider_that_cannot_be_found_says_how_to_get_it() {
    for (parameters, expected) in [
        (&["acme/nothing"][..], "PLUMB_TF_MIRROR"),
        (&["registry.opentofu.org/hashicorp/random"], "is not installed"),
        (&["hashicorp/random", "0.0.1"], "the versions there are"),
        (&["hashicorp/random", "newest"], "is not a version"),
        (&["a/../b"], "is not a Terraform provider's address"),
        (&["./terraform-provider-x"], "there is no Terraform provider at"),
        (&["./other"], "must start with `terraform-provider-`"),
        (&["hashicorp/random", "--fullDocs"], "is not supported"),
        (&[], "names no Terraform provider"),
    ] {
        let message = refusal(parameters).await;
        assert!(message.contains(expected), "{parameters:?}: {message}");
    }
}

#[tokio::test]
async fn a_provider_that_does_not_start_is_named_with_its_stderr() {
    let message = failure_to_start("echo no licence >&2; exit 3").await;
    for part in ["./terraform-provider-bad did not start", "exited with code 3", "no licence"] {
        assert!(message.contains(part), "{message}");
    }
    assert!(
        failure_to_start("echo hello; exec sleep 600")
            .await
            .contains("not a plugin's handshake: hello")
    );
    assert!(
        failure_to_start("echo '1|4|unix|x|grpc'; exec sleep 600")
            .await
            .contains("speaks protocol 4")
    );
    let unbound = failure_to_start("echo \"1|5|unix|$PWD/none|grpc\"; exec sleep 600").await;
    assert!(unbound.contains("cannot connect"), "{unbound}");
}
