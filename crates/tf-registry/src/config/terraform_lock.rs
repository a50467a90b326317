//! The versions in a `.terraform.lock.hcl`.

use std::collections::BTreeMap;
use std::path::Path;

use plumb_diag::Diagnostic;

use super::open;
use super::syntax::{self, Node};

/// The version of each provider, by its address, in the lock file of this folder if it has one.
pub fn locked_by_terraform(folder: &Path) -> Result<Option<BTreeMap<String, String>>, Diagnostic> {
    let path = folder.join(".terraform.lock.hcl");
    if !path.exists() {
        return Ok(None);
    }
    let root = syntax::parse(&open(&path)?)?;
    let mut versions = BTreeMap::new();
    for (_, provider) in entries(&root).filter(|(kind, _)| kind == "provider") {
        for (address, body) in entries(provider) {
            if let Some((_, Node::Text(version))) = entries(body).find(|(key, _)| key == "version")
            {
                versions.insert(address.clone(), version.clone());
            }
        }
    }
    Ok(Some(versions))
}

fn entries(node: &Node) -> impl Iterator<Item = &(String, Node)> {
    node.blocks().into_iter().flatten().flatten()
}
