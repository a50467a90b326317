//! Providers' schemas on disk, by the hash of the binary.
//!
//! ```text
//! v1/binaries/HASH-OF-PATH   the file's device, inode, size and times, then its hash
//! v1/schemas/HASH            a checksum, then the encoded `Offerings`
//! ```
//!
//! A file is renamed into place whole, and one that fails its checksum counts as missing. So runs
//! need no lock, and nothing that happens to the cache is an error.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use aws_lc_rs::digest::{Context, SHA256, SHA256_OUTPUT_LEN, digest};
use prost::Message;

use crate::offerings::Offerings;

const FORMAT: &str = "v1";
const CHUNK: usize = 1 << 20;

/// The place in the cache of one binary's schemas.
pub(crate) struct Slot {
    binary: PathBuf,
    stamp: String,
    hash: String,
    file: PathBuf,
}

impl Slot {
    /// Reads the whole binary unless it is as it was last time. `None` for a script, whose hash
    /// says nothing about the provider that it starts.
    pub(crate) fn of(cache: &Path, binary: &Path) -> Option<Slot> {
        let (cache, binary) = (cache.join(FORMAT), binary.canonicalize().ok()?);
        let mut file = File::open(&binary).ok()?;
        let stamp = stamp(&file.metadata().ok()?);
        let path_hash = hex::encode(digest(&SHA256, binary.as_os_str().as_encoded_bytes()));
        let note = cache.join("binaries").join(path_hash);
        let hash = match remembered_hash(&note, &stamp) {
            Some(hash) => hash,
            None => {
                let hash = hash_of_program(&mut file)?;
                _ = replace(&note, &[stamp.as_bytes(), hash.as_bytes()]);
                hash
            }
        };
        Some(Slot { binary, stamp, file: cache.join("schemas").join(&hash), hash })
    }

    pub(crate) fn load(&self) -> Option<Offerings> {
        let content = fs::read(&self.file).ok()?;
        let (sum, body) = content.split_at_checked(SHA256_OUTPUT_LEN)?;
        (sum == self.checksum(body).as_ref()).then(|| Offerings::decode(body).ok())?
    }

    pub(crate) fn save(&self, offerings: &Offerings) {
        // Had the binary been replaced since it was hashed, these might be another's schemas.
        if fs::metadata(&self.binary).is_ok_and(|now| stamp(&now) == self.stamp) {
            let body = offerings.encode_to_vec();
            _ = replace(&self.file, &[self.checksum(&body).as_ref(), &body]);
        }
    }

    /// It covers the binary's hash too, so a file under the wrong name fails it.
    fn checksum(&self, body: &[u8]) -> aws_lc_rs::digest::Digest {
        let mut context = Context::new(&SHA256);
        context.update(self.hash.as_bytes());
        context.update(body);
        context.finish()
    }
}

/// The change time is there because a copy can keep the modification time.
fn stamp(file: &Metadata) -> String {
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    let times = times.map(|time| time.to_string()).join(" ");
    format!("{} {} {} {times} ", file.dev(), file.ino(), file.size())
}

fn remembered_hash(note: &Path, stamp: &str) -> Option<String> {
    let text = fs::read_to_string(note).ok()?;
    let bytes = hex::decode(text.strip_prefix(stamp)?).ok()?;
    (bytes.len() == SHA256_OUTPUT_LEN).then(|| hex::encode(bytes))
}

fn hash_of_program(file: &mut File) -> Option<String> {
    let (mut context, mut chunk) = (Context::new(&SHA256), vec![0; CHUNK]);
    let mut length = file.read(&mut chunk).ok()?;
    if chunk.starts_with(b"#!") {
        return None;
    }
    while length > 0 {
        context.update(&chunk[..length]);
        length = file.read(&mut chunk).ok()?;
    }
    Some(hex::encode(context.finish()))
}

fn replace(path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    parts.iter().try_for_each(|part| draft.write_all(part))?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
