//! `plugin` and `install`. One server on loopback stands in for every host.

use plumb_install::platform;
use plumb_testkit::{HttpServer, Received, Reply, Sandbox, Tarball, json, tools};

const HOSTS: [&str; 6] =
    ["api.github.com", "github.com", "get.pulumi.com", "git.test", "files.test", "mirror.test"];
const INSTALL: [&str; 5] = ["plugin", "install", "resource", "demo", "1.2.3"];

fn online(handler: impl Fn(&Received) -> Reply + Send + Sync + 'static) -> (Sandbox, HttpServer) {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    let server = HttpServer::start(move |request, _| handler(request));
    server.stand_in_for(&mut sandbox, &HOSTS);
    (sandbox, server)
}

fn offline() -> (Sandbox, HttpServer) {
    online(|_| Reply::status(404))
}

fn file_name(name: &str, version: &str) -> String {
    format!("pulumi-resource-{name}-v{version}-{}.tar.gz", platform())
}

/// A plugin that prints `text` and its arguments.
fn archive(name: &str, text: &str) -> Vec<u8> {
    let script = format!("#!/bin/sh\necho {text} \"$@\"\n");
    Tarball::new().executable(&format!("pulumi-resource-{name}"), script).finish()
}

fn plugin() -> Reply {
    Reply::ok(archive("demo", "hello"))
}

/// Serves whichever plugin the path names.
fn any_plugin(request: &Received) -> Reply {
    let file = request.path.rsplit_once("/pulumi-resource-").map(|(_, file)| file);
    match file.and_then(|file| file.split_once("-v")) {
        Some((name, _)) => Reply::ok(archive(name, "hello")),
        None => Reply::ok(json!({"tag_name": "v7.0.0"}).to_string()),
    }
}

fn release(url: &str) -> Reply {
    let other = json!({"name": "other.tar.gz", "url": "https://files.test/other"});
    let assets = [other, json!({"name": file_name("demo", "1.2.3"), "url": url})];
    Reply::ok(json!({"tag_name": "v1.2.3", "assets": assets}).to_string())
}

fn install_with(flags: &[&'static str]) -> Vec<&'static str> {
    [&INSTALL, flags].concat()
}

fn listed(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let rows = sandbox.ok(&[&["plugin", "ls", "--json"], flags].concat()).json();
    let label = |row: &plumb_testkit::Json| {
        ["kind", "name", "version"].map(|key| row[key].as_str().unwrap()).join(" ")
    };
    rows.as_array().unwrap().iter().map(label).collect()
}

fn authorizations(server: &HttpServer) -> Vec<String> {
    let header = |request: &Received| request.header("authorization").unwrap_or("none").to_owned();
    server.received().iter().map(header).collect()
}

#[test]
fn a_plugin_is_installed_listed_run_and_removed() {
    let (mut sandbox, server) = online(|_| plugin());
    sandbox.set_env("GITHUB_TOKEN", "private");
    sandbox.ok(&INSTALL).stdout_is("").stderr_has("installing the resource plugin demo v1.2.3");
    sandbox.ok(&INSTALL).never_says("installing");
    let direct = "https://github.com/pulumi/pulumi-demo/releases/download/v1.2.3";
    assert_eq!(server.urls(), [format!("{direct}/{}", file_name("demo", "1.2.3"))]);
    assert_eq!(authorizations(&server), ["none"]);

    sandbox.ok(&["plugin", "ls"]).stdout_has("demo  resource  1.2.3    26 B").says("size: 26 B");
    let row = &sandbox.ok(&["plugin", "list", "--json"]).json()[0];
    assert!(row["size"] == 26 && row["installTime"].as_str().unwrap().ends_with('Z'), "{row}");
    sandbox
        .ok(&["plugin", "run", "--kind", "resource", "demo", "--", "-x"])
        .stdout_is("hello -x\n");

    sandbox.run(&["plugin", "rm", "resource", "demo"]).fails().says("--yes");
    sandbox
        .ok(&["plugin", "rm", "resource", "demo", "--yes"])
        .stdout_is("removed: resource demo-1.2.3\n");
    assert!(sandbox.files(sandbox.pulumi_home().join("plugins")).is_empty());
}

#[test]
fn the_last_default_location_is_pulumis_own_server() {
    let (sandbox, server) = online(|request| match request.header("host") {
        Some("get.pulumi.com") => plugin(),
        _ => Reply::status(404),
    });
    sandbox.ok(&INSTALL);
    assert_eq!(
        server.urls()[1..],
        [
            "https://api.github.com/repos/pulumi/pulumi-demo/releases/tags/v1.2.3".to_owned(),
            format!("https://get.pulumi.com/releases/plugins/{}", file_name("demo", "1.2.3")),
        ]
    );
}

#[test]
fn a_plugin_that_is_nowhere_is_reported_with_the_places_tried() {
    let (sandbox, server) = offline();
    let output =
        sandbox.run(&INSTALL).fails().says("cannot download the resource plugin demo v1.2.3");
    output.says("https://api.github.com/").says("https://get.pulumi.com/").says("GITHUB_TOKEN");
    assert_eq!(server.received().len(), 3);
    assert!(listed(&sandbox, &[]).is_empty());
}

#[test]
fn a_github_token_goes_to_the_named_host_and_no_other() {
    for (asset, expected) in [
        (
            "https://git.test/asset",
            &["token private", "token private", "token private", "none"][..],
        ),
        ("https://files.test/blob", &["token private", "token private", "none"]),
    ] {
        let (mut sandbox, server) = online(move |request| match request.url.as_str() {
            "https://git.test/repos/acme/tools/releases/latest"
            | "https://git.test/repos/acme/tools/releases/tags/v1.2.3" => release(asset),
            "https://git.test/asset" => Reply::redirect("https://files.test/blob"),
            "https://files.test/blob"
                if request.header("accept") == Some("application/octet-stream") =>
            {
                plugin()
            }
            _ => Reply::status(404),
        });
        sandbox.set_env("GITHUB_TOKEN", "private").set_env("GITLAB_TOKEN", "unrelated");
        sandbox.ok(&[
            "plugin",
            "install",
            "resource",
            "demo",
            "--server",
            "github://git.test/acme/tools",
        ]);
        assert_eq!(authorizations(&server), expected);
        assert_eq!(listed(&sandbox, &[]), ["resource demo 1.2.3"]);
    }
}

#[test]
fn a_refused_github_token_does_not_block_a_public_plugin() {
    let (mut sandbox, _server) = online(|request| match request.header("authorization") {
        Some(_) => Reply::status(401),
        None if request.path == "/asset" => plugin(),
        None => release("https://git.test/asset"),
    });
    sandbox.set_env("GITHUB_TOKEN", "expired");
    sandbox.ok(&install_with(&["--server", "github://git.test/acme"]));
    assert_eq!(listed(&sandbox, &[]), ["resource demo 1.2.3"]);
}

#[test]
fn githubs_rate_limit_is_explained_and_not_retried() {
    let (sandbox, server) = online(|_| Reply::status(403).header("x-ratelimit-remaining", "0"));
    sandbox.run(&install_with(&["--server", "github://git.test/acme"])).fails().says("rate limit");
    assert_eq!(server.received().len(), 1);
}

#[test]
fn gitlab_gives_the_latest_version_and_its_archive() {
    let (mut sandbox, server) = online(|request| match request.path.ends_with("latest") {
        true => Reply::ok(json!({"tag_name": "v1.2.3", "assets": {"count": 1}}).to_string()),
        false => plugin(),
    });
    sandbox.set_env("GITLAB_TOKEN", "private");
    sandbox.ok(&["plugin", "install", "resource", "demo", "--server", "gitlab://git.test/42"]);
    let paths =
        ["permalink/latest".to_owned(), format!("v1.2.3/downloads/{}", file_name("demo", "1.2.3"))];
    assert_eq!(
        server.urls(),
        paths.map(|path| format!("https://git.test/api/v4/projects/42/releases/{path}"))
    );
    assert_eq!(authorizations(&server), ["Bearer private"; 2]);
}

#[test]
fn a_download_never_drops_from_https_to_http() {
    let (sandbox, server) = online(|_| Reply::redirect("http://files.test/plain"));
    sandbox.run(&install_with(&["--server", "https://mirror.test"])).fails().says("without TLS");
    assert_eq!(server.received().len(), 1);
}

#[test]
fn a_url_override_sends_downloads_to_a_mirror_without_the_token() {
    let (mut sandbox, server) = online(|_| plugin());
    let variable = "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES";
    sandbox.set_env("GITHUB_TOKEN", "private").set_env(variable, "no-url");
    sandbox.run(&INSTALL).fails().says(variable);
    sandbox.set_env(
        variable,
        "^github://api.github.com/pulumi/(.+)=https://mirror.test/$1/v${VERSION}",
    );
    sandbox.ok(&INSTALL);
    let expected = format!("https://mirror.test/pulumi-demo/v1.2.3/{}", file_name("demo", "1.2.3"));
    assert_eq!((server.urls(), authorizations(&server)), (vec![expected], vec!["none".into()]));
}

#[test]
fn a_wrong_checksum_installs_nothing() {
    let (sandbox, _server) = online(|_| plugin());
    sandbox.write("demo.tar.gz", archive("demo", "hello"));
    let right = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, &archive("demo", "hello"));
    let right: String = right.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let wrong = "0".repeat(64);
    for source in [&[][..], &["--file", "demo.tar.gz"]] {
        let install = |sum: &str| sandbox.run(&[&INSTALL, source, &["--checksum", sum]].concat());
        install(&wrong).fails().says("invalid checksum").says(&right);
        assert!(listed(&sandbox, &[]).is_empty());
        install(&right).succeeds();
        sandbox.ok(&["plugin", "rm", "--all", "--yes"]).says("demo-1.2.3");
    }
}

#[test]
fn concurrent_installs_in_separate_processes_download_once() {
    let (sandbox, server) = online(|_| plugin());
    for run in [(); 4].map(|()| sandbox.spawn(&INSTALL)) {
        run.wait().succeeds();
    }
    assert_eq!(server.received().len(), 1);
    assert_eq!(listed(&sandbox, &[]), ["resource demo 1.2.3"]);
}

#[test]
fn an_install_waits_for_the_lock_and_takes_over_when_its_holder_is_killed() {
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = std::sync::Mutex::new(Some(held));
    let (sandbox, server) = online(move |_| {
        let first = held.lock().unwrap().take();
        first.map(|held| held.recv());
        plugin()
    });
    let mut first = sandbox.spawn(&INSTALL);
    first.wait_until("the download has begun", || !server.received().is_empty());
    let mut second = sandbox.spawn(&INSTALL);
    second.wait_for_output("waiting for another install");
    assert!(listed(&sandbox, &[]).is_empty());
    first.kill();
    second.wait().succeeds();
    drop(release);
    assert_eq!(listed(&sandbox, &[]), ["resource demo 1.2.3"]);
}

#[test]
fn a_plugin_installs_from_an_archive_an_executable_or_a_folder() {
    let (sandbox, server) = offline();
    sandbox.write("archive", archive("demo", "archive"));
    sandbox.write_script("executable", "#!/bin/sh\necho executable\n");
    sandbox.write_script("folder/pulumi-resource-demo", "#!/bin/sh\ncat \"${0%/*}/data/text\"\n");
    sandbox.write("folder/data/text", "folder\n");
    sandbox.write("notes", "text");
    let run = || sandbox.ok(&["plugin", "run", "--kind", "resource", "demo@1.2.3"]);
    for source in ["archive", "executable", "folder"] {
        sandbox.ok(&install_with(&["--reinstall", "--file", source]));
        run().stdout_is(&format!("{source}\n"));
    }
    sandbox.ok(&install_with(&["--file", "archive"]));
    sandbox.run(&install_with(&["--reinstall", "--file", "notes"])).fails().says("nor executable");
    sandbox.run(&install_with(&["--reinstall", "--file", "absent"])).fails().says("absent");
    run().stdout_is("folder\n");
    assert!(server.received().is_empty());
}

#[test]
fn removal_is_narrowed_by_kind_name_and_range() {
    let (sandbox, _server) = offline();
    for folder in
        ["resource-aa-v1.0.0", "resource-aa-v2.0.0", "resource-bb-v1.0.0", "tool-aa-v1.0.0"]
    {
        sandbox.write(sandbox.pulumi_home().join("plugins").join(folder).join("file"), "");
    }
    sandbox.run(&["plugin", "rm", "--yes"]).fails().says("--all");
    sandbox.run(&["plugin", "rm", "resource", "aa", "^1", "--yes"]).fails().says("range");
    sandbox.ok(&["plugin", "rm", "resource", "aa", "<2.0.0", "--yes"]);
    assert_eq!(listed(&sandbox, &[]), ["resource aa 2.0.0", "tool aa 1.0.0", "resource bb 1.0.0"]);
    sandbox.ok(&["plugin", "rm", "resource", "--yes"]);
    assert_eq!(listed(&sandbox, &[]), ["tool aa 1.0.0"]);
    sandbox.ok(&["plugin", "rm", "resource", "--yes"]).says("no plugins found");
}

#[test]
fn bad_arguments_are_explained_before_any_download() {
    let (sandbox, server) = offline();
    for (arguments, expected) in [
        (&["provider", "demo"][..], "unrecognized plugin kind"),
        (&["resource"], "NAME"),
        (&["resource", "demo", "latest"], "is not a version"),
        (&["resource", "demo@1.0.0", "2.0.0"], "given twice"),
        (&["resource", "../demo", "1.0.0"], "is not a plugin name"),
        (&["resource", "demo", "--file", "."], "needs a version"),
        (&["resource", "demo", "--server", "https://mirror.test"], "name the version"),
        (&["resource", "demo", "1.0.0", "--server", "ftp://mirror.test"], "unsupported scheme"),
        (&["--file", "x"], "KIND"),
        (&[], "no Pulumi.yaml"),
    ] {
        sandbox.run(&[&["plugin", "install"], arguments].concat()).fails().says(expected);
    }
    assert!(server.received().is_empty());
}

#[test]
fn install_fetches_what_the_project_needs_and_does_not_have() {
    let (sandbox, server) = online(any_plugin);
    sandbox.write_script(sandbox.bin().join("pulumi-resource-ambient"), "");
    sandbox.write_script("own/pulumi-resource-own", "");
    let packages = tools::terraform_packages(&["random"]);
    sandbox.program(&format!(
        "{packages}  declared: {{source: declared, version: 1.0.0, pluginDownloadURL: 'https://mirror.test'}}
plugins:
  providers: [{{name: own, path: own}}]
variables:
  found: {{'fn::invoke': {{function: 'invoked:index:get', options: {{version: 3.0.0}}}}}}
resources:
  a: {{type: 'pinned:Thing', options: {{version: 2.0.0}}}}
  b: {{type: 'pulumi:providers:newest'}}
  c: {{type: 'declared:Thing'}}
  d: {{type: 'ambient:Thing'}}
  e: {{type: 'own:Thing'}}
  f: {{type: 'random:Pet'}}
  g: {{type: 'host:Password'}}
"
    ));
    sandbox.ok(&["install", "--no-plugins"]);
    assert!(server.received().is_empty());
    sandbox.ok(&["install"]);
    let fetched = ["declared 1.0.0", "invoked 3.0.0", "newest 7.0.0", "pinned 2.0.0"];
    assert_eq!(listed(&sandbox, &[]), fetched.map(|plugin| format!("resource {plugin}")));
    assert!(
        server.urls().contains(&format!("https://mirror.test/{}", file_name("declared", "1.0.0")))
    );
    assert_eq!(listed(&sandbox, &["--project"]).len(), fetched.len() + 2);

    let requests = server.received().len();
    sandbox.ok(&["plugin", "install"]);
    sandbox.ok(&["plugin", "install", "resource", "declared"]);
    assert_eq!(server.received().len(), requests);
    sandbox.ok(&["install", "--reinstall", "--parallel", "0"]);
    assert_eq!(server.received().len(), 2 * requests);
}

#[test]
fn install_reports_all_that_it_cannot_get() {
    let (sandbox, _server) = offline();
    sandbox.program(
        "packages:
  one: one@1.0.0
  two: two@2.0.0
  lost: {source: terraform-provider, parameters: [hashicorp/lost, 1.0.0]}
",
    );
    let output = sandbox.run(&["install"]).fails().says("one v1.0.0\n").says("two v2.0.0\n");
    output.says("hashicorp/lost").says("Pulumi.yaml:6:");
}

#[test]
fn up_downloads_a_missing_provider_unless_that_is_switched_off() {
    const NAME: &str = "pulumi-resource-gocloud";
    let script = format!("#!/bin/sh\nexec '{}' \"$@\"\n", tools::test_provider(NAME).display());
    let archive = Tarball::new().executable(NAME, script).finish();
    let (mut sandbox, server) = online(move |_| Reply::ok(archive.clone()));
    let cloud = sandbox.root().join("tmp");
    sandbox.set_env("TEST_CLOUD", cloud);
    sandbox.program(
        "resources:
  thing:
    type: gocloud:Thing
    options: {version: 1.2.0, pluginDownloadURL: 'https://mirror.test'}
",
    );
    sandbox.ok(&["stack", "init", "dev"]);
    sandbox.run(&["up", "--yes"]).fails().says("plumb plugin install resource gocloud 1.2.0");
    assert!(server.received().is_empty());

    sandbox.unset_env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
    sandbox.ok(&["up", "--yes"]).says("installing the resource plugin gocloud v1.2.0");
    assert_eq!(sandbox.export().names(), ["thing"]);
    // The state alone says where the plugin comes from.
    sandbox.ok(&["plugin", "rm", "--all", "--yes"]);
    sandbox.ok(&["destroy", "--yes"]);
    let address = format!("https://mirror.test/{}", file_name("gocloud", "1.2.0"));
    assert_eq!(server.urls(), [address.as_str(); 2]);
}

#[test]
fn pulumi_and_plumb_list_each_others_plugins_alike() {
    let Some(peer) = tools::pulumi_peer() else { return };
    let (sandbox, _server) = online(any_plugin);
    sandbox.ok(&INSTALL);
    sandbox.write("other.tar.gz", archive("other", "hello"));
    let install = ["plugin", "install", "resource", "other", "2.0.0", "--file", "other.tar.gz"];
    sandbox.pulumi(&peer, &install).run().succeeds();

    let list = ["plugin", "ls", "--json"];
    let summary = |rows: plumb_testkit::Json| -> Vec<_> {
        let fields = |row: &plumb_testkit::Json| {
            ["kind", "name", "version", "size"].map(|key| row[key].clone())
        };
        rows.as_array().unwrap().iter().map(fields).collect()
    };
    let ours = summary(sandbox.ok(&list).json());
    assert_eq!(ours.len(), 2);
    assert_eq!(ours, summary(sandbox.pulumi(&peer, &list).run().succeeds().json()));
}
