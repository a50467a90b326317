//! States that OpenTofu made with real providers.

use plumb_testkit::{Json, Sandbox, tools};

use super::{IMPORT, empty_project, tofu};

fn init(sandbox: &Sandbox) {
    let providers = format!("-plugin-dir={}", tools::terraform_mirror().display());
    tofu(sandbox, &["init", &providers]).succeeds();
}

fn dependencies(resource: &Json) -> Vec<&str> {
    let urns = resource["dependencies"].as_array().into_iter().flatten();
    let mut names: Vec<_> = urns.filter_map(|urn| urn.as_str()?.rsplit("::").next()).collect();
    names.sort_unstable();
    names
}

#[test]
fn modules_instances_aliases_and_secrets_are_adopted_with_an_empty_plan() {
    let sandbox = empty_project();
    sandbox.write("main.tf", include_str!("main.tf"));
    sandbox.write("page/main.tf", include_str!("page.tf"));
    init(&sandbox);
    tofu(&sandbox, &["apply", "-auto-approve"]).succeeds();
    let theirs = tofu(&sandbox, &["output", "-json"]).json();
    let password = theirs["password"]["value"].as_str().unwrap();
    let modified = || sandbox.path("login.txt").metadata().unwrap().modified().unwrap();
    let (before, state) = (modified(), sandbox.read("terraform.tfstate"));

    let output = sandbox.ok(IMPORT).says("the first plan is empty").says("14 imported");
    output.says("terraform_data.note is left out").never_says(password).never_says("quince");
    assert_eq!((modified(), sandbox.read("terraform.tfstate")), (before, state));
    let program = sandbox.read("Main.yaml");
    for part in [
        "$${x} costs $$5 at ${id-shard-1.hex}",
        "${site.id} ${page-a-b-stamp.result}",
        "${admin.result}",
        "provider: ${local-second}",
        "deleteBeforeReplace: false",
    ] {
        assert!(program.contains(part), "no {part} in\n{program}");
    }
    assert!(sandbox.read("Pulumi.yaml").contains("# Moved from Terraform.\n"));
    let is_ours = |path: &std::path::PathBuf| {
        !path.extension().is_some_and(|it| ["tf", "tfstate", "txt"].iter().any(|own| it == *own))
    };
    for secret in [password, "quince"] {
        let holders: Vec<_> =
            sandbox.files_containing(secret).into_iter().filter(is_ours).collect();
        assert!(holders.is_empty(), "{holders:?}");
    }

    let adopted = sandbox.export();
    adopted.assert_valid();
    assert_eq!(dependencies(adopted.resource("login")), ["admin", "site"]);
    assert_eq!(dependencies(adopted.resource("page-c-text")), ["page-c-stamp", "site"]);
    assert_eq!(dependencies(adopted.resource("file-shard-0")), ["id-shard-0", "id-shard-1"]);
    let ours = sandbox.outputs();
    assert_eq!(
        (&ours["site"], &ours["password"]),
        (&theirs["site"]["value"], &theirs["password"]["value"])
    );
    sandbox.ok(&["up", "--yes", "--skip-preview", "--refresh", "--expect-no-changes"]);
    let applied = sandbox.export();
    assert_eq!(dependencies(applied.resource("login")), ["admin", "site"]);

    // The references are live: a new password reaches the file, between the token's own text.
    let urn = applied.resource("admin")["urn"].as_str().unwrap();
    sandbox.ok(&["up", "--yes", "--skip-preview", "--replace", urn]);
    let renewed = sandbox.outputs()["password"].as_str().unwrap().to_owned();
    assert_ne!(renewed, password);
    assert_eq!(sandbox.read("login.txt"), format!("tok-${{never}}-quince:{renewed}"));
}

#[test]
fn the_first_up_replaces_a_tainted_object_and_destroys_a_deposed_one() {
    let sandbox = empty_project();
    let apply = |name: &str, provisioner: &str| {
        sandbox.write(
            "main.tf",
            format!(
                r#"terraform {{
              required_providers {{
                local = {{ source = "registry.terraform.io/hashicorp/local" }}
              }}
            }}
            resource "local_file" "note" {{
              filename = "{name}"
              content  = "text"
              lifecycle {{ create_before_destroy = true }}
              provisioner "local-exec" {{ command = "{provisioner}" }}
            }}"#
            ),
        );
        if !sandbox.exists(".terraform") {
            init(&sandbox);
        }
        tofu(&sandbox, &["apply", "-auto-approve"])
    };
    apply("old.txt", "true").succeeds();
    apply("new.txt", "false").fails();

    let piped = [
        "import",
        "--yes",
        "--protect",
        "--out=Main.yaml",
        "--from",
        "terraform",
        "--",
        "-",
        "--stack",
        "prod",
    ];
    sandbox.ok(&["stack", "init", "prod"]);
    sandbox.ok(&["stack", "init", "other"]);
    let output = sandbox.plumb(&piped).stdin(sandbox.read("terraform.tfstate")).run().succeeds();
    output.says("replace `note`, which is tainted").says("delete the deposed object of `note`");
    assert!(sandbox.exists("old.txt") && sandbox.export().names().is_empty());

    sandbox.ok(&["stack", "select", "prod"]);
    sandbox.ok(&["up", "--yes", "--skip-preview"]).says("1 replaced");
    assert!(!sandbox.exists("old.txt"));
    assert_eq!(sandbox.export().names(), ["note"]);
}
