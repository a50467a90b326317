//! Key services.

mod fakes;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use plumb_testkit::services::{Moto, Vault};
use plumb_testkit::{PASSPHRASE, Sandbox, json, tools};

use self::fakes::{AZURE_KEY, GOOGLE_KEY};

const STACK_FILE: &str = "Pulumi.dev.yaml";
const SECRET: &str = "quince-88";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox
        .program("config: {token: {type: string, secret: true}}\noutputs: {token: '${token}'}\n");
    sandbox
}

fn aws_key(sandbox: &mut Sandbox) -> String {
    let moto = Moto::shared();
    sandbox.set_variables(moto.variables());
    let key = moto.call("kms", "TrentService.CreateKey", json!({}));
    key["KeyMetadata"]["Arn"].as_str().unwrap().to_owned()
}

fn vault_key(sandbox: &mut Sandbox, name: &str) -> String {
    let vault = Vault::shared();
    sandbox.set_variables(vault.variables());
    vault.request("POST", &format!("transit/keys/{name}"), json!({})).succeeds();
    format!("hashivault://{name}")
}

fn deploy_secret(sandbox: &Sandbox) {
    sandbox.ok(&["config", "set", "token", SECRET, "--secret"]);
    sandbox.ok(&["up", "--yes"]).never_says(SECRET);
    assert_readable(sandbox);
}

#[track_caller]
fn assert_readable(sandbox: &Sandbox) {
    sandbox.ok(&["config", "get", "token"]).says(SECRET);
    sandbox.ok(&["stack", "output", "token", "--show-secrets"]).says(SECRET);
    assert_eq!(sandbox.files_containing(SECRET), Vec::<std::path::PathBuf>::new());
}

fn encrypted_key(sandbox: &Sandbox) -> String {
    let file = sandbox.read(STACK_FILE);
    file.lines()
        .find_map(|line| line.strip_prefix("encryptedkey: "))
        .unwrap()
        .trim_matches('"')
        .to_owned()
}

#[test]
fn each_service_keeps_a_stack_with_no_passphrase() {
    for service in ["aws", "vault", "google", "azure"] {
        let mut sandbox = sandbox();
        let _fakes = fakes::start(sandbox.unset_env("PULUMI_CONFIG_PASSPHRASE"));
        let (url, other_key) = match service {
            "aws" => (
                format!("awskms:///{}?context_team=a", aws_key(&mut sandbox)),
                ("team=a", "team=b"),
            ),
            "vault" => (vault_key(&mut sandbox, "each"), ("://each", "://other")),
            "google" => (
                format!("gcpkms://{GOOGLE_KEY}?additional_authenticated_data=YQ=="),
                ("YQ==", "Yg=="),
            ),
            _ => {
                (format!("azurekeyvault://{AZURE_KEY}?algorithm=RSA-OAEP"), ("RSA-OAEP", "RSA1_5"))
            }
        };
        sandbox.ok(&["stack", "init", "dev", "--secrets-provider", &url]).never_says("passphrase");
        deploy_secret(&sandbox);
        let stored = &sandbox.ok(&["stack", "export"]).json()["deployment"]["secrets_providers"];
        let state = json!({"url": url, "encryptedkey": encrypted_key(&sandbox)});
        assert_eq!(*stored, json!({"type": "cloud", "state": state}));

        let (file, state) = (sandbox.read(STACK_FILE), sandbox.ok(&["stack", "export"]).stdout);
        sandbox.write(STACK_FILE, file.replace(other_key.0, other_key.1));
        sandbox
            .run(&["up", "--yes"])
            .fails()
            .says("cannot decrypt the stack's key with")
            .says("answered 400");
        assert_eq!(sandbox.ok(&["stack", "export"]).stdout, state);
    }
}

#[test]
fn a_key_that_cannot_be_used_creates_no_stack() {
    let mut sandbox = sandbox();
    let _fakes = fakes::start(&mut sandbox);
    aws_key(&mut sandbox);
    for (url, cause) in [
        ("awskms://alias/missing", "NotFoundException"),
        ("awskms://alias/x?regoin=eu-west-1", "`region`"),
        ("hashivault://", "names no key"),
        ("gcpkms://projects/p", "cryptoKeys/K"),
        ("gcpkms://projects/p/locations/l/keyRings/r/cryptoKeys/other", "CryptoKey not found"),
        ("azurekeyvault://example.com/keys/k", "VAULT.vault.azure.net"),
    ] {
        sandbox.run(&["stack", "init", "dev", "--secrets-provider", url]).fails().says(cause);
    }
    assert_eq!(sandbox.ok(&["stack", "ls", "--json"]).json(), json!([]));
    assert!(!sandbox.exists(STACK_FILE));
}

#[test]
fn azure_keys_are_stored_as_text_and_read_as_bytes_too() {
    let mut sandbox = sandbox();
    let _fakes = fakes::start(&mut sandbox);
    sandbox.ok(&[
        "stack",
        "init",
        "dev",
        "--secrets-provider",
        &format!("azurekeyvault://{AZURE_KEY}"),
    ]);
    deploy_secret(&sandbox);
    let stored = encrypted_key(&sandbox);
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(BASE64_STANDARD.decode(&stored).unwrap()).unwrap();
    assert!(bytes.starts_with(&fakes::seal("RSA-OAEP-256", &[])));
    sandbox.write(
        STACK_FILE,
        sandbox.read(STACK_FILE).replace(&stored, &BASE64_STANDARD.encode(bytes)),
    );
    assert_readable(&sandbox);
}

#[test]
fn up_and_a_hand_written_stack_file_choose_the_service_of_a_new_stack() {
    let mut sandbox = sandbox();
    let url = vault_key(&mut sandbox, "chosen");
    sandbox.program("");
    sandbox.ok(&["up", "--yes", "--secrets-provider", &url]);
    assert!(sandbox.read(STACK_FILE).contains(&url));
    sandbox
        .run(&["up", "--yes", "--secrets-provider", "passphrase"])
        .fails()
        .says("change-secrets-provider");
    sandbox.write("Pulumi.prod.yaml", format!("secretsprovider: {url} # ours\n"));
    sandbox.ok(&["stack", "init", "prod"]);
    let file = sandbox.read("Pulumi.prod.yaml");
    assert!(
        file.contains("# ours") && file.contains("encryptedkey: ") && !file.contains("salt"),
        "{file}"
    );
}

#[test]
fn a_change_of_provider_that_was_cut_short_loses_nothing_and_can_be_finished() {
    let mut sandbox = sandbox();
    let (vault, aws) =
        (vault_key(&mut sandbox, "change"), format!("awskms:///{}", aws_key(&mut sandbox)));
    sandbox.ok(&["stack", "init", "dev"]);
    deploy_secret(&sandbox);
    for (provider, passphrase) in [
        (&*vault, PASSPHRASE),
        (&aws, PASSPHRASE),
        ("passphrase", PASSPHRASE),
        ("passphrase", "new"),
    ] {
        let change = |sandbox: &Sandbox| {
            let command = sandbox.plumb(&["stack", "change-secrets-provider", provider]);
            command.stdin(format!("{passphrase}\n")).run().succeeds()
        };
        // The state is written first, so this is what a kill between the two writes leaves.
        let before = sandbox.read(STACK_FILE);
        change(&sandbox);
        sandbox.write(STACK_FILE, &before);
        sandbox.ok(&["config", "get", "token"]).says(SECRET);
        change(&sandbox);
        assert_ne!(sandbox.read(STACK_FILE), before);
        assert_readable(sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", passphrase));
    }
}

#[test]
fn real_pulumi_and_plumb_read_each_others_secrets() {
    let Some(peer) = tools::pulumi_peer() else { return };
    for (service, plumb_starts) in
        [("aws", true), ("aws", false), ("vault", true), ("vault", false)]
    {
        let mut sandbox = sandbox();
        let url = match service {
            "aws" => format!("awskms:///{}?context_team=a", aws_key(&mut sandbox)),
            _ => vault_key(&mut sandbox, "peer"),
        };
        let run = |as_plumb: bool, arguments: &[&str]| match as_plumb {
            true => sandbox.ok(arguments),
            false => sandbox.pulumi(&peer, arguments).run().succeeds(),
        };
        run(plumb_starts, &["stack", "init", "dev", "--secrets-provider", &url]);
        run(plumb_starts, &["config", "set", "token", SECRET, "--secret"]);
        run(plumb_starts, &["up", "--yes", "--skip-preview"]);
        run(!plumb_starts, &["config", "get", "token"]).says(SECRET);
        run(!plumb_starts, &["stack", "output", "token", "--show-secrets"]).says(SECRET);
    }
}
