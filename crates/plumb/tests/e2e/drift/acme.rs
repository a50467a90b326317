//! One job service with habits behind either protocol; see `tests/providers/go/jobs`.

use std::cell::RefCell;
use std::fs;
use std::ops::Deref;
use std::path::PathBuf;

use plumb_testkit::{Json, Output, Sandbox, json, tools};

pub const UP: &[&str] = &["up", "--yes", "--skip-preview"];
pub const REFRESH: &[&str] = &["refresh", "--yes", "--skip-preview"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Pulumi,
    Terraform,
}

/// Makes a test for each protocol of each function named.
macro_rules! under_both_protocols {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use super::{Acme, Protocol};

            #[test]
            fn pulumi() {
                super::$name(&Acme::new(Protocol::Pulumi));
            }

            #[test]
            fn terraform() {
                super::$name(&Acme::new(Protocol::Terraform));
            }
        }
    )*};
}
pub(super) use under_both_protocols;

pub struct Acme {
    sandbox: Sandbox,
    pub protocol: Protocol,
    rules: RefCell<String>,
    resources: RefCell<Json>,
}

/// The steps of a plan, or of `drift`.
pub struct Plan(pub Output);

impl Acme {
    pub fn new(protocol: Protocol) -> Self {
        let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
        let folder = sandbox.root().join("cloud");
        fs::create_dir(&folder).unwrap();
        sandbox.set_env("TEST_CLOUD", folder);
        let acme =
            Acme { sandbox, protocol, rules: RefCell::default(), resources: json!({}).into() };
        acme.save();
        acme.ok(&["stack", "init", "dev"]);
        acme
    }

    /// The rules start on the project file's sixth line.
    fn save(&self) {
        let binary = tools::test_provider("terraform-provider-acme");
        let providers = match self.protocol {
            Protocol::Pulumi => {
                format!(
                    "plugins: {}",
                    json!({"providers": [{"name": "acme", "path": binary.parent()}]})
                )
            }
            Protocol::Terraform => {
                format!(
                    "packages: {}",
                    json!({"acme": {"source": "terraform-provider", "parameters": [binary]}})
                )
            }
        };
        let (rules, resources) = (self.rules.borrow(), self.resources.borrow());
        self.program(&format!("{providers}\nplumb:\n  drift:\n{rules}resources: {resources}\n"));
    }

    /// Each is the inside of one item of `plumb.drift`, on a line of its own.
    pub fn items(&self, items: &[&str]) {
        self.rules.replace(items.iter().map(|item| format!("    - {{{item}}}\n")).collect());
        self.save();
    }

    pub fn rules(&self, rules: &str) {
        self.items(&[&format!("type: 'acme:Job', {rules}")]);
    }

    /// Declares a job whose object has the resource's name.
    pub fn declare(&self, name: &str, mut properties: Json, options: Json) {
        properties["name"] = name.into();
        self.resources.borrow_mut()[name] =
            json!({"type": "acme:Job", "properties": properties, "options": options});
        self.save();
    }

    pub fn undeclare(&self, name: &str) {
        self.resources.borrow_mut().as_object_mut().unwrap().remove(name);
        self.save();
    }

    /// Declares the job `a`.
    pub fn job(&self, properties: Json) {
        self.declare("a", properties, json!({}));
    }

    #[track_caller]
    pub fn deploy(&self, properties: Json) -> Output {
        self.job(properties);
        self.ok(UP)
    }

    #[track_caller]
    pub fn up_refreshed(&self) -> Output {
        self.ok(&[UP, &["--refresh"]].concat())
    }

    pub fn habits(&self, habits: Json) {
        self.write(self.in_cloud("habits.json"), habits.to_string());
    }

    /// The object of the job `a`.
    pub fn object(&self) -> Json {
        self.read_json(self.in_cloud("objects/a.json"))
    }

    pub fn edit_by_hand(&self, edit: impl FnOnce(&mut Json)) {
        let mut object = self.object();
        edit(&mut object);
        self.write(self.in_cloud("objects/a.json"), object.to_string());
    }

    pub fn delete_by_hand(&self) {
        fs::remove_file(self.in_cloud("objects/a.json")).unwrap();
    }

    /// The reads and writes since the last time that this was asked, as `Update a`.
    pub fn calls(&self) -> Vec<String> {
        let calls = fs::read_to_string(self.in_cloud("calls.txt")).unwrap_or_default();
        self.write(self.in_cloud("calls.txt"), "");
        calls.lines().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn plan(&self, flags: &[&str]) -> Plan {
        Plan::of(self, flags)
    }

    #[track_caller]
    pub fn refreshed_plan(&self) -> Plan {
        self.plan(&["--refresh"])
    }

    #[track_caller]
    pub fn assert_converged(&self) {
        self.ok(&["preview", "--expect-no-changes"]);
        self.ok(&["preview", "--expect-no-changes", "--refresh"]);
    }

    /// No file but the service's own holds `secret`.
    #[track_caller]
    pub fn assert_never_stored(&self, secret: &str) {
        let mut files = self.files_containing(secret);
        files.retain(|file| !file.starts_with(self.in_cloud("")) && !file.ends_with("Pulumi.yaml"));
        assert!(files.is_empty(), "the secret is readable in {files:?}");
    }

    fn in_cloud(&self, path: &str) -> PathBuf {
        self.root().join("cloud").join(path)
    }
}

impl Deref for Acme {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl Plan {
    /// Also checks that every step that changes something has a reason.
    #[track_caller]
    pub fn of(sandbox: &Sandbox, flags: &[&str]) -> Plan {
        let output = sandbox.ok(&[&["preview", "--json"], flags].concat());
        for step in output.json()["steps"].as_array().into_iter().flatten() {
            let is_explained = step["reasons"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|entry| entry["action"] != "skip");
            assert!(is_explained || step["op"] == "same" || step["op"] == "refresh", "{step:#}");
        }
        Plan(output)
    }

    /// The resource's own step: not a refresh, unless it has no other, nor a part of a replacement.
    pub fn step(&self, name: &str) -> Json {
        let json = self.0.json();
        let steps = json["steps"].as_array().into_iter().flatten();
        let is_own = |step: &&Json| step["urn"].as_str().unwrap().ends_with(&format!("::{name}"));
        let is_drift = self.0.command.contains(" drift");
        let is_main = |step: &&Json| {
            let op = step["op"].as_str().unwrap();
            (is_drift || op != "refresh") && !op.contains('-')
        };
        steps.filter(is_own).rfind(is_main).cloned().unwrap_or(json!({"op": "same"}))
    }

    #[track_caller]
    pub fn entry(&self, name: &str, path: &str) -> Json {
        let step = self.step(name);
        let found =
            step["reasons"].as_array().into_iter().flatten().find(|entry| entry["path"] == path);
        found.unwrap_or_else(|| panic!("no entry for `{path}` in {step:#}")).clone()
    }

    /// The entries, each as `path action reason`, then any source but `observed`, and `held`.
    pub fn lines(&self, name: &str) -> Vec<String> {
        let describe = |entry: &Json| {
            let words =
                ["path", "action", "reason", "source"].map(|key| entry[key].as_str().unwrap());
            let held = (entry["held"] == true).then_some("held");
            let words: Vec<&str> = words
                .into_iter()
                .filter(|word| !["", "observed"].contains(word))
                .chain(held)
                .collect();
            words.join(" ")
        };
        let mut lines: Vec<String> =
            self.step(name)["reasons"].as_array().into_iter().flatten().map(describe).collect();
        lines.sort();
        lines
    }

    #[track_caller]
    pub fn shows(self, name: &str, op: &str, expected: &[&str]) -> Self {
        let mut expected = expected.to_vec();
        expected.sort_unstable();
        assert_eq!(self.lines(name), expected, "{}", self.0);
        assert_eq!(self.step(name)["op"], op, "{}", self.0);
        self
    }

    /// The same for the job `a`.
    #[track_caller]
    pub fn is(self, op: &str, expected: &[&str]) -> Self {
        self.shows("a", op, expected)
    }
}

/// What `drift` lists for a resource, which must be something.
#[track_caller]
pub fn drift(sandbox: &Sandbox, name: &str) -> Vec<String> {
    Plan(sandbox.run(&["drift", "--json"]).exits_with(7)).lines(name)
}
