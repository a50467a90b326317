//! The PostgreSQL and Vault providers, on real servers.

use plumb_testkit::services::{Postgres, Vault};
use plumb_testkit::{Json, json};

use super::{assert_converged, edit, project, steps};

/// The password is made by one ephemeral resource and read back by another.
const PROGRAM: &str = "
variables:
  fresh:
    fn::invoke: {function: 'random:openPassword', arguments: {length: 24, special: false}, return: result}
  kept:
    fn::invoke:
      function: vault:openKvSecretV2
      arguments: {mount: '${store.path}', name: '${secret.name}', mountId: '${secret.id}'}
      return: data
resources:
  store:
    type: vault:Mount
    properties: {path: shop, type: kv, options: {version: '2'}}
  secret:
    type: vault:KvSecretV2
    properties:
      mount: ${store.path}
      name: database
      dataJsonWo: {fn::toJSON: {password: '${fresh}'}}
      dataJsonWoVersion: 1
  policy:
    type: vault:Policy
    properties: {name: shop, policy: 'path \"shop/*\" { capabilities = [\"read\"] }'}
  owner:
    type: postgresql:Role
    properties: {name: shop, login: true, passwordWo: '${kept.password}', passwordWoVersion: '1', connectionLimit: 5}
  database:
    type: postgresql:Database
    properties: {name: shop, owner: '${owner.name}'}
  orders:
    type: postgresql:Schema
    properties: {name: orders, database: '${database.name}', owner: '${owner.name}'}
";

#[test]
fn a_password_goes_from_vault_to_postgres_and_into_no_state() {
    let (vault, postgres) = (Vault::shared(), Postgres::shared());
    let mut stack = project(&["postgresql", "random", "vault"], PROGRAM);
    stack.set_variables(vault.variables());
    // The provider's client refuses the few rounds that the server's own user has.
    let keeper = format!("create role keeper superuser login password '{}'", Postgres::PASSWORD);
    postgres.sql("postgres", &format!("set scram_iterations = 4096; {keeper}"));
    let port = postgres.port().to_string();
    for (key, value) in
        [("host", "127.0.0.1"), ("port", &port), ("username", "keeper"), ("sslmode", "disable")]
    {
        stack.ok(&["config", "set", &format!("postgresql:{key}"), value]);
    }
    stack.ok(&["config", "set", "--secret", "postgresql:password", Postgres::PASSWORD]);
    let password = || {
        let secret = vault.request("GET", "shop/data/database", Json::Null).succeeds().json();
        secret["data"]["data"]["password"].as_str().unwrap().to_owned()
    };
    let signs_in = |password: &str| {
        let url = format!("postgres://shop:{password}@127.0.0.1:{port}/shop?sslmode=disable");
        let psql = plumb_testkit::tools::installed("postgres/bin/psql");
        stack.command(psql, &["-XAtc", "select current_user", &url]).run().stdout_is("shop\n");
    };

    let output = stack.ok(&["up", "--yes"]);
    let first = password();
    output.never_says(&first);
    signs_in(&first);
    assert_converged(&stack);
    stack.ok(&["stack", "export", "--show-secrets"]).never_says(&first);

    edit(&stack, "WoVersion: 1", "WoVersion: 2");
    edit(&stack, "WoVersion: '1'", "WoVersion: '2'");
    assert_eq!(steps(&stack.ok(&["preview", "--json"]).json()), ["update owner", "update secret"]);
    stack.ok(&["up", "--yes"]);
    assert_ne!(password(), first);
    signs_in(&password());

    postgres.sql("postgres", "alter role shop connection limit 9");
    vault.request("PUT", "sys/policies/acl/shop", json!({"policy": "# none"})).succeeds();
    stack.ok(&["up", "--yes", "--refresh"]).says("2 updated");
    assert_eq!(
        postgres.sql("postgres", "select rolconnlimit from pg_roles where rolname = 'shop'"),
        "5"
    );
    stack.ok(&["stack", "export", "--show-secrets"]).never_says(&password());

    stack.ok(&["destroy", "--yes"]);
    assert_eq!(
        postgres.sql("postgres", "select count(*) from pg_roles where rolname = 'shop'"),
        "0"
    );
}
