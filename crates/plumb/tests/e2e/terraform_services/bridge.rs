//! Stacks that pass between plumb and Pulumi with its `terraform-provider` package.

use plumb_testkit::services::Moto;
use plumb_testkit::{Sandbox, terraform, tools};

use super::{assert_converged, edit, sandbox};

const PROGRAM: &str = "
resources:
  suffix:
    type: random:Id
    properties: {byteLength: 4, keepers: {gen: a}}
  password:
    type: random:Password
    properties: {length: 12}
  order:
    type: random:Shuffle
    properties: {inputs: [a, b, c]}
  key:
    type: tls:PrivateKey
    properties: {algorithm: ED25519}
  cert:
    type: tls:SelfSignedCert
    properties:
      privateKeyPem: ${key.privateKeyPem}
      validityPeriodHours: 100
      earlyRenewalHours: 1
      allowedUses: [server_auth]
      subjects: [{commonName: example.test}]
  file:
    type: local:File
    properties: {filename: name.txt, content: 'site-${suffix.hex}'}
";

/// Pulumi needs the bridge's version, and SDK descriptors from its `install`.
fn deploy_with_pulumi(stack: &Sandbox, peer: &std::path::Path) {
    let source = "source: terraform-provider\n";
    edit(stack, source, &format!("{source}    version: {}\n", terraform::BRIDGE_VERSION));
    stack.pulumi(peer, &["install"]).run().succeeds();
    stack.pulumi(peer, &["up", "--yes", "--skip-preview"]).run().succeeds();
}

#[test]
fn a_stack_that_the_bridge_deployed_plans_no_change_and_can_go_back() {
    let Some(peer) = terraform::peer_with_bridge() else { return };
    let mut stack = sandbox();
    let _nowhere = stack.use_bridge(&peer);
    stack.program(&format!("{}{PROGRAM}", tools::terraform_packages(&["local", "random", "tls"])));
    stack.pulumi(&peer, &["stack", "init", "dev"]).run().succeeds();
    deploy_with_pulumi(&stack, &peer);
    assert_converged(&stack);

    edit(&stack, "earlyRenewalHours: 1", "earlyRenewalHours: 2");
    edit(&stack, "gen: a", "gen: b");
    stack.ok(&["up", "--yes"]).says("1 updated").says("2 replaced");
    stack.pulumi(&peer, &["preview", "--expect-no-changes"]).run().succeeds();
    stack.pulumi(&peer, &["destroy", "--yes"]).run().succeeds();
    assert!(!stack.exists("name.txt"));
}

#[test]
fn the_aws_stack_that_the_bridge_deployed_plans_no_change() {
    let Some(peer) = terraform::peer_with_bridge() else { return };
    let (moto, mut stack) = (Moto::start(), sandbox());
    let _nowhere = stack.use_bridge(&peer);
    stack.write("Pulumi.yaml", terraform::AWS_PROGRAM);
    // The bridge takes minutes to describe all of the provider.
    let blocks = terraform::AWS_HCL
        .lines()
        .filter(|line| line.starts_with("resource ") || line.starts_with("data "));
    let types: Vec<&str> = blocks.filter_map(|line| line.split('"').nth(1)).collect();
    edit(&stack, "6.46.0]", &format!("6.46.0, --include, '{}']", types.join(",")));
    stack.init_aws_stack(&moto);
    deploy_with_pulumi(&stack, &peer);
    // Unlike AWS, moto drops the tags that a bucket is created with.
    stack.pulumi(&peer, &["up", "--yes", "--skip-preview"]).run().succeeds();
    assert_converged(&stack);
}
