//! Values to and from the bytes of protobuf's `Struct` and `Value`, with no message tree between.

mod decode;
mod encode;
mod special;
#[cfg(test)]
mod tests;
pub mod values;

use plumb_diag::Diagnostic;
use plumb_value::{PropertyPath, Segment};

pub use decode::{decode_properties, decode_value};
pub use encode::{Encoding, Unknowns};

/// The most that Pulumi and its libraries send or accept in one message.
pub const MAX_MESSAGE_BYTES: usize = 400 << 20;

/// Levels of lists and objects; the wrapper of a secret or an asset is one too. Well below what a
/// checkpoint holds, so that a reply can still be stored once secret marks have been added to it.
const MAX_DEPTH: usize = 200;

/// Field numbers of `google.protobuf.Value`.
mod field {
    pub const NULL: u32 = 1;
    pub const NUMBER: u32 = 2;
    pub const STRING: u32 = 3;
    pub const BOOL: u32 = 4;
    pub const STRUCT: u32 = 5;
    pub const LIST: u32 = 6;
    /// The repeated field of a `Struct` or a `ListValue`.
    pub const MEMBER: u32 = 1;
    pub const ENTRY_KEY: u32 = 1;
    pub const ENTRY_VALUE: u32 = 2;
}

/// The special values that a peer understands. It gets the others in their bare form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accepts {
    pub secrets: bool,
    pub resources: bool,
    pub outputs: bool,
    pub byte_strings: bool,
}

/// Why a value cannot travel. The text never quotes the value, which may be secret.
#[derive(Debug, PartialEq, Eq)]
pub struct WireError {
    /// Innermost first, as it is collected on the way out.
    reversed_path: Vec<Segment>,
    cause: String,
    hint: Option<&'static str>,
}

impl WireError {
    fn new(cause: impl Into<String>) -> Self {
        WireError { reversed_path: Vec::new(), cause: cause.into(), hint: None }
    }

    fn too_deep() -> Self {
        WireError::new(format!("is nested more than {MAX_DEPTH} levels deep"))
    }

    fn with_hint(self, hint: &'static str) -> Self {
        WireError { hint: Some(hint), ..self }
    }

    fn inside(mut self, segment: Segment) -> Self {
        self.reversed_path.push(segment);
        self
    }

    /// Keys inside a secret are secret too.
    fn concealed(mut self) -> Self {
        self.reversed_path.clear();
        self
    }

    fn path(&self) -> PropertyPath {
        const SHOWN: usize = 16;
        PropertyPath(self.reversed_path.iter().rev().take(SHOWN).cloned().collect())
    }
}

impl std::fmt::Display for WireError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.reversed_path.is_empty() {
            write!(f, "the value {}", self.cause)
        } else {
            write!(f, "`{}` {}", self.path(), self.cause)
        }
    }
}

impl From<WireError> for Diagnostic {
    fn from(error: WireError) -> Self {
        let mut diagnostic = Diagnostic::error(error.to_string()).for_path(error.path());
        diagnostic.hint = error.hint.map(str::to_owned);
        diagnostic
    }
}

impl From<WireError> for plumb_model::ProviderError {
    fn from(error: WireError) -> Self {
        Diagnostic::from(error).into()
    }
}
