//! The SDK for Go: a package for each module, with the input and output types that are in use.

mod functions;
mod objects;
mod resources;
mod shapes;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use self::shapes::{Leaf, Shape};
use crate::layout::{Layout, Module, Names};
use crate::model::{Docs, Package};
use crate::names::{Scope, lower_first, pascal};
use crate::text::{NOTICE, pretty, quote};
use crate::{Files, Import};

const RUNTIME: &str = include_str!("../../runtime/sdk.go");

const PULUMI_SDK: &str = "github.com/pulumi/pulumi/sdk/v3";
const REQUIREMENTS: &str = "go 1.25.11\n\nrequire (\n\tgithub.com/blang/semver v3.5.1+incompatible\n\
    \tgithub.com/pulumi/pulumi/sdk/v3 v3.259.0\n)\n";

/// Keywords, and the folders that Go treats apart.
const RESERVED: &str = "break case chan const continue default defer else fallthrough for func go \
    goto if import interface map package range return select struct switch type var internal \
    vendor testdata main init";

const TYPES_PER_FILE: usize = 100;

/// The names that go with each type, for its containers too.
const FAMILY: [&str; 14] = [
    "{}",
    "{}Args",
    "{}Input",
    "{}Output",
    "{}Ptr",
    "{}PtrInput",
    "{}PtrOutput",
    "{}Array",
    "{}ArrayInput",
    "{}ArrayOutput",
    "{}Map",
    "{}MapInput",
    "{}MapOutput",
    "{}State",
];

struct Sdk<'a> {
    package: &'a Package,
    import_path: String,
    layout: Layout,
    names: Names,
    /// Each module's exported names.
    scopes: RefCell<Vec<Scope>>,
    /// The modules that each one imports. Go allows no cycle.
    imports: BTreeSet<(usize, usize)>,
    /// Required properties that lead back to their own type, which only a pointer can hold.
    recursive: BTreeSet<(usize, usize)>,
    /// The containers of each type that some property has.
    containers: BTreeMap<Leaf, BTreeSet<Shape>>,
}

/// One source file being written.
struct File<'a> {
    sdk: &'a Sdk<'a>,
    module: usize,
    body: String,
    /// The statements of its `init`.
    registrations: String,
    /// The other modules that it refers to.
    others: RefCell<BTreeSet<usize>>,
}

fn package_name(name: &str) -> String {
    let name = pascal(&name.replace('-', "")).to_lowercase();
    Scope::new(RESERVED).claim(&name)
}

/// The module's path, and that of the root package.
fn paths(package: &Package) -> (String, String) {
    let options = &package.language.go;
    if let Some(base) = &options.import_base_path {
        let parent = base.rsplit_once('/').map_or(&**base, |(parent, _)| parent);
        let given = options.module_path.as_deref().filter(|module| base.starts_with(module));
        return (given.unwrap_or(parent).to_owned(), base.clone());
    }
    let is_plain = |text: &&str| {
        !text.contains("..")
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c))
    };
    let repository = package.repository.as_deref().and_then(|url| Some(url.split_once("://")?.1));
    let root = match (repository.filter(is_plain), &package.namespace) {
        (Some(repository), _) => repository.trim_end_matches('/').to_owned(),
        (None, Some(namespace)) => format!("github.com/{namespace}/pulumi-{}", package.name),
        (None, None) => format!("example.com/pulumi-{}", package.name),
    };
    let major = package.version().and_then(|version| version.split('.').next());
    let major = major.filter(|major| !["0", "1"].contains(major));
    let major = major.map(|major| format!("/v{major}")).unwrap_or_default();
    let (module, folder) = match package.support_pack {
        true => (format!("{root}/sdk/go{major}"), package_name(&package.name)),
        false => (format!("{root}/sdk{major}"), format!("go/{}", package.name)),
    };
    (module.clone(), format!("{module}/{folder}"))
}

pub(crate) fn import(package: &Package) -> Import {
    let (module, root) = paths(package);
    Import { package: module, statement: format!("import {}", quote(&root)) }
}

pub(crate) fn generate(package: &Package) -> Files {
    let (module_path, sdk) = (paths(package).0, Sdk::new(package));
    let root =
        format!("{}/", &sdk.import_path[module_path.len()..]).trim_start_matches('/').to_owned();
    let mut files = Files::new();
    for (index, module) in sdk.layout.modules.iter().enumerate() {
        for (name, text) in sdk.module_files(index, module) {
            files.insert(format!("{root}{}{name}.go", module.prefix("/")), text);
        }
    }
    files.insert(format!("{root}internal/sdk.go"), format!("// {NOTICE}\n\n{RUNTIME}"));
    files.insert(format!("{root}internal/plugin.go"), plugin_constants(package));
    files.insert(format!("{root}pulumi-plugin.json"), pretty(&package.plugin_manifest()));
    files.insert("go.mod".to_owned(), format!("module {module_path}\n\n{REQUIREMENTS}"));
    files
}

fn plugin_constants(package: &Package) -> String {
    let (mut out, base) = (format!("// {NOTICE}\n\npackage internal\n"), package.base.as_ref());
    for (name, value) in [
        ("name", Some(&package.name)),
        ("version", package.version.as_ref()),
        ("downloadURL", package.download_url.as_ref()),
        ("basePlugin", base.map(|base| &base.name)),
        ("baseVersion", base.map(|base| &base.version)),
        ("parameter", base.map(|base| &base.parameter)),
    ] {
        line!(out, "\nvar {name} = {}", quote(value.map_or("", String::as_str)));
    }
    out
}

fn comment(out: &mut String, indent: &str, docs: &Docs) {
    for text in docs.lines("Deprecated:") {
        // Go still reads the old form of a build constraint, even after a space.
        line!(out, "{}", format!("{indent}// {}", text.replace("+build", "+ build")).trim_end());
    }
}

impl<'a> Sdk<'a> {
    fn new(package: &'a Package) -> Self {
        let layout = Layout::new(package, &package.language.go, RESERVED, package_name);
        let (mut names, mut scopes) = (Names::blank(package), Vec::new());
        let family = |more: &[&'static str]| [&FAMILY[..], more].concat();
        for module in &layout.modules {
            let mut scope = Scope::default();
            for &index in &module.resources {
                let name = pascal(&package.resources[index].header.name);
                names.resources[index] =
                    scope.claim_family(&name, "Resource", &family(&["New{}", "Get{}"]));
            }
            for &index in &module.enums {
                let name = pascal(&package.enums[index].header.name);
                names.enums[index] = scope.claim_family(&name, "Enum", &FAMILY);
            }
            for &index in &module.functions {
                let name = pascal(&package.functions[index].header.name);
                let name = match name.strip_prefix("Get") {
                    Some(rest) if scope.has(&name) => format!("Lookup{rest}"),
                    _ => name,
                };
                let family =
                    ["{}", "{}Args", "{}Output", "{}OutputArgs", "{}Result", "{}ResultOutput"];
                names.functions[index] = scope.claim_family(&name, "Function", &family);
            }
            for &index in &module.objects {
                let name = pascal(&package.objects[index].header.name);
                names.objects[index] = scope.claim_family(&name, "Type", &FAMILY[..13]);
            }
            scopes.push(scope);
        }
        let (imports, recursive, containers) = Default::default();
        let (import_path, scopes) = (paths(package).1, RefCell::new(scopes));
        let mut sdk =
            Sdk { package, import_path, layout, names, scopes, imports, recursive, containers };
        sdk.survey();
        sdk
    }

    fn module_files(&self, index: usize, module: &Module) -> Vec<(String, String)> {
        let (mut files, mut names) = (Vec::new(), Scope::of_files("doc config"));
        let mut add = |name: &str, write: &dyn Fn(&mut File)| {
            let mut file = File::new(self, index);
            write(&mut file);
            // An underscore would let a name such as `a_linux` act as a build constraint.
            let name = names.claim_family(
                &lower_first(name).replace('_', "").chars().take(100).collect::<String>(),
                "X",
                &["{}"],
            );
            files.push((name, file.finish()));
        };
        for &at in &module.resources {
            add(&self.names.resources[at], &|file| file.resource(at));
        }
        for &at in &module.functions {
            add(&self.names.functions[at], &|file| file.function(at));
        }
        for chunk in module.objects.chunks(TYPES_PER_FILE) {
            add("pulumiTypes", &|file| chunk.iter().for_each(|at| file.object(*at)));
        }
        if !module.enums.is_empty() {
            add("pulumiEnums", &|file| module.enums.iter().for_each(|at| file.enumeration(*at)));
        }
        if !module.resources.is_empty() {
            add("init", &|file| file.register(&module.resources));
        }
        if module.has_config {
            add("settings", &|file| file.settings());
        }
        files
    }

    /// Reserves a name that only this use refers to.
    fn claim(&self, module: usize, name: &str, family: &[&str]) -> String {
        self.scopes.borrow_mut()[module].claim_family(name, "_", family)
    }
}

impl<'a> File<'a> {
    fn new(sdk: &'a Sdk<'a>, module: usize) -> Self {
        File {
            sdk,
            module,
            body: String::new(),
            registrations: String::new(),
            others: RefCell::default(),
        }
    }

    fn finish(self) -> String {
        let (sdk, mut body) = (self.sdk, self.body);
        if !self.registrations.is_empty() {
            line!(body, "\nfunc init() {{\n{}}}", self.registrations);
        }
        let root = sdk.package.language.go.root_package_name.as_deref();
        let root = package_name(root.or(sdk.import_path.rsplit('/').next()).unwrap_or_default());
        let name = sdk.layout.modules[self.module].path.last().unwrap_or(&root);
        let mut out = format!(
            "// {NOTICE}\n\npackage {name}\n\nimport (\n\t\"context\"\n\t\"errors\"\n\t\"reflect\"\n\n"
        );
        line!(out, "\t\"{PULUMI_SDK}/go/pulumi\"\n\n\t\"{}/internal\"", sdk.import_path);
        let others = self.others.into_inner();
        for &other in &others {
            let folder = sdk.layout.modules[other].path.iter().flat_map(|part| ["/", part]);
            line!(
                out,
                "\t{} \"{}{}\"",
                sdk.alias(other),
                sdk.import_path,
                folder.collect::<String>()
            );
        }
        // Not every file uses each of the usual imports.
        line!(
            out,
            ")\n\nvar _, _, _, _, _ = context.Background, errors.New, reflect.TypeOf, pulumi.ToOutput, internal.PackageRef"
        );
        out + &body
    }
}
