use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;

use super::files::{self, folder_of};
use crate::blob::Claim;
use crate::off_thread;

/// A lock file, with an advisory lock on it that the system releases when this process ends.
pub(super) struct LocalClaim(Arc<Held>);

struct Held {
    root: PathBuf,
    path: PathBuf,
    scratch: PathBuf,
    file: File,
    outlive: AtomicBool,
    released: AtomicBool,
}

impl LocalClaim {
    pub fn create(
        root: PathBuf,
        path: PathBuf,
        scratch: PathBuf,
        content: &[u8],
    ) -> io::Result<Self> {
        // The advisory lock is taken before the rename, so a live holder never looks dead.
        let file = files::place([&scratch, folder_of(folder_of(&path))], &path, |file| match file
            .lock()
        {
            Err(error) if !lacks_locks(&error) => Err(error),
            _ => file.write_all(content),
        })?;
        let (outlive, released) = Default::default();
        Ok(LocalClaim(Arc::new(Held { root, path, scratch, file, outlive, released })))
    }

    async fn run<T: Send + 'static>(&self, work: impl FnOnce(&Held) -> T + Send + 'static) -> T {
        let held = Arc::clone(&self.0);
        off_thread(move || work(&held)).await
    }
}

#[async_trait]
impl Claim for LocalClaim {
    async fn is_held(&self) -> io::Result<bool> {
        self.run(Held::is_held).await
    }

    async fn fence(&self) -> io::Result<()> {
        self.run(|held| {
            let drafts = files::if_present(fs::read_dir(&held.scratch))?;
            drafts.into_iter().flatten().try_for_each(|draft| files::remove(&draft?.path()))
        })
        .await
    }

    async fn put(&self, key: &str, content: Arc<Vec<u8>>) -> io::Result<()> {
        let target = self.0.root.join(key);
        self.run(move |held| {
            held.replace(&target, |file| file.write_all(&content))?;
            files::sync_folder(folder_of(&target))
        })
        .await
    }

    async fn copy(&self, from: &str, to: &str) -> io::Result<()> {
        let (source, target) = (self.0.root.join(from), self.0.root.join(to));
        self.run(move |held| {
            held.replace(&target, |file| {
                let mut source = File::open(&source)?;
                // A copy of a private state is private too.
                let _ = file.set_permissions(source.metadata()?.permissions());
                io::copy(&mut source, file).map(drop)
            })
        })
        .await
    }

    async fn append(
        &self,
        key: &str,
        offset: u64,
        content: Arc<Vec<u8>>,
        durable: bool,
    ) -> io::Result<()> {
        let path = self.0.root.join(key);
        self.run(move |held| held.append(&path, offset, &content, durable)).await
    }

    fn outlive(&self, outlive: bool) {
        self.0.outlive.store(outlive, Ordering::SeqCst);
    }

    async fn release(&self) -> io::Result<()> {
        self.run(Held::release).await
    }
}

impl Held {
    fn is_held(&self) -> io::Result<bool> {
        Ok(!self.released.load(Ordering::SeqCst) && self.path.try_exists()?)
    }

    fn ensure_held(&self) -> io::Result<()> {
        if self.is_held()? { Ok(()) } else { Err(io::Error::other("the lock is gone")) }
    }

    /// The lock is checked once the draft exists, and the next holder's fence removes all drafts.
    /// So even a process that is suspended just before the rename cannot overwrite a successor.
    fn replace(
        &self,
        target: &Path,
        mut fill: impl FnMut(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        self.ensure_held()?;
        files::place([&self.scratch, folder_of(target)], target, |file| {
            fill(file)?;
            file.sync_all()?;
            self.ensure_held()
        })
        .map(drop)
    }

    fn append(&self, path: &Path, offset: u64, content: &[u8], durable: bool) -> io::Result<()> {
        let creating = offset == 0;
        if creating {
            self.ensure_held()?;
            files::ensure_folder(folder_of(path))?;
        }
        let mut file =
            OpenOptions::new().write(true).create(creating).truncate(false).open(path)?;
        // Checked after opening, the lock proves that this is our file and not a successor's.
        self.ensure_held()?;
        match file.metadata()?.len() {
            length if length < offset => {
                return Err(io::Error::other("something else has cut the file short"));
            }
            length if length > offset => file.set_len(offset)?,
            _ => {}
        }
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(content)?;
        if durable {
            file.sync_data()?;
        }
        if creating {
            files::sync_folder(folder_of(path))?;
        }
        // Checked after writing, it proves that any successor will read these bytes.
        self.ensure_held()
    }

    fn release(&self) -> io::Result<()> {
        if self.released.swap(true, Ordering::SeqCst) {
            return Ok(());
        }
        if !self.outlive.load(Ordering::SeqCst) {
            files::remove(&self.path)?;
        }
        // Closing the file would do this too, later.
        let _ = self.file.unlock();
        Ok(())
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // A lock file that stays is abandoned, and the next run takes it over.
        let _ = self.release();
    }
}

/// On such a file system nobody can prove a holder dead, and locks wait for `cancel`.
fn lacks_locks(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported
        || error.raw_os_error() == Some(rustix::io::Errno::NOLCK.raw_os_error())
}
