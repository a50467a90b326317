use plumb_testkit::{Json, json};

use super::*;

const PROGRAM: &str = r#"
config:
  pem: {type: string, secret: true}
resources:
  echo:
    type: host:Command
    properties:
      create: printf %s "$PEM"
      environment: {PEM: "${pem}"}
outputs:
  joined: key=${pem}
"#;

fn set_pem(sandbox: &Sandbox, pem: &str) {
    sandbox.plumb(&["config", "set", "--secret", "pem"]).stdin(pem).run().succeeds();
}

#[test]
fn no_form_of_output_and_no_file_shows_a_secret() {
    let sandbox = project(PROGRAM);
    sandbox.ok(&["stack", "init", "dev"]);
    let run = |arguments: &[&str]| {
        let noisy = ["--event-log", "events.log", "--debug", "-v", "9", "--logtostderr"];
        let output = sandbox.run(&[arguments, &noisy].concat()).never_says("quince");
        assert_eq!(sandbox.files_containing("quince"), Vec::<std::path::PathBuf>::new());
        output
    };
    set_pem(&sandbox, "quince \"one\"\nquince\\two");
    run(&["up", "--yes", "--diff", "--show-config"]).succeeds().stdout_has("[secret]");
    set_pem(&sandbox, "quince-three");
    sandbox.ok(&["preview", "--show-secrets"]).stdout_has("key=quince-three");
    run(&["preview", "--diff"]).succeeds();
    run(&["up", "--yes", "--json"]).succeeds().stdout_has("[secret]");
    sandbox.program(&PROGRAM.replace(r#""$PEM""#, r#""$PEM" >&2; exit 1"#));
    run(&["up", "-f", "--replace", &glob("echo")]).exits_with(1).stdout_has("[secret]");
    run(&["destroy", "--yes", "--diff"]).succeeds();
}

#[test]
fn a_value_that_becomes_secret_is_not_given_away_by_its_old_form() {
    let sandbox = deployed(&files(&[("a", "quince-1")]));
    sandbox.program(&files(&[("a", "{'fn::secret': quince-2}")]));
    for form in ["--diff", "--json"] {
        sandbox.ok(&["preview", form]).stdout_has("[secret]").never_says("quince");
    }
}

#[test]
fn a_wrong_passphrase_stops_an_update_before_any_change_but_not_a_preview_without_secrets() {
    let mut sandbox = deployed(&files(&[("a", "one")]));
    sandbox.program(&files(&[("a", "two")]));
    sandbox.set_env("PULUMI_CONFIG_PASSPHRASE", "wrong");
    sandbox.run(&["up", "--skip-preview"]).exits_with(1).says("passphrase");
    sandbox.run(&["destroy", "--yes"]).exits_with(1).says("passphrase");
    assert_eq!((sandbox.read("a.txt").as_str(), locks(&sandbox)), ("one", 0));
    sandbox.unset_env("PULUMI_CONFIG_PASSPHRASE");
    sandbox.ok(&["preview"]).stdout_has("1 to update");
}

#[test]
fn a_log_masks_the_secrets_of_the_state_but_not_the_names_in_a_providers_copy_of_the_inputs() {
    let sandbox = project("");
    sandbox.ok(&["stack", "init", "dev"]);
    let secret = |value: Json| {
        use plumb_value::signature::{KEY, SECRET};
        json!({KEY: SECRET, "plaintext": value.to_string()})
    };
    let resource = json!({
        "urn": "urn:pulumi:dev::demo::my:index:Site::website", "type": "my:index:Site", "custom": false,
        "inputs": {"name": "website", "token": secret(json!("quince-token"))},
        "outputs": {"__inputs": secret(json!({"name": "website", "token": "quince-token"}))},
    });
    let state = json!({"version": 3, "deployment": {"resources": [resource]}});
    sandbox.plumb(&["stack", "import"]).stdin(state.to_string()).run().succeeds();
    let why = |name| sandbox.run(&["why", name, "-v", "1", "--logtostderr"]).fails();
    why("webiste").says("did you mean `website`?");
    why("quince-token").says("[secret]").never_says("quince");
}
