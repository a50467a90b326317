//! The providers of the state start while the program does.

use plumb_testkit::tools;

use super::*;

/// With `AWAIT` set, it registers nothing until the provider has started.
const PROGRAM: &str = r#"
import os, time, pulumi
deadline = time.monotonic() + 60
while "AWAIT" in os.environ and not os.path.exists("starts"):
    assert time.monotonic() < deadline, "the provider was not started"
    time.sleep(0.01)
pulumi.CustomResource("random:index/id:Id", "id", {"byteLength": 4})
"#;

#[test]
fn a_provider_starts_before_the_program_asks_for_it_and_only_once() {
    let mut sandbox = project("");
    sandbox.python_project(PROGRAM);
    let packages = "packages:
  random: {source: terraform-provider, parameters: [./terraform-provider-random]}\n";
    sandbox.write("Pulumi.yaml", sandbox.read("Pulumi.yaml") + packages);
    let provider = tools::terraform_provider("random");
    let wrapper = format!("#!/bin/sh\necho started >>starts\nexec '{}'\n", provider.display());
    sandbox.write_script("terraform-provider-random", &wrapper);
    sandbox.ok(&["up", "--yes", "--skip-preview"]);

    std::fs::remove_file(sandbox.path("starts")).unwrap();
    sandbox.set_env("AWAIT", "1");
    sandbox.ok(&["up", "--yes", "--expect-no-changes"]);
    assert_eq!(sandbox.read("starts"), "started\n");
}
