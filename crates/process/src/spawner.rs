//! The one thread that forks children.
//!
//! Linux sends the death signal when the *thread* that forked exits, so a pool thread will not do.

use std::io;
use std::os::unix::process::CommandExt;
use std::sync::{LazyLock, mpsc};

use tokio::process::Child;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use crate::group::Group;

type Job = Box<dyn FnOnce() + Send>;

static JOBS: LazyLock<io::Result<mpsc::Sender<Job>>> = LazyLock::new(|| {
    let (sender, jobs) = mpsc::channel::<Job>();
    let thread = std::thread::Builder::new().name("spawner".into());
    thread.spawn(move || jobs.into_iter().for_each(|job| job()))?;
    Ok(sender)
});

/// Starts `command` in `group`. The group travels with the job, so it is still there at the fork
/// even if the caller has given up by then.
pub(crate) async fn spawn(
    mut command: std::process::Command,
    group: Group,
) -> io::Result<(Child, Group)> {
    let runtime = Handle::current();
    let (reply, spawned) = oneshot::channel();
    let job = Box::new(move || {
        let _context = runtime.enter();
        command.process_group(group.id());
        let child = die_with_this_thread(&mut command)
            .and_then(|()| tokio::process::Command::from(command).kill_on_drop(true).spawn());
        let _ = reply.send(child.map(|child| (child, group)));
    });
    let gone = || io::Error::other("the thread that starts processes is not running");
    JOBS.as_ref().map_err(|_| gone())?.send(job).map_err(|_| gone())?;
    spawned.await.map_err(|_| gone())?
}

/// Covers what the watchdog cannot: a child that leaves the group, or a watchdog that was killed.
#[cfg(target_os = "linux")]
fn die_with_this_thread(command: &mut std::process::Command) -> io::Result<()> {
    use process_wrap::std::{CommandWrap, CommandWrapper, PropagateThreadDeath};

    // Only the hook is wanted: tokio does the spawning, so that the child can be awaited.
    let unused = CommandWrap::with_new(command.get_program(), |_| {});
    PropagateThreadDeath::new(rustix::process::Signal::KILL.as_raw())?.pre_spawn(command, &unused)
}

#[cfg(not(target_os = "linux"))]
fn die_with_this_thread(_command: &mut std::process::Command) -> io::Result<()> {
    Ok(())
}
