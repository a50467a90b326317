//! A provider registry and a network mirror on loopback, which serve the real `null` provider.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::num::NonZero;
use std::sync::{Arc, LazyLock, Mutex};

use aws_lc_rs::digest::{SHA256, digest};
use pgp::composed::{DetachedSignature, KeyType, SecretKeyParamsBuilder, SignedSecretKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{SignatureConfig, SignatureType, Subpacket, SubpacketData};
use pgp::ser::Serialize;
use pgp::types::{ExpirationDuration, KeyDetails, Password, Tag, Timestamp};
use plumb_testkit::{HttpServer, Reply, Sandbox, json, tools};
use rand::SeedableRng;
use rand::rngs::StdRng;
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

pub const TOKEN: &str = "t0ken-for-corp";
const HOSTS: [&str; 4] = ["corp.test", "registry.opentofu.org", "files.test", "mirror.test"];

pub static REAL_ARCHIVE: LazyLock<Vec<u8>> =
    LazyLock::new(|| archive(&std::fs::read(tools::terraform_provider("null")).unwrap()));

/// An archive with this executable. A test that runs no provider makes do with a few bytes.
pub fn archive(binary: &[u8]) -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in [("terraform-provider-null_v1", binary), ("docs/LICENSE", b"text")] {
        writer.start_file(name, options).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// As in `linux_amd64`.
pub fn platform() -> String {
    let binary = tools::terraform_provider("null");
    binary.parent().unwrap().file_name().unwrap().display().to_string()
}

pub fn file_name(version: &str, platform: &str) -> String {
    format!("terraform-provider-null_{version}_{platform}.zip")
}

pub fn sha256(content: &[u8]) -> String {
    hex::encode(digest(&SHA256, content))
}

pub struct Key(SignedSecretKey);

impl Key {
    pub fn new(seed: u64) -> Self {
        let mut parameters = SecretKeyParamsBuilder::default();
        parameters.key_type(KeyType::Ed25519Legacy).can_sign(true).primary_user_id("Test".into());
        parameters.created_at(Timestamp::from_secs(1 << 30));
        Key(parameters.build().unwrap().generate(StdRng::seed_from_u64(seed)).unwrap())
    }

    /// One that says of itself that it lasted for a day, years ago.
    pub fn expired() -> Self {
        let Key(mut key) = Key::new(1);
        let (primary, user) = (&key.primary_key, &mut key.details.users[0]);
        let (kind, hash) = (SignatureType::CertPositive, HashAlgorithm::Sha256);
        let mut config = SignatureConfig::v4(kind, primary.algorithm(), hash);
        let facts = [
            SubpacketData::SignatureCreationTime(primary.created_at()),
            SubpacketData::KeyExpirationTime(ExpirationDuration::from_days(NonZero::<u32>::MIN)),
        ];
        config.hashed_subpackets = facts.map(|fact| Subpacket::regular(fact).unwrap()).into();
        let (public, password) = (primary.public_key(), Password::empty());
        let signature =
            config.sign_certification(primary, public, &password, Tag::UserId, &user.id);
        user.signatures = vec![signature.unwrap()];
        Key(key)
    }

    pub fn sign(&self, content: &[u8]) -> Vec<u8> {
        let (random, hash) = (StdRng::seed_from_u64(0), HashAlgorithm::Sha256);
        let key = &self.0.primary_key;
        let signed =
            DetachedSignature::sign_binary_data(random, key, &Password::empty(), hash, content);
        signed.unwrap().to_bytes().unwrap()
    }

    fn armored(&self) -> String {
        self.0.to_public_key().to_armored_string(None.into()).unwrap()
    }
}

/// Stands in for every host of a sandbox. `corp.test` and `mirror.test` want [`TOKEN`].
pub struct Registry {
    pub server: HttpServer,
    /// Signs what is published.
    pub key: Key,
    /// By path: all hosts have the same.
    files: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    versions: Vec<String>,
}

impl Registry {
    /// The sandbox loses its mirror, and may download.
    pub fn serve(sandbox: &mut Sandbox) -> Self {
        let files = Arc::new(Mutex::new(BTreeMap::<String, Vec<u8>>::new()));
        let served = files.clone();
        let server = HttpServer::start(move |request, _| {
            let is_private = matches!(request.header("host"), Some("corp.test" | "mirror.test"));
            let is_signed_in = request.header("authorization") == Some(&format!("Bearer {TOKEN}"));
            match served.lock().unwrap().get(&request.path) {
                _ if is_private && !is_signed_in => Reply::status(401),
                // As a registry that keeps its answers in a bucket does.
                _ if is_private && request.path.ends_with("/versions") => {
                    Reply::redirect(&format!("https://files.test{}", request.path))
                }
                Some(content) => Reply::ok(content.clone()),
                None => Reply::status(404),
            }
        });
        server.stand_in_for(sandbox, &HOSTS);
        sandbox
            .unset_env("PLUMB_TF_MIRROR")
            .unset_env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
        sandbox.set_env("XDG_DATA_DIRS", sandbox.root().join("data"));
        let registry = Registry { server, key: Key::new(1), files, versions: Vec::new() };
        registry.put("/.well-known/terraform.json", r#"{"providers.v1": "/v1/providers/"}"#);
        registry
    }

    pub fn put(&self, path: &str, content: impl Into<Vec<u8>>) {
        self.files.lock().unwrap().insert(path.to_owned(), content.into());
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = String::from_utf8(self.files.lock().unwrap()[path].clone()).unwrap();
        assert!(text.contains(from), "{path} has no {from}");
        self.put(path, text.replace(from, to));
    }

    pub fn download_path(version: &str) -> String {
        format!("/v1/providers/acme/null/{version}/download/{}", platform().replace('_', "/"))
    }

    /// Releases `acme/null`, with a made-up build for a second platform.
    pub fn publish(&mut self, version: &str, archive: &[u8]) {
        let (key, file, hash) = (&self.key, file_name(version, &platform()), sha256(archive));
        let other = format!("{}  {}", sha256(b"other"), file_name(version, "plan9_arm"));
        let manifest =
            format!("{}  terraform-provider-null_{version}_manifest.json", sha256(b"{}"));
        let sums = format!("{other}\n{hash}  {file}\n{manifest}\n");
        self.put(&format!("/{version}/sums.sig"), key.sign(sums.as_bytes()));
        self.put(&format!("/{version}/sums"), sums);
        self.put(&format!("/{version}/zip"), archive);
        let download = json!({
            "protocols": ["5.0"], "filename": file, "shasum": hash,
            "download_url": format!("https://files.test/{version}/zip"),
            "shasums_url": format!("https://files.test/{version}/sums"),
            "shasums_signature_url": format!("//files.test/{version}/sums.sig"),
            "signing_keys": {"gpg_public_keys": [{"key_id": "", "ascii_armor": key.armored()}]},
        });
        self.put(&Self::download_path(version), download.to_string());

        self.versions.push(version.to_owned());
        let listed = self.versions.iter().map(|it| json!({"version": it, "protocols": ["5.0"]}));
        let too_old = json!({"version": "99.0.0", "protocols": ["4.0"]});
        let listed: Vec<_> = listed.chain([too_old]).collect();
        let versions = json!({"versions": listed, "warnings": ["It has moved."]});
        self.put("/v1/providers/acme/null/versions", versions.to_string());
    }

    pub fn downloads(&self) -> usize {
        self.server.urls().iter().filter(|url| url.ends_with("/zip")).count()
    }
}
