//! The search and the cache, with downloads from a server on loopback. GitHub, GitLab and the
//! default locations need a proxy in the environment, so the end-to-end tests cover them.
#![allow(clippy::unwrap_used, reason = "test code")]

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use plumb_install::{
    Event, IfPresent, Kind, Origin, Plugin, Plugins, ProjectPlugin, Settings, platform,
};
use plumb_testkit::{HttpServer, Reply, Sandbox, Tarball};
use semver::Version;

const EXECUTABLE: &str = "pulumi-resource-demo";
const FOLDER: &str = "cache/resource-demo-v1.0.0";

fn scratch() -> Sandbox {
    Sandbox::new("unused")
}

fn settings(scratch: &Sandbox) -> Settings {
    Settings::new(scratch.path("cache"))
}

fn plugins(scratch: &Sandbox) -> Plugins {
    Plugins::new(settings(scratch))
}

fn demo(version: &str) -> Plugin {
    Plugin::new(Kind::Resource, "demo", Version::parse(version).ok())
}

fn from(server: &HttpServer) -> Plugin {
    Plugin { download_url: Some(server.url()), ..demo("1.0.0") }
}

fn archive(content: &str) -> Vec<u8> {
    Tarball::new().executable(EXECUTABLE, content).finish()
}

fn serving(body: Vec<u8>) -> HttpServer {
    HttpServer::start(move |_, _| Reply::ok(body.clone()))
}

fn cached(scratch: &Sandbox, folders: &[&str]) {
    for folder in folders {
        scratch.write(format!("cache/{folder}/{EXECUTABLE}"), "cached");
    }
}

fn selected(plugins: &Plugins, wanted: &str) -> Option<String> {
    Some(plugins.find(&demo(wanted)).unwrap()?.version?.to_string())
}

/// All files but locks, relative to the scratch folder.
fn files(scratch: &Sandbox) -> Vec<PathBuf> {
    let all = scratch.files(scratch.root()).into_iter();
    let kept = all.filter(|path| path.extension() != Some("lock".as_ref()));
    kept.map(|path| path.strip_prefix(scratch.project()).unwrap_or(&path).to_owned()).collect()
}

#[test]
fn the_project_comes_before_path_and_path_before_the_cache() {
    let scratch = scratch();
    cached(&scratch, &["resource-demo-v1.0.0"]);
    scratch.write(format!("plain/{EXECUTABLE}"), "not executable");
    scratch.write_script(format!("bin/{EXECUTABLE}"), "");
    let mut settings = settings(&scratch);
    let find = |settings: &Settings| Plugins::new(settings.clone()).find(&demo("1.0.0"));
    let origin = |settings: &Settings| find(settings).unwrap().unwrap().origin;
    let entry = |major| ProjectPlugin {
        kind: Kind::Resource,
        name: "demo".into(),
        version: Some(Version::new(major, 0, 0)),
        folder: scratch.path("local"),
    };

    settings.search_path.push(scratch.path("plain"));
    assert_eq!(origin(&settings), Origin::Cache);
    settings.search_path.push(scratch.path("bin"));
    assert_eq!(origin(&settings), Origin::Path);
    settings.project.push(entry(2));
    assert_eq!(origin(&settings), Origin::Path);
    settings.project.push(entry(1));
    assert_eq!(origin(&settings), Origin::Project);
    settings.project.push(entry(1));
    assert!(find(&settings).unwrap_err().message.contains("twice"));
}

#[test]
fn a_version_must_match_and_without_one_the_highest_release_wins() {
    let scratch = scratch();
    cached(
        &scratch,
        &["resource-demo-v3.0.0-vnext", "tool-demo-v9.0.0", "resource-demo-v2-v9.0.0"],
    );
    let plugins = plugins(&scratch);
    assert_eq!(selected(&plugins, "").unwrap(), "3.0.0-vnext");
    cached(&scratch, &["resource-demo-v1.9.0", "resource-demo-v1.10.0"]);
    assert_eq!(selected(&plugins, "").unwrap(), "1.10.0");
    assert_eq!(selected(&plugins, "1.9.0").unwrap(), "1.9.0");
    assert_eq!(selected(&plugins, "1.8.0"), None);
    let legacy = Plugins::new(Settings { accept_newer: true, ..settings(&scratch) });
    assert_eq!(selected(&legacy, "1.8.0").unwrap(), "1.10.0");
}

#[test]
fn versions_that_compare_equal_are_told_apart_by_their_text() {
    let scratch = scratch();
    cached(
        &scratch,
        &["resource-demo-v1.0.0+meta", "resource-demo-v1.0.0", "resource-demo-v1.0.0+a"],
    );
    for wanted in ["", "1.0.0", "1.0.0+other"] {
        assert_eq!(selected(&plugins(&scratch), wanted).unwrap(), "1.0.0+meta");
    }
}

#[tokio::test]
async fn a_half_installed_plugin_is_never_listed_or_run_and_is_installed_again() {
    let scratch = scratch();
    cached(&scratch, &["resource-demo-v1.0.0", "resource-demo-v2.0.0-rc.tmp123"]);
    scratch.write(format!("{FOLDER}.partial"), "");
    scratch.write(format!("{FOLDER}/leftover"), "");
    let plugins = plugins(&scratch);
    assert_eq!(plugins.list().unwrap(), []);
    assert_eq!(selected(&plugins, ""), None);

    let server = serving(archive("whole"));
    let found = plugins.install(&from(&server), IfPresent::Keep).await.unwrap();
    assert_eq!(scratch.files(FOLDER), std::slice::from_ref(&found.path));
    assert_eq!(scratch.read(&found.path), "whole");
    assert_eq!(plugins.list().unwrap().len(), 1);
}

#[tokio::test]
async fn a_missing_plugin_is_downloaded_once_and_only_if_that_is_allowed() {
    let (scratch, server) = (scratch(), serving(archive("new")));
    cached(&scratch, &["resource-demo-v0.9.0"]);
    let error = plugins(&scratch).find_or_install(&from(&server)).await.unwrap_err();
    assert!(error.message.ends_with("installed versions: v0.9.0"), "{error}");
    assert!(error.hint.as_ref().unwrap().contains("plumb plugin install resource demo 1.0.0"));
    assert_eq!(server.received().len(), 0);

    let plugins = Plugins::new(Settings { automatic_downloads: true, ..settings(&scratch) });
    for _ in 0..2 {
        assert_eq!(
            scratch.read(plugins.find_or_install(&from(&server)).await.unwrap().path),
            "new"
        );
    }
    assert_eq!(server.received().len(), 1);
    assert!(scratch.exists(format!("{FOLDER}.lastused")));
}

#[tokio::test]
async fn a_plain_url_has_its_placeholders_filled_in() {
    let (scratch, server) = (scratch(), serving(archive("")));
    let url = format!("{}/${{NAME}}/${{VERSION}}/${{OS}}-${{ARCH}}/?key=1", server.url());
    let plugin = Plugin { download_url: Some(url), ..demo("1.0.0+a") };
    plugins(&scratch).install(&plugin, IfPresent::Keep).await.unwrap();
    let platform = platform();
    let expected =
        format!("/demo/1.0.0%2Ba/{platform}/{EXECUTABLE}-v1.0.0%2Ba-{platform}.tar.gz?key=1");
    assert_eq!(server.received()[0].path, expected);
}

#[tokio::test]
async fn a_cut_off_download_is_retried_with_a_warning_and_progress() {
    let (scratch, size) = (scratch(), archive("whole").len());
    let server = HttpServer::start(|_, earlier| match earlier {
        0 => Reply::ok(archive("whole")).cut_off(),
        _ => Reply::ok(archive("whole")),
    });
    let log = Arc::new(Mutex::new(String::new()));
    let events = log.clone();
    let observer = Arc::new(move |event: Event<'_>| {
        *events.lock().unwrap() += &match event {
            Event::Notice(notice) => format!("{}\n", notice.message),
            Event::Progress { received, total, .. } => format!("{received}/{}\n", total.unwrap()),
            Event::Downloaded(_) => "over\n".into(),
        };
    });
    let plugins = Plugins::new(Settings { observer: Some(observer), ..settings(&scratch) });
    let found = plugins.install(&from(&server), IfPresent::Keep).await.unwrap();
    assert_eq!(scratch.read(found.path), "whole");
    let log = log.lock().unwrap();
    assert!(log.contains("attempt 1 of 5") && log.contains("was cut off"), "{log}");
    assert!(log.ends_with(&format!("{size}/{size}\nover\n")), "{log}");
}

#[tokio::test]
async fn a_failed_download_does_not_spoil_the_cache() {
    let mut unfinished = archive("new");
    unfinished.truncate(unfinished.len() - 4);
    for (reply, expected) in [
        (Reply::status(404), "404 Not Found"),
        (Reply::ok("<html>sign in</html>"), "not a .tar.gz"),
        (Reply::ok(""), "not a .tar.gz"),
        (Reply::ok(unfinished), "damaged"),
        (Reply::ok(archive("new")).cut_off().without_length(), "damaged"),
    ] {
        let (scratch, server) = (scratch(), HttpServer::start(move |_, _| reply.clone()));
        let plugins = plugins(&scratch);
        let error = plugins.install(&from(&server), IfPresent::Keep).await.unwrap_err();
        assert!(error.message.contains(expected), "{error}");
        assert!(files(&scratch).is_empty() && !scratch.exists(FOLDER));

        cached(&scratch, &["resource-demo-v1.0.0"]);
        plugins.install(&from(&server), IfPresent::Replace).await.unwrap_err();
        assert_eq!(files(&scratch), [Path::new(FOLDER).join(EXECUTABLE)]);
        assert_eq!(scratch.read(&files(&scratch)[0]), "cached");
    }
}

#[tokio::test]
async fn an_archive_must_match_its_checksum() {
    let (scratch, server) = (scratch(), serving(archive("real")));
    let install = async |checksum: &str| {
        let plugin = Plugin { checksums: [(platform(), checksum.into())].into(), ..from(&server) };
        plugins(&scratch).install(&plugin, IfPresent::Keep).await
    };
    let sum = |content| {
        hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, &archive(content)))
    };
    assert!(install("abc").await.unwrap_err().message.contains("is not a SHA-256"));
    let error = install(&sum("other")).await.unwrap_err();
    assert!(error.message.ends_with(&format!("actual {}", sum("real"))), "{error}");
    assert!(files(&scratch).is_empty());
    install(&sum("real").to_uppercase()).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_installs_download_once_and_all_get_a_whole_plugin() {
    let (scratch, server) = (scratch(), serving(archive("whole")));
    let installs = [(); 8].map(|()| {
        let (plugins, plugin) = (plugins(&scratch), from(&server));
        tokio::spawn(async move {
            std::fs::read(plugins.install(&plugin, IfPresent::Keep).await.unwrap().path).unwrap()
        })
    });
    for install in installs {
        assert_eq!(install.await.unwrap(), b"whole");
    }
    assert_eq!(server.received().len(), 1);
    assert_eq!(files(&scratch), [Path::new(FOLDER).join(EXECUTABLE)]);
}

#[tokio::test]
async fn an_archive_whose_paths_or_links_escape_writes_nothing() {
    let scratch = scratch();
    scratch.write("victim", "untouched");
    let victim = scratch.path("victim").display().to_string();
    let start = || Tarball::new().executable(EXECUTABLE, "");
    let archives = [
        start().file("../../victim", "changed"),
        start().file("a/../../../victim", "changed"),
        start().file(&victim, "changed"),
        start().folder("../sibling"),
        start().symlink("link", &victim),
        start().symlink("a/link", "../.."),
        start().symlink("link", "../..").file("link/victim", "changed"),
        start().symlink("here", ".").symlink("up", "here/.."),
        start().symlink("here", ".").symlink("here/up", ".."),
        start().hard_link("link", "../../victim").file("link", "changed"),
        start().hard_link("link", &victim),
        start().symlink(".", "x"),
        start().fifo("pipe"),
    ];
    for (index, archive) in archives.into_iter().enumerate() {
        let server = serving(archive.finish());
        let outcome = plugins(&scratch).install(&from(&server), IfPresent::Keep).await;
        assert!(outcome.is_err(), "archive {index} was installed");
        assert_eq!(files(&scratch), [Path::new("victim")], "archive {index}");
        assert_eq!(scratch.read("victim"), "untouched", "archive {index}");
    }
}

#[tokio::test]
async fn links_within_an_archive_work() {
    let archive = Tarball::new()
        .folder("./")
        .symlink(EXECUTABLE, "bin/run")
        .symlink("./bin/run", "../lib/copy")
        .executable("lib/real", "real")
        .hard_link("lib/copy", "./lib/real");
    let (scratch, server) = (scratch(), serving(archive.finish()));
    let found = plugins(&scratch).install(&from(&server), IfPresent::Keep).await.unwrap();
    assert_eq!(scratch.read(found.path), "real");
}

#[tokio::test]
async fn a_name_cannot_lead_out_of_the_cache() {
    let (scratch, server) = (scratch(), serving(archive("")));
    for name in ["a/../../b", "..", "", "a?b", "a b"] {
        let plugin = Plugin { name: name.into(), ..from(&server) };
        let error = plugins(&scratch).install(&plugin, IfPresent::Keep).await.unwrap_err();
        assert!(error.message.ends_with("is not a plugin name"), "{error}");
    }
    assert!(server.received().is_empty() && !scratch.exists("cache"));
}

#[tokio::test]
async fn a_plugin_is_not_reinstalled_from_its_own_folder() {
    let scratch = scratch();
    cached(&scratch, &["resource-demo-v1.0.0"]);
    for source in [scratch.path(FOLDER), scratch.path(FOLDER).join(EXECUTABLE), scratch.project()] {
        let outcome =
            plugins(&scratch).install_file(&demo("1.0.0"), &source, IfPresent::Replace).await;
        assert!(outcome.unwrap_err().message.contains("overlaps"));
        assert_eq!(files(&scratch), [Path::new(FOLDER).join(EXECUTABLE)]);
    }
}
