//! Finding the processes that came from a sandbox.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};

/// Every process of a sandbox inherits this variable, set to the sandbox's root.
pub(crate) const MARKER: &str = "TESTKIT_SANDBOX";

/// A live process that a sandbox started, directly or not.
#[derive(Clone, Debug)]
pub struct ProcessInfo {
    pub id: u32,
    /// The program and its arguments, separated by spaces.
    pub command: String,
}

impl ProcessInfo {
    pub fn signal(&self, signal: Signal) {
        if let Some(id) = Pid::from_raw(self.id.cast_signed()) {
            let _ = kill_process(id, signal);
        }
    }
}

/// The processes that carry the marker or, having cleared their environment, work inside `root`.
/// A zombie shows neither.
pub(crate) fn started_in(root: &Path) -> Vec<ProcessInfo> {
    let marker = [MARKER.as_bytes(), b"=", root.as_os_str().as_bytes()].concat();
    let entries = std::fs::read_dir("/proc").expect("finding processes needs Linux's /proc");
    let ours = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let folder = entry.path();
        let environment = std::fs::read(folder.join("environ")).ok()?;
        let marked = environment.split(|byte| *byte == 0).any(|variable| variable == marker);
        let inside = || folder.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(root));
        if !marked && !inside() {
            return None;
        }
        let words = std::fs::read(folder.join("cmdline")).ok()?;
        let command = String::from_utf8_lossy(&words).replace('\0', " ").trim_end().to_owned();
        Some(ProcessInfo { id, command })
    };
    entries.flatten().filter_map(ours).collect()
}
