//! Checking an archive against its SHA-256.

use std::io::{self, Read};

use aws_lc_rs::digest::{Context, SHA256};
use plumb_diag::Diagnostic;

use crate::plugin::{Plugin, platform};
use crate::settings::{Event, Settings};

pub(crate) struct Checksum([u8; 32]);

impl Checksum {
    /// The one that `plugin` has for this machine.
    pub(crate) fn of(plugin: &Plugin, settings: &Settings) -> Result<Option<Self>, Diagnostic> {
        let platform = platform();
        let Some(text) = plugin.checksums.get(&platform) else {
            if !plugin.checksums.is_empty() {
                let message =
                    format!("the {plugin} has no checksum for {platform}, so none is checked");
                settings.emit(Event::Notice(Diagnostic::warning(message)));
            }
            return Ok(None);
        };
        let mut digest = [0; 32];
        hex::decode_to_slice(text, &mut digest).map_err(|_| {
            Diagnostic::error(format!("the checksum `{text}` of the {plugin} is not a SHA-256"))
                .with_hint("a SHA-256 is 64 hexadecimal digits")
        })?;
        Ok(Some(Checksum(digest)))
    }

    pub(crate) fn verify(&self, content: &mut impl Read) -> io::Result<()> {
        let actual = sha256(content)?;
        if actual == self.0 {
            return Ok(());
        }
        let (expected, actual) = (hex::encode(self.0), hex::encode(actual));
        Err(io::Error::other(format!("invalid checksum, expected {expected}, actual {actual}")))
    }
}

/// Of all that is left to read.
pub fn sha256(mut content: impl Read) -> io::Result<[u8; 32]> {
    let (mut context, mut buffer) = (Context::new(&SHA256), vec![0; 1 << 16]);
    while let count @ 1.. = content.read(&mut buffer)? {
        context.update(&buffer[..count]);
    }
    let mut digest = [0; 32];
    digest.copy_from_slice(context.finish().as_ref());
    Ok(digest)
}
