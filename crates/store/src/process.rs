//! Telling whether a process of this machine is gone, where no file lock can show it.

use std::fs;

use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

/// With a process ID, it names one process of one boot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ProcessMark {
    /// The boot and the namespaces in which the ID and the start time mean what they meant.
    realm: String,
    /// Clock ticks since the boot, which tell a later process with the same ID apart.
    started: u64,
}

struct Status {
    id: u32,
    is_zombie: bool,
    started: u64,
}

impl ProcessMark {
    /// `None` where Linux's `/proc` is missing, or shows another namespace's processes.
    pub fn own() -> Option<Self> {
        let status = Status::of("self").filter(|status| status.id == std::process::id())?;
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let processes = fs::read_link("/proc/self/ns/pid").ok()?;
        let clock = fs::read_link("/proc/self/ns/time").unwrap_or_default();
        let realm = format!("{} {} {}", boot.trim(), processes.display(), clock.display());
        Some(ProcessMark { realm, started: status.started })
    }

    /// `None` if that cannot be seen from here.
    pub fn is_running(&self, id: u32) -> Option<bool> {
        ProcessMark::own().filter(|own| own.realm == self.realm)?;
        // Unlike `/proc`, this hides no other user's process.
        if test_kill_process(Pid::from_raw(id.try_into().ok()?)?) == Err(rustix::io::Errno::SRCH) {
            return Some(false);
        }
        Status::of(&id.to_string())
            .map(|status| !status.is_zombie && status.started == self.started)
    }
}

impl Status {
    fn of(process: &str) -> Option<Self> {
        let text = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        // The name in brackets may hold anything.
        let (id, mut fields) = (text.split(' ').next()?, text.rsplit_once(") ")?.1.split(' '));
        let is_zombie = matches!(fields.next()?, "Z" | "X");
        Some(Status { id: id.parse().ok()?, is_zombie, started: fields.nth(18)?.parse().ok()? })
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_known_by_its_id_its_start_and_its_realm() {
        let (own, id) = (ProcessMark::own().unwrap(), std::process::id());
        assert_eq!(own.is_running(id), Some(true));
        assert_eq!(
            ProcessMark { started: own.started - 1, ..own.clone() }.is_running(id),
            Some(false)
        );
        assert_eq!(own.is_running(i32::MAX as u32), Some(false));
        assert_eq!(
            ProcessMark { realm: "elsewhere".into(), ..own }.is_running(i32::MAX as u32),
            None
        );
    }
}
