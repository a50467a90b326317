//! Walks a tar archive, and refuses a large one from its headers, before it is unpacked.

use std::cell::Cell;
use std::io::{self, Read};

use crate::{Limit, MIB};

const MOST_ENTRIES: usize = 1_000_000;
/// The library holds an entry's long name and attributes in memory, whatever size they claim.
const HEADER: Limit = Limit::new(MIB, "the name and attributes of an archive's entry");

/// Fails once more is read than the current entry and the next header can have.
struct Metered<'a, R> {
    inner: R,
    /// Bytes read beyond the current entry's content.
    excess: &'a Cell<i128>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.excess.set(self.excess.get() + length as i128);
        HEADER.admit("a header", u64::try_from(self.excess.get()).unwrap_or(0))?;
        Ok(length)
    }
}

impl Limit {
    /// Visits each entry of the uncompressed `archive`, while their sizes add up to this limit.
    pub fn visit_tar(
        self,
        archive: impl Read,
        mut visit: impl FnMut(tar::Entry<'_, &mut dyn Read>) -> io::Result<()>,
    ) -> io::Result<()> {
        let (excess, mut total) = (Cell::new(0), 0_u64);
        let mut metered = Metered { inner: archive, excess: &excess };
        let mut archive = tar::Archive::new(&mut metered as &mut dyn Read);
        for (index, entry) in archive.entries()?.enumerate() {
            let entry = entry?;
            if index == MOST_ENTRIES {
                let message =
                    format!("it has over {MOST_ENTRIES} entries, the limit for an archive");
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            total = total.saturating_add(entry.size());
            self.admit_unpacked(total.max(entry.raw_file_position()))?;
            excess.set(-i128::from(entry.size()));
            visit(entry)?;
        }
        Ok(())
    }

    /// Fails if an archive's members, of `total` bytes, are too large.
    pub fn admit_unpacked(self, total: u64) -> io::Result<()> {
        self.admit("its unpacked content", total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A header that claims `size` bytes, followed by letters without end.
    fn endless(kind: tar::EntryType, size: u64) -> impl Read {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        io::Cursor::new(*header.as_bytes()).chain(io::repeat(b'a'))
    }

    #[test]
    fn a_huge_entry_or_header_is_refused_before_it_is_read() {
        for (kind, size, expected) in [
            (tar::EntryType::Regular, 9 << 30, "larger than 8 GiB"),
            (tar::EntryType::GNULongName, 4 << 30, "larger than 1 MiB"),
            (tar::EntryType::XHeader, 4 << 30, "larger than 1 MiB"),
        ] {
            let outcome = Limit::ARCHIVE.visit_tar(endless(kind, size), |_| panic!("visited"));
            assert!(outcome.unwrap_err().to_string().contains(expected), "{kind:?}");
        }
    }

    #[test]
    fn large_entries_pass_whether_they_are_read_or_skipped_until_their_sum_is_too_much() {
        let mut builder = tar::Builder::new(Vec::new());
        for name in ["skipped".to_owned(), "long/".repeat(100) + "name", "last".to_owned()] {
            let mut header = tar::Header::new_gnu();
            header.set_size(2 * MIB);
            builder.append_data(&mut header, name, io::repeat(1).take(2 * MIB)).unwrap();
        }
        let bytes = builder.into_inner().unwrap();
        let read_within = |limit| {
            let mut read = 0;
            let outcome = Limit::new(limit, "a test").visit_tar(&bytes[..], |mut entry| {
                if !entry.path()?.ends_with("skipped") {
                    read += io::copy(&mut entry, &mut io::sink())?;
                }
                Ok(())
            });
            (outcome.is_ok(), read)
        };
        assert_eq!(read_within(6 * MIB), (true, 4 * MIB));
        assert_eq!(read_within(6 * MIB - 1), (false, 2 * MIB));
    }
}
