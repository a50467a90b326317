//! The SDK for TypeScript and JavaScript: declarations, and a small script for each module.
//! Nothing needs compiling.

mod declarations;
mod script;
mod types;

use serde_json::json;

use crate::layout::{Layout, Module, Names};
use crate::model::Package;
use crate::names::{Scope, camel, pascal};
use crate::text::{NOTICE, pretty, quote};
use crate::{Files, Import};

const RUNTIME: &str = include_str!("../../runtime/_sdk.js");

/// The first release with all that the runtime calls.
const SDK_VERSIONS: &str = "^3.247.0";

const KEYWORDS: &str = "await break case catch class const continue debugger default delete do \
    else enum export extends false finally for function if implements import in instanceof \
    interface let new null package private protected public return static super switch this throw \
    true try typeof var void while with yield eval arguments undefined";

/// What generated files use, and no definition may hide.
const IN_USE: &str = "Promise Record types index node_modules";

struct Sdk<'a> {
    package: &'a Package,
    layout: Layout,
    names: Names,
    /// The names of the package's settings.
    settings: Vec<String>,
}

pub(crate) fn import(package: &Package) -> Import {
    let name = package.language.nodejs.package_name.clone().unwrap_or_else(|| {
        format!("@{}/{}", package.namespace.as_deref().unwrap_or("pulumi"), package.name)
    });
    let binding = Scope::new(KEYWORDS).claim(&camel(&package.name));
    Import { statement: format!("import * as {binding} from {};", quote(&name)), package: name }
}

pub(crate) fn generate(package: &Package) -> Files {
    let sdk = Sdk::new(package);
    let mut files = Files::new();
    let mut add = |path: String, text: String| files.insert(path, format!("// {NOTICE}\n{text}"));
    for module in &sdk.layout.modules {
        let folder = module.prefix("/");
        add(format!("{folder}index.d.ts"), sdk.declarations(module));
        add(format!("{folder}index.js"), sdk.script(module));
    }
    for (name, declarations, script) in sdk.type_modules() {
        add(format!("types/{name}.d.ts"), declarations);
        add(format!("types/{name}.js"), script);
    }
    add("_sdk.js".to_owned(), RUNTIME.to_owned());
    add("_defaults.js".to_owned(), sdk.object_defaults());
    let declarations: Vec<&String> = files.keys().filter(|path| path.ends_with(".d.ts")).collect();
    let tsconfig = json!({
        "compilerOptions": {"strict": true, "noEmit": true, "target": "es2022", "module": "nodenext"},
        "files": declarations,
    });
    let manifest = json!({
        "name": import(package).package,
        "version": package.version().unwrap_or("0.0.0"),
        "description": package.docs.description,
        "type": "commonjs",
        "main": "index.js",
        "types": "index.d.ts",
        "peerDependencies": {"@pulumi/pulumi": SDK_VERSIONS},
        "pulumi": package.plugin_manifest(),
    });
    files.insert("tsconfig.json".to_owned(), pretty(&tsconfig));
    files.insert("package.json".to_owned(), pretty(&manifest));
    files
}

impl<'a> Sdk<'a> {
    fn new(package: &'a Package) -> Self {
        let reserved = format!("{KEYWORDS} {IN_USE}");
        let layout = Layout::new(package, &package.language.nodejs, &reserved, camel);
        let (mut names, mut settings) = (Names::blank(package), Vec::new());
        for module in &layout.modules {
            let mut scope = Scope::new(&reserved);
            module.children.values().for_each(|child| scope.reserve(child));
            for &index in &module.resources {
                let name = pascal(&package.resources[index].header.name);
                names.resources[index] =
                    scope.claim_family(&name, "Resource", &["{}", "{}Args", "{}State"]);
            }
            for &index in &module.enums {
                let name = pascal(&package.enums[index].header.name);
                names.enums[index] = scope.claim_family(&name, "Enum", &["{}"]);
            }
            for &index in &module.functions {
                let name = camel(&package.functions[index].header.name);
                let name = scope.claim_family(&name, "_", &["{}", "{}Output"]);
                names.functions[index] = name;
            }
            let mut types = Scope::new(IN_USE);
            for &index in &module.objects {
                let name = pascal(&package.objects[index].header.name);
                names.objects[index] = types.claim_family(&name, "Type", &["{}", "{}Args"]);
            }
            if module.has_config {
                settings.extend(package.config.iter().map(|key| scope.claim(&camel(&key.name))));
            }
        }
        Sdk { package, layout, names, settings }
    }

    fn lifts_results(&self) -> bool {
        self.package.language.nodejs.lift_single_value_method_returns
    }
}

/// The relative path from a module's folder to the SDK's.
fn root_from(module: &Module) -> String {
    if module.path.is_empty() { "./".to_owned() } else { "../".repeat(module.path.len()) }
}
