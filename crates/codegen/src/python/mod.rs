//! The SDK for Python. Each package imports a definition's file when it is first used.

mod functions;
mod resources;
mod types;

use crate::layout::{Layout, Module, Names};
use crate::model::{Package, Property};
use crate::names::{Scope, pascal, snake};
use crate::text::{NOTICE, pretty, quote, quote_all};
use crate::{Files, Import};

const RUNTIME: &str = include_str!("../../runtime/_sdk.py");

/// The first release with all that the runtime calls.
const SDK_VERSIONS: &str = "pulumi>=3.247.0,<4";

const KEYWORDS: &str = "False None True and as assert async await break class continue def del \
    elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield";

/// Generated code reaches everything else through these, so no other name can hide anything.
const IN_USE: &str = "_b _e _p _pkg _sdk _t _state annotations";

/// Few enough to import quickly, and enough to keep the number of files down.
const TYPES_PER_FILE: usize = 50;

struct Sdk<'a> {
    package: &'a Package,
    root: String,
    layout: Layout,
    names: Names,
    /// The stem of the classes of each function.
    results: Vec<String>,
    settings: Vec<String>,
}

/// One folder's files, and which of them defines each name.
#[derive(Default)]
struct Folder {
    files: Vec<(String, String)>,
    exports: Vec<(String, String)>,
}

pub(crate) fn import(package: &Package) -> Import {
    let namespace = package.namespace.as_deref().unwrap_or("pulumi");
    let name = package.language.python.package_name.clone();
    let name = name.unwrap_or_else(|| format!("{namespace}_{}", package.name)).replace('-', "_");
    let binding = Scope::new(KEYWORDS).claim(&snake(&package.name));
    Import { statement: format!("import {name} as {binding}"), package: name }
}

pub(crate) fn generate(package: &Package) -> Files {
    let sdk = Sdk::new(package);
    let (root, mut files) = (&sdk.root, Files::new());
    for module in &sdk.layout.modules {
        let path = format!("{root}/{}", module.prefix("/"));
        let header = sdk.header(module);
        for (name, body) in sdk.module_files(module) {
            files.insert(format!("{path}{name}.py"), format!("{header}{body}"));
        }
    }
    files.insert(format!("{root}/_sdk.py"), format!("# {NOTICE}\n{RUNTIME}"));
    files.insert(format!("{root}/py.typed"), String::new());
    files.insert(format!("{root}/pulumi-plugin.json"), pretty(&package.plugin_manifest()));
    files.insert("pyproject.toml".to_owned(), sdk.project());
    files
}

/// A name for a property, which starts with no underscore that Python would act on.
fn attribute(name: &str) -> String {
    let name = snake(name);
    if name.starts_with("__") { format!("x{name}") } else { name }
}

fn scope(also_taken: &str) -> Scope {
    Scope::new(&format!("{KEYWORDS} {IN_USE} {also_taken}"))
}

fn attributes<'p>(properties: &'p [Property], scope: &mut Scope) -> Vec<(String, &'p Property)> {
    properties.iter().map(|property| (scope.claim(&attribute(&property.name)), property)).collect()
}

impl<'a> Sdk<'a> {
    fn new(package: &'a Package) -> Self {
        let reserved = format!("{KEYWORDS} {IN_USE} outputs");
        let spell = |name: &str| pascal(&name.replace('-', "_")).to_lowercase();
        let layout = Layout::new(package, &package.language.python, &reserved, spell);
        let (mut names, mut settings) = (Names::blank(package), Vec::new());
        let mut results = names.functions.clone();
        for module in &layout.modules {
            let mut scope = Scope::new(&reserved);
            module.children.values().for_each(|child| scope.reserve(child));
            for &index in &module.resources {
                let name = pascal(&package.resources[index].header.name);
                names.resources[index] = scope.claim_family(&name, "Resource", &["{}", "{}Args"]);
            }
            for &index in &module.enums {
                let name = pascal(&package.enums[index].header.name);
                names.enums[index] = scope.claim_family(&name, "Enum", &["{}"]);
            }
            for &index in &module.functions {
                let name = &package.functions[index].header.name;
                let function = snake(&pascal(name));
                names.functions[index] = scope.claim_family(&function, "_", &["{}", "{}_output"]);
                results[index] =
                    scope.claim_family(&pascal(name), "_", &["{}Result", "Awaitable{}Result"]);
            }
            for &index in &module.objects {
                let name = pascal(&package.objects[index].header.name);
                names.objects[index] =
                    scope.claim_family(&name, "Type", &["{}", "{}Args", "{}ArgsDict"]);
            }
            if module.has_config {
                settings.extend(
                    attributes(&package.config, &mut scope).into_iter().map(|(name, _)| name),
                );
            }
        }
        Sdk { package, root: import(package).package, layout, names, results, settings }
    }

    fn header(&self, module: &Module) -> String {
        format!(
            "# {NOTICE}\nfrom __future__ import annotations\n\nimport builtins as _b\n\
             import enum as _e\nimport typing as _t\n\nimport pulumi as _p\n\n\
             import {} as _pkg\n\nfrom {} import _sdk\n",
            self.root,
            ".".repeat(module.path.len() + 1)
        )
    }

    fn module_files(&self, module: &Module) -> Vec<(String, String)> {
        let (mut main, mut outputs) = (Folder::default(), Folder::default());
        let mut files = module.files.clone();
        // Importing a file makes it an attribute of its package, which must hide no other.
        let functions = module.functions.iter().map(|index| &self.names.functions[*index]);
        functions
            .flat_map(|name| [name.clone(), format!("{name}_output")])
            .for_each(|name| files.reserve(&name));
        self.settings.iter().filter(|_| module.has_config).for_each(|name| files.reserve(name));
        for &index in &module.resources {
            let name = &self.names.resources[index];
            let body = self.resource(name, &self.package.resources[index]);
            main.add(files.claim(&snake(name)), body, [name.clone(), format!("{name}Args")]);
        }
        for &index in &module.functions {
            let (name, stem) = (&self.names.functions[index], &self.results[index]);
            let (body, names) = self.function(name, stem, &self.package.functions[index]);
            main.add(files.claim(&format!("_{name}")), body, names);
        }
        if !module.enums.is_empty() {
            let names = module.enums.iter().map(|index| self.names.enums[*index].clone());
            let body = module.enums.iter().map(|index| self.enumeration(*index)).collect();
            main.add(files.claim("_enums"), body, names);
        }
        for chunk in module.objects.chunks(TYPES_PER_FILE) {
            let first = snake(&self.names.objects[chunk[0]]);
            let (body, names) = self.input_types(chunk);
            main.add(files.claim(&format!("_inputs_{first}")), body, names);
            let (body, names) = self.output_types(chunk);
            outputs.add(files.claim(&format!("_outputs_{first}")), body, names);
        }
        let children = module.children.values().map(String::as_str).chain(["outputs"]);
        main.exports.extend(children.map(|child| (child.to_owned(), String::new())));
        let facades = [
            ("__init__".to_owned(), main.facade() + &self.package_extras(module)),
            ("outputs".to_owned(), outputs.facade()),
        ];
        main.files.into_iter().chain(outputs.files).chain(facades).collect()
    }

    /// The settings, which are read at each use, and the table of all resource classes.
    fn package_extras(&self, module: &Module) -> String {
        let mut out = String::new();
        if module.has_config {
            let settings = || self.settings.iter().zip(&self.package.config);
            for (name, setting) in settings() {
                let value_type = self.output_type(&setting.value_type, setting.default.is_none());
                line!(out, "\n{name}: {value_type}");
                types::docstring(&mut out, "", &self.package.docs_of(setting));
            }
            line!(out, "\nif not _t.TYPE_CHECKING:\n    _find = __getattr__\n    _settings = {{");
            for (name, setting) in settings() {
                line!(
                    out,
                    "        \"{name}\": ({}, {}),",
                    quote(&setting.name),
                    self.default_rule(setting)
                );
            }
            line!(out, "    }}\n\n    def __getattr__(name):");
            line!(
                out,
                "        return _sdk.setting(*_settings[name]) if name in _settings else _find(name)"
            );
        }
        if module.path.is_empty() {
            line!(out, "\n_sdk.register(\n    {{");
            for (resource, name) in self.package.resources.iter().zip(&self.names.resources) {
                let class = self.layout.dotted(&resource.header, name);
                line!(out, "        {}: \"{class}\",", quote(&resource.header.token));
            }
            line!(out, "    }}\n)");
        }
        out
    }

    fn project(&self) -> String {
        let (root, summary) = (&self.root, self.package.docs.description.lines().next());
        format!(
            "[project]\nname = \"{root}\"\nversion = \"{}\"\ndescription = {}\n\
             requires-python = \">=3.11\"\ndependencies = [\"{SDK_VERSIONS}\", \"semver>=2.13\"]\n\n\
             [build-system]\nrequires = [\"setuptools>=61\"]\nbuild-backend = \"setuptools.build_meta\"\n\n\
             [tool.setuptools.packages.find]\ninclude = [\"{root}*\"]\n\n\
             [tool.setuptools.package-data]\n{root} = [\"py.typed\", \"pulumi-plugin.json\"]\n",
            python_version(self.package.version().unwrap_or("0.0.0")),
            quote(summary.unwrap_or_default()),
        )
    }
}

/// Python has other rules for what follows the numbers, but takes any words as a local version.
fn python_version(version: &str) -> String {
    let Some((numbers, rest)) = version.split_once(['-', '+']) else { return version.to_owned() };
    let words = rest.split(['-', '+', '.']).filter(|word| !word.is_empty());
    format!("{numbers}+{}", words.collect::<Vec<_>>().join("."))
}

impl Folder {
    fn add(&mut self, file: String, body: String, names: impl IntoIterator<Item = String>) {
        self.exports.extend(names.into_iter().map(|name| (name, file.clone())));
        self.files.extend((!body.is_empty()).then_some((file, body)));
    }

    /// Type checkers read the imports, and the interpreter the table.
    fn facade(&self) -> String {
        let mut out = String::new();
        if self.exports.is_empty() {
            return out;
        }
        line!(out, "\n__all__ = [{}]", quote_all(self.exports.iter().map(|(name, _)| name)));
        line!(out, "\nif _t.TYPE_CHECKING:");
        self.exports.iter().for_each(|(name, file)| line!(out, "    from .{file} import {name}"));
        line!(out, "else:\n    __getattr__ = _sdk.lazy(\n        __name__,\n        {{");
        self.exports
            .iter()
            .for_each(|(name, file)| line!(out, "            \"{name}\": \"{file}\","));
        line!(out, "        }},\n    )");
        out
    }
}
