//! The lock file and the cache.

use plumb_testkit::{json, tools};

use super::registry::{REAL_ARCHIVE, archive, file_name, platform, sha256};
use super::{cache, clear_cache, declare, listed, online, pin};

#[test]
fn a_run_installs_and_pins_a_provider_and_the_next_needs_no_network() {
    let (sandbox, mut registry) = online();
    registry.publish("1.0.0", &REAL_ARCHIVE);
    registry.publish("1.1.0-rc1", b"");
    registry.publish("2.0.0", b"");
    declare(&sandbox, "acme/null, '~> 1.0'");
    let held_back =
        sandbox.plumb(&["up", "--yes"]).env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "1");
    held_back.run().fails().says("run `plumb install`");
    assert!(registry.server.received().is_empty());

    sandbox.ok(&["up", "--yes"]).says("signed with the key").says("It has moved.");
    let hashes = &pin(&sandbox)["hashes"];
    assert_eq!(hashes[platform()]["archive"], format!("zh:{}", sha256(&REAL_ARCHIVE)));
    assert_eq!(hashes["plan9_arm"], json!({"archive": format!("zh:{}", sha256(b"other"))}));
    assert_eq!(hashes.as_object().unwrap().len(), 2);
    let requests = registry.server.received().len();
    sandbox.assert_clean();
    assert_eq!(registry.server.received().len(), requests);

    // A damaged cache is mended, here for a version that only the state names.
    let folder = cache(&sandbox).join("registry.opentofu.org/acme/null/1.0.0").join(platform());
    sandbox.write(folder.join("terraform-provider-null_v1"), "damaged");
    sandbox.ok(&["destroy", "--yes"]);
    assert_eq!(registry.downloads(), 2);
}

#[test]
fn a_pin_holds_until_it_is_upgraded_or_no_longer_fits() {
    let (sandbox, mut registry) = online();
    registry.publish("1.0.0", &archive(b"one"));
    declare(&sandbox, "acme/null");
    sandbox.ok(&["install"]);
    let first = sandbox.read("plumb.lock");
    registry.publish("1.1.0", &archive(b"two"));
    clear_cache(&sandbox);
    sandbox.ok(&["install"]);
    assert_eq!(sandbox.read("plumb.lock"), first);

    // Signed as well as the first, but not what was pinned.
    registry.publish("1.0.0", &archive(b"swapped"));
    sandbox.run(&["install", "--reinstall"]).fails().says("does not match the hashes");
    assert!(sandbox.files_containing("swapped").is_empty());
    sandbox.ok(&["install"]);

    sandbox.run(&["install", "--upgrade=nul"]).fails().says("did you mean `null`");
    sandbox.ok(&["install", "--upgrade"]).says("at 1.1.0, not 1.0.0");
    let name = "terraform registry.opentofu.org/acme/null";
    assert_eq!(listed(&sandbox, &[]), [format!("{name} 1.1.0"), format!("{name} 1.0.0")]);
    assert_eq!(listed(&sandbox, &["--project"]), [format!("{name} 1.1.0")]);

    declare(&sandbox, "acme/null, '>= 5'");
    sandbox.run(&["install"]).fails().says("the versions there are 1.0.0, 1.1.0");
    declare(&sandbox, "acme/null, 1.0.0");
    sandbox.ok(&["install"]);
    assert_eq!(sandbox.read("plumb.lock"), first);

    sandbox.ok(&["plugin", "rm", "resource", "--yes"]).says("no plugins found");
    sandbox.ok(&["plugin", "rm", "terraform", "acme/null", "<1.1.0", "--yes"]);
    assert_eq!(listed(&sandbox, &[]), [format!("{name} 1.1.0")]);
    sandbox.ok(&["plugin", "install", "terraform", "acme/null@1.0.0"]);
    assert_eq!(listed(&sandbox, &[]).len(), 2);
    sandbox.program("");
    sandbox.ok(&["install"]);
    assert!(pin(&sandbox).is_null());
}

#[test]
fn a_lock_file_from_another_platform_binds_this_one() {
    let (sandbox, mut registry) = online();
    registry.publish("1.0.0", &archive(b"one"));
    declare(&sandbox, "acme/null");
    let lock = |hashes| {
        let pin = json!({"source": "registry.opentofu.org/acme/null", "version": "1.0.0", "hashes": hashes});
        let document = json!({"version": 1, "terraformProviders": {"null": pin}});
        sandbox.write("plumb.lock", document.to_string());
        sandbox.run(&["install"])
    };
    let of = |content: &[u8]| json!({"archive": format!("zh:{}", sha256(content))});
    lock(json!({platform(): of(b"not this")})).fails().says("does not match");
    lock(json!({"plan9_arm": of(b"not this")})).fails().says("the hashes for plan9_arm");
    lock(json!({"plan9_arm": of(b"other")})).succeeds().says("had no hash");
    lock(json!({platform(): of(&archive(b"one"))})).succeeds();
    assert!(pin(&sandbox)["hashes"][platform()]["files"].is_string());
}

#[test]
fn the_hash_of_the_files_is_opentofus() {
    let (mut sandbox, _registry) = online();
    let folder = "mirror/registry.opentofu.org/acme/null";
    sandbox.write(format!("{folder}/{}", file_name("1.0.0", &platform())), archive(b"one"));
    sandbox.write(
        "main.tf",
        r#"terraform {
      required_providers {
        null = { source = "acme/null" }
      }
    }"#,
    );
    sandbox.command(tools::tofu(), &["init", "-plugin-dir=mirror"]).run().succeeds();
    declare(&sandbox, "acme/null");
    sandbox.set_env("PLUMB_TF_MIRROR", "mirror").ok(&["install"]);
    let hash = pin(&sandbox)["hashes"][platform()]["files"].to_string();
    assert!(sandbox.read(".terraform.lock.hcl").contains(&hash), "{hash}");
}

#[test]
fn runs_at_the_same_time_download_once() {
    let (sandbox, mut registry) = online();
    registry.publish("1.0.0", &REAL_ARCHIVE);
    declare(&sandbox, "acme/null");
    let runs: Vec<_> = (0..4).map(|_| sandbox.spawn(&["install"])).collect();
    runs.into_iter().for_each(|run| drop(run.wait().succeeds()));
    assert_eq!((registry.downloads(), sandbox.files(cache(&sandbox)).len()), (1, 2));
    assert_eq!(pin(&sandbox)["version"], "1.0.0");
}

#[test]
fn a_download_has_a_progress_bar_on_a_terminal() {
    let (sandbox, mut registry) = online();
    registry.publish("1.0.0", &archive(b"one"));
    declare(&sandbox, "acme/null");
    let script =
        sandbox.command("script", &["-qec", "stty cols 80; \"$PLUMB\" install", "/dev/null"]);
    let script = script.env("PLUMB", env!("CARGO_BIN_EXE_plumb")).env("TERM", "xterm");
    script.run().succeeds().says("acme/null v1.0.0 [");
}
