//! `credentials.json`, which records the backends that the user has logged in to.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::context::{Context, env};
use crate::error::{Error, Result};
use crate::files;

/// Pulumi shares the file, so whatever else it holds is kept.
pub struct Credentials {
    path: PathBuf,
    content: Map<String, Value>,
}

impl Credentials {
    pub fn path(context: &Context) -> Result<PathBuf> {
        let folder = env("PULUMI_CREDENTIALS_PATH").map(PathBuf::from);
        Ok(folder.map_or_else(|| context.home(), Ok)?.join("credentials.json"))
    }

    pub fn read(context: &Context) -> Result<Self> {
        let path = Self::path(context)?;
        let content: Map<String, Value> = files::read_json(&path)?;
        if content.contains_key("$pulumiSecureStore") {
            let message =
                format!("Pulumi has encrypted {}, so plumb cannot use it", path.display());
            return Err(Error::new(message).with_hint(
                "name the backend in PULUMI_BACKEND_URL, or as `backend.url` in Pulumi.yaml",
            ));
        }
        Ok(Credentials { path, content })
    }

    pub fn current(&self) -> Option<&str> {
        self.content.get("current")?.as_str().filter(|url| !url.is_empty())
    }

    pub fn urls(&self) -> Vec<&str> {
        let accounts = self.content.get("accounts").and_then(Value::as_object);
        accounts.into_iter().flat_map(Map::keys).map(String::as_str).collect()
    }

    pub fn log_in(mut self, url: &str) -> Result {
        self.content.insert("current".into(), url.into());
        for (table, entry) in [("accessTokens", json!("")), ("accounts", json!({}))] {
            let table = self.content.entry(table).or_insert(Value::Null);
            if !table.is_object() {
                *table = json!({});
            }
            table[url] = entry;
        }
        files::write_private_json(&self.path, &self.content)
    }

    pub fn log_out(mut self, url: &str) -> Result {
        if self.current() == Some(url) {
            self.content.shift_remove("current");
        }
        for table in ["accessTokens", "accounts"] {
            if let Some(Value::Object(entries)) = self.content.get_mut(table) {
                entries.shift_remove(url);
            }
        }
        self.content.retain(|_, value| !value.as_object().is_some_and(Map::is_empty));
        if self.content.is_empty() {
            return files::remove_if_present(&self.path);
        }
        files::write_private_json(&self.path, &self.content)
    }
}
