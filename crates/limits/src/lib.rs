//! Reads files, streams and archives within the sizes that `docs/limits.md` states.
//!
//! Input past a limit is refused without being held in memory, with an error of the kind
//! [`io::ErrorKind::InvalidData`].

mod archive;
mod spool;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::spool::Spool;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
/// The most that is held of an input whose length is not known yet.
const HELD_BYTES: u64 = if cfg!(test) { 1000 } else { 256 * MIB };

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    bytes: u64,
    of: &'static str,
}

impl Limit {
    /// Anything that people write: a project, a program, configuration, a list.
    pub const SETTINGS: Limit = Limit::new(128 * MIB, "a program or a settings file");
    pub const STATE: Limit = Limit::new(2 * GIB, "a state or a saved plan");
    pub const PROGRAM_INPUT: Limit = Limit::new(2 * GIB, "a file that a program reads");
    /// The largest plugins unpack to about 1 GiB.
    pub const ARCHIVE: Limit = Limit::new(8 * GIB, "an archive");

    /// `of` has its article: "a state".
    pub const fn new(bytes: u64, of: &'static str) -> Self {
        Limit { bytes, of }
    }

    pub const fn bytes(self) -> u64 {
        self.bytes
    }

    /// Fails if `length` bytes are too many. Here and below, `name` starts the message.
    pub fn admit(self, name: &str, length: u64) -> io::Result<()> {
        let size = match self.bytes {
            bytes if length <= bytes => return Ok(()),
            bytes if bytes % GIB == 0 => format!("{} GiB", bytes / GIB),
            bytes if bytes % MIB == 0 => format!("{} MiB", bytes / MIB),
            bytes => format!("{bytes} bytes"),
        };
        let message = format!("{name} is larger than {size}, the limit for {}", self.of);
        Err(io::Error::new(io::ErrorKind::InvalidData, message))
    }

    /// A file, a pipe or a device. Every error names the path.
    pub fn read(self, path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        let (file, path) = fs_err::File::open(path.as_ref())?.into_parts();
        let name = path.display().to_string();
        self.read_open(&name, file).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => error,
            kind => io::Error::new(kind, format!("cannot read {name}: {error}")),
        })
    }

    pub fn read_open(self, name: &str, file: File) -> io::Result<Vec<u8>> {
        // It is 0 for a pipe or a device.
        let expected = file.metadata()?.len();
        self.admit(name, expected)?;
        let held = expected.saturating_add(1).max(HELD_BYTES);
        let mut source = file.take(self.bytes + 1);
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(usize::try_from(expected).unwrap_or(usize::MAX))?;
        let mut length = source.by_ref().take(held).read_to_end(&mut bytes)? as u64;
        self.admit(name, length)?;
        if length == held {
            let spool = Spool::fill(&mut source)?;
            length += spool.length();
            self.admit(name, length)?;
            spool.append_to(&mut bytes)?;
        }
        Ok(bytes)
    }

    /// What `unpack` writes. A large result is only measured at first, so it may be called twice.
    pub fn expand(
        self,
        name: &str,
        mut unpack: impl FnMut(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Vec<u8>> {
        let mut measure = Measure { limit: self, name, length: 0, held: Vec::new() };
        unpack(&mut measure)?;
        if measure.length <= HELD_BYTES {
            return Ok(measure.held);
        }
        let mut bytes = measure.held;
        bytes.clear();
        bytes.try_reserve_exact(usize::try_from(measure.length).unwrap_or(usize::MAX))?;
        unpack(&mut bytes)?;
        Ok(bytes)
    }
}

/// Counts what is written, and keeps it while it is little.
struct Measure<'a> {
    limit: Limit,
    name: &'a str,
    length: u64,
    held: Vec<u8>,
}

impl Write for Measure<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.length += bytes.len() as u64;
        self.limit.admit(self.name, self.length)?;
        if self.length <= HELD_BYTES {
            self.held.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::OwnedFd;

    use super::*;

    const LIMIT: Limit = Limit::new(5000, "a test");

    fn from_pipe(content: &[u8]) -> io::Result<Vec<u8>> {
        let (reader, mut writer) = io::pipe()?;
        std::thread::scope(|scope| {
            scope.spawn(move || writer.write_all(content));
            LIMIT.read_open("it", OwnedFd::from(reader).into())
        })
    }

    fn from_file(content: &[u8]) -> io::Result<Vec<u8>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, content)?;
        LIMIT.read(&file)
    }

    fn expanded(content: &[u8]) -> io::Result<Vec<u8>> {
        LIMIT.expand("it", |out| content.chunks(300).try_for_each(|chunk| out.write_all(chunk)))
    }

    #[test]
    fn every_source_is_read_whole_up_to_the_limit_and_refused_one_byte_past_it() {
        let content: Vec<u8> = (0..=5000_u32).map(|n| (n % 251) as u8).collect();
        for read in [from_pipe, from_file, expanded] {
            for length in [0, 1, 999, 1000, 1001, 1512, 4999, 5000] {
                assert_eq!(read(&content[..length]).unwrap(), content[..length], "{length}");
            }
            let message = read(&content).unwrap_err().to_string();
            assert!(message.ends_with(" is larger than 5000 bytes, the limit for a test"));
        }
    }

    #[test]
    fn an_endless_device_is_refused_and_other_errors_keep_their_kind_and_path() {
        assert_eq!(LIMIT.read("/dev/zero").unwrap_err().kind(), io::ErrorKind::InvalidData);
        let folder = tempfile::tempdir().unwrap();
        let missing = LIMIT.read(folder.path().join("missing")).unwrap_err();
        assert_eq!(missing.kind(), io::ErrorKind::NotFound);
        let message = Limit::SETTINGS.read(&folder).unwrap_err().to_string();
        assert!(message.contains(&*folder.path().to_string_lossy()), "{message}");
    }
}
