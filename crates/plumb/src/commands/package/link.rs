//! Makes a generated SDK a dependency of a program, as its package manager expects.

use std::path::{Path, PathBuf};

use plumb_codegen::{Import, Target};
use plumb_limits::Limit;
use plumb_value::Segment;
use plumb_yaml::{Data, Document};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::files::{self, Readers};
use crate::session::{self, ProjectFile};

/// `program` is the folder of the project's code, and `sdk` that of the SDK.
pub async fn link(
    context: &Context,
    project: &ProjectFile,
    program: &Path,
    target: Target,
    import: &Import,
    sdk: &Path,
) -> Result {
    let nearest = |name: &str| program.ancestors().find(|folder| folder.join(name).is_file());
    let require = |name: &str| {
        nearest(name).ok_or_else(|| {
            Error::new(format!("there is no {name} to add {} to", import.package))
                .with_hint(format!("create one in {}", program.display()))
        })
    };
    match target {
        Target::Node => {
            let folder = require("package.json")?;
            let path = ["dependencies", &import.package].map(|key| Segment::Key(key.into()));
            let source = Data::String(format!("file:{}", relative(folder, sdk)));
            set_in_file(context, &folder.join("package.json"), &path, &source)
        }
        Target::Go => {
            let folder = require("go.mod")?;
            let replace = format!("-replace={}=./{}", import.package, relative(folder, sdk));
            run(folder, "go", &["mod", "edit", &replace]).await
        }
        _ => {
            let named = ["runtime", "options", "toolchain"].map(|key| Segment::Key(key.into()));
            let named = project.settings.tree.at(&named).and_then(|node| node.text());
            let locked = ["uv", "poetry"]
                .into_iter()
                .find(|tool| nearest(&format!("{tool}.lock")).is_some());
            match (named.filter(|name| *name != "auto").or(locked), nearest("pyproject.toml")) {
                (Some("uv"), Some(folder)) => {
                    let path = format!("./{}", relative(folder, sdk));
                    run(folder, "uv", &["add", "--no-sync", "--no-workspace", &path]).await
                }
                (Some("poetry"), Some(folder)) => {
                    run(
                        folder,
                        "poetry",
                        &["add", "--lock", &format!("./{}", relative(folder, sdk))],
                    )
                    .await
                }
                _ => add_requirement(context, require("requirements.txt")?, sdk),
            }
        }
    }
}

/// Sets one value of a YAML or JSON file, and leaves the rest as it is.
pub fn set_in_file(context: &Context, file: &Path, path: &[Segment], data: &Data) -> Result {
    let (source, encoding) = session::source(context, file, Limit::SETTINGS.read(file)?)?;
    let mut document = Document::parse(&source)?;
    document.set(path, data)?;
    if document.file().text() == source.text() {
        return Ok(());
    }
    files::replace(file, &encoding.encode(document.file().text()), Readers::Anyone)
}

fn add_requirement(context: &Context, folder: &Path, sdk: &Path) -> Result {
    let (file, path) = (folder.join("requirements.txt"), relative(folder, sdk));
    let (source, encoding) = session::source(context, &file, Limit::SETTINGS.read(&file)?)?;
    let text = source.text();
    if text
        .lines()
        .any(|line| line.trim().trim_start_matches("-e ").trim_start_matches("./") == path)
    {
        return Ok(());
    }
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
    files::replace(&file, &encoding.encode(&format!("{text}{gap}./{path}{end}")), Readers::Anyone)
}

/// The way from one absolute path to another.
fn relative(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    up.chain(to.components().skip(shared)).collect::<PathBuf>().display().to_string()
}

async fn run(folder: &Path, tool: &str, arguments: &[&str]) -> Result {
    let output =
        tokio::process::Command::new(tool).args(arguments).current_dir(folder).output().await;
    let output = output.map_err(|error| {
        Error::new(format!("cannot run `{tool}`: {error}"))
            .with_hint("install it, and put it on PATH")
    })?;
    if output.status.success() {
        return Ok(());
    }
    let (command, errors) = (arguments.join(" "), String::from_utf8_lossy(&output.stderr));
    Err(Error::new(format!("`{tool} {command}` failed:\n{}", errors.trim_end())))
}
