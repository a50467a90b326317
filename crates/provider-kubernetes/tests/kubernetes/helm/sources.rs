//! Charts from a repository and a registry, and the secrets that reaching them takes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use base64::prelude::*;
use plumb_testkit::services::Cluster;
use plumb_testkit::{Json, json, tools};

use super::support::{SETTLED, UP, release, step_of};
use crate::rig::Rig;

const PASSWORD: &str = "pass:word for charts";

/// `tests/servers/charts`, which serves the folder `repository`.
struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(rig: &Rig) -> Server {
        let command = rig.command(tools::installed("charts/charts"), &["repository"]);
        let mut command =
            command.env("CHARTS_USER", "reader").env("CHARTS_PASSWORD", PASSWORD).into_command();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next();
        Server { address: address.expect("the server's address").unwrap(), child }
    }

    fn publish(&self, rig: &Rig, version: &str) {
        let signed = ["--sign", "--key=signer", "--keyring=secring.gpg"];
        rig.helm(
            &[&["package", "app", "-d", "repository", "--version", version], &signed[..]].concat(),
        );
        rig.helm(&["repo", "index", "repository"]);
        let archive = format!("repository/app-{version}.tgz");
        let registry = format!("oci://{}/charts", self.address);
        rig.helm(&[
            "push",
            &archive,
            &registry,
            "--ca-file=ca.pem",
            "--username=reader",
            "--password",
            PASSWORD,
        ]);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn signed_in(repo: &str) -> Json {
    json!({"repo": repo, "username": "reader", "password": "${password}", "caFile": "ca.pem"})
}

fn declare(rig: &Rig, resources: &Json) {
    let config = "config:\n  password: {type: string, secret: true}\n";
    rig.yaml(&format!("{config}resources: {resources:#}\n"));
}

fn start() -> (Rig, Server) {
    let rig = Rig::with_chart();
    let server = Server::start(&rig);
    server.publish(&rig, "1.0.0");
    declare(&rig, &json!({}));
    rig.ok(&["stack", "init", "dev"]);
    rig.ok(&["config", "set", "--secret", "password", PASSWORD]);
    (rig, server)
}

#[test]
fn a_chart_comes_from_each_kind_of_source_at_the_version_asked_for() {
    let (rig, server) = start();
    server.publish(&rig, "2.0.0-rc.1");
    let (url, registry) =
        (format!("https://{}", server.address), format!("oci://{}/charts", server.address));
    let certified =
        json!({"repo": url, "caFile": "ca.pem", "certFile": "client.pem", "keyFile": "client.key"});
    let client = ["--ca-file=ca.pem", "--cert-file=client.pem", "--key-file=client.key"];
    rig.helm(&[&["repo", "add", "known", &url], &client[..]].concat());
    let sources = [
        ("ranged", json!({"chart": "app", "version": "^1", "repositoryOpts": signed_in(&url)})),
        ("newest", json!({"chart": "app", "devel": true, "repositoryOpts": certified})),
        ("oci", json!({"chart": format!("{registry}/app"), "repositoryOpts": signed_in("")})),
        (
            "address",
            json!({"chart": format!("{url}/app-1.0.0.tgz"), "repositoryOpts": signed_in("")}),
        ),
        (
            "alias",
            json!({"chart": "known/app", "version": "1.0.0", "verify": true, "keyring": "pubring.gpg"}),
        ),
        (
            "archive",
            json!({"chart": "repository/app-1.0.0.tgz", "verify": true, "keyring": "pubring.gpg"}),
        ),
    ];
    let named = |(name, mut inputs): (&str, Json)| {
        inputs["name"] = name.into();
        (name.to_owned(), release(inputs))
    };
    let program: Json = sources.clone().into_iter().map(named).collect();
    declare(&rig, &program);
    rig.ok(UP);
    let versions = sources.clone().map(|(name, _)| rig.installed(name)["data"]["version"].clone());
    assert_eq!(versions, ["1.0.0", "2.0.0-rc.1", "1.0.0", "1.0.0", "1.0.0", "1.0.0"]);

    server.publish(&rig, "1.1.0");
    let plan = rig.plan(&["--refresh"]);
    let upgrade = "update version:config_changed";
    assert_eq!(
        sources.map(|(name, _)| step_of(&plan, name)),
        [upgrade, "same", upgrade, "same", "same", "same"]
    );

    let mut wrong = signed_in(&url);
    wrong["password"] = "a wrong one".into();
    rig.write("empty.gpg", "");
    let refused = [
        ("refused", json!({"chart": "app", "repositoryOpts": wrong})),
        (
            "anonymous",
            json!({"chart": "app", "repositoryOpts": {"repo": registry, "caFile": "ca.pem"}}),
        ),
        (
            "unlisted",
            json!({"chart": "app", "version": "9.9.9", "repositoryOpts": signed_in("known")}),
        ),
        ("unsigned", json!({"chart": "known/app", "verify": true, "keyring": "empty.gpg"})),
    ];
    declare(&rig, &refused.into_iter().map(named).collect());
    let output =
        rig.run(&[UP, &["--continue-on-error"]].concat()).fails().never_says("a wrong one");
    output
        .says("401 Unauthorized")
        .says("credential not found")
        .says("matching 9.9.9 not found")
        .says("unknown entity");
}

#[test]
fn no_secret_reaches_an_argument_a_variable_a_file_or_the_output() {
    let (mut rig, server) = start();
    let (value, note) = ("a-secret-value", "a-secret-note");
    let signed_in_registry = BASE64_STANDARD.encode(format!("reader:{PASSWORD}"));
    let secrets = [PASSWORD, &signed_in_registry, Cluster::TOKEN, value, note];
    for (key, secret) in
        [("value", value), ("note", note), ("cluster", &rig.kubeconfig().to_string())]
    {
        rig.ok(&["config", "set", "--secret", key, secret]);
    }
    rig.set_kubeconfig(&json!({}));
    // Each run of helm leaves what others could see of it, and the temporary files of that moment.
    let (real, seen) = (tools::installed("helm/bin/helm"), rig.root().join("seen"));
    let spy = format!(
        "#!/bin/sh\n{{ echo \"$@\"; env; grep -rh '' \"$TMPDIR\"; }} >>{seen:?} 2>&1\nexec {real:?} \"$@\"\n"
    );
    rig.write_script("spy/helm", &spy);
    let spy = rig.path("spy");
    rig.prepend_path(spy).set_env("HELM_KUBEAPISERVER", format!("https://{}", server.address));

    let program = |values: Json| {
        let mut resources = json!({
            "target": {"type": "pulumi:providers:kubernetes", "properties": {"kubeconfig": "${cluster}"}},
            "web": release(json!({
                "name": "web", "chart": "app", "description": "${note}", "values": values,
                "repositoryOpts": signed_in(&format!("https://{}", server.address)),
            })),
            "oci": release(json!({"chart": format!("oci://{}/charts/app", server.address), "repositoryOpts": signed_in("")})),
        });
        for name in ["web", "oci"] {
            resources[name]["options"] = json!({"provider": "${target}"});
        }
        let config = ["password", "value", "note", "cluster"]
            .map(|key| format!("  {key}: {{type: string, secret: true}}\n"));
        rig.yaml(&format!("config:\n{}resources: {resources:#}\n", config.concat()));
    };
    program(json!({"nested": {"token": "${value}"}, "plain": 1}));
    let mut said = rig.ok(&["up", "--yes"]).text() + &rig.ok(SETTLED).text();
    assert_eq!(rig.rendered("web")["nested"]["token"], value);
    let mut quoting = super::support::config_map("quoting");
    quoting["metadata"]["labels"] = json!({"invalid": "${value}!"});
    program(json!({"objects": [quoting]}));
    said += &rig.run(UP).fails().says("Invalid value: \"[secret]\"").text();

    let outside = rig.root().join("outside");
    rig.write(&outside, rig.kubeconfig().to_string());
    let helm = |words: &[&str]| {
        rig.command(&real, words)
            .env("KUBECONFIG", &outside)
            .without_env("HELM_KUBEAPISERVER")
            .run()
            .succeeds()
    };
    helm(&["status", "web", "--revision=1"]).says(&format!("DESCRIPTION: {note}"));
    // It brings back a secret that the program no longer has.
    helm(&["rollback", "web", "1"]);
    rig.write(&outside, "");
    said += &rig.ok(&["refresh", "--yes", "--skip-preview"]).text();

    assert!(rig.read(&seen).contains("install --server-side=false"));
    for secret in secrets {
        assert!(!said.contains(secret), "{secret} is in:\n{said}");
        assert_eq!(rig.files_containing(secret), [] as [std::path::PathBuf; 0], "{secret}");
    }
    assert_eq!(rig.files(rig.root().join("tmp")), [] as [std::path::PathBuf; 0]);
}
