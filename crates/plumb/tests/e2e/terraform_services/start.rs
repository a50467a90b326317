//! What a provider is spared from one command to the next.

use std::os::unix::fs::PermissionsExt;

use plumb_testkit::{Sandbox, json, tools};

use super::{count_calls, project, sandbox};

const PET: &str = "resources:\n  pet: {type: 'random:Pet'}\n";
const CALLS: [&str; 3] = ["GetProviderSchema", "PrepareProviderConfig", "Configure"];

fn cache_files(sandbox: &Sandbox, kind: &str) -> Vec<std::path::PathBuf> {
    sandbox.files(sandbox.pulumi_home().join("plumb/terraform-schemas/v1").join(kind))
}

#[test]
fn a_schema_is_fetched_once_and_a_configuration_validated_until_it_is_stored() {
    let stack = project(
        &["tls"],
        "resources:\n  key: {type: 'tls:PrivateKey', properties: {algorithm: ED25519}}\n",
    );
    assert_eq!(
        count_calls(&stack, &["up", "--yes"], CALLS),
        [1, 1, 1],
        "one process serves both phases"
    );
    assert_eq!(count_calls(&stack, &["preview", "--refresh"], CALLS), [0, 0, 1]);

    stack.ok(&["config", "set", "tls:proxies", r#"[{"url": "gopher://127.0.0.1"}]"#]);
    stack.run(&["preview"]).fails().says("proxies");
}

#[test]
fn a_damaged_cache_is_made_again_and_runs_may_share_one() {
    let stack = project(&["random"], PET);
    let racing = [(); 3].map(|()| stack.spawn(&["preview"]));
    racing.into_iter().for_each(|run| drop(run.wait().succeeds()));
    let ([schemas], [note]) =
        (&cache_files(&stack, "schemas")[..], &cache_files(&stack, "binaries")[..])
    else {
        panic!("one file of each kind is left");
    };
    let whole = std::fs::read(schemas).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [flipped, whole[..whole.len() - 1].to_vec(), Vec::new()] {
        stack.write(schemas, damaged);
        assert_eq!(count_calls(&stack, &["preview"], ["GetProviderSchema"]), [1]);
        assert_eq!(std::fs::read(schemas).unwrap(), whole);
    }
    stack.write(note, "nonsense");
    assert_eq!(count_calls(&stack, &["preview"], ["GetProviderSchema"]), [0], "it is hashed again");

    let folder = stack.pulumi_home().join("plumb/terraform-schemas");
    std::fs::remove_dir_all(&folder).unwrap();
    stack.write(&folder, "not a folder");
    stack.ok(&["preview"]);
}

#[test]
fn another_binary_at_the_same_path_has_its_own_schema() {
    let stack = sandbox();
    let install = |name: &str| {
        let original = tools::terraform_provider(name);
        stack
            .command("cp", &[original.to_str().unwrap(), "terraform-provider-mine"])
            .run()
            .succeeds();
        let mode = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(stack.path("terraform-provider-mine"), mode).unwrap();
    };
    stack.program(
        "packages:\n  mine: {source: terraform-provider, parameters: [./terraform-provider-mine]}\n\
         resources:\n  pet: {type: 'mine:Pet'}\n",
    );
    stack.ok(&["stack", "init", "dev"]);
    install("random");
    stack.ok(&["preview"]);
    install("null");
    stack.run(&["preview"]).fails().says("mine:Pet");
    assert_eq!(cache_files(&stack, "schemas").len(), 2);
}

#[test]
fn a_provider_that_is_running_already_is_used_and_left_running() {
    let mut stack = project(&["random"], PET);
    let mut provider = stack.command(tools::terraform_provider("random"), &["-debug"]).spawn();
    provider.wait_for_output("}'");
    let announced =
        provider.text().split('\'').find(|part| part.starts_with('{')).unwrap().to_owned();
    stack.set_env("PLUMB_TF_MIRROR", "no-mirror").set_env("TF_REATTACH_PROVIDERS", &announced);
    stack.ok(&["up", "--yes"]);
    stack.assert_clean();
    assert!(provider.is_running());

    provider.kill();
    stack.run(&["preview"]).fails().says("is not running").says("TF_REATTACH_PROVIDERS");
    stack.set_env("TF_REATTACH_PROVIDERS", json!({"random": {}}).to_string());
    stack.run(&["preview"]).fails().says("TF_REATTACH_PROVIDERS cannot be used");
}
