//! Sorts a package's definitions into the folders of one language.

use std::collections::BTreeMap;

use crate::model::{Header, Package};
use crate::names::Scope;
use crate::spec::LanguageOptions;

/// The module that holds the package's settings.
const CONFIG: &str = "config";

/// A folder. Its definitions are indexes into the package's.
#[derive(Default)]
pub(crate) struct Module {
    pub path: Vec<String>,
    /// Folder names, by the schema's spelling.
    pub children: BTreeMap<String, String>,
    pub resources: Vec<usize>,
    pub functions: Vec<usize>,
    pub objects: Vec<usize>,
    pub enums: Vec<usize>,
    pub has_config: bool,
    /// The names of its folders, and those that the language keeps for itself.
    pub files: Scope,
}

pub(crate) struct Layout {
    /// The root comes first.
    pub modules: Vec<Module>,
    by_name: BTreeMap<String, usize>,
}

impl Layout {
    pub fn new(
        package: &Package,
        options: &LanguageOptions,
        reserved: &str,
        spell: fn(&str) -> String,
    ) -> Self {
        let empty = |path| Module { path, files: Scope::of_files(reserved), ..Module::default() };
        let mut layout = Layout { modules: vec![empty(Vec::new())], by_name: BTreeMap::new() };
        let mut by_path = BTreeMap::new();
        let mut place = |name: &str| {
            let renamed = options.module_to_package.as_ref().and_then(|names| names.get(name));
            let mut at = 0;
            for part in
                renamed.map_or(name, String::as_str).split('/').filter(|part| !part.is_empty())
            {
                at = *by_path.entry((at, part.to_owned())).or_insert_with(|| {
                    let parent = &mut layout.modules[at];
                    let folder = parent.files.claim(&spell(part));
                    parent.children.insert(part.to_owned(), folder.clone());
                    let path = parent.path.iter().cloned().chain([folder]).collect();
                    layout.modules.push(empty(path));
                    layout.modules.len() - 1
                });
            }
            layout.by_name.insert(name.to_owned(), at);
        };
        let headers = (package.resources.iter().map(|resource| &resource.header))
            .chain(package.functions.iter().map(|function| &function.header))
            .chain(package.objects.iter().map(|object| &object.header))
            .chain(package.enums.iter().map(|enumeration| &enumeration.header));
        let config = (!package.config.is_empty()).then_some(CONFIG);
        config.into_iter().chain(headers.map(|header| &*header.module)).for_each(&mut place);
        layout.fill(package);
        layout
    }

    fn fill(&mut self, package: &Package) {
        for (index, resource) in package.resources.iter().enumerate() {
            self.module_mut(&resource.header.module).resources.push(index);
        }
        for (index, function) in package.functions.iter().enumerate() {
            self.module_mut(&function.header.module).functions.push(index);
        }
        for (index, object) in package.objects.iter().enumerate() {
            self.module_mut(&object.header.module).objects.push(index);
        }
        for (index, enumeration) in package.enums.iter().enumerate() {
            self.module_mut(&enumeration.header.module).enums.push(index);
        }
        if !package.config.is_empty() {
            self.module_mut(CONFIG).has_config = true;
        }
    }

    fn module_mut(&mut self, name: &str) -> &mut Module {
        &mut self.modules[self.by_name[name]]
    }

    pub fn index_of(&self, header: &Header) -> usize {
        self.by_name[&header.module]
    }

    pub fn module_of(&self, header: &Header) -> &Module {
        &self.modules[self.index_of(header)]
    }

    /// A definition's name, after those of its folders.
    pub fn dotted(&self, header: &Header, name: &str) -> String {
        self.module_of(header).prefix(".") + name
    }
}

impl Module {
    /// Its path, with `separator` after each part.
    pub fn prefix(&self, separator: &str) -> String {
        self.path.iter().flat_map(|part| [part, separator]).collect()
    }
}

/// What a language calls each of a package's definitions.
pub(crate) struct Names {
    pub resources: Vec<String>,
    pub functions: Vec<String>,
    pub objects: Vec<String>,
    pub enums: Vec<String>,
}

impl Names {
    pub fn blank(package: &Package) -> Self {
        let blank = |count| vec![String::new(); count];
        Names {
            resources: blank(package.resources.len()),
            functions: blank(package.functions.len()),
            objects: blank(package.objects.len()),
            enums: blank(package.enums.len()),
        }
    }
}
