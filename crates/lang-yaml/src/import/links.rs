//! What ties the resources of a written program to each other and to the stack's configuration.

use std::collections::BTreeMap;

use plumb_diag::Diagnostics;
use plumb_schema::Type;
use plumb_value::{PropertyMap, PropertyPath, Segment, Urn, Value};
use plumb_yaml::Data;

use super::{Site, Writer};

/// A part of a value.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Piece {
    Text(String),
    /// Of a resource in the same program.
    Output {
        urn: Urn,
        path: PropertyPath,
        is_secret: bool,
    },
    /// A key with its namespace.
    Config(String),
}

/// What to write in place of the values at these paths.
pub type Expressions = BTreeMap<PropertyPath, Vec<Piece>>;

#[derive(Default)]
#[non_exhaustive]
pub struct ResourceLinks {
    pub expressions: Expressions,
    /// Beyond the resources that it refers to.
    pub depends_on: Vec<Urn>,
    pub creates_first: bool,
}

#[derive(Default)]
#[non_exhaustive]
pub struct Links {
    pub resources: BTreeMap<Urn, ResourceLinks>,
    pub outputs: PropertyMap,
    pub output_expressions: Expressions,
    /// Config keys that are in use, without their namespace.
    pub reserved: Vec<String>,
}

#[non_exhaustive]
pub struct LinkedProgram {
    pub text: String,
    pub notes: Diagnostics,
    /// The program runs once these are in the stack's configuration.
    pub secrets: Vec<ConfigSecret>,
}

#[non_exhaustive]
pub struct ConfigSecret {
    /// Without the project's namespace.
    pub key: String,
    pub value: Value,
    /// How to set it by hand.
    pub instruction: plumb_diag::Diagnostic,
}

impl Writer {
    /// The value at `site`, if there are references at or below it. No text of a secret is written:
    /// what lies between its references is read from config too.
    pub(super) fn linked(
        &mut self,
        value: &Value,
        is_secret: bool,
        site: &Site<'_>,
    ) -> Option<Data> {
        let (path, pieces) = site.expressions.range(&site.path..).next()?;
        let as_secret = |data| Data::map([("fn::secret", data)]);
        if *path != site.path {
            if !(is_secret && site.path.contains(path)) {
                return None;
            }
            let mut parts = value.reveal().clone();
            parts.for_each_child_mut(|part| *part = std::mem::take(part).into_secret());
            return self.value(&parts, &Type::Any, site).map(as_secret);
        }
        let text = pieces.iter().map(|piece| self.piece(piece, is_secret, site)).collect();
        let is_plain = |piece: &Piece| matches!(piece, Piece::Output { is_secret: false, .. });
        let lost_its_mark = is_secret && pieces.iter().all(is_plain);
        Some(if lost_its_mark { as_secret(Data::String(text)) } else { Data::String(text) })
    }

    fn piece(&mut self, piece: &Piece, is_secret: bool, site: &Site<'_>) -> String {
        match piece {
            Piece::Text(text) if is_secret => {
                access(&self.secret_key(&text.as_str().into(), site), &[])
            }
            Piece::Text(text) => text.replace('$', "$$"),
            Piece::Output { urn, path, .. } => access(&self.key_of(urn), &path.0),
            Piece::Config(key) => access(key, &[]),
        }
    }
}

/// `${name.path}`.
pub(super) fn access(name: &str, path: &[Segment]) -> String {
    let quoted = |key: &str| format!("[\"{}\"]", key.replace('"', "\\\""));
    let is_bare = |key: &str| !key.is_empty() && !key.contains(['.', '[', '}']);
    let step = |segment: &Segment| match segment {
        Segment::Key(key) if is_bare(key) => format!(".{key}"),
        Segment::Key(key) => quoted(key),
        other => PropertyPath(vec![other.clone()]).to_string(),
    };
    let root = if is_bare(name) { name.to_owned() } else { quoted(name) };
    format!("${{{root}{}}}", path.iter().map(step).collect::<String>())
}
