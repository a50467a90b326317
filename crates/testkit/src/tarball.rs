//! Building `.tar.gz` archives, malformed ones included.

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};

/// An archive under construction. Names are written as given, with no check, up to 100 bytes.
#[must_use]
pub struct Tarball(Builder<GzEncoder<Vec<u8>>>);

impl Default for Tarball {
    fn default() -> Self {
        Tarball(Builder::new(GzEncoder::new(Vec::new(), Compression::fast())))
    }
}

impl Tarball {
    pub fn new() -> Self {
        Tarball::default()
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.entry(EntryType::Regular, name, "", 0o644, content.as_ref())
    }

    pub fn executable(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.entry(EntryType::Regular, name, "", 0o755, content.as_ref())
    }

    pub fn folder(self, name: &str) -> Self {
        self.entry(EntryType::Directory, name, "", 0o755, &[])
    }

    pub fn symlink(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Symlink, name, target, 0o777, &[])
    }

    pub fn hard_link(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Link, name, target, 0o644, &[])
    }

    pub fn fifo(self, name: &str) -> Self {
        self.entry(EntryType::Fifo, name, "", 0o644, &[])
    }

    /// Ends the archive with the header of a file of `size` bytes, and none of its content.
    pub fn claiming(mut self, name: &str, size: u64) -> Vec<u8> {
        let mut header = Header::new_gnu();
        header.set_size(size);
        header.set_mode(0o644);
        self.0.append_data(&mut header, name, std::io::empty()).expect("write to memory");
        self.finish()
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.into_inner().and_then(GzEncoder::finish).expect("write to memory")
    }

    fn entry(
        mut self,
        kind: EntryType,
        name: &str,
        target: &str,
        mode: u32,
        content: &[u8],
    ) -> Self {
        let mut header = Header::new_gnu();
        let raw = header.as_old_mut();
        raw.name[..name.len()].copy_from_slice(name.as_bytes());
        raw.linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(content.len() as u64);
        header.set_cksum();
        self.0.append(&header, content).expect("write to memory");
        self
    }
}
