//! The ways to name a cluster and to sign in to it.

use base64::prelude::*;
use plumb_testkit::services::Cluster;
use plumb_testkit::{Json, free_port, json};

use crate::rig::{Rig, UP, object, step_of};

/// A provider with these settings, and a ConfigMap of its name.
fn through(all: &mut Json, name: &str, settings: Json) {
    all[format!("{name}-provider")] =
        json!({"type": "pulumi:providers:kubernetes", "properties": settings});
    all[name] = object("core/v1:ConfigMap", json!({"metadata": {"name": name}}));
    all[name]["options"] = json!({"provider": format!("${{{name}-provider}}")});
}

fn as_user(rig: &Rig, user: Json) -> Json {
    let mut kubeconfig = rig.kubeconfig();
    kubeconfig["users"][0]["user"] = user;
    kubeconfig
}

#[test]
fn every_kind_of_credential_signs_in() {
    let rig = Rig::new();
    let (certificate, key) = rig.cluster.client_certificate("someone");
    rig.write("kube/client.crt", &certificate);
    rig.write("kube/client.key", &key);
    rig.write("kube/token", format!("{}\r\n", Cluster::TOKEN));
    // Its first token has expired, as a cached one may have.
    let stale_once = r#"#!/bin/sh
case $KUBERNETES_EXEC_INFO in *'"server"'*) ;; *) exit 1 ;; esac
if [ -e "$1" ]; then token=$GOOD; else token=stale; touch "$1"; fi
echo "{\"kind\": \"ExecCredential\", \"status\": {\"token\": \"$token\"}}"
"#;
    rig.write_script("kube/sign-in", stale_once);
    rig.write(
        "issued.json",
        json!({"status": {"clientCertificateData": certificate, "clientKeyData": key}}).to_string(),
    );
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": "./sign-in",
        "args": [rig.path("asked")],
        "env": [{"name": "GOOD", "value": Cluster::TOKEN}],
        "provideClusterInfo": true,
    });
    let mut all = json!({});
    for (name, user) in [
        ("files", json!({"client-certificate": "client.crt", "client-key": "client.key"})),
        ("token-file", json!({"tokenFile": "token"})),
        ("plugin", json!({"exec": exec})),
        (
            "plugin-certificate",
            json!({"exec": {"command": "cat", "args": [rig.path("issued.json")]}}),
        ),
        ("impersonating", json!({"token": Cluster::TOKEN, "as": "other", "as-groups": ["team"]})),
    ] {
        rig.write(format!("kube/{name}"), as_user(&rig, user).to_string());
        through(&mut all, name, json!({"kubeconfig": format!("kube/{name}")}));
    }
    let [certificate, key] = [certificate, key].map(|pem| BASE64_STANDARD.encode(pem));
    let mut inline =
        as_user(&rig, json!({"client-certificate-data": certificate, "client-key-data": key}));
    inline["clusters"][0]["cluster"]["tls-server-name"] = Cluster::TLS_NAME.into();
    through(&mut all, "inline", json!({"kubeconfig": inline.to_string()}));
    rig.set_kubeconfig(&json!({}));
    rig.deploy(&all);
    assert_eq!(rig.find("v1", "configmaps").unwrap()["items"].as_array().unwrap().len(), 6);
    assert!(rig.exists("asked"));
    assert_eq!(rig.files_containing(&key), [rig.path("Pulumi.yaml")]);

    rig.write_script("kube/sign-in", "#!/bin/sh\necho 'your session has ended' >&2\nexit 3\n");
    let mut wrong_name = rig.kubeconfig();
    wrong_name["clusters"][0]["cluster"]["tls-server-name"] = "other.invalid".into();
    rig.write("kube/files", wrong_name.to_string());
    rig.write("kube/token-file", "current-context: tset\ncontexts:\n- name: test\n");
    (rig.run(&["refresh", "--yes"]).fails())
        .says("sign-in` failed (exit status: 3): your session has ended")
        .says("not valid for name")
        .says("kube/token-file:1:18: the kubeconfig has no context `tset`");
}

#[test]
fn a_kubeconfig_reads_the_same_in_every_encoding_and_split_over_files() {
    let rig = Rig::new();
    rig.write("authority.crt", rig.cluster.authority().replace('\n', "\r\n"));
    let (server, namespace, token) = (rig.cluster.url(), &rig.namespace, Cluster::TOKEN);
    let clusters = format!(
        "clusters:\n- name: 1\n  cluster:\n    server: {server}\n    certificate-authority: authority.crt\n"
    );
    let rest = format!(
        "current-context: no\ncontexts:\n- name: no\n  context: {{cluster: 1, user: é, namespace: {namespace}}}\n\
         users:\n- name: é\n  user:\n    token: {token}\n"
    );
    let text = format!("{clusters}{rest}");
    let wide = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let mut all = json!({});
    for (name, bytes) in [
        ("crlf", text.replace('\n', "\r\n").into_bytes()),
        ("spaces", text.replace('\n', "  \n").into_bytes()),
        ("mark", format!("\u{feff}{text}").into_bytes()),
        ("little", wide(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)),
        ("big", wide(&text, u16::to_be_bytes)),
        ("markers", format!("%YAML 1.1\n--- # mine\n{text}...\n---\n").into_bytes()),
    ] {
        rig.write(format!("my clé {name}"), bytes);
        through(&mut all, name, json!({"kubeconfig": format!("my clé {name}")}));
    }
    through(
        &mut all,
        "inline",
        json!({"kubeconfig": format!("\u{feff}---\r\n{}", text.replace('\n', "\r\n"))}),
    );
    through(&mut all, "merged", json!({}));
    rig.write("first", rest);
    rig.write("second", format!("current-context: overruled\n{clusters}"));
    rig.declare(&all);
    rig.plumb(UP).env("KUBECONFIG", "first:missing:second").run().succeeds();
    assert_eq!(rig.find("v1", "configmaps").unwrap()["items"].as_array().unwrap().len(), 8);

    rig.write("my clé crlf", text.replace("    server", "\tserver"));
    rig.write("my clé mark", format!("{text}    token: another\n"));
    (rig.run(&["refresh", "--yes"]).fails())
        .says("my clé crlf:4:")
        .says("a tab cannot indent")
        .says("my clé mark:14:5: duplicate key `token`")
        .never_says(token);
}

#[test]
fn only_another_cluster_replaces_the_provider() {
    let rig = Rig::new();
    let mut kubeconfig = rig.kubeconfig();
    let far =
        json!({"name": "far", "cluster": {"server": format!("https://127.0.0.1:{}", free_port())}});
    kubeconfig["clusters"].as_array_mut().unwrap().push(far);
    for (name, cluster) in [("same", "test"), ("far", "far")] {
        let context = json!({"cluster": cluster, "user": "test", "namespace": rig.namespace});
        kubeconfig["contexts"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": name, "context": context}));
    }
    rig.set_kubeconfig(&kubeconfig);
    let program = |settings: [Json; 5]| {
        let mut all = json!({"made": {"type": "host:Password", "properties": {"length": settings[4].as_object().unwrap().len() + 8}}});
        ["a", "b", "c", "d", "e"]
            .into_iter()
            .zip(settings)
            .for_each(|(name, settings)| through(&mut all, name, settings));
        all
    };
    let pinned = |identifier, context| json!({"clusterIdentifier": identifier, "context": context});
    rig.deploy(&program([
        json!({}),
        json!({}),
        pinned("one", "test"),
        pinned("one", "test"),
        json!({}),
    ]));
    let unknown = json!({"kubeconfig": "${made.result}"});
    rig.declare(&program([
        json!({"context": "same"}),
        json!({"context": "far"}),
        pinned("one", "far"),
        pinned("two", "test"),
        unknown,
    ]));
    let plan = rig.plan(&[]);
    let steps = ["a", "b", "c", "d", "e"]
        .map(|name| step_of(&plan, name).split(' ').next().unwrap().to_owned());
    assert_eq!(steps, ["same", "replace", "same", "replace", "replace"]);
}
