//! Finds a release's chart, and learns its exact version.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use plumb_diag::{Diagnostic, SourceFile};
use plumb_ports::AssetHasher;
use plumb_value::{Archive, ArchiveSource, Asset, AssetSource, Value, json};
use tempfile::TempDir;
use tokio::sync::OnceCell;

use super::binary::no_scratch;
use super::spec::Spec;
use super::{Helm, download, values};

/// The inputs that decide which chart is meant.
pub(super) const COORDINATES: [&str; 6] =
    ["chart", "devel", "keyring", "repositoryOpts", "verify", "version"];

pub(super) struct Chart {
    pub version: String,
    has_dependencies: bool,
    content: Content,
}

enum Content {
    Local(PathBuf),
    /// An archive. Memory needs no cleaning up after a kill.
    Downloaded(Vec<u8>),
}

type Slot = Arc<OnceCell<Arc<Chart>>>;

/// Each remote chart is fetched once in a run, so what is installed is what was checked.
#[derive(Default)]
pub(super) struct Charts(Mutex<BTreeMap<String, Slot>>);

impl Charts {
    pub async fn load(&self, helm: &Helm<'_>, spec: Spec<'_>) -> Result<Arc<Chart>, Diagnostic> {
        if let Some(path) = local_path(spec)? {
            return Ok(Arc::new(local(helm, spec, path).await?));
        }
        let fetch = || async {
            let scratch = scratch()?;
            let archive = download::pull(helm, spec, scratch.path()).await?;
            let content = Content::Downloaded(fs_err::read(&archive).map_err(no_scratch)?);
            let shown = helm.call(&["show", "chart"]).operand(&archive).output(helm.cx).await?;
            Ok::<_, Diagnostic>(Arc::new(described(&shown, content)?))
        };
        let chart = self.slot(spec, spec.text("version")).get_or_try_init(fetch).await?.clone();
        // The write asks for the exact version.
        _ = self.slot(spec, &chart.version).set(chart.clone());
        Ok(chart)
    }

    /// For a write, whose check has already looked a local chart over.
    pub async fn checked(&self, helm: &Helm<'_>, spec: Spec<'_>) -> Result<Arc<Chart>, Diagnostic> {
        match local_path(spec)? {
            Some(path) if !spec.is_on("verify") && !spec.is_on("dependencyUpdate") => {
                let version = spec.text("version").to_owned();
                Ok(Arc::new(Chart {
                    version,
                    has_dependencies: false,
                    content: Content::Local(path),
                }))
            }
            _ => self.load(helm, spec).await,
        }
    }

    fn slot(&self, spec: Spec, version: &str) -> Slot {
        let others = COORDINATES.iter().filter(|key| **key != "version");
        let key = others.map(|key| json::to_revealed_text(spec.get(key))).collect::<String>();
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.entry(key + version).or_default().clone()
    }
}

pub(super) fn scratch() -> Result<TempDir, Diagnostic> {
    TempDir::with_prefix("plumb-helm-").map_err(no_scratch)
}

pub(super) fn is_chart(path: &Path) -> bool {
    path.is_file() || path.join("Chart.yaml").is_file()
}

/// A folder without a `Chart.yaml` may only happen to have the name of a repository's chart.
fn local_path(spec: Spec) -> Result<Option<PathBuf>, Diagnostic> {
    let name = spec.text("chart").trim();
    let path = Path::new(name);
    if !spec.within("repositoryOpts").lacks("repo") && !name.starts_with(['/', '.']) {
        Ok(None)
    } else if is_chart(path) {
        std::path::absolute(path).map(Some).map_err(|error| Diagnostic::error(error.to_string()))
    } else if name.starts_with(['/', '.']) || !name.contains('/') {
        let cause =
            if path.is_dir() { "the folder has no Chart.yaml" } else { "there is no such path" };
        let hint = "give the path of a chart's folder or archive, or set `repositoryOpts.repo`";
        Err(Diagnostic::error(cause).with_hint(hint))
    } else {
        Ok(None)
    }
}

async fn local(helm: &Helm<'_>, spec: Spec<'_>, path: PathBuf) -> Result<Chart, Diagnostic> {
    let show = download::verifying(helm.call(&["show", "chart"]), spec).operand(&path);
    let chart = described(&show.output(helm.cx).await?, Content::Local(path))?;
    let missing = chart.missing_dependencies(helm).await?;
    if missing.is_empty() || spec.is_on("dependencyUpdate") {
        return Ok(chart);
    }
    let problem = format!("its `charts` folder lacks these dependencies: {}", missing.join(", "));
    Err(Diagnostic::error(problem)
        .with_hint("set `dependencyUpdate`, or run `helm dependency build`"))
}

fn described(metadata: &str, content: Content) -> Result<Chart, Diagnostic> {
    let root = plumb_yaml::parse(&SourceFile::new("Chart.yaml", metadata)).map_err(|problems| {
        Diagnostic::error(format!("cannot read `helm show chart`: {problems}"))
    })?;
    let text = |key| root.get(key).and_then(|node| node.text()).unwrap_or_default();
    if text("type") == "library" {
        return Err(Diagnostic::error("it is a library chart, which cannot be installed"));
    }
    let has_dependencies = root.get("dependencies").is_some();
    Ok(Chart { version: text("version").to_owned(), has_dependencies, content })
}

impl Chart {
    pub fn is_local(&self) -> bool {
        matches!(self.content, Content::Local(_))
    }

    /// Where `helm` can read it, which may be in `scratch`.
    pub fn path(&self, scratch: &Path) -> Result<PathBuf, Diagnostic> {
        match &self.content {
            Content::Local(path) => Ok(path.clone()),
            Content::Downloaded(archive) => {
                let path = scratch.join("chart.tgz");
                fs_err::write(&path, archive).map_err(no_scratch).map(|()| path)
            }
        }
    }

    async fn missing_dependencies(&self, helm: &Helm<'_>) -> Result<Vec<String>, Diagnostic> {
        let (Content::Local(path), true) = (&self.content, self.has_dependencies) else {
            return Ok(Vec::new());
        };
        let table = helm.call(&["dependency", "list"]).operand(path).output(helm.cx).await?;
        let missing = table.lines().filter(|row| row.trim_end().ends_with("\tmissing"));
        Ok(missing.filter_map(|row| row.split_whitespace().next()).map(str::to_owned).collect())
    }

    /// Writes into the chart's folder, so a preview must not call it.
    pub async fn fetch_dependencies(
        &self,
        helm: &Helm<'_>,
        spec: Spec<'_>,
    ) -> Result<(), Diagnostic> {
        // Releases may share a folder.
        static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        if let Content::Local(path) = &self.content
            && spec.is_on("dependencyUpdate")
            && let _turn = TURN.lock().await
            && !self.missing_dependencies(helm).await?.is_empty()
        {
            helm.cx.status("downloading the chart's dependencies");
            let update = helm.call(&["dependency", "update"]).operand(path);
            update.option("--keyring", spec.text("keyring")).output(helm.cx).await?;
        }
        Ok(())
    }

    pub async fn lint(&self, helm: &Helm<'_>, spec: Spec<'_>) -> Result<(), Diagnostic> {
        let scratch = scratch()?;
        let lint = helm.call(&["lint"]).option("--namespace", spec.text("namespace"));
        let lint = lint.values(values::for_helm(spec.get("values")));
        let linted = lint.operand(self.path(scratch.path())?).output(helm.cx).await;
        linted.map(drop).map_err(|problem| super::during("`helm lint` failed", problem))
    }
}

/// The hash of a local chart's files, by which an edit without a new version is noticed.
pub(super) async fn digest(spec: Spec<'_>) -> Option<String> {
    let path = local_path(spec).ok()??;
    let text = path.to_str()?.to_owned();
    let mut content = match path.is_dir() {
        true => Value::from(Archive { hash: None, source: ArchiveSource::Path(text) }),
        false => Value::from(Asset { hash: None, source: AssetSource::Path(text) }),
    };
    plumb_assets::Hasher::new(".").hash(&mut content).await.ok()?;
    match content {
        Value::Archive(archive) => archive.hash,
        Value::Asset(asset) => asset.hash,
        _ => None,
    }
}
