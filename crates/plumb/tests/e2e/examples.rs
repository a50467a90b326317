//! The projects under `examples/`, deployed as the README says: with nothing set up.

use plumb_testkit::languages::Sdk;
use plumb_testkit::{Sandbox, json, tools};

const CHANGE: &[&str] = &["up", "--yes", "--skip-preview"];

/// A copy of an example, without what deploying it in the checkout may have left there.
fn copy(example: &str, files: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.unset_env("PULUMI_BACKEND_URL").unset_env("PULUMI_CONFIG_PASSPHRASE");
    let folder = tools::repository().join("examples").join(example);
    for file in files.iter().chain(&["Pulumi.yaml"]) {
        sandbox.write(file, sandbox.read(folder.join(file)));
    }
    sandbox
}

fn deploy(sandbox: &Sandbox) {
    sandbox.ok(&["up", "--yes"]);
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);
}

fn edit_project(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.write("Pulumi.yaml", sandbox.read("Pulumi.yaml").replace(old, new));
}

fn deployed(example: &str) -> Sandbox {
    let sandbox = copy(example, &[]);
    deploy(&sandbox);
    sandbox
}

#[test]
fn dev_services_keeps_its_passwords_when_a_port_changes() {
    let sandbox = deployed("dev-services");
    let url = || sandbox.outputs()["databaseUrl"].as_str().unwrap().to_owned();
    let first = url();
    assert!(sandbox.read("services/.env").contains(&format!("DATABASE_URL={first}\n")));
    assert!(
        sandbox.read("services/compose.yaml").contains("POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}")
    );

    sandbox.ok(&["config", "set", "postgresPort", "15432"]);
    sandbox.ok(&["up", "--yes"]).never_says(&first);
    assert_eq!(url(), first.replace(":5432/", ":15432/"));
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("services"));
}

#[test]
fn local_tls_writes_a_certificate_and_keeps_its_key_secret() {
    let sandbox = deployed("local-tls");
    assert!(sandbox.read("certs/localhost.pem").starts_with("-----BEGIN CERTIFICATE-----"));
    let key = sandbox.read("certs/localhost.key");
    assert_eq!(
        sandbox.files_containing(key.lines().nth(1).unwrap()),
        [sandbox.path("certs/localhost.key")]
    );
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("certs/localhost.key"));
}

#[test]
fn reverse_proxy_keeps_its_password_when_the_sites_change() {
    let mut sandbox =
        copy("reverse-proxy", &["package.json", "tsconfig.json", "index.ts", "host.ts"]);
    sandbox.link_node_sdk(".", Sdk::Current).set_env("PULUMI_NODEJS_TRANSPILE_ONLY", "true");
    deploy(&sandbox);
    let password = sandbox.outputs()["passwords"]["metrics"].as_str().unwrap().to_owned();
    assert!(sandbox.read("nginx/app.conf").contains("proxy_pass http://127.0.0.1:3000;"));
    assert!(sandbox.read("nginx/metrics.htpasswd").starts_with("admin:{SHA}"));
    assert!(sandbox.files_containing(&password).is_empty());

    edit_project(&sandbox, "app: {port: 3000}", "docs: {port: 4000}");
    sandbox.plumb(CHANGE).without_env("PULUMI_NODEJS_TRANSPILE_ONLY").run().succeeds();
    assert!(sandbox.read("nginx/docs.conf").contains("server_name docs.localhost;"));
    assert!(!sandbox.exists("nginx/app.conf"));
    assert_eq!(sandbox.outputs()["passwords"], json!({"metrics": password}));
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("nginx"));
}

#[test]
fn sqlite_migrations_applies_a_new_one_and_refuses_an_edit_of_an_old_one() {
    let (first, second) = ("migrations/001_customers.sql", "migrations/002_orders.sql");
    let mut sandbox = copy("sqlite-migrations", &["__main__.py", "database.py", first, second]);
    deploy(sandbox.link_python_sdk("venv", Sdk::Current));
    sandbox.write("migrations/003_notes.sql", "ALTER TABLE orders ADD COLUMN remark TEXT;");
    sandbox.ok(CHANGE);
    assert_eq!(sandbox.outputs()["versions"], json!({"acme": 3, "globex": 3}));
    assert!(sandbox.files_containing("remark TEXT").contains(&sandbox.path("globex.sqlite")));

    sandbox.write(first, "DROP TABLE customers;");
    sandbox.run(CHANGE).fails().says("cannot be changed or removed");
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("acme.sqlite"));
}

#[test]
fn wireguard_adds_a_peer_and_leaves_the_other_keys_alone() {
    let mut sandbox = copy("wireguard", &["go.mod", "go.sum", "main.go"]);
    deploy(sandbox.use_languages());
    let laptop = sandbox.read("wireguard/laptop.conf");
    assert!(laptop.contains(sandbox.outputs()["serverPublicKey"].as_str().unwrap()));
    let key = laptop.lines().find_map(|line| line.strip_prefix("PrivateKey = ")).unwrap();
    assert_eq!(sandbox.files_containing(key), [sandbox.path("wireguard/laptop.conf")]);

    edit_project(&sandbox, "phone: 3", "phone: 3, tablet: 4");
    sandbox.ok(CHANGE);
    assert_eq!(sandbox.read("wireguard/server.conf").matches("[Peer]").count(), 3);
    assert_eq!(sandbox.read("wireguard/laptop.conf"), laptop);
    sandbox.ok(&["destroy", "--yes"]);
    assert!(!sandbox.exists("wireguard"));
}
