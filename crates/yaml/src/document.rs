use std::sync::Arc;

use plumb_diag::{Diagnostic, Diagnostics, SourceFile};
use plumb_value::{PropertyPath, Segment};

use crate::parse::MAX_DEPTH;
use crate::splice::{Change, Splice, Splicer, Tactic};
use crate::{Data, Node, parse};

/// A file that can be edited without disturbing its comments, order, quoting or line ends.
///
/// Every edit is read back, and refused unless it changed the intended path and nothing else.
/// A refused edit leaves the document as it was. A file named `*.json` stays JSON.
#[derive(Clone, Debug)]
pub struct Document {
    root: Node,
}

impl Document {
    pub fn parse(file: &Arc<SourceFile>) -> Result<Self, Diagnostics> {
        parse(file).map(|root| Document { root })
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn file(&self) -> &Arc<SourceFile> {
        self.root.span.file()
    }

    /// Sets the value at `path`, making the objects and lists on the way to it. An index may be
    /// one past the end of its list. Beneath an alias, the change goes to a copy of its value.
    pub fn set(&mut self, path: &[Segment], data: &Data) -> Result<(), Diagnostic> {
        self.apply(&[Change { path, new: Some(data) }], false)
    }

    /// Removes a key or an item, if it is there.
    pub fn remove(&mut self, path: &[Segment]) -> Result<(), Diagnostic> {
        match self.root.at(path) {
            Some(_) => self.apply(&[Change { path, new: None }], false),
            None => Ok(()),
        }
    }

    /// Replaces many scalars at once, each where it is written. Paths that reach one scalar
    /// through aliases must all be listed, with one value.
    pub fn replace_scalars(&mut self, scalars: &[(PropertyPath, Data)]) -> Result<(), Diagnostic> {
        let changes: Vec<_> =
            scalars.iter().map(|(path, data)| Change { path: &path.0, new: Some(data) }).collect();
        self.apply(&changes, true)
    }

    fn apply(&mut self, changes: &[Change<'_>], at_anchors: bool) -> Result<(), Diagnostic> {
        let mut expected = Data::from(&self.root);
        for change in changes {
            if change.path.len() >= MAX_DEPTH {
                return Err(Diagnostic::error(format!(
                    "a path may have at most {MAX_DEPTH} parts"
                )));
            }
            change.apply_to(&mut expected).map_err(|cause| self.refusal(change.path, cause))?;
        }
        let expected = expected.to_value();
        if expected == self.root.to_value() && changes.iter().all(|change| self.is_spelled(change))
        {
            return Ok(());
        }
        let attempt = |tactic| {
            let splicer = Splicer::new(&self.root, tactic, at_anchors);
            let splices =
                changes.iter().map(|change| splicer.splice(*change)).collect::<Option<_>>()?;
            let text = spliced(self.file().text(), splices)?;
            let root = parse(&SourceFile::new(self.file().name(), text)).ok()?;
            (root.to_value() == expected).then_some(root)
        };
        self.root = Tactic::ALL.into_iter().find_map(attempt).ok_or_else(|| {
            let path = changes.first().map_or(&[][..], |change| change.path);
            self.refusal(path, "the edit would change other values too")
                .with_hint("edit the file by hand; an anchor or a `<<` may share this value")
        })?;
        Ok(())
    }

    /// `010` and `8` are equal numbers, but whoever reads the text can tell them apart.
    fn is_spelled(&self, change: &Change<'_>) -> bool {
        let Some((node, new)) = self.root.at(change.path).zip(change.new) else { return false };
        crate::emit(&Data::from(node)) == crate::emit(new)
    }

    fn refusal(&self, path: &[Segment], cause: &str) -> Diagnostic {
        let nearest = (0..=path.len()).rev().find_map(|length| self.root.at(&path[..length]));
        Diagnostic::error(format!("cannot edit `{}`: {cause}", PropertyPath(path.to_vec())))
            .at(nearest.map(|node| node.span.clone()))
    }
}

fn spliced(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    let line_end = match text.find(['\r', '\n']).map(|first| &text[first..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    };
    splices.sort_by_key(|splice| splice.range.start);
    splices.dedup_by_key(|splice| splice.range.clone());
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for Splice { range, text: new } in splices {
        result.push_str(text.get(copied..range.start)?);
        result.push_str(&new.replace("\r\n", "\n").replace('\n', line_end));
        copied = range.end;
    }
    result.push_str(text.get(copied..)?);
    Some(result)
}
