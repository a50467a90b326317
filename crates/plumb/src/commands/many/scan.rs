//! Walks folders, and looks for the names of stacks in source code.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use plumb_limits::Limit;
use plumb_store::{ORGANIZATION, StackRef};

use crate::session::EXTENSIONS;

const SOURCE_EXTENSIONS: [&str; 13] =
    ["cjs", "cs", "cts", "fs", "go", "java", "js", "jsx", "mjs", "mts", "py", "ts", "tsx"];

/// What the source files of one project say.
#[derive(Default)]
pub struct Mentions {
    /// Each with its file and line.
    pub stacks: Vec<(StackRef, PathBuf, usize)>,
    pub uses_references: bool,
}

/// `root` and the folders under it that are the user's own, in order of path.
pub fn folders(root: &Path) -> io::Result<Vec<PathBuf>> {
    walk(root, |_| true)
}

fn walk(root: &Path, enters: impl Fn(&Path) -> bool) -> io::Result<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in fs_err::read_dir(&folder)? {
            let entry = entry?;
            // A link is no folder here, so none is entered twice.
            if entry.file_type()?.is_dir() && !is_foreign(&entry.path()) && enters(&entry.path()) {
                pending.push(entry.path());
            }
        }
        found.push(folder);
    }
    found.sort();
    Ok(found)
}

fn is_foreign(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.')
        || matches!(&*name, "node_modules" | "__pycache__")
        || ["pyvenv.cfg", "modules.txt", "CACHEDIR.TAG"]
            .iter()
            .any(|mark| folder.join(mark).exists())
}

/// Gives each source file with its text, short of the folders of other projects.
pub fn read_sources(root: &Path, mut take: impl FnMut(&Path, String)) -> io::Result<()> {
    let is_project = |folder: &Path| {
        EXTENSIONS.iter().any(|ending| folder.join(format!("Pulumi.{ending}")).exists())
    };
    for folder in walk(root, |folder| !is_project(folder))? {
        let files = fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        for path in files.collect::<io::Result<BTreeSet<_>>>()? {
            let extension = path.extension().unwrap_or_default().to_string_lossy();
            if !(SOURCE_EXTENSIONS.contains(&&*extension) && path.is_file()) {
                continue;
            }
            // The program's own run reports a file that is not text.
            if let Ok(decoded) = plumb_diag::decode("", Limit::SETTINGS.read(&path)?) {
                take(&path, decoded.text);
            }
        }
    }
    Ok(())
}

/// Reads the files that speak of a `StackReference`.
pub fn mentions(root: &Path, stack: &str, projects: &BTreeSet<&str>) -> io::Result<Mentions> {
    let mut mentions = Mentions::default();
    read_sources(root, |path, text| {
        if !text.contains("StackReference") {
            return;
        }
        mentions.uses_references = true;
        for (line, number) in text.lines().zip(1..) {
            let named = projects_in(line, stack).filter(|name| projects.contains(name));
            let named = named.filter_map(|project| StackRef::new(project, stack).ok());
            mentions.stacks.extend(named.map(|stack| (stack, path.to_owned(), number)));
        }
    })?;
    Ok(mentions)
}

/// Finds `organization/PROJECT/STACK`, where the first and the last part may be computed.
fn projects_in<'a>(line: &'a str, stack: &'a str) -> impl Iterator<Item = &'a str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    let is_comment = ["//", "#", "/*", "*"].iter().any(|mark| line.trim_start().starts_with(mark));
    let code = if is_comment { "" } else { line };
    let (befores, names, afters) = (code.split('/'), code.split('/'), code.split('/'));
    let triples = befores.zip(names.skip(1)).zip(afters.skip(2));
    triples.filter_map(move |((before, project), after)| {
        let starts = [ORGANIZATION, "}", "%s", "%v", "\"", "'", "`"];
        let written = after.split(|c| !is_name(c)).next().unwrap_or_default();
        let is_ours = written.is_empty() || written == stack;
        (is_ours && starts.iter().any(|start| before.ends_with(start))).then_some(project)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_however_the_language_builds_it() {
        for line in [
            r#"new pulumi.StackReference("organization/base/dev");"#,
            "new StackReference(`${org}/base/${pulumi.getStack()}`)",
            r#"pulumi.StackReference(f"organization/base/{stack}")"#,
            r#"name := fmt.Sprintf("%s/base/%s", org, ctx.Stack())"#,
            "const name = org + '/base/' + stack;",
        ] {
            assert_eq!(Vec::from_iter(projects_in(line, "dev")), ["base"], "{line}");
        }
    }

    #[test]
    fn comments_paths_and_stacks_of_another_name_are_not_references() {
        for line in [
            "  // organization/base/dev",
            "# organization/base/dev",
            r#"StackReference("organization/base/dev2")"#,
            r#"import { x } from "../base/dev";"#,
        ] {
            assert_eq!(projects_in(line, "dev").count(), 0, "{line}");
        }
    }
}
