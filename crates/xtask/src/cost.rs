//! What a command costs, with all the processes that it starts.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use plumb_testkit::{Invocation, Sandbox};
use rustix::process::{WaitOptions, wait};

use crate::Result;

const SAMPLE_EVERY: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_megabytes: f64,
}

/// Runs a command, which must succeed. No other child of this process may end meanwhile.
pub fn measure(sandbox: &Sandbox, invocation: Invocation) -> Result<Cost> {
    adopt_orphans()?;
    let log = tempfile::NamedTempFile::new()?;
    let mut command = invocation.into_command();
    command
        .stdin(Stdio::null())
        .stdout(log.as_file().try_clone()?)
        .stderr(log.as_file().try_clone()?);

    let (cpu_before, done) = (cpu_of_children()?, AtomicBool::new(false));
    let (status, wall, peak) = std::thread::scope(|scope| {
        let sampler = scope.spawn(|| peak_memory(sandbox, &done));
        let start = Instant::now();
        let status = command.status();
        let wall = start.elapsed();
        done.store(true, Ordering::Relaxed);
        (status, wall, sampler.join())
    });
    if !status?.success() {
        let arguments: Vec<_> = command.get_args().collect();
        let (program, log) = (command.get_program(), std::fs::read_to_string(log)?);
        return Err(format!("{program:?} {arguments:?} failed:\n{log}").into());
    }
    sandbox.assert_no_processes();
    while wait(WaitOptions::NOHANG).is_ok_and(|ended| ended.is_some()) {}
    Ok(Cost {
        cpu_seconds: cpu_of_children()? - cpu_before,
        wall_seconds: wall.as_secs_f64(),
        peak_megabytes: peak.map_err(|_| "could not sample memory")? as f64 / 1e6,
    })
}

/// A provider that its tool never waits for becomes our child, so its time is counted too.
#[cfg(target_os = "linux")]
fn adopt_orphans() -> Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

#[cfg(not(target_os = "linux"))]
fn adopt_orphans() -> Result<()> {
    Err("measuring needs Linux".into())
}

fn cpu_of_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// The largest sum, over processes that were alive together, of each one's peak resident size.
fn peak_memory(sandbox: &Sandbox, done: &AtomicBool) -> u64 {
    let mut peak = 0;
    while !done.load(Ordering::Relaxed) {
        let processes = sandbox.processes();
        // Between its fork and its exec, a child shows all of its parent's memory as its own.
        let commands: std::collections::BTreeMap<_, _> =
            processes.iter().map(|process| (process.id, &process.command)).collect();
        let own_peak = |process: &plumb_testkit::ProcessInfo| {
            let status = std::fs::read_to_string(format!("/proc/{}/status", process.id)).ok()?;
            let parent = u32::try_from(field(&status, "PPid:")?).ok()?;
            field(&status, "VmHWM:").filter(|_| commands.get(&parent) != Some(&&process.command))
        };
        peak = peak.max(processes.iter().filter_map(own_peak).sum::<u64>() * 1024);
        std::thread::sleep(SAMPLE_EVERY);
    }
    peak
}

fn field(status: &str, name: &str) -> Option<u64> {
    let line = status.lines().find_map(|line| line.strip_prefix(name))?;
    line.split_whitespace().next()?.parse().ok()
}
