//! The projects under `examples/`, deployed as the README says: with nothing set up.

use plumb_testkit::{Sandbox, tools};

fn deployed(example: &str) -> Sandbox {
    let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
    sandbox.unset_env("PULUMI_BACKEND_URL").unset_env("PULUMI_CONFIG_PASSPHRASE");
    let project = tools::repository().join("examples").join(example).join("Pulumi.yaml");
    sandbox.write("Pulumi.yaml", std::fs::read(project).unwrap());
    sandbox.ok(&["up", "--yes"]);
    sandbox.ok(&["preview", "--refresh", "--expect-no-changes"]);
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
