//! Who and where we are.

use crate::context::env;

/// The login name from the environment, or else from the system's list of users.
pub fn user_name() -> String {
    ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(env).unwrap_or_else(|| {
        let id = rustix::process::getuid().as_raw().to_string();
        let users = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
        let ours = users.lines().find(|line| line.split(':').nth(2) == Some(&id));
        ours.and_then(|line| line.split(':').next()).map_or(id, str::to_owned)
    })
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

pub fn kernel_release() -> String {
    rustix::system::uname().release().to_string_lossy().into_owned()
}
