//! Property maps to and from protobuf's `Struct`, for the hosts of other plugins.

use plumb_diag::Diagnostic;
use plumb_value::PropertyMap;
use prost::bytes::Bytes;

use super::{Accepts, Encoding, decode_properties};

/// Keeps secrets, unknowns and resource references.
pub fn encode(properties: &PropertyMap) -> Result<Option<Bytes>, Diagnostic> {
    let accepts = Accepts { secrets: true, resources: true, ..Accepts::default() };
    Ok(Encoding::new(accepts).properties(properties)?)
}

/// An absent `Struct` is empty.
pub fn decode(bytes: Option<&[u8]>) -> Result<PropertyMap, Diagnostic> {
    Ok(decode_properties(bytes)?)
}
