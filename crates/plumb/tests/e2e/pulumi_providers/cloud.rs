//! A sandbox with the test providers on `PATH`, and a view of the folder that is their cloud.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use plumb_testkit::{Json, Output, Sandbox, json, tools};

pub const UP: &[&str] = &["up", "--yes", "--skip-preview"];
pub const REFRESH: &[&str] = &["refresh", "--yes", "--skip-preview"];
pub const DESTROY: &[&str] = &["destroy", "--yes", "--skip-preview"];

pub const GOCLOUD: &str = "pulumi-resource-gocloud";

/// The key under which special values carry their signature, and that of a secret.
pub const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
pub const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";

pub struct Cloud(Sandbox);

/// An entry of `resources` for a `gocloud` thing; both parts are the inside of a flow mapping.
pub fn thing(name: &str, properties: &str, options: &str) -> String {
    format!(
        "  {name}:\n    type: gocloud:Thing\n    properties: {{{properties}}}\n    options: {{{options}}}\n"
    )
}

impl Cloud {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::new(env!("CARGO_BIN_EXE_plumb"));
        let folder = sandbox.root().join("cloud");
        fs::create_dir_all(folder.join("objects")).unwrap();
        sandbox.set_env("TEST_CLOUD", folder);
        let cloud = Cloud(sandbox);
        cloud.install(cloud.bin());
        cloud.program("");
        cloud.ok(&["stack", "init", "dev"]);
        cloud
    }

    /// Puts the Go provider in a folder.
    pub fn install(&self, folder: impl AsRef<Path>) {
        let folder = self.path(folder);
        fs::create_dir_all(&folder).unwrap();
        std::os::unix::fs::symlink(tools::test_provider(GOCLOUD), folder.join(GOCLOUD)).unwrap();
    }

    /// Takes the Go provider off `PATH`.
    pub fn uninstalled(self) -> Self {
        fs::remove_file(self.bin().join(GOCLOUD)).unwrap();
        self
    }

    /// Puts one of the Python providers on `PATH`.
    pub fn with_python(mut self, package: &str) -> Self {
        self.set_env("TEST_PYTHON", tools::python());
        self.set_env("TEST_PROVIDERS", tools::repository().join("tests/providers/python"));
        let script =
            format!("#!/bin/sh\nexec \"$TEST_PYTHON\" \"$TEST_PROVIDERS/{package}.py\" \"$@\"\n");
        self.write_script(self.bin().join(format!("pulumi-resource-{package}")), &script);
        self
    }

    /// Writes a program with these entries of `resources`, and whatever follows them.
    pub fn resources(&self, entries: &str) {
        self.program(&format!("resources:\n{entries}"));
    }

    /// Writes a program whose one resource is the thing `a`.
    pub fn one_thing(&self, properties: &str, options: &str) {
        self.resources(&thing("a", properties, options));
    }

    /// Writes and deploys such a program, and forgets the calls that this took.
    #[track_caller]
    pub fn deploy_thing(&self, properties: &str, options: &str) {
        self.one_thing(properties, options);
        self.up();
        self.forget_calls();
    }

    #[track_caller]
    pub fn up(&self) -> Output {
        self.ok(UP)
    }

    /// The operations of a preview on the resource `name`, and the last of those steps.
    #[track_caller]
    pub fn planned(&self, name: &str) -> (Vec<String>, Json) {
        let plan = self.ok(&["preview", "--json"]).json();
        let is_wanted =
            |step: &&Json| step["urn"].as_str().unwrap().ends_with(&format!("::{name}"));
        let steps: Vec<&Json> =
            plan["steps"].as_array().into_iter().flatten().filter(is_wanted).collect();
        let operations = steps.iter().map(|step| step["op"].as_str().unwrap().to_owned()).collect();
        (operations, steps.last().copied().cloned().unwrap_or_default())
    }

    /// See `behaviour` in the Go provider.
    pub fn behave(&self, behaviour: Json) {
        self.write(self.in_cloud("behaviour.json"), behaviour.to_string());
    }

    pub fn fault(&self, call: &str, fault: &str) {
        self.behave(json!({"faults": {call: fault}}));
    }

    pub fn lack(&self, capabilities: &[&str]) {
        self.behave(json!({"lacks": capabilities}));
    }

    pub fn heal(&self) {
        self.behave(json!({}));
    }

    /// Every call so far, as `{method, name, request}`.
    pub fn calls(&self) -> Vec<Json> {
        let log = fs::read_to_string(self.in_cloud("calls.jsonl")).unwrap_or_default();
        let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn forget_calls(&self) {
        self.write(self.in_cloud("calls.jsonl"), "");
    }

    pub fn requests(&self, method: &str) -> Vec<Json> {
        let calls = self.calls().into_iter().filter(|call| call["method"] == method);
        calls.map(|mut call| call["request"].take()).collect()
    }

    /// The latest request of a method.
    #[track_caller]
    pub fn request(&self, method: &str) -> Json {
        let Some(request) = self.requests(method).pop() else {
            panic!("{method} was never called")
        };
        request
    }

    /// The calls that were no preview and could change something, as `Create a`.
    pub fn changes(&self) -> Vec<String> {
        let describe = |call: &Json| {
            let (method, name) = (call["method"].as_str()?, call["name"].as_str()?);
            let changes = ["Create", "Update", "Delete"].contains(&method)
                && call["request"]["preview"] != true;
            changes.then(|| format!("{method} {name}"))
        };
        self.calls().iter().filter_map(describe).collect()
    }

    /// The IDs of the objects that exist, sorted.
    pub fn objects(&self) -> Vec<String> {
        let files = self.files(self.in_cloud("objects"));
        files.iter().map(|file| file.file_stem().unwrap().to_string_lossy().into_owned()).collect()
    }

    pub fn object(&self, id: &str) -> Json {
        self.read_json(self.object_path(id))
    }

    /// Makes or changes an object behind the engine's back.
    pub fn put_object(&self, id: &str, object: Json) {
        self.write(self.object_path(id), object.to_string());
    }

    pub fn remove_object(&self, id: &str) {
        fs::remove_file(self.object_path(id)).unwrap();
    }

    /// No file but the cloud's own holds `secret`.
    #[track_caller]
    pub fn assert_never_stored(&self, secret: &str) {
        let mut files = self.files_containing(secret);
        files.retain(|file| !file.starts_with(self.in_cloud("")));
        assert!(files.is_empty(), "the secret is readable in {files:?}");
    }

    fn object_path(&self, id: &str) -> PathBuf {
        self.in_cloud(&format!("objects/{id}.json"))
    }

    fn in_cloud(&self, path: &str) -> PathBuf {
        self.root().join("cloud").join(path)
    }
}

impl Deref for Cloud {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for Cloud {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}
