//! Checksums and signatures.

use super::registry::{Key, REAL_ARCHIVE, Registry, archive, sha256};
use super::{cache, declare, online, pin};

#[test]
fn a_tampered_archive_sums_file_or_signature_is_refused_and_leaves_nothing() {
    let (sandbox, mut registry) = online();
    declare(&sandbox, "acme/null, 1.0.0");
    let (forged, download) = (archive(b"forged"), Registry::download_path("1.0.0"));
    let (real_hash, forged_hash) = (sha256(&REAL_ARCHIVE), sha256(&forged));
    let mut refused = |expected: &str, tamper: &dyn Fn(&Registry)| {
        registry.publish("1.0.0", &REAL_ARCHIVE);
        tamper(&registry);
        sandbox.run(&["install"]).fails().says("Pulumi.yaml:4:").says(expected);
        let left: Vec<_> = cache(&sandbox).read_dir().unwrap().collect();
        assert!(left.is_empty() && !sandbox.exists("plumb.lock"), "{expected}: {left:?}");
    };
    refused("does not have its published checksum", &|it| {
        let mut flipped = REAL_ARCHIVE.clone();
        flipped[1000] ^= 1;
        it.put("/1.0.0/zip", flipped);
    });
    refused("its checksums do not list", &|it| {
        it.put("/1.0.0/zip", forged.clone());
        it.edit(&download, &real_hash, &forged_hash);
    });
    refused("no good signature", &|it| {
        it.put("/1.0.0/zip", forged.clone());
        it.edit(&download, &real_hash, &forged_hash);
        it.edit("/1.0.0/sums", &real_hash, &forged_hash);
    });
    refused("no good signature", &|it| {
        it.put("/1.0.0/sums", "sums");
        it.put("/1.0.0/sums.sig", Key::new(2).sign(b"sums"));
    });
    refused("not an OpenPGP signature", &|it| it.put("/1.0.0/sums.sig", "junk"));

    registry.publish("1.0.0", b"signed, but no zip");
    sandbox.run(&["install"]).fails().says("not a zip");
    assert_eq!(cache(&sandbox).read_dir().unwrap().count(), 0);
}

#[test]
fn only_opentofus_registry_may_list_no_key() {
    let (mut sandbox, mut registry) = online();
    registry.publish("1.0.0", &archive(b"one"));
    registry.edit(&Registry::download_path("1.0.0"), "gpg_public_keys", "other");
    sandbox.set_env("TF_TOKEN_corp_test", super::registry::TOKEN);
    declare(&sandbox, "corp.test/acme/null");
    sandbox.run(&["install"]).fails().says("lists no key");

    declare(&sandbox, "acme/null");
    let strict = sandbox.plumb(&["install"]).env("OPENTOFU_ENFORCE_GPG_VALIDATION", "true");
    strict.run().fails().says("lists no key");
    sandbox.ok(&["install"]).says("has no signing key");
    assert_eq!(pin(&sandbox)["version"], "1.0.0");
}

#[test]
fn an_expired_key_earns_a_warning_unless_the_user_is_strict() {
    let (sandbox, mut registry) = online();
    registry.key = Key::expired();
    registry.publish("1.0.0", &archive(b"one"));
    declare(&sandbox, "acme/null");
    let strict = sandbox.plumb(&["install"]).env("OPENTOFU_ENFORCE_GPG_EXPIRATION", "true");
    strict.run().fails().says("has expired");
    sandbox.ok(&["install"]).says("has expired").says("installed");
}
