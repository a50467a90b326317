//! What a command costs, with all the processes that it starts.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use plumb_testkit::{Invocation, Sandbox};
use rustix::process::{Pid, WaitId, WaitIdOptions, WaitOptions, waitid, waitpid};

use crate::Result;

const SAMPLE_EVERY: Duration = Duration::from_millis(10);

/// Looking through all of `/proc` takes milliseconds from the command, so it is done less often.
const SAMPLES_PER_SEARCH: u32 = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_megabytes: f64,
    /// Of the command's own process, without providers and programs.
    pub own_cpu_seconds: f64,
    pub own_peak_megabytes: f64,
}

/// Runs a command, which must succeed. No other thread may start or reap a process meanwhile.
pub fn measure(sandbox: &Sandbox, invocation: Invocation) -> Result<Cost> {
    run(sandbox, invocation, true)
}

/// Like [`measure`], but leaves memory at 0, so that nothing of ours runs beside the command.
pub fn time(sandbox: &Sandbox, invocation: Invocation) -> Result<Cost> {
    run(sandbox, invocation, false)
}

fn run(sandbox: &Sandbox, invocation: Invocation, with_memory: bool) -> Result<Cost> {
    adopt_orphans()?;
    let log = tempfile::NamedTempFile::new()?;
    let mut command = invocation.into_command();
    command
        .stdin(Stdio::null())
        .stdout(log.as_file().try_clone()?)
        .stderr(log.as_file().try_clone()?);

    let earlier_children = children()?;
    let (cpu_before, done) = (cpu_of_children()?, AtomicBool::new(false));
    let start = Instant::now();
    let mut child = command.spawn()?;
    let (ended, wall, peaks) = std::thread::scope(|scope| {
        let sampler = with_memory.then(|| scope.spawn(|| peak_memory(sandbox, child.id(), &done)));
        // Until it is reaped, its own time can be read apart from its children's.
        let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let ended = waitid(WaitId::Pid(Pid::from_child(&child)), unreaped);
        let wall = start.elapsed();
        done.store(true, Ordering::Relaxed);
        (ended, wall, sampler.map(|sampler| sampler.join()).transpose())
    });
    ended?;
    let own_cpu_seconds = own_cpu(&child);
    if !child.wait()?.success() {
        let arguments: Vec<_> = command.get_args().collect();
        let (program, log) = (command.get_program(), std::fs::read_to_string(log)?);
        return Err(format!("{program:?} {arguments:?} failed:\n{log}").into());
    }
    sandbox.assert_no_processes();
    // An orphan's time counts once it is reaped, and it may still be on its way out.
    while let Some(orphan) = children()?.difference(&earlier_children).next() {
        waitpid(Pid::from_raw(*orphan), WaitOptions::empty())?;
    }
    let peaks = peaks.map_err(|_| "could not sample memory")?.unwrap_or_default();
    let [peak_megabytes, own_peak_megabytes] = peaks.map(|kilobytes| kilobytes as f64 * 1024e-6);
    Ok(Cost {
        cpu_seconds: cpu_of_children()? - cpu_before,
        wall_seconds: wall.as_secs_f64(),
        peak_megabytes,
        own_cpu_seconds: own_cpu_seconds?,
        own_peak_megabytes,
    })
}

/// From the process's CPU clock, which counts nanoseconds; `/proc` has only 10 ms ticks.
#[cfg(target_os = "linux")]
fn own_cpu(child: &Child) -> Result<f64> {
    let id = nix::unistd::Pid::from_raw(child.id().cast_signed());
    Ok(Duration::from(nix::time::clock_getcpuclockid(id)?.now()?).as_secs_f64())
}

#[cfg(not(target_os = "linux"))]
fn own_cpu(_: &Child) -> Result<f64> {
    Err("measuring needs Linux".into())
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

fn children() -> Result<BTreeSet<i32>> {
    // Usually there are none, which is far quicker to find out than who they are.
    let only_look = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if matches!(waitid(WaitId::All, only_look), Err(rustix::io::Errno::CHILD)) {
        return Ok(BTreeSet::new());
    }
    let child = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
        (field(&status, "PPid:")? == u64::from(std::process::id())).then_some(id)
    };
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(child).collect())
}

fn cpu_of_children() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// In kilobytes: the largest sum, over processes that were alive together, of each one's peak
/// resident size; and the peak of the process `own` alone.
fn peak_memory(sandbox: &Sandbox, own: u32, done: &AtomicBool) -> [u64; 2] {
    let (mut peak, mut own_peak, mut commands) = (0, 0, BTreeMap::new());
    for sample in (0_u32..).take_while(|_| !done.load(Ordering::Relaxed)) {
        if sample.is_power_of_two() || sample % SAMPLES_PER_SEARCH == 0 {
            commands = sandbox.processes().into_iter().map(|it| (it.id, it.command)).collect();
        }
        let peak_of = |id: &u32| {
            let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
            let parent = u32::try_from(field(&status, "PPid:")?).ok()?;
            // Between its fork and its exec, a child shows all of its parent's memory as its own.
            field(&status, "VmHWM:").filter(|_| commands.get(&parent) != commands.get(id))
        };
        peak = peak.max(commands.keys().filter_map(peak_of).sum());
        own_peak = own_peak.max(peak_of(&own).unwrap_or_default());
        std::thread::sleep(SAMPLE_EVERY);
    }
    [peak, own_peak]
}

fn field(status: &str, name: &str) -> Option<u64> {
    let line = status.lines().find_map(|line| line.strip_prefix(name))?;
    line.split_whitespace().next()?.parse().ok()
}
