//! A service in a folder: a JSON file for each object, and a line in `calls` for each call.
//!
//! A file `fault` with `<verb> <fault>` makes that verb fail: `down`, `denied`, or `lost` for a call
//! that takes effect and is never answered.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use plumb_provider_sdk::{Error, Result};
use serde_json::{Value as Json, json};

pub struct Service {
    pub folder: PathBuf,
    pub token: String,
}

impl Service {
    fn call<T>(&self, verb: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut calls =
            File::options().create(true).append(true).open(self.folder.join("calls"))?;
        calls.write_all(format!("{verb}\n").as_bytes())?;
        let fault = fs::read_to_string(self.folder.join("fault")).unwrap_or_default();
        let outcome = match fault.strip_prefix(verb).map(str::trim) {
            Some("down") => Err(Error::unreachable("unavailable")),
            Some("lost") => work().and(Err(Error::transient("no answer"))),
            Some(_) => Err(Error::new(format!("{} is denied", self.token)).with_trace("t-1")),
            None => work(),
        };
        outcome.map_err(|error| error.during(verb))
    }

    fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.json"))
    }

    fn load(&self, id: &str) -> Result<Json> {
        serde_json::from_slice(&fs::read(self.path(id))?).map_err(Error::new)
    }

    fn store(&self, id: &str, object: Json) -> Result<Json> {
        fs::write(self.path(id), object.to_string())?;
        Ok(object)
    }

    /// Only this answer has the key.
    pub fn create(&self, id: &str, sent: Json) -> Result<Json> {
        self.call("create", || {
            let mut made = self.store(id, digested(sent, 1))?;
            made["key"] = format!("key-of-{id}").into();
            Ok(made)
        })
    }

    /// An object starts once it has been read as often as its `boots` says.
    pub fn get(&self, id: &str) -> Result<Json> {
        self.call("get", || {
            let mut object = self.load(id)?;
            if let Some(boots) = object["status"]["bootsLeft"].as_i64().filter(|left| *left > 0) {
                object["status"]["bootsLeft"] = (boots - 1).into();
                return self.store(id, object);
            }
            Ok(object)
        })
    }

    /// Replaces the whole object.
    pub fn put(&self, id: &str, sent: Json) -> Result<Json> {
        self.call("put", || {
            let revision = self.load(id)?["revision"].as_i64().unwrap_or_default();
            self.store(id, digested(sent, revision + 1))
        })
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        self.call("delete", || Ok(fs::remove_file(self.path(id))?))
    }

    /// One name a page.
    pub fn list(&self, after: Option<String>) -> Result<(Vec<String>, Option<String>)> {
        self.call("list", || {
            let files = fs::read_dir(&self.folder)?.flatten();
            let names = files
                .filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(".json")?.to_owned()));
            let next = names.filter(|name| Some(name) > after.as_ref()).min();
            Ok((next.clone().into_iter().collect(), next))
        })
    }
}

/// What the service makes of a request. The request itself stays beside it, for tests to read.
fn digested(sent: Json, revision: i64) -> Json {
    let mut object = sent.clone();
    let Some(map) = object.as_object_mut() else {
        return sent;
    };
    map.retain(|key, value| key != "password" && (*value != false || key == "strict"));
    let filled = [
        ("comment", json!("")),
        ("limits", json!({"cpu": 0})),
        ("tier", json!(format!("tier-{revision}"))),
        ("zone", json!("north")),
    ];
    filled.into_iter().for_each(|(key, value)| _ = map.entry(key).or_insert(value));
    map.extend(sent["ratio"].as_f64().map(|it| ("ratio".into(), f64::from(it as f32).into())));
    map.extend(sent["title"].as_str().map(|it| ("title".into(), it.to_lowercase().into())));
    map.extend(
        sent["settings"].as_str().map(|it| ("settings".into(), format!("---\n{it}\n").into())),
    );
    for key in ["labels", "ports"] {
        map.get_mut(key).and_then(Json::as_array_mut).into_iter().for_each(|list| list.reverse());
    }
    for port in map.get_mut("ports").and_then(Json::as_array_mut).into_iter().flatten() {
        port["address"] = format!("host:{}", port["number"]).into();
    }
    object["status"] = json!({"bootsLeft": sent["boots"]});
    (object["revision"], object["request"]) = (revision.into(), sent);
    object
}
