use plumb_diag::{Diagnostic, Span};
use plumb_model::{PackageDeclaration, parse_version};
use plumb_yaml::{Entry, Node};
use semver::Version;

use crate::fields::Reader;

/// The project's `plugins`: plugins to take from a folder instead of the cache.
#[derive(Clone, Debug, Default)]
pub struct Plugins {
    pub providers: Vec<PluginPath>,
    pub languages: Vec<PluginPath>,
    pub analyzers: Vec<PluginPath>,
}

#[derive(Clone, Debug)]
pub struct PluginPath {
    pub name: String,
    /// As written: absolute, or relative to the project's folder.
    pub path: String,
    pub version: Option<Version>,
    pub span: Span,
}

pub(crate) fn read_plugins(reader: &mut Reader, tree: &Node) -> Plugins {
    let Some(plugins) = reader.section(tree, "plugins", &["providers", "languages", "analyzers"])
    else {
        return Plugins::default();
    };
    let mut read = |kind| {
        reader.list(plugins, kind).iter().filter_map(|node| read_plugin(reader, node)).collect()
    };
    Plugins {
        providers: read("providers"),
        languages: read("languages"),
        analyzers: read("analyzers"),
    }
}

fn read_plugin(reader: &mut Reader, node: &Node) -> Option<PluginPath> {
    reader.object(node, "a plugin", &["name", "path", "version"])?;
    let version = reader.optional_text(node, "version").and_then(|text| {
        let at = node.get("version")?;
        parse_version(&text).map_err(|cause| reader.report(at, Diagnostic::error(cause))).ok()
    });
    Some(PluginPath {
        name: reader.required_text(node, "name", "a plugin"),
        path: reader.required_text(node, "path", "a plugin"),
        version,
        span: node.span().clone(),
    })
}

pub(crate) fn read_packages(reader: &mut Reader, tree: &Node) -> Vec<PackageDeclaration> {
    reader
        .entries(tree, "packages")
        .iter()
        .filter_map(|entry| read_package(reader, entry))
        .collect()
}

fn read_package(reader: &mut Reader, entry: &Entry) -> Option<PackageDeclaration> {
    const KEYS: [&str; 6] =
        ["source", "version", "parameters", "pluginDownloadURL", "checksums", "extensions"];
    let (node, what) = (&entry.value, format!("package `{}`", entry.name()));
    let named = PackageDeclaration {
        name: entry.name().to_owned(),
        span: Some(entry.key.span().clone()),
        ..PackageDeclaration::default()
    };
    if let Some(text) = node.text() {
        let (source, version) = text.split_once('@').unwrap_or((text, ""));
        if source.is_empty() || node.is_null() {
            let problem = Diagnostic::error(format!("{what} needs a source"))
                .with_hint("write `<plugin>@<version>`, or an object with `source`");
            reader.report(node, problem);
        }
        let version = (!version.is_empty()).then(|| version.to_owned());
        return Some(PackageDeclaration { source: source.to_owned(), version, ..named });
    }
    reader.object(node, &what, &KEYS)?;
    if let Some(extension) = reader.list(node, "extensions").first() {
        reader.report(extension, Diagnostic::error("plumb does not support package `extensions`"));
    }
    Some(PackageDeclaration {
        source: reader.required_text(node, "source", &what),
        version: reader.optional_text(node, "version"),
        parameters: (reader.list(node, "parameters").iter())
            .filter_map(|parameter| reader.text(parameter, "a parameter"))
            .collect(),
        download_url: reader.optional_text(node, "pluginDownloadURL"),
        checksums: (reader.entries(node, "checksums").iter())
            .filter_map(|sum| Some((sum.name().to_owned(), reader.text(&sum.value, "a checksum")?)))
            .collect(),
        ..named
    })
}
