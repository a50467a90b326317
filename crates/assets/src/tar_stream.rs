//! Writes the very bytes that Go's `archive/tar` does for files with only a name, a size and mode
//! 0600. The `tar` crate makes other valid choices, which would give another hash.

use std::io::{self, Read, Write};

use crate::content::invalid;
use crate::members::join;

const BLOCK: usize = 512;
const NAME_LENGTH: usize = 100;
const PREFIX_LENGTH: usize = 155;
/// The first size that eleven octal digits cannot hold.
const SIZE_LIMIT: u64 = 1 << 33;

pub fn append(out: &mut impl Write, name: &[u8], size: u64, data: &mut dyn Read) -> io::Result<()> {
    let shown = || String::from_utf8_lossy(name);
    if name.contains(&0) || (name.ends_with(b"/") && size > 0) {
        return Err(invalid(format!("{:?} cannot be the name of a file", shown())));
    }
    write_headers(out, name, size)?;
    if io::copy(&mut data.take(size), out)? != size || data.read(&mut [0])? != 0 {
        return Err(invalid(format!("{} is cut off, or changed while it was read", shown())));
    }
    pad(out, size)
}

pub fn finish(out: &mut impl Write) -> io::Result<()> {
    out.write_all(&[0; 2 * BLOCK])
}

/// USTAR where the name and size fit it, and otherwise PAX.
fn write_headers(out: &mut impl Write, name: &[u8], size: u64) -> io::Result<()> {
    let kind = if name.ends_with(b"/") { b'5' } else { b'0' };
    if let Some((prefix, rest)) = split(name).filter(|_| size < SIZE_LIMIT) {
        return out.write_all(&Header::file(rest, size, kind).with(345, prefix).seal());
    }
    let mut records = Vec::new();
    if !name.is_ascii() || name.len() > NAME_LENGTH {
        records.extend(record("path", name));
    }
    if size >= SIZE_LIMIT {
        records.extend(record("size", size.to_string().as_bytes()));
    }
    let (folder, file) = name.split_at(last_slash(name).map_or(0, |slash| slash + 1));
    let mut records_name = ascii(&join(&[folder, b"PaxHeaders.0", file]));
    records_name.truncate(NAME_LENGTH);
    let length = records.len() as u64;
    out.write_all(&Header::new(without_final_slashes(&records_name), 0, length, b'x').seal())?;
    out.write_all(&records)?;
    pad(out, length)?;
    let size = if size < SIZE_LIMIT { size } else { 0 };
    out.write_all(&Header::file(&shortened(name), size, kind).seal())
}

/// USTAR's prefix and name fields.
fn split(name: &[u8]) -> Option<(&[u8], &[u8])> {
    if !name.is_ascii() {
        return None;
    }
    if name.len() <= NAME_LENGTH {
        return Some((b"", name));
    }
    let searched = match name.get(..PREFIX_LENGTH + 1).filter(|start| start.len() < name.len()) {
        Some(start) => start,
        None => name.strip_suffix(b"/").unwrap_or(name),
    };
    let slash = last_slash(searched).filter(|slash| *slash > 0)?;
    let rest = &name[slash + 1..];
    (1..=NAME_LENGTH).contains(&rest.len()).then_some((&name[..slash], rest))
}

/// What stands in the name field when the real name is in a PAX record.
fn shortened(name: &[u8]) -> Vec<u8> {
    let mut short = ascii(name);
    if short.len() > NAME_LENGTH {
        short.truncate(NAME_LENGTH);
        // The cut must not make the name look like a folder's.
        let end = without_final_slashes(&short).len();
        if let Some(first_slash) = short.get_mut(end) {
            *first_slash = 0;
        }
    }
    short
}

/// A record starts with its own length, those digits included.
fn record(key: &str, value: &[u8]) -> Vec<u8> {
    let rest = key.len() + value.len() + 3;
    let digits = |number: usize| number.to_string().len();
    let length = rest + digits(rest + digits(rest));
    [format!("{length} {key}=").as_bytes(), value, b"\n"].concat()
}

fn ascii(name: &[u8]) -> Vec<u8> {
    name.iter().copied().filter(u8::is_ascii).collect()
}

fn last_slash(name: &[u8]) -> Option<usize> {
    name.iter().rposition(|byte| *byte == b'/')
}

fn without_final_slashes(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|byte| *byte != b'/').map_or(0, |last| last + 1)]
}

fn pad(out: &mut impl Write, size: u64) -> io::Result<()> {
    let padding = size.next_multiple_of(BLOCK as u64) - size;
    out.write_all(&[0; BLOCK][..padding as usize])
}

struct Header([u8; BLOCK]);

impl Header {
    fn new(name: &[u8], mode: u32, size: u64, kind: u8) -> Self {
        let (owner, group, modified) = (0, 0, 0);
        let numbers =
            format!("{mode:07o}\0{owner:07o}\0{group:07o}\0{size:011o}\0{modified:011o}\0");
        let header = Header([0; BLOCK]).with(0, name).with(100, numbers.as_bytes());
        header.with(156, &[kind]).with(257, b"ustar\x0000")
    }

    /// Unlike the header of PAX records, a file's has device numbers.
    fn file(name: &[u8], size: u64, kind: u8) -> Self {
        Header::new(name, 0o600, size, kind).with(329, b"0000000\x000000000\0")
    }

    fn with(mut self, offset: usize, field: &[u8]) -> Self {
        self.0[offset..offset + field.len()].copy_from_slice(field);
        self
    }

    fn seal(self) -> [u8; BLOCK] {
        let blank = self.with(148, &[b' '; 8]);
        let checksum: u32 = blank.0.iter().copied().map(u32::from).sum();
        blank.with(148, format!("{checksum:06o}\0").as_bytes()).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_names_are_refused_or_read_back_by_another_reader() {
        let long = [
            "a".repeat(99),
            format!("{0}/{0}/{0}", "b".repeat(70)),
            format!("../é/{}", "c/".repeat(60)) + "d",
        ];
        plumb_fuzz::bytes(2000, &long, |name| {
            let mut bytes = Vec::new();
            if append(&mut bytes, name, 1, &mut &b"x"[..]).is_err() {
                return false;
            }
            // That reader splits PAX records at line ends.
            if !name.contains(&b'\n') {
                let mut archive = tar::Archive::new(&bytes[..]);
                let entry = archive.entries().unwrap().next().unwrap().unwrap();
                assert_eq!(&*entry.path_bytes(), name);
            }
            true
        });
    }
}
