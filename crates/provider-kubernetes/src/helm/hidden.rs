//! A file that `helm` can read and that no disk holds, for kubeconfigs and passwords.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// It can be read, any number of times, until it is dropped.
pub(super) struct HiddenFile {
    path: PathBuf,
    _holder: Box<dyn Send + Sync>,
}

impl HiddenFile {
    #[cfg(target_os = "linux")]
    pub fn new(content: &str) -> io::Result<Self> {
        use std::os::fd::AsRawFd;

        use rustix::fs::{MemfdFlags, memfd_create};

        let mut file = std::fs::File::from(memfd_create("helm", MemfdFlags::CLOEXEC)?);
        file.write_all(content.as_bytes())?;
        // Only this user may follow the link, and no other child inherits the file.
        let path = std::fs::canonicalize("/proc/self")?.join(format!("fd/{}", file.as_raw_fd()));
        Ok(HiddenFile { path, _holder: Box::new(file) })
    }

    /// Elsewhere memory has no path, so this is a temporary file that only the user can read.
    #[cfg(not(target_os = "linux"))]
    pub fn new(content: &str) -> io::Result<Self> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(content.as_bytes())?;
        Ok(HiddenFile { path: file.path().to_owned(), _holder: Box::new(file) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}
