//! Finds and reads a project's program.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_limits::Limit;
use plumb_project::Project;
use plumb_yaml::Node;

/// In Pulumi's order of preference.
const MAIN_FILES: [&str; 2] = ["Main.json", "Main.yaml"];

/// The folder that `main` names, or that holds the file which it names.
pub(crate) fn directory(project: &Project, root: &Path) -> Result<PathBuf, Diagnostic> {
    let Some(main) = &project.main else { return Ok(root.to_owned()) };
    let path: PathBuf = root.join(main).components().collect();
    let fail = |message: String, hint: &str| {
        let span = project.tree.get("main").map(|node| node.span().clone());
        Err(Diagnostic::error(message).at(span).with_hint(hint))
    };
    let is_read = |name: &std::ffi::OsStr| {
        MAIN_FILES.iter().chain(&["Pulumi.yaml"]).any(|known| name == *known)
    };
    match (path.metadata(), path.parent()) {
        (Ok(found), _) if found.is_dir() => Ok(path),
        (Ok(_), Some(folder)) if path.file_name().is_some_and(is_read) || has_compiler(project) => {
            Ok(folder.to_owned())
        }
        (Ok(_), _) => fail(
            format!("`main` names the file `{main}`, which would not be read"),
            "name the program `Main.yaml`, and let `main` name its folder",
        ),
        (Err(cause), _) => fail(
            format!("cannot open `{main}`, which `main` names: {cause}"),
            "`main` is the folder of `Main.yaml`, relative to the project file",
        ),
    }
}

fn has_compiler(project: &Project) -> bool {
    project.runtime.as_ref().is_some_and(|runtime| runtime.options.contains_key("compiler"))
}

/// The program's own file; `None` if the program is in the project file.
pub(crate) fn main_file(
    project: &Project,
    root: &Path,
    directory: &Path,
) -> Result<Option<Node>, Diagnostics> {
    let is_root = directory == root || directory.canonicalize().ok() == root.canonicalize().ok();
    for name in MAIN_FILES.into_iter().chain((!is_root).then_some("Pulumi.yaml")) {
        let path = directory.join(name);
        if let Some(tree) = read(&path, &shown(project, root, &path))? {
            return Ok(Some(tree));
        }
    }
    // Taking the project file for the program would plan to delete every resource.
    if directory.join("Main.yml").exists() && project.tree.get("resources").is_none() {
        let problem = Diagnostic::error("the program in `Main.yml` is not read");
        return Err(problem.with_hint("rename it to `Main.yaml`").into());
    }
    if is_root {
        return Ok(None);
    }
    let problem =
        Diagnostic::error("the folder that `main` names has no `Main.yaml` or `Main.json`")
            .at(project.tree.get("main").map(|node| node.span().clone()))
            .with_hint("add the program there, or remove `main`");
    Err(problem.into())
}

/// A path of the project, spelled the way that the project file's is.
pub(crate) fn shown(project: &Project, root: &Path, path: &Path) -> String {
    let project_file = Path::new(project.tree.span().file().name());
    let relative = path.strip_prefix(root).unwrap_or(path);
    project_file.parent().unwrap_or(Path::new("")).join(relative).display().to_string()
}

/// `None` if there is no such file.
pub(crate) fn read(path: &Path, name: &str) -> Result<Option<Node>, Diagnostics> {
    match Limit::SETTINGS.read(path) {
        Ok(bytes) => parse(name, bytes).map(Some),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Diagnostic::error(error.to_string()).into()),
    }
}

pub(crate) fn parse(name: &str, bytes: Vec<u8>) -> Result<Node, Diagnostics> {
    // A compiler's output has not been measured yet.
    let admitted = Limit::SETTINGS.admit(name, bytes.len() as u64);
    admitted.map_err(|error| Diagnostic::error(error.to_string()))?;
    let decoded = plumb_diag::decode(name, bytes)?;
    plumb_yaml::parse(&SourceFile::new(name, decoded.text))
}
