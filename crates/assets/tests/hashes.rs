//! The expected values are the starts of the hashes that Pulumi 3.260 stores for the same content.

#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use plumb_assets::Hasher;
use plumb_diag::Diagnostic;
use plumb_ports::AssetHasher;
use plumb_value::{Archive, ArchiveEntry, ArchiveSource, Asset, AssetSource, Value};
use serde_json::json;

fn asset(source: AssetSource) -> ArchiveEntry {
    ArchiveEntry::Asset(Asset { hash: None, source })
}

fn archive(source: ArchiveSource) -> ArchiveEntry {
    ArchiveEntry::Archive(Archive { hash: None, source })
}

fn text(content: &str) -> ArchiveEntry {
    asset(AssetSource::Text(content.into()))
}

fn file(path: &str) -> ArchiveEntry {
    asset(AssetSource::Path(path.into()))
}

fn packed(path: &str) -> ArchiveEntry {
    archive(ArchiveSource::Path(path.into()))
}

fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, ArchiveEntry)>) -> ArchiveEntry {
    archive(ArchiveSource::Entries(entries.into_iter().map(|(k, v)| (k.into(), v)).collect()))
}

fn value(entry: ArchiveEntry) -> Value {
    match entry {
        ArchiveEntry::Asset(asset) => Value::Asset(asset.into()),
        ArchiveEntry::Archive(archive) => Value::Archive(archive.into()),
    }
}

fn stored_hash(value: &Value) -> String {
    match value.reveal() {
        Value::Asset(asset) => asset.hash.clone().unwrap(),
        Value::Archive(archive) => archive.hash.clone().unwrap(),
        other => panic!("{other:?}"),
    }
}

async fn hash(folder: &Path, entry: ArchiveEntry) -> Result<String, Diagnostic> {
    let mut value = value(entry);
    Hasher::new(folder).hash(&mut value).await?;
    Ok(stored_hash(&value))
}

/// Names on both sides of each limit that makes Go choose another header.
fn awkward_names() -> Vec<String> {
    let lengths = [1, 89, 90, 91, 98, 99, 100, 101, 154, 155, 156];
    let mut names = Vec::new();
    for outer in lengths {
        names.extend(["f".repeat(outer), format!("é{}", "f".repeat(outer))]);
        for inner in lengths {
            let name = format!("{}/{}", "d".repeat(outer), "f".repeat(inner));
            names.extend([format!("{name}🍐"), format!("a/{name}"), name]);
        }
    }
    names
}

fn fixture() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let at = |path: &str| folder.path().join(path);
    let write = |path: &str, content: &[u8]| {
        std::fs::create_dir_all(at(path).parent().unwrap()).unwrap();
        std::fs::write(at(path), content).unwrap();
    };
    for name in ["a/z", "a.txt", "a-b", "B", ".hidden", ".pulumi/x", "a/.pulumi"] {
        write(&format!("site/{name}"), name.as_bytes());
    }
    write("site/empty", b"");
    write("site/block", &[7; 512]);
    std::fs::create_dir(at("site/nothing")).unwrap();
    symlink("a.txt", at("site/to-file")).unwrap();
    symlink("a", at("site/to-folder")).unwrap();
    symlink("site", at("linked")).unwrap();
    let long = format!("{}/{}", "d".repeat(120), "f".repeat(120));
    for name in ["né/日本語.txt", &long, &long[..200]] {
        write(&format!("names/{name}"), b"x");
    }

    let members = [("z.txt", "last"), ("dir/b", "b"), (long.as_str(), "long"), ("é", "")];
    let mut tar = tar::Builder::new(Vec::new());
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    tar.append_dir("dir", folder.path()).unwrap();
    zip.add_directory("dir", zip::write::SimpleFileOptions::default()).unwrap();
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, name, content.as_bytes()).unwrap();
        zip.start_file(format!("./{name}"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    let (tar, zip) = (tar.into_inner().unwrap(), zip.finish().unwrap().into_inner());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(&tar).unwrap();
    let gzip = gzip.finish().unwrap();
    for (suffix, bytes) in PACKED.into_iter().zip([&tar, &gzip, &gzip, &zip, &zip]) {
        write(suffix, bytes);
    }
    folder
}

const PACKED: [&str; 5] = ["p.tar", "p.tgz", "p.tar.gz", "p.zip", "p.jar"];

fn cases(folder: &Path) -> Vec<(&'static str, ArchiveEntry, &'static str)> {
    let uri = |name| format!("file://{}/{name}", folder.display());
    let twins = [("a", map([("b", text("first"))])), ("a/b", text("second"))];
    let odd_keys = [(".", packed("site")), ("./x/../y/", map([("../z", text("z"))]))];
    let mut cases = vec![
        ("text", text("plum\n"), "32dca98fb253c52a0da48080"),
        ("file", file("site/nothing/../a.txt"), "18b7cb099a9ea3f50ba899b5"),
        ("uri", asset(AssetSource::Uri(uri("site/a.txt"))), "18b7cb099a9ea3f50ba899b5"),
        ("map", map([("b", text("1")), ("./a", file("site/block"))]), "68ad8f67bbc46b5034f48d69"),
        ("twins", map(twins), "86e7188eb313152c64e4add1"),
        ("keys", map(odd_keys), "ab73dc81bbfb0c8c40b0d753"),
        ("folder", packed("site"), "2bf72e43994473069c9dc3ac"),
        ("vacant", packed("site/nothing"), "5f70bf18a086007016e948b0"),
        ("linked", packed("linked"), "5f70bf18a086007016e948b0"),
        ("names", packed("names"), "8f1ad52fe511f47527b13e2b"),
        (
            "limits",
            map(awkward_names().into_iter().map(|name| (name, text("x")))),
            "22f1b9d8fc4ceb5512dd844a",
        ),
    ];
    let unpacked = "1aeb4e3143be5855e4d1d81f";
    cases.extend(PACKED.map(|name| (name, map([("in", packed(name))]), unpacked)));
    cases.push(("remote", map([("in", archive(ArchiveSource::Uri(uri("p.zip"))))]), unpacked));
    cases
}

#[tokio::test]
async fn hashes_equal_those_that_pulumi_stored() {
    let folder = fixture();
    for (name, entry, expected) in cases(folder.path()) {
        assert_eq!(hash(folder.path(), entry).await.unwrap()[..24], *expected, "{name}");
    }
}

fn as_yaml(entry: &ArchiveEntry) -> serde_json::Value {
    match entry {
        ArchiveEntry::Asset(asset) => match &asset.source {
            AssetSource::Text(text) => json!({"fn::stringAsset": text}),
            AssetSource::Path(path) => json!({"fn::fileAsset": path}),
            AssetSource::Uri(uri) => json!({"fn::remoteAsset": uri}),
        },
        ArchiveEntry::Archive(archive) => match &archive.source {
            ArchiveSource::Path(path) => json!({"fn::fileArchive": path}),
            ArchiveSource::Uri(uri) => json!({"fn::remoteArchive": uri}),
            ArchiveSource::Entries(entries) => {
                let members = entries.iter().map(|(key, entry)| (key.clone(), as_yaml(entry)));
                json!({"fn::assetArchive": serde_json::Map::from_iter(members)})
            }
        },
    }
}

#[tokio::test]
async fn hashes_equal_those_of_a_live_pulumi() {
    let Some(peer) = std::env::var_os("PULUMI_PEER") else {
        return eprintln!("not compared with Pulumi: PULUMI_PEER does not name its binary");
    };
    let (folder, home) = (fixture(), tempfile::tempdir().unwrap());
    let mut cases = cases(folder.path());
    cases.push(("whole", packed("p.tgz"), ""));
    let outputs = cases.iter().map(|(name, entry, _)| (name.to_string(), as_yaml(entry)));
    let outputs = serde_json::Map::from_iter(outputs);
    let program = json!({"name": "hashes", "runtime": "yaml", "outputs": outputs});
    std::fs::write(folder.path().join("Pulumi.yaml"), program.to_string()).unwrap();
    let pulumi = |line: &str| {
        let output = (Command::new(&peer).args(line.split(' ')).current_dir(folder.path()))
            .env("PULUMI_HOME", home.path())
            .env("PULUMI_BACKEND_URL", format!("file://{}", home.path().display()))
            .env("PULUMI_CONFIG_PASSPHRASE", "")
            .env("PULUMI_SKIP_UPDATE_CHECK", "true")
            .env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    pulumi("stack init dev");
    pulumi("up --yes --skip-preview");
    let stored: serde_json::Value = serde_json::from_slice(&pulumi("stack output --json")).unwrap();
    for (name, entry, _) in cases {
        assert_eq!(stored[name]["hash"], hash(folder.path(), entry).await.unwrap(), "{name}");
    }
}

#[tokio::test]
async fn members_get_hashes_of_their_own() {
    let mut outer = value(map([("a", map([("b", text("first"))]))]));
    Hasher::new(".").hash(&mut outer).await.unwrap();
    let shown = format!("{outer:?}");
    assert!(shown.contains("d4c6c4e61451bec3") && shown.contains("a7937b64b8caa58f"), "{shown}");
}

#[tokio::test]
async fn an_archive_file_is_hashed_as_it_is() {
    let folder = fixture();
    for name in PACKED {
        let as_archive = hash(folder.path(), packed(name)).await.unwrap();
        assert_eq!(as_archive, hash(folder.path(), file(name)).await.unwrap());
    }
}

#[tokio::test]
async fn remote_content_is_downloaded_and_an_error_page_is_not_content() {
    let folder = fixture();
    let zip = std::fs::read(folder.path().join("p.zip")).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let status = if request[0].contains("/p.zip") { "200 OK" } else { "404 Not Found" };
            let head = format!("Connection: close\r\nContent-Length: {}", zip.len());
            write!(stream, "HTTP/1.1 {status}\r\n{head}\r\n\r\n").unwrap();
            stream.write_all(&zip).unwrap();
        }
    });
    let remote = |name| archive(ArchiveSource::Uri(format!("http://{address}/{name}?key=quince")));
    assert_eq!(
        hash(folder.path(), map([("in", remote("p.zip"))])).await.unwrap(),
        hash(folder.path(), map([("in", packed("p.zip"))])).await.unwrap()
    );
    let error = hash(folder.path(), remote("gone.zip")).await.unwrap_err().to_string();
    assert!(error.contains("404") && !error.contains("quince"), "{error}");
}

#[tokio::test]
async fn what_cannot_be_read_is_named() {
    let folder = fixture();
    symlink("nowhere", folder.path().join("names/dangling")).unwrap();
    std::fs::write(folder.path().join("bad.zip"), "no zip").unwrap();
    for (entry, expected) in [
        (file("missing.txt"), "relative paths start at"),
        (file("site"), "use an archive"),
        (packed("site/a.txt"), "neither a folder nor"),
        (packed("names"), "dangling"),
        (map([("in", packed("bad.zip"))]), "bad.zip"),
        (map([("folder/", text("x"))]), "cannot be the name of a file"),
        (asset(AssetSource::Uri("ftp://localhost/a".into())), "not http, https or file"),
    ] {
        let error = hash(folder.path(), entry).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{expected} in {error}");
    }
}

#[tokio::test]
async fn secrets_are_hashed_and_never_quoted_and_a_known_hash_is_kept() {
    let hasher = Hasher::new("/nonexistent");
    let known = Asset { hash: Some("known".into()), source: AssetSource::Path("gone".into()) };
    let mut list = Value::Array(vec![Value::Asset(known.into()), value(text("")).into_secret()]);
    hasher.hash(&mut list).await.unwrap();
    let hashes: Vec<_> = list.as_array().unwrap().iter().map(stored_hash).collect();
    assert!(hashes[0] == "known" && hashes[1].starts_with("e3b0c442"), "{hashes:?}");

    let error = hasher.hash(&mut value(file("quince")).into_secret()).await.unwrap_err();
    assert!(!error.to_string().contains("quince"), "{error}");
}
