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
    Ok(uuid::Builder::from_random_bytes(bytes()?).into_uuid().to_string())
}
