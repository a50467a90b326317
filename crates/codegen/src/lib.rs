//! Typed SDKs, reference docs and an editor schema from a Pulumi package schema.
//!
//! A schema comes from outside. Its names become identifiers only through `names`, and its text
//! enters a file only through `text`.

/// Appends a formatted line.
macro_rules! line {
    ($out:expr) => { $out.push('\n') };
    ($out:expr, $($format:tt)*) => {{
        $out.push_str(&format!($($format)*));
        $out.push('\n');
    }};
}

mod bind;
mod editor;
mod go;
mod info;
mod layout;
mod markdown;
mod model;
mod names;
mod node;
mod python;
mod spec;
mod text;

use std::collections::BTreeMap;

pub use info::Topic;
pub use model::Package;

/// Contents by relative path. No path leaves its folder.
pub type Files = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    Node,
    Python,
    Go,
    /// Reference docs.
    Markdown,
    /// A JSON Schema with which editors complete YAML programs.
    Editor,
}

/// How a program refers to an SDK.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Import {
    /// What a package manager calls it: the npm package, the Python distribution or the Go module.
    pub package: String,
    /// A statement that imports it.
    pub statement: String,
}

impl Package {
    pub fn generate(&self, target: Target) -> Files {
        match target {
            Target::Node => node::generate(self),
            Target::Python => python::generate(self),
            Target::Go => go::generate(self),
            Target::Markdown => markdown::generate(self),
            Target::Editor => editor::generate(self),
        }
    }

    /// `None` for what is not an SDK.
    pub fn import(&self, target: Target) -> Option<Import> {
        match target {
            Target::Node => Some(node::import(self)),
            Target::Python => Some(python::import(self)),
            Target::Go => Some(go::import(self)),
            Target::Markdown | Target::Editor => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMA: &str = r##"{"name": "a", "version": "2.0.0", "meta": {"moduleFormat": "(.*)"},
    "language": {"go": {"importBasePath": "h.test/a/sdk", "modulePath": "h.test/a"}},
    "config": {"variables": {"k": {"type": "integer", "default": 1}}},
    "types": {
        "a:m/n:E": {"type": "string", "enum": [{"value": "é"}, {"value": "1"}]},
        "a:m:T": {"required": ["t"], "properties": {"t": {"$ref": "#/types/a:m:T"}}}},
    "resources": {"a:index:R": {"methods": {"f": "a:index:R/f"}, "description": "`b` */",
        "inputProperties": {"l": {"type": "array", "items": {"$ref": "#/types/a:m/n:E"}}}}},
    "functions": {"a:index:R/f": {}, "a:m:getX": {"outputs": {"oneOf": [{"type": "number"}]}}}}"##;

    #[test]
    fn fuzzed_schemas_are_refused_or_give_files_inside_the_folder() {
        plumb_fuzz::text(3000, &[SCHEMA], |text| {
            let Ok(package) = Package::parse(text, None) else { return false };
            for target in
                [Target::Node, Target::Python, Target::Go, Target::Markdown, Target::Editor]
            {
                for path in package.generate(target).keys() {
                    let is_inside =
                        !path.starts_with('/') && path.split('/').all(|part| part != "..");
                    assert!(is_inside, "{path}");
                }
            }
            package.info(&Topic::default()).is_ok()
        });
    }
}
