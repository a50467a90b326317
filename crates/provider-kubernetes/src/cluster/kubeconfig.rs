//! Finds, merges and reads kubeconfig files.

use std::path::{Path, PathBuf};

use plumb_diag::{Diagnostic, Diagnostics, Span};
use plumb_limits::Limit;
use plumb_value::{Value, json::to_revealed_text};
use plumb_yaml::{Node, View};
use serde_json::{Value as Json, json};

use crate::documents;
use crate::settings::variable;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const PATH_FIELDS: [&str; 4] =
    ["certificate-authority", "client-certificate", "client-key", "tokenFile"];
const FLAG_FIELDS: [&str; 3] =
    ["insecure-skip-tls-verify", "disable-compression", "provideClusterInfo"];

/// The settings that pick a cluster.
pub(crate) struct Choice<'a> {
    pub kubeconfig: Option<&'a Value>,
    pub context: Option<&'a str>,
    pub cluster: Option<&'a str>,
}

/// One cluster and one user, as a kubeconfig describes them, with absolute paths.
pub(crate) struct Target {
    pub cluster: Json,
    pub user: Json,
    pub namespace: Option<String>,
}

struct File {
    root: Node,
    /// Where its relative paths start.
    folder: PathBuf,
}

impl Target {
    /// A kubeconfig with this context alone. It holds the credentials.
    pub fn to_text(&self) -> String {
        let context = json!({"cluster": "only", "user": "only", "namespace": self.namespace});
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "only",
            "clusters": [{"name": "only", "cluster": self.cluster}],
            "users": [{"name": "only", "user": self.user}],
            "contexts": [{"name": "only", "context": context}],
        });
        kubeconfig.to_string()
    }
}

impl Choice<'_> {
    pub fn load(&self) -> Result<Target, Diagnostics> {
        let files = match self.kubeconfig.map(Value::reveal) {
            Some(Value::String(text)) if !is_inline(text) => named_files(text)?,
            Some(Value::String(text)) => File::parse("kubeconfig", text, Path::new("."))?,
            Some(other) => File::parse("kubeconfig", &to_revealed_text(other), Path::new("."))?,
            None => {
                let paths = variable("KUBECONFIG").unwrap_or_else(|| "~/.kube/config".into());
                match (named_files(&paths), own_cluster()) {
                    (Err(_), Some(own)) if existing(&paths).is_empty() => return Ok(own),
                    (files, _) => files?,
                }
            }
        };
        Ok(self.select(&files)?)
    }

    /// The first file to name a thing decides it.
    fn select(&self, files: &[File]) -> Result<Target, Diagnostic> {
        let current = files.iter().find_map(|file| Name::at(&file.root, "current-context"));
        let context = match Name::given(self.context).or(current) {
            Some(name) => Some(entry(files, "context", &name)?.0),
            None => None,
        };
        let of_context = |key| Name::at(context?, key);
        let Some(name) = Name::given(self.cluster).or_else(|| of_context("cluster")) else {
            return Err(Diagnostic::error("the kubeconfig has no current context with a cluster")
                .with_hint("set `kubernetes:context`, or run `kubectl config use-context`"));
        };
        let (cluster, folder) = entry(files, "cluster", &name)?;
        if Name::at(cluster, "server").is_none() {
            let problem = Diagnostic::error(format!("the cluster `{}` has no `server`", name.text));
            return Err(problem.at(cluster.span().clone()));
        }
        let user = of_context("user").map(|name| entry(files, "user", &name)).transpose()?;
        Ok(Target {
            cluster: section(cluster, folder),
            user: user.map_or_else(|| json!({}), |(user, folder)| section(user, folder)),
            namespace: of_context("namespace").map(|name| name.text.to_owned()),
        })
    }
}

/// Whether the setting holds a kubeconfig, and so credentials, rather than paths.
pub(crate) fn is_inline(text: &str) -> bool {
    text.trim().contains(['\n', '{']) || text.contains(": ")
}

/// A name, and where a kubeconfig uses it.
struct Name<'a> {
    text: &'a str,
    span: Option<Span>,
}

impl<'a> Name<'a> {
    fn given(text: Option<&'a str>) -> Option<Self> {
        Some(Name { text: text?, span: None })
    }

    fn at(parent: &'a Node, key: &str) -> Option<Self> {
        let node = parent.get(key).filter(|node| !node.is_null())?;
        let text = node.text().filter(|text| !text.is_empty())?;
        Some(Name { text, span: Some(node.span().clone()) })
    }
}

/// The body of a `cluster`, `user` or `context`, and the folder of its file.
fn entry<'a>(
    files: &'a [File],
    kind: &str,
    name: &Name,
) -> Result<(&'a Node, &'a Path), Diagnostic> {
    let list = format!("{kind}s");
    let entries = files.iter().flat_map(|file| {
        let items = file.root.get(&list).and_then(Node::as_sequence).unwrap_or_default();
        items.iter().filter_map(move |item| Some((item.get("name")?.text()?, item, file)))
    });
    match entries.clone().find(|(other, ..)| *other == name.text) {
        Some((_, item, file)) => Ok((item.get(kind).unwrap_or(item), &file.folder)),
        None => Err(Diagnostic::error(format!("the kubeconfig has no {kind} `{}`", name.text))
            .at(name.span.clone())
            .suggesting(name.text, entries.map(|(other, ..)| other).collect::<Vec<_>>())),
    }
}

fn section(node: &Node, folder: &Path) -> Json {
    let mut section = Some(to_json(node, "")).filter(Json::is_object).unwrap_or_else(|| json!({}));
    let anchor = |place: Option<&mut Json>| {
        if let Some(Json::String(path)) = place.filter(|path| **path != "") {
            *path = folder.join(&path).to_string_lossy().into_owned();
        }
    };
    PATH_FIELDS.iter().for_each(|field| anchor(section.get_mut(field)));
    // A bare name is looked up on PATH.
    let has_folder = |command: &&mut Json| command.as_str().is_some_and(|it| it.contains('/'));
    anchor(section.pointer_mut("/exec/command").filter(has_folder));
    section
}

/// Scalars stay text, whatever they look like, unless their field is of another type.
fn to_json(node: &Node, key: &str) -> Json {
    match node.view() {
        _ if key == "extension" || FLAG_FIELDS.contains(&key) => {
            serde_json::from_str(&to_revealed_text(&documents::value_of(node))).unwrap_or_default()
        }
        View::Scalar(scalar) if scalar.is_null() => Json::Null,
        View::Scalar(scalar) => scalar.text.into(),
        View::Sequence(items) => items.iter().map(|item| to_json(item, "")).collect(),
        View::Mapping(entries) => {
            entries.iter().map(|it| (it.name(), to_json(&it.value, it.name()))).collect()
        }
    }
}

impl File {
    fn parse(name: &str, text: &str, folder: &Path) -> Result<Vec<File>, Diagnostics> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let file = |root: Node| match root.as_mapping() {
            Some(_) => Ok(File { root, folder: folder.clone() }),
            None => {
                Err(Diagnostic::error(format!("a kubeconfig is an object, not {}", root.kind()))
                    .at(root.span().clone())
                    .into())
            }
        };
        documents::nodes(name, text)?.into_iter().map(file).collect()
    }

    fn read(path: &Path) -> Result<Vec<File>, Diagnostics> {
        let name = path.display().to_string();
        let unreadable = |error: std::io::Error| Diagnostic::error(error.to_string());
        let text = plumb_diag::decode(&name, Limit::SETTINGS.read(path).map_err(unreadable)?)?.text;
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        File::parse(&name, &text, folder.unwrap_or(Path::new(".")))
    }
}

/// The files of a path or a path list that exist.
fn existing(paths: &str) -> Vec<PathBuf> {
    let expand = |path: &str| match (path.strip_prefix("~/"), variable("HOME")) {
        (Some(rest), Some(home)) => Path::new(&home).join(rest),
        _ => PathBuf::from(path),
    };
    match expand(paths.trim()) {
        whole if whole.exists() => vec![whole],
        _ => paths.trim().split(':').map(expand).filter(|path| path.exists()).collect(),
    }
}

fn named_files(paths: &str) -> Result<Vec<File>, Diagnostics> {
    let found = existing(paths);
    if found.is_empty() {
        // Text this long is no path, and may be an encoded kubeconfig.
        let place = if paths.len() > 300 { "the given path" } else { paths };
        return Err(Diagnostic::error(format!("there is no kubeconfig at {place}"))
            .with_hint("set `kubernetes:kubeconfig` or KUBECONFIG to a kubeconfig's path")
            .into());
    }
    let files = found.iter().map(|path| File::read(path)).collect::<Result<Vec<_>, _>>()?;
    Ok(files.into_iter().flatten().collect())
}

/// The cluster that this process runs in, if it runs in a pod.
fn own_cluster() -> Option<Target> {
    let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
    let host = if host.contains(':') { format!("[{host}]") } else { host };
    let file = |name| format!("{SERVICE_ACCOUNT}/{name}");
    let server = format!("https://{host}:{port}");
    Path::new(&file("token")).exists().then(|| Target {
        cluster: json!({"server": server, "certificate-authority": file("ca.crt")}),
        user: json!({"tokenFile": file("token")}),
        namespace: std::fs::read_to_string(file("namespace")).ok().map(|it| it.trim().to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_kubeconfigs_name_a_server_or_are_refused() {
        let sample = "current-context: a\ncontexts: [{name: a, context: {cluster: c, user: u}}]\n---\n\
            clusters: [{name: c, cluster: {server: s, insecure-skip-tls-verify: yes}}]\n\
            users:\n- name: u\n  user: {tokenFile: t, exec: {command: ./x, args: [1]}}\n";
        let choice = Choice { kubeconfig: None, context: None, cluster: None };
        let select =
            |text: &str| choice.select(&File::parse("f", text, Path::new("/k")).ok()?).ok();
        plumb_fuzz::text(1000, &[sample], |text| {
            let Some(target) = select(text) else { return false };
            assert!(target.cluster["server"].is_string() && target.user.is_object());
            true
        });
    }
}
