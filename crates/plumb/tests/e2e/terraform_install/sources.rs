//! Private registries, mirrors, and the Terraform CLI configuration.

use plumb_testkit::{Sandbox, json, tools};

use super::registry::{TOKEN, archive, file_name, platform, sha256};
use super::{cache, clear_cache, declare, listed, online, pin};

fn configure(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write(sandbox.root().join("home").join(name), text);
}

fn unpacked(address: &str, version: &str) -> String {
    format!("{address}/{version}/{}/terraform-provider-null", platform())
}

#[test]
fn a_token_from_any_source_goes_to_its_own_host_alone() {
    let (sandbox, mut registry) = online();
    registry.publish("1.0.0", &archive(b"one"));
    declare(&sandbox, "corp.test/acme/null");
    let install = || sandbox.plumb(&["install", "--reinstall"]);
    install().run().fails().says("401").says("TF_TOKEN_corp_test");
    install()
        .env("TF_TOKEN_corp_test", "stale")
        .run()
        .fails()
        .says("not accepted")
        .never_says("stale");
    install().env("TF_TOKEN_corp_test", TOKEN).run().succeeds().never_says(TOKEN);

    configure(&sandbox, ".terraformrc", "credentials_helper \"vault\" { args = [\"-q\"] }");
    sandbox.write_script(
        sandbox.root().join("home/.terraform.d/plugins/terraform-credentials-vault"),
        &format!("#!/bin/sh\n[ \"$*\" = '-q get corp.test' ] && echo '{{\"token\": \"{TOKEN}\"}}' || echo '{{}}'"),
    );
    install().run().succeeds();
    configure(&sandbox, ".terraformrc", "");
    let login = json!({"credentials": {"corp.test": {"token": TOKEN}}});
    configure(&sandbox, ".terraform.d/credentials.tfrc.json", &login.to_string());
    install().run().succeeds();

    // Not even to the host that the registry's own discovery document names.
    registry.put(
        "/.well-known/terraform.json",
        r#"{"providers.v1": "https://files.test/v1/providers"}"#,
    );
    install().run().succeeds();
    let (own, others): (Vec<_>, Vec<_>) = registry
        .server
        .received()
        .into_iter()
        .partition(|it| it.header("host") == Some("corp.test"));
    assert!(!own.is_empty() && others.iter().any(|it| it.path.ends_with("/versions")));
    assert!(others.iter().all(|it| it.header("authorization").is_none()), "{others:#?}");
}

#[test]
fn provider_installation_decides_where_each_provider_comes_from() {
    let (mut sandbox, registry) = online();
    let (zip, folder) = (archive(b"mirrored"), "/m/registry.terraform.io/acme/null");
    let listing = |hash: &str| {
        let own = json!({"url": "https://files.test/m/zip", "hashes": [format!("zh:{hash}")]});
        json!({"archives": {platform(): own}}).to_string()
    };
    registry.put(&format!("{folder}/index.json"), r#"{"versions": {"1.0.0": {}}}"#);
    registry.put(&format!("{folder}/1.0.0.json"), listing(&sha256(b"other")));
    registry.put("/m/zip", zip.clone());
    sandbox.write(format!("disk/{}", unpacked("corp.test/acme/null", "2.0.0")), "on disk");
    sandbox.write("built/terraform-provider-null", "");
    sandbox.write("rc", format!(
        r#"plugin_cache_dir = "$HOME/shared"
        credentials "mirror.test" {{ token = "{TOKEN}" }}
        provider_installation {{
          dev_overrides {{
            "mine/null" = "built"
          }}
          filesystem_mirror {{ path = "disk", include = ["corp.test/*/*"] }}
          network_mirror {{ url = "https://mirror.test/m/", include = ["registry.terraform.io/acme/*"] }}
          oci_mirror {{ include = ["boxed/*"] }}
          direct {{ exclude = ["registry.terraform.io/*/*", "corp.test/*/*"] }}
        }}"#
    ));
    sandbox.set_env("TF_CLI_CONFIG_FILE", "rc");
    let install = |parameters| {
        declare(&sandbox, parameters);
        sandbox.run(&["install"])
    };
    install("acme/null").fails().says("does not have its published checksum");
    registry.put(&format!("{folder}/1.0.0.json"), listing(&sha256(&zip)));
    install("acme/null").succeeds().says("from https://mirror.test/m/");
    assert_eq!(sandbox.files(sandbox.root().join("home/shared")).len(), 2);
    assert!(!cache(&sandbox).exists());

    install("corp.test/acme/null").succeeds();
    assert_eq!(pin(&sandbox)["version"], "2.0.0");
    install("mine/null, 7.0.0").succeeds().says("`dev_overrides` takes");
    install("boxed/null").fails().says("does not support `oci_mirror`");
    install("other/null").fails().says("no method of `provider_installation`");
    let is_mirror = |url: &String| url.contains("//mirror.test/") || url.contains("//files.test/");
    assert!(registry.server.urls().iter().all(is_mirror), "{:?}", registry.server.urls());
}

#[test]
fn with_a_mirror_variable_providers_come_from_there_alone() {
    let (mut sandbox, mut registry) = online();
    registry.publish("1.0.0", &archive(b"one"));
    declare(&sandbox, "acme/null");
    sandbox.ok(&["install"]);
    let (requests, address) =
        (registry.server.received().len(), "mirror/registry.opentofu.org/acme/null");
    configure(&sandbox, ".terraformrc", "not { valid");
    sandbox.set_env("PLUMB_TF_MIRROR", sandbox.path("mirror"));
    sandbox.run(&["install"]).fails().says("is not installed in").says("plumb.lock pins");

    clear_cache(&sandbox);
    let packed = format!("{address}/{}", file_name("1.0.0", &platform()));
    sandbox.write(&packed, archive(b"one"));
    sandbox.ok(&["install"]);
    sandbox.write(&packed, archive(b"two"));
    sandbox.run(&["install"]).fails().says("does not match the hashes");
    sandbox.write(unpacked(address, "1.0.0"), "two");
    sandbox.run(&["install"]).fails().says("does not match the hashes");
    assert_eq!(registry.server.received().len(), requests);
}

#[test]
fn what_pulumi_downloaded_is_used_as_it_is() {
    let (sandbox, mut registry) = online();
    registry.publish("9.0.0", &archive(b"newer"));
    let bridge = sandbox.pulumi_home().join("dynamic_tf_plugins");
    let binary = bridge.join(unpacked("registry.opentofu.org/acme/null", "1.0.0"));
    std::fs::create_dir_all(binary.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(tools::terraform_provider("null"), binary).unwrap();
    configure(&sandbox, ".terraformrc", "\nnot { valid");
    declare(&sandbox, "acme/null");
    sandbox.ok(&["up", "--yes"]);
    assert!(registry.server.received().is_empty() && !sandbox.exists("plumb.lock"));
    assert!(listed(&sandbox, &[]).is_empty());

    sandbox.ok(&["install"]);
    assert_eq!(pin(&sandbox)["version"], "1.0.0");
    sandbox.run(&["install", "--upgrade"]).fails().says(".terraformrc:2:");
    configure(&sandbox, ".terraformrc", "");
    sandbox.ok(&["install", "--upgrade=null"]);
    assert_eq!(pin(&sandbox)["version"], "9.0.0");
}
