//! The `runtime` and `main` of `Pulumi.yaml`, `PulumiPlugin.yaml` and `PulumiPolicy.yaml`.

use std::path::{Path, PathBuf};

use plumb_diag::{Diagnostic, Diagnostics, SourceFile, Span};
use plumb_value::{PropertyMap, Value};
use plumb_yaml::{Entry, Node};

use crate::site::read_text;

pub(crate) fn parse_file(path: &Path) -> Result<Node, Diagnostics> {
    plumb_yaml::parse(&SourceFile::new(path.display().to_string(), read_text(path)?))
}

fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.get(key).filter(|value| !value.is_null())
}

/// The runtime's name, with its place and its options.
pub(crate) fn runtime(manifest: &Node) -> Result<(String, Span, Options<'_>), Diagnostic> {
    let runtime = field(manifest, "runtime");
    let name = runtime.map(|runtime| field(runtime, "name").unwrap_or(runtime));
    let Some((text, name)) = name.and_then(|name| Some((name.text()?, name))) else {
        return Err(Diagnostic::error("the file names no `runtime`")
            .at(runtime.unwrap_or(manifest).span().clone())
            .with_hint("write `runtime: nodejs`, `runtime: python` or `runtime: go`"));
    };
    let entries = match runtime.and_then(|runtime| field(runtime, "options")) {
        None => &[][..],
        Some(options) => options.as_mapping().ok_or_else(|| {
            Diagnostic::error(format!("`options` must be an object, not {}", options.kind()))
                .at(options.span().clone())
        })?,
    };
    Ok((text.to_owned(), name.span().clone(), Options { entries, ..Options::default() }))
}

/// The program's folder, and its entry there: `.` or a file.
pub(crate) fn main(manifest: &Node, root: &Path) -> Result<(PathBuf, String), Diagnostic> {
    let Some(node) = field(manifest, "main") else { return Ok((root.to_owned(), ".".into())) };
    let fault = |message: String| {
        Diagnostic::error(message)
            .at(node.span().clone())
            .with_hint("`main` is the program's folder or file, relative to this one")
    };
    let main = node.text().ok_or_else(|| fault("`main` must be a path".into()))?;
    let path: PathBuf = root.join(main).components().collect();
    let found = (path.metadata())
        .map_err(|cause| fault(format!("cannot open `{main}`, which `main` names: {cause}")))?;
    Ok(match path.parent().zip(path.file_name()) {
        Some((folder, file)) if !found.is_dir() => {
            (folder.to_owned(), file.to_string_lossy().into_owned())
        }
        _ => (path, ".".into()),
    })
}

/// Reads `runtime.options`, and keeps track of the ones that nobody asked for.
#[derive(Default)]
pub(crate) struct Options<'a> {
    entries: &'a [Entry],
    known: Vec<&'static str>,
    problems: Diagnostics,
}

impl<'a> Options<'a> {
    fn get(&mut self, name: &'static str) -> Option<&'a Node> {
        self.known.push(name);
        let entry = self.entries.iter().find(|entry| entry.name() == name);
        entry.map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    /// Reports a fault in the value of an option.
    pub(crate) fn reject(&mut self, name: &str, problem: Diagnostic) {
        let entry = self.entries.iter().find(|entry| entry.name() == name);
        self.problems.push(problem.at(entry.map(|entry| entry.value.span().clone())));
    }

    pub(crate) fn text(&mut self, name: &'static str) -> Option<String> {
        let node = self.get(name)?;
        if node.text().is_none() {
            let found = node.kind();
            self.reject(name, Diagnostic::error(format!("`{name}` must be a string, not {found}")));
        }
        node.text().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub(crate) fn flag(&mut self, name: &'static str) -> Option<bool> {
        let Value::Bool(flag) = self.get(name)?.to_value() else {
            self.reject(name, Diagnostic::error(format!("`{name}` must be true or false")));
            return None;
        };
        Some(flag)
    }

    pub(crate) fn choice(
        &mut self,
        name: &'static str,
        choices: &[&'static str],
    ) -> Option<&'static str> {
        let given = self.text(name)?;
        let chosen = choices.iter().copied().find(|choice| *choice == given);
        if chosen.is_none() {
            let problem = Diagnostic::error(format!("`{name}` cannot be `{given}`"))
                .with_hint(format!("choose one of {}", choices.join(", ")));
            self.reject(name, problem);
        }
        chosen
    }

    /// All of them, for a language plugin to judge.
    pub(crate) fn take_all(&mut self) -> PropertyMap {
        let entries = std::mem::take(&mut self.entries).iter();
        entries.map(|entry| (entry.name().to_owned(), entry.value.to_value())).collect()
    }

    /// The faults, and a warning for each unknown option: Pulumi runs a project that has one.
    pub(crate) fn finish(mut self, runtime: &str) -> Diagnostics {
        for entry in self.entries.iter().filter(|entry| !self.known.contains(&entry.name())) {
            let name = entry.name();
            let warning = Diagnostic::warning(format!(
                "the `{runtime}` runtime has no option `{name}`, so it has no effect"
            ))
            .at(entry.key.span().clone())
            .with_hint(format!("its options are {}", self.known.join(", ")));
            self.problems.push(warning.suggesting(name, &self.known));
        }
        self.problems
    }
}
