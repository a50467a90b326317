//! Puts a project's name and description in the place of `${PROJECT}` and `${DESCRIPTION}`.
//!
//! A name has only harmless characters. A description has any, so it is escaped for each kind of file.

use std::fmt::Write;
use std::path::Path;

use plumb_diag::SourceFile;
use plumb_value::{PropertyPath, Segment};
use plumb_yaml::{Data, Document, Node, View};

use super::template::{File, PROJECT_FILES};
use crate::error::{Error, Result};

const NAME: &str = "${PROJECT}";
const DESCRIPTION: &str = "${DESCRIPTION}";
// As long as the placeholders, but plain text anywhere in YAML, where braces are not.
const NAME_MARK: &str = "$<PROJECT>";
const DESCRIPTION_MARK: &str = "$<DESCRIPTION>";

/// What can end a string or a comment, or start an expression, in some language.
const SPECIAL: &str = "\"'`\\${}*";

pub struct Identity {
    pub name: String,
    pub description: String,
}

pub fn mark(text: &str) -> String {
    text.replace(NAME, NAME_MARK).replace(DESCRIPTION, DESCRIPTION_MARK)
}

pub fn is_marked(text: &str) -> bool {
    text.contains(NAME_MARK) || text.contains(DESCRIPTION_MARK)
}

impl Identity {
    /// Fills a text that [`mark`] has prepared.
    pub fn fill_marked(&self, text: &str) -> String {
        text.replace(NAME_MARK, &self.name).replace(DESCRIPTION_MARK, &self.description)
    }

    pub fn fill(&self, mut file: File) -> Result<File> {
        if let Some(name) = file.path.file_name().and_then(|name| name.to_str()) {
            let name = name.replace(NAME, &self.name).replace(DESCRIPTION, "");
            file.path.set_file_name(name);
        }
        // What is not text is copied as it is.
        let shown = file.path.display().to_string();
        let Ok(decoded) = plumb_diag::decode(&shown, file.content.clone()) else { return Ok(file) };
        let text = &decoded.text;
        if text.contains('\0') || !(text.contains(NAME) || text.contains(DESCRIPTION)) {
            return Ok(file);
        }
        let extension = file.path.extension().unwrap_or_default().to_string_lossy();
        let filled = match &*extension {
            "yaml" | "yml" => match Document::parse(&SourceFile::new(&shown, mark(text))) {
                Ok(document) => self.fill_yaml(document, &file.path)?,
                // Several documents, or a template of another tool's.
                Err(_) => self.fill_lines(text, &extension, &shown)?,
            },
            _ => self.fill_lines(text, &extension, &shown)?,
        };
        Ok(File { content: decoded.encoding.encode(&filled), ..file })
    }

    fn fill_yaml(&self, mut document: Document, path: &Path) -> Result<String> {
        let is_program = (PROJECT_FILES.iter().chain(&["Main.yaml"])).any(|it| path.ends_with(it));
        let literal =
            Identity { name: self.name.clone(), description: self.description.replace('$', "$$") };
        let (mut scalars, mut pending) =
            (Vec::new(), vec![(PropertyPath(vec![]), document.root())]);
        while let Some((path, node)) = pending.pop() {
            if let Some(text) = node.text().filter(|text| is_marked(text)) {
                let interpolates = is_program
                    && matches!(path.root_key(), Some("resources" | "variables" | "outputs"));
                let identity = if interpolates { &literal } else { self };
                scalars.push((path, Data::String(identity.fill_marked(text))));
            } else {
                pending
                    .extend(children(node).into_iter().map(|(at, child)| (path.join(at), child)));
            }
        }
        document.replace_scalars(&scalars)?;
        // The marks that are left are in comments and keys.
        Ok(self.fill_marked(document.file().text()))
    }

    fn fill_lines(&self, text: &str, extension: &str, shown: &str) -> Result<String> {
        let mut filled = String::with_capacity(text.len());
        for (index, line) in text.replace(NAME, &self.name).split_inclusive('\n').enumerate() {
            if !line.contains(DESCRIPTION) {
                filled.push_str(line);
                continue;
            }
            let escaped = escape(&self.description, extension, line).ok_or_else(|| {
                let place = format!("{shown}:{}", index + 1);
                Error::new(format!("{place}: cannot keep the description as text in this file"))
                    .with_hint("give a --description of only letters, digits, spaces and `.,-_/`")
            })?;
            filled.push_str(&line.replace(DESCRIPTION, &escaped));
        }
        Ok(filled)
    }
}

fn children(node: &Node) -> Vec<(Segment, &Node)> {
    match node.view() {
        View::Mapping(entries) => {
            entries.iter().map(|entry| (Segment::Key(entry.name().into()), &entry.value)).collect()
        }
        View::Sequence(items) => {
            items.iter().enumerate().map(|(index, item)| (Segment::Index(index), item)).collect()
        }
        _ => Vec::new(),
    }
}

/// `None` for text that may be syntax in a kind of file that we do not know.
fn escape(text: &str, extension: &str, line: &str) -> Option<String> {
    let comment = if matches!(extension, "py" | "toml" | "tf") { "#" } else { "//" };
    let is_plain = |c: char| c.is_alphanumeric() || !c.is_ascii() || " .,-_/".contains(c);
    Some(match extension {
        "md" | "txt" | "rst" => text.to_owned(),
        "json" => text.replace('\\', "\\\\").replace('"', "\\\""),
        "xml" | "html" | "csproj" | "fsproj" | "vbproj" => {
            escape_each(text, "\"'<>&$", |out, code| write!(out, "&#{code};"))
        }
        // Java reads `\u` before it looks for the end of a string or a comment.
        "java" => escape_each(text, SPECIAL, |out, code| write!(out, "\\{code:03o}")),
        "ts" | "js" | "mjs" | "cjs" | "py" | "go" | "cs" | "fs" | "toml" | "tf" => {
            match line.trim_start().starts_with(comment) {
                true => text.to_owned(),
                false => escape_each(text, SPECIAL, |out, code| write!(out, "\\u{code:04x}")),
            }
        }
        _ => text.chars().all(is_plain).then(|| text.to_owned())?,
    })
}

fn escape_each(
    text: &str,
    special: &str,
    write: impl Fn(&mut String, u32) -> std::fmt::Result,
) -> String {
    let mut out = String::new();
    for character in text.chars() {
        if special.contains(character) {
            // A string takes every write.
            let _ = write(&mut out, character.into());
        } else {
            out.push(character);
        }
    }
    out
}
