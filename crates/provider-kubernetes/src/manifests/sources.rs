//! Reads the objects that a component's inputs name.

use plumb_diag::{Diagnostic, Diagnostics};
use plumb_limits::Limit;
use plumb_provider_sdk::Context;
use plumb_value::{PropertyMap, Value};

use super::glob;
use crate::documents;
use crate::tree::{self, at, is_unknown, is_unknown_at, text_at};

const IDENTITY: [&[&str]; 4] =
    [&["apiVersion"], &["kind"], &["metadata", "name"], &["metadata", "namespace"]];

pub(super) struct Manifest {
    pub object: PropertyMap,
    pub api_version: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
    /// Such as `app.yaml:12`.
    pub origin: String,
}

impl Manifest {
    pub fn id(&self) -> String {
        self.namespace.iter().map(|space| format!("{space}/")).collect::<String>() + &self.name
    }
}

#[derive(Default)]
struct Gathering {
    manifests: Vec<Manifest>,
    problems: Diagnostics,
    is_incomplete: bool,
}

/// `None` while it is not known which objects there are.
pub(super) async fn gather(
    inputs: &PropertyMap,
    cx: &Context,
) -> Result<Option<Vec<Manifest>>, Diagnostics> {
    let decides = |(key, value): (&String, &Value)| {
        if key == "objs" { is_unknown(value) } else { value.contains_unknowns() }
    };
    if inputs.iter().any(decides) {
        return Ok(None);
    }
    let list =
        |key| at(inputs, &[key]).and_then(|list| list.reveal().as_array()).unwrap_or_default();
    let is_secret = |key| at(inputs, &[key]).is_some_and(Value::is_secret);
    let (mut all, mut files) =
        (Gathering::default(), Vec::from_iter(text_at(inputs, &["file"]).map(String::from)));
    for file in list("files").iter().filter_map(|file| file.reveal().as_str()) {
        let found = if is_address(file) { vec![file.to_owned()] } else { glob::expand(file) };
        if found.is_empty() {
            cx.warn(format!("no file matches `{file}`"));
        }
        files.extend(found);
    }
    for file in files {
        match read(&file).await {
            Ok((name, text)) => {
                if text.trim().is_empty() {
                    cx.warn(format!("{name} is empty"));
                }
                all.text(&name, &text, false);
            }
            Err(problem) => all.problems.push(problem),
        }
    }
    if let Some(text) = text_at(inputs, &["yaml"]) {
        all.text("yaml", text, is_secret("yaml"));
    }
    for (index, object) in list("objs").iter().enumerate() {
        all.value(&format!("objs[{index}]"), object, is_secret("objs"));
    }
    if all.problems.is_empty() {
        Ok((!all.is_incomplete).then_some(all.manifests))
    } else {
        Err(all.problems)
    }
}

fn is_address(file: &str) -> bool {
    file.starts_with("https://") || file.starts_with("http://")
}

/// The file's name for messages, and its text.
async fn read(file: &str) -> Result<(String, String), Diagnostic> {
    let (name, bytes) = match file.parse().ok().filter(|_| is_address(file)) {
        Some(url) => {
            let bytes = plumb_net::get(&url, Limit::SETTINGS.bytes() as usize).await;
            (plumb_net::printable(&url), bytes.map_err(|error| format!("cannot download {error}")))
        }
        None => (file.to_owned(), Limit::SETTINGS.read(file).map_err(|error| error.to_string())),
    };
    let text = plumb_diag::decode(&name, bytes.map_err(Diagnostic::error)?)?.text;
    Ok((name, text))
}

impl Gathering {
    fn text(&mut self, name: &str, text: &str, is_secret: bool) {
        match documents::parse(name, text) {
            Ok(all) => all
                .iter()
                .for_each(|it| self.value(&format!("{name}:{}", it.line), &it.value, is_secret)),
            Err(problems) => self.problems.extend(problems),
        }
    }

    fn value(&mut self, origin: &str, value: &Value, is_secret: bool) {
        let is_secret = is_secret || value.is_secret();
        let mut refuse =
            |why: &str| self.problems.push(Diagnostic::error(format!("{origin}: {why}")));
        let object = match value.reveal() {
            Value::Object(object) if object.is_empty() => return,
            Value::Object(object) if !IDENTITY.iter().any(|keys| is_unknown_at(object, keys)) => {
                object
            }
            Value::Object(_) | Value::Unknown => return self.is_incomplete = true,
            other => return refuse(&format!("a manifest is an object, not {}", other.kind())),
        };
        let [api_version, kind, name, namespace] =
            IDENTITY.map(|keys| text_at(object, keys).map(String::from));
        let items = at(object, &["items"]).and_then(|items| items.reveal().as_array());
        if let Some(items) =
            items.filter(|_| kind.as_deref().is_some_and(|kind| kind.ends_with("List")))
        {
            return items.iter().for_each(|item| self.value(origin, item, is_secret));
        }
        let (api_version, kind, name) = match (api_version, kind, name) {
            (Some(api_version), Some(kind), Some(name)) => {
                (api_version.trim_start_matches("core/").to_owned(), kind, name)
            }
            (Some(_), Some(kind), None) => {
                return refuse(&format!("this {kind} has no `metadata.name`"));
            }
            _ => return refuse("a manifest needs `apiVersion` and `kind`"),
        };
        let mut object = object.clone();
        object.insert("apiVersion".into(), api_version.as_str().into());
        let is_hidden = |key: &str| match key {
            "data" | "stringData" if kind == "Secret" && api_version == "v1" => true,
            "apiVersion" | "kind" | "metadata" => false,
            _ => is_secret,
        };
        for (key, value) in &mut object {
            *value = std::mem::take(value).secret_if(is_hidden(key));
        }
        for keys in [["metadata", "annotations"], ["metadata", "labels"]] {
            if let Some(value) = at(&object, &keys).filter(|_| is_secret).cloned() {
                tree::set(&mut object, &keys, value.into_secret());
            }
        }
        self.manifests.push(Manifest {
            object,
            api_version,
            kind,
            namespace,
            name,
            origin: origin.to_owned(),
        });
    }
}
