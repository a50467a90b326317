//! The rest of a long stream, parked on disk until its length is known.
//!
//! A piped state may hold secrets in the clear, so it is encrypted with a key that only this
//! process has.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

const CHUNK_BYTES: u64 = if cfg!(test) { 512 } else { 1 << 20 };

pub(crate) struct Spool {
    file: File,
    key: LessSafeKey,
    length: u64,
}

impl Spool {
    pub(crate) fn fill(source: &mut impl Read) -> io::Result<Self> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let key = LessSafeKey::new(UnboundKey::new(&AES_256_GCM, &secret).map_err(unusable)?);
        let mut spool = Spool { file: tempfile::tempfile().map_err(no_room)?, key, length: 0 };
        let mut chunk = Vec::new();
        for number in 0.. {
            chunk.clear();
            let length = source.take(CHUNK_BYTES).read_to_end(&mut chunk)? as u64;
            spool.length += length;
            (spool.key.seal_in_place_append_tag(nonce(number), Aad::empty(), &mut chunk))
                .map_err(unusable)?;
            spool.file.write_all(&chunk).map_err(no_room)?;
            if length < CHUNK_BYTES {
                break;
            }
        }
        Ok(spool)
    }

    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    pub(crate) fn append_to(mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        bytes.try_reserve_exact(usize::try_from(self.length).unwrap_or(usize::MAX))?;
        self.file.rewind()?;
        let mut chunk = Vec::new();
        for number in 0..=self.length / CHUNK_BYTES {
            chunk.clear();
            let sealed_bytes = CHUNK_BYTES + AES_256_GCM.tag_len() as u64;
            (&self.file).take(sealed_bytes).read_to_end(&mut chunk)?;
            let opened = self.key.open_in_place(nonce(number), Aad::empty(), &mut chunk);
            bytes.extend_from_slice(opened.map_err(unusable)?);
        }
        Ok(())
    }
}

fn nonce(chunk_number: u64) -> Nonce {
    let mut bytes = [0; NONCE_LEN];
    bytes[..8].copy_from_slice(&chunk_number.to_le_bytes());
    Nonce::assume_unique_for_key(bytes)
}

fn unusable(_: aws_lc_rs::error::Unspecified) -> io::Error {
    io::Error::other("the temporary copy of a long input is damaged")
}

fn no_room(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot keep a long input in the temporary folder: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_disk_never_holds_the_text() {
        let mut spool = Spool::fill(&mut "quince-88 ".repeat(200).as_bytes()).unwrap();
        let mut stored = Vec::new();
        spool.file.rewind().unwrap();
        spool.file.read_to_end(&mut stored).unwrap();
        assert!(stored.len() > 2000 && !String::from_utf8_lossy(&stored).contains("quince"));
    }
}
