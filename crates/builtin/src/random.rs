//! Bytes and IDs from the system's generator.

use plumb_diag::Diagnostic;

pub(crate) fn bytes<const N: usize>() -> Result<[u8; N], Diagnostic> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|_| Diagnostic::error("the system gave no random bytes"))?;
    Ok(bytes)
}

/// A version 4 UUID.
pub(crate) fn id() -> Result<String, Diagnostic> {
    let mut bytes = bytes::<16>()?;
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-"))
}
