//! The resource lifecycle, on the real Terraform providers.

mod identity;
mod interruption;
mod replacement;
mod selection;

use plumb_testkit::{Json, Sandbox, tools};

/// A project that may use the given Terraform providers.
struct Stack {
    sandbox: Sandbox,
    packages: String,
}

impl Stack {
    fn new(providers: &[&str]) -> Self {
        let packages =
            if providers.is_empty() { String::new() } else { tools::terraform_packages(providers) };
        Stack { sandbox: Sandbox::new(env!("CARGO_BIN_EXE_plumb")), packages }
    }

    fn declare(&self, resources: &str) {
        self.program(&format!("{}resources:{resources}", self.packages));
    }

    #[track_caller]
    fn deploy(&self, resources: &str) {
        self.declare(resources);
        self.ok(&["up", "--yes"]);
    }

    /// The plan as sorted `<op> <name>` lines, without unchanged resources.
    #[track_caller]
    fn plan(&self, flags: &[&str]) -> Vec<String> {
        let mut steps = changes(
            &self.ok(&[&["preview", "--json", "--show-replacement-steps"], flags].concat()).json(),
        );
        steps.sort();
        steps
    }

    #[track_caller]
    fn id(&self, name: &str) -> String {
        self.export().resource(name)["id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn urn(&self, name: &str) -> String {
        self.export().resource(name)["urn"].as_str().unwrap().to_owned()
    }
}

impl std::ops::Deref for Stack {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// The steps of a `preview --json`, in order, without unchanged resources.
pub fn changes(digest: &Json) -> Vec<String> {
    let steps =
        digest["steps"].as_array().into_iter().flatten().filter(|step| step["op"] != "same");
    let line = |step: &Json| {
        format!(
            "{} {}",
            step["op"].as_str().unwrap(),
            step["urn"].as_str().unwrap().rsplit("::").next().unwrap()
        )
    };
    steps.map(line).collect()
}

#[test]
fn a_mixed_stack_goes_up_changes_and_is_destroyed() {
    let stack = Stack::new(&["random", "tls", "local"]);
    let program = |greeting: &str, curve: &str| {
        format!(
            r#"
  pet: {{type: "random:Pet"}}
  key:
    type: tls:PrivateKey
    properties: {{algorithm: ECDSA, ecdsaCurve: {curve}}}
  public:
    type: local:File
    properties: {{filename: key.pub, content: "${{key.publicKeyPem}}"}}
  private:
    type: host:File
    properties: {{path: key.pem, content: "${{key.privateKeyPem}}"}}
  note:
    type: host:File
    properties: {{path: note.txt, content: "{greeting} ${{pet.id}}"}}
"#
        )
    };
    stack.deploy(&program("hello", "P256"));
    stack.assert_clean();
    stack.ok(&["preview", "--refresh", "--expect-no-changes"]);
    let (pet, first_key) = (stack.id("pet"), stack.read("key.pub"));
    assert_eq!(stack.read("note.txt"), format!("hello {pet}"));

    stack.declare(&program("goodbye", "P256"));
    assert_eq!(stack.plan(&[]), ["update note"]);
    stack.ok(&["up", "--yes"]);
    assert_eq!(stack.read("note.txt"), format!("goodbye {pet}"));

    stack.declare(&program("goodbye", "P384"));
    let plan = stack.plan(&[]);
    assert!(
        ["replace key", "replace public", "update private"]
            .iter()
            .all(|step| plan.iter().any(|line| line == step)),
        "{plan:?}"
    );
    stack.ok(&["up", "--yes"]);
    assert_ne!(stack.read("key.pub"), first_key);
    stack.assert_clean();
    let secret_line = stack.read("key.pem").lines().nth(1).unwrap().to_owned();
    assert_eq!(stack.files_containing(&secret_line), [stack.path("key.pem")]);

    stack.ok(&["destroy", "--yes"]);
    assert!(!["key.pub", "key.pem", "note.txt"].iter().any(|file| stack.exists(file)));
    assert!(stack.export().resources().is_empty());
    stack.assert_no_processes();
}

#[test]
fn independent_steps_run_at_the_same_time() {
    let stack = Stack::new(&[]);
    // Each waits for the other, so one after the other they would time out.
    let waits = |own: &str, other: &str| {
        format!(
            "
  {own}:
    type: host:Command
    properties: {{create: 'touch {own}; until [ -e {other} ]; do sleep 0.02; done'}}
    options: {{customTimeouts: {{create: 60s}}}}"
        )
    };
    stack.deploy(&(waits("left", "right") + &waits("right", "left")));
    assert_eq!(stack.export().names().len(), 2);
}

#[test]
fn deletes_go_from_dependents_and_children_to_what_they_need() {
    let stack = Stack::new(&[]);
    stack.deploy(
        r#"
  base: {type: "host:Command", properties: {create: "true", delete: "echo base >> log"}}
  child:
    type: host:Command
    properties: {create: "true", delete: "echo child >> log"}
    options: {parent: "${base}"}
  user:
    type: host:Command
    properties: {create: "true", delete: "sleep 0.1; echo user >> log"}
    options: {dependsOn: ["${child}"]}
"#,
    );
    stack.ok(&["destroy", "--yes"]);
    assert_eq!(stack.read("log"), "user\nchild\nbase\n");
}

#[test]
fn a_failure_stops_the_run_unless_told_to_continue_with_independent_work() {
    let stack = Stack::new(&[]);
    stack.deploy("\n  old: {type: 'host:File', properties: {path: old.txt, content: x}}");
    stack.declare(
        r#"
  broken: {type: "host:Command", properties: {create: "exit 3"}}
  dependent: {type: "host:File", properties: {path: dependent.txt, content: "${broken.stdout}"}}
  free: {type: "host:File", properties: {path: free.txt, content: x}}
"#,
    );
    stack.run(&["up", "--yes", "--parallel", "1"]).exits_with(1);
    assert_eq!(stack.export().names(), ["old"]);

    stack
        .run(&["up", "--yes", "--parallel", "1", "--continue-on-error"])
        .exits_with(1)
        .says("skipped");
    assert_eq!(stack.export().names(), ["free"]);
    assert!(stack.exists("free.txt") && !stack.exists("old.txt") && !stack.exists("dependent.txt"));
}

#[test]
fn a_refresh_that_drops_a_parent_keeps_the_child() {
    let stack = Stack::new(&["local"]);
    stack.deploy(
        r#"
  outer:
    type: local:File
    properties: {filename: outer.txt, content: o}
  inner:
    type: local:File
    properties: {filename: inner.txt, content: i}
    options: {parent: "${outer}"}
"#,
    );
    let lose_the_parent = || {
        std::fs::remove_file(stack.path("outer.txt")).unwrap();
        stack.ok(&["refresh", "--yes"]).says("outer");
        stack.export().assert_valid();
        assert_eq!(stack.export().names(), ["inner"]);
    };
    lose_the_parent();
    assert_eq!(stack.plan(&[]), ["create outer"]);
    stack.ok(&["up", "--yes"]);
    assert_eq!((stack.read("outer.txt"), stack.read("inner.txt")), ("o".into(), "i".into()));
    stack.assert_clean();

    lose_the_parent();
    stack.ok(&["destroy", "--yes"]);
    assert!(!stack.exists("inner.txt"));
}

#[test]
fn disabled_default_providers_leave_only_explicit_ones() {
    let stack = Stack::new(&["random"]);
    let provider = "\n  own: {type: 'pulumi:providers:random'}";
    stack.deploy(provider);
    stack.ok(&["config", "set", "--path", "pulumi:disable-default-providers[0]", "random"]);
    stack.declare(&format!("{provider}\n  pet: {{type: 'random:Pet'}}"));
    stack.run(&["up", "--yes"]).fails().says("default provider for 'random' is disabled");
    stack.deploy(&format!(
        "{provider}\n  pet: {{type: 'random:Pet', options: {{provider: '${{own}}'}}}}"
    ));
    assert!(
        stack.export().resource("pet")["provider"].as_str().unwrap().starts_with(&stack.urn("own"))
    );
}
