//! Walks `node_modules` for the libraries of providers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::packages::{Implied, Inventory, PluginFile};
use crate::site::{Site, read_text};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    name: String,
    version: String,
    pulumi: Option<PluginFile>,
}

pub(crate) fn inventory(site: &Site) -> Inventory {
    let mut inventory = Inventory::default();
    // A workspace has its libraries further up.
    let above = site.directory.ancestors().filter(|it| *it == site.directory || has_manifest(it));
    let mut pending: Vec<PathBuf> = above.map(|folder| folder.join("node_modules")).collect();
    let mut seen = BTreeSet::new();
    while let Some(modules) = pending.pop() {
        let Ok(modules) = modules.canonicalize() else { continue };
        if !seen.insert(modules.clone()) {
            continue;
        }
        for folder in packages_in(&modules) {
            // A policy pack's libraries are for their types, and need no plugins.
            if has_manifest(&folder) && !folder.join("PulumiPolicy.yaml").exists() {
                note(&mut inventory, &folder.join("package.json"));
                pending.push(folder.join("node_modules"));
            }
        }
        // pnpm keeps indirect dependencies out of sight.
        pending.extend(children(&modules.join(".pnpm")).map(|it| it.join("node_modules")));
    }
    inventory
}

fn has_manifest(folder: &Path) -> bool {
    folder.join("package.json").is_file()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn packages_in(modules: &Path) -> Vec<PathBuf> {
    let is_scope = |it: &Path| it.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'@');
    let expand = |it: PathBuf| if is_scope(&it) { children(&it).collect() } else { vec![it] };
    children(modules).flat_map(expand).collect()
}

fn note(inventory: &mut Inventory, manifest: &Path) {
    // Other libraries' manifests are none of our business, whatever state they are in.
    if read_text(manifest).is_ok_and(|text| !text.contains("pulumi\"")) {
        return;
    }
    let Some(Package { name, version, pulumi }) = inventory.read(manifest) else { return };
    if name == "@pulumi/pulumi" {
        inventory.depend_on(&name, &version);
    }
    let implied = Implied {
        name: name.strip_prefix("@pulumi/"),
        version: Some(version.clone()).filter(|version| !version.is_empty()),
    };
    inventory.add((&name, &version), pulumi.unwrap_or_default(), implied);
}
