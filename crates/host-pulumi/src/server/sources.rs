//! From the libraries' source positions to spans in the user's own files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use percent_encoding::percent_decode_str;
use plumb_diag::{SourceFile, Span};
use plumb_model::SourceMap;
use plumb_proto::pulumirpc as rpc;
use prost::Message;
use prost::bytes::Bytes;

use super::lock;

const LIBRARY_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "vendor"];

#[derive(Default)]
pub(super) struct Sources {
    folders: OnceLock<Folders>,
    /// By URI, each read once; `None` for a file that is not the user's.
    files: Mutex<BTreeMap<String, Option<Arc<SourceFile>>>>,
}

struct Folders {
    root: PathBuf,
    program: PathBuf,
}

impl Sources {
    pub(super) fn locate(&self, root: &Path, program: &Path) {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.folders.get_or_init(|| Folders { root: real(root), program: real(program) });
    }

    /// `position` if it is in the user's code, or else the innermost frame of `trace` that is.
    pub(super) fn map(&self, position: Option<&rpc::SourcePosition>, trace: Bytes) -> SourceMap {
        let from_trace = || {
            self.folders.get()?;
            let frames = rpc::StackTrace::decode(trace).ok()?.frames;
            frames.iter().find_map(|frame| self.span(frame.pc.as_ref()?))
        };
        let declaration = position.and_then(|position| self.span(position)).or_else(from_trace);
        SourceMap { declaration, ..SourceMap::default() }
    }

    fn span(&self, position: &rpc::SourcePosition) -> Option<Span> {
        let folders = self.folders.get()?;
        let line = usize::try_from(position.line).ok().filter(|line| *line > 0)?;
        let mut files = lock(&self.files);
        if !files.contains_key(&position.uri) {
            files.insert(position.uri.clone(), folders.read(&position.uri));
        }
        let column = usize::try_from(position.column).unwrap_or_default();
        Some(files.get(&position.uri)?.as_ref()?.span_at(line, column))
    }
}

impl Folders {
    fn read(&self, uri: &str) -> Option<Arc<SourceFile>> {
        let written = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
        let path = self.find(Path::new(&*written))?;
        let name = path.strip_prefix(&self.root).or(path.strip_prefix(&self.program)).ok()?;
        if name.iter().any(|part| LIBRARY_FOLDERS.iter().any(|folder| part == *folder)) {
            return None;
        }
        let name = name.to_string_lossy();
        let text = plumb_diag::decode(&name, std::fs::read(&path).ok()?).ok()?.text;
        let file = SourceFile::new(name, text);
        // Nothing says which literals of a program are secrets, so none of it is quoted.
        file.conceal(std::iter::once(0..file.text().len()).collect());
        Some(file)
    }

    fn find(&self, written: &Path) -> Option<PathBuf> {
        if let Ok(path) = written.canonicalize() {
            return Some(path);
        }
        // Go's `-trimpath` puts a module's name in place of its folder, and for a dependency adds
        // `@` and the version.
        let parts: Vec<Component> = written.components().skip(1).collect();
        let is_own_go = written.extension()? == "go" && !written.to_str()?.contains('@');
        (1..parts.len()).filter(|_| is_own_go).find_map(|start| {
            let path = self.program.join(parts[start..].iter().collect::<PathBuf>());
            path.canonicalize().ok()
        })
    }
}
