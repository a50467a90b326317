//! The files that `pulumi package add` leaves under `sdks`. Older projects have no `packages`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use plumb_diag::{Diagnostic, Diagnostics};
use plumb_model::{PackageSpec, Parameterization, parse_version};
use plumb_project::Project;
use plumb_yaml::Node;

use crate::load;

/// The packages that `sdks/<name>/<file>.yaml` declare, by name.
pub(crate) fn find(
    project: &Project,
    root: &Path,
    directory: &Path,
) -> Result<BTreeMap<String, PackageSpec>, Diagnostics> {
    let files = entries(&directory.join("sdks")).into_iter().flat_map(|path| match path.is_dir() {
        true => entries(&path),
        false => vec![path],
    });
    let mut packages = BTreeMap::new();
    for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")) {
        // As for Pulumi, any other YAML may lie there, well-formed or not.
        let Ok(Some(tree)) = load::read(&path, &load::shown(project, root, &path)) else {
            continue;
        };
        if text(&tree, "packageDeclarationVersion") == Some("1") {
            let spec = declared(&tree).map_err(|cause| {
                Diagnostic::error(cause)
                    .at(tree.span().clone())
                    .with_hint("list the package under `packages` and remove this file")
            })?;
            packages.insert(spec.package().to_owned(), spec);
        }
    }
    Ok(packages)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs_err::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.text().filter(|text| !text.is_empty())
}

fn declared(tree: &Node) -> Result<PackageSpec, String> {
    if tree.get("extension").is_some() {
        return Err("plumb does not support packages that extend another".into());
    }
    let required =
        |node, key| text(node, key).ok_or(format!("the package declaration has no `{key}`"));
    let parameterization = tree.get("parameterization").map(|node| {
        let value = STANDARD.decode(text(node, "value").unwrap_or_default());
        Ok::<_, String>(Parameterization {
            name: required(node, "name")?.to_owned(),
            version: parse_version(required(node, "version")?)?,
            value: value
                .map_err(|cause| format!("`parameterization.value` is not base64: {cause}"))?,
        })
    });
    Ok(PackageSpec {
        version: text(tree, "version").map(parse_version).transpose()?,
        download_url: text(tree, "downloadUrl").map(str::to_owned),
        parameterization: parameterization.transpose()?,
        ..PackageSpec::named(required(tree, "name")?)
    })
}
