//! A tree takes five times its text's memory, and a program's is seldom looked at twice.

use std::sync::{Arc, OnceLock};

use plumb_diag::SourceFile;

use crate::node::Content;
use crate::{Node, parse_with_repeats};

/// Stands for the value of one of a file's top-level entries.
#[derive(Debug)]
pub(crate) struct Fold {
    position: usize,
    reread: OnceLock<Node>,
}

impl Fold {
    pub fn open(&self, file: &Arc<SourceFile>) -> &Node {
        self.reread.get_or_init(|| {
            let root = parse_with_repeats(file).ok();
            let entry = root.as_ref().and_then(|root| root.as_mapping()?.get(self.position));
            entry.expect("a file parses as it did before").value.clone()
        })
    }
}

impl Node {
    /// The same tree, but the mapping at this top-level key is not held in memory: it is parsed
    /// again if anyone looks into it. A node that is not a file's root is returned as it is.
    pub fn folded(&self, key: &str) -> Node {
        let mut tree = self.clone();
        if self.marks.as_ref().is_some_and(|marks| marks.is_root)
            && let Content::Mapping { entries, .. } = &mut tree.content
            && let Some(position) = entries.iter().position(|entry| entry.name() == key)
            && matches!(entries[position].value.content, Content::Mapping { .. })
        {
            let fold = Fold { position, reread: OnceLock::new() };
            Arc::make_mut(entries)[position].value.content = Content::Folded(Arc::new(fold));
        }
        tree
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folded_tree_lets_go_of_its_nodes_and_still_has_them() {
        let file = SourceFile::new("a.yaml", "x: &x {c: 1}\nall:\n  a: {b: *x}\n");
        let whole = crate::parse(&file).unwrap();
        let (value, held) = (whole.to_value(), Arc::strong_count(&file));
        let inner = whole.get("all").unwrap().folded("a");
        assert!(matches!(inner.get("a").unwrap().content, Content::Mapping { .. }));
        let folded = whole.folded("all");
        drop((whole, inner));
        assert!(Arc::strong_count(&file) < held);
        assert_eq!(folded.to_value(), value);
        assert_eq!(folded.get("all").unwrap().get("a").unwrap().span().text(), "{b: *x}");
    }
}
