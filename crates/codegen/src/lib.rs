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
