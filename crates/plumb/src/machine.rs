//! Who and where we are.

use crate::context::env;

/// The login name from the system's list of users, or else from the environment.
pub fn user_name() -> String {
    let id = rustix::process::getuid().as_raw().to_string();
    let users = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let entry = users.lines().find(|line| line.split(':').nth(2) == Some(&id));
    let listed = entry.and_then(|line| line.split(':').next()).map(str::to_owned);
    listed.or_else(|| env("USER")).unwrap_or(id)
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn kernel_release() -> String {
    rustix::system::uname().release().to_string_lossy().into_owned()
}
