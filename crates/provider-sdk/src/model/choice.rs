//! Closed lists of strings.

use plumb_value::Value;

use crate::{Error, Result};

/// An enum whose variants users write as strings. Derive it.
pub trait Choice: Sized {
    #[doc(hidden)]
    const SPELLINGS: &'static [Spelling];

    #[doc(hidden)]
    fn position(&self) -> usize;

    #[doc(hidden)]
    fn at(position: usize) -> Option<Self>;

    /// What users write.
    fn name(&self) -> &'static str {
        Self::SPELLINGS[self.position()].name()
    }

    /// What the service calls it.
    fn wire(&self) -> &'static str {
        Self::SPELLINGS[self.position()].wire
    }

    /// The variant's discriminant, for a service that speaks binary protobuf.
    fn number(&self) -> i32 {
        Self::SPELLINGS[self.position()].number
    }

    fn from_wire(wire: &str) -> Option<Self> {
        Self::at(Self::SPELLINGS.iter().position(|spelling| spelling.wire == wire)?)
    }

    fn from_number(number: i32) -> Option<Self> {
        Self::at(Self::SPELLINGS.iter().position(|spelling| spelling.number == number)?)
    }
}

/// The ways to write one variant.
#[derive(Debug)]
pub struct Spelling {
    /// The usual one, then its aliases.
    pub(crate) names: &'static [&'static str],
    pub(crate) wire: &'static str,
    pub(crate) number: i32,
}

impl Spelling {
    pub const fn new(names: &'static [&'static str], wire: &'static str, number: i32) -> Self {
        Spelling { names, wire, number }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.names.first().unwrap_or(&self.wire)
    }

    pub(crate) fn find(all: &[Spelling], value: &Value) -> Option<usize> {
        let name = value.as_str()?;
        all.iter().position(|spelling| spelling.names.contains(&name))
    }

    pub(crate) fn accepted(all: &[Spelling]) -> impl Iterator<Item = &'static str> {
        all.iter().flat_map(|spelling| spelling.names).copied()
    }

    /// Such as "`a`, `b`".
    pub(crate) fn listed(all: &[Spelling]) -> String {
        Spelling::accepted(all).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
    }
}

pub fn decode_choice<T: Choice>(value: &Value) -> Result<T> {
    let expected = || Error::new(format!("expected one of {}", Spelling::listed(T::SPELLINGS)));
    Spelling::find(T::SPELLINGS, value).and_then(T::at).ok_or_else(expected)
}
