//! Fetches templates with the user's own `git`, and so with their credentials and settings.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::context::Context;
use crate::error::{Error, Result};

const SCHEMES: [&str; 5] = ["https://", "http://", "ssh://", "git://", "file://"];

/// `REPOSITORY[/tree/BRANCH-TAG-OR-COMMIT][/FOLDER]`.
#[derive(Debug, PartialEq, Eq)]
pub struct Url {
    repository: String,
    rest: Vec<String>,
}

impl Url {
    /// `None` if the text is no URL.
    pub fn parse(text: &str) -> Option<Self> {
        let path_start = match SCHEMES.iter().find(|scheme| text.starts_with(**scheme)) {
            Some(scheme) => {
                text[scheme.len()..].find('/').map_or(text.len(), |at| scheme.len() + at + 1)
            }
            None => {
                let (host, _) = text.split_once(':')?;
                (host.contains('@') && !host.contains('/')).then_some(host.len() + 1)?
            }
        };
        let (origin, path) = text.split_at(path_start);
        let parts: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        let length = match parts.iter().position(|part| part.ends_with(".git")) {
            Some(marked) => marked + 1,
            None if origin.starts_with("file://") => local_repository(&parts),
            None if origin.ends_with("dev.azure.com/") => parts.len(),
            None => parts.len().min(2),
        };
        let rest = parts[length..].iter().filter(|part| !part.is_empty());
        Some(Url {
            repository: format!("{origin}{}", parts[..length].join("/")),
            rest: rest.map(|part| part.to_string()).collect(),
        })
    }

    pub fn is_local(&self) -> bool {
        self.repository.starts_with("file://")
    }

    /// Without a password or a token.
    pub fn shown(&self) -> String {
        let repository = self.masked(&self.repository);
        self.rest.iter().fold(repository, |url, part| format!("{url}/{part}"))
    }

    fn masked(&self, text: &str) -> String {
        let address = self.repository.split_once("://").map_or("", |(_, address)| address);
        match address.split('/').next().and_then(|host| host.rsplit_once('@')) {
            Some((user, _)) => text.replace(&format!("{user}@"), ""),
            None => text.to_owned(),
        }
    }

    /// Returns the clone, which lasts until it is dropped, and the folder in it that the URL names.
    pub fn fetch(&self, context: &Context) -> Result<(TempDir, PathBuf)> {
        let clone = TempDir::with_prefix("plumb-template-")?;
        let git = |arguments: &[&str]| self.git(context, clone.path(), arguments);
        let copy = |option: &[&str]| {
            git(&[&["clone", "--quiet"], option, &["--", &self.repository, "."]].concat())
        };
        let inside = match self.rest.split_first() {
            Some((tree, named)) if tree == "tree" => match named.split_first() {
                Some((commit, inside)) if is_commit(commit) => {
                    copy(&["--no-checkout"])?;
                    git(&["checkout", "--quiet", "--detach", commit])?;
                    inside
                }
                _ => {
                    let listed = git(&["ls-remote", "--heads", "--tags", "--", &self.repository])?;
                    let (name, inside) = named.split_at(self.reference_length(&listed, named)?);
                    copy(&["--depth=1", &format!("--branch={}", name.join("/"))])?;
                    inside
                }
            },
            _ => copy(&["--depth=1"]).map(|_| &self.rest[..])?,
        };
        let root = fs_err::canonicalize(clone.path())?;
        match root.join(inside.join("/")).canonicalize() {
            Ok(folder) if folder.starts_with(&root) && folder.is_dir() => Ok((clone, folder)),
            _ => Err(Error::new(format!("{} names no folder of its repository", self.shown()))
                .with_hint("if the repository's own path is longer, end that path with `.git`")),
        }
    }

    /// How many of the parts after `tree` name a branch or a tag, which may have slashes.
    fn reference_length(&self, listed: &str, parts: &[String]) -> Result<usize> {
        let names: Vec<&str> = listed.lines().filter_map(|it| it.splitn(3, '/').nth(2)).collect();
        let is_known = |length: &usize| names.contains(&parts[..*length].join("/").as_str());
        (1..=parts.len()).rev().find(is_known).ok_or_else(|| {
            Error::new(format!("{} names no branch or tag of its repository", self.shown()))
                .with_hint("after `/tree/` comes a branch, a tag or the full hash of a commit")
        })
    }

    fn git(&self, context: &Context, folder: &Path, arguments: &[&str]) -> Result<String> {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(folder).stdin(Stdio::null());
        // Set in a git hook, these would turn the commands on the user's own repository.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            git.env_remove(name);
        }
        if !context.interactive() {
            git.env("GIT_TERMINAL_PROMPT", "0");
        }
        let output = git.output().map_err(|error| {
            Error::new(format!("cannot run git: {error}"))
                .with_hint("install git, or name a folder that holds the template")
        })?;
        if !output.status.success() {
            let cause = self.masked(String::from_utf8_lossy(&output.stderr).trim());
            return Err(Error::new(format!("cannot fetch {}: {cause}", self.shown())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// How many of the parts lead to a repository on this machine.
fn local_repository(parts: &[&str]) -> usize {
    let is_repository = |length: &usize| {
        let folder = Path::new("/").join(parts[..*length].join("/"));
        folder.join(".git").exists() || folder.join("HEAD").is_file()
    };
    (1..=parts.len()).rev().find(is_repository).unwrap_or(parts.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_split_after_its_repository() {
        for (repository, rest) in [
            ("https://example.com/team/all", "/tree/main/web"),
            ("https://example.com/group/team/all.git", "/web"),
            ("https://dev.azure.com/team/project/_git/all", ""),
            ("ssh://git@example.com:22/team/all", "/web"),
            ("git@example.com:team/all", "/web"),
            ("https://example.com", ""),
        ] {
            let url = Url::parse(&format!("{repository}{rest}")).unwrap();
            assert_eq!(url.repository, repository);
            assert_eq!(url.rest.join("/"), rest.trim_start_matches('/'));
        }
        for text in ["yaml", "./a@b:c", "ext::command"] {
            assert_eq!(Url::parse(text), None);
        }
    }
}
