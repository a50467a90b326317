//! Databricks' Python SDK, which reads what plumb wrote and makes all edits behind its back.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use plumb_fake_databricks::TOKEN;
use plumb_testkit::tools;
use serde_json::{Value as Json, json};

use crate::site::Site;

pub fn python() -> PathBuf {
    tools::installed("databricks/bin/python")
}

pub fn script(name: &str) -> String {
    tools::repository().join("tests/databricks").join(name).display().to_string()
}

/// Loading the SDK takes seconds, so all tests share one process. It ends with its input. With no
/// environment and an explicit `auth_type`, it looks for no other login.
static PERSON: LazyLock<Mutex<Child>> = LazyLock::new(|| {
    let mut command = Command::new(python());
    command.args(["-B", &script("person.py")]).env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR"));
    Mutex::new(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
});

impl Site {
    /// Calls a method of `Person`, whose name comes first.
    #[track_caller]
    pub fn by_hand(&self, call: Json) -> Json {
        let line =
            [&[json!(self.fake.host()), json!(TOKEN)], &call.as_array().unwrap()[..]].concat();
        let mut answer = String::new();
        {
            let mut person = PERSON.lock().unwrap();
            person
                .stdin
                .as_mut()
                .unwrap()
                .write_all(format!("{}\n", json!(line)).as_bytes())
                .unwrap();
            BufReader::new(person.stdout.as_mut().unwrap()).read_line(&mut answer).unwrap();
        }
        let mut answer: Json = answer.parse().unwrap();
        assert!(answer["error"].is_null(), "{call}: {}", answer["error"].as_str().unwrap());
        answer["result"].take()
    }

    /// `kind` is `cluster`, `policy`, `pool`, `job` or `pipeline`.
    #[track_caller]
    pub fn settings(&self, kind: &str, id: &str) -> Json {
        self.by_hand(json!(["settings", kind, id]))
    }

    /// `changes` maps JSON pointers to values.
    #[track_caller]
    pub fn edit(&self, kind: &str, id: &str, changes: Json) {
        self.by_hand(json!(["edit", kind, id, changes]));
    }

    #[track_caller]
    pub fn create(&self, kind: &str, settings: Json) -> String {
        self.by_hand(json!(["create", kind, settings])).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn create_policy(&self, definition: Json) -> String {
        self.create("policy", json!({"name": "by hand", "definition": definition.to_string()}))
    }
}
