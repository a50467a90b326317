//! A template: a project's files, and what the `template` section of its project file says.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_value::Value;
use plumb_yaml::Node;

use super::fill;
use crate::error::{Error, Result};

/// In the order that Pulumi tries them.
pub const PROJECT_FILES: [&str; 3] = ["Pulumi.json", "Pulumi.yaml", "Pulumi.yml"];
/// Git's data, and what only old releases of Pulumi read.
const LEFT_OUT: [&str; 3] = [".git", ".pulumi.template.yaml", "Pulumi.yaml.append"];
const MAX_MEGABYTES: u64 = 256;

pub struct Template {
    pub name: String,
    pub manifest: Manifest,
    /// Which of [`PROJECT_FILES`] it has.
    pub project_file: &'static str,
    content: Content,
}

enum Content {
    Embedded(Vec<File>),
    Folder(PathBuf),
}

pub struct File {
    /// Relative to the project.
    pub path: PathBuf,
    pub content: Vec<u8>,
    pub executable: bool,
}

/// Its texts may hold placeholders, as [`fill::mark`] leaves them.
#[derive(Default)]
pub struct Manifest {
    /// The project's own name and description, unless they are placeholders.
    pub project_name: Option<String>,
    pub project_description: Option<String>,
    pub display_name: Option<String>,
    pub description: Option<String>,
    pub quickstart: Option<String>,
    pub important: bool,
    pub config: Vec<Question>,
}

/// An entry of `template.config`.
pub struct Question {
    pub key: String,
    pub description: Option<String>,
    pub default: Option<String>,
    pub secret: bool,
}

impl Template {
    /// The first file is `Pulumi.yaml`.
    pub fn embedded(name: &str, files: Vec<File>) -> Result<Self> {
        let project = files.first().map(|file| file.content.clone()).unwrap_or_default();
        let (manifest, content) = (Manifest::read(name, project)?, Content::Embedded(files));
        Ok(Template { name: name.to_owned(), manifest, project_file: "Pulumi.yaml", content })
    }

    /// `None` if the folder has no project file. `shown` is the folder's name in messages.
    pub fn in_folder(folder: &Path, shown: &str) -> Result<Option<Self>> {
        let Some(project_file) = PROJECT_FILES.into_iter().find(|it| folder.join(it).is_file())
        else {
            return Ok(None);
        };
        let folder = fs_err::canonicalize(folder)?;
        let project = read_file(&folder, Path::new(project_file), &mut 0)?.content;
        Ok(Some(Template {
            name: shown.rsplit('/').next().unwrap_or(shown).to_owned(),
            manifest: Manifest::read(&format!("{shown}/{project_file}"), project)?,
            project_file,
            content: Content::Folder(folder),
        }))
    }

    pub fn into_files(self) -> Result<(Manifest, Vec<File>)> {
        match self.content {
            Content::Embedded(files) => Ok((self.manifest, files)),
            Content::Folder(folder) => Ok((self.manifest, read_folder(&folder)?)),
        }
    }
}

fn read_folder(root: &Path) -> Result<Vec<File>> {
    let (mut files, mut folders, mut bytes) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(folder) = folders.pop() {
        for entry in fs_err::read_dir(root.join(&folder))? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            if LEFT_OUT.iter().any(|name| entry.file_name().eq_ignore_ascii_case(name)) {
                continue;
            } else if entry.file_type()?.is_dir() {
                folders.push(path);
            } else {
                files.push(read_file(root, &path, &mut bytes)?);
            }
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// A link that led out of the template would copy one of the user's own files into the project.
fn read_file(root: &Path, path: &Path, bytes: &mut u64) -> Result<File> {
    let target = root.join(path).canonicalize().ok();
    let Some(target) = target.filter(|target| target.starts_with(root) && target.is_file()) else {
        let message = format!(
            "the template's {} is neither a file nor a link to one of its files",
            path.display()
        );
        return Err(Error::new(message).with_hint("put a copy in its place"));
    };
    let metadata = fs_err::metadata(&target)?;
    *bytes += metadata.len();
    if *bytes > MAX_MEGABYTES << 20 {
        return Err(Error::new(format!("the template is over the limit of {MAX_MEGABYTES} MB"))
            .with_hint("take installed dependencies and build output out of it"));
    }
    let executable = metadata.permissions().mode() & 0o100 != 0;
    Ok(File { path: path.to_owned(), content: fs_err::read(target)?, executable })
}

impl Manifest {
    fn read(name: &str, bytes: Vec<u8>) -> Result<Self> {
        let text = fill::mark(&plumb_diag::decode(name, bytes)?.text);
        let tree = plumb_yaml::parse(&SourceFile::new(name, text))?;
        let mut fields = Fields::default();
        let own = |key| tree.get(key)?.text().filter(|it| !fill::is_marked(it)).map(String::from);
        let mut manifest = Manifest {
            project_name: own("name"),
            project_description: own("description").filter(|text| !text.is_empty()),
            ..Manifest::default()
        };
        if let Some(section) = given(&tree, "template") {
            let known =
                ["displayName", "description", "quickstart", "important", "metadata", "config"];
            fields.object(section, &known);
            manifest.display_name = fields.text(section, "displayName");
            manifest.description = fields.text(section, "description");
            manifest.quickstart = fields.text(section, "quickstart");
            manifest.important = fields.flag(section, "important");
            manifest.config = fields.questions(section);
        }
        if fields.problems.is_empty() { Ok(manifest) } else { Err(fields.problems.into()) }
    }
}

fn given<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.get(key).filter(|value| !value.is_null())
}

#[derive(Default)]
struct Fields {
    problems: Diagnostics,
}

impl Fields {
    fn mismatch(&mut self, node: &Node, expected: &str) {
        let message = format!("the template needs {expected} here, but has {}", node.kind());
        self.problems.push(Diagnostic::error(message).at(node.span().clone()));
    }

    /// A misspelt `secret` must not leave a value in the clear.
    fn object(&mut self, node: &Node, known: &[&str]) {
        if node.as_mapping().is_none() && !node.is_null() {
            self.mismatch(node, "keys and values");
        }
        let entries = node.as_mapping().unwrap_or_default().iter();
        for entry in entries.filter(|entry| !known.contains(&entry.name())) {
            let problem = Diagnostic::error(format!("a template has no key `{}`", entry.name()))
                .with_hint(format!("the keys here are {}", known.join(", ")));
            self.problems
                .push(problem.at(entry.key.span().clone()).suggesting(entry.name(), known));
        }
    }

    fn text(&mut self, parent: &Node, key: &str) -> Option<String> {
        let node = given(parent, key)?;
        if node.text().is_none() {
            self.mismatch(node, "text");
        }
        node.text().filter(|text| !text.is_empty()).map(String::from)
    }

    fn flag(&mut self, parent: &Node, key: &str) -> bool {
        let Some(node) = given(parent, key) else { return false };
        let Value::Bool(flag) = node.to_value() else {
            self.mismatch(node, "`true` or `false`");
            return false;
        };
        flag
    }

    fn questions(&mut self, section: &Node) -> Vec<Question> {
        let Some(config) = given(section, "config") else { return Vec::new() };
        if config.as_mapping().is_none() {
            self.mismatch(config, "keys and values");
        }
        let entries = config.as_mapping().unwrap_or_default().iter();
        (entries.map(|entry| {
            self.object(&entry.value, &["description", "default", "secret"]);
            Question {
                key: entry.name().to_owned(),
                description: self.text(&entry.value, "description"),
                default: self.text(&entry.value, "default"),
                secret: self.flag(&entry.value, "secret"),
            }
        }))
        .collect()
    }
}
